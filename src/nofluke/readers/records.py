"""JSON and JSON Lines, including the bare NaN that Python's writers leave in them."""

from __future__ import annotations

import gc
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import msgspec
import polars as pl

from nofluke.errors import InputError, listing, nearest, quote
from nofluke.readers import files
from nofluke.readers.files import File

BLOCK = 1 << 20
_SPACE = re.compile(r"\s*")


def decode(data: bytes | memoryview, place: str, kind: Any = Any, line: int = 1) -> list[Any]:
    """The values that follow one another in `data`, which starts on this line of its file.

    A `kind` with few fields skips the rest of each record, which is where the speed comes from.
    """
    try:
        with _uncollected():
            try:
                return msgspec.json.Decoder(kind).decode_lines(data)
            except (msgspec.DecodeError, UnicodeDecodeError):
                return [msgspec.convert(value, kind) for value in _lenient(str(data, "utf-8"))]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{place}, line {line + error.lineno - 1:,}: the JSON is cut short or damaged "
            f"({error.msg.removesuffix(' at').lower()}). Mend the line, or write the file again."
        ) from None
    except RecursionError:
        raise _too_deep(place) from None
    except (ValueError, msgspec.ValidationError) as error:
        raise InputError(f"{place} has a record of the wrong form: {error}.") from None


def document(data: bytes, place: str, kind: Any = Any) -> Any:
    """The one value in `data`."""
    values = decode(data, place, kind)
    if len(values) != 1:
        raise InputError(f"{place} should hold one JSON value, but has {len(values):,}.")
    return values[0]


@contextmanager
def _uncollected() -> Iterator[None]:
    """Decoded JSON has no cycles, and looking for them would take most of the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _lenient(text: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (gap := _SPACE.match(text, at)) and gap.end() < len(text):
        value, at = decoder.raw_decode(text, gap.end())
        yield value


def _too_deep(place: str) -> InputError:
    return InputError(f"{place} is nested more than {files.MOST_NESTING} levels deep, the limit.")


def chunks(file: File) -> Iterator[bytes | memoryview]:
    """A file of JSON objects, in pieces that end between two of them."""
    if not file.head.startswith(b"{") or b"\0" in file.head:
        yield file.utf8
        return
    held: list[bytes] = []
    # In JSON Lines, and in indented objects, only a record starts a line with a brace.
    seam = b"\n{"
    for block in file.blocks(BLOCK):
        if (start := block.find(seam) + 1) > 0:
            # Only the record that straddles two blocks is copied.
            stop = block.rfind(seam) + 1
            yield b"".join([*held, block[:start]])
            yield memoryview(block)[start:stop]
            held, block = [], block[stop:]
        held.append(block)
        if len(held) * BLOCK > files.MOST_RECORD:
            raise InputError(
                f"{file.place} has a record of more than {files.MOST_RECORD >> 20} MiB, the limit. "
                "Leave out the long fields, such as transcripts."
            )
    yield b"".join(held)


def batches(file: File, kind: Any) -> Iterator[list[Any]]:
    """The objects of a JSON Lines file, or of one JSON array, a batch at a time."""
    either = kind | list[kind]
    for number, chunk in enumerate(chunks(file)):
        try:
            values = decode(chunk, file.place, either)
        except InputError:
            # Lines are counted only now, since that takes as long as reading them.
            before = zip(range(number), chunks(file), strict=False)
            decode(chunk, file.place, Any, 1 + sum(bytes(part).count(b"\n") for _, part in before))
            raise
        if list in map(type, values):
            values = [
                one for value in values for one in (value if type(value) is list else [value])
            ]
        yield values


def column(name: str, cells: Sequence[Any]) -> pl.Series:
    """A column whose type comes from all its cells. Cells of mixed types become text."""
    types = set(map(type, cells)) - {type(None)}
    try:
        if types <= {str} or types in ({bool}, {int}):
            return pl.Series(name, cells, pl.Int64 if int in types else None)
        if types <= {bool, int, float} and not (
            int in types and any(type(cell) is int and abs(cell) > 2**53 for cell in cells)
        ):
            return pl.Series(name, [c if c is None else float(c) for c in cells], pl.Float64)
        if types <= {list, tuple} and (lists := _lists(name, cells)) is not None:
            return lists
    except (OverflowError, TypeError, UnicodeEncodeError):
        pass  # A huge integer or half a surrogate pair, which the text below can hold.
    return pl.Series(name, [None if cell is None else _text(cell) for cell in cells], pl.String)


def _lists(name: str, cells: Sequence[Any]) -> pl.Series | None:
    """Lists of any lengths, whose entries are typed as one column. Objects stay text."""
    entries = [entry for cell in cells for entry in cell or ()]
    if dict in map(type, entries):
        return None
    flat = column(name, entries)
    typed = iter(flat.to_list())
    lists = [None if cell is None else [*islice(typed, len(cell))] for cell in cells]
    return pl.Series(name, lists, pl.List(pl.Float64 if flat.dtype == pl.Null else flat.dtype))


def _text(cell: Any) -> str:
    text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
    return text.encode(errors="backslashreplace").decode()


def frame(records: Sequence[Mapping[str, Any]], place: str) -> pl.DataFrame:
    """A column for every key of any record. Nested objects give columns such as "meta.topic"."""
    try:
        return pl.DataFrame({series.name: series for series in _columns(records, "", place, 0)})
    except RecursionError:
        raise _too_deep(place) from None


def _columns(records: Sequence[Any], prefix: str, place: str, depth: int) -> Iterator[pl.Series]:
    if depth > files.MOST_NESTING:
        raise _too_deep(place)
    names = dict.fromkeys(key for keys in dict.fromkeys(map(tuple, records)) for key in keys)
    if len(names) > 1000 and len(names) * len(records) > 50 * sum(map(len, records)):
        if depth:
            return
        raise InputError(f"The records of {place} share too few keys to make a table.")
    for name in names:
        cells = [record.get(name) for record in records]
        if set(map(type, cells)) - {type(None)} == {dict}:
            nested = [cell or {} for cell in cells]
            yield from _columns(nested, f"{prefix}{_text(name)}.", place, depth + 1)
        else:
            yield column(prefix + _text(name), cells)


def field(records: Iterable[Any], name: str, option: str, place: str) -> list[Any]:
    """A field of each record. A name with dots is a path."""
    records = [record if isinstance(record, dict) else {} for record in records]
    cells = [_follow(record, name) for record in records]
    if all(cell is None for cell in cells):
        known = [*dict.fromkeys(key for record in records for key in record)]
        raise InputError(
            f"The items of {place} have no field {quote(name)} for `{option}=`. They have "
            f"{listing(known, 20) or 'none'}.{nearest(name, known)}"
        )
    return cells


def _follow(record: Any, name: str) -> Any:
    if not isinstance(record, dict):
        return None
    if name in record:
        return record[name]
    head, dot, rest = name.partition(".")
    return _follow(record.get(head), rest) if dot else None
