"""The picture of each ready demonstration."""

from itertools import cycle

import numpy as np

from nofluke.results.simulation import Demonstration, Histograms, Intervals, RunningMeans
from nofluke.show import numbers
from nofluke.show.canvas import FAINT, GREY, INK, RED, SERIES, SKY, Canvas, Picture
from nofluke.show.plots import Pictures, values


def pictures(result: Demonstration) -> Pictures:
    shown, level = result.picture, numbers.level(result.level)
    if isinstance(shown, RunningMeans):
        title = f"The running mean of draws from {result.population}"
        caption = "Each line is one run. All wander at first, then settle."
        yield "running-mean", Picture(title, caption, lambda c: _running(c, shown, level))
    elif isinstance(shown, Intervals):
        title = f"{level} intervals from {len(shown.value)} samples"
        caption = "The true value stays where it is. It is the intervals that vary."
        yield "intervals", Picture(title, caption, lambda c: _intervals(c, shown))
    else:
        title = f"{result.resamples:,} simulated studies"
        caption = "Each shape has an area of 1."
        yield "distribution", Picture(title, caption, lambda c: _histograms(c, shown))


def _running(canvas: Canvas, shown: RunningMeans, level: str) -> None:
    ax = canvas.ax
    band = ax.fill_between(shown.n, shown.low, shown.high, color=FAINT, linewidth=0)
    for means, colour in zip(shown.means, cycle(SERIES)):
        ax.plot(shown.n, means, color=colour, linewidth=1.1)
    canvas.key("true mean", ax.axhline(shown.truth, color=INK, linewidth=1))
    canvas.key(f"where {level} of runs should be", band)
    ax.set(xscale="log", xlim=(shown.n[0], shown.n[-1]))
    canvas.x("number of draws")
    canvas.y("mean so far")
    ax.grid(visible=False)


def _intervals(canvas: Canvas, shown: Intervals) -> None:
    ax, missed = canvas.ax, shown.missed.astype(bool)
    for which, colour, marker, key in (
        (~missed, SKY, "o", "hold it"),
        (missed, RED, "s", "miss it"),
    ):
        x = np.flatnonzero(which) + 1
        ax.vlines(
            x, shown.low[which], shown.high[which], color=colour, linewidth=canvas.width / 4.5
        )
        points = ax.plot(x, shown.value[which], marker, color=colour, markersize=canvas.width / 2)
        canvas.key(f"{len(x)} {key}", points)
    canvas.key("true value", ax.axhline(shown.truth, color=INK, linewidth=1))
    ax.margins(x=0.015)
    canvas.x("sample")
    canvas.y("interval")


def _histograms(canvas: Canvas, shown: Histograms) -> None:
    ax = canvas.ax
    for part, colour in zip(shown.parts, cycle(SERIES)):
        counts, edges = values.binned(part.values, within=part.span)
        heights = counts / len(part.values) / np.diff(edges)
        ax.stairs(heights, edges, fill=True, color=colour, alpha=0.14)
        canvas.key(part.label, ax.stairs(heights, edges, color=colour, linewidth=1.4))
    for curve in (part.curve for part in shown.parts if part.curve is not None):
        canvas.key("theory", ax.plot(*curve, color=INK, linewidth=1.2, zorder=3))
    looks = cycle([(INK, "--"), (RED, ":"), (GREY, "-.")])
    for (label, places), look in zip(shown.marks.items(), looks, strict=False):
        for x in places:
            canvas.mark(x, label, *look)
    canvas.no_y()
    canvas.x(shown.quantity)
