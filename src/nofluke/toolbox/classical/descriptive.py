"""Medians, quartiles, modes and standard errors, of values that may have weights."""

import math

import numpy as np

from nofluke.arrays import Floats, Ints, dot
from nofluke.inference.moments import group_sums

_QUARTERS = np.array([0.25, 0.5, 0.75])


def median(x: Floats) -> float:
    """NumPy's own is several times slower: it selects two values at once, and looks for NaN."""
    half = len(x) // 2
    x = np.partition(x, half)
    return float(x[half] if len(x) % 2 else (x[:half].max() + x[half]) / 2)


def quartiles(x: Floats, weights: Floats | None, *, tally: bool) -> Floats:
    """Of sorted `x`, interpolated; with weights, where their running sum reaches each quarter."""
    if weights is None:
        places = _QUARTERS * (len(x) - 1)
        below, above = x[np.floor(places).astype(int)], x[np.ceil(places).astype(int)]
    elif tally:
        running = np.cumsum(weights)
        places = _QUARTERS * (running[-1] - 1)
        below, above = (x[running.searchsorted(f(places), "right")] for f in (np.floor, np.ceil))
    else:
        running, places = np.cumsum(weights), np.full(3, 0.5)
        marks = _QUARTERS * running[-1]
        below, above = (x[running.searchsorted(marks * (1 + e))] for e in (-1e-12, 1e-12))
    return np.asarray(below + (above - below) * (places % 1))


def modes(x: Floats, weights: Floats | None) -> tuple[float, ...]:
    """The commonest of the sorted values; none if all differ."""
    new = x[1:] != x[:-1]
    if weights is None and len(x) > 1 and new.all():
        return ()
    first = np.flatnonzero(np.concatenate(([True], new)))
    heights = np.diff(first, append=len(x)) if weights is None else np.add.reduceat(weights, first)
    return tuple(x[first[heights >= heights.max() * (1 - 1e-12)]].tolist())


def linked_se(x: Floats, weights: Floats | None, codes: Ints) -> float | None:
    """A weighted mean's standard error by CR2, when rows that share a code are dependent."""
    shares = np.full(len(x), 1 / len(x)) if weights is None else weights / weights.sum()
    sizes = np.bincount(codes, shares)
    if np.count_nonzero(sizes) < 2:
        return None
    return math.sqrt(np.sum(group_sums(codes, shares * (x - dot(shares, x))) ** 2 / (1 - sizes)))
