"""The array types that the layers pass to each other, and two operations on them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]


def dot(a: Array, b: Array) -> Any:
    """`a @ b` for a vector `b` that may be long.

    BLAS would split the sum among its threads, so that their number changes the last digits, and
    they would then spin on the cores that resampling needs.
    """
    return np.einsum("...i,i->...", a, b)


def divide(top: Array, bottom: Array | float, otherwise: float = math.nan) -> Floats:
    """top / bottom, and `otherwise` where the bottom is not positive."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise)
    np.divide(top, bottom, out=quotient, where=np.greater(bottom, 0))
    return quotient
