"""The options that the verbs share, checked once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from nofluke.data.dataset import Missing
from nofluke.results.comparison import Alternative
from nofluke.results.errors import InputError, check_choice, check_count, check_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from numpy.random import Generator

    Seed = int | Generator | None

TaskWeights = Literal["size", "equal"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """See `compare` for what each option means. `rng=None` is the same as the default seed, 0."""

    metric: Any = None
    positive: Any = None
    level: float = 0.95
    alternative: Alternative = "two-sided"
    paired: bool | None = None
    margin: float | None = None
    lower_is_better: bool | None = None
    missing: Missing | None = None
    method: str = "auto"
    sigma: float | None = None
    task_weights: TaskWeights = "size"
    test_share: float | None = None
    resamples: int = 10_000
    rng: Seed = 0
    executor: Executor | None = None
    sequential: bool = False
    bounds: tuple[float, float] | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Options:
        """The options among a verb's arguments."""
        return cls(**{name: arguments[name] for name in arguments.keys() & cls.__annotations__})

    def __post_init__(self) -> None:
        check_number("level", self.level, 0, 1)
        check_choice("alternative", self.alternative, ("two-sided", "greater", "less"))
        check_choice("task_weights", self.task_weights, ("size", "equal"))
        object.__setattr__(self, "resamples", check_count("resamples", self.resamples, 1))
        if self.missing is not None:
            check_choice("missing", self.missing, ("error", "drop", "zero"))
        if self.margin is not None and self.margin != 0:
            check_number("margin", self.margin, above=0)
        if self.sigma is not None:
            check_number("sigma", self.sigma, above=0)
        if self.test_share is not None:
            check_number("test_share", self.test_share, 0, 1)
        if self.rng is None:
            object.__setattr__(self, "rng", 0)
        elif not hasattr(self.rng, "bit_generator"):
            object.__setattr__(self, "rng", check_count("rng", self.rng))
        for name in ("paired", "lower_is_better", "sequential"):
            if getattr(self, name) not in (None, True, False):
                raise InputError(f"`{name}=` got {getattr(self, name)!r}, but takes True or False.")
