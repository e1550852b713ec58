"""Searches and `cross_validate()`, against the splits that scikit-learn really makes."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as selection
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import nofluke as nf
from nofluke.data.load import load, load_many

X, Y = make_classification(120, random_state=0)
GROUPS = np.arange(120) % 20
TREES = [DecisionTreeClassifier(max_depth=depth, random_state=0) for depth in (1, 4)]


def search(cv):
    groups = GROUPS if "Group" in type(cv).__name__ else None
    return selection.GridSearchCV(TREES[0], {"max_depth": [1, 4]}, cv=cv).fit(X, Y, groups=groups)


def shuffled(**sizes):
    return selection.ShuffleSplit(4, random_state=0, **sizes)


@pytest.mark.parametrize(
    ("cv", "tested"),
    [
        (shuffled(test_size=0.2, train_size=0.2), None),
        (shuffled(test_size=0.25), None),
        (shuffled(train_size=0.75), None),
        (shuffled(), None),
        (shuffled(test_size=30, train_size=50), 30),
        (selection.GroupShuffleSplit(3, random_state=0), None),
        (selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), None),
        (selection.TimeSeriesSplit(5), None),
        (selection.PredefinedSplit(np.arange(120) % 3 - 1), 80),
        ([(np.arange(20), np.arange(20, 50)), (np.arange(60, 90), np.arange(40, 60))], 40),
    ],
)
def test_a_search_knows_its_test_share(cv, tested):
    groups = GROUPS if "Group" in type(cv).__name__ else None
    splits = cv if isinstance(cv, list) else cv.split(X, Y, groups)
    train, test = np.sum([[len(part) for part in split] for split in splits], axis=0)
    dataset = load_many(search(cv), roles={})
    assert (dataset.test_share, dataset.tested) == (pytest.approx(test / (test + train)), tested)


def test_a_search_whose_share_depends_on_the_number_of_items_asks_for_it():
    with pytest.raises(nf.InputError, match="test_share"):
        nf.leaderboard(found := search(shuffled(test_size=60)))
    assert len(nf.leaderboard(found, test_share=0.5).rows) == 2


def test_a_search_over_shuffled_splits_agrees_with_cross_compare():
    cv = shuffled(test_size=0.2, train_size=0.2)
    found = nf.compare("max_depth=1", "max_depth=4", data=search(cv))
    assert found.p_value == pytest.approx(nf.cross_compare(*TREES, X, Y, cv=cv).p_value)


@pytest.mark.parametrize("form", [dict, pd.DataFrame])
def test_cross_validate_gives_folds_of_the_test_score(form):
    old, new = (selection.cross_validate(t, X, Y, return_train_score=True) for t in TREES)
    expected = nf.compare(old["test_score"], new["test_score"], fold=True)
    found = nf.compare(form(old), form(new))
    assert (found.difference, found.p_value) == (expected.difference, expected.p_value)
    assert nf.estimate(form(old), fold=True).value == pytest.approx(old["test_score"].mean())
    assert len(nf.leaderboard({"a": form(old), "b": form(new)}).rows) == 2


def test_cross_validate_with_several_scorers_and_its_indices():
    cv, scoring = shuffled(test_size=0.2, train_size=0.6), ["neg_log_loss", "f1"]
    found = selection.cross_validate(
        TREES[0], X, Y, cv=cv, scoring=scoring, return_estimator=True, return_indices=True
    )
    for score, column in {
        None: "test_neg_log_loss",
        "f1": "test_f1",
        "fit_time": "fit_time",
    }.items():
        dataset = load({"x": found}, roles={"score": score})
        assert dataset.samples[0].values["score"].tolist() == found[column].tolist()
        assert (dataset.unit, dataset.lower_is_better) == ("fold", score == "fit_time")
    assert (dataset.test_share, dataset.tested) == (
        0.25,
        len({*np.ravel(found["indices"]["test"])}),
    )


@pytest.mark.parametrize("cv", [shuffled(test_size=30, train_size=50), 5])
def test_a_saved_search_keeps_its_test_share(tmp_path, cv):
    nf.read(fitted := search(cv)).write_csv(saved := tmp_path / "saved.csv")
    ours, theirs = (load_many(source, roles={}) for source in (saved, fitted))
    assert (ours.test_share, ours.tested) == (theirs.test_share, theirs.tested)


@pytest.mark.parametrize("role", ["cluster", "task", "weight", "item", "time"])
def test_a_role_that_folds_cannot_have_is_refused(role):
    with pytest.raises(nf.InputError, match=f"`{role}=` does not apply"):
        nf.estimate(selection.cross_validate(TREES[0], X, Y), **{role: "patient"})
    with pytest.raises(nf.InputError, match=f"`{role}=` does not apply"):
        nf.leaderboard(search(3), **{role: "patient"})


@pytest.mark.parametrize(("suffix", "save"), [("csv", "to_csv"), ("json", "to_json")])
def test_cross_validate_as_pandas_saves_it(tmp_path, suffix, save):
    found = selection.cross_validate(TREES[0], X, Y)
    getattr(pd.DataFrame(found), save)(path := tmp_path / f"folds.{suffix}")
    assert nf.estimate(path).value == pytest.approx(found["test_score"].mean())


def test_a_candidate_whose_parameter_is_none_is_named_for_it(tmp_path):
    found = selection.GridSearchCV(TREES[0], {"max_depth": [1, None]}).fit(X, Y)
    pd.DataFrame(found.cv_results_).to_csv(path := tmp_path / "search.csv")
    for source in (found, path):
        new = nf.compare("max_depth=1", "max_depth=None", data=source).new
        assert new.value == pytest.approx(found.cv_results_["mean_test_score"][1])
