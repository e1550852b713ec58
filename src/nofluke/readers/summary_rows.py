"""Rows at a table's ends that sum up the others, such as a total, or a mean and a deviation.

They are told by their values. A value can equal the mean by chance, so the row must also stand
apart: by a label unlike the other rows', or by a value that no item could have.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError, quote
from nofluke.results.records import Note
from nofluke.tables import cells, roles, scan
from nofluke.tables.table import INDEX, Table

# How many rows at either end are looked at, and how many of them can be summaries.
_EDGE, _MOST_ABOVE, _MOST_BELOW = 24, 2, 8
_MOST_COLUMNS = 24
# A row's number among those that are not blank, as far as a large table's first rows go.
_PLACE = " place"
_NUMBER = re.compile(r"([+-]?(?=[.,]?\d)\d{0,50})(?:[.,](\d+))?(e[+-]?\d\d?)?\s?(%?)")

# From the names of some columns to all their rows, a batch at a time.
Batches = Callable[[list[str]], Iterable[pl.DataFrame]]


def without_summaries(table: Table) -> Table:
    """The table without such rows, and a note for each. A long table may have them per model."""
    if table.columns or len(table.frame) < 3:
        return table
    frame = table.frame
    if table.index is not None:
        frame = frame.clone().insert_column(0, table.index.alias(INDEX))
    if table.scans:
        return _streamed(table, frame.columns)
    found = _found(frame, table.locate, None)
    return _without(table, found, (_note(table.locate(row), frame.row(row)) for row in found))


def _found(frame: pl.DataFrame, locate: Callable[[int], str], whole: Batches | None) -> list[int]:
    """The summaries among these rows: a table, or the ends of each model's rows in a `whole`."""

    def among(part: pl.DataFrame, places: Ints, batches: Batches | None) -> list[int]:
        ends = _Ends(_edges(part), batches or (lambda _: [part]))
        return [int(places[row]) for row in ends.summaries(lambda: locate(places[-1]))]

    rows = np.arange(len(frame))
    found = {*among(frame, rows, whole)}
    model = roles.called(frame.columns, roles.SYNONYMS["model"])[:1]
    if model and _are_per_model(_edges(frame), whole or (lambda _: [frame]), model[0]):
        names = cells.text(frame[model[0]])
        for own in pl.DataFrame({"model": names, "row": rows}).partition_by("model"):
            batches = whole and _of_model(whole, model[0], own["model"][0])
            found.update(among(frame.drop(model)[own["row"]], own["row"].to_numpy(), batches))
    return sorted(found)


def _without(table: Table, rows: Sequence[int], notes: Iterable[Note]) -> Table:
    if not (told := tuple(notes)):
        return table
    kept = table.take(np.delete(np.arange(len(table.frame)), np.array(rows, dtype=int)))
    return replace(kept, origin=replace(table.origin, notes=(*table.origin.notes, *told)))


def _streamed(table: Table, names: Sequence[str]) -> Table:
    """A large table, whose scan then skips such rows."""
    (whole,), done, parts = table.scans, 0, []
    model = roles.called(names, roles.SYNONYMS["model"])[:1]
    rank, size = (x.over(model or pl.lit(0)) for x in (pl.int_range(pl.len()), pl.len()))
    try:
        if not _has_summaries(whole, names):
            return table
        for batch in whole.batches(names, numbered=True):
            placed = batch.with_row_index(_PLACE, done)
            parts.append(placed.filter((rank < _EDGE) | (rank + _EDGE >= size)))
            done = min(done + len(batch), len(table.frame))
    except scan.NeedsRowsError:  # It will be loaded for that reason.
        return table
    ends = scan.part(table, pl.concat(parts, how="vertical_relaxed"))
    frame = ends.frame[list(names)]
    found = _found(frame, ends.locate, whole.batches)
    in_head = [place for place in ends.frame[_PLACE][found] if place < len(table.frame)]
    table = _without(table, in_head, (_note(ends.locate(row), frame.row(row)) for row in found))
    return replace(table, scans=(replace(whole, skipped=ends.frame[scan.ROW][found].to_list()),))


