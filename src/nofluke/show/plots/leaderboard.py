"""Many models: their scores, their possible ranks, and who beats whom."""

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from nofluke.results.leaderboard import Leaderboard
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, FAINT, GREY, ORANGE, Canvas, Picture
from nofluke.show.numbers import Scale
from nofluke.show.plots import Pictures, comparison, intervals
from nofluke.show.plots.estimate import quantity
from nofluke.show.plots.intervals import MOST_ROWS, Row

_OUTCOMES = (
    ("row beats column", 1, BLUE),
    ("too close to call", 0, FAINT),
    ("row loses", -1, ORANGE),
)


def pictures(board: Leaderboard) -> Pictures:
    level, count = numbers.level(board.level), len(board.rows)
    cut = f", for the first {MOST_ROWS} of {count:,} models" if count > MOST_ROWS else ""
    order = "" if board.rows[0].mean_rank is None else ", in order of mean rank"
    if board.against_baseline:
        parts = {part.new.name: part for part in board.against_baseline[:MOST_ROWS]}
        yield (
            "baseline",
            Picture(
                f"The difference from {board.baseline}, with {level} intervals{cut}",
                "The intervals are widened for their number, so that none stands out by luck.",
                lambda canvas: comparison.differences(canvas, list(parts.items())),
            ),
        )
    yield (
        "scores",
        Picture(
            f"Scores with {level} intervals, and the possible ranks{order}{cut}",
            "Bars can overlap although one model beats another: judge by the ranks.",
            lambda canvas: _scores(canvas, board),
        ),
    )
    yield (
        "pairs",
        Picture(
            f"Who beats whom{cut}",
            f"Rows and columns have one order. With {level} confidence, no claim is false.",
            lambda canvas: _pairs(canvas, board),
        ),
    )


def _scores(canvas: Canvas, board: Leaderboard) -> None:
    shown, rows = board.rows[:MOST_ROWS], []
    scale = Scale.of(*(row.estimate for row in shown), percent=board.design.percent)
    top = "highest" if board.design.lower_is_better is None else "best"
    for row in shown:
        ranks = "–".join(map(str, dict.fromkeys((row.rank_low, row.rank_high))))
        figures = (
            f"#{ranks}" if canvas.narrow else f"{scale.value(row.estimate.value)}  rank {ranks}"
        )
        look = (
            ("better", f"may be the {top}")
            if row.name in board.best_set
            else ("inconclusive", f"not the {top}")
        )
        rows.append(Row(row.name, row.estimate, *look, figures))
    intervals.forest(canvas, rows)
    canvas.x(quantity(board.design), percent=scale.percent)


def _pairs(canvas: Canvas, board: Leaderboard) -> None:
    ax, shown = canvas.ax, board.rows[:MOST_ROWS]
    count = len(shown)
    beats = np.asarray(board.beats, dtype=int)[:count, :count]
    outcomes = np.where(np.eye(count), np.nan, beats - beats.T)
    for label, outcome, colour in _OUTCOMES:
        # One box for each stretch of a row, since one for each cell makes a file of megabytes.
        y, x = np.nonzero(np.diff(outcomes == outcome, prepend=False, append=False))
        boxes = [
            [(left, row), (right, row), (right, row + 1), (left, row + 1)]
            for row, left, right in zip(y[::2] - 0.5, x[::2] - 0.5, x[1::2] - 0.5, strict=True)
        ]
        ax.add_collection(PolyCollection(boxes, facecolor=colour, edgecolor="white"))
        canvas.key(label, Patch(color=colour))
    ax.vlines(
        np.arange(count) + 0.5,
        -0.5,
        count - 0.5,
        color="white",
        lw=min(2 * canvas.width / count, 1),
    )
    ax.set_xlim(-0.5, count - 0.5)
    canvas.rows([row.name for row in shown], [f"{i + 1}" for i in range(count)])
    step = next(s for s in (1, 5, 10, 20) if count / s <= 2 * canvas.width)
    ticks = sorted({1, *range(step, count + 1, step)})
    ax.set_xticks([tick - 1 for tick in ticks], map(str, ticks), color=GREY)
    ax.tick_params(length=0, labeltop=count > 20)
    ax.spines["bottom"].set_visible(False)
    ax.set_xlabel("opponent, by number", color=GREY)
