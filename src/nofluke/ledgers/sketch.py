"""Enough of a test set to know it again, or a part of it, without its ids."""

from typing import NamedTuple

import numpy as np

from nofluke.arrays import Array
from nofluke.data.dataset import Dataset
from nofluke.ledgers.identity import hashes, mix

SKETCH_SIZE = 2048
# The size of a test set that is known only by a score for each run or fold.
UNKNOWN = 1


class Sketch(NamedTuple):
    """A set's smallest hashes, which tell how far another overlaps it (Broder's min-hash).

    Attributes:
        items: How many items there are.
        numbered: Whether the ids are only numbers, which unrelated test sets share.
        smallest: The smallest hashes of the ids, rising. Empty if there are no ids.
    """

    items: int
    numbered: bool
    smallest: Array

    @classmethod
    def of(cls, keys: Array, items: int) -> "Sketch":
        mixed = np.sort(mix(keys))
        distinct = mixed[np.append(True, mixed[1:] != mixed[:-1])]
        return cls(items, bool(keys.max() < 10**12), distinct[:SKETCH_SIZE])

    @classmethod
    def of_size(cls, items: int) -> "Sketch":
        return cls(items, numbered=True, smallest=np.empty(0, np.uint64))

    @classmethod
    def of_data(cls, data: Dataset, keys: list[Array]) -> "Sketch":
        first, size = data.samples[0], max(sample.n for sample in data.samples)
        if data.unit != "item":
            # Seeds and folds are numbered at will, and say nothing of what was scored.
            tasks = first.task.names if first.task else ()
            return cls.of(hashes(tasks), len(tasks)) if len(tasks) > 1 else cls.of_size(UNKNOWN)
        if any(sample.ids is None for sample in data.samples):
            return cls.of_size(size)
        return cls.of(keys[0] if data.paired else np.concatenate(keys), size)

    @property
    def has_ids(self) -> bool:
        return len(self.smallest) > 0

    def overlap(self, other: "Sketch") -> float:
        """The share of the larger set that is in both; 0 unless it holds half of the smaller."""
        full = [s.smallest[-1] for s in (self, other) if len(s.smallest) == SKETCH_SIZE]
        ours, theirs = (
            s.smallest[s.smallest <= min(full, default=2**64 - 1)] for s in (self, other)
        )
        shared = len(np.intersect1d(ours, theirs))
        smaller, larger = sorted((len(ours), len(theirs)))
        return shared / larger if shared >= smaller / 2 else 0.0

    def joined(self, other: "Sketch") -> "Sketch":
        """The test set, now that `other` is known to be of it too."""
        smallest = np.union1d(self.smallest, other.smallest)[:SKETCH_SIZE]
        return Sketch(max(self.items, other.items), self.numbered and other.numbered, smallest)
