"""The bootstrap: statistics in, their values on each resample out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.errors import InputError
from nofluke.resampling import rotation
from nofluke.resampling.chunks import fixed_seed, run_chunks
from nofluke.resampling.multinomial import Multinomial
from nofluke.resampling.standard_errors import with_errors
from nofluke.resampling.statistic import WORKING_SIZE, Statistic, Sums
from nofluke.resampling.units import Units, arrange
from nofluke.results.records import Note

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nofluke.options import Seed

MOST_RESAMPLES = 10_000_000
# Users' functions take their chunks in small steps, so that progress shows and work spreads.
FOREIGN_CHUNK = 20
_NUMBERS_PER_CHUNK = 1 << 21
_FEWEST_ROWS = 10
_MOST_ATTEMPTS = 100


@dataclass(frozen=True)
class Resamples:
    """What the bootstrap drew.

    Attributes:
        values: Each statistic on the data.
        draws: A row per resample and a column per statistic. All are finite.
        redrawn: How many resamples were drawn again because a statistic was undefined on them.
    """

    values: Floats
    draws: Floats
    redrawn: int = 0

    @property
    def notes(self) -> tuple[Note, ...]:
        """What the user must be told."""
        if not self.redrawn:
            return ()
        return (Note("resampling.redrawn", redrawn=self.redrawn, resamples=len(self.draws)),)


def resample(
    statistics: Statistic | Sequence[Statistic],
    *,
    cluster: Ints | None = None,
    strata: Ints | None = None,
    count: Ints | None = None,
    effects: Sequence[Floats] = (),
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> Resamples:
    """Bootstrap statistics that share their items.

    The draws are the same for any order of the rows, number of cores and executor, and swapping
    two statistics swaps their columns. Memory does not grow with resamples × items.

    Args:
        statistics: One or several, all on the same items.
        cluster: Each item's cluster, as codes from 0. Clusters are drawn whole.
        strata: Each item's stratum. Strata keep their sizes, as do the statistics' own.
        count: How many identical items each item stands for.
        effects: The items' jackknife effects on each statistic, to draw `with_errors`.
        resamples: How many to draw.
        rng: The seed.
        executor: Where to run.
    """
    given = [statistics] if isinstance(statistics, Statistic) else statistics
    first, seed = given[0], fixed_seed(rng)
    check_resamples(resamples)
    # A quantile can draw its values on plain resamples without drawing the resamples.
    if hasattr(first, "draw") and len(given) == 1 and cluster is strata is None and not effects:
        drawn = first.draw(resamples, np.random.default_rng(seed), count)
        return Resamples(np.array([first.value(count)]), drawn)
    units = arrange(given, cluster, strata, count)
    given = [units.of(each) for each in given]
    if effects:
        given = with_errors(given, effects, units)
    values = np.array([each.value(units.count) for each in given])
    attempt, size = _quickest(given, units, resamples, seed)

    def job(part: range, generator: np.random.Generator) -> tuple[Floats, int]:
        draws = attempt(len(part), generator)
        undefined = first = np.flatnonzero(~np.isfinite(draws).all(axis=1))
        for _ in range(_MOST_ATTEMPTS):
            if not len(undefined):
                return draws, len(first)
            draws[undefined] = attempt(len(undefined), generator)
            undefined = undefined[~np.isfinite(draws[undefined]).all(axis=1)]
        raise InputError(
            "The statistic is undefined on nearly every resample, so these data cannot be "
            "bootstrapped. Keep rare classes in each resample with `strata=`, or add items."
        )

    parts = run_chunks(job, resamples, size, rng=seed, executor=executor, threads=not first.foreign)
    draws = np.concatenate([draws for draws, _ in parts])
    if units.symmetric:
        # These data are their own mirror image, so their resamples must be too.
        draws[1::2] = draws[:-1:2, ::-1]
    return Resamples(values, draws, sum(redrawn for _, redrawn in parts))


def check_resamples(resamples: int) -> int:
    if resamples > MOST_RESAMPLES:
        raise InputError(f"`resamples=` got {resamples:,}, but takes at most {MOST_RESAMPLES:,}.")
    return resamples


def _quickest(
    given: Sequence[Statistic], units: Units, total: int, seed: int
) -> tuple[Callable[[int, np.random.Generator], Floats], int]:
    """A function that draws so many resamples, and how many make a chunk."""
    sums = [each for each in given if isinstance(each, Sums)]
    if not units.strata[-1] and len(sums) == len(given) and rotation.suits(sums, units.count):
        ring = rotation.Ring(sums, units.count, total, np.random.default_rng(seed))
        return ring.draw, ring.chunk
    multinomial = Multinomial(units.count, units.strata, total)
    width = max(multinomial.cost, *(each.width for each in given))
    size = max(1, _NUMBERS_PER_CHUNK // width)
    # Threads that return for every row spend their time waiting for the interpreter's lock.
    rows = max(WORKING_SIZE // width, min(size, _FEWEST_ROWS))

    def attempt(resamples: int, rng: np.random.Generator) -> Floats:
        draws = np.empty((resamples, len(given)))
        for start in range(0, resamples, rows):
            weights = multinomial.draw(min(rows, resamples - start), rng)
            for column, statistic in enumerate(given):
                draws[start : start + rows, column] = statistic.weighted(weights)
        return draws

    return attempt, min(size, FOREIGN_CHUNK) if given[0].foreign else size
