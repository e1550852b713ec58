"""One quantity with its uncertainty."""

from __future__ import annotations

from nofluke.arrays import Floats
from nofluke.results.base import Result, bulky
from nofluke.results.design import Design
from nofluke.results.judge import Judge
from nofluke.results.ledger import Look
from nofluke.results.runs import Runs
from nofluke.results.sequential import Sequential


class Estimate(Result, kind="estimate"):
    """A value and the interval that holds the true value with probability `level`.

    Attributes:
        name: The model or quantity.
        value: The point estimate.
        low: The lower bound.
        high: The upper bound.
        level: The confidence level.
        se: The standard error.
        n: The number of items, not of rows.
        df: The degrees of freedom, if the method has any.
        design: How the input was understood. None for a part of a larger result.
        resamples: The statistic on each resample, if the method drew any.
        tasks: An estimate per task, with intervals that hold together.
        runs: How much of the uncertainty comes from training runs.
        sequential: How the answer developed, with `sequential=True`.
        judge: How much the judge helped, with human labels.
        ledger: The place of this look in the ledger, with `ledger=`.
    """

    name: str = ""
    value: float
    low: float
    high: float
    level: float
    se: float
    n: int
    df: float | None = None
    design: Design | None = None
    resamples: Floats | None = bulky(default=None)
    tasks: tuple[Estimate, ...] = ()
    runs: Runs | None = None
    sequential: Sequential | None = None
    judge: Judge | None = None
    ledger: Look | None = None
