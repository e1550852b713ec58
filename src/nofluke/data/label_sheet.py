"""The items of a table that need not hold any results yet, and a sheet on which to label them."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nofluke.arrays import Ints
from nofluke.data.sources import layouts
from nofluke.tables import cells, roles
from nofluke.tables.request import Request

_NUMBER = r"^[+-][\d.,]+([eE][+-]?\d+)?$"


class Listed(NamedTuple):
    """A table's cells, each row's item, and the items' ids if it has any."""

    frame: pl.DataFrame
    item: Ints
    ids: list[str] | None
    place: str

    @property
    def human(self) -> str:
        """The column for human labels."""
        return next(iter(roles.called(self.frame.columns, roles.SYNONYMS["human"])), "human")

    def sheet(self, rank: Ints) -> bytes:
        """The table as CSV in the order of its items' `rank`, with a column for human labels."""
        frame = self.frame[np.argsort(rank[self.item], kind="stable")]
        columns = {name: cells.text(frame[name]) for name in frame.columns}
        columns.setdefault(self.human, pl.Series([None] * len(frame), dtype=pl.String))
        titled = zip(_inert(pl.Series([*columns])), map(_inert, columns.values()), strict=True)
        return pl.DataFrame(dict(titled)).write_csv().encode()


def listed(source: Any, item: str | None) -> Listed:
    """The items of a file or table. With several models in it, those of the first."""
    layout = layouts(source, Request({} if item is None else {"item": item}))[0]
    frame = layout.table.frame
    if "item" not in layout.taken:
        return Listed(frame, np.arange(len(frame)), None, layout.place)
    codes, names = cells.keys(frame[layout.taken["item"]], layout.table.locate, "item")
    return Listed(frame, codes, names.cast(pl.String).to_list(), layout.place)


def _inert(column: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run as a formula goes behind an apostrophe."""
    risky = column.str.contains(r"^\s*[=+\-@]") & ~column.str.contains(_NUMBER)
    return ("'" + column).zip_with(risky.fill_null(False), column)
