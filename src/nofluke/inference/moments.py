"""A mean with all that inference needs to know of the scores behind it."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.inference.student import satterthwaite

_FEW = 2000


class Mean(NamedTuple):
    """The mean of per-item scores, or of paired differences.

    Attributes:
        value: The mean.
        variance: The unbiased variance of the mean, allowing for clusters.
        df: Its degrees of freedom.
        n: The number of items.
        skew: The skewness of the mean: that of the scores over the root of the effective n.
        least: The smallest score.
        most: The largest score.
        magnitude: For differences, their mean size.
        ends: How many scores are `least` or `most`.
        usual: Whichever of `least`, `most` and (for differences) 0 most scores equal.
        ties: How many scores equal it.
        units: The sample size if every cluster were only one observation: 1 / Σ weight².
        informative: How many clusters, or else items, hold a score other than `usual`.
        quiet: How many do not.
        errors: Each cluster's part of the error. Their squares add up to `variance`.
    """

    value: float
    variance: float
    df: float
    n: int
    skew: float = 0.0
    least: float = -math.inf
    most: float = math.inf
    magnitude: float = math.inf
    ends: int = 0
    usual: float = 0.0
    ties: int = 0
    units: float = math.inf
    informative: float = math.inf
    quiet: float = 0.0
    errors: Floats | None = None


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


def mean_of(x: Floats, count: Ints | None = None, *, differences: bool = False) -> Mean:
    """The Mean of independent scores, where `x[i]` occurs `count[i]` times."""
    if count is None:
        x, count = _tallied(x)
    else:
        x, position = np.unique(x, return_inverse=True)
        count = np.bincount(position, count).astype(np.int64)
    n = len(x) if count is None else int(count.sum())
    # No sum may depend on the order of the rows. Few scores are sorted, and many summed exactly.
    unsorted = count is None and n > _FEW
    least, most = (float(x.min()), float(x.max())) if unsorted else (float(x[0]), float(x[-1]))

    def average(terms: Floats, largest: float) -> float:
        if unsorted:
            return exact_sum(terms, largest) / n
        return float(np.add.reduce(terms if count is None else terms * count)) / n

    size = max(-least, most)
    value = least if least == most else average(x, size)
    reach, centred = max(value - least, most - value), x - value
    powers = centred * centred
    second = average(powers, reach**2)
    powers *= centred
    marks = (x == mark for mark in (least, most, 0.0)[: 2 + differences])
    tied = [int(np.count_nonzero(at) if count is None else count[at].sum()) for at in marks]
    magnitude = average(np.abs(x, out=centred), size) if differences else math.inf
    return _mean(n, (value, second, average(powers, reach**3)), least, most, magnitude, tied)


def exact_sum(x: Floats, largest: float) -> float:
    """The sum as whole multiples of a unit about as fine as a float's last digit at `largest`."""
    unit = math.ldexp(1.0, max(math.frexp(largest)[1] - 50, -1000))
    # 4,096 whole numbers of 50 bits cannot overflow, and Python's integers add those sums.
    whole = np.multiply(x, 1 / unit, out=np.empty(len(x), dtype=np.int64), casting="unsafe")
    return float(sum(np.add.reduceat(whole, np.arange(0, len(x), 4096)).tolist())) * unit


def pooled(sums: Array, *, differences: bool = False) -> Mean:
    """The Mean of independent scores, from rows of `results.sums.SUMS`."""
    sums = sums[sums["n"] > 0]
    n = int(sums["n"].sum())
    shift, second, third = (float(sums[power].sum()) / n for power in ("first", "second", "third"))
    least, most = float(sums["least"].min()), float(sums["most"].max())
    value, spread = float(sums["pivot"][0]) + shift, max(second - shift * shift, 0)
    if most - least <= 1e-12 * abs(value):
        least, most, spread = value, value, 0.0
    tied = [
        n if least == most else int(sums[f"at_{end}"].sum()) * int(sums[end][0] == extreme)
        for end, extreme in (("low", least), ("high", most))
    ]
    tied += [n - int(sums["above"].sum() + sums["below"].sum())] * differences
    third -= shift * (3 * second - 2 * shift * shift)
    magnitude = float(sums["size"].sum()) / n
    return _mean(n, (value, spread, third), least, most, magnitude, tied)


