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
from nofluke.toolbox.classical.anova import BOX, box_law, fisher_anova
from nofluke.toolbox.classical.effect_sizes import eta_squared, omnibus_test
from nofluke.toolbox.classical.pretests import not_normal
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import Question, claims
from nofluke.toolbox.moments import Spread, spread_of

_BONETT = "Bonett's kurtosis-adjusted test"
_TITLES = {
    ("bonett", 1): (
        "z",
        Method(f"{_BONETT} with a skewness correction", "bonett2006", "johnson1978"),
    ),
    ("bonett", 2): ("z", Method(_BONETT, "bonett2006ratio")),
    ("chi-square", 1): ("χ²", Method("chi-square test of a variance", "fisher1925")),
    ("f", 2): ("F", Method("F test of two variances", "fisher1925")),
}


@with_options("paired", "alternative", "level", "data", "missing")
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
        question.note("needs_normal")
    spreads = [group.spread(least=3 if robust else 2) for group in groups]
    each = [
        intervals.robust_variance(group.raw(), spread)
        if robust
        else intervals.normal_variance(spread)
        for group, spread in zip(groups, spreads, strict=True)
    ]
    shown = tuple(
        evidence.estimate(options.level, name=group.name, n=int(evidence.n))
        for evidence, group in zip(each, groups, strict=True)
    )
    weight = max(map(not_normal, spreads)) if question.asked == "auto" else 0.0
    if method in several:
        question.require_omnibus("several variances", neutral=1)
        test = (
            _brown_forsythe(question, groups, weight)
            if robust
            else _bartlett(question, groups, spreads)
        )
        return replace(test, groups=shown)
    null, names = question.null(1, above=0), [group.name for group in groups]
    if len(groups) == 1:
        name, evidence, root = f"variance of {names[0]}", each[0], "sd over null sd"
        about = claims("value", quantity="variance", names=names, value=null)
    else:
        evidence = intervals.normal_ratio(*each)
        if robust:
            evidence = intervals.robust_ratio(each[0], each[1], weight)
        name, root = "ratio of variances", "ratio of sds"
        about = claims("value", quantity="variance ratio", names=names, value=null)
        if null == 1:
            about = claims("same", quantity="variance", names=names)
    symbol, title = _TITLES[method, len(groups)]
    if weight and len(groups) == 2 and robust:
        title = title.plus(*intervals.FOR_SHAPES)
    fields: dict[str, Any] = {
        "name": name,
        "n": evidence.n,
        "null": null,
        "symbol": symbol,
        "method": title,
    }
    test = question.answer(about, evidence.law, evidence.statistic(null), evidence, **fields)
    effect = _root(test.estimate, null if len(groups) == 1 else 1, root)
    return replace(test, effect=effect, groups=shown if len(groups) > 1 else ())


def _root(variance: Estimate, unit: float, name: str) -> Estimate:
    value, low, high = (math.sqrt(v / unit) for v in (variance.value, variance.low, variance.high))
    se = value * variance.se / variance.value / 2
    return replace(variance, name=name, value=value, low=low, high=high, se=se)


def _brown_forsythe(question: Question, groups: Sequence[Group], weight: float) -> HypothesisTest:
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
    used = law
    if weight:
        own = (
            np.array([d.variance for d in distances])
            * law.within
            / sum(d.squares for d in distances)
        )
        robust = box_law([d.n for d in distances], own, weight)
        robust = replace(robust, scale=robust.scale / law.between)
        if robust.p_value(f, "greater") > law.p_value(f, "greater"):
            used, method = robust, method.plus(*BOX)
    return omnibus_test(question, about, law, f, effect, n, used, symbol="F", method=method)


def _bartlett(
    question: Question, groups: Sequence[Group], spreads: Sequence[Spread]
) -> HypothesisTest:
    """The statistic is `unit` times log(arithmetic / geometric mean variance)."""
    k, df = len(spreads), sum(s.n - 1 for s in spreads)
    pooled = sum(s.squares for s in spreads) / df
    unit = df / (1 + (sum(1 / (s.n - 1) for s in spreads) - 1 / df) / (3 * k - 3))
    statistic = (
        unit * max(math.fsum((s.n - 1) * math.log(pooled / s.variance) for s in spreads), 0) / df
    )
    about = claims("same", quantity="variance", names=[group.name for group in groups])
    effect = "arithmetic over geometric mean variance", lambda excess: math.exp(excess / unit)
    law, method = laws.ChiSquare(k - 1), Method("Bartlett's test", "bartlett1937")
    return omnibus_test(question, about, law, statistic, effect, df + k, symbol="χ²", method=method)
