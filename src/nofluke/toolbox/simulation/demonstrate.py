"""Ideas of statistics, shown by simulation."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from nofluke.arrays import Floats
from nofluke.errors import InputError, check_choice, check_count, check_number
from nofluke.inference import student
from nofluke.inference.family import any_of
from nofluke.options import Options, with_options
from nofluke.resampling.chunks import fixed_seed
from nofluke.results.records import Note
from nofluke.results.simulation import (
    DEMONSTRATIONS,
    Demonstration,
    Figure,
    Histogram,
    Histograms,
    Intervals,
    RunningMeans,
)
from nofluke.toolbox.simulation.populations import Population
from nofluke.toolbox.simulation.simulate import METHOD, check_work, find_population, repeat

_TRIES = 20


@with_options("level", "resamples", "rng", "executor")
def demonstrate(
    name: str,
    *,
    population: Any = None,
    n: int | None = None,
    effect: float | None = None,
    **given: Any,
) -> Demonstration:
    """Show an idea of statistics by simulation, beside what theory expects.

    Args:
        name: "large-numbers", "central-limit", "variance" (n against n − 1), "coverage",
            "errors" (type I and II) or "p-hacking" (the best of 20 tries).
        population: Anything that `simulate` takes, in place of the demonstration's own.
        n: The size of a sample, in place of the demonstration's own.
        effect: For "errors", the true effect, in standard deviations. Default 0.5.
    """
    options = Options(**given)
    check_choice("name", name, DEMONSTRATIONS)
    run, usual_population, usual_n = _READY[DEMONSTRATIONS[name]]
    if effect is not None and run is not _errors:
        raise InputError('`effect=` is for the demonstration "errors".', [{"effect": None}])
    population = usual_population if population is None else population
    source, notes = find_population(population, options, independent=True)
    if not 0 < source.variance < math.inf:
        raise InputError(
            f"This demonstration needs a finite variance above 0, which {source.name} lacks. "
            "To see what happens without one, simulate the mean of that population."
        )
    size = check_count("n", usual_n if n is None else n, 2)
    check_work([size * (_TRIES if run is _p_hacking else 1)], options.draws)
    effect = 0.5 if effect is None else check_number("effect", effect)
    lab = _Lab(source, size, effect, replace(options, rng=fixed_seed(options.rng)))
    facts, figures, picture = run(lab)
    topic = DEMONSTRATIONS[name].replace("-", "_")
    return Demonstration(
        method=METHOD,
        notes=notes,
        name=DEMONSTRATIONS[name],
        population=source.name,
        level=options.level,
        resamples=options.draws,
        rng=options.rng if isinstance(options.rng, int) else None,
        title=Note(f"demonstrations.{topic}_title", percent=100 * options.level),
        lesson=Note(f"demonstrations.{topic}", n=size, **facts),
        figures=figures,
        picture=picture,
    )


class _Shown(NamedTuple):
    """`facts` are what the lesson is worded from."""

    facts: dict[str, Any]
    figures: dict[str, Figure]
    picture: RunningMeans | Histograms | Intervals


@dataclass(frozen=True)
class _Lab:
    population: Population
    n: int
    effect: float
    options: Options

    @property
    def alpha(self) -> float:
        return 1 - self.options.level

    @property
    def sd(self) -> float:
        return math.sqrt(self.population.variance)

    def repeat(self, compute: Callable[[Floats], Floats], n: int | None = None) -> Floats:
        return repeat(self.population, n or self.n, compute, self.options)

    def means(self, tries: int = 1) -> tuple[Floats, Floats]:
        """Each sample's error of the mean and its standard error, for `tries` samples a study."""
        n = self.n

        def compute(x: Floats) -> Floats:
            x = x.reshape(-1, n)
            return np.column_stack([x.mean(axis=1), x.std(axis=1, ddof=1) / math.sqrt(n)])

        mean, se = self.repeat(compute, n * tries).T
        # A sample of equal values has no spread, and is as sure of itself as can be.
        return mean - self.population.mean, np.maximum(se, 1e-12 * self.sd)


def _share(happened: Any, theory: float) -> Figure:
    return Figure(simulated=float(np.mean(happened)), theory=float(theory), percent=True)


def _part(label: str, x: Floats, span: tuple[float, float], law: Any = None) -> Histogram:
    grid = np.linspace(*span, 301)
    return Histogram(label=label, values=x, span=span, curve=law and (grid, law(grid)))


def _large_numbers(lab: _Lab) -> _Shown:
    truth = lab.population.mean
    marks = np.unique(np.geomspace(1, lab.n, 300).round().astype(int))
    shown = sorted({min(int(10**power), lab.n) for power in range(8)})
    errors = lab.repeat(lambda x: x.cumsum(axis=1)[:, np.subtract(shown, 1)] / shown - truth)
    typical = np.sqrt(np.mean(errors**2, axis=0)).tolist()
    runs = lab.population.draw((5, lab.n), np.random.default_rng(lab.options.rng)).cumsum(axis=1)
    reach = student.critical(lab.alpha / 2) * lab.sd / np.sqrt(marks)
    least, most = lab.population.quantile(0), lab.population.quantile(1)
    low, high = np.maximum(truth - reach, least), np.minimum(truth + reach, most)
    return _Shown(
        {"truth": truth, "first": typical[0], "last": typical[-1]},
        {
            f"typical error, n = {size:,}": Figure(simulated=error, theory=lab.sd / math.sqrt(size))
            for size, error in zip(shown, typical, strict=True)
        },
        RunningMeans(n=marks, means=runs[:, marks - 1] / marks, truth=truth, low=low, high=high),
    )


