"""What every result can do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    from os import PathLike
    from pathlib import Path

    import polars as pl
    from matplotlib.axes import Axes

# Field metadata for bulky values, such as resamples, that `to_dict` leaves out.
BULKY = {"bulky": True}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A frozen answer at full precision. Every result has these fields.

    Attributes:
        method: The procedure that gave the figures.
        notes: What was assumed, left out or worth knowing, a sentence each.
    """

    # Names the modules in `show.views` and `show.plots` that present this type.
    kind: ClassVar[str]

    method: str
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values that strict JSON can hold. An infinite bound is None."""
        return {"kind": self.kind, **_plain(self)}

    def to_table(self) -> pl.DataFrame:
        """The figures as a tidy Polars table, at full precision. `.to_pandas()` converts it."""
        table: pl.DataFrame = _show().as_table(self)
        return table

    def to_markdown(self) -> str:
        """The result in GitHub's Markdown, for a pull request."""
        return str(_show().as_markdown(self))

    def to_latex(self) -> str:
        """The result as a LaTeX table, with the verdict in its caption."""
        return str(_show().as_latex(self))

    def plot(self, ax: Axes | None = None, *, kind: str | None = None) -> Axes:
        """Draw the result.

        Args:
            ax: The Matplotlib axes to draw on. By default, those of a new figure.
            kind: Which picture, where the result has several. By default the most telling.
        """
        axes: Axes = _show().plot(self, ax, kind)
        return axes

    def report(self, path: str | PathLike[str]) -> Path:
        """Write one self-contained page, with every picture and a methods paragraph.

        Args:
            path: A name that ends in .html. The file is replaced whole or not at all.
        """
        written: Path = _show().report(self, path)
        return written

    def _repr_html_(self) -> str:
        return str(_show().as_cell(self))

    def __str__(self) -> str:
        return str(_show().as_text(self))

    def __repr__(self) -> str:
        return str(self)


def _show() -> ModuleType:
    from nofluke.show import media

    return media


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if not field.metadata.get("bulky"))
        return {name: _plain(getattr(value, name)) for name in kept}
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): _plain(entry) for key, entry in value.items()}
    if isinstance(value, tuple | list):
        return [_plain(entry) for entry in value]
    return None if isinstance(value, float) and math.isinf(value) else value
