"""Evidence for one member of a family, such that the whole family holds at the stated level."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nofluke.inference.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Adjusted(Evidence):
    """The same evidence on a family-wise scale.

    Attributes:
        inner: The unadjusted evidence.
        adjust: From its one-sided tail to the family-wise one; rising.
        allow: The inverse of `adjust`.
    """

    inner: Evidence
    adjust: Callable[[float], float]
    allow: Callable[[float], float]

    def tail(self, null: float, side: int) -> float:
        return self.adjust(self.inner.tail(null, side))

    def bound(self, tail: float, side: int) -> float:
        return self.inner.bound(self.allow(tail), side)


def adjusted(
    inner: Evidence,
    how: tuple[str, str],
    adjust: Callable[[float], float],
    allow: Callable[[float], float],
) -> Evidence:
    """`how` is the adjustment's name and its source."""
    traits: dict[str, Any] = inner.traits() | {"method": inner.method.plus(f", {how[0]}", how[1])}
    return Adjusted(**traits, inner=inner, adjust=adjust, allow=allow)


def any_of(p: float, tests: float) -> float:
    """The chance that any of so many independent events happens: 1 − (1 − p)^tests."""
    return -math.expm1(tests * math.log1p(-p)) if p < 1 else 1.0


def sidak(inner: Evidence, family: int, sides: int = 2) -> Evidence:
    """Šidák's adjustment. Unlike Holm's, it has intervals that agree with its p-values."""
    return adjusted(
        inner,
        (f"Šidák-adjusted for {family:,}", "sidak1967"),
        lambda tail: any_of(sides * tail, family) / sides,
        lambda tail: any_of(sides * tail, 1 / family) / sides,
    )
