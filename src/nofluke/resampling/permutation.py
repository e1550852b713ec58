"""The null distribution of a permutation test: every way to relabel the units, or random ones.

Equal units form a cell, and a relabelling is how many units of each cell it picks: pairs to swap,
or members of the first sample.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError
from nofluke.resampling.bootstrap import FOREIGN_CHUNK
from nofluke.resampling.chunks import run_chunks
from nofluke.resampling.multinomial import ITEMS_PER_BINOMIAL, WORTH_A_KERNEL, random_state
from nofluke.resampling.statistic import WORKING_SIZE

if TYPE_CHECKING:
    from concurrent.futures import Executor

# Relabellings are listed in full while they take up no more than so many numbers.
_MOST_LISTED = 1 << 20
# The kernel's tables take 256 steps to make, so a chunk should use them several times as often.
_COINS_AT_ONCE = 1000
# NumPy's hypergeometric generator takes no more.
_MOST_UNITS = 10**9 - 1


class Outcomes(NamedTuple):
    """The statistic on relabellings: all of them, with their chances, or else random ones."""

    values: Floats
    chances: Floats | None = None


@dataclass(frozen=True)
class Relabelling:
    """How units are picked.

    Attributes:
        count: The number of units in each cell.
        taken: How many are picked in all. With None, a coin decides for each.
        resamples: How many relabellings to draw, where there are too many to list.
        seed: Their seed.
        executor: Where to run.
    """

    count: Ints
    taken: int | None
    resamples: int
    seed: int
    executor: Executor | None

    def sums(self, values: Floats) -> Outcomes:
        """The sum over the picked units, given each cell's value (with `taken`, a row of them)."""
        if self._most_outcomes() <= max(_MOST_LISTED, self.resamples):
            sums, chances = self._listed(values.reshape(len(values), -1))
            return Outcomes(sums.reshape(-1, *values.shape[1:]), chances)
        many = self.count.sum() * self.resamples > WORTH_A_KERNEL
        if self.taken is None and many and not self._tallied:
            return self._tossed(np.repeat(values, self.count))
        return self._drawn(
            lambda picked: np.einsum("ri,...i->r...", picked, values.T), len(values), False
        )

    def of(self, statistic: Callable[[Ints], Floats], width: int, foreign: bool) -> Outcomes:
        """Any statistic of the rows of picks, for which it holds `width` numbers each."""
        cells = len(self.count)
        most = max(self.resamples, 0 if foreign else 4 * _MOST_LISTED // width)
        if (outcomes := self._most_outcomes()) > most or outcomes * cells > 16 * _MOST_LISTED:
            return self._drawn(statistic, width, foreign)
        picks, chances = self._listed(np.eye(cells, dtype=np.int64))
        values = self._run(
            lambda part, _: statistic(picks[part.start : part.stop]),
            len(picks),
            WORKING_SIZE // width,
            foreign,
        )
        return Outcomes(values, chances)

    @property
    def _tallied(self) -> bool:
        return bool(len(self.count) * ITEMS_PER_BINOMIAL < self.count.sum())

    def _most_outcomes(self) -> float:
        """An upper bound on the number of distinct relabellings."""
        logs = np.log(self.count + 1.0)
        log = float(logs.sum())
        if self.taken is not None:
            n, k = int(self.count.sum()), self.taken
            subsets = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
            log = min(log - float(logs.max()), subsets)
        return round(math.exp(min(log, 100)))

    def _listed(self, rows: Array) -> tuple[Array, Floats]:
        """Σ picks·rows for every relabelling, and its chance, built up a cell at a time."""
        sums, logs = np.zeros((1, rows.shape[1]), dtype=rows.dtype), np.zeros(1)
        picked, rest = np.zeros(1, dtype=np.int64), int(self.count.sum())
        for cell in np.argsort(self.count, kind="stable"):
            size = int(self.count[cell])
            rest -= size
            least, most = np.zeros_like(picked), np.full_like(picked, size)
            if self.taken is not None:
                least = np.maximum(self.taken - picked - rest, 0)
                most = np.minimum(self.taken - picked, size)
            options = most - least + 1
            state = np.repeat(np.arange(len(picked)), options)
            k = np.arange(len(state)) - (np.cumsum(options) - options - least)[state]
            # The log of (size choose k), less a constant.
            steps = np.arange(first := int(least.min()), int(most.max()))
            ways = np.cumulative_sum(np.log((size - steps) / (steps + 1)), include_initial=True)
            sums, logs = sums[state] + k[:, None] * rows[cell], logs[state] + ways[k - first]
            picked = picked[state] + k
        chances = np.exp(logs - logs.max())
        return sums, chances / chances.sum()

    def _tossed(self, values: Floats) -> Outcomes:
        """Sums of the values that a coin picks."""
        eights = np.pad(values, (0, -len(values) % 64)).reshape(-1, 8, 8)

        def job(part: range, rng: np.random.Generator) -> Floats:
            from nofluke.resampling.kernels import coin_sums

            return coin_sums(eights, len(part), random_state(rng))

        return Outcomes(self._run(job, self.resamples, _COINS_AT_ONCE, foreign=False))

    def _drawn(self, statistic: Callable[[Ints], Floats], width: int, foreign: bool) -> Outcomes:
        count, taken, tallied = self.count, self.taken, self._tallied
        if taken is not None and count.sum() > _MOST_UNITS:
            raise InputError("A billion items are too many to permute. Use `compare`.")

        def job(part: range, rng: np.random.Generator) -> Floats:
            shape = len(part), len(count)
            if taken is not None:
                how: Any = "marginals" if tallied else "count"
                return statistic(rng.multivariate_hypergeometric(count, taken, len(part), how))
            if count.max() == 1:
                return statistic(rng.integers(2, size=shape, dtype=bool).astype(np.int32))
            return statistic(rng.binomial(count, 0.5, shape))

        return Outcomes(self._run(job, self.resamples, WORKING_SIZE // width, foreign))

    def _run(
        self,
        job: Callable[[range, np.random.Generator], Floats],
        total: int,
        size: int,
        foreign: bool,
    ) -> Floats:
        size = max(1, min(size, FOREIGN_CHUNK if foreign else total))
        parts = run_chunks(
            job,
            total,
            size,
            rng=self.seed,
            executor=self.executor,
            threads=not foreign,
            label="Permuting",
        )
        return np.concatenate(parts)
