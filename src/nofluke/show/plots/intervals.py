"""Intervals in rows: the picture that most results share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nofluke.results.estimate import Estimate
from nofluke.show.canvas import BLUE, FAINT, GREEN, GREY, INK, RED, Canvas
from nofluke.show.lettering import SIZE
from nofluke.show.numbers import Scale

# More rows than this cannot be read on one page.
MOST_ROWS = 80
# A verdict has a shape as well as a colour, for a page in black and white.
LOOKS = {
    "better": (BLUE, "o"),
    "worse": (RED, "s"),
    "higher": (BLUE, "o"),
    "lower": (BLUE, "s"),
    "equivalent": (GREEN, "D"),
    "inconclusive": (GREY, "o"),
}


@dataclass(frozen=True)
class Row:
    """One interval.

    Attributes:
        name: The text on its left.
        estimate: The interval.
        verdict: Sets its look.
        key: What that look means, for the legend.
        figures: The text on its right.
        total: Whether it sums up the other rows.
    """

    name: str
    estimate: Estimate
    verdict: str = "better"
    key: str = ""
    figures: str = ""
    total: bool = False


def some_of(count: int, noun: str, which: str) -> str:
    """For a title: "each task", or "the 80 largest of 300 tasks" if there are too many to draw."""
    return f"each {noun}" if count <= MOST_ROWS else f"the {MOST_ROWS} {which} of {count:,} {noun}s"


def figures(canvas: Canvas, estimate: Estimate, scale: Scale, *, signed: bool = False) -> str:
    """The value, and its interval where there is room."""
    value = scale.bare(estimate.value, signed=True) if signed else scale.value(estimate.value)
    return value if canvas.narrow else f"{value}  {scale.interval(estimate, signed=signed)}"


def scores(canvas: Canvas, estimates: Sequence[Estimate], label: str, percent: bool) -> None:
    """A row for each estimate, under its own name."""
    scale = Scale.of(*estimates, percent=percent)
    forest(canvas, [Row(e.name, e, figures=figures(canvas, e, scale)) for e in estimates])
    canvas.x(label, percent=percent)


def forest(canvas: Canvas, rows: Sequence[Row], include: Sequence[float] = ()) -> None:
    """Draw the rows, on an axis that also takes in the values `include`."""
    ax = canvas.ax
    canvas.rows([row.name for row in rows], [row.figures for row in rows])
    _draw(canvas, rows, include, 2.6 if len(rows) <= 6 else 1.7)
    for y, (row, label) in enumerate(zip(rows, ax.get_yticklabels(), strict=True)):
        if row.total:
            label.set_fontweight("bold")
            ax.axhline(y + 0.5, color=GREY, linewidth=0.6)
        elif y % 2 == 0 and len(rows) > 6:
            ax.axhspan(y - 0.5, y + 0.5, color="#f4f6f8", linewidth=0, zorder=0)
    ax.grid(axis="x", color=FAINT, linewidth=0.8)


def single(
    canvas: Canvas, row: Row, scale: Scale, include: Sequence[float] = (), *, signed: bool = False
) -> None:
    """One interval, large, with its value above it and its bounds at its ends."""
    ax, found = canvas.ax, row.estimate
    _draw(canvas, [row], include, 4.0, padding=0.24 if canvas.narrow else 0.14)
    canvas.no_y()
    ax.set_ylim(-1, 1.3)
    canvas.height = 1.6
    places = [
        (found.value, 0, 17, "center"),
        (found.low, -9, 0, "right"),
        (found.high, 9, 0, "left"),
    ]
    for x, across, up, side in places:
        if np.isfinite(x):
            ax.annotate(
                scale.bare(x, signed=True) if signed else scale.value(x),
                (x, 0),
                (
                    across,
                    up - 13 * (found.high - found.low < np.ptp(ax.get_xlim()) / 40 and not up),
                ),
                textcoords="offset points",
                ha=side,
                va="center",
                color=INK,
                size=12 if up else SIZE,
                weight="bold" if up else "normal",
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.0, "alpha": 0.85},
            )


def against_zero(
    canvas: Canvas, margin: float | None, scale: Scale, lower_is_better: bool | None
) -> None:
    """Mark no difference, the margin, and which way is better."""
    ax = canvas.ax
    canvas.mark(0)
    if margin is not None:
        band = ax.axvspan(-margin, margin, color=GREEN, alpha=0.13, linewidth=0, zorder=0.5)
        canvas.key(f"margin, ±{scale.gap(margin)}", band)
    left, right = ("better", "worse") if lower_is_better else ("worse", "better")
    if lower_is_better is None:
        left, right = "lower", "higher"
    subject = "" if canvas.narrow else "new is "
    for x, words, side in ((0, f"← {subject}{left}", "left"), (1, f"{subject}{right} →", "right")):
        ax.annotate(
            words, (x, 1), (0, 4), "axes fraction", "offset points", ha=side, color=GREY, size=SIZE
        )
    canvas.height += 0.2
    canvas.x(gap_label(scale.percent), percent=scale.percent, signed=True)


def gap_label(percent: bool) -> str:
    return "new − old, in points" if percent else "new − old"


def landmarks(margin: float | None) -> list[float]:
    """What the axis of a difference must take in."""
    return [0.0] if margin is None else [-margin, margin]


def _draw(
    canvas: Canvas,
    rows: Sequence[Row],
    include: Sequence[float],
    weight: float,
    padding: float = 0.05,
) -> None:
    ax = canvas.ax
    ends = np.array([(row.estimate.low, row.estimate.value, row.estimate.high) for row in rows])
    seen = np.array([*ends[np.isfinite(ends)], *include])
    span = float(np.ptp(seen)) or abs(seen[0]) or 1.0
    # An end with no bound runs on to an arrow at the edge.
    left = seen.min() - 0.3 * span * np.isinf(ends[:, 0]).any()
    right = seen.max() + 0.3 * span * np.isinf(ends[:, 2]).any()
    ax.set_xlim(left - padding * span, right + padding * span)
    low, value, high = np.clip(ends, left, right).T
    for verdict, key in dict.fromkeys((row.verdict, row.key) for row in rows):
        y = np.flatnonzero([(row.verdict, row.key) == (verdict, key) for row in rows])
        colour, marker = LOOKS[verdict]
        ax.hlines(y, low[y], high[y], color=colour, linewidth=weight, zorder=3)
        points = ax.plot(
            value[y],
            y,
            marker,
            color=colour,
            markersize=2 + 2 * weight,
            markerfacecolor="white" if verdict == "inconclusive" else colour,
            markeredgewidth=0.7 * weight,
            zorder=4,
        )
        for end, edge, arrow in ((0, left, "<"), (2, right, ">")):
            if len(open_ended := y[np.isinf(ends[y, end])]):
                ax.plot([edge] * len(open_ended), open_ended, arrow, color=colour, ms=3 * weight)
        if key:
            canvas.key(key, points)