def _central_limit(lab: _Lab) -> _Shown:
    z, parts, figures = student.critical(lab.alpha / 2), [], {}
    for n in sorted({1, min(round(lab.n ** (1 / 3)), lab.n), lab.n}):
        means = lab.repeat(lambda x: x.mean(axis=1), n)
        scores = (means - lab.population.mean) * math.sqrt(n) / lab.sd
        parts.append(_part(f"n = {n:,}", scores, (-4, 4), stats.norm.pdf))
        figures[f"over {z:.3g} se too low, n = {n:,}"] = low = _share(scores < -z, lab.alpha / 2)
        figures[f"over {z:.3g} se too high, n = {n:,}"] = high = _share(scores > z, lab.alpha / 2)
    return _Shown(
        {"low": low.simulated, "high": high.simulated, "tail": low.theory},
        figures,
        Histograms(quantity="error of the mean, in standard errors", parts=tuple(parts), marks={}),
    )


def _variance(lab: _Lab) -> _Shown:
    n, truth = lab.n, lab.population.variance
    squares = lab.repeat(lambda x: x.var(axis=1)) * n
    divisors = {"dividing by n": n, "dividing by n − 1": n - 1}
    average = {label: float(squares.mean()) / by for label, by in divisors.items()}
    span = 0.0, max(float(np.quantile(squares, 0.99)) / (n - 1), 1.5 * truth)
    biased, unbiased = average.values()
    return _Shown(
        {"biased": biased, "unbiased": unbiased, "truth": truth},
        {
            f"average, {label}": Figure(simulated=average[label], theory=truth * (n - 1) / by)
            for label, by in divisors.items()
        },
        Histograms(
            quantity="sample variance",
            parts=tuple(_part(label, squares / by, span) for label, by in divisors.items()),
            marks={"true variance": (truth,), "average, dividing by n": (biased,)},
        ),
    )


def _coverage(lab: _Lab) -> _Shown:
    truth, (error, se) = lab.population.mean, lab.means()
    reach = student.critical(lab.alpha / 2, lab.n - 1) * se
    missed, value = np.abs(error) > reach, truth + error[:100]
    return _Shown(
        {"held": 1 - missed.mean(), "shown": len(value), "missed": missed[:100].sum()},
        {
            "held the true mean": _share(~missed, lab.options.level),
            "lay below it": _share(error < -reach, lab.alpha / 2),
            "lay above it": _share(error > reach, lab.alpha / 2),
        },
        Intervals(
            value=value,
            low=value - reach[:100],
            high=value + reach[:100],
            missed=missed[:100],
            truth=truth,
        ),
    )


def _errors(lab: _Lab) -> _Shown:
    (error, se), df, shift = lab.means(), lab.n - 1, lab.effect * math.sqrt(lab.n)
    null, real = error / se, (error + lab.effect * lab.sd) / se
    critical = student.critical(lab.alpha / 2, df)
    # Both tails as upper ones: SciPy's lower tail of the noncentral t is NaN far out.
    power = float(np.sum(stats.nct.sf(critical, df, [shift, -shift])))
    first = _share(np.abs(null) > critical, lab.alpha)
    second = _share(np.abs(real) <= critical, max(1 - power, 0))
    span = min(1.5 * shift, 0) - 4.5, max(1.5 * shift, 0) + 4.5
    label = f"an effect of {lab.effect:g} sd"
    return _Shown(
        {"alarms": first.simulated, "effect": lab.effect, "misses": second.simulated},
        {
            "type I: a false alarm": first,
            "type II: a real effect missed": second,
            "power: a real effect found": _share(np.abs(real) > critical, min(power, 1)),
        },
        Histograms(
            quantity="t statistic",
            parts=(_part("no effect", null, span), _part(label, real, span)),
            marks={"critical values": (-critical, critical)},
        ),
    )


def _p_hacking(lab: _Lab) -> _Shown:
    error, se = lab.means(_TRIES)
    p = 2 * stats.t.sf(np.abs(error / se), lab.n - 1).reshape(-1, _TRIES)
    best, strict = p.min(axis=1), lab.alpha / _TRIES
    hacked = _share(best < lab.alpha, any_of(lab.alpha, _TRIES))
    label = f"the best of {_TRIES}"
    return _Shown(
        {"tries": _TRIES, "hacked": hacked.simulated},
        {
            "false alarms, one try": _share(p[:, 0] < lab.alpha, lab.alpha),
            f"false alarms, {label}": hacked,
            f"the same at Bonferroni's {strict:.3g}": _share(best < strict, any_of(strict, _TRIES)),
        },
        Histograms(
            quantity="p-value",
            parts=(_part("one try", p[:, 0], (0, 1)), _part(label, best, (0, 1))),
            marks={"significance level": (lab.alpha,)},
        ),
    )


# Each demonstration, with its usual population and sample size.
_READY: dict[str, tuple[Callable[[_Lab], _Shown], str, int]] = {
    "large-numbers": (_large_numbers, "die", 1000),
    "central-limit": (_central_limit, "exponential", 100),
    "variance": (_variance, "normal", 5),
    "coverage": (_coverage, "normal", 30),
    "errors": (_errors, "normal", 30),
    "p-hacking": (_p_hacking, "normal", 30),
}
