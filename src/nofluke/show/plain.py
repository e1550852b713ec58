"""A view as plain text."""

from collections.abc import Sequence

from nofluke.show.view import Table, View


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def render(view: View, notes: Sequence[str]) -> str:
    parts = [printable(view.headline)]
    for before, block in zip([None, *view.blocks], view.blocks, strict=False):
        if isinstance(block, Table):
            parts.append(_table(block))
        elif isinstance(before, str):
            parts[-1] += "\n" + printable(block)
        else:
            parts.append(printable(block))
    return "\n".join(["\n\n".join(parts), *(f"Note: {printable(note)}" for note in notes)])


def _table(table: Table) -> str:
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [printable(table.title)] if table.title else []
    for row in rows:
        cells = zip(row, widths, table.align, strict=True)
        padded = (c.ljust(w) if side == "l" else c.rjust(w) for c, w, side in cells)
        lines.append(("  " + "   ".join(padded)).rstrip())
    return "\n".join(lines)
