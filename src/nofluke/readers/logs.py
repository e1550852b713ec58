"""What the readers of logs share: choosing a score, and checking it against the log's own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeGuard

from nofluke.errors import Hint, InputError, listing, nearest, quote
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.request import Request


def choose(
    option: str, wanted: str | None, known: Sequence[str], place: str, spare: Sequence[str] = ()
) -> tuple[str, list[Note]]:
    """The score or filter that the user named, or else the first. A `spare` one must be named."""
    if wanted is None:
        notes = [Note("logs.first", option=option, known=tuple(known))] if known[1:] else []
        return known[0], notes
    if (found := roles.find(wanted, known := [*known, *spare])) is None:
        raise InputError(
            f"{place} has no {option} {quote(wanted)}. It has {listing(known, 20)}."
            + nearest(wanted, known)
        )
    return found, []


def is_figure(stated: object) -> TypeGuard[float]:
    return isinstance(stated, int | float) and math.isfinite(stated)


def agrees(ours: Any, stated: object) -> bool:
    both = is_figure(ours) and is_figure(stated)
    return both and math.isclose(ours, stated, rel_tol=1e-5, abs_tol=1e-8)  # type: ignore[arg-type]


def is_default(request: Request) -> bool:
    """Whether the user leaves the aggregation to the log."""
    return request.needs is None and request.metric is None


@dataclass
class Check:
    """A log's own figure for a score, and how many rows it should have.

    Attributes:
        own: The name of its aggregation, if that is the task's own and may be no mean.
        cause: Why else the figure could differ from the mean, as facts for the note.
    """

    tool: str
    place: str
    score: str
    stated: Any
    rows: int
    expected: int
    own: str | None = None
    cause: dict[str, str] = field(default_factory=lambda: {"cause": "edited"})

    def against(
        self, mean: Any, request: Request, instead: Sequence[str] = ()
    ) -> tuple[str, list[Note]]:
        """The line that names the source, and notes. An aggregation that is no mean is refused."""
        source, cut = f"{self.place} ({self.tool})", self.rows < self.expected
        sizes = {"rows": self.rows, "expected": self.expected}
        notes = [Note("logs.cut", place=self.place, **sizes)] if cut else []
        if not is_figure(self.stated) or not is_figure(mean):
            return source, notes
        if agrees(mean, self.stated) or (self.own and agrees(100 * mean, self.stated)):
            return f"{source[:-1]}, matching the stated {self.stated:.4g})", notes
        if self.own and not cut and is_default(request):
            raise InputError(
                f"{self.place} states {self.stated:.4g} for {quote(self.score)} by its task's own "
                f"{quote(self.own)}, which nofluke cannot repeat: the mean is {mean:.4g}.",
                [Hint({"score": name}, "To take the mean of one key") for name in instead[:8]]
                or [Hint({"metric": "mean"}, "To take the mean anyway")],
            )
        cause = {"cause": "cut", **sizes} if cut else {"cause": "own"} if self.own else self.cause
        what = f"{self.score} in {self.place}"
        return source, [Note("logs.differs", what=what, stated=self.stated, ours=mean, **cause)]
