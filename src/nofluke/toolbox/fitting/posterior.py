"""The posterior distribution of one parameter."""

import math
from collections.abc import Callable
from typing import NamedTuple, SupportsFloat

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.results.distribution import Distribution
from nofluke.toolbox.fitting.maximum_likelihood import Path

# A cell of the grid is halved while it holds more than this share of the posterior, or while the
# log density changes across it by more than this step; but not once it holds next to nothing.
_MOST_MASS, _MOST_STEP, _NOTHING = 1e-3, 0.05, 1e-12


class Belief(NamedTuple):
    """A posterior in figures. The interval has equal tails, unless it must reach the mode."""

    mode: float
    mean: float
    median: float
    sd: float
    low: float
    high: float


def _belief(*figures: SupportsFloat) -> Belief:
    found = Belief(*map(float, figures))
    return found._replace(low=min(found.low, found.mode), high=max(found.high, found.mode))


def conjugate(posterior: Distribution, tail: float) -> Belief:
    """The figures of a beta, gamma or normal posterior."""
    (a, b), law = posterior.parameters.values(), posterior.frozen()
    mode = a
    if posterior.family == "beta":
        mode = 0 if a <= 1 else 1 if b <= 1 else (a - 1) / (a + b - 2)
    elif posterior.family == "gamma":
        mode = max(a - 1, 0) / b
    return _belief(mode, law.mean(), law.median(), law.std(), law.ppf(tail), law.isf(tail))


def integrate(
    height: Callable[[Floats], Floats], limits: tuple[float, float], starts: Floats, tail: float
) -> tuple[Belief, Path]:
    """The posterior by quadrature, from its log density up to a constant.

    The grid begins around each of `starts`, since a prior that conflicts with the data can leave
    two peaks. The path is that of its highest point, as it is refined.
    """
    nudges = np.geomspace(1e-12, 1, 25)
    new = starts + np.outer([0, *nudges, *-nudges], np.where(starts, np.abs(starts), 1))
    x: Floats = np.empty(0)
    logs, path = x, dict[float, float]()
    for _ in range(400):
        new = np.setdiff1d(new[(limits[0] < new) & (new < limits[1])], x)
        if not len(new):
            break
        places = x.searchsorted(new)
        x, logs = np.insert(x, places, new), np.insert(logs, places, height(new))
        path[top := float(x[logs.argmax()])] = float(logs.max())
        new = _finer(x, logs, limits)
    else:
        raise InputError(
            "The fit did not converge: the posterior has no peak. Try another `prior=`."
        )
    mass, middles = _masses(x, logs), (x[1:] + x[:-1]) / 2
    mean = float(mass @ middles)
    sd = math.hypot(*np.sqrt(mass) * (middles - mean))
    low, median, high = np.interp([tail, 0.5, 1 - tail], np.cumsum([0, *mass]), x)
    mode = next((end for end in limits if abs(top - end) < 1e-7 * sd), top)
    return _belief(mode, mean, median, sd, low, high), tuple(path.items())


def _masses(x: Floats, logs: Floats) -> Floats:
    """Each cell's share, by the trapezoid rule."""
    density = np.exp(logs - logs.max())
    mass = np.diff(x) * (density[1:] + density[:-1])
    return np.asarray(mass / mass.sum())


def _finer(x: Floats, logs: Floats, limits: tuple[float, float]) -> Floats:
    """Points to add: in coarse cells, beside the mode, and beyond an end that still has mass."""
    mass, top = _masses(x, logs), int(logs.argmax())
    coarse = (mass > _MOST_MASS) | (np.abs(np.diff(logs)) > _MOST_STEP)
    coarse[max(top - 1, 0) : top + 1] = True
    matters, ends = mass > _NOTHING, x[[0, -1]]
    beyond = ends + np.clip(0.9 * (limits - ends), -np.ptp(x), np.ptp(x))
    return np.append(((x[1:] + x[:-1]) / 2)[coarse & matters], beyond[matters[[0, -1]]])
