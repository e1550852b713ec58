"""What a metric's field means in lm-evaluation-harness, where not every value is a score."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from nofluke.data import cells
from nofluke.data.request import Request
from nofluke.errors import InputError, listing, quote
from nofluke.readers import records

# The harness's aggregations under our names, and the aggregation of each of its own metrics.
_LABELS = {"f1": "f1", "matthews_corrcoef": "mcc", "bleu": "bleu", "chrf": "chrf"}
_RATIOS = {"weighted_perplexity": "perplexity", "bits_per_byte": "bits_per_byte"}
_DEFAULTS = {"mcc": "matthews_corrcoef"} | dict.fromkeys(
    ("word_perplexity", "byte_perplexity"), "weighted_perplexity"
)


@dataclass(frozen=True)
class Values:
    """A metric's field as columns for roles. `metric` is None for a plain mean."""

    columns: dict[str, pl.Series]
    metric: str | None = None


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
        return Values({"score": numbers(score, raw)}, "median" if aggregation == "median" else None)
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
