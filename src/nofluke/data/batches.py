"""One large table's rows, parsed a batch at a time, and the check on all its ids."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import polars as pl

from nofluke.data import assemble, partitions
from nofluke.data.observations import Observations
from nofluke.data.tallies import COUNT
from nofluke.errors import quote
from nofluke.tables import cells, scan
from nofluke.tables.scan import ROW, NeedsRowsError

# A row's number in the reduced table, its model's in its table, and its id within its task.
CELL, MODEL, KEY = " cell", " model", " key"


class WrittenError(Exception):
    """A column of scores holds text that means nothing without the column's other cells."""


@dataclass(frozen=True)
class Parser:
    """From a batch of cells to the columns that are reduced. It can be sent to a worker.

    Attributes:
        names: The columns to keep, and safe names for them: Polars reads some as patterns.
        texts: Those that are text, in whichever file they are not.
        scores: Those to make floats of, with their `cells.specimens` once these are known.
        comma: Whether decimal commas are likely.
        models: In a long table, the model column and the wanted models.
    """

    names: Mapping[str, str]
    texts: frozenset[str]
    scores: Mapping[str, pl.Series | None]
    comma: bool
    models: tuple[str, Sequence[str]] | None

    def __call__(self, batch: pl.DataFrame) -> pl.DataFrame:
        if self.models is not None:
            column, wanted = self.models
            # Rows without a model go on, to be refused with the rest.
            numbers = {"": 0} | {name: number for number, name in enumerate(wanted)}
            names = cells.normal(cells.text(batch[column])).fill_null("")
            number = names.replace_strict(numbers, default=None, return_dtype=pl.Int32)
            batch = batch.with_columns(number.alias(MODEL)).filter(number.is_not_null())
        found = {name: batch[name] for name in (ROW, MODEL) if name in batch}
        for column, name in self.names.items():
            own = cells.text(batch[column]) if column in self.texts else batch[column]
            found[name] = self._numbers(own) if column in self.scores else own
        return pl.DataFrame(found)

    def _numbers(self, column: pl.Series) -> pl.Series:
        if (known := self.scores[column.name]) is not None:
            both = pl.concat([known, cells.text(column)])
            return cells.written_numbers(both, str, comma=self.comma)[len(known) :]
        if (values := cells.plain_numbers(column, comma=self.comma)) is None:
            raise WrittenError(column.name)
        return values


