"""Intervals for quantiles, from order statistics."""

import math

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.stats.metrics.table import KNOTS

# Beyond the data, the tail is taken to be generalised Pareto with this shape, and with twice the
# scale that the top values show: a sample that lacks the quantile is one whose top fell short.
_SHAPE, _MARGIN, _TOP = 0.5, 2.5, 5


class Ladder:
    """The distinct values in order, and the highest rank that each holds."""

    def __init__(self, values: Floats, count: Floats) -> None:
        if count.max() == 1:
            self.values, held = np.unique(values, return_counts=True)
        else:
            self.values, place = np.unique(values, return_inverse=True)
            held = np.bincount(place, count)
        self._held, self._ranks = held, np.cumsum(held)
        self.n = float(self._ranks[-1])

    def mirrored(self) -> "Ladder":
        return Ladder(-self.values, self._held.astype(float))

    def _steps(self, ranks: Floats) -> Ints:
        return self._ranks.searchsorted(np.clip(ranks, 1, self.n))

    def at(self, ranks: Floats) -> Floats:
        """The value of each rank from 1. Between ranks it is interpolated, but up to a tie."""
        low, high = self._steps(np.floor(ranks)), self._steps(np.ceil(ranks))
        share = np.where(self._held[low] + self._held[high] > 2, 1, ranks % 1)
        return np.asarray(self.values[low] + share * (self.values[high] - self.values[low]))

    def is_tied(self, q: float) -> bool:
        """Whether the quantile's value is shared by so many items that it moves in jumps."""
        held = self._held[self._steps(np.array([q * self.n]))][0]
        return bool(held > max(math.sqrt(self.n * q * (1 - q)), 1))

    def sparsity(self, q: float) -> float:
        """The slope of the quantile function, across the ranks of a 95% interval."""
        half = 2 * math.sqrt(self.n * q * (1 - q)) + 0.5
        ranks = np.clip(self.n * q + 0.5 + np.array([-half, half]), 1, self.n)
        return float(np.ptp(self.at(ranks)) / np.ptp(ranks) * self.n)

    def above(self, value: float, q: float, size: float) -> Floats:
        """The distance to the upper bound of the quantile `q`, at each of the KNOTS.

        In `size` independent items, that of rank r lies below the quantile with chance
        I_q(r, size + 1 − r), whatever the distribution. Ranks need not be whole (Hutson, 1999).
        """
        from scipy.special import betainc, log_ndtr, ndtri

        reach = math.sqrt(size * q * (1 - q)) + 1
        ranks = np.linspace(
            max(size * q - reach, min(1, size / 2)), min(size * q + 24 * reach, size), 200
        )
        z = -ndtri(np.clip(betainc(ranks, size + 1 - ranks, q), 1e-320, 1 - 1e-16))
        bounds = self.at((np.interp(KNOTS, z, ranks) - 0.5) * self.n / size + 0.5)
        if ranks[-1] == size:
            beyond = np.maximum(log_ndtr(-KNOTS) / (size * math.log(q)), 1)
            bounds += _MARGIN * self._excess(self.n / size) * (beyond**_SHAPE - 1) / _SHAPE
        # Where ties hold the bound at the value, the next value still has its small share.
        higher = self.values[self.values.searchsorted(value, "right") :][:1]
        gap = higher[0] - value if len(higher) else float(np.ptp(self.values)) or abs(value) or 1.0
        return np.asarray(
            np.maximum(bounds - value, gap * KNOTS**2 / (size + KNOTS**2)) * (KNOTS > 0)
        )

    def _excess(self, rows_per_item: float) -> float:
        """The mean distance of the top values from the next one; where they tie, half a step."""
        top = min(_TOP * max(rows_per_item, 1), self.n - 1)
        values = self.at(np.linspace(self.n - top, self.n, _TOP + 1))
        gaps = np.diff(self.values[-_TOP - 1 :])
        return float(max(values[1:].mean() - values[0], gaps.min() / 2 if len(gaps) else 0))
