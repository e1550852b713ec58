"""The default intervals for a mean, a paired difference and a difference of separate means.

Right-or-wrong scores get a score interval. Other scores get t with a correction for skewness. Where
most of those tie, as near a ceiling or between two similar models, the few that do not say little
about the spread, so the score interval stands guard beside t.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nofluke.inference import proportion, student
from nofluke.inference.evidence import UNBOUNDED, UPPER, Evidence, Rescaled, Widest
from nofluke.inference.moments import Mean
from nofluke.inference.roots import root_outward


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
    if two_valued and {low, high} <= {0, 100} and high:
        return Scale(0.0, 100.0, True, (0.0, 100.0))
    share = 0 <= low <= high <= 1 and limits == UNBOUNDED
    if share and high == 1:
        return Scale(0.0, 1.0, False, proportion.UNIT)
    if high in range(3, 11) and low in range(1, int(high) + 1) and min(m.n for m in answers) >= 10:
        # Ratings, whose lowest grades a small sample of a good model easily misses.
        return Scale(1.0, high, False, limits)
    # Right and wrong under other names, such as −1 and 1. A few values can coincide by chance.
    if two_valued and low < high and min(mean.n for mean in answers) >= 10:
        return Scale(low, high, True, (low, high))
    return Scale(low, high, False, proportion.UNIT if share else limits)


@dataclass(frozen=True, kw_only=True)
class SkewedStudent(Evidence):
    """Student's t, extended on the side of the long tail by the Cornish–Fisher expansion.

    With γ the skewness of the mean, the quantile t becomes t + γ(2t² + 1)/6 + 5γ²t(4t² − 1)/72. On
    skewed scores this covers as well as Hall's (1992) transformation, and is narrower. The short
    side keeps t's bound: a sample's skewness is often an accident of heavy tails.
    """

    skew: float

    def tail(self, null: float, side: int) -> float:
        t = reach = side * (null - self.value) / self.se
        if self._reach(t, side) > reach:
            t = root_outward(lambda t: self._reach(t, side) - reach, t, 1.0, -math.inf)
        return student.upper_tail(t, self.df)

    def bound(self, tail: float, side: int) -> float:
        return self.value + side * self.se * self._reach(student.critical(tail, self.df), side)

    def _reach(self, t: float, side: int) -> float:
        skew = min(max(side * self.skew, 0), 1)
        if not skew or math.isinf(t):
            return t
        return t + max(skew * (2 * t * t + 1) / 6 + 5 * skew * skew * t * (4 * t * t - 1) / 72, 0)


@dataclass(frozen=True, kw_only=True)
class Unseen(Evidence):
    """The least that `n` values leave open: a share q of others goes unseen with chance (1 − q)ⁿ.

    `reach` is how far below and above the mean those others may lie. With twice the mean, the
    p-value at 0 of `n` equal values is that of the sign-flip test.
    """

    n: float
    reach: tuple[float, float]

    def tail(self, null: float, side: int) -> float:
        gap, reach = side * (null - self.value), self.reach[side == UPPER]
        return 1.0 if gap <= 0 else float(max(1 - gap / reach, 0) ** self.n) if reach else 0.0

    def bound(self, tail: float, side: int) -> float:
        return self.value - side * self.reach[side == UPPER] * (math.pow(tail, 1 / self.n) - 1)


def constant(value: float, n: float, reach: float, limits: tuple[float, float]) -> Evidence:
    method = "bound on unseen values"
    both = (reach or 1.0,) * 2
    return Unseen(value=value, se=0.0, method=method, limits=limits, n=n, reach=both)


def _unseen(mean: Mean, low: float, high: float) -> Evidence:
    """The guard against rare items at an extreme, which many mild ones would otherwise mask."""
    reach = mean.value - low, high - mean.value
    # A quarter more items makes the bound as sharp as a mid-p one.
    return Unseen(value=mean.value, se=0.0, method="", n=1.25 * mean.n, reach=reach)


def one_mean(mean: Mean, scale: Scale) -> Evidence:
    """The evidence on one model's mean score."""
    if is_count(mean, scale):
        return on_scale(proportion.wilson(successes(mean, scale), mean.n), scale.low, scale.span)
    if not scale.binary and mean.least == mean.most:
        return constant(mean.value, mean.units, scale.span or 2 * abs(mean.value), scale.limits)
    least, most = scale.limits
    if _is_tied(mean) and mean.ties >= 10:
        # Scores that pile up at an end have met a ceiling or a floor.
        least, most = (least, scale.high) if mean.usual == scale.high else (least, most)
        least = scale.low if mean.usual == scale.low else least
    parts = [] if scale.binary else _student(mean, (least, most))
    if scale.binary or _is_tied(mean):
        counted = proportion.wilson(*_effective_count(mean, scale))
        parts.append(on_scale(counted, scale.low, scale.span))
        parts.append(_unseen(mean, scale.low, scale.high))
    return _together(mean, parts, (least, most))


