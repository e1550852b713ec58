"""Several training runs per model, each scored on all items or known only by its score."""

from dataclasses import replace

import numpy as np

from nofluke.analysis.designs import mean as mean_design
from nofluke.analysis.reduce import Reduced, average, differences, item_scores, members, reduce
from nofluke.arrays import Floats
from nofluke.data.dataset import Sample
from nofluke.errors import InputError, quote
from nofluke.inference.study import Finding, Study
from nofluke.results.comparison import Noise
from nofluke.results.runs import Runs
from nofluke.stats.mean import Scale
from nofluke.stats.variance_components import RunSpread, win_probability, with_runs


def infer(study: Study) -> Finding:
    if study.data.unit == "run":
        return _from_run_scores(study)
    tables = [run_table(study, sample) for sample in study.samples]
    spreads = [spread(study, s, table) for s, table in zip(study.samples, tables, strict=True)]
    items = mean_design.over_items(study, _over_items(study, tables))
    models = tuple(with_runs(e, [s]) for e, s in zip(items.models, spreads, strict=True))
    difference = items.difference and with_runs(items.difference, spreads)
    total = (difference or models[0]).se ** 2
    share = min(sum(spread.observed for spread in spreads) / total, 1) if total else 0.0
    sections = {**items.sections, "runs": _runs(study, spreads, share, 1 - share)}
    if items.difference is not None:
        sections["noise"] = _noise(study, items, spreads)
    reason = "both the items and the training runs are samples"
    return replace(items, models=models, difference=difference, reason=reason, sections=sections)


def run_table(study: Study, sample: Sample) -> Floats:
    """A row of item scores for each run."""
    if sample.run is None or len(sample.run) < 2:
        raise InputError(
            f"{study.place(sample)} has only one run, so the variation between runs cannot be "
            "estimated. Train it again with other seeds, or pass `run=False` to judge only the "
            "models at hand."
        )
    runs = [sample.take(rows) for rows in members(sample.run)]
    for name, run in zip(sample.run.names, runs, strict=True):
        if run.size < sample.size:
            raise InputError(
                f"Run {quote(name)} of {study.place(sample)} has {run.size:,} of the "
                f"{sample.size:,} items. Score every run on all items, or leave that run out."
            )
    # Runs share their items, whether or not the models do.
    together = replace(study.data, samples=tuple(runs), paired=True)
    return np.array(item_scores(replace(study, data=together)))


def spread(study: Study, sample: Sample, table: Floats) -> RunSpread:
    centre = table.mean(axis=0)
    residuals = [average(study, sample, run - centre) for run in table]
    scores = average(study, sample, centre).value + np.array([r.value for r in residuals])
    return RunSpread(scores, sum(r.variance for r in residuals) / (len(table) - 1))


def _over_items(study: Study, tables: list[Floats]) -> Reduced:
    """The summary over items, with each item's runs averaged."""
    if study.metric.scores is not None:
        return reduce(study)
    scores = [table.mean(axis=0) for table in tables]
    models = [average(study, sample, x) for sample, x in zip(study.samples, scores, strict=True)]
    low, high = min(m.least for m in models), max(m.most for m in models)
    difference = None
    if study.data.paired:
        d = differences(scores[0], scores[1], max(high, -low))
        difference = average(study, study.samples[0], d, differences=True)
    return Reduced(models, difference, Scale(low, high, False, study.metric.limits))


def _from_run_scores(study: Study) -> Finding:
    reduced = reduce(study)
    # A handful of scores says nothing about skewness, and two values are not right and wrong.
    models = [mean._replace(skew=0.0, ties=0) for mean in reduced.models]
    paired = reduced.difference and reduced.difference._replace(skew=0.0, ties=0)
    finding = mean_design.default(
        study, Reduced(models, paired, reduced.scale._replace(binary=False))
    )
    spreads = [RunSpread(scores) for scores in item_scores(study)]
    note = "With one score per run, the interval covers seeds on this test set, not other items."
    return replace(
        finding,
        reason="each training run is one observation",
        notes=(*finding.notes, note),
        sections={**finding.sections, "runs": _runs(study, spreads, 1.0, None)},
    )


def _runs(study: Study, spreads: list[RunSpread], seeds: float, items: float | None) -> Runs:
    scores = [spread.scores for spread in spreads]
    win = None
    if len(scores) == 2:
        win = win_probability(*(scores[::-1] if study.lower_is_better else scores))
    listed = tuple(tuple(runs.tolist()) for runs in scores)
    return Runs(scores=listed, seed_share=seeds, item_share=items, win_probability=win)


def _noise(study: Study, items: Finding, spreads: list[RunSpread]) -> Noise:
    assert items.difference is not None
    sample, runs = study.samples[0], min(len(spread.scores) for spread in spreads)
    total = items.difference.se**2 * sample.n
    answer = min(sample.n * sum(s.interaction / len(s.scores) for s in spreads), total)
    return Noise(
        item=total - answer,
        answer=answer * runs,
        run=sum(spread.excess for spread in spreads) * runs,
        runs=runs,
        items_per_unit=items.sections["noise"].items_per_unit,
    )
