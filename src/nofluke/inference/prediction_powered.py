"""Prediction-powered inference: a judge's mean on all items, plus its error on the labelled ones.

The estimate is mean(λ·judge) + mean(human − λ·judge), which is unbiased for any fixed λ if the
labelled items are a random part of all. λ is the regression slope, as in PPI++ (Angelopoulos, Duchi
and Zrnic 2023). A good judge errs rarely, so a few labels may show no error at all: the second mean
therefore gets a score interval, which allows for errors not yet seen.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats, Ints, dot
from nofluke.data.dataset import Groups, Sample
from nofluke.inference import student
from nofluke.inference.covariance import Sampling
from nofluke.inference.evidence import UPPER, Evidence, Student, Sum, between
from nofluke.inference.moments import Moments, mean_of
from nofluke.inference.roots import root
from nofluke.results.records import Method

# With fewer labels than this, a slope is mostly noise.
FEWEST_FOR_SLOPE = 10
# Labels with up to this many values are grades, such as 0 to 10.
MOST_GRADES = 11
_METHOD = Method("prediction-powered score interval", "angelopoulos2023")


class Scale(NamedTuple):
    """The worst and the best label, whether there are no others, and the range of their mean."""

    low: float
    high: float
    binary: bool
    limits: tuple[float, float]

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def difference_limits(self) -> tuple[float, float]:
        return between(self.limits)


def _sampling(x: Floats, cluster: Ints | None) -> Sampling:
    groups = None if cluster is None else Groups(cluster, [""] * (int(cluster.max()) + 1))
    return Sampling(Sample(name="", values={"score": x}, cluster=groups))


class Judged(NamedTuple):
    """One model's scores, or the differences between two.

    Attributes:
        judge: The judge's score for every item.
        labelled: The items that have a human label.
        human: Those labels.
        cluster: Every item's cluster, if there are any.
    """

    judge: Floats
    labelled: Ints
    human: Floats
    cluster: Ints | None


@dataclass(frozen=True, kw_only=True)
class BoundedScore(Evidence):
    """The score interval for a mean of bounded values, with no model for their distribution.

    The variance is that of the likeliest distribution with the null's mean, which tilts the
    observed one and may put mass at a bound. For 0/1 values it is Wilson's interval, and for their
    paired differences Tango's.

    Attributes:
        residuals: The distinct values, less their mean.
        shares: How often each occurs.
        n: The effective sample size.
        reach: How far below and above the mean a value can lie.
    """

    residuals: Floats
    shares: Floats
    n: float
    reach: tuple[float, float]

    def bound(self, tail: float, side: int) -> float:
        t = student.critical(tail, self.df)
        side = side if t > 0 else -side
        reach, a = self.reach[side == UPPER], min(t * t / self.n, 1e100)
        if not (reach and a):
            return self.value
        x = self.residuals * (side / reach)

        def tilted(tilt: float) -> tuple[float, float]:
            weights = self.shares / (1 - tilt * x)
            weights /= weights.sum()
            mean = float(dot(weights, x))
            return mean, float(dot(weights, (x - mean) ** 2))

        def excess(tilt: float) -> float:
            mean, variance = tilted(tilt)
            return mean - math.sqrt(a * variance)

        fullest = 1 - 1e-12
        gap, variance = tilted(fullest)
        if gap * gap > a * variance > 0:
            gap = tilted(root(excess, 0.0, fullest))[0]
        elif gap < 1:
            # Moving mass to the bound makes the variance a quadratic in the mean.
            b = 2 + a * (1 - gap + variance / (1 - gap))
            gap = 1 - 2 / (b + math.sqrt(max(b * b - 4 * (1 + a), 0)))
        return self.value + side * reach * gap


def separate(first: Evidence, second: Evidence, limits: tuple[float, float]) -> Evidence:
    """The evidence on first − second, from separate test sets."""
    return Sum(
        value=first.value - second.value,
        se=math.hypot(first.se, second.se),
        method=Method("prediction-powered intervals, combined", "angelopoulos2023", "zou2008"),
        limits=limits,
        parts=((1, first), (-1, second)),
    )


def weight(scores: Judged) -> float:
    """λ: the slope of the human labels on the judge's scores, or 0 if that is not positive."""
    n, everywhere = len(scores.labelled), mean_of(scores.judge)
    if not FEWEST_FOR_SLOPE <= n < everywhere.n or not everywhere.variance:
        return 0.0
    judge = scores.judge[scores.labelled]
    # Labelled items that the judge happens to score alike would make the slope wild.
    spread = max(_covariance(judge, judge), everywhere.variance * everywhere.n / 2)
    return max(_covariance(judge, scores.human) / spread, 0.0)


