"""From rows to item scores, and from item scores to the Means that inference takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.data.dataset import Groups, Sample
from nofluke.errors import InputError, quote
from nofluke.inference.evidence import UNBOUNDED
from nofluke.inference.moments import Mean, equally_weighted, item_means, mean_of, pooled, summarise
from nofluke.inference.study import Study
from nofluke.metrics.metric import Rows
from nofluke.results.comparison import Changes
from nofluke.results.sums import DIFFERENCE_SUMS, SCORE_SUMS
from nofluke.stats.mean import Scale, scale_of


@dataclass(frozen=True)
class Reduced:
    """All that the intervals for means need, however many rows there were.

    Attributes:
        models: Each model's mean.
        difference: The mean of new − old, for two paired models.
        scale: What kind of numbers the scores are.
        changes: The items fixed and broken.
        answer_variance: The variance between answers to one item, summed over the models.
    """

    models: list[Mean]
    difference: Mean | None
    scale: Scale
    changes: Changes | None = None
    answer_variance: float = 0.0


def members(groups: Groups) -> list[Ints]:
    """The positions in each group, rising."""
    order = np.argsort(groups.codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(groups.codes))[:-1])


def weighs_tasks_equally(study: Study) -> bool:
    return study.options.task_weights == "equal" and study.samples[0].task is not None


def by_task(study: Study) -> dict[str, Study]:
    """The study of each task that every model has."""
    parts = []
    for sample in study.samples:
        assert sample.task is not None
        rows = members(Groups(sample.per_row(sample.task.codes), sample.task.names))
        parts.append(dict(zip(sample.task.names, map(sample.take, rows), strict=True)))
    shared = (name for name in parts[0] if all(name in part for part in parts))
    return {name: study.with_samples(*(part[name] for part in parts)) for name in shared}


def row_scores(study: Study) -> list[Floats]:
    """Each model's score in each row, for a metric that is a plain mean."""
    assert study.metric.scores is not None
    return [study.metric.scores(Rows(sample.values, sample.item)) for sample in study.samples]


def item_scores(study: Study) -> list[Floats]:
    """Per-item values whose `average` is each model's score and shows its uncertainty."""
    if study.metric.scores is not None:
        pairs = zip(study.samples, row_scores(study), strict=True)
        return [item_means(sample.item, scores) for sample, scores in pairs]
    from nofluke.analysis.influence import pseudo_values

    if not weighs_tasks_equally(study):
        return pseudo_values(study)
    scores: list[Floats] = [np.empty(sample.size) for sample in study.samples]
    tasks = [pseudo_values(part) for part in by_task(study).values()]
    if any(len(sample.task or ()) != len(tasks) for sample in study.samples):
        raise InputError(
            "The models have different tasks, so their averages over tasks are not comparable. "
            'Keep the tasks that all have, or use `task_weights="size"`.'
        )
    for whole, sample, parts in zip(scores, study.samples, zip(*tasks, strict=True), strict=True):
        assert sample.task is not None
        whole[np.concatenate(members(sample.task))] = np.concatenate(parts)
    return scores


def average(study: Study, sample: Sample, x: Floats, *, differences: bool = False) -> Mean:
    """The Mean of one value per item of `sample`, with its clusters and the tasks' weights."""
    cluster = sample.cluster
    if not weighs_tasks_equally(study):
        alone = cluster is None or len(cluster) == sample.n
        codes = None if cluster is None or alone else cluster.codes
        return summarise(x, sample.count, codes, differences=differences)
    assert sample.task is not None
    means, clusters = [], []
    for name, items in zip(sample.task.names, members(sample.task), strict=True):
        count = None if sample.count is None else sample.count[items]
        codes, units = None, len(items) if count is None else count.sum()
        if cluster is not None:
            used, codes = np.unique(cluster.codes[items], return_inverse=True)
            clusters.append(used)
            units = len(used)
        if units < 2:
            raise InputError(
                f"Task {quote(name)} has one {'item' if cluster is None else 'cluster'}, so its "
                'error cannot be estimated. Leave it out, or use `task_weights="size"`.'
            )
        means.append(summarise(x[items], count, codes, differences=differences))
    return equally_weighted(means, clusters)


def differences(old: Floats, new: Floats, size: float) -> Floats:
    """New − old for scores up to `size`, without rounding noise that would pass for variance."""
    d = new - old
    noise = 4 * np.finfo(float).eps * size
    least, most = float(d.min()), float(d.max())
    if noise < most - least <= noise * 2**29 and _was_single(old) and _was_single(new):
        noise *= 2**29
    if most - least <= noise:
        middle = (least + most) / 2
        return np.full_like(d, middle if abs(middle) > noise else 0)
    d[np.abs(d) <= noise] = 0
    return d


