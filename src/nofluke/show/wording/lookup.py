"""From a note's kind and facts to its sentence."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from typing import Any

# A topic's `WORDS`: for each name, a template for `str.format` or a function of the facts.
Words = Mapping[str, str | Callable[..., str]]


@cache
def _entry(kind: str) -> str | Callable[..., str]:
    topic, name = kind.split(".")
    found: Words = import_module(f"nofluke.show.wording.{topic}").WORDS
    return found[name]


def words(kind: str, facts: Mapping[str, Any]) -> str:
    entry = _entry(kind)
    return entry.format(**facts) if isinstance(entry, str) else entry(**facts)
