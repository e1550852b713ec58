"""A quantile of per-item values."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nofluke.arrays import Array, Floats, Ints, dot
from nofluke.resampling.ordered import Ordered, Reweighted
from nofluke.resampling.rates import divide


@dataclass(frozen=True)
class Quantile(Ordered):
    """The quantile `q`, between two neighbouring values as in NumPy's default and R's type 7."""

    q: float

    def value(self, count: Ints | None = None) -> float:
        if count is not None:
            return super().value(count)
        low, high, share = self._ranks(np.array([self.size]))
        return float(self._between(low, high, share)[0])

    def of(self, samples: Reweighted) -> Floats:
        low, high, share = self._ranks(samples.n)
        found = self._between(samples.place_of(low), samples.place_of(high), share)
        return np.where(samples.n > 0, found, np.nan)

    def draw(self, resamples: int, rng: np.random.Generator, count: Ints | None = None) -> Floats:
        """The quantile of plain resamples, as a column, without drawing them.

        A resample is `ordered[⌊n·U⌋]` for n uniform U. The U of rank k is Beta(k + 1, n − k), and
        the next is the least of the n − k − 1 above it. Ties need no care: equal values simply
        fill neighbouring places.
        """
        n = self.size if count is None else int(count.sum())
        low, high, share = self._ranks(np.array(n))
        lower = upper = rng.beta(low + 1, n - low, resamples)
        if high > low:
            upper = lower + (1 - lower) * -np.expm1(-rng.exponential(size=resamples) / (n - high))
        places = np.minimum((np.stack([lower, upper]) * n).astype(np.int64), n - 1)
        if count is not None:
            places = np.searchsorted(np.cumsum(count[self.order]), places, "right")
        return self._between(places[0], places[1], share)[:, None]

    def influence(self, count: Ints, n: float) -> Floats:
        """Each value's influence, but for a constant: half its side over the density.

        The density is taken across the ranks of a 95% interval for `n` items (Woodruff 1952).
        """
        reach = 2 * math.sqrt(self.q * (1 - self.q) / n) + 0.5 / n
        shares = max(self.q - reach, 0), min(self.q + reach, 1)
        low, high = (replace(self, q=share).value(count) for share in shares)
        sparsity = (high - low) / (shares[1] - shares[0])
        return np.asarray(np.sign(self.values - self.value(count)) / 2 * sparsity)

    def _ranks(self, n: Array) -> tuple[Ints, Ints, Floats]:
        exact = (n - 1) * self.q
        low = np.floor(exact).astype(np.int64)
        return low, np.ceil(exact).astype(np.int64), exact - low

    def _between(self, below: Ints, above: Ints, share: Floats) -> Floats:
        low, high = self.ordered[below], self.ordered[above]
        return low + share * (high - low)


@dataclass(frozen=True)
class QuantileRange(Ordered):
    """The distance from the quantile `q` up to the quantile 1 − q.

    Attributes:
        effective_size: The number of items, where the counts are sampling weights.
    """

    q: float
    effective_size: float | None = None

    @cached_property
    def _ends(self) -> tuple[Quantile, Quantile]:
        return Quantile(self.values, self.q), Quantile(self.values, 1 - self.q)

    def of(self, samples: Reweighted) -> Floats:
        low, high = self._ends
        return high.of(samples) - low.of(samples)

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        """To first order, since the exact jackknife sees only the values next to a quantile."""
        count = np.ones(self.size, dtype=np.int64) if count is None else count
        n = float(count.sum())
        low, high = (end.influence(count, self.effective_size or n) for end in self._ends)
        effects = high - low - dot(high - low, count) / n
        if cluster is None:
            return self.value(count) - divide(effects, n - 1)
        left = n - np.bincount(cluster, count)
        return self.value(count) - divide(np.bincount(cluster, count * effects), left)
