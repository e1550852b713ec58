"""Ranks, and the exact laws of rank statistics given the ties that occurred."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.inference.laws import Discrete, T, tallied

EPSILON = float(np.finfo(float).eps)
# The most cell updates that an exact law may take: a few seconds.
MOST_WORK = 1e9
# R's limit for the exact law of the signed ranks.
FEW_SIGNS = 50


class Ranks(NamedTuple):
    """Each value's rank from 1, averaged within ties, and the size of each group of ties."""

    values: Floats
    ties: Floats

    @property
    def pairs(self) -> float:
        """The number of pairs that are not tied."""
        return float(np.sum(self.ties * (len(self.values) - self.ties))) / 2

    @property
    def squares(self) -> float:
        """The sum of squared deviations from the mean rank."""
        n = len(self.values)
        return float(np.sum(self.ties * (n - self.ties) * (n + self.ties))) / 12


def rounding(*operands: Floats) -> Floats:
    """How far rounding alone can have moved each difference of these operands.

    Values that were stored in single precision, as in a tensor, carry its coarser error.
    """
    parts = []
    for x in operands:
        with np.errstate(over="ignore"):
            single = np.array_equal(x.astype(np.float32), x)
        # Whole numbers and short binary fractions are exact in either precision.
        coarse = single and bool(np.any(x * 64 % 1))
        parts.append(np.abs(x) * (2.0**-24 if coarse else 2 * EPSILON))
    return np.asarray(sum(parts[1:], parts[0]))


def rank(x: Floats, noise: Floats | None = None) -> Ranks:
    """Ranks in which values that differ by no more than their `noise` are tied."""
    order = np.argsort(x)
    rising = x[order]
    slack = np.abs(rising) * (2 * EPSILON) if noise is None else noise[order]
    steps = np.diff(rising, prepend=-np.inf)
    first = np.flatnonzero(steps > slack + np.roll(slack, 1))
    # Close values that run on and on are fine-grained data, not rounding.
    spans = np.maximum.reduceat(rising, first) - rising[first]
    if np.any(spans > 2 * np.maximum.reduceat(slack, first)):
        first = np.flatnonzero(steps)
    ties, ranks = np.diff(first, append=len(x)), np.empty(len(x))
    ranks[order] = np.repeat(first + (ties + 1) / 2, ties)
    return Ranks(ranks, ties.astype(float))


def _whole(ranks: Floats) -> tuple[Ints, float]:
    """Ranks as whole multiples of the largest unit that allows it."""
    doubled = (2 * ranks).astype(np.int64)
    unit = max(int(np.gcd.reduce(doubled)), 1)
    return doubled // unit, unit / 2


def signed_rank_law(ranks: Floats) -> Discrete | None:
    """The law of the sum of the ranks that get a plus sign. None if it is too much work."""
    scores, unit = _whole(ranks)
    total = int(scores.sum())
    if len(scores) * total > MOST_WORK:
        return None
    chances, reached = np.zeros(total + 1), 1
    chances[0] = 1
    for score in np.sort(scores).tolist():
        chances[:reached] /= 2
        chances[score : score + reached] += chances[:reached]
        reached += score
    sums = np.flatnonzero(chances)
    return Discrete(sums * unit, chances[sums], total * unit / 2)


def normal_signed_rank_law(ranks: Floats) -> T:
    return T(centre=float(ranks.sum()) / 2, scale=math.sqrt(np.sum(ranks**2)) / 2, continuity=0.5)


def rank_sum_law(ranks: Ranks, first: int, most_work: float = MOST_WORK) -> Discrete | None:
    """The law of Mann and Whitney's U for `first` of the values. None if it is too much work.

    Subsets are counted by size and sum. The largest tie is added in closed form, so that a long
    sample of mostly one value is cheap.
    """
    total, largest = len(ranks.values), int(ranks.ties.argmax())
    drawn, block = min(first, total - first), int(ranks.ties[largest])
    depth = min(drawn, total - block)
    if (total - block) ** 2 * depth > most_work:
        return _few_among_many(ranks, first, most_work)
    common = ranks.ties[:largest].sum() + (block + 1) / 2
    others = np.sort(ranks.values[ranks.values != common])
    scores, unit = _whole(others - others[0])
    width = int(scores[-depth:].sum()) + 1
    if max(len(scores), 100) * depth * width > most_work:
        return _few_among_many(ranks, first, most_work)
    ways, reached = np.zeros((depth + 1, width)), 1
    ways[0, 0] = 1
    for i, score in enumerate(scores.tolist()):
        rows, span = min(i + 1, depth), min(reached, width - score)
        ways[1 : rows + 1, score : score + span] += ways[:rows, :span]
        reached += score
    fewest = max(drawn - block, 0)
    rest = drawn - np.arange(fewest, depth + 1)
    # Each is in proportion to the number of ways to take the rest from the largest tie.
    logs = np.concatenate(([0], np.cumsum(np.log(rest[:-1] / (block - rest[1:])))))
    row, sums = np.nonzero(ways[fewest:])
    weights = ways[fewest + row, sums] * np.exp(logs - logs.max())[row]
    u = sums * unit + (fewest + row) * others[0] + rest[row] * common - drawn * (drawn + 1) / 2
    pairs = first * (total - first)
    return tallied(u if drawn == first else pairs - u, weights, pairs / 2)


