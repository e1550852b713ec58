"""Putting the models' items in one order, and checking that they are the same items."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.data import gaps, item_attributes, items, shuffled
from nofluke.data.dataset import Groups, Sample
from nofluke.data.items import Numbering
from nofluke.data.rows import Rows, first_rows
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.options import Missing
from nofluke.results.records import Note

APART = Hint({"paired": False}, "To treat them as separate test sets")


def alone(rows: Rows, key: Ints, numbering: Numbering, blank: Array | None) -> Sample:
    """A model's sample, with its items in order of first appearance."""
    order = key
    if not numbering.is_distinct(key):
        first = first_rows(key, numbering.size)
        order = key[np.sort(first[first < len(key)])]
    sample, first = _sample(rows, key, order, numbering, blank)
    count = None if rows.count is None else rows.count[first]
    return replace(sample, count=count, **item_attributes.shared([rows], [first]))


def paired(
    models: Sequence[Rows],
    numbering: Numbering,
    blank: Sequence[Array | None],
    missing: Missing | None,
    notes: list[str],
) -> list[Sample]:
    """The models' samples, with the items in the first model's order. Adds to `notes`."""
    has = np.zeros((len(models), numbering.size), dtype=bool)
    for own, key in zip(has, numbering.keys, strict=True):
        own[key] = True
    common, anywhere = has.all(axis=0), has.any(axis=0)
    wanted = np.asarray(common)
    if (lacking := np.count_nonzero(anywhere) - np.count_nonzero(common)) > 0:
        fillable = (
            models[0].values.keys() <= {"score", "human"}
            and numbering.unit in ("item", "task")
            and not any({"run", "fold"} & rows.groups.keys() for rows in models)
        )
        fill = missing == "zero" and fillable
        if not (fill or missing == "drop") or numbering.names is None or not common.any():
            raise _unmatched(models, numbering, has, fillable=fillable)
        wanted = np.asarray(anywhere if fill else common)
        odd, total = numbering.total(anywhere & ~common), numbering.total(anywhere)
        notes.append(Note("data.unmatched", count=odd, total=total, unit=numbering.unit, zero=fill))
    everyone = np.concatenate(numbering.keys) if (wanted & ~has[0]).any() else numbering.keys[0]
    if len(everyone) == np.count_nonzero(has[0]):
        order = everyone[wanted[everyone]] if lacking else everyone
    else:
        order = everyone[np.sort(first_rows(everyone, numbering.size)[wanted])]
    built = [
        _sample(rows, key, order, numbering, gap)
        for rows, key, gap in zip(models, numbering.keys, blank, strict=True)
    ]
    _check_same_items(models, [first for _, first in built])
    if all(rows.sought for rows in models):
        shuffled.check_order(models, [first for _, first in built])
    found = item_attributes.shared(models, [first for _, first in built])
    count = None if numbering.count is None else numbering.count[order]
    samples = [replace(sample, count=count, **found) for sample, _ in built]
    for role in ("cluster", "task"):
        if found := _agreed(role, models, [first for _, first in built]):
            samples = [replace(sample, **found) for sample in samples]
    return samples


def _unmatched(
    models: Sequence[Rows], numbering: Numbering, has: Array, *, fillable: bool
) -> InputError:
    poorest = int(has.sum(axis=1).argmin())
    richest = int((has & ~has[poorest]).sum(axis=1).argmax())
    places = [models[richest].origin, models[poorest].origin]
    by_place = all(origin.sources for origin in places) and places[0].place != places[1].place
    rich, poor = (
        models[i].origin.place if by_place else quote(models[i].name) for i in (richest, poorest)
    )
    if (names := numbering.names) is None:
        return InputError(
            f"There are no item ids, and {rich} has {has[richest].sum():,} items while {poor} has "
            f"{has[poorest].sum():,}, so they cannot be paired. Give ids with `item=`.",
            [APART],
        )

    def some(only: Array) -> str:
        first = np.flatnonzero(only)[:3]
        more = numbering.total(only) - len(first)
        return listing(names[first]) + (f" and {more:,} more" if more else "")

    sides = ((rich, has[richest] & ~has[poorest], poor), (poor, has[poorest] & ~has[richest], rich))
    found = "; ".join(
        f"{name} has {numbering.total(only):,} that {other} lacks: {some(only)}"
        for name, only, other in sides
        if only.any()
    )
    unit, common, anywhere = numbering.unit, *map(numbering.total, (has.all(0), has.any(0)))
    if not common:
        hints = [APART]
        if unit == "item" and len({rows.total() for rows in models}) == 1:
            hints.append(Hint({"item": "none"}, "If they are the same items in the same order"))
        return InputError(
            f"No {unit} is in every input, so none is matched: {found}. If other columns hold the "
            "ids, name them with `item=`.",
            hints,
        )
    hints = [Hint({"missing": "drop"}, "To use the shared ones only")]
    if fillable:
        hints.append(Hint({"missing": "zero"}, "To score the rest as 0"))
    message = f"{anywhere - common:,} of {anywhere:,} {unit}s are unmatched: {found}."
    return InputError(message, [*hints, APART])


