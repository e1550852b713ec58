"""The program as a process: flags, signals, closed streams and forks."""

import dataclasses
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import nofluke as nf
from nofluke.options import Options

OLD, NEW = (str(Path(__file__).parents[2] / "examples" / name) for name in ("old.csv", "new.csv"))
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, a shell and fork")


def python(code, *arguments):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize("verb", ["compare", "leaderboard"])
def test_every_option_is_a_flag(cli, monkeypatch, verb):
    monkeypatch.setenv("COLUMNS", "300")
    names = {field.name for field in dataclasses.fields(Options)} - {"columns", "executor"}
    flags = {"--" + name.replace("_", "-") for name in names}
    flags |= {"--scheduler", "--higher-is-better", "--no-lower-is-better", "--no-paired"}
    assert flags <= set(cli(verb, "--help").out.split())


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--margin", "0.5"], {"margin": 0.5}),
        (["--margin", "1pt"], {"margin": "1pt"}),
        (["--margin", "10%"], {"margin": "10%"}),
        (["--bounds", "-1", "5", "--weight", "w"], {"bounds": (-1.0, 5.0), "weight": "w"}),
        (["--higher-is-better", "--time", "7"], {"lower_is_better": False, "time": "7"}),
        (["--no-lower-is-better"], {"lower_is_better": False}),
        (["--truth", "a", "--truth", "b", "--rng", "3"], {"truth": ["a", "b"], "rng": 3}),
    ],
)
def test_flags_reach_python_with_their_types(cli, monkeypatch, flags, options):
    result, given = nf.compare(OLD, NEW), {}
    monkeypatch.setattr(nf, "compare", lambda old, new, **more: given.update(more) or result)
    assert cli("compare", "a", "b", *flags).status == 0
    assert given == options
    assert all(type(given[name]) is type(value) for name, value in options.items())


@pytest.mark.parametrize("zeros", [22, 200])
@pytest.mark.parametrize(
    "words",
    [
        "compare 5/{} 9/{}",
        "estimate mean=1,sd=1,n={}",
        "leaderboard 5/{} 9/{} 7/{}",
        "bootstrap 5/{}",
        "fit 1,2 binomial --trials {}",
    ],
)
def test_a_vast_count_is_refused(cli, words, zeros):
    run = cli(*words.replace("{}", "1" + "0" * zeros).split())
    assert (run.status, "the limit" in run.err) == (2, True)


def test_the_largest_count_works():
    assert nf.estimate(nf.Counts(10**14, 10**15)).value == pytest.approx(0.1)
    with pytest.raises(nf.InputError, match="the limit"):
        nf.Counts(1, 10**400)


@posix
@pytest.mark.parametrize("module", ["numpy._core._multiarray_umath", "cyclopts", "polars"])
def test_ctrl_c_during_start_up(module):
    done = python(
        "import os, sys\n"
        "from nofluke.cli import run\n"
        "def hook(event, arguments):\n"
        f"    if event == 'import' and arguments[0] == {module!r}:\n"
        f"        os.kill(os.getpid(), {int(signal.SIGINT)})\n"
        "sys.addaudithook(hook)\n"
        "sys.exit(run())",
        *("compare", OLD, NEW),
    )
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


@posix
@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("estimate - <&-", 2),
        ("compare 40/50 41/50 --require better >&-", 1),
        ("--help >&-", 0),
        ("estimate 9/5 2>&-", 2),
    ],
)
def test_a_closed_stream(words, status):
    command = ["sh", "-c", f'"$0" -m nofluke {words}', sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, "Traceback" in done.stderr) == (status, "", False)


FORKS = """
import multiprocessing, sys
import numpy as np
import nofluke as nf

ids = [f"q{i}" for i in range(60)]
a, b = np.arange(60) % 2, np.arange(60) % 3 % 2
CALLS = {
    "arrays": lambda: nf.compare(a, b, cluster=np.arange(60) // 2),
    "labels": lambda: nf.compare(a.astype(str), b.astype(str), truth=["1"] * 60),
    "ids": lambda: nf.compare(dict(zip(ids, a)), dict(zip(ids[::-1], b))),
    "files": lambda: nf.compare(*sys.argv[1:]),
}

def outcome(name):
    try:
        return "worked" if CALLS[name]().verdict else None
    except nf.InputError as error:
        return "refused" if "spawn" in str(error) else str(error)

def forked(*names):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        print(*pool.map_async(outcome, names).get(20))

outcome("arrays")
forked("files")
outcome("files")
forked(*CALLS)
"""


@posix
def test_a_forked_pool_works_or_says_how_to():
    done = python(FORKS, OLD, NEW)
    assert done.stdout.split() == ["worked", "worked", "worked", "refused", "refused"], done.stderr
