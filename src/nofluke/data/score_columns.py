"""Which columns the metric reads: a score, or a prediction and its truth.

A column is the score if its name says so, or if nothing else is left that could be. In any other
case the user is asked, with a way out for each candidate.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nofluke.data.layout import Layout
from nofluke.data.rows import GROUPS, VALUES
from nofluke.data.score_hints import as_answers, as_scores, is_bystander
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.tables import direction, roles
from nofluke.tables.roles import ANSWERS

# These are the other of prediction and truth only in a table that has one of the two.
_COUNTERPARTS = {"truth": "answer", "prediction": "output model_output response answer"}
_TOTALS = "total n count trials items attempts n_total num_total n_items num_items n_samples out_of"
_EACH_A_MODEL = "If each is a model, give their names as inputs and the table as `data=`."


def choose(layout: Layout, needs: Sequence[str] | None) -> list[str]:
    """Take a column for each value, and return their roles. Without `needs`, the table decides."""
    if layout.table.columns:
        return _logged(layout, needs or ())
    layout.settle_rivals([*GROUPS, "weight", "denominator", "human"])
    _check_amounts(layout)
    total = _total(layout)
    guessed = _take_counterpart(layout)
    needs = needs or _evident(layout, guessed=guessed)
    if "prediction" in needs and (column := _prediction(layout)):
        layout.take("prediction", column)
    if "score" in needs and not layout.has("score"):
        layout.take("score", score(layout, layout.measurable))
    _check_needs(layout, needs)
    if "score" in needs:
        _check_score(layout, layout.taken["score"])
        _take_total(layout, layout.taken["score"], total)
    layout.settle_rivals(role for role in ANSWERS if role in needs)
    optional = ("denominator", "human") if "score" in needs else ("human",)
    return [role for role in dict.fromkeys((*needs, *optional)) if role in layout.taken]


def _logged(layout: Layout, needs: Sequence[str]) -> list[str]:
    read = [role for role in layout.taken if role in VALUES]
    if (lacking := [role for role in needs if not layout.has(role)]) == ["truth"]:
        raise InputError(f"{layout.place} has predictions only. Give their `truth=`.")
    if lacking:
        raise InputError(
            f"The metric needs the {' and '.join(lacking)}, but {layout.place} holds "
            f"{listing([*dict.fromkeys(layout.of(*read))])}. Choose another of its scores with "
            "`score=`, or leave out `metric=`."
        )
    return read


def _take_counterpart(layout: Layout) -> bool:
    absent = [role for role in ANSWERS if not layout.has(role)]
    if len(absent) == 1 and absent[0] not in layout.given:
        for column in roles.called(layout.free, _COUNTERPARTS[absent[0]]):
            layout.take(absent[0], column)
            return True
    return False


def _evident(layout: Layout, *, guessed: bool) -> Sequence[str]:
    """What to read if no metric says."""
    if "score" not in layout.chosen and not layout.chosen.isdisjoint(ANSWERS):
        return ANSWERS
    if layout.has("score") or roles.scores_among(layout.free) or not all(map(layout.has, ANSWERS)):
        return ("score",)
    truth = layout.taken["truth"]
    worded = not layout.is_value(truth)
    others = layout.measurable if guessed or worded else []
    if graders := [name for name in others if layout.is_numeric(name) and not is_bystander(name)]:
        raise InputError(
            f"{layout.place} has answers{' in free text' if worded else ''}, and "
            f"{listing(graders)} may score them.",
            [*as_scores(layout, graders), *as_answers(layout, ())],
        )
    return ANSWERS


def _prediction(layout: Layout) -> str | None:
    """A column to take as the prediction, in place of any that has the usual name."""
    free = layout.measurable
    if "prediction" in layout.chosen:
        return None
    if "score" in layout.chosen:
        return layout.taken["score"]
    chances = roles.called(free, roles.PROBABILITIES)
    if layout.request.takes_probabilities:
        worded = roles.mentioning(free, "prob proba probability")
        if chances or len(worded) == 1:
            return (chances or worded)[0]
    if layout.has("prediction") or not layout.has("truth"):
        return None
    left = [name for name in free if not roles.is_counter(name)]
    alone = len(left) == 1 and not roles.scores_among(left)
    return next(iter(chances or (left if alone else ())), None)


def score(layout: Layout, names: Sequence[str]) -> str:
    """The one of these columns that can be the score."""
    # A "judge" in words is who judged.
    known = [
        c for c in roles.scores_among(names) if roles.plain(c) != "judge" or layout.is_numeric(c)
    ]
    if not known and not all(map(layout.has, ANSWERS)):
        known = [name for name in names if direction.is_metric(name) and layout.is_numeric(name)]
    if len(known) == 1 or len(names) == len(layout.columns) == 1:
        return (known or names)[0]
    left = known or [name for name in names if _may_grade(layout, name)]
    answer = None if known else _answer(layout)
    outcomes = [name for name in roles.called(left, "result outcome") if layout.is_marks(name)]
    if not answer and len(alone := outcomes or left) == 1 and layout.is_numeric(alone[0]):
        return alone[0]
    if answer:
        cause = f"has {quote(answer)}, so another column may be a prediction or a confidence"
    elif len(left) > 1:
        cause = f"has {len(left)} columns that could be the score: {listing(left)}"
    else:
        cause = "has no column of scores"
    rest = [] if known else names
    counters = [name for name in rest if name not in left and layout.is_numeric(name)]
    raise InputError(
        f"{layout.place} {cause}. Its columns are {listing(layout.columns, 20)}. Name one with "
        f"`score=`, or name `prediction=` and `truth=`. {_EACH_A_MODEL}",
        [*(as_answers(layout, rest) if rest else ()), *as_scores(layout, [*left, *counters])],
    )


def _may_grade(layout: Layout, name: str) -> bool:
    """Whether a column may tell how an item went, which free text and counters do not."""
    if layout.is_numeric(name):
        return not roles.is_counter(name)
    if roles.called([name], f"{roles.SPLITS} {roles.DATES}"):
        return False
    return layout.is_nested(name) or layout.is_labels(name, layout.of("model", *roles.PASSES))


def _answer(layout: Layout) -> str | None:
    """A truth or a predicted value, beside which an unknown column may be the other one."""
    return layout.taken.get("truth") or next(filter(layout.is_value, layout.of("prediction")), None)


def may_be_confidence(layout: Layout, name: str) -> bool:
    """Whether a column called "score" may be the model's output, given what is beside it."""
    answer = _answer(layout)
    # An answer in free text has no class to be confident of.
    if not answer or not all(map(layout.is_value, layout.of("prediction"))):
        return False
    if not layout.is_numeric(name) or layout.is_marks(name):
        return False
    numbers = layout.numbers(name)
    rated = not (2 * numbers % 1).any() and np.abs(numbers).max() <= 10
    return layout.is_numeric(answer) or (layout.is_classes(answer) and not rated)


