"""Spearman's correlation, for any weighting of the items."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nofluke.arrays import Array, Floats, Ints, divide, dot
from nofluke.metrics.ranking import prefix
from nofluke.resampling.statistic import RECOMPUTED, Statistic


class _Ties:
    """The order of some values, with each item's run of equal ones."""

    def __init__(self, x: Floats) -> None:
        self.order = np.argsort(x)
        ranked = x[self.order]
        self.first, self.past = np.empty((2, len(x)), dtype=np.intp)
        self.first[self.order] = ranked.searchsorted(ranked)
        self.past[self.order] = ranked.searchsorted(ranked, "right")

    def ranks(self, weights: Array) -> Floats:
        """Half of the weight below each item less that above: its midrank, centred."""
        sums = prefix(weights[..., self.order])
        return (sums[..., self.first] + sums[..., self.past] - sums[..., -1:]) / 2

    def untied(self, weights: Floats) -> Floats:
        """The weight of the items that differ from each item."""
        sums = prefix(weights[self.order])
        return np.asarray(sums[-1] - sums[self.past] + sums[self.first])


@dataclass(frozen=True)
class Spearman(Statistic):
    """The correlation of the midranks of `x` and `y`."""

    x: Floats
    y: Floats

    @property
    def keys(self) -> tuple[Array, ...]:
        return self.x, self.y

    def take(self, items: Ints) -> Spearman:
        return Spearman(self.x[items], self.y[items])

    @cached_property
    def _ties(self) -> tuple[_Ties, _Ties]:
        return _Ties(self.x), _Ties(self.y)

    def weighted(self, weights: Array) -> Floats:
        r, s = (ties.ranks(weights) for ties in self._ties)
        rs, rr, ss = ((weights * a * b).sum(axis=1) for a, b in ((r, s), (r, r), (s, s)))
        return divide(rs, np.sqrt(rr * ss))

    def leave_out(self, count: Ints) -> Floats:
        """Without item i, every other centred rank moves by half the sign of its gap to i's."""
        (x, y), weights = self._ties, count.astype(float)
        r, s = x.ranks(weights), y.ranks(weights)
        if self.size**2 <= RECOMPUTED:
            signs = [np.sign(np.subtract.outer(v, v, dtype=np.float32)) for v in (r, s)]
            concordance = (signs[0] * signs[1]) @ weights
        else:
            # This term is of second order, and Kendall's τ by normal theory is close enough.
            pearson = np.clip(2 * np.sin(np.pi / 6 * self.weighted(weights[None, :])), -1, 1)
            untied = np.sqrt(x.untied(weights) * y.untied(weights))
            concordance = untied * 2 / np.pi * np.arcsin(pearson)
        rs = dot(weights, r * s) - r * s + x.ranks(weights * s) + y.ranks(weights * r)
        rr, ss = (
            dot(weights, v * v) - v * v + 2 * ties.ranks(weights * v) + ties.untied(weights) / 4
            for v, ties in ((r, x), (s, y))
        )
        return divide(rs + concordance / 4, np.sqrt(np.maximum(rr * ss, 0)))
