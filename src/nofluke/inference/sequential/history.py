"""What a sequential result says of its past and future. Only this depends on the items' order."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from nofluke.arrays import Array, Ints
from nofluke.inference.evidence import LOWER, UPPER
from nofluke.inference.sensitivity import POWER
from nofluke.inference.sequential.method import streams, subject
from nofluke.inference.sequential.sequence import Looks, Stream, anytime
from nofluke.inference.student import critical
from nofluke.inference.study import Study
from nofluke.results.comparison import Comparison, Sensitivity
from nofluke.results.estimate import Estimate
from nofluke.results.sequential import Path

CHECKPOINTS = 100


def with_history(study: Study, result: Estimate | Comparison) -> Estimate | Comparison:
    """The result with its path, and with when it was settled or what more it needs."""
    assert result.sequential is not None
    options, found = study.options, subject(study, streams(study))
    sides = {"two-sided": (LOWER, UPPER), "greater": (LOWER,), "less": (UPPER,)}[
        options.alternative
    ]
    tail = (1 - options.level) / len(sides)
    section = result.sequential
    if all(stream.count is None for stream in found):
        section = replace(section, path=partial(_path, found, tail, sides))
    if isinstance(result, Comparison):
        if result.verdict == "inconclusive":
            result = replace(result, sensitivity=_sensitivity(result, found, tail, sides))
        elif section.path is not None:
            section = replace(section, settled_after=_settled(result, found, tail))
    return replace(result, sequential=section)


def _checkpoints(found: Sequence[Stream]) -> Ints:
    total = sum(len(stream.x) for stream in found)
    return np.unique(np.geomspace(2 * len(found), total, CHECKPOINTS).round().astype(np.int64))


def _path(found: Sequence[Stream], tail: float, sides: Sequence[int]) -> Path:
    n = _checkpoints(found)
    looks = Looks.at(found, n)
    low, high = (
        looks.bound(tail, side) if side in sides else np.full(len(n), limit)
        for side, limit in zip((LOWER, UPPER), looks.limits, strict=True)
    )
    return Path(n, looks.value(), low, high)


def _settled(result: Comparison, found: Sequence[Stream], tail: float) -> int:
    """The item after which the verdict was reached, and then stood at every checkpoint."""
    claims = [(0.0, LOWER if result.difference.low > 0 else UPPER)]
    if result.verdict == "equivalent" and result.margin:
        claims = [(-result.margin, LOWER), (result.margin, UPPER)]

    def holds(n: Ints) -> Array:
        looks = Looks.at(found, n)
        return np.asarray(np.all([looks.excludes(null, tail, side) for null, side in claims], 0))

    n = _checkpoints(found)
    while len(lapses := np.flatnonzero(~holds(n)[:-1])):
        before, after = n[lapses[-1] : lapses[-1] + 2]
        if after - before == 1:
            return int(after)
        n = np.unique(np.linspace(before, after, CHECKPOINTS // 2).round().astype(np.int64))
    return int(n[0])


def _sensitivity(
    result: Comparison, found: Sequence[Stream], tail: float, sides: Sequence[int]
) -> Sensitivity:
    """A gap shows when it clears the interval's reach by as much as luck may take from it."""
    gap, evidence = result.difference, anytime(*found)
    reach = max(gap.value - gap.low if side == LOWER else gap.high - gap.value for side in sides)
    detectable = reach + critical(1 - POWER) * gap.se
    tested = gap.value != 0 and (LOWER if gap.value > 0 else UPPER) in sides
    growth = evidence.growth(tail, POWER) if tested else None
    return Sensitivity(
        power=POWER,
        detectable=detectable if detectable <= evidence.limits[1] else None,
        needed=math.ceil(growth * 2 / (1 / result.old.n + 1 / result.new.n)) if growth else None,
    )
