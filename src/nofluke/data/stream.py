"""A table that is too large to load, reduced to one in which a row stands for many.

That one is parsed, checked and paired as any other is, so size changes no result and no error.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import polars as pl

from nofluke.data import items, partitions, tallies
from nofluke.data.assemble import BY_POSITION, assemble
from nofluke.data.batches import CELL, KEY, MODEL, Parser, Source, WrittenError
from nofluke.data.dataset import Dataset, Sample
from nofluke.data.observations import Observations, rows_of
from nofluke.data.tallies import Tally
from nofluke.errors import InputError, quote
from nofluke.tables import cells, scan
from nofluke.tables.request import Request
from nofluke.tables.scan import ROW, NeedsRowsError

# With more distinct values among the first rows, a tally would be about as long as the table.
# Where sums would do, a tally is taken only of a few.
_MOST_LABELS, _MOST_FRACTIONS, _FEW = 25_000, 1000, 30


class _Part(NamedTuple):
    """Some models' reduced rows, the table of their cells, and each one's summed score there."""

    observations: Observations
    cells: pl.DataFrame
    scores: Sequence[str]


def stream(found: Sequence[Observations], request: Request) -> Dataset:
    """The dataset of large tables. Raises NeedsRowsError if they must be loaded."""
    paired = request.paired is not False and sum(len(one.models) for one in found) > 1
    distinct = {id(one): one for one in found}.values()  # A model may be compared with itself.
    # Of the columns without a role, only those that may be the time are read.
    tables = [replace(one, others=one.clocks if paired else ()) for one in distinct]
    summed = _is_summed(tables, request)
    sources = [Source(one, summed=summed) for one in tables]
    joined = paired and (len(tables) > 1 or (found[0].long and len(found[0].models) > 1))
    if joined and not all(source.ids and source.found.basis == "named" for source in sources):
        raise NeedsRowsError("pairing rows without `item=`")
    for source in sources:
        source.check_ids()

    def reduced(*, traced: bool) -> Dataset:
        if joined:
            parts = _joined(sources, traced=traced)
        else:
            parts = [_alone(source, paired=paired, traced=traced) for source in sources]
        parts *= len(found) // len(sources)
        dataset = assemble(rows_of([part.observations for part in parts]), request)
        return dataset if traced else _finished(dataset, parts)

    def checked() -> Dataset:
        try:
            return reduced(traced=False)
        except InputError:
            # The same error, at its place. Finding each cell's first row is too slow to do always.
            reduced(traced=True)
            raise

    try:
        dataset = checked()
    except WrittenError:
        for source in sources:
            source.learn_spelling()
        dataset = checked()
    columns = {role: name for role, name in dataset.roles.items() if role != "item"}
    notes = [note for one in tables for part in one.table.scans for note in part.notes.values()]
    if names := [one.columns["item"] for one in found if _has_ids(one)]:
        columns["item"] = ", ".join(dict.fromkeys(names))
    elif dataset.paired:
        notes.append(BY_POSITION)
    return replace(dataset, roles=columns, notes=(*notes, *dataset.notes))


def _has_ids(found: Observations) -> bool:
    if "item" in found.columns and found.basis == "index":
        return not items.counts_rows(found.column(found.columns["item"]).to_numpy())
    return "item" in found.columns


def _is_summed(found: Sequence[Observations], request: Request) -> bool:
    """Whether the scores are averaged within cells. If not, equal rows are tallied."""
    if request.reducible == "rows" or request.takes_text:
        raise NeedsRowsError(request.subject)
    measured = [pair for one in found for pair in _measured(one)]
    if request.reducible == "sums" and {role for role, _ in measured} == {"score"}:
        return any(column.n_unique() > _FEW for _, column in measured)
    for role, column in sorted(measured, key=lambda pair: pair[0] not in ("time", "weight")):
        fractional = cells.text(column.head(1000)).str.contains(r"^-?\d*[.,]\d+$").any()
        labels = role in ("prediction", "truth") and not fractional
        if column.n_unique() > (_MOST_LABELS if labels else _MOST_FRACTIONS):
            if role in ("time", "weight"):
                raise NeedsRowsError(f"taking {quote(column.name)} as the {role}", role)
            raise NeedsRowsError(request.subject)
    return False


def _measured(found: Observations) -> list[tuple[str, pl.Series]]:
    """The first rows of the columns that hold values and not labels, with their roles."""
    if found.beside:
        raise NeedsRowsError(f"`{min(found.beside)}=`")
    if found.extra or found.table.columns:
        raise NeedsRowsError("`columns=`" if found.extra else "a log beside a large table")
    measured = []
    for role, name in found.roles():
        if role in ("run", "fold", "repeat", "human"):
            raise NeedsRowsError(f"taking {quote(name)} as the {role}", role)
        if not all(name in part.columns for part in found.table.scans):
            raise NeedsRowsError(f"this `{role}=`")
        if role == "task" and "item" not in found.columns and found.column(name).is_unique().all():
            raise NeedsRowsError(f"one score for each {quote(name)}", role)
        if role not in ("item", "model", "cluster", "task"):
            measured.append((role, found.column(name)))
    if found.repeats or any(column.dtype.is_nested() for _, column in measured):
        raise NeedsRowsError("more than one answer per item")
    return measured


def _alone(source: Source, *, paired: bool, traced: bool) -> _Part:
    """A table by itself: its models share their rows, or are not paired."""
    tally = Tally(
        keys=source.keys,
        scores=[*dict.fromkeys(source.scores)],
        paired=paired,
        examples=source.examples if traced else (),
        bounded=not (source.found.long or "task" in source.found.columns),
    )
    if traced:
        table = tally.of(map(tally.cells, source.batches([*source.names])))
    else:
        table = tally.of(
            scan.reduce(source.table, source.used, partial(_cells, source.parse, tally))
        )
    table = table.with_row_index(CELL)
    return _Part(source.observed(table), table, source.scores)


def _cells(parse: Parser, tally: Tally, batch: pl.DataFrame) -> pl.DataFrame:
    return tally.cells(parse(batch))


def _joined(sources: Sequence[Source], *, traced: bool) -> list[_Part]:
    """Models with rows of their own, put side by side by id. An item that one lacks is null."""
    models = [(source, model) for source in sources for model in range(len(source.found.models))]
    sides = {f"{number}:": side for number, side in enumerate(models)}
    keys, scores, examples = [], {}, [ROW]
    for prefix, (source, _) in sides.items():
        keys += [prefix + name for name in (MODEL, *source.keys)]
        scores[prefix] = [prefix + name for name in source.scores[:1]]
        examples += [prefix + name for name in source.examples]
    tally = Tally(keys, [name for own in scores.values() for name in own], paired=True)
    if traced:
        tally = replace(tally, keys=[*keys, KEY], examples=examples)
    size = sum(scan.length(source.table) for source in sources)
    how = {
        "tasks": all("task" in source.found.columns for source in sources),
        "integers": all(source.has_integer_ids for source in sources),
        "numbered": traced,
    }
    cut = (partitions.by_key(source.keyed(source.used, **how), KEY, size) for source in sources)
    rows = (dict(zip(sources, parts, strict=True)) for parts in zip(*cut, strict=True))
    table = tally.of(tally.cells(_side_by_side(own, sides, traced=traced)) for own in rows)
    table = table.with_row_index(CELL)
    return [
        _Part(source.observed(table.drop_nulls(at + MODEL), model, at), table, scores[at])
        for at, (source, model) in sides.items()
    ]


def _side_by_side(
    rows: Mapping[Source, pl.DataFrame], sides: Mapping[str, tuple[Source, int]], *, traced: bool
) -> pl.DataFrame:
    """A row for each id, with each model's columns after its prefix."""
    frames = (
        rows[source]
        .lazy()
        .filter(pl.col(MODEL) == model)
        .select(KEY, pl.exclude(KEY).name.prefix(prefix))
        for prefix, (source, model) in sides.items()
    )
    whole = reduce(lambda a, b: a.join(b, on=KEY, how="full", coalesce=True), frames)
    if traced:
        places, present = ([prefix + name for prefix in sides] for name in (ROW, MODEL))
        # A message lists each model's first few unmatched ids, so these are cells of their own.
        early = pl.any_horizontal(pl.col(places).rank().over(present) <= 3)
        whole = whole.with_columns(pl.when(early).then(KEY), pl.coalesce(places).alias(ROW))
    return whole.collect()


def _finished(dataset: Dataset, parts: Sequence[_Part]) -> Dataset:
    """The dataset with the spread in its cells, and without the ids that number those."""
    scores = [(part.cells, name) for part in parts for name in part.scores]

    def finished(samples: Sequence[Sample]) -> Iterator[Sample]:
        for number, sample in enumerate(samples):
            spread = {}
            if scores:
                table, name = scores[number]
                own = table[sample.ids.column.cast(pl.Int64)]
                spread[""] = tallies.spread(own, name)
                for earlier in range(number) if dataset.paired else ():
                    spread[samples[earlier].name] = tallies.spread(own, name, scores[earlier][1])
            yield replace(sample, ids=None, spread=spread)

    samples, unscored = (tuple(finished(own)) for own in (dataset.samples, dataset.unscored))
    return replace(dataset, samples=samples, unscored=unscored)
