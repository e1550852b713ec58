"""Rows at a table's ends that sum up the others, such as a total, or a mean and a deviation.

They are told by their values. A value can equal the mean by chance, so the row must also stand
apart: by a label unlike the other rows', or by a value that no item could have.
"""

from __future__ import annotations

import math
import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from itertools import product
from statistics import median

import numpy as np
import polars as pl

from nofluke.errors import InputError, quote
from nofluke.results.records import Note
from nofluke.tables import cells, roles, scan
from nofluke.tables.table import INDEX, Table

# How many rows at either end are looked at, and how many of them can be summaries.
_EDGE, _MOST_ABOVE, _MOST_BELOW = 24, 2, 8
_MOST_COLUMNS = 24
_NUMBER = re.compile(r"([+-]?\d*)(?:[.,](\d+))?(e[+-]?\d+)?\s?(%?)")

# From a column's name to the count, sum and sum of squares of all its numbers.
Sums = Callable[[str], tuple[float, float, float]]


def without_summaries(table: Table) -> Table:
    """The table without such rows, and a note for each. A long table may have them per model."""
    if table.columns or len(table.frame) < 3:
        return table
    if table.scans:
        return _streamed(table)
    frame = table.frame
    if table.index is not None:
        frame = frame.clone().insert_column(0, table.index.alias(""))
    rows = np.arange(len(frame))
    found = _among(frame, rows, table.locate)
    if model := roles.called(frame.columns, roles.SYNONYMS["model"]):
        names = cells.text(frame[model[0]]).fill_null("")

        def own(name: str) -> list[int]:
            if (mask := names == name).sum() < 3:
                return []
            return _among(frame.drop(model[0]).filter(mask), rows[mask.to_numpy()], table.locate)

        last = names[int(np.delete(rows, found)[-1])]
        if (names.head(_EDGE) != last).any() and own(last):
            found = sorted({*found, *(row for name in names.unique() for row in own(name))})
    if not found:
        return table
    kept = np.delete(rows, found)
    notes = (_note(table.locate(row), frame.row(row)) for row in found)
    return replace(
        table,
        frame=table.frame[kept],
        index=None if table.index is None else table.index[kept],
        at=lambda row: table.at(int(kept[row])),
        origin=replace(table.origin, notes=(*table.origin.notes, *notes)),
    )


def _streamed(table: Table) -> Table:
    """A large table, whose scan then starts below such rows and stops above them."""
    (whole,), names = table.scans, table.frame.columns
    own = {name: whole.aliases.get(name, name) for name in names}
    if table.index is not None:
        own, names = {"": whole.aliases[INDEX], **own}, [INDEX, *names]

    def totals(name: str) -> tuple[float, float, float]:
        parts = [_sums(batch, name) for batch in whole.batches([name])]
        n, first, second = np.sum(parts, axis=0).tolist()
        return n, first, second

    @cache
    def places() -> list[int]:
        last = deque(whole.batches(names[:1], numbered=True), 2)
        return [*range(_EDGE), *pl.concat(last)[scan.ROW].tail(_EDGE)]

    try:
        last = whole.excerpt(-4 * _EDGE, 4 * _EDGE)
        last = last.filter(
            pl.Series([any(cell not in (None, "") for cell in r) for r in last.rows()])
        )
        if not {*own.values()} <= {*last.columns} or len(last) < _EDGE:
            return table
        if _closes_each_model(table, last.rename({raw: name for name, raw in own.items()})):
            return replace(table, scans=(replace(whole, obstacle="a summary row for each model"),))
        edges = (whole.excerpt(0, _EDGE), last.tail(_EDGE))
        ends = pl.concat(edges, how="vertical_relaxed")
        ends = pl.DataFrame({name: ends[raw] for name, raw in own.items()})
        above, below = _find(ends, totals, lambda i: f"{whole.place}, {whole.at(places()[i])}")
    except scan.NeedsRowsError:  # The table will be loaded.
        return table
    if not above + below:
        return table
    found = [*range(above), *range(len(ends) - below, len(ends))]
    notes = (_note(f"{whole.place}, {whole.at(places()[i])}", ends.row(i)) for i in found)
    return replace(
        table,
        frame=table.frame[above:],
        index=None if table.index is None else table.index[above:],
        origin=replace(table.origin, notes=(*table.origin.notes, *notes)),
        scans=(replace(whole, start=above, stop=places()[-below] if below else None),),
    )


def _closes_each_model(table: Table, last: pl.DataFrame) -> bool:
    """Whether the last rows of a large, long table sum up the last of its models alone."""
    if not (model := roles.called(last.columns, roles.SYNONYMS["model"])[:1]):
        return False
    (whole,), names = table.scans, cells.text(last[model[0]])
    name = names[-_MOST_BELOW - 1]
    own = last.filter(names.eq_missing(name)).drop(model).tail(2 * _EDGE)
    if len(own) < 3 or cells.text(table.frame[model[0]].head(_EDGE)).eq_missing(name).all():
        return False

    def totals(column: str) -> tuple[float, float, float]:
        batches = whole.batches([column, *model])
        parts = [_sums(b.filter(cells.text(b[model[0]]) == name), column) for b in batches]
        n, first, second = np.sum(parts, axis=0).tolist()
        return n, first, second

    try:
        return _find(own, totals, str)[1] > 0
    except InputError:  # The rows in memory will say where.
        return True


