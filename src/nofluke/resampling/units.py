"""The things that are resampled, in an order that the order of the rows cannot change."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.errors import InputError
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes, cells_of

# A class that so many clusters hold is lost from fewer than one resample in 10⁸.
_SAFE_CLUSTERS = 20


@dataclass(frozen=True)
class Units:
    """Cells of equal items, or clusters of such cells.

    Attributes:
        members: An item of each cell.
        copies: How many items each cell holds.
        cluster: Each cell's cluster, if clusters are the units.
        strata: The stratum of each cell, or of each cluster, rising from 0.
        symmetric: Whether swapping the two statistics gives the same data in another order.
    """

    members: Ints
    copies: Ints
    cluster: Ints | None
    strata: Ints
    symmetric: bool = False

    @property
    def count(self) -> Ints:
        """How many equal units each cell or cluster stands for."""
        return self.copies if self.cluster is None else np.ones(len(self.strata), dtype=np.int64)

    def of(self, statistic: Statistic) -> Statistic:
        """A statistic of the items as one of the units."""
        cells = statistic.take(self.members)
        return cells if self.cluster is None else cells.clustered(self.cluster, self.copies)


def arrange(
    statistics: Sequence[Statistic], cluster: Ints | None, strata: Ints | None, count: Ints | None
) -> Units:
    """Tally and sort the items of statistics that share them."""
    size, classes = statistics[0].size, statistics[0].strata
    fixed = [key for key in (strata, classes if cluster is None else cluster) if key is not None]
    codes = [cell_codes(statistic.keys, size) for statistic in statistics]

    def cells(codes: list[Ints]) -> tuple[Ints, Ints]:
        members, copies = cells_of([*fixed, *codes], count)
        return members[copies > 0], copies[copies > 0]

    members, copies = cells(codes)
    order = 1
    if len(statistics) == 2:
        # Which model leads the sort depends on the data alone, so that a swap mirrors the draws.
        swapped = cells(codes[::-1])
        order = _precedence(
            _traits(statistics, codes, members, copies),
            _traits(statistics[::-1], codes[::-1], *swapped),
        )
        members, copies = swapped if order > 0 else (members, copies)
    if cluster is None:
        homes = cell_codes([key[members] for key in fixed], len(members))
        return Units(members, copies, None, homes, symmetric=order == 0)
    homes = _cluster_strata(cluster, strata, classes)
    place = np.argsort(np.argsort(homes, kind="stable"))
    return Units(members, copies, place[cluster[members]], np.sort(homes))


def _precedence(first: Iterable[Array], second: Iterable[Array]) -> int:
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


def _cluster_strata(cluster: Ints, strata: Ints | None, classes: Ints | None) -> Ints:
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
    if classes is not None:
        label = cell_codes([classes], len(classes))
        members, _ = cells_of([label, cluster])
        holders = np.bincount(label[members])
        if holders.min() < min(_SAFE_CLUSTERS, clusters / 2):
            keys.append(np.isin(np.arange(clusters), cluster[label == holders.argmin()]))
    return cell_codes(keys, clusters)
