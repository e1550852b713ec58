"""What each item does to a metric, by the jackknife."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats, Ints, dot
from nofluke.data.dataset import Sample
from nofluke.inference.study import Study
from nofluke.metrics.binding import unpooled
from nofluke.resampling.quantile import Quantile
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes
from nofluke.resampling.trimmed import TrimmedMean
from nofluke.stats.metrics.order import Ladder

# A change below this share of the value is rounding error.
_ROUNDING = 1e-14


class Influence(NamedTuple):
    """How a statistic depends on its items.

    Attributes:
        effects: How far each item moves it. They sum to 0.
        falls: How far it falls without each cluster, if there are clusters.
        bias: The jackknife's estimate of its bias.
    """

    effects: Floats
    falls: Floats | None
    bias: float = 0.0


def counts(sample: Sample) -> Floats:
    return np.ones(sample.size) if sample.count is None else sample.count.astype(float)


def row_counts(sample: Sample) -> Floats:
    return sample.per_row(counts(sample))


def pseudo_values(study: Study) -> list[Floats]:
    """For each model, a number per item that stands in for its score.

    Their mean is the metric's value, and their variances and covariances, within clusters too, are
    the jackknife's.
    """
    statistics, found = study.statistics(), []
    for sample, statistic in zip(study.samples, statistics, strict=True):
        value = statistic.value(sample.count)
        partners = statistics if study.data.paired else [statistic]
        found.append(value + sample.n * influence(statistic, value, sample, partners).effects)
    return found


def influence(
    statistic: Statistic, value: float, sample: Sample, partners: Sequence[Statistic]
) -> Influence:
    """The influence of the items of `sample`. `partners` are all the statistics on those items."""
    rows = unpooled(statistic)
    if isinstance(rows, Quantile | TrimmedMean):
        return linear(sample, _of_ordered(rows, value, row_counts(sample)))
    cluster = None if sample.cluster is None else sample.cluster.codes
    if statistic.foreign and (order := _shared_order(partners, sample)) is not None:
        unit = order if cluster is None else cluster
        left, sizes = statistic.leave_out(unit), np.bincount(unit)
        falls = np.nan_to_num(np.nanmean(left) - left)
        effects = (falls * (1 / sizes - 1 / sample.n))[unit]
        return Influence(effects - effects.mean(), None if cluster is None else falls)

    def fall(groups: Ints | None) -> Floats:
        """0 for a unit without which the statistic is undefined."""
        drop = value - statistic.leave_out(groups, sample.count)
        return np.where(np.isfinite(drop) & (np.abs(drop) > _ROUNDING * abs(value)), drop, 0.0)

    drops, n = fall(None), sample.n
    mean = float(dot(counts(sample), drops)) / n
    effects = (drops - mean) * (1 - 1 / n) if drops.min() < drops.max() else 0 * drops
    return Influence(effects, None if cluster is None else fall(cluster), (1 - n) * mean)


def linear(sample: Sample, terms: Floats) -> Influence:
    """The influence on the mean of a term per row."""
    weights, count = row_counts(sample), counts(sample)
    terms = terms - terms[0]
    effects = (terms - dot(terms.T, weights) / weights.sum()) / weights.sum()
    if sample.item is not None:
        effects = np.bincount(sample.item, effects).astype(float)
    if sample.cluster is None:
        return Influence(effects, None)
    codes = sample.cluster.codes
    rest = 1 - np.bincount(codes, count) / sample.n
    return Influence(effects, np.bincount(codes, count * effects) / rest)


def _of_ordered(statistic: Quantile | TrimmedMean, value: float, weights: Floats) -> Floats:
    """Influence functions, since a jackknife sees only the values next to a cut."""
    ladder = Ladder(statistic.values, weights)
    if isinstance(statistic, Quantile):
        return np.asarray(np.sign(statistic.values - value) / 2 * ladder.sparsity(statistic.q))
    cut = int(statistic.cut * ladder.n)
    # The cuts are uncertain too, so values are winsorised one rank beyond them.
    low, high = ladder.at(np.array([cut, ladder.n - cut + 1]))
    return np.asarray(np.clip(statistic.values, low, high) / (1 - 2 * cut / ladder.n))


def _shared_order(partners: Sequence[Statistic], sample: Sample) -> Ints | None:
    """Each item's place in an order that the data settle, if a function needs a grouped jackknife.

    Paired models must leave out the same random groups, whatever the order of rows and of models.
    """
    from nofluke.resampling.function import MOST_GROUPS

    own = [cell_codes(each.keys, each.size) for each in partners]
    if sample.count is not None or max(codes.max() for codes in own) < MOST_GROUPS:
        return None
    total = np.sum(own, axis=0)
    return np.argsort(
        np.lexsort(sorted(own, key=lambda codes: np.sort(total * 2**31 + codes).tobytes()))
    )
