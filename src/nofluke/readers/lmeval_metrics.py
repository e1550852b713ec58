"""What a metric's field means in lm-evaluation-harness, where not every value is a score."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from msgspec import UNSET

from nofluke.arrays import Array
from nofluke.errors import InputError, listing, quote
from nofluke.readers import logs, records
from nofluke.readers.lmeval_results import is_blank
from nofluke.tables import cells
from nofluke.tables.request import Request

# The harness's aggregations under our names, and the aggregation of each of its own metrics.
_LABELS = {"matthews_corrcoef": "mcc"} | {name: name for name in ("f1", "bleu", "chrf", "chrf++")}
_RATIOS = {"weighted_perplexity": "perplexity", "bits_per_byte": "bits_per_byte"}
_DEFAULTS = {"mcc": "matthews_corrcoef"} | dict.fromkeys(
    ("word_perplexity", "byte_perplexity"), "weighted_perplexity"
)


@dataclass(frozen=True)
class Values:
    """A metric's field as columns for roles.

    `metric` is None for a mean. `own` names an aggregation of the task's, which may be none.
    """

    columns: dict[str, pl.Series]
    metric: str | None = None
    own: str | None = None


def applies(raw: list[Any], score: str, stated: float | None) -> Array:
    """Which items have the metric. A task may leave it out of some, or mark them with −1."""
    found = (
        np.array([value is not UNSET for value in raw]) if UNSET in raw else np.ones(len(raw), bool)
    )
    if -1 not in raw:
        return found
    kept = [value for value in raw if logs.is_figure(value) and value != -1]
    if is_blank(score, -1) or (kept and logs.agrees(np.mean(kept), stated)):
        found &= np.array([value != -1 for value in raw])
    return found


def values(
    raw: list[Any], score: str, configured: object, request: Request, locate: cells.Locate
) -> Values:
    """The columns for a metric's field, by its aggregation and its shape."""
    source = str(configured or _DEFAULTS.get(score, score))
    # An aggregation that was given as a function is logged as its source, or its repr.
    function = re.search(r"(?:def|<function) (\w+)", source)
    aggregation = function[1] if function else source

    def numbers(name: str, column: Sequence[Any]) -> pl.Series:
        return pl.Series(
            name, cells.numbers(records.column(name, column), locate), nan_to_null=True
        )

    if not {list, dict} & set(map(type, raw)):
        if aggregation == "perplexity":
            ones = numbers("items", [1] * len(raw))
            return Values({"score": numbers(score, raw), "denominator": ones}, "perplexity")
        if aggregation == "median":
            return Values({"score": numbers(score, raw)}, "median")
        own = aggregation if configured and aggregation not in ("mean", "nanmean") else None
        return Values({"score": numbers(score, raw)}, own=own)
    lists = all(isinstance(value, list) for value in raw)
    if lists and all(type(entry) is bool for value in raw for entry in value):
        sums, sizes = numbers(score, [*map(sum, raw)]), numbers("instructions", [*map(len, raw)])
        return Values({"score": sums, "denominator": sizes}, "ratio")
    if lists and all(len(value) == 2 for value in raw):
        left, right = zip(*raw, strict=True)
        if aggregation in _RATIOS:
            columns = {"score": numbers(score, left), "denominator": numbers("length", right)}
            return Values(columns, _RATIOS[aggregation])
        if aggregation == "brier_score":
            return Values({"score": numbers(score, [_brier(*value) for value in raw])})
        averaged = re.search(r"""average=["'](macro|micro|weighted)""", source)
        metric = f"f1_{averaged[1]}" if averaged and "f1" in source else _LABELS.get(aggregation)
        if metric or "prediction" in (request.needs or ()):
            outputs = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in right]
            truth = records.column(f"{score} gold", left)
            return Values({"prediction": records.column(score, outputs), "truth": truth}, metric)
    raise InputError(
        f"{locate(0)}: {quote(score)} holds {listing(raw[:1])}, which the task aggregates in a way "
        "that nofluke does not know. Choose another `score=`, or for pairs of gold and prediction, "
        "name the `metric=`."
    )


def _brier(gold: Any, probabilities: Any) -> Any:
    """The harness's Brier score is the mean of this sum over the classes."""
    if isinstance(probabilities, str):  # An array is logged as NumPy prints it.
        probabilities = probabilities.strip("[]").split()
    try:
        return float(
            np.square(np.eye(len(probabilities))[gold] - np.array(probabilities, float)).sum()
        )
    except (TypeError, ValueError, IndexError):
        return str([gold, probabilities])
