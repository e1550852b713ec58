"""How one error rate is shared among the looks at a test set, and what a plan allows."""

import math
from typing import Any

import numpy as np

from nofluke.errors import InputError
from nofluke.inference.margin import parse
from nofluke.inference.study import Study
from nofluke.ledgers.pages import Page
from nofluke.metrics.registry import resolve
from nofluke.results.records import Note


def look_level(level: float, number: int, budget: int | None) -> float:
    """The level for look `number`, from 1, such that all looks hold together at `level`.

    Each of a `budget` of looks gets an equal share of 1 − level. Without one, look k gets
    1 / (k(k + 1)), and these shares add up to 1. The union bound does the rest, however the looks
    depend on each other.
    """
    parts = budget or number * (number + 1)
    return level if parts == 1 else 1 - (1 - level) / parts


def check_budget(page: Page, shown: str) -> None:
    plan = page.plan
    if plan and plan.looks is not None and page.taken >= plan.looks:
        limit = f"has had all {plan.looks:,} of the looks in its budget"
        raise InputError(
            f"Test set {page.number} in {shown} "
            f"{'is sealed, and has had its one look' if plan.sealed else limit}, so no further "
            "verdict on it can be trusted. Collect new items. If these are other items, with the "
            "same ids or with none, give them a ledger of their own."
        )


def departures(study: Study, page: Page, result: Any, shown: str) -> tuple[Note, ...]:
    """Where the look differs from the plan. A sealed test set refuses any."""
    plan, options, found = page.plan, study.options, []
    if plan is None:
        return ()
    if plan.metric is not None and plan.metric not in _metric_names(study):
        found.append(Note("ledger.other_metric", used=study.metric.name, planned=plan.metric))
    if plan.margin is not None and len(study.samples) > 1:
        used = options.margin, getattr(result, "margin", None)
        if not any(same_margin(plan.margin, margin) for margin in used):
            found.append(Note("ledger.other_margin", used=options.margin, planned=plan.margin))
    if plan.level is not None and plan.level < options.level:
        found.append(Note("ledger.other_level", used=options.level, planned=plan.level))
    if found and plan.sealed:
        raise InputError(
            f"Test set {page.number} in {shown} is sealed, and this look departs from its plan: "
            f"{'; '.join(found)}. Follow the plan. The look is not used up."
        )
    return tuple(found)


def same_margin(one: float | str | None, other: float | str | None) -> bool:
    """Whether two margins say the same, as "1pt" and 0.01 do. None is 0."""
    (x, unit), (y, other_unit) = (parse(margin or 0) for margin in (one, other))
    if {unit, other_unit} == {"pt", ""}:
        return math.isclose(x / 100, y) if unit else math.isclose(x, y / 100)
    return unit == other_unit and math.isclose(x, y)


def _metric_names(study: Study) -> set[str]:
    """Scores that arrive ready-made go by their column's name, or by accuracy if they are 0/1."""
    # A metric may take another name once it sees the data, as BLEU does for Chinese.
    names = {study.metric.name, resolve(study.options.metric or study.metric).name}
    if study.metric.name == "mean":
        names.add(study.data.roles.get("score", "mean"))
        if all(np.isin(s.values.get("score", 2), (0, 1)).all() for s in study.samples):
            names.add("accuracy")
    return names
