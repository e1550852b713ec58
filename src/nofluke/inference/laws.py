"""Null distributions: the p-value, the rejection regions and the picture come from one object."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from nofluke.arrays import Array, Floats
from nofluke.inference import student
from nofluke.inference.evidence import LOWER, SMALLEST_P, UPPER, Evidence
from nofluke.results.hypothesis import NullDistribution


class Law(ABC):
    """The distribution of a statistic under the null hypothesis."""

    discrete: ClassVar[bool] = False

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def _p(self, x: float, alternative: str) -> float: ...

    @abstractmethod
    def regions(self, alpha: float, alternative: str) -> tuple[float, float]:
        """The values from which the statistic rejects, downward and upward."""

    @abstractmethod
    def curve(self) -> tuple[Floats, Floats]:
        """Points, and the density or probability at each."""

    def p_value(self, x: float, alternative: str) -> float:
        return min(max(float(self._p(x, alternative)), SMALLEST_P), 1.0)

    def distribution(self, level: float, alternative: str) -> NullDistribution:
        low, high = self.regions(1 - level, alternative)
        return NullDistribution(
            name=self.name, low=low, high=high, curve=self.curve, discrete=self.discrete
        )


class Continuous(Law):
    """A law whose two-sided test has equal tails."""

    @property
    def long_side(self) -> int:
        return LOWER

    @abstractmethod
    def tail(self, x: float, side: int) -> float:
        """The probability beyond `x` on the LOWER or UPPER side."""

    @abstractmethod
    def edge(self, tail: float, side: int) -> float:
        """The inverse of `tail`."""

    def _p(self, x: float, alternative: str) -> float:
        if alternative == "two-sided":
            return 2 * min(self.tail(x, LOWER), self.tail(x, UPPER))
        return self.tail(x, UPPER if alternative == "greater" else LOWER)

    def regions(self, alpha: float, alternative: str) -> tuple[float, float]:
        tail = alpha / 2 if alternative == "two-sided" else alpha
        low = -math.inf if alternative == "greater" else self.edge(tail, LOWER)
        return low, math.inf if alternative == "less" else self.edge(tail, UPPER)

    def curve(self) -> tuple[Floats, Floats]:
        # A heavy tail is cut short, or the body would be a spike.
        middle = self.edge(0.5, UPPER)
        low, high = (
            side
            * min(side * self.edge(2e-4, side), side * (3 * self.edge(0.02, side) - 2 * middle))
            for side in (LOWER, UPPER)
        )
        x, step = np.linspace(low, high, 301, retstep=True)
        return x[1:] - step / 2, np.abs(np.diff([self.tail(at, self.long_side) for at in x])) / step


@dataclass(frozen=True)
class T(Continuous):
    """Student's t about `centre` in units of `scale`; normal with the default `df`."""

    df: float = math.inf
    centre: float = 0.0
    scale: float = 1.0
    continuity: float = 0.0

    @property
    def name(self) -> str:
        return "normal" if self.df == math.inf else "t"

    def tail(self, x: float, side: int) -> float:
        gap = side * (x - self.centre) - self.continuity
        return student.upper_tail(gap / self.scale, self.df)

    def edge(self, tail: float, side: int) -> float:
        reach = student.critical(tail, self.df) * self.scale + self.continuity
        return self.centre + side * reach


@dataclass(frozen=True)
class Pivot(Continuous):
    """The law of (value − truth) / se that the bounds of some evidence imply."""

    evidence: Evidence
    name: ClassVar[str] = "t"

    @property
    def df(self) -> float:
        return self.evidence.df

    @property
    def long_side(self) -> int:
        return max(LOWER, UPPER, key=lambda side: side * self.edge(0.02, side))

    def tail(self, x: float, side: int) -> float:
        return self.evidence.tail(self.evidence.value - x * self.evidence.se, -side)

    def edge(self, tail: float, side: int) -> float:
        return (self.evidence.value - self.evidence.bound(tail, -side)) / self.evidence.se


@dataclass(frozen=True)
class ChiSquare(Continuous):
    df: float
    name: ClassVar[str] = "chi-square"

    def tail(self, x: float, side: int) -> float:
        from scipy.special import chdtr, chdtrc

        return float((chdtrc if side == UPPER else chdtr)(self.df, x))

    def edge(self, tail: float, side: int) -> float:
        from scipy.special import gammainccinv, gammaincinv

        return 2 * float((gammainccinv if side == UPPER else gammaincinv)(self.df / 2, tail))


