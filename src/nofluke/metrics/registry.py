"""From what the user typed to a metric."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.errors import InputError, nearest, quote
from nofluke.metrics import confusion, regression, scores, text, values
from nofluke.metrics.metric import Metric, Rows

_FIXED = {m.name: m for m in (*values.METRICS, *regression.METRICS, *text.METRICS)}
_LABELLED = {**confusion.METRICS, **scores.METRICS}
NAMES = (*_LABELLED, *_FIXED)

# scikit-learn's functions that, without options, are a built-in metric.
_SKLEARN = {
    "accuracy_score": "accuracy",
    "average_precision_score": "average_precision",
    "balanced_accuracy_score": "balanced_accuracy",
    "brier_score_loss": "brier",
    "cohen_kappa_score": "kappa",
    "f1_score": "f1",
    "log_loss": "log_loss",
    "matthews_corrcoef": "mcc",
    "mean_absolute_error": "mae",
    "mean_squared_error": "mse",
    "precision_score": "precision",
    "r2_score": "r2",
    "recall_score": "recall",
    "roc_auc_score": "roc_auc",
    "root_mean_squared_error": "rmse",
}
_AVERAGES = "macro", "micro", "weighted"
# Their options that leave them so.
_AS_BUILT_IN = {("average", "binary"), ("zero_division", 0), ("multi_class", "ovr")}
_SYNONYMS = {
    **_SKLEARN,
    "acc": "accuracy",
    "ap": "average_precision",
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "cohen_kappa": "kappa",
    "interquartile_mean": "iqm",
    "sensitivity": "recall",
    **{f"{how}_f1": f"f1_{how}" for how in _AVERAGES},
}


def resolve(metric: object, *, positive: object = None) -> Metric:
    """The metric for a name, a function or a Metric. `positive` is the positive label."""
    if isinstance(metric, Metric):
        return metric
    if callable(metric):
        return _from_function(metric, positive)
    name = str(metric).strip().lower().replace("-", "_")
    name = _SYNONYMS.get(name, name)
    if name in _FIXED:
        return _FIXED[name]
    if name in _LABELLED:
        return _LABELLED[name](positive)
    if found := re.fullmatch(r"p(\d*\.?\d+)|quantile\((\d*\.?\d+)\)", name):
        return values.quantile(name, float(found[1]) / 100 if found[1] else float(found[2]))
    if found := re.fullmatch(r"pass([@^])(\d{1,9})", name):
        return values.passes(name, int(found[2]), every=found[1] == "^")
    known = [*NAMES, "p95", "quantile(0.9)", "pass@5", "pass^3"]
    raise InputError(
        f"`metric=` got {quote(metric)}, which is not a known metric.{nearest(name, known)} "
        f"It takes {', '.join(known)} or, in Python, a function f(truth, prediction)."
    )


def _from_function(function: Callable[..., Any], positive: object) -> Metric:
    from nofluke.metrics.custom import of_function

    bare = getattr(function, "func", function)
    module, name = str(getattr(bare, "__module__", "")), getattr(bare, "__name__", None)
    if module.startswith("jiwer.") and bare is function and name in _FIXED:
        return _FIXED[name]  # jiwer's own takes no arrays.
    if not module.startswith("sklearn.metrics"):
        return of_function(function)
    if name is None:
        raise InputError(
            "`metric=` got a scikit-learn scorer, which needs a fitted model. Give the metric's "
            "name, or its function f(truth, prediction)."
        )
    if name not in _SKLEARN:
        # scikit-learn's own rule: scores are to be raised, and losses and errors lowered.
        loss = name.endswith(("_loss", "_error", "_deviance"))
        limits = 0 if loss else -math.inf, math.inf
        return of_function(function, ("truth", "prediction"), lower_is_better=loss, limits=limits)
    name, options = _SKLEARN[name], dict(getattr(function, "keywords", {}))
    if name in confusion.RATES:
        if options.get("average") in _AVERAGES:
            name += "_" + options.pop("average")
        positive = options.pop("pos_label", positive)
    others = getattr(function, "args", ()) or any(
        not (np.isscalar(value) and (key, value) in _AS_BUILT_IN) for key, value in options.items()
    )
    same = resolve(name, positive=positive)
    traits: Any = {key: getattr(same, key) for key in ("limits", "lower_is_better", "percent")}
    slow = of_function(function, ("truth", "prediction"), **traits)

    def adapt(models: Sequence[Rows]) -> Metric:
        if not others and all(rows.values["truth"].ndim == 1 for rows in models):
            # Where only scikit-learn knows what the data mean, its function decides.
            with suppress(InputError):
                same.bind(models)
                return same.suited_to(models)
        return slow

    return replace(slow, adapt=adapt)