def corrected(scores: Judged, slope: float, scale: Scale, *, differences: bool = False) -> Evidence:
    """The evidence on the mean human label. `scale` is that of one model's labels."""
    predicted, n = slope * scores.judge, len(scores.labelled)
    errors = scores.human - predicted[scores.labelled]
    everywhere = _sampling(predicted, scores.cluster)
    whole = everywhere.moments(predicted)
    if scores.cluster is None:
        codes, bias = None, mean_of(errors)
        overlap = _covariance(predicted[scores.labelled], errors) / whole.n
    else:
        used, codes = np.unique(scores.cluster[scores.labelled], return_inverse=True)
        labelled = _sampling(errors, codes)
        bias, parts_of_error = labelled.moments(errors), labelled.errors(errors)
        if labelled.cluster is None:
            parts_of_error = parts_of_error[np.argsort(codes)]
        overlap = math.fsum(everywhere.errors(predicted)[used] * parts_of_error)
    ends = (-scale.span, scale.span) if differences else (scale.low, scale.high)
    # The most that the judge could err by, either way.
    possible = predicted.max() + bias.value - ends[0], ends[1] - predicted.min() - bias.value
    correction = _correction(scores, errors, bias, codes, scale, possible)
    parts, variance = [(1, correction)], max(whole.variance + 2 * overlap, 0)
    if variance:
        parts.append((1, Student(value=0.0, se=math.sqrt(variance), method=_METHOD, df=whole.df)))
    least, most = scale.difference_limits if differences else scale.limits
    return Sum(
        value=min(max(whole.value + bias.value, least), most),
        se=math.sqrt(variance + bias.variance * (n - 1) / (n - 2)),
        method=_METHOD,
        limits=(least, most),
        parts=parts,
    )


def _correction(
    scores: Judged,
    errors: Floats,
    bias: Moments,
    cluster: Ints | None,
    scale: Scale,
    possible: tuple[float, float],
) -> Evidence:
    """The evidence on the judge's mean error."""
    values, counts = np.unique(errors, return_counts=True)
    residuals, n = values - bias.value, bias.n
    seen, largest = (-residuals[0], residuals[-1]), float(np.abs(residuals).max())
    agreed = np.count_nonzero(scores.human == scores.judge[scores.labelled])
    ties = np.unique(scores.human, return_counts=True)[1]
    # Where errors are all or nothing, the largest one seen understates the largest there can be.
    lumpy = len(ties) <= MOST_GRADES or 2 * max(agreed, ties.max()) >= n
    span = scale.span or abs(scale.high) or 1.0
    unseen = span if scale.binary else max(2 * largest, span / 2) if lumpy else largest
    limit = possible if scale.span else (unseen, unseen)
    low, high = (max(own, min(unseen, most), 0) for own, most in zip(seen, limit, strict=True))
    shares = counts / n
    effective, df = float(n), math.inf if lumpy else n - 2.0
    if cluster is not None:
        independent = float(dot(shares, residuals**2)) / (n - 1)
        # Few clusters with large errors say little of how alike a cluster's errors are.
        erring = len(np.unique(cluster[np.abs(errors - bias.value) > unseen / 4]))
        doubt = 1 / (1 + erring) ** 2
        inflation = max(bias.variance / independent, 1) if independent else 1.0
        effective, df = 1 / ((1 - doubt) * inflation / n + doubt / bias.units), bias.df
    return BoundedScore(
        value=bias.value,
        se=math.sqrt(bias.variance),
        method=_METHOD,
        df=df,
        residuals=residuals,
        shares=shares,
        # Fitting the slope both shrinks the residuals and adds an error of its own.
        n=effective * (n - 2 - (not scale.binary)) / n,
        reach=(low, high),
    )


def _covariance(x: Floats, y: Floats) -> float:
    """The same in any order of the items."""
    products = (x - mean_of(x).value) * (y - mean_of(y).value)
    return mean_of(products).value * len(x) / (len(x) - 1)
