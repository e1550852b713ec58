"""The draws have the bootstrap's distribution on every path, whatever runs them."""

import itertools
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from nofluke import InputError
from nofluke.metrics.ordered import Quantile, TrimmedMean
from nofluke.resampling.bootstrap import resample
from nofluke.resampling.function import Function
from nofluke.resampling.multinomial import Multinomial
from nofluke.resampling.permutation import Relabelling
from nofluke.resampling.statistic import Sums


def mean(x):
    return Sums(np.asarray(x, dtype=float)[:, None], lambda sums, n: sums[..., 0] / n)


def median(x):
    return Quantile(x, 0.5)


def assert_follows(draws, outcomes):
    """The draws fit the equally likely `outcomes`, by a chi-square test."""
    expected, seen = (Counter(np.round(x, 9).tolist()) for x in (outcomes, draws))
    assert seen.keys() <= expected.keys()
    scale = len(draws) / len(outcomes)
    assert (
        stats.chisquare([seen[x] for x in expected], [k * scale for k in expected.values()])[1]
        > 1e-3
    )


@pytest.mark.parametrize("x", [[1, 2, 4, 8], [1, 2, 2, 2, 9], [1, 1, 3, 3, 4, 7]])
@pytest.mark.parametrize("q", [0.5, 0.9])
@pytest.mark.parametrize("path", ["beta", "tally", "weights"])
def test_quantiles_follow_the_enumerated_bootstrap(x, q, path):
    statistic, (distinct, count) = Quantile(np.array(x, float), q), np.unique(x, return_counts=True)
    draws = {
        "beta": lambda: resample(statistic),
        "tally": lambda: resample(Quantile(distinct[::-1] * 1.0, q), count=count[::-1]),
        "weights": lambda: resample([statistic, mean(x)]),
    }[path]().draws[:, 0]
    assert_follows(draws, np.quantile(list(itertools.product(x, repeat=len(x))), q, axis=1))


def test_a_quantile_has_the_same_draws_alone_and_beside_another():
    x = np.random.default_rng(0).lognormal(size=3000)
    paired = resample([median(x), median(-x)], resamples=3000).draws
    assert stats.ks_2samp(paired[:, 0], resample(median(x)).draws[:, 0]).pvalue > 1e-3
    assert paired[:, 0] == pytest.approx(-paired[:, 1])


def test_clusters_are_drawn_whole_and_strata_keep_their_sizes():
    x, group = np.array([1.0, 2, 4, 8, 16, 32]), np.array([0, 0, 0, 1, 1, 2])
    parts = [x[group == g] for g in range(3)]
    whole = [np.concatenate(picked).mean() for picked in itertools.product(parts, repeat=3)]
    assert_follows(resample(mean(x), cluster=group).draws[:, 0], whole)
    assert_follows(
        resample(Function(np.mean, [x]), cluster=group, resamples=2000).draws[:, 0], whole
    )
    within = np.mean(list(itertools.product(*(parts[g] for g in group))), axis=1)
    assert_follows(resample(mean(x), strata=group).draws[:, 0], within)


@pytest.mark.parametrize(
    ("heavy", "resamples"),
    [(500, 400), (500, 10**6), (10**6, 400)],
    ids=["numpy", "kernel", "tally"],
)
def test_counts_are_multinomial_within_strata(heavy, resamples):
    count = np.concatenate([[heavy, 40], np.ones(9000, int), [3, 100]])
    strata = (np.arange(len(count)) >= 8000).astype(int)
    drawn = Multinomial(count, strata, resamples).draw(400, np.random.default_rng(0))
    assert (drawn[:, :8000].sum(axis=1) == count[:8000].sum()).all()
    assert (drawn[:, 8000:].sum(axis=1) == count[8000:].sum()).all()
    assert stats.chisquare(drawn.sum(axis=0), 400 * count, ddof=1).pvalue > 1e-3
    share = 4000 / count[:8000].sum()
    assert drawn[:, 2:4002].sum(axis=1).var() == pytest.approx(4000 * (1 - share), rel=0.25)


def test_the_coin_kernel_picks_each_value_half_of_the_time_and_independently():
    values = np.append(np.zeros(9990), 2.0 ** np.arange(7))
    values = np.random.default_rng(0).permutation(values)
    sums, _ = Relabelling(np.ones(len(values), dtype=int), None, 20_000, 0, None).sums(values)
    assert_follows(sums, np.arange(128.0))


