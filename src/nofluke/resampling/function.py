"""Any function of the items: the slow general case."""

from __future__ import annotations

import math
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError, quote
from nofluke.resampling.statistic import Statistic


@dataclass(frozen=True)
class Function(Statistic):
    """`function(*arrays)`, called on each resample of the arrays' rows.

    The last arrays are passed under the names in `keywords`.
    """

    function: Callable[..., Any]
    arrays: Sequence[Array]
    keywords: tuple[str, ...] = ()

    @property
    def foreign(self) -> bool:
        return True

    @property
    def size(self) -> int:
        return len(self.arrays[0])

    @property
    def keys(self) -> tuple[Array, ...]:
        return tuple(np.vectorize(str)(x) if x.dtype == object else x for x in self.arrays)

    @property
    def inputs(self) -> int:
        """How many of the arrays are passed by position."""
        return len(self.arrays) - len(self.keywords)

    def __call__(self, *arrays: Array) -> Any:
        named = dict(zip(self.keywords, arrays[self.inputs :], strict=True))
        return self.function(*arrays[: self.inputs], **named)

    @property
    def __name__(self) -> str:
        return str(getattr(self.function, "__name__", self.function))

    def check_order(self) -> None:
        """Refuse a function that knows the rows by their place, as a closure over an array does."""
        rows = np.random.default_rng(0).permutation(self.size)
        trials = (np.arange(self.size), rows, np.append(rows, rows))
        given, shuffled, twice = call_each(self, ([a[own] for a in self.arrays] for own in trials))
        if math.isnan(twice) or not math.isclose(given, shuffled, rel_tol=1e-4, abs_tol=1e-9):
            raise InputError(
                f"The function {quote(self.__name__)} depends on the order or the number of the "
                "rows, so it cannot be resampled. If it uses an array of its own, that would not "
                'follow the rows: make it an argument, and give it as `columns={"name": array}`, '
                "or weights as `weight=`."
            )

    def take(self, items: Ints) -> Function:
        return replace(self, arrays=[array[items] for array in self.arrays])

    def value(self, count: Ints | None = None) -> float:
        return call(self, *self._rows(np.ones(self.size, int) if count is None else count))

    def weighted(self, weights: Array) -> Floats:
        return call_each(self, (self._rows(row) for row in weights))

    def _rows(self, weights: Array) -> list[Array]:
        rows = np.repeat(np.arange(self.size), weights)
        return [array.take(rows, axis=0) for array in self.arrays]


def call(function: Callable[..., Any], *arguments: Array) -> float:
    """A user's function on the data as given, where it must yield one finite number."""
    name = quote(getattr(function, "__name__", function))
    try:
        result = function(*arguments)
    except Exception as error:
        raise InputError(
            f"The function {name} failed on the data: {type(error).__name__}: {error}"
        ) from error
    if not math.isfinite(number := _number(result)):
        raise InputError(
            f"The function {name} must return one finite number, but returned {quote(result)}."
        )
    return number


def call_each(function: Callable[..., Any], arguments: Iterable[Sequence[Array]]) -> Floats:
    """A user's function on resamples. NaN where it is undefined, as on a single class."""

    def attempt(arrays: Sequence[Array]) -> float:
        try:
            return _number(function(*arrays))
        except (ValueError, TypeError, ArithmeticError, IndexError):
            return math.nan

    # The data as given have shown any warning once; thousands of resamples need not repeat it.
    # The filters are global, so threads that saved and restored them would leave them changed.
    alone = threading.current_thread() is threading.main_thread()
    quiet = warnings.catch_warnings(action="ignore") if alone else nullcontext()
    with np.errstate(all="ignore"), quiet:
        return np.fromiter(map(attempt, arguments), dtype=float)


def _number(result: Any) -> float:
    """The result as a float. SciPy's functions wrap theirs as `statistic`."""
    array = np.asarray(getattr(result, "statistic", result))
    return float(array.item()) if array.size == 1 and array.dtype.kind in "biuf" else math.nan
