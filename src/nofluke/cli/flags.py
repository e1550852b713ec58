"""The groups of flags that several verbs take, and the spelling of an input."""

import re
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from nofluke import Counts, InputError, Summary


def parse_input(word: str) -> Any:
    """`440/500` is Counts, `mean=50,sd=6,n=10` a Summary, and `2,4,9` a list of numbers.

    Anything else is a path, or a name in `--data`.
    """
    if counts := re.fullmatch(r"(\d+)\s*/\s*(\d+)", word):
        return Counts(int(counts[1]), int(counts[2]))
    if re.match(r"(mean|sd|n)=[^/\\]*$", word):
        try:
            pairs = (part.split("=") for part in word.split(","))
            figures: dict[str, Any] = {name.strip(): float(value) for name, value in pairs}
        except ValueError:
            figures = {}
        if figures.keys() != {"mean", "sd", "n"}:
            raise InputError(f"{word!r} is not a summary. Write it as mean=50,sd=6,n=10.")
        return Summary(**figures)
    try:
        return [float(part) for part in word.split(",")] if "," in word else word
    except ValueError:
        return word


def given(*groups: object) -> dict[str, Any]:
    """The flags that the user set, as keywords for the Python verb."""
    pairs = (pair for group in groups if group is not None for pair in vars(group).items())
    return {name: value for name, value in pairs if value is not None}


@Parameter(name="*", group="Columns")
@dataclass(frozen=True, kw_only=True)
class Columns:
    """Which column is what.

    Args:
        data: A table in which the inputs name columns or models.
        item: The id of the test example.
        score: The item's score. In a log, the metric or scorer to take.
        prediction: The model's output, to be scored by --metric.
        truth: The right answers: a column, or a file of references. Repeat it for several.
        denominator: What the sum of scores is divided by, for a ratio or perplexity.
        model: Which model a row belongs to.
        cluster: Items that are not independent: one passage, user or repository.
        repeat: Several answers to one item.
        run: The training run or seed.
        fold: The cross-validation split.
        task: The subtask or slice.
        human: Trusted labels on a random part of the items, beside a judge's score.
        filter: Which filter to take from an lm-evaluation-harness log.
        missing: What to do with items that have no score.
    """

    data: str | None = None
    item: str | None = None
    score: str | None = None
    prediction: str | None = None
    truth: list[str] | None = None
    denominator: str | None = None
    model: str | None = None
    cluster: str | None = None
    repeat: str | None = None
    run: str | None = None
    fold: str | None = None
    task: str | None = None
    human: str | None = None
    filter: str | None = None
    missing: Literal["error", "drop", "zero"] | None = None


@Parameter(name="*", group="Method")
@dataclass(frozen=True, kw_only=True)
class Method:
    """What to measure, and how.

    Args:
        metric: Such as accuracy, f1_macro, roc_auc, rmse, median, p95, pass@5 or bleu.
        positive: The positive label, for precision, recall, F1 and AUC.
        level: The confidence level. Default 0.95.
        method: A named method in place of the one that suits the design.
        lower_is_better: Whether the score is a loss.
        task_weights: How tasks count in the overall score. Default size.
        test_share: The share of the data in each test fold.
        resamples: The number of random draws, where a method makes any. Default 10000.
        rng: Their seed. Default 0.
    """

    metric: str | None = None
    positive: str | None = None
    level: float | None = None
    method: str | None = None
    lower_is_better: Annotated[
        bool | None, Parameter(negative=("--higher-is-better", "--no-lower-is-better"))
    ] = None
    task_weights: Literal["size", "equal"] | None = None
    test_share: float | None = None
    resamples: int | None = None
    rng: int | None = None
