"""Notes on how the rows were paired and checked."""

from nofluke.errors import listing, quote
from nofluke.show.wording.lookup import Words


def _unmatched(count: int, total: int, unit: str, zero: bool) -> str:
    fate = "count as 0 where they lack" if zero else "were left out"
    return f"{count:,} of {total:,} {unit}s are not in every input, and {fate}."


def _blank(model: str, count: int, total: int, zero: bool) -> str:
    fate = "count as 0" if zero else "were left out"
    return f"{count:,} of {total:,} rows of {quote(model)} errored or have no score, and {fate}."


WORDS: Words = {
    "by_position": "There are no item ids, so the items are paired by position.",
    "unmatched": _unmatched,
    "blank": _blank,
    "not_in_every_run": "Items that some runs lack were left out.",
    "score_names": lambda names: f"The score has different names in the inputs: {listing(names)}.",
}
