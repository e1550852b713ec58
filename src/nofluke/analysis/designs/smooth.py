"""The default for every metric but means and quantiles.

The bounds come from tilting the items' weights (`tilt`), or from the bootstrap for a user's
function. Both know only the items that were seen, so small samples get three safeguards, each of
which fades as the items grow: t's bound, the allowances of `unseen`, and room for bias.
"""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from nofluke.analysis.influence import counts, influence
from nofluke.analysis.surprises import allowances, is_of_labels, surprises
from nofluke.arrays import Floats, dot
from nofluke.data.dataset import Sample
from nofluke.inference import student
from nofluke.inference.evidence import LOWER, UPPER
from nofluke.inference.moments import Mean
from nofluke.inference.study import Finding, Study
from nofluke.metrics.binding import unpooled
from nofluke.metrics.confusion import Confusion
from nofluke.metrics.metric import Metric
from nofluke.resampling.ordered import Ordered
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes
from nofluke.stats.metrics import tilt, unseen
from nofluke.stats.metrics.spread import Spread, independent, spread
from nofluke.stats.metrics.table import KNOTS, Table
from nofluke.stats.metrics.unseen import Unseen, within

# Like those of `stats.metrics.unseen`, these constants were set by simulation.
# The number of carriers at which t's bound counts half. Counts of labels leave it sooner.
_FEW, _FEW_LABELS = 25.0, 4.0
# Unseen items stop counting at about so many items that show spread.
_TELLING = 6.0
# How far an unseen item may lie, as a multiple of the most extreme one. An item that is extreme for
# one model mostly is for its partner too, which leaves less of it in their difference.
_BEYOND, _BEYOND_PAIRED = 1.5, 1.0
# Paired models share the rest of what their small classes hide.
_UNSHARED = 0.7
# A bias of so many standard errors gets half its room: a smaller one costs little coverage.
_SLIGHT_BIAS = 0.4


class Model:
    """One model's statistic, and what its items do to it.

    In an average, it is one of several `runs` on a task whose share is `task`.
    """

    def __init__(
        self,
        metric: Metric,
        sample: Sample,
        statistic: Statistic,
        partners: Sequence[Statistic],
        draws: Floats | None = None,
        *,
        task: float = 1.0,
        runs: int = 1,
    ) -> None:
        self.statistic, self.sample, self.weight = statistic, sample, task / runs
        self.value = statistic.value(sample.count)
        self.effects, self.falls, self.bias = influence(statistic, self.value, sample, partners)
        self.of_labels = is_of_labels(statistic)
        reached = surprises(statistic, sample)
        self.has_classes, limits = reached is not None, metric.limits
        if draws is not None:
            self.bias = float(draws.mean()) - self.value
            given = np.concatenate([draws, *(each.ravel() for each in reached or ())])
            limits = _evident(limits, given, self.has_classes)
        self.unseen = allowances(reached, self.value, self.effects, sample.n, limits)
        rows = unpooled(statistic)
        if isinstance(rows, Confusion) and rows.scored == 1 and task == 1:
            # The score interval of a single rate needs no more help than Wilson's does.
            self.unseen = {s: Unseen(u.move, u.room) for s, u in self.unseen.items()}
        if task < 1 or runs > 1:
            self._scale(task)

    def _scale(self, task: float) -> None:
        w = self.weight
        self.value, self.effects, self.bias = w * self.value, w * self.effects, w * self.bias
        self.falls = None if self.falls is None else w * self.falls
        # What one run hides, the others on the same items may hide too.
        self.unseen = {
            side: Unseen(w * u.move, w * u.room, w * task * u.variance, w * u.drift, u.fewest)
            for side, u in self.unseen.items()
        }

    def shift(self, weights: Floats) -> Floats:
        if self.statistic.foreign or isinstance(unpooled(self.statistic), Ordered):
            return np.asarray(dot(weights, self.effects) * self.sample.n / weights.sum(axis=1))
        return self.weight * self.statistic.weighted(weights) - self.value


def _evident(limits: tuple[float, float], seen: Floats, has_classes: bool) -> tuple[float, float]:
    """The range of a function, as far as all the values that it has given suggest one."""
    least, most = np.nanmin(seen), np.nanmax(seen)
    share = has_classes and least >= -1 and most <= 1
    low = 0.0 if least >= 0 else -1.0 if share else -math.inf
    high = 1.0 if share or 0.5 < least <= most <= 1 else math.inf
    return max(limits[0], low), min(limits[1], high)


