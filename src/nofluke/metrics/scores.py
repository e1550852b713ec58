"""Metrics of predicted scores and probabilities."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.metrics.binding import mean_metric, row_metric, with_positive
from nofluke.metrics.labels import class_scores, probabilities
from nofluke.metrics.metric import ANSWERS, NONNEGATIVE, UNIT, Metric, Rows
from nofluke.metrics.ranking import Auc, AveragePrecision, OneVsRest
from nofluke.resampling.statistic import Statistic

_GAIN: dict[str, Any] = {"needs": ANSWERS, "takes": "class scores", "lower_is_better": False}
_LOSS = _GAIN | {"lower_is_better": True}


def _ranking(
    name: str, synonyms: tuple[str, ...], kind: type[Auc | AveragePrecision], positive: object
) -> Metric:
    def statistic(rows: Rows) -> Statistic:
        scores, member = class_scores(rows, positive)
        absent = np.count_nonzero(member, axis=0) == 0
        if absent.any() or member.all():
            found = (
                "all items are of a single class"
                if len(absent) == 1
                else f"no item is of the class of column {absent.argmax() + 1}"
            )
            raise InputError(
                f"{name} ranks the items of a class against the others, but {found}. "
                "Check `truth=` and `positive=`, or add items."
            )
        pairs = zip(np.ascontiguousarray(scores.T), np.ascontiguousarray(member.T), strict=True)
        parts = tuple(kind(*pair) for pair in pairs)
        return parts[0] if len(parts) == 1 else OneVsRest(parts)

    return row_metric(name, statistic, synonyms=synonyms, limits=UNIT, **_GAIN)


def _log_loss(positive: object) -> Metric:
    def losses(rows: Rows) -> Floats:
        p, member = probabilities(rows, positive)
        chance = np.where(member, p, 1 - p)[:, 0] if p.shape[1] == 1 else p[member]
        # As in scikit-learn, a sure and wrong answer costs much, but not infinitely much.
        least = np.finfo(float).eps
        return np.asarray(-np.log(np.clip(chance, least, 1 - least)))

    return mean_metric("log_loss", losses, limits=NONNEGATIVE, **_LOSS)


def _brier(positive: object) -> Metric:
    def losses(rows: Rows) -> Floats:
        p, member = probabilities(rows, positive)
        return np.asarray(((p - member) ** 2).sum(axis=1))

    def adapt(models: Sequence[Rows]) -> Metric:
        several = any(probabilities(rows, positive)[0].shape[1] > 1 for rows in models)
        return metric if several else replace(metric, limits=UNIT)

    metric = mean_metric(
        "brier", losses, synonyms=("brier_score_loss",), limits=(0.0, 2.0), **_LOSS
    )
    return replace(metric, adapt=adapt)


METRICS = (
    with_positive(partial(_ranking, "roc_auc", ("auc", "auroc", "roc_auc_score"), Auc)),
    with_positive(partial(_ranking, "roc_auc_ovr", (), Auc)),
    with_positive(
        partial(_ranking, "average_precision", ("ap", "average_precision_score"), AveragePrecision)
    ),
    with_positive(_log_loss),
    with_positive(_brier),
)
