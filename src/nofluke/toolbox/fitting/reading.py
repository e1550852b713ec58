"""One sample of plain numbers, with a note of any that were missing."""

from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.data.values import values
from nofluke.options import Missing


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
