"""A statistic's sampling distribution."""

from nofluke.results.simulation import Sampling, Simulation
from nofluke.show import numbers
from nofluke.show.numbers import number, plural
from nofluke.show.view import TextTable, View


def view(result: Simulation) -> View:
    rows = [
        (
            f"{row.n:,}",
            number(row.mean, 4),
            "" if row.bias is None else f"{number(row.bias, 2)} ± {number(2 * row.bias_se, 2)}",
            number(row.se, 3),
            "" if row.mse is None else number(row.mse, 3),
            f"[{number(row.low, 4)}, {number(row.high, 4)}]",
        )
        for row in result.sizes
    ]
    header = ("n", "average", "bias", "se", "MSE", f"{numbers.level(result.level)} of samples")
    truth = "" if result.truth is None else f" The true value is {number(result.truth)}."
    how = f"Method: {result.method}, {plural(result.resamples, 'sample')} of each size."
    if truth:
        truth += " ± is two standard errors of the simulation itself."
    table = TextTable(rows=rows, header=header, align="rrrrrl")
    last = result.sizes[-1]
    error = f"a standard error of {number(last.se, 3)}{_bias(last)}"
    headline = f"In samples of {last.n:,}, the {result.statistic} has {error}."
    return View(headline, [table, f"Population: {result.population}.{truth}"], how)


def _bias(row: Sampling) -> str:
    if row.bias is None:
        return ""
    if abs(row.bias) <= 3 * row.bias_se:
        return ", and no bias shows"
    return f", and is {number(abs(row.bias), 2)} too {'high' if row.bias > 0 else 'low'} on average"
