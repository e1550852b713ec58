"""Textbook examples and known traps, through Python and through the command line."""

import math

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf
from nofluke.cli.words import parse_input


@pytest.fixture(params=["python", "command line"])
def run(request, cli):
    """Run a test or "describe" on inputs spelt as for the command line, and give its dict."""

    def through_python(kind, *words, **options):
        name = kind if kind == "describe" else kind.replace("-", "_") + "_test"
        return getattr(nf, name)(*map(parse_input, words), **options).to_dict()

    def through_cli(kind, *words, **options):
        flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items()]
        return cli(*["test"] * (kind != "describe"), kind, *words, *flags, "--json").json

    return through_python if request.param == "python" else through_cli


def bounds(test):
    return test["estimate"]["low"], test["estimate"]["high"]


def words(values):
    return ",".join(map(repr, np.asarray(values).tolist()))


def test_standard_error(run):
    assert [run("describe", f"mean=0,sd=10,n={n}")["se"] for n in (25, 100)] == [2, 1]


def test_variance_by_either_divisor(run):
    assert run("describe", "2,4,9")["variance"] == approx(13)
    assert run("describe", "2,4,9", ddof=0)["variance"] == approx(8.667, abs=5e-4)


def test_describe(run):
    found = run("describe", "14,12,14,17,12,12,17,15,11,14,11,11,13,7,7,11,9,13,10,8,17,12")
    assert (found["mean"], found["sd"]) == approx((12.1364, 2.9325), abs=5e-5)
    assert (found["median"], found["modes"], found["range"]) == (12, [11, 12], 10)


def test_z_interval(run):
    assert bounds(run("mean", "mean=80,sd=5,n=36", sigma=12)) == approx((76.080, 83.920), abs=5e-4)


def test_t_interval_and_test(run):
    test = run("mean", "mean=50,sd=6,n=10", null=47)
    assert bounds(test) == approx((45.708, 54.292), abs=5e-4)
    assert test["critical"] == approx([-2.262, 2.262], abs=5e-4)
    assert (test["statistic"], test["df"]) == approx((1.5811, 9), abs=5e-5)
    assert test["p_value"] == approx(0.14830, abs=5e-6)
    assert not test["reject"]


@pytest.mark.parametrize("known", [{"sigma": 0.15}, {"method": "z"}])
def test_z_test(run, known):
    test = run("mean", "mean=2.8,sd=0.15,n=45", null=3, **known)
    assert (test["statistic"], test["df"], test["reject"]) == (approx(-8.944, abs=5e-4), None, True)


def test_left_tailed_t(run):
    test = run("mean", "mean=1.1,sd=0.12,n=15", null=1.5, alternative="less", level=0.99)
    assert test["statistic"] == approx(-12.910, abs=5e-4)
    assert test["critical"] == approx([-2.6245], abs=5e-5)
    assert test["p_value"] == approx(1.820e-9, abs=5e-13)


def test_welch(run):
    test = run("mean", "mean=35,sd=5.2,n=15", "mean=28,sd=3.7,n=13")
    assert (test["statistic"], test["df"]) == approx((4.1423, 25.130), rel=2e-5)
    assert test["p_value"] == approx(0.00034065, abs=5e-9)


def test_pooled_z_and_its_square(run):
    z, table = run("proportion", "460/500", "440/500"), run("chi-square", "460,40", "440,60")
    assert (z["statistic"], z["p_value"]) == approx((2.1082, 0.035015), rel=2e-5)
    assert (table["statistic"], table["p_value"]) == approx((z["statistic"] ** 2, z["p_value"]))
    assert table["critical"] == approx([3.841], abs=5e-4)
    assert table["cells"]["expected"] == [[450, 50], [450, 50]]


def test_mcnemar(run):
    exact, mid, z = (
        run("proportion", "59,6", "16,80", paired=True, method=m) for m in ("exact", "auto", "z")
    )
    assert (exact["p_value"], mid["p_value"]) == approx((0.052479, 0.034690), abs=5e-7)
    assert bounds(z) == approx((-0.1240, -0.0054), abs=5e-5)
    assert bounds(exact)[1] > 0 > bounds(mid)[1]


@pytest.mark.parametrize(("k", "h"), [(3, 2.344), (5, 2.555), (20, 3.016)])
def test_analysis_of_means(run, k, h):
    test = run("proportion", "90/200", *["60/200"] * (k - 1), method="anom")
    assert test["critical"] == approx([h], abs=1e-3)
    centre = (30 + 60 * k) / (200 * k)
    reach = h * math.sqrt(centre * (1 - centre) * (k - 1) / (200 * k))
    first = test["limits"][0]
    assert (first["low"], first["high"]) == approx((centre - reach, centre + reach), abs=1e-4)
    assert [group["flagged"] for group in test["limits"]] == [True] + [False] * (k - 1)


@pytest.mark.parametrize(("method", "low"), [("z", 0.912378), ("exact", 0.911903)])
def test_all_items_right(run, method, low):
    assert bounds(run("proportion", "40/40", method=method)) == approx((low, 1), abs=5e-7)


@pytest.mark.parametrize("kind", ["mean", "rank", "proportion"])
def test_a_sample_against_itself(run, kind):
    scores = words([1, 0] * 25)
    test = run(kind, scores, scores, paired=True)
    assert (test["p_value"], test["estimate"]["value"]) == (1, 0)
    assert bounds(test)[0] < 0 < bounds(test)[1]


def test_no_disagreement(run):
    test = run("proportion", "30,0", "0,20", paired=True, method="z")
    assert (test["p_value"], *bounds(test)) == approx((1, -0.071348, 0.071348), abs=5e-7)


def test_few_disagreements(run):
    test = run("proportion", "20,4", "0,6", paired=True)
    assert not test["reject"]
    assert bounds(test)[0] < 0


@pytest.mark.parametrize("kind", ["mean", "rank", "proportion"])
def test_constant_difference(run, kind):
    test = run(kind, words([1] * 20), words([0] * 20), paired=True)
    assert 1e-7 < test["p_value"] < 1e-5
    assert 0 < bounds(test)[0] < bounds(test)[1]


@pytest.mark.parametrize("kind", ["mean", "rank"])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_noise_is_not_variance(run, kind, dtype):
    a, b = np.array([[0.81, 0.72, 0.93], [0.80, 0.71, 0.92]], dtype)
    assert run(kind, words(a), words(b), paired=True)["p_value"] == approx(0.25)


@pytest.mark.parametrize("change", [lambda x: x, lambda x: x + 100, lambda x: x * 10, np.float32])
def test_ties_survive_floating_point(run, change):
    a = change(np.array([0.7, 0.4, 0.9, 0.3, 0.6, 0.8, 0.5, 0.2]))
    b = change(np.array([0.6, 0.3, 0.7, 0.4, 0.3, 0.7, 0.3, 0.3]))
    assert run("rank", words(a), words(b), paired=True)["p_value"] == approx(0.125)


def test_exact_rank_test_with_ties(run):
    assert run("rank", "2,2,2,-1,1,3,3,-2,4,4")["p_value"] == approx(0.03125)


def test_score_interval_for_two_proportions():
    gap = nf.compare(nf.Counts(6, 25), nf.Counts(18, 20)).difference
    assert (gap.low, gap.high) == approx((0.392195, 0.822941), abs=5e-7)
