"""nofluke test"""

# The verb is a function named `test`, which is no pytest test.
# ruff: noqa: PT028
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import Columns, given, parse_input
from nofluke.cli.output import Output, emit
from nofluke.errors import InputError, quote

Kind = Literal["mean", "variance", "rank", "proportion", "chi-square", "correlation", "permutation"]
# A list of numbers may begin with a minus sign.
Words = Parameter(allow_leading_hyphen=True)


def test(
    kind: Kind,
    /,
    *inputs: Annotated[str, Words],
    null: Annotated[str | None, Words] = None,
    method: str | None = None,
    paired: Annotated[bool | None, Parameter(negative="--no-paired")] = None,
    alternative: Literal["two-sided", "greater", "less"] | None = None,
    level: float | None = None,
    by: str | None = None,
    sigma: str | None = None,
    expected: str | None = None,
    correction: bool | None = None,
    ddof: int | None = None,
    independent: bool | None = None,
    exact: Annotated[bool | None, Parameter(negative="--no-exact")] = None,
    statistic: str | None = None,
    positive: str | None = None,
    resamples: int | None = None,
    rng: int | None = None,
    columns: Columns | None = None,
    output: Output | None = None,
) -> None:
    """A classical test of one, two or more samples. Two samples are first − second.

    Example: nofluke test mean mean=50,sd=6,n=10 --null 47

    Args:
        kind: What to test.
        inputs: Files, columns of --data, values such as 2,4,9, 440/500, or mean=50,sd=6,n=10.
            For chi-square: a file of counts, its rows, or one or two columns of labels.
        null: The value under the null hypothesis.
        method: For mean: t, z, welch, student, anova. For variance: bonett, chi-square, f,
            brown-forsythe, bartlett. For rank: exact, asymptotic. For proportion: z, exact, mid-p,
            chi-square, anom. For chi-square: exact. For correlation: pearson, spearman, kendall.
        paired: Whether two samples hold the same items. By default, only if they share ids.
        alternative: Test one side only.
        level: The confidence level. Default 0.95.
        by: A column of labels that splits one input into groups.
        sigma: The known standard deviation, or one for each sample, for a z test.
        expected: The shares for goodness of fit, such as 9,3,3,1. Default: all equal.
        correction: Apply Yates's continuity correction to a 2×2 table.
        ddof: How many parameters of --expected were fitted to the counts.
        independent: For chi-square, count rows even though they share clusters or ids.
        exact: Whether a rank correlation's p-value is exact. By default, when there are few pairs.
        statistic: What a permutation test compares, such as median or f1. Default mean.
        positive: The positive label, for such a statistic.
        resamples: The number of random draws, where a test makes any. Default 10000.
        rng: Their seed. Default 0.
    """
    flags = {k: v for k, v in locals().items() if k not in ("kind", "inputs", "columns", "output")}
    options = {name: value for name, value in flags.items() if value is not None} | given(columns)
    for name in options.keys() & {"null", "sigma", "expected"}:
        options[name] = _numbers(name, options[name])
    if unknown := [word for word in inputs if re.match(r"--|-[a-zA-Z]$", word)]:
        raise InputError(f"Unknown option {quote(unknown[0])}. See nofluke test --help.")
    name = kind if kind == "correlation" else f"{kind.replace('-', '_')}_test"
    verb: Callable[..., nf.HypothesisTest] = getattr(nf, name)
    known = inspect.signature(verb).parameters
    for option in options:
        if option not in known and not ("roles" in known and hasattr(Columns, option)):
            raise InputError(f"A {kind} test does not take `{option}=`. Leave it out.")
    if kind in ("correlation", "permutation") and len(inputs) != 2:
        raise InputError(f"A {kind} test takes two inputs, not {len(inputs)}.")
    emit(verb(*map(parse_input, inputs), **options), output, (inputs, columns))


def _numbers(option: str, text: str) -> Any:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        raise InputError(f"`{option}=` got {quote(text)}, but takes numbers.") from None
    return numbers if len(numbers) > 1 else numbers[0]