def _few_among_many(ranks: Ranks, first: int, most_work: float) -> Discrete | None:
    """The same law where one sample is far the smaller, exact to about 1e-13.

    The sums of subsets are an elementary symmetric polynomial, which Newton's identities make
    from power sums. Each product of polynomials is one of their Fourier transforms.
    """
    total = len(ranks.values)
    drawn, (scores, unit) = min(first, total - first), _whole(ranks.values)
    width = 1 << (drawn * int(scores.max())).bit_length()
    if drawn * drawn > total or 4 * drawn * width > most_work:
        return None
    powers = [np.fft.rfft(np.bincount(scores * i), width) / total for i in range(1, drawn + 1)]
    subsets = [np.ones(width // 2 + 1, complex)]
    for k in range(1, drawn + 1):
        terms = ((-total) ** -i * subsets[k - 1 - i] * powers[i] for i in range(k))
        subsets.append(np.asarray(sum(terms)) / k)
    ways = np.fft.irfft(subsets[-1])
    u = np.arange(width) * unit - drawn * (drawn + 1) / 2
    pairs = first * (total - first)
    possible = (u >= 0) & (u <= pairs)
    weights = np.maximum(ways[possible], EPSILON * ways.max())
    return tallied(u[possible] if drawn == first else pairs - u[possible], weights, pairs / 2)


def kruskal_wallis(sums: Array, sizes: Sequence[int], ranks: Ranks) -> Array:
    """H from each group's rank sum, along the last axis. Ties are allowed for."""
    n, total = np.array(sizes), len(ranks.values)
    gaps = sums - n * (total + 1) / 2
    return np.asarray((total - 1) * np.sum(gaps * gaps / n, axis=-1) / ranks.squares)


def kruskal_wallis_law(ranks: Ranks, sizes: Sequence[int]) -> Discrete | None:
    """The law of H over all ways to deal the ranks into groups. None if it is too much work.

    A state is the count and the sum in every group but the last, packed into one integer.
    """
    scores, unit = _whole(ranks.values)
    base, top = max(sizes) + 1, int(scores.sum()) + 1
    if len(scores) > 100 or (base * top) ** (len(sizes) - 1) >= 2**63:
        return None
    places = (base * top) ** np.arange(len(sizes) - 1)
    ways: Array = np.ones(1)
    states, work = np.zeros(1, np.int64), 0
    for dealt, score in enumerate(np.sort(scores).tolist()):
        if (work := work + 100 * len(states) * len(sizes)) > MOST_WORK:
            return None
        counts = states[:, None] // places % base
        room = np.column_stack((counts, dealt - counts.sum(axis=1))) < sizes
        source, group = np.nonzero(room)
        moved = states[source] + np.append(places, 0)[group] * (score * base + 1)
        states, position = np.unique(moved, return_inverse=True)
        ways = np.bincount(position, ways[source])
    sums = states[:, None] // places // base % top
    sums = np.column_stack((sums, top - 1 - sums.sum(axis=1))) * unit
    return tallied(kruskal_wallis(sums, sizes, ranks), ways)


def concordance_variance(x: Ranks, y: Ranks) -> float:
    """The variance of S under independence (Kendall 1970), in a form that has no cancellation."""
    n = len(x.values)
    pairs = [2 * x.pairs, 2 * y.pairs]
    triples = [4 * r.squares - untied for r, untied in zip((x, y), pairs, strict=True)]
    return (math.prod(pairs) / 2 + math.prod(triples) / (n - 2)) / (n * (n - 1))


def concordance_law(n: int) -> Discrete | None:
    """The law of S for `n` pairs without ties. None if it is too much work."""
    if n**4 / 8 > MOST_WORK:
        return None
    chances = np.ones(1)
    for size in range(2, n + 1):
        chances = np.convolve(chances, np.full(size, 1 / size))
    return Discrete(2.0 * np.arange(len(chances)) - n * (n - 1) / 2, chances, 0.0)


def shuffled_law(x: Ranks, y: Ranks, *, kendall: bool) -> Discrete | None:
    """The law of S, or of Spearman's rho, over every pairing. None above 9 pairs."""
    n = len(x.values)
    if n > 9:
        return None
    shuffled = np.array(list(itertools.permutations(y.values.tolist()))).T.copy()
    if not kendall:
        scale = math.sqrt(x.squares * y.squares)
        return tallied((x.values - (n + 1) / 2) @ shuffled / scale, centre=0.0)
    pairs = itertools.combinations(range(n), 2)
    terms = (np.sign((x.values[i] - x.values[j]) * (shuffled[i] - shuffled[j])) for i, j in pairs)
    return tallied(np.asarray(sum(terms)), centre=0.0)
