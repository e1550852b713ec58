"""Every example in the README and the manual runs, and prints what it shows."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from docs import generate
from nofluke.cli import VERBS

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def run_command(cli, command):
    """What a terminal would show. A plain nofluke command runs in this process, for speed."""
    if command.startswith("nofluke ") and not re.search(r"[|<>;&$*]", command):
        run = cli(*shlex.split(command.replace("\\\n", ""), comments=True)[1:])
        return run.out + run.err
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return subprocess.run(
        command,
        shell=True,
        env={**os.environ, "PATH": path},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize(
    "name", [name for name, page in PAGES.items() if BLOCK.search(page.read_text())]
)
def test_examples(cli, name):
    namespace, faults = {}, []
    checker, runner = doctest.OutputChecker(), doctest.DocTestRunner(optionflags=FLAGS)
    for language, text in BLOCK.findall(PAGES[name].read_text()):
        if language == "pycon":
            test = doctest.DocTestParser().get_doctest(text, namespace, name, name, 0)
            runner.run(test, out=faults.append, clear_globs=False)
            namespace = test.globs
            continue
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
            printed = run_command(cli, command)
            if not checker.check_output(shown.strip(), printed.strip(), FLAGS):
                faults.append(f"$ {command}\n{printed}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize("name", generate.PAGES)
def test_reference_pages_match_the_docstrings(name):
    assert PAGES[name].read_text() == generate.PAGES[name](), "run: python docs/generate.py"


@pytest.mark.parametrize("verb", [verb.replace("_", "-") for verb in VERBS])
def test_each_verb_has_an_example_and_a_line_in_the_manual(cli, verb):
    assert f"nofluke {verb} " in " ".join(cli(verb, "--help").out.split("Example")[1].split())
    assert f"| `{verb}` |" in PAGES["cli.md"].read_text()


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
