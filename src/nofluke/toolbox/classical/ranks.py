"""Wilcoxon's signed-rank test, Mann–Whitney and Kruskal–Wallis."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference import laws, ranks
from nofluke.inference.evidence import Rescaled
from nofluke.inference.proportion import SIGNED_UNIT, wilson
from nofluke.options import Alternative, Missing, Options
from nofluke.results.hypothesis import HypothesisTest
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import Claims, Question, about, exact_or_refuse

_METHODS = ("exact", "asymptotic")
_MANN_WHITNEY = ("mann-whitney", "mannwhitneyu", "rank-sum")
_KRUSKAL_WALLIS = ("kruskal-wallis", "kruskal")


def rank_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    paired: bool | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    data: Any = None,
    by: Any = None,
    missing: Missing | None = None,
    **roles: Any,
) -> HypothesisTest:
    """Test by ranks whether values tend to be higher: than `null`, or than another sample's.

    One sample or pairs get Wilcoxon's signed-rank test, two samples Mann–Whitney's, and more
    Kruskal–Wallis. Values that differ only by floating-point rounding are tied.

    Args:
        *samples: Values or files; or one dict of them by name.
        null: The centre, or the shift of first − second, under the null hypothesis. Default 0.
        method: "exact", which allows for ties, or "asymptotic". By default, exact when small.
            A test's name, such as "mann-whitney", is checked against the samples.
        paired: Whether two samples hold the same items. By default, only if they share ids.
        alternative: The side or sides to test.
        level: The confidence level.
        data: A table or path in which the samples name columns.
        by: A column or array of labels that splits one sample into groups.
        missing: What to do with a missing value.
        **roles: Which column is what, such as `score=` and `item=`.
    """
    question = Question(Options.among(locals()), null)
    groups, paired = read_samples(question, samples, data, by, roles, separate=_MANN_WHITNEY)
    case: str
    names: Sequence[str]
    if len(groups) > 2 or (len(groups) == 2 and not paired and question.asked in _KRUSKAL_WALLIS):
        case, names, test = "several samples", _KRUSKAL_WALLIS, _kruskal_wallis
    elif len(groups) == 2 and not paired:
        case, names, test = "two separate samples", (*_MANN_WHITNEY, "wilcoxon"), _mann_whitney
    else:
        case, names, test = "one sample or pairs", ("wilcoxon", "signed-rank"), _signed_rank
    # The test's own name leaves the choice of p-value open.
    known = dict.fromkeys(names, "auto")
    return test(question, groups, question.method(case, _METHODS, z="asymptotic", **known))


def _claims(groups: Sequence[Group], shift: float) -> Claims:
    if len(groups) == 1:
        return about(f"the centre of {groups[0].name}", shift)
    a, b = (group.name for group in groups)
    if shift:
        return about(f"the shift from {b} to {a}", shift)
    return Claims(
        f"neither {a} nor {b} tends to be higher",
        f"one of {a} and {b} tends to be higher",
        f"{a} tends to be higher than {b}",
        f"{a} tends to be lower than {b}",
    )


def _signed_rank(question: Question, groups: Sequence[Group], method: str) -> HypothesisTest:
    shift, columns = question.null(0), [group.raw() for group in groups]
    differences = columns[0] - (columns[1] if len(groups) == 2 else 0) - shift
    sizes = np.abs(differences)
    noise = ranks.rounding(*columns)
    if len(groups) == 1:
        # One sample is often differences already, whose rounding came from larger numbers.
        noise = np.maximum(noise, 1e-12 * sizes)
    kept = sizes > noise
    if (n := int(np.count_nonzero(kept))) < len(kept):
        question.notes.append(
            f"{len(kept) - n:,} of {len(kept):,} differences are zero, and so have no rank."
        )
        differences, sizes, noise = differences[kept], sizes[kept], noise[kept]
    ranked: Floats = ranks.rank(sizes, noise).values if n else sizes
    positive, most = float(np.sum(ranked * (differences > 0))), n * (n + 1) / 2
    sd = math.sqrt(np.sum(ranked * ranked)) / 2
    exact = None
    if method == "exact" or (method == "auto" and n <= 50) or not n:
        exact = exact_or_refuse(ranks.signed_rank_law(ranked), n)
    effect = "share of ranks that are positive"
    title = "Wilcoxon signed-rank test"
    return _answer(
        question, groups, exact, positive, most, sd, effect, n=len(kept), symbol="V", method=title
    )


def _mann_whitney(question: Question, groups: Sequence[Group], method: str) -> HypothesisTest:
    shift, (a, b) = question.null(0), (group.raw() for group in groups)
    noise = np.concatenate((ranks.rounding(a), ranks.rounding(b))) if shift else None
    ranked = _pooled([a - shift, b], noise)
    m, n = len(a), len(a) + len(b)
    u, pairs = float(ranked.values[:m].sum()) - m * (m + 1) / 2, m * len(b)
    exact: laws.Law | None = None
    if method == "exact":
        exact = exact_or_refuse(ranks.rank_sum_law(ranked, m), n)
    # A few values decide the sum if a sample is tiny, or if nearly all values are tied.
    elif method == "auto" and (max(m, len(b)) < 50 or _sparse(ranked, min(m, len(b)))):
        exact = ranks.rank_sum_law(ranked, m, ranks.MOST_WORK / 10)
    sd = math.sqrt(pairs * ranked.squares / (n * (n - 1)))
    effect = f"chance that {groups[0].name} is higher"
    return _answer(
        question, groups, exact, u, pairs, sd, effect, n=n, symbol="U", method="Mann–Whitney test"
    )


def _sparse(ranked: ranks.Ranks, size: int) -> bool:
    """Whether a sample of this size expects fewer than 10 values outside the largest tie."""
    return bool(size * (1 - ranked.ties.max() / len(ranked.values)) < 10)


def _pooled(columns: Sequence[Floats], noise: Floats | None = None) -> ranks.Ranks:
    ranked = ranks.rank(np.concatenate(columns), noise)
    if len(ranked.ties) == 1:
        raise InputError("All the values are the same, so there is nothing to rank.")
    return ranked


def _answer(
    question: Question,
    groups: Sequence[Group],
    exact: laws.Law | None,
    statistic: float,
    most: float,
    sd: float,
    effect: str,
    *,
    method: str,
    **fields: Any,
) -> HypothesisTest:
    """The test of a rank sum that runs from 0 to `most`.

    Its share of `most` gets Wilson's interval, on the count that has the same null variance.
    """
    size = (most / sd / 2) ** 2 if most else 1e-9
    share = wilson(size * (statistic / most if most else 0.5), size)
    correlation = Rescaled(
        value=2 * share.value - 1,
        se=2 * share.se if most else 1.0,
        method="score interval",
        limits=SIGNED_UNIT,
        inner=share,
        origin=-1,
        scale=2,
    )
    return question.answer(
        _claims(groups, question.null(0)),
        exact or laws.T(centre=most / 2, scale=sd, continuity=0.5),
        statistic,
        correlation,
        name="rank-biserial correlation",
        null=0.0,
        effect=(effect, share, 0.5),
        method=f"exact {method}" if exact else f"{method} with a continuity correction",
        **fields,
    )


def _kruskal_wallis(question: Question, groups: Sequence[Group], method: str) -> HypothesisTest:
    question.require_omnibus("several samples")
    columns = [group.raw() for group in groups]
    ranked, sizes = _pooled(columns), [len(column) for column in columns]
    n = sum(sizes)
    sums = np.add.reduceat(ranked.values, np.cumsum([0, *sizes[:-1]]))
    exact: laws.Law | None = None
    if method == "exact":
        exact = exact_or_refuse(ranks.kruskal_wallis_law(ranked, sizes), n)
    elif method == "auto" and n <= 15 and len(sizes) <= 4:
        exact = ranks.kruskal_wallis_law(ranked, sizes)
    which = f"of the {len(groups):,} groups"
    return question.answer_omnibus(
        Claims(f"none {which} tends to be higher", f"some {which} tend to be higher than others"),
        laws.ChiSquare(len(groups) - 1),
        float(ranks.kruskal_wallis(sums, sizes, ranked)),
        lambda h: min(h / (n - 1), 1.0),
        name="ε²",
        n=n,
        exact=exact,
        symbol="H",
        method="exact " * bool(exact) + "Kruskal–Wallis test",
    )
