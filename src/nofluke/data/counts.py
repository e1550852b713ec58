"""A table with a row for each model, which holds how many items it got right and of how many."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from nofluke.data.dataset import Sample
from nofluke.data.rows import Rows
from nofluke.errors import InputError
from nofluke.results.inputs import Counts
from nofluke.tables.request import Request


def samples(models: Sequence[Rows], request: Request) -> tuple[Sample, ...]:
    """The models as tallies, if each has one row with whole numbers for score and denominator."""
    found = []
    for rows in models:
        if len(rows) > 1 or rows.values.keys() != {"score", "denominator"}:
            return ()
        right, tried = (float(rows.values[role][0]) for role in ("score", "denominator"))
        if not (right.is_integer() and tried.is_integer() and 0 <= right <= tried):
            return ()
        found.append(sample(rows.name, Counts(int(right), int(tried))))
    if request.paired:
        raise InputError(
            "`paired=True` needs each item's result, which a count does not hold.",
            [{"paired": None}],
        )
    return tuple(found)


def sample(name: str, counts: Counts) -> Sample:
    count = np.array([counts.total - counts.correct, counts.correct])
    return Sample(name=name, values={"score": np.flatnonzero(count) * 1.0}, count=count[count > 0])
