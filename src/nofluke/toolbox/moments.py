"""Sums of squares that keep their digits, and the analysis of variance.

They take one pass. `stats.moments` takes several, for extremes, ties and order-proof sums.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference.laws import F

# Blocks of this many values stay in the cache between one pass and the next.
BLOCK = 8192
_ONES = np.ones(BLOCK)


class Spread(NamedTuple):
    """A sample's size, mean and sums of squared and cubed deviations.

    `residue` is the part of the mean that rounding left out. It matters when means that agree in
    a dozen digits are subtracted.
    """

    n: float
    mean: float
    squares: float
    cubes: float = 0.0
    residue: float = 0.0

    @property
    def variance(self) -> float:
        return self.squares / (self.n - 1)

    @property
    def skewness(self) -> float:
        return self.cubes / self.squares * math.sqrt(self.n / self.squares)

    def minus(self, other: "Spread") -> float:
        return self.mean - other.mean + (self.residue - other.residue)


def spread_of(
    x: Floats, weights: Floats | None = None, *, minus: Floats | None = None, cubes: bool = True
) -> Spread:
    """The moments of `x`, or of x − `minus`. With weights, `n` is their sum.

    Sums are taken about a pilot mean and then corrected, which takes one pass and loses no digits.
    """

    def part(rows: slice) -> Floats:
        return x[rows] if minus is None else x[rows] - minus[rows]

    n = len(x) if weights is None else float(weights.sum())
    first = second = third = 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        pilot = part(slice(None, None, len(x) // BLOCK + 1 if weights is None else 1))
        mean = float(pilot.sum() / len(pilot) if weights is None else (pilot * weights).sum() / n)
        for start in range(0, len(x), BLOCK):
            rows = slice(start, start + BLOCK)
            d = part(rows) - mean
            terms = d if weights is None else d * weights[rows]
            first += float(terms.dot(_ONES[: len(d)]))
            second += float(terms.dot(d))
            if cubes:
                third += float((terms * d).dot(d))
    if (
        not (second < 1e200 and math.isfinite(third))
        or 0 < second < 1e-200
        or 0 < abs(mean) < 1e-150
    ):
        raise InputError(
            "The values are too large or too small to raise to a power. "
            "Give them in a unit in which they lie between 1e-90 and 1e90."
        )
    shift = first / n
    third = third - shift * (3 * second - 2 * first * shift) if cubes else 0.0
    residue = mean - (mean + shift) + shift
    return Spread(n, mean + shift, max(second - first * shift, 0), third, residue)


def comoment(x: Floats, y: Floats, of_x: Spread, of_y: Spread) -> float:
    """The sum of the products of deviations."""
    blocks = (slice(start, start + BLOCK) for start in range(0, len(x), BLOCK))
    total = math.fsum((x[block] - of_x.mean) @ (y[block] - of_y.mean) for block in blocks)
    return total - len(x) * of_x.residue * of_y.residue


def _between(groups: Sequence[Spread], weights: Sequence[float]) -> float:
    """The weighted sum of squares of the groups' means about their weighted average."""
    gaps = [group.minus(groups[0]) for group in groups]
    centre = math.fsum(w * gap for w, gap in zip(weights, gaps, strict=True)) / sum(weights)
    return math.fsum(w * (gap - centre) ** 2 for w, gap in zip(weights, gaps, strict=True))


def anova(groups: Sequence[Spread]) -> tuple[float, F]:
    """Fisher's one-way analysis of variance. It holds when the variances are equal."""
    k, sizes = len(groups), [group.n for group in groups]
    within = math.fsum(group.squares for group in groups) / (sum(sizes) - k)
    return _between(groups, sizes) / (k - 1) / within, F(k - 1, sum(sizes) - k)


def welch_anova(groups: Sequence[Spread]) -> tuple[float, F]:
    """Welch (1951): each mean is weighted by its own precision."""
    k, weights = len(groups), [group.n / group.variance for group in groups]
    total = sum(weights)
    doubt = sum((1 - w / total) ** 2 / (g.n - 1) for w, g in zip(weights, groups, strict=True))
    doubt /= k * k - 1
    return _between(groups, weights) / (k - 1) / (1 + 2 * (k - 2) * doubt), F(
        k - 1, 1 / (3 * doubt)
    )
