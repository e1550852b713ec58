"""Excel and OpenDocument workbooks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from nofluke.data import roles
from nofluke.data.request import Request
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import grid
from nofluke.readers.archive import opened
from nofluke.readers.files import File


def detect(file: File, request: Request) -> bool:
    if file.kind == "xls":
        return True
    with opened(file) as archive:
        if not archive.names.keys() & {"[Content_Types].xml", "content.xml"}:
            return False
        archive.check_workbook()
    return True


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [table for file in files for table in _sheets(file)]


def _sheets(file: File) -> list[Table]:
    """The sheets of an Excel or OpenDocument workbook that hold results."""
    import fastexcel

    try:
        book = fastexcel.read_excel(file.content())
        sheets = {name: _sheet(book, name) for name in book.sheet_names}
    except fastexcel.FastExcelError as error:
        raise file.damaged(error) from None
    sheets = {name: cells for name, cells in sheets.items() if len(cells) > 1}
    usual = f"{roles.SCORES} {roles.SYNONYMS['item']} {roles.SYNONYMS['prediction']}"
    tops = {
        name: [[c or "" for c in row] for row in s[: grid.TOP].rows()] for name, s in sheets.items()
    }
    headed = [name for name, rows in tops.items() if any(roles.called(r, usual) for r in rows)]
    if not sheets:
        raise InputError(f"{file.place} is empty. Give it a row for each item.")
    if headed and (rest := sheets.keys() - set(headed)):
        file.notes.append(f"{file.place}: the sheets {listing(sorted(rest))} were skipped.")
    tables = []
    for name in (chosen := headed or [*sheets]):
        place = f"{file.place}, sheet {name}" if len(sheets) > 1 else file.place
        top = grid.find_top(tops[name], place)

        def at(row: int, start: int = top.start) -> str:
            return f"row {start + row + 1:,}"

        table = grid.table(sheets[name][top.start :], top, file, "workbook", at, place=place)
        tables.append(replace(table, name=name) if len(chosen) > 1 else table)
    return tables


def _sheet(book: Any, name: str) -> pl.DataFrame:
    """A sheet's cells as text. The library rounds numbers in text, so they are read again."""
    texts, floats = (
        pl.DataFrame(book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind))
        for kind in ("string", "float")
    )
    exact = [
        number.cast(str).zip_with((text.cast(float, strict=False) != number).fill_null(False), text)
        for text, number in zip(texts, floats, strict=True)
    ]
    return pl.DataFrame(exact)
