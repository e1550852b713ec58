"""What quantiles and trimmed means share: they sort once, and then need only running totals."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.resampling.statistic import Statistic

# From a place in the sorted items for each sample to that sample's total before it.
Running = Callable[[Ints], Array]


class Reweighted(NamedTuple):
    """Several reweightings of the same sorted items.

    Attributes:
        n: The size of each sample.
        counted: The running total of its weights.
        running: The same for its weights times some terms.
        place_of: Where it has its value of a rank, which counts from 0.
    """

    n: Ints
    counted: Running
    running: Callable[[Floats], Running]
    place_of: Callable[[Ints], Ints]


@dataclass(frozen=True)
class Ordered(Statistic):
    """A statistic of the sorted values.

    Attributes:
        values: A number per item.
    """

    values: Floats

    @abstractmethod
    def of(self, samples: Reweighted) -> Floats:
        """The statistic of each sample. Places and terms are in the order of `ordered`."""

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
        # The rows' weights run on from one to the next, so that one search serves them all.
        totals, origins = _before(weights.ravel()), rows * self.size

        def counted(place: Ints | int) -> Ints:
            return np.asarray(totals[origins + place] - totals[origins])

        def running(terms: Floats) -> Running:
            sums = _before(weights * terms)
            return lambda place: sums[rows, place]

        def place_of(rank: Ints) -> Ints:
            found = np.searchsorted(totals, totals[origins] + rank, "right") - 1
            return np.asarray((found - origins).clip(0, self.size - 1))

        return self.of(Reweighted(counted(self.size), counted, running, place_of))

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        weights = np.ones(self.size, dtype=np.int64) if count is None else count[self.order]
        unit = self.order if cluster is None else cluster[self.order]
        units = int(unit.max()) + 1
        if cluster is None:
            own_place = np.empty_like(unit)
            own_place[unit] = np.arange(self.size)
        else:
            # Sorted by cluster and then by place, what one holds before a place is one stretch.
            grouped, origins = np.argsort(unit, kind="stable"), np.arange(units) * self.size
            addresses = origins[unit[grouped]] + grouped
            firsts = np.searchsorted(addresses, origins)

        def running(terms: Array) -> Running:
            whole = _before(weights * terms)
            if cluster is None:
                return lambda at: whole[at] - terms[own_place] * (own_place < at)
            own = _before((weights * terms)[grouped])
            return lambda at: whole[at] - own[addresses.searchsorted(origins + at)] + own[firsts]

        counted, totals = running(np.ones_like(weights)), _before(weights)
        n = counted(np.full(units, self.size))

        def place_of(rank: Ints) -> Ints:
            """A binary search among the places that the missing items can have moved it by."""
            ends = np.searchsorted(totals, [rank, rank + totals[-1] - n], "right") - 1
            place, last = ends.clip(0, self.size - 1)
            for power in reversed(range(int((last - place).max()).bit_length())):
                further = np.minimum(place + (1 << power), last)
                place = np.where(counted(further) <= rank, further, place)
            return np.asarray(place)

        return self.of(Reweighted(n, counted, running, place_of))


def _before(values: Array) -> Array:
    """Running totals along the last axis, from 0."""
    return np.cumulative_sum(values, axis=-1, include_initial=True)
