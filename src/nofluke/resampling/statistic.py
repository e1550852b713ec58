"""A statistic bound to its items, in the form that resampling and the jackknife need."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Protocol, runtime_checkable

import numpy as np

from nofluke.arrays import Array, Floats, Ints

# How many numbers a step works on at once. It bounds the memory, and keeps a step in the cache.
WORKING_SIZE = 1 << 16


class Statistic(ABC):
    """A number computed from `size` items, which can be recomputed with the items reweighted."""

    # Whether it calls users' code, which is slow and may not be thread-safe.
    foreign: ClassVar[bool] = False

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def weighted(self, weights: Array) -> Floats:
        """The statistic for each row of `weights`: how often each item is counted.

        NaN where it is undefined, such as an AUC without positives.
        """

    @abstractmethod
    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        """The statistic without each item in turn, or without each cluster (codes from 0).

        In a tally, item i stands for `count[i]` items, and one of those is left out.
        """

    def value(self, count: Ints | None = None) -> float:
        weights = np.ones(self.size, dtype=np.int64) if count is None else count
        return float(self.weighted(weights[None, :])[0])

    @property
    def strata(self) -> Ints | None:
        """Classes of items that a resample must not lose."""
        return None

    @property
    def keys(self) -> tuple[Array, ...]:
        """Per-item arrays that tell the items apart: equal in all means interchangeable.

        Sorting by them makes a resample independent of the order of the rows. With none, every
        item is taken to be unlike the others.
        """
        return ()

    @property
    def width(self) -> int:
        """How many numbers `weighted` holds for each row of weights."""
        return self.size

    def take(self, items: Ints) -> Statistic:
        """The statistic of these distinct items, in this order. Override it to gain by a tally."""
        return _Taken(self, items)

    def clustered(self, cluster: Ints, count: Ints) -> Statistic:
        """The same statistic with the clusters as its items."""
        return _Clustered(self, cluster, count)


@runtime_checkable
class Direct(Protocol):
    """A statistic that can draw its values on plain resamples without drawing the resamples."""

    def draw(
        self, resamples: int, rng: np.random.Generator, count: Ints | None = None
    ) -> Floats: ...


@dataclass(frozen=True)
class Sums(Statistic):
    """A function of the sums of per-item terms.

    Attributes:
        terms: A row per item and a column per term.
        finish: From sums (..., terms) and the number of items (...) to the statistic (...).
    """

    terms: Array
    finish: Callable[[Floats, Floats], Floats]

    @property
    def size(self) -> int:
        return len(self.terms)

    @property
    def width(self) -> int:
        return int(max(self.terms.shape))

    @property
    def keys(self) -> tuple[Array, ...]:
        return (self.terms,)

    def take(self, items: Ints) -> Sums:
        return replace(self, terms=self.terms.take(items, axis=0))

    def totals(self, weights: Array) -> Floats:
        """The sums of the terms for each row of `weights`."""
        # Not BLAS, whose rounding changes with its number of threads.
        return np.asarray(np.einsum("ri,ti->rt", weights.astype(float, copy=False), self.columns))

    @cached_property
    def columns(self) -> Floats:
        """The terms as floats, a row per term."""
        return np.ascontiguousarray(self.terms.T, dtype=float)

    def finished(self, sums: Floats, n: Floats) -> Floats:
        """`finish`, which may divide by zero in silence: the NaN says that it is undefined."""
        with np.errstate(all="ignore"):
            return np.asarray(self.finish(sums, n), dtype=float)

    def weighted(self, weights: Array) -> Floats:
        return self.finished(self.totals(weights), weights.sum(axis=1, dtype=float))

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        count = np.ones(self.size, dtype=np.int64) if count is None else count
        if cluster is not None:
            return self.clustered(cluster, count).leave_out()
        total, n = self.totals(count[None, :]), float(count.sum())
        step = max(1, WORKING_SIZE // self.terms.shape[1])
        parts = (total - self.terms[start : start + step] for start in range(0, self.size, step))
        return np.concatenate([self.finished(sums, np.full(len(sums), n - 1)) for sums in parts])

    def clustered(self, cluster: Ints, count: Ints) -> Sums:
        """The clusters' sums are the terms, and their sizes one more."""
        sums = [np.bincount(cluster, count * term) for term in (*self.terms.T, 1)]
        finish = self.finish
        return type(self)(np.stack(sums).T, lambda sums, _: finish(sums[..., :-1], sums[..., -1]))


@dataclass(frozen=True)
class _Taken(Statistic):
    """Some of a statistic's items: the others get no weight."""

    whole: Statistic
    items: Ints

    @property
    def size(self) -> int:
        return len(self.items)

    @property
    def width(self) -> int:
        return self.whole.width

    @property
    def keys(self) -> tuple[Array, ...]:
        return tuple(key[self.items] for key in self.whole.keys)

    def weighted(self, weights: Array) -> Floats:
        return self.whole.weighted(self._spread(weights))

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        count = self._spread(np.ones(self.size, dtype=np.int64) if count is None else count)
        if cluster is None:
            return self.whole.leave_out(None, count)[self.items]
        return self.whole.leave_out(self._spread(cluster), count)

    def _spread(self, values: Array) -> Array:
        spread = np.zeros((*values.shape[:-1], self.whole.size), dtype=values.dtype)
        spread[..., self.items] = values
        return spread


@dataclass(frozen=True)
class _Clustered(Statistic):
    """A statistic of whole clusters: each item gets its cluster's weight."""

    whole: Statistic
    cluster: Ints
    count: Ints

    @property
    def size(self) -> int:
        return int(self.cluster.max()) + 1

    @property
    def width(self) -> int:
        return self.whole.width

    def weighted(self, weights: Array) -> Floats:
        spread = weights.take(self.cluster, axis=1)
        return self.whole.weighted(spread if self.count.max() == 1 else spread * self.count)

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        return self.whole.leave_out(
            self.cluster if cluster is None else cluster[self.cluster],
            self.count if count is None else self.count * count[self.cluster],
        )
