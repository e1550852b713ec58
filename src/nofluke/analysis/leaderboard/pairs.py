"""The comparisons between the models of a leaderboard, as one family."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import stdtr

from nofluke.analysis.conclude import answer, to_comparison
from nofluke.analysis.designs import RESAMPLED, infer
from nofluke.analysis.leaderboard.joint import Joint
from nofluke.arrays import Array, Floats, Ints
from nofluke.errors import InputError
from nofluke.inference.agreement import pinned
from nofluke.inference.evidence import SMALLEST_P, Evidence
from nofluke.inference.family import adjusted
from nofluke.inference.ranking.max_t import Errors, Largest, contrast_variance, step_down
from nofluke.inference.ranking.pairwise import tango_tails
from nofluke.inference.student import critical
from nofluke.inference.study import Study
from nofluke.options import Alternative
from nofluke.resampling.progress import tracked
from nofluke.results.comparison import Comparison

# With a baseline, the other pairs get this share of its error rate, so that clear gaps between
# them still show in the ranks.
SIDE_SHARE = 0.02
# Up to this many pairs, each runs the method of `compare` itself.
FEW_PAIRS = 45
# A difference that this many items carry is normal enough, even far out in its tail.
MANY_CARRIERS = 100
_MIRRORED: dict[Alternative, Alternative] = {
    "two-sided": "two-sided",
    "greater": "less",
    "less": "greater",
}


@dataclass(frozen=True)
class Family:
    """Pairs that are adjusted together, with the `share` of the error rate that they get."""

    largest: Largest
    alternative: Alternative
    share: float

    @property
    def how(self) -> str:
        name = "step-down max-t" if len(self.largest.draws) else "Holm's method"
        return f"adjusted by {name} for {self.largest.size:,} comparisons"

    def widen(self, evidence: Evidence) -> Evidence:
        """The evidence whose intervals hold for the whole family at once."""
        return adjusted(
            evidence,
            self.how,
            lambda tail: min(self.largest.adjust(tail) / self.share, 1.0),
            lambda tail: self.largest.allow(tail * self.share),
        )


@dataclass(frozen=True)
class Pairs:
    """Every pair's decision. Called with two model numbers, it builds their Comparison.

    Attributes:
        study: All models, in the order of the board.
        p_values: The adjusted p-value of each pair.
        above: Whether the test of a pair is for the row's score being above the column's.
        families: That of the baseline's pairs, or of all; then that of any others.
        baseline: The baseline's number.
    """

    study: Study
    p_values: Floats
    above: Array
    families: list[Family]
    baseline: int | None

    def __call__(self, old: int, new: int) -> Comparison:
        family = self.families[0 if self.baseline in (old, new) else -1]
        alternative = _MIRRORED[family.alternative] if new == self.baseline else family.alternative
        study = _two(self.study, old, new, alternative)
        if len(self.study.samples) == 2:
            alone: Comparison = answer(study)
            return alone
        finding = infer(study)
        assert finding.difference is not None
        p, raw = float(self.p_values[old, new]), finding.difference.p_value(0.0, alternative)
        # Where a normal approximation stood in, the pair's own method has the last word on p.
        p = raw if p < raw < 1 - study.options.level else p
        tail = p / family.largest.sides
        tails = (tail, 1.0) if self.above[new, old] else (1.0, tail)
        difference = pinned(family.widen(finding.difference), *tails)
        # Without `noise`, what could have been detected is judged from the adjusted interval.
        sections = {**finding.sections, "noise": None}
        result = to_comparison(study, replace(finding, difference=difference, sections=sections))
        tasks, notes = (), result.notes
        if study.samples[0].task is not None and (tasks := answer(study).tasks):
            notes += ("The tasks are adjusted for each other, but not for the other models.",)
        return replace(result, noise=finding.sections.get("noise"), tasks=tasks, notes=notes)

    def __reduce__(self) -> tuple[Callable[[bytes], Any], tuple[bytes]]:
        # Metrics hold closures, which plain pickle refuses.
        import cloudpickle

        return _revived, (cloudpickle.dumps(vars(self)),)


def _revived(fields: bytes) -> Pairs:
    import cloudpickle

    return Pairs(**cloudpickle.loads(fields))


def _two(study: Study, old: int, new: int, alternative: Alternative) -> Study:
    two = study.with_samples(study.samples[old], study.samples[new])
    return replace(two, options=replace(study.options, alternative=alternative))


def decide(
    study: Study, values: Floats, joint: Joint, errors: Errors, baseline: int | None, least_p: float
) -> Pairs:
    """Test and adjust all pairs. No p-value ends below `least_p`, that of an overall test."""
    k = len(values)
    old: Ints
    new: Ints
    old, new = np.triu_indices(k, 1)
    plans: list[tuple[Ints, Ints, Alternative, float]] = [(old, new, "two-sided", 1.0)]
    if baseline is not None:
        others, rest = np.delete(np.arange(k), baseline), (old != baseline) & (new != baseline)
        plans = [(np.full(k - 1, baseline), others, study.options.alternative, 1.0)]
        plans += [(old[rest], new[rest], "two-sided", SIDE_SHARE)] * (k > 2)
    _check_resamples(study, len(plans[0][0]))
    p_values, above, families = np.ones((k, k)), np.zeros((k, k), bool), []
    for old, new, alternative, share in plans:
        raw, rises = _test(study, values, joint, old, new, alternative)
        p, largest = step_down(raw, old, new, errors, 2 if alternative == "two-sided" else 1)
        p_values[old, new] = p_values[new, old] = np.clip(p / share, least_p, 1)
        above[new, old], above[old, new] = rises, ~rises
        families.append(Family(largest, alternative, share))
    return Pairs(study, p_values, above, families, baseline)


def _check_resamples(study: Study, pairs: int) -> None:
    options = study.options
    needed = int(2 * pairs / (1 - options.level)) + 1
    if options.method in RESAMPLED and options.resamples < needed:
        raise InputError(
            f"{options.resamples:,} resamples cannot reach the tails that {pairs:,} comparisons "
            f"need. Leave out `method=`, or give `resamples={needed}` at the very least."
        )


def _test(
    study: Study, values: Floats, joint: Joint, old: Ints, new: Ints, alternative: Alternative
) -> tuple[Floats, Array]:
    """Each pair's unadjusted p-value, and whether it is for new being above old."""
    sides, gaps = 2 if alternative == "two-sided" else 1, values[new] - values[old]
    rises = gaps > 0 if sides == 2 else np.full(len(old), alternative == "greater")
    p = np.full(len(old), np.nan)
    if joint.both is not None and len(values) > 2:
        high, low, both = np.where(rises, new, old), np.where(rises, old, new), joint.both[old, new]
        p = sides * tango_tails(joint.both[high, high] - both, joint.both[low, low] - both)
    elif joint.shape is not None and len(old) > FEW_PAIRS:
        p = _screen(joint, values, old, new, np.where(rises, 1, -1), sides, 1 - study.options.level)
    left = np.flatnonzero(np.isnan(p))
    for i in tracked(left, len(left), "Comparing pairs"):
        evidence = infer(_two(study, old[i], new[i], alternative)).difference
        assert evidence is not None
        p[i] = evidence.p_value(0.0, alternative)
        rises[i] = evidence.value > 0 if sides == 2 else rises[i]
    return np.clip(p, SMALLEST_P, 1), rises


def _screen(
    joint: Joint, values: Floats, old: Ints, new: Ints, signs: Ints, sides: int, alpha: float
) -> Floats:
    """The p-values that difference / se settles, and NaN for the pairs that need more care.

    It settles a pair that is not significant even unadjusted, one that many items carry, and one
    that is far beyond any critical value.
    """
    variance, own = contrast_variance(joint.covariance, old, new), joint.covariance.diagonal()
    # Below this, a variance may be nothing but rounding.
    known = variance > 1e-6 * (own[old] + own[new]) + (1e-14 * np.abs(values).max()) ** 2
    gaps = values[new] - values[old]
    t = gaps / np.sqrt(np.where(known, variance, np.inf))
    assert joint.shape is not None
    shape = joint.shape(old, new, variance)
    p = sides * stdtr(joint.df, -signs * shape.tempered(t))
    hopeless = signs * t < critical(alpha / sides, joint.df)
    certain = p * len(p) < 1e-3 * alpha
    settled = np.where(known, hopeless | certain | (shape.carriers >= MANY_CARRIERS), gaps == 0)
    return np.where(settled, p, np.nan)
