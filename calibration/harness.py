"""A row of the calibration table, and how it is measured."""

import math
import pkgutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np

import calibration


@dataclass(frozen=True)
class Row:
    """One rate and its limits.

    Attributes:
        name: The design and setting.
        trial: Simulates one study from a generator and says whether the event happened: the
            interval covered, or the test rejected. With `exact`, it takes nothing and returns the
            rate itself.
        floor: The least acceptable rate.
        ceiling: The greatest acceptable rate.
        trials: The number of studies in a full run.
        quick: The number of studies in the test suite; 0 leaves the row out of it.
        peer: The name and the trial of the usual method, run on the same studies.
    """

    name: str
    trial: Callable
    floor: float = 0.0
    ceiling: float = 1.0
    trials: int = 2000
    quick: int = 0
    exact: bool = False
    peer: tuple[str, Callable] | None = None

    def measure(self, trials, trial=None, seed=0):
        trial = trial or self.trial
        if self.exact:
            return trial()
        key = zlib.crc32(self.name.encode())
        return np.mean([trial(np.random.default_rng([key, seed, i])) for i in range(trials)])

    def passes(self, rate, trials):
        """Whether the rate is within its limits, give or take two Monte Carlo standard errors."""

        def slack(limit):
            return 0 if self.exact else 2 * math.sqrt(limit * (1 - limit) / trials)

        return self.floor - slack(self.floor) <= rate <= self.ceiling + slack(self.ceiling)


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def rows(topics=()):
    """Every (topic, row), or those of the named modules."""
    for topic in topics or [module.name for module in pkgutil.iter_modules(calibration.__path__)]:
        if not topic.startswith("_"):
            for row in getattr(import_module(f"calibration.{topic}"), "ROWS", ()):
                yield topic, row
