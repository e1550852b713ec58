"""All that was tried."""

from collections import Counter

from nofluke.results.ledger import Declaration, Entry, Ledger, TestSet
from nofluke.show import numbers
from nofluke.show.numbers import Scale, plural
from nofluke.show.view import TextTable, View
from nofluke.show.wording.ledger import margin


def view(result: Ledger) -> View:
    looks = [look for test_set in result.test_sets for look in test_set.looks]
    headline = "Nothing has been tried yet."
    if looks:
        used = plural(sum(bool(test_set.looks) for test_set in result.test_sets), "test set")
        verdicts = Counter(look.verdict for look in looks)
        told = [v for v in ("better", "higher", "lower") if verdicts[v]] or ["better"]
        found = ", ".join(f"{verdicts[v]:,} found the new model {v}" for v in told)
        headline = f"{plural(len(looks), 'look')} at {used}; {found}."
    if departed := sum(bool(look.departures) for look in looks):
        headline += f" {departed:,} departed from the plan."
    return View(headline, [block for test_set in result.test_sets for block in _blocks(test_set)])


def _blocks(test_set: TestSet) -> list[TextTable | str]:
    unknown = "of unknown size" if test_set.looks else "the first to be looked at"
    size = unknown if test_set.items is None else plural(test_set.items, "item")
    title = f"Test set {test_set.number} ({size}). {_plan(test_set.plan)}"
    header = ("look", "date", "models", "metric", "value", "", "level", "")
    rows = [_row(look) for look in test_set.looks]
    blocks: list[TextTable | str] = [
        TextTable(title=title, header=header, rows=rows, align="rlllrlll") if rows else title
    ]
    blocks += [
        f"Look {look.number:,} departs from the plan: {'; '.join(look.departures)}."
        for look in test_set.looks
        if look.departures
    ]
    if test_set.next_level is None:
        return [*blocks, "No look is left."]
    return [*blocks, f"The next look will be at {numbers.level(test_set.next_level)}."]


def _plan(plan: Declaration | None) -> str:
    if plan is None:
        return "No plan."
    parts = [
        plan.looks and ("sealed for one look" if plan.sealed else plural(plan.looks, "look")),
        plan.metric and f"metric {plan.metric}",
        plan.margin is not None and f"margin {margin(plan.margin)}",
        plan.level and f"level {numbers.level(plan.level)}",
    ]
    return f"Plan: {', '.join(str(part) for part in parts if part)}."


def models(look: Entry) -> str:
    if look.verdict is None and len(look.models) > 1:
        return f"{look.models[0]}, first of {len(look.models):,}"
    return " → ".join(look.models)


def _row(look: Entry) -> tuple[str, ...]:
    scale = Scale.of(look, percent=look.percent, signed=look.verdict is not None)
    what = f"{look.number:,}", look.time[:10], models(look), look.metric
    return *what, *scale.both(look), numbers.level(look.level), look.verdict or ""
