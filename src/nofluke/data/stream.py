"""A large table, reduced to tallies or sums by the engine that holds it.

Its first rows go through the ordinary reading, which settles the roles. The small table that
comes back does too, so cells mean the same as in memory.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from nofluke.data import cells, labels, roles, scan, sources, stream_sums
from nofluke.data.assemble import assemble
from nofluke.data.dataset import Dataset
from nofluke.data.request import Request
from nofluke.data.rows import Origin, Rows
from nofluke.data.scan import Scan
from nofluke.data.tables import Layout, several_models
from nofluke.errors import InputError, quote
from nofluke.options import Missing
from nofluke.readers import stored

# With more distinct values among the first rows, a tally would be about as long as the table.
# Where sums would do, a tally is taken only of a few.
_MOST_LABELS, _MOST_FRACTIONS, _FEW = 25_000, 1000, 30
# Up to so many rows, all ids are checked for duplicates. Beyond, those of `_PROBES` rows are.
_MOST_CHECKED, _PROBES = 2_000_000, 200
MOST_LOADED = 250_000_000
_GROUPS = ("cluster", "task")


class NeedsRowsError(Exception):
    """The analysis cannot be done from tallies or sums. The message names what needs the rows."""


@dataclass(frozen=True)
class Part:
    """One model: its lazy table, and its first rows as the ordinary reading takes them."""

    scan: Scan
    frame: Any
    head: Rows


def stream(
    scans: Mapping[str, Scan],
    wanted: Sequence[Any] | None,
    request: Request,
    *,
    reducible: str,
    subject: str,
) -> Dataset | None:
    """The reduced dataset, or None, after a word on the cost, if all rows must be loaded.

    Args:
        scans: A table per model, or with `wanted` the one table that holds them all.
        wanted: The names of the models or columns in that table.
        reducible: What the analysis can do with: "sums" or a tally, a "tally", or only "rows".
        subject: What is being computed, for a message.
    """
    first = next(iter(scans.values()))
    try:
        if reducible == "rows" or request.takes_text:
            raise NeedsRowsError(subject)
        with scan.engine_errors(first.place):
            parts = _parts(scans, wanted, request)
            if _is_joined(parts, request.paired) and first.name and first.rows < scan.FEWEST_JOINED:
                return None
            return _reduced(parts, request, reducible, subject)
    except NeedsRowsError as cause:
        _announce(list(scans.values()), str(cause))
        return None


def _announce(scans: Sequence[Scan], subject: str) -> None:
    rows = sum(found.rows for found in scans)
    size = rows * (80 + 16 * len(scans[0].frame.collect_schema())) / 2**30
    need = f"{subject} needs all {rows:,} rows in memory, about {size:.2g} GiB"
    if rows > MOST_LOADED:
        raise InputError(
            f"{scans[0].place}: {need}, and the limit is {MOST_LOADED:,} rows. Give a random "
            "sample of the items. Means and label metrics of one row per item have no limit."
        )
    if rows >= scan.FEWEST_ROWS:
        logging.getLogger("nofluke").warning("nofluke: %s.", need)


def _parts(
    scans: Mapping[str, Scan],
    wanted: Sequence[Any] | None,
    request: Request,
) -> list[Part]:
    def layout(found: Scan, frame: Any) -> Layout:
        head = scan.collect(frame.head(scan.HEAD))
        table = stored.frame(head, found.place)
        made = Layout(table, request)
        if made.beside or not set(table.frame.columns) <= set(head.columns):
            raise NeedsRowsError("a table with nested or irregular columns, or arrays beside it,")
        return made

    if wanted is None:
        distinct = len({found.name for found in scans.values()} - {None}) == len(scans)
        parts = []
        for key, found in scans.items():
            top = layout(found, found.frame)
            models = _models(found, top)
            if len(models) > 1:
                raise InputError(several_models(found.place, [*models]))
            name = str(found.name) if distinct else key
            parts.append(Part(found, found.frame, top.single(name).rows()[0]))
        return parts
    (found,) = scans.values()
    top, names = layout(found, found.frame), [str(name) for name in wanted]
    models = _models(found, top)
    are_columns = all(roles.find(name, top.columns) for name in names)
    if found.several and not (models or are_columns):
        raise NeedsRowsError("a folder with a file for each model")
    if len(models) < 2 and (not models or are_columns):
        columns = [roles.require(name, top.columns, found.place) for name in names]
        return [
            Part(found, found.frame, rows)
            for c in columns
            for rows in top.wide(columns).rows()
            if rows.name == c
        ]
    parts = []
    for name in (sources.match(name, [*models], found.place) for name in names):
        frame = found.frame.filter(nw.col(top.taken["model"]).is_in(models[name]))
        parts.append(Part(found, frame, layout(found, frame).single(name).rows()[0]))
    return parts


def _models(found: Scan, top: Layout) -> dict[str, list[Any]]:
    """Each model in the whole table, with its spellings there."""
    if "model" not in top.taken:
        return {}
    column = scan.collect(found.frame.select(top.taken["model"]).unique()).to_series()
    codes, names = cells.keys(column, lambda _: found.place, "model")
    return {str(name): column.filter(codes == code).to_list() for code, name in enumerate(names)}


def _is_joined(parts: Sequence[Part], paired: bool | None) -> bool:
    return paired is not False and parts[0].frame is not parts[-1].frame


def _reduced(parts: Sequence[Part], request: Request, reducible: str, subject: str) -> Dataset:
    heads = [part.head for part in parts]
    for rows in heads:
        if extra := (rows.groups.keys() - set(_GROUPS)) | (rows.values.keys() & {"human"}):
            raise NeedsRowsError(f"a {min(extra)} column")
        if extra := rows.traits.keys() | rows.extra.keys():
            raise NeedsRowsError(f"a {min(extra)} column")
        if rows.repeats or any(column.ndim > 1 for column in rows.values.values()):
            raise NeedsRowsError("more than one answer per item")
    summable = reducible == "sums" and heads[0].values.keys() == {"score"}
    tally = all(_is_discrete(rows, _FEW if summable else _MOST_FRACTIONS) for rows in heads)
    if not (tally or summable):
        raise NeedsRowsError(subject)
    notes = [note for part in _distinct(parts) for note in _check_ids(part)]
    together = [parts] if request.paired is not False else [[part] for part in parts]
    found: list[tuple[Rows, dict[str, Any]]] = []
    for group in together:
        found += _cells(group, request.missing, notes, tally=tally)
    dataset = assemble([rows for rows, _ in found], replace(request, missing="error"))
    samples = (
        replace(sample, count=extra.pop("count"), values={**sample.values, **extra})
        for sample, (_, extra) in zip(dataset.samples, found, strict=True)
    )
    return replace(dataset, samples=tuple(samples), notes=tuple(dict.fromkeys(notes)))


def _is_discrete(rows: Rows, fractions: int) -> bool:
    return all(
        len(np.unique(column)) <= (fractions if column.dtype.kind == "f" else _MOST_LABELS)
        for column in rows.values.values()
    )


def _distinct(parts: Sequence[Part]) -> Sequence[Part]:
    return parts[:1] if parts[0].frame is parts[-1].frame else parts


def _id_columns(part: Part) -> list[str]:
    ids, columns = part.head.ids, part.head.columns
    named = ids is not None and ids.basis == "named"
    return [columns[role] for role in ("item", "task") if role in columns and named]


def _check_ids(part: Part) -> list[str]:
    """Refuse rows that share an id, which would pass for independent items."""
    if not (keys := _id_columns(part)):
        return []
    frame, notes = part.frame.select(keys), []
    if part.scan.rows > _MOST_CHECKED:
        ids: Any = scan.collect(frame.head(scan.HEAD))[keys[0]].gather_every(scan.HEAD // _PROBES)
        # The range lets a Parquet reader skip most of the data.
        near = nw.col(keys[0]).is_between(nw.lit(ids.min()), nw.lit(ids.max()))
        frame = frame.filter(near).filter(nw.col(keys[0]).is_in(ids.to_list()))
        notes.append(f"The table is large, so only {len(ids):,} ids were checked for duplicates.")
    counts = frame.group_by(keys).agg(nw.len().alias(" rows"))
    if len(twice := scan.collect(counts.filter(nw.col(" rows") > 1).head(1))):
        raise InputError(
            f"{part.scan.place}: item {quote(twice[keys[0]][0])} is a duplicate, with "
            f"{twice[' rows'][0]:,} rows. If these are several answers to one item, name their "
            'column with `repeat=`. If these are not the ids, pass `item="none"`.'
        )
    return notes


def _side_by_side(parts: Sequence[Part], missing: Missing | None, notes: list[str]) -> Any:
    """One lazy table with a row per item, and a column "<model number> <role>" for each role."""

    def columns(number: int) -> list[Any]:
        rows = parts[number].head
        used = [*rows.values, *(role for role in _GROUPS if role in rows.groups)]
        return [nw.col(rows.columns[role]).alias(f"{number} {role}") for role in used]

    if len(_distinct(parts)) == 1:
        return parts[0].frame.select(*(c for number in range(len(parts)) for c in columns(number)))
    keys = [_id_columns(part) for part in parts]
    if not all(keys) or len(keys[0]) != len(keys[1]):
        raise InputError(
            f"{parts[0].scan.place} is too large to pair by position. Name the ids with `item=`, "
            "or pass `paired=False` if the models saw different items."
        )
    on = [f"key {place}" for place in range(len(keys[0]))]
    sides = [
        part.frame.select(
            *columns(number),
            *(nw.col(c).cast(nw.String).alias(key) for c, key in zip(own, on, strict=True)),
        )
        for number, (part, own) in enumerate(zip(parts, keys, strict=True))
    ]
    joined = sides[0].join(sides[1], on=on)
    shared, sizes = scan.count(joined), [scan.count(side) for side in sides]
    if shared > min(sizes) or (shared < max(sizes) and missing != "drop") or not shared:
        raise InputError(
            f"{parts[0].scan.place}: the models have {sizes[0]:,} and {sizes[1]:,} rows, but their "
            f"ids match in {shared:,}, so some are duplicates or lack a partner. Pass "
            '`missing="drop"` to use the shared ones only, or `paired=False`.'
        )
    if shared < max(sizes):
        notes.append(
            f"{sum(sizes) - 2 * shared:,} items are not in every input, and were left out."
        )
    return joined.drop(on)


def _cells(
    parts: Sequence[Part], missing: Missing | None, notes: list[str], *, tally: bool
) -> list[tuple[Rows, dict[str, Any]]]:
    """Each model's rows in the reduced table, with their "count" and any sums."""
    frame = _side_by_side(parts, missing, notes)
    columns = frame.collect_schema().names()
    keys = [c for c in columns if tally or c.split()[1] in _GROUPS]
    if tally:
        table = _tally(frame, keys, parts)
    else:
        table = stream_sums.aggregate(frame, keys, [part.head for part in parts])
    models = [_rows(part, number, table) for number, part in enumerate(parts)]
    count = table["count"].to_numpy().astype(np.int64)
    blank = np.zeros(len(table), dtype=bool)
    for rows in models:
        gaps = np.any([labels.blanks(column) for column in rows.values.values()], axis=0)
        blank |= _gaps(rows, gaps, count, missing, notes)
    if blank.all():
        raise InputError(f"{parts[0].scan.place} has no item with a score for every model.")
    kept = np.flatnonzero(~blank)
    count = count[kept]
    if len(kept) == 1:
        # Reading expects two items or more, and an empty cell changes no sum.
        kept, count = kept[[0, 0]], np.array([count[0] - tally, tally], dtype=np.int64)
    extras = [{} for _ in parts] if tally else stream_sums.unpack(table[kept], len(parts), count)
    return [
        (
            replace(
                rows,
                values={role: column[kept] for role, column in rows.values.items()},
                groups={role: groups.take(kept) for role, groups in rows.groups.items()},
            ),
            {"count": count, **extra},
        )
        for rows, extra in zip(models, extras, strict=True)
    ]


