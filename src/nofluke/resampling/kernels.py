"""The loops that NumPy cannot do fast enough. Numba is slow to load, so import this late.

Kernels are serial and release the GIL. `chunks.run_chunks` spreads them over the cores, because
Numba's own threads survive neither a fork nor a threaded Dask worker. Indices are unsigned, which
spares Numba the check for negative ones.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit

from nofluke.arrays import Array, Floats, Ints

F = TypeVar("F", bound=Callable[..., Any])

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_AT_ONCE = 512


def kernel(function: F) -> F:
    """Compile at the first call, and keep the result on disk if a folder is writable."""
    compiled: F
    try:
        compiled = njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:
        compiled = njit(function, nogil=True, error_model="numpy")
    return compiled


@kernel
def _randomize(words: Array, state: np.uint64) -> np.uint64:
    """Fill `words` by SplitMix64 (Steele, Lea and Flood 2014), and return its next state."""
    for i in range(len(words)):
        z = state + np.uint64(i) * _STRIDE
        z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
        z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
        words[i] = z ^ z >> np.uint64(31)
    return np.uint64(state + np.uint64(len(words)) * _STRIDE)


@kernel
def count_draws(counts: Ints, cell: Ints, edges: Ints, state: np.uint64) -> None:
    """For each row, resample the items of each stratum `edges[s]:edges[s + 1]`, and count cells."""
    words = np.empty(_AT_ONCE // 2, dtype=np.uint64)
    picks = words.view(np.uint32)
    for own in counts:
        for stratum in range(len(edges) - 1):
            cells = cell[edges[stratum] : edges[stratum + 1]]
            for done in range(0, len(cells), _AT_ONCE):
                number = min(_AT_ONCE, len(cells) - done)
                state = _randomize(words[: (number + 1) // 2], state)
                # 32 random bits times the size, shifted, pick an item.
                for i in range(number):
                    picks[i] = np.uint64(picks[i]) * np.uint64(len(cells)) >> np.uint64(32)
                for i in range(number):
                    own[cells[picks[i]]] += 1


@kernel
def coin_sums(values: Array, resamples: int, state: np.uint64) -> Floats:
    """Sums of the values that fair coins pick. `values` has the shape (-1, 8, 8).

    A table holds the sums of all 256 subsets of eight values, so a random byte tosses eight coins.
    """
    sums, tables = np.zeros(resamples), np.zeros((8, 256))
    words = np.empty(resamples, dtype=np.uint64)
    tosses = words.view(np.uint8)
    for eights in values:
        for group in range(8):
            for bit in range(8):
                half, value = 1 << bit, eights[group, bit]
                for subset in range(half):
                    tables[group, np.uint64(half + subset)] = tables[group, subset] + value
        state = _randomize(words, state)
        for resample in range(resamples):
            total = sums[resample]
            for group in range(8):
                total += tables[group, tosses[np.uint64(8 * resample + group)]]
            sums[resample] = total
    return sums


@kernel
def aucs(counts: Ints, positives: Ints, negatives: Ints, below: Ints, not_above: Ints) -> Floats:
    """`Auc.weighted` for the counts of resamples, in one pass. Both sum exactly, so they agree."""
    found, sums = np.empty(len(counts)), np.zeros(len(negatives) + 1, dtype=np.int64)
    for place, row in enumerate(counts):
        m, n, twice = 0, 0, 0
        for j in range(len(negatives)):
            n += row[negatives[j]]
            sums[j + 1] = n
        for i in range(len(positives)):
            m += row[positives[i]]
            twice += row[positives[i]] * (sums[below[i]] + sums[not_above[i]])
        found[place] = twice / 2 / (float(m) * n) if m and n else np.nan
    return found
