"""The array types that the layers pass to each other, and their reproducible product."""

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
