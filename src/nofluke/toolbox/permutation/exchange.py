"""Two samples with their labels exchanged: the statistic as observed, and as chance has it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.data.dataset import Sample
from nofluke.errors import InputError
from nofluke.inference.moments import exact_sum, group_sums
from nofluke.inference.ranks import rounding
from nofluke.inference.study import Study, item_scores
from nofluke.metrics.metric import Rows
from nofluke.resampling.bootstrap import check_resamples
from nofluke.resampling.chunks import fixed_seed
from nofluke.resampling.function import call_each
from nofluke.resampling.permutation import Outcomes, Relabelling
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes, tally


class Exchange(NamedTuple):
    """The observed statistic, its outcomes, and how far rounding alone can move one."""

    observed: float
    outcomes: Outcomes
    noise: float
    studentized: bool = False

    def mirrored(self) -> "Exchange":
        values, chances = self.outcomes
        return self._replace(observed=-self.observed, outcomes=Outcomes(-values, chances))


def of_paired_means(study: Study) -> Exchange:
    """Flip the sign of each difference, or of each cluster's. Only their sizes matter."""
    (a, b), sample = item_scores(study), study.samples[0]
    d: Floats = a - b
    count, noise = counts(sample), float(rounding(a, b).max())
    step = 2 * noise
    if sample.cluster is not None:
        d = group_sums(sample.cluster.codes, d * count)
        step *= np.bincount(sample.cluster.codes, count).max()
        count = np.ones(len(d), dtype=np.int64)
    kept = np.abs(d) > step / 2
    if not kept.any():
        return Exchange(0.0, Outcomes(np.zeros(1), np.ones(1)), 0.0)
    sizes, cells = _merged(np.abs(d[kept]), count[kept], step)
    total = float((sizes * cells).sum())
    sums, chances = _relabelling(study, cells, None).sums(sizes)
    observed = exact_sum(d * count * kept, float(sizes[-1] * count.max())) / sample.n
    noise = (step * cells.sum() + 1e-14 * total) / sample.n
    return Exchange(float(observed), Outcomes((2 * sums - total) / sample.n, chances), noise)


def of_separate_means(study: Study, *, studentize: bool) -> Exchange:
    """Deal the pooled values out again. The sums of the smaller sample decide the difference.

    To `studentize` is to judge each difference by its own Welch standard error (Janssen 1997).
    The outcomes are Welch's t times the observed standard error, so they keep their units.
    """
    scores, (m, n) = item_scores(study), (sample.n for sample in study.samples)
    pooled, count = np.concatenate(scores), np.concatenate(list(map(counts, study.samples)))
    step, origin = 2 * float(rounding(pooled).max()), pooled.min()
    values, cells = _merged(pooled - origin, count, step)
    powers = np.stack([values, values * values])
    total = (powers * cells).sum(axis=1)
    sums, chances = _relabelling(study, cells, min(m, n)).sums(powers.T)
    own = [np.sort((scores[0] - origin) ** k * counts(study.samples[0])).sum() for k in (1, 2)]
    first = np.vstack([sums if m <= n else total - sums, own])
    gaps, noise = first[:, 0] / m - (total[0] - first[:, 0]) / n, 2 * step + 1e-14 * total[0] / n
    # Samples of one size, or of two values, order the relabellings alike with or without it.
    if studentize := studentize and m != n and len(values) > 2:
        ours, theirs = (
            (s[:, 1] - s[:, 0] ** 2 / k) / (k * (k - 1))
            for s, k in ((first, m), (total - first, n))
        )
        variance = np.maximum(ours + theirs, 1e-16 * total[1] / (m + n) ** 2)
        gaps *= np.sqrt(variance[-1] / variance)
        noise += (
            abs(gaps[-1]) * (1e-14 * total[1] + step * total[0]) / (variance[-1] * min(m, n) ** 2)
        )
    return Exchange(float(gaps[-1]), Outcomes(gaps[:-1], chances), noise, studentize)


def of_metric(study: Study) -> Exchange:
    """The metric on the first sample less the metric on the second, as weights on pooled items."""
    a, b = study.samples
    values = {role: np.concatenate([a.values[role], b.values[role]]) for role in a.values}
    item = None
    if a.item is not None or b.item is not None:
        item = np.concatenate([a.per_row(np.arange(a.size)), b.per_row(np.arange(b.size)) + a.size])
    (pooled,) = study.metric.bind([Rows(values, item)])
    for statistic, sample in zip(study.statistics(), study.samples, strict=True):
        statistic.value(sample.count)  # A user's function that fails says so here.
    foreign, count, split = pooled.foreign, np.concatenate([counts(a), counts(b)]), a.size
    codes = cell_codes(pooled.keys or [np.arange(pooled.size)], pooled.size)
    if a.cluster is not None or b.cluster is not None:
        pooled, split = _by_cluster(pooled, codes, count, a, b)
        codes, count = np.arange(pooled.size), np.ones(pooled.size, dtype=np.int64)
    members, swap, start = _cells(study, codes, count, split)
    cells = pooled.take(members)

    def gap(picked: Ints) -> Floats:
        first, second = swap(picked)
        return cells.weighted(first) - cells.weighted(second)

    return _exchanged(study, gap, start, cells.width, foreign)


