"""Means of bounded scores, looked at as often as the user likes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.analysis.designs.plain_means import obstacle
from nofluke.analysis.reduce import changes, differences, row_scores
from nofluke.arrays import Floats
from nofluke.errors import InputError, quote
from nofluke.inference.sequential.sequence import Stream, anytime
from nofluke.inference.study import Finding, Study
from nofluke.metrics.metric import UNIT
from nofluke.results.sequential import Sequential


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
        reason="it must hold at every look",
        notes=("Scores are taken to lie from 0 to 1. If others can occur, pass `bounds=`.",)
        * by_degree,
        sections=sections,
        percent=bounds == UNIT,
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
    what = obstacle(study)
    for sample in study.samples:
        if "human" in sample.values:
            what = "a judge and human labels"
        elif sample.cluster is not None and len(sample.cluster) < sample.size:
            what = what or "clusters"
        elif sample.item is not None:
            what = what or "several answers to an item"
    if what:
        raise InputError(
            f"`sequential=True` has no valid method with {what}. Give one bounded score for each "
            "independent unit, such as the mean of a finished cluster or of an item's answers. Or "
            "leave the option out and look only once, at the end."
        )
