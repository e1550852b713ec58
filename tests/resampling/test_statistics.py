"""Each kind of statistic against NumPy and SciPy on the sample that its weights describe."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nofluke.metrics.ordered import Ordered, Quantile, TrimmedMean
from nofluke.resampling.function import MOST_GROUPS, Function
from nofluke.resampling.statistic import Sums
from nofluke.resampling.tally import cell_codes
from nofluke.resampling.units import arrange


def mean(sums, n):
    return sums[..., 0] / n


KINDS = {
    "sums": (lambda x: Sums(x[:, None], mean), np.mean),
    "median": (lambda x: Quantile(x, 0.5), np.median),
    "p90": (lambda x: Quantile(x, 0.9), lambda x: np.quantile(x, 0.9)),
    "trimmed": (lambda x: TrimmedMean(x, 0.25), lambda x: stats.trim_mean(x, 0.25)),
    "function": (lambda x: Function(np.std, [x]), np.std),
}
ITEMS = st.lists(
    st.tuples(st.integers(-6, 6), st.integers(1, 3), st.integers(0, 2)), min_size=3, max_size=12
)


@pytest.mark.parametrize("kind", KINDS)
@given(items=ITEMS)
def test_weights_and_jackknife_equal_the_plain_computation(kind, items):
    make, truth = KINDS[kind]
    x, count, cluster = map(np.array, zip(*items, strict=True))
    x, cluster[:3] = x / 10, (0, 1, 2)
    statistic = make(x)

    def expected(rows):
        return pytest.approx([truth(np.repeat(x, row)) for row in rows], abs=1e-12)

    weights = np.array([count, count - 1 + (cluster == 0), count[::-1]])
    assert [statistic.value()] == expected([1])
    assert statistic.weighted(weights) == expected(weights)
    if isinstance(statistic, Ordered):
        return  # Their jackknife is that of their influence function, which is tested below.
    assert statistic.leave_out() == expected(1 - np.eye(len(x), dtype=int))
    assert statistic.leave_out(None, count) == expected(count - np.eye(len(x), dtype=int))
    without = [count * (cluster != c) for c in range(3)]
    assert statistic.leave_out(cluster, count) == expected(without)
    assert statistic.clustered(cluster, count).leave_out() == expected(without)


@pytest.mark.parametrize("kind", ["median", "p90", "trimmed"])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_jackknife_of_sorted_values_gives_their_standard_error(kind, copies):
    make, truth = KINDS[kind]
    samples = np.random.default_rng(0).exponential(size=(600, 500))
    cluster = np.arange(500).repeat(copies) if copies > 1 else None
    errors = [make(x.repeat(copies)).leave_out(cluster).std() * np.sqrt(499) for x in samples[:60]]
    assert np.mean(errors) == pytest.approx(np.std([truth(x) for x in samples]), rel=0.1)


def test_an_outlier_that_is_trimmed_costs_no_precision():
    x = np.append(np.linspace(0, 1, 20), -1e18)
    assert TrimmedMean(x, 0.25).value() == pytest.approx(stats.trim_mean(x, 0.25), abs=1e-14)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_jackknife_of_a_function_is_bounded_and_keeps_the_variance(clustered):
    x, calls = np.random.default_rng(0).normal(size=6000), []
    statistic = Function(lambda v: calls.append(1) or v.mean(), [x])
    left = statistic.leave_out(np.arange(6000) // 3 if clustered else None)
    assert len(calls) == MOST_GROUPS
    assert np.sqrt(left.var() * (len(left) - 1)) == pytest.approx(stats.sem(x), rel=0.1)


def test_effects_add_up_to_the_variance_and_ignore_gaps_between_strata():
    x, strata = np.random.default_rng(0).normal(size=30), np.arange(30) % 3
    units = arrange(Sums(x[:, None], mean))
    assert units.count @ units.influence()[:, 0] ** 2 == pytest.approx(stats.sem(x) ** 2)
    near, far = (arrange(Sums(v[:, None], mean), strata=strata) for v in (x, x + 5 * strata))
    assert near.influence() == pytest.approx(far.influence())


@given(st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([-1e300, 0.5, 2.0])), min_size=1))
def test_cell_codes_rank_the_distinct_rows(rows):
    table = np.array(rows)
    expected = np.unique(table, axis=0, return_inverse=True)[1].ravel()
    assert cell_codes([table], len(rows)).tolist() == expected.tolist()
    assert cell_codes([table[:, 0].astype(np.int8), table[:, 1]], len(rows)).tolist() == list(
        expected
    )
