"""What belongs together in a table: the rows of an item, of a cluster and of a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl

from nofluke.data.column_kinds import Kinds, distinct
from nofluke.data.rows import Basis
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.tables import cells, keys, roles, scan
from nofluke.tables.table import INDEX, Table

_ID_WORDS = {"id", "idx", "index", "no", "nr", "num", "number", "row", "key", "example", "question"}
_MOST_MODELS = 12

# The ways out, if this column names models: for the verb at hand, and given its values.
AsModels = Callable[[str, Sequence[str]], list[Hint]]


def may_be_id(kinds: Kinds, name: str) -> bool:
    if name == "1" == kinds.first.columns[0]:  # Without a header: does it number the rows?
        steps = kinds.first[name].cast(pl.Int64, strict=False).sort().diff()[1:]
        return len(steps) > 1 and bool(steps.eq_missing(1).all())
    parts = {word.rstrip("0123456789") for word in roles.words(name)}
    return name == "#" or bool(parts and parts <= _ID_WORDS) or "id" in parts


def guess_ids(
    kinds: Kinds, others: Sequence[str], models: int, passes: int
) -> tuple[str, Basis] | None:
    """A column of no usual name that tells the items apart, or else a pandas index.

    One that would do so but for a few rows is taken too, so that those are refused as duplicates.
    """
    table, first = kinds.table, kinds.first.columns[0]
    flawed = dated = None
    for name in sorted(others, key=lambda name: not may_be_id(kinds, name)):
        column = table.frame[name]
        if column.has_nulls():
            continue
        leading = name == first and kinds.texts(name).str.contains(r"^\d+$").all()
        worded = not (leading or kinds.is_numeric(name))
        if may_be_id(kinds, name) or leading or worded:
            codes, names = keys.encode(cells.text(column).str.strip_chars())
            if np.bincount(codes).max() <= models * passes and len(names) > 1:
                if not cells.is_dated(column):
                    return name, "guess"
                # Dates may say only when a row was logged, and then no two models share one.
                if dated is None and (models == 1 or len(names) < len(column)):
                    dated = name
                continue
            if flawed is None and _has_strays(kinds, name, models * passes):
                flawed = name
    if found := flawed or dated:
        return found, "guess"
    if table.index is None:
        return None
    codes, names = cells.keys(table.index, table.locate, "item")
    if models == 1:
        return INDEX, "index"
    # Frames that were stacked keep their indexes. Otherwise it only numbers the rows.
    stacked = 1 < np.bincount(codes).max() <= models * passes
    return (INDEX, "guess") if stacked else None


def _has_strays(kinds: Kinds, name: str, expected: int) -> bool:
    """Whether a column holds ids of which some were written again. Texts recur by chance too."""
    frame = kinds.first
    counts = frame[name].unique_counts()
    flat = [column for column in frame.columns if not kinds.is_nested(column)]
    copied = distinct(frame, flat) <= expected * len(counts)
    if 2 * (counts <= expected).sum() <= len(counts):
        # A file that was appended to itself: each row is there just twice.
        twice = len(counts) > _MOST_MODELS // 2 and counts.max() == 2 * expected
        return twice and copied and name == frame.columns[0]
    placed = may_be_id(kinds, name) or name == frame.columns[0]
    spaced = kinds.texts(name).str.contains(r"\s").any()
    coded = not spaced and (may_be_id(kinds, name) or not kinds.is_numeric(name))
    return placed + coded + copied >= 2


def cluster(table: Table, names: Sequence[str], taken: Mapping[str, str]) -> str | None:
    """Of these columns of people or sources, the one that groups the items."""
    frame = table.frame
    found = [
        name
        for name in names
        if _groups(frame, name, taken)
        or (table.scans and _groups(_later_rows(table, name, taken), name, taken))
    ]
    found.sort(key=lambda name: frame[name].n_unique())
    # The widest grouping holds the others, as a user holds their sessions.
    if any(distinct(frame, [found[0], name]) > distinct(frame, [name]) for name in found[1:]):
        raise InputError(
            f"In {table.origin.place}, {listing(found)} group the items in different ways, and "
            "only one can be the cluster.",
            [{"cluster": name} for name in found],
        )
    return next(iter(found), None)


def _groups(frame: pl.DataFrame, name: str, taken: Mapping[str, str]) -> bool:
    """Whether each item has one of several labels, and some items share theirs."""
    rows, model = frame.filter(frame[name].is_not_null()), _of(taken, "model")
    labels = distinct(rows, [*model, name])
    if labels <= distinct(rows, model):
        return False
    if "item" not in taken:
        return distinct(rows, [*model, *_of(taken, *roles.PASSES), name]) < len(rows)
    item = [*model, *_of(taken, "item", "task")]
    return labels < distinct(rows, item) == distinct(rows, [*item, name])


def _later_rows(table: Table, name: str, taken: Mapping[str, str]) -> pl.DataFrame:
    """Of a large table, all the rows with some labels; or a row of each label, if it has few."""
    wanted = [*dict.fromkeys([name, *_of(taken, "model", "item", "task", *roles.PASSES)])]
    if not {*wanted} <= table.scans[0].columns:
        return table.frame
    if table.frame[name].n_unique() == 1:
        batches = scan.batches(table, wanted, numbered=False)
        return pl.concat(
            (b.group_by(name).head(2)[wanted] for b in batches), how="vertical_relaxed"
        )
    step = scan.length(table) // scan.FEWEST_ROWS + 1
    batches = scan.batches(table, wanted, numbered=False)
    return pl.concat(
        (b.filter(b[name].hash() % step == 0) for b in batches), how="vertical_relaxed"
    )


def _of(taken: Mapping[str, str], *wanted: str) -> list[str]:
    return [taken[role] for role in wanted if taken.get(role, INDEX) != INDEX]


def check_pooled(
    kinds: Kinds, columns: Mapping[str, str], others: Sequence[str], as_models: AsModels | None
) -> None:
    """Refuse a table in which a column without a role seems to tell models or passes apart."""
    frame, place = kinds.first, kinds.table.origin.place
    item = _of(columns, "item")
    key = [*item, *_of(columns, "model", "task", *roles.PASSES)]
    twice = bool(item and others) and kinds.repeats(key)
    labels = [
        name
        for name in others
        if twice or _names_models(name) or (not item and not kinds.is_numeric(name))
        if kinds.is_classes(name) and name not in columns.values() and frame[name].n_unique() > 1
    ]
    for name in labels:
        values = cells.text(frame[name].unique(maintain_order=True)).drop_nulls().to_list()
        models = as_models(name, values) if as_models and "model" not in columns else []
        if twice and not kinds.repeats([*key, name]):
            hints = [Hint({"item": [*item, name]}, "If they are different items")]
            if "task" not in columns:
                hints.append(Hint({"task": name}, "If they are tasks, in which the ids restart"))
            if "repeat" not in columns and not roles.is_source(name):
                hints.insert(0, Hint({"repeat": name}, "If they are several answers to one item"))
            raise InputError(
                f"{place} has duplicate ids in {quote(item[0])}, with a row for each "
                f"{quote(name)}: {listing(values, 4)}. Say what these are.",
                [*models, *hints],
            )
        unlabelled = as_models is not None and not _of(columns, "item", "model")
        if not twice and (_names_models(name) or (unlabelled and _stacks(kinds, name))):
            raise InputError(
                f"In {place}, {quote(name)} may name {len(values):,} models, whose scores must not "
                f"be pooled: {listing(values, 4)}. To compare two, give their names as inputs and "
                "the table as `data=`.",
                [*models, Hint({"model": False}, "If all rows are one model's")],
            )


def _names_models(name: str) -> bool:
    stem = re.sub(r"(name|id|version|type)$", "", roles.plain(name))
    return bool(roles.called([stem], roles.MODEL_LIKE))


def _stacks(kinds: Kinds, name: str) -> bool:
    """Whether unknown labels part the rows as models would: evenly, or one block after another."""
    if roles.called([name], f"{roles.ATTRIBUTES} {roles.SPLITS}") or not kinds.is_labels(name):
        return False
    column = kinds.first[name]
    counts = column.unique_counts()
    blocks = counts.n_unique() == 1 or len(column.rle()) == len(counts)
    return blocks and len(counts) <= _MOST_MODELS
