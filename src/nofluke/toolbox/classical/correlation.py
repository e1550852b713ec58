"""Pearson's, Spearman's and Kendall's correlation."""

import math
from typing import Any

from nofluke.errors import InputError
from nofluke.inference import laws, ranks
from nofluke.options import Alternative, Missing, Options
from nofluke.results.hypothesis import HypothesisTest
from nofluke.toolbox.classical.coefficients import Correlation, kendall, pearson, spearman
from nofluke.toolbox.classical.samples import read_pair
from nofluke.toolbox.hypothesis import Question, about, exact_or_refuse
from nofluke.toolbox.moments import comoment


def correlation(
    x: Any,
    y: Any,
    *,
    method: str = "auto",
    exact: bool | None = None,
    null: float | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    data: Any = None,
    missing: Missing | None = None,
    **roles: Any,
) -> HypothesisTest:
    """Measure how closely two variables move together, with an interval and a test.

    The coefficient is `estimate.value`. The result also has the `covariance`.

    Args:
        x: The first variable: values, a file, or a column of `data`.
        y: The second. Files are joined on their ids.
        method: "pearson" (the default), "spearman" or "kendall" (tau-b).
        exact: Whether a rank correlation's p-value is exact. By default, when there are few pairs.
        null: The correlation under the null hypothesis. Default 0.
        alternative: The side or sides to test.
        level: The confidence level.
        data: A table or path in which `x` and `y` name columns.
        missing: What to do with a pair that lacks a value.
        **roles: Which column is what, such as `score=` and `item=`.
    """
    question = Question(Options.among(locals() | {"paired": True}), null)
    method = question.method("a correlation", ("pearson", "spearman", "kendall"))
    null = question.null(0, -1, 1)
    first, second = read_pair(question, x, y, data, roles)
    spreads = first.spread(least=3), second.spread(least=3)
    x, y = first.raw(), second.raw()
    n, product = len(x), comoment(x, y, *spreads)
    if exact and (null or method in ("auto", "pearson")):
        raise InputError('`exact=True` is for testing a "spearman" or "kendall" correlation of 0.')
    if method in ("auto", "pearson"):
        found = pearson(product / math.sqrt(spreads[0].squares) / math.sqrt(spreads[1].squares), n)
    else:
        found = _by_ranks(method, ranks.rank(x), ranks.rank(y), False if null else exact)
    if null:
        found = found.against(null)
    return question.answer(
        about(f"the correlation of {first.name} and {second.name}", null),
        found.law,
        found.statistic,
        found,
        name=found.name,
        n=n,
        null=null,
        effect=(found.name, found, null),
        symbol=found.symbol,
        method=found.test,
        covariance=product / (n - 1),
        points=(x, y),
        variables=(first.name, second.name),
    )


def _by_ranks(method: str, x: ranks.Ranks, y: ranks.Ranks, exact: bool | None) -> Correlation:
    n = len(x.values)
    if 1 in (len(x.ties), len(y.ties)):
        raise InputError("A variable is constant but for rounding, so it has no correlation.")
    law: laws.Law | None = None
    if method == "kendall" and len(x.ties) == len(y.ties) == n:
        if exact or (exact is None and n < 50):
            law = exact_or_refuse(ranks.concordance_law(n), n, "`exact=True`")
    elif exact or (exact is None and n <= 8):
        law = exact_or_refuse(
            ranks.shuffled_law(x, y, kendall=method == "kendall"), n, "`exact=True`"
        )
    return (kendall if method == "kendall" else spearman)(x, y, law)
