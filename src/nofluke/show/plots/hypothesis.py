"""A test: where its statistic fell, and the data behind it."""

import numpy as np

from nofluke.results.hypothesis import HypothesisTest
from nofluke.show import numbers
from nofluke.show.canvas import BLUE, FAINT, GREY, INK, RED, SKY, Canvas, Picture
from nofluke.show.numbers import Scale, number
from nofluke.show.plots import Pictures, intervals, values
from nofluke.show.plots.intervals import MOST_ROWS, Row

_MOST_POINTS = 3000


def pictures(test: HypothesisTest) -> Pictures:
    level, found = numbers.level(test.level), test.estimate

    def estimate(canvas: Canvas) -> None:
        null = [] if test.null is None else [test.null]
        row = Row(found.name, found, "better" if test.reject else "inconclusive")
        intervals.single(canvas, row, Scale.of(found), null)
        for x in null:
            canvas.mark(x, f"null hypothesis: {number(x)}")
        canvas.x(found.name)

    if test.limits:
        yield "limits", _limits(test)
    if test.points is not None:
        yield "scatter", _scatter(test)
    yield (
        "null",
        Picture(
            f"The statistic against its null distribution ({test.distribution.name})",
            "The shape shows what luck alone gives. A statistic in the marked region rejects.",
            lambda canvas: _null(canvas, test),
        ),
    )
    caption = f"The true value lies on the bar, with {level} confidence."
    yield "interval", Picture(f"The estimate and its {level} interval", caption, estimate)
    if groups := test.groups[:MOST_ROWS]:
        which = "Each group" if groups == test.groups else f"The first {MOST_ROWS} groups"
        yield (
            "groups",
            Picture(
                f"{which}, with {level} intervals",
                "These bars can overlap although the groups differ: judge by the test.",
                lambda canvas: intervals.scores(canvas, groups, "", False),
            ),
        )


def _null(canvas: Canvas, test: HypothesisTest) -> None:
    ax, null = canvas.ax, test.distribution
    if null.curve is None:
        assert null.draws is not None
        y, edges = values.binned(null.draws[np.isfinite(null.draws)])
        x = np.repeat(edges, 2)[1:-1]
        y = np.repeat(y, 2)
    else:
        x, y = null.curve()
        x, y = x[np.isfinite(y)], y[np.isfinite(y)]
    if null.curve is not None and null.discrete:
        seen = (y > 1e-4 * y.max()) | np.isin(x, test.critical)
        x, y = x[seen], y[seen]
        rejects = (x <= null.low) | (x >= null.high)
        thickness = min(max(40 * canvas.width / len(x), 1), 9)
        ax.vlines(x, 0, y, np.where(rejects, RED, SKY).tolist(), linewidth=thickness)
    else:
        ax.fill_between(x, y, color=SKY, alpha=0.4, linewidth=0)
        ax.plot(x, y, color=BLUE, linewidth=1.2)
        for edge, beyond in ((null.low, x < null.low), (null.high, x > null.high)):
            if beyond.any():
                at = 0 if edge == null.high else int(beyond.sum())
                tail = (
                    np.insert(x[beyond], at, edge),
                    np.insert(y[beyond], at, np.interp(edge, x, y)),
                )
                ax.fill_between(*tail, color=RED, alpha=0.8, linewidth=0)
    low, high = min([x.min(), *test.critical]), max([x.max(), *test.critical])
    span = high - low or 1.0
    # A statistic far out would shrink the distribution to a line, so an arrow points to it.
    shown = float(np.clip(test.statistic, low - span / 2, high + span / 2))
    label = (
        f"{test.symbol} = {number(test.statistic, 4)}, {numbers.p_value(test.p_value, test.level)}"
    )
    left, right = min(low, shown) - 0.04 * span, max(high, shown) + 0.04 * span
    if shown == test.statistic:
        canvas.mark(shown, label)
    else:
        arrow = ax.plot(shown, y.max() / 10, ">" if shown > high else "<", color=INK, markersize=8)
        canvas.key(f"{label} (off the chart)", arrow)
    for start, end in ((left, null.low), (null.high, right)):
        if start < end:
            region = ax.axvspan(start, end, color=RED, alpha=0.1, linewidth=0, zorder=0)
            canvas.key(f"rejects at the {number(100 * (1 - test.level))}% level", region)
    ax.set_xlim(left, right)
    canvas.no_y()
    canvas.x(test.symbol)


def _limits(test: HypothesisTest) -> Picture:
    kept = set(sorted(test.limits, key=lambda group: not group.flagged)[:MOST_ROWS])
    groups = [group for group in test.limits if group in kept]

    def draw(canvas: Canvas) -> None:
        ax, scale = canvas.ax, Scale.of(*test.groups, percent=True)
        canvas.rows([group.name for group in groups], [scale.value(g.value) for g in groups])
        low, high = np.array([(group.low, group.high) for group in groups]).T
        limits = ax.barh(range(len(groups)), high - low, 1.0, low, color=FAINT)
        canvas.key("decision limits", limits.patches[0])
        canvas.mark(groups[0].centre, f"overall, {scale.value(groups[0].centre)}", GREY)
        for y, group in enumerate(groups):
            colour, marker, key = (RED, "s", "flagged") if group.flagged else (BLUE, "o", "within")
            ax.plot([group.centre, group.value], [y, y], color=colour, linewidth=1.2)
            canvas.key(key, ax.plot(group.value, y, marker, color=colour))
        ax.use_sticky_edges = False
        canvas.x("proportion", percent=True)

    cut = (
        f", for {len(groups)} of {len(test.limits):,} groups"
        if len(groups) < len(test.limits)
        else ""
    )
    caption = "A group outside its limits differs from the whole by more than luck would explain."
    return Picture(f"Analysis of means{cut}", caption, draw)


def _scatter(test: HypothesisTest) -> Picture:
    assert test.points is not None
    x, y = test.points

    def draw(canvas: Canvas) -> None:
        ax = canvas.ax
        if len(x) > _MOST_POINTS:
            ax.hexbin(x, y, gridsize=45, mincnt=1, bins="log", cmap="viridis_r", linewidths=0.2)
        else:
            size = 6 if len(x) < 200 else 3.5
            ax.plot(x, y, "o", color=BLUE, alpha=0.8 if len(x) < 50 else 0.45, ms=size, mew=0)
        across, up = test.variables or ("x", "y")
        canvas.x(across)
        canvas.y(up)
        canvas.height *= 1.25

    caption = (
        "A darker cell holds more pairs." if len(x) > _MOST_POINTS else "Each point is a pair."
    )
    return Picture(f"The {len(x):,} pairs of values", caption, draw)
