"""Textbook values, and R's (made by reference.R), through Python and the command line."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf

R = json.loads(Path(__file__).with_name("reference.json").read_text())


def paired_table(both, old_only, new_only, neither):
    counts = [both, old_only, new_only, neither]
    return np.repeat([1, 1, 0, 0], counts), np.repeat([1, 0, 1, 0], counts)


def bounds(estimate):
    return estimate.low, estimate.high


@pytest.mark.parametrize(
    ("x", "word", "options", "se", "interval"),
    [
        (nf.Summary(0, 10, 25), "mean=0,sd=10,n=25", {"sigma": 10}, 2, (-3.9199, 3.9199)),
        (nf.Summary(0, 10, 100), "mean=0,sd=10,n=100", {"sigma": 10}, 1, (-1.96, 1.96)),
        (
            nf.Summary(80, 9, 36),
            "mean=80,sd=9,n=36",
            {"method": "z", "sigma": 12},
            2,
            (76.0801, 83.9199),
        ),
        (nf.Summary(50, 6, 10), "mean=50,sd=6,n=10", {}, 1.8974, (45.7079, 54.2921)),
        (nf.Counts(900, 1000), "900/1000", {"method": "wald"}, 0.0095, (0.8814, 0.9186)),
        (nf.Counts(900, 1000), "900/1000", {}, 0.0095, (0.8798, 0.9171)),
        (nf.Counts(90, 100), "90/100", {"method": "wald"}, 0.03, (0.8412, 0.9588)),
        (nf.Counts(90, 100), "90/100", {"method": "wilson"}, 0.03, (0.8256, 0.9448)),
        (nf.Counts(40, 40), "40/40", {}, 0, (0.912378, 1)),
        (nf.Counts(40, 40), "40/40", {"method": "exact"}, 0, (0.911903, 1)),
    ],
)
def test_textbook_estimates(cli, x, word, options, se, interval):
    found = nf.estimate(x, **options)
    assert (found.se, *bounds(found)) == approx((se, *interval), abs=6e-5)
    flags = [f"--{name}={value}" for name, value in options.items()]
    assert cli("estimate", word, *flags, "--json").json == found.to_dict()


def test_welch_from_summaries():
    found = nf.compare(nf.Summary(28, 3.7, 13), nf.Summary(35, 5.2, 15))
    assert (found.difference.df, found.p_value) == approx((25.130, 0.00034065), rel=1e-4)


def test_two_proportions():
    pooled = nf.compare(nf.Counts(440, 500), nf.Counts(460, 500), method="z")
    assert pooled.p_value == approx(0.035015, abs=1e-6)
    found = nf.compare(nf.Counts(6, 25), nf.Counts(18, 20))
    assert bounds(found.difference) == approx((0.392195, 0.822941), abs=1e-6)
    exact = nf.compare(nf.Counts(14, 25), nf.Counts(18, 20), method="exact", alternative="greater")
    assert exact.p_value == approx(R["fisher"])


def test_paired_proportions(cli, tmp_path):
    old, new = paired_table(59, 16, 6, 80)
    path = tmp_path / "both.csv"
    np.savetxt(path, np.column_stack([old, new]), "%d", ",", header="a,b", comments="")

    def run(method):
        found = nf.compare(old, new, method=method)
        shown = cli("compare", "a", "b", "--data", path, "--method", method, "--json").json
        assert shown["p_value"] == found.p_value
        return found

    assert run("exact").p_value == approx(0.052479, abs=1e-6)
    assert run("mid-p").p_value == approx(0.034690, abs=1e-6)
    assert bounds(run("tango").difference) == approx((-0.1240, -0.0054), abs=5e-5)
    assert (run("auto").verdict, run("exact").verdict) == ("worse", "inconclusive")


@pytest.mark.parametrize(("name", "paired"), [("paired", True), ("welch", False)])
def test_t_matches_r(name, paired):
    found = nf.compare(R["a"], R["b"], method="t", paired=paired)
    assert (*bounds(found.difference), found.p_value) == approx(tuple(R[name].values()))


@pytest.mark.parametrize(("name", "method"), [("wilson", "auto"), ("clopper_pearson", "exact")])
def test_one_proportion_matches_r(name, method):
    found = nf.estimate(nf.Counts(7, 23), method=method, level=0.9)
    assert bounds(found) == approx((R[name]["low"], R[name]["high"]))


def test_unequal_clusters_match_clubsandwich():
    truth = R["clusters"]
    found = nf.estimate(truth["x"], cluster=truth["cluster"], method="t")
    assert (found.se, found.df, *bounds(found)) == approx(
        [truth[k] for k in ("se", "df", "low", "high")]
    )


@pytest.mark.parametrize(
    ("options", "field", "value"),
    [
        (
            {"effect": 0.04, "n": 500, "baseline": 0.88, "paired": False},
            "power",
            approx(0.5591, abs=5e-5),
        ),
        ({"effect": 0.04, "power": 0.8, "baseline": 0.88, "paired": False}, "n", 882),
        ({"effect": 0.02, "baseline": 0.88, "paired": False}, "n", 3841),
        ({"effect": 0.03, "sd": 1 / 3, "method": "z"}, "n", 969),
        ({"effect": 0.03, "sd": 1 / 3}, "n", 971),
        (
            {"effect": 0.02, "disagreement": 0.1, "n": 500, "method": "exact"},
            "power",
            approx(0.249, abs=1e-3),
        ),
        (
            {"effect": 0.02, "disagreement": 0.1, "n": 500, "method": "exact"},
            "exaggeration",
            approx(1.89, abs=5e-3),
        ),
        (
            {"effect": 0.02, "disagreement": 0.1, "n": 2000, "method": "exact"},
            "power",
            approx(0.791, abs=1e-3),
        ),
        ({"effect": 0.2, "sd": 1, "n": 3000}, "power", approx(1)),
        ({"effect": 6, "sd": 1}, "n", 3),
        ({"effect": 0.4, "sd": 1, "n": 25}, "power", approx(R["power_paired"])),
        ({"effect": -0.4, "sd": 1, "n": 25, "paired": False}, "power", approx(R["power_separate"])),
        (
            {"effect": -0.1, "baseline": 0.8, "n": 300, "paired": False},
            "power",
            approx(R["power_proportions"]),
        ),
    ],
)
def test_plans(cli, options, field, value):
    assert getattr(nf.plan(**options), field) == value
    flags = ["--no-paired" if name == "paired" else f"--{name}={v}" for name, v in options.items()]
    assert cli("plan", *flags, "--json").json[field] == value
