"""The textbook methods for means and proportions, for those who ask for one by name."""

import math
from dataclasses import replace

from nofluke.arrays import Array, Ints
from nofluke.errors import InputError
from nofluke.inference import intervals, proportion
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.covariance import separate
from nofluke.inference.evidence import Evidence, Student, on_scale
from nofluke.inference.moments import Moments
from nofluke.inference.sandwich import Sandwich
from nofluke.inference.study import Study
from nofluke.results.records import Method, Note

_FOR_COUNTS = ("wilson", "tango", "exact", "mid-p")
_NORMAL = {
    "t": Method("t interval", "student1908"),
    "z": Method("z interval"),
    "wald": Method("Wald interval"),
}


def analyse(study: Study) -> Analysis:
    return _Textbook(study)


class _Textbook(Sandwich):
    """Where the named method would have no width, the default stays."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        method, self.sigma = study.options.method, study.options.sigma
        self.method = "z" if method == "auto" else method
        if self.sigma is not None and self.method != "z":
            raise InputError(f'`sigma=` belongs to `method="z"`, not to `method="{method}"`.')
        if self.sigma is not None and self.design.parts:
            raise InputError(
                "`sigma=` needs one score for each of independent, equal items.", [{"sigma": None}]
            )
        if method in ("tango", "mid-p") and not self.design.paired:
            raise InputError(
                f'`method="{method}"` is for two models on the same items.', [{"method": None}]
            )
        binary = self.counted or (method == "wilson" and self.estimates.ends)
        if method in _FOR_COUNTS and not binary:
            raise InputError(
                f'`method="{method}"` needs independent items, each scored right or wrong once.',
                [{"method": None}],
            )

    def finding(self, *models: int) -> Finding:
        found = replace(super().finding(*models), reason=Note("reasons.asked"), notes=())
        contrasts = {models, *((number,) for number in models)}
        if self.method == "wilson" or all(self._named(*each) for each in contrasts):
            return found
        return replace(found, notes=(Note("analysis.no_width", method=self.method),))

    def model(self, number: int) -> Evidence:
        return self._named(number) or super().model(number)

    def difference(self, old: int, new: int) -> Evidence:
        return self._named(old, new) or super().difference(old, new)

    def tails(self, low: Ints, high: Ints) -> Array:
        return Analysis.tails(self, low, high)

    def _named(self, *models: int) -> Evidence | None:
        pooled = self.method == "z" and len(models) == 2 and self.sigma is None
        if self.counted and (pooled or self.method in _FOR_COUNTS):
            return self._of_counts(models)
        if self.method == "wilson":
            return None
        if len(models) == 2 and not self.design.paired:
            m = separate(*(self._known(number) for number in models))
        else:
            m = self._known(*models)
        m = m if self.method == "t" else m._replace(df=math.inf)
        method, se, limits = (
            _NORMAL[self.method],
            math.sqrt(m.variance),
            intervals.limits_of(self, models),
        )
        return Student(value=m.value, se=se, method=method, limits=limits, df=m.df) if se else None

    def _known(self, *models: int) -> Moments:
        """`sigma` is the sd of a score, or with pairing that of a difference."""
        m = self.moments(*models)
        if self.sigma is not None and (len(models) == 2 or not self.design.paired):
            return m._replace(variance=self.sigma**2 / m.n)
        return m._replace(variance=m.spread / m.n) if self.counted and self.method != "t" else m

    def _of_counts(self, models: tuple[int, ...]) -> Evidence:
        low, span, exact = self.limits[0], self.limits[1] - self.limits[0], self.method == "exact"
        table = [count for number in models[::-1] for count in intervals.successes(self, number)]
        if len(models) == 1:
            interval = proportion.clopper_pearson if exact else proportion.wilson
            return on_scale(interval(table[0], table[1]), low, span)
        d = self.moments(*models)
        if not self.design.paired and exact:
            k1, n1, k2, n2 = table
            found = proportion.fisher(k1, n1, k2, n2, self.study.options.alternative)
        elif not self.design.paired:
            found = proportion.miettinen_nurminen(*table, unbiased=False)
        elif exact or self.method == "mid-p":
            found = proportion.exact_mcnemar(d.above, d.below, d.n, mid=not exact)
        else:
            found = proportion.tango(d.above, d.below, d.n, continuity=0)
        return on_scale(found, 0, span)
