"""Tests of variances. The defaults do not need normal data; the named classics do."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.errors import InputError
from nofluke.inference import laws
from nofluke.options import Options, with_options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest
from nofluke.results.records import Method
from nofluke.toolbox.classical import variance_intervals as intervals
from nofluke.toolbox.classical.anova import fisher_anova, with_box
from nofluke.toolbox.classical.effect_sizes import eta_squared, omnibus_test
from nofluke.toolbox.classical.pretests import not_normal
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import USUAL, Claims, Question, claims
from nofluke.toolbox.moments import spread_of

_BONETT = "Bonett's kurtosis-adjusted test"
_SEVERAL = ("brown-forsythe", "bartlett")
# For each number of samples, the default for values, the one for summaries, and any others.
_CASES = {
    1: ("one sample", ("bonett", "chi-square")),
    2: ("two samples", ("bonett", "f", *_SEVERAL)),
}


@with_options(*USUAL)
def variance_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    sigma: float | None = None,
    by: Any = None,
    **given: Any,
) -> HypothesisTest:
    """Test one variance, the ratio of two (first / second), or the equality of several.

    Samples count as separate, which is cautious if they are paired.

    Args:
        *samples: Values, files or `Summary`; or one dict of them by name.
        null: The variance or the ratio under the null hypothesis. Default 1.
        method: "bonett" or "chi-square" for one sample; "bonett" or "f" for two;
            "brown-forsythe" or "bartlett" for two or more. The default is the first of each pair,
            and also allows for samples of unequal shape once they depart from the normal.
            The second needs normal data, and is all that a `Summary` allows.
        sigma: One sample's null hypothesis as a standard deviation, in place of `null`.
        by: A column or array of labels that splits one sample into groups.
    """
    if given.pop("paired", None):
        raise InputError("Variances are tested as separate samples. Leave out `paired=True`.")
    options = Options(method=method, paired=False, sigma=sigma, **given)
    question = Question(options, null if sigma is None else sigma**2)
    groups, _ = read_samples(question, samples, by)
    if sigma is not None and (null is not None or len(groups) > 1):
        raise InputError("`sigma=` stands in for `null=`, and only for one sample. Leave it out.")
    case, allowed = _CASES.get(len(groups), ("several samples", _SEVERAL))
    if (method := question.method(case, allowed)) == "auto":
        method = allowed[1] if any(group.summary for group in groups) else allowed[0]
    each: list[Any]
    if method in ("bonett", "brown-forsythe"):
        each = [intervals.robust_variance(group.raw(), group.spread(least=3)) for group in groups]
    else:
        question.note("needs_normal")
        each = [intervals.normal_variance(group.spread()) for group in groups]
    if len(groups) == 1:
        return _one(question, groups[0].name, each[0])
    if method in _SEVERAL:
        question.require_omnibus("several variances", neutral=1)
        test = (_bartlett if method == "bartlett" else _brown_forsythe)(question, groups)
    else:
        test = _two(question, groups, *each)
    shown = (
        e.estimate(options.level, name=g.name, n=int(e.n))
        for e, g in zip(each, groups, strict=True)
    )
    return replace(test, groups=tuple(shown))


def _one(question: Question, name: str, evidence: intervals.Variance) -> HypothesisTest:
    null = question.null(1, above=0)
    symbol, method = "χ²", Method("chi-square test of a variance", "fisher1925")
    if isinstance(evidence, intervals.Bonett):
        symbol, method = (
            "z",
            Method(f"{_BONETT} with a skewness correction", *evidence.method.sources),
        )
    about = claims("value", quantity="variance", names=[name], value=null)
    test = _answer(
        question, about, evidence, name=f"variance of {name}", symbol=symbol, method=method
    )
    return replace(test, effect=_root(test.estimate, null, "sd over null sd"))


def _shape_weight(question: Question, groups: Sequence[Group]) -> float:
    """Normal samples have one shape, and a named method assumes it."""
    return max(not_normal(group.spread()) for group in groups) if question.asked == "auto" else 0.0


def _two(question: Question, groups: Sequence[Group], first: Any, second: Any) -> HypothesisTest:
    evidence, names = intervals.normal_ratio(first, second), [group.name for group in groups]
    symbol, method = "F", Method("F test of two variances", "fisher1925")
    if isinstance(first, intervals.Bonett):
        weight = _shape_weight(question, groups)
        evidence = intervals.robust_ratio(first, second, weight)
        symbol, method = "z", Method(_BONETT, "bonett2006ratio")
        if weight:
            method = method.plus(*intervals.FOR_SHAPES)
    about = claims("same", quantity="variance", names=names)
    if (null := question.null(1, above=0)) != 1:
        about = claims("value", quantity="variance ratio", names=names, value=null)
    test = _answer(
        question, about, evidence, name="ratio of variances", symbol=symbol, method=method
    )
    return replace(test, effect=_root(test.estimate, 1, "ratio of sds"))


def _answer(
    question: Question, about: Claims, of: intervals.Variance, **fields: Any
) -> HypothesisTest:
    null = question.null(1)
    return question.answer(about, of.law, of.statistic(null), of, n=of.n, null=null, **fields)


def _root(variance: Estimate, unit: float, name: str) -> Estimate:
    value, low, high = (math.sqrt(v / unit) for v in (variance.value, variance.low, variance.high))
    se = value * variance.se / variance.value / 2
    return replace(variance, name=name, value=value, low=low, high=high, se=se)


def _brown_forsythe(question: Question, groups: Sequence[Group]) -> HypothesisTest:
    """The analysis of variance of each value's distance from its sample's median."""
    distances = [spread_of(np.abs(x - np.median(x))) for x in map(Group.raw, groups)]
    if all(d.squares <= 1e-24 * d.mean**2 for d in distances):
        raise InputError(
            "In every sample all values are equally far from the median, so there is nothing "
            "to judge the spreads by. Test two samples at a time."
        )
    (f, law), n = fisher_anova(distances), sum(d.n for d in distances)
    about = claims("same", quantity="spread about the median", names=[g.name for g in groups])
    effect = "η² of distances from the median", eta_squared(law.within)
    method = Method("Brown–Forsythe test", "brown1974")
    pooled = sum(d.squares for d in distances) / law.within
    used, method = with_box(law, method, f, distances, pooled, _shape_weight(question, groups))
    return omnibus_test(question, about, law, f, effect, n, used, symbol="F", method=method)


def _bartlett(question: Question, groups: Sequence[Group]) -> HypothesisTest:
    """The statistic is `unit` times log(arithmetic / geometric mean variance)."""
    spreads = [group.spread() for group in groups]
    k, df = len(spreads), sum(s.n - 1 for s in spreads)
    pooled = sum(s.squares for s in spreads) / df
    unit = df / (1 + (sum(1 / (s.n - 1) for s in spreads) - 1 / df) / (3 * k - 3))
    logs = math.fsum((s.n - 1) * math.log(pooled / s.variance) for s in spreads)
    statistic = unit * max(logs, 0) / df
    about = claims("same", quantity="variance", names=[group.name for group in groups])
    effect = "arithmetic over geometric mean variance", lambda excess: math.exp(excess / unit)
    law, method = laws.ChiSquare(k - 1), Method("Bartlett's test", "bartlett1937")
    return omnibus_test(question, about, law, statistic, effect, df + k, symbol="χ²", method=method)
