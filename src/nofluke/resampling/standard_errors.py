"""The standard error on each resample, which the studentized interval divides by."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.resampling.statistic import Statistic, Sums
from nofluke.resampling.units import Units

# The delta method needs the products of all pairs of terms.
_MOST_TERMS = 12
_MOST_PRODUCTS = 1 << 24
# A variance this small beside its parts is what rounding leaves of zero.
_NOISE = 1e-12


def with_errors(given: list[Statistic], effects: Sequence[Floats], units: Units) -> list[Statistic]:
    """Statistics of the units, with their standard errors among them.

    One statistic becomes (a, se of a), and two become (a, se of a, se of b − a, se of b, b), an
    order that a swap reverses. For sums of a few terms the error is the delta method's. Otherwise
    it is the spread, in the resample, of the jackknife `effects` that the items have in the data.
    """
    sums: list[Any] = [each for each in given if isinstance(each, Sums)]
    terms = sum(each.terms.shape[1] for each in sums)
    few = terms <= _MOST_TERMS and terms * terms * len(units.count) <= _MOST_PRODUCTS
    if len(sums) < len(given) or not few or units.strata[-1]:
        sums = [units.of(Sums.mean(own)) for own in effects]
    errors = [_delta([each], units.count) for each in sums]
    if len(given) == 1:
        return [*given, *errors]
    return [given[0], errors[0], _delta(sums, units.count), errors[1], given[1]]


def _delta(parts: Sequence[Sums], count: Ints) -> Statistic:
    """√(gᵀVg) for one statistic or the difference of two, with V the covariance of their sums."""
    columns = np.concatenate([part.columns for part in parts])
    means = (columns * count).sum(axis=1) / count.sum()
    columns = columns - means[:, None]
    steps = 1e-3 * np.sqrt((columns * columns * count).sum(axis=1))
    size, (first, second) = len(columns), np.triu_indices(len(columns))
    edges = np.cumsum([0, *(part.terms.shape[1] for part in parts)])

    def finish(sums: Floats, n: Floats) -> Floats:
        centred, n = sums[:, :size], n[:, None]
        totals = centred + n * means
        slopes = np.zeros_like(totals)
        for sign, part, start, end in zip((1, -1), parts, edges, edges[1:], strict=False):
            own = totals[:, start:end]
            for term in np.flatnonzero(steps[start:end]):
                step = steps[start + term] * (np.arange(end - start) == term)
                rise = part.finished(own + step, n[:, 0]) - part.finished(own - step, n[:, 0])
                slopes[:, start + term] = sign * np.nan_to_num(rise) / (2 * step[term])
        scale = slopes[:, first] * slopes[:, second] * np.where(first == second, 1, 2)
        raw = scale * sums[:, size:]
        # Sorted, the pieces add up to the same bits whichever model comes first.
        pieces = np.sort(raw - scale * (centred[:, first] * centred[:, second]) / n, axis=1)
        variance = pieces.sum(axis=1)
        error: Floats = np.sqrt(np.where(variance > _NOISE * abs(raw).max(axis=1), variance, 0))
        return error

    return Sums(np.concatenate([columns, columns[first] * columns[second]]).T, finish)
