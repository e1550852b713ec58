"""The wealth of a gambler who bets that a mean of scores from 0 to 1 is above m.

A fixed stake u multiplies the wealth by 1 − u + u·x/m at each score x. If the mean is at most m
that is a supermartingale, and so is an average over stakes. By Ville's inequality it then ever
reaches 1/α with chance at most α (Waudby-Smith and Ramdas 2024; Orabona and Jun 2024). No stake
depends on earlier scores, so the wealth does not depend on their order.

Everything here works on many looks at once: arrays have a row for each.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats

# More items and rarer successes call for smaller stakes, down to rates of 1 in 100 million. The
# weights fall slowly, so that the interval is good at any size and best up to tens of thousands.
# The last stake is 0: that share is never lost, so one arm cannot cancel the other's evidence.
STAKES = 0.9 * np.cumprod([1, *[1 / 1.5] * 18, *[1 / 2] * 17, 0])
WEIGHTS = 1 / (1 + (np.arange(len(STAKES)) / 8) ** 2)
WEIGHTS /= WEIGHTS.sum()


class Arm(NamedTuple):
    """Independent scores from 0 to 1: `points[j]` occurs `counts[look, j]` times."""

    points: Floats
    counts: Floats

    def moments(self) -> tuple[Floats, Floats]:
        """The mean, and a rough but positive variance of it."""
        n = self.counts.sum(axis=1)
        mean = self.counts @ self.points / n
        return mean, (np.abs(self.counts @ self.points**2 / n - mean**2) + 1 / n) / n

    def wealth(self, m: Floats) -> tuple[Floats, Floats, Floats]:
        """The log wealth, which is falling and convex in m, and its first two derivatives."""
        m = np.maximum(m, 1e-100)
        won = (self.points / m[:, None])[:, :, None] * STAKES
        factor = won + (1 - STAKES)
        share, counts = won / factor, self.counts[:, None, :]
        logs = (counts @ np.log(factor))[:, 0]
        first, second = (counts @ share)[:, 0], (counts @ (share * (2 - share)))[:, 0]
        top = logs.max(axis=1)
        parts = np.exp(logs - top[:, None]) * WEIGHTS
        total = parts.sum(axis=1)
        slope = (parts * first).sum(axis=1) / total
        curve = (parts * (second + (first - slope[:, None]) ** 2)).sum(axis=1) / total
        return top + np.log(total), -slope / m, curve / m**2


def log_wealth(arms: Sequence[Arm], null: Floats) -> tuple[Floats, Floats]:
    """The log wealth against a mean, or a sum of two, being at most `null`; and its slope.

    Two arms' wealths multiply, however their items interleave. The least product over all pairs of
    means with that sum is at most the product at the true pair, so it keeps the guarantee.
    """
    if len(arms) == 1:
        return arms[0].wealth(null)[:2]
    one, other = arms

    def imbalance(m: Floats) -> tuple[Floats, Floats]:
        f, g = one.wealth(m), other.wealth(null - m)
        return g[1] - f[1], -f[2] - g[2]

    (a, u), (b, v) = one.moments(), other.moments()
    start = a + (null - a - b) * u / (u + v)
    m = _root(imbalance, np.maximum(null - 1, 0), np.minimum(null, 1), start, 1e-5 * np.sqrt(u + v))
    f, g = one.wealth(m), other.wealth(null - m)
    # The slopes agree, unless one mean is held at the end of its range.
    return f[0] + g[0], np.where(abs(m - 0.5) < abs(null - m - 0.5), f[1], g[1])


def lower_bound(arms: Sequence[Arm], tail: float) -> Floats:
    """The null at which the wealth is 1 / `tail`."""
    mean, variance = np.sum([arm.moments() for arm in arms], axis=0)
    threshold = -np.log(tail)

    def excess(null: Floats) -> tuple[Floats, Floats]:
        wealth, slope = log_wealth(arms, null)
        return wealth - threshold, slope

    start = mean - np.sqrt(2 * (threshold + 2 * len(arms)) * variance)
    return _root(excess, np.zeros_like(mean), mean, start, 1e-10 * np.sqrt(variance))


def _root(
    f: Callable[[Floats], tuple[Floats, Floats]],
    low: Floats,
    high: Floats,
    start: Floats,
    tolerance: Floats,
) -> Floats:
    """Where each falling f, given with its slope, is zero: Newton's method inside a bracket."""
    x = np.where((low < start) & (start < high), start, (low + high) / 2)
    for _ in range(100):
        value, slope = f(x)
        low, high = np.where(value > 0, x, low), np.where(value > 0, high, x)
        step = x - value / np.minimum(slope, -1e-200)
        # A step that leaves the bracket stops just short of its end, where the answer often lies.
        inside = np.clip(step, low, high)
        step = np.where(step == inside, step, inside + (x - inside) / 8)
        if (abs(step - x) <= tolerance).all():
            break
        x = step
    return step
