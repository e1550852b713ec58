"""The score of the model that was picked for having the highest one.

The contenders are the models that could have been picked: those that nothing is shown to beat.
With one contender nothing changes. Allowing only for plausible picks follows the idea of locally
simultaneous inference (Zrnic and Fithian 2024).
"""

import math
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.inference.evidence import Evidence, Rescaled, Widest
from nofluke.inference.proportion import UNIT, clopper_pearson
from nofluke.inference.ranking.max_t import Errors, Largest


@dataclass(frozen=True, kw_only=True)
class Picked(Evidence):
    """On the side that luck `flatters`, a bound that holds for all contenders at once.

    The other bound stays: being picked only makes it less likely that a score is too modest.
    """

    inner: Evidence
    guarded: Evidence
    largest: Largest
    flatters: int

    def bound(self, tail: float, side: int) -> float:
        if side == self.flatters:
            return self.inner.bound(tail, side)
        return self.guarded.bound(self.largest.allow(tail), side)


def picked(
    inner: Evidence, gains: Floats, contenders: Ints, errors: Errors, sign: int, units: float
) -> Evidence:
    """The evidence `inner` on the first contender, corrected. `gains` is `sign` × each score.

    `units` is the number of independent units, which a score of 0% or 100% does not tell.
    """
    if len(contenders) == 1:
        return inner
    draws, sds = errors.draws[contenders], np.sqrt(errors.definite.diagonal()[contenders])
    largest = np.sort(np.max([errors.studentized(z) for z in draws / sds[:, None]], axis=0))
    value = inner.value - sign * _flattery(gains[contenders], draws.astype(float) * errors.unit)
    return Picked(
        value=min(max(value, inner.limits[0]), inner.limits[1]),
        se=inner.se,
        method=inner.method.plus(
            f", corrected for the pick among {len(contenders):,}", "zrnic2024"
        ),
        limits=inner.limits,
        df=inner.df,
        inner=inner,
        guarded=_exact_in_the_tail(inner, units),
        largest=Largest(
            largest if errors.simulated else largest[:0], len(contenders), 1, errors.law_df
        ),
        flatters=sign,
    )


def _flattery(gains: Floats, draws: Floats) -> float:
    """The mean error of whichever model comes first, in simulated repeats of the evaluation.

    Observed gaps overstate the true ones, so they are first shrunk to the spread that luck leaves.
    """
    spread, luck = float(np.var(gains, ddof=1)), float(np.var(draws, axis=0, ddof=1).mean())
    kept = math.sqrt(1 - luck / spread) if spread > luck else 0.0
    first = (kept * (gains - gains[0])[:, None] + draws).argmax(axis=0)
    return max(float((draws[first, np.arange(len(first))] - draws.mean(axis=0)).mean()), 0.0)


def _exact_in_the_tail(inner: Evidence, units: float) -> Evidence:
    """For a share, also the exact binomial bound: far out, a score bound on rare hits is bold."""
    if inner.limits != UNIT:
        return inner
    share = inner.value
    n = math.ceil(share * (1 - share) / inner.se**2 - 1e-6 if inner.se else units)
    if not 0 < n < 1e6:
        return inner
    exact = clopper_pearson(round(share * n), n)
    # Rounding to whole counts must not move the estimate.
    moved = Rescaled(
        value=share, se=0, method=exact.method, inner=exact, origin=share - exact.value, scale=1
    )
    return Widest(value=share, se=inner.se, method=inner.method, parts=(inner, moved))
