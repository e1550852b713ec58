"""nofluke simulate"""

from typing import Annotated, Any, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import parse_input
from nofluke.cli.output import Output, emit
from nofluke.cli.scheduler import Scheduler, executor
from nofluke.results.base import Result
from nofluke.results.simulation import DEMONSTRATIONS


def simulate(
    what: str,
    /,
    *,
    n: Annotated[list[str] | None, Parameter(name=["--n", "-n"], consume_multiple=True)] = None,
    statistic: str | None = None,
    true_value: float | None = None,
    population: str | None = None,
    effect: float | None = None,
    level: float = 0.95,
    resamples: int = 10_000,
    rng: int = 0,
    data: str | None = None,
    score: str | None = None,
    missing: Literal["error", "drop", "zero"] | None = None,
    scheduler: Scheduler | None = None,
    output: Output | None = None,
) -> None:
    """How far from the truth does a statistic fall? Or run a ready demonstration.

    Example: nofluke simulate exponential --statistic median --n 10,100,1000

    Args:
        what: A population: die, coin, normal(50,10), exponential and so on, or your own values
            in a file. Or a demonstration: large-numbers, central-limit, variance, coverage,
            errors or p-hacking.
        n: The size of a sample, or several sizes such as 10,100. Default 30.
        statistic: mean (the default), median, variance, sd, variance_n, sd_n, min, max, range,
            iqr, or a percentile such as p95.
        true_value: What the statistic is meant to estimate, if not its value in the population.
        population: For a demonstration, a population in place of its own.
        effect: For errors, the true effect in standard deviations. Default 0.5.
        level: The confidence level. Default 0.95.
        resamples: The number of samples. Default 10000.
        rng: Their seed. Default 0.
        data: A table in which the population names a column or a model.
        score: The column to take from a file.
        missing: What to do with a missing value.
    """
    ready = what in DEMONSTRATIONS and data is None
    sampled = {"statistic": statistic, "true_value": true_value, "score": score, "missing": missing}
    shown = {"population": population and parse_input(population), "effect": effect}
    own, foreign = (shown, sampled) if ready else (sampled, shown)
    if unused := [name for name, value in foreign.items() if value is not None]:
        which = "a population" if ready else "a demonstration"
        raise nf.InputError(f"`{unused[0]}=` goes with {which}, not with {what}.")
    options: dict[str, Any] = {**own, "n": n and _sizes(n), "data": data}
    options = {name: value for name, value in options.items() if value is not None}
    verb: Any = nf.demonstrate if ready else nf.simulate
    given = what if ready else parse_input(what)
    with executor(scheduler) as workers:
        result: Result = verb(
            given, level=level, resamples=resamples, rng=rng, executor=workers, **options
        )
    emit(result, output, (what, data, population))


def _sizes(words: list[str]) -> int | list[int]:
    try:
        sizes = [int(part) for word in words for part in word.split(",")]
    except ValueError:
        raise nf.InputError(
            f"`n=` got {' '.join(words)}, but takes sizes such as 10,100."
        ) from None
    return sizes if len(sizes) > 1 else sizes[0]
