"""The peak of any log-likelihood, with standard errors and profile intervals."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference.roots import root_outward

# A height is a log-likelihood or a log posterior. It is −∞ where the parameters are impossible.
Height = Callable[[Floats], float]
Path = tuple[tuple[float, ...], ...]

# A simplex cannot be trusted to find a kink among more parameters than this.
MOST_ROUGH = 5
_STEPS = 100
# In standard errors: a profile that has not fallen enough by then never will.
_FAR = 1e9


class Peak(NamedTuple):
    """A maximum. Each column of `axes` is one standard error long: axes·axesᵀ is the covariance."""

    at: Floats
    height: float
    axes: Floats
    path: Path
    smooth: bool = True

    @property
    def se(self) -> list[float]:
        return [math.hypot(*row) for row in self.axes]


@np.errstate(all="ignore")
def climb(f: Height, *starts: Floats) -> Peak:
    """The highest maximum of `f` found from these starts, or an error if none is."""
    paths = [[(*start.tolist(), f(start))] for start in starts]
    peaks = [peak for path in paths if (peak := _search(f, path))]
    if not peaks:
        raise InputError(
            "The fit did not converge: the likelihood has no clear peak near "
            f"({', '.join(f'{value:.4g}' for value in paths[0][-1][:-1])}). It may rise for ever, "
            "as when classes are perfectly separated; be flat, as when one parameter can stand in "
            "for another; or peak at the edge of the possible values. Try another `start=`, fewer "
            "parameters, or a `prior=`."
        )
    return max(peaks, key=lambda peak: round(peak.height, 4))


def _search(f: Height, path: list[tuple[float, ...]]) -> Peak | None:
    """Newton's steps can run into the edge of the possible values. A simplex slides along it."""
    if peak := _newton(f, path):
        return peak
    at = np.array(path[-1][:-1])
    at, height = _simplex(f, at, _first_axes(at))
    path.append((*at.tolist(), height))
    return _newton(f, path) or (_rough(f, path) if len(at) <= MOST_ROUGH else None)


def _first_axes(at: Floats) -> Floats:
    return np.diag(np.maximum(np.abs(at), 0.1) / 10)


def _simplex(f: Height, at: Floats, axes: Floats) -> tuple[Floats, float]:
    """The highest point that Nelder and Mead's method finds along `axes`, and its height."""

    def depth(shift: Floats) -> float:
        return -f(at + axes @ shift)

    corners = np.eye(axes.shape[1] + 1)[:, 1:]
    options: Any = {"initial_simplex": corners, "xatol": 1e-5, "fatol": 1e-6}
    found = minimize(depth, corners[0], method="Nelder-Mead", options=options)
    return at + axes @ found.x, -float(found.fun)


def _rough(f: Height, path: list[tuple[float, ...]]) -> Peak | None:
    """A peak with a kink, or with noise from single precision, measured a standard error wide.

    It counts only if no way out stays nearly level, least of all the way that the search came.
    """
    at, height = np.array(path[-1][:-1]), path[-1][-1]
    axes = _first_axes(at)
    for step in range(1, 41):
        curvature = _derivatives(f, at, height, axes, 1.0)[1]
        if not np.isfinite(curvature).all():
            axes = axes / 8
            continue
        sizes, turn = np.linalg.eigh(curvature)
        axes = axes @ (turn / np.clip(np.abs(sizes), 1e-3, 1e6) ** 0.4) @ turn.T
        if step % 10 == 0:
            at, height = _simplex(f, at, axes)
    if not np.abs(curvature - np.eye(len(at))).max() < 0.5:
        return None

    def on_ring(way: Floats) -> float:
        return f(at + 8 * axes @ way / (np.linalg.norm(way) or np.nan))

    unit = np.eye(len(at))
    came = [np.linalg.lstsq(axes, way)[0] for way in (at - path[0][:-1], at)]
    ways = [way / (np.linalg.norm(way) or 1) for way in came] + [max([*unit, *-unit], key=on_ring)]
    if any(not _simplex(on_ring, way, unit / 3)[1] < height - 0.5 for way in ways):
        return None
    return Peak(at, height, axes, (*path, (*at.tolist(), height)), smooth=False)


