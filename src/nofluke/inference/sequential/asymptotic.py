"""The asymptotic confidence sequence of Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas (2024).

It is the fixed-size interval with its normal quantile replaced by a boundary that a random walk
ever crosses with the stated chance. With s = nρ², the one-sided boundary at tail α is

    z² = 2 (1 + 1/s) log(1 + √(1 + s) / 2α).

It needs a finite variance and no range, and holds as the normal approximation does. That fails
where an item can fail outright and none has yet, and whoever stops early picks just such a sample.
A share q of such items goes unseen with chance (1 − q)ⁿ however often one looks, and the bounds can
leave room for it.
"""

import math
from dataclasses import dataclass, replace

from nofluke.inference.evidence import LOWER, SMALLEST_P, Evidence, Student
from nofluke.inference.small_samples import constant
from nofluke.inference.student import critical, upper_tail
from nofluke.results.records import Method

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
        failure: How far off an unseen item may be. 0 leaves no room for any.
    """

    fixed: Evidence
    n: float
    failure: float

    def tail(self, null: float, side: int) -> float:
        once = self.fixed.tail(null, side)
        tail = crossing(self.n, critical(max(once, SMALLEST_P))) if once < 0.5 else 1.0
        return max(tail, self._unseen.tail(null, side)) if self.failure else tail

    def bound(self, tail: float, side: int) -> float:
        tail = min(max(tail, SMALLEST_P), 1)
        bound = self.fixed.bound(max(upper_tail(boundary(self.n, tail)), SMALLEST_P), side)
        if not self.failure:
            return bound
        return side * max(side * bound, side * self._unseen.bound(tail, side))

    @property
    def _unseen(self) -> Evidence:
        return constant(self.value, self.n, self.failure, self.limits)

    def grown(self, factor: float) -> "Asymptotic":
        """The evidence from so many times the items, if they were like these."""
        # Scores that never vary have no standard error, and their bound stands in for one.
        se = self.se or abs(self.fixed.bound(upper_tail(1.0), LOWER) - self.value) or 1.0
        n, se = self.n * factor, se / math.sqrt(factor)
        fixed = Student(value=self.value, se=se, method=self.method, df=n - 1)
        return replace(self, se=se, fixed=fixed, n=n)


def asymptotic(fixed: Evidence, n: float, failure: float) -> Asymptotic:
    method = Method(
        "asymptotic confidence sequence", "waudbysmith2024asymptotic", *fixed.method.sources
    )
    found = Asymptotic(**fixed.traits(), fixed=fixed, n=n, failure=failure)
    return replace(found, method=method, df=math.inf)
