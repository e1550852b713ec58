"""nf.leaderboard"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.analysis.conclude import answer, describe, direction_note, to_estimate
from nofluke.analysis.designs import infer
from nofluke.analysis.leaderboard.joint import joint
from nofluke.analysis.leaderboard.pairs import SIDE_SHARE, Pairs, decide
from nofluke.analysis.unscored import guard
from nofluke.arrays import Floats
from nofluke.data.dataset import Sample
from nofluke.data.load import load_many
from nofluke.errors import InputError, quote
from nofluke.inference.ranking.max_t import Errors
from nofluke.inference.ranking.winner import picked
from nofluke.inference.study import Finding, Study, prepare
from nofluke.options import Alternative, Missing, Options, TaskWeights
from nofluke.resampling.chunks import fixed_seed
from nofluke.resampling.progress import tracked
from nofluke.results.estimate import Estimate
from nofluke.results.leaderboard import Friedman, Leaderboard, Row, position

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from nofluke.options import Seed

MOST_MODELS = 2000
# The most models × tasks for which the rows list their tasks.
_MOST_CELLS = 5000
# Below this, the critical value of t for many pairs is several times the usual one.
_FEW_DF = 5


def leaderboard(
    models: Any = None,
    *,
    baseline: Any = None,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    paired: bool | None = None,
    margin: float | None = None,
    lower_is_better: bool | None = None,
    missing: Missing | None = None,
    method: str = "auto",
    sigma: float | None = None,
    task_weights: TaskWeights = "size",
    test_share: float | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    sequential: bool = False,
    bounds: tuple[float, float] | None = None,
    **roles: Any,
) -> Leaderboard:
    """Rank many models, and say how much of their order is more than luck.

    The other options and the roles mean what they do in `compare`.

    Args:
        models: A dict of name to input, a list of inputs, a long or wide table, a file, a folder,
            or a fitted scikit-learn search or its `cv_results_`. With `data`, names in it.
        baseline: The name of a model to compare each of the others with. That is a smaller family
            than all pairs, so it shows smaller gaps.
        alternative: With a baseline, "greater" or "less" tests that side of model − baseline only.
    """
    options = Options.among(locals())
    if alternative != "two-sided" and baseline is None:
        raise InputError(
            f'`alternative="{alternative}"` needs `baseline=`: among all pairs, no side is special.'
        )
    if method == "5x2cv":
        raise InputError(
            '`method="5x2cv"` gives no scores to rank by. Use `compare` for two models.'
        )
    options = replace(options, rng=fixed_seed(options.rng))
    study = prepare(models, data, roles, options, load_many)
    if len(study.samples) == 1:
        raise InputError(
            f"There is only one model, {study.place(study.samples[0])}. Give two or more, name the "
            "column that tells them apart with `model=`, or use `estimate` for one."
        )
    if len(study.samples) > MOST_MODELS:
        raise InputError(
            f"There are {len(study.samples):,} models, and the limit is {MOST_MODELS:,}. "
            "Check that `model=` names the right column, or give fewer."
        )
    if baseline is not None:
        position(baseline, [sample.name for sample in study.samples])
    result: Leaderboard = guard(study, partial(_board, baseline=baseline))
    return result


def _board(study: Study, baseline: Any) -> Leaderboard:
    options, sign = study.options, -1 if study.lower_is_better else 1
    estimates = _estimates(study)
    gains = sign * np.array([estimate.value for estimate in estimates])
    mean_ranks, friedman = _across_datasets(study, sign)
    standing = gains if mean_ranks is None else -mean_ranks
    # From here on the models are in the board's order, so the order they came in changes nothing.
    order = sorted(range(len(gains)), key=lambda i: (-standing[i], -gains[i], estimates[i].name))
    study = study.with_samples(*(_own_copy(study.samples[i]) for i in order))
    estimates, gains, standing = [estimates[i] for i in order], gains[order], standing[order]
    names = [estimate.name for estimate in estimates]
    base = None if baseline is None else position(baseline, names)

    found = joint(study, estimates)
    errors = Errors(found.covariance, found.df, options.resamples, fixed_seed(options.rng))
    pairs = decide(study, sign * gains, found, errors, base, friedman.p_value if friedman else 0)
    beats = (pairs.p_values < 1 - options.level) & (pairs.above if sign > 0 else pairs.above.T)
    places = 1 + np.sum(standing > (standing + 1e-14 * np.abs(standing))[:, None], axis=1)
    # A rank test can go against the order; an interval then still holds the row's own place.
    lows = np.minimum(1 + beats.sum(axis=0), places)
    highs = np.maximum(len(names) - beats.sum(axis=1), places)
    rows = tuple(
        Row(
            name=names[i],
            estimate=replace(estimates[i], design=None, notes=()),
            rank=int(places[i]),
            rank_low=int(lows[i]),
            rank_high=int(highs[i]),
            mean_rank=None if mean_ranks is None else float(-standing[i]),
        )
        for i in range(len(names))
    )
    contenders = np.flatnonzero(lows == 1)
    alone = _finding(study, study.samples[0], estimates).models[0]
    evidence = picked(
        alone, gains, contenders, errors, sign, found.df + 1 if found.df else estimates[0].n
    )
    winner = evidence.estimate(options.level, name=names[0], n=estimates[0].n)
    others = [i for i in range(len(names)) if i != base]
    return Leaderboard(
        rows=rows,
        best_set=tuple(names[i] for i in contenders),
        winner=replace(winner, value=min(max(winner.value, winner.low), winner.high)),
        level=options.level,
        beats=beats,
        p_values=pairs.p_values,
        baseline=None if base is None else names[base],
        against_baseline=() if base is None else tuple(pairs(base, i) for i in others),
        friedman=friedman,
        compare_rows=pairs,
        **_account(pairs, estimates, errors),
    )


def _own_copy(sample: Sample) -> Sample:
    """Pairs are built later, when the user may have changed the arrays that were passed."""
    return replace(sample, values={role: x.copy() for role, x in sample.values.items()})


def _alone(study: Study, sample: Sample) -> Study:
    method = "auto" if study.options.method in ("tango", "mid-p") else study.options.method
    options = replace(study.options, alternative="two-sided", method=method)
    # One score per fold is already in the order of the folds, which "paired" tells that design.
    data = replace(
        study.data, samples=(sample,), paired=study.data.paired and study.data.unit == "fold"
    )
    return replace(study, data=data, options=options)


def _estimates(study: Study) -> list[Estimate]:
    """What `estimate` says of each model."""
    studies = [_alone(study, sample) for sample in study.samples]
    cells = len(studies) * len(study.samples[0].task or ())
    brief = cells > _MOST_CELLS or study.has_one_score_per_task
    each = tracked(studies, len(studies), "Scoring models")
    found: list[Estimate] = [to_estimate(one, infer(one)) if brief else answer(one) for one in each]
    for i, one in enumerate(studies):
        if not found[i].se:
            scaled = to_estimate(one, _finding(study, study.samples[i], found))
            found[i] = replace(scaled, tasks=found[i].tasks)
    return found


def _finding(study: Study, sample: Sample, estimates: Sequence[Estimate]) -> Finding:
    """The finding on one model. If its scores never vary, another model tells their scale."""
    finding = infer(_alone(study, sample))
    varied = max(range(len(estimates)), key=lambda i: (estimates[i].se, estimates[i].name))
    if finding.models[0].se or not estimates[varied].se:
        return finding
    beside = infer(study.with_samples(sample, study.samples[varied]))
    return replace(finding, models=beside.models[:1], percent=beside.percent)


def _across_datasets(study: Study, sign: int) -> tuple[Floats | None, Friedman | None]:
    """With one score per data set, the models' mean ranks and Friedman's test."""
    if not study.has_one_score_per_task:
        return None, None
    from nofluke.analysis.designs.datasets import dataset_scores
    from nofluke.inference.ranking.across_datasets import friedman, places

    placed = places(sign * dataset_scores(study))
    return placed.mean(axis=1), friedman(placed) if len(placed) > 2 else None


def _account(pairs: Pairs, estimates: Sequence[Estimate], errors: Errors) -> dict[str, Any]:
    """The method, design and notes of the board, told by the pair of its first and last rows."""
    study, family = pairs.study, pairs.families[0]
    ends = study.with_samples(study.samples[0], study.samples[-1])
    finding = infer(ends)
    assert finding.difference is not None
    percent = all(estimate.design and estimate.design.percent for estimate in estimates)
    design = replace(describe(ends, finding), percent=percent)
    if len(family.largest.draws):
        design = replace(design, resamples=len(family.largest.draws), rng=errors.seed)
    shared = [note for note in estimates[0].notes if all(note in e.notes for e in estimates)]
    notes = [*shared, *direction_note(study)]
    if len(pairs.families) > 1 and pairs.baseline is not None:
        notes.append(
            f"Pairs without {quote(study.samples[pairs.baseline].name)} get {SIDE_SHARE:.0%} of "
            "its error rate, so ranks are looser than they would be without `baseline=`."
        )
    if 0 < errors.df < _FEW_DF and family.largest.size > 3 and pairs.baseline is None:
        notes.append(
            f"With only {errors.df:.2g} degrees of freedom, {family.largest.size:,} comparisons "
            "can show only very large gaps. Rank fewer models, or name a `baseline=`."
        )
    how = f", {family.how}" if family.largest.size > 1 else ""
    return {"method": finding.difference.method + how, "design": design, "notes": tuple(notes)}
