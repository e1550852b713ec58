"""Tests of variances. The defaults do not need normal data; the named classics do."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.errors import InputError
from nofluke.inference import laws
from nofluke.options import Alternative, Missing, Options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest
from nofluke.toolbox.classical.descriptive import median
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.classical.variance_intervals import (
    bartlett,
    normal_ratio,
    normal_variance,
    robust_ratio,
    robust_variance,
)
from nofluke.toolbox.hypothesis import Question, about, alike
from nofluke.toolbox.moments import Spread, anova, spread_of

_TITLES = {
    ("bonett", 1): ("z", "Bonett's kurtosis-adjusted test, extended for long tails"),
    ("bonett", 2): ("z", "Bonett's kurtosis-adjusted test"),
    ("chi-square", 1): ("χ²", "chi-square test of a variance"),
    ("f", 2): ("F", "F test of two variances"),
}


def variance_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    paired: bool | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    sigma: float | None = None,
    data: Any = None,
    by: Any = None,
    missing: Missing | None = None,
    **roles: Any,
) -> HypothesisTest:
    """Test one variance, the ratio of two (first / second), or the equality of several.

    Args:
        *samples: Values, files or `Summary`; or one dict of them by name.
        null: The variance or the ratio under the null hypothesis. Default 1.
        method: "bonett" or "chi-square" for one sample; "bonett" or "f" for two;
            "brown-forsythe" or "bartlett" for two or more. The default is the first of each pair.
            The second needs normal data, and is all that a `Summary` allows.
        paired: Must not be True. Samples count as separate, which is cautious if they are paired.
        alternative: The side or sides to test.
        level: The confidence level.
        sigma: One sample's null hypothesis as a standard deviation, in place of `null`.
        data: A table or path in which the samples name columns.
        by: A column or array of labels that splits one sample into groups.
        missing: What to do with a missing value.
        **roles: Which column is what, such as `score=`.
    """
    if paired:
        raise InputError("Variances are tested as separate samples. Leave out `paired=True`.")
    options = Options(
        method=method,
        paired=False,
        alternative=alternative,
        level=level,
        sigma=sigma,
        missing=missing,
    )
    question = Question(options, null if sigma is None else sigma**2)
    groups, _ = read_samples(question, samples, data, by, roles)
    if sigma is not None and (null is not None or len(groups) > 1):
        raise InputError("`sigma=` stands in for `null=`, and only for one sample. Leave it out.")
    several = ("brown-forsythe", "bartlett")
    case, allowed = {
        1: ("one sample", ("bonett", "chi-square")),
        2: ("two samples", ("bonett", "f", *several)),
    }.get(len(groups), ("several samples", several))
    method = question.method(case, allowed)
    if method == "auto":
        method = allowed[any(group.summary for group in groups)]
    robust = method in ("bonett", "brown-forsythe")
    if not robust:
        question.notes.append(
            "This test needs normal data, and rejects far too often on heavy tails. "
            "The default test, on the raw values, does not."
        )
    spreads = [group.spread(least=3 if robust else 2, cubes=robust) for group in groups]
    each = [
        robust_variance(group.raw(), spread) if robust else normal_variance(spread)
        for group, spread in zip(groups, spreads, strict=True)
    ]
    shown = tuple(
        question.estimate(evidence, group.name, spread.n)
        for evidence, group, spread in zip(each, groups, spreads, strict=True)
    )
    if method in several:
        return _several(question, groups, spreads, shown, robust=robust)
    null, names = question.null(1, above=0), [group.name for group in groups]
    n = sum(spread.n for spread in spreads)
    if len(groups) == 1:
        name, evidence = f"variance of {names[0]}", each[0]
        claims = about(f"the {name}", null)
    else:
        name, evidence = "ratio of variances", (robust_ratio if robust else normal_ratio)(*each)
        ratio = f"the variance of {names[0]} over that of {names[1]}"
        claims = alike("variance", names) if null == 1 else about(ratio, null)
    symbol, title = _TITLES[method, len(groups)]
    result = question.answer(
        claims,
        evidence.law,
        evidence.statistic(null),
        evidence,
        name=name,
        n=n,
        null=null,
        symbol=symbol,
        method=title,
        groups=shown if len(groups) > 1 else (),
    )
    name = "ratio of sds" if len(groups) > 1 else "sd over null sd"
    return replace(result, effect=_root(result.estimate, null if len(groups) == 1 else 1, name))


def _root(variance: Estimate, unit: float, name: str) -> Estimate:
    value, low, high = (math.sqrt(v / unit) for v in (variance.value, variance.low, variance.high))
    se = value * variance.se / variance.value / 2
    return replace(variance, name=name, value=value, low=low, high=high, se=se)


def _several(
    question: Question,
    groups: Sequence[Group],
    spreads: Sequence[Spread],
    shown: tuple[Estimate, ...],
    *,
    robust: bool,
) -> HypothesisTest:
    question.require_omnibus("several variances", neutral=1)
    claims, n = alike("variance", [group.name for group in groups]), sum(s.n for s in spreads)
    if robust:
        distances = [spread_of(np.abs(x - median(x)), cubes=False) for x in map(Group.raw, groups)]
        if all(d.squares <= 1e-24 * d.mean**2 for d in distances):
            raise InputError(
                "In every sample all values are equally far from the median, so there is nothing "
                "to judge the spreads by. Test two samples at a time."
            )
        f, law = anova(distances)
        return question.answer_omnibus(
            claims,
            law,
            f,
            lambda between: between / (between + law.within),
            name="η² of distances from the median",
            n=n,
            symbol="F",
            method="Brown–Forsythe test",
            groups=shown,
        )
    statistic, unit = bartlett(spreads)
    return question.answer_omnibus(
        claims,
        laws.ChiSquare(len(groups) - 1),
        statistic,
        lambda excess: math.exp(excess / unit),
        name="arithmetic over geometric mean variance",
        n=n,
        symbol="χ²",
        method="Bartlett's test",
        groups=shown,
    )
