"""The statistics of all pairs of models at once, from a few matrix products."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from nofluke.arrays import Floats, Ints, dot
from nofluke.inference.proportion import QUARTER_COUNT, paired_variance


def gram(errors: Floats) -> Floats:
    """errors · errorsᵀ, the same to the last bit in any column order and on any thread count.

    Each row is first rounded to a grid on which every partial sum is exact.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", errors, errors)).astype(np.float64)
    grid = np.ldexp(1.0, np.frexp(lengths * 1.001)[1] - 26)[:, None]
    whole = errors / grid
    np.rint(whole, out=whole)
    return np.asarray(whole @ whole.T * grid * grid.T)


def tango_tails(wins: Floats, losses: Floats) -> Floats:
    """The one-sided p-values of `proportion.tango` against no difference."""
    sd = np.sqrt(paired_variance(wins, losses, 0.0))
    return np.where(sd > 0, ndtr((losses - wins + QUARTER_COUNT) / np.maximum(sd, 1)), 1.0)


class Shape(NamedTuple):
    """How far from normal each pair's mean difference may be.

    Attributes:
        skew: Its skewness.
        items: The effective number of items.
        carriers: How many items carry its variance, (Σd²)² / Σd⁴. For 0/1 scores, about the number
            of disagreements.
    """

    skew: Floats
    items: Floats
    carriers: Floats

    def tempered(self, t: Floats) -> Floats:
        """t, reduced as `mean.paired_means` reduces it: for skewness, and to a score statistic."""
        t = t / np.sqrt(1 + t * t / self.items)
        skew = np.maximum(-self.skew * np.sign(t), 0)
        return np.asarray(t / (1 + skew * (np.abs(t) / 3 + 0.1)))


def paired_shape(
    errors: Floats, count: Ints | None, old: Ints, new: Ints, variance: Floats
) -> Shape:
    """From a row of centred item errors per model, by the binomial expansion of (new − old)ᵖ.

    Where clusters make a pair's `variance` more than its items' own, the items count for less.
    """
    unit = max(errors.max(), -errors.min()) or 1
    x = errors / unit
    squares = x * x
    weighted, heavy = (x, squares) if count is None else (x * count, squares * count)
    m11, m21, m22, m31 = weighted @ x.T, heavy @ x.T, heavy @ squares.T, (heavy * x) @ x.T
    second = m11[new, new] + m11[old, old] - 2 * m11[new, old]
    third = m21[new, new] - m21[old, old] - 3 * (m21[new, old] - m21[old, new])
    fourth = m22[new, new] + m22[old, old] + 6 * m22[new, old] - 4 * (m31 + m31.T)[new, old]
    n = x.shape[1] if count is None else count.sum()
    return _shape(n, second, third, fourth, variance / unit**2)


def separate_shape(
    errors: Sequence[Floats], counts: Sequence[Ints | None], old: Ints, new: Ints, variance: Floats
) -> Shape:
    """The same for models on separate items, whose sums of powers simply add."""
    unit = max(np.abs(x).max() for x in errors) or 1
    sums = []
    for x, count in zip(errors, counts, strict=True):
        x = x / unit
        heavy = x * x if count is None else x * x * count
        n = len(x) if count is None else count.sum()
        sums.append((n, heavy.sum(), dot(heavy, x), dot(heavy, x * x)))
    sizes, second, third, fourth = np.array(sums, float).T
    moments = second[new] + second[old], third[new] - third[old], fourth[new] + fourth[old]
    return _shape(sizes[new] + sizes[old], *moments, variance / unit**2)


def _shape(
    n: Floats | float, second: Floats, third: Floats, fourth: Floats, variance: Floats
) -> Shape:
    # Where cancellation has left nothing, no item counts. Rounding hides the order of the sums.
    known = (second > 1e-100) & (fourth > 0)
    second, fourth = np.where(known, second, 1), np.where(known, fourth, 1)
    clustering = np.maximum(variance / second, 1)
    carriers = np.maximum(np.round(known * second * second / fourth / clustering, 2), 1)
    skew = np.round(third / second**1.5 * np.sqrt(clustering), 4)
    return Shape(skew, np.maximum(np.round(n / clustering, 2), 1), carriers)
