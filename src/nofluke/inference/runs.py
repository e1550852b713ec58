"""Uncertainty from training runs and from items together: crossed random effects."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference import student
from nofluke.inference.covariance import Sampling
from nofluke.inference.evidence import Evidence
from nofluke.results.records import Method

CROSSED = Method(
    "crossed variance components with Satterthwaite degrees of freedom",
    "satterthwaite1946",
    "banerjee1960",
)


class RunSpread(NamedTuple):
    """How the runs of one model vary, or the differences between the paired runs of two.

    Attributes:
        scores: The score of each run.
        interaction: The variance of a run's score that its luck on single items explains.
    """

    scores: Floats
    interaction: float = 0.0

    @classmethod
    def of(cls, table: Floats, sampling: Sampling) -> "RunSpread":
        """From a row of item scores for each run."""
        centre = np.sort(table, axis=0).mean(axis=0)
        residuals = [sampling.moments(run - centre) for run in table]
        scores = sampling.moments(centre).value + np.array([r.value for r in residuals])
        return cls(scores, math.fsum(r.variance for r in residuals) / (len(table) - 1))

    @property
    def observed(self) -> float:
        """The variance of the mean over runs, on fixed items."""
        return float(np.var(np.sort(self.scores), ddof=1)) / len(self.scores)

    @property
    def excess(self) -> float:
        """The part of `observed` that the variance over items does not already hold."""
        return max(self.observed - self.interaction / len(self.scores), 0.0)


@dataclass(frozen=True, kw_only=True)
class _Crossed(Evidence):
    """The reaches of items and runs add in squares, which keeps the shape of the items' own."""

    items: Evidence
    run_variance: float
    run_df: float | None

    def bound(self, tail: float, side: int) -> float:
        t = student.critical(tail, self.run_df or self.df)
        of_items = tail if self.run_df else student.upper_tail(t, self.items.df)
        reach = self.items.bound(of_items, side) - self.items.value
        return self.value + side * math.copysign(math.hypot(reach, t * self.run_variance**0.5), t)


def own_quantile(dfs: Sequence[float]) -> bool:
    """Whether the runs are too few for Satterthwaite's rule: one set, of two or three.

    If they agree by luck, they would get the items' many degrees of freedom. So each part keeps
    its own t quantile, as in Banerjee (1960).
    """
    return len(dfs) == 1 and dfs[0] <= 2


def with_runs(items: Evidence, spreads: Sequence[RunSpread]) -> Evidence:
    """The evidence from the items, widened by the variance between runs."""
    run_variance = sum(spread.excess for spread in spreads)
    variance = items.se**2 + run_variance
    parts = [(spread.observed, len(spread.scores) - 1.0) for spread in spreads]
    rest = max(variance - sum(observed for observed, _ in parts), 0), items.df
    run_df = sum(df for _, df in parts)
    if run_df == 1:
        # Two runs cannot tell whether their gap is their own, or their luck on single items.
        run_variance = parts[0][0]
    return _Crossed(
        value=items.value,
        se=math.sqrt(variance),
        method=CROSSED,
        limits=items.limits,
        df=min(student.satterthwaite([*parts, rest]), run_df + items.df),
        items=items,
        run_variance=run_variance,
        run_df=run_df if own_quantile([df for _, df in parts]) else None,
    )


def win_probability(old: Floats, new: Floats) -> float:
    """The share of pairs of runs in which new is higher. Ties count half."""
    old, new = np.sort(np.round(old, 12)), np.round(new, 12)
    below = old.searchsorted(new, "left") + old.searchsorted(new, "right")
    return float(below.mean() / (2 * len(old)))