class Source:
    """Observations whose rows are not in memory.

    Attributes:
        ids: The columns that make up an item's id.
        used: The other columns that are needed.
        names: A safe name for each of these.
        scores: Each model's column of scores, if scores are summed and not tallied.
        keys: The safe names of the columns in which the rows of a cell are equal.
    """

    def __init__(self, found: Observations, *, summed: bool) -> None:
        self.found, self.table = found, found.table
        own = [{**found.columns, **columns} for columns in found.models.values()]
        self.ids = [*found.id_parts] or [c for role, c in found.columns.items() if role == "item"]
        used = [column for columns in own for role, column in columns.items() if role != "item"]
        self.used = [*dict.fromkeys([*used, *found.clocks])]
        self.names = {c: f"c{n}" for n, c in enumerate(dict.fromkeys([*self.used, *self.ids]))}
        self.scores = [columns["score"] for columns in own] if summed else []
        self.keys = [self.names[column] for column in self.used if column not in self.scores]
        self._specimens: dict[str, pl.Series | None] = dict.fromkeys(self.scores)
        self._model = [found.columns["model"]] if found.long else []
        if any(not self.names.keys() <= part.columns for part in self.table.scans):
            raise NeedsRowsError("a table with nested or irregular columns")

    @property
    def examples(self) -> list[str]:
        """The columns that only a message needs."""
        return [ROW, *(self.names[column] for column in self.ids if column not in self.used)]

    @property
    def has_integer_ids(self) -> bool:
        kind = self.found.column(self.ids[0]).dtype
        return len(self.ids) == 1 and kind.is_integer() and kind not in (pl.UInt64, pl.Int128)

    def parser(self, columns: Sequence[str]) -> Parser:
        schema = self.table.frame.schema
        return Parser(
            names={column: self.names[column] for column in columns},
            texts=frozenset(column for column in columns if schema.get(column) == pl.String),
            scores=self._specimens,
            comma=self.table.comma,
            models=(self._model[0], [*self.found.models]) if self._model else None,
        )

    def batches(self, columns: Sequence[str], *, numbered: bool = True) -> Iterator[pl.DataFrame]:
        read = scan.batches(self.table, [*dict.fromkeys([*columns, *self._model])], numbered)
        return filter(len, map(self.parser(columns), read))

    def keyed(
        self, columns: Sequence[str], *, tasks: bool, integers: bool, numbered: bool = True
    ) -> Iterator[pl.DataFrame]:
        """Batches with KEY, spelt as `cells.keys` spells ids and null if blank, and MODEL."""
        parts = [*self.ids, self.found.columns["task"]] if tasks else self.ids
        heads = (cells.normal(cells.text(self.found.column(part).head(1000))) for part in parts)
        suffixes = [".0" if cells.are_whole_floats(head) else "" for head in heads]

        def spelt(ids: pl.Series, suffix: str) -> pl.Series:
            ids = cells.normal(cells.text(ids)).str.strip_suffix(suffix)
            return ids.set(ids == "", None)

        model = [] if self._model else [pl.lit(0, pl.Int32).alias(MODEL)]
        for batch in self.batches([*columns, *parts], numbered=numbered):
            own = [batch[self.names[part]] for part in parts]
            if integers and not tasks:
                yield batch.with_columns(own[0].cast(pl.Int64).alias(KEY), *model)
            else:
                key = pl.concat_str(map(pl.lit, map(spelt, own, suffixes)), separator="\x1f")
                yield batch.with_columns(key.alias(KEY), *model)

    def check_ids(self) -> None:
        """Refuse an id that is blank or that recurs."""
        found, integers = self.found, self.has_integer_ids
        ids = (part[KEY] for part in self.keyed([], tasks=False, integers=integers, numbered=False))
        if not found.long and partitions.are_in_order(ids):
            return
        batches = self.keyed([], tasks="task" in found.columns, integers=integers)
        firsts, counts, blanks = [], [], []
        keys = (batch[[MODEL, KEY, ROW]] for batch in batches)
        for part in partitions.by_key(keys, KEY, scan.length(self.table)):
            blanks += part[ROW].filter(part[KEY].is_null()).sort()[:1].to_list()
            twice = partitions.duplicates(part, [MODEL, KEY])
            firsts += twice.select(MODEL, "once", "again").sort(MODEL, "once").head(1).rows()
            counts.append(twice[MODEL].value_counts())
        if (blanks or firsts) and found.basis != "named":
            raise NeedsRowsError(f"telling whether {quote(found.columns['item'])} holds the ids")
        if blanks:
            self._some([min(blanks)], 0).rows()
        if firsts:
            model, once, again = min(firsts)
            count = pl.concat(counts).filter(pl.col(MODEL) == model)["count"].sum()
            raise assemble.duplicate(self._some([once, again], model).rows()[0], 0, 1, int(count))

    def _some(self, rows: Sequence[int], model: int) -> Observations:
        frame = pl.concat([scan.fetch(self.table, row) for row in rows], how="diagonal_relaxed")
        return self._observed(frame, model, traced=True)

    def learn_spelling(self, column: str) -> None:
        """See how the numbers in a column of scores are written, and refuse what is wrong there."""
        if self._specimens.get(column, False) is not None:
            return
        parser, parts = replace(self.parser([column]), scores={}), []
        for batch in map(parser, scan.batches(self.table, [column, *self._model])):
            own = pl.DataFrame({column: cells.text(batch[self.names[column]]), ROW: batch[ROW]})
            parts.append(own.filter(cells.specimens(own[column])))
        table = scan.part(self.table, pl.concat(parts))
        cells.written_numbers(table.frame[column], table.locate, comma=table.comma)
        self._specimens[column] = table.frame[column]

    def reduced(
        self, table: pl.DataFrame, model: int | None = None, prefix: str = ""
    ) -> Observations:
        """The observations in a table of cells, whose columns have safe names after `prefix`."""
        names = {column: prefix + name for column, name in (self.names | {ROW: ROW}).items()}
        names |= {COUNT: COUNT, CELL: CELL}
        frame = pl.DataFrame({own: table[name] for own, name in names.items() if name in table})
        traced = ROW in frame
        return self._observed(frame.sort(ROW) if traced else frame, model, traced=traced)

    def _observed(self, frame: pl.DataFrame, model: int | None, *, traced: bool) -> Observations:
        """Rows that are `traced` keep their ids. Those of others are the numbers of their cells."""
        found = self.found
        if traced and found.id_parts:
            joined = pl.concat_str(*(cells.text(frame[c]) for c in self.ids), separator=" / ")
            frame = frame.with_columns(joined.alias(found.columns["item"]))
        names = [*found.models] if model is None or not found.long else [[*found.models][model]]
        return replace(
            found,
            table=scan.part(self.table, frame),
            models={name: found.models[name] for name in names},
            columns=found.columns if traced else {**found.columns, "item": CELL},
            basis="named",
            sought=False,
            others=found.clocks,
            frequency=COUNT if COUNT in frame else None,
        )
