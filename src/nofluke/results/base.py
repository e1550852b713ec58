"""What every result can do."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Field metadata for bulky values, such as resamples, that `to_dict` leaves out.
BULKY = {"bulky": True}


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A frozen answer at full precision.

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

    def plot(self, ax: Axes | None = None, **options: Any) -> Axes:
        """Draw the result, on `ax` if given."""
        axes: Axes = _show().plot(self, ax, **options)
        return axes

    def __str__(self) -> str:
        return str(_show().text(self))

    def __repr__(self) -> str:
        return str(self)


def _show() -> ModuleType:
    import nofluke.show

    return nofluke.show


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
