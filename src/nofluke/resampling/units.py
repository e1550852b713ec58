"""The things that are resampled, in an order that the order of the rows cannot change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes, tally

# A class that so many clusters hold is lost from fewer than one resample in 10⁸.
_SAFE_CLUSTERS = 20


@dataclass(frozen=True)
class Units:
    """Cells of equal items, or clusters.

    Attributes:
        statistics: Each statistic, with the cells as its items.
        count: How many units each cell holds.
        strata: Each cell's stratum, rising from 0.
        foreign: Whether a statistic calls users' code.
        symmetric: Whether swapping the two statistics gives the same data in another order.
    """

    statistics: tuple[Statistic, ...]
    count: Ints
    strata: Ints
    foreign: bool = False
    symmetric: bool = False

    @property
    def n(self) -> int:
        return int(self.count.sum())

    def values(self) -> Floats:
        return np.array([statistic.value(self.count) for statistic in self.statistics])

    def influence(self) -> Floats:
        """The jackknife's effect of one unit of each cell (a row) on each statistic (a column).

        Σ count·effect² is the jackknife variance. Effects are centred within strata, and a unit
        without which the statistic is undefined has none.
        """
        effects = []
        if self.foreign:
            self.values()  # A function that fails on the data as given says so here.
        for statistic in self.statistics:
            left = statistic.leave_out(None, self.count)
            defined = np.isfinite(left)
            if not defined.all():
                left = np.where(defined, left, left[defined].mean() if defined.any() else 0.0)
            effects.append(self._centred(left[0] - left))
        return np.stack(effects).T

    def _centred(self, effect: Floats) -> Floats:
        if not self.strata[-1]:
            mean = (self.count * effect).sum() / self.n
            return np.asarray((effect - mean) * np.sqrt(1 - 1 / self.n))
        sizes = np.bincount(self.strata, self.count)
        means = np.bincount(self.strata, self.count * effect) / sizes
        return np.asarray((effect - means[self.strata]) * np.sqrt(1 - 1 / sizes)[self.strata])


def arrange(
    statistics: Statistic | Sequence[Statistic],
    *,
    cluster: Ints | None = None,
    strata: Ints | None = None,
    count: Ints | None = None,
) -> Units:
    """Tally and sort the items of statistics that share them. See `bootstrap.resample`."""
    given = (statistics,) if isinstance(statistics, Statistic) else tuple(statistics)
    size = given[0].size
    classes = [own for statistic in given if (own := statistic.strata) is not None]
    fixed = [key for key in (strata, cluster) if key is not None]
    codes = [cell_codes(statistic.keys or [np.arange(size)], size) for statistic in given]
    if cluster is None:
        fixed += classes

    def sorted_by(codes: list[Ints]) -> tuple[Ints, Ints]:
        keys = [*fixed, *codes]
        members, counts = tally(keys[0] if len(keys) == 1 else cell_codes(keys, size), count)
        return (members, counts) if count is None else (members[counts > 0], counts[counts > 0])

    members, counts = sorted_by(codes)
    order = 1
    if len(given) == 2:
        # Which model leads the sort depends on the data alone, so that a swap mirrors the draws.
        swapped = sorted_by(codes[::-1])
        order = precedence(
            _traits(given, codes, members, counts), _traits(given[::-1], codes[::-1], *swapped)
        )
        members, counts = swapped if order > 0 else (members, counts)
    taken = tuple(statistic.take(members) for statistic in given)
    foreign = any(statistic.foreign for statistic in given)
    if cluster is None:
        homes = cell_codes([key[members] for key in fixed], len(members))
        return Units(taken, counts, homes, foreign, symmetric=order == 0)
    homes = _cluster_strata(cluster, strata, classes)
    place = np.argsort(np.argsort(homes, kind="stable"))
    clusters = tuple(statistic.clustered(place[cluster[members]], counts) for statistic in taken)
    return Units(clusters, np.ones(len(homes), dtype=np.int64), np.sort(homes), foreign)


def precedence(first: Iterable[Array], second: Iterable[Array]) -> int:
    """−1, 0 or 1 as the first arrays come before, equal or follow the second, like words."""
    for a, b in zip(first, second, strict=False):
        if a.shape != b.shape:
            return -1 if a.shape < b.shape else 1
        if len(differing := np.flatnonzero(a != b)):
            return -1 if a.flat[differing[0]] < b.flat[differing[0]] else 1
    return 0


def _traits(
    statistics: Sequence[Statistic], codes: list[Ints], members: Ints, counts: Ints
) -> Iterator[Array]:
    """All that tells one arrangement from another, the cheapest first."""
    yield counts
    yield from (code[members] for code in codes)
    for statistic in statistics:
        taken = statistic.take(members)
        yield from taken.keys
        yield np.nan_to_num([taken.value(counts)])


def _cluster_strata(cluster: Ints, strata: Ints | None, classes: list[Ints]) -> Ints:
    """Each cluster's stratum: the user's, split by whether it holds a class that few others do."""
    clusters = int(cluster.max()) + 1
    keys: list[Array] = []
    if strata is not None:
        keys.append(np.zeros(clusters, dtype=np.intp))
        keys[0][cluster] = strata
        if not np.array_equal(keys[0][cluster], strata):
            raise InputError(
                "A cluster spans several strata, so it cannot be drawn whole within one. "
                "Give `strata=` one value for each cluster, or leave it out."
            )
    for labels in classes[:1]:
        label = cell_codes([labels], len(labels))
        members, _ = tally(cell_codes([label, cluster], len(labels)))
        holders = np.bincount(label[members])
        if holders.min() < min(_SAFE_CLUSTERS, clusters / 2):
            keys.append(np.isin(np.arange(clusters), cluster[label == holders.argmin()]))
    return cell_codes(keys, clusters)
