"""A table with a column for each model: which columns those are, and what they hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from nofluke.data import prediction_checks
from nofluke.data.column_kinds import Kinds
from nofluke.data.score_columns import Measure
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.tables import cells, direction, roles

_STEPS = "epoch step steps global_step iteration iter"
# A column whose typical value is so many times the largest of the next is another quantity.
_APART = 3

# The ways to rank just these sets of columns. Without it, one column can be taken as the score.
AsInputs = Callable[[Sequence[tuple[str, ...]]], list[Hint]]


def models(measure: Measure, as_inputs: AsInputs | None) -> list[str]:
    """The columns that each hold a model, if there are several."""
    kinds, truth = measure.kinds, measure.taken.get("truth")
    if {"score", "prediction"} & measure.taken.keys() or roles.scores_among(measure.free):
        return []
    names = [
        name
        for name in measure.free
        if not ("human" in roles.words(name) or roles.is_counter(name))
        and roles.plain(name) != "time"
    ]
    if measure.request.takes_text:
        return names
    numeric = [name for name in names if kinds.is_numeric(name)]
    if truth and not kinds.is_numeric(truth) and not measure.request.takes_probabilities:
        labels = kinds.texts(truth).implode()
        worded = [name for name in names if kinds.texts(name).is_in(labels).any()]
        if len(worded) > 1:
            return worded
    if len(numeric) > 1:
        _check_curve(measure)
        _check_truth(measure, numeric)
        _check_scale(measure, numeric, as_inputs)
    return numeric


def _check_curve(measure: Measure) -> None:
    steps = roles.called(measure.kinds.frame.columns, _STEPS)
    if steps and "item" not in measure.taken and not measure.kinds.repeats(steps[:1]):
        raise InputError(
            f"{measure.place} has one row for each {quote(steps[0])}, as a training curve has. Its "
            "points are not independent, and its columns may not be on one scale. Give a row for "
            "each test item or seed, and a column for each model. If these rows are items, name "
            "their ids with `item=`."
        )


def _check_truth(measure: Measure, names: Sequence[str]) -> None:
    """Refuse to rank a column that is named like a truth among what would be its predictions."""
    true = [name for name in names if roles.called(roles.words(name), roles.TRUE)]
    if len(true) == 1 and "truth" not in {*measure.taken, *measure.request.given}:
        other = next(name for name in names if name != true[0])
        pair = (measure.kinds.numbers(name) for name in (other, true[0]))
        metrics = [{}] if measure.request.metric else prediction_checks.suited_metrics(*pair)
        hints = [Hint({"truth": true[0], **metric}, "If it is") for metric in metrics]
        needs = measure.request.needs
        raise InputError(
            f"In {measure.place}, {quote(true[0])} may be the truth that the others predict.",
            [
                *(hints if needs is None or "truth" in needs else ()),
                *(
                    []
                    if needs and "truth" in needs
                    else [Hint({"truth": False}, "If it is a model")]
                ),
            ],
        )


def _check_scale(measure: Measure, names: Sequence[str], as_inputs: AsInputs | None) -> None:
    """Refuse to rank columns that are different quantities."""
    kinds = measure.kinds
    measures = [name for name in names if direction.lower_is_better(name) is not None]
    groups = _scales(kinds, [name for name in names if name not in measures])
    if len(groups) == 1 and not measures:
        return
    groups.sort(key=len, reverse=True)
    odd = measures or [name for group in groups[1:] for name in group]
    if "truth" not in measure.taken:
        groups.append([*names])
    sets = dict.fromkeys(tuple(group) for group in groups if len(group) > 1)
    raise InputError(
        f"In {measure.place}, the columns are not on one scale: {listing(odd)} may be "
        "no model's scores. Give the models' columns as inputs, and the table as `data=`.",
        as_inputs([*sets]) if as_inputs else measure.as_scores(names),
    )


def _scales(kinds: Kinds, names: Sequence[str]) -> list[list[str]]:
    """The columns in groups: right or wrong, and then by the size of their values."""
    sizes = {
        name: np.abs(kinds.numbers(name))
        for name in names
        if len(kinds.numbers(name)) and not kinds.is_marks(name)
    }
    rising = sorted(sizes, key=lambda name: np.median(sizes[name]))
    level = dict.fromkeys(rising[:1], 0)
    for low, high in pairwise(rising):
        shares = sizes[high].max() <= 1
        apart = not shares and np.median(sizes[high]) > _APART * sizes[low].max()
        # Shares beside a column that is mostly above 1, such as a rating.
        apart |= sizes[low].max() <= 1 < np.median(sizes[high]) and kinds.is_whole(high)
        level[high] = level[low] + apart
    groups: dict[int, list[str]] = {}
    for name in names:
        groups.setdefault(level.get(name, -1), []).append(name)
    return [*groups.values()]


def holds_predictions(measure: Measure, names: Sequence[str]) -> bool:
    """Whether the models' columns are predictions of the table's truth, and not scores."""
    kinds, needs = measure.kinds, measure.request.needs
    if needs is not None or "truth" in measure.chosen:
        return "prediction" in (needs or ("prediction",))
    if (truth := measure.taken.get("truth")) is None:
        return False
    if not all(map(kinds.is_numeric, names)):
        return True
    shared = direction.shared_name(names)
    if shared is not None and not roles.called([shared], "score scores"):
        return False
    marks = all(map(kinds.is_marks, names))
    if shared is None and kinds.is_numeric(truth):
        if not marks or kinds.is_marks(truth):
            return True
    elif not any(map(measure.may_be_confidence, names)):
        coded = shared is None and marks and kinds.texts(truth).n_unique() == 2
        if not coded:
            return False
    suited = prediction_checks.suited_metrics(
        *(cells.labels(kinds.frame[c], str) for c in (names[0], truth))
    )
    raise InputError(
        f"In {measure.place}, {listing(names, 3)} do not look like the values of {quote(truth)}, "
        "so they may be scores or predictions.",
        [
            Hint({"truth": False}, "If they are scores"),
            *(Hint(metric, "If they are predictions") for metric in suited),
        ],
    )
