"""A paragraph on the methods, ready for a paper."""

from collections.abc import Callable
from typing import Any

from nofluke.results.adjustment import Adjustment
from nofluke.results.base import Result
from nofluke.results.comparison import Comparison
from nofluke.results.design import Design
from nofluke.results.estimate import Estimate
from nofluke.results.fit import Chance, Fit
from nofluke.results.hypothesis import HypothesisTest
from nofluke.results.leaderboard import Leaderboard
from nofluke.results.plan import Plan
from nofluke.results.simulation import Demonstration, Simulation
from nofluke.show import numbers
from nofluke.show.numbers import Scale, number, plural
from nofluke.show.view import view
from nofluke.show.views.common import extent
from nofluke.show.wording.sources import SOURCES
from nofluke.version import __version__


def paragraph(result: Result) -> str:
    """What was done, on how much data, at what level, with which draws and by which version."""
    sentences = _KINDS.get(result.kind, _other)(result)
    design = getattr(result, "design", None)
    if design is not None and design.resamples:
        sentences.append(f"We drew {plural(design.resamples, 'resample')}.")
    if (seed := getattr(design or result, "rng", None)) is not None:
        sentences.append(f"The random seed was rng={seed}.")
    if cited := _sources(result):
        sentences.append(f"The methods follow {'; '.join(cited)}.")
    return " ".join([*sentences, f"We used nofluke {__version__}."])


def _sources(result: Result) -> list[str]:
    """Where the result's method and those of its intervals were published."""
    parts: list[Result | None] = [result]
    if isinstance(result, HypothesisTest):
        parts += [result.estimate, result.effect]
    elif isinstance(result, Fit):
        parts += result.parameters.values()
    keys = (key for part in parts if part for key in getattr(part.method, "sources", ()))
    return [SOURCES[key] for key in dict.fromkeys(keys)]


def _data(design: Design, n: int, other: int | None = None) -> str:
    if design.unit == "run" and design.tasks:
        return f"{plural(design.tasks, 'task')}, with one score for each task and run"
    if other is None or design.paired:
        return extent(design, plural(n, design.unit))
    return extent(design, f"separate samples of {n:,} and {plural(other, design.unit)}")


def _metric(design: Design) -> str:
    return "mean score" if design.metric == "mean" else design.metric


def _interval(
    found: Estimate, scale: Scale, *, signed: bool = False, kind: str = "confidence"
) -> str:
    low, high = (
        scale.bare(x, signed=True) if signed else scale.value(x) for x in (found.low, found.high)
    )
    return f"{numbers.level(found.level)} {kind} interval {low} to {high}"


def _sided(alternative: str) -> str:
    return "two-sided" if alternative == "two-sided" else f"one-sided ({alternative})"


def _design(design: Design | None) -> list[str]:
    """What was taken to vary by chance, and how the variance allows for it."""
    if design is None:
        return []
    runs = f"{design.runs or 0:,} training runs per model"
    if design.paired_runs:
        runs += ", paired by their seeds"
    told = {
        "Each data set was one observation, with any folds or runs averaged.": (
            sampled := design.unit == "task" or (design.unit == "run" and design.clusters)
        ),
        f"The items and the {runs} were crossed random effects.": (
            design.runs and design.unit == "item"
        ),
        f"The test items were held fixed, and the variation is that among {runs}.": (
            design.unit == "run" and not sampled
        ),
        f"The scores come from {design.folds or 0:,} cross-validation splits.": (
            design.folds and not sampled
        ),
        "The answers to one item counted as one observation.": design.repeats > 1,
        "Items were weighted by their sampling weights.": design.weighted,
        "Tasks were fixed, and weighed equally.": design.task_weights == "equal" and not sampled,
        "Tasks were fixed, and weighed as in the harness.": design.task_weights == "stated",
        "Only clusters were taken to be independent.": (
            design.clusters and not (design.folds or sampled)
        ),
        "The variance allows for serial correlation, by equal-weighted cosines.": (
            design.times and not design.folds
        ),
    }
    return [sentence for sentence, holds in told.items() if holds]


def _extras(result: Comparison | Estimate) -> list[str]:
    sentences = _design(result.design)
    if result.judge is not None:
        labelled = plural(result.judge.labels, "item")
        sentences.append(f"The judge's scores were corrected by human labels on {labelled}.")
    if result.sequential is not None:
        valid = "valid" if result.sequential.exact else "asymptotically valid"
        sentences.append(f"The interval is {valid} under optional stopping.")
    sentences += _look(result)
    if result.tasks:
        sentences.append(f"The intervals of the {len(result.tasks):,} tasks hold simultaneously.")
    return sentences


def _look(result: Comparison | Estimate | Leaderboard) -> list[str]:
    if result.ledger is None:
        return []
    return [
        f"This was look {result.ledger.number:,} at the test set, and all looks hold together "
        f"at {numbers.level(result.ledger.overall_level)}."
    ]


def _estimate(result: Estimate) -> list[str]:
    design = result.design
    scale = Scale.of(result, percent=bool(design and design.percent))
    name = "" if result.name in ("", "score") else f" of {result.name}"
    what = f"the {_metric(design)}{name}" if design else result.name or "the value"
    data = _data(design, result.n) if design else plural(result.n, "item")
    return [
        f"We estimated {what} from {data}.",
        f"It was {scale.value(result.value)} ({_interval(result, scale)}; {result.method}).",
        *_extras(result),
    ]


