"""What items that the sample lacks could do to a metric. See `stats.metrics.unseen`."""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from nofluke.analysis.influence import row_counts
from nofluke.arrays import Array, Floats
from nofluke.data.dataset import Sample
from nofluke.inference.evidence import LOWER, UPPER
from nofluke.metrics.binding import unpooled
from nofluke.metrics.confusion import Confusion
from nofluke.resampling.function import Function, call_each
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes, tally
from nofluke.stats.metrics import unseen
from nofluke.stats.metrics.unseen import Unseen

# A user's function is tried with more items of at most so many classes, the rarest first.
_MOST_CLASSES = 40


def is_of_labels(statistic: Statistic) -> bool:
    """Whether each answer is one of the truth's labels, and so wholly right or wholly wrong."""
    rows = unpooled(statistic)
    if not isinstance(rows, Function):
        return isinstance(rows, Confusion)
    if len(rows.arrays) != 2 or any(array.ndim > 1 for array in rows.arrays):
        return False
    truth, prediction = rows.keys
    return _is_whole(truth) and _is_whole(prediction) and 2 * np.isin(prediction, truth).mean() > 1


def _is_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (values % 1).any()


def surprises(statistic: Statistic, sample: Sample) -> tuple[Floats, Floats] | None:
    """The statistic with one more item and with several, by kind and class, if it has classes."""
    rows = unpooled(statistic)
    # An item's answers may all be wrong together.
    repeats = rows.size / statistic.size
    count = None if sample.count is None else row_counts(sample).astype(np.int64)
    probe: Callable[[float], Floats]
    if isinstance(rows, Function):
        weights = row_counts(sample).astype(np.int64)
        if not (kinds := list(_kinds(rows, weights))):
            return None
        probe = partial(_tried, rows, weights, kinds)
    elif hasattr(rows, "surprises"):
        probe = partial(rows.surprises, count)
    else:
        return None
    return probe(repeats), probe(repeats * unseen.ITEMS)


def allowances(
    reached: tuple[Floats, Floats] | None,
    value: float,
    effects: Floats,
    n: int,
    limits: tuple[float, float],
) -> dict[int, Unseen]:
    """For each side. Without classes, an unseen item lies at the limit or is an extreme one."""
    extreme = n * float(np.abs(effects).max()) or abs(value) or 1.0
    found = {}
    for side, limit in zip((LOWER, UPPER), limits, strict=True):
        room = max(side * (limit - value), 0)
        if reached is None:
            found[side] = unseen.among(n, room if room < math.inf else extreme, room)
        else:
            found[side] = unseen.in_classes(
                side * (reached[0] - value), side * (reached[1] - value), room
            )
    if not any(each.move > 0 for each in found.values()) and reached is not None:
        return allowances(None, value, effects, n, limits)
    return found


def _kinds(function: Function, count: Array) -> Iterator[list[tuple[Array, ...]]]:
    """For each class, three rows that might have been in the data of a user's function."""
    truth, *others = function.arrays
    if truth.ndim > 1 or len(others) > 1 or not _is_whole(truth):
        return
    members, sizes = tally(cell_codes(function.keys[:1], len(truth)), count)
    order = np.argsort(sizes, kind="stable")
    labels, sizes = truth[members[order]], sizes[order]
    if not others:
        if truth.dtype.kind in "biuf" and np.isin(labels, (0, 1)).all():
            yield [(np.array(score, dtype=truth.dtype),) for score in (0, 1, 1)]
    elif is_of_labels(function):
        labels = np.concatenate([np.setdiff1d(others[0], labels), labels])
        if len(labels) == 1 and truth.dtype.kind in "biuf":
            labels = np.array([not labels[0], labels[0]], dtype=truth.dtype)
        for own in labels[:_MOST_CLASSES] if len(labels) > 1 else ():
            other = labels[-2] if own == labels[-1] else labels[-1]
            yield [(own, own), (own, other), (other, own)]
    elif len(labels) <= _MOST_CLASSES and others[0].dtype.kind in "biuf":
        scores = others[0].reshape(len(truth), -1)
        for place, own, size in zip(order, labels, sizes, strict=True):
            rising = np.argsort(
                cell_codes([scores[:, place % scores.shape[1]], scores], len(truth))
            )
            ranked = np.repeat(rising, count[rising])
            # Misplaced items mostly land amid the other classes, unless there are too few to tell.
            edge = int(len(ranked) * size / (size + 4) / 4)
            yield [(own, others[0][ranked[at]]) for at in (edge, len(ranked) // 2, -1 - edge)]


def _tried(
    function: Function, count: Array, kinds: list[list[tuple[Array, ...]]], items: float
) -> Floats:
    """The function's value with `items` more of each kind of row."""
    data = [np.repeat(array, count, axis=0) for array in function.arrays]

    def longer(row: tuple[Array, ...]) -> list[Array]:
        pairs = zip(data, row, strict=True)
        return [np.concatenate([whole, [extra] * round(items)]) for whole, extra in pairs]

    values = call_each(function.function, (longer(row) for rows in kinds for row in rows))
    return values.reshape(len(kinds), -1).T
