"""A sample's moments, summed so that they keep their digits."""

import math
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats, dot
from nofluke.errors import InputError


class Spread(NamedTuple):
    """A sample's size, mean, sum of squared deviations, skewness and kurtosis (3 if normal).

    By default its shape is one that asks for no correction.
    `residue` is the part of the mean that rounding left out. It matters when means that agree in
    a dozen digits are subtracted.
    """

    n: float
    mean: float
    squares: float
    skewness: float = 0.0
    kurtosis: float = 1.0
    residue: float = 0.0

    @property
    def variance(self) -> float:
        return self.squares / (self.n - 1)

    def minus(self, other: "Spread") -> float:
        return self.mean - other.mean + (self.residue - other.residue)


@np.errstate(over="ignore", invalid="ignore")
def spread_of(x: Floats, weights: Floats | None = None) -> Spread:
    """The moments of `x`, by the corrected two-pass method. With weights, `n` is their sum."""
    n = len(x) if weights is None else float(weights.sum())

    def average(terms: Floats) -> float:
        return float(terms.sum() if weights is None else dot(terms, weights)) / n

    pilot = average(x)
    shift = average(deviations := x - pilot)
    deviations -= shift
    mean, second = pilot + shift, average(squares := deviations * deviations)
    if not second < 1e200 or 0 < second < 1e-200 or 0 < abs(mean) < 1e-150:
        raise InputError(
            "The values are too large or too small to raise to a power. "
            "Give them in a unit in which they lie between 1e-90 and 1e90."
        )
    if not second:
        return Spread(n, mean, 0.0, residue=pilot - mean + shift)
    squares /= second
    skewness = average(squares * deviations) / math.sqrt(second)
    return Spread(n, mean, n * second, skewness, average(squares * squares), pilot - mean + shift)
