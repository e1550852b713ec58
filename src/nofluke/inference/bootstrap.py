"""Bootstrap intervals, as Evidence (Davison and Hinkley 1997, chapter 5).

A bound is one of the B sorted draws, and the tail beyond k of them is (k + 1)/(B + 1). So the
interval and the p-value agree even where draws tie, and no tail is below 1/(B + 1).
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.evidence import LOWER, UNBOUNDED, UPPER, Evidence
from nofluke.results.records import Method


class Replicates(NamedTuple):
    """A quantity on the data and on their resamples.

    Attributes:
        value: On the data.
        draws: On each resample.
        limits: Its range.
        second: The sum of the squared jackknife effects, for BCa.
        third: The sum of their cubes.
        error: Its standard error on the data, for the studentized interval.
        errors: The same on each resample.
    """

    value: float
    draws: Floats
    limits: tuple[float, float] = UNBOUNDED
    second: float = 0.0
    third: float = 0.0
    error: float = 0.0
    errors: Floats = np.empty(0)


@dataclass(frozen=True, kw_only=True)
class Drawn(Evidence):
    """Bounds read off sorted candidates, at tails that BCa may move.

    Attributes:
        candidates: The possible bounds, rising.
        bias: BCa's z₀.
        acceleration: BCa's a.
    """

    candidates: Floats = field(compare=False, repr=False)
    bias: float = 0.0
    acceleration: float = 0.0

    def tail(self, null: float, side: int) -> float:
        if side == LOWER:
            beyond = int(self.candidates.searchsorted(null, "right"))
        else:
            beyond = len(self.candidates) - int(self.candidates.searchsorted(null, "left"))
        tail = self._tail_beyond(beyond, side)
        return tail if side * (null - self.value) > 0 else max(tail, 0.5)

    def bound(self, tail: float, side: int) -> float:
        ranks = range(len(self.candidates))
        passed = bisect_left(ranks, tail, key=lambda beyond: self._tail_beyond(beyond, side))
        if not passed:
            return self.limits[side == UPPER]
        bound = float(self.candidates[passed - 1 if side == LOWER else -passed])
        return bound if tail > 0.5 else side * max(side * bound, side * self.value)

    def _tail_beyond(self, beyond: int, side: int) -> float:
        """The one-sided p-value of a null with so many candidates at or beyond it."""
        least = 1 / (len(self.candidates) + 1)
        tail = (beyond + 1) / (len(self.candidates) + 1)
        if not beyond or tail == 1 or not (self.bias or self.acceleration):
            return tail
        bias = side * self.bias
        w = student.critical(tail) - bias
        stretch = 1 + side * self.acceleration * w
        z = w / stretch - bias if stretch > 0 else math.copysign(math.inf, w)
        return max(student.upper_tail(z), least)


def percentile(r: Replicates) -> Drawn:
    """Quantiles of the draws. It covers too seldom where a small sample is skewed or bounded."""
    return _drawn(r, Method("percentile bootstrap", "efron1979"), r.draws)


def basic(r: Replicates) -> Drawn:
    """The percentile interval reflected about the value."""
    return _drawn(r, Method("basic bootstrap", "davison1997"), 2 * r.value - r.draws)


def bca(r: Replicates) -> Drawn:
    """Efron's (1987) quantiles corrected for bias and skew. Draws at the value count half."""
    lean = np.count_nonzero(r.draws < r.value) - np.count_nonzero(r.draws > r.value)
    bias = math.copysign(student.critical((1 - abs(lean) / (len(r.draws) + 1)) / 2), lean)
    acceleration = r.third / r.second / math.sqrt(r.second) / 6 if r.second else 0.0
    method = Method("BCa bootstrap", "efron1987")
    return _drawn(r, method, r.draws, bias=bias, acceleration=acceleration)


def studentized(r: Replicates) -> Drawn:
    """value − se·t*, with t* each resample's error over its own standard error: bootstrap-t."""
    gap = r.draws - r.value
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = np.where((gap == 0) | (r.error == 0), 0.0, r.error * gap / r.errors)
    return _drawn(r, Method("studentized bootstrap", "davison1997"), r.value - reach)


METHODS = {"percentile": percentile, "basic": basic, "bca": bca, "studentized": studentized}


def _drawn(r: Replicates, method: Method, candidates: Floats, **fields: Any) -> Drawn:
    # Sorted by size, the sums are the same for a quantity and for its negative.
    gap = r.draws - r.value
    mean = (np.sort(gap[gap > 0]).sum() - np.sort(-gap[gap < 0]).sum()) / len(gap)
    se = math.sqrt(np.sort((gap - mean) ** 2).sum() / max(len(gap) - 1, 1))
    candidates = np.sort(candidates).clip(*r.limits)
    return Drawn(
        value=r.value, se=se, method=method, limits=r.limits, candidates=candidates, **fields
    )