def of_function(study: Study, function: Callable[[Floats, Floats], Any]) -> Exchange:
    """A user's `function(a, b)`. Paired values stay in step."""
    a, b = study.samples
    if a.cluster is not None or b.cluster is not None:
        raise InputError(
            "A function of both samples cannot be permuted by cluster. Give `statistic=` a name or "
            "a function of one sample, or pass `cluster=False` if the items are independent."
        )
    scores = item_scores(study)
    pooled, count = np.concatenate(scores), np.concatenate([counts(a), counts(b)])
    members, swap, start = _cells(study, cell_codes([pooled], len(pooled)), count, a.size)
    values = pooled[members]
    # Each pair's second value comes first in the other sample.
    order = np.arange(len(values)) ^ 1 if study.data.paired else np.arange(len(values))

    def statistic(picked: Ints) -> Floats:
        rows = zip(*swap(picked), strict=True)
        samples = ((values.repeat(x), values[order].repeat(y[order])) for x, y in rows)
        return call_each(function, samples)

    return _exchanged(study, statistic, start, len(values), foreign=True)


def counts(sample: Sample) -> Ints:
    return np.ones(sample.size, dtype=np.int64) if sample.count is None else sample.count


class _Start(NamedTuple):
    """The number of units in each cell, and the picks that give the samples as observed."""

    cells: Ints
    picked: Ints


def _cells(
    study: Study, codes: Ints, count: Ints, split: int
) -> tuple[Ints, Callable[[Ints], tuple[Ints, Ints]], _Start]:
    """Members to stand for the pooled units, and both samples' weights on them for given picks."""
    if not study.data.paired:
        members, cells = tally(codes, count)
        first = np.bincount(codes[:split], count[:split], len(cells)).astype(np.int64)
        return members, lambda picked: (picked, cells - picked), _Start(cells, first)
    pairs, cells = tally(cell_codes([codes[:split], codes[split:]], split), count[:split])

    def swap(picked: Ints) -> tuple[Ints, Ints]:
        first = np.stack([cells - picked, picked], axis=2).reshape(len(picked), -1)
        return first, cells.repeat(2) - first

    return np.column_stack([pairs, pairs + split]).ravel(), swap, _Start(cells, 0 * cells)


def _by_cluster(
    pooled: Statistic, codes: Ints, count: Ints, a: Sample, b: Sample
) -> tuple[Statistic, int]:
    """The statistic of both samples' clusters, and how many of those are the first one's."""
    first, second = (np.arange(s.size) if s.cluster is None else s.cluster.codes for s in (a, b))
    split = int(first.max()) + 1
    cluster = np.concatenate([first, second + split])
    members, cells = tally(cell_codes([cluster, codes], len(codes)), count)
    return pooled.take(members).clustered(cluster[members], cells), split


def _exchanged(
    study: Study, statistic: Callable[[Ints], Floats], start: _Start, width: int, foreign: bool
) -> Exchange:
    taken = None if study.data.paired else int(start.picked.sum())
    observed = float(statistic(start.picked[None, :])[0])
    outcomes = _relabelling(study, start.cells, taken).of(statistic, width, foreign)
    noise = 1e-9 * float(np.median(np.abs(np.nan_to_num(outcomes.values)))) + 1e-12 * abs(observed)
    return Exchange(observed, outcomes, noise)


def _relabelling(study: Study, count: Ints, taken: int | None) -> Relabelling:
    options = study.options
    resamples = check_resamples(options.draws)
    return Relabelling(count, taken, resamples, fixed_seed(options.rng), options.executor)


def _merged(values: Floats, count: Ints, step: float) -> tuple[Floats, Ints]:
    """The distinct values and their counts. Neighbours within `step` are one, at their mean."""
    if count.max() > 1:
        order = np.lexsort([count, values])
        values, count = values[order], count[order]
    else:
        values = np.sort(values)
    starts = np.flatnonzero(np.diff(values, prepend=-np.inf) > step)
    if len(starts) == len(values):
        return values, count
    cells = np.add.reduceat(count, starts)
    return np.add.reduceat(values * count, starts) / cells, cells
