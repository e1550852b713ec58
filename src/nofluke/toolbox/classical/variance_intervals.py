"""Intervals and tests for variances: the classics for normal data, and robust ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.evidence import Evidence
from nofluke.inference.laws import ChiSquare, Continuous, F, T
from nofluke.inference.roots import root_outward
from nofluke.toolbox.moments import Spread, spread_of

# The logarithm of the largest factor between an estimate and its bound.
_FURTHEST = 200


@dataclass(frozen=True, kw_only=True)
class Variance(Evidence):
    """A variance or a ratio of two, whose `statistic` follows `law` when the null is the truth.

    As it stands, the statistic is `factor` · value / null, which is exact for normal data.
    """

    law: Continuous
    n: float
    factor: float = 1.0
    kurtosis: float = 3.0
    limits: tuple[float, float] = (0.0, math.inf)

    def statistic(self, null: float) -> float:
        return self.factor * self.value / null

    def tail(self, null: float, side: int) -> float:
        return self.law.tail(self.statistic(null), -side)

    def bound(self, tail: float, side: int) -> float:
        return self.factor * self.value / self.law.edge(tail, -side)


def normal_variance(spread: Spread) -> Variance:
    value, df = spread.variance, spread.n - 1
    se, method = value * math.sqrt(2 / df), "chi-square interval"
    return Variance(value=value, se=se, method=method, law=ChiSquare(df), n=spread.n, factor=df)


def normal_ratio(first: Variance, second: Variance) -> Variance:
    value, se = _ratio(first, second)
    law, n = F(first.n - 1, second.n - 1), first.n + second.n
    return Variance(value=value, se=se, method="F interval", law=law, n=n)


def _ratio(first: Variance, second: Variance) -> tuple[float, float]:
    ratio = first.value / second.value
    return ratio, ratio * math.hypot(first.se / first.value, second.se / second.value)


def _log_variance(kurtosis: float, n: float) -> float:
    """The variance of log s²."""
    return (kurtosis - (n - 3) / n) / (n - 1)


@dataclass(frozen=True, kw_only=True)
class _RobustVariance(Variance):
    """The log of the bound is z·`down` below that of the value, or z·`up` + z²·`bend` above."""

    down: float
    up: float
    bend: float

    def statistic(self, null: float) -> float:
        gap = math.log(self.value) - math.log(null)
        if gap >= 0:
            return gap / self.down
        return 2 * gap / (self.up + math.sqrt(self.up**2 - 4 * self.bend * gap))

    def bound(self, tail: float, side: int) -> float:
        z = side * student.critical(tail)
        reach = z * (self.up + self.bend * z if z > 0 else self.down)
        return self.value * math.exp(min(reach, _FURTHEST))


def robust_variance(x: Floats, spread: Spread) -> Variance:
    """log s² ± z·se, with Bonett's (2006) standard error from the kurtosis about a trimmed mean.

    A sample that misses a long tail understates both its variance and its kurtosis, so the upper
    bound of that interval is too low. It is extended by (2.25·γ² + 6·g²)·z²·se, where γ and g are
    the skewness of s² and of the mean. That vanishes as n grows; simulation set its constants.
    """
    n = len(x)
    cut = min(int(n / (2 * math.sqrt(max(n - 4, 1)))), (n - 1) // 2)
    z = x - spread.mean
    z /= math.sqrt(spread.squares / n)
    z.partition(cut)
    z[cut:].partition(n - 2 * cut - 1)
    centre, skewness = float(z[cut : n - cut].mean()), spread.skewness
    squares = spread_of(np.square(z, out=z))
    kurtosis = 1 + squares.squares / n - 4 * centre * skewness + 6 * centre**2 + centre**4
    skew = squares.skewness**2 / n if squares.squares > 1e-12 * n else 0.0
    se = math.sqrt(_log_variance(kurtosis, n))
    wide = se * n / (n - 2)
    return _RobustVariance(
        value=spread.variance,
        se=spread.variance * se,
        method="kurtosis-adjusted interval",
        law=T(),
        n=n,
        kurtosis=kurtosis,
        down=wide,
        up=wide + 1 / n,
        bend=(2.25 * skew + 6 * skewness**2 / n) * wide,
    )


@dataclass(frozen=True, kw_only=True)
class _RobustRatio(Variance):
    first: Variance
    second: Variance

    def _z(self, gap: float) -> float:
        """The statistic for a null that the estimate is e^gap times."""
        a, b = self.first, self.second
        share = 1 / (1 + (b.n - 1) / (a.n - 1) * math.exp(min(-gap, _FURTHEST)))
        kurtosis = self.n * (a.kurtosis * share**2 / a.n + b.kurtosis * (1 - share) ** 2 / b.n)
        se = math.sqrt(_log_variance(kurtosis, a.n) + _log_variance(kurtosis, b.n))
        return gap / (se - (1 / a.n - 1 / b.n) * (1 if gap > 0 else -1))

    def statistic(self, null: float) -> float:
        return self._z(math.log(self.value) - math.log(null))

    def bound(self, tail: float, side: int) -> float:
        z = -side * student.critical(tail)
        gap = root_outward(lambda gap: self._z(gap) - z, 0, 0.3, math.copysign(_FURTHEST, z))
        return self.value * math.exp(-gap)


def robust_ratio(first: Variance, second: Variance) -> Variance:
    """Bonett's (2006) test of two variances, with the kurtosis pooled under each null.

    It holds for two populations of any one shape. The smaller sample's log s² is the more biased,
    which is allowed for to first order.
    """
    value, se = _ratio(first, second)
    method, n = "Bonett's interval", first.n + second.n
    return _RobustRatio(value=value, se=se, method=method, law=T(), n=n, first=first, second=second)


def bartlett(groups: Sequence[Spread]) -> tuple[float, float]:
    """Bartlett's (1937) statistic, and its ratio to log(arithmetic / geometric mean variance)."""
    df = sum(group.n - 1 for group in groups)
    pooled = sum(group.squares for group in groups) / df
    correction = 1 + (sum(1 / (group.n - 1) for group in groups) - 1 / df) / (3 * len(groups) - 3)
    total = math.fsum((group.n - 1) * math.log(pooled / group.variance) for group in groups)
    return max(total, 0) / correction, df / correction
