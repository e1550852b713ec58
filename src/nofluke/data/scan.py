"""Tables that stay where they are: lazy frames, and Parquet or CSV files that are large."""

from __future__ import annotations

import csv
import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from nofluke import readers
from nofluke.data.arrays import is_table
from nofluke.errors import InputError
from nofluke.readers import delimited, files, grid
from nofluke.readers.files import File

# So many rows show what the columns hold. A lazy table with no more is simply loaded.
HEAD = 100_000
# Files with fewer rows are loaded, which is quick and names the place of every fault.
FEWEST_ROWS = 2_000_000
# Pairing separate rows by id is no lighter in the engine than in memory, until it gets this large.
FEWEST_JOINED = 20_000_000
_LAZY_LIBRARIES = ("dask", "duckdb", "_duckdb", "pyspark", "sqlframe", "ibis", "narwhals")


@dataclass(frozen=True)
class Scan:
    """A table that has not been loaded.

    Attributes:
        frame: A Narwhals lazy frame.
        rows: Its length; an estimate for CSV.
        place: What to call it in a message.
        form: Its format or library.
        name: A name for the model in it, if it holds one.
        several: Whether it was put together from several files.
    """

    frame: Any
    rows: int
    place: str
    form: str
    name: str | None = None
    several: bool = False


def is_lazy(source: Any) -> bool:
    library = type(source).__module__.split(".")[0]
    lazy = library in _LAZY_LIBRARIES and type(source).__name__ != "Series" and is_table(source)
    return lazy or isinstance(source, pl.LazyFrame)


def scan(source: Any, *, joined: bool) -> Scan | None:
    """The source as a lazy table, if it is one that is worth not loading.

    `joined` is whether its rows will be paired with another table's.
    """
    if is_lazy(source):
        import narwhals as nw

        frame, library = nw.from_native(source).lazy(), type(source).__module__.split(".")[0]
        with engine_errors("The table"):
            rows = count(frame)
        return Scan(frame, rows, "The table", library.strip("_")) if rows > HEAD else None
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source).expanduser()
    if files.exists(source):
        found = readers.within(path) if path.is_dir() else [File(path)] * path.is_file()
    else:
        found = [File(Path(name)) for name in sorted(glob.glob(str(source)))]  # noqa: PTH207
    suffixes = {file.path.suffix.lower() for file in found}
    opener = _parquet if suffixes == {".parquet"} else _text
    if not (suffixes and (opener is _parquet or suffixes <= {".csv", ".tsv"})):
        return None
    fewest = FEWEST_JOINED if joined else FEWEST_ROWS
    try:
        native, rows = opener(found, fewest)
    except (pl.exceptions.PolarsError, UnicodeDecodeError, csv.Error):
        # The readers say what is wrong with it, or know how to read it.
        return None
    if native is None:
        return None
    import narwhals as nw

    form = "Parquet" if opener is _parquet else "CSV"
    name = path.stem.strip("*") or None
    return Scan(nw.from_native(native), rows, str(source), form, name, several=len(found) > 1)


def _parquet(found: list[File], fewest: int) -> tuple[pl.LazyFrame | None, int]:
    paths = [file.path for file in found]
    frame = pl.scan_parquet(paths, glob=False, hive_partitioning=len(paths) > 1)
    rows = frame.select(pl.len()).collect().item()
    return frame if rows >= fewest else None, rows


def _text(found: list[File], fewest: int) -> tuple[pl.LazyFrame | None, int]:
    head = found[0].head
    rows = sum(file.path.stat().st_size for file in found) * head.count(b"\n") // (len(head) or 1)
    if rows < fewest:
        return None, rows
    lines = head.rpartition(b"\n")[0].decode().splitlines(keepends=True)
    separator = delimited.separator_of(lines[: grid.TOP])
    top = grid.find_top(list(csv.reader(lines, delimiter=separator))[: grid.TOP], found[0].place)
    if top.start or not top.named or any(_ends_in_total(file, separator) for file in found):
        return None, rows
    parts = [
        pl.scan_csv(file.path, infer_schema=False, separator=separator, glob=False)
        for file in found
    ]
    frame = pl.concat(parts, how="diagonal")
    if len(names := frame.collect_schema().names()) > 1:
        # Blank rows, and the headers of files that were joined end to end.
        frame = frame.filter(
            pl.any_horizontal(pl.nth(i).fill_null(name) != name for i, name in enumerate(names))
        )
    return frame, rows


def _ends_in_total(file: File, separator: str) -> bool:
    with file.path.open("rb") as stream:
        stream.seek(max(file.path.stat().st_size - 4096, 0))
        last = stream.read().strip().rpartition(b"\n")[2].decode(errors="replace")
    return any(map(grid.is_total, last.split(separator)))


def collect(frame: Any) -> pl.DataFrame:
    """Run a query in its own engine."""
    if frame.implementation.is_polars():
        found: pl.DataFrame = frame.to_native().collect(engine="streaming")
    else:
        found = frame.collect(backend="polars").to_native()
    return found


def count(frame: Any) -> int:
    import narwhals as nw

    return int(collect(frame.select(nw.len())).item())


@contextmanager
def engine_errors(place: str) -> Iterator[None]:
    """A failure of the engine, as the bad input that it nearly always is."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        library = type(error).__module__.split(".")[0]
        if not (isinstance(error, OSError | ValueError) or library in ("polars", *_LAZY_LIBRARIES)):
            raise
        cause = str(error).strip().split("\n")[0][:300].rstrip(".")
        raise InputError(f"{place} cannot be read ({cause}). Correct it, and try again.") from error
