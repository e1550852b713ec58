"""One score on each of many data sets. Folds or runs within a data set are averaged first."""

import numpy as np

from nofluke.analysis.reduce import item_scores
from nofluke.arrays import Floats
from nofluke.errors import InputError, listing
from nofluke.inference import ranks
from nofluke.inference.moments import item_means, mean_of
from nofluke.inference.ranking.across_datasets import signed_rank
from nofluke.inference.study import Finding, Study
from nofluke.stats.mean import constant, one_mean, scale_of

# The interval sorts the mean of every two differences.
MOST_DATASETS = 5000


def infer(study: Study) -> Finding:
    table = dataset_scores(study)
    means = [mean_of(x) for x in table]
    scale = scale_of(means, study.metric.limits)._replace(binary=False)
    difference, notes = None, []
    if len(table) == 2:
        d, noise = table[1] - table[0], ranks.rounding(*table)
        differ = np.abs(d) > noise
        if differ.any():
            difference = signed_rank(d[differ], noise[differ], scale.difference_limits)
        else:
            difference = constant(0.0, len(d), scale.span, scale.difference_limits)
        ties = len(d) - int(differ.sum())
        notes.append(
            "The difference is the typical one on a data set, not that of the means."
            + f" It leaves out the {ties:,} of {len(d):,} on which the models tie."
            * (0 < ties < len(d))
        )
    return Finding(
        models=tuple(one_mean(mean, scale) for mean in means),
        difference=difference,
        reason="each data set is one observation",
        notes=tuple(notes),
        percent=scale.limits == (0, 1),
    )


def dataset_scores(study: Study) -> Floats:
    """A row for each model, with its score on each data set."""
    if study.metric.scores is None:
        raise InputError(
            f"With one score per data set there are no items to compute {study.metric.name} from. "
            "Leave out `metric=`."
        )
    if study.options.paired is False:
        raise InputError("Models are compared data set by data set. Leave out `paired=False`.")
    tasks = [sample.task for sample in study.samples]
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
