"""Means of bounded scores, looked at as often as the user likes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, quote
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.moments import differences
from nofluke.inference.sections import changes
from nofluke.inference.sequential.sequence import Stream, anytime
from nofluke.inference.study import Study, row_scores
from nofluke.metrics.metric import UNIT
from nofluke.results.records import Note
from nofluke.results.sequential import Sequential


def analyse(study: Study) -> Analysis:
    return Analysis(study, infer)


def infer(study: Study) -> Finding:
    _check_design(study)
    models = streams(study)
    bounds = models[0].bounds
    sections: dict[str, Any] = {"sequential": Sequential(bounds=bounds)}
    difference = None
    if len(models) == 2:
        gains = subject(study, models)
        difference = anytime(*gains)
        sections |= {
            "noise": None,
            "changes": changes(study, gains[0].x) if study.data.paired else None,
        }
    assumed = study.options.bounds is None and bounds != study.metric.limits
    by_degree = assumed and any(model.by_degree for model in models)
    return Finding(
        models=tuple(anytime(model) for model in models),
        difference=difference,
        reason=Note("reasons.sequential"),
        notes=("Scores are taken to lie from 0 to 1. If others can occur, pass `bounds=`.",)
        * by_degree,
        sections=sections,
    )


def streams(study: Study) -> list[Stream]:
    """Each model's scores."""
    scores = row_scores(study)
    bounds = _bounds(study, scores)
    return [Stream(x, bounds, s.count) for s, x in zip(study.samples, scores, strict=True)]


def subject(study: Study, models: Sequence[Stream]) -> list[Stream]:
    """What the result is about: one model, the paired differences, or new and then old."""
    if len(models) == 1 or not study.data.paired:
        return [*reversed(models)]
    old, new = models
    low, high = old.bounds
    gains = differences(old.x, new.x, max(abs(low), abs(high)))
    return [Stream(gains, (low - high, high - low), old.count)]


def _bounds(study: Study, scores: Sequence[Floats]) -> tuple[float, float]:
    """The scores' range, which may not come from the scores seen so far."""
    given, limits = study.options.bounds, study.metric.limits
    if given is None:
        low, high = limits if math.isfinite(limits[1] - limits[0]) else UNIT
    else:
        low, high = map(float, given)
    for sample, x in zip(study.samples, scores, strict=True):
        if x.min() < low or x.max() > high:
            item = int(np.argmax((x < low) | (x > high)))
            name = f"{item + 1:,}" if sample.ids is None else quote(sample.ids[item])
            raise InputError(
                f"Item {name} of {study.place(sample)} scores {x[item]:.10g}, outside {low:g} to "
                f"{high:g}. A sequential analysis needs the least and the greatest score that can "
                "occur, fixed beforehand: give them with `bounds=`. If there is no such limit, cap "
                "the scores at one."
            )
    return low, high


def _check_design(study: Study) -> None:
    if study.design.unit != "item" or any(sample.summary for sample in study.samples):
        raise InputError(
            "`sequential=True` needs a score for each item, and not a summary or a score for each "
            "of several training runs. Leave the option out and look only once, at the end."
        )
