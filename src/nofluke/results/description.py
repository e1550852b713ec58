"""The centre, spread and shape of one set of values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import field

from nofluke.arrays import Floats
from nofluke.results.base import Result, bulky


class Description(Result, kind="description"):
    """Descriptive statistics. One that the input cannot give is None, and a note says why.

    Attributes:
        name: The variable or group.
        n: The number of values.
        mean: Their mean, weighted if there are weights, as are the fields below.
        median: The middle value.
        modes: All the commonest values. Empty if no value is commoner than a single one.
        minimum: The least value.
        maximum: The greatest.
        range: Maximum − minimum.
        q1: The lower quartile, by linear interpolation.
        q3: The upper quartile.
        iqr: q3 − q1.
        variance: With the divisor n − `ddof`.
        sd: Its square root.
        se: The standard error of the mean. It allows for a table's clusters and repeated ids.
        skewness: The third central moment over the second to the power 1.5.
        ddof: 1 for the sample variance, 0 for the population's.
        groups: A description of each group, by name.
        sources: The files that were read.
        values: The values, sorted, for a histogram.
        weights: Their weights or counts, if any.
    """

    name: str = ""
    n: int
    mean: float
    median: float | None = None
    modes: tuple[float, ...] = ()
    minimum: float | None = None
    maximum: float | None = None
    range: float | None = None
    q1: float | None = None
    q3: float | None = None
    iqr: float | None = None
    variance: float | None = None
    sd: float | None = None
    se: float | None = None
    skewness: float | None = None
    ddof: int = 1
    groups: Mapping[str, Description] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    values: Floats | None = bulky(default=None)
    weights: Floats | None = bulky(default=None)

    @property
    def quartiles(self) -> tuple[float | None, float | None, float | None]:
        return self.q1, self.median, self.q3
