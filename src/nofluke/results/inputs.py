"""Inputs for when only a summary of the scores is at hand."""

from dataclasses import dataclass

from nofluke.errors import InputError, check_count, check_number


@dataclass(frozen=True)
class Counts:
    """`correct` items out of `total`. On the command line: `440/500`."""

    correct: int
    total: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "correct", check_count("correct", self.correct))
        object.__setattr__(self, "total", check_count("total", self.total, 1))
        if self.correct > self.total:
            raise InputError(
                f"{self.correct}/{self.total} has more successes than trials. "
                "Give the number correct first, then the total."
            )


@dataclass(frozen=True)
class Summary:
    """The mean and standard deviation (n − 1) of `n` scores.

    On the command line: `mean=50,sd=6,n=10`.
    """

    mean: float
    sd: float
    n: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "mean", check_number("mean", self.mean))
        object.__setattr__(self, "sd", check_number("sd", self.sd, above=0))
        object.__setattr__(self, "n", check_count("n", self.n, 2))
