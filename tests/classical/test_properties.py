"""What holds for every test, on any data that it accepts."""

import json
import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import nofluke as nf

CELLS = [
    *((nf.mean_test, k, {}) for k in (1, 2, 3)),
    (nf.mean_test, 2, {"paired": True}),
    (nf.mean_test, 2, {"sigma": 1}),
    (nf.mean_test, 3, {"method": "anova"}),
    (nf.correlation, 2, {}),
    *((nf.variance_test, k, {}) for k in (1, 2, 3)),
    *((nf.variance_test, k + 1, {"method": m}) for k, m in enumerate(["chi2", "f", "bartlett"])),
    *((nf.rank_test, k, {"method": m}) for k in (1, 2, 3) for m in ("auto", "asymptotic")),
    *((nf.correlation, 2, {"method": m}) for m in ("pearson", "spearman", "kendall")),
    *((nf.proportion_test, 1, {"method": m, "null": 0.2}) for m in ("z", "exact")),
    *((nf.proportion_test, 2, {"method": m}) for m in ("z", "exact")),
    *((nf.proportion_test, 2, {"method": m, "paired": True}) for m in ("z", "exact", "mid-p")),
    *((nf.proportion_test, 3, {"method": m, "resamples": 200}) for m in ("auto", "anom")),
]
cells = pytest.mark.parametrize(
    ("verb", "k", "options"), CELLS, ids=[f"{v.__name__}-{k}-{[*o.values()]}" for v, k, o in CELLS]
)


def draw(verb, k, seed, n=None):
    rng = np.random.default_rng(seed)
    n = n or rng.choice([3, 4, 7, 12, 30, 70])
    x = rng.normal(rng.normal(size=(k, 1)), rng.uniform(0.5, 2, (k, 1)), (k, n))
    x += rng.normal(size=n) * rng.choice([0, 3])
    if seed % 4 == 3:
        x = np.exp(x / 2)
    return list(x > 0 if verb is nf.proportion_test else x.round(rng.choice([0, 6])))


def check(test):
    json.dumps(test.to_dict(), allow_nan=False)
    assert 0 < test.p_value <= 1
    assert test.reject != (test.estimate.low <= test.null <= test.estimate.high)
    law = test.distribution
    if test.p_value != 1 - test.level:
        assert test.reject == (not law.low + 1e-9 < test.statistic < law.high - 1e-9)
    for estimate in (test.estimate, test.effect or test.estimate, *test.groups):
        assert estimate.low < estimate.high
        if test.alternative == "two-sided":
            assert estimate.low <= estimate.value <= estimate.high


@cells
@given(
    seed=st.integers(0, 10**6),
    level=st.sampled_from([0.5, 0.8, 0.95, 0.99, 0.99999]),
    side=st.sampled_from(["two-sided", "two-sided", "greater", "less"]),
)
def test_decision_interval_and_critical_values_agree(verb, k, options, seed, level, side):
    side = side if k < 3 else "two-sided"
    try:
        test = verb(*draw(verb, k, seed), level=level, alternative=side, **options)
    except nf.InputError as error:
        refusal = str(error)
    else:
        return check(test)
    assert any(cause in refusal for cause in ("constant", "the same", "equally far"))
    return None


@cells
def test_order_of_rows_and_samples_changes_nothing(verb, k, options):
    samples = draw(verb, k, 1, n=14)
    test, mirror = verb(*samples, **options), verb(*[x[::-1] for x in samples[::-1]], **options)
    assert mirror.p_value == approx(test.p_value)
    if k == 2 and verb is not nf.correlation:
        flip = (lambda x: 1 / x) if verb is nf.variance_test else (lambda x: -x)
        assert flip(mirror.estimate.high) == approx(test.estimate.low)


@pytest.mark.parametrize("verb", [nf.mean_test, nf.variance_test, nf.rank_test, nf.correlation])
@pytest.mark.parametrize(("scale", "shift"), [(1e-40, 0), (1e40, 0), (1, 1e6)])
def test_units_change_nothing(verb, scale, shift):
    a, b = draw(verb, 2, 3, n=20)
    assert verb(a * scale + shift, b * scale + shift).p_value == approx(verb(a, b).p_value)


@cells
def test_result_prints_pickles_and_carries_its_null_distribution(verb, k, options):
    test = pickle.loads(pickle.dumps(verb(*draw(verb, k, 2, n=14), **options)))
    assert test.null_hypothesis in str(test)
    x, height = test.distribution.curve()
    mass = height.sum() * (1 if test.distribution.discrete else x[1] - x[0])
    assert mass == approx(1, abs=0.01)


@pytest.mark.parametrize(
    "call",
    [
        lambda: nf.correlation([1, 2, 3, 4, 5], [2, 4, 6, 8, 10]),
        lambda: nf.correlation(range(6), range(6, 0, -1), method="spearman"),
        lambda: nf.correlation(range(99), range(99), method="kendall"),
        lambda: nf.correlation([1, 2, 3, 5], [2, 1, 4, 4], null=0.5),
        lambda: nf.chi_square_test([[10, 10], [10, 10]]),
        lambda: nf.chi_square_test([[10**9, 0], [0, 10**9]]),
        lambda: nf.chi_square_test([[3, 0], [0, 9]]),
        lambda: nf.chi_square_test([90, 0, 0]),
        lambda: nf.mean_test([1, 2, 3], [1, 2, 3], [1, 2, 3]),
        lambda: nf.mean_test([1, 2], [1e5, 1e5 + 1], [2e5, 2e5 + 1], method="anova"),
        lambda: nf.mean_test([5, 5, 5], [1, 2, 4]),
        lambda: nf.mean_test([1e9, 1e9 + 1]),
        lambda: nf.variance_test([1, 2, 4], [1e30, 3e30, 9e30], [1, 5, 9], method="bartlett"),
        lambda: nf.proportion_test(nf.Counts(0, 9), nf.Counts(0, 30)),
        lambda: nf.proportion_test(nf.Counts(90, 100), nf.Counts(70, 100), null=0.1),
        lambda: nf.proportion_test(*map(nf.Counts, [0, 20, 0], [20] * 3), method="anom"),
        lambda: nf.proportion_test(*map(nf.Counts, [0, 10**8], [10**8] * 2), method="anom"),
    ],
)
def test_extreme_data(call):
    test = call()
    check(test)
    assert math.isfinite(test.statistic)
    assert "nan" not in str(test)
