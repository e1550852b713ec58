"""Hashes by which items and results are recognised again, in any order and without their text.

Ledgers store them, so they must never change.
"""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Array
from nofluke.data.dataset import Sample

SKETCH_SIZE = 2048
# A count has no items to hash. Beyond this size, all counts are one test set.
MOST_POSITIONS = 10_000_000
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,11}")


def mix(x: Array) -> Array:
    """The SplitMix64 finaliser: a shuffle of the 64-bit integers that looks random."""
    x = x + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.asarray(x ^ (x >> np.uint64(31)))


def hashes(texts: Iterable[object]) -> Array:
    encoded = (str(text).encode(errors="surrogatepass") for text in texts)
    return np.frombuffer(b"".join(blake2b(e, digest_size=8).digest() for e in encoded), "<u8")


def keys(ids: Sequence[str] | int) -> Array:
    """A number for each id, or for each of so many positions. A whole number is its own key."""
    if isinstance(ids, int):
        return np.arange(min(ids, MOST_POSITIONS), dtype=np.uint64)
    ids = list(ids)
    whole = np.array([_WHOLE_NUMBER.fullmatch(name) is not None for name in ids], dtype=bool)
    found = np.empty(len(ids), dtype=np.uint64)
    names = np.array(ids, dtype=object)
    found[whole], found[~whole] = names[whole].astype(np.uint64), hashes(names[~whole])
    return found


class Sketch(NamedTuple):
    """Enough of a set of items to tell how far another overlaps it: its smallest hashes.

    Attributes:
        items: How many items there are.
        numbered: Whether the ids are only numbers, which unrelated test sets share.
        smallest: The smallest hashes of the ids, rising.
    """

    items: int
    numbered: bool
    smallest: Array

    @classmethod
    def of(cls, keys: Array, items: int) -> "Sketch":
        return cls(items, bool(keys.max() < 10**12), np.unique(mix(keys))[:SKETCH_SIZE])

    def likeness(self, other: "Sketch", *, growing: bool) -> float:
        """The share of items that the two have in common, or 0 if they are different test sets.

        They are the same if half of the smaller one is in the larger. Numbers prove less, so for
        them it takes nine tenths of the larger, unless the file is still `growing`.
        """
        full = [s.smallest[-1] for s in (self, other) if len(s.smallest) == SKETCH_SIZE]
        ours, theirs = (
            s.smallest[s.smallest <= min(full, default=2**64 - 1)] for s in (self, other)
        )
        shared = len(np.intersect1d(ours, theirs))
        smaller, larger = sorted((len(ours), len(theirs)))
        strict = self.numbered and other.numbered and not growing
        return shared / larger if shared >= (0.9 * larger if strict else smaller / 2) else 0.0


def row_hashes(sample: Sample, item_keys: Array) -> Array:
    """A hash of all that each row says. Their sum identifies the results, whatever their order."""
    if sample.summary is not None:
        return hashes([(sample.summary.mean, sample.summary.sd, sample.summary.n)])
    columns = [sample.values[role] for role in sorted(sample.values)]
    if sample.count is not None:
        columns.append(sample.per_row(sample.count))
    parts = [_cells(part) for column in columns for part in column.reshape(sample.rows, -1).T]
    for role in ("cluster", "task", "run", "fold"):
        if (groups := getattr(sample, role)) is not None:
            labels = mix(hashes(groups.names) ^ hashes([role]))[groups.codes]
            parts.append(sample.per_row(labels) if role in ("cluster", "task") else labels)
    found = mix(sample.per_row(item_keys[: sample.size]))
    for part in parts:
        found = mix(found ^ part)
    return found


def _cells(column: Array) -> Array:
    if column.dtype.kind not in "biuf":
        return hashes(column.tolist())
    numbers = column.astype(np.float64) + 0.0
    return np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
