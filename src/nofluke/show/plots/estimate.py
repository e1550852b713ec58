"""One model's score."""

from nofluke.results.design import Design
from nofluke.results.estimate import Estimate
from nofluke.show import numbers
from nofluke.show.canvas import GREY, Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, honest, values
from nofluke.show.plots.intervals import MOST_ROWS, Row, figures, forest, single, some_of


def pictures(result: Estimate) -> Pictures:
    design, level = result.design, numbers.level(result.level)
    scale = Scale.of(result, percent=bool(design and design.percent))
    label = quantity(design) if design else result.name

    def interval(canvas: Canvas) -> None:
        single(canvas, Row(result.name, result), scale)
        canvas.x(label, percent=scale.percent)

    yield from honest.pictures(result, scale, label)
    if result.tasks:
        yield "tasks", _tasks(result, label, scale.percent)
    if result.resamples is not None:
        yield "bootstrap", values.resampled(result, scale, label)
    caption = f"The true value lies on the bar, with {level} confidence."
    yield "interval", Picture(f"The estimate and its {level} interval", caption, interval)
    if result.runs is not None:
        yield "runs", values.training_runs(result.runs, [result], label, scale.percent)


def quantity(design: Design) -> str:
    """What an axis of scores measures."""
    name = "score" if design.metric == "mean" else design.metric
    return f"{name} (lower is better)" if design.lower_is_better else name


def _tasks(result: Estimate, label: str, percent: bool) -> Picture:
    tasks = sorted(result.tasks, key=lambda task: -task.n)[:MOST_ROWS]
    tasks.sort(key=lambda task: -task.value)
    scale = Scale.of(*tasks, percent=percent)

    def draw(canvas: Canvas) -> None:
        rows = [Row("overall", result, figures=figures(canvas, result, scale), total=True)]
        forest(canvas, rows + [Row(t.name, t, figures=figures(canvas, t, scale)) for t in tasks])
        canvas.mark(result.value, colour=GREY, style=":")
        canvas.x(label, percent=percent)

    which = some_of(len(result.tasks), "task", "largest")
    return Picture(
        f"The score on {which}, with {numbers.level(result.level)} intervals",
        "The tasks' intervals are widened so that they all hold together.",
        draw,
    )
