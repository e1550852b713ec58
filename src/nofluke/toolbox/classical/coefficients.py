"""Correlation coefficients, each with its test of 0 and an interval on Fisher's z scale."""

import math
from dataclasses import dataclass, replace

from nofluke.inference import ranks, student
from nofluke.inference.evidence import Evidence
from nofluke.inference.laws import Law, T
from nofluke.inference.ranks import Ranks
from nofluke.toolbox.moments import Spread, comoment

# The nearest that rounding lets Pearson's r be told from ±1.
_ROUNDING = 1e-15


@dataclass(frozen=True, kw_only=True)
class Correlation(Evidence):
    """A coefficient whose inverse hyperbolic tangent, `z`, is nearly normal with the sd `spread`.

    The other fields are its test: the `statistic`, written `symbol`, follows `law` under the null.
    """

    name: str
    z: float
    spread: float
    test: str
    symbol: str
    statistic: float
    law: Law
    limits: tuple[float, float] = (-1.0, 1.0)

    def tail(self, null: float, side: int) -> float:
        return student.upper_tail(side * (math.atanh(null) - self.z) / self.spread)

    def bound(self, tail: float, side: int) -> float:
        bound = math.tanh(self.z + side * student.critical(tail) * self.spread)
        return side * max(side * bound, side * self.value) if tail < 0.5 else bound

    def against(self, null: float) -> "Correlation":
        """The same, tested against a value other than 0."""
        statistic = (self.z - math.atanh(null)) / self.spread
        test = f"Fisher's z test of {self.name}"
        return replace(self, test=test, symbol="z", statistic=statistic, law=T())


def _correlation(
    name: str, r: float, step: float, variance: float, symbol: str, statistic: float, law: Law
) -> Correlation:
    """A perfect coefficient is drawn in by `step` for its interval, which would have no width."""
    inside, spread = math.copysign(min(abs(r), 1 - step), r), math.sqrt(variance)
    return Correlation(
        name=name,
        value=r,
        se=(1 - inside * inside) * spread,
        method="Fisher's z interval",
        z=math.atanh(inside),
        spread=spread,
        test=f"{'exact' if law.discrete else symbol} test of {name}",
        symbol=symbol,
        statistic=statistic,
        law=law,
    )


def _clip(r: float) -> float:
    return min(max(r, -1.0), 1.0)


def _t(r: float, n: int, step: float) -> float:
    return r * math.sqrt((n - 2) / max((1 - r) * (1 + r), 2 * step))


def pearson(r: float, n: int) -> Correlation:
    """The interval holds for bivariate normal data, and the test for any independent ones."""
    r = _clip(r)
    # At n = 3 the usual variance is infinite; under independence the true one is about 2.5.
    variance = 1 / max(n - 3, 0.4)
    return _correlation("Pearson's r", r, _ROUNDING, variance, "t", _t(r, n, _ROUNDING), T(n - 2))


def spearman(x: Ranks, y: Ranks, exact: Law | None) -> Correlation:
    """Pearson's r of the ranks, with the variance of Bonett and Wright (2000)."""
    n = len(x.values)
    product = comoment(x.values, y.values, *(Spread(n, (n + 1) / 2, r.squares) for r in (x, y)))
    r, step = _clip(product / math.sqrt(x.squares * y.squares)), max(6 / (n**3 - n), _ROUNDING)
    test = ("ρ", r, exact) if exact else ("t", _t(r, n, step), T(n - 2))
    return _correlation("Spearman's ρ", r, step, (1 + r * r / 2) / max(n - 3, 0.4), *test)


def kendall(x: Ranks, y: Ranks, exact: Law | None) -> Correlation:
    """Tau-b. The interval takes its variance under independence, which allows for ties."""
    n, s = len(x.values), ranks.concordance(x, y)
    pairs, variance = n * (n - 1) / 2, ranks.concordance_variance(x, y)
    untied = x.pairs * y.pairs
    test = ("S", s, exact) if exact else ("z", s / math.sqrt(variance), T())
    tau, step = _clip(s / math.sqrt(untied)), max(1 / pairs, _ROUNDING)
    return _correlation("Kendall's τ", tau, step, variance / untied * n / (n - 1), *test)
