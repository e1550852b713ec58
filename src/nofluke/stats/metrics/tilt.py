"""A score interval for any smooth statistic, by tilting the weights of the items.

A value is plausible if some reweighting of the items gives it, and Pearson's χ² test of the data
against those weights does not reject. The weights 1 / (1 − λ·effect) move the statistic furthest
for their χ², so one path of them gives the bound at every level. For a proportion this is Wilson's
interval, for paired proportions nearly Tango's, and with many items value ± z·se.
Reweighting cannot show kinds of item that the sample lacks: `unseen` allows for those.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats, dot

# Upper bounds on the root of χ² at which the statistic is recomputed.
_STOPS = np.array([0.05, 1, 1.7, 2.1, 2.6, 3.4, 5, 9, 20, 100])
_WEIGHTS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Tiltable:
    """One sample's part in a quantity.

    Attributes:
        effects: How far each item moves the quantity. They sum to 0.
        count: How many items each stands for.
        shift: The change in the quantity for each row of weights.
    """

    effects: Floats
    count: Floats
    shift: Callable[[Floats], Floats]


def distances(parts: Sequence[Tiltable], side: int, z: Floats) -> Floats:
    """How far independent samples let their quantity move to `side`, while χ² is at most z²."""
    top = max(float((side * part.effects).max()) for part in parts)
    if top <= 0:
        return np.zeros_like(z)
    variance = sum(float(dot(part.count, (part.effects / top) ** 2)) for part in parts)
    # Where no item counts for much, the path is nearly straight and a few stops trace it.
    stops = _STOPS if variance < 1000 else _STOPS[[1, 4, 7, 9]]
    # These solve stop² = λ²·variance / (1 − λ), which keeps every weight positive.
    tilts = 2 * stops / (stops + np.sqrt(stops**2 + 4 * variance))
    chi2, moved = np.sum([_path(part, side * tilts / top) for part in parts], axis=0)
    reached = np.sqrt(chi2)
    moved = np.fmax.accumulate(np.fmax(side * moved, 0))
    slope = np.interp(z, reached, moved / reached)
    return np.asarray(slope * np.minimum(z, reached[-1]))


def _path(part: Tiltable, tilts: Floats) -> Floats:
    """The χ² of each tilt, and the change that it makes."""
    steps, rows = [], max(_WEIGHTS_AT_ONCE // len(part.count), 1)
    for first in range(0, len(tilts), rows):
        pull = tilts[first : first + rows, None] * part.effects
        weights = part.count / (1 - pull)
        steps.append([(weights * pull * pull).sum(axis=1), part.shift(weights)])
    return np.concatenate(steps, axis=1)
