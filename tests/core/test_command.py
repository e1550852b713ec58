"""The main job on the command line, on the example and on real files."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf

EXAMPLE = [Path(__file__).parents[2] / "examples" / name for name in ("old.csv", "new.csv")]


def summary(run):
    found = run.json
    changes = found["changes"]
    return (
        found["old"]["value"],
        found["new"]["value"],
        changes["fixed"],
        changes["broken"],
        found["verdict"],
    )


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["400/500", "460/500", "--require", "better"], 0),
        (["440/500", "450/500", "--require", "better"], 1),
        (["440/500", "450/500", "--require", "not-worse", "--margin", "0.03"], 0),
        (["440/500", "450/500", "--require", "equivalent", "--margin", "0.03"], 1),
        (["440/500", "450/500", "--require", "not-worse"], 2),
        (["440/500", "501/500"], 2),
        (["440/500", "1/1"], 2),
        (["440/500"], 2),
        (["440/500", "absent.csv"], 2),
        (["440/500", "mean=3,sd=x,n=4"], 2),
    ],
)
def test_exit_status(cli, arguments, status):
    run = cli("compare", *arguments)
    assert run.status == status
    assert (bool(run.out), "Traceback" in run.err) == (status < 2, False)


def test_our_own_fault_has_its_own_status(cli, monkeypatch):
    monkeypatch.setattr("nofluke.verbs.conclusions.analyse", lambda study: 1 / 0)
    assert cli("compare", "1/5", "2/5").status == 3


def test_the_main_job_imports_nothing_heavy():
    code = "import sys; from nofluke.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", code, "compare", *EXAMPLE], capture_output=True, text=True
    )
    assert "500 items" in done.stdout
    heavy = {"scipy", "numba", "matplotlib", "jinja2", "pandas", "numpy.random"}
    assert not heavy & set(done.stdout.split())


def test_pubmedqa(cli, real):
    files = (
        real / f"lmeval-pubmedqa/samples_pubmedqa_generation_{n}.jsonl" for n in ("baseline", "L1")
    )
    assert summary(cli("compare", *files, "--json")) == (
        approx(0.762),
        approx(0.548),
        16,
        123,
        "worse",
    )


def test_inspect(cli, real):
    names = "gpt-5", "claude-sonnet-4", "--json", "--data"
    run = cli("compare", *names, real / "inspect-ai/popularity_3models")
    assert summary(run) == (approx(0.52), approx(0.57), 7, 2, "inconclusive")
    epochs = cli("compare", *names, real / "inspect-ai/popularity_3models_5epochs").json
    assert (epochs["difference"]["n"], epochs["old"]["se"]) == (10, approx(0.163, abs=5e-4))


@pytest.mark.parametrize(("flags", "clusters"), [([], None), (["--cluster", "repo"], 12)])
def test_swebench(cli, real, flags, clusters):
    names = "Gemini 3 Pro Preview (2025-11-18)", "Claude 4.5 Opus medium (20251101)"
    run = cli("compare", *names, "--data", real / "swebench/verified.csv", *flags, "--json")
    assert summary(run) == (approx(0.742), approx(0.744), 29, 28, "inconclusive")
    assert run.json["design"]["clusters"] == clusters


def test_blimp_tasks(cli, real):
    folders = (real / "lmeval-blimp" / name for name in ("GPT2-85M-BPE-TXT", "babyllama-100m-2024"))
    found = cli("compare", *folders, "--json").json
    assert (found["old"]["value"], found["new"]["value"]) == approx((0.790, 0.792), abs=5e-4)
    differing = [task["name"] for task in found["tasks"] if task["verdict"] != "inconclusive"]
    assert differing == ["blimp_irregular_past_participle_verbs"]


def test_a_permutation_test_takes_a_metric_as_in_python(cli, tmp_path):
    columns = {"gold": [1, 0] * 6, "a": [1, 0, 1, 1] * 3, "b": [0, 0, 1, 1] * 3}
    pl.DataFrame(columns).write_csv(path := tmp_path / "t.csv")
    flags = "--data", path, "--truth", "gold", "--metric", "f1", "--json"
    expected = nf.permutation_test("a", "b", data=path, truth="gold", metric="f1")
    assert cli("test", "permutation", "a", "b", *flags).json == expected.to_dict()
