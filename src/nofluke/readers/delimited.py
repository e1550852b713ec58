"""CSV, TSV and their kin. Every cell is read as text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import polars as pl

from nofluke.errors import InputError
from nofluke.readers import grid
from nofluke.readers.files import MOST_RECORD, File
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.request import Request
from nofluke.tables.table import Table

# A file with one value a line is split at a character that text does not have.
_NONE = "\x1f"
_FORMS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_FORMS |= {" ": "columns with spaces between", _NONE: "one value a line"}
# Rows are Python objects only so many at a time, which is also quickest.
_BATCH = 500


@dataclass(frozen=True)
class _Text:
    """A file's lines, and how they are split."""

    file: File
    separator: str = _NONE
    quoted: bool = True
    escaped: bool = False

    def lines(self) -> Iterator[str]:
        return io.TextIOWrapper(io.BytesIO(self.file.utf8), "utf-8", newline="")

    def split(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[list[str]]:
        return csv.reader(
            map(str.strip, lines) if self.separator == " " else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            escapechar="\\" if self.escaped else None,
            skipinitialspace=True,
            strict=strict,
        )

    def top(self) -> list[list[str]]:
        """The first rows, from the first that is not blank."""
        lines = islice(self.lines(), self.lead(), None)
        return [*islice(self.split(lines, strict=False), grid.TOP)]

    def lead(self) -> int:
        return next((number for number, line in enumerate(self.lines()) if line.strip()), 0)


def detect(file: File, request: Request) -> bool:
    return True


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [_table(file) for file in files]


def _table(file: File) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), MOST_RECORD))
    text = _Text(file)
    lead = text.lead()
    separator = separator_of([*islice(text.lines(), lead, lead + grid.TOP)])
    quoted = not (separator == "\t" and _is_plain_tsv(text))
    # R writes \" for a quotation mark, which standard CSV has only at the end of a cell.
    escaped = quoted and bool(re.search(rb'\\"[^",;|\t\r\n]', file.utf8))
    text = _Text(file, separator, quoted, escaped)
    rows = text.top()
    if _has_row_names(text, rows):
        rows[0].insert(0, "")
    top = grid.find_top(rows, file.place)
    line = lead + 1 + sum(map(_height, rows[: top.start]))
    frame = _cells(text, rows[top.start], line)

    def at(row: int) -> str:
        breaks = sum(int(column.str.count_matches("\n").sum()) for column in frame[:row])
        return f"line {line + row + breaks:,}"

    if b'"' in file.utf8 and (row := _swallowing(frame, separator)) is not None:
        file.notes.append(Note("files.stray_quote", place=f"{file.place}, {at(row)}"))
    return grid.table(frame, top, file, _FORMS[separator], at, comma=separator == ";")


def separator_of(lines: Sequence[str]) -> str:
    """The one separator that occurs outside quotes. Among several, CleverCSV chooses."""
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0])):
        return declared[1]
    sample = "".join(line if len(line) < 2000 else line[:2000] + "\n" for line in lines)
    bare = re.sub(r'(?<![^\s,;|])"(?:[^"\\]|""|\\.)*"(?![^\s,;|])', '""', sample)
    used = [line.strip(" \r") for line in bare.splitlines() if line.strip()]
    present = [separator for separator in ",\t;|" if separator in bare]
    if used and re.fullmatch(r'""( "")+', used[0]):
        return " "
    decimals = all(re.fullmatch(r"[+-]?\d+(,\d+)?%?", line) for line in used[1:])
    if present == [","] and "," not in used[0] and decimals:
        return _NONE
    if len(present) > 1:
        from clevercsv import Sniffer

        dialect = Sniffer().sniff(sample[:20_000].replace("\0", ""), delimiters=present)
        return dialect.delimiter if dialect and dialect.delimiter else present[0]
    if present:
        return present[0]
    tabular = all(re.search(r'\S +([+-]?\.?\d\S*|""|NA|TRUE|FALSE)( |$)', one) for one in used[1:])
    size = len(used[0].split()) + 1 if used else 0
    numbered = all(one.split()[0].isdecimal() and len(one.split()) == size for one in used[1:])
    return " " if len(used) > 1 and (tabular or numbered) else _NONE


def _is_plain_tsv(text: _Text) -> bool:
    """Whether every line is one row, so that a stray quotation mark must not join lines."""
    if b'"' not in text.file.utf8:
        return True
    return len({line.count("\t") for line in text.lines() if line.strip()}) == 1


