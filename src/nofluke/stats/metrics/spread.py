"""The variance of a statistic from its items' effects, and how far that variance can be trusted."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats, Ints, dot
from nofluke.inference.moments import bell_mccaffrey
from nofluke.inference.student import satterthwaite


class Spread(NamedTuple):
    """The sampling variance of a statistic.

    Attributes:
        variance: The variance, allowing for clusters.
        plain: What it would be if the items were independent.
        df: The degrees of freedom that the clusters leave; infinite without any.
        carriers: The effective number of items that make up the variance, (Σu²)² / Σu⁴.
        units: The same for clusters, and at most `carriers`.
        size: The size of the typical item's cluster.
    """

    variance: float
    plain: float
    df: float
    carriers: float
    units: float
    size: float = 1.0

    @property
    def inflation(self) -> float:
        """The design effect: how many items are worth one independent item.

        Few carriers say little of how alike a cluster's items are, so it is then drawn toward the
        worst case, in which a cluster is one observation.
        """
        doubt = 1 / (1 + self.carriers) ** 2
        seen = self.variance / self.plain if self.plain else 1.0
        return (1 - doubt) * seen + doubt * self.size


def spread(effects: Floats, count: Floats, cluster: Ints | None, falls: Floats | None) -> Spread:
    """The jackknife's Spread. With clusters it is Σ (1 − share)·fall², which for a mean is CR2."""
    n, top = float(count.sum()), float(np.abs(effects).max())
    squares = (effects / (top or 1)) ** 2
    parts = count * squares
    total = float(parts.sum())
    plain = total * top * top * n / (n - 1)
    carriers = total * total / float(dot(parts, squares)) if top else 0.0
    if cluster is None or falls is None:
        return Spread(plain, plain, math.inf, carriers, carriers)
    sizes, shares = (np.bincount(cluster, x).astype(float) for x in (count, parts))
    return Spread(
        variance=float(dot(1 - sizes / n, falls**2)),
        plain=plain,
        df=bell_mccaffrey(sizes),
        carriers=carriers,
        units=min(carriers, total * total / float(dot(shares, shares))) if top else 0.0,
        size=float(dot(sizes, sizes)) / n,
    )


def independent(parts: Sequence[Spread]) -> Spread:
    """The Spread of a sum or difference of independent statistics."""
    if len(parts) == 1:
        return parts[0]

    def effective(numbers: list[float]) -> float:
        pairs = [(part.plain, k) for part, k in zip(parts, numbers, strict=True) if k]
        return satterthwaite(pairs)

    return Spread(
        variance=sum(part.variance for part in parts),
        plain=sum(part.plain for part in parts),
        df=satterthwaite((part.variance, part.df) for part in parts),
        carriers=effective([part.carriers for part in parts]),
        units=effective([part.units for part in parts]),
        size=max(part.size for part in parts),
    )
