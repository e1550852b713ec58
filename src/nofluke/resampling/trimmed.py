"""A trimmed mean of per-item values."""

from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.resampling.ordered import Ordered, Reweighted


@dataclass(frozen=True)
class TrimmedMean(Ordered):
    """The mean without the ⌊cut·n⌋ least and greatest values, as in `scipy.stats.trim_mean`.

    With a `cut` of 0.25 it is the interquartile mean.
    """

    cut: float

    def of(self, samples: Reweighted) -> Floats:
        centre, n = self.ordered[self.size // 2], samples.n
        dropped = (self.cut * n).astype(np.int64)
        first, last = samples.place_of(dropped), samples.place_of(n - dropped - 1)
        # Values that every sample drops must not swamp the running total of those that are kept.
        centred = self.ordered.clip(self.ordered[first.min()], self.ordered[last.max()]) - centre
        summed = samples.running(centred)

        def sum_of_least(number: Ints, place: Ints) -> Floats:
            total: Floats = summed(place) + (number - samples.counted(place)) * centred[place]
            return total

        kept = sum_of_least(n - dropped, last) - sum_of_least(dropped, first)
        mean: Floats = centre + kept / np.where(n > 0, n - 2 * dropped, np.nan)
        return mean
