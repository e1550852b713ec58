"""From what the user typed to a metric."""

from collections.abc import Sequence

import numpy as np

from nofluke.metrics.metric import Metric, Rows
from nofluke.resampling.statistic import Statistic, Sums
from nofluke.results.errors import check_choice


def _bind_mean(models: Sequence[Rows]) -> list[Statistic]:
    scores = [
        m.values["score"]
        if m.item is None
        else np.bincount(m.item, m.values["score"]) / np.bincount(m.item)
        for m in models
    ]
    return [Sums(x[:, None], lambda sums, n: sums[..., 0] / n) for x in scores]


_MEAN = Metric(name="mean", needs=("score",), bind=_bind_mean, scores=lambda m: m.values["score"])


def resolve(metric: object, *, positive: object = None) -> Metric:
    """The metric for a name, a function or a Metric. `positive` is the positive label."""
    if isinstance(metric, Metric):
        return metric
    check_choice("metric", metric, ["mean"])
    return _MEAN
