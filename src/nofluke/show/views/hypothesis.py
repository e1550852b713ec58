"""A hypothesis test: the decision, the sizes, then the figures behind it."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import Cells, HypothesisTest
from nofluke.show import numbers
from nofluke.show.numbers import Scale, number
from nofluke.show.view import TextTable, View

_MOST_ROWS, _MOST_COLUMNS = 20, 6


def view(test: HypothesisTest) -> View:
    if test.reject:
        headline = f"The data show that {test.finding or test.alternative_hypothesis}."
    else:
        headline = f"Inconclusive: the data do not show that {test.alternative_hypothesis}."
    blocks: list[TextTable | str] = []
    if test.limits:
        blocks.append(_fitted(partial(_limits, test)))
    blocks.append(_fitted(partial(_estimates, test)))
    if test.cells is not None and not test.groups:
        blocks.append(_fitted(partial(_cells, test.cells)))
    if test.covariance is not None:
        blocks.append(f"Covariance {number(test.covariance)}, from {test.estimate.n:,} pairs.")
    decision = "Rejected" if test.reject else "Not rejected, which does not make it true"
    return View(
        headline,
        [
            *blocks,
            f"Null hypothesis: {test.null_hypothesis}. {decision}.",
            _figures(test),
            f"Method: {test.method}, {numbers.level(test.level)}"
            + ("." if test.alternative == "two-sided" else ", one-sided."),
        ],
    )


def _figures(test: HypothesisTest) -> str:
    parts = [f"{test.symbol} = {number(test.statistic)}"]
    if test.df is not None:
        dfs = test.df if isinstance(test.df, tuple) else (test.df,)
        parts.append("df " + " and ".join(map(number, dfs)))
    if test.critical:
        word = "critical values" if len(test.critical) > 1 else "critical value"
        parts.append(f"{word} {' and '.join(map(number, test.critical))}")
    return ", ".join([*parts, numbers.p_value(test.p_value, test.level)]) + "."


def _estimates(test: HypothesisTest, most: int) -> TextTable:
    groups = () if test.limits else test.groups
    sizes = [test.estimate]
    if test.effect is not None and test.effect != test.estimate:
        sizes.append(test.effect)

    def row(e: Estimate, scale: Scale, *, counted: bool) -> list[str]:
        return [e.name, scale.value(e.value), scale.interval(e), f"n = {e.n:,}" if counted else ""]

    common = Scale.of(*groups)
    rows = [row(group, common, counted=True) for group in groups[:most]]
    rows += _more(len(groups) - most, 4)
    rows += [row(e, Scale.of(e), counted=e is test.estimate and not groups) for e in sizes]
    return TextTable(rows=rows, align="lrll")


def _more(count: int, width: int) -> list[list[str]]:
    return [[f"and {count:,} more", *[""] * (width - 1)]] if count > 0 else []


def _limits(test: HypothesisTest, most: int) -> TextTable:
    scale, groups = Scale.of(*test.groups, percent=True), list(test.limits)
    if len(groups) > most:
        groups.sort(key=lambda group: not group.flagged)
    rows = [
        [
            group.name,
            scale.value(group.value),
            f"[{scale.bare(group.low)}, {scale.bare(group.high)}]",
            ("above" if group.value > group.centre else "below") if group.flagged else "",
        ]
        for group in groups[:most]
    ]
    return TextTable(
        title=f"Against the overall {scale.value(groups[0].centre)}:",
        header=("group", "proportion", "limits", "flagged"),
        rows=rows + _more(len(groups) - most, 4),
        align="lrll",
    )


def _cells(cells: Cells, most: int) -> TextTable:
    rows, columns, observed, expected = cells.rows, cells.columns, cells.observed, cells.expected
    if len(columns) > max(len(rows), _MOST_COLUMNS):
        rows, columns, observed, expected = columns, rows, observed.T, expected.T
    width = min(len(columns), _MOST_COLUMNS if most == _MOST_ROWS else most)
    body = [
        [name, *(f"{observed[i, j]:,.0f} ({number(expected[i, j], 5)})" for j in range(width))]
        for i, name in enumerate(rows[:most])
    ]
    cut = f", first {width} of {len(columns):,} columns" if len(columns) > width else ""
    return TextTable(
        title=f"Observed (expected){cut}:",
        header=("", *columns[:width]),
        rows=body + _more(len(rows) - most, width + 1),
        align="l" + "r" * width,
    )


def _fitted(make: Callable[[int], TextTable]) -> TextTable:
    """The table cut to a screen, which can make itself whole."""
    return replace(make(_MOST_ROWS), whole=partial(make, sys.maxsize))