def _check_score(layout: Layout, name: str) -> None:
    """Ask about a score whose values speak against it."""
    hints, chosen = as_scores(layout, [name]), "score" in layout.chosen
    if hints and not layout.is_numeric(name):
        doubt = f"holds words, not numbers nor yes and no: {listing(layout.words(name))}"
    elif chosen or len(layout.columns) == 1:
        return
    elif roles.called([name], "score scores") and may_be_confidence(layout, name):
        doubt = (
            f"beside {quote(_answer(layout))} may be a model's confidence or prediction, whose "
            "mean says nothing about its quality"
        )
        hints = [*as_answers(layout, [name]), *hints]
    elif direction.lower_is_better(name) is None and layout.is_counting(name):
        doubt = "is the only column that could be the score, but it seems to number the rows"
    else:
        return
    raise InputError(f"In {layout.place}, {quote(name)} {doubt}.", hints)


def _check_amounts(layout: Layout) -> None:
    for role in ("weight", "denominator"):
        if role in layout.taken and not layout.is_numeric(name := layout.taken[role]):
            raise InputError(
                f"In {layout.place}, {quote(name)} would be the {role}, but holds no numbers.",
                [Hint({role: False}, f"If it is no {role}")],
            )


def _check_needs(layout: Layout, needs: Sequence[str]) -> None:
    """Refuse a role that the metric lacks, or one that was given and that it does not read."""
    free = layout.measurable
    for role in (role for role in needs if not layout.has(role)):
        others = [Hint({role: name}) for name in free if layout.is_numeric(name)][:8]
        hints = as_answers(layout, free) if role in ANSWERS else others
        unset = dict.fromkeys(role for role in ANSWERS if role in layout.chosen)
        if layout.request.metric is not None:
            unset["metric"] = None
        scores = as_scores(layout, roles.scores_among(free))
        raise InputError(
            f"The metric needs {' and '.join(needs)}, but {layout.place} has no column for the "
            f"{role}. It has {listing(layout.columns, 20)}. Name one with `{role}=`, or leave out "
            "`metric=` to average a score.",
            [*hints, *(replace(hint, options={**hint.options, **unset}) for hint in scores)],
        )
    given = [role for role in ("score", *ANSWERS) if role in layout.chosen and role not in needs]
    unused = [role for role in given if layout.taken.get(role) not in layout.of(*needs)]
    if layout.has("denominator") and "score" not in needs:
        unused.append("denominator")
    if unused:
        raise InputError(
            f"The metric reads the {' and the '.join(needs)} of {layout.place}, so it has no use "
            f"for the {unused[0]}. Leave that out, or choose another `metric=`.",
            [{role: None if role in layout.chosen else False for role in unused}],
        )


def _total(layout: Layout) -> str | None:
    """The column that may say out of how many. With a row for each model, it is no score."""
    if "denominator" in layout.given or layout.has("denominator") or layout.request.metric:
        return None
    total = next(filter(layout.is_whole, roles.called(layout.free, _TOTALS)), None)
    if total and _is_tally(layout) and len(layout.measurable) > 1:
        layout.used.add(total)
    return total


def _is_tally(layout: Layout) -> bool:
    return len(layout.table.frame) == max(len(layout.models), 1)


def _take_total(layout: Layout, name: str, total: str | None) -> None:
    if total is None or total == name or not layout.is_whole(name):
        return
    right, tried = layout.numbers(name), layout.numbers(total)
    if len(right) != len(tried) or ((right < 0) | (right > tried)).any():
        return
    vague = roles.called([name], "score scores reward grade judge judge_score")
    if _is_tally(layout):
        layout.take("denominator", total)
    elif not ("score" in layout.chosen or vague or layout.is_marks(name)):
        raise InputError(
            f"In {layout.place}, {quote(name)} seems to be a count out of {quote(total)} in each "
            "row.",
            [
                Hint({"denominator": total}, "For the share of all that were right"),
                Hint({"denominator": False}, "To average the counts"),
            ],
        )