def _was_single(x: Floats) -> bool:
    """Whether these were float32 fractions, as scores from a tensor are."""
    return bool((x == x.astype(np.float32)).all() and (x != np.rint(x)).any())


def changes(study: Study, gain: Floats) -> Changes:
    """The items on which new − old is above or below zero."""
    sample = study.samples[0]
    sides = [np.flatnonzero(gain > 0), np.flatnonzero(gain < 0)]
    fixed, broken = sides[::-1] if study.lower_is_better else sides
    whole = all((np.abs(gain[items]) == 1).all() for items in sides)
    if sample.count is not None:
        counts = [int(sample.count[items].sum()) for items in (fixed, broken)]
        return Changes(fixed=counts[0], broken=counts[1], whole=whole)
    ids: Any = [items if sample.ids is None else sample.ids[items] for items in (fixed, broken)]
    return Changes(
        fixed=len(fixed), broken=len(broken), whole=whole, fixed_items=ids[0], broken_items=ids[1]
    )


def reduce(study: Study) -> Reduced:
    """Summarise one model or two."""
    samples, limits = study.samples, study.metric.limits
    if any(sample.summary for sample in samples):
        models = [_from_summary(study, sample) for sample in samples]
        return Reduced(models, None, Scale(-np.inf, np.inf, False, limits))
    if SCORE_SUMS in samples[0].values:
        return _from_sums(study)
    scores = item_scores(study)
    models = [average(study, sample, x) for sample, x in zip(samples, scores, strict=True)]
    within = 0.0
    if study.metric.scores is None:
        scale = Scale(min(m.least for m in models), max(m.most for m in models), False, limits)
    elif any(sample.item is not None for sample in samples) or weighs_tasks_equally(study):
        scale, within = _from_answers(study, scores)
    else:
        scale = scale_of(models, limits)
    if study.data.lower_is_better and scale.limits == UNBOUNDED and scale.low >= 0:
        # A column named as a loss, a time or a cost.
        scale = scale._replace(limits=(0.0, np.inf))
    if not (study.data.paired and len(samples) == 2):
        return Reduced(models, None, scale, answer_variance=within)
    if scale.binary and scale.repeats == 1:
        d: Floats = scores[1] - scores[0]
    else:
        d = differences(scores[0], scores[1], max(abs(scale.low), abs(scale.high)))
    difference = average(study, samples[0], d, differences=True)
    changed = changes(study, d) if study.metric.scores else None
    return Reduced(models, difference, scale, changed, within)


def _from_sums(study: Study) -> Reduced:
    samples = study.samples
    models = [average(study, sample, sample.values[SCORE_SUMS]) for sample in samples]
    scale = scale_of([pooled(s.values[SCORE_SUMS]) for s in samples], study.metric.limits)
    if not study.data.paired:
        return Reduced(models, None, scale)
    sums = samples[1].values[DIFFERENCE_SUMS]
    sides = [int(sums[side][sums["n"] > 0].sum()) for side in ("above", "below")]
    fixed, broken = sides[::-1] if study.lower_is_better else sides
    difference = average(study, samples[0], sums, differences=True)
    return Reduced(models, difference, scale, Changes(fixed=fixed, broken=broken))


def _from_summary(study: Study, sample: Sample) -> Mean:
    if sample.summary is None:
        return average(study, sample, item_scores(study.with_samples(sample))[0])
    mean, sd, n = sample.summary.mean, sample.summary.sd, sample.summary.n
    return Mean(value=mean, variance=sd * sd / n, df=n - 1, n=n)


def _from_answers(study: Study, scores: list[Floats]) -> tuple[Scale, float]:
    """The scale of the single answers, and their variance within items."""
    answers, within = [], 0.0
    for sample, rows, items in zip(study.samples, row_scores(study), scores, strict=True):
        answers.append(mean_of(rows, sample.count))
        if sample.rows > sample.size:
            squares = np.sort((rows - sample.per_row(items)) ** 2)
            within += float(squares.sum()) / (sample.rows - sample.size)
    scale = scale_of(answers, study.metric.limits)
    repeats = max(sample.rows / sample.size for sample in study.samples)
    # Answers that always agree add nothing to their item.
    return scale._replace(repeats=repeats if within else 1.0), within
