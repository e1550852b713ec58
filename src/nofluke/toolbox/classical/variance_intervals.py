"""Intervals and tests for variances: the classics for normal data, and robust ones."""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.evidence import UPPER, Evidence
from nofluke.inference.laws import ChiSquare, Continuous, F, T
from nofluke.inference.roots import root, root_outward
from nofluke.inference.small_samples import LongTail
from nofluke.results.records import Method
from nofluke.toolbox.classical.pretests import not_normal
from nofluke.toolbox.moments import Spread, spread_of

# The logarithm of the largest factor between an estimate and its bound.
_FURTHEST = 200
_SOURCES = "bonett2006", "johnson1978", "satterthwaite1946"
FOR_SHAPES = " for unequal shapes", "zou2008", "bancroft1944"


@dataclass(frozen=True, kw_only=True)
class Variance(Evidence):
    """A variance or a ratio of two, whose `statistic` follows `law` when the null is the truth.

    As it stands, the statistic is `factor` · value / null, which is exact for normal data.
    """

    n: float
    law: Continuous = T()  # noqa: RUF009
    factor: float = 1.0
    limits: tuple[float, float] = (0.0, math.inf)

    def statistic(self, null: float) -> float:
        return self.factor * self.value / null

    def tail(self, null: float, side: int) -> float:
        return self.law.tail(self.statistic(null), -side)

    def bound(self, tail: float, side: int) -> float:
        return self.factor * self.value / self.law.edge(tail, -side)


def normal_variance(spread: Spread) -> Variance:
    value, df = spread.variance, spread.n - 1
    se, method = value * math.sqrt(2 / df), Method("chi-square interval")
    return Variance(value=value, se=se, method=method, law=ChiSquare(df), n=spread.n, factor=df)


def normal_ratio(first: Variance, second: Variance) -> Variance:
    ratio, law = first.value / second.value, F(first.n - 1, second.n - 1)
    se = ratio * math.hypot(first.se / first.value, second.se / second.value)
    return Variance(value=ratio, se=se, method=Method("F interval"), law=law, n=first.n + second.n)


def _log_variance(kurtosis: float, n: float) -> float:
    """The variance of log s²."""
    return (kurtosis - (n - 3) / n) / (n - 1)


@dataclass(frozen=True, kw_only=True)
class Bonett(Variance):
    """`long_tail` gives the quantile that takes the place of z in the upper bound."""

    kurtosis: float
    long_tail: LongTail

    def log_reach(self, z: float) -> float:
        """The log of the bound at the normal quantile z, over the value."""
        if abs(z) >= self.n:
            return math.copysign(_FURTHEST, z)
        c = self.n / (self.n - abs(z))
        quantile = self.long_tail.bound(student.upper_tail(z), UPPER) if z > 0 else z
        reach = math.log(c) + quantile * c * self.se / self.value
        return min(max(reach, -_FURTHEST), _FURTHEST)

    def statistic(self, null: float) -> float:
        gap = math.log(null) - math.log(self.value)
        return -root_outward(lambda z: self.log_reach(z) - gap, 0, 2, math.copysign(self.n, gap))

    def bound(self, tail: float, side: int) -> float:
        return self.value * math.exp(self.log_reach(side * student.critical(tail)))


def robust_variance(x: Floats, spread: Spread) -> Bonett:
    """Bonett (2006): log(c·s²) ± z·c·se, with c = n/(n − z) and the kurtosis about a trimmed mean.

    A variance is the mean of squared deviations, which have a long tail. So the upper bound takes
    t with the Cornish–Fisher terms for their skewness. As far as the values are not normal, t has
    the degrees of freedom that Satterthwaite's rule gives their standard error.
    """
    n, z = len(x), np.sort(x - spread.mean) / math.sqrt(spread.squares / spread.n)
    cut = min(int(n / (2 * math.sqrt(max(n - 4, 1)))), (n - 1) // 2)
    kurtosis = float(np.mean((z - z[cut : n - cut].mean()) ** 4))
    squares = spread_of(np.square(z).round(12))
    doubt = max((squares.kurtosis - 1) / (2 * n) - 1 / (n - 1), 0)
    df = 1 / (1 / (n - 1) + not_normal(spread) * doubt)
    method = Method("Bonett's interval with a skewness correction", *_SOURCES)
    return Bonett(
        value=spread.variance,
        se=spread.variance * math.sqrt(_log_variance(kurtosis, n)),
        method=method,
        n=n,
        kurtosis=kurtosis,
        long_tail=LongTail(value=0, se=1, df=df, skew=squares.skew, method=method),
    )


@dataclass(frozen=True, kw_only=True)
class _RobustRatio(Variance):
    first: Bonett
    second: Bonett
    weight: float

    def _z(self, gap: float) -> float:
        """Bonett's statistic for a null that the estimate is e^gap times."""
        a, b = self.first, self.second
        share = 1 / (1 + (b.n - 1) / (a.n - 1) * math.exp(min(-gap, _FURTHEST)))
        kurtosis = self.n * (a.kurtosis * share**2 / a.n + b.kurtosis * (1 - share) ** 2 / b.n)
        se = math.sqrt(_log_variance(kurtosis, a.n) + _log_variance(kurtosis, b.n))
        return gap / (se - (1 / a.n - 1 / b.n) * math.copysign(1, gap))

    def _apart(self, z: float) -> float:
        """The gap at which the samples' own intervals, added in squares, reach the null."""
        own = math.hypot(self.first.log_reach(-z), self.second.log_reach(z))
        return self.weight * math.copysign(own, z)

    def statistic(self, null: float) -> float:
        z = self._z(gap := math.log(self.value) - math.log(null))
        return root(lambda z: self._apart(z) - gap, 0, z) if self.weight else z

    def bound(self, tail: float, side: int) -> float:
        if not (z := -side * student.critical(tail)):
            return self.value
        gap = root_outward(lambda gap: self._z(gap) - z, 0, 0.3, math.copysign(_FURTHEST, z))
        return self.value * math.exp(-max(gap, self._apart(z), key=abs))


def robust_ratio(first: Bonett, second: Bonett, weight: float) -> Variance:
    """Bonett's (2006) test of two variances, with the kurtosis pooled under each null.

    The smaller sample's log s² is the more biased, which is allowed for to first order. Pooling
    needs samples of one shape. So by `weight`, the interval also reaches as far as the one that
    Zou and Donner (2008) make from the samples' own.
    """
    ratio, method = normal_ratio(first, second), Method("Bonett's interval", "bonett2006ratio")
    return _RobustRatio(
        value=ratio.value,
        se=ratio.se,
        method=method.plus(*FOR_SHAPES) if weight else method,
        n=ratio.n,
        first=first,
        second=second,
        weight=weight,
    )
