"""The verbs of classical inference. `calls` adds their Python options."""

import inspect
import re
from typing import Annotated, Any, Literal, get_args

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.commands import calls
from nofluke.cli.words import parse_input, parse_numbers
from nofluke.errors import InputError, quote
from nofluke.options import ROLES
from nofluke.results.base import Result

Kind = Literal["mean", "variance", "rank", "proportion", "chi-square", "correlation", "permutation"]
_TESTS = {kind: kind.replace("-", "_") + "_test" for kind in get_args(Kind)}
_TESTS["correlation"] = "correlation"
# A list of numbers may begin with a minus sign.
Signed = Annotated[str, Parameter(allow_leading_hyphen=True)]


@calls(*_TESTS.values())
def test(kind: Kind, /, *inputs: Signed, **options: Any) -> Result:
    """A classical test of one, two or more samples. Two samples are first − second.

    Example: nofluke test mean mean=50,sd=6,n=10 --null 47

    Args:
        kind: What to test.
        inputs: Files, columns of --data, values such as 2,4,9, 440/500, or mean=50,sd=6,n=10.
            For chi-square: a file of counts, its rows, or one or two columns of labels.
        null: The value under the null hypothesis.
        method: For mean: t, z, welch, student, anova. For variance: bonett, chi-square, f,
            brown-forsythe, bartlett. For rank: exact, asymptotic, brunner-munzel.
            For proportion: z, exact, mid-p, chi-square, anom. For chi-square: exact.
            For correlation: pearson, spearman, kendall. For permutation: plain.
        by: A column of labels that splits one input into groups.
        sigma: The known standard deviation, or one for each sample, for a z test.
        expected: The shares for goodness of fit, such as 9,3,3,1. Default: all equal.
        correction: Apply Yates's continuity correction to a 2×2 table.
        ddof: How many parameters of --expected were fitted to the counts.
        independent: For chi-square, count rows even though they share clusters or ids.
        exact: Whether a rank correlation's p-value is exact. By default, when there are few pairs.
        statistic: What a permutation test compares, such as median or f1. Default mean.
    """
    if unknown := [word for word in inputs if re.match(r"--|-[a-zA-Z]$", word)]:
        raise InputError(f"Unknown option {quote(unknown[0])}. See nofluke test --help.")
    verb = getattr(nf, _TESTS[kind])
    if foreign := options.keys() - {*inspect.signature(verb).parameters, *ROLES}:
        raise InputError(f"A {kind} test does not take `{min(foreign)}=`. Leave it out.")
    if kind in ("correlation", "permutation") and len(inputs) != 2:
        raise InputError(f"A {kind} test takes two inputs, not {len(inputs)}.")
    result: Result = verb(*map(parse_input, inputs), **options)
    return result


@calls("multiplicity", also=("data",))
def adjust(*p_values: str, **options: Any) -> Result:
    """Adjust p-values for their number, and give the chance of a false alarm.

    Example: nofluke adjust 0.004 0.02 0.3 --method bh

    Args:
        p_values: The p-values, or a file that holds them, or a column of --data.
        method: holm, bonferroni, sidak, holm-sidak, hochberg, bh or by.
        column: The column of the file that holds the p-values.
    """
    if "data" not in options:
        return nf.multiplicity(_p_values(p_values), **options)
    if len(p_values) + ("column" in options) > 1:
        raise InputError("With `data=`, name one column of p-values.")
    if p_values:
        options["column"] = p_values[0]
    return nf.multiplicity(options.pop("data"), **options)


def _p_values(words: tuple[str, ...]) -> list[float] | str | None:
    """The numbers, with spaces or commas between, or one file."""
    found = [parse_numbers(part) for word in words for part in word.rstrip(",").split(",")]
    texts = [part for part in found if isinstance(part, str)]
    if texts and len(words) > 1:
        raise InputError(f"{quote(texts[0])} is not a number. Give p-values, or one file.")
    return words[0] if texts else found or None


@calls("describe")
def describe(x: Signed, /, *, weights: str | None = None, **options: Any) -> Result:
    """The mean, median, modes, spread and skewness of some values.

    Example: nofluke describe latency --data requests.csv --by region

    Args:
        x: A file, a column of --data, values such as 2,4,9, 440/500, or mean=50,sd=6,n=10.
        weights: How much each value matters: a column, or values such as 1,1,2.
    """
    return nf.describe(parse_input(x), weights=weights and parse_input(weights), **options)


@calls("fit")
def fit(x: Signed, /, family: str, *, prior: list[str] | None = None, **options: Any) -> Result:
    """Which parameters of a distribution best explain the data?

    Example: nofluke fit 6/15 bernoulli --prior "beta(0.7,0.8)"

    Args:
        x: A file, a column of --data, values such as 2,4,9, 6/15, or mean=50,sd=6,n=10.
        family: bernoulli, binomial, poisson, exponential, normal, lognormal, gamma or beta.
        prior: Such as beta(2,5), gamma(shape,rate) or normal(mean,sd). For one parameter of
            several, write sd=gamma(2,1), and repeat it for another.
    """
    return nf.fit(parse_input(x), family, prior=_priors(prior) if prior else None, **options)


def _priors(texts: list[str]) -> str | dict[str, str]:
    pairs = [text.split("=", 1) for text in texts if "=" in text.partition("(")[0]]
    if len(texts) == 1 and not pairs:
        return texts[0]
    if len(dict(pairs)) < len(texts):
        raise nf.InputError("Each of several priors needs its own parameter, as in sd=gamma(2,1).")
    return dict(pairs)


@calls("probability_better")
def probability_better(old: str, new: str, /, **options: Any) -> Result:
    """How probable is it that the new model's accuracy is better?

    Example: nofluke probability-better 440/500 450/500 --margin 0.01

    Args:
        old: A file, a folder, a name in --data, or 440/500.
        new: The same for the new model.
    """
    return nf.probability_better(parse_input(old), parse_input(new), **options)


@calls("simulate", "demonstrate")
def simulate(
    what: str,
    /,
    *,
    n: Annotated[list[str] | None, Parameter(name=["--n", "-n"], consume_multiple=True)] = None,
    **options: Any,
) -> Result:
    """How far from the truth does a statistic fall? Or run a ready demonstration.

    Example: nofluke simulate exponential --statistic median --n 10,100,1000

    Args:
        what: A population: die, coin, normal(50,10), exponential and so on, or your own values
            in a file. Or a demonstration: large-numbers, central-limit, variance, coverage,
            errors or p-hacking.
        n: The size of a sample, or several sizes such as 10,100. Default 30.
        population: For a demonstration, a population in place of its own.
        effect: For errors, the true effect in standard deviations. Default 0.5.
    """
    from nofluke.results.simulation import DEMONSTRATIONS

    if n:
        options["n"] = _sizes(n)
    if "population" in options:
        options["population"] = parse_input(options["population"])
    ready = what in DEMONSTRATIONS and "data" not in options
    foreign = ("statistic", "true_value", "score", "missing") if ready else ("population", "effect")
    if unused := [name for name in foreign if name in options]:
        which = "a population" if ready else "a demonstration"
        raise InputError(f"`{unused[0]}=` goes with {which}, not with {what}.")
    return nf.demonstrate(what, **options) if ready else nf.simulate(parse_input(what), **options)


def _sizes(words: list[str]) -> int | list[int]:
    parts = ",".join(words).split(",")
    if not all(part.strip().isdecimal() for part in parts):
        raise InputError(f"`n=` got {' '.join(words)}, but takes sizes such as 10,100.")
    return [*map(int, parts)] if len(parts) > 1 else int(parts[0])
