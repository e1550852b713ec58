"""Sorting items into cells of equal ones."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Array, Ints

# For so few values, a search for each is quicker than counting them all at once.
_FEW = 4


def cell_codes(keys: Iterable[Array], size: int) -> Ints:
    """Number the distinct rows of the key arrays from 0, in rising order.

    Only the order of the values counts, so a shift or a change of scale gives the same codes.
    """
    return _narrow_codes(keys, size).astype(np.intp, copy=False)


def cells_of(keys: Sequence[Array], count: Ints | None = None) -> tuple[Ints, Ints]:
    """The `tally` of the distinct rows of the key arrays, in rising order."""
    return tally(_narrow_codes(keys, len(keys[0])), count)


def _narrow_codes(keys: Iterable[Array], size: int) -> Ints:
    codes: Ints = np.zeros(size, dtype=np.uint8)
    cells = 1
    for column in (column for key in keys for column in key.reshape(size, -1).T):
        if cells == size:
            break
        ranks, levels = _ranks(column)
        if cells > 1:
            kind: Any = np.uint8 if cells * levels < 256 else np.intp
            ranks, levels = _ranks(codes.astype(kind, copy=False) * levels + ranks)
        codes, cells = ranks, levels
    return codes


def tally(codes: Ints, count: Ints | None = None) -> tuple[Ints, Ints]:
    """One item of each cell, and how many items the cell holds."""
    if count is None and len(codes) > 2000 and (top := int(codes.max())) < _FEW:
        cells = [codes == code for code in range(top + 1)]
        found = [(cell.argmax(), np.count_nonzero(cell)) for cell in cells]
        return tuple(np.array(found).T.copy())
    counts = np.bincount(codes, count).astype(np.int64, copy=False)
    members = np.empty(len(counts), dtype=np.intp)
    members[codes] = np.arange(len(codes))
    return members, counts


def _ranks(column: Array) -> tuple[Ints, int]:
    """Each value's place among the distinct values, and how many those are."""
    if (small := _small_integers(column)) is not None:
        if (top := int(small.max())) < _FEW and all((small == k).any() for k in range(1, top)):
            return small, top + 1
        places = np.cumsum(np.bincount(small) > 0) - 1
        return small if places[-1] + 1 == len(places) else places[small], int(places[-1]) + 1
    order = np.argsort(column)
    rising, ranks = column[order], np.empty(len(column), dtype=np.intp)
    places = np.cumulative_sum(rising[1:] != rising[:-1], dtype=np.intp, include_initial=True)
    ranks[order] = places
    return ranks, int(places[-1]) + 1


def _small_integers(column: Array) -> Ints | None:
    """The column less its minimum, if that can be counted and so need not be sorted."""
    if column.dtype.kind not in "biuf" or not float(column[-1]).is_integer():
        return None
    least, most = column.min().item(), column.max().item()
    if not (most - least <= 4 * len(column) and abs(least) < 2**53):
        return None
    if column.itemsize == 1 and least == 0:
        return column.view(np.uint8)
    whole = column.astype(np.intp, copy=False)
    if column.dtype.kind == "f" and not np.array_equal(whole, column):
        return None
    return whole - int(least) if least else whole
