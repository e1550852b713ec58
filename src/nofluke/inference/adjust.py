"""Adjusted p-values. Each rule takes rising p-values and the number of tests in their family."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nofluke.arrays import Floats
from nofluke.results.records import Method


class Rule(NamedTuple):
    """A correction, its name as users read it, and what it keeps at or below 1 − level."""

    name: Method
    controls: str
    apply: Callable[[Floats, int], Floats]


def _sidak(p: Floats, tests: Floats | int) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(-np.expm1(tests * np.log1p(-p)))


def _left(p: Floats, tests: int) -> Floats:
    """The tests still in the running at each step."""
    return tests - np.arange(len(p), dtype=float)


def _step_up(p: Floats) -> Floats:
    return np.minimum.accumulate(p[::-1])[::-1]


def _benjamini_hochberg(p: Floats, tests: int) -> Floats:
    return _step_up(p * tests / np.arange(1, len(p) + 1))


def _benjamini_yekutieli(p: Floats, tests: int) -> Floats:
    from scipy.special import digamma

    harmonic = max(float(digamma(tests + 1.0)) + np.euler_gamma, 1.0)
    return _benjamini_hochberg(p, tests) * harmonic


_ANY = "the chance of any false alarm"
_SHARE = "the expected share of false alarms among the significant results"
_UNOPPOSED = ", if the tests are independent or positively related"

RULES = {
    "holm": Rule(
        Method("Holm", "holm1979"), _ANY, lambda p, m: np.maximum.accumulate(p * _left(p, m))
    ),
    "bonferroni": Rule(Method("Bonferroni", "dunn1961"), _ANY, lambda p, m: p * m),
    "sidak": Rule(Method("Šidák", "sidak1967"), _ANY + _UNOPPOSED, _sidak),
    "holm-sidak": Rule(
        Method("Holm–Šidák", "holm1979", "sidak1967"),
        _ANY + _UNOPPOSED,
        lambda p, m: np.maximum.accumulate(_sidak(p, _left(p, m))),
    ),
    "hochberg": Rule(
        Method("Hochberg", "hochberg1988"),
        _ANY + _UNOPPOSED,
        lambda p, m: _step_up(p * _left(p, m)),
    ),
    "bh": Rule(
        Method("Benjamini–Hochberg", "benjamini1995"), _SHARE + _UNOPPOSED, _benjamini_hochberg
    ),
    "by": Rule(Method("Benjamini–Yekutieli", "benjamini2001"), _SHARE, _benjamini_yekutieli),
}


def adjust(p: Floats, rule: Rule, tests: int) -> Floats:
    """The adjusted values in the order given. Tests beyond those in `p` count as p = 1."""
    order, adjusted = np.argsort(p), np.empty_like(p)
    adjusted[order] = np.minimum(rule.apply(p[order], tests), 1)
    return adjusted
