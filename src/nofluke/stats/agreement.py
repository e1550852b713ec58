"""An interval made to agree with a sharper test of zero."""

from dataclasses import dataclass

from nofluke.stats.evidence import LOWER, UPPER, Evidence


@dataclass(frozen=True, kw_only=True)
class Pinned(Evidence):
    """The bounds of `inner`, moved just as far as it takes to agree with a test of zero.

    A step-down test, or a rank test that sets ties aside, decides the sign of a difference but
    has no bounds of its own. A bound that only the test moves past zero stops right there.

    Attributes:
        inner: The source of the bounds.
        at_zero: The test's tails for the LOWER and the UPPER side.
    """

    inner: Evidence
    at_zero: tuple[float, float]

    def tail(self, null: float, side: int) -> float:
        pinned = self.at_zero[side == UPPER]
        if null == 0:
            return pinned
        return (min if side * null > 0 else max)(self.inner.tail(null, side), pinned)

    def bound(self, tail: float, side: int) -> float:
        reach = side * self.inner.bound(tail, side)
        if self.at_zero[side == UPPER] < tail:
            return side * min(reach, -1e-9 * (abs(self.value) or self.se))
        return side * max(reach, 0.0) + 0.0

    def p_value(self, null: float = 0.0, alternative: str = "two-sided") -> float:
        if null == 0 and alternative == "two-sided":
            return min(2 * min(self.tail(0, LOWER), self.tail(0, UPPER)), 1.0)
        return super().p_value(null, alternative)


def pinned(inner: Evidence, lower: float, upper: float) -> Evidence:
    return Pinned(
        value=inner.value,
        se=inner.se,
        method=inner.method,
        limits=inner.limits,
        df=inner.df,
        inner=inner,
        at_zero=(lower, upper),
    )
