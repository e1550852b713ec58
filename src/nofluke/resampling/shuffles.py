"""The tuned paths of the permutation test: sums over random subsets of many distinct values.

The values become whole numbers first. Their sums are then exact, in whatever order they are added.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.resampling.bits import random_words
from nofluke.resampling.chunks import run_chunks
from nofluke.resampling.kernel import kernel

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Coins are tossed for so many groups of eight values at a time.
_GROUPS = 1024
_STEPS_PER_CHUNK = 1 << 22
_RESAMPLES_AT_ONCE = 4096
# Without the kernel, on one thread, and weighed for a test that is seldom run only once.
_NUMPY_SECONDS_PER_LOOKUP = 2e-8


def coin_sums(values: Floats, resamples: int, seed: int, executor: Executor | None) -> Floats:
    """Sums of the values that a coin picks. A random byte looks up the sum for eight coins."""
    whole, unit = _whole(values)
    groups = np.pad(whole, (0, -len(whole) % 64)).reshape(-1, 8)
    compiled = _look_up.pays(len(groups) * resamples * _NUMPY_SECONDS_PER_LOOKUP)

    def job(part: range, rng: np.random.Generator) -> Ints:
        sums = np.zeros(len(part), dtype=np.int64)
        for start in range(0, len(groups), _GROUPS):
            stretch = groups[start : start + _GROUPS]
            coins = random_words(rng, len(stretch) // 8 * len(part), compiled=compiled)
            add = _look_up if compiled else _look_up_at_once
            add(sums, stretch, coins.view(np.uint8).reshape(-1, len(part), 8))
        return sums

    # A table takes 256 steps to make, so a chunk should use it several times as often.
    size = min(max(_STEPS_PER_CHUNK // len(groups), 1000), _RESAMPLES_AT_ONCE)
    parts = run_chunks(
        job, resamples, size, rng=seed, executor=executor, threads=compiled, label="Permuting"
    )
    return np.concatenate(parts) * unit


def dealt_sums(
    values: Floats, taken: int, resamples: int, seed: int, executor: Executor | None
) -> Floats:
    """Sums of `taken` of the values, drawn without replacement."""
    whole, unit = _whole(values)

    def job(part: range, rng: np.random.Generator) -> Ints:
        deck = whole.copy()
        return np.array([_deal(deck, rng.random(taken)) for _ in part])

    size = max(_STEPS_PER_CHUNK // taken, 1)
    parts = run_chunks(job, resamples, size, rng=seed, executor=executor, label="Permuting")
    return np.concatenate(parts) * unit


def _whole(values: Floats) -> tuple[Ints, float]:
    """The values as multiples of the finest unit that lets their sum fit in 64 bits."""
    unit = math.ldexp(1.0, max(math.frexp(float(np.abs(values).sum()))[1] - 62, -1000))
    return np.rint(values / unit).astype(np.int64), unit


@kernel
def _look_up(sums: Ints, groups: Ints, coins: Array) -> None:
    """Add to each sum. `coins[i, r]` holds the bytes of resample r for the i-th eight groups."""
    tables = np.zeros((8, 256), dtype=np.int64)
    for eight in range(len(coins)):
        for group in range(8):
            for bit in range(8):
                half, value = 1 << bit, groups[8 * eight + group, bit]
                for subset in range(half):
                    tables[group, np.uint64(half + subset)] = tables[group, subset] + value
        tosses = coins[eight].reshape(-1)
        for resample in range(len(sums)):
            total = 0
            for group in range(8):
                total += tables[group, tosses[np.uint64(8 * resample + group)]]
            sums[resample] += total


def _look_up_at_once(sums: Ints, groups: Ints, coins: Array) -> None:
    """`_look_up` in NumPy, for jobs too small to pay for loading Numba."""
    tables = groups @ (np.arange(256) >> np.arange(8)[:, None] & 1)
    for group, table in enumerate(tables):
        sums += table.take(coins[group // 8, :, group % 8])


@kernel
def _deal(deck: Ints, uniform: Floats) -> int:
    """The start of a Fisher–Yates shuffle, and the sum of the cards that it puts on top."""
    total = 0
    for top in range(len(uniform)):
        pick = top + int(uniform[top] * (len(deck) - top))
        deck[top], deck[pick] = deck[pick], deck[top]
        total += deck[top]
    return total
