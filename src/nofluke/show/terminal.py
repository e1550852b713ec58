"""A view in a terminal: in colour, wrapped to the window, with a bar beside each interval."""

import re
from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from nofluke.show.plain import GAP, INDENT, encodable, padded, printable, spaced, width
from nofluke.show.view import Interval, Table, View

_STYLES = {"better": "blue", "worse": "red", "equivalent": "green", "inconclusive": "yellow"}
_WIDEST_PROSE, _WIDEST_BAR, _NARROWEST_BAR = 100, 29, 11
# A bar's line, ends, open ends, estimate, and the reference beside and under it.
_MARKS, _ASCII_MARKS = "─├┤◂▸●┊┼", "-[]<>o:+"


def show(view: View, console: Console) -> None:
    """Print the view. Rich sees to NO_COLOR and to the consoles of Windows."""
    console.print(Text("\n").join(_lines(view, console)), soft_wrap=True)


def _lines(view: View, console: Console) -> Iterator[Text]:
    def prose(words: str, style: str = "") -> Text:
        return Text(encodable(printable(words), console.file), style)

    def wrapped(text: Text, indent: str = "") -> Iterator[Text]:
        for line in text.wrap(console, max(min(console.width, _WIDEST_PROSE) - len(indent), 2)):
            line.rstrip()
            yield Text(indent) + line

    headline = prose(view.headline, "bold")
    if view.verdict in _STYLES:
        headline.highlight_regex(rf"^{view.verdict.capitalize()}:", _STYLES[view.verdict])
    yield from wrapped(headline)
    for block, parted in spaced(view):
        yield from [Text()] * parted
        if isinstance(block, str):
            yield from wrapped(prose(block, "dim" * block.startswith("Method:")))
            continue
        if block.title:
            yield from wrapped(prose(block.title))
        for line in _table(block, console):
            fits = line.cell_len + len(INDENT) <= console.width
            yield from [Text(INDENT) + line] if fits else wrapped(line, INDENT)
    for note in view.notes:
        yield from wrapped(Text.assemble(("Note:", "bold"), " ", prose(note)))


def _table(table: Table, console: Console) -> Iterator[Text]:
    """In a narrow window the bars go first, then the gaps, then names take a line of their own."""
    header, *body = (
        [encodable(printable(cell), console.file) for cell in row]
        for row in (table.header, *table.rows)
    )
    rows = padded(Table(header=header, rows=body, align=table.align))
    widths = [width(cell) for cell in rows[0]] if rows else []
    room = console.width - len(INDENT) - sum(widths)
    gaps = sum(map(bool, widths))
    size = min(room - len(GAP) * gaps, _WIDEST_BAR)
    gap = GAP if size >= _NARROWEST_BAR else "  "
    size = min(room - len(gap) * gaps, _WIDEST_BAR)
    names = table.align.find("l") + 1 if room < len(gap) * (gaps - 1) else 0
    bars, reference = table.bars()
    marks = _MARKS if encodable(_MARKS, console.file) == _MARKS else _ASCII_MARKS
    for number, row in enumerate(rows, -bool(header)):
        style = "dim" * (number < 0)
        verdict = _STYLES.get(row[-1].strip(), "") if len(row) > 1 else ""
        cells = [Text(cell, style) for cell in row]
        cells[-1].stylize(verdict)
        if 0 < names < len(row):
            yield _joined(cells[:names], gap)
            cells = [Text(" "), *cells[names:]]
        if number >= 0 and (bar := bars[number]) and size >= _NARROWEST_BAR:
            cells.append(Text(_bar(bar, reference, size, marks), verdict or "cyan"))
            cells[-1].highlight_regex(re.escape(marks[-2]), "dim default")
        yield _joined(cells, gap)


def _joined(cells: list[Text], gap: str) -> Text:
    line = Text(gap).join(cell for cell in cells if cell)
    line.rstrip()
    return line


def _bar(interval: Interval, reference: float | None, size: int, marks: str) -> str:
    line, left, right, open_left, open_right, point, beside, crossing = tuple(marks)

    def cell(x: float) -> int:
        return round(min(max(x, 0), 1) * (size - 1))

    low, value, high = map(cell, interval)
    cells = [line if low <= i <= high else " " for i in range(size)]
    cells[low] = open_left if interval[0] < 0 else left
    cells[high] = open_right if interval[2] > 1 else right
    if reference is not None:
        inside = interval[0] <= reference <= interval[2]
        cells[cell(reference)] = crossing if inside else beside
    cells[value] = point
    return "".join(cells)
