"""From lists, arrays, Series and tensors to a model's rows. Numbers need no table library."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from os import PathLike
from typing import Any

import numpy as np

from nofluke.data import roles
from nofluke.data.dataset import Groups
from nofluke.data.rows import GROUPS, Ids, Origin, Rows, grouped
from nofluke.results.arrays import Array, Floats
from nofluke.results.errors import InputError, quote


def as_array(x: Any, place: str) -> Array:
    """Any sequence as an array. One with mixed types or uneven rows holds objects."""
    if hasattr(x, "detach"):
        x = x.detach().cpu()
        x = x.double() if x.is_floating_point() else x
    elif isinstance(x, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(x), None, x.data)
    elif hasattr(x, "__next__") or type(x).__name__ == "dict_values":
        x = list(x)
    listed = isinstance(x, list | tuple) and len(x) > 0
    try:
        # One long text would make every cell of a fixed-width array as long.
        array = np.asarray(x, dtype=object if listed and isinstance(x[0], str) else None)
    except ValueError:
        array = np.fromiter(x, dtype=object)
    if array.ndim == 0:
        raise InputError(
            f"{place} is {quote(x)}, not a sequence. Give a value for each item, or "
            "Counts(correct, total), or Summary(mean, sd, n)."
        )
    if array.size == 0:
        raise InputError(f"{place} is empty. Give a value for each item.")
    if array.ndim > 2:
        raise InputError(f"{place} has {array.ndim} dimensions. Give one row for each item.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def as_numbers(array: Array, locate: Callable[[int], str], name: str) -> Floats:
    """A flat array as floats, with NaN for a blank."""
    if array.dtype.kind in "biuf":
        values = array.astype(np.float64, copy=False)
        if not np.isinf(values).any():
            return values
    import polars as pl

    from nofluke.data import cells

    return cells.numbers(
        pl.Series(name, [_text(cell) for cell in array.tolist()], pl.String), locate
    )


def _text(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    text = str(cell)
    return None if text in ("None", "nan", "<NA>", "NaT") else text.removesuffix(".0")


def as_labels(array: Array) -> Array:
    """Predictions or truth as numbers, booleans or text, with NaN or "" for a blank."""
    if array.dtype.kind in "biufU":
        return array
    flat = array.ravel().tolist()
    types = set(map(type, flat))
    if all(issubclass(kind, Number | np.bool_) for kind in types):
        found = np.array(flat)
        return (found.astype(float) if found.dtype == object else found).reshape(array.shape)
    flat = flat if types == {str} else [_text(cell) or "" for cell in flat]
    return np.array(flat, dtype=str if max(map(len, flat)) <= 32 else object).reshape(array.shape)


def as_groups(array: Array, locate: Callable[[int], str], role: str) -> Groups:
    if array.dtype.kind in "iu":
        names, codes = np.unique(array, return_inverse=True)
        return grouped(codes, list(map(str, names.tolist())))
    seen: dict[Any, int] = {}
    codes = np.array([seen.setdefault(cell, len(seen)) for cell in array.tolist()])
    texts = [(_text(cell) or "").strip() for cell in seen]
    if "" in texts:
        row = int(np.argmax(codes == texts.index("")))
        raise InputError(f"{locate(row)}: `{role}=` is blank, but every row needs its {role}.")
    return grouped(codes, texts)


def as_ids(array: Array, locate: Callable[[int], str], basis: str = "named") -> Ids:
    import polars as pl

    from nofluke.data import cells

    column = array if array.dtype.kind in "iu" else [_text(cell) for cell in array.tolist()]
    return Ids(*cells.keys(pl.Series("item", column), locate, "item"), basis)


def index_of(x: Any) -> Any:
    """The index of a pandas Series, or None."""
    return x.index if hasattr(x, "iloc") else None


def has_ids(x: Any) -> bool:
    """Whether this is a pandas Series whose index is more than 0, 1, 2, …"""
    index = index_of(x)
    return index is not None and not np.array_equal(index, np.arange(len(index)))


def read(
    name: str, x: Any, given: Mapping[str, Any], needs: Sequence[str] | None, *, indexed: bool
) -> Rows:
    """One model's rows. `indexed` is whether a pandas index holds the ids."""
    place, keys = f"The input {quote(name)}", None
    if isinstance(x, Mapping):
        keys, x = np.fromiter(x, dtype=object), list(x.values())
    elif indexed and index_of(x) is not None:
        keys = np.asarray(x.index)
    array = as_array(x, place)
    given = {role: value for role, value in given.items() if not roles.is_off(value)}
    role = "prediction" if "prediction" in (needs or ()) or "truth" in given else "score"
    if lacking := [r for r in needs or () if r != role and r not in given]:
        raise InputError(
            f"The metric needs {' and '.join(needs or ())}. Give each model's {role} as the "
            f"input, and the {lacking[0]} as `{lacking[0]}=`."
            if role in (needs or ())
            else "The metric takes a score for each item, so leave out `truth=`, or choose a "
            "`metric=` such as accuracy."
        )
    n, position = len(array), None
    if array.ndim == 2 and (role == "score" or given.keys() & {"run", "repeat"}):
        position, array = np.repeat(np.arange(n), array.shape[1]), array.ravel()
    elif role == "score" and array.dtype == object and np.ndim(array[0]) == 1:
        parts = [as_array(part, f"{place}, position {i},") for i, part in enumerate(array)]
        position, array = np.repeat(np.arange(n), list(map(len, parts))), np.concatenate(parts)

    def at_item(item: int) -> str:
        return f"{place}, position {item}"

    def locate(row: int) -> str:
        return at_item(row if position is None else int(position[row]))

    title = getattr(x, "name", None)
    rows = Rows(
        name=name,
        origin=Origin(
            place=place,
            lower_is_better=roles.lower_is_better(title) if isinstance(title, str) else None,
        ),
        values={role: as_numbers(array, locate, role) if role == "score" else as_labels(array)},
        position=position,
        chosen=set(given),
        repeats=position is not None or roles.is_rows(given.get("repeat")),
        locate=locate,
    )
    if keys is not None and "item" not in given:
        ids = as_ids(keys, at_item, "index")
        rows.ids = ids if position is None else Ids(ids.codes[position], ids.names, "index")
        rows.columns["item"] = "the index"
    attach(rows, {r: _aligned(value, x) for r, value in given.items()})
    return rows


