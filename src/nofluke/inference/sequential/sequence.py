"""Confidence sequences: intervals that hold at every look together, for bounded scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.inference import student
from nofluke.inference.evidence import LOWER, Evidence
from nofluke.inference.moments import Moments, mean_of
from nofluke.inference.roots import root_outward
from nofluke.inference.sequential import betting
from nofluke.results.records import Method

STEPS = 64


class Stream:
    """Scores between `bounds`, in the order of their arrival. `x[i]` occurs `count[i]` times.

    Each score is shared between its two neighbours on a grid, in the proportions that keep its
    value. The log wealth is concave in a score, so this can only lower it: the guarantee stands
    whatever the grid. Right-or-wrong scores and their differences are simply counted.
    """

    def __init__(self, x: Floats, bounds: tuple[float, float], count: Ints | None = None) -> None:
        self.x, self.bounds, self.count = x, bounds, count
        self._marks = _marks(x, bounds) if count is None else {}
        if self._marks:
            self._grid = np.array([*self._marks])
            return
        least, most = float(x.min()), float(x.max())
        self._grid = np.linspace(least, most, STEPS + 1)
        place = (x - least) * (STEPS / (most - least) if most > least else 0)
        self._cell = place.astype(np.intp)
        # Shares are rounded so that their sums are exact, and so the same in any order.
        self._share = np.rint((place - self._cell) * 2**26) / 2**26

    @property
    def by_degree(self) -> bool:
        """Whether any score lies strictly between the bounds."""
        if self._marks:
            return len(self._marks) > 2
        return bool(((self.bounds[0] < self.x) & (self.x < self.bounds[1])).any())

    def mean(self) -> Moments:
        if not self._marks:
            return mean_of(self.x, self.count)
        points, counts = self.tally([len(self.x)])
        return mean_of(points, counts[0].astype(np.int64))

    def tally(self, ends: Sequence[int]) -> tuple[Floats, Floats]:
        """The grid points in use, and their counts among the first `ends[look]` scores."""
        parts = map(slice, [0, *ends], ends)
        counts = np.cumsum([self._counts(part) for part in parts], axis=0, dtype=float)
        used = counts[-1] > 0
        return self._grid[used], counts[:, used]

    def _counts(self, part: slice) -> Any:
        if self._marks:
            return [np.count_nonzero(mark[part]) for mark in self._marks.values()]
        cell, share = self._cell[part], self._share[part]
        count = None if self.count is None else self.count[part]
        moved = np.bincount(cell, share if count is None else share * count, STEPS + 1)
        return np.bincount(cell, count, STEPS + 1) - moved + np.roll(moved, 1)


def _marks(x: Floats, bounds: tuple[float, float]) -> dict[float, Array]:
    """Where the scores are at each bound and midway, if they are nowhere else."""
    marks, left = {}, len(x)
    for point in (*bounds, sum(bounds) / 2):
        marks[point] = x == point
        if not (left := left - int(np.count_nonzero(marks[point]))):
            return marks
    return {}


@dataclass(frozen=True)
class Looks:
    """The evidence on one stream's mean, or on the first's less the second's, at several looks.

    Attributes:
        tallies: Each stream's points and their counts at each look.
        bounds: The least and greatest possible score.
    """

    tallies: Sequence[tuple[Floats, Floats]]
    bounds: tuple[float, float]

    @classmethod
    def at(cls, streams: Sequence[Stream], n: Ints) -> "Looks":
        """The looks after `n` items in all, with the streams growing in proportion."""
        sizes = [len(stream.x) for stream in streams]
        first = np.maximum(n * sizes[0] // sum(sizes), 1)
        pairs = zip(streams, (first, n - first), strict=False)
        return cls([stream.tally(ends.tolist()) for stream, ends in pairs], streams[0].bounds)

    @property
    def limits(self) -> tuple[float, float]:
        low, high = self.bounds
        return self.bounds if len(self.tallies) == 1 else (low - high, high - low)

    def value(self) -> Floats:
        first, *second = (counts @ points / counts.sum(axis=1) for points, counts in self.tallies)
        return np.asarray(first - sum(second))

    def log_wealth(self, null: float, side: int) -> Floats:
        """Above −log(tail) where the bound on `side` at that tail has passed `null`."""
        end, span = self.limits[side != LOWER], self.bounds[1] - self.bounds[0]
        unit = np.full(len(self.tallies[0][1]), side * (end - null) / span)
        if not 0 <= unit[0] < len(self.tallies):
            return np.full_like(unit, math.inf if unit[0] < 0 else 0)
        return betting.log_wealth(self._arms(side), unit)[0]

    def bound(self, tail: float, side: int) -> Floats:
        end, span = self.limits[side != LOWER], self.bounds[1] - self.bounds[0]
        return end - side * span * betting.lower_bound(self._arms(side), tail)

    def excludes(self, null: float, tail: float, side: int) -> Array:
        return np.asarray(self.log_wealth(null, side) > -math.log(tail))

    def _arms(self, side: int) -> list[betting.Arm]:
        """The scores from 0 to 1, turned so that `side` is the lower side of their sum."""
        low, high = self.bounds
        return [
            betting.Arm((points - low if turn == LOWER else high - points) / (high - low), counts)
            for (points, counts), turn in zip(self.tallies, (side, -side), strict=False)
        ]


@dataclass(frozen=True, kw_only=True)
class Anytime(Evidence):
    """The confidence sequence at its latest look. A tail is 1 / wealth."""

    latest: Looks

    def tail(self, null: float, side: int) -> float:
        return math.exp(-max(self.latest.log_wealth(null, side)[0], 0))

    def bound(self, tail: float, side: int) -> float:
        return float(self.latest.bound(min(max(tail, 1e-300), 1), side)[0])

    def growth(self, tail: float, power: float, most: float = 1e9) -> float | None:
        """By what factor the items must grow to show a true gap of `value` with that chance."""
        side = LOWER if self.value > 0 else -LOWER

        def shortfall(log_factor: float) -> float:
            factor = math.exp(log_factor)
            tallies = [(points, counts * factor) for points, counts in self.latest.tallies]
            null = -side * student.critical(1 - power) * self.se / math.sqrt(factor)
            wealth = replace(self.latest, tallies=tallies).log_wealth(null, side)[0]
            return math.sqrt(-math.log(tail)) - math.sqrt(max(wealth, 0))

        found = root_outward(shortfall, 0.0, 2.0, math.log(most))
        return math.exp(found) if found < math.log(most) else None


def anytime(*streams: Stream) -> Anytime:
    """The evidence on one stream's mean, or on the first's less the second's."""
    means = [stream.mean() for stream in streams]
    latest = Looks([stream.tally([len(stream.x)]) for stream in streams], streams[0].bounds)
    return Anytime(
        value=means[0].value - sum(mean.value for mean in means[1:]),
        se=math.sqrt(sum(mean.variance for mean in means)),
        method=Method("confidence sequence from a mixture of bets", "waudbysmith2024"),
        limits=latest.limits,
        latest=latest,
    )
