"""Pictures of many values: histograms, resamples and training runs."""

import math
from collections.abc import Sequence

import numpy as np

from nofluke.arrays import Floats
from nofluke.results.estimate import Estimate
from nofluke.results.runs import Runs
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, FAINT, INK, SKY, Canvas, Picture
from nofluke.show.numbers import Scale, plural


def window(values: Floats) -> tuple[float, float]:
    """The range to draw: all of it, short of strays that would squash the rest into one bar."""
    least, low, high, most = np.quantile(values, [0, 0.05, 0.95, 1])
    reach = 3 * (high - low) or math.inf
    return float(max(least, low - reach)), float(min(most, high + reach))


def binned(
    values: Floats, weights: Floats | None = None, within: tuple[float, float] | None = None
) -> tuple[Floats, Floats]:
    """The heights and edges of a histogram. Values on a grid get the same number of steps a bin."""
    low, high = within or window(values)
    distinct = np.unique(values[(low <= values) & (values <= high)])
    # Sums that are equal on paper can differ in their last digits.
    gaps = np.diff(distinct)
    gaps = gaps[gaps > max(1e-9 * (high - low), 64 * np.spacing(max(abs(low), abs(high))))]
    if len(gaps) == 0:
        only = distinct[0] if len(distinct) else low
        edges = only + (abs(only) / 20 or 0.1) * (np.arange(10) - 4.5)
    else:
        span = distinct[-1] - distinct[0]
        # A few values far apart stand as bars with room between them.
        step = gaps.min() / math.ceil(8 * gaps.min() / span)
        width = step * max(1, round(span / step / min(max(2 * len(values) ** 0.4, 12), 50)))
        edges = distinct[0] - step / 2 + width * np.arange((span + step / 2) // width + 2)
    return np.histogram(values, edges, weights=weights)[0].astype(float), edges


def strays(values: Floats, edges: Floats) -> str:
    """Words for an axis label, if the histogram leaves values out."""
    count = np.count_nonzero((values < edges[0]) | (values > edges[-1]))
    return f" ({plural(int(count), 'value')} off the chart)" if count else ""


def resampled(estimate: Estimate, scale: Scale, label: str, *, signed: bool = False) -> Picture:
    draws = estimate.resamples
    assert draws is not None

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        heights, edges = binned(draws)
        canvas.key("resamples", ax.stairs(heights, edges, fill=True, color=SKY, alpha=0.55))
        low, high = np.nan_to_num([estimate.low, estimate.high], neginf=edges[0], posinf=edges[-1])
        y = 0.06 * heights.max()
        bar = ax.plot([low, high], [y, y], color=BLUE, linewidth=3, solid_capstyle="butt")
        value = scale.bare(estimate.value, signed=True) if signed else scale.value(estimate.value)
        canvas.key(f"estimate {value}", ax.plot(estimate.value, y, "o", color=BLUE, markersize=8))
        level = numbers.level(estimate.level)
        canvas.key(f"{level} interval {scale.interval(estimate, signed=signed)}", bar)
        if signed:
            canvas.mark(0)
        canvas.no_y()
        canvas.x(label + strays(draws, edges), percent=scale.percent, signed=signed)

    return Picture(
        f"The bootstrap distribution, from {plural(len(draws), 'resample')}",
        "Each resample is the data as luck might have drawn them. Their spread is the uncertainty.",
        draw,
    )


def training_runs(runs: Runs, models: Sequence[Estimate], label: str, percent: bool) -> Picture:
    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        canvas.rows([model.name for model in models], pitch=0.6)
        for y, (scores, model) in enumerate(zip(runs.scores, models, strict=True)):
            # Neighbours take different heights, so that equal scores do not hide each other.
            heights = y + 0.11 * ((np.arange(len(scores)) + 2) % 5 - 2)
            canvas.key(
                "one run", ax.plot(sorted(scores), heights, "o", color=BLUE, alpha=0.65, mew=0)
            )
            canvas.key("all runs", ax.plot([model.value] * 2, [y - 0.36, y + 0.36], color=INK))
        ax.grid(axis="x", color=FAINT, linewidth=0.8)
        canvas.x(label, percent=percent)

    return Picture(
        "The score of each training run", "Runs of one model differ by their seed alone.", draw
    )
