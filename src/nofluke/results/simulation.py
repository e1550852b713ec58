"""What happens over many samples from a population that is known."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from nofluke.arrays import Array, Floats, Ints
from nofluke.results.base import Frozen, Result, bulky

# The ready demonstrations, by every name that they answer to.
DEMONSTRATIONS = {
    name: names[0]
    for names in (
        ("large-numbers", "lln"),
        ("central-limit", "clt"),
        ("variance", "n-1"),
        ("coverage",),
        ("errors",),
        ("p-hacking",),
    )
    for name in names
}


class Sampling(Frozen):
    """The distribution of a statistic over samples of one size.

    Attributes:
        n: The size of each sample.
        mean: The statistic's average.
        bias: That average minus the true value. None if there is no true value.
        bias_se: The standard error that the simulation itself leaves in `mean` and `bias`.
        se: The statistic's standard deviation.
        mse: Its mean squared error, bias² + se². None if there is no true value.
        low: The lower end of the range that holds the share `level` of the samples.
        high: The upper end.
        values: The statistic on each sample.
    """

    n: int
    mean: float
    bias: float | None
    bias_se: float
    se: float
    mse: float | None
    low: float
    high: float
    values: Floats = bulky()


class Simulation(Result, kind="simulation"):
    """The sampling distribution of a statistic, at one sample size or several.

    `n`, `bias`, `se` and `mse` are numbers if one size was given, and tuples if a list was.

    Attributes:
        population: Where the samples came from.
        statistic: What was computed on each.
        truth: Its value in the population. None if it has none, as for the mean of a Cauchy.
        n: The sample size.
        bias: The statistic's average minus `truth`.
        se: Its standard error.
        mse: Its mean squared error.
        sizes: The whole distribution at each size.
        level: The share of the samples between each size's `low` and `high`.
        resamples: The number of samples of each size.
        rng: Their seed, if it was a number.
        sources: The files that were read.
    """

    population: str
    statistic: str
    truth: float | None
    n: Any
    bias: Any
    se: Any
    mse: Any
    sizes: tuple[Sampling, ...]
    level: float
    resamples: int
    rng: int | None
    sources: tuple[str, ...] = ()


class Figure(Frozen):
    """One number of a demonstration.

    Attributes:
        simulated: What the simulation gave.
        theory: What theory expects.
        percent: Whether it is a share.
    """

    simulated: float
    theory: float
    percent: bool = False


class RunningMeans(Frozen):
    """The mean of the first `n` draws, a row of `means` for each of a few runs.

    `low` and `high` give the band that should hold the share `level` of them. `n` is spaced
    evenly on a log scale.
    """

    n: Ints
    means: Floats
    truth: float
    low: Floats
    high: Floats


class Histogram(Frozen):
    """Simulated values, the span of them to draw, and any density (x, y) from theory."""

    label: str
    values: Floats
    span: tuple[float, float]
    curve: tuple[Floats, Floats] | None = None


class Histograms(Frozen):
    """Distributions of one quantity, to draw on one axis.

    Attributes:
        quantity: The axis label.
        parts: The distributions.
        marks: Values to mark on the axis, by label.
    """

    quantity: str
    parts: tuple[Histogram, ...]
    marks: Mapping[str, tuple[float, ...]]


class Intervals(Frozen):
    """The intervals of the first hundred samples, and which of them `missed` the truth."""

    value: Floats
    low: Floats
    high: Floats
    missed: Array
    truth: float


class Demonstration(Result, kind="demonstration"):
    """One idea of statistics, shown by simulation.

    Attributes:
        name: The demonstration.
        title: The idea, in a few words.
        lesson: What this run shows, in a sentence.
        population: Where the samples came from.
        level: The confidence level.
        resamples: The number of simulated studies.
        rng: Their seed, if it was a number.
        figures: Simulation beside theory, by label.
        picture: What to draw.
    """

    name: str
    title: str
    lesson: str
    population: str
    level: float
    resamples: int
    rng: int | None
    figures: Mapping[str, Figure]
    picture: RunningMeans | Histograms | Intervals = bulky()
