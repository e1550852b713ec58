"""What belongs to an item and not to a model's answer: its weight, its time and other labels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.data.dataset import Groups, Sample
from nofluke.data.rows import Rows, column_groups
from nofluke.errors import Hint, InputError, quote
from nofluke.tables import roles

_MOST_OTHERS, _MOST_TRIED = 8, 40


def shared(models: Sequence[Rows], firsts: Sequence[Ints]) -> dict[str, Any]:
    """The fields of the models' samples. `firsts` has each model's row for each item, or -1."""
    time = _agreed("time", models, firsts)
    if models[0].in_time_order:
        time = _row_order(models, firsts)
    elif time is None and len(models) > 1 and not models[0].timeless:
        time = _shared_clock(models, firsts)
    others = _others(models, firsts)
    return {"weight": _agreed("weight", models, firsts), "time": time, "others": others}


def check_within_items(rows: Rows, kept: Ints, first: Ints) -> None:
    for role, column in [*rows.traits.items()]:
        _check_values(rows, role)
        if not (wrong := _differ(role, column[kept], column[first])).any():
            continue
        if role == "time" and role not in rows.chosen:  # When each answer was logged.
            del rows.traits[role]
            continue
        row = int(wrong.argmax())
        raise InputError(
            f"{rows.describe(kept[row])} has another {role} than {rows.locate(first[row])}, "
            f'which is the same item. Give an item one {role}, or pass `{role}="none"`.'
        )


def check_weights(samples: Sequence[Sample], models: Sequence[Rows]) -> None:
    if all(sample.weight is None for sample in samples):
        return
    for sample, rows in zip(samples, models, strict=True):
        if sample.weight is None:
            raise InputError(
                f"{rows.origin.place} has no weights, but another input has. Give them for all, "
                'or pass `weight="none"`.'
            )
        if not sample.weight.any():
            raise InputError(
                f"{rows.origin.place}: every weight is 0. Give some items a weight above 0, or "
                'pass `weight="none"`.'
            )


def _check_values(rows: Rows, role: str) -> None:
    column = rows.traits[role]
    if (wrong := np.isnan(column) | (column < 0 if role == "weight" else False)).any():
        row = int(wrong.argmax())
        cause = f"no {role}" if np.isnan(column[row]) else f"a negative weight, {column[row]:g}"
        raise InputError(f'{rows.describe(row)} has {cause}. Correct it, or pass `{role}="none"`.')


def _differ(role: str, ours: Array, theirs: Array) -> Array:
    # Weights may have been stored in single precision by one of the models.
    return ~np.isclose(ours, theirs, rtol=1e-6 if role == "weight" else 0, atol=0)


def _agreed(role: str, models: Sequence[Rows], firsts: Sequence[Ints]) -> Array | None:
    agreed = np.full(len(firsts[0]), np.nan) if any(role in m.traits for m in models) else None
    optional = role == "time" and not any(role in rows.chosen for rows in models)
    if agreed is None or (optional and not all(role in rows.traits for rows in models)):
        return None
    for rows, first in zip(models, firsts, strict=True):
        if role not in rows.traits:
            continue
        _check_values(rows, role)
        told = np.where(first >= 0, rows.traits[role][first], agreed)
        if (wrong := _differ(role, told, agreed) & ~np.isnan(agreed)).any():
            if optional and rows.ids is None and np.array_equal(np.sort(told), np.sort(agreed)):
                raise InputError(
                    f"{quote(models[0].name)} and {quote(rows.name)} have the same times in "
                    f"{quote(rows.columns['time'])}, but in different orders, so they cannot be "
                    "paired by position. Sort them alike, or name the ids with `item=`.",
                    [Hint({"paired": False}, "To treat them as separate test sets")],
                )
            if optional:
                return None
            raise InputError(
                f"{rows.describe(first[wrong.argmax()])} has another {role} than the same item of "
                f'{quote(models[0].name)}. Give an item one {role}, or pass `{role}="none"`.'
            )
        agreed = np.fmax(agreed, told)
    if np.isnan(agreed).any():
        raise InputError(f"Some items have no {role} in any input. Give every input that column.")
    return agreed


def _row_order(models: Sequence[Rows], firsts: Sequence[Ints]) -> Array:
    whole = [first for first in firsts if first.min() >= 0]
    order = np.argsort(whole[0]) if whole else None
    if order is None or any((np.diff(f[order][f[order] >= 0]) < 0).any() for f in firsts):
        raise InputError(
            f"{quote(models[0].name)} and the other models do not have the same items in the same "
            "order, so the rows do not tell the time. Name a column of times with `time=`."
        )
    return np.argsort(order).astype(np.float64)


def _shared_clock(models: Sequence[Rows], firsts: Sequence[Ints]) -> Array | None:
    """A column of numbers called "time" is an order if the models agree on it, else a latency."""
    for name in roles.called(models[0].others, "time timestamp date"):
        if (column := _common(name, models, firsts)) is not None:
            numbers: Array = column.cast(float, strict=False).to_numpy()
            if np.isfinite(numbers).all() and np.ptp(numbers):
                models[0].columns["time"] = name
                return numbers
    return None


def _common(name: str, models: Sequence[Rows], firsts: Sequence[Ints]) -> Any:
    """Each item's cell in a column without a role, if all the models have the same."""
    if any(name not in rows.others for rows in models) or min(map(np.min, firsts)) < 0:
        return None
    from nofluke.tables.cells import text

    ours, *theirs = (rows.others[name][first] for rows, first in zip(models, firsts, strict=True))
    same = (
        ours.equals(own) if ours.dtype == own.dtype else text(ours).equals(text(own))
        for own in theirs
    )
    return ours if all(same) else None


def _others(models: Sequence[Rows], firsts: Sequence[Ints]) -> dict[str, Groups]:
    found: dict[str, Groups] = {}
    for name, column in [*models[0].others.items()][:_MOST_TRIED]:
        from nofluke.tables import cells

        head = column.head(2000)
        if column.dtype.is_float() or column.has_nulls() or head.n_unique() == len(head):
            continue
        if cells.text(head).str.contains(r"^\s*$|^-?\d*[.,]\d+$").any():
            continue
        if len(found) < _MOST_OTHERS and (common := _common(name, models, firsts)) is not None:
            groups = column_groups("·" + cells.text(common) + "·", str, name)
            if 1 < len(groups) < len(common):
                found[name] = Groups(groups.codes, [label[1:-1] for label in groups.names])
    return found
