"""The posterior of the difference of two accuracies."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from nofluke.arrays import Floats
from nofluke.inference.evidence import SMALLEST_P
from nofluke.inference.roots import root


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


def _beta_moments(a: float, b: float) -> tuple[float, float]:
    return a / (a + b), a * b / (a + b) ** 2 / (a + b + 1)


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
