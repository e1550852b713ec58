"""The p-value and the rejection regions of a permutation test."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference.evidence import SMALLEST_P
from nofluke.results.hypothesis import NullDistribution

# An exact distribution of more values than this is pictured by evenly spaced quantiles.
_MOST_BARS = 200
_QUANTILES = 10_000


def permutation_law(
    observed: float,
    values: Floats,
    chances: Floats | None,
    noise: float,
    level: float,
    alternative: str,
) -> tuple[float, NullDistribution]:
    """The p-value of `observed` among the outcomes, and their distribution.

    Outcomes within `noise` of it tie with it. Without `chances` they are random draws, and the
    observed one counts as one more, so that p is never 0 (Phipson and Smyth 2010). The two-sided
    p-value is twice the smaller tail, as in SciPy.
    """
    drawn = values = np.where(np.abs(values - observed) <= noise, observed, values)
    if chances is None:
        values = np.append(values, observed)
    points, place = np.unique(values, return_inverse=True)
    mass = np.bincount(place, chances)
    sides = 2 if alternative == "two-sided" else 1
    below = sides * np.cumsum(mass) / mass.sum()
    above = sides * np.cumsum(mass[::-1])[::-1] / mass.sum()
    tails = {"less": below, "greater": above}.get(alternative, np.minimum(below, above))
    # Exact chances are built from logarithms. This restores such fractions as 9/64 or 1/20.
    p = float(f"{tails[np.abs(points - observed).argmin()]:.13g}")
    alpha = 1 - level
    rejected = tails < alpha
    rejected[points == observed] = p < alpha
    kept = np.flatnonzero(~rejected)
    padded = np.concatenate(([-math.inf], points, [math.inf]))
    law = NullDistribution(
        name="permutation", low=float(padded[kept[0]]), high=float(padded[kept[-1] + 2])
    )
    p = min(max(p, SMALLEST_P), 1.0)
    if chances is None:
        return p, replace(law, draws=drawn)
    bars = np.flatnonzero(np.diff(points, prepend=-np.inf) > noise)
    if len(bars) <= _MOST_BARS:
        curve = partial(_given, points[bars], np.add.reduceat(mass, bars))
        return p, replace(law, curve=curve, discrete=True)
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    draws = points[np.searchsorted(np.cumsum(mass), shares)]
    return p, replace(law, draws=draws)


def _given(points: Floats, chances: Floats) -> tuple[Floats, Floats]:
    return points, chances