def _edges(frame: pl.DataFrame) -> pl.DataFrame:
    return frame if len(frame) <= 2 * _EDGE else pl.concat([frame.head(_EDGE), frame.tail(_EDGE)])


def _note(place: str, row: Sequence[object]) -> Note:
    label = next((cell for cell in row if isinstance(cell, str) and cell.strip()), "")
    return Note("roles.summary_row", place=place, label=label.strip())


def _has_summaries(whole: scan.Scan, names: Sequence[str]) -> bool:
    """Whether a large table has such rows. Finding where they are takes a pass over it."""
    own = {name: whole.aliases.get(name, name) for name in names}
    model = roles.called(names, roles.SYNONYMS["model"])[:1]
    try:
        last = whole.excerpt(-4 * _EDGE)
        if not {*own.values()} <= {*last.columns}:
            return False
        filled = pl.Series([any(cell not in (None, "") for cell in row) for row in last.rows()])
        parts = [whole.excerpt(_EDGE), last.filter(filled).tail(_EDGE)]
        edges = pl.concat(parts, how="vertical_relaxed")
        edges = pl.DataFrame({name: edges[raw] for name, raw in own.items()})
        each = model and _are_per_model(edges, whole.batches, model[0])
        return bool(each or _Ends(edges, whole.batches).summaries(str))
    except InputError:
        return True


def _are_per_model(edges: pl.DataFrame, batches: Batches, model: str) -> bool:
    """Whether the first or the last model of a long table has such rows of its own."""
    names = cells.text(edges[model])

    def has_own(name: str | None) -> bool:
        own = edges.filter(names.eq_missing(name)).drop(model)
        try:
            return bool(_Ends(own, _of_model(batches, model, name)).summaries(str))
        except InputError:
            return True

    outer = (names.tail(_MOST_BELOW + 1)[0], names[0])
    return names.n_unique() > 1 and edges.width > 1 and any(map(has_own, outer))


def _of_model(batches: Batches, column: str, model: str | None) -> Batches:
    def own(columns: list[str]) -> Iterable[pl.DataFrame]:
        for batch in batches([*columns, column]):
            yield batch.filter(cells.text(batch[column]).eq_missing(model)).drop(column)

    return own


