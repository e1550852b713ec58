"""Small inputs on which other tools go wrong."""

import math

import mpmath
import numpy as np
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf
from nofluke.inference.proportion import tango

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("x", "options"),
    [
        (RNG.random(50) < 0.8, {}),
        (RNG.normal(size=50), {}),
        (RNG.random((20, 4)) < 0.7, {}),
        (RNG.random(60) < 0.8, {"cluster": np.arange(60) % 7}),
        (RNG.normal(size=60), {"cluster": np.arange(60) % 7}),
        (np.full(12, 3.5), {}),
        (np.ones(12), {"method": "wald"}),
        (RNG.normal(size=20), {"method": "t"}),
    ],
)
def test_a_model_against_itself(x, options):
    found = nf.compare(x, x, **options)
    assert (found.difference.value, found.p_value, found.verdict) == (0, 1, "inconclusive")
    assert found.difference.low == approx(-found.difference.high)
    assert found.difference.high > 0


def test_no_disagreement():
    x = np.arange(50) % 2
    assert nf.compare(x, x, method="tango").difference.high == approx(0.071348, abs=1e-6)


def test_few_disagreements():
    found = nf.compare([0] * 4 + [1] * 26, [1] * 30)
    assert found.verdict == "inconclusive"
    assert found.difference.low < 0
    assert (found.changes.fixed, found.changes.broken) == (4, 0)


def test_few_partial_gains_are_no_better_evidence_than_whole_ones():
    old = np.linspace(0, 0.5, 30)
    assert nf.compare(old, old + 0.5 * (np.arange(30) < 4)).verdict == "inconclusive"


def test_constant_difference():
    assert nf.compare([0] * 20, [1] * 20).verdict == "better"


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_noise_is_not_variance(dtype):
    found = nf.compare(np.array([0.80, 0.71, 0.92], dtype), np.array([0.81, 0.72, 0.93], dtype))
    assert (found.p_value, found.verdict) == (approx(0.25), "inconclusive")


def test_equal_task_weights_have_their_own_error():
    x = np.repeat([1, 0, 1, 0], [10, 10, 1600, 400])
    found = nf.estimate(x, task=np.repeat(["a", "b"], [20, 2000]), task_weights="equal")
    assert (found.value, found.se) == approx((0.65, 0.0575), abs=5e-5)


def test_clusters():
    found = nf.estimate([*map(int, "1111111000100000")], cluster=np.repeat(list("abcd"), 4))
    assert (found.se, found.df, found.n) == approx((0.228218, 3, 16), abs=1e-6)


@pytest.mark.parametrize("cluster", [list("aaaa"), ["a", "a", None, "b"], [1, 1, math.nan, 2]])
def test_one_cluster_or_a_missing_one(cluster):
    with pytest.raises(nf.InputError, match="cluster"):
        nf.estimate([1, 0, 1, 1], cluster=cluster)


def test_a_sandwich_variance_of_zero_is_not_certainty():
    perfect = nf.estimate(np.ones(100), cluster=np.arange(100) // 10)
    assert perfect.low == approx(nf.estimate(nf.Counts(10, 10)).low)
    even = nf.estimate(np.arange(100) % 2, cluster=np.arange(100) // 10)
    assert even.high - even.low > 0.19


def test_copies_of_an_answer_add_nothing():
    x = RNG.random(40) < 0.7
    assert nf.estimate(np.tile(x[:, None], 5)).low == approx(nf.estimate(x).low)


def test_gate_with_a_margin():
    old = np.repeat([0, 1, 1], [100, 100, 9800])
    found = nf.compare(old, np.repeat([1, 0, 1], [100, 100, 9800]), margin=0.01)
    assert (found.meets("not-worse"), found.meets("better"), found.verdict) == (
        True,
        False,
        "equivalent",
    )
    drop = nf.compare(nf.Counts(900, 1000), nf.Counts(710, 1000), margin=0.01)
    assert (drop.meets("not-worse"), drop.verdict) == (False, "worse")


def test_far_tails_are_computed_directly():
    z = (mpmath.mpf(300) - 0.25) / mpmath.sqrt(300)
    found = nf.compare(np.zeros(300), np.ones(300), level=1 - 1e-12)
    assert found.p_value == approx(float(mpmath.erfc(z / mpmath.sqrt(2))), rel=1e-9, abs=0)
    assert 0 < found.difference.low < 1


def test_interval_and_p_agree_on_every_paired_table_up_to_100_items():
    for n in range(2, 101):
        for wins in range(n + 1):
            # Swapping wins and losses mirrors the result, which another test holds.
            for losses in range(min(wins, n - wins) + 1):
                evidence = tango(wins, losses, n)
                low, high = evidence.interval(0.95)
                assert -1 <= low <= evidence.value <= high <= 1
                assert (low > 0) == (evidence.p_value() < 0.05), (wins, losses, n)
