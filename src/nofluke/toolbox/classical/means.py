"""t, z and the analysis of variance."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.errors import InputError, check_number, quote
from nofluke.inference import laws, student
from nofluke.inference.evidence import UNBOUNDED, Evidence, Student
from nofluke.inference.ranks import rounding
from nofluke.inference.small_samples import LongTail, constant
from nofluke.options import Options, with_options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest
from nofluke.results.records import Method
from nofluke.toolbox.classical import anova, pretests
from nofluke.toolbox.classical.effect_sizes import (
    cohens_d,
    eta_squared,
    omnibus_test,
)
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import Claims, Question, about_difference, claims
from nofluke.toolbox.moments import Spread, spread_of

_FOR_SKEW = " with a skewness correction", "johnson1978", "bancroft1944"
_FISHER = Method("one-way analysis of variance", "fisher1925")
_WELCH = Method("Welch's analysis of variance", "welch1951")


@with_options("paired", "alternative", "level", "data", "missing")
def mean_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    sigma: float | Sequence[float] | None = None,
    by: Any = None,
    **given: Any,
) -> HypothesisTest:
    """Test one mean, the difference of two (first − second), or the equality of several.

    Args:
        *samples: Values, files, `Summary` or `Counts`; or one dict of them by name.
        null: The mean or the difference under the null hypothesis. Default 0.
        method: "t" or "z" for one sample or pairs; "welch", "student" or "z" for two; "welch" or
            "anova" for more. The default is the first, or "z" with `sigma`. Unlike the named
            test, the default t allows for skewness once the values show it.
        sigma: The known standard deviation, or one for each sample. For pairs, of the differences.
        by: A column or array of labels that splits one sample into groups.
    """
    question = Question(Options(method=method, **given), null)
    groups, paired = read_samples(question, samples, by, separate=("welch", "student", "anova"))
    if len(groups) > 2:
        if sigma is not None:
            raise InputError("`sigma=` is for one or two samples. Leave it out.")
        return _several(question, groups)
    if len(groups) == 2 and not paired:
        return _separate(question, groups, _sigmas(question, sigma, 2))
    question.method("pairs" if paired else "one sample", ("t", "z"), student="t", paired="t")
    sigmas = _sigmas(question, sigma, 1)
    if paired:
        return _paired(question, groups, sigmas)
    (group,) = groups
    spread = group.spread(varied=not sigmas, least=1 if sigmas else 2)
    about = claims("value", quantity="mean", names=[group.name], value=question.null(0))
    return _t_or_z(question, about, [spread], sigmas, "one-sample", name=f"mean of {group.name}")


def _sigmas(question: Question, sigma: Any, count: int) -> list[float]:
    if sigma is None:
        return []
    if question.asked not in ("auto", "z"):
        raise InputError("A known `sigma=` makes it a z test. Leave out `method=` or `sigma=`.")
    sigmas = list(sigma) if np.ndim(sigma) else [sigma] * count
    if len(sigmas) != count:
        raise InputError("`sigma=` takes one number, or two for two separate samples.")
    return [check_number("sigma", value, above=0) for value in sigmas]


def _t_interval(value: float, samples: Sequence[Spread], *, default: bool) -> Evidence:
    """Welch's interval for first − second, or Student's for one mean.

    The `default` adds the Cornish–Fisher terms for the skewness of the estimate.
    """
    parts = [(sample.variance / sample.n, sample.n - 1) for sample in samples]
    variance, skew = sum(part for part, _ in parts), 0.0
    for sign, sample, (part, _) in zip((1, -1), samples, parts, strict=False):
        if default and (weight := pretests.skewed(sample)):
            own = sample.skewness * math.sqrt(sample.n - 1) / (sample.n - 2)
            skew += sign * weight * own * (part / variance) ** 1.5
    se, df, method = math.sqrt(variance), student.satterthwaite(parts), Method("t interval")
    if not skew:
        return Student(value=value, se=se, df=df, method=method)
    return LongTail(value=value, se=se, df=df, method=method.plus(*_FOR_SKEW), skew=skew)


def _t_or_z(
    question: Question,
    about: Claims,
    samples: Sequence[Spread],
    sigmas: Sequence[float],
    design: str,
    **fields: Any,
) -> HypothesisTest:
    """The test of one mean, or of the first less the second."""
    value = samples[0].minus(samples[1]) if len(samples) == 2 else samples[0].mean
    null, n, default = question.null(0), sum(s.n for s in samples), question.asked == "auto"
    variances = [sigma**2 for sigma in sigmas] or [sample.variance for sample in samples]
    symbol, df, source = "t", n - len(samples), "student1908"
    if sigmas or question.asked == "z":
        symbol, df, default = "z", math.inf, False
    elif design == "Student's pooled":
        variances = [sum(sample.squares for sample in samples) / df] * 2
    se = math.sqrt(sum(v / sample.n for v, sample in zip(variances, samples, strict=True)))
    evidence: Evidence = Student(value=value, se=se, df=df, method=Method(f"{symbol} interval"))
    if design == "Welch's" or default:
        evidence = _t_interval(value, samples, default=default)
        source = "welch1947" if len(samples) == 2 else source
    method = Method(f"{design} t test", source) if symbol == "t" else Method(f"{design} z test")
    law: laws.Law = laws.T(evidence.df)
    if isinstance(evidence, LongTail):
        law, method = laws.Pivot(evidence), method.plus(*_FOR_SKEW)
    t, sd = (value - null) / se, math.sqrt(sum(variances) / len(samples))
    effect = "Cohen's d", cohens_d(t, evidence.df, se / sd, samples if default else ()), 0
    fields |= {"n": n, "null": null, "effect": effect, "symbol": symbol, "method": method}
    return question.answer(about, law, t, evidence, **fields)


def _paired(question: Question, groups: Sequence[Group], sigmas: list[float]) -> HypothesisTest:
    names, null = [group.name for group in groups], question.null(0)
    about = about_difference("mean", names, null)
    each = _means(question, groups, [group.spread(varied=False) for group in groups])
    fields: dict[str, Any] = {"name": " − ".join(names), "groups": each}
    a, b = (group.raw() for group in groups)
    spread, noise = spread_of(a - b), rounding(a, b)
    if sigmas or (a - b - noise).max() > (a - b + noise).min():
        return _t_or_z(question, about, [spread], sigmas, "paired", **fields)
    question.note("constant_difference")
    gap, n = spread.mean - null if abs(spread.mean - null) > noise.max() else 0.0, len(a)
    evidence = constant(null + gap, n, 2 * abs(gap) or float(max(np.ptp(a), abs(a[0]))), UNBOUNDED)
    fields |= {
        "n": n,
        "null": null,
        "symbol": "positive signs",
        "method": Method("exact sign test"),
    }
    law = laws.binomial(n if gap else 0, 0.5)
    return question.answer(about, law, n if gap > 0 else 0, evidence, **fields)


def _separate(question: Question, groups: Sequence[Group], sigmas: list[float]) -> HypothesisTest:
    method = question.method("two samples", ("welch", "student", "z", "anova"), t="welch")
    if method == "anova":
        return _several(question, groups)
    spreads, names = [group.spread(varied=False) for group in groups], [g.name for g in groups]
    if not sigmas and not any(spread.squares for spread in spreads):
        raise InputError(
            f"Both {quote(names[0])} and {quote(names[1])} are constant, so there is no spread to "
            "judge their difference by. A rank test or a permutation test can do without."
        )
    design = "Student's pooled" if method == "student" else "Welch's"
    if sigmas or method == "z":
        design = "two-sample"
    about = about_difference("mean", names, question.null(0))
    each = _means(question, groups, spreads, sigmas)
    return _t_or_z(question, about, spreads, sigmas, design, name=" − ".join(names), groups=each)


def _several(question: Question, groups: Sequence[Group]) -> HypothesisTest:
    method = question.method("several samples", ("welch", "anova"))
    question.require_omnibus("several means")
    classic = method == "anova"
    spreads = [group.spread(1 if classic else 2, varied=not classic) for group in groups]
    if not any(spread.squares for spread in spreads):
        raise InputError("Every sample is constant, so there is no spread to judge the means by.")
    f, law = (anova.fisher_anova if classic else anova.welch_anova)(spreads)
    n = sum(spread.n for spread in spreads)
    return omnibus_test(
        question,
        claims("same", quantity="mean", names=[group.name for group in groups]),
        law,
        f,
        ("η²", eta_squared(n - len(groups))),
        n,
        inflation=anova.inflation(spreads) if method == "auto" else 1,
        symbol="F",
        method=_FISHER if classic else _WELCH,
        groups=_means(question, groups, spreads),
    )


def _means(
    question: Question,
    groups: Sequence[Group],
    spreads: Sequence[Spread],
    sigmas: Sequence[float] = (),
) -> tuple[Estimate, ...]:
    def evidence(i: int, s: Spread) -> Evidence:
        if sigmas:
            return Student(value=s.mean, se=sigmas[i] / math.sqrt(s.n), method=Method("z interval"))
        if not s.squares:
            return constant(s.mean, s.n, 2 * abs(s.mean), UNBOUNDED)
        return _t_interval(s.mean, [s], default=question.asked == "auto")

    return tuple(
        evidence(i, s).estimate(question.options.level, name=groups[i].name, n=int(s.n))
        for i, s in enumerate(spreads)
    )
