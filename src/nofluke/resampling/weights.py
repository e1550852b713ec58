"""Drawing a resample as weights: how often each cell is taken."""

from __future__ import annotations

import numpy as np

from nofluke.resampling.kernel import kernel
from nofluke.results.arrays import Array, Ints

# One binomial draw costs about as much as drawing so many items one by one.
_HEAVY = 32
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
        heavy = count >= _HEAVY
        self._cells, self._heavy = len(count), np.flatnonzero(heavy)
        self._dtype = np.int32 if count.sum() < 2**31 else np.int64
        self._owner = np.repeat(np.arange(len(count), dtype=np.uint32), np.where(heavy, 0, count))
        stratum = strata[self._owner]
        firsts = np.flatnonzero(np.diff(stratum, prepend=-1))
        self._starts = np.union1d(firsts, np.arange(0, len(stratum), _BLOCK))
        self._slots = np.diff(self._starts, append=len(stratum))
        self._sizes = np.concatenate([self._slots, count[heavy]])
        homes = np.concatenate([stratum[self._starts], strata[heavy]])
        # A stratum of one block always gets its own size, and needs no multinomial.
        shared = np.flatnonzero(np.bincount(homes) > 1)
        self._shared = [np.flatnonzero(homes == home) for home in shared]
        self.cost = len(self._owner) + _HEAVY * len(self._sizes)

    def draw(self, resamples: int, rng: np.random.Generator) -> Ints:
        """A row of weights per resample."""
        shares = np.tile(self._sizes, (resamples, 1))
        for blocks in self._shared:
            n = self._sizes[blocks].sum()
            shares[:, blocks] = rng.multinomial(n, self._sizes[blocks] / n, resamples)
        weights = np.zeros((resamples, self._cells), dtype=self._dtype)
        light = np.ascontiguousarray(shares[:, : len(self._slots)])
        if draws := int(light.sum()):
            bits = rng.bit_generator.random_raw((draws + 1) // 2).view(np.uint32)[:draws]
            fill = _fill if _fill.pays(draws * _NUMPY_SECONDS_PER_DRAW) else _fill_at_once
            fill(weights, light, self._starts, self._slots, self._owner, bits)
        weights[:, self._heavy] = shares[:, len(self._slots) :]
        return weights


@kernel
def _fill(weights: Ints, shares: Ints, starts: Ints, slots: Ints, owner: Ints, bits: Array) -> None:
    """Give each block its share of draws. 32 random bits times a size, shifted, pick a slot."""
    used = 0
    for row in range(len(weights)):
        counts = weights[row]
        for block in range(len(starts)):
            cells, size = owner[starts[block] :], np.uint64(slots[block])
            words = bits[used : used + shares[row, block]]
            for draw in range(len(words)):
                counts[cells[(np.uint64(words[draw]) * size) >> np.uint64(32)]] += 1
            used += len(words)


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
