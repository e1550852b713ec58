"""Tables that have types of their own: data frames, Parquet and workbooks."""

from __future__ import annotations

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nofluke.data import arrays, roles
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import grid, records
from nofluke.readers.files import File


def frame(x: Any, place: str) -> Table:
    """A table in memory: a data frame of any library, a dict of columns or a list of records."""
    index = None
    if isinstance(x, pl.LazyFrame):
        x = x.collect()
    elif hasattr(x, "column_names") and hasattr(x, "with_format"):
        x = x.with_format("arrow")[:]
    elif isinstance(x, list | tuple):
        if not all(isinstance(record, Mapping) for record in x):
            raise InputError(f"{place} mixes records with other values. Give a dict for each item.")
        x = records.frame(x, place)
    elif isinstance(x, np.ndarray) and x.dtype.names:
        x = {name: x[name] for name in x.dtype.names}
    elif hasattr(x, "npartitions"):
        x = x.compute()
    elif not isinstance(x, pl.DataFrame | Mapping) and not hasattr(x, "iloc"):
        x = _eager(x, place)
    if hasattr(x, "iloc"):
        if any(x.index.names):
            x = x.reset_index([name for name in x.index.names if name and name not in x.columns])
        index = _series("index", x.index.to_flat_index(), place)
    if not isinstance(x, pl.DataFrame):
        columns = [_series(str(i), column, place) for i, (_, column) in enumerate(x.items())]
        if len(lengths := {len(column) for column in columns}) > 1:
            raise InputError(
                f"The columns of {place.lower()} differ in length: {listing(lengths)}."
            )
        header, x = [str(name) for name, _ in x.items()], pl.DataFrame(columns)
    else:
        while structs := [name for name, kind in x.schema.items() if kind == pl.Struct]:
            x = x.unnest(structs, separator=".")
        header = x.columns
    if x.is_empty():
        raise InputError(f"{place} has no rows. Give it a row for each item.")
    x, unnamed = grid.named(x, header, place)
    return Table(frame=x, origin=Origin(place=place), index=index if unnamed is None else unnamed)


def _eager(x: Any, place: str) -> Any:
    """Another library's frame as Polars."""
    import narwhals as nw

    found = nw.from_native(x, pass_through=True)
    if not isinstance(found, nw.DataFrame | nw.LazyFrame):
        raise InputError(f"{place} is a {type(x).__name__}. Give a data frame, a file or a folder.")
    found = found.collect() if isinstance(found, nw.LazyFrame) else found
    return found.to_polars()


def _series(name: str, column: Any, place: str) -> pl.Series:
    if isinstance(column, pl.Series):
        return column.alias(name)
    if getattr(getattr(column, "dtype", None), "storage", None) == "pyarrow":
        return pl.Series(name, column)
    if not len(column := column if hasattr(column, "__len__") else [column]):
        return pl.Series(name, [])
    array = arrays.as_array(column, f"A column of {place.lower()}")
    if array.dtype.kind in "biuf":
        return pl.Series(name, array.astype(float) if array.dtype == np.float16 else array)
    return records.column(name, list(map(_cell, array.tolist())))


def _cell(cell: Any) -> Any:
    if type(cell) is str:
        return cell
    cell = cell.tolist() if isinstance(cell, np.ndarray | np.generic) else cell
    return None if str(cell) in ("nan", "<NA>", "NaT") else cell


def parquet(file: File) -> Table:
    """A Parquet or Arrow file."""
    content = file.content()
    is_parquet = content.startswith(b"PAR1")
    try:
        found = pl.read_parquet(content) if is_parquet else pl.read_ipc(content)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise file.damaged(error) from None
    table = frame(found, file.place)
    sources = (f"{file.place} ({'Parquet' if is_parquet else 'Arrow'})",)
    # pandas stores the index 0, 1, 2, … in its metadata only.
    if is_parquet and table.index is None:
        pandas = pl.read_parquet_metadata(io.BytesIO(content)).get("pandas", "")
        if span := re.search(r'"start": (\d+), "stop": (-?\d+), "step": (-?[1-9]\d*)', pandas):
            index = range(*map(int, span.groups()))
            if len(index[: len(found) + 1]) == len(found):
                table = replace(table, index=pl.Series("index", index))
    return replace(table, origin=replace(table.origin, sources=sources), alias=file.alias)


def workbook(file: File) -> list[Table]:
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