def _comparison(result: Comparison) -> list[str]:
    old, new, gap, design = result.old, result.new, result.difference, result.design
    scale = Scale.of(old, new, gap, percent=design.percent)
    margin = [] if result.margin is None else [f"The margin was {scale.gap(result.margin)}."]
    unit = " percentage points" if scale.percent else ""
    typical = "typical " if design.unit == "task" else ""
    return [
        f"We compared {new.name} with {old.name} on {_data(design, old.n, new.n)}.",
        f"The {_metric(design)} was {scale.value(new.value)} against {scale.value(old.value)}, a "
        f"{typical}difference of {scale.bare(gap.value, signed=True)}{unit} "
        f"({_interval(gap, scale, signed=True)}; {_sided(result.alternative)} "
        f"{numbers.p_value(result.p_value, gap.level)}; {result.method}).",
        *margin,
        *_extras(result),
    ]


def _leaderboard(board: Leaderboard) -> list[str]:
    least, most = (pick(row.estimate.n for row in board.rows) for pick in (min, max))
    count = plural(most, board.design.unit)
    if least < most:
        count = f"{least:,} to {count}"
    return [
        f"We ranked {len(board.rows):,} models by {_metric(board.design)} on "
        f"{extent(board.design, count)}.",
        f"All claims that one model beats another, and all rank intervals, hold simultaneously "
        f"with {numbers.level(board.level)} confidence ({board.method}).",
        "The set of models that may be the best comes from comparisons with the best.",
        *_design(board.design),
        *_look(board),
    ]


def _hypothesis(test: HypothesisTest) -> list[str]:
    found, scale, symbol = test.estimate, Scale.of(test.estimate), test.symbol
    if test.df is not None:
        dfs = test.df if isinstance(test.df, tuple) else (test.df,)
        symbol += f"({', '.join(map(number, dfs))})"
    sided = "" if test.alternative == "two-sided" else f", {_sided(test.alternative)}"
    return [
        f"We tested the null hypothesis that {test.null_hypothesis} ({test.method}{sided}, "
        f"n = {found.n:,}), and it was {'' if test.reject else 'not '}rejected at the "
        f"{number(100 * (1 - test.level))}% level: {symbol} = {number(test.statistic, 4)}, "
        f"{numbers.p_value(test.p_value, test.level)}.",
        f"The estimate ({found.name}) was {scale.value(found.value)} ({_interval(found, scale)}).",
    ]


def _fit(fit: Fit) -> list[str]:
    estimates = list(fit.parameters.values())
    intervals = " and ".join(dict.fromkeys(estimate.method for estimate in estimates))
    values = f" to {fit.n:,} values" if fit.n else ""
    sentences = [
        f"We fitted the {fit.family} model{values} ({fit.method}), "
        f"at a level of {numbers.level(estimates[0].level)} ({intervals})."
    ]
    if priors := "; ".join(f"{name} ~ {prior}" for name, prior in fit.priors.items()):
        sentences.append(f"We took {priors} a priori.")
    return sentences


def _chance(result: Chance) -> list[str]:
    scale = Scale.of(result.difference, percent=True)
    return [
        f"We compared {result.new.name} with {result.old.name} on "
        f"{_data(result.design, result.old.n, result.new.n)} ({result.method}).",
        view(result).headline,
        f"The difference was {scale.bare(result.difference.value, signed=True)} percentage points "
        f"({_interval(result.difference, scale, signed=True, kind='credible')}).",
    ]


def _plan(plan: Plan) -> list[str]:
    unit = " percentage points" if plan.percent else ""
    effect, margin = (
        number(100 * x if plan.percent else x, 3) for x in (plan.effect, plan.margin or 0)
    )
    goal = f' to show "{plan.requirement}" at a margin of {margin}{unit}' if plan.margin else ""
    shared = f" shared by {plan.comparisons:,} comparisons" if plan.comparisons > 1 else ""
    return [
        f"With {plan.n:,} items per model and a true difference of {effect}{unit}, the power{goal} "
        f"is {plan.power:.1%}, at a confidence level of {numbers.level(plan.level)}{shared} "
        f"({plan.method})."
    ]


def _simulation(result: Simulation) -> list[str]:
    sizes = ", ".join(f"n = {size.n:,}" for size in result.sizes)
    return [
        f"We drew {plural(result.resamples, 'sample')} of each size ({sizes}) from "
        f"{result.population}, and computed the {result.statistic} of each ({result.method}).",
        f"Each range holds {numbers.level(result.level)} of the samples.",
    ]


def _demonstration(result: Demonstration) -> list[str]:
    return [
        f"We simulated {result.resamples:,} studies of {result.population}, at a confidence level "
        f"of {numbers.level(result.level)} ({result.method})."
    ]


def _adjustment(result: Adjustment) -> list[str]:
    return [
        f"We allowed for {plural(result.tests, 'test')} ({result.method}), at a level of "
        f"{number(100 * (1 - result.level))}% for {result.controls}."
    ]


def _other(result: Result) -> list[str]:
    return [view(result).headline, f"Method: {result.method}."]


_KINDS: dict[str, Callable[[Any], list[str]]] = {
    "adjustment": _adjustment,
    "chance": _chance,
    "comparison": _comparison,
    "demonstration": _demonstration,
    "estimate": _estimate,
    "fit": _fit,
    "hypothesis": _hypothesis,
    "leaderboard": _leaderboard,
    "plan": _plan,
    "simulation": _simulation,
}