def _mean(
    n: int,
    moments: tuple[float, float, float],
    least: float,
    most: float,
    magnitude: float,
    tied: list[int],
) -> Mean:
    """From the mean and central moments, and how many scores are least, most and perhaps 0."""
    value, second, third = moments
    ties, usual = max(zip(tied, (least, most, 0.0), strict=False))
    # Hazen's factor, since a sample understates its population's skewness.
    skew = (1 + 8.5 / max(n, 30)) * third / second / math.sqrt(second * n) if second else 0.0
    return Mean(
        value=value,
        variance=second / max(n - 1, 1),
        df=n - 1,
        n=n,
        skew=skew,
        least=least,
        most=most,
        magnitude=magnitude,
        ends=min(tied[0] + tied[1], n),
        usual=usual,
        ties=ties,
        units=n,
        informative=n - ties,
        quiet=ties,
    )


def _tallied(x: Floats) -> tuple[Floats, Ints | None]:
    """Few scores in order, and many as a tally if they are all −1, 0 or 1."""
    if len(x) <= _FEW:
        return np.sort(x), None
    if x[0] in (-1, 0, 1):
        count = np.array([np.count_nonzero(x == value) for value in (-1, 0, 1)])
        if count.sum() == len(x):
            return np.flatnonzero(count) - 1.0, count[count > 0]
    return x, None


def clustered(mean: Mean, sizes: Floats, residuals: Floats, informative: int) -> Mean:
    """The same mean when only clusters are independent, from each one's size and residual sum.

    The variance is the bias-reduced sandwich, CR2.
    """
    shares = sizes / mean.n
    errors = residuals / mean.n / np.sqrt(1 - shares)
    variance = float(np.sum(errors * errors))
    return mean._replace(
        variance=variance,
        df=bell_mccaffrey(sizes),
        skew=mean.skew * math.sqrt(max(variance / mean.variance, 1)) if mean.variance else 0.0,
        units=1 / float(np.sum(shares * shares)),
        informative=informative,
        quiet=len(sizes) - informative,
        errors=errors,
    )


def bell_mccaffrey(sizes: Any) -> float:
    """The degrees of freedom of CR2 for a mean over clusters of these sizes.

    Bell and McCaffrey (2002): one less than their number if they are equal, and fewer if not.
    """
    shares = sizes / np.sum(sizes)
    u = shares * shares / (1 - shares)
    return 1 / float(np.sum(shares * shares) + np.sum(u) ** 2 - np.sum(u * u))


def summarise(
    x: Array, count: Ints | None = None, cluster: Ints | None = None, *, differences: bool = False
) -> Mean:
    """The Mean of item scores, which may fall in two or more clusters.

    `x` holds a score per item, a tally's scores, or rows of `results.sums.SUMS`.
    """
    summed = x.dtype.names is not None
    mean = (
        pooled(x, differences=differences) if summed else mean_of(x, count, differences=differences)
    )
    if cluster is None:
        return mean
    if summed:
        residuals = x["first"] + x["n"] * (x["pivot"] - mean.value)
        unusual = (x["least"] != mean.usual) | (x["most"] != mean.usual)
    else:
        residuals, unusual = (x - mean.value) * (1 if count is None else count), x != mean.usual
    sizes = np.bincount(cluster, count).astype(float)
    informative = int(np.count_nonzero(np.bincount(cluster, unusual)))
    return clustered(mean, sizes, group_sums(cluster, residuals), informative)


def equally_weighted(means: Sequence[Mean], clusters: Sequence[Ints] = ()) -> Mean:
    """The plain average of several tasks' means.

    `clusters` numbers each task's clusters across all tasks, since one cluster can span several.
    """
    k = len(means)
    variance = sum(mean.variance for mean in means) / k**2
    df = satterthwaite((mean.variance, mean.df) for mean in means)
    # A task without spread must not lend the others its degrees of freedom.
    df = min(df, satterthwaite((1 / mean.units, mean.df) for mean in means))
    informative = sum(mean.informative for mean in means)
    units = k**2 / sum(1 / mean.units for mean in means)
    if clusters:
        parts = np.concatenate([mean.errors for mean in means if mean.errors is not None])
        errors = np.bincount(np.concatenate(clusters), parts) / k
        variance, df = float(np.sum(errors * errors)), min(df, len(errors) - 1)
        informative, units = min(informative, len(errors)), min(units, len(errors))
    third = sum(mean.skew * mean.variance**1.5 for mean in means) / k**3
    least, most = min(mean.least for mean in means), max(mean.most for mean in means)
    return Mean(
        value=math.fsum(mean.value for mean in means) / k,
        variance=variance,
        df=df,
        n=sum(mean.n for mean in means),
        skew=third / variance**1.5 if variance else 0.0,
        least=least,
        most=most,
        magnitude=sum(mean.magnitude for mean in means) / k,
        usual=max(means, key=lambda mean: mean.ties).usual,
        ties=sum(mean.ties for mean in means),
        units=units,
        informative=informative,
        quiet=sum(mean.quiet for mean in means),
    )
