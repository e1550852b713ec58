"""What kind of values a table's columns hold, from a sample of its first rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.tables import cells
from nofluke.tables.table import Table

# A streamed table shows so many rows, so a loaded one is judged by no more.
FIRST_ROWS = 100_000
_SAMPLE, _MOST_LABELS, _LONGEST_LABEL = 2000, 20, 30


class Kinds:
    """The kinds of a table's columns.

    Attributes:
        first: The table's first rows.
        frame: A sample of them, since a table may be sorted by any column.
    """

    def __init__(self, table: Table) -> None:
        self.table = table
        self.first = self.frame = table.frame.head(FIRST_ROWS)
        if len(self.first) > _SAMPLE:
            rows = np.random.default_rng(0).choice(len(self.first), _SAMPLE, replace=False)
            self.frame = self.first[np.sort(rows)]
        self.is_numeric, self.numbers = cache(self._is_numeric), cache(self._numbers)

    def _is_numeric(self, name: str) -> bool:
        sparse = self.frame[name].null_count() == len(self.frame)
        return cells.is_numeric((self.first if sparse else self.frame)[name])

    def _numbers(self, name: str) -> Floats:
        """The cells that are numbers. Faulty ones are left for the reading to name."""
        try:
            found = cells.numbers(self.frame[name], str, comma=self.table.comma)
        except InputError:
            found = cells.text(self.frame[name]).cast(pl.Float64, strict=False).to_numpy()
        return found[np.isfinite(found)]

    def texts(self, name: str) -> pl.Series:
        """The cells that are not blank."""
        found = cells.text(self.frame[name]).drop_nulls().str.strip_chars()
        return found.filter(found != "")

    def is_nested(self, name: str) -> bool:
        return self.frame[name].dtype.is_nested()

    def is_marks(self, name: str) -> bool:
        """Whether all cells say right, wrong or half right."""
        return self.is_numeric(name) and bool(np.isin(self.numbers(name), (0, 0.5, 1)).all())

    def is_whole(self, name: str) -> bool:
        return self.is_numeric(name) and not (self.numbers(name) % 1).any()

    def is_classes(self, name: str) -> bool:
        """Whether the values recur, twice on average."""
        return not self.is_nested(name) and 2 * self.frame[name].n_unique() <= len(self.frame)

    def is_labels(self, name: str, within: Sequence[str] = ()) -> bool:
        """Whether the cells are a few short words, which recur among rows that agree `within`."""
        if self.is_nested(name) or self.is_numeric(name):
            return False
        texts = self.texts(name)
        if not 0 < texts.n_unique() <= _MOST_LABELS:
            return False
        short = np.median(texts.str.len_chars().to_numpy()) <= _LONGEST_LABEL
        return bool(short) and self.repeats([*within, name])

    def repeats(self, names: Sequence[str]) -> bool:
        """Whether two of the first rows agree in all these columns."""
        return distinct(self.first, names) < len(self.first)


def distinct(frame: pl.DataFrame, names: Sequence[str]) -> int:
    """How many combinations of values these columns have."""
    return frame[[*dict.fromkeys(names)]].n_unique() if names else 1
