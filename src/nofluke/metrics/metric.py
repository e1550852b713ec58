"""What a metric is."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from nofluke.resampling.statistic import Statistic
from nofluke.results.arrays import Array, Floats, Ints


@dataclass(frozen=True)
class Rows:
    """One model's rows: an array per role, and each row's item where items have several."""

    values: Mapping[str, Array]
    item: Ints | None = None


@dataclass(frozen=True, kw_only=True)
class Metric:
    """A way to score a model on a set of items.

    Attributes:
        name: As users type it.
        needs: The roles that it reads.
        bind: From each model's rows to its statistic over items. It sees all models at once, so
            that they share one set of labels.
        scores: For a metric that is a plain mean, the score of each row.
        limits: The range of its values.
        lower_is_better: Its direction; None if that depends on what the scores are.
        percent: Whether it is a share that reads best as a percentage.
    """

    name: str
    needs: tuple[str, ...]
    bind: Callable[[Sequence[Rows]], list[Statistic]]
    scores: Callable[[Rows], Floats] | None = None
    limits: tuple[float, float] = (-math.inf, math.inf)
    lower_is_better: bool | None = None
    percent: bool = False
