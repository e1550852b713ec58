"""What `statistic=` takes beyond the metrics: measures of spread and shape, and plain functions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, listing, nearest
from nofluke.metrics.binding import row_metric
from nofluke.metrics.custom import of_function
from nofluke.metrics.metric import NONNEGATIVE, Metric, Rows
from nofluke.metrics.registry import resolve
from nofluke.resampling.function import Function
from nofluke.resampling.statistic import Statistic, Sums

# A variance this small beside the mean square is what rounding leaves of zero.
_NOISE = 1e-13


def _of_moments(
    name: str, order: int, finish: Callable[[list[Floats], Floats], Floats], **traits: Any
) -> Metric:
    """`finish(m, n)`, where m[1] is the mean and m[2:] are the central moments up to `order`."""

    def statistic(rows: Rows) -> Statistic:
        x = rows.values["score"]
        centre = float(np.partition(x, len(x) // 2)[len(x) // 2])

        def from_sums(sums: Floats, n: Floats) -> Floats:
            raw = [np.ones_like(n), *(np.moveaxis(sums, -1, 0) / n)]
            m = [
                np.sum([math.comb(k, j) * raw[j] * (-raw[1]) ** (k - j) for j in range(k + 1)], 0)
                for k in range(order + 1)
            ]
            m[1] = centre + raw[1]
            m[2] = np.where(m[2] > _NOISE * raw[2], m[2], 0)
            return finish(m, n)

        found = Sums(np.vander(x - centre, order + 1, increasing=True)[:, 1:], from_sums)
        if len(x) > 1 and not math.isfinite(found.value()):
            cause = "their mean is 0" if name == "cv" else "they are all the same"
            raise InputError(f"The {name} of these values is undefined, because {cause}.")
        return found

    return row_metric(name, statistic, needs=("score",), **traits)


def _variance(m: list[Floats], n: Floats) -> Floats:
    return m[2] * n / (n - 1)


def iqr(x: Floats) -> float:
    """The interquartile range. `np.quantile` gives the same, at ten times the cost of a call."""
    low, high = np.interp([0.25 * (len(x) - 1), 0.75 * (len(x) - 1)], np.arange(len(x)), np.sort(x))
    return float(high - low)


_NAMED = {
    metric.name: metric
    for metric in (
        _of_moments("var", 2, _variance, limits=NONNEGATIVE),
        _of_moments("std", 2, lambda m, n: np.sqrt(_variance(m, n)), limits=NONNEGATIVE),
        _of_moments("cv", 2, lambda m, n: np.sqrt(_variance(m, n)) / m[1]),
        _of_moments("skewness", 3, lambda m, _: m[3] / m[2] ** 1.5),
        _of_moments("kurtosis", 4, lambda m, _: m[4] / m[2] ** 2 - 3, limits=(-2, math.inf)),
        of_function(iqr, limits=NONNEGATIVE),
        row_metric(
            "sum",
            lambda rows: Sums(rows.values["score"][:, None], lambda sums, _: sums[..., 0]),
            needs=("score",),
        ),
    )
}
_SYNONYMS = {"variance": "var", "sd": "std", "stdev": "std", "skew": "skewness"}


def either(statistic: Any, metric: Any) -> Any:
    """Whichever of the two spellings of the option was given."""
    if statistic is not None and metric is not None:
        raise InputError("`statistic=` and `metric=` mean the same. Give one of them.")
    return metric if statistic is None else statistic


def of_values(statistic: Any, positive: Any = None, answers: bool = False) -> Metric | None:
    """The metric for `statistic=`. None leaves it to the input. `answers` says there is a truth."""
    if statistic is None:
        return None
    if isinstance(statistic, str):
        name = _SYNONYMS.get(statistic.lower(), statistic.lower())
        if name in _NAMED:
            return _NAMED[name]
    elif callable(statistic) and not answers and not is_of_two(statistic):
        return _of_function(statistic)
    try:
        return resolve(statistic, positive=positive)
    except InputError as error:
        message = str(error).replace("`metric=", "`statistic=")
        hint = nearest(statistic, _NAMED)
        raise InputError(
            f"{message} Of plain values it also takes {listing(_NAMED)}.{hint}"
        ) from None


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
