"""Which reader takes a file. The content tells the format, not the name.

A reader is a module of this package, with one line below and two functions:

- `detect(file, request)`: whether the file is one of its own.
- `read(files, request, place)`: the tables in all those files. `place` is what the user gave.

It is imported only when a file of its kind is met. `logs` has what a harness's reader builds on.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from nofluke.readers.files import File, Kind

if TYPE_CHECKING:
    from nofluke.tables.request import Request
    from nofluke.tables.table import Table

Registry = Mapping[str, Sequence[Kind]]

# Each reader and the kinds of file that it is asked about. The first to detect a file takes it.
HARNESSES: Registry = {
    "lmeval": ("json",),
    "inspect_ai": ("json", "zip"),
    "promptfoo": ("json",),
}
FORMATS: Registry = {
    "parquet": ("parquet", "arrow"),
    "workbook": ("zip", "xls"),
    "json_tables": ("json",),
    "segments": ("text",),
    "delimited": ("text",),
}


class Reader(Protocol):
    def detect(self, file: File, request: Request) -> bool: ...

    def read(self, files: Sequence[File], request: Request, place: str) -> list[Table]: ...


def reader_of(file: File, request: Request, registry: Registry) -> Reader | None:
    for name, kinds in registry.items():
        if file.kind in kinds:
            reader = cast(Reader, import_module(f"nofluke.readers.{name}"))
            if reader.detect(file, request):
                return reader
    return None
