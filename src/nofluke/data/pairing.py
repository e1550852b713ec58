"""From each model's rows to one checked dataset."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.data import gaps, items, labels, roles
from nofluke.data.dataset import Dataset, Groups, Missing, Sample
from nofluke.data.items import Numbering
from nofluke.data.rows import Rows, combined, first_rows
from nofluke.results.arrays import Array, Ints
from nofluke.results.errors import InputError, listing, quote

BY_POSITION = "There are no item ids, so the items are paired by position."


def assemble(models: Sequence[Rows], paired: bool | None, missing: Missing | None) -> Dataset:
    """Check the rows, pair them unless `paired` is False, and deal with the gaps."""
    _check_alike(models)
    if "truth" in models[0].values:
        labels.unify(models)
    pairing = paired is not False and len(models) > 1
    share = items.join_folds(models)
    numbering = items.number(models, pairing=pairing)
    if numbering.unit == "run" and not paired:
        pairing = False
    notes = [note for rows in models for note in rows.origin.notes]
    blank = [gaps.find(rows, missing) for rows in models]
    for rows, key in zip(models, numbering.keys, strict=True):
        _check_duplicates(rows, key)
    if pairing:
        notes += [BY_POSITION] * (numbering.names is None)
        samples = _paired(models, numbering, blank, missing, notes)
    else:
        samples = []
        for rows, key, gap in zip(models, numbering.keys, blank, strict=True):
            first = first_rows(key, numbering.size)
            order = key[np.sort(first[first < len(key)])]
            samples.append(_sample(rows, key, order, numbering, gap)[0])
    if any(sample.run for sample in samples):
        samples = [
            s if s.run else replace(s, run=Groups(np.zeros(s.rows, dtype=np.intp), ["1"]))
            for s in samples
        ]
    origin = models[0].origin
    dataset = Dataset(
        samples=tuple(samples),
        paired=pairing,
        unit=numbering.unit,
        roles=_columns(models),
        sources=tuple(dict.fromkeys(s for rows in models for s in rows.origin.sources)),
        notes=tuple(dict.fromkeys(notes + _unlike_scores(models))),
        metric=origin.metric or ("ratio" if "denominator" in models[0].values else None),
        lower_is_better=_direction(models),
        test_share=origin.test_share or share,
    )
    return gaps.close(dataset, missing, {rows.name: rows.origin.place for rows in models})


def _columns(models: Sequence[Rows]) -> dict[str, str]:
    found: dict[str, dict[str, None]] = {}
    for rows in models:
        for role, column in rows.columns.items():
            found.setdefault(role, {})[column] = None
    return {
        role: ", ".join(list(names)[:3]) + ", …" * (len(names) > 3) for role, names in found.items()
    }


def _direction(models: Sequence[Rows]) -> bool | None:
    voices = {
        roles.lower_is_better(rows.columns.get("score", ""))
        if rows.origin.lower_is_better is None
        else rows.origin.lower_is_better
        for rows in models
    } - {None}
    return voices.pop() if len(voices) == 1 and "score" in models[0].values else None


def _unlike_scores(models: Sequence[Rows]) -> list[str]:
    """Refuse scores that cannot be the same measure, and remark on those that may not be."""
    own = [m for m in models if m.columns.get("score", m.name) != m.name and m.origin.sources]
    names = [rows.columns["score"] for rows in own]
    if len({roles.plain(name) for name in names}) < 2:
        return []
    if {True, False} <= set(map(roles.lower_is_better, names)) or all(m.origin.log for m in own):
        raise InputError(
            f"The inputs have different scores: {listing([*dict.fromkeys(names)])}. Choose one "
            "that all have with `score=`."
        )
    return [f"The score has different names in the inputs: {listing([*dict.fromkeys(names)])}."]


def _check_alike(models: Sequence[Rows]) -> None:
    first = models[0]
    for rows in models[1:]:
        if "human" in first.values.keys() ^ rows.values.keys():
            has, lacks = (first, rows) if "human" in first.values else (rows, first)
            raise InputError(
                f"{has.origin.place} has human labels, but {lacks.origin.place} has none. Give "
                'them for both, or pass `human="none"`.'
            )
        if rows.values.keys() != first.values.keys() or rows.origin.metric != first.origin.metric:
            ours, theirs = (m.origin.metric or " and ".join(m.values) for m in (first, rows))
            raise InputError(
                f"{first.origin.place} gives {ours}, but {rows.origin.place} gives {theirs}. "
                "Choose what both have with `score=`, or with `prediction=` and `truth=`."
            )


def _check_duplicates(rows: Rows, key: Ints) -> None:
    passes = [rows.groups[r].codes for r in ("repeat", "run", "fold") if r in rows.groups]
    if rows.repeats and (rows.position is None or rows.ids is None):
        return
    if rows.repeats and rows.position is not None:
        passes.append(np.arange(len(key)) - np.searchsorted(rows.position, rows.position))
    full = combined(key, *passes)
    if (counts := np.bincount(full)).max() > 1:
        once, again = np.flatnonzero(full == full[np.argmax(counts[full] > 1)])[:2]
        raise InputError(
            f"{rows.describe(again)} is a duplicate of {rows.locate(int(once)).removeprefix(rows.origin.place + ', ')}; "
            f"{int((counts > 1).sum()):,} of the ids occur more than once. If these are several "
            'answers to one item, name their column with `repeat=`, or pass `repeat="rows"`. If '
            "ids restart in each task, name it with `task=`. If these are not the ids, name them "
            "with `item=`."
        )


def _paired(
    models: Sequence[Rows],
    numbering: Numbering,
    blank: Sequence[Array | None],
    missing: Missing | None,
    notes: list[str],
) -> list[Sample]:
    has = np.zeros((len(models), numbering.size), dtype=bool)
    for own, key in zip(has, numbering.keys, strict=True):
        own[key] = True
    common, anywhere = has.all(axis=0), has.any(axis=0)
    wanted = common
    if (lacking := int(anywhere.sum() - common.sum())) > 0:
        fillable = models[0].values.keys() <= {"score", "human"} and numbering.names is not None
        fill = (
            missing == "zero"
            and fillable
            and not any({"run", "fold"} & m.groups.keys() for m in models)
        )
        if not (fill or missing == "drop") or numbering.names is None or not common.any():
            raise InputError(_unmatched(models, numbering, has))
        wanted = anywhere if fill else common
        fate = "count as 0 where they lack" if fill else "were left out"
        notes.append(
            f"{lacking:,} of {anywhere.sum():,} {numbering.unit}s are not in every input, and {fate}."
        )
    everyone = numbering.keys[0] if wanted is common else np.concatenate(numbering.keys)
    if len(everyone) == has[0].sum():
        order = everyone[wanted[everyone]]
    else:
        order = everyone[np.sort(first_rows(everyone, numbering.size)[wanted])]
    built = [
        _sample(rows, key, order, numbering, gap)
        for rows, key, gap in zip(models, numbering.keys, blank, strict=True)
    ]
    _check_same_items(models, [first for _, first in built])
    samples = [sample for sample, _ in built]
    for role in ("cluster", "task"):
        if found := _agreed(role, models, [first for _, first in built]):
            samples = [replace(sample, **found) for sample in samples]
    return samples


def _unmatched(models: Sequence[Rows], numbering: Numbering, has: Array) -> str:
    odd = has.any(axis=0) & ~has.all(axis=0)
    poorest = int(has.sum(axis=1).argmin())
    richest = int((has & ~has[poorest]).sum(axis=1).argmax())
    rich, poor = models[richest], models[poorest]
    ours, theirs = (
        quote(m.name)
        if rich.origin.place == poor.origin.place
        else m.origin.place.replace("The input", "input")
        for m in (rich, poor)
    )
    unit, counts = numbering.unit, has.sum(axis=1)
    apart = "To treat them as separate test sets, pass `paired=False`."
    if numbering.names is None:
        return (
            f"There are no item ids, and {ours} has {counts[richest]:,} items while {theirs} has "
            f"{counts[poorest]:,}, so they cannot be paired. Give ids with `item=`. {apart}"
        )
    only = np.flatnonzero(has[richest] & ~has[poorest])
    found = f"{ours} has {len(only):,} that {theirs} lacks: {listing(numbering.names[only], 3)}"  # type: ignore[call-overload]
    if not has.all(axis=0).any():
        return (
            f"No {unit} is in every input: {found}. Name the right ids with `item=`, or pair by "
            f'position with `item="none"`. {apart}'
        )
    return (
        f"{odd.sum():,} of {has.any(axis=0).sum():,} {unit}s are not in every input: {found}. Pass "
        f'`missing="drop"` to use the shared ones only, or `missing="zero"` to score the rest as 0. {apart}'
    )


def _sample(
    rows: Rows, key: Ints, order: Ints, numbering: Numbering, blank: Array | None
) -> tuple[Sample, Ints]:
    """The sample whose items are `order`, and each item's first row, or -1 if it has none."""
    item: Ints | None = None
    index: Any = slice(None)
    first = np.arange(len(order))
    if not np.array_equal(key, order):
        place = np.full(numbering.size, -1)
        place[order] = first
        item = place[key]
        kept = np.flatnonzero(item >= 0)
        first = np.full(len(order), -1)
        first[item[kept]] = kept
        if len(kept) == np.count_nonzero(first >= 0):
            index, item = first, None
        else:
            index = np.concatenate([kept, np.full(np.count_nonzero(first < 0), -1)])
            item = np.concatenate([item[kept], np.flatnonzero(first < 0)])
            _check_within_items(rows, kept, first[item[: len(kept)]])
    values = rows.values | ({} if blank is None else {gaps.BLANK: blank})
    values = {role: column[index] for role, column in values.items()}
    if (first < 0).any():
        for role, column in values.items():
            column[index < 0] = np.nan if role == "human" else 0
    groups = {
        r: g.take(first if r in ("cluster", "task") else index) for r, g in rows.groups.items()
    }
    sample = Sample(
        name=rows.name,
        values=values,
        item=item,
        ids=None if numbering.names is None else numbering.names[order],  # type: ignore[call-overload]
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
                shown = f" ({quote(ours[role][here])} and {quote(column[there])})"
                raise InputError(
                    f"The {role} differs between {models[0].describe(here)} and "
                    f"{rows.describe(there)}{shown * (role == 'truth')}, and on {wrong.sum():,} "
                    "items in all, so these are not the same test items. Name ids that are with "
                    "`item=`, or pass `paired=False` to treat them as separate test sets."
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
