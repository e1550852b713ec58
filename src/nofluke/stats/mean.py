"""The default intervals for a mean, a paired difference and a difference of separate means.

Right-or-wrong scores get a score interval. Other scores get t with a correction for skewness. Where
most of those tie, as near a ceiling or between two similar models, the few that do not say little
about the spread, so the score interval stands guard beside t.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.stats import proportion, student
from nofluke.stats.evidence import UNBOUNDED, Evidence, Rescaled, Widest
from nofluke.stats.moments import Mean


class Scale(NamedTuple):
    """What kind of numbers the scores are, judged from all models together.

    Attributes:
        low: The worst score that an unseen item is taken to have.
        high: The best.
        binary: Whether every answer scores `low` or `high`.
        limits: The range that bounds must stay in.
        repeats: The number of answers behind each item's score.
    """

    low: float
    high: float
    binary: bool
    limits: tuple[float, float]
    repeats: float = 1.0

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def difference_limits(self) -> tuple[float, float]:
        return self.limits[0] - self.limits[1], self.limits[1] - self.limits[0]


def scale_of(answers: Sequence[Mean], limits: tuple[float, float] = UNBOUNDED) -> Scale:
    """The Scale of these answers, for a metric with these limits."""
    low, high = min(mean.least for mean in answers), max(mean.most for mean in answers)
    two_valued = all(m.ends == m.n and {m.least, m.most} <= {low, high} for m in answers)
    if two_valued and {low, high} <= {0, 1} and limits[1] >= 1:
        return Scale(0.0, 1.0, True, proportion.UNIT)
    share = 0 <= low <= high <= 1 and limits == UNBOUNDED
    if share and high == 1:
        return Scale(0.0, 1.0, False, proportion.UNIT)
    # Right and wrong under other names, such as 0 and 100. A few values can coincide by chance.
    if two_valued and low < high and min(mean.n for mean in answers) >= 10:
        return Scale(low, high, True, (low, high))
    return Scale(low, high, False, proportion.UNIT if share else limits)


@dataclass(frozen=True, kw_only=True)
class SkewedStudent(Evidence):
    """Student's t, extended on the side of the long tail by Hall's (1992) transformation.

    With γ the skewness of the mean, g(T) = T + γT²/3 + γ²T³/27 + γ/6 has no skew to first order.
    The short side keeps t's bound: a sample's skewness is often an accident of heavy tails.
    """

    skew: float

    def tail(self, null: float, side: int) -> float:
        t, skew = side * (null - self.value) / self.se, -side * self.skew
        hall = t * (1 + skew * t / 3 * (1 + skew * t / 9)) + skew / 6
        return student.upper_tail(min(t, hall), self.df)

    def bound(self, tail: float, side: int) -> float:
        t, skew = student.critical(tail, self.df), -side * self.skew
        c = math.cbrt(1 + skew * (t - skew / 6))
        return self.value + side * self.se * max(t, 3 * (t - skew / 6) / (c * c + c + 1))


@dataclass(frozen=True, kw_only=True)
class Constant(Evidence):
    """For `n` equal values. A share q of others, `reach` away, goes unseen with chance (1 − q)ⁿ.

    With a reach of twice the value, the p-value at 0 is that of the sign-flip test.
    """

    n: float
    reach: float

    def tail(self, null: float, side: int) -> float:
        share = min(max(side * (null - self.value) / self.reach, 0), 1)
        return float(max(1 - share, 0) ** self.n)

    def bound(self, tail: float, side: int) -> float:
        return self.value - side * self.reach * math.expm1(math.log(tail) / self.n)


def constant(value: float, n: float, reach: float, limits: tuple[float, float]) -> Evidence:
    method = "bound on unseen values"
    return Constant(value=value, se=0.0, method=method, limits=limits, n=n, reach=reach or 1.0)


def one_mean(mean: Mean, scale: Scale) -> Evidence:
    """The evidence on one model's mean score."""
    if _is_count(mean, scale):
        return _on_scale(proportion.wilson(successes(mean, scale), mean.n), scale.low, scale.span)
    if not scale.binary and mean.least == mean.most:
        return constant(mean.value, mean.units, scale.span or 2 * abs(mean.value), scale.limits)
    parts = [] if scale.binary else _student(mean, scale.limits)
    if scale.binary or _is_tied(mean):
        counted = proportion.wilson(*_effective_count(mean, scale))
        parts.append(_on_scale(counted, scale.low, scale.span))
    return _together(mean, parts, scale.limits)


def paired_means(difference: Mean, scale: Scale) -> Evidence:
    """The evidence on the mean of per-item differences."""
    d, limits = difference, scale.difference_limits
    if _is_count(d, scale):
        return _on_scale(proportion.tango(*changes(d, scale), d.n), 0, scale.span)
    if not scale.binary and d.least == d.most:
        return constant(d.value, d.units, 2 * abs(d.value) or scale.span, limits)
    parts = [] if scale.binary else _student(d, limits)
    if scale.binary or _is_tied(d):
        span = scale.span if scale.binary else max(d.most, -d.least)
        size, net = d.magnitude / span, d.value / span
        n, df = _effective_size(d, size - net * net, span, scale)
        counted = proportion.tango(n * max(size + net, 0) / 2, n * max(size - net, 0) / 2, n, df)
        parts.append(_on_scale(counted, 0, span))
    return _together(d, parts, limits)


