"""What `statistic=` takes: any metric, or a plain function of the values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.errors import InputError
from nofluke.metrics.custom import of_function
from nofluke.metrics.metric import Metric, Rows
from nofluke.metrics.registry import resolve
from nofluke.resampling.function import Function
from nofluke.resampling.statistic import Statistic


def either(statistic: Any, metric: Any) -> Any:
    """Whichever of the two spellings of the option was given."""
    if statistic is not None and metric is not None:
        raise InputError("`statistic=` and `metric=` mean the same. Give one of them.")
    return metric if statistic is None else statistic


def of_values(statistic: Any, positive: Any = None, answers: bool = False) -> Metric | None:
    """The metric for `statistic=`. None leaves it to the input. `answers` says there is a truth."""
    if statistic is None:
        return None
    if callable(statistic) and not answers and not is_of_two(statistic):
        return _of_function(statistic)
    try:
        return resolve(statistic, positive=positive)
    except InputError as error:
        raise InputError(str(error).replace("`metric=", "`statistic=")) from None


def is_of_two(function: Callable[..., Any]) -> bool:
    """Whether it takes two arrays, and not one."""
    return "truth" in of_function(function).needs


def _of_function(function: Callable[..., Any]) -> Metric:
    """A function of the values. Where every item has as many, it gets a row of them per item."""
    if function is np.mean:
        return resolve("mean")
    pooled = of_function(function)

    def by_item(rows: Rows) -> Statistic:
        assert rows.item is not None
        ordered = rows.values["score"][np.argsort(rows.item, kind="stable")]
        return Function(function, [ordered.reshape(int(rows.item.max()) + 1, -1)])

    def adapt(models: Sequence[Rows]) -> Metric:
        if function is np.median:
            return resolve("median").suited_to(models)
        even = all(rows.item is not None and not np.ptp(np.bincount(rows.item)) for rows in models)
        return replace(pooled, bind=lambda models: list(map(by_item, models))) if even else pooled

    return replace(pooled, adapt=adapt)
