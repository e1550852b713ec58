"""A judge's scores on every item, corrected by human labels on a random part of them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.data.dataset import Sample
from nofluke.errors import InputError
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.evidence import Evidence
from nofluke.inference.moments import item_means
from nofluke.inference.prediction_powered import Judged, Scale, corrected, separate, weight
from nofluke.inference.sandwich import Sandwich
from nofluke.inference.sensitivity import POWER
from nofluke.inference.student import critical
from nofluke.inference.study import Study, item_scores
from nofluke.metrics.registry import resolve
from nofluke.results.judge import Judge
from nofluke.results.records import Note

RANDOM = "The labelled items must be a random part of all the items."


def analyse(study: Study) -> Analysis:
    return Analysis(study, infer)


def infer(study: Study) -> Finding:
    _check_design(study)
    scores, notes = _judged(study)
    labels = _plain(study, [(s.labelled, s.human) for s in scores])
    numbers = range(len(scores))
    alone = labels.finding(*numbers)
    trusting = _plain(study, [(np.arange(len(s.judge)), s.judge) for s in scores]).finding(*numbers)
    seen = min(s.human.min() for s in scores), max(s.human.max() for s in scores)
    ends = labels.estimates.ends
    low, high = ends or seen
    scale, difference = Scale(low, high, ends is not None, labels.limits), None
    if study.data.paired and len(scores) == 2:
        old, new = scores
        gains = new._replace(judge=new.judge - old.judge, human=new.human - old.human)
        # One weight for all three keeps the difference equal to new − old.
        slopes = [weight(gains)] * 2
        difference = corrected(gains, slopes[0], scale, differences=True) if slopes[0] else None
    else:
        slopes = [weight(own) for own in scores]
    models = tuple(
        corrected(own, slope, scale) if slope else fallback
        for own, slope, fallback in zip(scores, slopes, alone.models, strict=True)
    )
    if len(scores) == 2 and not study.data.paired and any(slopes):
        difference = separate(models[1], models[0], scale.difference_limits)
    finding = Finding(
        models=models,
        difference=difference or alone.difference,
        reason=Note("reasons.judged" if any(slopes) else "reasons.labels_only"),
        notes=notes if any(slopes) else (*notes, *alone.notes),
    )
    sections: dict[str, Any] = {"noise": None} if len(scores) == 2 else {}
    sections["judge"] = _section(study, scores, finding, trusting, alone)
    return replace(finding, sections=sections)


def _judged(study: Study) -> tuple[list[Judged], tuple[str, ...]]:
    """Each model's item scores and labels. A paired item counts as labelled if it is for both."""
    human = [_item_labels(study, sample) for sample in study.samples]
    known, notes = [~np.isnan(labels) for labels in human], [RANDOM]
    both = study.data.paired and len(known) == 2
    if both:
        if halves := np.count_nonzero(known[0] != known[1]):
            notes.append(
                f"{halves:,} items are labelled for one model only. Those labels are unused."
            )
        known = [known[0] & known[1]] * 2
    found = []
    for sample, judge, labels, has in zip(
        study.samples, item_scores(study), human, known, strict=True
    ):
        grouped = sample.cluster is not None and len(sample.cluster) < sample.n
        cluster = sample.cluster.codes if sample.cluster and grouped else None
        units = np.count_nonzero(has) if cluster is None else len(np.unique(cluster[has]))
        if units < 2:
            raise InputError(
                f"{study.place(sample)} has human labels {'for both models ' * both}in {units} of "
                f"its {'clusters' if grouped else 'items'}, too few to check the judge. Label at "
                'least 30 items drawn at random (see `draw`), or pass `human="none"` to take the '
                "judge at its word."
            )
        found.append(Judged(judge, np.flatnonzero(has), labels[has], cluster))
    if both and np.array_equal(found[0].human, found[1].human):
        notes.append(
            "The human labels are the same for both models. They must grade each model's own "
            "answers, and not give the item's right answer."
        )
    return found, tuple(notes)


def _item_labels(study: Study, sample: Sample) -> Floats:
    human = sample.values["human"]
    if np.isinf(human).any():
        raise InputError(
            f"{study.place(sample)} has an infinite human label. Leave it blank or NaN."
        )
    if sample.item is None:
        return human
    share = item_means(sample.item, 1.0 * ~np.isnan(human))
    if ((share > 0) & (share < 1)).any():
        raise InputError(
            f"Some items of {study.place(sample)} have human labels for only some of their "
            "answers. Label all the answers of each drawn item, or give each answer its own id and "
            "name the question with `cluster=`."
        )
    return np.where(share > 0, item_means(sample.item, np.nan_to_num(human)), np.nan)


def _plain(study: Study, parts: Sequence[tuple[Any, Floats]]) -> Sandwich:
    """The ordinary study of these items of each model, with these scores."""
    samples = [
        Sample(name=s.name, values={"score": x}, cluster=s.cluster and s.cluster.take(items))
        for s, (items, x) in zip(study.samples, parts, strict=True)
    ]
    metric = replace(resolve("mean"), limits=study.metric.limits)
    return Sandwich(replace(study.with_samples(*samples), metric=metric))


def _section(study: Study, scores: Sequence[Judged], *findings: Finding) -> Judge:
    ours, trusting, alone = (finding.difference or finding.models[0] for finding in findings)
    counted = scores[:1] if study.data.paired else scores
    labels, items = sum(len(s.labelled) for s in counted), sum(len(s.judge) for s in counted)
    level, alternative = study.options.level, study.options.alternative
    gain = (_width(alone, level) / _width(ours, level)) ** 2 - 1
    needed = None
    if len(scores) == 2 and labels < items:
        # The variance is floor + excess·(1/labels − 1/items), where floor has every item labelled.
        tail = (1 - level) / (2 if alternative == "two-sided" else 1)
        allowed = (ours.value / (critical(tail) + critical(1 - POWER))) ** 2
        variance = (_width(ours, level) / 2 / critical((1 - level) / 2)) ** 2
        floor = max(
            alone.se**2 * labels / items, trusting.se**2 if scores[0].cluster is not None else 0
        )
        if floor < allowed < variance:
            excess = (variance - floor) / (1 / labels - 1 / items)
            needed = math.ceil(1 / ((allowed - floor) / excess + 1 / items))
    return Judge(
        labels=labels,
        worth=min(max(round(labels * gain), 0), items - labels),
        judge_only=trusting.estimate(level, alternative, name="judge alone", n=items),
        labels_only=alone.estimate(level, alternative, name="labels alone", n=labels),
        labels_needed=needed,
    )


def _width(evidence: Evidence, level: float) -> float:
    low, high = evidence.interval(level)
    return high - low


def _check_design(study: Study) -> None:
    if study.design.unit != "item" or any("human" not in s.values for s in study.samples):
        what = "counts or a summary" if study.design.unit == "item" else "training runs"
        raise InputError(
            f"There is no valid method to correct a judge with {what}. Give one judged score for "
            'each item, or pass `human="none"` to take the judge at its word.'
        )
