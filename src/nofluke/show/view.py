"""A result as words and tables, before it takes the form of text, Markdown, LaTeX or HTML."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module

from nofluke.results.base import Result


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows of plain text. Nothing here is escaped: each renderer does that for its own medium.

    Attributes:
        rows: The cells.
        align: A letter per column, "l" or "r".
        header: The column titles, if any.
        title: A line above the table, if any.
        intervals: For each row, the (low, value, high) to draw as a bar, or None.
    """

    rows: Sequence[Sequence[str]]
    align: str
    header: Sequence[str] = ()
    title: str = ""
    intervals: Sequence[tuple[float, float, float] | None] = ()


@dataclass(frozen=True)
class View:
    """The answer in one plain sentence, then tables and paragraphs. Renderers add the notes."""

    headline: str
    blocks: Sequence[Table | str]


def view(result: Result) -> View:
    found: View = import_module(f"nofluke.show.views.{result.kind}").view(result)
    return found
