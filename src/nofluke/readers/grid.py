"""Finding the table in a grid of text cells: below a title, and between blank rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import polars as pl

from nofluke.errors import InputError, quote
from nofluke.readers.files import File
from nofluke.results.records import Note
from nofluke.tables import cells, roles
from nofluke.tables.table import Table

# How many rows are searched for the header.
TOP = 60

is_figure = re.compile(r"[+−-]?[.,]?\d[\d.,]*(e[+-]?\d+)?\s?%?|true|false", re.IGNORECASE).fullmatch
_OPPOSITES = {
    "correct": {"incorrect", "wrong"},
    "pass": {"fail"},
    "passed": {"failed"},
    "success": {"fail", "failure"},
    "resolved": {"unresolved"},
    "y": {"n"},
}
_USUAL = " ".join([roles.SCORES, *(roles.SYNONYMS[r] for r in ("item", "prediction", "truth"))])


@dataclass(frozen=True)
class Top:
    """Where the table starts.

    Attributes:
        start: Its first row, which is the last of the header if it has one.
        names: The columns' names; none if the first row is data.
        title: Whether something above it was skipped.
    """

    start: int
    names: tuple[str, ...] = ()
    title: bool = False


def first_rows(grid: pl.DataFrame) -> list[list[str]]:
    """The rows that are searched for the header."""
    return [[(cell or "").strip() for cell in row] for row in grid[:TOP].rows()]


def find_top(rows: Sequence[Sequence[str]], place: str) -> Top:
    """The header is the first row with a usual name, else the first that spans the table."""
    if levels := _levels(rows):
        return levels
    filled = [[*filter(None, row)] for row in rows]
    sizes = Counter(len(row) for row in filled if row)
    if not sizes:
        raise InputError(f"{place} is empty. Give it a row for each item.")
    width = max(sizes, key=lambda size: (sizes[size], size))
    spanning = [
        number
        for number, row in enumerate(filled)
        if (len(row) >= min(width, 2) or _indexed(rows[number])) and not _is_comment(row, width)
    ] or [next(number for number, row in enumerate(filled) if row)]
    start = _first_usual(filled, spanning, width)
    if start is None:
        wide = [number for number in spanning if len(rows[number]) >= width] or spanning
        start, *lower = _below_captions(rows, wide)
        if not _names_columns(rows[start], [rows[number] for number in lower]):
            # Without a header, a row just above that is as long is data with a blank, not a title.
            while start and filled[start - 1] and len(rows[start - 1]) == len(rows[start]):
                start -= 1
            return Top(start, title=start > 0)
    return Top(start, tuple(name.lstrip("\ufeff") for name in rows[start]), title=start > 0)


def _levels(rows: Sequence[Sequence[str]]) -> Top | None:
    """A header as pandas writes a MultiIndex: a row for each level, then the index's names.

    Levels that tell the columns apart are joined, as in "model-a.correct".
    """
    for start, row in enumerate(rows[2:5], 2):
        size = max([1, *(number + 1 for number, cell in enumerate(row) if cell)])
        corners = [[*filter(None, above[:size])] for above in rows[:start]]
        levels = [above[size:] for above in rows[:start]]
        is_shaped = (
            all(len(above) == len(row) > size and above[size] for above in rows[:start])
            and all(levels[-1])
            and all(len(corner) < 2 for corner in corners)
        )
        if not is_shaped or (rows[0][0] and not roles.called(row, roles.SYNONYMS["item"])):
            continue
        # Rows of data above one without scores have that shape too.
        is_data = corners[-1] and all(any(map(_is_score, level)) for level in levels[1:])
        if is_data or any(map(is_figure, row)) or roles.called(corners[-1], _USUAL):
            continue
        # A name that spans several columns is written only in the first.
        spread = [[*accumulate(level, _or_previous)] for level in levels]
        telling = [level for level in spread if len({*level}) > 1] or spread[-1:]
        return Top(start, (*row[:size], *map(".".join, zip(*telling, strict=True))))
    return None


def _or_previous(previous: str, name: str) -> str:
    return name or previous


def _is_score(cell: str) -> bool:
    return bool(is_figure(cell)) or cell.lower() in cells.WORDS


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is words alone, with a usual name or above figures."""
    if any(is_figure(cell) or cell.lower() in cells.BLANKS for cell in row):
        return False
    return bool(roles.called(row, _USUAL)) or any(is_figure(c) for one in below for c in one[1:])


def _first_usual(filled: Sequence[Sequence[str]], spanning: list[int], width: int) -> int | None:
    """The first row with a usual name, if it comes before the data."""
    seen = Counter(cell.lower() for row in filled for cell in row)
    # "correct" and "pass" can also be scores, and then recur or have an opposite.
    marks = {w for w in cells.WORDS if seen[w] > 1 or seen.keys() & _OPPOSITES.get(w, ())}
    for number in spanning:
        row = filled[number]
        is_usual = roles.called([cell for cell in row if cell.lower() not in marks], _USUAL)
        has_figures, is_full = any(map(is_figure, row)), len(row) >= width
        if is_usual and (is_full or not has_figures):
            return number
        if has_figures and is_full and any(filled[number + 1 : number + 2]):
            break
    return None


