"""A trimmed mean of per-item values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nofluke.resampling.ordered import Ordered, Running
from nofluke.results.arrays import Floats, Ints


@dataclass(frozen=True)
class TrimmedMean(Ordered):
    """The mean without the ⌊cut·n⌋ least and greatest values, as in `scipy.stats.trim_mean`.

    With a `cut` of 0.25 it is the interquartile mean.
    """

    cut: float

    def of(self, running: Callable[[Floats | None], Running], samples: int) -> Floats:
        centre = self.ordered[self.size // 2]
        centred = self.ordered - centre
        counted, summed = running(None), running(centred)
        n = counted(np.full(samples, self.size))
        dropped = (self.cut * n).astype(np.int64)

        def sum_of_least(number: Ints) -> Floats:
            place = self.place_of(number, counted)
            total: Floats = summed(place) + (number - counted(place)) * centred[place]
            return total

        kept = sum_of_least(n - dropped) - sum_of_least(dropped)
        mean: Floats = centre + kept / np.where(n > 0, n - 2 * dropped, np.nan)
        return mean
