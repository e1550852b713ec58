"""A text file with one prediction on each line, as for translations and transcripts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike

import polars as pl

from nofluke.readers import transcripts
from nofluke.readers.files import SUFFIXES, File, exists, lines
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.origin import Origin
from nofluke.tables.request import Request
from nofluke.tables.table import Table


def detect(file: File, request: Request) -> bool:
    """Any line could be a segment, so the request decides: the truth is given apart from it."""
    if file.suffix in SUFFIXES:
        return False
    truth = request.given.get("truth", False)
    apart = exists(truth) if isinstance(truth, str) else truth is not False
    return apart or (request.takes_text and b"\t" not in file.head)


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    most = _count(request.given.get("truth"))
    return [_table(file, lines(file, most), request) for file in files]


def _table(file: File, segments: list[str], request: Request) -> Table:
    origin = Origin(place=file.place, sources=(f"{file.place} (one segment a line)",))
    frame, columns = pl.DataFrame({"line": segments}), {"prediction": "line"}
    if not roles.is_off(request.given.get("item")) and (
        found := transcripts.by_id(segments, file.place)
    ):
        frame = pl.DataFrame({"id": [*found], "line": [*found.values()]})
        columns["item"] = "id"
        origin = replace(origin, notes=(Note("roles.transcript_ids", place=file.place),))
    return Table(
        frame=frame,
        origin=origin,
        at=lambda row: f"line {row + 1:,}",
        alias=file.alias,
        columns=columns,
    )


def _count(truth: object) -> int | None:
    """How many references there are, if they are in a text file too."""
    first = truth[0] if isinstance(truth, list | tuple) and truth else truth
    if not (isinstance(first, str | PathLike) and exists(first)):
        return None
    file = File.at(first)
    return len(lines(file)) if file.path.is_file() and file.suffix not in SUFFIXES else None
