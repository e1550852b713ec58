"""Intervals for effect sizes."""

import math
from dataclasses import dataclass

from nofluke.inference import student
from nofluke.inference.agreement import scaling
from nofluke.inference.evidence import UPPER, Evidence
from nofluke.inference.laws import ChiSquare, F
from nofluke.inference.roots import root, root_outward

# Beyond this the noncentral series are slow, and a normal approximation is as good.
_FAR = 100.0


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
        start = alpha if own < alpha * 0.9999 else min(own * scaling(alpha, p), (1 + own) / 2)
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