def _aligned(value: Any, x: Any) -> Any:
    """A Series in the order of `x`, if both are Series with the same index in another order."""
    ours, theirs = index_of(x), index_of(value)
    if ours is None or theirs is None or len(ours) != len(theirs) or ours.equals(theirs):
        return value
    return (
        value.loc[ours]
        if ours.is_unique and theirs.is_unique and ours.isin(theirs).all()
        else value
    )


def attach(rows: Rows, given: Mapping[str, Any]) -> None:
    """Add the roles that came as arrays, or as files of references."""
    position = rows.position
    n = len(rows) if position is None else int(position[-1]) + 1
    width = len(rows) // n
    for role, value in given.items():
        if roles.is_rows(value) and role in GROUPS:
            if role == "repeat":
                continue
            value = np.arange(n if position is None else width)
        array = _role_array(role, value, n, rows.origin.place)
        even = position is not None and width * n == len(rows)
        by_column = even and len(array) == width and (role in ("run", "repeat") or width != n)
        if by_column and role in ("run", "repeat", "fold"):
            array = np.tile(array, n)
        elif position is not None and role == "denominator" and array.size == len(rows):
            array = array.ravel()
        elif len(array) != n:
            raise InputError(
                f"{rows.origin.place} has {n:,} items, but `{role}=` has {len(array):,} entries. "
                "Give one for each item."
            )
        elif position is not None:
            array = array[position]
        if role == "truth":
            rows.values[role] = as_labels(array)
        elif array.ndim > 1:
            raise InputError(f"`{role}=` has 2 dimensions. Give one entry for each item.")
        elif role == "item":
            rows.ids = as_ids(array, rows.locate)
        elif role in GROUPS:
            rows.groups[role] = as_groups(array, rows.locate, role)
        else:
            rows.values[role] = as_numbers(array, rows.locate, role)


def _role_array(role: str, value: Any, n: int, place: str) -> Array:
    if role == "truth":
        listed = isinstance(value, list | tuple) and len(value) != n
        paths = value if listed else [value]
        if paths and all(isinstance(path, str | PathLike) for path in paths):
            from nofluke.data.readers.files import exists, lines

            if any(map(exists, paths)) or not all(isinstance(path, str) for path in paths):
                value = paths = [lines(path) for path in paths]
                listed = True
        if listed and paths and all(isinstance(p, list | tuple | np.ndarray) for p in paths):
            # Sets of references, one after another, as sacrebleu takes them.
            if wrong := [len(path) for path in paths if len(path) != n]:
                raise InputError(
                    f"{place} has {n:,} items, but `truth=` has {wrong[0]:,} in one set of "
                    "references. Give one for each item, in the same order."
                )
            return as_array(list(zip(*value, strict=True)), "`truth=`")
    if role in ("score", "prediction", "model", "filter") or isinstance(value, str):
        raise InputError(
            f"`{role}=` got {quote(value)}, but there is no table to look in. Give the table as "
            "`data=`" + (f", or give `{role}=` an array." if role in (*GROUPS, "truth") else ".")
        )
    return as_array(value, f"`{role}=`")
