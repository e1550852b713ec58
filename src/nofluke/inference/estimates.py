"""Each model's value, with the influence of every item on it."""

from dataclasses import dataclass

from nofluke.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Estimates:
    """What a metric gives on the items, before the design has its say.

    Attributes:
        values: Each model's value.
        scores: For each model, a row per training run and a column per item, whose weighted mean
            is the value. For a mean they are the items' scores, else the jackknife's pseudo-values.
    """

    values: tuple[float, ...]
    scores: tuple[Floats, ...]
