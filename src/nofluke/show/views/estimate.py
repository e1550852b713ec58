"""One model's score."""

from nofluke.results.estimate import Estimate
from nofluke.show import numbers
from nofluke.show.numbers import Scale, plural
from nofluke.show.view import TextTable, View
from nofluke.show.views import common, honest


def view(result: Estimate) -> View:
    design = result.design
    scale = Scale.of(result, percent=bool(design and design.percent))
    value, low, high = (scale.value(x) for x in (result.value, result.low, result.high))
    subject = "The estimate is"
    if design is None and result.name:
        subject = f"{result.name} is"
    elif design is not None and result.name not in ("", "score"):
        subject = f"{result.name} scores"
    headline = f"{subject} {value}; with {numbers.level(result.level)} confidence, {low} to {high}."
    count = plural(result.n, design.unit if design else "item")
    extent = f"{common.extent(design, count) if design else count}."
    if result.se and scale.percent:
        extent += f" Standard error {numbers.number(100 * result.se, 3)} points."
    elif result.se:
        extent += f" Standard error {numbers.number(result.se, 3)}."
    blocks: list[TextTable | str] = [_tasks(result, scale.percent)] if result.tasks else []
    blocks += [extent, *common.runs(result.runs), *honest.sentences(result, scale)]
    blocks += common.columns(design) if design else []
    return View(headline, [*blocks, common.method(result.method, result.level, design)])


def _tasks(result: Estimate, percent: bool) -> TextTable:
    scale = Scale.of(*result.tasks, percent=percent)
    return TextTable(
        title="Tasks, with intervals that hold together:",
        header=("task", "n", "score", ""),
        rows=[(t.name, f"{t.n:,}", scale.value(t.value), scale.interval(t)) for t in result.tasks],
        align="lrrl",
        intervals=[(t.low, t.value, t.high) for t in result.tasks],
    )
