"""Tests of one, two or several proportions."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.errors import InputError, check_count
from nofluke.inference import laws, proportion
from nofluke.inference.evidence import Evidence, Student
from nofluke.options import Options, with_options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest
from nofluke.results.inputs import Counts
from nofluke.results.records import Method
from nofluke.toolbox.classical.analysis_of_means import analysis_of_means
from nofluke.toolbox.classical.chi_square import check_exact_size, independence
from nofluke.toolbox.classical.samples import Group, read_samples
from nofluke.toolbox.hypothesis import USUAL, Question, about_difference, claims

# The least expected count of successes or failures at which z is trusted.
_ENOUGH = 5
_BINOMIAL = Method("exact binomial test", "clopper1934")
_FISHER = Method("Fisher's exact test", "fisher1935")
_MCNEMAR = {
    "z": Method("McNemar test", "mcnemar1947", "tango1998"),
    "exact": Method("exact McNemar test", "mcnemar1947"),
    "mid-p": Method("mid-p McNemar test", "mcnemar1947", "fagerland2013"),
}


@with_options(*USUAL, "resamples", "rng")
def proportion_test(
    *samples: Any,
    null: float | None = None,
    method: str = "auto",
    by: Any = None,
    **given: Any,
) -> HypothesisTest:
    """Test one proportion, the difference of two (first − second), or the equality of several.

    Args:
        *samples: `Counts`, values of 0 and 1, or files; or one dict of them by name. With
            `paired=True`, also the counts [[both, first only], [second only, neither]].
        null: The proportion (default 0.5) or the difference (default 0) under the null hypothesis.
        method: "z" or "exact" for one or two samples; by default z, or exact if a count below 5 is
            expected. "mid-p", "exact" or "z" for McNemar's test of pairs. "chi-square", "exact"
            or "anom", the analysis of means, for several.
        by: A column or array of labels that splits one sample into groups.
    """
    question = Question(Options(method=method, **given), null)
    if question.options.paired and (cells := _paired_table(samples)):
        if question.options.roles or by is not None or question.options.data is not None:
            raise InputError("A table of paired counts has no columns to name. Give it alone.")
        both, wins, losses, _ = cells
        counts = [Counts(both + only, sum(cells)) for only in (wins, losses)]
        return _paired(question, ("first", "second"), counts, wins, losses)
    groups, paired = read_samples(question, samples, by, separate=("fisher", "chi-square", "anom"))
    names, counts = [group.name for group in groups], [group.successes() for group in groups]
    if paired:
        return _paired(question, names, counts, *_changes(groups))
    if len(groups) == 1:
        return _one(question, names[0], counts[0])
    if len(groups) == 2:
        method = question.method(
            "two samples", ("z", "exact", "chi-square", "anom"), fisher="exact"
        )
    else:
        method = question.method("several samples", ("chi-square", "exact", "anom"))
    if len(groups) == 2 and method not in ("chi-square", "anom"):
        return _two(question, names, counts, method)
    question.require_omnibus("several proportions")
    table = np.array([(c.correct, c.total - c.correct) for c in counts], float)
    if not table.sum(axis=0).all():
        raise InputError("Every trial in every group came out the same, so no group can differ.")
    about, each = claims("same", quantity="proportion", names=names), _each(question, names, counts)
    if method == "anom":
        return analysis_of_means(question, about, table, each)
    return independence(
        question, about, table, names, ("successes", "failures"), method, groups=each
    )


def _paired_table(samples: Sequence[Any]) -> list[int] | None:
    """The four counts, if the input is a 2×2 table and cannot be two pairs of 0/1 scores."""
    rows = samples[0] if len(samples) == 1 else samples
    listed = (list, tuple, np.ndarray)
    if not isinstance(rows, listed) or len(rows) != 2:
        return None
    if not all(isinstance(row, listed) and np.shape(row) == (2,) for row in rows):
        return None
    cells = [check_count("samples", cell) for row in rows for cell in row]
    return cells if max(cells) > 1 or len(samples) == 1 else None


def _changes(groups: Sequence[Group]) -> tuple[int, int]:
    first, second = (group.raw() for group in groups)
    return int(np.count_nonzero(first > second)), int(np.count_nonzero(first < second))


def _each(
    question: Question, names: Sequence[str], counts: Sequence[Counts]
) -> tuple[Estimate, ...]:
    return tuple(
        proportion.wilson(c.correct, c.total).estimate(question.options.level, name=name, n=c.total)
        for name, c in zip(names, counts, strict=True)
    )


def _cohens_h(first: float, second: float, variance: float) -> Evidence:
    h = 2 * (math.asin(math.sqrt(first)) - math.asin(math.sqrt(second)))
    limits = (-math.pi, math.pi)
    return Student(
        value=h,
        se=math.sqrt(variance),
        method=Method("arcsine interval", "cohen1988"),
        limits=limits,
    )


def _z(gap: float, variance: float) -> float:
    return gap / math.sqrt(variance) if variance else 0.0


def _one(question: Question, name: str, counts: Counts) -> HypothesisTest:
    k, n, null = counts.correct, counts.total, question.null(0.5, 0, 1)
    method = question.method("one sample", ("z", "exact"), binomial="exact")
    exact = method == "exact" or (method == "auto" and n * min(null, 1 - null) < _ENOUGH)
    if exact:
        check_exact_size(n * min(null, 1 - null))
    return question.answer(
        claims("value", quantity="proportion", names=[name], value=null),
        laws.binomial(n, null, k) if exact else laws.T(),
        k if exact else _z(k / n - null, null * (1 - null) / n),
        (proportion.clopper_pearson if exact else proportion.wilson)(k, n),
        name=f"proportion in {name}",
        n=n,
        null=null,
        effect=("Cohen's h", _cohens_h(k / n, null, 1 / n), 0),
        symbol="successes" if exact else "z",
        method=_BINOMIAL if exact else Method("z test of a proportion", "wilson1927"),
    )


def _no_difference(question: Question, method: str) -> float:
    null = question.null(0, -1, 1)
    if null and method not in ("auto", "z"):
        raise InputError('Only `method="z"` can test a difference other than 0.')
    return null


def _two(
    question: Question, names: Sequence[str], counts: Sequence[Counts], method: str
) -> HypothesisTest:
    (k1, n1), (k2, n2) = ((c.correct, c.total) for c in counts)
    null, n, p1, p2 = _no_difference(question, method), n1 + n2, k1 / n1, k2 / n2
    expected = min(n1, n2) * min(k1 + k2, n - k1 - k2) / n
    exact = method == "exact" or (method == "auto" and expected < _ENOUGH and not null)
    if exact:
        check_exact_size(expected)
    evidence = proportion.miettinen_nurminen(k1, n1, k2, n2, unbiased=exact)
    if method == "exact":
        evidence = proportion.fisher(k1, n1, k2, n2, question.options.alternative)
    return question.answer(
        about_difference("proportion", names, null),
        laws.hypergeometric(n1, k1 + k2, n, k1) if exact else laws.T(),
        k1 if exact else _z(p1 - p2 - null, proportion.unpaired_variance(p1, n1, p2, n2, null)),
        evidence,
        name=" − ".join(names),
        n=n,
        null=null,
        effect=None if null else ("Cohen's h", _cohens_h(p1, p2, 1 / n1 + 1 / n2), 0),
        symbol="successes" if exact else "z",
        method=_FISHER if exact else Method("pooled z test", "pearson1900"),
        groups=_each(question, names, counts),
    )


def _paired(
    question: Question, names: Sequence[str], counts: Sequence[Counts], wins: int, losses: int
) -> HypothesisTest:
    method = question.method("pairs", ("mid-p", "exact", "z"), mcnemar="z", tango="z")
    null, n, changed = _no_difference(question, method), counts[0].total, wins + losses
    z = method == "z" or bool(null)
    evidence = proportion.tango(wins, losses, n, continuity=0 if z else proportion.QUARTER_COUNT)
    if not z:
        check_exact_size(changed / 2)
    if method in ("exact", "mid-p"):
        evidence = proportion.exact_mcnemar(wins, losses, n, mid=method == "mid-p")
    variance = proportion.paired_variance(wins / n, losses / n, null) / n
    question.note("changes", a=names[0], b=names[1], wins=wins, losses=losses)
    share = f"share of changes won by {names[0]}"
    return question.answer(
        about_difference("proportion", names, null),
        laws.T() if z else laws.binomial(changed, 0.5, wins, mid=method != "exact" and changed > 0),
        _z(evidence.value - null, variance) if z else wins,
        evidence,
        name=" − ".join(names),
        n=n,
        null=null,
        effect=(share, proportion.wilson(wins, changed), 0.5) if changed and not null else None,
        symbol="z" if z else "wins",
        method=_MCNEMAR["z" if z else "mid-p" if method == "auto" else method],
        groups=_each(question, names, counts),
    )
