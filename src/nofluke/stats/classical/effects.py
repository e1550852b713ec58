"""Intervals for effect sizes, and for making an interval agree with an exact test."""

import math
from dataclasses import dataclass, replace
from typing import Any

from nofluke.results.estimate import Estimate
from nofluke.stats import student
from nofluke.stats.classical.laws import ChiSquare, F
from nofluke.stats.evidence import LOWER, UPPER, Evidence
from nofluke.stats.roots import root, root_outward

# Beyond this the noncentral series are slow, and a normal approximation is as good.
_FAR = 100.0


def agreeing(
    evidence: Evidence, null: float, p: float, level: float, alternative: str, **fields: Any
) -> Estimate:
    """The estimate from `evidence`, with an interval that excludes `null` just when `p` rejects.

    An exact test and the usual interval can fall on opposite sides of the threshold. The bound
    next to `null` is then taken at a tail scaled by the ratio of the two p-values.
    """
    estimate, alpha = evidence.estimate(level, alternative, **fields), 1 - level
    if (p < alpha) != (estimate.low <= null <= estimate.high):
        return estimate
    two_sided = alternative == "two-sided"
    side = LOWER if (null < evidence.value if two_sided else alternative == "greater") else UPPER
    own = evidence.tail(null, side)
    tail = min(own * _scaling(alpha, p), (own + (0.5 if own < 0.5 else 1)) / 2)
    least, most = evidence.limits
    bound = min(max(evidence.bound(tail, side), least), most)
    return replace(estimate, low=bound) if side == LOWER else replace(estimate, high=bound)


def _scaling(alpha: float, p: float) -> float:
    """alpha / p, kept clear of 1 so that rounding cannot carry a bound back across the null."""
    return max(alpha / p, 1.0001) if p < alpha else min(alpha / p, 0.9999)


@dataclass(frozen=True, kw_only=True)
class _Noncentral(Evidence):
    unit: float

    def bound(self, tail: float, side: int) -> float:
        from scipy.special import nctdtrinc

        t = self.value / self.unit
        if self.df < math.inf and abs(t) < _FAR:
            found = side * float(nctdtrinc(self.df, tail, side * t))
            if math.isfinite(found):
                return found * self.unit
        if abs(t) < _FAR or self.df > abs(t):
            return self.value + side * student.critical(tail) * self.se
        # So large a t is uncertain only through the standard deviation.
        spread = ChiSquare(self.df).edge(tail, side if t > 0 else -side)
        return self.value * math.sqrt(spread / self.df)


def cohens_d(t: float, df: float, unit: float) -> Evidence:
    """d = t·`unit`, with the interval that inverts the noncentral t. It assumes normal data."""
    se = unit * math.hypot(1, t / math.sqrt(2 * df))
    method = "z interval" if df == math.inf else "noncentral t interval"
    return _Noncentral(value=t * unit, se=se, method=method, df=df, unit=unit)


def noncentrality(x: float, law: ChiSquare | F, p: float, level: float) -> tuple[float, float]:
    """An interval for the noncentrality λ behind the statistic `x`, whose p-value is `p`.

    Equal tails would hold 0 for some tests that reject, as the test spends all of α on one side.
    So the upper tail gets α(1 + e^−λ)/2 and the lower tail the rest, which is still exact for
    every λ. A statistic below its null median counts as that median: the interval is never empty.
    """
    from scipy.special import chndtr, ncfdtr

    df, within = (law.df, math.inf) if isinstance(law, ChiSquare) else (law.between, law.within)
    scale, alpha = (1 if isinstance(law, ChiSquare) else df), 1 - level
    x = max(x, law.edge(0.5, UPPER)) if p >= alpha else x
    size = math.sqrt(x * scale)
    sd = math.hypot(1, size / math.sqrt(2 * within))

    def below(delta: float) -> float:
        if size > _FAR + math.sqrt(df):
            # The root of the numerator is then nearly normal, and Fisher's rule does the rest.
            mean = math.sqrt(delta * delta + df - 1)
            return student.upper_tail((mean - size * math.sqrt(1 - 0.5 / within)) / sd)
        chance = chndtr(x, df, delta**2) if within == math.inf else ncfdtr(df, within, delta**2, x)
        return 0.0 if math.isnan(chance) else float(chance)

    def excess(chance: float, spent: float) -> float:
        return math.sqrt(max(chance, 0)) - math.sqrt(spent)

    low = 0.0
    if p < alpha:
        own = law.tail(x, UPPER)
        start = alpha if own < alpha * 0.9999 else min(own * _scaling(alpha, p), (1 + own) / 2)
        low = root(
            lambda d: excess(1 - below(d), alpha / 2 + (start - alpha / 2) * math.exp(-d * d)),
            0.0,
            size + sd,
        )
    high = (
        root_outward(
            lambda d: excess(below(d), -alpha / 2 * math.expm1(-d * d)), size, 2.5 * sd, math.inf
        )
        if below(size) > alpha / 2
        else size
    )
    return low * low, high * high