def _sample(
    rows: Rows, key: Ints, order: Ints, numbering: Numbering, blank: Array | None
) -> tuple[Sample, Ints]:
    """The sample whose items are `order`, and a row of each item, or -1 if it has none."""
    item: Ints | None = None
    index: Any = slice(None)
    first: Ints = np.arange(len(order))
    if key is not order and not np.array_equal(key, order):
        row = np.full(numbering.size, -1, dtype=np.int32)
        row[key] = np.arange(len(key), dtype=np.int32)
        first = row[order]
        if np.count_nonzero(row >= 0) == len(key):
            index = first
        else:
            place = np.full(numbering.size, -1)
            place[order] = np.arange(len(order))
            item = place[key]
            kept = np.flatnonzero(item >= 0)
            index = np.concatenate([kept, np.full(np.count_nonzero(first < 0), -1)])
            item = np.concatenate([item[kept], np.flatnonzero(first < 0)])
            item_attributes.check_within_items(rows, kept, first[item[: len(kept)]])
            _check_within_items(rows, kept, first[item[: len(kept)]])
    values = rows.values | ({} if blank is None else {gaps.BLANK: blank})
    values = {role: column[index] for role, column in values.items()}
    if not isinstance(index, slice) and (index < 0).any():
        for role, column in values.items():
            column[index < 0] = np.nan if role == "human" else 0
    groups = {
        r: g.take(first if r in ("cluster", "task") else index) for r, g in rows.groups.items()
    }
    sample = Sample(
        name=rows.name,
        values=values,
        item=item,
        extra={name: column[index] for name, column in rows.extra.items()},
        ids=None if numbering.names is None else numbering.names[order],
        cluster=groups.get("cluster"),
        task=groups.get("task"),
        run=groups.get("run"),
        fold=groups.get("fold"),
        stated=rows.origin.stated if len(key) == len(order) else None,
    )
    return sample, first


def _identity(rows: Rows) -> dict[str, Array]:
    """The columns that belong to the item and not to the model's answer."""
    found = {role: rows.values[role] for role in ("truth",) if role in rows.values}
    return found | dict(rows.contents)


def _differ(ours: Array, theirs: Array) -> Array:
    if ours.shape != theirs.shape:
        return np.ones(len(ours), dtype=bool)
    if ours.dtype.kind == "f":
        same = np.isclose(ours, theirs, rtol=1e-6, atol=0) | np.isnan(ours) | np.isnan(theirs)
    else:
        same = ours == theirs
    return np.asarray(~same.reshape(len(ours), -1).all(axis=1))


def _check_within_items(rows: Rows, kept: Ints, first: Ints) -> None:
    columns = {r: rows.groups[r].codes for r in ("cluster", "task") if r in rows.groups}
    for role, column in (columns | {r: v for r, v in rows.values.items() if r == "truth"}).items():
        if (wrong := _differ(column[kept], column[first])).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{rows.describe(kept[row])} has another {role} than {rows.locate(first[row])}, "
                "which is the same item. Correct one of them, or name other ids with `item=`."
            )


def _check_same_items(models: Sequence[Rows], firsts: Sequence[Ints]) -> None:
    ours = _identity(models[0])
    for rows, first in zip(models[1:], firsts[1:], strict=True):
        for role, column in _identity(rows).items():
            if role not in ours or (column is ours[role] and np.array_equal(first, firsts[0])):
                continue
            wrong = _differ(ours[role][firsts[0]], column[first]) & (first >= 0) & (firsts[0] >= 0)
            if role != "truth":
                wrong &= (ours[role][firsts[0]] != 0) & (column[first] != 0)
            if role == "input":
                # A changed prompt is ordinary. One that moved to another id shows a shuffle.
                wrong &= np.isin(column[first], ours[role])
            if wrong.any():
                here, there = firsts[0][wrong.argmax()], first[wrong.argmax()]
                shown = ""
                if role == "truth":
                    shown = f" ({quote(ours[role][here])} and {quote(column[there])})"
                raise InputError(
                    f"The {role} differs between {models[0].describe(here)} and "
                    f"{rows.describe(there)}{shown}, and on {rows.total(first[wrong]):,} items in "
                    "all, so these are not the same test items. Name ids that are with `item=`.",
                    [APART],
                )


def _agreed(role: str, models: Sequence[Rows], firsts: Sequence[Ints]) -> dict[str, Any]:
    """Each item's cluster or task, from the models that tell it."""
    having = [
        (rows, first) for rows, first in zip(models, firsts, strict=True) if role in rows.groups
    ]
    if not having:
        return {}
    codes, names = items.shared([rows.groups[role] for rows, _ in having])
    agreed = np.full(len(firsts[0]), -1)
    for (rows, first), own in zip(having, codes, strict=True):
        told = np.where(first >= 0, own[first], agreed)
        if (wrong := (told != agreed) & (agreed >= 0)).any():
            item = int(wrong.argmax())
            raise InputError(
                f"{rows.describe(first[item])} has the {role} {quote(names[told[item]])}, but "
                f"another input has {quote(names[agreed[item]])} for the same item. Correct one of "
                "them, or name the ids with `item=`."
            )
        agreed = told
    if (agreed < 0).any():
        raise InputError(f"Some items have no {role} in any input. Give every input that column.")
    return {role: Groups(agreed, names).take(slice(None))}
