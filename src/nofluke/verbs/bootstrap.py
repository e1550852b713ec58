"""nf.bootstrap"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nofluke.arrays import Ints
from nofluke.errors import InputError, check_choice
from nofluke.inference import resampled
from nofluke.inference.analysis import Finding
from nofluke.inference.bootstrap import Drawn, Replicates, bca, percentile, studentized
from nofluke.inference.evidence import Evidence, Student, Widest
from nofluke.inference.procedures import RESAMPLED
from nofluke.inference.study import Study, prepare
from nofluke.metrics.statistic_option import either, of_values
from nofluke.options import Alternative, Missing, Options
from nofluke.resampling.bootstrap import resample
from nofluke.results.estimate import Estimate
from nofluke.results.records import Method, Note
from nofluke.verbs.conclusions import to_estimate

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nofluke.options import Seed

# Resamples alone cover as they claim once so many units share the uncertainty, and while no more
# than this bias (BCa's z₀) needs correcting.
_ENOUGH_UNITS = 100
_MOST_BIAS = 0.25


def bootstrap(
    x: Any,
    statistic: str | Callable[..., Any] | None = None,
    *,
    method: str = "auto",
    strata: Any = None,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    missing: Missing | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    **roles: Any,
) -> Estimate:
    """Any statistic with a bootstrap interval. The result's `resamples` holds the draws.

    Args:
        x: Per-item values or predictions, a table, a path or Counts. With `data`, the name of a
            column or of a model in it. A function may take a tuple of arrays, which are paired.
        statistic: A metric's name, "std", "var", "cv", "skewness", "kurtosis", "iqr", "sum",
            or a function of the values (of truth and prediction, if there is a truth). By
            default the mean of the scores, or the accuracy of predictions.
        method: "percentile", "basic", "bca" or "studentized". The default picks among them, and
            widens the interval where a sample is too small or too tied for resamples alone.
        strata: Groups that keep their sizes in every resample: a column, or an array.
        data: A table or path that holds `x`.
        metric: Another name for `statistic`.
        positive: The positive label, for metrics that have one.
        level: The confidence level.
        alternative: "greater" or "less" gives a bound on one side only.
        missing: What to do with an item that has no score: "error", "drop" or "zero".
        resamples: The number of resamples.
        rng: Their seed, or a NumPy generator.
        executor: Runs the resamples, in place of local threads. It changes no result.
        **roles: Which column is what, as in `compare`. With `cluster`, clusters are drawn whole.
    """
    if isinstance(method, str):
        method = method.lower()
    check_choice("method", method, ("auto", *RESAMPLED))
    chosen = either(statistic, metric)
    if isinstance(x, tuple) and x and all(np.ndim(part) == 1 for part in x):
        x, chosen = _paired(x, chosen)
    metric = of_values(chosen, positive, answers=roles.get("truth") is not None)
    options = Options.among(locals())
    study, codes = _stratified(x, data, roles, strata, options)
    finding = _auto(study, codes) if method == "auto" else resampled.infer(study, codes)
    return to_estimate(study, finding)


def _paired(arrays: tuple[Any, ...], statistic: Any) -> tuple[Any, Any]:
    """A tuple of arrays, as SciPy takes its samples, must not pass for a few items with repeats."""
    if len(arrays) == 1:
        return arrays[0], statistic
    if not callable(statistic) or len({len(array) for array in arrays}) > 1:
        raise InputError(
            "A tuple of arrays needs a function that takes them all, and they must be equally "
            "long. For predictions give `truth=`; for two models use `compare`."
        )

    def function(rows: Any) -> Any:
        return statistic(*rows.T)

    function.__name__ = getattr(statistic, "__name__", "<lambda>")
    return np.column_stack(arrays), function


def _stratified(
    x: Any, data: Any, roles: Mapping[str, Any], strata: Any, options: Options
) -> tuple[Study, Ints | None]:
    """The study and each item's stratum. Strata are read as tasks are: a label for each item."""
    if strata is not None:
        roles = {**roles, "task": strata}
    try:
        study = prepare({"score": x}, data, roles, options)
    except InputError as error:
        message = str(error) if strata is None else str(error).replace("`task=", "`strata=")
        raise InputError(message) from error.__cause__
    (sample,) = study.samples
    stratified = strata is not None and sample.task is not None
    columns: Mapping[str, str] = {
        "strata" if role == "task" and stratified else role: column
        for role, column in study.data.roles.items()
    }
    study = resampled.of_items(replace(study, data=replace(study.data, roles=columns)))
    return study, sample.task.codes if sample.task and stratified else None


