"""What belongs together in a table: the rows of an item, of a cluster and of a model."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from math import prod

import numpy as np
import polars as pl

from nofluke.data.column_kinds import distinct
from nofluke.data.layout import Layout
from nofluke.data.rows import Basis
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.tables import cells, keys, roles, scan
from nofluke.tables.table import INDEX

_MOST_MODELS = 12

# The ways out, if this column names models: for the verb at hand, and given its values.
AsModels = Callable[[str, Sequence[str]], list[Hint]]


def take_ids_and_time(layout: Layout, others: Sequence[str], models: int, *, sought: bool) -> Basis:
    """Take them from columns of no usual name, or from the index. Returns how sure the ids are."""
    table, taken = layout.table, layout.taken
    basis: Basis = "named"
    if sought and "item" not in taken and (found := _ids(layout, others, models)):
        taken["item"], basis = found, "index" if (found, models) == (INDEX, 1) else "guess"
    dates = [taken.get("item"), *([] if table.columns else roles.called(others, roles.DATES))]
    dates += [] if table.index is None else [INDEX]
    dated = (name for name in dates if name and cells.is_dated(layout.column(name)))
    if "time" not in layout.given and (time := next(dated, None)):
        taken["time"] = time
    if sought and "time" in taken and not layout.of("item"):
        parts = [taken["time"], *layout.of("task", "run", "repeat")]
        kinds, rows = pl.DataFrame([*map(layout.column, parts)]).n_unique(), len(table.frame)
        if rows <= models * kinds and (models == 1 or kinds < rows):
            taken["item"], basis = taken["time"], "guess"
    return basis


def _ids(layout: Layout, others: Sequence[str], models: int) -> str | None:
    """A column that tells the items apart, or else a pandas index.

    One that would do so but for a few rows is taken too, so that those are refused as duplicates.
    """
    table, passes = layout.table, layout.of("run", "repeat")
    most = models * prod(table.frame[name].n_unique() for name in passes)
    if passes and not layout.repeats([*layout.of("model"), *passes]):
        most = models  # With a run for each row, any label would fit.
    flawed = dated = None
    for name in sorted(others, key=lambda name: not layout.may_be_id(name)):
        column = table.frame[name]
        leading = name == layout.columns[0] and layout.texts(name).str.contains(r"^\d+$").all()
        measured = layout.is_numeric(name) and not (leading or layout.may_be_id(name))
        if measured or column.has_nulls():
            continue
        codes, names = keys.encode(cells.text(column).str.strip_chars())
        if len(names) == 1 or np.bincount(codes).max() > most:
            flawed = flawed or (name if _has_strays(layout, name, most) else None)
        elif not cells.is_dated(column):
            return name
        # Dates may say only when a row was logged, and then no two models share one.
        elif models == 1 or len(names) < len(column):
            dated = dated or name
    if flawed or dated or table.index is None:
        return flawed or dated
    # Frames that were stacked keep their indexes. Otherwise it only numbers their rows.
    stacked = models > 1 and 1 < table.index.unique_counts().to_numpy().max() <= most
    return INDEX if models == 1 or stacked else None


def _has_strays(layout: Layout, name: str, expected: int) -> bool:
    """Whether a column holds ids of which some were written again. Texts recur by chance too."""
    counts = layout.first[name].hash().unique_counts()
    flat = [column for column in layout.columns if not layout.is_nested(column)]
    copied = distinct(layout.first, flat) <= expected * len(counts)
    if 2 * (counts <= expected).sum() <= len(counts):
        # A file that was appended to itself: each row is there just twice.
        twice = len(counts) > _MOST_MODELS // 2 and counts.max() == 2 * expected
        return twice and copied and name == layout.columns[0]
    placed = layout.may_be_id(name) or name == layout.columns[0]
    spaced = layout.texts(name).str.contains(r"\s").any()
    coded = not spaced and (layout.may_be_id(name) or not layout.is_numeric(name))
    return placed + coded + copied >= 2


def take_cluster(layout: Layout) -> None:
    """Of the columns of people or sources, take the one that groups the items."""
    frame = layout.table.frame
    found = [
        name
        for name in ([] if "cluster" in layout.given or layout.has("cluster") else layout.sources)
        if _groups(layout, frame, name)
        or (layout.table.scans and _groups(layout, _later_rows(layout, name), name))
    ]
    found.sort(key=lambda name: frame[name].n_unique())
    # The widest grouping holds the others, as a user holds their sessions.
    if any(distinct(frame, [found[0], name]) > distinct(frame, [name]) for name in found[1:]):
        raise InputError(
            f"In {layout.place}, {listing(found)} group the items in different ways, and only one "
            "can be the cluster.",
            [{"cluster": name} for name in found],
        )
    if found:
        layout.take("cluster", found[0])


def _groups(layout: Layout, frame: pl.DataFrame, name: str) -> bool:
    """Whether each item has one of several labels, and some items share theirs."""
    rows, model = frame.filter(frame[name].is_not_null()), layout.of("model")
    labels = distinct(rows, [*model, name])
    if labels <= distinct(rows, model):
        return False
    if "item" not in layout.taken:
        return distinct(rows, [*layout.of("model", *roles.PASSES), name]) < len(rows)
    item = layout.of("model", "item", "task")
    return labels < distinct(rows, item) == distinct(rows, [*item, name])


def _later_rows(layout: Layout, name: str) -> pl.DataFrame:
    """Of a large table, all the rows with some labels; or two of each label, if it has few."""
    table = layout.table
    wanted = [*dict.fromkeys([name, *layout.of("model", "item", "task", *roles.PASSES)])]
    if not {*wanted} <= table.scans[0].columns:
        return table.frame
    batches = scan.batches(table, wanted, numbered=False)
    if table.frame[name].n_unique() == 1:
        parts = (batch.group_by(name).head(2)[wanted] for batch in batches)
    else:
        step = scan.length(table) // scan.FEWEST_ROWS + 1
        parts = (batch.filter(batch[name].hash() % step == 0) for batch in batches)
    return pl.concat(parts, how="vertical_relaxed")


def check_pooled(layout: Layout, others: Sequence[str], as_models: AsModels | None) -> None:
    """Refuse a table in which a column without a role seems to tell models or passes apart."""
    alone = as_models is not None and "model" not in layout.taken
    for name, duplicates in model_columns(layout, others, by_values=alone).items():
        values = cells.text(layout.first[name].unique(maintain_order=True)).drop_nulls().to_list()
        models = as_models(name, values) if as_models and alone else []
        if not duplicates:
            raise InputError(
                f"In {layout.place}, {quote(name)} may name {len(values):,} models, whose scores "
                f"must not be pooled: {listing(values, 4)}. To compare two, give their names as "
                "inputs and the table as `data=`.",
                [*models, Hint({"model": False}, "If all rows are one model's")],
            )
        item = layout.id_parts or layout.of("item")
        hints = [Hint({"item": [*item, name]}, "If they are different items")]
        if "task" not in layout.taken:
            hints.append(Hint({"task": name}, "If they are tasks, in which the ids restart"))
        if "repeat" not in layout.taken and not roles.is_source(name):
            hints.insert(0, Hint({"repeat": name}, "If they are several answers to one item"))
        raise InputError(
            f"{layout.place} has duplicate ids in {listing(item)}, with a row for each "
            f"{quote(name)}: {listing(values, 4)}. Say what these are.",
            [*models, *hints],
        )


def model_columns(layout: Layout, names: Sequence[str], *, by_values: bool) -> dict[str, bool]:
    """Those that may name models, each with whether the ids repeat under it."""
    key = layout.of("item", "model", "task", *roles.PASSES)
    names = [name for name in names if name not in layout.taken.values()]
    if names and layout.of("item") and layout.repeats(key):
        found = [name for name in names if layout.is_classes(name)]
        return {name: True for name in found if not layout.repeats([*key, name])}

    @cache
    def texts_by_size() -> dict[int, list[str]]:
        """The columns that may be text, by their number of distinct values."""
        sized: dict[int, list[str]] = {}
        for name in names:
            if not layout.first[name].dtype.is_numeric():
                sized.setdefault(distinct(layout.first, [name]), []).append(name)
        return sized

    found = [
        c for c in names if _names_models(c) or (by_values and _stacks(layout, c, texts_by_size))
    ]
    return {c: False for c in found if layout.is_classes(c) and distinct(layout.first, [c]) > 1}


def _names_models(name: str) -> bool:
    stem = re.sub(r"(name|id|version|type)$", "", roles.plain(name))
    return bool(roles.called([stem], roles.MODEL_LIKE))


def _stacks(layout: Layout, name: str, texts_by_size: Callable[[], dict[int, list[str]]]) -> bool:
    """Whether unknown labels part the rows as models would.

    Without ids, that is evenly or in blocks. With an id for each row, it is that they all have the
    same questions.
    """
    column = layout.first[name]
    if column.dtype.is_numeric() or column.dtype.is_nested():
        return False
    counts = column.hash().unique_counts().to_numpy()
    if layout.of("item"):
        shared = texts_by_size().get(counts.max(), []) if counts.max() > _MOST_MODELS else []
        parts = any(not (layout.is_numeric(c) or layout.repeats([name, c])) for c in shared)
    else:
        few = len(counts) <= _MOST_MODELS
        parts = few and (not np.ptp(counts) or len(column.rle()) == len(counts))
    known = parts and roles.called([name], f"{roles.ATTRIBUTES} {roles.SPLITS}")
    return parts and not known and layout.is_labels(name)