@dataclass(frozen=True)
class F(Continuous):
    between: float
    within: float
    scale: float = 1.0
    name: ClassVar[str] = "F"

    def tail(self, x: float, side: int) -> float:
        from scipy.special import fdtr, fdtrc

        return float((fdtrc if side == UPPER else fdtr)(self.between, self.within, x / self.scale))

    def edge(self, tail: float, side: int) -> float:
        from scipy.special import fdtri

        if side == UPPER:
            return self.scale / float(fdtri(self.within, self.between, tail))
        return self.scale * float(fdtri(self.between, self.within, tail))


@dataclass(frozen=True, eq=False)
class Discrete(Law):
    """A law on rising `values`, with probabilities in proportion to `weights`.

    The two-sided p-value adds up the values at least as far from `centre` as the one observed, or,
    without a centre, those that are no more likely. With `mid`, the observed ones count half.
    """

    values: Array
    weights: Array
    centre: float | None = None
    mid: bool = False
    label: str = "exact"
    discrete: ClassVar[bool] = True

    @property
    def name(self) -> str:
        return self.label

    @cached_property
    def _chances(self) -> Floats:
        return np.asarray(self.weights / self.weights.sum(), dtype=float)

    def _p_values(self, alternative: str) -> Floats:
        """The p-value of every value."""
        if alternative == "two-sided":
            return self._two_sided
        order = slice(None, None, -1 if alternative == "greater" else 1)
        return np.cumsum(self._chances[order])[order] - self.mid * self._chances / 2

    @cached_property
    def _two_sided(self) -> Floats:
        if self.centre is None:
            usual, slack = self._chances, 1e-9 * self._chances
        else:
            usual = -np.abs(self.values - self.centre)
            slack = -1e-12 * usual
        rising = np.argsort(usual, kind="stable")
        sums = np.concatenate(([0], np.cumsum(self._chances[rising])))
        p = sums[np.searchsorted(usual[rising], usual + slack, "right")]
        return (p + sums[np.searchsorted(usual[rising], usual - slack)]) / 2 if self.mid else p

    def _p(self, x: float, alternative: str) -> float:
        at = int(np.searchsorted(self.values, x - 1e-10 * abs(x) - 1e-12))
        return float(self._p_values(alternative)[min(at, len(self.values) - 1)])

    def regions(self, alpha: float, alternative: str) -> tuple[float, float]:
        p = self._p_values(alternative)
        kept = np.flatnonzero(p >= min(alpha, p.max()))
        padded = np.concatenate(([-np.inf], self.values, [np.inf]))
        return float(padded[kept[0]]), float(padded[kept[-1] + 2])

    def curve(self) -> tuple[Floats, Floats]:
        seen = self._chances > 1e-6 * self._chances.max()
        return self.values[seen].astype(float), self._chances[seen]


def tallied(
    values: Array, weights: Array | None = None, centre: float | None = None, label: str = "exact"
) -> Discrete:
    """The law of these outcomes. Those that differ only by rounding are one value."""
    order = np.argsort(values)
    values = values[order]
    first = np.flatnonzero(np.diff(values, prepend=-np.inf) > 1e-11 * np.abs(values) + 1e-13)
    each = np.ones(len(values)) if weights is None else weights[order]
    return Discrete(values[first], np.add.reduceat(each, first), centre, label=label)


def _window(mean: float, variance: float, least: int, most: int, seen: float) -> Floats:
    """The counts that can matter to the p-value of the count `seen`."""
    sd = math.sqrt(variance)
    reach = min(1.1 * abs(seen - mean) + 10 * sd, 40 * sd) + 200
    return np.arange(max(least, int(mean - reach)), min(most, int(mean + reach)) + 1, dtype=float)


def _from_ratios(k: Floats, ratios: Floats, *, mid: bool = False) -> Discrete:
    logs = np.concatenate(([0], np.cumsum(np.log(ratios))))
    return Discrete(k, np.exp(logs - logs.max()), mid=mid)


def binomial(n: int, p: float, seen: float = math.inf, *, mid: bool = False) -> Discrete:
    k = _window(n * p, n * p * (1 - p), 0, n, seen)
    return _from_ratios(k, (n + 1 - k[1:]) / k[1:] * (p / (1 - p)), mid=mid)


def hypergeometric(drawn: int, marked: int, total: int, seen: float = math.inf) -> Discrete:
    """The law of the number of marked items among those drawn without replacement."""
    share, others = marked / total, total - marked - drawn
    variance = drawn * share * (1 - share) * (1 - drawn / total)
    k = _window(drawn * share, variance, max(0, -others), min(drawn, marked), seen)
    j = k[1:]
    return _from_ratios(k, (marked + 1 - j) / j * (drawn + 1 - j) / (others + j))
