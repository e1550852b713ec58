"""Populations to draw from, and statistics whose true value in them is known."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.metrics.metric import Metric

# How many values stand in for a whole population, when a statistic has no formula.
STAND_IN = 100_000


class Population(NamedTuple):
    """A distribution. A moment that does not exist is NaN or infinite.

    Attributes:
        name: As users read it.
        draw: From a shape and a generator to that many values.
        mean: Its mean.
        variance: Its variance.
        quantile: Its quantile function. Where that jumps, it gives the middle of the jump.
        stand_in: Gives many values that are distributed as the population is.
        read: Whether it is made of values that were read.
    """

    name: str
    draw: Callable[[tuple[int, int], np.random.Generator], Floats]
    mean: float
    variance: float
    quantile: Callable[[float], float]
    stand_in: Callable[[], Floats]
    read: bool = False


def from_law(name: str, law: Any) -> Population:
    """From a SciPy distribution: a frozen one, or one of the kind of `scipy.stats.Normal`."""
    frozen = hasattr(law, "rvs")
    inverse = law.ppf if frozen else law.icdf

    def draw(shape: tuple[int, int], generator: np.random.Generator) -> Floats:
        x = law.rvs(shape, random_state=generator) if frozen else law.sample(shape, rng=generator)
        return np.asarray(x, dtype=float)

    def quantile(q: float) -> float:
        if q in (0, 1):
            return float(law.support()[int(q)])
        return float(np.mean(inverse([q - 1e-12, q + 1e-12])))

    def stand_in() -> Floats:
        return np.asarray(inverse((np.arange(STAND_IN) + 0.5) / STAND_IN), dtype=float)

    variance = law.var() if frozen else law.variance()
    return Population(name, draw, float(law.mean()), float(variance), quantile, stand_in)


@np.errstate(over="ignore")
def from_values(name: str, x: Floats) -> Population:
    """The population in which each of these values is equally likely."""
    x = np.sort(x)
    return Population(
        name,
        lambda shape, generator: x[generator.integers(len(x), size=shape)],
        float(x.mean()),
        float(x.var()),
        lambda q: float(np.quantile(x, q, method="averaged_inverted_cdf")),
        lambda: np.tile(x, -(-STAND_IN // len(x))),
        read=True,
    )


def true_value(metric: Metric, population: Population) -> float | None:
    """A statistic's value in the population, where its moments or quantiles tell it."""
    if metric.quantile is not None:
        return population.quantile(metric.quantile)
    sd, at = math.sqrt(population.variance), population.quantile
    known = {"mean": population.mean, "min": at(0), "max": at(1), "sum": math.nan}
    known |= {"var": population.variance, "var_n": population.variance, "std": sd, "std_n": sd}
    return (known | {"range": at(1) - at(0), "iqr": at(0.75) - at(0.25)}).get(metric.name)