def _has_row_names(text: _Text, top: Sequence[Sequence[str]]) -> bool:
    """Whether each row starts with a name that has no place in the header, as R writes them."""
    header, *rows = [row for row in top if row] or [[]]
    if not rows or any(len(row) != len(header) + 1 for row in rows):
        return False
    # An unquoted decimal comma also gives every row one more cell, and a title one fewer.
    quoted = text.file.utf8.startswith(b'"') and b'\n"' in text.file.utf8
    return (
        (quoted or text.separator != ",")
        and not any(map(grid.is_figure, header))
        and not grid.is_header(rows[0], rows[1:])
        and len({row[0] for row in rows}) == len(rows)
        and any(row[-1] for row in rows)
    )


def _height(row: Sequence[str]) -> int:
    return 1 + sum(len(re.findall(r"\r\n?|\n", cell)) for cell in row)


def _cells(text: _Text, first: list[str], line: int) -> pl.DataFrame:
    """The rows from `first`, which starts on this line, in as many columns as it has."""
    width = len(first)
    rows = text.split(islice(text.lines(), line - 1 + _height(first), None))
    parts = [pl.Series(first, dtype=pl.String)]
    try:
        while batch := [*islice(rows, max(1, _BATCH // (1 + width // 100)))]:
            if {*map(len, batch)} != {width}:
                if not all(_fits(row, first) for row in batch):
                    raise _fault(text, first, line)
                batch = [[*row, *[""] * width][:width] for row in batch]
            parts.append(pl.Series([*chain.from_iterable(batch)], dtype=pl.String))
    except csv.Error:
        raise _fault(text, first, line) from None
    cells = pl.concat(parts, rechunk=True)
    if not text.quoted and b'"' in text.file.utf8:
        cells = cells.str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"').fill_null(cells)
    if b"'" in text.file.utf8:
        # The apostrophe that keeps a spreadsheet from taking a cell for a formula.
        cells = cells.str.replace(r"^'([=+@\t\r-])", "${1}")
    cells = cells.set(cells == "", None)
    height = len(cells) // width
    cells = cells.gather(np.arange(len(cells)).reshape(height, width).T.ravel())
    return pl.DataFrame({str(n): cells.slice(n * height, height) for n in range(width)})


def _fits(row: Sequence[str], header: Sequence[str]) -> bool:
    """Whether the row's cells are sure to be under the right names."""
    if len(row) >= len(header):
        return not "".join(row[len(header) :]).strip()
    unnamed = not "".join(header[len(row) :]).strip()
    return unnamed or not "".join(row).strip() or bool(roles.called(row, roles.TOTALS))


def _fault(text: _Text, header: Sequence[str], line: int) -> InputError:
    """The first row that is wrong. Lines are counted only now, since that is slow."""
    number = line + _height(header)
    try:
        for row in text.split(islice(text.lines(), number - 1, None)):
            if not _fits(row, header):
                break
            number += _height(row)
    except csv.Error as error:
        return InputError(
            f"{text.file.place}, line {number:,}: a quotation mark is unmatched, or the file is "
            f"cut short or damaged ({error}). Put a cell that holds a quotation mark in quotes, "
            "and double it."
        )
    advice = "Put a cell that holds the separator, or a decimal comma, in quotes."
    if len(row) < len(header):
        advice = "A cell is missing, or the file is cut short. Give every row all its cells."
    elif len(header) == 1:
        advice += " For a line of text per item, give the references as `truth=`."
    size = "1 cell" if len(row) == 1 else f"{len(row):,} cells"
    return InputError(
        f"{text.file.place}, line {number:,} has {size}, but line {line:,} has {len(header):,}. "
        + advice
    )


def _swallowing(frame: pl.DataFrame, separator: str) -> int | None:
    """The first row with a quoted cell whose further lines all look like rows of the table."""
    mark = re.escape(separator)
    pattern = rf"^[^\n]*(\n([^\n{mark}]*{mark}){{{frame.width - 1}}}[^\n{mark}]*){{2,}}$"
    for column in frame if 2 < frame.width < 100 else ():
        if (
            column.str.contains("\n", literal=True).any()
            and (odd := column.str.contains(pattern)).any()
        ):
            return int(odd.arg_true()[0])
    return None