class _Ends:
    """The first and last rows of a table. Its other rows are read only if one stands apart.

    Attributes:
        labels: The cells of the columns that may label the rows.
        values: A column for each of `names`, which hold numbers. Any other cell is NaN.
        decimals: How many each value is written with.
    """

    def __init__(self, edges: pl.DataFrame, batches: Batches) -> None:
        flat = [name for name, kind in edges.schema.items() if not kind.is_nested()]
        plain = [name for name in flat if name != INDEX]
        ids = roles.called(plain, roles.SYNONYMS["item"])[:1]
        labelling = [INDEX, *(ids or (plain[:1] if len(flat) > 1 else ()))]
        self.labels = [_texts(edges[name]) for name in labelling if name in flat]
        self.batches, self.size = batches, len(edges)
        numbers = {}
        if not self.labels or not all(_fits(own, 0) and _fits(own, -1) for own in self.labels):
            for name in [name for name in plain if name not in ids][:_MOST_COLUMNS]:
                parsed = np.array([*map(_number, _texts(edges[name]))])
                if 2 * np.isnan(parsed[:, 0]).sum() < self.size:
                    numbers[name] = parsed
        self.names = [*numbers]
        self.values, self.decimals = np.reshape([*numbers.values()], (-1, self.size, 2)).T

    def summaries(self, last_place: Callable[[], str]) -> list[int]:
        """The rows that are summaries. Those at the bottom are counted from the end."""
        if not self.names:
            return []
        sizes = product(range(_MOST_ABOVE + 1), range(_MOST_BELOW + 1))
        for above, below in sorted(sizes, key=sum, reverse=True):
            block = [*range(-below, 0), *range(above)]
            if block and len(block) <= self.size - 2 and self._sum_up(block, above, below):
                return block
        self._check_last(last_place)
        return []

    def _sum_up(self, block: list[int], above: int, below: int) -> bool:
        """Whether one of these rows is a total or a mean, and the others go with it."""
        body, sure = slice(above, self.size - below), False
        if not all(self._stands_apart(row, body) for row in block):
            return False
        centres, spreads = self._figures(block, body)
        for row in block:
            new, odd = self._new(row, body), self._has_odd_label(row, body)
            central = self._matches(row, body, centres)[new]
            other = self._matches(row, body, spreads)[new]
            if self._is_named(row, partly=odd) or (central.any() and (odd or central.all())):
                sure = True
            # Only below a total is an odd label enough.
            elif row >= 0 or not ((sure and odd) or (new.any() and (central | other).all())):
                return False
        return sure

    def _check_last(self, place: Callable[[], str]) -> None:
        """Refuse a last row that is neither an item nor a summary that we can confirm."""
        body, last = slice(0, -1), self.values[-1]
        if self.size <= _MOST_BELOW or not self._has_odd_label(-1, body):
            return
        odd = self._new(-1, body) & self._are_binary(body) & ~np.isin(last, (0, 0.5, 1))
        if not odd.any():
            return
        _, total, squares = self._sums_without([-1])
        if (odd := odd & np.isclose(total, squares, rtol=1e-9)).any():
            raise InputError(
                f"{place()}: {quote(self.names[odd.argmax()])} is {last[odd][0]:g}, but 0 or 1 in "
                "all other rows, whose labels differ too. If this row sums them up, remove it. If "
                "it is an item, label it like the others."
            )

    def _stands_apart(self, row: int, body: slice) -> bool:
        if self._has_odd_label(row, body):
            return True
        new = self._new(row, body)
        return bool(new.any() and (self._is_named(row) or self._out_of_kind(row, body)[new].any()))

    def _is_named(self, row: int, *, partly: bool = False) -> bool:
        find = roles.mentioning if partly else roles.called
        return bool(find([column[row] for column in self.labels], roles.TOTALS))

    def _has_odd_label(self, row: int, body: slice) -> bool:
        return any(_is_odd(column[row], column[body]) for column in self.labels)

    def _new(self, row: int, body: slice) -> Array:
        """In which columns the row has a value that no item has."""
        own, others = self.values[row], self.values[body]
        return np.asarray(~(np.isnan(own) | np.isnan(others).all(0) | (others == own).any(0)))

    def _are_binary(self, body: slice) -> Array:
        return np.asarray(np.isin(np.nan_to_num(self.values[body]), (0, 1)).all(axis=0))

    def _out_of_kind(self, row: int, body: slice) -> Array:
        """In which columns the value is far above the items', or is not 0 or 1 as theirs are.

        Where words label the rows, more decimals than any item has are a sign too.
        """
        own, others = self.values[row], self.values[body]
        worded = any(column[row] and not _has_digit(column[row]) for column in self.labels)
        odd = (abs(own) > 2 * np.fmax.reduce(abs(others))) | self._are_binary(body)
        if worded and len(others) >= _MOST_BELOW:
            odd |= self.decimals[row] > np.minimum(self.decimals[body].max(axis=0), 5)
        enough = (~np.isnan(others)).sum(axis=0) >= (3 if worded else _MOST_BELOW)
        numbered = any(_fits(column, row) for column in self.labels)
        # A mark that any item may get, or a count of 2, is too often a mean or a sum by chance.
        return np.asarray(odd & enough & ~np.isin(own, (0, 0.5, 1, 2)) & (not numbered))

    @cached_property
    def _sums(self) -> Floats:
        """Each column's count, sum and sum of squares, over the whole table."""
        parts = [[_moments(column) for column in b[self.names]] for b in self.batches(self.names)]
        return np.transpose(np.sum(parts, axis=0))

    def _sums_without(self, block: list[int]) -> Floats:
        gone = self.values[block]
        return np.asarray(self._sums - np.nansum([~np.isnan(gone), gone, gone**2], axis=1))

    def _figures(self, block: list[int], body: slice) -> tuple[Floats, Floats]:
        """The other rows' totals and means, and what else a summary may say of them."""
        n, total, squares = self._sums_without(block)
        n = np.where(n < 2, np.nan, n)
        binary = np.isclose(total, squares, rtol=1e-9)
        # Where one item makes up the whole total, a row that equals it is only another such item.
        summed = np.where(np.isclose(total**2, squares, rtol=1e-9), np.nan, total)
        mean, squares = total / n, np.maximum(squares - total**2 / n, 0)
        percent = np.where(self._are_binary(body) & binary, 100 * mean, np.nan)
        deviations = np.sqrt(squares / [n, n - 1, n * (n - 1)])
        median = pl.DataFrame(self.values[body], orient="row").fill_nan(None).median().to_numpy()[0]
        others = [n, median, squares / (n - 1), *deviations]
        return np.array([summed, mean, percent]), np.array(others)

    def _matches(self, row: int, body: slice, figures: Floats) -> Array:
        """In which columns the row holds one of the figures, to the digits that it shows."""
        # A file drops trailing zeros: 0.5 beside 0.47 stands for 0.50.
        decimals = np.maximum(self.decimals[row], np.minimum(self.decimals[body].max(axis=0), 2))
        close = np.isclose(figures, self.values[row], rtol=1e-7, atol=0.5001 * 10.0**-decimals)
        return np.asarray(close.any(axis=0))


