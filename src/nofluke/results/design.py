"""How the data were collected and read."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Design:
    """What nofluke took the input to be, and so why it chose its method.

    Attributes:
        metric: The metric's name.
        percent: Whether the metric is a share from 0 to 1, best read as a percentage.
        lower_is_better: The direction that the verdict uses.
        paired: Whether the models were scored on the same items.
        roles: The column that was taken for each role.
        sources: The files that were read, each with its format.
        unit: What `n` counts: "item", or "run", "fold" or "task" with one score for each.
        clusters: The number of clusters, if any.
        repeats: The average number of answers per item.
        reason: Why the method suits this design.
        resamples: The number of random draws, if the method made any.
        rng: Their seed, if it was a number.
    """

    metric: str
    percent: bool = False
    lower_is_better: bool = False
    paired: bool = False
    roles: Mapping[str, str] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    unit: str = "item"
    clusters: int | None = None
    repeats: float = 1.0
    reason: str = ""
    resamples: int | None = None
    rng: int | None = None
