"""Allowances for the kinds of item that a sample happens to lack.

A sample without a miss shows no variance, and one with a single item of some class shows none for
that class. A score test lets about z² unseen items be added (for a proportion, exactly z²), so a
bound is never nearer than they would move the statistic. The constants here were set by simulation;
`python -m calibration metrics` measures the coverage that they give.
"""

import math
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats

# The number of unseen items with which a move is measured: about z² at the usual level.
ITEMS = 4.0
# A class hides the variance of so many items; half as much once it has this size.
_HIDDEN_ITEMS, _SMALL_CLASS = 1.6, 6.0


class Unseen(NamedTuple):
    """What unseen items could do to a statistic, in one direction.

    Attributes:
        move: How far ITEMS of the worst kind would move it.
        room: How far it can move at all.
        variance: The variance that its small classes hide.
        drift: The bias that classes too rare to be seen may give it.
        fewest: The number of items in its smallest class.
    """

    move: float
    room: float
    variance: float = 0.0
    drift: float = 0.0
    fewest: float = math.inf

    def by(self, items: Floats) -> Floats:
        """The move for any number of items: room·items / (items + m), as for a share of m."""
        if self.move <= 0 or self.room <= 0:
            return np.zeros_like(items)
        share = items / ITEMS
        return self.move * share / (1 + (share - 1) * min(self.move / self.room, 0.999))


def among(n: float, gap: float, room: float) -> Unseen:
    """For a statistic like a mean of `n` items, and unseen items that lie `gap` from it."""
    return Unseen(gap * ITEMS / (n + ITEMS), room)


def in_classes(one: Floats, several: Floats, room: float) -> Unseen:
    """From the moves by one item and by ITEMS, with a row per kind and a column per class.

    How fast a move levels off tells on how many items it rests, whatever the metric: in a share
    of m items, one more moves 1 / (m + 1) of the way and four more 4 / (m + 4).
    """
    kind = np.nan_to_num(one).argmax(axis=0), np.arange(one.shape[1])
    step, stride = (np.fmax(moves[kind], 0) for moves in (one, several))
    with np.errstate(all="ignore"):
        sizes = ITEMS * (stride - step) / (ITEMS * step - stride)
    sizes = np.where(ITEMS * step - stride > 1e-12, np.fmax(sizes, 1), np.inf)
    return Unseen(
        move=float(np.nan_to_num(several).max()),
        room=room,
        variance=_HIDDEN_ITEMS * float(step**2 @ (1 / (1 + sizes / _SMALL_CLASS))),
        drift=float(step @ (2 / (sizes + 1) ** 2)),
        fewest=float(sizes.min()),
    )


def within(distance: Floats, room: float) -> Floats:
    """The distance, bent so that it never uses up the room."""
    if room == math.inf:
        return distance
    return room * np.tanh(distance / room) if room > 0 else np.zeros_like(distance)
