"""A statistic bound to its items, in the form that resampling and the jackknife need."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.resampling.tally import cell_codes, tally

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
        weights = np.ones(self.size, dtype=np.int32) if count is None else count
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

    def condensed(self) -> Statistic:
        """One with more equal items, but the same resamples if the items are independent."""
        return self

    def clustered(self, cluster: Ints, count: Ints) -> Statistic:
        """The same statistic with the clusters as its items."""
        return _Clustered(self, cluster, count)


@dataclass(frozen=True)
class Sums(Statistic):
    """A function of the sums of per-item terms.

    Attributes:
        terms: A row per item and a column per term: an array, or a SciPy CSR array where most
            terms are zero.
        finish: From sums (..., terms) and the number of items (...) to the statistic (...).
        rows: Each item's row of `terms`, where many items share one, such as the cells of a
            confusion matrix. None when row i is item i.
    """

    terms: Any
    finish: Callable[[Floats, Floats], Floats]
    rows: Ints | None = None

    @property
    def size(self) -> int:
        return int(self.terms.shape[0]) if self.rows is None else len(self.rows)

    @property
    def dense(self) -> bool:
        return isinstance(self.terms, np.ndarray)

    @property
    def width(self) -> int:
        return max(self.size, int(self.terms.shape[1]))

    @property
    def keys(self) -> tuple[Array, ...]:
        if self.rows is not None:
            return (cell_codes(replace(self, rows=None).keys, self.terms.shape[0])[self.rows],)
        if self.dense:
            return (self.terms,)
        # Sparse rows that agree in two random projections are equal, to within 2⁻¹⁰⁰.
        return (self.terms @ np.random.default_rng(0).random((self.terms.shape[1], 2)),)

    def take(self, items: Ints) -> Sums:
        rows = items if self.rows is None else self.rows[items]
        terms = self.terms.take(rows, axis=0) if self.dense else self.terms[rows]
        return replace(self, terms=terms, rows=None)

    def totals(self, weights: Array) -> Floats:
        """The sums of the terms for each row of `weights`."""
        if self.rows is not None:
            weights = np.stack([np.bincount(self.rows, w, self.terms.shape[0]) for w in weights])
        weights = weights.astype(float, copy=False)
        # Not BLAS, whose rounding changes with its number of threads.
        sums: Floats = (
            np.einsum("ri,ti->rt", weights, self.columns)
            if self.dense
            else (self.columns @ weights.T).T
        )
        return sums

    @cached_property
    def columns(self) -> Any:
        """The terms as floats, a row per term."""
        if self.dense:
            return np.ascontiguousarray(self.terms.T, dtype=float)
        return self.terms.T.astype(float).tocsr()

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
        if self.dense and self.rows is None:
            return self._without_each_row(count)
        # Finishing wide sums is the cost, so it is done once for all equal items.
        codes = cell_codes(self.keys, self.size)
        members, counts = tally(codes, count)
        return self.take(members)._without_each_row(counts)[codes]

    def clustered(self, cluster: Ints, count: Ints) -> Sums:
        terms = self.terms if self.rows is None else self.terms[self.rows]
        sizes = np.bincount(cluster, count)
        sums: Any
        if self.dense:
            sums = np.stack([*(np.bincount(cluster, count * term) for term in terms.T), sizes]).T
        else:
            from scipy import sparse

            members = sparse.csr_array((count.astype(float), (cluster, np.arange(self.size))))
            sums = sparse.hstack([members @ terms, sparse.csr_array(sizes[:, None])], format="csr")
        finish = self.finish
        return Sums(sums, lambda sums, _: finish(sums[..., :-1], sums[..., -1]))

    def _without_each_row(self, count: Ints) -> Floats:
        total, n = self.totals(count[None, :]), float(count.sum())
        step = max(1, WORKING_SIZE // self.terms.shape[1])
        left = np.empty(self.size)
        for start in range(0, self.size, step):
            part = self.terms[start : start + step]
            sums = total - (part if self.dense else part.toarray())
            left[start : start + step] = self.finished(sums, np.full(len(sums), n - 1))
        return left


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
