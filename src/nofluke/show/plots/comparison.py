"""Two models, and the gap between them."""

from collections.abc import Sequence

from nofluke.results.comparison import Comparison
from nofluke.show import numbers
from nofluke.show.canvas import Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, honest, intervals, values
from nofluke.show.plots.estimate import quantity
from nofluke.show.plots.intervals import MOST_ROWS, Row


def pictures(result: Comparison) -> Pictures:
    design, gap, models = result.design, result.difference, [result.old, result.new]
    scale, level = Scale.of(*models, gap, percent=design.percent), numbers.level(gap.level)

    def difference(canvas: Canvas) -> None:
        marks = intervals.landmarks(result.margin)
        intervals.single(canvas, Row("", gap, result.verdict), scale, marks, signed=True)
        intervals.against_zero(canvas, result.margin, scale, design.lower_is_better)

    label = intervals.gap_label(design.percent)
    yield from honest.pictures(result, scale, label)
    if result.tasks:
        yield "tasks", _tasks(result)
    old, new = (scale.value(model.value) for model in models)
    yield (
        "difference",
        Picture(
            f"The difference from {old} to {new}, with its {level} interval",
            "The bar holds the plausible gaps. If it crosses zero, luck could explain this one.",
            difference,
        ),
    )
    yield (
        "scores",
        Picture(
            f"Each model's score, with its {level} interval",
            "These bars can overlap although one model is clearly better: judge by the difference.",
            lambda canvas: intervals.scores(canvas, models, quantity(design), design.percent),
        ),
    )
    if gap.resamples is not None:
        yield "bootstrap", values.resampled(gap, scale, label, signed=True)
    if result.runs is not None:
        yield "runs", values.training_runs(result.runs, models, quantity(design), design.percent)


def differences(
    canvas: Canvas, parts: Sequence[tuple[str, Comparison]], total: bool = False
) -> None:
    """A row for each named comparison. With `total`, the first sums up the others."""
    design, margin = parts[0][1].design, parts[0][1].margin
    scale = Scale.of(*(part.difference for _, part in parts[total:]), percent=design.percent)
    rows: list[Row] = []
    for name, part in parts:
        figures = intervals.figures(canvas, part.difference, scale, signed=True)
        verdict = part.verdict
        rows.append(Row(name, part.difference, verdict, verdict, figures, total and not rows))
    intervals.forest(canvas, rows, intervals.landmarks(margin))
    intervals.against_zero(canvas, margin, scale, design.lower_is_better)


def _tasks(result: Comparison) -> Picture:
    tasks = sorted(result.tasks, key=lambda task: task.p_value)[:MOST_ROWS]
    tasks.sort(key=lambda task: task.difference.value, reverse=not result.design.lower_is_better)
    parts = [("overall", result), *((task.name, task) for task in tasks)]
    which = intervals.some_of(len(result.tasks), "task", "clearest")
    return Picture(
        f"The difference on {which}, with {numbers.level(result.difference.level)} intervals",
        "The tasks' intervals are widened for their number, so that none stands out by luck alone.",
        lambda canvas: differences(canvas, parts, total=True),
    )
