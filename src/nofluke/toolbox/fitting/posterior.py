"""Posterior distributions: of one parameter, and of the difference of two accuracies."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, SupportsFloat

import numpy as np
from scipy import special

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference import student
from nofluke.inference.evidence import SMALLEST_P, UNBOUNDED
from nofluke.inference.roots import root, root_outward
from nofluke.results.distribution import Distribution
from nofluke.toolbox.fitting.maximum_likelihood import Path
from nofluke.toolbox.fitting.one_parameter import gamma_quantiles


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
    a, b = posterior.parameters.values()
    if posterior.family == "beta":
        mode = 0 if a <= 1 else 1 if b <= 1 else (a - 1) / (a + b - 2)
        mean, variance = _beta_moments(a, b)
        low, median = special.betaincinv(a, b, [tail, 0.5])
        return _belief(mode, mean, median, variance**0.5, low, special.betainccinv(a, b, tail))
    if posterior.family == "gamma":
        figures = max(a - 1, 0), a, gamma_quantiles(a, 0.5)[0], a**0.5, *gamma_quantiles(a, tail)
        return _belief(*(figure / b for figure in figures))
    reach = student.critical(tail) * b
    return _belief(a, a, a, b, a - reach, a + reach)


def _beta_moments(a: float, b: float) -> tuple[float, float]:
    return a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)


def integrate(
    height: Callable[[Floats], Floats],
    limits: tuple[float, float],
    starts: Floats,
    tail: float,
) -> tuple[Belief, Path]:
    """The posterior of one parameter by quadrature, from its log density up to a constant.

    The range is first stretched over the whole line, where the density has a peak even if the
    mode is at a limit. The grid covers the peak above each of `starts`, since a prior that
    conflicts with the data can leave two.
    """
    from scipy.optimize import minimize_scalar

    shrink, stretch, log_slope = _stretching(*limits)

    def stretched(u: Floats) -> Floats:
        inside = (limits[0] < (x := shrink(u))) & (x < limits[1])
        return np.where(inside, height(x) + log_slope(u), -np.inf)

    peaks = [_peak(lambda u: float(stretched(np.array([u]))[0]), u) for u in stretch(starts)]
    peaks = peaks[:1] if abs(peaks[0].at - peaks[-1].at) < peaks[0].width else peaks
    spread = np.sinh(np.linspace(-7, 7, 1401))
    u = np.unique([peak.at + peak.width * spread for peak in peaks])
    logs = stretched(u)
    u, logs = u[logs > -np.inf], logs[logs > -np.inf]
    density = np.exp(logs - logs.max())
    x, mass = shrink(u), np.diff(u) * (density[1:] + density[:-1])
    mass /= mass.sum()
    middles = (x[1:] + x[:-1])[mass > 0] / 2
    mean = float(mass[mass > 0] @ middles)
    sd = math.hypot(*(np.sqrt(mass[mass > 0]) * (middles - mean)))
    low, median, high = np.interp([tail, 0.5, 1 - tail], np.cumulative_sum([0, *mass]), x)
    top = x[np.argmax(logs - log_slope(u))]
    width = min(min(peak.width for peak in peaks) / 10, 1)
    around = shrink(stretch(top) + np.array([-width, width]))
    shift = minimize_scalar(
        lambda by: -height(np.array([top + by]))[0],
        bounds=(around.min() - top, around.max() - top),
        options={"xatol": 1e-9 * sd},
    ).x
    mode = next((end for end in limits if abs(top + shift - end) < 1e-7 * sd), top + shift)
    steps = shrink(np.array(max(peaks, key=lambda peak: peak.height).steps))
    steps = np.append(steps, top + shift)
    path = tuple(zip(steps.tolist(), height(steps).tolist(), strict=True))
    return _belief(mode, mean, median, sd, low, high), path


class _Peak(NamedTuple):
    at: float
    height: float
    width: float
    steps: list[float]


def _peak(f: Callable[[float], float], start: float) -> _Peak:
    """The peak above `start`, by Brent's method, which does not mind a kink or a cliff."""
    from scipy.optimize import minimize_scalar

    steps, heights = [start], [f(start)]

    def depth(u: float) -> float:
        if (height := f(u)) > heights[-1]:
            steps.append(u)
            heights.append(height)
        return min(-height, 1e300)

    nudge = 1e-3 * (abs(start) or 1)
    minimize_scalar(depth, (start, start + nudge), tol=1e-10)
    at, height = steps[-1], heights[-1]
    ends = [root_outward(lambda u: f(u) - height + 0.5, at, nudge, end) for end in UNBOUNDED]
    if not 0 < (width := (ends[1] - ends[0]) / 2) < math.inf:
        raise InputError(
            "The fit did not converge: the posterior has no peak. Try another `prior=`."
        )
    return _Peak(at, height, width, steps)