def _newton(f: Height, path: list[tuple[float, ...]]) -> Peak | None:
    """Go on from the end of `path`, with differences taken along the current standard errors.

    That makes the units of the parameters irrelevant. It also exposes a false peak: at a true one,
    the curvature along those axes settles at 1.
    """
    at, height = np.array(path[-1][:-1]), path[-1][-1]
    axes = _first_axes(at)
    for _ in range(_STEPS):
        slope, curvature = _derivatives(f, at, height, axes, _stride(height))
        if not np.isfinite(curvature).all():
            axes = axes / 8
            continue
        sizes, turn = np.linalg.eigh(curvature)
        stretch = turn / np.sqrt(np.maximum(np.abs(sizes), 1e-4))
        axes, slope = axes @ stretch, slope @ stretch
        step, distance = axes @ slope, math.hypot(*slope)
        if distance < 1e-3 and np.abs(sizes - 1).max() < 0.01:
            at = at + step
            path.append((*at.tolist(), height := f(at)))
            return Peak(at, height, axes, tuple(path)) if _is_round(f, at, height, axes) else None
        if not np.isfinite(step).all():
            return None
        share, reached = _advance(f, at, height, step, eager=distance > 3)
        if share:
            at, height = at + share * step, reached
            path.append((*at.tolist(), height))
    return None


def _stride(height: float) -> float:
    """The step of a difference, in standard errors: as short as rounding in the height allows."""
    return min(1e-5 * math.sqrt(abs(height) + 1e4), 0.1)


def _derivatives(
    f: Height, at: Floats, height: float, axes: Floats, h: float
) -> tuple[Floats, Floats]:
    """The gradient and the negative Hessian along `axes`, by central differences."""
    steps = h * axes.T
    up, down = (np.array([f(at + side * step) - height for step in steps]) for side in (1, -1))
    hessian = np.diag(up + down)
    for i, j in zip(*np.tril_indices(len(at), -1), strict=True):
        both = f(at + steps[i] + steps[j]) + f(at - steps[i] - steps[j]) - 2 * height
        hessian[i, j] = hessian[j, i] = (both - hessian[i, i] - hessian[j, j]) / 2
    return (up - down) / (2 * h), -hessian / h**2


def _advance(
    f: Height, at: Floats, height: float, step: Floats, *, eager: bool
) -> tuple[float, float]:
    """A multiple of `step` that goes uphill, or 0, and the height that it reaches."""
    share = 1.0
    while not (reached := f(at + share * step)) > height:
        share /= 4
        if share < 1e-12:
            return 0.0, height
    while eager and 1 <= share < 1e12 and (further := f(at + 2 * share * step)) > reached + 1:
        share, reached = 2 * share, further
    return share, reached


def _is_round(f: Height, at: Floats, height: float, axes: Floats) -> bool:
    """Whether the height falls as a parabola does, further out than the differences looked."""
    reach = 20 * _stride(height)
    falls = [height - f(at + side * reach * axis) for axis in axes.T for side in (1, -1)]
    return all(0.25 < 2 * fall / reach**2 < 4 or fall == math.inf for fall in falls)


@np.errstate(all="ignore")
def profile(f: Height, peak: Peak, index: int, critical: float) -> tuple[float, float]:
    """Where the best height for a given value of one parameter is critical²/2 below the peak.

    Unlike estimate ± z·se, this does not depend on how the model is parametrised, and it stays
    among the possible values.
    """
    se = peak.se[index]
    unit = peak.axes[index] / se
    ridge = peak.axes @ unit
    others = peak.axes @ np.linalg.svd(unit[None, :])[2][1:].T
    alone = np.where(np.arange(len(unit)) == index, se, 0.0)

    @cache
    def excess(distance: float) -> float:
        # The straight ridge can leave the possible values where the true, bent one does not.
        start = max((peak.at + distance * way for way in (ridge, alone)), key=f)

        def fall(shift: Floats) -> float:
            return min(peak.height - f(start + others @ shift), 1e9)

        none = np.zeros(len(unit) - 1)
        if not len(none):
            least = fall(none)
        elif peak.smooth:
            options: Any = {"gtol": 2e-3, "eps": _stride(peak.height) / 20}
            least = minimize(fall, none, options=options).fun
        else:
            least = peak.height - _simplex(f, _simplex(f, start, others)[0], others)[1]
        gap = math.sqrt(2 * min(max(least, 0), 1e9)) - critical
        return gap if abs(gap) > 1e-5 * critical else 0.0

    def bound(side: int) -> float:
        found = root_outward(lambda d: excess(d) if d else -critical, 0, critical, side * _FAR)
        return float(peak.at[index] + se * found) if abs(found) < _FAR else side * math.inf

    return bound(-1), bound(1)