def paired_means(difference: Mean, scale: Scale) -> Evidence:
    """The evidence on the mean of per-item differences."""
    d, limits = difference, scale.difference_limits
    if is_count(d, scale):
        return on_scale(proportion.tango(*changes(d, scale), d.n), 0, scale.span)
    if not scale.binary and d.least == d.most:
        return constant(d.value, d.units, 2 * abs(d.value) or scale.span, limits)
    parts = [] if scale.binary else _student(d, limits)
    if scale.binary or _is_tied(d):
        span = scale.span if scale.binary else max(d.most, -d.least)
        size, net = d.magnitude / span, d.value / span
        n, df = _effective_size(d, size - net * net, span, scale)
        wins, losses = n * max(size + net, 0) / 2, n * max(size - net, 0) / 2
        counted = proportion.tango(wins, losses, n, df, proportion.QUARTER_COUNT * min(n / d.n, 1))
        # The largest of a few differences understates the largest that there can be.
        extreme = min(2 * span, scale.span)
        parts += [on_scale(counted, 0, span), _unseen(d, -extreme, extreme)]
    return _together(d, parts, limits)


def separate_means(first: Mean, second: Mean, scale: Scale) -> Evidence:
    """The evidence on first − second, from independent samples."""
    d, limits = separate_difference(first, second), scale.difference_limits
    if is_count(first, scale) and is_count(second, scale):
        counts = successes(first, scale), first.n, successes(second, scale), second.n
        return on_scale(proportion.miettinen_nurminen(*counts), 0, scale.span)
    if not scale.binary and first.least == first.most and second.least == second.most:
        reach = 2 * (abs(d.value) or abs(first.value))
        return constant(d.value, min(first.units, second.units), reach, limits)
    parts = [] if scale.binary else _student(d, limits, "Welch's t")
    if scale.binary or ((_is_tied(first) or _is_tied(second)) and math.isfinite(scale.span)):
        (k1, n1, df1), (k2, n2, df2) = (_effective_count(m, scale) for m in (first, second))
        df = student.satterthwaite([(1 / n1, df1), (1 / n2, df2)])
        parts.append(on_scale(proportion.miettinen_nurminen(k1, n1, k2, n2, df), 0, scale.span))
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


def is_count(mean: Mean, scale: Scale) -> bool:
    """Whether the mean is a plain count of independent right-or-wrong items."""
    return scale.binary and scale.repeats == 1 and mean.errors is None and mean.ends > 0


def _is_tied(mean: Mean) -> bool:
    return 2 * mean.ties >= max(mean.n, 3) or mean.variance == 0


def _student(mean: Mean, limits: tuple[float, float], name: str = "t") -> list[Evidence]:
    if not mean.variance:
        return []
    method = f"{name} interval" + " with a skewness correction" * bool(mean.skew)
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
    quiet_share = (mean.quiet + 0.5) / (mean.quiet + 0.5 + mean.informative)
    doubt = quiet_share / (1 + mean.informative) ** 2
    variance = (1 - doubt) * mean.variance / span**2 + doubt * extreme / mean.units
    most = mean.n * scale.repeats if scale.binary else math.inf
    return min(extreme / variance, most), mean.df


def on_scale(inner: Evidence, origin: float, span: float) -> Evidence:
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
