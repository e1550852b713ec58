"""Ideas that build on earlier ones: the Ladder of Blum and Hardt (2015).

Sharing out the error rate pays for ideas that were fixed beforehand. One that is made from the best
so far also inherits that model's luck on these items. So its bound against the baseline rises above
its parent's only if it is shown to beat the parent, which is a test of the new step alone.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Array, Floats
from nofluke.data.dataset import Sample
from nofluke.inference.estimates import estimates_of
from nofluke.inference.evidence import UNBOUNDED
from nofluke.inference.student import upper_tail
from nofluke.inference.study import Study
from nofluke.ledgers.identity import mix
from nofluke.ledgers.pages import Page
from nofluke.ledgers.store import Book, Model, address
from nofluke.metrics.registry import resolve
from nofluke.options import Alternative, Options
from nofluke.results.comparison import Comparison
from nofluke.results.records import Method, Note
from nofluke.verbs.conclusions import answer, judge


class Rung(NamedTuple):
    """Where a model stands that is not shown to beat its parent.

    Attributes:
        bound: The least gain over the baseline that was shown for its ancestors.
        parent: The nearest of them.
        step: Its comparison with that parent.
        gain: The sign of a change for the better.
    """

    bound: float
    parent: Model
    step: Comparison
    gain: int


class Ladder:
    """A study's models among those that the ledger has seen. All scores are per item."""

    def __init__(self, book: Book, study: Study, keys: list[Array]) -> None:
        self._book, self._study = book, study
        self._items = [mix(own) for own in keys]
        self._known: dict[int | None, Model] = {}
        self._models: list[Model] = []

    @cached_property
    def _scores(self) -> list[Floats]:
        """Empty where the input has no scores of single items."""
        study = self._study
        if study.data.unit != "item" or any(
            s.summary or s.count is not None for s in study.samples
        ):
            return []
        return [model.scores + 0.0 for model in estimates_of(study).models]

    def knows_a_model(self, page: Page) -> bool:
        """Whether one of the models is on this page already, on fewer items."""
        return any(
            np.ptp(shared := scores[known]) > 0 and np.array_equal(shared, earlier[known])
            for model in self._book.models(page.number, self._study.metric.name)
            for items, scores in zip(self._items, self._scores, strict=False)
            if (known := ~np.isnan(earlier := self._on(items, model))).any()
        )

    def place(self, page: Page, look: int, level: float) -> None:
        """Find each model on the page, or add it beside the nearest of earlier looks."""
        metric = self._study.metric.name
        earlier = self._book.models(page.number, metric)
        by_content = {(model.items, model.scores): model for model in earlier}
        for sample, items, scores in zip(
            self._study.samples, self._items, self._scores, strict=False
        ):
            order = np.argsort(items, kind="stable")
            items, scores = items[order], scores[order]
            model = by_content.get((address(items), address(scores)))
            if model is None:
                new = Model(None, page.number, metric, sample.name, look, level, None, "", "")
                model = self._add(new, items, scores, earlier)
            self._models.append(model)
        self._known = {model.number: model for model in (*earlier, *self._models)}

    def _add(self, model: Model, items: Array, scores: Floats, earlier: list[Model]) -> Model:
        nearest = math.inf
        for other in earlier:
            own_items, own_scores = self._book.scores(other)
            gaps = np.abs(scores - _aligned(items, own_items, own_scores))
            gaps = gaps[~np.isnan(gaps)]
            if not gaps.any() and len(gaps) == len(items):
                return other
            if not gaps.any() and len(gaps) == len(own_items):
                # The same model, which has answered more items since.
                model = other._replace(parent=model.parent or other.parent)
                break
            if 2 * len(gaps) >= len(items) and gaps.mean() < nearest:
                model, nearest = model._replace(parent=other.number), gaps.mean()
        keep = self._book.keep_array
        return self._book.keep_model(model._replace(items=keep(items), scores=keep(scores)))

    def holds_back_any(self, baseline: str | None) -> bool:
        """Whether a model of a board could not be called better than the baseline.

        If none is named, the model that was seen first serves as one.
        """
        if not (self._models and self._study.data.paired):
            return False
        names = [sample.name for sample in self._study.samples]
        first = min(range(len(names)), key=lambda i: (self._models[i].look, names[i]))
        base = first if baseline is None else names.index(baseline)
        return any(
            rung is not None and rung.bound <= 0
            for heir in range(len(names))
            for rung in (self._rung(heir, base, gain) for gain in self._gains)
        )

    def held(self, result: Comparison) -> Comparison:
        """The comparison, with no bound that rests on luck which a model has inherited."""
        if not (self._models and self._study.data.paired):
            return result
        for gain in self._gains:
            for heir, side in ((1, gain), (0, -gain)):
                tested = result.alternative != ("less" if side > 0 else "greater")
                rung = self._rung(heir, 1 - heir, gain) if tested else None
                if rung is not None and rung.bound < _least(result, side):
                    note = Note(
                        "ledger.inherited",
                        model=self._study.samples[heir].name,
                        parent=rung.parent.name,
                        look=rung.parent.look,
                    )
                    result = replace(_held(result, side, rung), notes=(*result.notes, note))
        return result

    @property
    def _gains(self) -> tuple[int, ...]:
        """The sign of a change for the better. Where that is not known, either may be sought."""
        return {None: (1, -1), False: (1,), True: (-1,)}[self._study.lower_is_better]

    def _rung(self, heir: int, base: int, gain: int) -> Rung | None:
        """What the heir's ancestors were shown to gain, unless it beats its parent or has none."""
        rung = None
        for child, scores, parent, inherited in self._lineage(heir, self._scores[base]):
            step = self._compared(inherited, scores, child.level, gain)
            if _least(step, gain) > 0:
                break
            bound = _least(self._compared(self._scores[base], inherited, parent.level, gain), gain)
            rung = rung or Rung(bound, parent, step, gain)
            rung = rung._replace(bound=min(rung.bound, bound))
        return rung

    def _lineage(self, place: int, base: Floats) -> Iterator[tuple[Model, Floats, Model, Floats]]:
        """Each model with its parent, and their scores, back to one that is as near to `base`."""
        child, scores = self._models[place], self._scores[place]
        while child.parent is not None:
            parent = self._known[child.parent]
            inherited = self._on(self._items[place], parent)
            known = ~np.isnan(inherited)
            if not _nearer(scores[known], inherited[known], base[known], child.level):
                return
            # On items that the parent never saw, there is no luck to inherit.
            inherited = np.where(known, inherited, scores)
            yield child, scores, parent, inherited
            child, scores = parent, inherited

    def _on(self, items: Array, model: Model) -> Floats:
        return _aligned(items, *self._book.scores(model))

    def _compared(self, old: Floats, new: Floats, level: float, gain: int) -> Comparison:
        """A comparison of these item scores, under the study's design."""
        study, options, first = self._study, self._study.options, self._study.samples[0]
        task = first.task if study.design.task_weights != "size" else None
        design = Sample(
            name="",
            values={},
            weight=first.weight,
            time=first.time,
            cluster=first.cluster,
            task=task,
        )
        samples = (replace(design, values={"score": x}) for x in (old, new))
        # Pseudo-values do not keep to their metric's range.
        limits = study.metric.limits if study.metric.scores else UNBOUNDED
        one_side: Alternative = "greater" if gain > 0 else "less"
        plain = Study(
            replace(study.data, samples=tuple(samples), unscored=()),
            replace(resolve("mean"), limits=limits),
            Options(
                level=level,
                alternative="two-sided" if options.alternative == "two-sided" else one_side,
                bounds=options.bounds if study.metric.scores else None,
                method=options.method if options.sequential else "auto",
                task_weights=options.task_weights,
                sequential=options.sequential,
            ),
        )
        found: Comparison = answer(plain)
        return found