def _note(place: str, row: Sequence[object]) -> Note:
    label = next((cell for cell in row if isinstance(cell, str) and cell.strip()), "")
    return Note("roles.summary_row", place=place, label=label.strip())


def _among(frame: pl.DataFrame, rows: np.ndarray, locate: Callable[[int], str]) -> list[int]:
    ends = frame if len(frame) <= 2 * _EDGE else pl.concat([frame.head(_EDGE), frame.tail(_EDGE)])
    places = rows if ends is frame else np.concatenate([rows[:_EDGE], rows[-_EDGE:]])
    above, below = _find(ends, lambda name: _sums(frame, name), lambda i: locate(int(places[i])))
    return [*rows[:above].tolist(), *rows[len(rows) - below :].tolist()]


def _sums(frame: pl.DataFrame, name: str) -> tuple[float, float, float]:
    x = pl.nth(frame.columns.index(name))
    if not frame.schema[name].is_numeric():
        text = x.cast(pl.String).str.strip_chars().str.to_lowercase().replace(cells.WORDS)
        plain = text.str.strip_chars_end("% ").str.replace(",", ".", literal=True)
        x = plain.cast(pl.Float64, strict=False) / text.str.ends_with("%").replace_strict(
            {True: 100, False: 1}, default=1
        )
    x = x.cast(pl.Float64).fill_nan(None)
    n, first, second = frame.select(n=x.count(), first=x.sum(), second=(x * x).sum()).row(0)
    return n, first, second


def _find(ends: pl.DataFrame, totals: Sums, locate: Callable[[int], str]) -> tuple[int, int]:
    """How many rows at the top and at the bottom of a table are summaries.

    Args:
        ends: The table's first and last rows, or all of a shorter one.
        totals: Asked only if a row stands apart.
        locate: The place of a row of `ends`.
    """
    names = [name for name, kind in ends.schema.items() if not kind.is_nested()]
    ids = roles.called(names, roles.SYNONYMS["item"])[:1]
    first = [name for name in names if name][:1] if len(names) > 1 else []
    labels = [_texts(ends[name]) for name in dict.fromkeys(["", *(ids or first)]) if name in names]
    if labels and all(_fits(column, row) for column, row in product(labels, (0, -1))):
        return 0, 0
    values = [name for name in names if name and name not in ids][:_MOST_COLUMNS]
    numbers = {name: [*map(_number, _texts(ends[name]))] for name in values}
    numbers = {name: own for name, own in numbers.items() if 2 * own.count(None) < len(own)}
    table = _Ends(labels, numbers, cache(totals), len(ends))
    sizes = product(range(_MOST_ABOVE + 1), range(_MOST_BELOW + 1))
    for above, below in sorted(sizes, key=sum, reverse=True) if numbers else ():
        if 0 < above + below <= len(ends) - 2 and table.sums_up(above, below):
            return above, below
    table.check_last(locate)
    return 0, 0


@dataclass(frozen=True)
class _Number:
    value: float
    decimals: int


def _texts(column: pl.Series) -> list[str]:
    return [(cell or "").strip() for cell in cells.text(column)]


def _number(text: str) -> _Number | None:
    text = text.lower()
    parts = _NUMBER.fullmatch(cells.WORDS.get(text, text))
    if parts is None or not (parts[1].strip("+-") or parts[2]):
        return None
    whole, fraction, power, percent = parts.groups("")
    value = float(f"{whole}.{fraction}0{power}") / (100 if percent else 1)
    decimals = len(fraction) - int(power[1:] or 0) + (2 if percent else 0)
    return _Number(value, max(min(decimals, 17), 0)) if abs(value) < 1e100 else None


@lru_cache(maxsize=1024)
def _shape(label: str) -> str:
    return "0" if _number(label) else re.sub(r"\d+", "0", label)


