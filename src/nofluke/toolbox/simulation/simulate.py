"""The sampling distribution of a statistic, by simulation."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, check_count, check_number, quote
from nofluke.metrics.metric import Metric, Rows
from nofluke.metrics.registry import resolve
from nofluke.options import Options, with_options
from nofluke.readers.files import exists
from nofluke.resampling.chunks import fixed_seed, run_chunks
from nofluke.resampling.function import call, call_each
from nofluke.results import distribution
from nofluke.results.distribution import Distribution
from nofluke.results.inputs import Counts, Summary
from nofluke.results.records import Method, Note
from nofluke.results.simulation import Sampling, Simulation
from nofluke.saving import paths_among
from nofluke.toolbox.inputs import check_rows, read_values
from nofluke.toolbox.simulation import populations
from nofluke.toolbox.simulation.populations import Population

MOST_N = MOST_RESAMPLES = 10_000_000
MOST_DRAWS = 10**10
_DRAWS_PER_CHUNK = 2**17
METHOD = Method("Monte Carlo simulation")
# What stands for a metric of the registry: NumPy's function of it, or a name for a share.
_SAME: dict[object, str] = {np.mean: "mean", "proportion": "mean", "accuracy": "mean"}
_SAME |= {np.median: "median", np.var: "var_n", np.std: "std_n", np.min: "min", np.max: "max"}


@with_options("resamples", "rng", "executor", "data", "missing")
def simulate(
    population: Any,
    *,
    n: int | Iterable[int] = 30,
    statistic: str | Callable[[Floats], Any] = "mean",
    true_value: float | None = None,
    level: float = 0.95,
    independent: bool = False,
    **given: Any,
) -> Simulation:
    """How far from the truth does a statistic fall, in samples of size `n`?

    Args:
        population: A name such as "die", "exponential" or "normal(50,10)"; a SciPy distribution;
            or your own values, in any input, which are then drawn with replacement.
        n: The size of a sample, or a list of sizes.
        statistic: Any metric of plain values, such as "median", "p95", "iqm", "sd" (over n − 1),
            "sd_n", "max" or "iqr"; or a function of one sample.
        true_value: What the statistic is meant to estimate. By default, its value in the
            population.
        level: The share of the samples that the reported range holds.
        independent: Draw a table's rows one by one, though it shows clusters, repeats or dates.
    """
    options = Options(level=level, **given)
    source, notes = find_population(population, options, independent=independent)
    if not source.read and (options.missing or independent or options.roles):
        raise InputError(f"{source.name} has no rows. Leave out the options for reading them.")
    function: Any = statistic
    metric = _metric(statistic)
    several = np.iterable(n) and not isinstance(n, str)
    asked: Any = n if several else [n]
    # A measure of spread cannot be negative, and needs two values.
    sizes = [check_count("n", size, 2 if metric and metric.limits[0] == 0 else 1) for size in asked]
    check_work(sizes, options.draws)
    name = statistic if isinstance(statistic, str) else getattr(statistic, "__name__", "function")
    name, seeded = (
        name.replace("<lambda>", "function"),
        replace(options, rng=fixed_seed(options.rng)),
    )

    def compute(x: Floats) -> Floats:
        return _of_rows(metric, x) if metric else call_each(function, zip(x))

    if true_value is not None:
        truth = check_number("true_value", true_value)
    elif metric and (known := populations.true_value(metric, source)) is not None:
        truth = known
    else:
        stand_in = np.random.default_rng(0).permutation(source.stand_in())
        truth = float(compute(stand_in[None])[0]) if metric else call(function, stand_in)
        notes += (Note("toolbox.stand_in", size=populations.STAND_IN),)
    if not math.isfinite(truth):
        notes += (Note("toolbox.no_truth", statistic=name),)
    if not math.isfinite(source.variance):
        notes += (Note("toolbox.no_variance"),)
    found = []
    for size in sizes:
        values = repeat(source, size, compute, seeded, threads=bool(metric))
        if failed := np.count_nonzero(~np.isfinite(values)):
            raise InputError(
                f"The statistic {quote(name)} is not a finite number on {failed:,} of "
                f"{len(values):,} samples of size {size:,}. Raise `n=`, or use another statistic."
            )
        found.append(_summarise(size, values, truth, level))
    figures = {
        figure: tuple(getattr(row, figure) for row in found)
        for figure in ("n", "bias", "se", "mse")
    }
    return Simulation(
        method=METHOD,
        notes=notes,
        population=source.name,
        sources=paths_among(population, options.data),
        statistic=name,
        truth=truth if math.isfinite(truth) else None,
        sizes=tuple(found),
        level=level,
        resamples=options.draws,
        rng=options.rng if isinstance(options.rng, int) else None,
        **{figure: column if several else column[0] for figure, column in figures.items()},
    )


def _metric(statistic: Any) -> Metric | None:
    """The registry's metric for a statistic, or None for a function of the user's."""
    same = (name for key, name in _SAME.items() if key == statistic)
    if callable(statistic := next(same, statistic)):
        return None
    try:
        metric = resolve(statistic, extremes=True)
    except InputError as error:
        raise InputError(error.message.replace("`metric=", "`statistic=")) from None
    if metric.needs != ("score",):
        raise InputError(f"{quote(metric.name)} is not a statistic of plain values. Try the mean.")
    return metric


def _of_rows(metric: Metric, samples: Floats) -> Floats:
    """The metric of each row. A few are pooled at a time, and told apart by weights of 0 and 1."""
    if metric.name == "mean":
        return np.asarray(samples.mean(axis=1))
    n, found = samples.shape[1], []
    for block in np.array_split(samples, math.ceil(len(samples) / max(math.sqrt(2**15 / n), 1))):
        (statistic,) = metric.bind([Rows({"score": block.ravel()})])
        found.append(statistic.weighted(np.eye(len(block), dtype=np.int32).repeat(n, axis=1)))
    return np.concatenate(found)


def find_population(
    given: Any, options: Options, *, independent: bool
) -> tuple[Population, tuple[str, ...]]:
    """The population, and any notes on how it was read."""
    if isinstance(given, Counts):
        given = Distribution("bernoulli", {"p": given.correct / given.total})
    elif isinstance(given, Summary):
        raise InputError(
            "A summary does not say what shape the population has. Name one, such as "
            f'"normal({given.mean:g},{given.sd:g})", or give the values.'
        )
    if isinstance(given, str):
        # A bare word that names no file is a misspelt population.
        word = re.fullmatch(r"[\w-]{1,40}(\(.*)?", given)
        is_law = options.data is None and (
            distribution.is_named(given) or bool(word and not exists(given))
        )
    else:
        is_law = isinstance(given, Distribution) or hasattr(type(given), "support")
    notes: tuple[str, ...] = ()
    if is_law:
        name, law = distribution.resolve(given, "population")
        found = populations.from_law(str(name), law)
    else:
        title, x, notes = read_values(given, options)
        found = populations.from_values(f"the {len(x):,} values of {title or 'the input'}", x)
    if found.variance == 0 or found.quantile(0) == found.quantile(1):
        raise InputError(
            f"The population is constant: every value is {found.mean:g}, and so every sample "
            "would be the same. Give one whose values differ."
        )
    check_rows(given if found.read else None, options, independent)
    return found, notes


def check_work(sizes: list[int], resamples: int) -> None:
    if not sizes:
        raise InputError("`n=` is empty. Give a sample size, or a list of them.")
    check_count("resamples", resamples, 2)
    if max(sizes) > MOST_N or resamples > MOST_RESAMPLES or sum(sizes) * resamples > MOST_DRAWS:
        raise InputError(
            f"That is {sum(sizes) * resamples:,} draws. The limits are {MOST_DRAWS:,} in all, "
            f"{MOST_N:,} for `n=` and {MOST_RESAMPLES:,} for `resamples=`. Lower one of them."
        )


def repeat(
    population: Population,
    n: int,
    compute: Callable[[Floats], Floats],
    options: Options,
    *,
    threads: bool = True,
) -> Floats:
    """`compute` on samples of size n, which it gets in batches, a sample to a row."""
    draw = population.draw

    def job(part: range, generator: np.random.Generator) -> Floats:
        with np.errstate(all="ignore"):
            return compute(draw((len(part), n), generator))

    size = min(max(_DRAWS_PER_CHUNK // n, 1), _DRAWS_PER_CHUNK if threads else 250)
    parts = run_chunks(
        job,
        options.draws,
        size,
        rng=options.rng,
        executor=options.executor,
        threads=threads,
        label="Simulating",
    )
    return np.concatenate(parts)


def _summarise(n: int, values: Floats, truth: float, level: float) -> Sampling:
    with np.errstate(over="ignore", invalid="ignore"):
        mean, se = float(values.mean()), float(values.std())
    if not math.isfinite(se):
        raise InputError("The statistic is too large to square. Rescale the population.")
    bias = mean - truth if math.isfinite(truth) else None
    low, high = np.quantile(values, [(1 - level) / 2, (1 + level) / 2]).tolist()
    return Sampling(
        n=n,
        mean=mean,
        bias=bias,
        bias_se=se / math.sqrt(len(values) - 1),
        se=se,
        mse=None if bias is None else bias * bias + se * se,
        low=low,
        high=high,
        values=values,
    )