def _least(found: Comparison, side: int) -> float:
    """The lower bound of side·(new − old)."""
    return found.difference.low if side > 0 else -found.difference.high


def _held(result: Comparison, side: int, rung: Rung) -> Comparison:
    """The result whose bound on side·(new − old) is the rung's, and all that follows from it."""
    gap, step = result.difference, rung.step
    method = Method(result.method, *getattr(result.method, "sources", ()))
    method = method.plus(" and the Ladder", "blum2015")
    low, high = (rung.bound, gap.high) if side > 0 else (gap.low, -rung.bound)
    gap = replace(gap, low=low, high=high, method=method)
    verdict = judge(gap, result.margin, result.design.lower_is_better)
    held = replace(result, difference=gap, verdict=verdict, method=method)
    stride = rung.gain * step.difference.value
    if rung.bound <= 0 < _least(result, side):
        held = replace(held, p_value=max(step.p_value if stride > 0 else 1.0, 1 - gap.level))
    if verdict == "inconclusive" and (reach := step.sensitivity) and reach.detectable:
        # What would have shown is the parent's lead, and a step beyond it that shows.
        detectable = max(side * gap.value - stride, 0) + reach.detectable
        held = replace(held, sensitivity=replace(reach, detectable=detectable, needed=None))
    if verdict != result.verdict and result.sequential:
        held = replace(held, sequential=replace(result.sequential, settled_after=None))
    return held


def _aligned(items: Array, own_items: Array, own_scores: Floats) -> Floats:
    """The scores on `items`, with NaN where there is none. `own_items` rise."""
    if np.array_equal(items, own_items):
        return own_scores
    places = np.minimum(np.searchsorted(own_items, items), len(own_items) - 1)
    return np.where(own_items[places] == items, own_scores[places], np.nan)


def _nearer(scores: Floats, parent: Floats, base: Floats, level: float) -> bool:
    """Whether the scores are nearer to `parent` than to `base`, by more than luck.

    For right-or-wrong scores this is McNemar's test of whom they side with, where those differ.
    """
    leads = np.abs(scores - base) - np.abs(scores - parent)
    spread = math.sqrt(math.fsum(leads**2))
    return spread > 0 and upper_tail(math.fsum(leads) / spread) < 1 - level
