"""A statistic bound to its items, in the form that resampling and the jackknife need."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nofluke.arrays import Array, Floats, Ints, divide
from nofluke.resampling.tally import cell_codes

# How many numbers a step works on at once. It bounds the memory, and keeps a step in the cache.
WORKING_SIZE = 1 << 16
# The most weights that a jackknife holds at once, to leave each item out by recomputing.
RECOMPUTED = 2_000_000


class Statistic(ABC):
    """A number computed from items, which can be recomputed with the items reweighted."""

    @property
    @abstractmethod
    def keys(self) -> tuple[Array, ...]:
        """Per-item arrays that tell the items apart: equal in all means interchangeable.

        Sorting by them makes a resample independent of the order of the rows.
        """

    @abstractmethod
    def take(self, items: Ints) -> Statistic:
        """The statistic of these distinct items, in this order."""

    @abstractmethod
    def weighted(self, weights: Array) -> Floats:
        """The statistic for each row of `weights`: how often each item is counted.

        NaN where it is undefined, such as an AUC without positives.
        """

    def value(self, count: Ints | None = None) -> float:
        weights = np.ones(self.size, dtype=np.int64) if count is None else count
        return float(self.weighted(weights[None, :])[0])

    def leave_out(self, count: Ints) -> Floats:
        """The statistic without one of the `count` copies of each item. Override it for speed."""
        return self.weighted(count - np.eye(self.size, dtype=np.int64))

    def leave_groups_out(self, group: Ints, count: Ints) -> Floats:
        """Exact while that is cheap. With more data, the items' effects add up closely enough."""
        groups = int(group.max()) + 1
        if groups * self.size <= RECOMPUTED:
            return self.weighted(count * (group != np.arange(groups)[:, None]))
        value, n = self.value(count), float(count.sum())
        effects = count * np.nan_to_num(self.leave_out(count) - value)
        return value + divide((n - 1) * np.bincount(group, effects), n - np.bincount(group, count))

    def clustered(self, cluster: Ints, count: Ints | None = None) -> Statistic:
        """The same statistic with the clusters as its items."""
        return Grouped(self, cluster, np.ones_like(cluster) if count is None else count)

    @property
    def size(self) -> int:
        return len(self.keys[0])

    @property
    def width(self) -> int:
        """How many numbers `weighted` holds for each row of weights."""
        return self.size

    @property
    def strata(self) -> Ints | None:
        """Classes of items that a resample must not lose."""
        return None

    @property
    def foreign(self) -> bool:
        """Whether it calls users' code, which is slow and may not be thread-safe."""
        return False


@dataclass(frozen=True)
class Sums(Statistic):
    """A function of the sums of per-item terms.

    Attributes:
        terms: A row per item and a column per term.
        finish: From sums (..., terms) and the number of items (...) to the statistic (...).
    """

    terms: Array
    finish: Callable[[Floats, Floats], Floats]

    @classmethod
    def mean(cls, scores: Floats) -> Sums:
        return cls(scores[:, None], lambda sums, n: sums[..., 0] / n)

    @property
    def keys(self) -> tuple[Array, ...]:
        return (self.terms,)

    @property
    def width(self) -> int:
        return int(max(self.terms.shape))

    def take(self, items: Ints) -> Sums:
        return replace(self, terms=self.terms.take(items, axis=0))

    @cached_property
    def columns(self) -> Floats:
        """The terms as floats, a row per term."""
        return np.ascontiguousarray(self.terms.T, dtype=float)

    def _totals(self, weights: Array) -> Floats:
        # Not BLAS, whose rounding changes with its number of threads.
        return np.asarray(np.einsum("ri,ti->rt", weights.astype(float, copy=False), self.columns))

    def finished(self, sums: Floats, n: Floats) -> Floats:
        """`finish`, which may divide by zero in silence: the NaN says that it is undefined."""
        with np.errstate(all="ignore"):
            return np.asarray(self.finish(sums, n), dtype=float)

    def weighted(self, weights: Array) -> Floats:
        return self.finished(self._totals(weights), weights.sum(axis=1, dtype=float))

    def leave_out(self, count: Ints) -> Floats:
        return self.without(count, np.ones_like(count))

    def without(self, count: Ints, step: Ints) -> Floats:
        """The statistic with `step[i]` fewer of each item i in turn."""
        rest = self._totals(count[None, :]) - self.terms * step[:, None]
        return self.finished(rest, 1.0 * count.sum() - step)

    def clustered(self, cluster: Ints, count: Ints | None = None) -> Sums:
        """The clusters' sums are the terms, and their sizes one more."""
        copies = np.ones(self.size) if count is None else count
        sums = [np.bincount(cluster, copies * term) for term in (*self.terms.T, 1)]
        finish = self.finish
        return type(self)(np.stack(sums).T, lambda sums, _: finish(sums[..., :-1], sums[..., -1]))


@dataclass(frozen=True)
class Grouped(Statistic):
    """A statistic of rows that come and go together: an item's repeats, or a cluster's items.

    Attributes:
        rows: The statistic of all the rows.
        item: Each row's group, from 0. The groups are this statistic's items.
        copies: How often each row counts.
    """

    rows: Statistic
    item: Ints
    copies: Ints

    @property
    def keys(self) -> tuple[Array, ...]:
        """A sum of scrambled row keys, which two items share only if they hold the same rows."""
        kinds = cell_codes(self.rows.keys, self.rows.size)
        # Integers add up to the same in any order, even where they wrap around.
        scrambled = np.random.default_rng(0).integers(2**62, size=int(kinds.max()) + 1)
        sums = np.zeros(self.size, dtype=np.int64)
        np.add.at(sums, self.item, scrambled[kinds] * self.copies)
        return (sums,)

    def take(self, items: Ints) -> Grouped:
        place = np.full(self.size, -1)
        place[items] = np.arange(len(items))
        kept = np.flatnonzero(place[self.item] >= 0)
        return Grouped(self.rows.take(kept), place[self.item[kept]], self.copies[kept])

    def weighted(self, weights: Array) -> Floats:
        of_rows = weights.take(self.item, axis=1)
        return self.rows.weighted(of_rows if self.copies.max() == 1 else of_rows * self.copies)

    def value(self, count: Ints | None = None) -> float:
        return self.rows.value(self.copies if count is None else self.copies * count[self.item])

    def leave_out(self, count: Ints) -> Floats:
        """All copies of an item go at once, and one of them has its share of that effect."""
        left = self.rows.leave_groups_out(self.item, self.copies * count[self.item])
        value, n = self.value(count), float(count.sum())
        return value + divide((left - value) * (n - count), (n - 1) * count, 0.0)

    @property
    def size(self) -> int:
        return int(self.item.max()) + 1

    @property
    def width(self) -> int:
        return self.rows.width

    @property
    def strata(self) -> Ints | None:
        if (of_rows := self.rows.strata) is None:
            return None
        strata = np.zeros(self.size, dtype=np.intp)
        np.maximum.at(strata, self.item, of_rows)
        return strata

    @property
    def foreign(self) -> bool:
        return self.rows.foreign