def _below_captions(rows: Sequence[Sequence[str]], wide: list[int]) -> list[int]:
    """The wide rows without a caption or group names, which a header follows."""
    while len(wide) > 2:
        upper, lower, *rest = (rows[number] for number in wide)
        # A caption is set apart by a blank row. Group names have gaps, where the header has none.
        is_caption = wide[1] > wide[0] + 1 and any(map(is_figure, rest[0]))
        is_groups = all(lower) and sum(map(bool, upper)) < len(lower) and not _indexed(upper)
        is_groups = is_groups and is_header(lower, rest) and _names_columns(lower, rest)
        if any(map(is_figure, lower)) or not (is_caption or is_groups):
            break
        wide = wide[1:]
    return wide


def _is_comment(row: Sequence[str], width: int) -> bool:
    """NumPy marks its header as a comment too."""
    return row[0].startswith("# ") and not (len(row) == width and roles.called(row, _USUAL))


def _indexed(row: Sequence[str]) -> bool:
    return len(row) > 1 and not row[0] and bool(row[1])


def _names_columns(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    if len(row) > 1 and roles.called(row[:1], "name model") and row[0] not in (o[0] for o in below):
        return True
    if _indexed(row) and all(other[0] for other in below):
        return True
    if list(row) == ["0"] and len(below) > 2 and all("." in other[0] for other in below):
        return True  # As pandas heads a Series without a name.
    for number, cell in enumerate(row):
        column = [other[number] for other in below if len(other) > number]
        if cell.lower() in cells.WORDS:
            # Above other such words it is a score. Above numbers it names a count.
            if any(other.lower() in cells.WORDS for other in column):
                return False
        elif is_figure(cell) or (cell and cell in column):
            return False
        elif len(row) == 1 and (cell.lower() in cells.BLANKS or re.match(r"-?\d*[.,]\d", cell)):
            return False  # A first value that is missing or mistyped.
    return True


def table(
    grid: pl.DataFrame,
    top: Top,
    file: File,
    form: str,
    at: Callable[[int], str],
    *,
    place: str | None = None,
    comma: bool = False,
) -> Table:
    """The table in `grid`, whose first row is `top.start`. `at` places a row of the grid."""
    origin = file.origin(form, place)
    place, notes = origin.place, [*origin.notes]
    if top.title:
        notes.append(Note("files.title", place=place, row=at(0)))
    header, first = top.names, 1 if top.names else 0
    if not header:
        header = tuple(str(i + 1) for i in range(grid.width)) if grid.width > 1 else ("score",)
        numbered = grid.row(0) == tuple(map(str, range(grid.width)))
        notes.append(Note("files.numbered" if numbered else "files.no_header", place=place))
    body = grid[first:]
    blank, again = skipped_rows(body, grid.row(0) if top.names else None)
    if body.width == 1 and (used := (~blank).arg_true()).len():
        # In a lone column, a blank line between values is an item without a score.
        blank = blank.scatter(pl.int_range(used[0], used[-1], eager=True), False)
    skipped = blank | again
    for kind, count in (("blank_rows", blank.sum()), ("repeated_header", again.sum())):
        if count:
            notes.append(Note(f"files.{kind}", place=place, count=count))
    kept = (~skipped).arg_true() if skipped.any() else None
    body = body if kept is None else body[kept]
    if body.is_empty():
        raise InputError(f"{place} has a header but no rows. Give it a row for each item.")
    frame, index = named(body, header, place)
    return Table(
        frame=frame,
        origin=replace(origin, notes=tuple(notes)),
        at=lambda row: at((int(row) if kept is None else kept[int(row)]) + first),
        alias=file.alias,
        index=index,
        comma=comma,
    )


def skipped_rows(
    body: pl.DataFrame, header: Sequence[str | None] | None
) -> tuple[pl.Series, pl.Series]:
    """Which rows are blank, and which repeat the header, as in files joined end to end."""
    blank = _rows_where(body, _is_blank)
    if header is None or body.width == 1:
        return blank, blank & False
    names = dict(zip(body.columns, header, strict=True))
    return blank, _rows_where(body, lambda column: _is_like(column, names[column.name])) & ~blank


def _rows_where(body: pl.DataFrame, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Which rows pass a test in every column. Nearly all fail in the first that is tried."""
    found = pl.repeat(True, len(body), eager=True)
    for column in body.get_columns()[::-1]:
        found &= test(column)
        if not found.any():
            break
    return found


def _is_blank(column: pl.Series) -> pl.Series:
    blank = (column < "!").fill_null(True)
    return column.str.strip_chars().fill_null("") == "" if blank.any() else blank


def _is_like(column: pl.Series, name: str | None) -> pl.Series:
    return column.eq_missing(name) | column.eq_missing(f"\ufeff{name}")


def named(
    body: pl.DataFrame, header: Sequence[str], place: str
) -> tuple[pl.DataFrame, pl.Series | None]:
    """The columns under their names, and a pandas index apart. Nameless empty columns go."""
    columns: dict[str, pl.Series] = {}
    index = None
    for number, (name, column) in enumerate(zip(header, body, strict=True)):
        if not name or re.fullmatch(r"Unnamed: \d+(\.\d)?|__index_level_0__", name):
            if column.null_count() == len(column) or (cells.text(column) == "").all():
                continue
            if index is None and (name or not columns) and body.width > 1:
                whole = column.cast(pl.Int64, strict=False)
                same = not whole.has_nulls() and (whole.cast(str) == cells.text(column)).all()
                index = (whole if same else column).alias("index")
                continue
            name = name or str(number + 1)
        if name in columns and {"Status", "Grader Reason"} <= {*header}:
            raise InputError(f"{place} is promptfoo's CSV. Give its JSON output: `-o out.json`.")
        if name in columns:
            raise InputError(f"{place} has two columns called {quote(name)}. Rename one of them.")
        columns[name] = column
    return pl.DataFrame(columns), index
