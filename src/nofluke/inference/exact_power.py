"""Power without the normal approximation: noncentral t, and enumeration of paired 0/1 tables."""

import math
from typing import Any

import numpy as np
from scipy import special

from nofluke.arrays import Floats, dot
from nofluke.inference import student
from nofluke.inference.power import Test
from nofluke.inference.proportion import paired_variance

# With more expected disagreements, the approximation is within a fraction of a point.
_MOST_ENUMERATED = 1000


def power(test: Test, effect: float, n: float) -> float:
    """The chance that `test` rejects."""
    if _is_enumerated(test, effect, n):
        return min(float(_rejections(test, effect, int(n))[1].sum()), 1.0)
    se, df = test.spread(effect, n)
    if df < math.inf:
        exact = special.nctdtr(df, (test.null - effect) / se, -student.critical(test.tail, df))
        # SciPy's series fails far out, where the approximation is 0 or 1 to every digit.
        if math.isfinite(exact):
            return float(exact)
    return student.upper_tail(-test.probit(effect, n))


def exaggeration(test: Test, effect: float, n: int) -> float | None:
    """The mean size of a significant difference over the true one (Gelman and Carlin 2014)."""
    if _is_enumerated(test, effect, n):
        gains, chances = _rejections(test, effect, n)
        return float(dot(gains, chances) / chances.sum() / effect) if chances.sum() > 0 else None
    z, se = test.probit(effect, n), test.spread(effect, n)[0]
    mills = math.sqrt(2 / math.pi) / special.erfcx(-z / math.sqrt(2))
    return float(1 + se * mills / effect)


def _is_enumerated(test: Test, effect: float, n: float) -> bool:
    changed = test.noise.disagreement
    return changed is not None and n * max(changed, abs(effect)) <= _MOST_ENUMERATED


def _rejections(test: Test, effect: float, n: int) -> tuple[Floats, Floats]:
    """The observed difference and the probability of each table that rejects."""
    changed = max(test.noise.disagreement or 0, abs(effect))
    up, down = (changed + effect) / 2, (changed - effect) / 2
    wins, losses = _likely(n, up)[:, None], _likely(n, down)[None, :]
    same = np.maximum(n - wins - losses, 0)
    log_chance: Any = special.gammaln(n + 1) + sum(
        special.xlogy(count, share) - special.gammaln(count + 1)
        for count, share in ((wins, up), (losses, down), (same, 1 - changed))
    )
    if test.exact:
        p = special.betainc(np.maximum(wins, 1), losses + 1, 0.5)
        rejects = (wins > 0) & (p < test.tail)
    else:
        hurdle = student.critical(test.tail) * np.sqrt(
            n * paired_variance(wins / n, losses / n, test.null)
        )
        rejects = wins - losses - n * test.null - test.continuity > hurdle
    rejects &= wins + losses <= n
    return ((wins - losses) / n)[rejects], np.exp(log_chance[rejects])


def _likely(n: int, share: float) -> Floats:
    reach = 7 * math.sqrt(n * share) + 7
    return np.arange(max(int(n * share - reach), 0), min(int(n * share + reach), n) + 1.0)
