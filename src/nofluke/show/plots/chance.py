"""The posterior belief about the gap between two models."""

import numpy as np

from nofluke.results.fit import Chance
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, INK, RED, Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, intervals
from nofluke.show.plots.estimate import quantity


def pictures(result: Chance) -> Pictures:
    design = result.design

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        x = np.union1d(result.x, np.clip(0, result.x.min(), result.x.max()))
        y = np.interp(x, result.x, result.density)
        gain = -x if design.lower_is_better else x
        for side, colour, key in ((gain <= 0, RED, "worse"), (gain >= 0, BLUE, "better")):
            area = ax.fill_between(x[side], y[side], color=colour, alpha=0.45, linewidth=0)
            canvas.key(f"new is {key}", area)
        ax.plot(x, y, color=INK, linewidth=1.2)
        scale = Scale.of(result.difference, percent=design.percent)
        intervals.against_zero(canvas, result.margin, scale, design.lower_is_better)
        canvas.no_y()

    caption = "The share of the area on each side of zero is the probability of that side."
    yield "posterior", Picture("The posterior distribution of the difference", caption, draw)
    yield (
        "scores",
        Picture(
            f"Each model's score, with its {numbers.level(result.old.level)} credible interval",
            "These bars can overlap although one model is clearly better: judge by the difference.",
            lambda c: intervals.scores(
                c, [result.old, result.new], quantity(design), design.percent
            ),
        ),
    )
