"""Whether items that errored could change an answer, and whether a log's own score is met."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from nofluke.data.gaps import figure, filled
from nofluke.errors import InputError, listing, quote
from nofluke.inference.study import Study
from nofluke.results.base import Result

R = TypeVar("R", bound=Result)

_CHOICE = (
    'Run them again, or choose: `missing="drop"` leaves them out, and `missing="zero"` scores '
    "them as 0."
)


def guard(study: Study, answer: Callable[[Study], R]) -> R:
    """`answer(study)`, unless the unscored items that it leaves out could change its verdict.

    The answer is worked out again with the unscored rows at the least and the most that they
    could score, in the ways that help each side most. With `missing="drop"`, the user has chosen,
    and gets the answer with a note.
    """
    result = answer(study)
    if not study.data.unscored and study.data.metric is None:
        return result
    notes = _stated(study, result) + (
        _unscored(study, result, answer) if study.data.unscored else []
    )
    return replace(result, notes=(*result.notes, *notes))


def _scores(result: Any) -> dict[str, float]:
    """Each model's score in an Estimate, a Comparison or a Leaderboard."""
    if result.kind == "leaderboard":
        return {row.name: row.estimate.value for row in result.rows}
    return {
        e.name: e.value
        for e in ((result.old, result.new) if result.kind == "comparison" else (result,))
    }


def _verdict(result: Any) -> object:
    """All that someone might act on."""
    if result.kind == "leaderboard":
        return frozenset(result.best_set)
    if result.kind != "comparison":
        return None
    gates = ("not-worse", "equivalent") if result.margin is not None else ()
    return result.verdict, *map(result.meets, gates)


def _stated(study: Study, result: Result) -> list[str]:
    if study.metric.name != study.data.metric:
        return []
    ours = _scores(result)
    return [
        f"The log states {sample.stated:.4g} for {quote(sample.name)}, but its rows give "
        f"{ours[sample.name]:.4g}: the file was cut or edited, or its task defines "
        f"{study.metric.name} in another way."
        for sample in study.samples
        if sample.stated is not None
        and not math.isclose(sample.stated, ours.get(sample.name, sample.stated), rel_tol=1e-5)
    ]


def _unscored(study: Study, result: R, answer: Callable[[Study], R]) -> list[str]:
    whole = study.data.unscored
    gaps = {s.name: rows for s in whole if (rows := int(np.isnan(s.values["score"]).sum()))}
    scores = np.concatenate([sample.values["score"] for sample in whole])
    bounds = study.options.bounds or study.data.bounds
    if bounds is None and np.nanmin(scores) >= 0 and np.nanmax(scores) <= 1:
        bounds = (0.0, 1.0)
    decides = _verdict(result) is not None
    refuse = decides and study.options.missing is None
    count = f"{sum(gaps.values()):,} rows of {listing(gaps, 3)} errored or have no score"
    if (
        bounds is None
        or math.isinf(bounds[1] - bounds[0])
        or any(np.isnan(v).any() for s in whole for r, v in s.values.items() if r == "denominator")
    ):
        if refuse:
            raise InputError(
                f"{count}. The score has no known bounds, so they could change the verdict. "
                + _CHOICE
            )
        return ["The score has no known bounds, so the unscored items could move it anywhere."]

    def extreme(high: Collection[str]) -> R:
        samples = tuple(filled(sample, bounds[sample.name in high]) for sample in whole)
        return answer(replace(study, data=replace(study.data, samples=samples, unscored=())))

    ours = _scores(result)
    leader = {(min if study.lower_is_better else max)(ours, key=ours.__getitem__)}
    try:
        extremes = [extreme(leader), extreme(ours.keys() - leader)]
        if len(ours) > 2:
            extremes += [extreme(ours.keys()), extreme(())]
    except InputError:
        if refuse:
            raise InputError(f"{count}, and they could change the verdict. {_CHOICE}") from None
        return []
    reach = {name: sorted(_scores(other)[name] for other in extremes) for name in [*gaps][:3]}
    ranges = "; ".join(
        f"the score of {quote(name)} lies between {figure(values[0])} and {figure(values[-1])}"
        for name, values in reach.items()
    )
    fragile = any(_verdict(other) != _verdict(result) for other in extremes)
    if fragile and refuse:
        raise InputError(
            f"{count}: {ranges}. That could change the verdict, so none is given. {_CHOICE}"
        )
    effect = f" That {'could' if fragile else 'cannot'} change the verdict." if decides else ""
    return [f"With the unscored items, {ranges}.{effect}"]
