"""Signs that the obvious reading of an input is not what its maker meant."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from nofluke.arrays import Ints
from nofluke.data import roles
from nofluke.data.rows import Rows
from nofluke.errors import InputError, listing, quote

if TYPE_CHECKING:
    import polars as pl

    from nofluke.data.table import Table

# How many rows it takes to tell what kind of column one has.
_GLANCE = 2000


def check_measure(table: Table, taken: Mapping[str, str], measured: Mapping[str, str]) -> None:
    """Refuse a table with a truth if names alone cannot tell how it should be scored."""
    from nofluke.data.cells import is_numeric

    if "truth" not in taken:
        return
    head, place = table.frame.head(_GLANCE), table.origin.place
    truth = head[taken["truth"]]
    classes = truth.n_unique() <= len(head) / 2
    if score := measured.get("score"):
        vague = roles.called([score], f"{roles.PROBABILITIES} confidence logit")
        predicted = "prediction" in taken or (truth.n_unique() == 2 and is_numeric(truth))
        if vague and classes and predicted and head[score].n_unique() > min(10, len(head) / 2):
            raise InputError(
                f"In {place}, {quote(score)} may be a model's confidence, whose mean says nothing "
                f"about its quality. To score it against {quote(truth.name)}, name a metric, such "
                f'as `metric="{"accuracy" if "prediction" in taken else "roc_auc"}"`. To average '
                f"it, pass `score={quote(score)}`."
            )
    elif not classes and not is_numeric(truth):
        used = {*taken.values(), *measured.values()}
        free = [c for c in head.columns if c not in used]
        if rivals := roles.graders(free, lambda column: is_numeric(head[column])):
            raise InputError(
                f"{place} has answers in free text, and {listing(rivals)} may score them. Choose "
                'a column with `score=`, or count exact matches with `metric="accuracy"`.'
            )


def mixed_splits(table: Table) -> list[str]:
    """A note if training rows lie among the others."""
    for name in roles.called(table.frame.columns, "split subset set phase partition"):
        splits = sorted(str(value) for value in table.frame[name].unique())
        if len(splits) > 1 and roles.called(splits, "train training"):
            return [
                f"{table.origin.place} pools the rows of {listing(splits)}, by its column "
                f"{quote(name)}. Training rows flatter a model: keep only the test rows."
            ]
    return []


def check_exact_answers(rows: Rows) -> None:
    """Refuse to count exact matches of a regression's predictions, which would all be wrong."""
    truth, prediction = (rows.values[role][:_GLANCE] for role in ("truth", "prediction"))
    if prediction.dtype.kind == "f" and truth.shape == prediction.shape:
        near = (np.nan_to_num(prediction) % 1 != 0) & (prediction != truth)
        if near.mean() > 0.5:
            raise InputError(
                f"The predictions of {quote(rows.name)} are numbers such as "
                f"{prediction[near][0]:g}, not labels. Name a metric, such as "
                '`metric="rmse"`, `metric="mae"` or, for probabilities, `metric="roc_auc"`.'
            )


def check_order(models: Sequence[Rows], firsts: Sequence[Ints]) -> None:
    """Refuse a pairing under which a column of text, such as the question, is shuffled.

    `firsts` holds each model's row for each item.
    """
    first = models[0]
    for rows, own in zip(models[1:], firsts[1:], strict=True):
        for name in (name for name in first.others if name in rows.others):
            ours, theirs = first.others[name], rows.others[name]
            if _is_shuffled(ours, theirs, firsts[0][:_GLANCE], own[:_GLANCE]):
                key = first.columns.get("item")
                raise InputError(
                    f"{quote(first.name)} and {quote(rows.name)} have the same values of "
                    f"{quote(name)}, but pairing by {quote(key) if key else 'position'} does not "
                    "line them up, so the items seem to be in different orders. Name the column "
                    'that identifies an item with `item=` (`item="none"` for position), or pass '
                    "`paired=False`."
                )


def _is_shuffled(ours: pl.Series, theirs: pl.Series, here: Ints, there: Ints) -> bool:
    from nofluke.data.cells import is_numeric

    if ours.dtype != theirs.dtype or len(ours) != len(theirs):
        return False
    seen = ours[here]
    # Two models' outcomes can have equal counts by chance, but then mostly agree, or are numbers.
    if 3 * seen.ne_missing(theirs[there]).sum() <= max(len(seen), 20) or is_numeric(seen):
        return False
    return bool(ours.hash().to_numpy().sum() == theirs.hash().to_numpy().sum())
