"""t, z and the analysis of variance."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.errors import InputError, check_number, quote
from nofluke.inference import laws, student
from nofluke.inference.evidence import UNBOUNDED, Evidence, Student
from nofluke.inference.ranks import rounding
from nofluke.options import Alternative, Missing, Options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest
from nofluke.stats.mean import constant
from nofluke.toolbox.classical.effect_sizes import cohens_d
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import Claims, Question, about, about_difference, alike
from nofluke.toolbox.moments import Spread, anova, spread_of, welch_anova

# The skewness of a mean above which t's error rate is off by more than about a point.
_SKEWED = 0.35


def mean_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    paired: bool | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    sigma: float | Sequence[float] | None = None,
    data: Any = None,
    by: Any = None,
    missing: Missing | None = None,
    **roles: Any,
) -> HypothesisTest:
    """Test one mean, the difference of two (first − second), or the equality of several.

    Args:
        *samples: Values, files, `Summary` or `Counts`; or one dict of them by name.
        null: The mean or the difference under the null hypothesis. Default 0.
        method: "t" or "z" for one sample or pairs; "welch", "student" or "z" for two; "welch" or
            "anova" for more. The default is the first, or "z" with `sigma`.
        paired: Whether two samples hold the same items. By default, only if they share ids.
        alternative: The side or sides to test.
        level: The confidence level.
        sigma: The known standard deviation, or one for each sample. For pairs, of the differences.
        data: A table or path in which the samples name columns.
        by: A column or array of labels that splits one sample into groups.
        missing: What to do with a missing value.
        **roles: Which column is what, such as `score=` and `item=`.
    """
    options = Options(
        method=method, paired=paired, alternative=alternative, level=level, missing=missing
    )
    question = Question(options, null)
    groups, paired = read_samples(
        question, samples, data, by, roles, separate=("welch", "student", "anova")
    )
    if len(groups) > 2:
        if sigma is not None:
            raise InputError("`sigma=` is for one or two samples. Leave it out.")
        return _several(question, groups)
    if len(groups) == 2 and not paired:
        return _separate(question, groups, _sigmas(question, sigma, 2))
    case = "pairs" if paired else "one sample"
    z = question.method(case, ("t", "z"), student="t", paired="t") == "z"
    known = next(iter(_sigmas(question, sigma, 1)), None)
    if paired:
        return _paired(question, groups, z, known)
    (group,) = groups
    spread = group.spread(varied=known is None, least=1 if known else 2, cubes=True)
    claims = about(f"the mean of {group.name}", question.null(0))
    return _one(question, claims, spread, z, known, "one-sample", name=f"mean of {group.name}")


def _sigmas(question: Question, sigma: Any, count: int) -> list[float]:
    if sigma is None:
        return []
    if question.asked not in ("auto", "z"):
        raise InputError("A known `sigma=` makes it a z test. Leave out `method=` or `sigma=`.")
    sigmas = list(sigma) if np.ndim(sigma) else [sigma] * count
    if len(sigmas) != count:
        raise InputError("`sigma=` takes one number, or two for two separate samples.")
    return [check_number("sigma", value, above=0) for value in sigmas]


def _one(
    question: Question,
    claims: Claims,
    spread: Spread,
    z: bool,
    sigma: float | None,
    design: str,
    **fields: Any,
) -> HypothesisTest:
    df = math.inf if z or sigma else spread.n - 1
    sd = sigma or math.sqrt(spread.variance)
    if spread.squares and abs(spread.skewness) > _SKEWED * math.sqrt(spread.n):
        question.notes.append(
            f"The values are skewed ({spread.skewness:.2g}), so this test may reject too often. "
            "The estimate and compare verbs allow for skew."
        )
    se = sd / math.sqrt(spread.n)
    return _t_or_z(question, claims, spread.mean, se, df, sd, design, n=spread.n, **fields)


def _t_or_z(
    question: Question,
    claims: Claims,
    value: float,
    se: float,
    df: float,
    sd: float,
    design: str,
    **fields: Any,
) -> HypothesisTest:
    null, symbol = question.null(0), "z" if df == math.inf else "t"
    t = (value - null) / se
    return question.answer(
        claims,
        laws.T(df),
        t,
        Student(value=value, se=se, df=df, method=f"{symbol} interval"),
        null=null,
        effect=("Cohen's d", cohens_d(t, df, se / sd), 0),
        symbol=symbol,
        method=f"{design} {symbol} test",
        **fields,
    )


def _paired(
    question: Question, groups: Sequence[Group], z: bool, sigma: float | None
) -> HypothesisTest:
    (first, second), null = groups, question.null(0)
    spreads = [group.spread(varied=False) for group in groups]
    claims = about_difference("mean", [first.name, second.name], null)
    fields: dict[str, Any] = {
        "name": f"{first.name} − {second.name}",
        "groups": _means(question, groups, spreads),
    }
    a, b = first.raw(), second.raw()
    spread = spread_of(a, minus=b)
    # The first values settle nearly every case, which spares a pass over them all.
    if sigma or any(_vary(a[:end], b[:end]) for end in (4, None)):
        return _one(question, claims, spread, z, sigma, "paired", **fields)
    question.notes.append("Every pair differs by the same amount, which leaves t undefined.")
    gap = spread.mean - null
    gap, n = gap * (abs(gap) > rounding(a, b).max()), len(a)
    span = float(max(np.ptp(a), abs(a[0])))
    return question.answer(
        claims,
        laws.binomial(n if gap else 0, 0.5),
        n * (gap > 0),
        constant(null + gap, n, 2 * abs(gap) or span, UNBOUNDED),
        n=n,
        null=null,
        symbol="positive signs",
        method="exact sign test",
        **fields,
    )


def _vary(a: Any, b: Any) -> bool:
    differences, noise = a - b, rounding(a, b)
    return bool((differences - noise).max() > (differences + noise).min())


def _separate(question: Question, groups: Sequence[Group], sigmas: list[float]) -> HypothesisTest:
    method = question.method("two samples", ("welch", "student", "z", "anova"), t="welch")
    if method == "anova":
        return _several(question, groups)
    first, second = spreads = [group.spread(varied=False) for group in groups]
    names, n = [group.name for group in groups], first.n + second.n
    variances = [sigma**2 for sigma in sigmas] or [first.variance, second.variance]
    if not any(variances):
        raise InputError(
            f"Both {quote(names[0])} and {quote(names[1])} are constant, so there is no spread to "
            "judge their difference by. A rank test or a permutation test can do without."
        )
    if method == "student":
        variances = [(first.squares + second.squares) / (n - 2)] * 2
    parts = [(v / s.n, s.n - 1) for v, s in zip(variances, spreads, strict=True)]
    if sigmas or method == "z":
        df, design = math.inf, "two-sample"
    elif method == "student":
        df, design = n - 2, "Student's pooled"
    else:
        df, design = student.satterthwaite(parts), "Welch's"
    return _t_or_z(
        question,
        about_difference("mean", names, question.null(0)),
        first.minus(second),
        math.sqrt(parts[0][0] + parts[1][0]),
        df,
        math.sqrt(sum(variances) / 2),
        design,
        name=" − ".join(names),
        n=n,
        groups=_means(question, groups, spreads, sigmas),
    )


def _several(question: Question, groups: Sequence[Group]) -> HypothesisTest:
    classic = question.method("several samples", ("welch", "anova")) == "anova"
    question.require_omnibus("several means")
    spreads = [group.spread(2 - classic, varied=not classic) for group in groups]
    if not any(spread.squares for spread in spreads):
        raise InputError("Every sample is constant, so there is no spread to judge the means by.")
    f, law = (anova if classic else welch_anova)(spreads)
    n = sum(spread.n for spread in spreads)
    return question.answer_omnibus(
        alike("mean", [group.name for group in groups]),
        law,
        f,
        lambda between: between / (between + n - len(groups)),
        name="η²",
        n=n,
        symbol="F",
        method="one-way analysis of variance" if classic else "Welch's analysis of variance",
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
            return Student(value=s.mean, se=sigmas[i] / math.sqrt(s.n), method="z interval")
        if not s.squares:
            return constant(s.mean, s.n, 2 * abs(s.mean), UNBOUNDED)
        se = math.sqrt(s.variance / s.n)
        return Student(value=s.mean, se=se, df=s.n - 1, method="t interval")

    return tuple(
        question.estimate(evidence(i, s), groups[i].name, s.n) for i, s in enumerate(spreads)
    )
