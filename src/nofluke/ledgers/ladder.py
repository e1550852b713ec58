"""Ideas that build on earlier ones: the Ladder of Blum and Hardt (2015).

Sharing out the error rate pays for ideas that were fixed beforehand. One that is made from the best
so far also inherits that model's luck on these items. So its bound against the baseline rises above
its parent's only if it is shown to beat the parent, which is a test of the new step alone.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from nofluke.arrays import Array, Floats
from nofluke.inference.estimates import estimates_of
from nofluke.inference.student import upper_tail
from nofluke.inference.study import Study
from nofluke.ledgers.identity import mix
from nofluke.ledgers.store import Book, Model, Page, address
from nofluke.metrics.registry import resolve
from nofluke.results.comparison import Comparison
from nofluke.results.records import Note
from nofluke.verbs.conclusions import judge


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

    def has_heirs(self, baseline: str | None) -> bool:
        """Whether a model of a board builds on an earlier one, other than the baseline."""
        if not (self._models and self._study.data.paired):
            return False
        names = [sample.name for sample in self._study.samples]
        first = min(range(len(names)), key=lambda i: (self._models[i].look, names[i]))
        base = self._scores[first if baseline is None else names.index(baseline)]
        return any(any(self._lineage(i, base)) for i in range(len(names)))

    def held(self, result: Comparison, analyse: Callable[[Study], Any]) -> Comparison:
        """The comparison, with no bound that rests on luck which a model has inherited."""
        if not (self._models and self._study.data.paired):
            return result
        lower = result.design.lower_is_better
        for gain in (1, -1) if lower is None else (-1 if lower else 1,):
            for heir, side in ((1, gain), (0, -gain)):
                if result.alternative != ("less" if side > 0 else "greater"):
                    result = self._held(result, analyse, heir, side)
        return result

    def _held(
        self, result: Comparison, analyse: Callable[[Study], Any], heir: int, side: int
    ) -> Comparison:
        """Hold the bound that would show side·(new − old) > 0. `heir` is 0 for old, 1 for new."""
        base = self._scores[1 - heir]

        def compared(other: Floats, own: Floats, level: float) -> Comparison:
            found: Comparison = analyse(self._plain((other, own) if heir else (own, other), level))
            return found

        def least(found: Comparison) -> float:
            return found.difference.low if side > 0 else -found.difference.high

        bound, steps = least(result), []
        for child, scores, parent, inherited in self._lineage(heir, base):
            step = compared(inherited, scores, child.level)
            if least(step) > 0:
                break
            steps.append((parent, step))
            bound = min(bound, least(compared(base, inherited, parent.level)))
        if bound >= least(result):
            return result
        (parent, step), gap = steps[0], result.difference
        gap = replace(gap, low=bound) if side > 0 else replace(gap, high=-bound)
        name = self._study.samples[heir].name
        note = Note("ledger.inherited", model=name, parent=parent.name, look=parent.look)
        verdict = judge(gap, result.margin, bool(result.design.lower_is_better))
        changed: dict[str, Any] = {}
        if bound <= 0 < least(result):
            p_step = step.p_value if side * step.difference.value > 0 else 1.0
            changed["p_value"] = max(p_step, 1 - gap.level)
        if verdict == "inconclusive" and (reach := step.sensitivity) and reach.detectable:
            # What would have shown is the parent's lead, and a step beyond it that shows.
            lead = max(side * (gap.value - step.difference.value), 0)
            changed["sensitivity"] = replace(reach, detectable=lead + reach.detectable, needed=None)
        if verdict != result.verdict and result.sequential:
            changed["sequential"] = replace(result.sequential, settled_after=None)
        return replace(
            result, difference=gap, verdict=verdict, notes=(*result.notes, note), **changed
        )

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

    def _plain(self, scores: tuple[Floats, Floats], level: float) -> Study:
        """The study's design, with these scores for its items."""
        study, options = self._study, self._study.options
        weighs_tasks = study.design.task_weights != "size"
        samples = tuple(
            replace(
                sample,
                values={"score": x},
                item=None,
                run=None,
                fold=None,
                extra={},
                others={},
                task=sample.task if weighs_tasks else None,
                stated=None,
            )
            for sample, x in zip(study.samples, scores, strict=True)
        )
        bounds = options.bounds if study.metric.scores else None
        unset: dict[str, Any] = dict.fromkeys(
            ("metric", "positive", "margin", "sigma", "test_share", "columns")
        )
        return replace(
            study,
            data=replace(study.data, samples=samples, unscored=()),
            metric=resolve("mean"),
            options=replace(options, level=level, method="auto", bounds=bounds, **unset),
        )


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
