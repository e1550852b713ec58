"""Signs that a pairing is wrong: what should be the same in two models' rows, and is not."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.data.rows import Lineup
from nofluke.errors import Hint, InputError, quote

if TYPE_CHECKING:
    import polars as pl

APART = Hint({"paired": False}, "To treat them as separate test sets")
_GLANCE, _MOST_COLUMNS = 2000, 200


def check(models: Sequence[Lineup]) -> None:
    """Refuse models whose items are not those of the first."""
    for other in models[1:]:
        _check_examples(models[0], other)
        if models[0].rows.sought and other.rows.sought:
            _check_order(models[0], other)


def differ(ours: Array, theirs: Array, tolerance: float = 1e-6) -> Array:
    """Which rows differ. A blank does not, nor a number that was stored in single precision."""
    if ours.shape != theirs.shape:
        return np.ones(len(ours), dtype=bool)
    if ours.dtype.kind == "f":
        same = np.isclose(ours, theirs, rtol=tolerance, atol=0) | np.isnan(ours) | np.isnan(theirs)
    else:
        same = ours == theirs
    return np.asarray(~same.reshape(len(ours), -1).all(axis=1))


def _check_examples(one: Lineup, other: Lineup) -> None:
    """Compare the truth, and the hashes of the test examples that a log gives."""
    known, given = ({"truth": m.rows.values.get("truth"), **m.rows.contents} for m in (one, other))
    for role, column in known.items():
        if column is None or (second := given.get(role)) is None:
            continue
        ours, theirs = column[one.first], second[other.first]
        wrong = differ(ours, theirs) & (one.first >= 0) & (other.first >= 0)
        if role != "truth":
            wrong &= (ours != 0) & (theirs != 0)
        if role == "input":
            # A changed prompt is ordinary. One that moved to another id shows a shuffle.
            wrong &= np.isin(theirs, column)
        if wrong.any():
            item, count = int(wrong.argmax()), other.rows.total(other.first[wrong])
            shown = f" ({quote(ours[item])} and {quote(theirs[item])})" if role == "truth" else ""
            raise InputError(
                f"The {role} differs between {one.rows.describe(one.first[item])} and "
                f"{other.rows.describe(other.first[item])}{shown}, and on {count:,} items in "
                "all, so these are not the same test items. Name ids that are with `item=`.",
                [APART],
            )


def _check_order(one: Lineup, other: Lineup) -> None:
    """Refuse a pairing under which a column of text, such as the question, is shuffled."""
    first, second = one.rows, other.rows
    for name in islice(filter(second.others.__contains__, first.others), _MOST_COLUMNS):
        ours, theirs = first.others[name], second.others[name]
        if _is_shuffled(ours, theirs, one.first[:_GLANCE], other.first[:_GLANCE]):
            key = first.columns.get("item")
            raise InputError(
                f"{quote(first.name)} and {quote(second.name)} have the same values of "
                f"{quote(name)}, but pairing by {quote(key) if key else 'position'} does not "
                "line them up, so the items seem to be in different orders. Name the column "
                'that identifies an item with `item=` (`item="none"` for position), or pass '
                "`paired=False`."
            )


def _is_shuffled(ours: pl.Series, theirs: pl.Series, here: Ints, there: Ints) -> bool:
    from nofluke.tables.cells import is_numeric, text

    if ours is theirs or len(ours) != len(theirs):
        return False
    if ours.dtype != theirs.dtype:
        ours, theirs = text(ours), text(theirs)
    seen = ours[here]
    # Two models' outcomes can have equal counts by chance, but then mostly agree, or are numbers.
    if 3 * seen.ne_missing(theirs[there]).sum() <= max(len(seen), 20) or is_numeric(seen):
        return False
    return bool(ours.hash().to_numpy().sum() == theirs.hash().to_numpy().sum())
