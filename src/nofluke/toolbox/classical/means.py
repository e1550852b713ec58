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
from nofluke.toolbox.classical.effect_sizes import cohens_d, eta_squared, omnibus_test
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import USUAL, Question, about_difference, claims
from nofluke.toolbox.moments import Spread

_FOR_SKEW = " with a skewness correction", "johnson1978", "bancroft1944"
_FISHER = Method("one-way analysis of variance", "fisher1925")
_SIGN = Method("exact sign test")
_WELCH = Method("Welch's analysis of variance", "welch1951")


@with_options(*USUAL)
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
    if len(groups) > 2 or (len(groups) == 2 and not paired and question.asked == "anova"):
        if sigma is not None:
            raise InputError("`sigma=` makes a z test, of one or two samples. Leave it out.")
        return _several(question, groups)
    if len(groups) == 2 and not paired:
        return _separate(question, groups, _sigmas(question, sigma, 2))
    question.method("pairs" if paired else "one sample", ("t", "z"), student="t", paired="t")
    sigmas = _sigmas(question, sigma, 1)
    if paired:
        return _paired(question, groups, sigmas)
    spread = groups[0].spread(varied=not sigmas, least=1 if sigmas else 2)
    return _t_or_z(question, groups, [spread], sigmas, "one-sample")


def _sigmas(question: Question, sigma: Any, count: int) -> list[float]:
    if sigma is None:
        return []
    if question.asked not in ("auto", "z"):
        raise InputError("A known `sigma=` makes it a z test. Leave out `method=` or `sigma=`.")
    sigmas = list(sigma) if np.ndim(sigma) else [sigma] * count
    if len(sigmas) != count:
        raise InputError("`sigma=` takes one number, or two for two separate samples.")
    return [check_number("sigma", value, above=0) for value in sigmas]


def _interval(samples: Sequence[Spread], method: str, sigmas: Sequence[float] = ()) -> Evidence:
    """For one mean, or for first − second. "auto" is Welch's, allowing for evident skewness."""
    value = samples[0].minus(samples[1]) if len(samples) == 2 else samples[0].mean
    variances = [sigma**2 for sigma in sigmas] or [sample.variance for sample in samples]
    parts = [(v / sample.n, sample.n - 1) for v, sample in zip(variances, samples, strict=True)]
    variance, name = sum(part for part, _ in parts), Method("t interval")
    if sigmas or method == "z":
        return Student(value=value, se=math.sqrt(variance), method=Method("z interval"))
    if method == "student":
        df = sum(sample.n - 1 for sample in samples)
        variance = sum(s.squares for s in samples) / df * sum(1 / s.n for s in samples)
        return Student(value=value, se=math.sqrt(variance), df=df, method=name)
    se, df = math.sqrt(variance), student.satterthwaite(parts)
    skew = sum(
        sign * pretests.skewed(s) * s.skew * (part / variance) ** 1.5
        for sign, s, (part, _) in zip((1, -1), samples, parts, strict=False)
    )
    if method == "auto" and skew:
        return LongTail(value=value, se=se, df=df, method=name.plus(*_FOR_SKEW), skew=skew)
    return Student(value=value, se=se, df=df, method=name)


def _t_or_z(
    question: Question,
    groups: Sequence[Group],
    samples: Sequence[Spread],
    sigmas: Sequence[float],
    design: str,
) -> HypothesisTest:
    """The test of one mean, or of the first less the second. Pairs are one sample."""
    evidence, null = _interval(samples, question.asked, sigmas), question.null(0)
    source = "welch1947" if design == "Welch's" else "student1908"
    symbol, method = "t", Method(f"{design} t test", source)
    if evidence.df == math.inf:
        symbol, method = "z", Method(f"{design} z test")
    law: laws.Law = laws.T(evidence.df)
    if isinstance(evidence, LongTail):
        law, method = laws.Pivot(evidence), method.plus(*_FOR_SKEW)
    sd = math.sqrt(np.mean([sigma**2 for sigma in sigmas] or [s.variance for s in samples]))
    if design == "Student's pooled":
        sd = math.sqrt(sum(sample.squares for sample in samples) / evidence.df)
    t, shapes = (evidence.value - null) / evidence.se, question.asked == "auto" and not sigmas
    return _answer(
        question,
        groups,
        law,
        t,
        evidence,
        n=sum(sample.n for sample in samples),
        effect=(
            "Cohen's d",
            cohens_d(t, evidence.df, evidence.se / sd, samples if shapes else ()),
            0,
        ),
        symbol=symbol,
        method=method,
        sigmas=sigmas if len(samples) == 2 else (),
    )


def _answer(
    question: Question,
    groups: Sequence[Group],
    *test: Any,
    sigmas: Sequence[float] = (),
    **fields: Any,
) -> HypothesisTest:
    names, null = [group.name for group in groups], question.null(0)
    if len(groups) == 1:
        about = claims("value", quantity="mean", names=names, value=null)
        return question.answer(about, *test, name=f"mean of {names[0]}", null=null, **fields)
    about, each = about_difference("mean", names, null), _means(question, groups, sigmas)
    return question.answer(about, *test, name=" − ".join(names), null=null, groups=each, **fields)


def _paired(question: Question, groups: Sequence[Group], sigmas: list[float]) -> HypothesisTest:
    """Differences that are all the same leave t undefined, and get the sign test."""
    a, b = (group.raw() for group in groups)
    spread, noise = Group(groups[0].name, a - b).spread(varied=False), rounding(a, b)
    if sigmas or (a - b - noise).max() > (a - b + noise).min():
        return _t_or_z(question, groups, [spread], sigmas, "paired")
    question.note("constant_difference")
    null, n = question.null(0), len(a)
    gap = spread.mean - null if abs(spread.mean - null) > noise.max() else 0.0
    evidence = constant(null + gap, n, 2 * abs(gap) or float(max(np.ptp(a), abs(a[0]))), UNBOUNDED)
    test = laws.binomial(n if gap else 0, 0.5), n if gap > 0 else 0, evidence
    return _answer(question, groups, *test, n=n, symbol="positive signs", method=_SIGN)


def _separate(question: Question, groups: Sequence[Group], sigmas: list[float]) -> HypothesisTest:
    method = question.method("two samples", ("welch", "student", "z", "anova"), t="welch")
    spreads = [group.spread(1 if sigmas else 2, varied=False) for group in groups]
    if not sigmas and not any(spread.squares for spread in spreads):
        raise InputError(
            f"Both {quote(groups[0].name)} and {quote(groups[1].name)} are constant, so there is "
            "no spread to judge their difference by. A rank or permutation test can do without."
        )
    designs = {"student": "Student's pooled", "z": "two-sample"}
    return _t_or_z(
        question, groups, spreads, sigmas, designs.get("z" if sigmas else method, "Welch's")
    )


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
        groups=_means(question, groups),
    )


def _means(
    question: Question, groups: Sequence[Group], sigmas: Sequence[float] = ()
) -> tuple[Estimate, ...]:
    found = []
    for i, group in enumerate(groups):
        s = group.spread(least=1, varied=False)
        evidence = constant(s.mean, s.n, 2 * abs(s.mean), UNBOUNDED)
        if sigmas or s.squares:
            evidence = _interval(
                [s], "auto" if question.asked == "auto" else "t", sigmas[i : i + 1]
            )
        found.append(evidence.estimate(question.options.level, name=group.name, n=int(s.n)))
    return tuple(found)
