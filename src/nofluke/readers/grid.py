"""Finding the table in a grid of text cells: below a title, and between blank rows."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from nofluke.errors import InputError, quote
from nofluke.readers.files import File
from nofluke.results.records import Note
from nofluke.tables import cells, roles
from nofluke.tables.origin import Origin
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

    @property
    def named(self) -> bool:
        return bool(self.names)


def find_top(rows: Sequence[Sequence[str]], place: str) -> Top:
    if levels := _levels(rows):
        return levels
    start, named = _start(rows, place)
    names = tuple(cell.strip().lstrip("\ufeff") for cell in rows[start]) if named else ()
    return Top(start, names, title=start > 0)


def _levels(rows: Sequence[Sequence[str]]) -> Top | None:
    """A header as pandas writes a MultiIndex: a row for each level, then the index's names.

    Levels that tell the columns apart are joined, as in "model-a.correct".
    """
    for start, row in enumerate(rows[2:5], 2):
        size = max([1, *(number + 1 for number, cell in enumerate(row) if cell)])
        levels = [above[size:] for above in rows[:start]]
        if not (levels[-1] and all(levels[-1]) and all(level and level[0] for level in levels)):
            continue
        corner = rows[start - 1][:size]
        is_index = not rows[0][0] or roles.called(row, roles.SYNONYMS["item"])
        if not is_index or roles.called(corner, _USUAL) or len({*map(len, levels)}) > 1:
            continue
        if all(any(map(is_figure, level)) for level in levels[1:]) and all(corner):
            continue  # Rows of data, above one without scores.
        spread = [_spread(level) for level in levels]
        telling = [level for level in spread if len({*level}) > 1] or spread[-1:]
        index = row[:size] if any(row) else [""]
        return Top(start, (*index, *map(".".join, zip(*telling, strict=True))))
    return None


def _spread(level: Sequence[str]) -> list[str]:
    """A name that spans several columns is written only in the first."""
    names = [*level]
    for number in range(1, len(names)):
        names[number] = names[number] or names[number - 1]
    return names


def is_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row is words alone, with a usual name or above figures."""
    if any(is_figure(cell) or cell.lower() in cells.BLANKS for cell in row):
        return False
    return bool(roles.called(row, _USUAL)) or any(is_figure(c) for one in below for c in one[1:])


def _start(rows: Sequence[Sequence[str]], place: str) -> tuple[int, bool]:
    """The header is the first row with a usual name, else the first that spans the table."""
    filled = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    sizes = Counter(len(row) for row in filled if row)
    if not sizes:
        raise InputError(f"{place} is empty. Give it a row for each item.")
    width = max(sizes, key=lambda size: (sizes[size], size))
    seen = Counter(cell.lower() for row in filled for cell in row)
    # "correct" and "pass" can also be scores, and then recur or have an opposite.
    marks = {w for w in cells.WORDS if seen[w] > 1 or seen.keys() & _OPPOSITES.get(w, ())}
    spanning = [
        i
        for i, row in enumerate(filled)
        if (len(row) >= min(width, 2) or (row and _indexed(rows[i])))
        and not _is_comment(row, width)
    ] or [next(i for i, row in enumerate(filled) if row)]
    for i in spanning:
        names = [cell for cell in filled[i] if cell.lower() not in marks]
        figures = any(map(is_figure, filled[i]))
        if roles.called(names, _USUAL) and not (figures and len(filled[i]) < width):
            return i, True
        if figures and len(filled[i]) >= width and any(filled[i + 1 : i + 2]):
            break
    wide = [i for i in spanning if len(rows[i]) >= width] or spanning
    # A caption as wide as the table is told from a header by the blank row and the header below.
    first = wide[0]
    if len(wide) > 2 and wide[1] > first + 1 and not any(map(is_figure, filled[wide[1]])):
        first = wide[1] if any(map(is_figure, filled[wide[2]])) else first
    # A row of group names has gaps, where the row of column names below it has none.
    lower = [rows[i] for i in wide if i > first]
    spans = lower and len(filled[first]) < len(lower[0]) and not _indexed(rows[first])
    if spans and all(lower[0]) and _names_columns(lower[0], lower[1:]):
        first = wide[wide.index(first) + 1] if is_header(lower[0], lower[1:]) else first
    if _names_columns(rows[first], [rows[i] for i in wide if i > first]):
        return first, True
    # Without a header, a row just above that is as long is data with a blank, not a title.
    while first and filled[first - 1] and len(rows[first - 1]) == len(rows[first]):
        first -= 1
    return first, False


def _is_comment(row: Sequence[str], width: int) -> bool:
    """NumPy marks its header as a comment too."""
    return row[0].startswith("# ") and not (len(row) == width and roles.called(row, _USUAL))


def _indexed(row: Sequence[str]) -> bool:
    return len(row) > 1 and not row[0].strip() and bool(row[1].strip())


def _names_columns(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    if len(row) > 1 and roles.called(row[:1], "name model") and row[0] not in (o[0] for o in below):
        return True
    if _indexed(row) and all(other[0].strip() for other in below):
        return True
    if list(row) == ["0"] and len(below) > 2 and all("." in other[0] for other in below):
        return True  # As pandas heads a Series without a name.
    for number, cell in enumerate(cell.strip() for cell in row):
        column = [other[number].strip() for other in below if len(other) > number]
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
    place = place or file.place
    notes: list[str] = [Note("files.title", place=place, row=at(0))] if top.title else []
    header = top.names
    if not top.named:
        header = tuple(str(i + 1) for i in range(grid.width)) if grid.width > 1 else ("score",)
        numbered = grid.row(0) == tuple(map(str, range(grid.width)))
        notes.append(Note("files.numbered" if numbered else "files.no_header", place=place))
    body = grid[int(top.named) :]
    blank = _rows_where(body, _is_blank)
    if body.width == 1 and (used := (~blank).arg_true()).len():
        # In a lone column, a blank line between values is an item without a score.
        blank = blank.scatter(pl.int_range(used[0], used[-1], eager=True), False)
    again = blank & False
    if top.named and body.width > 1:  # Files that were joined end to end repeat the header.
        again = _rows_where(body, lambda column: _is_like(column, grid[column.name][0])) & ~blank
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
        origin=Origin(place=place, sources=(f"{place} ({form})",), notes=(*file.notes, *notes)),
        at=lambda row: at((int(row) if kept is None else kept[int(row)]) + top.named),
        alias=file.alias,
        index=index,
        comma=comma,
    )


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
