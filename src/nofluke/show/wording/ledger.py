"""Notes on a look's place in the ledger."""

from nofluke.show.wording.lookup import Words


def margin(given: float | str) -> str:
    return given if isinstance(given, str) else f"{given:g}"


def _other_margin(used: float | str | None, planned: float | str) -> str:
    said = "there is no margin" if used is None else f"the margin is {margin(used)}"
    return f"{said}, but {margin(planned)} was planned"


WORDS: Words = {
    "no_ids": (
        "Without item ids, the ledger knows a test set only by its size, and takes a smaller one "
        "for a part of it. Give ids with `item=`, or keep a ledger for each test set."
    ),
    "inherited": (
        "{model} builds on a model of look {look:,} ({parent}) and is not shown to beat it, so it "
        "may have inherited that model's luck. The interval claims no more for it than was shown "
        "for that model. Fresh items can confirm a larger lead."
    ),
    "other_metric": "the metric is {used}, but {planned} was planned",
    "other_margin": _other_margin,
    "other_level": "the level is {used:g}, but {planned:g} was planned",
}
