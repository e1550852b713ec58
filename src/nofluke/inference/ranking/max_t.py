"""Westfall and Young's step-down max-t for differences between models with correlated errors.

Each pair brings the p-value of its own small-sample test. Only the dependence between pairs is
taken as normal, and simulated from the models' covariance.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtri

from nofluke.arrays import Array, Floats, Ints
from nofluke.inference import student
from nofluke.inference.roots import root

# Every pair estimates its own variance, which loosens the ties between pairs when there are few
# independent units. Bonferroni's bound gets the weight FEW_DF / df, and all of it below that.
FEW_DF = 15
# Past this many pairs the simulation would take minutes to gain a few per cent on Holm's method.
MOST_SIMULATED = 50_000
_MOST_DRAWN = 20_000_000


@dataclass(frozen=True)
class Errors:
    """The errors of the models' scores, as a normal vector.

    Attributes:
        covariance: Their covariance.
        df: The degrees of freedom behind it; 0 if nothing is known of the dependence.
        resamples: The number of draws wanted.
        seed: Their seed.
    """

    covariance: Floats
    df: float
    resamples: int
    seed: int

    @property
    def caution(self) -> float:
        return FEW_DF / max(self.df, FEW_DF)

    @cached_property
    def unit(self) -> float:
        """The largest standard error. `definite` and `draws` are in this unit."""
        return float(np.sqrt(self.covariance.diagonal().max()))

    @cached_property
    def definite(self) -> Floats:
        """The covariance with a trace of independent noise, so that no contrast is constant."""
        scaled = self.covariance / (self.unit or 1) ** 2
        return np.asarray(scaled + np.diag(1e-8 * scaled.diagonal() + 1e-20))

    @cached_property
    def draws(self) -> Array:
        """A row of draws for each model."""
        models = len(self.covariance)
        count = min(self.resamples, _MOST_DRAWN // models)
        normal = np.random.default_rng(self.seed).standard_normal((models, count))
        # Unlike eigenvectors, Cholesky's factor moves only slightly when its matrix does.
        return (np.linalg.cholesky(self.definite) @ normal).astype(np.float32)


def contrast_variance(covariance: Floats, old: Ints, new: Ints) -> Floats:
    return covariance[old, old] + covariance[new, new] - 2 * covariance[old, new]


def _blend(p: Any, beyond: Any, draws: int, size: Any, caution: float) -> Any:
    """The family-wise p-value, when `beyond` of the draws of the largest statistic exceed it."""
    bonferroni = np.minimum(size * p, 1)
    simulated = np.minimum((beyond + 1) / (draws + 1), bonferroni)
    return np.maximum(simulated + caution * (bonferroni - simulated), p)


@dataclass(frozen=True)
class Largest:
    """The law of the largest of `size` statistics, from its rising `draws`, if any were made."""

    draws: Array
    size: int
    sides: int
    caution: float
    _allowed: dict[float, float] = field(default_factory=dict)

    def adjust(self, tail: float) -> float:
        """From one statistic's tail on one side to the family's."""
        beyond = len(self.draws) - self.draws.searchsorted(student.critical(tail))
        p = _blend(self.sides * tail, beyond, len(self.draws), self.size, self.caution)
        return float(p) / self.sides

    def allow(self, tail: float) -> float:
        """The inverse of `adjust`."""
        if tail not in self._allowed:
            least = tail / self.size
            excess = self.adjust(least) - tail
            found = least if excess >= 0 else root(lambda t: self.adjust(t) - tail, least, tail)
            self._allowed[tail] = found
        return self._allowed[tail]


def step_down(
    p: Floats, old: Ints, new: Ints, errors: Errors, sides: int
) -> tuple[Floats, Largest]:
    """Adjusted p-values for the pairs (old[i], new[i]), and the law for the whole family.

    Each pair is judged against the largest statistic of itself and the less significant pairs
    (Westfall and Young 1993, algorithm 2.8). The result is never above Holm's.
    """
    order = np.argsort(-p, kind="stable")
    p, old, new = p[order], old[order], new[order]
    beyond, largest = np.zeros(len(p)), np.zeros(0, np.float32)
    if errors.caution < 1 < len(p) <= MOST_SIMULATED:
        draws, own = errors.draws, errors.covariance.diagonal()
        weights = contrast_variance(errors.definite, old, new) ** -0.5
        # Copies of one model add no chance of a false alarm.
        constant = contrast_variance(errors.covariance, old, new) <= 1e-12 * (own[old] + own[new])
        weights[constant & (p >= 0.5)] = 0
        largest, z = np.full_like(draws[0], -np.inf), np.empty_like(draws[0])
        steps = zip(old, new, weights.tolist(), (-ndtri(p / sides)).tolist(), strict=True)
        for step, (a, b, weight, observed) in enumerate(steps):
            np.subtract(draws[b], draws[a], out=z)
            z *= weight
            np.maximum(largest, np.abs(z, out=z) if sides == 2 else z, out=largest)
            beyond[step] = np.count_nonzero(largest >= observed)
    each = _blend(p, beyond, len(largest), np.arange(1, len(p) + 1), errors.caution)
    adjusted = np.empty_like(p)
    adjusted[order] = np.maximum.accumulate(each[::-1])[::-1]
    return adjusted, Largest(np.sort(largest).astype(float), len(p), sides, errors.caution)
