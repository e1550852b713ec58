"""From a statistic of rows to a metric of items, which may have several rows each."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from nofluke.arrays import Floats, Ints
from nofluke.inference.moments import item_means
from nofluke.metrics.metric import Metric, Rows
from nofluke.resampling.statistic import Grouped, Statistic, Sums


def pooled(statistic: Statistic, item: Ints | None) -> Statistic:
    return statistic if item is None else statistic.clustered(item)


def unpooled(statistic: Statistic) -> Statistic:
    return statistic.rows if isinstance(statistic, Grouped) else statistic


def row_metric(name: str, statistic: Callable[[Rows], Statistic], **traits: Any) -> Metric:
    """The metric that computes `statistic` on all of a model's rows."""

    def bind(models: Sequence[Rows]) -> list[Statistic]:
        return [pooled(statistic(rows), rows.item) for rows in models]

    return Metric(name=name, bind=bind, **traits)


def mean_metric(name: str, scores: Callable[[Rows], Floats], **traits: Any) -> Metric:
    """The metric that averages `scores` within each item, and then over items."""

    def bind(models: Sequence[Rows]) -> list[Statistic]:
        return [Sums.mean(item_means(rows.item, scores(rows))) for rows in models]

    return Metric(name=name, bind=bind, scores=scores, **traits)


def with_positive(make: Callable[[object], Metric]) -> Metric:
    """The metric `make(positive)`, for the obvious positive label until one is named."""
    return replace(make(None), with_positive=make)