def _tally(frame: Any, keys: list[str], parts: Sequence[Part]) -> pl.DataFrame:
    # A column that both models share, such as the truth, is grouped by once.
    shared = {}
    if len(parts) == 2 and len(_distinct(parts)) == 1:
        old, new = (part.head.columns for part in parts)
        shared = {f"1 {r}": f"0 {r}" for r in new if old[r] == new[r] and f"1 {r}" in keys}
    own = [key for key in keys if key not in shared]
    table = scan.collect(frame.group_by(own).agg(nw.len().alias("count"))).sort(own)
    return table.with_columns(pl.col(source).alias(copy) for copy, source in shared.items())


def _rows(part: Part, number: int, table: pl.DataFrame) -> Rows:
    head, place = part.head, part.scan.place

    def locate(_: int) -> str:
        return f"{place}, a row of {quote(head.name)}"

    def column(role: str) -> pl.Series:
        return table[f"{number} {role}"].alias(head.columns[role])

    readers = {"prediction": cells.labels, "truth": cells.labels}
    return Rows(
        name=head.name,
        origin=Origin(place=place, sources=(f"{place} ({part.scan.form}, streamed)",)),
        values={
            role: readers.get(role, cells.numbers)(column(role), locate) for role in head.values
        },
        groups={role: cells.groups(column(role), locate, role) for role in head.groups},
        columns={r: c for r, c in head.columns.items() if r != "item" or _id_columns(part)},
        chosen=head.chosen,
        locate=locate,
    )


def _gaps(rows: Rows, gaps: Any, count: Any, missing: Missing | None, notes: list[str]) -> Any:
    """The cells to leave out. Those that count as 0 are filled."""
    if not gaps.any():
        return gaps
    found = f"{count[gaps].sum():,} of {count.sum():,} rows of {quote(rows.name)} have no value"
    fillable = rows.values.keys() == {"score"}
    if missing == "zero" and fillable:
        notes.append(f"{found}, and count as 0.")
        rows.values["score"] = np.where(gaps, 0.0, rows.values["score"])
        return np.zeros_like(gaps)
    if missing != "drop":
        way_out = ', or `missing="zero"` to score them as 0.' if fillable else "."
        raise InputError(
            f'{rows.origin.place}: {found}. Pass `missing="drop"` to leave such items out{way_out}'
        )
    notes.append(f"{found}, and were left out.")
    return gaps
