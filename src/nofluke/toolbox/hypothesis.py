"""What every test shares: its checked options, its hypotheses in words, and its result."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from nofluke.errors import InputError, check_choice, check_number
from nofluke.inference import student
from nofluke.inference.agreement import agreeing
from nofluke.inference.evidence import SMALLEST_P, Evidence
from nofluke.inference.laws import ChiSquare, F, Law
from nofluke.options import Options
from nofluke.results.estimate import Estimate
from nofluke.results.hypothesis import HypothesisTest, NullDistribution
from nofluke.toolbox.classical.effect_sizes import noncentrality

# Other names that people know a method by.
_SYNONYMS = {
    "chi2": "chi-square",
    "chi-squared": "chi-square",
    "levene": "brown-forsythe",
    "normal": "asymptotic",
    "midp": "mid-p",
}


class Claims(NamedTuple):
    """The null hypothesis, and each alternative to it, as clauses."""

    null: str
    two_sided: str
    greater: str = ""
    less: str = ""


def about(quantity: str, value: float) -> Claims:
    shown = f"{value:.12g}".replace("-", "−")
    return Claims(*(f"{quantity} is {word}{shown}" for word in ("", "not ", "above ", "below ")))


def alike(noun: str, names: Sequence[str]) -> Claims:
    if len(names) > 2:
        groups = f"the {len(names):,} groups"
        return Claims(f"{groups} have the same {noun}", f"{groups} differ in {noun}")
    a, b = names
    return Claims(
        f"{a} and {b} have the same {noun}",
        f"{a} and {b} differ in {noun}",
        f"{a} has a higher {noun} than {b}",
        f"{a} has a lower {noun} than {b}",
    )


def about_difference(noun: str, names: Sequence[str], null: float) -> Claims:
    a, b = names
    return about(f"the {noun} of {a} minus that of {b}", null) if null else alike(noun, names)


@dataclass
class Question:
    """One call of a test: its options, and the notes that gather while it is answered."""

    options: Options
    given_null: Any = None
    notes: list[str] = field(default_factory=list)
    sources: tuple[str, ...] = ()

    def null(self, default: float, above: float = -math.inf, below: float = math.inf) -> float:
        if self.given_null is None:
            return default
        return check_number("null", self.given_null, above, below)

    @property
    def asked(self) -> str:
        """The method's name in lower case, with hyphens between its words."""
        return re.sub("[_ –]", "-", str(self.options.method).lower())

    def method(self, case: str, allowed: Sequence[str], **synonyms: str) -> str:
        """The method asked for, which must suit this `case`, or "auto"."""
        name = self.asked
        if name not in allowed:
            name = {**_SYNONYMS, **synonyms}.get(name, name)
        if name != "auto" and name not in allowed:
            try:
                check_choice("method", self.options.method, ("auto", *allowed))
            except InputError as error:
                raise InputError(f"For {case}, {error}") from None
        return name

    def require_omnibus(self, case: str, neutral: float = 0.0) -> None:
        """Refuse the options that mean nothing when any difference counts."""
        if self.options.alternative != "two-sided":
            raise InputError(f"A test of {case} has no sides. Leave out `alternative=`.")
        if self.null(neutral) != neutral:
            raise InputError(f"A test of {case} is of no difference at all. Leave out `null=`.")

    def estimate(self, evidence: Evidence, name: str, n: float) -> Estimate:
        """A two-sided estimate of something beside the quantity under test."""
        return evidence.estimate(self.options.level, name=name, n=int(n))

    def answer(
        self,
        claims: Claims,
        law: Law,
        statistic: float,
        evidence: Evidence,
        *,
        name: str,
        n: float,
        null: float,
        effect: tuple[str, Evidence, float] | None = None,
        **fields: Any,
    ) -> HypothesisTest:
        """The test of `null` for the quantity in `evidence`.

        `effect` is the name of an effect size, the evidence on it and its value under the null.
        """
        level, alternative = self.options.level, self.options.alternative
        p = law.p_value(statistic, alternative)
        direction = claims.greater if evidence.value > null else claims.less

        def estimate(name: str, evidence: Evidence, null: float) -> Estimate:
            return agreeing(evidence, null, p, level, alternative, name=name, n=int(n))

        return self.result(
            claims,
            law,
            statistic,
            p,
            null=null,
            finding=direction if p < 1 - level and alternative == "two-sided" else None,
            estimate=estimate(name, evidence, null),
            effect=estimate(*effect) if effect else None,
            **fields,
        )

    def answer_omnibus(
        self,
        claims: Claims,
        approximate: ChiSquare | F,
        statistic: float,
        size: Callable[[float], float],
        *,
        name: str,
        n: float,
        exact: Law | None = None,
        inflation: float = 1.0,
        **fields: Any,
    ) -> HypothesisTest:
        """The test that large values reject. `size` turns a noncentrality into an effect size.

        Its interval is widened if the statistic's variance is `inflation` times the noncentral one.
        """
        law, level = exact or approximate, self.options.level
        p = law.p_value(statistic, "greater")
        several = isinstance(approximate, F)
        value = size(statistic * (approximate.between if isinstance(approximate, F) else 1))
        low, high = map(size, noncentrality(statistic, approximate, p, level))
        if inflation > 1 and value > 0:
            stretch = math.sqrt(inflation)
            low = low and max(value * min(low / value, 1) ** stretch, SMALLEST_P)
            high = min(value + stretch * (high - value), size(math.inf))
        effect = Estimate(
            name=name,
            value=value,
            low=min(low, value),
            high=max(high, value),
            level=level,
            se=(max(high, value) - low) / (2 * student.critical((1 - level) / 2)),
            n=int(n),
            method=f"noncentral {'F' if several else 'chi-square'} interval",
        )
        return self.result(
            claims,
            law,
            statistic,
            p,
            tails="greater",
            df=degrees(approximate),
            null=size(0),
            estimate=effect,
            effect=effect,
            **fields,
        )

    def result(
        self, claims: Claims, law: Law, statistic: float, p: float, tails: str = "", **fields: Any
    ) -> HypothesisTest:
        distribution = law.distribution(self.options.level, tails or self.options.alternative)
        return self.conclude(claims, distribution, statistic, p, **{"df": degrees(law), **fields})

    def conclude(
        self,
        claims: Claims,
        distribution: NullDistribution,
        statistic: float,
        p: float,
        few: str = "values",
        **fields: Any,
    ) -> HypothesisTest:
        level, alternative = self.options.level, self.options.alternative
        if math.isinf(distribution.low) and math.isinf(distribution.high):
            self.notes.append(f"With so few {few}, no outcome could reject at this level.")
        return HypothesisTest(
            null_hypothesis=claims.null,
            alternative_hypothesis=getattr(claims, alternative.replace("-", "_")),
            alternative=alternative,
            level=level,
            statistic=float(statistic),
            p_value=p,
            distribution=distribution,
            notes=tuple(self.notes),
            sources=self.sources,
            **fields,
        )


def degrees(law: Law) -> float | tuple[float, float] | None:
    if isinstance(law, F):
        return float(law.between), float(law.within)
    df = float(getattr(law, "df", math.inf))
    return df if df < math.inf else None


def exact_or_refuse(law: Law | None, n: int, option: str = "`method=`") -> Law:
    if law is None:
        raise InputError(
            f"An exact p-value for these {n:,} values would take too long. "
            f"Leave out {option} for the large-sample one."
        )
    return law
