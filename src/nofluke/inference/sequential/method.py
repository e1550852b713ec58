"""Means, looked at as often as the user likes.

Right-or-wrong scores get the exact sequence. On other scores that pays for the whole range however
little of it they use, so they get the asymptotic one unless `method="betting"` asks otherwise.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nofluke.arrays import Floats, Ints
from nofluke.data.dataset import Dataset, Sample
from nofluke.errors import InputError
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.estimates import estimates_of
from nofluke.inference.moments import differences, mean_of
from nofluke.inference.sandwich import Sandwich
from nofluke.inference.sections import changes
from nofluke.inference.sequential.asymptotic import Asymptotic, asymptotic
from nofluke.inference.sequential.exact import Exact, Range, exact
from nofluke.inference.study import Study
from nofluke.metrics.registry import resolve
from nofluke.options import Options
from nofluke.results.records import Note
from nofluke.results.sequential import Sequential


@dataclass(frozen=True)
class Streams:
    """The scores of one model, or of old and new, in the order of their arrival.

    Attributes:
        scores: Each model's scores, and how often each occurs if they are a tally.
        paired: Whether the models' items are the same.
        limits: The range of a score, as far as it is known.
        margin: The largest difference that does not matter.
        is_exact: Whether the exact sequence is used.
    """

    scores: list[tuple[Floats, Ints | None]]
    paired: bool
    limits: Range
    margin: Any
    is_exact: bool

    @classmethod
    def of(cls, study: Study) -> "Streams":
        found, asked = estimates_of(study), study.options.method == "betting"
        if asked and not math.isfinite(found.limits[1] - found.limits[0]):
            raise InputError(
                '`method="betting"` needs the least and the greatest score that can occur, fixed '
                "beforehand: give them with `bounds=`.",
                [{"method": None}],
            )
        scores = [(m.scores, s.count) for m, s in zip(found.models, study.samples, strict=True)]
        paired = study.data.paired and len(scores) == 2
        return cls(scores, paired, found.limits, study.options.margin, asked or found.counted)

    @property
    def bounds(self) -> Range | None:
        """The range, if both of its ends are known."""
        return self.limits if math.isfinite(self.limits[1] - self.limits[0]) else None

    @property
    def size(self) -> int:
        """How many items there are. Those of separate arms are counted together."""
        return sum(len(x) for x, _ in self.scores[: 1 if self.paired else 2])

    def first(self, n: int) -> "Streams":
        """The streams after `n` items. Separate arms are taken to grow in proportion."""
        ends = [n, n]
        if len(self.scores) == 2 and not self.paired:
            new = min(max(n * len(self.scores[1][0]) // self.size, 2), n - 2)
            ends = [n - new, new]
        return replace(
            self, scores=[(x[:end], None) for (x, _), end in zip(self.scores, ends, strict=False)]
        )

    @cached_property
    def gains(self) -> Floats:
        (old, _), (new, _) = self.scores
        if self.is_exact:
            return new - old
        return differences(old, new, max(abs(old).max(), abs(new).max()))

    def model(self, number: int) -> Exact | Asymptotic:
        if self.is_exact:
            return exact(self.limits, self.scores[number])
        fixed = self._fixed()
        return asymptotic(fixed.model(number), fixed.moments(number).n, self._failure(number))

    def subject(self) -> Exact | Asymptotic:
        """What the result is about: the one model, or new − old."""
        if len(self.scores) == 1:
            return self.model(0)
        if not self.is_exact:
            fixed = self._fixed()
            n = min(sample.n for sample in fixed.study.samples)
            return asymptotic(fixed.difference(0, 1), n, self._failure(0, 1))
        if not self.paired:
            return exact(self.limits, *reversed(self.scores))
        span = self.limits[1] - self.limits[0]
        return exact((-span, span), (self.gains, self.scores[0][1]))

    def _failure(self, *models: int) -> float:
        """The size Σx² / Σ|x| of the scores, from the point of their range that is nearest to 0.

        It is what an item loses by failing outright, where the range says that it can.
        """
        if self.bounds is None:
            return 0.0
        low, high = self.bounds
        floor = min(max(0.0, low), high)
        own = (self.scores[number] for number in models)
        return max(mean_of(x - floor, count).size for x, count in own) or high - low

    def _fixed(self) -> Sandwich:
        """The analysis that these scores would get if this were the only look."""
        samples = (Sample(name="", values={"score": x}, count=count) for x, count in self.scores)
        data = Dataset(samples=tuple(samples), paired=self.paired)
        options = Options(margin=self.margin, bounds=self.bounds)
        return Sandwich(Study(data, replace(resolve("mean"), limits=self.limits), options))


def analyse(study: Study) -> Analysis:
    if study.design.unit != "item" or any(sample.summary for sample in study.samples):
        raise InputError(
            "`sequential=True` needs a score for each item, and not a summary or a score for each "
            "of several training runs. Leave the option out and look only once, at the end."
        )
    return Analysis(study, _infer)


def _infer(study: Study) -> Finding:
    streams, compared = Streams.of(study), len(study.samples) == 2
    section = Sequential(exact=streams.is_exact, bounds=streams.bounds)
    sections: dict[str, Any] = {"sequential": section}
    if compared:
        sections["noise"] = None
        sections["changes"] = changes(study, streams.gains) if streams.paired else None
    return Finding(
        models=tuple(map(streams.model, range(len(study.samples)))),
        difference=streams.subject() if compared else None,
        reason=Note("reasons.sequential"),
        notes=()
        if streams.is_exact
        else (Note("sequential.asymptotic", bounded=bool(streams.bounds)),),
        sections=sections,
    )
