"""Cross-validation, whose folds share training data and so are not independent."""

import math

import numpy as np

from nofluke.analysis.reduce import differences, item_scores, members
from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference.evidence import Evidence
from nofluke.inference.moments import mean_of
from nofluke.inference.study import Finding, Study
from nofluke.stats.cross_validation import corrected_t, five_by_two
from nofluke.stats.mean import scale_of

# More splits than this are nearly always repeats of fewer folds.
_MOST_PLAIN_FOLDS = 10


def infer(study: Study) -> Finding:
    scores = fold_scores(study)
    halves = study.options.method == "5x2cv"
    if halves and (len(scores) != 2 or len(scores[0]) != 10):
        raise InputError('`method="5x2cv"` compares two models on five repeats of two folds.')
    share, notes = (0.5, ()) if halves else test_share(study, len(scores[0]))
    means = [mean_of(x) for x in scores]
    scale = scale_of(means, study.metric.limits)._replace(binary=False)
    difference: Evidence | None = None
    if len(scores) == 2:
        d = differences(scores[0], scores[1], max(scale.high, -scale.low))
        difference = corrected_t(mean_of(d), share, scale.span, scale.difference_limits)
        if halves and math.isfinite(difference.df):
            difference = five_by_two(d, scale.difference_limits) or difference
    return Finding(
        models=tuple(corrected_t(mean, share, scale.span, scale.limits) for mean in means),
        difference=difference,
        reason=f"the {len(scores[0]):,} folds share training data (test share {share:.3g})",
        notes=notes,
        percent=scale.limits == (0, 1) and study.metric.scores is not None,
    )


def fold_scores(study: Study) -> list[Floats]:
    """Each model's score on each split."""
    first = study.samples[0].fold
    for sample in study.samples:
        if sample.fold is None or len(sample.fold) < 2:
            raise InputError(
                f"{study.place(sample)} has only one fold. Give all folds, or pass `fold=False` "
                "with per-item scores to treat it as one test set."
            )
        if first is None or list(sample.fold.names) != list(first.names):
            raise InputError("The models have different folds. Score them on the same splits.")
        if sample.cluster is not None and study.data.unit == "item":
            folds = np.unique(
                np.stack([sample.per_row(sample.cluster.codes), sample.fold.codes]), axis=1
            )
            if folds.shape[1] * sample.size > len(sample.cluster) * sample.rows * 1.001:
                raise InputError(
                    "Some clusters are split between folds, so training saw part of each test "
                    "cluster. Split by cluster, as GroupKFold does, and score the models again."
                )
    if study.data.unit == "fold" and study.data.paired:
        assert first is not None
        order = np.argsort(first.codes, kind="stable")
        if len(order) == len(first):
            return [x[order] for x in item_scores(study)]
    parts = [[s.take(rows) for rows in members(s.fold)] for s in study.samples if s.fold]
    folds_of_all = (study.with_samples(*fold) for fold in zip(*parts, strict=True))
    return list(np.array([[s.value() for s in fold.statistics()] for fold in folds_of_all]).T)


def test_share(study: Study, splits: int) -> tuple[float, tuple[str, ...]]:
    """The share of the data in one test fold, and a note if it had to be assumed."""
    known = study.options.test_share or study.data.test_share
    if known:
        return known, ()
    sample = study.samples[0]
    if study.data.unit == "item":
        share = sample.rows / splits / sample.size
        if share < 1:
            return share, ()
    elif splits <= _MOST_PLAIN_FOLDS:
        return 1 / splits, (
            f"The {splits} splits are taken to be one round of {splits}-fold cross-validation. "
            "If they are repeated or shuffled splits, give `test_share=`.",
        )
    raise InputError(
        f"The correction for {splits:,} overlapping splits needs the share of the data in each "
        "test fold, and the input does not tell it. "
        "For repeats of 10 folds, give `test_share=0.1`."
    )
