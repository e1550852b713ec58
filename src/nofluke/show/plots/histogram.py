"""Many values in bins."""

import math

import numpy as np

from nofluke.arrays import Floats
from nofluke.show.numbers import plural


def _window(values: Floats) -> tuple[float, float]:
    """The range to draw: all of it, short of strays that would squash the rest into one bar."""
    least, low, high, most = np.quantile(values, [0, 0.05, 0.95, 1])
    reach = 3 * (high - low) or math.inf
    return float(max(least, low - reach)), float(min(most, high + reach))


def binned(
    values: Floats, weights: Floats | None = None, within: tuple[float, float] | None = None
) -> tuple[Floats, Floats]:
    """The heights and edges of a histogram. Values on a grid get the same number of steps a bin."""
    low, high = within or _window(values)
    distinct = np.unique(values[(low <= values) & (values <= high)])
    # Sums that are equal on paper can differ in their last digits.
    gaps = np.diff(distinct)
    gaps = gaps[gaps > max(1e-9 * (high - low), 64 * np.spacing(max(abs(low), abs(high))))]
    if len(gaps) == 0:
        only = distinct[0] if len(distinct) else low
        edges = only + (abs(only) / 20 or 0.1) * (np.arange(10) - 4.5)
    else:
        span = distinct[-1] - distinct[0]
        # A few values far apart stand as bars with room between them.
        step = gaps.min() / math.ceil(8 * gaps.min() / span)
        width = step * max(1, round(span / step / min(max(2 * len(values) ** 0.4, 12), 50)))
        edges = distinct[0] - step / 2 + width * np.arange((span + step / 2) // width + 2)
    return np.histogram(values, edges, weights=weights)[0].astype(float), edges


def strays(values: Floats, edges: Floats) -> str:
    """Words for an axis label, if the histogram leaves values out."""
    count = np.count_nonzero((values < edges[0]) | (values > edges[-1]))
    return f" ({plural(int(count), 'value')} off the chart)" if count else ""
