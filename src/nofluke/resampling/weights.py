"""Drawing a resample as weights: how often each cell is taken."""

from __future__ import annotations

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.resampling.bits import random_words
from nofluke.resampling.kernel import kernel

# One binomial draw costs about as much as drawing so many items one by one, in NumPy and, for a
# sample large enough to use it, in the kernel.
_HEAVY = 32
_HEAVY_IN_KERNEL = 128
# Items are drawn within blocks that fit the fastest cache.
_BLOCK = 4096
_NUMPY_SECONDS_PER_DRAW = 1e-8


class Urn:
    """Multinomial weights over cells of `count` items each, within strata.

    A resample first shares its items out among blocks. A heavy cell is a block of its own, and is
    then done. Light cells have a slot per item, and their blocks draw slots one by one.

    Args:
        count: The number of items in each cell.
        strata: Each cell's stratum, in rising order.
    """

    def __init__(self, count: Ints, strata: Ints | None = None) -> None:
        strata = np.zeros(len(count), dtype=np.int8) if strata is None else strata
        heavy = count >= (_HEAVY if count.sum() < _BLOCK else _HEAVY_IN_KERNEL)
        self._cells, self._heavy = len(count), np.flatnonzero(heavy)
        self._dtype = np.int32 if count.sum() < 2**31 else np.int64
        self._owner = np.repeat(np.arange(len(count), dtype=np.uint32), np.where(heavy, 0, count))
        stratum = strata[self._owner]
        slot = np.arange(len(stratum))
        firsts = np.maximum.accumulate(slot * (np.diff(stratum, prepend=-1) > 0))
        self._starts = np.flatnonzero((slot - firsts) & (_BLOCK - 1) == 0)
        self._slots = np.diff(self._starts, append=len(stratum))
        self._sizes = np.concatenate([self._slots, count[heavy]])
        homes = np.concatenate([stratum[self._starts], strata[heavy]])
        # Strata with equally many blocks share out together. A lone block keeps its own size.
        order = np.argsort(homes, kind="stable")
        blocks = np.bincount(homes)[homes[order]]
        self._shared = [order[blocks == k].reshape(-1, k) for k in np.unique(blocks[blocks > 1])]
        self.cost = len(self._owner) + _HEAVY * len(self._sizes)

    def expect(self, resamples: int) -> None:
        """Say how long a job is, so that a long one uses the kernel from its start."""
        _fill.pays(resamples * len(self._owner) * _NUMPY_SECONDS_PER_DRAW)

    def draw(self, resamples: int, rng: np.random.Generator) -> Ints:
        """A row of weights per resample."""
        shares = np.tile(self._sizes, (resamples, 1))
        for blocks in self._shared:
            sizes = self._sizes[blocks]
            n = sizes.sum(axis=1)
            shares[:, blocks] = rng.multinomial(n, sizes / n[:, None], (resamples, len(n)))
        weights = np.zeros((resamples, self._cells), dtype=self._dtype)
        light = np.ascontiguousarray(shares[:, : len(self._slots)])
        if draws := int(light.sum()):
            compiled = _fill.pays(draws * _NUMPY_SECONDS_PER_DRAW)
            bits = random_words(rng, (draws + 1) // 2, compiled=compiled).view(np.uint32)[:draws]
            fill = _fill if compiled else _fill_at_once
            fill(weights, light, self._starts, self._slots, self._owner, bits)
        weights[:, self._heavy] = shares[:, len(self._slots) :]
        return weights


@kernel
def _fill(weights: Ints, shares: Ints, starts: Ints, slots: Ints, owner: Ints, bits: Array) -> None:
    """Give each block its share of draws. 32 random bits times a size, shifted, pick a slot."""
    # Unsigned indices spare Numba the check for negative ones.
    used = np.uint64(0)
    for row in range(len(weights)):
        counts = weights[row]
        for block in range(len(starts)):
            start, size = np.uint64(starts[block]), np.uint64(slots[block])
            for _ in range(shares[row, block]):
                counts[owner[start + (np.uint64(bits[used]) * size >> np.uint64(32))]] += 1
                used += np.uint64(1)


def _fill_at_once(
    weights: Ints, shares: Ints, starts: Ints, slots: Ints, owner: Ints, bits: Array
) -> None:
    """`_fill` in NumPy, for jobs too small to pay for loading Numba."""
    rows, cells = weights.shape
    slot = np.repeat(np.tile(slots, rows), shares.ravel())
    slot *= bits
    slot >>= 32
    slot += np.repeat(np.tile(starts, rows), shares.ravel())
    place = np.repeat(np.arange(rows) * cells, shares.sum(axis=1))
    place += owner[slot]
    weights[:] = np.bincount(place, minlength=weights.size).reshape(rows, cells)
