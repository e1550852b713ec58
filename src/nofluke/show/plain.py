"""A view as plain text, and what other media share with it."""

import codecs
import re
import unicodedata
from collections.abc import Iterator, Sequence

from nofluke.show.view import TextTable, View

INDENT, GAP = "  ", "   "
_PLAINER = {
    "−": "-",
    "–": "-",
    "×": "x",
    "·": "*",
    "…": "...",
    "∞": "inf",
    "≤": "<=",
    "≥": ">=",
    "±": "+/-",
    "²": "^2",
    "√": "sqrt",
    "→": "->",
}


def render(view: View) -> str:
    parts = [printable(view.headline)]
    for block, parted in spaced(view):
        if parted:
            parts.append("")
        if isinstance(block, TextTable):
            if block.title:
                parts.append(printable(block.title))
            parts += [(INDENT + GAP.join(row)).rstrip() for row in padded(block)]
        else:
            parts.append(printable(block))
    return "\n".join([*parts, *(f"Note: {printable(note)}" for note in view.notes)])


def spaced(view: View) -> Iterator[tuple[TextTable | str, bool]]:
    """Each block, and whether a blank line comes before it: sentences in a row stay together."""
    for before, block in zip([None, *view.blocks], view.blocks, strict=False):
        yield block, not (isinstance(before, str) and isinstance(block, str))


def padded(table: TextTable) -> list[list[str]]:
    """The header and the rows, with the cells of each column equally wide."""
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows) if row]
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    return [[_pad(*cell) for cell in zip(row, widths, table.align, strict=True)] for row in rows]


def _pad(cell: str, size: int, side: str) -> str:
    space = " " * (size - width(cell))
    return cell + space if side == "l" else space + cell


def printable(text: str) -> str:
    """Users' text with control characters spelt out, so that a terminal does not obey them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def options(text: str) -> list[str]:
    """A sentence in parts, of which every second is one of our options, in its backticks."""
    return re.split(r"(`[a-z_]+=[^`]*`)", text)


def width(text: str) -> int:
    """How many cells of a terminal the text takes: two for a wide character, none for an accent."""
    if text.isascii():
        return len(text)
    spacing = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in spacing)


def greek(character: str) -> str | None:
    """The name of a plain Greek letter, such as "chi" or "Delta"."""
    words: Sequence[str] = unicodedata.name(character, "").replace("LAMDA", "LAMBDA").split()
    if len(words) != 4 or (words[0], words[2]) != ("GREEK", "LETTER"):
        return None
    return words[3].lower() if words[1] == "SMALL" else words[3].title()


def encodable(text: str, stream: object) -> str:
    """The text with a stand-in, such as - for −, for each character that the stream lacks."""
    encoding = getattr(stream, "encoding", None) or "utf-8"
    return text.encode(encoding, STAND_IN).decode(encoding)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_PLAINER.get(c) or greek(c) or ascii(c)[1:-1] for c in lacking), error.end


# The name of this way to handle encoding errors, as `encode` and `reconfigure` take it.
STAND_IN = "nofluke.stand_in"
codecs.register_error(STAND_IN, _stand_in)
