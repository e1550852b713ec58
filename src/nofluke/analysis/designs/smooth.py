"""The default for every metric but means and quantiles.

The bounds come from tilting the items' weights (`stats.tilt`), or from the bootstrap for a user's
function. Both know only the items that were seen, so small samples get three safeguards, each of
which fades as the items grow: t's bound, the allowances of `stats.unseen`, and room for bias.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from nofluke.analysis.influence import counts, influence
from nofluke.analysis.study import Finding, Study
from nofluke.analysis.surprises import allowances, is_of_labels, surprises
from nofluke.metrics.binding import unpooled
from nofluke.metrics.confusion import Confusion
from nofluke.resampling.ordered import Ordered
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes
from nofluke.results.arrays import Floats
from nofluke.stats import student, tilt, unseen
from nofluke.stats.evidence import LOWER, UPPER
from nofluke.stats.spread import Spread, independent, spread
from nofluke.stats.table import KNOTS, Table
from nofluke.stats.unseen import Unseen, within

# Like those of `stats.unseen`, these constants were set by simulation.
# The number of carriers at which t's bound counts half. Counts of labels leave it sooner.
_FEW, _FEW_LABELS = 25.0, 4.0
# Unseen items stop counting at about so many items that show spread.
_TELLING = 6.0
# How far an unseen item may lie, as a multiple of the most extreme one.
_BEYOND = 1.5
# Paired models share the rest of what their small classes hide.
_UNSHARED = 0.7
# A bias of so many standard errors gets half its room: a smaller one costs little coverage.
_SLIGHT_BIAS = 0.4


class Model:
    """One model's statistic, and what its items do to it."""

    def __init__(
        self, study: Study, statistics: Sequence[Statistic], index: int, draws: Floats | None = None
    ) -> None:
        self.statistic, self.sample = statistic, sample = statistics[index], study.samples[index]
        self.value = statistic.value(sample.count)
        partners = statistics if study.data.paired else [statistic]
        self.effects, self.falls, self.bias = influence(statistic, self.value, sample, partners)
        self.of_labels = is_of_labels(statistic)
        reached = surprises(statistic, sample)
        self.has_classes, self.limits = reached is not None, study.metric.limits
        if draws is not None:
            self.bias = float(draws.mean()) - self.value
            given = np.concatenate([draws, *(each.ravel() for each in reached or ())])
            self.limits = _evident(self.limits, given, self.has_classes)
        self.unseen = allowances(reached, self.value, self.effects, sample.n, self.limits)
        rows = unpooled(statistic)
        if isinstance(rows, Confusion) and rows.scored == 1:
            # The score interval of a single rate needs no more help than Wilson's does.
            self.unseen = {s: Unseen(u.move, u.room) for s, u in self.unseen.items()}

    def shift(self, weights: Floats) -> Floats:
        if isinstance(unpooled(self.statistic), Ordered):
            return np.asarray(weights @ self.effects * self.sample.n / weights.sum(axis=1))
        return self.statistic.weighted(weights) - self.value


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
        sample = self.first.sample
        self.count = counts(sample)
        self.of_labels = all(model.of_labels for _, model in terms)
        self.effects = np.sum([sign * model.effects for sign, model in terms], axis=0)
        falls = [sign * model.falls for sign, model in terms if model.falls is not None]
        cluster = None if sample.cluster is None else sample.cluster.codes
        self.spread = spread(self.effects, self.count, cluster, np.sum(falls, axis=0))

    def shift(self, weights: Floats) -> Floats:
        return np.asarray(sum(sign * model.shift(weights) for sign, model in self.terms))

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
        tables = [
            [key.reshape(size, -1) for key in model.statistic.keys] for _, model in self.terms
        ]
        if len(tables) == 2:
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
    drawn: list[Floats | None] = [*draws, None, None, None]
    models = [Model(study, statistics, i, drawn[i]) for i in range(len(statistics))]
    low, high = study.metric.limits
    singles = [
        _evidence([Part((1, m))], (low, high), d) for m, d in zip(models, drawn, strict=False)
    ]
    difference = None
    if len(models) == 2:
        terms = (-1, models[0]), (1, models[1])
        parts = [Part(*terms)] if study.data.paired else [Part(term) for term in terms]
        difference = _evidence(parts, (low - high, high - low), drawn[2])
    return Finding(
        models=tuple(singles),
        difference=difference,
        reason=f"{study.metric.name} is not a plain mean of item scores",
        resamples=tuple(draws),
    )


def _evidence(parts: Sequence[Part], limits: tuple[float, float], draws: Floats | None) -> Table:
    total = independent([part.spread for part in parts])
    df = student.satterthwaite((part.spread.variance, part.df) for part in parts)
    value = sum(sign * model.value for part in parts for sign, model in part.terms)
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
    second, third = (sum(float(p.count @ (p.effects / top) ** k) for p in parts) for k in (2, 3))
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
    of_labels, paired = all(part.of_labels for part in parts), len(parts[0].terms) == 2
    z = KNOTS * math.sqrt(total.inflation)

    # A skew that rests on few items is often an accident, so they cannot shorten t's bound, and
    # the next item may well lie beyond the most extreme one.
    few = 1 / (1 + (total.units / (_FEW_LABELS if of_labels and total.size == 1 else _FEW)) ** 2)
    cautious = within(KNOTS * se, room)
    if not any(model.has_classes for *_, model in terms):
        n = sum(part.first.sample.n for part in parts)
        extreme = n * max(float((side * part.effects).max()) for part in parts)
        cautious = np.maximum(cautious, unseen.among(n, _BEYOND * extreme, room).by(KNOTS**2))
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
        extra += sum(each.move for _, each in allowed) / unseen.ITEMS / (4 + total.carriers / 5)
    return np.asarray(np.minimum(distance + extra * np.minimum(KNOTS, 1), room))
