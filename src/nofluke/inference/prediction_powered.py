"""The regression estimator of a mean: a predictor on all items, and the outcome on a random part.

The estimate is mean(λ·x) over all items plus mean(y − λ·x) over the part, which is unbiased for any
fixed λ. With the least-squares slope it is the two-phase estimator of survey sampling, and PPI++
(Angelopoulos, Duchi and Zrnic 2023) where the part is small. The slope's own error enters through
the g-weights of Särndal, Swensson and Wretman (1989).
"""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.inference import small_samples
from nofluke.inference.covariance import Sampling
from nofluke.inference.evidence import Evidence, Student, Sum
from nofluke.inference.moments import Moments, differences, mean_of, total
from nofluke.inference.small_samples import Unseen
from nofluke.inference.worst_items import tied
from nofluke.results.records import Method

METHOD = Method("prediction-powered interval", "angelopoulos2023", "sarndal1989", "johnson1978")
# The usual least number of observations for each predictor of a regression.
FEWEST_FOR_SLOPE = 10


@dataclass(frozen=True)
class TwoPhase:
    """One model's scores, or the differences between two.

    Attributes:
        x: The predictor, for every item.
        y: The outcome, for the items of `part`.
        part: Those items' numbers.
        of_all: How all items were drawn.
        of_part: The same for the part.
    """

    x: Floats
    y: Floats
    part: Ints
    of_all: Sampling
    of_part: Sampling

    def slope(self) -> float:
        """λ, or 0 unless it is positive and lowers the variance by more than fitting it costs."""
        n, x, y = len(self.y), _centred(self.x[self.part]), _centred(self.y)
        xy, xx, yy = total(x * y), total(x * x), total(y * y)
        # The adjusted R² is positive.
        helps = (
            FEWEST_FOR_SLOPE <= n < len(self.x) and xy > 0 and (n - 1) * (xy / xx) * (xy / yy) > 1
        )
        return xy / xx if helps else 0.0

    def evidence(self, slope: float, limits: tuple[float, float]) -> Evidence:
        """On the mean outcome. The errors of the two means add in squares."""
        predicted = slope * (self.x - mean_of(self.x[self.part]).value) + mean_of(self.y).value
        # What is left of a perfect predictor's residuals is rounding, summed over the part.
        size = len(self.y) * float(np.abs(self.y).max())
        residuals = self._weighted(differences(predicted[self.part], self.y, size))
        whole, error = self.of_all.moments(predicted), self.of_part.moments(residuals)
        error = error._replace(value=0.0, df=max(min(error.df, len(self.y) - 2), 1))
        # The part is among all items, so the two errors are not quite independent.
        shared = self.of_all.errors(predicted)[self._units()] * self.of_part.errors(residuals)
        whole = whole._replace(variance=max(whole.variance + 2 * total(shared), 0))
        unseen = self._unseen(error, predicted, limits)
        correction = small_samples.only_unseen(0.0, *unseen, limits)
        if error.variance:
            correction = small_samples.long_tail(error, METHOD, limits)
            correction = small_samples.with_unseen(correction, *unseen)
        return Sum(
            value=min(max(whole.value, limits[0]), limits[1]),
            se=math.sqrt(whole.variance + error.variance),
            method=METHOD,
            limits=limits,
            parts=(
                (1, correction),
                (1, Student(value=whole.value, se=whole.variance**0.5, method=METHOD, df=whole.df)),
            ),
        )

    def _weighted(self, residuals: Floats) -> Floats:
        """Each times its g-weight, and enlarged for the slope's share of its leverage (HC2)."""
        x, n = _centred(self.x[self.part]), len(self.y)
        if not (xx := total(x * x)):
            return residuals
        g = 1 + n * (mean_of(self.x).value - mean_of(self.x[self.part]).value) * x / xx
        left = 1 - x * x / xx * n / (n - 1)
        return np.asarray(g * residuals / np.sqrt(np.maximum(left, 1 / n)))

    def _units(self) -> Ints:
        """The independent units of all items that the part's units are."""
        if self.of_all.cluster is None:
            return self.part
        clusters = self.of_all.cluster[self.part]
        return clusters if self.of_part.cluster is None else np.unique(clusters)

    def _unseen(
        self, error: Moments, predicted: Floats, limits: tuple[float, float]
    ) -> tuple[Unseen, Unseen]:
        """Where outcomes tie, a good predictor errs seldom but by a whole step, perhaps not yet."""
        n, step = len(self.y), _step(self.y)
        agreed = int(np.count_nonzero(self.y == self.x[self.part]))
        ties = max(n - len(np.unique(self.y)), agreed) / n
        rooms = predicted.max() - limits[0], limits[1] - predicted.min()
        below, above = (tied(ties) * float(min(step, room)) for room in rooms)
        return Unseen.among(error.effective, below), Unseen.among(error.effective, above)


def _step(y: Floats) -> float:
    """Σd² / Σ|d| over the differences d of all pairs of outcomes: 1 for 0/1 labels."""
    n, y = len(y), np.sort(_centred(y))
    gaps = total(y * (2 * np.arange(n) - n + 1))
    return n * total(y * y) / gaps if gaps else 0.0


def _centred(x: Floats) -> Floats:
    return x - mean_of(x).value
