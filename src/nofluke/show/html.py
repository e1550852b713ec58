"""A view as HTML: the report, and a notebook's cell. Jinja escapes everything that goes in."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nofluke.results.base import Result
from nofluke.results.design import Design
from nofluke.saving import check_output, write_whole
from nofluke.show.files import PAGE_SUFFIXES, sources
from nofluke.show.numbers import number
from nofluke.show.plain import options, printable
from nofluke.show.view import TextTable, View, view

MOST_ITEMS = 100
_MOST_PICTURES = 12
# A first table of up to this many rows belongs with the verdict; others follow the pictures.
_SUMMARY_ROWS = 12


def cell(result: Result) -> str:
    return _templates().get_template("cell.html").render(view=view(result))


def report(result: Result, path: str | PathLike[str]) -> Path:
    target = check_output(path, PAGE_SUFFIXES, sources(result))
    write_whole({target: page(result, view(result)).encode()})
    return target


def page(result: Result, view: View) -> str:
    from nofluke.show import methods

    blocks = view.uncut().blocks
    tables = [block for block in blocks if isinstance(block, TextTable)]
    by_task = bool(getattr(result, "tasks", ()))
    summary = [t for t in tables[: len(tables) - by_task][:1] if len(t.rows) <= _SUMMARY_ROWS]
    design = getattr(result, "design", None)
    return (
        _templates()
        .get_template("report.html")
        .render(
            view=view,
            summary=[*summary, *(block for block in blocks if isinstance(block, str))],
            pictures=_pictures(result),
            tables=tables[len(summary) :],
            by_task=by_task,
            changes=list(_changes(result)),
            reading=list(_reading(design)) if design else [],
            methods=methods.paragraph(result),
        )
    )


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("nofluke.show"),
        autoescape=True,
        undefined=StrictUndefined,
        # Markup, which is a kind of str, is our own.
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number=number, options=options)
    return templates


def _pictures(result: Result) -> Iterator[dict[str, Any]]:
    """Each picture drawn twice, since a wide one shrunk to a phone cannot be read."""
    from nofluke.show import drawing

    # The tasks' picture comes last, next to their table.
    known = sorted(drawing.pictures(result).items(), key=lambda pair: pair[0] == "tasks")
    for _, picture in known[:_MOST_PICTURES]:
        wide, narrow = (
            b64encode(drawing.image(picture, "svg", None, width)).decode()
            for width in (drawing.WIDE, drawing.NARROW)
        )
        yield {"title": picture.title, "caption": picture.caption, "wide": wide, "narrow": narrow}


def _changes(result: Result) -> Iterator[tuple[str, int, list[str]]]:
    changes = getattr(result, "changes", None)
    if changes is not None and len(changes.fixed_items) + len(changes.broken_items):
        for title, count, items in (
            ("Broken", changes.broken, changes.broken_items),
            ("Fixed", changes.fixed, changes.fixed_items),
        ):
            yield title, count, [str(item) for item in items[:MOST_ITEMS]]


def _reading(design: Design) -> Iterator[tuple[str, list[str]]]:
    if sources := design.sources:
        more = [f"and {len(sources) - MOST_ITEMS:,} more"] if len(sources) > MOST_ITEMS else []
        yield "Files", [*sources[:MOST_ITEMS], *more]
    if design.roles:
        yield "Columns", [f'"{column}" as {role}' for role, column in design.roles.items()]
    yield (
        "Metric",
        [f"{design.metric}; {'lower' if design.lower_is_better else 'higher'} is better"],
    )
    yield "Unit", [f"{design.unit}, paired across the models" if design.paired else design.unit]
    if design.clusters is not None:
        yield "Clusters", [number(design.clusters)]
    if design.repeats > 1:
        yield "Answers per item", [number(design.repeats, 3)]