def _moments(column: pl.Series) -> tuple[float, float, float]:
    if not column.dtype.is_numeric():
        text = cells.text(column).str.strip_chars().str.to_lowercase().replace(cells.WORDS)
        text = text.str.replace(",", ".", literal=True).str.replace(r"\s?%$", "e-2")
        column = text.cast(pl.Float64, strict=False)
    x = column.cast(pl.Float64).to_numpy()
    x = x[np.isfinite(x)]
    return len(x), x.sum(), x @ x


def _texts(column: pl.Series) -> list[str]:
    return [(cell or "").strip() for cell in cells.text(column)]


def _number(text: str) -> tuple[float, int]:
    """A cell's value, or NaN, and how many decimals it is written with."""
    if not (parts := _NUMBER.fullmatch(cells.WORDS.get(text.lower(), text.lower()))):
        return np.nan, 0
    whole, fraction, power, percent = parts.groups("")
    shift = int(power[1:] or 0) - (2 if percent else 0)
    return float(f"{whole}.{fraction}0e{shift}"), max(min(len(fraction) - shift, 17), 0)


def _shape(label: str) -> str:
    return re.sub(r"(^[+-])?\d+([.,]\d+)?(e[+-]\d+)?", "0", label)


def _has_digit(label: str) -> bool:
    return any(map(str.isdigit, label))


def _fits(labels: Sequence[str], row: int) -> bool:
    """Whether a label is numbered like the middle row's, as q17 is like q9."""
    shape = _shape(labels[row])
    numbers_rows = labels[row].isdecimal() and len({*labels}) == len(labels)
    if _NUMBER.fullmatch(labels[row]) and not numbers_rows:
        return False  # These numbers may be scores.
    return _has_digit(shape) and shape == _shape(labels[len(labels) // 2])


def _is_odd(label: str, others: Sequence[str]) -> bool:
    """Whether a label is blank among distinct ones, or is not numbered as they are."""
    if not label:
        return all(others) and len({*others}) == len(others)
    if not all(map(_has_digit, others)):
        return False
    shapes = {*map(_shape, others)}
    return _shape(label) not in shapes and (len(shapes) == 1 or not _has_digit(label))
