"""CSV, TSV and their kin. Polars splits the text, and every cell is read as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nofluke.errors import InputError
from nofluke.readers import grid
from nofluke.readers.files import File
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.request import Request
from nofluke.tables.table import Table

# A file with one value a line is split at a character that text does not have.
_NONE = "\x1f"
_FORMS = {",": "CSV", "\t": "TSV", ";": "CSV with semicolons", "|": "CSV with bars"}
_FORMS |= {" ": "columns with spaces between", _NONE: "one value a line"}


def detect(file: File, request: Request) -> bool:
    return True


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [_table(file) for file in files]


def _table(file: File) -> Table:
    text, lead = _lines(file.utf8.decode())
    separator = separator_of([line + "\n" for line in text.split("\n", grid.TOP)[:-1]])
    cells, sizes = _split(text, separator, lambda line: f"{file.place}, line {lead + line:,}")
    rows = [[*row[:n]] for row, n in zip(grid.first_rows(cells), sizes, strict=False)]
    if _has_row_names(rows, is_ambiguous=separator == "," and not re.match('".*\n"', text)):
        rows[0].insert(0, "")
    top = grid.find_top(rows, file.place)

    def at(row: int) -> str:
        above = cells[: top.start + row]
        breaks = sum(int(column.str.count_matches("\n").sum()) for column in above)
        return f"line {lead + len(above) + breaks + 1:,}"

    header, body = rows[top.start], cells[top.start :]
    _check_sizes(body, sizes[top.start :], header, file.place, at)
    body = body[:, : len(header)]
    if len(cells) < text.count("\n") and (row := _swallowing(body, separator)) is not None:
        file.notes.append(Note("files.stray_quote", place=f"{file.place}, {at(row)}"))
    return grid.table(body, top, file, _FORMS[separator], at, comma=separator == ";")


def _lines(text: str) -> tuple[str, int]:
    """The lines from the first that is not blank, each with a line feed; and how many are above."""
    if "\r" in text:
        # Only where the first line ends in a bare carriage return do those end lines.
        ending = "\r\n?" if re.match("[^\r\n]*\r(?!\n)", text) else "\r\n"
        text = re.sub(ending, "\n", text)
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    return text[start:].removesuffix("\n") + "\n", text.count("\n", 0, start)


def separator_of(lines: Sequence[str]) -> str:
    """The one separator that occurs outside quotes. Among several, CleverCSV chooses."""
    if lines and (declared := re.fullmatch(r'"?sep=([,;|\t])"?\s*', lines[0])):
        return declared[1]
    sample = "".join(line if len(line) < 2000 else line[:2000] + "\n" for line in lines)
    bare = re.sub(r'(?<![^\s,;|])"(?:[^"\\]|""|\\.)*"(?![^\s,;|])', '""', sample)
    first, *rest = [line.strip(" \r") for line in bare.splitlines() if line.strip()] or [""]
    present = [separator for separator in ",\t;|" if separator in bare]
    if re.fullmatch(r'""( "")+', first):
        return " "
    decimals = all(re.fullmatch(r"[+-]?\d+(,\d+)?%?", line) for line in rest)
    if present == [","] and "," not in first and decimals:
        return _NONE
    if len(present) > 1:
        from clevercsv import Sniffer

        dialect = Sniffer().sniff(sample[:20_000].replace("\0", ""), delimiters=present)
        return dialect.delimiter if dialect and dialect.delimiter else present[0]
    if present:
        return present[0]
    tabular = all(re.search(r'\S +([+-]?\.?\d\S*|""|NA|TRUE|FALSE)( |$)', line) for line in rest)
    size = len(first.split()) + 1
    numbered = all(line.split()[0].isdecimal() and len(line.split()) == size for line in rest)
    return " " if rest and (tabular or numbered) else _NONE


def _split(
    text: str, separator: str, locate: Callable[[int], str]
) -> tuple[pl.DataFrame, NDArray[np.intp]]:
    """The cells, and how many each row has: Polars pads a short row without a word."""
    if separator == " " or ('"' in text and f'{separator} "' in text):
        # Spaces that pad a cell, which would hide its opening quotation mark.
        text = re.sub(f'("[^"]*")|(?<![^{separator}\n]) +| +(?=\n)', r"\1", text)
    quoted = _quoted(text, separator, locate)
    text, bare = quoted or (text, text)
    sizes = _sizes(bare, separator)
    # A row far longer than those at the top is refused, and must not widen all the others first.
    names = map(str, range(min(sizes.max(), 2 * sizes[: grid.TOP].max())))
    cells = pl.read_csv(
        f"{separator.join(names)}\n{text}".encode(),
        separator=separator,
        quote_char='"' if quoted else None,
        infer_schema=False,
        null_values="",
        truncate_ragged_lines=True,
    )
    if "'" in text:  # The apostrophe that keeps a spreadsheet from taking a cell for a formula.
        cells = cells.select(pl.all().str.replace(r"^'([=+@\t\r-])", "${1}"))
    return cells, sizes


def _quoted(text: str, separator: str, locate: Callable[[int], str]) -> tuple[str, str] | None:
    """If cells are quoted: the text in standard quoting, and the same with those cells emptied."""
    opening = f'"(?<![^{separator}\n]")'
    if '"' not in text or not re.search(opening, text):
        return None
    # R writes \" for a quotation mark, which standard CSV has only at the end of a cell.
    standard = text.replace('\\"', '""') if re.search(r'\\"[^",;|\t\n]', text) else text
    cell = f'{opening}[^"]*(?:""[^"]*)*"(?=[{separator}\n])'
    bare = re.sub(cell, "", standard)
    # A TSV file need not quote, so there a stray quotation mark must not join regular lines.
    is_doubtful = separator == "\t" and ('"' in bare or bare.count("\n") < text.count("\n"))
    if is_doubtful and len({line.count("\t") for line in text.split("\n") if line.strip()}) == 1:
        return None
    if '"' not in bare:
        return standard, bare

    def in_quotes(found: re.Match[str]) -> str:
        """A mark inside a cell that does not open with one is text, as in 5" disk."""
        if found[0] == '"':
            line = standard.count("\n", 0, found.start()) + 1
            raise InputError(
                f"{locate(line)}: a quotation mark is unmatched, or the file is cut short or "
                "damaged. Put a cell that holds a quotation mark in quotes, and double it."
            )
        return found[0] if found[0][0] == '"' else '"' + found[0].replace('"', '""') + '"'

    marked = f'(?<![^{separator}\n])[^"{separator}\n]+"[^{separator}\n]*'
    mended = re.sub(f'{cell}|{marked}|"', in_quotes, standard)
    return mended, re.sub(cell, "", mended)


