"""Drawing a resample as counts: how often each cell of equal items is taken."""

from __future__ import annotations

import numpy as np

from nofluke.arrays import Ints

# One binomial draw costs about as much as drawing so many items one by one.
ITEMS_PER_BINOMIAL = 32
# Fewer draws than this take NumPy less time than it takes to load Numba.
WORTH_A_KERNEL = 30_000_000


class Multinomial:
    """Counts over cells of `count` items each. Every stratum keeps its size.

    Args:
        count: The number of items in each cell.
        strata: Each cell's stratum, rising from 0.
        resamples: How many will be drawn in all.

    Attributes:
        cost: The work of one resample, as a number of items drawn.
    """

    def __init__(self, count: Ints, strata: Ints, resamples: int) -> None:
        n, self._count = int(count.sum()), count
        self._firsts = np.flatnonzero(np.diff(strata, prepend=-1))
        self._by_item = n <= ITEMS_PER_BINOMIAL * len(count)
        self._compiled = n * resamples > WORTH_A_KERNEL
        self.cost = min(n, ITEMS_PER_BINOMIAL * len(count))
        if self._by_item:
            self._cell = np.repeat(np.arange(len(count), dtype=np.uint32), count)
            self._edges = np.append((np.cumsum(count) - count)[self._firsts], n)

    def draw(self, resamples: int, rng: np.random.Generator) -> Ints:
        """A row of counts per resample."""
        if not self._by_item:
            strata = np.split(self._count, self._firsts[1:])
            return np.hstack([rng.multinomial(c.sum(), c / c.sum(), resamples) for c in strata])
        if self._compiled:
            from nofluke.resampling.kernels import count_draws

            counts = np.zeros((resamples, len(self._count)), dtype=np.int32)
            count_draws(counts, self._cell, self._edges, random_state(rng))
            return counts
        cells, sizes = len(self._count), np.diff(self._edges)
        items = (rng.random((resamples, len(self._cell))) * sizes.repeat(sizes)).astype(np.intp)
        items += self._edges[:-1].repeat(sizes)
        taken = self._cell.take(items) + cells * np.arange(resamples)[:, None]
        return np.bincount(taken.ravel(), minlength=resamples * cells).reshape(resamples, cells)


def random_state(rng: np.random.Generator) -> np.uint64:
    """Where a kernel's own generator starts."""
    return np.uint64(rng.bit_generator.random_raw())
