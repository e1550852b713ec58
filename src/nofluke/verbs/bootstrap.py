"""nf.bootstrap"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.errors import InputError, check_choice
from nofluke.inference import resampled
from nofluke.inference.procedures import RESAMPLED
from nofluke.inference.study import Study, prepare
from nofluke.metrics.statistic_option import either, of_values
from nofluke.options import Alternative, Missing, Options
from nofluke.results.estimate import Estimate
from nofluke.verbs.conclusions import to_estimate

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nofluke.options import Seed


def bootstrap(
    x: Any,
    statistic: str | Callable[..., Any] | None = None,
    *,
    method: str = "auto",
    strata: Any = None,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    missing: Missing | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    **roles: Any,
) -> Estimate:
    """Any statistic with a bootstrap interval. The result's `resamples` holds the draws.

    Args:
        x: Per-item values or predictions, a table, a path or Counts. With `data`, the name of a
            column or of a model in it. A function may take a tuple of arrays, which are paired.
        statistic: A metric's name, "std", "var", "cv", "skewness", "kurtosis", "iqr", "sum",
            or a function of the values (of truth and prediction, if there is a truth). By
            default the mean of the scores, or the accuracy of predictions.
        method: "percentile", "basic", "bca" or "studentized". The default is BCa, made no
            narrower than the interval of `estimate`, which holds in small samples too.
        strata: Groups that keep their sizes in every resample: a column, or an array.
        data: A table or path that holds `x`.
        metric: Another name for `statistic`.
        positive: The positive label, for metrics that have one.
        level: The confidence level.
        alternative: "greater" or "less" gives a bound on one side only.
        missing: What to do with an item that has no score: "error", "drop" or "zero".
        resamples: The number of resamples.
        rng: Their seed, or a NumPy generator.
        executor: Runs the resamples, in place of local threads. It changes no result.
        **roles: Which column is what, as in `compare`. With `cluster`, clusters are drawn whole.
    """
    if isinstance(method, str):
        method = method.lower()
    check_choice("method", method, ("auto", *RESAMPLED))
    chosen = either(statistic, metric)
    if isinstance(x, tuple) and x and all(np.ndim(part) == 1 for part in x):
        x, chosen = _paired(x, chosen)
    metric = of_values(chosen, positive, answers=roles.get("truth") is not None)
    options = Options.among(locals())
    study = _stratified(x, data, roles, strata, options)
    pooled = resampled.of_items(study)
    return to_estimate(pooled, resampled.of_one(study if study.stratified else pooled))


def _paired(arrays: tuple[Any, ...], statistic: Any) -> tuple[Any, Any]:
    """A tuple of arrays, as SciPy takes its samples, must not pass for a few items with repeats."""
    if len(arrays) == 1:
        return arrays[0], statistic
    if not callable(statistic) or len({len(array) for array in arrays}) > 1:
        raise InputError(
            "A tuple of arrays needs a function that takes them all, and they must be equally "
            "long. For predictions give `truth=`; for two models use `compare`."
        )

    def function(rows: Any) -> Any:
        return statistic(*rows.T)

    function.__name__ = getattr(statistic, "__name__", "<lambda>")
    return np.column_stack(arrays), function


def _stratified(
    x: Any, data: Any, roles: Mapping[str, Any], strata: Any, options: Options
) -> Study:
    """The study, whose tasks are the strata: both are a label for each item."""
    if strata is not None:
        roles = {**roles, "task": strata}
    try:
        study = prepare({"score": x}, data, roles, options)
    except InputError as error:
        message = str(error) if strata is None else str(error).replace("`task=", "`strata=")
        raise InputError(message) from error.__cause__
    if strata is None or study.samples[0].task is None:
        return study
    columns = {"strata" if role == "task" else role: x for role, x in study.data.roles.items()}
    return replace(study, data=replace(study.data, roles=columns), stratified=True)
