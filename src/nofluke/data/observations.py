"""What every input becomes: one long table whose columns are named for their roles."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nofluke.data.rows import Origin

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, kw_only=True)
class Observations:
    """One model's rows, in memory or not yet read. One set of expressions parses either kind.

    Attributes:
        name: The model's name.
        frame: A column for each role, and "count" where a row stands for several equal ones.
        origin: Where the rows came from, and what their format says of them.
        columns: The input's own name for each role's column.
        chosen: The roles that the user set.
        locate: The place of a row in the input, for a message.
    """

    name: str
    frame: pl.DataFrame | pl.LazyFrame
    origin: Origin
    columns: Mapping[str, str] = field(default_factory=dict)
    chosen: frozenset[str] = frozenset()
    locate: Callable[[int], str]
