"""The asymptotic confidence sequence of Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas (2024).

It is the fixed-size interval with its normal quantile replaced by a boundary that a random walk
ever crosses with the stated chance. With s = nρ², the one-sided boundary at tail α is

    z² = 2 (1 + 1/s) log(1 + √(1 + s) / 2α).

It needs a finite variance and no range, and holds as the normal approximation does.
"""

import math
from dataclasses import dataclass

from nofluke.inference.evidence import SMALLEST_P, Evidence
from nofluke.inference.student import critical, upper_tail

# Any ρ is valid. This one bets on gaps of about a tenth of a standard deviation, which makes the
# boundary lowest near 800 items, the size of an ordinary test set.
RHO = 0.1


def boundary(n: float, tail: float) -> float:
    """How many standard errors the mean of the first n must be off, for the sequence to say so."""
    s = n * RHO**2
    return math.sqrt(2 * (1 + 1 / s) * math.log1p(math.sqrt(1 + s) / (2 * tail)))


def crossing(n: float, z: float) -> float:
    """The tail whose `boundary` is z, and 1 if there is none."""
    s = n * RHO**2
    growth = math.expm1(min(max(z, 0) ** 2 / (2 * (1 + 1 / s)), 700))
    return math.sqrt(1 + s) / max(2 * growth, math.sqrt(1 + s))


@dataclass(frozen=True, kw_only=True)
class Asymptotic(Evidence):
    """The sequence at its latest look. It keeps the small-sample rules of `fixed`.

    Attributes:
        fixed: The evidence as it would be if this were the only look.
        n: The number of independent items so far.
    """

    fixed: Evidence
    n: float

    def tail(self, null: float, side: int) -> float:
        once = self.fixed.tail(null, side)
        return crossing(self.n, critical(max(once, SMALLEST_P))) if once < 0.5 else 1.0

    def bound(self, tail: float, side: int) -> float:
        once = upper_tail(boundary(self.n, min(max(tail, SMALLEST_P), 1)))
        return self.fixed.bound(max(once, SMALLEST_P), side)
