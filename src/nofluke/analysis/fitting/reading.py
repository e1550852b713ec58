"""One sample of plain numbers, with a note of any that were missing."""

from typing import Any

import numpy as np

from nofluke.data.dataset import Missing
from nofluke.data.load import is_table, load
from nofluke.data.values import values
from nofluke.results.arrays import Floats
from nofluke.results.errors import InputError, quote


def read(
    x: Any, data: Any, score: Any, missing: Missing | None
) -> tuple[str, Floats, tuple[str, ...]]:
    """The input's name, or nothing if it has none; its numbers; and the notes."""
    lenient = missing in ("drop", "zero")
    name, found = values(x, data=data, score=score, missing="keep" if lenient else missing)
    notes: tuple[str, ...] = ()
    if lenient and (blank := np.count_nonzero(np.isnan(found))):
        fate = "left out" if missing == "drop" else "counted as 0"
        notes = (f"Missing values were {fate}: {blank:,} of {len(found):,}.",)
        found = values(found, missing=missing, name=name)[1]
    return "" if name == "x" else name, found, notes


def check_independent(x: Any, data: Any, score: Any) -> None:
    """Refuse a table whose columns show clusters or repeats, which would narrow an interval."""
    if data is None and not is_table(x):
        return
    try:
        (sample,) = load({"x": x}, data=data, roles={"score": score}, missing="drop").samples
    except InputError:
        # Plain numbers need not make sense as a model's results.
        return
    clustered = sample.cluster is not None and len(sample.cluster) < sample.n
    if clustered or sample.rows > sample.size:
        fault = "fall in clusters" if clustered else "include several for one item"
        raise InputError(
            f"The values of {quote(sample.name)} {fault}, so the intervals would be too narrow. "
            "Use estimate, which allows for that, or pass `independent=True` if it does not matter."
        )
