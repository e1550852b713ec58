"""From a file, a folder or a frame to tables. The content tells the format, not the name."""

from __future__ import annotations

import glob
import re
from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from nofluke.data import roles
from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import delimited, files
from nofluke.readers.files import File

_SUFFIXES = ".csv .tsv .json .jsonl .ndjson .parquet .arrow .feather .xlsx .xls .ods .eval"


def read(source: Any, request: Request, title: str) -> list[Table]:
    """The tables in a source: one for each file or, in logs, for each model."""
    if not isinstance(source, str | PathLike):
        from nofluke.readers import folds, stored

        if hasattr(source, "cv_results_"):
            return [folds.fitted(source, request)]
        tables = [stored.frame(source, title)]
    elif not files.exists(source) and "*" in str(source) and (paths := glob.glob(str(source))):  # noqa: PTH207
        tables = _files([File(Path(path)) for path in sorted(paths)], request, str(source))
    elif (file := File.at(source)).path.is_dir():
        tables = _files(within(file.path), request, file.place)
    else:
        tables = _files([file], request, file.place)
    return [_melted(table, request) for table in tables]


def _melted(table: Table, request: Request) -> Table:
    """A table as it is, unless it is scikit-learn's `cv_results_`."""
    if not any(re.fullmatch(r"split\d+_test_.+", name) for name in table.frame.columns):
        return table
    from nofluke.readers import folds

    return folds.melt(table, request)


def only(source: Any, request: Request, title: str) -> Table:
    """The table in a source that should hold just one."""
    first, *others = read(source, request, title)
    if others:
        raise InputError(
            f"{source} holds {len(others) + 1:,} models or tables. Give the name of one as the "
            "input, and this as `data=`."
        )
    return first


def within(folder: Path) -> list[File]:
    found = [File(path) for path in sorted(folder.rglob("*")) if path.is_file()]
    found = [f for f in found if not any(p[0] in "._~" for p in f.path.relative_to(folder).parts)]
    tables = [file for file in found if file.suffix in _SUFFIXES.split()]
    if not (found := tables or [file for file in found if file.suffix == ".txt"]):
        raise InputError(
            f"The folder {folder} holds no logs and no tables. Give the files themselves."
        )
    return found


def _files(found: Sequence[File], request: Request, place: str) -> list[Table]:
    """The logs among these files or, if there are none, the tables."""
    if any(_is_json(file) or file.head.startswith(b"PK") for file in found):
        from nofluke.readers import harnesses

        if logs := harnesses.read(found, request, place):
            return logs
    return _stacked([table for file in found for table in _file(file, request)], place)


def _is_json(file: File) -> bool:
    start = file.head[:400].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if file.suffix in (".json", ".jsonl", ".ndjson"):
        return start[:1] in (b"{", b"[", b"/", b"#")
    return bool(re.match(rb'\{\s*"|\[\s*(\{|\[|[\d.]+\s*,|true|false)', start))


def _file(file: File, request: Request) -> list[Table]:
    head = file.head
    is_workbook = head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if is_workbook or head.startswith((b"PAR1", b"ARROW1")):
        from nofluke.readers import stored

        return stored.workbook(file) if is_workbook else [stored.parquet(file)]
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{file.place} is a Git LFS pointer. Fetch the file with `git lfs pull`.")
    if head.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05", b"\x93NUMPY")):
        raise InputError(
            f"{file.place} is a pickle or a NumPy file, which nofluke never loads. Load it "
            "yourself and pass the values, or save it as CSV."
        )
    if _is_json(file):
        from nofluke.readers import inspect_ai, promptfoo, records, shapes

        values = records.decode(file.utf8, file.place) or [[]]
        if promptfoo.is_output(values[0]):
            return promptfoo.read(values, file, request)
        if isinstance(values[0], dict) and {"eval", "status", "plan"} <= values[0].keys():
            # An Inspect log whose keys were put in another order.
            return inspect_ai.read([(file, inspect_ai.from_json(file))], request, file.place)
        return [shapes.read(values, file)]
    if file.suffix not in _SUFFIXES.split() and _is_segments(file, request):
        origin = Origin(place=file.place, sources=(f"{file.place} (one segment a line)",))
        frame = pl.DataFrame({"line": files.lines(file)})
        columns = {"prediction": "line"}
        return [
            Table(
                frame=frame,
                origin=origin,
                at=lambda i: f"line {i + 1:,}",
                alias=file.alias,
                columns=columns,
            )
        ]
    # A model's name, then lines of a data set's name and its many scores.
    if re.match(rb"\s*[^\s,;]+ *\r?\n *[^\s\d,;][^\s,;]*( +[\d.]+){10}", head):
        from nofluke.readers import folds

        return [folds.blocks(file)]
    return [delimited.read(file)]


def _is_segments(file: File, request: Request) -> bool:
    """Whether a text file has a prediction on each line, with the truth given apart from it."""
    truth = request.given.get("truth", False)
    apart = files.exists(truth) if isinstance(truth, str) else truth is not False
    return apart or (request.takes_text and b"\t" not in file.head)


def _stacked(tables: list[Table], place: str) -> list[Table]:
    """Files that name their models are parts of one table. Others may be a model each."""
    if len(tables) < 2 or any(table.columns or table.name for table in tables):
        return tables
    tables = [_partitioned(table, place) for table in tables]
    parts = all(re.match(r"(part|shard|chunk)[-_.]?\d|.*\d-of-\d", t.alias[0]) for t in tables)
    parts &= len({table.alias[1] for table in tables}) == 1
    named = all(roles.called(table.frame.columns, "model") for table in tables)
    return [whole(tables, place)] if parts or named else tables


def whole(tables: Sequence[Table], place: str) -> Table:
    """The table of which these files are the parts."""
    if len(shapes := {frozenset(table.frame.columns) for table in tables}) > 1:
        odd = frozenset.union(*shapes) - frozenset.intersection(*shapes)
        raise InputError(
            f"Only some files in {place} have {listing(sorted(odd))}. Give all the same columns."
        )
    return Table.stack(tables, place)


def _partitioned(table: Table, place: str) -> Table:
    """The table with the columns that folders such as model=a stand for."""
    folders = Path(table.origin.place.removeprefix(place)).parent.parts
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    added = {name: pl.lit(value) for name, value in pairs if name not in table.frame}
    return replace(table, frame=table.frame.with_columns(**added))
