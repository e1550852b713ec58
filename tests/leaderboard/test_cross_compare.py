import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import model_selection as selection
from sklearn.datasets import make_moons
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import nofluke as nf

X, Y = make_moons(noise=0.352, random_state=1, n_samples=100)
CV = selection.RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
BAYES, TREE = GaussianNB(), DecisionTreeClassifier(random_state=0)


def test_the_example_of_scikit_learn():
    models = SVC(kernel="linear", random_state=0), SVC(kernel="rbf", random_state=0)
    found = nf.cross_compare(*models, X, Y, cv=CV, scoring="roc_auc", alternative="greater")
    assert found.difference.value / found.difference.se == pytest.approx(0.75031, abs=1e-5)
    assert found.p_value == pytest.approx(0.22742, abs=1e-5)
    assert found.verdict == "inconclusive"


def test_a_fitted_search(cli, tmp_path):
    grid = [{"kernel": ["linear", "rbf"]}, {"kernel": ["poly"], "degree": [2]}]
    search = selection.GridSearchCV(SVC(random_state=0), grid, scoring="roc_auc", cv=CV).fit(X, Y)
    board = nf.leaderboard(search)
    rbf, linear, _ = (row.name for row in board.rows)
    assert board.best_set == (rbf, linear) == ("kernel=rbf", "kernel=linear")
    assert board.rows[0].estimate.value == pytest.approx(search.best_score_)
    # It is the last step of the step-down, so its p-value is that of the example, on both sides.
    assert board.pair(linear, rbf).p_value == pytest.approx(2 * 0.22742, abs=2e-5)
    assert nf.leaderboard(search.cv_results_, test_share=0.1).rows == board.rows
    with pytest.raises(nf.InputError, match="test_share"):
        nf.leaderboard(search.cv_results_)
    pd.DataFrame(search.cv_results_).to_csv(path := tmp_path / "search.csv")
    pair = cli("leaderboard", path, "--test-share", 0.1, "--pair", linear, rbf, "--json").json
    assert pair["p_value"] == pytest.approx(2 * 0.22742, abs=2e-5)


def test_a_number_of_folds_means_what_it_does_in_scikit_learn():
    d = np.subtract(*(selection.cross_val_score(m, X, Y, cv=5) for m in (TREE, BAYES)))
    t = d.mean() / np.sqrt(d.var(ddof=1) * (1 / 5 + 1 / 4))
    found = nf.cross_compare(BAYES, TREE, X, Y, cv=5)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 4))
    assert found == nf.cross_compare(BAYES, TREE, X, Y, cv=selection.StratifiedKFold(5).split(X, Y))
    assert (found.old.name, found.design.metric) == ("GaussianNB", "accuracy")
    assert not hasattr(TREE, "tree_")


def test_both_models_get_the_same_splits_from_an_unseeded_splitter():
    found = nf.cross_compare(TREE, TREE, X, Y, cv=selection.ShuffleSplit(6, test_size=0.3))
    assert (found.difference.value, found.p_value) == (0, 1)
    assert found.difference.low < 0 < found.difference.high


def test_five_by_two():
    scores = []

    def recorded(model, x, y):
        scores.append(model.score(x, y))
        return scores[-1]

    found = nf.cross_compare(BAYES, TREE, X, Y, method="5x2cv", scoring=recorded)
    d = np.subtract(scores[10:], scores[:10]).reshape(5, 2)
    t = d[0, 0] / np.sqrt(((d - d.mean(axis=1, keepdims=True)) ** 2).sum() / 5)
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 5))
    assert nf.cross_compare(BAYES, TREE, X, Y, cv="5×2cv").p_value == found.p_value


def test_groups_stay_whole():
    # Each group has a random label, which a tree can only learn by having seen the group.
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 5)
    x, y = rng.normal(size=(40, 3))[groups], (rng.random(40) < 0.5)[groups]
    assert nf.cross_compare(BAYES, TREE, x, y).new.value > 0.99
    for cv in (None, 4, "5x2cv"):
        assert nf.cross_compare(BAYES, TREE, x, y, groups=groups, cv=cv).new.value < 0.75
    with pytest.raises(nf.InputError, match="both sides"):
        nf.cross_compare(
            BAYES, TREE, x, y, groups=groups, cv=[(np.arange(9), np.arange(9, 30))] * 2
        )


def test_jobs_change_nothing():
    from joblib import parallel_config

    with parallel_config("threading"):
        shared = nf.cross_compare(BAYES, TREE, X, Y, cv=4, n_jobs=2)
    assert shared == nf.cross_compare(BAYES, TREE, X, Y, cv=4)


@pytest.mark.parametrize(
    ("new", "options", "words"),
    [
        ([1, 0], {}, "not an estimator"),
        (SVC, {}, "not an estimator"),
        (LinearRegression(), {}, "Only one"),
        (LogisticRegression(C=-1), {"cv": 2}, "could not be fitted"),
        (TREE, {"scoring": "acuracy"}, 'mean "accuracy"'),
        (TREE, {"scoring": ["f1", "accuracy"]}, "one name"),
        (TREE, {"cv": 1}, "cannot be split"),
        (TREE, {"cv": selection.ShuffleSplit(1)}, "One split"),
        (TREE, {"cv": 5, "method": "5x2cv"}, "its own splits"),
        (TREE, {"cv": 2, "scoring": lambda *_: np.nan}, "no score on split 1"),
    ],
)
def test_bad_input(new, options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.cross_compare(BAYES, new, X, Y, **options)
