"""A text file with one prediction on each line, as for translations and transcripts."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike

import polars as pl

from nofluke.readers.files import SUFFIXES, File, exists, lines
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
    return [
        Table(
            frame=pl.DataFrame({"line": lines(file, most)}),
            origin=Origin(place=file.place, sources=(f"{file.place} (one segment a line)",)),
            at=lambda row: f"line {row + 1:,}",
            alias=file.alias,
            columns={"prediction": "line"},
        )
        for file in files
    ]


def _count(truth: object) -> int | None:
    """How many references there are, if they are in a text file too."""
    first = truth[0] if isinstance(truth, list | tuple) and truth else truth
    if not (isinstance(first, str | PathLike) and exists(first)):
        return None
    file = File.at(first)
    return len(lines(file)) if file.path.is_file() and file.suffix not in SUFFIXES else None