def test_turned_weights_give_exact_resamples_of_a_lone_outlier():
    x = np.append(np.linspace(0, 1e-6, 1999), 1.0)
    hits = np.rint(resample(mean(x), resamples=20_000).draws[:, 0] * 2000).clip(0, 4).astype(int)
    law = stats.binom(2000, 1 / 2000)
    expected = 20_000 * np.append(law.pmf(range(4)), law.sf(3))
    assert stats.chisquare(np.bincount(hits), expected).pvalue > 1e-3


@pytest.mark.parametrize("n", [200, 5000])
def test_turned_weights_have_the_monte_carlo_error_of_independent_resamples(n):
    x = np.random.default_rng(0).lognormal(size=n)
    draws = np.array([resample(mean(x), resamples=500, rng=s).draws[:, 0] for s in range(200)])
    assert draws.std() == pytest.approx(x.std() / np.sqrt(n), rel=0.01)
    for share in (0.025, 0.5, 0.975):
        below = (draws < np.quantile(draws, share)).sum(axis=1)
        assert below.std() == pytest.approx(np.sqrt(500 * share * (1 - share)), rel=0.15)


@pytest.mark.parametrize("make", [mean, median, lambda x: TrimmedMean(x, 0.1)])
@pytest.mark.parametrize("design", ["plain", "cluster", "strata"])
@pytest.mark.parametrize("digits", [0, 6])
def test_row_order_changes_nothing_and_a_swap_swaps_the_columns(make, design, digits):
    rng = np.random.default_rng(0)
    table = np.vstack([rng.normal(size=(2, 300)).round(digits), np.arange(300) % 7])

    def draws(a, b, group):
        groups = {} if design == "plain" else {design: group.astype(int)}
        return resample([make(a), make(b)], resamples=200, **groups).draws

    assert np.array_equal(draws(*table), draws(*rng.permutation(table, axis=1)))
    assert np.array_equal(draws(*table), draws(*table[[1, 0, 2]])[:, ::-1])


def test_a_tally_gives_the_draws_of_its_items_at_any_size():
    tallied = resample(mean([1, 0]), count=np.array([30, 10])).draws
    assert np.array_equal(tallied, resample(mean(np.arange(40) % 4 > 0)).draws)
    huge = resample(mean([0, 1]), count=np.array([10**12, 10**12])).draws
    assert huge.std() == pytest.approx(0.5 / np.sqrt(2e12), rel=0.03)


class Positives(Sums):
    @property
    def strata(self):
        return self.terms[:, 1].astype(int)


@pytest.mark.parametrize("cluster", [None, np.arange(30) // 3])
def test_a_rare_class_is_never_lost(cluster):
    positive = np.arange(30) % 15 == 0
    terms = np.column_stack([positive * np.arange(30), positive])
    drawn = resample(Positives(terms, lambda s, _: s[..., 0] / s[..., 1]), cluster=cluster)
    assert set(drawn.draws[:, 0]) == {0, 7.5, 15}
    assert not drawn.notes


def test_undefined_resamples_are_redrawn_and_counted():
    drawn = resample(Sums(np.array([[1.0], [0], [0]]), lambda sums, n: n / sums[..., 0]))
    assert set(drawn.draws[:, 0]) == {1, 1.5, 3}
    assert drawn.redrawn == pytest.approx(10_000 * 8 / 27, rel=0.06)
    assert f"undefined on {drawn.redrawn:,} of 10,000" in drawn.notes[0]


def test_a_statistic_that_no_resample_defines_is_refused():
    distinct = Function(lambda x: 1 / (len(set(x)) == len(x)), [np.arange(40.0)])
    with pytest.raises(InputError, match="undefined on nearly every resample"):
        resample(distinct, resamples=20)


@pytest.mark.parametrize("strata", [None, np.arange(50_000) % 2])
def test_memory_does_not_grow_with_resamples_times_items(strata, monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "2")
    statistic = mean(np.random.default_rng(0).random(50_000))
    resample(statistic, strata=strata, resamples=1000)
    tracemalloc.start()
    resample(statistic, strata=strata, resamples=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50_000 * 1000 / 3
