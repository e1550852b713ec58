"""Uncertainty from training runs and from items together."""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class WithRuns(Evidence):
    """The evidence from the items, widened by an independent variance between runs.

    The two reaches add in squares, which keeps the shape of the items' interval near a ceiling.
    """

    items: Evidence
    run_variance: float

    def bound(self, tail: float, side: int) -> float:
        t = student.critical(tail, self.df)
        reach = self.items.bound(student.upper_tail(t, self.items.df), side) - self.items.value
        return self.value + side * math.copysign(math.hypot(reach, t * self.run_variance**0.5), t)


@dataclass(frozen=True)
class RunSpread:
    """How one model's runs vary.

    Attributes:
        scores: The score of each run.
        interaction: The variance of a run's score that its luck on single items explains.
    """

    scores: Floats
    interaction: float = 0.0

    @property
    def observed(self) -> float:
        """The variance of the mean over runs, on fixed items."""
        return float(np.var(np.sort(self.scores), ddof=1)) / len(self.scores)

    @property
    def excess(self) -> float:
        """The part of `observed` that the variance over items does not already hold."""
        return max(self.observed - self.interaction / len(self.scores), 0.0)


def crossed_df(runs: list[tuple[float, float]], items: tuple[float, float]) -> float:
    """Satterthwaite's degrees of freedom, from each (variance, df) of the runs and of the items.

    When two or three runs agree by luck, the plain formula credits the result with the items' many
    degrees of freedom, and covers as little as 87%. So few runs weigh more than their variance.
    """
    run_df = sum(df for _, df in runs)
    weighted = [(variance * (1 + 6 / run_df**2), df) for variance, df in runs]
    return min(student.satterthwaite([*weighted, items]), run_df + items[1])


def with_runs(items: Evidence, spreads: list[RunSpread]) -> Evidence:
    """Crossed random effects of runs and items, with Satterthwaite's degrees of freedom."""
    run_variance = sum(spread.excess for spread in spreads)
    total = items.se**2 + run_variance
    parts = [(spread.observed, len(spread.scores) - 1.0) for spread in spreads]
    rest = max(total - sum(variance for variance, _ in parts), 0), items.df
    return WithRuns(
        value=items.value,
        se=math.sqrt(total),
        method="crossed variance components with Satterthwaite degrees of freedom",
        limits=items.limits,
        df=crossed_df(parts, rest),
        items=items,
        run_variance=run_variance,
    )


def win_probability(old: Floats, new: Floats) -> float:
    """The share of pairs of runs in which new is higher. Ties count half."""
    old, new = np.sort(np.round(old, 12)), np.round(new, 12)
    below = old.searchsorted(new, "left") + old.searchsorted(new, "right")
    return float(below.mean() / (2 * len(old)))
