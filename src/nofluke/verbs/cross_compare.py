"""nf.cross_compare"""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from nofluke.arrays import Floats, Ints
from nofluke.data.dataset import Dataset, Groups, Sample
from nofluke.errors import InputError, check_choice, import_extra, quote
from nofluke.inference.study import Study
from nofluke.metrics.registry import named, resolve
from nofluke.options import Alternative, Options
from nofluke.resampling.chunks import fixed_seed
from nofluke.results.comparison import Comparison
from nofluke.verbs.conclusions import answer

if TYPE_CHECKING:
    from nofluke.options import Seed

Split = tuple[Ints, Ints]
FOLDS, REPEATS = 10, 3
_FIVE_BY_TWO = ("5x2cv", "5×2cv", "5x2")


def cross_compare(
    old: Any,
    new: Any,
    X: Any,
    y: Any = None,
    *,
    cv: Any = None,
    scoring: Any = None,
    groups: Any = None,
    n_jobs: int | None = None,
    method: str = "auto",
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    margin: float | str | None = None,
    rng: Seed = 0,
) -> Comparison:
    """Cross-validate two scikit-learn estimators on the same splits, and compare them.

    Folds share training data, so the test is Nadeau and Bengio's corrected t.

    Args:
        old: An estimator or pipeline. It is cloned, not fitted.
        new: The one to compare with it.
        X: The features.
        y: The targets.
        cv: A number of folds, a splitter or a list of splits, as in scikit-learn; or "5x2cv". By
            default three shuffled rounds of ten folds, stratified for classifiers.
        scoring: One scorer or its name, as in scikit-learn, where higher is always better.
        groups: A label per row. Rows with one label are never split between training and test.
        n_jobs: The number of fits to run at once. It changes no result.
        method: "5x2cv" runs Dietterich's test, on five shuffled rounds of two folds.
        level: The confidence level.
        alternative: "greater" or "less" tests that side of new − old only.
        margin: The largest difference that does not matter, in the score's units.
        rng: The seed of the shuffles, or a NumPy generator.
    """
    method = "5x2cv" if method in _FIVE_BY_TWO else method
    check_choice("method", method, ("auto", "5x2cv"))
    if isinstance(cv, str):
        check_choice("cv", cv, _FIVE_BY_TWO)
        cv, method = None, "5x2cv"
    options = Options.among(locals())
    if method == "5x2cv" and cv is not None:
        raise InputError('`method="5x2cv"` makes its own splits. Leave out `cv=`.')
    base = import_extra("sklearn.base", "sklearn", "Cross-validation")
    for role, model in (("old", old), ("new", new)):
        if not hasattr(model, "fit") or isinstance(model, type):
            raise InputError(
                f"The {role} model is {quote(model)}, not an estimator such as SVC(). "
                "For scores that you already have, use `compare` with `fold=`."
            )
    _check_scoring(old, new, scoring)
    classifies = base.is_classifier(old) or base.is_classifier(new)
    try:
        splits = _splits(X, y, groups, cv, options, classifies)
    except (ValueError, TypeError) as error:
        raise InputError(f"The data cannot be split. {error}") from error
    folds = Groups(np.arange(len(splits)), [f"{i:09}" for i in range(len(splits))])
    samples = tuple(
        Sample(
            name=name,
            values={"score": _scores(name, model, X, y, splits, scoring, n_jobs)},
            fold=folds,
        )
        for name, model in zip(_names(old, new), (old, new), strict=True)
    )
    tested, trained = (sum(len(split[part]) for split in splits) for part in (1, 0))
    share = tested / (tested + trained)
    data = Dataset(
        samples=samples,
        paired=True,
        unit="fold",
        lower_is_better=False,
        test_share=share,
        tested=len(np.unique(np.concatenate([test for _, test in splits]))),
    )
    own = "accuracy" if classifies else "r2" if base.is_regressor(old) else "score"
    name = own if scoring is None else scoring if isinstance(scoring, str) else "score"
    metric = replace(resolve("mean"), name=name)
    if known := named(name):
        metric = replace(metric, limits=known.limits, percent=known.percent)
    result: Comparison = answer(Study(data, metric, options))
    return replace(result, design=replace(result.design, percent=metric.percent))


