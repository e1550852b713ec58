"""What quantiles and trimmed means share: they sort once, and then need only running totals."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nofluke.resampling.statistic import Statistic
from nofluke.results.arrays import Array, Floats, Ints

# Given a place in the sorted items for each of several samples, a sample's total before it.
Running = Callable[[Ints], Array]


@dataclass(frozen=True)
class Ordered(Statistic):
    """A statistic of the sorted values.

    Attributes:
        values: A number per item.
    """

    values: Floats

    @abstractmethod
    def of(self, running: Callable[[Floats | None], Running], samples: int) -> Floats:
        """The statistic of several reweighted samples.

        `running(terms)` gives their weighted running totals of the terms, which are in the order
        of `ordered`, and `running(None)` those of the weights themselves.
        """

    @property
    def size(self) -> int:
        return len(self.values)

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
        weights, rows = weights.take(self.order, axis=1), np.arange(len(weights))

        def running(terms: Floats | None) -> Running:
            totals = _before(weights if terms is None else weights * terms)
            return lambda place: totals[rows, place]

        return self.of(running, len(weights))

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        weights = np.ones(self.size, dtype=np.int64) if count is None else count[self.order]
        unit = self.order if cluster is None else cluster[self.order]
        removed = np.ones_like(weights) if cluster is None else weights
        # Sorted by unit and then by place, what a unit holds before a place is one stretch.
        by_unit = np.argsort(unit, kind="stable")
        addresses = unit[by_unit].astype(np.int64) * self.size + by_unit
        origins = np.arange(int(unit.max()) + 1) * self.size
        firsts = np.searchsorted(addresses, origins)

        def running(terms: Floats | None) -> Running:
            whole = _before(weights if terms is None else weights * terms)
            own = _before((removed if terms is None else removed * terms)[by_unit])
            return lambda at: (
                whole[at] - own[np.searchsorted(addresses, origins + at)] + own[firsts]
            )

        return self.of(running, len(origins))

    def place_of(self, rank: Array, counted: Running) -> Ints:
        """Where in `ordered` each sample has its value of this rank, from 0: a binary search."""
        place = np.zeros(len(rank), dtype=np.intp)
        for power in reversed(range(self.size.bit_length())):
            further = np.minimum(place + (1 << power), self.size - 1)
            place = np.where(counted(further) <= rank, further, place)
        return place


def _before(values: Array) -> Array:
    """Running totals along the last axis, from 0."""
    return np.cumulative_sum(values, axis=-1, include_initial=True)
