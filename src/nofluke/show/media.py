"""A result in each medium.

Each medium is imported when it is asked for, so that text pays for no Matplotlib, Jinja or Polars.
"""

from __future__ import annotations

import sys
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from nofluke.results.base import Result
from nofluke.show import plain
from nofluke.show.view import view

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.axes import Axes

PAGE_SUFFIXES = (".html", ".htm")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def as_text(result: Result) -> str:
    """Text that `print` cannot fail on, whatever the encoding of standard output."""
    return plain.encodable(plain.render(view(result)), sys.stdout)


def as_markdown(result: Result) -> str:
    from nofluke.show.markdown import render

    return render(view(result))


def as_latex(result: Result) -> str:
    from nofluke.show.latex import render

    return render(result, view(result))


def as_table(result: Result) -> pl.DataFrame:
    from nofluke.show.tidy import table

    return table(result)


def as_cell(result: Result) -> str:
    from nofluke.show.html import cell

    return cell(view(result))


def plot(result: Result, ax: Axes | None, kind: str | None) -> Axes:
    from nofluke.show.drawing import on_axes

    return on_axes(result, ax, kind)


def report(result: Result, path: str | PathLike[str]) -> Path:
    from nofluke.saving import check_output, write_whole
    from nofluke.show.html import page

    target = check_output(path, PAGE_SUFFIXES, sources(result))
    write_whole({target: page(result, view(result)).encode()})
    return target


def sources(result: Result) -> list[str]:
    """The files that a result says it was read from, with and without any format."""
    read = getattr(getattr(result, "design", result), "sources", ())
    return [name for source in read for name in (source, source.rpartition(" (")[0]) if name]
