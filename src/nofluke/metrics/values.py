"""Metrics of per-item values: scores, latencies, costs and log-likelihoods."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.metrics.binding import mean_metric, row_metric
from nofluke.metrics.metric import NONNEGATIVE, UNIT, Metric, Rows, require
from nofluke.resampling.rates import divide
from nofluke.resampling.statistic import Statistic, Sums

_SCORE = ("score",)
_FRACTION = ("score", "denominator")


def _keeping_sign(metric: Metric) -> Metric:
    """The metric, which cannot fall below 0 if no score does, nor pass 1 if scores are shares."""

    def adapt(models: Sequence[Rows]) -> Metric:
        if any(rows.values["score"].min() < 0 for rows in models):
            return metric
        shares = all((m.values["score"] <= m.values.get("denominator", 1)).all() for m in models)
        return replace(metric, limits=UNIT if shares else NONNEGATIVE)

    return replace(metric, adapt=adapt)


def quantile(name: str, q: float) -> Metric:
    """The value below which a share `q` of the scores lie, interpolated as NumPy does."""
    if not 0 < q < 1:
        raise InputError(
            f'`metric="{name}"` is no quantile: the share must lie strictly between 0 and 1, '
            'as in "p95" or "quantile(0.95)".'
        )

    def statistic(rows: Rows) -> Statistic:
        from nofluke.resampling.quantile import Quantile

        return Quantile(rows.values["score"], q)

    return _keeping_sign(row_metric(name, statistic, needs=_SCORE, quantile=q))


def _interquartile_mean(rows: Rows) -> Statistic:
    from nofluke.resampling.trimmed import TrimmedMean

    return TrimmedMean(rows.values["score"], 0.25)


def passes(name: str, k: int, *, every: bool) -> Metric:
    """The chance that one of `k` answers is right, or that `every` one is.

    It is estimated without bias from each item's answers, as in Chen et al. (2021).
    """
    if k < 1:
        raise InputError(f'`metric="{name}"` needs at least one answer, as in "pass@1".')

    def scores(rows: Rows) -> Floats:
        right = rows.values["score"]
        require((right == 0) | (right == 1), right, f"For {name} each score must be 0 or 1")
        item = np.arange(len(right)) if rows.item is None else rows.item
        tries = np.bincount(item)
        if tries.min() < k:
            raise InputError(
                f"{name} needs at least {k:,} answers for each item, but item number "
                f"{tries.argmin() + 1:,} has {tries.min():,}. Give the answers as columns of an "
                "array, or as rows that `item=` and `repeat=` tell apart."
            )
        alike = np.bincount(item, right if every else 1 - right)
        chance = np.ones(len(tries))
        for drawn in range(k):
            chance *= np.maximum(alike - drawn, 0) / (tries - drawn)
        return np.asarray((chance if every else 1 - chance)[item])

    return mean_metric(name, scores, needs=_SCORE, limits=UNIT, lower_is_better=False, percent=True)


def _of_ratio(name: str, outer: Callable[[Floats], Floats], logs: bool, **traits: Any) -> Metric:
    """A function of Σ score / Σ denominator. With `logs`, of log-likelihoods or losses."""

    def statistic(rows: Rows) -> Statistic:
        top = rows.values["score"]
        bottom = rows.values.get("denominator", np.ones(len(top)))
        require(bottom >= 0, bottom, "A denominator cannot be negative")
        if not bottom.any():
            raise InputError(f"{name} divides by the sum of `denominator=`, but that is 0.")
        if logs:
            top = -top if np.sign(top).sum() > 0 else top
            rule = f"{name} takes log-likelihoods, all at most 0, or losses, all at least 0"
            require(top <= 0, rows.values["score"], rule)
        terms = np.column_stack([top, bottom])
        ratio = Sums(terms, lambda sums, n: outer(divide(sums[..., 0], sums[..., 1])))
        if not math.isfinite(ratio.value()):
            raise InputError(
                f"{name} is too large to hold in a number. If each score is a sum over tokens, "
                "give their number with `denominator=`."
            )
        return ratio

    return row_metric(name, statistic, **traits)


METRICS = (
    mean_metric("mean", lambda rows: rows.values["score"], needs=_SCORE),
    quantile("median", 0.5),
    _keeping_sign(row_metric("iqm", _interquartile_mean, needs=_SCORE)),
    _keeping_sign(_of_ratio("ratio", lambda ratio: ratio, False, needs=_FRACTION)),
    _of_ratio(
        "perplexity",
        lambda mean: np.exp(-mean),
        True,
        needs=_SCORE,
        limits=(1.0, math.inf),
        lower_is_better=True,
    ),
    _of_ratio(
        "bits_per_byte",
        lambda mean: -mean / math.log(2),
        True,
        needs=_FRACTION,
        limits=NONNEGATIVE,
        lower_is_better=True,
    ),
)
