"""The ledger's file: SQLite, marked with an application id and a format version."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nofluke.errors import InputError, quote
from nofluke.ledgers.identity import Sketch
from nofluke.results.ledger import Declaration, Entry

APPLICATION_ID = int.from_bytes(b"nflk")
FORMAT_VERSION = 1
# Parallel jobs take turns, and one turn lasts a whole analysis.
PATIENCE_SECONDS = 900

_SCHEMA = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
    """CREATE TABLE test_sets (
        number INTEGER PRIMARY KEY, items INTEGER, numbered INTEGER, sketch BLOB, plan TEXT)""",
    """CREATE TABLE looks (
        test_set INTEGER NOT NULL REFERENCES test_sets, settings TEXT NOT NULL,
        contents TEXT NOT NULL, overall_level REAL NOT NULL, number INTEGER NOT NULL,
        time TEXT NOT NULL, models TEXT NOT NULL, metric TEXT NOT NULL, percent INTEGER NOT NULL,
        n INTEGER NOT NULL, value REAL NOT NULL, low REAL NOT NULL, high REAL NOT NULL,
        se REAL NOT NULL, level REAL NOT NULL, p_value REAL, verdict TEXT,
        departures TEXT NOT NULL)""",
)


class Record(NamedTuple):
    """A look, and what tells whether a later one is the same.

    Attributes:
        settings: The options that it used.
        contents: For each model, its number of rows and the sum of their hashes.
        overall_level: The level that it took a share of.
        entry: What it found.
    """

    settings: str
    contents: list[list[int]]
    overall_level: float
    entry: Entry


class Page(NamedTuple):
    """All that the ledger holds on one test set. A plan without a sketch waits for its items."""

    number: int
    sketch: Sketch | None
    plan: Declaration | None
    records: list[Record]


class Book:
    """An open ledger."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute

    def pages(self) -> list[Page]:
        pages = {}
        for number, items, numbered, smallest, plan in self._run("SELECT * FROM test_sets"):
            sketch = smallest and Sketch(items, bool(numbered), np.frombuffer(smallest, "<u8"))
            pages[number] = Page(number, sketch, plan and Declaration(**json.loads(plan)), [])
        for test_set, settings, contents, level, *rest in self._run(
            "SELECT * FROM looks ORDER BY rowid"
        ):
            entry = dict(zip((field.name for field in fields(Entry)), rest, strict=True))
            entry |= {name: tuple(json.loads(entry[name])) for name in ("models", "departures")}
            entry["percent"] = bool(entry["percent"])
            pages[test_set].records.append(
                Record(settings, json.loads(contents), level, Entry(**entry))
            )
        return [*pages.values()]

    def keep(self, page: Page) -> None:
        """Write the page's test set and plan."""
        sketch, plan = page.sketch, page.plan and json.dumps(asdict(page.plan))
        items = (*sketch[:2], sketch.smallest.astype("<u8").tobytes()) if sketch else (None,) * 3
        self._run("REPLACE INTO test_sets VALUES (?, ?, ?, ?, ?)", (page.number, *items, plan))

    def add(self, page: Page, record: Record) -> None:
        cells = (page.number, *record[:3], *asdict(record.entry).values())
        cells = tuple(json.dumps(c) if isinstance(c, tuple | list) else c for c in cells)
        self._run(f"INSERT INTO looks VALUES ({', '.join('?' * len(cells))})", cells)


@contextmanager
def opened(path: str | os.PathLike[str], *, write: bool) -> Iterator[Book | None]:
    """The ledger, in one transaction that excludes other writers. None if there is none to read.

    An error or a kill before the block ends leaves the file as it was.
    """
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"`ledger=` got {path!r}, but takes the name of a file.")
    shown = quote(path, 200)
    try:
        file = Path(path).expanduser().absolute()
        if not (write or file.exists()):
            raise InputError(
                f"There is no ledger {shown}. Declare a plan, or compare with `ledger=`."
            )
        if not file.parent.is_dir() or (file.exists() and not file.is_file()):
            raise InputError(f"The ledger {shown} must be a regular file, in a folder that exists.")
        with closing(sqlite3.connect(file, PATIENCE_SECONDS, isolation_level=None)) as connection:
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            marks = "SELECT * FROM pragma_application_id, pragma_user_version"
            application, version = connection.execute(marks).fetchone()
            blank = file.stat().st_size == 0
            if not blank:
                _check_format(shown, application, version)
            for statement in _SCHEMA if blank and write else ():
                connection.execute(statement)
            yield Book(connection) if write or not blank else None
            connection.commit()
    except (sqlite3.DatabaseError, OSError) as error:
        raise InputError(f"Cannot use {shown} as a ledger: {error}. It is unchanged.") from error


def _check_format(shown: str, application: int, version: int) -> None:
    if application != APPLICATION_ID:
        raise InputError(f"{shown} is not a nofluke ledger, and is unchanged. Name another file.")
    if version != FORMAT_VERSION:
        raise InputError(
            f"The ledger {shown} has format version {version}, and is unchanged. This nofluke "
            f"reads version {FORMAT_VERSION}: install a newer one."
        )
