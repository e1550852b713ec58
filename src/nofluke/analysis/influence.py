"""What each item does to a metric, by the jackknife."""

from typing import NamedTuple

import numpy as np

from nofluke.analysis.study import Study
from nofluke.data.dataset import Sample
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes
from nofluke.results.arrays import Floats, Ints

# A change below this share of the value is rounding error.
_ROUNDING = 1e-14


class Influence(NamedTuple):
    """Each item's effect on a statistic, which sum to 0, and the statistic's estimated bias."""

    effects: Floats
    bias: float


def counts(sample: Sample) -> Floats:
    return np.ones(sample.size) if sample.count is None else sample.count.astype(float)


def drops(statistic: Statistic, value: float, count: Ints | None, cluster: Ints | None = None) -> Floats:
    """How far the statistic falls without each item or cluster; 0 where it is then undefined."""
    fall = value - statistic.leave_out(cluster, count)
    return np.where(np.isfinite(fall) & (np.abs(fall) > _ROUNDING * abs(value)), fall, 0.0)


def influence(statistic: Statistic, value: float, sample: Sample) -> Influence:
    fall, n = drops(statistic, value, sample.count), sample.n
    mean = float(counts(sample) @ fall) / n
    return Influence((fall - mean) * (1 - 1 / n), (1 - n) * mean)


def pseudo_values(study: Study) -> list[Floats]:
    """For each model, a number per item that stands in for its score.

    Their mean is the metric's value, and their variances and covariances, within clusters too, are
    the jackknife's. For a plain mean they are the items' scores.
    """
    if study.metric.scores is not None:
        from nofluke.analysis.reduce import item_scores

        return item_scores(study)
    statistics, found = study.statistics(), []
    for sample, statistic in zip(study.samples, statistics, strict=True):
        value = statistic.value(sample.count)
        if study.metric.quantile is not None:
            from nofluke.analysis.designs.quantile import quantile_effects

            effects = quantile_effects(sample, value, study.metric.quantile)
        elif statistic.foreign:
            effects = _sampled(statistic, value, sample, statistics if study.data.paired else [statistic])
        else:
            effects = influence(statistic, value, sample).effects
        found.append(value + sample.n * effects)
    return found


def _sampled(statistic: Statistic, value: float, sample: Sample, together: list[Statistic]) -> Floats:
    """The effects on a user's function, which is called a bounded number of times.

    Past that bound the jackknife leaves out random groups. Paired models must share the groups,
    so they are formed from an order that all the models' items settle together.
    """
    from nofluke.resampling.function import MOST_GROUPS

    own = [cell_codes(each.keys, each.size) for each in together]
    if sample.count is not None or max(codes.max() for codes in own) < MOST_GROUPS:
        return influence(statistic, value, sample).effects
    if sample.cluster is None:
        unit = np.argsort(np.lexsort(sorted(own, key=lambda codes: int(codes @ sum(own)))))
    else:
        unit = sample.cluster.codes
    sizes, left = np.bincount(unit), statistic.leave_out(unit)
    fall = np.nan_to_num(np.nanmean(left) - left) * (1 - sizes / sample.n)
    effects = (fall / sizes)[unit]
    return np.asarray(effects - effects.mean())
