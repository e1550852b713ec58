"""Signs that a pairing is wrong: a column that both models have, but in another order."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

from nofluke.arrays import Ints
from nofluke.data.rows import Rows
from nofluke.errors import InputError, quote

if TYPE_CHECKING:
    import polars as pl

_GLANCE, _MOST_COLUMNS = 2000, 200


def check_order(models: Sequence[Rows], firsts: Sequence[Ints]) -> None:
    """Refuse a pairing under which a column of text, such as the question, is shuffled.

    `firsts` holds each model's row for each item.
    """
    first = models[0]
    for rows, own in zip(models[1:], firsts[1:], strict=True):
        for name in islice(filter(rows.others.__contains__, first.others), _MOST_COLUMNS):
            ours, theirs = first.others[name], rows.others[name]
            if ours is not theirs and _is_shuffled(
                ours, theirs, firsts[0][:_GLANCE], own[:_GLANCE]
            ):
                key = first.columns.get("item")
                raise InputError(
                    f"{quote(first.name)} and {quote(rows.name)} have the same values of "
                    f"{quote(name)}, but pairing by {quote(key) if key else 'position'} does not "
                    "line them up, so the items seem to be in different orders. Name the column "
                    'that identifies an item with `item=` (`item="none"` for position), or pass '
                    "`paired=False`."
                )


def _is_shuffled(ours: pl.Series, theirs: pl.Series, here: Ints, there: Ints) -> bool:
    from nofluke.tables.cells import is_numeric, text

    if len(ours) != len(theirs):
        return False
    if ours.dtype != theirs.dtype:
        ours, theirs = text(ours), text(theirs)
    seen = ours[here]
    # Two models' outcomes can have equal counts by chance, but then mostly agree, or are numbers.
    if 3 * seen.ne_missing(theirs[there]).sum() <= max(len(seen), 20) or is_numeric(seen):
        return False
    return bool(ours.hash().to_numpy().sum() == theirs.hash().to_numpy().sum())
