"""Power sums of continuous scores, for each cluster and task, as expressions for any engine."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from nofluke.arrays import Array, Floats
from nofluke.data import scan
from nofluke.data.rows import Rows
from nofluke.results.sums import DIFFERENCE_SUMS, SCORE_SUMS, SUMS


def aggregate(frame: Any, keys: list[str], heads: Sequence[Rows]) -> pl.DataFrame:
    """A row per group: "count", and "<series> <field>" for each model and for their difference.

    "<model> score" is 0, or NaN in a group of the rows where that model has no score.
    """
    names = [f"{number} score" for number in range(len(heads))]
    frame = frame.with_columns(nw.col(names).cast(nw.Float64))
    firsts = [np.nan_to_num(rows.values["score"]) for rows in heads]
    table = _sums(frame, keys, names, firsts).with_columns(pl.lit(0.0).alias(n) for n in names)
    sums = (table[f"{number} first"] for number in range(len(heads)))
    counts = (table[f"{number} present"] for number in range(len(heads)))
    if all(s.is_finite().all() for s in sums) and all((c == table["count"]).all() for c in counts):
        return table
    # Gaps are rare, so only a table that has them pays for grouping by them.
    flags = [f"{name} gap" for name in names]
    gaps = (nw.col(name).is_null() | nw.col(name).is_nan().fill_null(True) for name in names)
    frame = frame.with_columns(gap.alias(flag) for gap, flag in zip(gaps, flags, strict=True))
    pairs = list(zip(names, flags, strict=True))
    frame = frame.with_columns(
        nw.when(nw.col(flag)).then(nw.lit(0.0)).otherwise(nw.col(name)).alias(name)
        for name, flag in pairs
    )
    table = _sums(frame, keys + flags, names, firsts)
    # An infinite score shows as such, for the reading to refuse.
    return table.with_columns(
        pl.when(~pl.col(flag))
        .then(pl.when(pl.col(f"{n} first").is_finite()).then(0.0).otherwise(np.inf))
        .alias(name)
        for n, (name, flag) in enumerate(pairs)
    )


def _sums(frame: Any, keys: list[str], names: list[str], firsts: list[Floats]) -> pl.DataFrame:
    series = {str(number): (nw.col(name), firsts[number]) for number, name in enumerate(names)}
    if len(names) == 2:
        size = min(map(len, firsts))
        series["d"] = nw.col(names[1]) - nw.col(names[0]), firsts[1][:size] - firsts[0][:size]
    terms: dict[str, nw.Expr] = {}
    constants: dict[str, pl.Expr] = {}
    totals = [nw.len().alias("count")]
    for label, (x, first) in series.items():
        # Sums around a value near the mean keep their digits.
        pivot = float(np.mean(first))
        centred = x - pivot
        own = {"first": centred, "second": centred * centred, "third": centred * centred * centred}
        marks = {"low": float(first.min()), "high": float(first.max())}
        for end, mark in marks.items():
            if np.mean(first == mark) > 0.001:
                own[f"at_{end}"] = (x == mark).cast(nw.Int64)
        if label == "d":
            own |= {
                "above": (x > 0).cast(nw.Int64),
                "below": (x < 0).cast(nw.Int64),
                "size": x.abs(),
            }
        terms |= {f"{label} {field}": term for field, term in own.items()} | {f"{label} x": x}
        totals += [nw.col(f"{label} {field}").sum() for field in own]
        value = nw.col(f"{label} x")
        totals += [value.min().alias(f"{label} least"), value.max().alias(f"{label} most")]
        totals += [value.count().alias(f"{label} present")] * (label != "d")
        constants |= {f"{label} {k}": pl.lit(v) for k, v in {"pivot": pivot, **marks}.items()}
    frame = frame.with_columns(**terms)
    table = scan.collect(frame.group_by(keys).agg(totals) if keys else frame.select(totals))
    return (table.sort(keys) if keys else table).with_columns(**constants)


def unpack(table: pl.DataFrame, models: int, count: Array) -> list[dict[str, Array]]:
    """The sums that each model's sample carries. The second also has those of the difference."""

    def sums(label: object) -> Array:
        found = np.zeros(len(table), dtype=SUMS)
        for field in SUMS.names or ():
            if f"{label} {field}" in table:
                found[field] = table[f"{label} {field}"].cast(pl.Float64).to_numpy()
        found["n"] = count
        return found

    found = [{SCORE_SUMS: sums(number)} for number in range(models)]
    return found if models == 1 else [found[0], found[1] | {DIFFERENCE_SUMS: sums("d")}]
