"""Transcripts whose lines carry their ids: `u1 a b c` in Kaldi, or `a b c (u1)` in sclite."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from nofluke.errors import InputError, listing, quote

_FORMS = (
    re.compile(r"\s*(?P<id>\S*[\d_]\S*)(?:\s+(?P<text>.*))?"),
    re.compile(r"(?P<text>.*?)\s*\((?P<id>[^\s()]+)\)\s*"),
)
# Fewer lines may all start with a number by chance.
_FEWEST = 5


def by_id(lines: Sequence[str], place: str) -> dict[str, str] | None:
    """Each id's text, if every line has an id."""
    filled = [line for line in lines if line.strip()]
    for form in _FORMS:
        if not all(map(form.fullmatch, filled)):
            continue
        parts = [(m["id"], m["text"] or "") for m in map(form.fullmatch, filled) if m]
        found = dict(parts)
        chance = len(parts) < _FEWEST and not all(re.search(r"[^\W\d]", key) for key in found)
        if (
            chance
            or len(parts) < 2
            or 2 * len(found) <= len(parts)
            or 2 * sum(map(bool, found.values())) < len(found)
        ):
            continue
        if len(found) < len(parts):
            again = Counter(key for key, _ in parts).most_common(1)[0][0]
            raise InputError(f"{place} has the id {quote(again)} twice. Give each one line.")
        return found
    return None


def references(lines: Sequence[str], ids: Sequence[str] | None, place: str) -> list[str]:
    """The lines of a file of references without their ids, in the order of the predictions."""
    found = by_id(lines, place)
    if found is None:
        return [*lines]
    if ids is None:
        return [*found.values()]
    if unmatched := sorted(found.keys() ^ {*ids}):
        raise InputError(
            f"{len(unmatched):,} ids are in only one of {place} and the predictions: "
            f"{listing(unmatched, 3)}. Give both a line for each. An id alone on its line is an "
            "empty transcript."
        )
    return [found[key] for key in ids]
