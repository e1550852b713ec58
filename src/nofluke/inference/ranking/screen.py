"""The p-values of very many pairs at once, from a few matrix products."""

import numpy as np
from scipy.special import ndtr, stdtr

from nofluke.arrays import Floats, Ints
from nofluke.inference.moments import skewness
from nofluke.inference.proportion import QUARTER_COUNT, paired_variance
from nofluke.inference.small_samples import PAIRED_EXTRA, PROBE, reach

# Up to this many pairs, each is worked out on its own.
FEW_PAIRS = 45
# Beyond this z, a p-value is below 10⁻¹⁵ and no adjustment can lift it to any usual level.
_CERTAIN = 8.0


def tango(wins: Floats, losses: Floats) -> Floats:
    """The one-sided p-values of `proportion.tango` against no difference."""
    sd = np.sqrt(paired_variance(wins, losses, 0.0))
    return np.where(sd > 0, ndtr((losses - wins + QUARTER_COUNT) / np.maximum(sd, 1)), 1.0)


def long_tail(
    errors: Floats, df: float, low: Ints, high: Ints, gaps: Floats, moves: Floats
) -> Floats:
    """Those of `small_samples.LongTail`, or NaN for a pair on which unseen items may count.

    Args:
        errors: A row of independent errors for each model.
        df: Their degrees of freedom.
        low: The lower model of each pair.
        high: The higher.
        gaps: Their difference, less any room for its bias.
        moves: How far items of the metric's worst kind would close it.
    """
    unit = np.abs(errors).max() or 1.0
    x = errors / unit
    squares, units = x * x, x.shape[1]
    m11, m21, m22, m31 = x @ x.T, squares @ x.T, squares @ squares.T, (squares * x) @ x.T
    own = m11[high, high] + m11[low, low]
    second = own - 2 * m11[high, low]
    third = m21[high, high] - m21[low, low] - 3 * (m21[high, low] - m21[low, high])
    fourth = m22[high, high] + m22[low, low] + 6 * m22[high, low] - 4 * (m31 + m31.T)[high, low]
    # Where the models nearly agree, these differences of sums are mostly rounding.
    known = (second > 1e-5 * own) & (fourth > 0)
    second, fourth = np.where(known, second, 1), np.where(known, fourth, 1)
    skew = np.maximum(-skewness(second, third, units, 1 / units**2), 0)
    t = ratio = gaps / unit / np.sqrt(second)
    for _ in range(40):
        slope = 1 + 2 * skew * t / 3 + 5 * skew**2 * (12 * t * t - 1) / 72
        t = np.maximum(t - (reach(t, skew) - ratio) / slope, 0)
    # √(Σe⁴ / Σe²) is at least the typical error of an item that changed.
    step = np.maximum(unit * np.sqrt(fourth / second) + gaps / units, moves / PROBE)
    clear = (t < 1) | (step * (np.minimum(t, _CERTAIN) ** 2 + PAIRED_EXTRA) < gaps)
    # Rounding hides the order of the sums.
    return np.where(known & clear, stdtr(df, -np.round(t, 6)), np.nan)
