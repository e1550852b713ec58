"""Division that is undefined in silence."""

import math

import numpy as np

from nofluke.arrays import Array, Floats


def divide(top: Array, bottom: Array | float, otherwise: float = math.nan) -> Floats:
    """top / bottom, and `otherwise` where the bottom is not positive."""
    quotient = np.full(np.broadcast(top, bottom).shape, otherwise)
    np.divide(top, bottom, out=quotient, where=np.greater(bottom, 0))
    return quotient
