"""What a log states about its scores, kept in columns so that a saved table states it too."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from nofluke.errors import InputError, quote
from nofluke.tables import cells, scan
from nofluke.tables.origin import Origin
from nofluke.tables.table import Table

# The fields of `Origin` that are the same in every row, and their types.
_FIELDS = {"metric": str, "bounds": tuple[float, float], "test_share": float, "tested": int}
_TASK_WEIGHT = "declared_task_weight"


def written(frame: pl.DataFrame, origin: Origin) -> pl.DataFrame:
    """The frame with a column for each thing that the origin states."""
    stated = {field: getattr(origin, field) for field in _FIELDS}
    if origin.bounds:  # As text, since JSON has no infinity.
        stated["bounds"] = "{} to {}".format(*origin.bounds)
    columns = {f"declared_{field}": pl.lit(x) for field, x in stated.items() if x is not None}
    if origin.task_weights and "task" in frame:
        columns[_TASK_WEIGHT] = pl.col("task").replace_strict(origin.task_weights)
    return frame.with_columns(**columns)


def taken(table: Table) -> Table:
    """The table without such columns, and with what they state in its origin."""
    stated: dict[str, Any] = {}
    names = {field: name for field in _FIELDS if (name := f"declared_{field}") in table.frame}
    for field, name in names.items():
        stated[field] = _parsed(cells.text(table.frame[name])[0], _FIELDS[field], name, table)
    if _TASK_WEIGHT in table.frame and "task" in table.frame:
        parts = scan.reduce(table, ["task", _TASK_WEIGHT], pl.DataFrame.unique)
        stated["task_weights"] = {
            task: _parsed(weight, float, _TASK_WEIGHT, table)
            for part in parts
            for task, weight in zip(*map(cells.text, part), strict=True)
        }
    if not stated and _TASK_WEIGHT not in table.frame:
        return table
    frame = table.frame.drop(*names.values(), _TASK_WEIGHT, strict=False)
    return replace(table, frame=frame, origin=replace(table.origin, **stated))


def _parsed(cell: str | None, kind: Any, column: str, table: Table) -> Any:
    try:
        return msgspec.convert(
            cell.split(" to ") if cell and " to " in cell else cell, kind, strict=False
        )
    except msgspec.ValidationError:
        raise InputError(
            f"In {table.origin.place}, {quote(column)} is {quote(cell or '')}, which is not what "
            "`read` writes there. Save the table again, or remove the column."
        ) from None