def separate_means(first: Mean, second: Mean, scale: Scale) -> Evidence:
    """The evidence on first − second, from independent samples."""
    d, limits = separate_difference(first, second), scale.difference_limits
    if _is_count(first, scale) and _is_count(second, scale):
        counts = successes(first, scale), first.n, successes(second, scale), second.n
        return _on_scale(proportion.miettinen_nurminen(*counts), 0, scale.span)
    if not scale.binary and first.least == first.most and second.least == second.most:
        reach = 2 * (abs(d.value) or abs(first.value))
        return constant(d.value, min(first.units, second.units), reach, limits)
    parts = [] if scale.binary else _student(d, limits, "Welch's t")
    if scale.binary or ((_is_tied(first) or _is_tied(second)) and math.isfinite(scale.span)):
        (k1, n1, df1), (k2, n2, df2) = (_effective_count(m, scale) for m in (first, second))
        df = student.satterthwaite([(1 / n1, df1), (1 / n2, df2)])
        parts.append(_on_scale(proportion.miettinen_nurminen(k1, n1, k2, n2, df), 0, scale.span))
    return _together(d, parts, limits)


def separate_difference(first: Mean, second: Mean) -> Mean:
    """First − second, with Welch's degrees of freedom."""
    variance = first.variance + second.variance
    shares = [(mean.variance / variance) ** 1.5 if variance else 0 for mean in (first, second)]
    return Mean(
        value=first.value - second.value,
        variance=variance,
        df=student.satterthwaite([(first.variance, first.df), (second.variance, second.df)]),
        n=first.n + second.n,
        skew=first.skew * shares[0] - second.skew * shares[1],
    )


def successes(mean: Mean, scale: Scale) -> int:
    return round(mean.n * (mean.value - scale.low) / scale.span)


def changes(difference: Mean, scale: Scale) -> tuple[int, int]:
    """The wins and losses among paired right-or-wrong scores."""
    half = difference.n / (2 * scale.span)
    size, net = difference.magnitude, difference.value
    return round(half * (size + net)), round(half * (size - net))


def _is_count(mean: Mean, scale: Scale) -> bool:
    """Whether the mean is a plain count of independent right-or-wrong items."""
    return scale.binary and scale.repeats == 1 and mean.errors is None and mean.ends > 0


def _is_tied(mean: Mean) -> bool:
    return 2 * mean.ties >= mean.n or mean.variance == 0


def _student(mean: Mean, limits: tuple[float, float], name: str = "t") -> list[Evidence]:
    if not mean.variance:
        return []
    method = f"{name} interval" + " with Hall's skewness correction" * bool(mean.skew)
    se = math.sqrt(mean.variance)
    return [
        SkewedStudent(
            value=mean.value, se=se, method=method, limits=limits, df=mean.df, skew=mean.skew
        )
    ]


def _effective_count(mean: Mean, scale: Scale) -> tuple[float, float, float]:
    """The successes, trials and degrees of freedom of a binomial count as precise as `mean`."""
    p = min(max((mean.value - scale.low) / scale.span, 0), 1)
    n, df = _effective_size(mean, p * (1 - p), scale.span, scale)
    return p * n, n, df


def _effective_size(mean: Mean, extreme: float, span: float, scale: Scale) -> tuple[float, float]:
    """The number of independent all-or-nothing items that would be as precise, and its df.

    This is Korn and Graubard's (1998) effective sample size; `extreme` is the variance of one such
    item. When few clusters show anything, the variance says little of how alike a cluster's items
    are, so it is drawn toward the worst case, in which a cluster is one observation.
    """
    if extreme <= 0 or not mean.informative:
        return mean.units, math.inf
    doubt = 1 / (1 + mean.informative) ** 2
    variance = (1 - doubt) * mean.variance / span**2 + doubt * extreme / mean.units
    most = mean.n * scale.repeats if scale.binary else math.inf
    return min(extreme / variance, most), mean.df


def _on_scale(inner: Evidence, origin: float, span: float) -> Evidence:
    if origin == 0 and span == 1:
        return inner
    least, most = inner.limits
    return Rescaled(
        value=origin + span * inner.value,
        se=span * inner.se,
        method=inner.method,
        limits=(origin + span * least, origin + span * most),
        df=inner.df,
        inner=inner,
        origin=origin,
        scale=span,
    )


def _together(mean: Mean, parts: list[Evidence], limits: tuple[float, float]) -> Evidence:
    first = parts[0]
    if isinstance(first, SkewedStudent):
        if len(parts) == 1:
            return first
        method = first.method + " and a score bound for ties"
    else:
        method = first.method.split(" with ")[0] + " on the effective sample size"
    se = math.sqrt(mean.variance)
    return Widest(
        value=mean.value, se=se, method=method, limits=limits, df=mean.df, parts=tuple(parts)
    )
