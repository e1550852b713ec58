"""From lists, arrays, Series and tensors to NumPy columns. Numbers need no table library."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Set
from itertools import islice
from numbers import Number
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.arrays import Array, Floats
from nofluke.data.dataset import Groups
from nofluke.data.rows import Basis, Ids, grouped
from nofluke.errors import InputError, quote
from nofluke.forks import claim_polars
from nofluke.tables import roles

if TYPE_CHECKING:
    import polars as pl

# Names that a column may have and a model or an item hardly would.
_ONLY_COLUMNS = (
    "params fit_time prediction y_pred loss error latency seed run fold epoch repeat task"
)


def as_numbers(array: Array, locate: Callable[[int], str], name: str) -> Floats:
    """A flat array as floats, with NaN for a blank. Durations are in seconds."""
    if array.dtype.kind == "m":
        array = array / np.timedelta64(1, "s")
    if array.dtype.kind in "biuf":
        values = array.astype(np.float64, copy=False)
        if not np.isinf(values).any():
            return values
    from nofluke.tables import cells

    return cells.numbers(_column(array, name), locate)


def as_times(array: Array, locate: Callable[[int], str]) -> Floats:
    if array.dtype.kind in "biufm":
        return as_numbers(array, locate, "time")
    from nofluke.tables import cells

    return cells.times(_column(array, "time"), locate)


def as_ids(array: Array, locate: Callable[[int], str], basis: Basis = "named") -> Ids:
    from nofluke.tables import cells

    return Ids(*cells.keys(_column(array, "item"), locate, "item"), basis)


def _column(array: Array, name: str) -> pl.Series:
    """The cells as a table would hold them, for its rules to parse."""
    import polars as pl

    claim_polars()
    if array.dtype.kind in "iu":
        return pl.Series(name, array)
    cells = array.astype("datetime64[us]") if array.dtype.kind == "M" else array
    return pl.Series(name, [_text(cell) for cell in cells.tolist()], pl.String)


def _text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    text = str(cell)
    return None if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def as_labels(array: Array) -> Array:
    """Predictions or truth as numbers, booleans, text or tuples, with NaN or "" for a blank."""
    if array.dtype.kind in "biufU":
        return array
    flat = array.ravel().tolist()
    types = set(map(type, flat))
    if any(issubclass(kind, Collection) and not issubclass(kind, str | bytes) for kind in types):
        return np.fromiter(map(_as_tuple, flat), dtype=object).reshape(array.shape)
    if all(issubclass(kind, Number | np.bool_) for kind in types):
        found = np.array(flat)
        return (found.astype(float) if found.dtype == object else found).reshape(array.shape)
    flat = flat if types == {str} else [_text(cell) or "" for cell in flat]
    return np.array(flat, dtype=str if max(map(len, flat)) <= 32 else object).reshape(array.shape)


def _as_tuple(cell: Any) -> tuple[Any, ...]:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, Mapping):
        raise InputError(f"A prediction or truth is a dict, {quote(cell)}. Give one of its values.")
    if isinstance(cell, Collection) and not isinstance(cell, str | bytes):
        parts = sorted(cell, key=str) if isinstance(cell, Set) else cell
        return tuple(_as_tuple(x) if isinstance(x, list | np.ndarray) else x for x in parts)
    return () if cell is None else (cell,)


def as_groups(array: Array, locate: Callable[[int], str], role: str) -> Groups:
    if array.dtype.kind in "biuf":
        distinct, codes = np.unique(array, return_inverse=True)
        texts = [_text(cell) or "" for cell in distinct.tolist()]
    else:
        seen: dict[str | None, int] = {}
        codes = np.array([seen.setdefault(_text(cell), len(seen)) for cell in array.tolist()])
        texts = [(text or "").strip() for text in seen]
    if "" in texts:
        row = int(np.argmax(codes == texts.index("")))
        raise InputError(f"{locate(row)}: `{role}=` is blank, but every row needs its {role}.")
    return grouped(codes, texts)


def index_of(x: Any) -> Any:
    """The index of a pandas Series, or None."""
    return x.index if hasattr(x, "iloc") and not hasattr(x, "npartitions") else None


def has_ids(x: Any) -> bool:
    """Whether this is a pandas Series whose index is more than 0, 1, 2, …"""
    index = index_of(x)
    return index is not None and not np.array_equal(index, np.arange(len(index)))


def is_table(x: Any) -> bool:
    """Whether an input is a path, a data frame, a list of records or a fitted search."""
    if isinstance(x, list | tuple):
        return len(x) > 0 and isinstance(x[0], Mapping)
    if isinstance(x, np.ndarray):
        return x.dtype.names is not None
    if isinstance(x, Mapping):  # Of columns, as opposed to models or items.
        usual = f"{roles.SYNONYMS['item']} {roles.SCORES} {_ONLY_COLUMNS}"
        names = [name for name in islice(x, 1000) if isinstance(name, str)]
        return any(hasattr(x[name], "__len__") for name in roles.called(names, usual))
    if type(x).__name__ == "Series":
        return False
    # Asking the type, and not the object, computes nothing in a lazy frame.
    known = {*getattr(x, "__dict__", ())}
    marks = ("columns", "column_names", "cv_results_")
    return isinstance(x, str | PathLike) or any(hasattr(type(x), m) or m in known for m in marks)
