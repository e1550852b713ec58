"""From a statistic of rows to one of items, which may have several rows each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.inference.moments import group_sums, item_means
from nofluke.metrics.metric import Metric, Rows
from nofluke.resampling.statistic import Statistic, Sums
from nofluke.resampling.tally import cell_codes


@dataclass(frozen=True)
class Pooled(Statistic):
    """A statistic of all rows together, in which an item's rows come and go as one."""

    rows: Statistic
    item: Ints

    @property
    def size(self) -> int:
        return int(self.item.max()) + 1

    def weighted(self, weights: Array) -> Floats:
        return self.rows.weighted(weights[:, self.item])

    def value(self, count: Ints | None = None) -> float:
        return self.rows.value(None if count is None else count[self.item])

    def leave_out(self, cluster: Ints | None = None, count: Ints | None = None) -> Floats:
        weights = None if count is None else count[self.item]
        left = self.rows.leave_out(self.item if cluster is None else cluster[self.item], weights)
        if cluster is not None or count is None:
            return left
        # All copies of an item went at once; one of them has its share of that effect.
        value, n = self.value(count), count.sum()
        return np.asarray(value + (left - value) * (n - count) / (n - 1) / np.maximum(count, 1))

    @property
    def strata(self) -> Ints | None:
        if (of_rows := self.rows.strata) is None:
            return None
        strata = np.zeros(self.size, dtype=np.intp)
        np.maximum.at(strata, self.item, of_rows)
        return strata

    @property
    def keys(self) -> tuple[Array, ...]:
        """A sum of scrambled row keys, which two items share only if they hold the same rows."""
        kinds = cell_codes(self.rows.keys, self.rows.size)
        scrambled = np.random.default_rng(0).random(int(kinds.max()) + 1)
        return (group_sums(self.item, scrambled[kinds]),)

    @property
    def width(self) -> int:
        return self.rows.width


class _ForeignPooled(Pooled):
    foreign = True


def pooled(statistic: Statistic, item: Ints | None) -> Statistic:
    if item is None:
        return statistic
    if isinstance(statistic, Sums):
        return statistic.clustered(item, np.ones_like(item))
    return (_ForeignPooled if statistic.foreign else Pooled)(statistic, item)


def unpooled(statistic: Statistic) -> Statistic:
    return statistic.rows if isinstance(statistic, Pooled) else statistic


def row_metric(name: str, statistic: Callable[[Rows], Statistic], **traits: Any) -> Metric:
    """The metric that computes `statistic` on all of a model's rows."""

    def bind(models: Sequence[Rows]) -> list[Statistic]:
        return [pooled(statistic(rows), rows.item) for rows in models]

    return Metric(name=name, bind=bind, **traits)


def mean_metric(name: str, scores: Callable[[Rows], Floats], **traits: Any) -> Metric:
    """The metric that averages `scores` within each item, and then over items."""

    def bind(models: Sequence[Rows]) -> list[Statistic]:
        return [Sums(item_means(rows.item, scores(rows))[:, None], _mean) for rows in models]

    return Metric(name=name, bind=bind, scores=scores, **traits)


def with_positive(make: Callable[[object], Metric]) -> Metric:
    """The metric `make(positive)`, for the obvious positive label until one is named."""
    return replace(make(None), with_positive=make)


def _mean(sums: Floats, n: Floats) -> Floats:
    return sums[..., 0] / n
