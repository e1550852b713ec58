"""Evidence whose bounds were worked out at a few levels and are interpolated between them."""

from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.evidence import LOWER, Evidence

# The critical values at which bounds are worked out. They include the usual levels exactly.
KNOTS = np.array(
    sorted(
        [student.critical(tail) for tail in (0.1, 0.05, 0.025, 0.005)]
        + [0, 0.1, 0.5, 0.9, 2.15, 2.35, 3, 3.5, 4, 5, 6.5, 9, 13, 20, 40]
    )
)


@dataclass(frozen=True, kw_only=True)
class Tabulated(Evidence):
    """The distance from the value to each bound, at each of the KNOTS on Student's scale.

    Distances start at 0. They are made to rise strictly, so that each null has one p-value, and
    go on in proportion beyond the last knot.
    """

    below: Floats
    above: Floats

    def _distances(self, side: int) -> Floats:
        rising = np.maximum.accumulate(self.below if side == LOWER else self.above)
        least = max(self.se, abs(self.value)) * 1e-13 or 1e-300
        return np.asarray(rising + least * KNOTS)

    def bound(self, tail: float, side: int) -> float:
        t = student.critical(tail, self.df)
        side = side if t >= 0 else -side
        return self.value + side * _along(abs(t), KNOTS, self._distances(side))

    def tail(self, null: float, side: int) -> float:
        toward = 1 if null > self.value else -1
        t = _along(abs(null - self.value), self._distances(toward), KNOTS)
        return student.upper_tail(side * toward * t, self.df)


def _along(x: float, xs: Floats, ys: Floats) -> float:
    last = float(xs[-1])
    return float(np.interp(x, xs, ys)) if x <= last else x / last * float(ys[-1])
