"""Many p-values, before and after adjustment."""

import numpy as np

from nofluke.results.adjustment import Adjustment
from nofluke.show.canvas import BLUE, FAINT, GREY, INK, RED, Canvas, Picture
from nofluke.show.numbers import number, plural
from nofluke.show.plots import Pictures
from nofluke.show.plots.intervals import MOST_ROWS

# Smaller p-values are drawn here, since a log axis has no place for zero.
_FLOOR = 1e-12


def pictures(result: Adjustment) -> Pictures:
    if not result.p_values:
        yield (
            "false-alarms",
            Picture(
                "The chance of a false alarm, with no adjustment",
                "Each further test is one more chance for luck.",
                lambda canvas: _false_alarms(canvas, result),
            ),
        )
        return
    which = (
        "Each p-value" if len(result.p_values) <= MOST_ROWS else f"The {MOST_ROWS} least p-values"
    )
    yield (
        "p-values",
        Picture(
            f"{which}, before and after adjustment",
            "Only an adjusted p-value to the left of the line counts.",
            lambda canvas: _p_values(canvas, result),
        ),
    )


def _p_values(canvas: Canvas, result: Adjustment) -> None:
    ax, order = canvas.ax, np.argsort(result.p_values, kind="stable")[:MOST_ROWS]
    given, adjusted = np.maximum([result.p_values, result.adjusted], _FLOOR)[:, order]
    names = [result.names[i] if result.names else f"test {i + 1}" for i in order]
    canvas.rows(names, [number(result.adjusted[i], 2) for i in order])
    y, reject = np.arange(len(order)), np.array(result.reject)[order]
    ax.hlines(y, given, adjusted, color=GREY, linewidth=1)
    canvas.key("as given", ax.plot(given, y, "o", color=GREY, markerfacecolor="white", ms=5))
    for which, look, key in ((reject, (BLUE, "o"), "counts"), (~reject, (INK, "x"), "does not")):
        if which.any():
            points = ax.plot(adjusted[which], y[which], look[1], color=look[0])
            canvas.key(f"adjusted: {key}", points)
    canvas.mark(1 - result.level, f"p = {number(1 - result.level)}", RED, "--")
    ax.set_xscale("log")
    ax.set_xlim(min(given.min(), 1 - result.level, 0.02) / 2, 1.3)
    ax.grid(axis="x", color=FAINT, linewidth=0.8)
    canvas.x("p-value")


def _false_alarms(canvas: Canvas, result: Adjustment) -> None:
    chances = [1 - result.level, result.false_alarm]
    canvas.rows(["1 test", plural(result.tests, "test")], [f"{chance:.1%}" for chance in chances])
    canvas.ax.barh([0, 1], chances, 0.6, color=[BLUE, RED])
    canvas.ax.set_xlim(0, 1)
    canvas.x("chance of at least one false alarm", percent=True)
