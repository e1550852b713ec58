"""A table that is too large to load, reduced to one in which a row stands for many.

That one is parsed, checked and paired as any other is, so size changes no result and no error.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import NamedTuple

import polars as pl

from nofluke.data import assemble, items, partitions, tallies
from nofluke.data.batches import CELL, KEY, MODEL, Parser, Source, WrittenError
from nofluke.data.dataset import Dataset, Sample
from nofluke.data.observations import Observations, rows_of
from nofluke.data.tallies import Tally
from nofluke.errors import InputError, quote
from nofluke.tables import cells, scan
from nofluke.tables.request import Request
from nofluke.tables.scan import ROW, NeedsRowsError
from nofluke.tables.table import INDEX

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
    summed = _is_summed(found, request)
    sources = [Source(one, summed=summed) for one in {id(one): one for one in found}.values()]
    apart = len(sources) > 1 or (found[0].long and len(found[0].models) > 1)
    joined = apart and request.paired is not False
    if joined and not all(source.ids and source.found.basis == "named" for source in sources):
        raise NeedsRowsError("pairing rows without `item=`")
    for source in sources:
        if source.ids:
            source.check_ids()
    how = Tally(paired=request.paired is not False)

    def parts(*, traced: bool) -> list[_Part]:
        while True:
            try:
                own = _joined(sources, how, traced) if joined else _separate(sources, how, traced)
            except WrittenError as column:
                for source in sources:
                    source.learn_spelling(str(column))
            else:  # A model may be compared with itself.
                return own * (len(found) // len(sources))

    reduced = parts(traced=False)
    try:
        dataset = _assembled(reduced, request)
    except InputError:
        # The same error, at its place. Finding each cell's first row is too slow to do always.
        _assembled(parts(traced=True), request)
        raise
    columns = {role: name for role, name in dataset.roles.items() if role != "item"}
    notes = [note for s in sources for part in s.table.scans for note in part.notes.values()]
    if names := [one.columns["item"] for one in found if _has_ids(one)]:
        columns["item"] = ", ".join(dict.fromkeys(names))
    elif dataset.paired:
        notes.append(assemble.BY_POSITION)
    return replace(
        dataset,
        samples=tuple(_finished(dataset.samples, reduced, paired=dataset.paired)),
        unscored=tuple(_finished(dataset.unscored, reduced, paired=dataset.paired)),
        roles=columns,
        notes=(*notes, *dataset.notes),
    )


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
    pairs = {pair for own in found.models.values() for pair in {**found.columns, **own}.items()}
    for role, name in sorted(pairs):
        if role in ("run", "fold", "repeat", "human"):
            raise NeedsRowsError(f"taking {quote(name)} as the {role}", role)
    if obstacles := [part.obstacle for part in found.table.scans if part.obstacle]:
        raise NeedsRowsError(obstacles[0])
    if found.beside:
        raise NeedsRowsError(f"`{min(found.beside)}=`")
    if found.extra or found.table.columns:
        raise NeedsRowsError("`columns=`" if found.extra else "a log beside a large table")
    scanned = found.table.scans[0].columns if found.table.scans else found.table.frame.columns
    if made := [role for role, name in pairs if role != "item" and name not in {*scanned, INDEX}]:
        raise NeedsRowsError(f"this `{made[0]}=`")
    pairs |= {("time", name) for name in found.clocks}
    labels = ("item", "model", "cluster", "task")
    columns = [(role, found.column(name)) for role, name in sorted(pairs) if role not in labels]
    if found.repeats or any(column.dtype.is_nested() for _, column in columns):
        raise NeedsRowsError("more than one answer per item")
    return columns


def _assembled(parts: Sequence[_Part], request: Request) -> Dataset:
    return assemble.assemble(rows_of([part.observations for part in parts]), request)


def _finished(
    samples: Sequence[Sample], parts: Sequence[_Part], *, paired: bool
) -> Iterator[Sample]:
    """The samples with the spread in their cells, and without the ids that number those."""
    scores = [(part.cells, name) for part in parts for name in part.scores]
    for number, sample in enumerate(samples):
        if not scores:
            yield replace(sample, ids=None)
            continue
        table, name = scores[number]
        own = table[sample.ids.column.cast(pl.Int64)]
        spread = {"": tallies.spread(own, name)}
        for earlier in range(number) if paired else ():
            spread[samples[earlier].name] = tallies.spread(own, name, scores[earlier][1])
        yield replace(sample, ids=None, spread=spread)


def _separate(sources: Sequence[Source], how: Tally, traced: bool) -> list[_Part]:
    """Each table by itself: its models share their rows, or are not paired."""
    parts = []
    for source in sources:
        scores = [source.names[column] for column in source.scores]
        alone = source.found.long or "task" in source.found.columns
        tally = replace(how, keys=source.keys, scores=[*dict.fromkeys(scores)], bounded=not alone)
        if traced:
            tally = replace(tally, examples=source.examples)
            table = tally.of(map(tally.cells, source.batches([*source.names])))
        else:
            work = partial(_cells, source.parser(source.used), tally)
            table = tally.of(scan.reduce(source.table, source.used, work))
        table = table.with_row_index(CELL)
        parts.append(_Part(source.reduced(table), table, scores))
    return parts


def _cells(parser: Parser, tally: Tally, batch: pl.DataFrame) -> pl.DataFrame:
    return tally.cells(parser(batch))


def _joined(sources: Sequence[Source], how: Tally, traced: bool) -> list[_Part]:
    """Models with rows of their own, put side by side by id. An item that one lacks is null."""
    pairs = [(source, model) for source in sources for model in range(len(source.found.models))]
    sides = {f"{number}:": pair for number, pair in enumerate(pairs)}
    present = [prefix + MODEL for prefix in sides]
    keys = [prefix + key for prefix, (source, _) in sides.items() for key in source.keys]
    scores = [p + source.names[c] for p, (source, _) in sides.items() for c in source.scores[:1]]
    tally = replace(how, keys=[*present, *keys], scores=scores)
    if traced:
        examples = [p + name for p, (source, _) in sides.items() for name in source.examples]
        tally = replace(tally, keys=[*tally.keys, KEY], examples=[ROW, *examples])

    def side_by_side(*parts: pl.DataFrame) -> pl.DataFrame:
        rows = dict(zip(sources, parts, strict=True))
        frames = (
            rows[source]
            .lazy()
            .filter(pl.col(MODEL) == model)
            .select(KEY, pl.exclude(KEY).name.prefix(prefix))
            for prefix, (source, model) in sides.items()
        )
        whole = reduce(lambda a, b: a.join(b, on=KEY, how="full", coalesce=True), frames)
        if traced:
            places = [pl.col(prefix + ROW) for prefix in sides]
            # A message lists each model's first few unmatched ids, so these are cells of their own.
            early = pl.any_horizontal(row.rank().over(present) <= 3 for row in places)
            whole = whole.with_columns(pl.when(early).then(KEY), pl.coalesce(places).alias(ROW))
        return tally.cells(whole.collect())

    size = sum(scan.length(source.table) for source in sources)
    tasks = all("task" in source.found.columns for source in sources)
    integers = all(source.has_integer_ids for source in sources)
    batches = (s.keyed(s.used, tasks=tasks, integers=integers, numbered=traced) for s in sources)
    table = tally.of(map(side_by_side, *(partitions.by_key(own, KEY, size) for own in batches)))
    table = table.with_row_index(CELL)
    return [
        _Part(
            source.reduced(table.drop_nulls(prefix + MODEL), model, prefix), table, scores[n:][:1]
        )
        for n, (prefix, (source, model)) in enumerate(sides.items())
    ]
