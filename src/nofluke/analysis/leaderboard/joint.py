"""How the errors of many models' scores move together, in each design."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from nofluke.analysis.designs import design_of, folds, runs
from nofluke.analysis.reduce import average, item_scores, weighs_tasks_equally
from nofluke.arrays import Floats, Ints
from nofluke.data.dataset import Sample
from nofluke.inference.moments import group_sums
from nofluke.inference.ranking.pairwise import Shape, gram, paired_shape, separate_shape
from nofluke.inference.study import Study
from nofluke.results.estimate import Estimate
from nofluke.stats.cross_validation import inflation


@dataclass(frozen=True)
class Joint:
    """What all pairs of models can be judged from, without going back to the items.

    Attributes:
        covariance: That of the models' scores.
        df: The degrees of freedom behind it; 0 if nothing is known of the dependence.
        shape: From pairs of model numbers and their variances, how far from normal each
            difference may be. None where difference / se cannot stand in for `compare`.
        both: For plain paired 0/1 scores, how many items each two models both get right.
    """

    covariance: Floats
    df: float
    shape: Callable[[Ints, Ints, Floats], Shape] | None = None
    both: Floats | None = None


def joint(study: Study, estimates: Sequence[Estimate]) -> Joint:
    design = design_of(study)
    apart = np.diag([estimate.se**2 for estimate in estimates])
    if design in ("sequential", "judge"):
        return Joint(apart, 0)
    if design == "datasets":
        from nofluke.analysis.designs.datasets import dataset_scores

        return Joint(_of_columns(dataset_scores(study)), estimates[0].n - 1)
    if design == "folds":
        table = np.array(folds.fold_scores(study))
        splits = table.shape[1]
        covariance = _of_columns(table) * inflation(splits, folds.test_share(study, splits)[0])
        return Joint(covariance, splits - 1, shape=_normal)
    if study.data.unit == "run" or any(sample.summary for sample in study.samples):
        return Joint(apart, min(estimate.n for estimate in estimates) - 1)
    return _over_runs(study) if design == "runs" else _over_items(study, item_scores(study))


def _of_columns(table: Floats) -> Floats:
    """The covariance of the rows' means, if columns are independent."""
    n = table.shape[1]
    return gram((table - np.sort(table).mean(axis=1, keepdims=True)) / math.sqrt(n * (n - 1)))


def _normal(old: Ints, new: Ints, variance: Floats) -> Shape:
    endless = np.full(len(old), np.inf)
    return Shape(np.zeros(len(old)), endless, endless)


def _over_runs(study: Study) -> Joint:
    """Runs of different models are independent, so they add only to each model's own variance."""
    tables = [runs.run_table(study, sample) for sample in study.samples]
    excess = [runs.spread(study, s, t).excess for s, t in zip(study.samples, tables, strict=True)]
    items = _over_items(study, [table.mean(axis=0) for table in tables], plain=False)
    df = min(items.df, 2 * min(map(len, tables)) - 2)
    return Joint(items.covariance + np.diag(excess), df)


def _over_items(study: Study, scores: list[Floats], *, plain: bool = True) -> Joint:
    samples, first = study.samples, study.samples[0]
    plain = plain and study.options.method == "auto" and study.options.sigma is None
    if plain and study.data.paired and _are_counts(study, scores):
        right = np.array(scores)
        both = (right if first.count is None else right * first.count) @ right.T
        shares, n = both.diagonal() / first.n, first.n
        # A model that is always right must keep a variance of exactly 0.
        return Joint((both - n * np.outer(shares, shares)) / (n * (n - 1)), n - 1, both=both)
    items, units, dfs = zip(*map(partial(_errors, study), samples, scores), strict=True)
    shape: Callable[[Ints, Ints, Floats], Shape]
    if study.data.paired:
        covariance = gram(np.array(units))
        shape = partial(paired_shape, np.array(items), first.count)
    else:
        covariance = np.diag([gram(errors[None])[0, 0] for errors in units])
        shape = partial(separate_shape, items, [sample.count for sample in samples])
    smooth = plain and study.metric.quantile is None
    return Joint(covariance, min(dfs), shape=shape if smooth else None)


def _are_counts(study: Study, scores: list[Floats]) -> bool:
    """Whether every model has one right-or-wrong score on each of independent, equal items."""
    if study.metric.scores is None or weighs_tasks_equally(study):
        return False
    single = all(sample.cluster is None and sample.rows == sample.size for sample in study.samples)
    return single and all(((x == 0) | (x == 1)).all() for x in scores)


def _errors(study: Study, sample: Sample, x: Floats) -> tuple[Floats, Floats, float]:
    """Each item's part in the error of the mean of `x`, each independent unit's, and their df."""
    mean, count = (
        average(study, sample, x),
        np.ones(len(x)) if sample.count is None else sample.count,
    )
    if weighs_tasks_equally(study) and sample.task is not None:
        task = sample.task.codes
        sizes = np.bincount(task, count)
        centred = x - (group_sums(task, x * count) / sizes)[task]
        items = centred / (len(sizes) * np.sqrt(sizes * (sizes - 1)))[task]
    else:
        items = (x - mean.value) / math.sqrt(mean.n * (mean.n - 1))
    if sample.cluster is None:
        return items, items if sample.count is None else items * np.sqrt(count), mean.df
    shares = np.bincount(sample.cluster.codes, count) / mean.n
    return items, group_sums(sample.cluster.codes, items * count) / np.sqrt(1 - shares), mean.df
