"""A statistic bound to its items, in the form that resampling and the jackknife need."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from nofluke.results.arrays import Array, Floats, Ints


class Statistic(ABC):
    """A number computed from `size` items, which can be recomputed with the items reweighted."""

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

        Sorting by them makes a resample independent of the order of the rows.
        """
        return ()


@dataclass(frozen=True)
class Sums(Statistic):
    """A function of the sums of per-item terms.

    Attributes:
        terms: A row per item and a column per term: an array, or a SciPy CSR array where most
            terms are zero.
        finish: From sums (..., terms) and the number of items (...) to the statistic (...).
    """

    terms: Any
    finish: Callable[[Floats, Floats], Floats]

    @property
    def size(self) -> int:
        return int(self.terms.shape[0])

    def weighted(self, weights: Array) -> Floats:
        return self.finish(weights @ self.terms, weights.sum(axis=1, dtype=float))

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        weights = np.ones(self.size) if count is None else count.astype(float)
        parts, sizes = self.terms, np.ones(self.size)
        if cluster is not None:
            sizes = np.bincount(cluster, weights)
            parts = np.stack([np.bincount(cluster, weights * term) for term in parts.T], axis=1)
        return self.finish(weights @ self.terms - parts, weights.sum() - sizes)