def _check_scoring(old: Any, new: Any, scoring: Any) -> None:
    from sklearn.base import is_classifier
    from sklearn.metrics import get_scorer_names

    if isinstance(scoring, str):
        check_choice("scoring", scoring, get_scorer_names())
    elif scoring is None and is_classifier(old) != is_classifier(new):
        raise InputError(
            "Only one of the models is a classifier, so their own scores measure different things. "
            "Name one for both with `scoring=`."
        )
    elif scoring is not None and not callable(scoring):
        raise InputError("`scoring=` takes one name or scorer. Compare on one score at a time.")


def _names(old: Any, new: Any) -> list[str]:
    """The estimators' classes, or those of pipelines' last steps, if they tell the two apart."""
    names = [type(m.steps[-1][1] if hasattr(m, "steps") else m).__name__ for m in (old, new)]
    return names if names[0] != names[1] else ["old", "new"]


def _splits(
    X: Any, y: Any, groups: Any, cv: Any, options: Options, classifies: bool
) -> list[Split]:
    """The splits, drawn once, so that a splitter without a seed gives both models the same."""
    from sklearn import model_selection as selection
    from sklearn.utils.multiclass import type_of_target

    stratified = classifies and y is not None and type_of_target(y) in ("binary", "multiclass")
    plain = "KFold" if groups is None else "GroupKFold"
    kind = getattr(selection, f"Stratified{plain}" if stratified else plain)
    if cv is None:
        folds, repeats = (2, 5) if options.method == "5x2cv" else (FOLDS, REPEATS)
        for labels in (groups, y if stratified else None):
            if labels is not None:
                sizes = np.unique(labels, return_counts=True)[1]
                folds = max(min(folds, len(sizes) if labels is groups else sizes.min()), 2)
        seeds = np.random.default_rng(fixed_seed(options.rng)).integers(2**32, size=repeats)
        splitters = [kind(folds, shuffle=True, random_state=seed) for seed in seeds.tolist()]
    else:
        splitters = [kind(cv) if isinstance(cv, Integral) else selection.check_cv(cv)]
    splits = [split for splitter in splitters for split in splitter.split(X, y, groups)]
    # Splits that the user listed may be masks.
    splits = [
        tuple(np.flatnonzero(p) if p.dtype == bool else p for p in map(np.asarray, s))
        for s in splits
    ]
    if len(splits) < 2:
        raise InputError("One split says nothing about luck. Give a `cv=` with two or more.")
    if groups is not None:
        codes = np.unique(groups, return_inverse=True)[1]
        if any(np.isin(codes[test], codes[train]).any() for train, test in splits):
            raise InputError(
                "`cv=` puts rows of one group on both sides of a split. Give a number of folds, "
                "or a splitter that keeps groups whole, such as GroupKFold."
            )
    return splits


def _scores(
    name: str, model: Any, X: Any, y: Any, splits: list[Split], scoring: Any, n_jobs: int | None
) -> Floats:
    from sklearn.model_selection import cross_val_score

    try:
        found = cross_val_score(
            model, X, y, cv=splits, scoring=scoring, n_jobs=n_jobs, error_score="raise"
        )
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{quote(name)} could not be fitted or scored. {error}") from error
    scores = np.asarray(found, dtype=float)
    if not np.isfinite(scores).all():
        raise InputError(
            f"{quote(name)} has no score on split {np.argmin(np.isfinite(scores)) + 1}. Its test "
            "fold may be too small or hold one class only: give a `cv=` with fewer folds."
        )
    return scores
