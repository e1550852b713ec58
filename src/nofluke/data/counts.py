"""A table with a row for each model, which holds how many items it got right and of how many."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from nofluke.data.dataset import Sample
from nofluke.data.rows import Rows
from nofluke.errors import Hint, InputError, quote
from nofluke.results.inputs import Counts
from nofluke.tables import roles
from nofluke.tables.request import Request

if TYPE_CHECKING:
    from nofluke.data.column_kinds import Kinds

_TOTALS = "total n count trials items attempts n_total num_total n_items num_items n_samples out_of"


def total_column(kinds: Kinds, free: Sequence[str]) -> str | None:
    """The column that may say out of how many."""
    return next(filter(kinds.is_whole, roles.called(free, _TOTALS)), None)


def is_out_of(kinds: Kinds, score: str, total: str) -> bool:
    right, tried = kinds.numbers(score), kinds.numbers(total)
    counted = kinds.is_whole(score) and len(right) == len(tried)
    return counted and bool(((right >= 0) & (right <= tried)).all())


def question(place: str, score: str, total: str) -> InputError:
    return InputError(
        f"In {place}, {quote(score)} seems to be a count out of {quote(total)} in each row.",
        [
            Hint({"denominator": total}, "For the share of all that were right"),
            Hint({"denominator": False}, "To average the counts"),
        ],
    )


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
