"""A metric that is not a mean, averaged over equally weighted tasks, training runs or both.

Each task and run keeps its own statistic, with the safeguards that its few items need. Runs share
their items; tasks are separate samples.
"""

from dataclasses import replace
from functools import partial

from nofluke.analysis.designs import smooth
from nofluke.analysis.reduce import Reduced, by_task, members, weighs_tasks_equally
from nofluke.data.dataset import Sample
from nofluke.inference.study import Finding, Study
from nofluke.stats.mean import separate_difference


def improve(study: Study, reduced: Reduced, linear: Finding) -> Finding:
    """Replace the evidence of `linear`, which takes the jackknife's pseudo-values for scores.

    Those are blind to bias, and to the kinds of error that the sample lacks.
    """
    tasks = list(by_task(study).values()) if weighs_tasks_equally(study) else [study]
    models = [_models(task, 1 / len(tasks)) for task in tasks]
    means = list(reduced.models)
    if len(means) == 2:
        means.append(reduced.difference or separate_difference(*means))
    # A cluster can span tasks, which the pseudo-values' variance allows for.
    spanning = len(tasks) > 1 and study.samples[0].cluster is not None
    singles, difference = smooth.evidence(study, models, means=means if spanning else ())
    return replace(linear, models=singles, difference=difference, notes=())


def _models(task: Study, weight: float) -> list[list[smooth.Model]]:
    """Each model's runs on one task."""
    runs = [_runs(sample) for sample in task.samples]
    statistics = [task.with_samples(*own).statistics() for own in runs]
    model = partial(smooth.Model, task.metric, task=weight)
    everyone = [statistic for own in statistics for statistic in own]
    return [
        [
            model(run, statistic, everyone if task.data.paired else bound, runs=len(own))
            for run, statistic in zip(own, bound, strict=True)
        ]
        for own, bound in zip(runs, statistics, strict=True)
    ]


def _runs(sample: Sample) -> list[Sample]:
    return [sample] if sample.run is None else [sample.take(rows) for rows in members(sample.run)]