def _fits(labels: Sequence[str], row: int) -> bool:
    """Whether a label is numbered like the middle row's, as q17 is like q9."""
    shape = _shape(labels[row])
    if shape == "0" and not (labels[row].isdecimal() and len({*labels}) == len(labels)):
        return False  # These numbers may be scores.
    return _digit(shape) and shape == _shape(labels[len(labels) // 2])


@dataclass(frozen=True)
class _Ends:
    """The columns that may label the rows, and the columns of numbers."""

    labels: Sequence[Sequence[str]]
    numbers: dict[str, list[_Number | None]]
    totals: Sums
    size: int

    def sums_up(self, above: int, below: int) -> bool:
        """Whether one of these rows is a total or a mean, and the others go with it."""
        body = range(above, self.size - below)
        block = [*range(self.size - 1, body.stop - 1, -1), *range(above)]
        sure = False
        for row in block:
            apart = self._has_odd_label(row, body)
            named = any(roles.called([column[row]], roles.TOTALS) for column in self.labels)
            new = self._new_values(row, body)
            if not (apart or (new and (named or self._is_out_of_kind(row, body, new)))):
                return False
            central = [name for name in new if self._matches(name, row, body, block, central=True)]
            if named or (central and (apart or len(central) == len(new))):
                sure = True
                continue
            fits = bool(new) and all(self._matches(name, row, body, block) for name in new)
            # Only below a total is an odd label enough.
            if row < above or not (fits or (apart and row > body.stop)):
                return False
        return sure

    def check_last(self, locate: Callable[[int], str]) -> None:
        """Refuse a last row that is neither an item nor a summary that we can confirm."""
        row, body = self.size - 1, range(self.size - 1)
        if len(body) < _MOST_BELOW or not self._has_odd_label(row, body):
            return
        for name in self._new_values(row, body):
            last = self.numbers[name][row]
            if last and last.value not in (0, 0.5, 1) and self._is_binary(name, body):
                _, first, second = self._rest(name, [row])
                if math.isclose(first, second):
                    raise InputError(
                        f"{locate(row)}: {quote(name)} is {last.value:g}, but 0 or 1 in all other "
                        "rows, whose labels differ too. If this row sums them up, remove it. If "
                        "it is an item, label it like the others."
                    )

    def _has_odd_label(self, row: int, body: range) -> bool:
        for column in self.labels:
            others = column[body.start : body.stop]
            if not column[row]:
                odd = all(others) and len({*others}) == len(others)
            elif not all(map(_digit, others)):
                odd = False
            else:
                shapes = {*map(_shape, others)}
                odd = _shape(column[row]) not in shapes and (
                    len(shapes) == 1 or not _digit(column[row])
                )
            if odd:
                return True
        return False

    def _body(self, name: str, body: range) -> list[_Number]:
        return [one for one in self.numbers[name][body.start : body.stop] if one]

    def _new_values(self, row: int, body: range) -> list[str]:
        """The columns in which the row has a value that no item has."""
        return [
            name
            for name, column in self.numbers.items()
            if (own := column[row])
            and (others := self._body(name, body))
            and all(own.value != other.value for other in others)
        ]

    def _is_binary(self, name: str, body: range) -> bool:
        return all(one.value in (0, 1) for one in self._body(name, body))

    def _is_out_of_kind(self, row: int, body: range, names: Sequence[str]) -> bool:
        """Whether a value is far above the items', or is not 0 or 1 as theirs are.

        Where words label the rows, more decimals than any item has are a sign too.
        """
        if any(_fits(column, row) for column in self.labels):
            return False
        worded = any(column[row] and not _digit(column[row]) for column in self.labels)
        for name in names:
            own, others = self.numbers[name][row], self._body(name, body)
            # A half mark, or a count of 2, is too often the mean or the sum by chance.
            if own is None or own.value in (0.5, 2) or len(others) < (3 if worded else _MOST_BELOW):
                continue
            large = abs(own.value) > 2 * max(abs(other.value) for other in others)
            fine = own.decimals > min(max(other.decimals for other in others), 5)
            if (
                large
                or self._is_binary(name, body)
                or (worded and fine and len(others) >= _MOST_BELOW)
            ):
                return True
        return False

    def _rest(self, name: str, block: Sequence[int]) -> tuple[float, float, float]:
        n, first, second = self.totals(name)
        gone = [one.value for row in block if (one := self.numbers[name][row])]
        return n - len(gone), first - sum(gone), second - sum(x * x for x in gone)

    def _matches(
        self, name: str, row: int, body: range, block: Sequence[int], *, central: bool = False
    ) -> bool:
        """Whether a cell is a statistic of the other rows, to the digits that it shows."""
        own, others = self.numbers[name][row], self._body(name, body)
        n, first, second = self._rest(name, block)
        if own is None or n < 2:
            return False
        figures = [first, first / n]
        if self._is_binary(name, body):
            figures.append(100 * first / n)
        if not central:
            squares = max(second - first * first / n, 0)
            spreads = [math.sqrt(squares / d) for d in (n, n - 1, n * (n - 1))]
            figures += [n, squares / (n - 1), median(one.value for one in others), *spreads]
        # A file drops trailing zeros: 0.5 beside 0.47 stands for 0.50.
        decimals = max(own.decimals, min(max(one.decimals for one in others), 2))
        tolerance = 0.5001 * 10.0**-decimals
        return any(math.isclose(own.value, x, rel_tol=1e-7, abs_tol=tolerance) for x in figures)


def _digit(label: str) -> bool:
    return any(map(str.isdigit, label))
