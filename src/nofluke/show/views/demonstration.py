"""A demonstration: its lesson, then simulation beside theory."""

from nofluke.results.simulation import Demonstration
from nofluke.show.numbers import number
from nofluke.show.view import TextTable, View


def view(result: Demonstration) -> View:
    rows = [
        (label, *(f"{x:.1%}" if one.percent else number(x, 3) for x in (one.simulated, one.theory)))
        for label, one in result.figures.items()
    ]
    header = ("", "simulated", "theory")
    table = TextTable(rows=rows, header=header, align="lrr", title=result.title)
    how = f"Method: {result.method}, {result.resamples:,} studies."
    return View(result.lesson, [table, f"Population: {result.population}."], how)
