"""From the runs of a harness to models: tasks are joined, and reruns may be pooled."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import polars as pl

from nofluke.errors import Hint, InputError, listing
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.request import Request
from nofluke.tables.settings import Settings, Setup
from nofluke.tables.table import Table

T = TypeVar("T")
# The notes that each of fifty tasks could repeat.
_PER_TASK = ("logs.differs", "logs.no_answer", "logs.some_items")


def models(runs: Sequence[Table], request: Request, place: str) -> list[Table]:
    """A table for each model under each of its settings."""
    pool, found = roles.is_rows(request.given.get("repeat")), []
    for own in grouped(runs, lambda run: (run.name, frozenset(run.setup.model.items()))):
        if pool:
            for alike in _parted(own, lambda setup: setup.settings):
                tasks = grouped(alike, lambda run: run.setup.tasks)
                found.append(joined([_pooled(same, place) for same in tasks], place))
            continue
        parts = _parted(own, lambda setup: {**setup.launch, **setup.settings, **setup.seeds})
        apart = [[run] for part in parts if _repeat_a_task(part) for run in part]
        whole = [joined(part, place) for part in parts + apart if not _repeat_a_task(part)]
        for same in grouped(whole, lambda t: (t.setup.tasks, frozenset(t.setup.settings.items()))):
            found += [_as_rerun(table, len(same)) for table in same] if same[1:] else same
    return found


def grouped(values: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups: dict[Hashable, list[T]] = {}
    for value in values:
        groups.setdefault(key(value), []).append(value)
    return [*groups.values()]


def _parted(runs: list[Table], facts: Callable[[Setup], Settings]) -> list[list[Table]]:
    """The runs in as few groups as keep apart those that ran one task in different ways.

    A setting that only differs from task to task, such as the prompt, parts nothing.
    """
    seen: dict[tuple[str, str | None], set[str | None]] = {}
    known = [(run, facts(run.setup)) for run in runs]
    for key in dict.fromkeys(key for _, own in known for key in own):
        for run, own in known:
            for task in run.setup.tasks:
                seen.setdefault((key, task), set()).add(own.get(key))
    keys = dict.fromkeys(key for (key, _), values in seen.items() if len(values) > 1)
    if not keys:
        return [runs]
    key = min(keys, key=lambda key: len({own.get(key) for _, own in known}))
    parts = grouped(runs, lambda run: facts(run.setup).get(key))
    return [inner for part in parts for inner in _parted(part, facts)]


def _repeat_a_task(runs: Sequence[Table]) -> bool:
    tasks = [task for run in runs for task in run.setup.tasks]
    return len(set(tasks)) < len(tasks)


def _as_rerun(table: Table, count: int) -> Table:
    notes = table.origin.notes
    if table.name:
        notes = (*notes, Note("logs.reruns", model=table.name, count=count))
    origin, setup = replace(table.origin, notes=notes), replace(table.setup, reruns=count)
    return replace(table, origin=origin, setup=setup)


def _pooled(runs: Sequence[Table], place: str) -> Table:
    """Reruns of the same tasks as one table, whose repeats they are."""
    first = runs[0]
    if len(runs) == 1:
        return first
    if len(scores := {_score(run): None for run in runs}) > 1:
        raise InputError(
            f"The runs in {place} have different scores: {listing(scores)}. Choose one that all "
            "have with `score=`."
        )
    epoch = [pl.col("epoch")] if "epoch" in first.frame else []
    labels = (pl.concat_str(pl.lit(n + 1), *epoch, separator="/") for n in range(len(runs)))
    frames = (run.frame.with_columns(rerun=label) for run, label in zip(runs, labels, strict=True))
    whole = Table.stack([replace(r, frame=f) for r, f in zip(runs, frames, strict=True)], place)
    ids = [first.columns[role] for role in ("task", "item") if role in first.columns]
    for column in first.contents if ids else ():
        known = pl.col(column).replace(0, None).drop_nulls()
        if (odd := whole.frame.select(known.n_unique().over(ids) > 1).to_series()).any():
            raise InputError(
                f"The {column} of {whole.locate(odd.arg_true()[0])} differs in another run, so "
                "these are not the same test items. Name ids that are with `item=`.",
                [Hint({"item": ids[-1]}, "If they are the same")],
            )
    notes = (*whole.origin.notes, Note("logs.pooled", model=first.name or place, count=len(runs)))
    return replace(
        whole,
        origin=replace(whole.origin, notes=notes),
        alias=first.alias[1:],
        columns={**first.columns, "repeat": "rerun"},
        setup=replace(first.setup, seeds={}),
    )


def joined(tables: Sequence[Table], place: str) -> Table:
    """One model's tasks as one table."""
    first = tables[0]
    if len(tables) == 1:
        return first
    origins, setups = [table.origin for table in tables], [table.setup for table in tables]
    notes = _once([note for origin in origins for note in origin.notes])
    scores = tuple(dict.fromkeys(map(_score, tables)))
    if len(scores) > 1 or len({origin.metric for origin in origins}) > 1:
        shares = all(
            t.origin.metric is None and t.frame[_score(t)].is_between(0, 1).all() for t in tables
        )
        if not shares or {True, False} <= {origin.lower_is_better for origin in origins}:
            raise InputError(
                f"The tasks in {place} have scores that cannot be averaged together: "
                f"{listing(scores)}. Choose one with `score=`, or give the file of one task."
            )
        notes.append(Note("logs.mixed", scores=scores))
        tables = [replace(t, frame=t.frame.rename({_score(t): scores[0]})) for t in tables]
    if any("rerun" in table.frame for table in tables):
        tables = [_with_reruns(table) for table in tables]
    whole = Table.stack(tables, place)
    weights = None
    if any(origin.task_weights for origin in origins):
        weights = {task: weight for table in tables for task, weight in _weights(table).items()}
    bounds = first.origin.bounds if len({origin.bounds for origin in origins}) == 1 else None
    return replace(
        whole,
        origin=replace(whole.origin, notes=tuple(notes), task_weights=weights, bounds=bounds),
        contents=tuple(name for name in first.contents if all(name in t.contents for t in tables)),
        setup=replace(
            first.setup,
            settings=_merged([setup.settings for setup in setups]),
            tasks=frozenset(task for setup in setups for task in setup.tasks),
        ),
    )


def _score(table: Table) -> str:
    return table.columns.get("score") or table.columns["prediction"]


def _with_reruns(table: Table) -> Table:
    """A task that ran once, beside others that were pooled."""
    if "rerun" in table.frame:
        return table
    frame = table.frame.with_columns(rerun=pl.col("epoch") if "epoch" in table.frame else 1)
    return replace(table, frame=frame, columns={**table.columns, "repeat": "rerun"})


def _weights(table: Table) -> Mapping[str, float]:
    """Each task's weight, in items."""
    sizes = table.frame.group_by("task").agg(pl.col(table.columns.get("item", "task")).n_unique())
    return table.origin.task_weights or dict(sizes.rows())


def _merged(settings: Sequence[Settings]) -> Settings:
    keys = dict.fromkeys(key for own in settings for key in own)
    return {key: "; ".join(sorted({own[key] for own in settings if key in own})) for key in keys}


def _once(notes: Sequence[Any]) -> list[str]:
    """The notes, with one of each kind that many tasks have."""
    found: list[str] = []
    for alike in grouped(notes, lambda n: n.kind if getattr(n, "kind", "") in _PER_TASK else n):
        note, more = alike[0], len(set(alike)) - 1
        found.append(Note(note.kind, **{**note.facts, "more": more}) if more else note)
    return found
