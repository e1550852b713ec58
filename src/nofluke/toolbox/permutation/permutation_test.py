"""nf.permutation_test"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.analysis.designs import resampled
from nofluke.analysis.reduce import item_scores
from nofluke.inference.agreement import agreeing
from nofluke.inference.bootstrap import Replicates, percentile
from nofluke.inference.evidence import UNBOUNDED, Evidence
from nofluke.inference.study import Study, prepare
from nofluke.metrics.descriptive import either, is_of_two, of_values
from nofluke.options import Alternative, Missing, Options
from nofluke.resampling.engine import resample
from nofluke.resampling.function import Function, call, call_each
from nofluke.results.hypothesis import HypothesisTest
from nofluke.stats.mean import constant
from nofluke.toolbox.hypothesis import Claims, Question, alike
from nofluke.toolbox.permutation import exchange
from nofluke.toolbox.permutation.null_distribution import permutation_law

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nofluke.options import Seed

# The interval of a user's function is a by-product, and needs no more resamples than this.
_INTERVAL_RESAMPLES = 2000
# A standard error this much above the permutations' doubles the false alarms about a difference.
_UNEQUAL_SPREAD = 1.2


def permutation_test(
    a: Any,
    b: Any,
    *,
    paired: bool | None = None,
    statistic: str | Callable[..., Any] | None = None,
    alternative: Alternative = "two-sided",
    level: float = 0.95,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    missing: Missing | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    **roles: Any,
) -> HypothesisTest:
    """Test whether the labels `a` and `b` could be exchanged. The statistic is a − b.

    The test is exact when the relabellings are few enough to list. Outcomes that differ only by
    floating-point rounding are tied. With `cluster`, whole clusters are exchanged.

    Args:
        a: Per-item values or predictions, a table, a path or Counts. With `data`, the name of a
            column or of a model in it.
        b: The same for the second sample.
        paired: Whether they hold the same items. By default, two bare arrays do not.
        statistic: A name as in `bootstrap` or a function of one sample, whose difference is
            tested; or a function `f(a, b)`. By default the mean.
        alternative: The side or sides to test.
        level: The confidence level.
        data: A table or path that holds both samples.
        metric: Another name for `statistic`.
        positive: The positive label, for metrics that have one.
        missing: What to do with an item that has no score: "error", "drop" or "zero".
        resamples: The number of random relabellings, where there are too many to list.
        rng: Their seed, or a NumPy generator.
        executor: Runs them, in place of local threads. It changes no result.
        **roles: Which column is what, as in `compare`.
    """
    statistic, answers = either(statistic, metric), roles.get("truth") is not None
    joint = statistic if callable(statistic) and is_of_two(statistic) and not answers else None
    metric = of_values("mean" if joint else statistic, positive, answers)
    linked = data is not None or answers or any(role in roles for role in ("item", "cluster"))
    bare = not any(isinstance(x, str | PathLike) or hasattr(x, "columns") for x in (a, b))
    assumed = paired is None and bare and not linked
    paired = False if assumed else paired
    study = prepare({"a": a, "b": b}, data, roles, Options.among(locals()))
    study = resampled.of_items(study)
    first, second = study.samples
    question = Question(study.options, notes=[*study.data.notes], sources=study.data.sources)
    notes = question.notes
    if assumed and first.n == second.n:
        notes.append("The samples are taken to be separate. For pairs, pass `paired=True`.")

    null: float | None
    if joint is None:
        evidence = resampled.Usual(study.with_samples(second, first)).evidence[-1]
        found, null = _of_difference(study, evidence.value), 0.0
        claims = alike(study.metric.name, (first.name, second.name))
        if not study.data.paired:
            claims = claims._replace(null=_interchangeable(first.name, second.name).null)
    else:
        x, y = map(np.repeat, item_scores(study), map(exchange.counts, study.samples))
        balance = call(joint, x, y) + call_each(joint, [(y, x)])[0]
        found = exchange.of_function(study, joint)
        evidence = _of_function(study, joint, found.observed)
        # Only a statistic that a swap negates is known to be 0 under the null hypothesis.
        null = 0.0 if abs(balance) <= found.noise else None
        claims = _interchangeable(first.name, second.name)
    values, chances = found.outcomes
    if not (defined := np.isfinite(values)).all():
        notes.append(
            f"The statistic is undefined on {np.count_nonzero(~defined):,} of {len(values):,} "
            "relabellings. The test is among the others."
        )
        values, chances = values[defined], None if chances is None else chances[defined]
    p, distribution = permutation_law(
        found.observed, values, chances, found.noise, level, alternative
    )
    spread = np.sqrt(np.cov(values, aweights=chances, ddof=0))
    if not joint and first.n != second.n and evidence.se > _UNEQUAL_SPREAD * spread:
        notes.append(
            "The smaller sample varies more, which this test can take for a difference in "
            f"{study.metric.name}. `compare` allows for unequal spread."
        )
    direction = claims.greater if found.observed > 0 else claims.less
    pointed = p < 1 - level and alternative == "two-sided" and not joint
    seed = study.options.rng
    fields: dict[str, Any] = {
        "name": "statistic" if joint else f"{first.name} − {second.name}",
        "n": first.n if study.data.paired else first.n + second.n,
    }
    kind = "paired " * study.data.paired + "permutation test"
    kind += " by cluster" * (first.cluster is not None)
    return question.conclude(
        claims,
        distribution,
        found.observed,
        p,
        few="resamples" if chances is None else "distinct values",
        method=f"{kind} with {len(values):,} resamples" if chances is None else f"exact {kind}",
        finding=direction if pointed else None,
        null=null,
        symbol="statistic" if joint else "difference",
        estimate=evidence.estimate(level, **fields)
        if null is None
        else agreeing(evidence, null, p, level, alternative, **fields),
        rng=seed if chances is None and isinstance(seed, int) else None,
    )


def _of_difference(study: Study, difference: float) -> exchange.Exchange:
    """The larger score always goes first, so that swapping the samples mirrors the draws."""
    if difference < 0:
        return _of_difference(study.with_samples(*study.samples[::-1]), -difference).mirrored()
    if study.metric.scores and study.data.paired:
        return exchange.of_paired_means(study)
    if study.metric.scores and all(sample.cluster is None for sample in study.samples):
        return exchange.of_separate_means(study)
    return exchange.of_metric(study)


def _of_function(study: Study, function: Callable[..., Any], value: float) -> Evidence:
    """The percentile bootstrap of `function(a, b)`."""
    scores, count = item_scores(study), [exchange.counts(sample) for sample in study.samples]
    statistic, side = Function(function, scores), None
    if not study.data.paired:
        side = np.repeat([False, True], [len(x) for x in scores])
        statistic = Function(lambda x, s: function(x[~s], x[s]), [np.concatenate(scores), side])
    options = study.options
    options = replace(options, resamples=max(_INTERVAL_RESAMPLES, int(20 / (1 - options.level))))
    draws = resample(
        statistic,
        strata=side,
        count=count[0] if side is None else np.concatenate(count),
        resamples=options.resamples,
        rng=options.rng,
        executor=options.executor,
    ).draws[:, 0]
    evidence = percentile(Replicates(value, draws))
    if evidence.se > 1e-12 * abs(value) and resampled.usable(evidence, options):
        return evidence
    return constant(value, min(sample.n for sample in study.samples), 2 * abs(value), UNBOUNDED)


def _interchangeable(a: str, b: str) -> Claims:
    chance = "than exchanging the labels would make it"
    return Claims(
        f"{a} and {b} are interchangeable",
        f"{a} and {b} differ",
        f"the statistic is higher {chance}",
        f"the statistic is lower {chance}",
    )
