"""Data sets as a sample: each is one observation, with its folds or runs averaged first."""

from dataclasses import replace

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError, listing
from nofluke.inference import ranks
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.evidence import Evidence, between
from nofluke.inference.folds import of_replicates
from nofluke.inference.moments import item_means
from nofluke.inference.procedures import check_mean
from nofluke.inference.sandwich import Sandwich
from nofluke.inference.signed_rank import signed_rank
from nofluke.inference.small_samples import constant
from nofluke.inference.study import Study, item_scores
from nofluke.results.records import Note

# The signed-rank interval sorts the mean of every two differences.
MOST_DATASETS = 5000


def analyse(study: Study) -> Analysis:
    return (_Clusters if study.design.unit == "run" else Ranked)(study)


class _Clusters(Sandwich):
    """Data sets that were named as clusters of runs get the t test of their means."""

    def __init__(self, study: Study) -> None:
        self.table = _scores(study)
        super().__init__(of_replicates(study, list(self.table), "task", None))

    def finding(self, *models: int) -> Finding:
        sections = {"noise": None} if len(models) == 2 else {}
        return replace(super().finding(*models), reason=Note("reasons.datasets"), sections=sections)


class Ranked(_Clusters):
    """Bare scores need not share a scale, so they get the signed-rank test (Demšar 2006)."""

    def difference(self, old: int, new: int) -> Evidence:
        d, noise = self._gains(old, new)
        differ, limits = np.abs(d) > noise, between(self.limits)
        if differ.any():
            return signed_rank(d[differ], noise[differ], limits)
        return constant(0.0, len(d), self.study.magnitude, limits)

    def tails(self, low: Ints, high: Ints) -> Array:
        return Analysis.tails(self, low, high)

    def _gains(self, old: int, new: int) -> tuple[Floats, Floats]:
        return self.table[new] - self.table[old], ranks.rounding(self.table[old], self.table[new])

    def finding(self, *models: int) -> Finding:
        found = super().finding(*models)
        if len(models) == 1:
            return found
        d, noise = self._gains(*models)
        ties = int(np.count_nonzero(np.abs(d) <= noise))
        return replace(found, notes=(Note("analysis.typical", ties=ties, datasets=len(d)),))


def _scores(study: Study) -> Floats:
    """A row for each model, with its score on each data set."""
    check_mean(study, "one score per data set")
    if study.options.paired is False:
        raise InputError("Models are compared data set by data set.", [{"paired": None}])
    if study.design.unit == "task" and study.design.clusters:
        raise InputError("Bare scores of data sets cannot be clustered.", [{"cluster": False}])
    tasks = [sample.cluster or sample.task for sample in study.samples]
    names = set().union(*(task.names for task in tasks if task))
    if len(names) > MOST_DATASETS:
        raise InputError(
            f"There are {len(names):,} data sets, and the limit is {MOST_DATASETS:,}. "
            "If they are test items, name their column as `item=`."
        )
    rows = []
    for sample, task, scores in zip(study.samples, tasks, item_scores(study), strict=True):
        if task is None or len(task) < len(names):
            lacking = sorted(names.difference(task.names if task else ()))
            raise InputError(
                f"{study.place(sample)} has no score on {listing(lacking)}. "
                "Score every model on every data set, or leave those data sets out."
            )
        rows.append(item_means(task.codes, scores))
    return np.array(rows)
