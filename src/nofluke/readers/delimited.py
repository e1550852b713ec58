"""CSV, TSV and their kin. Every cell is read as text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice

import polars as pl

from nofluke.data.request import Request
from nofluke.data.table import Table
from nofluke.errors import InputError
from nofluke.readers import grid
from nofluke.readers.files import MOST_RECORD, File

_FORMS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_FORMS |= {" ": "columns with spaces between", "\x1f": "one value a line"}


def detect(file: File, request: Request) -> bool:
    return True


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [_table(file) for file in files]


def _table(file: File) -> Table:
    data = file.utf8
    if b"\r" in data[:4096] and b"\n" not in data[:4096]:
        data = data.replace(b"\r", b"\n")
    csv.field_size_limit(max(csv.field_size_limit(), MOST_RECORD))
    sample = io.StringIO(data[: 1 << 20].decode(errors="ignore"), newline="\n")
    lines = list(islice(sample, 20 * grid.TOP))
    lead = next((number for number, line in enumerate(lines) if line.strip()), 0)
    separator = separator_of(lines[lead : lead + grid.TOP])
    quoted = b'"' in data and not (separator == "\t" and _is_plain_tsv(data))
    rows = list(
        islice(
            _records(lines[lead:], separator, quoted, file.place, lead + 1, strict=False), grid.TOP
        )
    )
    top = grid.find_top([row for _, row in rows], file.place)
    line, first = rows[top.start]
    skip = sum(len(text.encode()) for text in lines[: line - 1])
    data = data[skip:]
    frame = _regular(data, separator, quoted, len(first))
    if frame is None:
        frame = _irregular(data, separator, quoted, first, file.place, line)

    if b"'" in data:
        # The apostrophe that keeps a spreadsheet from taking a cell for a formula.
        frame = frame.select(pl.all().str.replace(r"^'([=+@\t\r-])", "${1}"))

    def at(row: int) -> str:
        return f"line {line + row + _count(frame[:row], chr(10)):,}"

    if quoted and (row := _swallowing(frame, separator)) is not None:
        file.notes.append(
            f"{file.place}, {at(row)}: a quoted cell holds lines that look like rows. If they are "
            "rows, a quotation mark is astray and they were not counted."
        )
    return grid.table(frame, top, file, _FORMS[separator], at, comma=separator == ";")


def separator_of(lines: Sequence[str]) -> str:
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0])):
        return declared[1]
    sample = "".join(line[:2000] for line in lines)
    present = [separator for separator in ",\t;|" if separator in sample]
    used = [line.strip() for line in lines if line.strip()]
    decimals = all(re.fullmatch(r"[+-]?\d+(,\d+)?%?", line) for line in used[1:])
    if present == [","] and "," not in used[0] and decimals:
        return "\x1f"
    if len(present) > 1 or (present and present[0] not in used[-1]):
        from clevercsv import Sniffer

        dialect = Sniffer().sniff(sample[:20_000].replace("\0", ""), delimiters=present)
        present = [dialect.delimiter if dialect and dialect.delimiter else present[0]]
    if present:
        return present[0]
    tabular = all(re.search(r"\S +[+-]?\.?\d\S*( |$)", line) for line in used[1:])
    return " " if len(used) > 1 and tabular else "\x1f"


def _is_plain_tsv(data: bytes) -> bool:
    """Whether every line is one row, so that a stray quotation mark must not join lines."""
    return len({line.count(b"\t") for line in io.BytesIO(data) if line.strip()}) == 1


def _records(
    lines: Sequence[str] | io.StringIO,
    separator: str,
    quoted: bool,
    place: str,
    first: int = 1,
    *,
    strict: bool = True,
) -> Iterator[tuple[int, list[str]]]:
    """Each row and the line on which it starts."""
    reader = csv.reader(
        (line.strip() + "\n" for line in lines) if separator == " " else lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = first
    try:
        for row in reader:
            yield line, row if quoted else [re.sub(r'^"(.*)"$', r"\1", cell) for cell in row]
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{place}, line {line:,}: a quotation mark is unmatched, or the file is cut short or "
            f"damaged ({error}). Put a cell that holds a quotation mark in quotes, and double it."
        ) from None


def _regular(data: bytes, separator: str, quoted: bool, width: int) -> pl.DataFrame | None:
    """The cells by Polars, if the quoting is by the book and every row has `width` cells."""
    if separator == " " or (quoted and f'{separator} "'.encode() in data):
        return None
    schema = {str(number): pl.String for number in range(width)}
    quote = '"' if quoted else None
    try:
        frame = pl.read_csv(
            data, has_header=False, separator=separator, quote_char=quote, schema=schema
        )
    except pl.exceptions.PolarsError:
        return None
    if width > 1 and frame[:, -1].has_nulls():
        # Polars pads a short row, whose cells may then be under the wrong names.
        inside = _count(frame, separator) if quoted else 0
        empty = len(re.findall(rb"\n\r?(?=\n)", data))
        if data.count(separator.encode()) - inside != (len(frame) - empty) * (width - 1):
            return None
    if quoted or b'"' not in data:
        return frame
    unquoted = pl.all().str.extract(r'^"((?:[^"]|"")*)"$').str.replace_all('""', '"')
    return frame.select(unquoted.fill_null(pl.all()))


def _irregular(
    data: bytes, separator: str, quoted: bool, header: Sequence[str], place: str, line: int
) -> pl.DataFrame:
    """The cells by the csv module, which allows more, or says which line is wrong."""
    rows, width = [], len(header)
    needed = max(number + 1 for number, name in enumerate(header) if name.strip())
    text = io.StringIO(data.decode(), newline="")
    for number, row in _records(text, separator, quoted, place, line):
        short = len(row) < needed and "".join(row).strip() and not any(map(grid.is_total, row))
        if short or "".join(row[width:]).strip():
            advice = "Put a cell that holds the separator, or a decimal comma, in quotes."
            if short:
                advice = (
                    "A cell is missing, or the file is cut short. Give every row all its cells."
                )
            elif width == 1:
                advice += " For a line of text per item, give the references as `truth=`."
            raise InputError(
                f"{place}, line {number:,} has {len(row):,} cell{'s' * (len(row) > 1)}, but line "
                f"{line:,} has {width:,}. {advice}"
            )
        rows.append([cell or None for cell in row[:width]] + [None] * (width - len(row)))
    return pl.DataFrame(rows, {str(number): pl.String for number in range(width)}, orient="row")


def _count(frame: pl.DataFrame, text: str) -> int:
    return sum(int(column.str.count_matches(text, literal=True).sum()) for column in frame)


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
