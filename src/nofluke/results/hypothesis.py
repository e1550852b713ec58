"""A test of one hypothesis, with the size of the effect."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import field

from nofluke.arrays import Floats
from nofluke.options import Alternative
from nofluke.results.base import Frozen, Result, bulky
from nofluke.results.estimate import Estimate


class NullDistribution(Frozen):
    """How the statistic varies when the null hypothesis holds. It has `curve` or `draws`.

    Attributes:
        name: Such as "t", "chi-square", "exact" or "permutation".
        low: Values of the statistic from here down reject. −∞ if none do.
        high: Values from here up reject. ∞ if none do.
        curve: Computes points x and the density there, or the probability if `discrete`.
        discrete: Whether the statistic takes only the values x.
        draws: The statistic on each resample.
    """

    name: str
    low: float = -math.inf
    high: float = math.inf
    curve: Callable[[], tuple[Floats, Floats]] | None = bulky(default=None)
    discrete: bool = False
    draws: Floats | None = bulky(default=None)


class Cells(Frozen):
    """A table of counts beside what the null hypothesis expects. Goodness of fit has one row."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    observed: Floats = field(compare=False)
    expected: Floats = field(compare=False)


class Limits(Frozen):
    """One group on an analysis-of-means chart.

    Attributes:
        name: The group.
        value: Its proportion.
        centre: The proportion over all groups.
        low: The lower decision limit.
        high: The upper decision limit.
        flagged: Whether `value` lies outside the limits.
    """

    name: str
    value: float
    centre: float
    low: float
    high: float
    flagged: bool


class HypothesisTest(Result, kind="hypothesis"):
    """Whether the data contradict a null hypothesis, and by how much.

    Attributes:
        null_hypothesis: In words, as a clause: "the mean of x is 47".
        alternative_hypothesis: The same for what a rejection shows.
        finding: What a two-sided rejection shows, with its direction, where it has one.
        alternative: The side or sides that were tested.
        level: The confidence level. The test rejects when `p_value` is below 1 − level.
        null: The value of `estimate` under the null hypothesis.
        symbol: The statistic's usual letter.
        statistic: The test statistic.
        df: Its degrees of freedom: a number, a pair for F, or None.
        p_value: The chance of a statistic this extreme under the null hypothesis.
        critical: Where the rejection regions begin, in rising order: one value for each.
        reject: Whether the null hypothesis is rejected.
        estimate: The quantity under test. With one or two samples, its interval excludes `null`
            exactly when the test rejects. With more, it is `effect`.
        effect: A standardised effect size, such as Cohen's d.
        groups: The quantity in each sample, when there are several.
        distribution: The null distribution of the statistic.
        cells: Observed and expected counts, for a test of a table.
        limits: Each group's decision limits, for an analysis of means.
        covariance: The sample covariance (n − 1), for a correlation.
        points: The two variables, for a correlation.
        variables: Their names.
        rng: The seed, if the test made random draws and it was a number.
        sources: The files that were read.
    """

    null_hypothesis: str
    alternative_hypothesis: str
    finding: str | None = None
    alternative: Alternative = "two-sided"
    level: float
    null: float | None = None
    symbol: str
    statistic: float
    df: float | tuple[float, float] | None = None
    p_value: float
    critical: tuple[float, ...] = field(init=False)
    reject: bool = field(init=False)
    estimate: Estimate
    effect: Estimate | None = None
    groups: tuple[Estimate, ...] = ()
    distribution: NullDistribution
    cells: Cells | None = None
    limits: tuple[Limits, ...] = ()
    covariance: float | None = None
    points: tuple[Floats, Floats] | None = bulky(default=None)
    variables: tuple[str, ...] = ()
    rng: int | None = None
    sources: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        edges = (self.distribution.low, self.distribution.high)
        object.__setattr__(self, "critical", tuple(float(x) for x in edges if math.isfinite(x)))
        object.__setattr__(self, "reject", bool(self.p_value < 1 - self.level))

    @property
    def flagged(self) -> tuple[str, ...]:
        """The groups outside their limits in an analysis of means."""
        return tuple(group.name for group in self.limits if group.flagged)
