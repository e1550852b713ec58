"""What belongs to an item and not to an answer, so that all its rows must agree on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.arrays import Array
from nofluke.data.dataset import Groups
from nofluke.data.mismatch import APART, differ
from nofluke.data.rows import Lineup, shared_codes
from nofluke.errors import InputError, quote

if TYPE_CHECKING:
    import polars as pl

_MOST_OTHERS, _MOST_TRIED = 8, 40


def of(models: Sequence[Lineup]) -> dict[str, Any]:
    """The fields of a `Sample` that have an entry per item, and that paired models share."""
    for model in models:
        if model.item is not None and "truth" in model.rows.values:
            _agreed("truth", [model], [model.rows.values["truth"]])
    counts = [model.rows.count for model in models if model.rows.count is not None]
    return {
        "count": _agreed("count", models, counts) if counts else None,
        "cluster": _groups("cluster", models),
        "task": _groups("task", models),
        "weight": _numbers("weight", models),
        "time": _time(models),
        "others": _others(models),
    }


def _agreed(
    role: str, models: Sequence[Lineup], columns: Sequence[Array], names: Sequence[str] = ()
) -> Array:
    """Each item's entry in the models' columns for a role. They may hold codes for `names`."""
    agreed, known = columns[0][models[0].first], models[0].first >= 0
    for model, column in zip(models, columns, strict=True):
        new = ~known & (model.first >= 0)
        agreed[new], known[new] = column[model.first[new]], True
        expected = agreed if model.item is None else agreed[model.item]
        wrong = differ(column[model.index], expected, 0 if role == "time" else 1e-6)
        if (wrong := wrong & model.present).any():
            at = int(wrong.argmax())
            row = np.arange(len(column))[model.index][at]
            item = at if model.item is None else model.item[at]
            other = next(one for one in models if one.first[item] >= 0)
            ours, theirs = (quote(names[x] if names else x) for x in (column[row], agreed[item]))
            off = f', or pass `{role}="none"`' if role != "truth" else ""
            raise InputError(
                f"{model.rows.describe(row)} has another {role} than "
                f"{other.rows.locate(other.first[item])}, which is the same item: {ours} and "
                f"{theirs}. Correct one of them, or name other ids with `item=`{off}."
            )
    if not known.all():
        raise InputError(f"Some items have no {role} in any input. Give every input that column.")
    return agreed


def _groups(role: str, models: Sequence[Lineup]) -> Groups | None:
    if not (having := [model for model in models if role in model.rows.groups]):
        return None
    codes, names = shared_codes([model.rows.groups[role] for model in having])
    return Groups(_agreed(role, having, codes, names), names).take(slice(None))


def _numbers(role: str, models: Sequence[Lineup]) -> Array | None:
    if not (having := [model for model in models if role in model.rows.traits]):
        return None
    columns = [model.rows.traits[role] for model in having]
    for model, column in zip(having, columns, strict=True):
        if (wrong := ~(column >= 0) if role == "weight" else np.isnan(column)).any():
            row = int(wrong.argmax())
            cause = f"no {role}" if np.isnan(column[row]) else f"a negative weight, {column[row]:g}"
            raise InputError(
                f'{model.rows.describe(row)} has {cause}. Correct it, or pass `{role}="none"`.'
            )
    return _agreed(role, having, columns)


def _time(models: Sequence[Lineup]) -> Array | None:
    """Times that the user did not name count only if all rows agree. Else they are of logging."""
    if models[0].rows.in_time_order:
        return _row_order(models)
    if any("time" in model.rows.chosen for model in models):
        return _numbers("time", models)
    if all("time" in model.rows.traits for model in models):
        try:
            return _numbers("time", models)
        except InputError:
            _check_same_order(models)
    for name in models[0].rows.clocks if len(models) > 1 else ():
        if (column := _common(name, models)) is not None:
            numbers: Array = column.cast(float, strict=False).to_numpy()
            if np.isfinite(numbers).all() and np.ptp(numbers):
                models[0].rows.columns["time"] = name
                return numbers
    return None


def _check_same_order(models: Sequence[Lineup]) -> None:
    ours = models[0].rows.traits["time"][models[0].first]
    for model in (model for model in models[1:] if model.rows.ids is None):
        theirs = model.rows.traits["time"][model.first]
        if (ours != theirs).any() and np.array_equal(np.sort(ours), np.sort(theirs)):
            raise InputError(
                f"{quote(models[0].rows.name)} and {quote(model.rows.name)} have the same times "
                f"in {quote(model.rows.columns['time'])}, but in different orders, so they cannot "
                "be paired by position. Sort them alike, or name the ids with `item=`.",
                [APART],
            )


def _row_order(models: Sequence[Lineup]) -> Array:
    order = next((np.argsort(model.first) for model in models if not model.has_gaps), None)
    placed = (model.first[order] for model in models)
    if order is None or any((np.diff(rows[rows >= 0]) < 0).any() for rows in placed):
        raise InputError(
            f"{quote(models[0].rows.name)} and the other models do not have the same items in the "
            "same order, so the rows do not tell the time. Name a column of times with `time=`."
        )
    return np.argsort(order).astype(np.float64)


def _common(name: str, models: Sequence[Lineup]) -> pl.Series | None:
    """Each item's cell in a column without a role, if all the models have the same."""
    from nofluke.tables.cells import text

    if any(name not in model.rows.others or model.has_gaps for model in models):
        return None
    ours, *theirs = (model.rows.others[name][model.first] for model in models)
    same = (
        ours.equals(own) if ours.dtype == own.dtype else text(ours).equals(text(own))
        for own in theirs
    )
    return ours if all(same) else None


def _others(models: Sequence[Lineup]) -> dict[str, Groups]:
    """The columns without a role whose labels repeat, and so might be clusters."""
    found: dict[str, Groups] = {}
    for name, column in [*models[0].rows.others.items()][:_MOST_TRIED]:
        from nofluke.tables import cells, keys

        head = column.head(2000)
        if column.dtype.is_float() or column.has_nulls() or head.n_unique() == len(head):
            continue
        if cells.text(head).str.contains(r"^\s*$|^-?\d*[.,]\d+$").any():
            continue
        if len(found) < _MOST_OTHERS and (common := _common(name, models)) is not None:
            codes, labels = keys.encode(common if common.dtype.is_integer() else cells.text(common))
            if 1 < len(labels) < len(common):
                found[name] = Groups(codes, [""] * len(labels))  # They are never shown.
    return found
