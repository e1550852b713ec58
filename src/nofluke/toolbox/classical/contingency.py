"""Pearson's chi-square for tables of counts, and its law when the counts are small."""

from collections.abc import Callable

import numpy as np

from nofluke.arrays import Array, Floats
from nofluke.inference.laws import Discrete, hypergeometric, tallied

# The most cells drawn at once.
_BATCH = 1_000_000


def pearson(observed: Array, expected: Floats, continuity: float = 0.0) -> Array:
    """Σ (observed − expected)² / expected over the last two axes."""
    gaps = np.maximum(np.abs(observed - expected) - continuity, 0)
    return np.asarray(np.sum(gaps * gaps / expected, axis=(-2, -1)))


def independent(table: Floats) -> Floats:
    """The counts expected from the margins."""
    return np.asarray(np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum())


def inflation(observed: Floats, expected: Floats) -> float:
    """The statistic's variance by the delta method, over the 4λ of a noncentral chi-square.

    It is well above 1 when the departure from the null lies in a rare category.
    """
    n, ratio = observed.sum(), observed / expected
    terms, slope = observed * ratio, 2 * ratio
    if len(observed) > 1:
        for axis in (0, 1):
            slope -= terms.sum(axis, keepdims=True) / observed.sum(axis, keepdims=True)
    slope -= (observed * slope).sum() / n
    statistic = terms.sum() - n
    return (
        float((observed * slope * slope).sum() / (4 * statistic)) if statistic > 1e-9 * n else 1.0
    )


def two_by_two_law(table: Floats, expected: Floats) -> Discrete:
    """The exact law of the statistic, given the margins."""
    corner = hypergeometric(int(table[0].sum()), int(table[:, 0].sum()), int(table.sum()))
    return tallied((corner.values - expected[0, 0]) ** 2 * np.sum(1 / expected), corner.weights)


def simulated_law(
    table: Floats, expected: Floats, resamples: int, rng: np.random.Generator
) -> Discrete:
    """The statistic on this table and on random ones with its total (one row) or its margins."""
    draw: Callable[[int], Array]
    # Sorted margins make the draws the same in any order of rows and columns.
    rows, columns = np.sort(expected.sum(axis=1)), np.sort(expected.sum(axis=0))
    if len(table) == 1:
        total, shares = round(rows[0]), columns / columns.sum()
        draw = lambda size: rng.multinomial(total, shares, (size, 1))  # noqa: E731
    else:
        from scipy.stats import random_table

        draw = random_table(np.rint(rows), np.rint(columns), seed=rng).rvs
    batch, centre = max(_BATCH // table.size, 1), np.outer(rows, columns) / rows.sum()
    sizes = (min(batch, resamples - start) for start in range(0, resamples, batch))
    draws = [pearson(draw(size), centre) for size in sizes]
    return tallied(np.append(np.concatenate(draws), pearson(table, expected)), label="simulated")