class Part:
    """The models that were scored on one sample of items, each with its sign in the quantity."""

    def __init__(self, *terms: tuple[int, Model]) -> None:
        self.terms, self.first = terms, terms[0][1]
        sample, self.paired = self.first.sample, terms[0][0] != terms[-1][0]
        self.count = counts(sample)
        self.of_labels = all(model.of_labels for _, model in terms)
        self.effects = self._net(lambda model: model.effects)
        cluster = None if sample.cluster is None else sample.cluster.codes
        falls = None if cluster is None else self._net(lambda model: model.falls)
        self.spread = spread(self.effects, self.count, cluster, falls)

    def _net(self, of: Callable[[Model], Any]) -> Floats:
        """Each model's runs are added first, so that equal models cancel exactly."""
        new, old = (sum(of(model) for s, model in self.terms if s == sign) for sign in (1, -1))
        return np.asarray(new - old)

    def shift(self, weights: Floats) -> Floats:
        return self._net(lambda model: model.shift(weights))

    @cached_property
    def doubt(self) -> float:
        """How much unseen items count: fully for labels, else less as more items show spread."""
        if self.of_labels or not self.spread.plain:
            return 1.0
        if any(model.has_classes for _, model in self.terms):
            fewest = min(each.fewest for _, model in self.terms for each in model.unseen.values())
            telling = min(self.spread.carriers, fewest - 1)
        else:
            telling = self._unlike()
        return math.exp(-((telling / _TELLING) ** 2))

    def _unlike(self) -> float:
        """How many items differ between the models, or else from the commonest kind of item."""
        size, count = len(self.count), self.count
        ends = self.first, self.terms[-1][1]
        tables = [[key.reshape(size, -1) for key in model.statistic.keys] for model in ends]
        if self.paired:
            differ = [(a != b).any(axis=1) for a, b in zip(*tables, strict=True)]
            return float(count @ np.any(differ, axis=0))
        # Only a kind that nearly all items share matters, and any hundred of them will show it.
        some = np.argpartition(-count, min(100, size - 1))[:101]
        unlike = []
        for column in (column for table in tables[0] for column in table.T):
            kinds = cell_codes([column[some]], len(some))
            usual = column[some][kinds == np.bincount(kinds, count[some]).argmax()][0]
            unlike.append(count @ (column != usual))
        return float(min(filter(None, unlike), default=0))

    @property
    def df(self) -> float:
        """A variance that few items carry is itself uncertain. That of labels follows the null."""
        n, carriers = self.first.sample.n, self.spread.carriers
        if self.of_labels:
            return self.spread.df
        kurtosis = 2 + 4 / max(1 / carriers - 1 / n, 1 / n) if carriers else n
        return min(self.spread.df, n - 1, kurtosis)


def infer(study: Study, statistics: Sequence[Statistic], draws: Sequence[Floats] = ()) -> Finding:
    """`draws` are the bootstrap's, for each model and their difference, in place of tilting."""
    models = [
        [Model(study.metric, sample, own, statistics if study.data.paired else [own], drawn)]
        for sample, own, drawn in zip(study.samples, statistics, [*draws, None, None], strict=False)
    ]
    singles, difference = evidence(study, [models], draws)
    reason = f"{study.metric.name} is not a plain mean of item scores"
    return Finding(models=singles, difference=difference, reason=reason, resamples=tuple(draws))


def evidence(
    study: Study,
    tasks: Sequence[Sequence[Sequence[Model]]],
    draws: Sequence[Floats] = (),
    means: Sequence[Mean] = (),
) -> tuple[tuple[Table, ...], Table | None]:
    """On each model and on their difference, from the statistics by task, model and run.

    `means` give the variance of each of those quantities, where tasks are not independent.
    """

    def part(task: Sequence[Sequence[Model]], signs: Sequence[int]) -> Part:
        return Part(*((s, run) for s, runs in zip(signs, task, strict=False) if s for run in runs))

    def table(index: int, limits: tuple[float, float], *signs: Sequence[int]) -> Table:
        parts = [part(task, each) for task in tasks for each in signs]
        drawn, mean = draws[index] if draws else None, means[index] if means else None
        return _table(parts, limits, drawn, mean)

    low, high = limits = study.metric.limits
    if len(study.samples) == 1:
        return (table(0, limits, [1]),), None
    signs = [[-1, 1]] if study.data.paired else [[-1, 0], [0, 1]]
    difference = table(2, (low - high, high - low), *signs)
    return (table(0, limits, [1, 0]), table(1, limits, [0, 1])), difference