class _Choice(NamedTuple):
    """A bootstrap interval, and the one that it must be no narrower than unless it holds alone."""

    evidence: Drawn
    found: Replicates
    notes: tuple[str, ...]
    guard: Evidence | None


def _auto(study: Study, strata: Ints | None) -> Finding:
    """The bootstrap that suits the statistic, no narrower than the default where it is frail."""
    source = resampled.Source(study.statistics(), study.samples[0], strata)
    usual = resampled.Usual(study)
    choose = _corrected if study.metric.quantile is None else _of_quantile
    evidence, found, notes, guard = choose(study, source, usual)
    finding = Finding(
        models=(evidence,),
        reason=Note("reasons.many_carry" if strata is None else "reasons.strata"),
        notes=notes,
        resamples=(found.draws,),
    )
    if not resampled.usable(evidence, study.options):
        reason = Note("reasons.too_alike")
        return replace(usual.finding, reason=reason, notes=notes, resamples=finding.resamples)
    if guard is None:
        return finding
    widest = Widest(
        value=evidence.value,
        se=evidence.se,
        method=evidence.method.plus(
            f", no narrower than the {guard.method}", *guard.method.sources
        ),
        limits=evidence.limits,
        parts=(evidence, guard),
    )
    reason = Note("reasons.few_carry")
    return replace(finding, models=(widest,), reason=reason)


def _corrected(study: Study, source: resampled.Source, usual: resampled.Usual) -> _Choice:
    """BCa, or bootstrap-t for a small mean."""
    units, ([second], [fourth]) = source.units, (source.power_sums(2), source.power_sums(4))
    many = second * second > _ENOUGH_UNITS * fourth
    untied = source.sample.cluster is None and 2 * len(units.count) > units.n
    small_mean = study.metric.scores and untied and not many and source.strata is None
    drawn, notes = source.replicates("studentized" if small_mean else "bca", study.options)
    (found,) = resampled.settled(study, drawn, usual)
    df = max(units.n - int(units.strata[-1]) - 1, 1)
    widened = {"df": df, "expansion": math.sqrt(units.n / df)}
    evidence = studentized(found) if small_mean else bca(found, **widened)
    if many and abs(evidence.bias) < _MOST_BIAS:
        return _Choice(evidence, found, notes, None)
    # The default knows nothing of strata, so for untied scores it would undo all that they gain.
    if source.strata is not None and untied and evidence.se:
        se = evidence.se * evidence.expansion
        guard = Student(
            value=found.value,
            se=se,
            df=df,
            method=Method("t interval within strata", "student1908"),
        )
        return _Choice(evidence, found, notes, guard)
    return _Choice(evidence, found, notes, usual.evidence[0])


def _of_quantile(study: Study, source: resampled.Source, usual: resampled.Usual) -> _Choice:
    """The percentile interval: a quantile's jackknife is inconsistent, and its draws need none."""
    sample, options, q = source.sample, study.options, study.metric.quantile or 0.0
    drawn = resample(
        source.statistics,
        cluster=None if sample.cluster is None else sample.cluster.codes,
        strata=source.strata,
        count=sample.count,
        resamples=options.draws,
        rng=options.rng,
        executor=options.executor,
    )
    plain = Replicates(source.statistics[0].value(sample.count), drawn.draws[:, 0])
    (found,) = resampled.settled(study, [plain], usual)
    many = sample.cluster is None and sample.n * min(q, 1 - q) > _ENOUGH_UNITS
    return _Choice(
        percentile(found),
        found,
        drawn.notes,
        None if many or source.strata is not None else usual.evidence[0],
    )