def _stretching(low: float, high: float) -> tuple[Callable[[Any], Any], ...]:
    """A rising map from the whole line to (low, high), its inverse, and the log of its slope."""
    if math.isfinite(high - low):
        return (
            lambda u: low + (high - low) * special.expit(u),
            lambda x: special.logit((x - low) / (high - low)),
            lambda u: special.log_expit(u) + special.log_expit(-u),
        )
    if math.isfinite(low):
        return lambda u: low + np.exp(u), lambda x: np.log(x - low), np.positive
    if math.isfinite(high):
        return lambda u: high - np.exp(-u), lambda x: -np.log(high - x), np.negative
    return np.positive, np.positive, np.zeros_like


class Gap(NamedTuple):
    """The posterior of new − old.

    Attributes:
        sd: Its standard deviation.
        above: The probability that it exceeds each of some values.
        mirrored: Gives the posterior of old − new, so that neither tail is 1 minus the other.
    """

    sd: float
    above: Callable[[Floats], Floats]
    mirrored: Callable[[], "Gap"]

    def chance(self, d: float) -> float:
        return float(np.clip(self.above(np.array([d]))[0], SMALLEST_P, 1))

    def exceeded(self, probability: float) -> float:
        """The difference that is exceeded with this probability."""
        return root(lambda d: self.chance(d) - probability, -1, 1)


def _nodes(a: float, b: float) -> tuple[Floats, Floats]:
    """Values and weights for an average over Beta(a, b), dense in both tails."""
    z = np.linspace(-8, 8, 401)
    weights = np.exp(-z * z / 2)
    return special.betaincinv(a, b, special.ndtr(z)), weights / weights.sum()


def separate_gap(old: tuple[float, float], new: tuple[float, float]) -> Gap:
    """For independent beta posteriors. The average is over the narrower, so that it is smooth."""
    old_variance, new_variance = _beta_moments(*old)[1], _beta_moments(*new)[1]
    if new_variance < old_variance:
        return separate_gap(new[::-1], old[::-1])
    values, weights = _nodes(*old)

    def above(d: Floats) -> Floats:
        shares = special.betainc(new[1], new[0], np.clip(1 - values - d[:, None], 0, 1))
        return np.asarray(shares @ weights)

    return Gap(math.sqrt(old_variance + new_variance), above, lambda: separate_gap(new, old))


def paired_gap(fixed: float, broken: float, same: float) -> Gap:
    """For a Dirichlet posterior on the shares of items fixed, broken and unchanged.

    The difference is s·(2q − 1), where the share changed, s, and the share of those fixed, q, are
    independent betas. So it is positive with probability P(q > ½), whatever s is.
    """
    changed, total = fixed + broken, fixed + broken + same
    mean = (fixed - broken) / total
    (s, s_variance), (q, q_variance) = _beta_moments(changed, same), _beta_moments(fixed, broken)
    # As above, the average is over whichever factor moves the difference less.
    over_changed = s_variance * (2 * q - 1) ** 2 < 4 * q_variance * s * s
    values, weights = _nodes(changed, same) if over_changed else _nodes(fixed, broken)

    def above(d: Floats) -> Floats:
        if over_changed:
            losing = (1 - d[:, None] / np.maximum(values, 1e-300)) / 2
            return np.asarray(special.betainc(broken, fixed, np.clip(losing, 0, 1)) @ weights)
        lead = np.where(values == 0.5, 1e-300, 2 * values - 1)
        less = special.betainc(changed, same, np.clip(d[:, None] / lead, 0, 1))
        averaged = np.where(lead > 0, 1 - less, less) @ weights
        return np.where(d == 0, special.betainc(broken, fixed, 0.5), averaged)

    sd = math.sqrt((changed / total - mean * mean) / (total + 1))
    return Gap(sd, above, lambda: paired_gap(broken, fixed, same))
