"""The moments of a mean, from sums that do not depend on the order of the rows."""

import math
from typing import Any, NamedTuple

import numpy as np

from nofluke.arrays import Floats, Ints

# Up to so many values, sorting is the quickest way to a sum that ignores their order.
_FEW = 2000
_AROUND_ZERO = np.array([0.0, math.ulp(0.0)])
_EPSILON = math.ulp(1.0)


class Moments(NamedTuple):
    """All that an interval needs to know of one model's scores, or of the differences of two.

    Attributes:
        value: The estimate.
        variance: Its variance under the design.
        df: The degrees of freedom of that variance.
        n: The number of items.
        units: How many independent items that would be if each cluster were one: 1 / Σ share².
        skew: The skewness of the estimate.
        spread: The variance of one item.
        magnitude: The items' mean size.
        above: How many of them are positive.
        below: How many are negative.
        moved: The share of the weight that those two kinds hold.
    """

    value: float
    variance: float
    df: float
    n: int
    units: float
    skew: float = 0.0
    spread: float = 0.0
    magnitude: float = 0.0
    above: int = 0
    below: int = 0
    moved: float = 0.0

    @property
    def effective(self) -> float:
        """How many independent, equal items are as precise. It is never more than n."""
        if not self.variance:
            return self.units
        return self.n * min(self.spread / (self.n - 1) / self.variance, 1.0)

    @property
    def size(self) -> float:
        """Σx² / Σ|x|: the typical size of the items that are not 0."""
        return (self.spread + self.value**2) / self.magnitude if self.magnitude else 0.0


def skewness(second: Any, third: Any, units: float, cubes: float, usual: float = 0.0) -> Any:
    """That of an estimate, from the sums of the squared and cubed errors of its `units`.

    It is Fisher's G₁ for a mean. Its distance from the `usual` value loses the share that chance
    gives normal errors, whose square is 6·`cubes`: the sum of the units' cubed shares.
    """
    if units <= 2:
        return 0.0 * third + usual
    spread = second + (second == 0)
    gap = third / spread / spread**0.5 * math.sqrt(units * (units - 1)) / (units - 2) - usual
    kept = 1 - 6 * cubes / (gap * gap + 1e-300)
    return usual + gap * (kept + abs(kept)) / 2


def total(x: Floats) -> float:
    """The sum, the same to the last bit in any order."""
    if len(x) <= _FEW:
        return float(np.add.reduce(np.sort(x)))
    return exact_sum(x, max(float(x.max()), -float(x.min())))


def exact_sum(x: Floats, largest: float) -> float:
    """The sum as whole multiples of a unit about as fine as a float's last digit at `largest`."""
    unit = math.ldexp(1.0, max(math.frexp(largest)[1] - 50, -1000))
    # 4,096 whole numbers of 50 bits cannot overflow, and Python's integers add those sums.
    whole = np.multiply(x, 1 / unit, out=np.empty(len(x), dtype=np.int64), casting="unsafe")
    return float(sum(np.add.reduceat(whole, np.arange(0, len(x), 4096)).tolist())) * unit


def group_sums(codes: Ints, x: Floats) -> Floats:
    """The sum of `x` in each group, the same to the last bit in any row order.

    Values are first rounded to a grid on which every partial sum is exact.
    """
    largest = float(np.abs(x).max()) * int(np.bincount(codes).max())
    grid = math.ldexp(1.0, max(math.frexp(largest)[1] - 52, -1000))
    return np.bincount(codes, np.rint(x / grid)) * grid


def item_means(item: Ints | None, x: Floats) -> Floats:
    """Each item's mean over its rows. An item whose rows agree keeps their value exactly."""
    if item is None:
        return x
    counts = np.bincount(item)
    least = np.full(len(counts), np.inf)
    np.minimum.at(least, item, x)
    means: Floats = least + group_sums(item, x - least[item]) / counts
    return means


def mean_of(x: Floats, count: Ints | None = None) -> Moments:
    """The Moments of independent, equal items, where `x[i]` occurs `count[i]` times."""
    if count is None and len(x) > _FEW:
        x, count = _tallied(x)
    if count is None and len(x) <= _FEW:
        # A sorted sum ignores the order too, and is so short that BLAS keeps it on one thread.
        x, n = np.sort(x), len(x)
        below, positive = x.searchsorted(_AROUND_ZERO).tolist()
        losses, gains = float(np.add.reduce(x[:below])), float(np.add.reduce(x[positive:]))
        value = float(x[0]) if x[0] == x[-1] else (gains + losses) / n
        centred, above, size = x - value, n - positive, gains - losses
        second, third = float(centred.dot(centred)), float(centred.dot(centred * centred))
    else:
        n = len(x) if count is None else int(count.sum())
        least, most = float(x.min()), float(x.max())
        reach = max(most, -least)

        def summed(terms: Floats, largest: float) -> float:
            return exact_sum(terms, largest) if count is None else total(terms * count)

        value = least if least == most else summed(x, reach) / n
        size = summed(np.abs(x), reach) if least < 0 < most else abs(value) * n
        above, below = (
            int(np.count_nonzero(side) if count is None else count[side].sum())
            for side in (x > 0, x < 0)
        )
        centred, reach = x - value, max(value - least, most - value)
        powers = centred * centred
        second = summed(powers, reach**2)
        third = summed(np.multiply(powers, centred, out=powers), reach**3)
    variance, skew = second / n / max(n - 1, 1), skewness(second, third, n, 1 / n**2)
    signs = above, below, (above + below) / n
    return Moments(value, variance, n - 1, n, n, skew, second / n, size / n, *signs)


def _tallied(x: Floats) -> tuple[Floats, Ints | None]:
    """Many scores as a tally, if they are all −1, 0 or 1."""
    if x[0] in (-1, 0, 1):
        count = np.array([np.count_nonzero(x == value) for value in (-1, 0, 1)])
        if count.sum() == len(x):
            return np.flatnonzero(count) - 1.0, count[count > 0]
    return x, None


def differences(old: Floats, new: Floats, size: float) -> Floats:
    """New − old for scores up to `size`, without rounding noise that would pass for variance."""
    d = new - old
    noise = 4 * _EPSILON * size
    least, most = float(d.min()), float(d.max())
    if noise < most - least <= noise * 2**29 and _was_single(old) and _was_single(new):
        noise *= 2**29
    if most - least <= noise:
        middle = (least + most) / 2
        return np.full_like(d, middle if abs(middle) > noise else 0)
    d[np.abs(d) <= noise] = 0
    return d


def _was_single(x: Floats) -> bool:
    """Whether these were float32 fractions, as scores from a tensor are."""
    return bool((x == x.astype(np.float32)).all() and (x != np.rint(x)).any())
