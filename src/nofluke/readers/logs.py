"""What the readers of evaluation harnesses' logs share."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.data import roles
from nofluke.data.table import Table
from nofluke.errors import InputError, listing, nearest, quote

# How the notes start that each of fifty tasks could repeat.
_PER_TASK = {"The log states": "The two also differ in", "The filter found": "So do some in"}


def choose(
    option: str, wanted: str | None, known: Sequence[str], place: str
) -> tuple[str, list[str]]:
    """The score or filter that the user named, or else the first, with a note that says so."""
    if wanted is None:
        others = f"The {option} is {quote(known[0])}, the log's first. `{option}=` chooses another"
        return known[0], [f"{others}: {listing(known[1:], 4)}."] * (len(known) > 1)
    if (found := roles.find(wanted, known)) is None:
        raise InputError(
            f"{place} has no {option} {quote(wanted)}. It has {listing(known, 20)}."
            + nearest(wanted, known)
        )
    return found, []


def agrees(scores: Any, stated: object) -> bool:
    """Whether the mean of the scores is what the log states, if it states a number."""
    known = np.asarray(scores, dtype=float)
    known = known[~np.isnan(known)]
    if not isinstance(stated, int | float) or math.isnan(stated) or not len(known):
        return True
    return math.isclose(known.mean(), stated, rel_tol=1e-5, abs_tol=1e-8)


def mismatch(what: str, scores: Any, stated: float, why: str) -> str:
    ours = np.nanmean(np.asarray(scores, dtype=float))
    return f"The log states {stated:.4g} for {what}, but its rows give {ours:.4g}: {why}."


def by_model(runs: Sequence[tuple[object, Table]], title: str) -> list[Table]:
    """Join the runs of one set-up on different tasks. Runs that repeat a task stay apart."""
    setups: dict[object, list[Table]] = {}
    for setup, table in runs:
        setups.setdefault(setup, []).append(table)
    found = []
    for tables in setups.values():
        tasks = Counter(task for table in tables for task in _tasks(table))
        found += [joined(tables, title)] if max(tasks.values()) == 1 else tables
    return found


def _tasks(table: Table) -> Collection[object]:
    return table.frame["task"].unique().to_list() if "task" in table.frame else [None]


def joined(tables: Sequence[Table], place: str) -> Table:
    """One model's tasks as one table."""
    first = tables[0]
    if len(tables) == 1:
        return first
    origins = [table.origin for table in tables]
    scores = [*dict.fromkeys(t.columns.get("score") or t.columns["prediction"] for t in tables)]
    notes = [*dict.fromkeys(note for origin in origins for note in origin.notes)]
    if len(scores) > 1:
        shares = all(
            origin.metric is None and t.frame[t.columns["score"]].is_between(0, 1).all()
            for origin, t in zip(origins, tables, strict=True)
        )
        if not shares or {True, False} <= {origin.lower_is_better for origin in origins}:
            raise InputError(
                f"The tasks in {place} have scores that cannot be averaged together: "
                f"{listing(scores)}. Choose one with `score=`, or give the file of one task."
            )
        notes.append(f"The tasks have different scores, which are averaged: {listing(scores)}.")
    for start, rest in _PER_TASK.items():
        if len(alike := [note for note in notes if note.startswith(start)]) > 1:
            notes = [note for note in notes if note not in alike[1:]]
            notes[notes.index(alike[0])] += f" {rest} {len(alike) - 1:,} more of its tasks."
    if len(scores) > 1:
        tables = [replace(t, frame=t.frame.rename({t.columns["score"]: scores[0]})) for t in tables]
    whole = Table.stack(tables, place)
    return replace(
        whole,
        origin=replace(whole.origin, notes=tuple(notes)),
        contents=tuple(name for name in first.contents if all(name in t.contents for t in tables)),
    )
