"""Quantiles and trimmed means. They sort once, and then need only running totals of the weights."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nofluke.arrays import Array, Floats, Ints, divide, dot
from nofluke.resampling.statistic import Statistic


@dataclass(frozen=True)
class Ordered(Statistic):
    """A statistic of the sorted values. The jackknife would see only those next to a cut."""

    values: Floats

    @abstractmethod
    def of(self, totals: Ints) -> Floats:
        """The statistic for each row of running totals of the weights, in the values' order."""

    @property
    def keys(self) -> tuple[Array, ...]:
        return (self.values,)

    def take(self, items: Ints) -> Self:
        return replace(self, values=self.values[items])

    @cached_property
    def ordered(self) -> Floats:
        return np.sort(self.values)

    @cached_property
    def order(self) -> Ints:
        return np.argsort(self.values)

    def weighted(self, weights: Array) -> Floats:
        totals = np.cumsum(weights.take(self.order, axis=1), axis=1)
        return np.where(totals[:, -1] > 0, self.of(totals), np.nan)

    def _quantile(self, q: float, totals: Ints) -> Floats:
        """Between two neighbouring values, as in NumPy's default and R's type 7."""
        low, high, share = _ranks(q, totals[:, -1])
        below, above = ((totals[:, :-1] <= rank[:, None]).sum(axis=1) for rank in (low, high))
        return self._between(below, above, share)

    def _between(self, below: Ints, above: Ints, share: Floats) -> Floats:
        low, high = self.ordered[below], self.ordered[above]
        return low + share * (high - low)


def _ranks(q: float, n: Array) -> tuple[Ints, Ints, Floats]:
    """The two ranks from 0 around a quantile of n values, and how far it lies above the first."""
    exact = (n - 1) * q
    low = np.floor(exact).astype(np.int64)
    return low, np.ceil(exact).astype(np.int64), exact - low


@dataclass(frozen=True)
class Quantile(Ordered):
    """The value below which a share `q` of the items lie."""

    q: float

    def value(self, count: Ints | None = None) -> float:
        if count is not None:
            return super().value(count)
        return float(self._between(*_ranks(self.q, np.array([self.size])))[0])

    def of(self, totals: Ints) -> Floats:
        return self._quantile(self.q, totals)

    def draw(self, resamples: int, rng: np.random.Generator, count: Ints | None) -> Floats:
        """The quantile of plain resamples, as a column, without drawing them.

        A resample is `ordered[⌊n·U⌋]` for n uniform U. The U of rank k is Beta(k + 1, n − k), and
        the next is the least of the n − k − 1 above it. Ties need no care: equal values simply
        fill neighbouring places.
        """
        n = self.size if count is None else int(count.sum())
        low, high, share = _ranks(self.q, np.array(n))
        lower = upper = rng.beta(low + 1, n - low, resamples)
        if high > low:
            upper = lower + (1 - lower) * -np.expm1(-rng.exponential(size=resamples) / (n - high))
        places = np.minimum((np.stack([lower, upper]) * n).astype(np.int64), n - 1)
        if count is not None:
            places = np.searchsorted(np.cumsum(count[self.order]), places, "right")
        return self._between(places[0], places[1], share)[:, None]


@dataclass(frozen=True)
class QuantileRange(Ordered):
    """The distance from the quantile `q` up to the quantile 1 − q."""

    q: float

    def of(self, totals: Ints) -> Floats:
        return self._quantile(1 - self.q, totals) - self._quantile(self.q, totals)


@dataclass(frozen=True)
class TrimmedMean(Ordered):
    """The mean without the ⌊cut·n⌋ least and greatest values, as in `scipy.stats.trim_mean`."""

    cut: float

    def of(self, totals: Ints) -> Floats:
        centre, n = self.ordered[self.size // 2], totals[:, -1:]
        dropped = (self.cut * n).astype(np.int64)
        kept = np.diff(totals.clip(dropped, n - dropped), prepend=dropped).astype(float)
        return np.asarray(
            centre + divide(dot(kept, self.ordered - centre), (n - 2 * dropped)[:, 0])
        )
