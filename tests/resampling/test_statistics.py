"""Each kind of statistic against NumPy and SciPy on the sample that its weights describe."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from nofluke.inference.jackknife import influences
from nofluke.inference.study import prepare
from nofluke.metrics.ordered import Ordered, Quantile, TrimmedMean
from nofluke.options import Options
from nofluke.resampling.function import Function
from nofluke.resampling.statistic import Sums
from nofluke.resampling.tally import cell_codes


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
    assert statistic.leave_out(count) == expected(count - np.eye(len(x), dtype=int))
    without = [count * (cluster != c) for c in range(3)]
    assert statistic.clustered(cluster, count).leave_out(np.ones(3, int)) == expected(without)


@pytest.mark.parametrize("kind", ["median", "p90", "trimmed"])
@pytest.mark.parametrize("copies", [1, 4])
def test_the_jackknife_of_sorted_values_gives_their_standard_error(kind, copies):
    samples = np.random.default_rng(0).exponential(size=(600, 500))
    roles = {"cluster": np.arange(500).repeat(copies)} if copies > 1 else {}
    metric = Options(metric="iqm" if kind == "trimmed" else kind)
    studies = (prepare({"x": x.repeat(copies)}, None, roles, metric) for x in samples[:60])
    errors = [influences(study)[0].scores.std() / np.sqrt(499) for study in studies]
    assert np.mean(errors) == pytest.approx(np.std([KINDS[kind][1](x) for x in samples]), rel=0.1)


def test_an_outlier_that_is_trimmed_costs_no_precision():
    x = np.append(np.linspace(0, 1, 20), -1e18)
    assert TrimmedMean(x, 0.25).value() == pytest.approx(stats.trim_mean(x, 0.25), abs=1e-14)


@given(st.lists(st.tuples(st.integers(-3, 3), st.sampled_from([-1e300, 0.5, 2.0])), min_size=1))
def test_cell_codes_rank_the_distinct_rows(rows):
    table = np.array(rows)
    expected = np.unique(table, axis=0, return_inverse=True)[1].ravel()
    assert cell_codes([table], len(rows)).tolist() == expected.tolist()
    assert cell_codes([table[:, 0].astype(np.int8), table[:, 1]], len(rows)).tolist() == list(
        expected
    )
