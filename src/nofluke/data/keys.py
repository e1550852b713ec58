"""Numbering the distinct cells of a column, and finding them in another, for millions of ids."""

import numpy as np
import polars as pl

from nofluke.arrays import Array, Ints

# Below this many cells, the plain join is as quick as anything.
_FEW = 100_000


def as_integers(column: pl.Series) -> pl.Series:
    """Text as integers, which are quicker, if nothing is lost by that: "007" stays text."""
    if not (first := column[0]) or not first.isdecimal():
        return column
    whole = column.cast(pl.Int64, strict=False)
    if whole.has_nulls() or (numbers := whole.to_numpy()).min() < 0:
        return column
    powers = range(1, len(str(numbers.max())))
    digits = len(numbers) + sum(np.count_nonzero(numbers >= 10**power) for power in powers)
    # A sign or a leading zero makes a text longer than its number, and nothing makes it shorter.
    return whole if column.str.len_bytes().to_numpy().sum(dtype=np.int64) == digits else column


def encode(column: pl.Series) -> tuple[Ints, pl.Series]:
    """Each cell's number, and the distinct cells in order of first appearance. None may be null."""
    head = column.head(2000)
    if head.n_unique() == len(head) and _is_distinct(column):
        return np.arange(len(column)), column
    if len(head.rle()) * 50 < len(head):
        runs = column.rle()
        cells = runs.struct.field("value")
        names = cells.unique(maintain_order=True)
        return lookup(cells, names).repeat(runs.struct.field("len").to_numpy()), names
    names = column.unique(maintain_order=True)
    return lookup(column, names), names


def _is_distinct(column: pl.Series) -> bool:
    """Whether no two cells are equal. A clash of hashes may say no by mistake, never yes."""
    if column.dtype.is_integer():
        numbers = column.to_numpy()
        if (numbers[1:] > numbers[:-1]).all():
            return True
    else:
        numbers = column.hash().to_numpy()
    numbers = np.sort(numbers)
    return bool((numbers[1:] != numbers[:-1]).all())


def lookup(column: pl.Series, names: pl.Series) -> Ints:
    """Each cell's place among the distinct `names`, or -1."""
    if len(names) < _FEW:
        return _joined(column, names)
    places = _likely(column, names)
    # Only the cells that were not found at their likely place need the join.
    wrong = names[places] != column
    if wrong.any():
        rest = column.filter(wrong)
        rivals = names.is_in(rest.implode())
        found = _joined(rest, names.filter(rivals))
        places[wrong.to_numpy()] = np.append(rivals.arg_true().cast(pl.Int64).to_numpy(), -1)[found]
    return places


def _joined(column: pl.Series, names: pl.Series) -> Ints:
    places = names.to_frame("key").with_row_index("place")
    joined = column.to_frame("key").join(places, on="key", how="left", maintain_order="left")
    return joined["place"].cast(pl.Int64).fill_null(-1).to_numpy()


def _likely(column: pl.Series, names: pl.Series) -> Array:
    """A guess at each cell's place. Sorting hashes is several times as quick as a hash table."""
    if names.dtype.is_integer():
        known = names.to_numpy()
        if known.min() >= 0 and known.max() < 4 * len(known):
            table = np.zeros(int(known.max()) + 1, dtype=np.int32)
            table[known] = np.arange(len(known), dtype=np.int32)
            return table.take(column.to_numpy().astype(np.int64, copy=False), mode="clip")
    bits = max(len(column), len(names)).bit_length()
    (ours, rows), (theirs, order) = _sorted(column, bits), _sorted(names, bits)
    if not np.array_equal(ours, theirs):
        order = order.take(np.searchsorted(theirs, ours), mode="clip")
    places = np.empty(len(column), dtype=np.int32)
    places[rows] = order
    return places


def _sorted(column: pl.Series, bits: int) -> tuple[Array, Array]:
    """The cells' hashes in order, and their rows, which ride in the low bits through the sort."""
    mask = np.uint64((1 << bits) - 1)
    packed = column.hash().to_numpy() & ~mask
    packed |= np.arange(len(column), dtype=np.uint32)
    packed.sort()
    rows = packed.astype(np.int32) & np.int32(mask)
    packed &= ~mask
    return packed, rows
