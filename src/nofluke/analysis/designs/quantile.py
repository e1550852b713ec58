"""Quantiles: order statistics for one model, and their bounds combined for a difference."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.analysis.influence import counts, linear, row_counts
from nofluke.arrays import Floats, Ints, dot
from nofluke.data.dataset import Sample
from nofluke.errors import quote
from nofluke.inference import student
from nofluke.inference.study import Finding, Study
from nofluke.resampling.statistic import Statistic
from nofluke.stats.metrics.order import Ladder
from nofluke.stats.metrics.spread import Spread, spread
from nofluke.stats.metrics.table import Table

# Items on opposite sides of their models' quantiles that the sample is assumed to have missed.
_UNSEEN_CROSSINGS = 2.0
_TELLING_CLUSTERS = 10


class _Model(NamedTuple):
    """A quantile's evidence, each item's effect on the share below it, and its effective n."""

    evidence: Table
    effects: Floats
    size: float
    tied: bool


def infer(study: Study, statistics: Sequence[Statistic]) -> Finding:
    q, (low, high) = study.metric.quantile, study.metric.limits
    assert q is not None
    pairs = zip(study.samples, statistics, strict=True)
    models = [_model(s, statistic.value(s.count), q, (low, high)) for s, statistic in pairs]
    notes = [
        f"{quote(sample.name)} has too few items to bound its {study.metric.name} on both sides, "
        "so one bound is extrapolated from the extreme values. More items would make it sure."
        for sample, model in zip(study.samples, models, strict=True)
        if max(q, 1 - q) ** model.size > (1 - study.options.level) / 2
    ]
    return Finding(
        models=tuple(model.evidence for model in models),
        difference=_difference(study, *models) if len(models) == 2 else None,
        reason="it holds for a quantile of any distribution",
        notes=tuple(notes[:1]),
    )


def _model(sample: Sample, value: float, q: float, limits: tuple[float, float]) -> _Model:
    """Woodruff's (1952) interval: that of the share below the quantile, read off the values."""
    x, weights = sample.values["score"], row_counts(sample)
    ladder = Ladder(x, weights)
    side = np.sign(x - value) / 2
    size, df = ladder.n, math.inf
    if sample.cluster is not None or sample.item is not None:
        unit = sample.item if sample.cluster is None else sample.per_row(sample.cluster.codes)
        assert unit is not None
        # Few clusters reach a far quantile, so their likeness is also judged nearer the middle.
        edge = min(_TELLING_CLUSTERS / (unit.max() + 1), 0.5)
        (inner,) = ladder.at(np.array([size * min(max(q, edge), 1 - edge)]))
        cuts = [value] if edge <= q <= 1 - edge else [value, inner]
        found = [_of_share(np.sign(x - cut), weights, unit) for cut in cuts]
        size, df = size / max(1, *(each.inflation for each in found)), found[0].df
    below, above = ladder.mirrored().above(-value, 1 - q, size), ladder.above(value, q, size)
    se = ladder.sparsity(q) * math.sqrt(q * (1 - q) / size)
    method = "order-statistic interval" + " on the effective sample size" * (df < math.inf)
    evidence = Table(
        value=value, se=se, method=method, limits=limits, df=df, below=below, above=above
    )
    return _Model(evidence, linear(sample, side).effects, size, ladder.is_tied(q))


def _of_share(side: Floats, weights: Floats, unit: Ints) -> Spread:
    n = weights.sum()
    effects = (side - dot(weights, side) / n) / n
    # The full jackknife, CR3: with CR2, a few unequal clusters leave the interval short.
    falls = np.bincount(unit, weights * effects) / (1 - np.bincount(unit, weights) / n) ** 1.5
    return spread(effects, weights, unit, falls)


def _difference(study: Study, old: _Model, new: _Model) -> Table:
    """The method of variance estimates recovery (Zou and Donner, 2008)."""
    a, b = old.evidence, new.evidence
    correlation, df = 0.0, student.satterthwaite([(a.se**2, a.df), (b.se**2, b.df)])
    if study.data.paired:
        correlation, df = _correlation(study.samples[0], old, new), min(a.df, b.df)

    def joined(x: Floats, y: Floats) -> Floats:
        return np.sqrt((x - y) ** 2 + 2 * (1 - correlation) * (x * y))

    def evened(table: Table) -> tuple[Floats, Floats]:
        """As far as the models move together, the skew that they share cancels."""
        shift = max(correlation, 0) * (table.above - table.below) / 2
        return table.below + shift, table.above - shift

    (old_below, old_above), (new_below, new_above) = evened(a), evened(b)
    least, most = a.limits
    return Table(
        value=b.value - a.value,
        se=float(joined(np.array(a.se), np.array(b.se))),
        method="MOVER interval from order statistics",
        limits=(least - most, most - least),
        df=df,
        below=joined(new_below, old_above),
        above=joined(new_above, old_below),
    )


def _correlation(sample: Sample, old: _Model, new: _Model) -> float:
    """That of two quantiles is that of the shares below them."""
    count = counts(sample)

    def variance(effects: Floats) -> float:
        if sample.cluster is None:
            return float(dot(count, effects**2))
        return float(np.sum(np.bincount(sample.cluster.codes, count * effects) ** 2))

    both = variance(old.effects) + variance(new.effects)
    shared = both - variance(new.effects - old.effects)
    correlation = shared / (both + _UNSEEN_CROSSINGS / (old.size * new.size))
    # A quantile that moves in jumps can jump in one model and not in the other.
    return min(correlation, 0.0) if old.tied or new.tied else correlation
