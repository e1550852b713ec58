"""One type for the labels of all models and the truth: 1, 1.0 and "1" are one label."""

import re
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from nofluke.arrays import Array
from nofluke.data import class_columns
from nofluke.data.rows import NUMBER, Rows
from nofluke.results.records import Note

_BOOLEANS = {"true": 1.0, "false": 0.0}


def is_text(array: Array) -> bool:
    return array.dtype.kind in "UO"


def holds_lists(array: Array) -> bool:
    """Whether each cell is a tuple: a list that need not be as long as the others."""
    return array.dtype == object and isinstance(array.flat[0], tuple)


def blanks(array: Array) -> Array:
    """Which rows have no label."""
    if array.dtype.kind in "biu":
        return np.zeros(len(array), dtype=bool)
    blank: Array = array == "" if is_text(array) else ~np.isfinite(array)
    if array.ndim == 1:
        return blank
    return np.asarray(blank.all(axis=1) if is_text(array) else blank.any(axis=1))


def unify(models: Sequence[Rows]) -> list[str]:
    """Make all labels numbers if all can be, else text, and remark on near misses.

    Probabilities beside text truth stay numbers.
    """
    if any(holds_lists(column) for rows in models for column in rows.values.values()):
        return []
    for rows in models:
        truth, prediction = rows.values["truth"], rows.values["prediction"]
        if truth.shape == prediction.shape and _is_one_hot(truth) and _is_fractional(prediction):
            rows.values["truth"] = truth.argmax(axis=1)
    slots = [(rows.values, role) for rows in models for role in ("truth", "prediction")]
    arrays = {id(values[role]): values[role] for values, role in slots}
    spellings = {key: _spellings(array) for key, array in arrays.items() if is_text(array)}
    truths = {id(rows.values["truth"]) for rows in models}
    worded = {key for key, found in spellings.items() if any(map(_is_word, found.values()))}
    numbered = any(
        key not in spellings or any(map(_is_number, spellings[key].values())) for key in truths
    )
    for key, array in arrays.items():
        if key in worded or (worded and numbered and not _is_fractional(array)):
            arrays[key] = _as_text(array, spellings.get(key))
        elif key in spellings:
            arrays[key] = _as_numbers(array, spellings[key])
    numeric = {key: array for key, array in arrays.items() if not is_text(array)}
    if len({array.dtype for array in numeric.values()} - {np.dtype(bool)}) or spellings:
        whole = {key for key, array in numeric.items() if _is_whole(array)}
        for key, array in numeric.items():
            integer = key in whole and (key in truths or len(whole) == len(numeric))
            arrays[key] = array.astype(np.int64 if integer else np.float64, copy=False)
    for values, role in slots:
        values[role] = arrays[id(values[role])]
    for rows in models:
        class_columns.align(rows)
    return _lookalikes({s for key in worded for s in spellings[key].values() if isinstance(s, str)})


def _lookalikes(labels: set[str]) -> list[str]:
    first: dict[str, str] = {}
    for label in sorted(labels):
        other = first.setdefault(normalize("NFKC", label).casefold().rstrip("."), label)
        if other != label:
            return [Note("roles.lookalike_labels", one=other, other=label)]
    return []


def _spellings(array: Array) -> dict[str, str | float]:
    """Each distinct text, and the number that it is, or else the text without its padding."""
    found: dict[str, str | float] = {}
    number = re.compile(NUMBER).match
    for cell in set(array.ravel().tolist()):
        text = cell.strip()
        found[cell] = float(text) if number(text) else text
    if all(str(text).lower() in _BOOLEANS for text in found.values() if text != ""):
        return {cell: _BOOLEANS.get(cell.strip().lower(), "") for cell in found}
    return found


def _is_word(label: str | float) -> bool:
    return isinstance(label, str) and label != ""


def _is_number(label: str | float) -> bool:
    return isinstance(label, float)


def _is_whole(array: Array) -> bool:
    if array.dtype.kind != "f":
        return True
    return bool((array == np.rint(array)).all() and np.abs(array).max() < 2**53)


def _is_one_hot(array: Array) -> bool:
    if array.ndim != 2 or is_text(array):
        return False
    return bool(np.isin(array, (0, 1)).all() and (array.sum(axis=1) == 1).all())


def _is_fractional(array: Array) -> bool:
    return array.dtype.kind == "f" and not _is_whole(np.nan_to_num(array))


def _as_numbers(array: Array, spellings: dict[str, str | float]) -> Array:
    number = {cell: np.nan if label == "" else label for cell, label in spellings.items()}
    return np.array([number[cell] for cell in array.ravel().tolist()]).reshape(array.shape)


def _as_text(array: Array, spellings: dict[str, str | float] | None) -> Array:
    cells = set(array.ravel().tolist()) if spellings is None else ()
    labels = spellings or {cell: float(cell) for cell in cells if cell == cell}
    text = {c: s if isinstance(s, str) else str(s).removesuffix(".0") for c, s in labels.items()}
    if all(cell == label for cell, label in text.items()):
        return array
    dtype = object if array.dtype == object else str
    return np.array([text.get(c, "") for c in array.ravel().tolist()], dtype).reshape(array.shape)
