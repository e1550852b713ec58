"""The tuned path for sums of many distinct items: one set of weights serves many resamples.

The items sit shuffled on a ring, and the weights are turned against it a step at a time.
Multinomial weights are exchangeable, so every turn is an exact bootstrap resample, at the price of
a dot product. Turns of the same weights are correlated only as a shuffled sample is with its own
shift, by about 1/√n of either sign, and there are few enough of them to leave the Monte Carlo error
as it is for independent resamples.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nofluke.arrays import Floats, Ints
from nofluke.resampling.multinomial import Multinomial
from nofluke.resampling.statistic import Sums

_ITEMS_PER_TURN = 64
_MOST_TURNS = 256
# A stretch of the ring stays in the fastest cache, and is too short for BLAS to start threads.
_STRETCH = 2048
# No item is drawn so often, but for a chance below 10⁻³⁰.
_MOST_WEIGHT = 32
_PRODUCTS_PER_CHUNK = 1 << 22
# NumPy keeps the GIL for fewer dot products than this.
_FEWEST_SUMS = 501
_MOST_REPEATED = 1 << 22


def suits(statistics: Sequence[Sums], count: Ints) -> bool:
    """Whether turning beats a multinomial over the cells, without undoing a large tally."""
    n, cells = int(count.sum()), len(count)
    terms = sum(statistic.terms.shape[1] for statistic in statistics)
    quicker = n >= 2 * _ITEMS_PER_TURN and n * terms < 200 * cells + cells * terms
    return quicker and (n - cells) * terms < _MOST_REPEATED + cells * terms


class Ring:
    """Draws resamples of Sums over cells of `count` items.

    Attributes:
        chunk: How many resamples to draw at once.
    """

    def __init__(
        self, statistics: Sequence[Sums], count: Ints, resamples: int, rng: np.random.Generator
    ) -> None:
        self._statistics = statistics
        self._n = n = int(count.sum())
        self._turns = min(n // _ITEMS_PER_TURN, _MOST_TURNS)
        seats = np.repeat(np.arange(len(count)), count)
        rng.shuffle(seats)
        seats = np.concatenate([seats, seats[: self._turns - 1]])
        ring = np.concatenate([each.columns.take(seats, axis=1) for each in statistics])
        # On this grid every partial sum is exact, so no order of adding can change a result.
        self._origin = np.clip(0, ring.min(axis=1), ring.max(axis=1))
        ring -= self._origin[:, None]
        exponent = np.frexp(np.abs(ring).sum(axis=1) * _MOST_WEIGHT)[1]
        self._grid = np.ldexp(1.0, np.maximum(exponent - 53, -1000))
        ring /= self._grid[:, None]
        self._ring = np.rint(ring, out=ring)
        ones = np.ones(n, dtype=np.int64)
        self._multinomial = Multinomial(ones, 0 * ones, resamples // self._turns)
        sums = max(_PRODUCTS_PER_CHUNK // n, _FEWEST_SUMS)
        self.chunk = self._turns * -(-sums // (self._turns * len(ring)))

    def draw(self, resamples: int, rng: np.random.Generator) -> Floats:
        """A row per resample and a column per statistic."""
        weights = self._multinomial.draw(-(-resamples // self._turns), rng).astype(float)
        weights = weights[:, None, None]
        turned = sliding_window_view(self._ring, self._n, axis=1)[:, :resamples]
        products = np.zeros((len(weights), *turned.shape[:2]))
        for start in range(0, self._n, _STRETCH):
            stretch = slice(start, start + _STRETCH)
            products += np.vecdot(weights[..., stretch], turned[..., stretch])
        sums = products.transpose(0, 2, 1).reshape(-1, len(turned))[:resamples]
        sums = sums * self._grid + self._n * self._origin
        ends = np.cumsum([each.terms.shape[1] for each in self._statistics])
        n = np.full(resamples, float(self._n))
        pairs = zip(self._statistics, np.split(sums, ends[:-1], axis=1), strict=True)
        return np.stack(
            [each.finished(np.ascontiguousarray(own), n) for each, own in pairs], axis=1
        )
