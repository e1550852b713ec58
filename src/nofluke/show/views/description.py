"""A description: every figure for one variable, and the main ones for each group."""

import math

from nofluke.results.description import Description
from nofluke.show.numbers import number, plural
from nofluke.show.view import TextTable, View

_BY_GROUP = ("mean", "sd", "se", "minimum", "q1", "median", "q3", "maximum")
MOST_MODES = 8


def view(result: Description) -> View:
    spread = f" and sd {number(result.sd)}" if result.sd is not None else ""
    mean = _located(result, result.mean)
    headline = f"{result.name}: {plural(result.n, 'value')} with mean {mean}{spread}."
    modes = ", ".join(_located(result, mode) for mode in result.modes[:MOST_MODES])
    if len(result.modes) > MOST_MODES:
        modes += f" and {len(result.modes) - MOST_MODES:,} more"
    divisor = f" (n − {result.ddof})" if result.ddof else " (n)"
    rows = [["mean", mean]]
    if result.median is not None:
        points = result.minimum, *result.quartiles, result.maximum
        least, q1, median, q3, most = (_located(result, x) for x in points)
        rows += [["median", median], ["modes", modes or "none: no value repeats"]]
        rows += [["quartiles", f"{q1} and {q3}"], ["extremes", f"{least} and {most}"]]
    figures = {
        "range": result.range,
        "variance" + divisor: result.variance,
        "sd" + divisor: result.sd,
        "se": result.se,
        "skewness": result.skewness,
    }
    rows += [[name, number(value)] for name, value in figures.items() if value is not None]
    blocks = [TextTable(rows=rows, align="ll")]
    if result.groups:
        by_group = [
            [name, f"{group.n:,}", *(_cell(group, field) for field in _BY_GROUP)]
            for name, group in result.groups.items()
        ]
        header = ("group", "n", *_BY_GROUP)
        blocks.append(TextTable(header=header, rows=by_group, align="l" + "r" * 9))
    return View(headline, blocks)


def _cell(group: Description, field: str) -> str:
    value = getattr(group, field)
    is_spread = field in ("sd", "se") and value is not None
    return number(value, 4) if is_spread else _located(group, value)


def _located(result: Description, value: float | None) -> str:
    """A point on the variable's scale, in enough digits to tell it from its neighbours."""
    if value is None:
        return "–"
    steps = abs(value) / result.sd if result.sd else 0
    return number(value, min(5 + math.ceil(math.log10(max(steps, 1))), 15) if steps > 1 else 5)
