"""Pictures of peeking and of judges, for estimates and comparisons."""

from collections.abc import Callable

from nofluke.results.comparison import Comparison
from nofluke.results.estimate import Estimate
from nofluke.results.judge import Judge
from nofluke.results.sequential import Path
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, GREEN, INK, RED, SKY, Canvas, Picture
from nofluke.show.numbers import Scale, plural
from nofluke.show.plots import Pictures, intervals
from nofluke.show.plots.intervals import Row


def pictures(result: Comparison | Estimate, scale: Scale, label: str) -> Pictures:
    if result.sequential is not None and result.sequential.path is not None:
        settled = result.sequential.settled_after
        yield "sequence", _sequence(result, result.sequential.path, settled, scale, label)
    if result.judge is not None:
        yield "judge", _judge(result, result.judge, scale, label)


def _sequence(
    result: Comparison | Estimate,
    path: Callable[[], Path],
    settled: int | None,
    scale: Scale,
    label: str,
) -> Picture:
    shown = result.difference if isinstance(result, Comparison) else result

    def draw(canvas: Canvas) -> None:
        ax, (n, value, low, high) = canvas.ax, path()
        band = ax.fill_between(n, low, high, color=SKY, alpha=0.35, linewidth=0)
        canvas.key("estimate", ax.plot(n, value, color=BLUE, linewidth=1.6))
        canvas.key(f"{numbers.level(shown.level)} interval", band)
        marks = [low[-1], high[-1]]
        if isinstance(result, Comparison):
            ax.axhline(0, color=INK, linewidth=0.9)
            marks += intervals.landmarks(result.margin)
            if margin := result.margin:
                within = ax.axhspan(-margin, margin, color=GREEN, alpha=0.13, linewidth=0)
                canvas.key(f"margin, ±{scale.gap(margin)}", within)
        if settled is not None:
            canvas.mark(settled, f"settled after {plural(settled, 'item')}", RED, "--")
        # The first intervals span every possible value, and would dwarf the last.
        reach = 4 * (max(marks) - min(marks))
        bottom, top = ax.get_ylim()
        ax.set_ylim(max(bottom, min(marks) - reach), min(top, max(marks) + reach))
        ax.set_xscale("log" if n[-1] >= 100 else "linear")
        ax.margins(x=0.01)
        canvas.x("items so far")
        canvas.y(label, percent=scale.percent, signed=isinstance(result, Comparison))

    caption = "The band holds the true value at every size at once, so it is safe to stop anywhere."
    return Picture("The interval as the items came in", caption, draw)


def _judge(result: Comparison | Estimate, judge: Judge, scale: Scale, label: str) -> Picture:
    def draw(canvas: Canvas) -> None:
        def row(name: str, found: Estimate, verdict: str, total: bool = False) -> Row:
            figures = intervals.figures(canvas, found, scale, signed=isinstance(result, Comparison))
            return Row(name, found, verdict, figures=figures, total=total)

        parts = [
            row(f"{plural(judge.labels, 'label')} alone", judge.labels_only, "inconclusive"),
            row("judge alone", judge.judge_only, "inconclusive"),
        ]
        if isinstance(result, Comparison):
            both = row("together", result.difference, result.verdict, total=True)
            intervals.forest(canvas, [both, *parts], intervals.landmarks(result.margin))
            intervals.against_zero(canvas, result.margin, scale, result.design.lower_is_better)
        else:
            intervals.forest(canvas, [row("together", result, "better", total=True), *parts])
            canvas.x(label, percent=scale.percent)

    caption = "The judge alone is precise but may be biased. The human labels correct it."
    return Picture("The judge and the human labels, together and alone", caption, draw)
