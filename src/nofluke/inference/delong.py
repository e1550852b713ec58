"""DeLong, DeLong and Clarke-Pearson's (1988) interval and test for the AUC."""

import math
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.data.dataset import Sample
from nofluke.errors import InputError, quote
from nofluke.inference import student
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.evidence import Evidence, Student
from nofluke.inference.sandwich import Sandwich
from nofluke.inference.study import Study
from nofluke.metrics.binding import unpooled
from nofluke.metrics.ranking import Auc
from nofluke.resampling.statistic import Statistic
from nofluke.results.records import Method, Note

_METHOD = Method("DeLong interval", "delong1988")


def analyse(study: Study) -> Analysis:
    return Analysis(study, _infer)


class _Placed(NamedTuple):
    """An AUC, and parts of its error whose squares add up to its variance."""

    value: float
    errors: Floats
    df: float


def _infer(study: Study) -> Finding:
    """As in R's pROC. With clusters or repeats, placements are summed within each."""
    statistics = study.statistics()
    models = [_placed(study, *pair) for pair in zip(statistics, study.samples, strict=True)]
    found = [_student(m.value, _variance(m.errors), m.df, (0.0, 1.0)) for m in models]
    if len(models) == 2:
        old, new = models
        if study.data.paired:
            variance, df = _variance(new.errors - old.errors), min(old.df, new.df)
        else:
            sizes = (min(m.df, s.n - 1) for m, s in zip(models, study.samples, strict=True))
            parts = [(e.se**2, size) for e, size in zip(found, sizes, strict=True)]
            variance, df = parts[0][0] + parts[1][0], student.satterthwaite(parts)
        found.append(_student(new.value - old.value, variance, df, (-1.0, 1.0)))
    notes: tuple[str, ...] = ()
    if not all(evidence.se for evidence in found):
        usual = Sandwich(study).finding(*range(len(models)))
        defaults = [*usual.models, *filter(None, [usual.difference])]
        found = [own if own.se else other for own, other in zip(found, defaults, strict=True)]
        notes = (Note("analysis.no_width", method="delong"),)
    return Finding(
        models=tuple(found[: len(models)]),
        difference=found[2] if len(models) == 2 else None,
        reason=Note("reasons.asked"),
        notes=notes,
    )


def _variance(errors: Floats) -> float:
    return float(np.einsum("i,i->", errors, errors))


def _student(value: float, variance: float, df: float, limits: tuple[float, float]) -> Evidence:
    se = math.sqrt(variance) if variance > 1e-30 else 0.0
    return Student(value=value, se=se, method=_METHOD, limits=limits, df=df)


def _placed(study: Study, statistic: Statistic, sample: Sample) -> _Placed:
    auc = unpooled(statistic)
    if not isinstance(auc, Auc):
        raise InputError(
            f'`method="delong"` is for `metric="roc_auc"` with two classes, not for '
            f"{quote(study.metric.name)} on these data. Leave it out."
        )
    count = None if sample.count is None else sample.per_row(sample.count)
    m, n = auc.class_sizes(count)
    if min(m, n) < 2:
        raise InputError('`method="delong"` needs two items of each class. Leave it out.')
    errors = auc.wins(count)
    value = float((errors if count is None else errors * count).sum()) / (2 * m * n)
    side = auc.positive.view(np.uint8)
    errors -= (value * np.array([m, n])).take(side)
    if sample.cluster is None and sample.item is None:
        errors *= (np.sqrt([n / (n - 1), m / (m - 1)]) / (m * n)).take(side)
        return _Placed(value, errors if count is None else errors * np.sqrt(count), math.inf)
    codes = np.arange(sample.size) if sample.cluster is None else sample.cluster.codes
    sums = np.bincount(sample.per_row(codes), errors if count is None else errors * count)
    units = len(sums)
    return _Placed(value, sums * math.sqrt(units / (units - 1)) / (m * n), units - 1)
