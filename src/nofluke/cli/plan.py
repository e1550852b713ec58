"""nofluke plan"""

from typing import Annotated, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import Columns, given, parse_input
from nofluke.cli.output import Output, emit


def plan(
    *,
    effect: float | None = None,
    n: int | None = None,
    power: float | None = None,
    pilot: tuple[str, str] | None = None,
    metric: str | None = None,
    positive: str | None = None,
    disagreement: float | None = None,
    sd: float | None = None,
    baseline: float | None = None,
    paired: Annotated[bool | None, Parameter(negative="--no-paired")] = None,
    repeats: int | None = None,
    correlation: float | None = None,
    runs: int | None = None,
    margin: float | None = None,
    require: Literal["better", "not-worse", "equivalent"] | None = None,
    comparisons: int = 1,
    level: float = 0.95,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    lower_is_better: bool | None = None,
    method: str = "auto",
    columns: Columns | None = None,
    output: Output | None = None,
) -> None:
    """How many items do I need, or what can mine detect?

    Example: nofluke plan --effect 0.02 --pilot old.csv new.csv

    Args:
        effect: The true difference new − old, such as 0.02.
        n: The number of items per model.
        power: The chance of success. Default 0.8, unless --effect and --n are both given.
        pilot: Old and new results, whose noise and design the plan follows.
        metric: The pilot's metric.
        positive: The pilot's positive label.
        disagreement: For paired 0/1 scores, the share of items on which the models differ.
        sd: The standard deviation of an item's difference; with --no-paired, of one score.
        baseline: With --no-paired, the old model's accuracy.
        paired: Whether both models get the same items.
        repeats: The answers per item and model.
        correlation: The share of one answer's variance that an item's repeats have in common.
        runs: The training runs per model. It needs a pilot with runs.
        margin: The largest difference that does not matter.
        require: What is to be shown. With a margin, not-worse by default.
        comparisons: How many comparisons will share the level.
        level: The confidence level.
        alternative: For a one-sided test.
        lower_is_better: Whether the score is a loss.
        method: The named method that compare will use: z, t, tango or exact.
    """
    reading = ("pilot", "metric", "positive", "columns", "output", "reading")
    options = {name: value for name, value in locals().items() if name not in reading}
    if pilot is not None:
        old, new = map(parse_input, pilot)
        options["pilot"] = nf.compare(
            old, new, metric=metric, positive=positive, paired=paired, **given(columns)
        )
    emit(nf.plan(**options), output, (pilot, columns))
