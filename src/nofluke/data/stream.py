"""A table that is too large to load, reduced to one in which a row stands for many.

That one is parsed, checked and paired as any other is, so size changes no result and no error.
Only the duplicates among its ids must be sought here.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import polars as pl

from nofluke.data import assemble, cells, partitions, roles, scan, tallies
from nofluke.data.dataset import Dataset, Sample
from nofluke.data.observations import Observations, rows_of
from nofluke.data.request import Request
from nofluke.data.scan import ROW, NeedsRowsError
from nofluke.data.tallies import COUNT, Tally
from nofluke.errors import InputError

# With more distinct values among the first rows, a tally would be about as long as the table.
# Where sums would do, a tally is taken only of a few.
_MOST_LABELS, _MOST_FRACTIONS, _FEW = 25_000, 1000, 30
_CELL, _MODEL, _KEY = " cell", " model", " key"


class _WrittenError(Exception):
    """A column of scores holds text that means nothing without the column's other cells."""


@dataclass(frozen=True)
class _Parser:
    """From a batch of a table's cells to the columns that are reduced. It can go to a worker.

    Attributes:
        names: The columns to keep, and safe names for them: Polars reads some as patterns.
        texts: Those that are text, in whichever file they are not.
        scores: Those to make floats of, with their `cells.specimens` once these are known.
        comma: Whether decimal commas are likely.
        models: In a long table, the model column, and the number of each wanted model.
    """

    names: Mapping[str, str]
    texts: frozenset[str]
    comma: bool
    models: tuple[str, Mapping[str, int]] | None
    scores: dict[str, pl.Series | None] = field(default_factory=dict)

    def wanted(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self.models is None:
            return batch
        column, numbers = self.models
        names = cells.normal(cells.text(batch[column])).fill_null("")
        # Rows without a model go on, to be refused with the rest.
        number = names.replace_strict({"": 0, **numbers}, default=None, return_dtype=pl.Int32)
        return batch.with_columns(number.alias(_MODEL)).filter(number.is_not_null())

    def __call__(self, batch: pl.DataFrame) -> pl.DataFrame:
        batch = self.wanted(batch)
        found = {name: batch[name] for name in (ROW, _MODEL) if name in batch}
        for column, name in self.names.items():
            own = cells.text(batch[column]) if column in self.texts else batch[column]
            found[name] = self._numbers(own) if column in self.scores else own
        return pl.DataFrame(found)

    def _numbers(self, column: pl.Series) -> pl.Series:
        if (known := self.scores[column.name]) is not None:
            both = pl.concat([known, cells.text(column)])
            return cells.written_numbers(both, str, comma=self.comma)[len(known) :]
        if (values := cells.plain_numbers(column, comma=self.comma)) is None:
            raise _WrittenError(column.name)
        return values


class _Source:
    """One table's part in the reduction."""

    def __init__(self, found: Observations, *, summed: bool) -> None:
        self.found, self.table = found, found.table
        own = [{**found.columns, **columns} for columns in found.models.values()]
        self.scores = [columns["score"] for columns in own] if summed else []
        self.ids = [*found.id_parts] or [c for r, c in found.columns.items() if r == "item"]
        self.clocks = _clocks(found)
        used = [c for columns in own for role, c in columns.items() if role != "item"]
        self.used = [*dict.fromkeys([*used, *self.clocks])]
        self.names = {c: f"c{n}" for n, c in enumerate(dict.fromkeys([*self.used, *self.ids]))}
        self.keys = [self.names[column] for column in self.used if column not in self.scores]
        if any(not self.names.keys() <= part.columns for part in self.table.scans):
            raise NeedsRowsError("a table with nested or irregular columns")
        self.specimens: dict[str, pl.Series | None] = dict.fromkeys(self.scores)

    def parser(self, columns: Sequence[str]) -> _Parser:
        found, schema = self.found, self.table.frame.schema
        numbers = {name: number for number, name in enumerate(found.models)}
        return _Parser(
            names={column: self.names[column] for column in columns},
            texts=frozenset(c for c in columns if schema.get(c) == pl.String),
            comma=self.table.comma,
            models=(found.columns["model"], numbers) if found.long else None,
            scores=self.specimens,
        )

    def batches(self, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
        columns = [*dict.fromkeys(columns)]
        return filter(len, map(self.parser(columns), scan.batches(self.table, columns)))

    def keyed(
        self, columns: Sequence[str], *, tasks: bool, as_text: bool
    ) -> Iterator[pl.DataFrame]:
        """Batches with each row's model and id, as `cells.keys` spells it, perhaps in its task."""
        shared = self.found.columns
        parts = [*self.ids, shared["task"]] if tasks else self.ids
        heads = {c: cells.normal(cells.text(self.found.column(c).head(1000))) for c in parts}
        for batch in self.batches(
            [*columns, *parts, *([shared["model"]] if self.found.long else [])]
        ):
            spelt = []
            for column in parts:
                ids = batch[self.names[column]]
                if as_text or len(parts) > 1 or not ids.dtype.is_integer():
                    ids = cells.normal(cells.text(ids))
                    ids = (
                        ids.str.strip_suffix(".0") if cells.are_whole_floats(heads[column]) else ids
                    )
                    ids = ids.set(ids == "", None)
                spelt.append(ids)
            key = spelt[0] if len(spelt) == 1 else pl.concat_str(*spelt, separator="\x1f")
            batch = batch.with_columns(**{_KEY: key})
            yield (
                batch if self.found.long else batch.with_columns(pl.lit(0, pl.Int32).alias(_MODEL))
            )

    def check_ids(self) -> None:
        """Refuse an id that is blank or that recurs."""
        found, keys = self.found, [_MODEL, _KEY]
        if not self.ids:
            return
        column = self.ids[0]
        if (
            len(self.ids) == 1
            and not found.long
            and self.table.frame.schema.get(column, pl.Null()).is_integer()
        ):
            # The usual case of a very large table, which is worth a shorter way.
            ids = scan.reduce(self.table, [column], lambda batch: batch)
            in_order = partitions.are_in_order(b.to_series() for b in ids if len(b))
        else:
            batches = self.keyed([], tasks=False, as_text=False)
            in_order = not found.long and partitions.are_in_order(batch[_KEY] for batch in batches)
        if in_order:
            return
        batches = self.keyed([], tasks="task" in found.columns, as_text=False)
        firsts, counts, blanks = [], [], []
        spilt = (batch[[*keys, ROW]] for batch in batches)
        for part in partitions.by_key(spilt, [_KEY], scan.length(self.table)):
            blanks += part[ROW].filter(part[_KEY].is_null()).sort()[:1].to_list()
            twice = partitions.duplicates(part, keys)
            firsts += twice.select(_MODEL, "once", "again").sort(_MODEL, "once").head(1).rows()
            counts.append(twice[_MODEL].value_counts())
        if (blanks or firsts) and found.basis != "named":
            raise NeedsRowsError(f"telling whether {found.columns['item']!r} holds the ids")
        if blanks:
            self._some([min(blanks)], 0).rows()
        if firsts:
            model, once, again = min(firsts)
            count = pl.concat(counts).filter(pl.col(_MODEL) == model)["count"].sum()
            raise assemble.duplicate(self._some([once, again], model).rows()[0], 0, 1, int(count))

    def _some(self, rows: Sequence[int], model: int) -> Observations:
        """These rows alone."""
        frame = pl.concat([scan.fetch(self.table, row) for row in rows], how="vertical_relaxed")
        return self.observed(frame, model, traced=True)

    def find_specimens(self, column: str) -> None:
        """Raise what is wrong with the way in which a column's numbers are written, if anything."""
        parser, parts = self.parser([]), []
        for batch in scan.batches(self.table, [*dict.fromkeys([column, *self.used])]):
            own = parser.wanted(batch)
            own = own.select(cells.text(own[column]), ROW)
            parts.append(own.filter(cells.specimens(own[column])))
        table = scan.part(self.table, pl.concat(parts))
        cells.written_numbers(table.frame[column], table.locate, comma=table.comma)
        self.specimens[column] = table.frame[column]

    def observed(self, frame: pl.DataFrame, model: int | None, *, traced: bool) -> Observations:
        """The reduced table in place of the whole. Unless `traced`, its ids number its cells."""
        found = self.found
        if traced and found.id_parts:
            joined = pl.concat_str(*(cells.text(frame[c]) for c in self.ids), separator=" / ")
            frame = frame.with_columns(joined.alias(found.columns["item"]))
        names = [*found.models] if model is None or not found.long else [[*found.models][model]]
        return replace(
            found,
            table=scan.part(self.table, frame),
            models={name: found.models[name] for name in names},
            columns=found.columns if traced else {**found.columns, "item": _CELL},
            basis="named",
            sought=False,
            others=self.clocks,
            frequency=COUNT if COUNT in frame else None,
        )

    def renamed(self, table: pl.DataFrame, prefix: str = "") -> pl.DataFrame:
        """A table of cells with this source's columns, under their own names."""
        names = {column: prefix + name for column, name in self.names.items()}
        names |= {ROW: prefix + ROW, COUNT: COUNT, _CELL: _CELL}
        return pl.DataFrame(
            {column: table[name] for column, name in names.items() if name in table}
        )


def stream(found: Sequence[Observations], request: Request) -> Dataset:
    """The dataset of tables that are large. Raises NeedsRowsError if they must be loaded."""
    summed = _is_summed(found, request)
    sources = [_Source(one, summed=summed) for one in {id(one): one for one in found}.values()]
    joined = request.paired is not False and (len(sources) > 1 or len(found[0].models) > 1)
    joined = joined and (len(sources) > 1 or found[0].long)
    if joined and not all(source.ids and source.found.basis == "named" for source in sources):
        raise NeedsRowsError("pairing rows without `item=`")
    for source in sources:
        source.check_ids()
    reduction = partial(_reduced, found, sources, request, joined=joined)
    while True:
        try:
            return reduction(traced=False)
        except _WrittenError as error:
            for source in sources:
                if source.specimens.get(str(error), False) is None:
                    source.find_specimens(str(error))
        except InputError as error:
            fault = error
            break
    # Only a message needs to know each cell's first row, which is slow to find.
    reduction(traced=True)
    raise fault


def _clocks(found: Observations) -> list[str]:
    """The columns without a role that are the time if the models agree on them."""
    return (
        [] if "time" in found.request.given else roles.called(found.others, "time timestamp date")
    )


def _is_summed(found: Sequence[Observations], request: Request) -> bool:
    """Whether the scores are averaged within cells. If not, rows are tallied."""
    if request.reducible == "rows" or request.takes_text:
        raise NeedsRowsError(request.subject)
    most, timed = 0, False
    for one in found:
        own = [{**one.columns, **columns} for columns in one.models.values()]
        used = own[0].keys() | one.beside.keys()
        if odd := used & {"run", "fold", "repeat", "human", *one.beside}:
            raise NeedsRowsError(f"`{min(odd)}=`")
        if one.repeats or one.extra or one.table.columns:
            raise NeedsRowsError("`columns=`" if one.extra else "more than one answer per item")
        for role, name in {pair for columns in own for pair in columns.items()} | {
            ("time", name) for name in _clocks(one)
        }:
            if role in ("item", "model", "cluster", "task"):
                continue
            if (column := one.column(name)).dtype.is_nested():
                raise NeedsRowsError("more than one answer per item")
            kinds = column.n_unique()
            labels = role in ("prediction", "truth") and not _is_fractional(column)
            if kinds > (_MOST_LABELS if labels else _MOST_FRACTIONS):
                kinds = np.iinfo(int).max
                if role in ("time", "weight"):
                    raise NeedsRowsError(f'the {role} in "{name}" (`{role}="none"` for none)')
            most, timed = max(most, kinds), timed or role not in ("score",)
    if request.reducible == "sums" and not timed and most > _FEW:
        return True
    if most > _MOST_LABELS:
        raise NeedsRowsError(request.subject)
    return False


def _is_fractional(column: pl.Series) -> bool:
    return bool(cells.text(column).head(1000).str.contains(r"^-?\d*[.,]\d+$").any())


def _reduced(
    found: Sequence[Observations],
    sources: Sequence[_Source],
    request: Request,
    *,
    joined: bool,
    traced: bool,
) -> Dataset:
    clustered = all("cluster" in source.found.columns for source in sources)
    how = Tally((), paired=request.paired is not False, skewed=clustered or True)
    parts = (_joined if joined else _apart)(sources, how, traced=traced)
    if len(sources) < len(found):  # A model against itself.
        parts = [(o, table, scores) for o, table, scores in parts for _ in found]
    dataset = assemble.assemble(rows_of([observations for observations, _, _ in parts]), request)
    if traced:
        return dataset
    scores = [(table, name) for o, table, own in parts for name in own or [""] * len(o.models)]

    def spread(samples: Sequence[Sample]) -> Iterator[Sample]:
        for number, (sample, (table, name)) in enumerate(zip(samples, scores, strict=False)):
            if not name:
                yield replace(sample, ids=None)
                continue
            own = table[sample.ids.column().cast(pl.Int64)]
            records = {"": tallies.spread(own, name)}
            for earlier, (_, other) in zip(samples[:number], scores, strict=False):
                if dataset.paired:
                    records[earlier.name] = tallies.spread(own, name, other)
            yield replace(
                sample,
                ids=None,
                spread=records,
                values=_old_sums(sample, samples, records, own, name, scores[0][1]),
            )

    columns = {role: name for role, name in dataset.roles.items() if role != "item"}
    notes = [note for s in sources for part in s.table.scans for note in part.notes.values()]
    if items := [one.columns["item"] for one in found if "item" in one.columns]:
        columns["item"] = ", ".join(dict.fromkeys(items))
    elif dataset.paired:
        notes.append(assemble.BY_POSITION)
    return replace(
        dataset,
        samples=tuple(spread(dataset.samples)),
        unscored=tuple(spread(dataset.unscored)),
        roles=columns,
        notes=(*notes, *dataset.notes),
    )


# Some models' cells, the table of those cells, and each model's name for its summed score there.
_Part = tuple[Observations, pl.DataFrame, Sequence[str]]


def _apart(sources: Sequence[_Source], how: Tally, *, traced: bool) -> list[_Part]:
    """Each table by itself: its models share their rows, or are not paired."""
    parts: list[_Part] = []
    for source in sources:
        scores = [source.names[column] for column in source.scores]
        tally = replace(how, keys=source.keys, scores=[*dict.fromkeys(scores)])
        if traced:
            ids = [source.names[column] for column in source.ids if column not in source.used]
            tally = replace(tally, examples=[ROW, *ids])
            table = tally.of(map(tally.cells, source.batches([*source.names])))
        else:
            work = partial(_cells, source.parser(source.used), tally)
            table = tally.of(filter(len, scan.reduce(source.table, source.used, work)))
        table = table.with_row_index(_CELL)
        parts.append((source.observed(source.renamed(table), None, traced=traced), table, scores))
    return parts


def _old_sums(
    sample: Sample,
    samples: Sequence[Sample],
    records: Mapping[str, Any],
    own: Any,
    new: str,
    old: str,
) -> Any:
    from nofluke.results.sums import DIFFERENCE_SUMS, SCORE_SUMS, SUMS

    values = dict(sample.values)
    for name, record in records.items():
        mean = sample.values["score"] - (samples[0].values["score"] if name else 0)
        sums, step = np.zeros(len(mean), SUMS), mean - mean[0]
        for part in ("least", "most", "above", "below", "size"):
            sums[part] = record[part]
        sums["n"], sums["pivot"] = sample.count, mean[0]
        sums["first"], sums["second"] = sums["n"] * step, record["second"] + sums["n"] * step**2
        sums["third"] = record["third"] + 3 * step * record["second"] + sums["n"] * step**3
        label = f"{new} - {old}" if name else new
        for end, edge, extreme in (("low", "least", np.min), ("high", "most", np.max)):
            sums[end] = extreme(sums[edge])
            if f"{label} at_{end}" in own:
                sums[f"at_{end}"] = own[f"{label} at_{end}"].to_numpy() * (sums[edge] == sums[end])
        values[DIFFERENCE_SUMS if name else SCORE_SUMS] = sums
    return values


def _cells(parser: _Parser, tally: Tally, batch: pl.DataFrame) -> pl.DataFrame:
    return tally.cells(parser(batch)).filter(pl.col(COUNT) > 0)


def _joined(sources: Sequence[_Source], how: Tally, *, traced: bool) -> list[_Part]:
    """Models with rows of their own, put side by side by id. An item that one lacks is null."""
    sides = [(source, model) for source in sources for model in range(len(source.found.models))]
    starts = np.cumsum([0, *(len(source.found.models) for source in sources)])
    tasks = all("task" in source.found.columns for source in sources)
    as_text = len({source.found.column(source.ids[0]).dtype for source in sources}) > 1
    prefixes = [f"{number} " for number in range(len(sides))]
    present = [prefix + _MODEL for prefix in prefixes]
    keys, scores, examples = [*present], [], [ROW]
    for prefix, (source, _) in zip(prefixes, sides, strict=True):
        keys += [prefix + name for name in source.keys]
        scores += [prefix + source.names[column] for column in source.scores[:1]]
        ids = [source.names[column] for column in source.ids if column not in source.used]
        examples += [prefix + name for name in (ROW, *ids)]
    tally = replace(how, keys=keys, scores=scores)
    if traced:
        tally = replace(tally, keys=[*keys, _CELL], examples=examples)

    def batches() -> Iterator[pl.DataFrame]:
        for source, start in zip(sources, starts.tolist(), strict=False):
            kept = [*(source.names[c] for c in (source.names if traced else source.used)), ROW]
            for batch in source.keyed(source.used, tasks=tasks, as_text=as_text):
                # Each source's columns keep their own types.
                own = pl.col(kept).name.prefix(f"{start}:")
                yield batch.select(own, _KEY, pl.col(_MODEL) + start)

    def side_by_side(part: pl.DataFrame) -> pl.DataFrame:
        frames = []
        for number, (prefix, (source, model)) in enumerate(zip(prefixes, sides, strict=True)):
            names = [*(source.names[c] for c in (source.names if traced else source.used)), ROW]
            start = number - model
            own = {
                prefix + n: pl.col(f"{start}:{n}") if f"{start}:{n}" in part else pl.lit(None)
                for n in names
            }
            own[prefix + _MODEL] = pl.lit(True)
            frames.append(part.lazy().filter(pl.col(_MODEL) == number).select(_KEY, **own))
        whole = reduce(lambda a, b: a.join(b, on=_KEY, how="full", coalesce=True), frames)
        whole = whole.with_columns(pl.col(scores).cast(pl.Float64))
        if traced:
            rows = [pl.col(prefix + ROW) for prefix in prefixes]
            # A message lists each model's first few unmatched ids, so these are cells of their own.
            early = pl.any_horizontal(row.rank().over(present) <= 3 for row in rows)
            whole = whole.with_columns(
                pl.when(early).then(_KEY).alias(_CELL), pl.coalesce(rows).alias(ROW)
            )
        return tally.cells(whole.collect())

    rows = sum(scan.length(source.table) for source in sources)
    table = tally.of(map(side_by_side, partitions.by_key(batches(), [_KEY], rows)))
    table = table.drop(_CELL, strict=False).with_row_index(_CELL)
    parts: list[_Part] = []
    for number, (prefix, (source, model)) in enumerate(zip(prefixes, sides, strict=True)):
        own = source.renamed(table.filter(prefix + _MODEL), prefix)
        observed = source.observed(own.sort(ROW) if traced else own, model, traced=traced)
        parts.append((observed, table, scores[number : number + 1]))
    return parts