def _table(
    parts: Sequence[Part], limits: tuple[float, float], draws: Floats | None, mean: Mean | None
) -> Table:
    total = independent([part.spread for part in parts])
    df = student.satterthwaite((part.spread.variance, part.df) for part in parts)
    if mean is not None:
        total, df = total._replace(variance=mean.variance), min(df, mean.df)
    value = math.fsum(sign * model.value for part in parts for sign, model in part.terms)
    z, se = KNOTS * math.sqrt(total.inflation), math.sqrt(total.variance)
    if draws is None:
        tiltable = [tilt.Tiltable(part.effects, part.count, part.shift) for part in parts]
        seen, method = partial(tilt.distances, tiltable, z=z), "score interval"
    else:
        units = min(len(p.first.sample.cluster or ()) or p.first.sample.n for p in parts)
        expansion = math.sqrt(units / (units - 1))
        se, method = float(draws.std()) * expansion, "guarded bootstrap interval"
        seen = partial(_quantiles, draws - value, KNOTS * expansion, _acceleration(parts) * se)
    below, above = (_guarded(seen(side), side, parts, total, se) for side in (LOWER, UPPER))
    method += " on the effective sample size" * (total.size > 1 and draws is None)
    return Table(value=value, se=se, method=method, limits=limits, df=df, below=below, above=above)


def _acceleration(parts: Sequence[Part]) -> float:
    """Efron's: a sixth of the skewness that the effects give the statistic."""
    top = max(float(np.abs(part.effects).max()) for part in parts)
    if not top:
        return 0.0
    second, third = (
        sum(float(dot(p.count, (p.effects / top) ** k)) for p in parts) for k in (2, 3)
    )
    return float(third / second**1.5 / 6)


def _quantiles(shifts: Floats, z: Floats, bend: float, side: int) -> Floats:
    """The draws' quantiles, with BCa's corrections only where they widen the interval.

    Past the last few draws they go on in proportion, so a p-value is never 0.
    """
    known = np.minimum(z, student.critical(min(10 / len(shifts), 0.25)))
    tails = np.array([0.5, *(student.upper_tail(t) for t in known)])
    found = np.quantile(side * shifts, 1 - tails)
    far = np.maximum(found[1:] - min(found[0], 0), 0)
    return np.asarray(far * z / np.maximum(known, 1e-300) + max(side * bend, 0) * z * z)


def _guarded(seen: Floats, side: int, parts: Sequence[Part], total: Spread, se: float) -> Floats:
    """The distances to the bounds on one side, from those that the items at hand give."""
    terms = [(part, sign, model) for part in parts for sign, model in part.terms]
    allowed = [(part.doubt, model.unseen[side * sign]) for part, sign, model in terms]
    room = sum(each.room for _, each in allowed)
    of_labels, paired = all(part.of_labels for part in parts), parts[0].paired
    z = KNOTS * math.sqrt(total.inflation)

    # A skew that rests on few items is often an accident, so they cannot shorten t's bound, and
    # the next item may well lie beyond the most extreme one.
    few = 1 / (1 + (total.units / (_FEW_LABELS if of_labels and total.size == 1 else _FEW)) ** 2)
    cautious = within(KNOTS * se, room)
    if not any(model.has_classes for *_, model in terms):
        n = sum(part.first.sample.n for part in parts)
        extreme = n * max(float((side * part.effects).max()) for part in parts)
        extreme *= _BEYOND_PAIRED if paired else _BEYOND
        cautious = np.maximum(cautious, unseen.among(n, extreme, room).by(KNOTS**2))
    distance = seen + few * np.maximum(cautious - seen, 0)

    share = _UNSHARED if paired else 1.0
    hidden = share * sum(doubt * each.variance for doubt, each in allowed)
    distance += within(np.sqrt(distance**2 + z * z * hidden), room) - within(distance, room)
    for part in parts:
        moves = [m.unseen[side * sign].by(z * z * part.doubt) for sign, m in part.terms]
        distance = np.maximum(distance, np.sum(moves, axis=0))

    bias = max(-side * sum(sign * model.bias for _, sign, model in terms), 0)
    extra = bias * (bias / math.hypot(bias, _SLIGHT_BIAS * se)) ** 2 if bias else 0.0
    extra += share * sum(each.drift for _, each in allowed)
    if paired and of_labels:
        # A quarter of an item's move, as for accuracy: four wins to none then prove nothing.
        move = sum(each.move for _, each in allowed) / len(parts)
        extra += move / unseen.ITEMS / (4 + total.carriers / 5)
    return np.asarray(np.minimum(distance + extra * np.minimum(KNOTS, 1), room))
