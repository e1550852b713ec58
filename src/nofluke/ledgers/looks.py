"""An analysis as one of many looks at a test set."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from os import PathLike
from typing import Any

import numpy as np

from nofluke.arrays import Array
from nofluke.errors import InputError, quote
from nofluke.inference.study import Study
from nofluke.ledgers.identity import Sketch, keys, row_hashes
from nofluke.ledgers.spending import look_level
from nofluke.ledgers.store import Page, Record, opened
from nofluke.results.comparison import Comparison
from nofluke.results.estimate import Estimate
from nofluke.results.ledger import Declaration, Entry, Look

Answer = Comparison | Estimate

NO_IDS = (
    "Without item ids, the ledger knows a test set only by its size: sets of about the same size "
    "count as one. Give ids with `item=`, or keep a ledger for each test set."
)


def record(study: Study, path: str | PathLike[str], analyse: Callable[[Study], Answer]) -> Answer:
    """The answer at the level that the ledger allows. It is on disk before anyone sees it."""
    samples = study.samples
    ids = [keys(s.n if s.ids is None else s.ids) for s in samples[: 1 if study.data.paired else 2]]
    sketch = Sketch.of(np.concatenate(ids), max(sample.n for sample in samples))
    # Running sums, by which a growing file is known from its earlier rows.
    sums = [row_hashes(s, own).cumsum() for s, own in zip(samples, ids * 2, strict=False)]
    settings, contents = _settings(study), [[len(own), int(own[-1])] for own in sums]

    def at(level: float) -> Answer:
        return analyse(replace(study, options=replace(study.options, level=level)))

    def placed(result: Answer, page: Page, kept: Record, *, repeated: bool) -> Answer:
        look = Look(
            test_set=page.number,
            number=kept.entry.number,
            overall_level=kept.overall_level,
            repeated=repeated,
            plan=page.plan,
            departures=kept.entry.departures,
        )
        return replace(
            result, ledger=look, notes=result.notes + (NO_IDS,) * (samples[0].ids is None)
        )

    with opened(path, write=True) as book:
        assert book is not None
        pages = book.pages()
        for page, earlier, grown in _earlier(study, pages, settings, sums):
            result = at(earlier.entry.level)
            entry = _entry(result, earlier.entry.number, earlier.entry.departures)
            if grown:
                book.add(page, earlier._replace(contents=contents, entry=entry))
            # Two functions can go by one name, and only their values tell them apart.
            if grown or math.isclose(abs(entry.value), abs(earlier.entry.value), abs_tol=1e-14):
                return placed(result, page, earlier, repeated=True)
        page = page_for(
            pages, sketch, growing=study.options.sequential, bare=samples[0].ids is None
        )
        plan, number = page.plan or Declaration(), taken(page) + 1
        _check_budget(page, plan, path)
        overall = max(study.options.level, page_level(page) or 0)
        result = at(look_level(overall, number, plan.looks))
        departures = _departures(study, plan, result)
        if departures and plan.sealed:
            raise InputError(
                f"Test set {page.number} in {quote(path, 200)} is sealed, and this look departs "
                f"from its plan: {'; '.join(departures)}. Follow the plan. The look is not used up."
            )
        new = Record(settings, contents, overall, _entry(result, number, departures))
        book.keep(page)
        book.add(page, new)
        return placed(result, page, new, repeated=False)


def page_for(
    pages: Sequence[Page], sketch: Sketch, *, growing: bool = False, bare: bool = False
) -> Page:
    """The page of these items: the most alike, or else one that is unclaimed.

    `bare` items have no ids, so they may be any test set of their size.
    """

    def likeness(page: Page) -> float:
        if page.sketch is None:
            return 0.0
        same_size = bare and page.sketch.items == sketch.items
        return page.sketch.likeness(sketch, growing=growing) or 0.5 * same_size

    if pages and likeness(best := max(pages, key=likeness)):
        return best
    return unclaimed(pages)._replace(sketch=sketch)


def unclaimed(pages: Sequence[Page]) -> Page:
    """The page of a plan that waits for its items, or else a new page."""
    waiting = (page for page in pages if page.sketch is None)
    return next(waiting, Page(len(pages) + 1, None, None, []))


def taken(page: Page) -> int:
    """How many looks there have been. A growing file has several records of one look."""
    return max((kept.entry.number for kept in page.records), default=0)


def page_level(page: Page) -> float | None:
    """The level that the plan or the first look set. A later look may not loosen it."""
    return (page.plan and page.plan.level) or next((r.overall_level for r in page.records), None)


def _settings(study: Study) -> str:
    options = study.options
    chosen = ("level", "margin", "sigma", "test_share", "resamples")
    numbers = {name: float(getattr(options, name) or 0) for name in chosen}
    return json.dumps(
        numbers
        | {name: getattr(options, name) for name in ("alternative", "method", "task_weights")}
        | {
            "metric": study.metric.name,
            "lower_is_better": bool(study.lower_is_better),
            "paired": study.data.paired,
            "sequential": bool(options.sequential),
            "bounds": None if options.bounds is None else [*map(float, options.bounds)],
            "rng": options.rng if isinstance(options.rng, int) else None,
        }
    )


def _earlier(
    study: Study, pages: Sequence[Page], settings: str, sums: Sequence[Array]
) -> Iterator[tuple[Page, Record, bool]]:
    """The records of these same results and then, for a sequential look, of their first rows."""
    orders = [sums, sums[::-1]] if study.options.alternative == "two-sided" else [sums]

    def begins(kept: Record, *, whole: bool) -> bool:
        return (kept.settings, len(kept.contents)) == (settings, len(sums)) and any(
            all(
                (len(own) == rows if whole else len(own) >= rows) and own[rows - 1] == digest
                for own, (rows, digest) in zip(order, kept.contents, strict=True)
            )
            for order in orders
        )

    for page in pages:
        yield from ((page, kept, False) for kept in page.records if begins(kept, whole=True))
    for page in pages if study.options.sequential else ():
        latest = {kept.entry.number: kept for kept in page.records}
        yield from ((page, kept, True) for kept in latest.values() if begins(kept, whole=False))


def _check_budget(page: Page, plan: Declaration, path: str | PathLike[str]) -> None:
    if plan.looks is not None and taken(page) >= plan.looks:
        limit = f"has had all {plan.looks:,} of the looks in its budget"
        raise InputError(
            f"Test set {page.number} in {quote(path, 200)} "
            f"{'is sealed, and has had its one look' if plan.sealed else limit}, so no further "
            "verdict on it can be trusted. Collect new items. If these are other items under the "
            "same ids, give them a ledger of their own."
        )


def _departures(study: Study, plan: Declaration, result: Answer) -> tuple[str, ...]:
    options, metric, found = study.options, study.metric.name, []
    names = {metric}
    if metric == "mean":
        # Scores that arrive ready-made go by their column's name, or by accuracy if they are 0/1.
        binary = all(np.isin(s.values.get("score", 2), (0, 1)).all() for s in study.samples)
        names |= {study.data.roles.get("score", metric), "accuracy" if binary else metric}
    if plan.metric is not None and plan.metric not in names:
        found.append(f"the metric is {metric}, but {plan.metric} was planned")
    if isinstance(result, Comparison) and plan.margin not in (None, options.margin or 0):
        used = (
            "there is no margin" if options.margin is None else f"the margin is {options.margin:g}"
        )
        found.append(f"{used}, but {plan.margin:g} was planned")
    if plan.level is not None and plan.level < options.level:
        found.append(f"the level is {options.level:g}, but {plan.level:g} was planned")
    return tuple(found)


def _entry(result: Any, number: int, departures: tuple[str, ...]) -> Entry:
    compared = isinstance(result, Comparison)
    shown = result.difference if compared else result
    return Entry(
        number=number,
        time=datetime.now(UTC).isoformat(timespec="seconds"),
        models=(result.old.name, result.new.name) if compared else (result.name,),
        metric=result.design.metric,
        percent=bool(result.design.percent),
        n=int(shown.n),
        value=shown.value,
        low=shown.low,
        high=shown.high,
        se=shown.se,
        level=float(shown.level),
        p_value=result.p_value if compared else None,
        verdict=result.verdict if compared else None,
        departures=departures,
    )
