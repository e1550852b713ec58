"""Notes and methods: records that also read as text.

Code looks at their fields, and never parses their words. Only `show.wording` words them.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


class Note(str):
    """Something that the user should know, such as `Note("data.by_position")`.

    Attributes:
        kind: "<topic>.<name>": the entry `name` of `show.wording.<topic>.WORDS` gives its words.
        facts: What those words are made from.
    """

    kind: str
    facts: Mapping[str, Any]

    def __new__(cls, kind: str, /, **facts: Any) -> Note:
        from nofluke.show.wording.lookup import words

        note = super().__new__(cls, words(kind, facts))
        note.kind, note.facts = kind, facts
        return note

    def __getnewargs_ex__(self) -> tuple[tuple[str], Mapping[str, Any]]:
        return (self.kind,), self.facts


class Method(str):
    """A procedure, which reads as its name.

    Attributes:
        sources: Where it was published, as keys of `show.wording.sources.SOURCES`.
        reason: Why it suits the design, as the end of a sentence "Method: …, because".
    """

    sources: tuple[str, ...]
    reason: Note | None

    def __new__(cls, name: str, *sources: str, reason: Note | None = None) -> Method:
        method = super().__new__(cls, name)
        method.sources, method.reason = tuple(dict.fromkeys(sources)), reason
        return method

    def plus(self, detail: str, *sources: str) -> Method:
        """The same method with a further step, whose `detail` follows its name."""
        return Method(self + detail, *self.sources, *sources, reason=self.reason)

    def because(self, reason: Note) -> Method:
        return Method(self, *self.sources, reason=reason)
