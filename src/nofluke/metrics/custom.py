"""Users' own metrics: fast ones from per-item terms, and any function of the items."""

import inspect
import math
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, check_choice, quote
from nofluke.metrics.binding import mean_metric, row_metric
from nofluke.metrics.metric import Metric, Rows, require
from nofluke.resampling.statistic import Statistic, Sums

_ROLES = "truth", "prediction", "score", "denominator"


def define_metric(
    name: str,
    terms: Callable[..., Any],
    finish: Callable[..., Any] | None = None,
    *,
    needs: Sequence[str] | None = None,
    limits: tuple[float, float] = (-math.inf, math.inf),
    lower_is_better: bool | None = None,
    percent: bool = False,
) -> Metric:
    """Define a metric as a function of the means of per-item terms, to pass as `metric=`.

    It is as fast as a built-in metric, and gets the same intervals.

    Args:
        name: What results call it.
        terms: From the arrays in `needs` to an array with a number per item, or a tuple of such.
        finish: From the mean of each term to the metric. The means are arrays, so use NumPy's
            functions on them. Without it, the metric is the mean of the one term.
        needs: The roles that `terms` takes, in order. By default truth and prediction; or the
            score, if it takes one argument.
        limits: The range of the metric, which no bound leaves.
        lower_is_better: Whether it is a loss.
        percent: Whether it is a share from 0 to 1 that reads best as a percentage.
    """
    if not callable(terms) or not (finish is None or callable(finish)):
        raise InputError(
            "define_metric takes a name, and then functions as `terms=` and `finish=`."
        )
    roles = _roles_of(terms) if needs is None else (needs,) if isinstance(needs, str) else needs
    for role in roles:
        check_choice("needs", role, _ROLES)
    if np.shape(limits) != (2,) or not limits[0] < limits[1]:
        raise InputError(f"`limits=` got {limits!r}, but takes the least and the greatest value.")

    def table(rows: Rows) -> Floats:
        found = _attempt(name, "terms", terms, *(rows.values[role] for role in roles))
        columns = found.T if found.ndim == 2 else found[:, None]
        size = len(rows.values[roles[0]])
        if columns.shape[0] != size or (finish is None and columns.shape[1] > 1):
            raise InputError(
                f"`terms=` of {quote(name)} must give an array of {size:,} numbers, one for each "
                "item, or with `finish=` a tuple of such arrays."
            )
        require(np.isfinite(columns), columns, f"The terms of {quote(name)} must be finite")
        return columns

    traits: dict[str, Any] = {
        "needs": tuple(roles),
        "limits": (float(limits[0]), float(limits[1])),
        "lower_is_better": lower_is_better,
        "percent": percent,
    }
    if finish is None:
        return mean_metric(name, lambda rows: table(rows)[:, 0], **traits)

    def statistic(rows: Rows) -> Statistic:
        columns = table(rows)
        trial = _attempt(name, "finish", finish, *np.tile(columns.mean(axis=0), (2, 1)).T)
        if trial.shape != (2,) or not np.isfinite(trial).all():
            raise InputError(
                f"`finish=` of {quote(name)} must give one finite number for each set of means, "
                f"but gave {quote(trial)} for two."
            )
        return Sums(columns, lambda sums, n: finish(*np.moveaxis(sums, -1, 0) / n))

    return row_metric(name, statistic, **traits)


def _attempt(name: str, option: str, function: Callable[..., Any], *arrays: Any) -> Floats:
    try:
        with np.errstate(all="ignore"):
            return np.atleast_1d(np.asarray(function(*arrays), dtype=float))
    except Exception as error:
        raise InputError(
            f"`{option}=` of {quote(name)} failed on arrays: {type(error).__name__}: {error}"
        ) from error


def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter] | None:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return None  # Only built-ins such as `max` have no signature.


def _roles_of(function: Callable[..., Any], columns: Collection[str] = ()) -> tuple[str, ...]:
    """Truth and prediction, unless one required argument is left besides the `columns`."""
    parameters = _parameters(function)
    required = [
        p
        for p in parameters or ()
        if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD and p.name not in columns
    ]
    return ("score",) if parameters is None or len(required) == 1 else ("truth", "prediction")


def of_function(
    function: Callable[..., Any],
    needs: tuple[str, ...] = (),
    columns: Collection[str] = (),
    **traits: Any,
) -> Metric:
    """The metric `function(truth, prediction)` or `function(score)`, and then `columns` by name."""
    from nofluke.resampling.function import Function

    roles = needs or _roles_of(function, columns)
    name = getattr(getattr(function, "func", function), "__name__", "<lambda>")
    name = "custom metric" if name == "<lambda>" else name

    def statistic(rows: Rows) -> Statistic:
        named = dict(rows.extra)
        if rows.weight is not None:
            weight = rows.weight if rows.item is None else rows.weight[rows.item]
            named[_weight_argument(function, name)] = weight
        arrays = [*(rows.values[role] for role in roles), *named.values()]
        return Function(function, arrays, tuple(named))

    return row_metric(name, statistic, needs=roles, foreign=True, **traits)


def _weight_argument(function: Callable[..., Any], name: str) -> str:
    known = {parameter.name for parameter in _parameters(function) or ()}
    for argument in ("sample_weight", "weights", "weight"):
        if argument in known:
            return argument
    raise InputError(
        f"{name} has no argument `sample_weight`, so it cannot be given the weights. Add one, or "
        "use a built-in metric or `define_metric`.",
        [{"weight": False}],
    )
