"""From a design's finding to the public result."""

import math
from dataclasses import replace
from typing import Any

from nofluke.analysis.designs import infer
from nofluke.analysis.reduce import by_task
from nofluke.data.dataset import Sample
from nofluke.errors import InputError, listing
from nofluke.inference.evidence import Evidence
from nofluke.inference.family import sidak
from nofluke.inference.power import Test
from nofluke.inference.student import critical
from nofluke.inference.study import Finding, Study
from nofluke.results.comparison import Comparison, Noise, Sensitivity, Verdict
from nofluke.results.design import Design
from nofluke.results.estimate import Estimate

POWER = 0.8
MOST_TASKS = 2000


def to_estimate(study: Study, finding: Finding) -> Estimate:
    (sample,), options = study.samples, study.options
    return finding.models[0].estimate(
        options.level,
        options.alternative,
        name=sample.name,
        n=size(study, sample),
        design=describe(study, finding),
        notes=(*study.data.notes, *finding.notes),
        resamples=finding.resamples[0] if finding.resamples else None,
        **finding.sections,
    )


def to_comparison(study: Study, finding: Finding) -> Comparison:
    evidence, options = finding.difference, study.options
    assert evidence is not None
    draws = finding.resamples or (None,) * 3
    old, new = (
        model.estimate(options.level, name=sample.name, n=size(study, sample), resamples=drawn)
        for model, sample, drawn in zip(finding.models, study.samples, draws, strict=False)
    )
    n = old.n if study.data.paired else old.n + new.n
    difference = evidence.estimate(
        options.level, options.alternative, name="new − old", n=n, resamples=draws[2]
    )
    sections: dict[str, Any] = {"noise": None, **finding.sections}
    if "noise" not in finding.sections and study.data.unit == "item" and not study.has("fold"):
        sections["noise"] = _noise(evidence, min(old.n, new.n))
    verdict = judge(difference, options.margin, bool(study.lower_is_better))
    if verdict == "inconclusive" and "sensitivity" not in sections:
        sections["sensitivity"] = _sensitivity(study, evidence, difference, sections["noise"])
    return Comparison(
        old=old,
        new=new,
        difference=difference,
        p_value=float(evidence.p_value(0.0, options.alternative)),
        verdict=verdict,
        alternative=options.alternative,
        margin=options.margin,
        method=evidence.method,
        design=describe(study, finding),
        notes=(*study.data.notes, *finding.notes, *direction_note(study)),
        **sections,
    )


def judge(difference: Estimate, margin: float | None, lower_is_better: bool) -> Verdict:
    if margin is not None and -margin < difference.low and difference.high < margin:
        return "equivalent"
    if difference.low <= 0 <= difference.high:
        return "inconclusive"
    return "better" if (difference.low > 0) != lower_is_better else "worse"


def direction_note(study: Study) -> tuple[str, ...]:
    if study.lower_is_better is not None:
        return ()
    return ("Higher is taken to be better. For a loss, pass `lower_is_better=True`.",)


def size(study: Study, sample: Sample) -> int:
    return len(sample.task or ()) if study.has_one_score_per_task else sample.n


def describe(study: Study, finding: Finding) -> Design:
    sample, options = study.samples[0], study.options
    drew = bool(finding.resamples)
    # The rows of an item that are neither its runs nor its folds are its repeats.
    answers = sample.size * len(sample.run or "1") if study.data.unit == "item" else sample.rows
    return Design(
        metric=study.metric.name,
        percent=study.metric.percent or (finding.percent and not study.lower_is_better),
        lower_is_better=bool(study.lower_is_better),
        paired=study.data.paired,
        roles=study.data.roles,
        sources=study.data.sources,
        unit="task" if study.has_one_score_per_task else study.data.unit,
        clusters=None if sample.cluster is None else len(sample.cluster),
        repeats=sample.rows / answers if answers and sample.fold is None else 1.0,
        reason=finding.reason,
        resamples=len(finding.resamples[0]) if drew else None,
        rng=options.rng if drew and isinstance(options.rng, int) else None,
    )


def answer(study: Study) -> Any:
    """The Estimate of one model or the Comparison of two, with a row for each task."""
    conclude: Any = to_estimate if len(study.samples) == 1 else to_comparison
    result = conclude(study, infer(study))
    tasks = [sample.task for sample in study.samples]
    if study.data.unit == "task" or not all(task is not None and len(task) > 1 for task in tasks):
        return result
    if len(tasks[0] or ()) > MOST_TASKS:
        return replace(result, notes=(*result.notes, f"Over {MOST_TASKS:,} tasks are not listed."))
    found, failed = {}, {}
    for name, part in by_task(study).items():
        try:
            found[name] = part, infer(part)
        except InputError as error:
            failed[name] = error
    rows = (
        replace(conclude(part, _adjusted(study, finding, len(found))), name=name, notes=())
        for name, (part, finding) in found.items()
    )
    notes = [f"No row for {listing(failed, 3)}. {error}" for error in list(failed.values())[:1]]
    return replace(result, tasks=tuple(rows), notes=(*result.notes, *notes))


def _adjusted(study: Study, finding: Finding, family: int) -> Finding:
    sides = 2 if study.options.alternative == "two-sided" else 1
    if finding.difference is None:
        return replace(finding, models=(sidak(finding.models[0], family, sides),))
    sections = {**finding.sections, "noise": None}
    return replace(finding, difference=sidak(finding.difference, family, sides), sections=sections)


def _noise(evidence: Evidence, n: int) -> Noise:
    return Noise(item=evidence.se**2 * n, items_per_unit=n / (min(evidence.df, n - 1) + 1))


def _sensitivity(
    study: Study, evidence: Evidence, difference: Estimate, noise: Noise | None
) -> Sensitivity:
    """What could have been shown, by the power calculation that `plan` uses."""
    tail = (1 - difference.level) / (2 if study.options.alternative == "two-sided" else 1)
    sizes = [sample.n for sample in study.samples]
    n, gap = 2 / sum(1 / count for count in sizes), abs(evidence.value)
    # Whatever the method, an effect must clear the interval's reach with room to spare.
    reaches = evidence.value - difference.low, difference.high - evidence.value
    upward = {"greater": False, "less": True}.get(study.options.alternative, evidence.value < 0)
    room = 1 - critical(POWER, evidence.df) / critical(min(tail, 0.25), evidence.df)
    detectable: float | None = reaches[upward] * room
    needed = None
    counted = noise and (noise.disagreement is not None or noise.baseline is not None)
    if noise is not None and (counted or evidence.se):
        if noise.baseline is not None and evidence.value < 0:
            noise = replace(noise, baseline=1 - noise.baseline)
        test = Test(noise, tail)
        planned, needed = test.detectable(n, POWER), test.needed(gap, POWER)
        if counted or planned is None or planned > 0.95 * reaches[upward] * room:
            detectable = planned
        elif needed is not None:
            # The interval is wider than its variance makes it, by a part that falls as 1 / n.
            needed = max(needed, math.ceil(n * reaches[upward] * room / gap))
    if detectable is not None and not 0 < detectable <= evidence.limits[1]:
        detectable = None
    return Sensitivity(power=POWER, detectable=detectable, needed=needed)
