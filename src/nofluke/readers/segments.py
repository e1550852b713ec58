"""A text file with one prediction on each line, as for translations and transcripts."""

from __future__ import annotations

from collections.abc import Sequence

import polars as pl

from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.readers.files import SUFFIXES, File, exists, lines


def detect(file: File, request: Request) -> bool:
    """Any line could be a segment, so the request decides: the truth is given apart from it."""
    if file.suffix in SUFFIXES:
        return False
    truth = request.given.get("truth", False)
    apart = exists(truth) if isinstance(truth, str) else truth is not False
    return apart or (request.takes_text and b"\t" not in file.head)


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [
        Table(
            frame=pl.DataFrame({"line": lines(file)}),
            origin=Origin(place=file.place, sources=(f"{file.place} (one segment a line)",)),
            at=lambda row: f"line {row + 1:,}",
            alias=file.alias,
            columns={"prediction": "line"},
        )
        for file in files
    ]