def _sizes(text: str, separator: str) -> NDArray[np.intp]:
    """The number of cells on each line of a text without quoted cells."""
    others = bytes({*range(256)} - {ord(separator), ord("\n")})
    marks = np.frombuffer(text.encode().translate(None, others), np.uint8)
    return np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1)


def _has_row_names(top: Sequence[Sequence[str]], *, is_ambiguous: bool) -> bool:
    """Whether each row starts with a name that has no place in the header, as R writes them.

    A title also has one cell fewer than the rows. So has the header if decimal commas are not
    quoted, which makes a file with commas ambiguous unless its names are in quotes.
    """
    header, *rows = [row for row in top if any(row)] or [[]]
    return (
        {len(row) for row in rows} == {len(header) + 1}
        and not is_ambiguous
        and not any(map(grid.is_figure, header))
        and not grid.is_header(rows[0], rows[1:])
        and len({row[0] for row in rows}) == len(rows)
        and any(row[-1] for row in rows)
    )


def _check_sizes(
    body: pl.DataFrame,
    sizes: NDArray[np.intp],
    header: Sequence[str],
    place: str,
    at: Callable[[int], str],
) -> None:
    """Refuse the first row whose cells may be under the wrong names."""
    width = len(header)
    named = max((number for number, name in enumerate(header, 1) if name), default=0)
    odd = np.flatnonzero((sizes[1:] < named) | (sizes[1:] > width)) + 1
    for row, cells in zip(odd.tolist(), body[odd].fill_null("").iter_rows(), strict=True):
        if sizes[row] > width:
            if sizes[row] <= body.width and not "".join(cells[width:]).strip():
                continue
            advice = "Put a cell that holds the separator, or a decimal comma, in quotes."
            if width == 1:
                advice += " For a line of text per item, give the references as `truth=`."
        elif "".join(cells).strip() and not roles.called(cells, roles.TOTALS):
            advice = "A cell is missing, or the file is cut short. Give every row all its cells."
        else:
            continue
        size = "1 cell" if sizes[row] == 1 else f"{sizes[row]:,} cells"
        raise InputError(f"{place}, {at(row)} has {size}, but {at(0)} has {width:,}. {advice}")


def _swallowing(frame: pl.DataFrame, separator: str) -> int | None:
    """The first row with a quoted cell that has the lines and the separators of several rows."""
    breaks, marks = (pl.all().str.count_matches(mark, literal=True) for mark in ("\n", separator))
    holds_rows = pl.any_horizontal((breaks > 1) & (marks == breaks * (frame.width - 1)))
    return frame.select(holds_rows).to_series().index_of(True) if frame.width > 2 else None
