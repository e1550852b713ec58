"""nf.compare"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nofluke.analysis.conduct import conduct
from nofluke.analysis.large import reader
from nofluke.inference.study import prepare
from nofluke.options import Alternative, Missing, Options, TaskWeights
from nofluke.results.comparison import Comparison

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

    from nofluke.options import Seed


def compare(
    old: Any,
    new: Any,
    *,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    paired: bool | None = None,
    margin: float | None = None,
    lower_is_better: bool | None = None,
    missing: Missing | None = None,
    method: str = "auto",
    sigma: float | None = None,
    task_weights: TaskWeights = "size",
    test_share: float | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    sequential: bool = False,
    bounds: tuple[float, float] | None = None,
    ledger: str | PathLike[str] | None = None,
    **roles: Any,
) -> Comparison:
    """Is `new` really better than `old`, or was it luck?

    Args:
        old: Per-item values (2-D: items × repeats), a table, a path, Counts or a Summary. With
            `data`, the name of a column or of a model in it.
        new: The same for the new model.
        data: A table or path that holds both models.
        metric: A name, a function `f(truth, prediction)`, or a Metric. By default the mean of
            the scores, or the accuracy of predictions.
        positive: The positive label, for metrics that have one.
        level: The confidence level.
        alternative: "greater" or "less" tests that side of new − old only.
        paired: True insists that the items are the same; False treats them as separate test sets.
        margin: The largest difference that does not matter, in the metric's units.
        lower_is_better: Whether the score is a loss. Known metrics and column names need no option.
        missing: What to do with an item that has no score: "error", "drop" or "zero".
        method: A named method in place of the one that suits the design.
        sigma: For "z", the known standard deviation of a score, or of a paired difference.
        task_weights: Whether tasks count in the overall score by "size" or are "equal".
        test_share: In cross-validation, the share of the data in each test fold.
        resamples: The number of random draws, where a method makes any.
        rng: Their seed, or a NumPy generator.
        executor: Runs the draws, in place of local threads. It changes no result.
        sequential: Give an answer that holds however often one looks.
        bounds: For `sequential`, the least and greatest possible score. By default 0 and 1.
        ledger: A file that records this look at the test set, and tightens `level` for it.
        **roles: Which column is what: `item`, `score`, `prediction`, `truth`, `denominator`,
            `model`, `cluster`, `repeat`, `run`, `fold`, `task`, `human`, `filter`.
    """
    options = Options.among(locals())
    study = prepare({"old": old, "new": new}, data, roles, options, reader(options, ledger))
    result: Comparison = conduct(study, ledger)
    return result
