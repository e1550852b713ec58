"""Arrays, frames, roles and pairing."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nofluke as nf
from nofluke.data.load import load, load_many
from nofluke.metrics.registry import takes

ANSWERS = ("prediction", "truth")


def two(old, new, *, data=None, needs=None, metric=None, paired=None, missing=None, **roles):
    options = {"needs": needs, "metric": metric, "paired": paired, "missing": missing}
    return load({"old": old, "new": new}, data=data, roles=roles, **options)


def one(x, *, needs=None, metric=None, missing=None, **roles):
    return load({"x": x}, roles=roles, needs=needs, metric=metric, missing=missing, takes=takes)


def column(dataset, role="score"):
    return [sample.values[role].tolist() for sample in dataset.samples]


def labels(groups):
    return [groups.names[code] for code in groups.codes]


def table(ids, scores, **more):
    return pl.DataFrame({"id": list(ids), "score": scores, **more}, strict=False)


class Tensor:
    """What nofluke uses of a PyTorch tensor that needs a gradient."""

    def __init__(self, values, attached=True):
        self.values, self.attached = values, attached

    def detach(self):
        return Tensor(self.values, attached=False)

    def cpu(self):
        return self

    double = cpu

    def is_floating_point(self):
        return True

    def __array__(self, dtype=None, copy=None):
        assert not self.attached
        return np.array(self.values)


@pytest.mark.parametrize(
    "make",
    [list, tuple, iter, np.array, pd.Series, pl.Series, pa.array, Tensor]
    + [lambda x: [str(v) for v in x], lambda x: np.array(x, bool)[:, None]]
    + [lambda x, f=f: f({"correct": x}) for f in (dict, pd.DataFrame, pl.LazyFrame, pa.table)]
    + [lambda x: [{"score": v} for v in x], lambda x: pd.Series(x, dtype="Int64")],
)
def test_every_kind_of_input_pairs_by_position_and_says_so(make):
    dataset = two(make([1, 0, 1]), make([0, 0, 1]))
    assert column(dataset) == [[1, 0, 1], [0, 0, 1]]
    assert dataset.paired
    assert "by position" in dataset.notes[0]


def test_arrays_import_no_table_library():
    code = (
        "import sys; from nofluke.data.load import load;"
        "load({'a': [1, 0, 1], 'b': [[0, 1]] * 3}, roles={'cluster': list('aab')});"
        "load({'a': list('xy')}, roles={'truth': list('xx')});"
        "sys.exit('polars' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_counts_and_summaries_are_never_paired():
    dataset = two(nf.Counts(3, 10), nf.Summary(1, 2, 10))
    assert [sample.n for sample in dataset.samples] == [10, 10]
    assert not dataset.paired
    assert not two(nf.Counts(1, 2), [0, 1]).paired
    with pytest.raises(nf.InputError, match="paired=True"):
        two(nf.Counts(3, 10), nf.Counts(3, 10), paired=True)


@given(st.permutations(range(12)), st.sampled_from(["{}", "q{}", "00{}"]))
def test_ids_pair_in_any_order(order, form):
    ids = [form.format(i) for i in range(12)]
    dataset = two(table(ids, range(12)), table([ids[i] for i in order], order))
    assert column(dataset) == [[*range(12)]] * 2
    assert list(dataset.samples[1].ids) == ids


def test_ids_are_text():
    dataset = two(table(["7", "007", "+7"], [1, 2, 3]), table(["+7", "7", "007"], [3, 1, 2]))
    assert column(dataset) == [[1, 2, 3]] * 2
    assert column(two(table([1.0, 2.0], [1, 2]), table(["2", " 1"], [2, 1]))) == [[1, 2]] * 2


def test_a_meaningful_index_pairs_and_aligns():
    old, new = pd.Series([1, 2, 3], name="val_loss"), pd.Series([3, 1, 2], index=[2, 0, 1])
    dataset = two(old, new, cluster=pd.Series(list("bab"), index=[1, 0, 2]))
    assert column(dataset) == [[1, 2, 3]] * 2
    assert labels(dataset.samples[1].cluster) == list("abb")
    assert dataset.lower_is_better
    assert column(two(old.to_frame("score"), new.to_frame("score"))) == [[1, 2, 3]] * 2
    assert column(two(old, new, item=False))[1] == [3, 1, 2]
    assert column(two({"a": 1, "b": 2}, {"b": 2, "a": 1})) == [[1, 2]] * 2


def test_a_column_of_unusual_name_that_both_share_holds_the_ids():
    old = pl.DataFrame({"file": ["a.png", "b.png", "c.png"], "score": [1, 2, 3]})
    assert column(two(old, old.reverse())) == [[1, 2, 3]] * 2
    other = old.with_columns(file=pl.Series(["x", "y", "z"]))
    assert "by position" in two(old, other).notes[0]


def test_unmatched_items_need_a_choice():
    old, new = table("abc", [1, 1, 1]), table("cbd", [1, 0, 1])
    with pytest.raises(nf.InputError, match=r'(?s)"a".*missing="drop".*paired=False'):
        two(old, new)
    assert column(two(old, new, missing="drop")) == [[1, 1], [0, 1]]
    assert column(two(old, new, missing="zero")) == [[1, 1, 1, 0], [0, 0, 1, 1]]
    assert column(two(old, new, paired=False)) == [[1, 1, 1], [1, 0, 1]]


def test_a_blank_names_its_item_and_the_range():
    old, new = table("abcd", [1, None, 0, 1]), table("abcd", [1, 1, 1, 0])
    with pytest.raises(nf.InputError, match=r'item "b".*between 0.50 and 0.75'):
        two(old, new)
    assert column(two(old, new, missing="drop")) == [[1, 0, 1], [1, 1, 0]]
    assert column(two(old, new, missing="zero"))[0] == [1, 0, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "options", "message"),
    [
        ([1, 0], [1, 0, 1], {}, "paired=False"),
        ([1, 0], [1, 0, 1], {"missing": "drop"}, "cannot be paired"),
        ([1], [0], {}, "only one item"),
        ([], [], {}, "is empty"),
        (0.8, 0.9, {}, "not a sequence"),
        ([1, np.nan], [1, 0], {}, "position 1 has no score"),
        ([1, None], [1, 0], {}, "position 1 has no score"),
        (np.ma.array([1, 2], mask=[0, 1]), [1, 0], {}, "position 1 has no score"),
        ([1, np.inf], [1, 0], {}, "position 1.*infinite"),
        ([1, 1e200], [1, 0], {}, "position 1.*Rescale"),
        ([0, 1e-200], [1, 0], {}, "position 1.*Rescale"),
        ([1, "oops"], [1, 0], {}, 'position 1.*"oops"'),
        (np.ones((2, 2, 2)), [1, 0], {}, "3 dimensions"),
        ([1, 0], [1, 0], {"cluster": ["a", None]}, "position 1.*blank"),
        ([1, 0], [1, 0], {"cluster": [1, 2, 3]}, "has 3 entries"),
        ([1, 0], [1, 0], {"cluster": "user"}, "no table"),
        ([1, 0], [1, 0], {"needs": ANSWERS}, "`truth=`"),
        (table("aba", [1, 0, 1]), table("ab", [1, 0]), {}, 'row 3 .item "a".*duplicate of row 1'),
        (table("aba", [1, 0, 1]), [1, 0], {}, "duplicate"),
        (table("ab", [1, 0], acc=[1, 0]), table("ab", [1, 0]), {}, "could be the score"),
        (table("ab", [1, 0]), table("ab", [1, 0]), {"score": "scor"}, 'Did you mean "score"'),
        (table("ab", [1, 0], cluster=[1, 2]), table("ab", [1, 0], cluster=[2, 1]), {}, "cluster"),
        (table("ab", [1, 0], model=["x", "y"]), table("ab", [1, 0]), {}, "holds 2 models"),
        (table("ab", [1, 0], task=["x"] * 2), table("ab", [1, 0], task=["y"] * 2), {}, "tasks"),
        (table("aab", [1, 0, 1], seed=[1, 2, 1]), table("ab", [1, 0]), {}, "not in all 2 runs"),
    ],
)
def test_bad_input_names_its_cause(old, new, options, message):
    with pytest.raises(nf.InputError, match=message):
        two(old, new, **options)


def test_repeats():
    assert one([[1, 0], [1, 1], [0, 0]]).samples[0].item.tolist() == [0, 0, 1, 1, 2, 2]
    assert one([[1, 0, 1], [1]]).samples[0].item.tolist() == [0, 0, 0, 1]
    assert one(table("abab", [1, 0, 1, 1]), repeat="rows").samples[0].n == 2
    dataset = two(table("abab", [1, 2, 3, 4], epoch=[1, 1, 2, 2]), table("ba", [2, 1]))
    assert dataset.samples[0].item.tolist() == [0, 1, 0, 1]
    assert column(dataset)[1] == [1, 2]


def test_ids_restart_in_each_task():
    old = table([0, 1, 0, 1], [1, 2, 3, 4], task=list("xxyy"))
    dataset = two(old, old.reverse())
    assert column(dataset) == [[1, 2, 3, 4]] * 2
    assert labels(dataset.samples[1].task) == list("xxyy")


def test_runs_folds_and_tasks_as_units():
    runs = two([0.1, 0.2, 0.3], [0.2, 0.4], run=True)
    assert (runs.unit, runs.paired) == ("run", False)
    folds = two([0.1, 0.2], [0.3, 0.4], fold=[1, 0])
    assert (folds.unit, folds.paired) == ("fold", True)
    assert two([0.1, 0.2], [0.3, 0.4], task=["a", "b"]).unit == "task"
    assert two([1, 0, 1, 1], [1, 1, 0, 1], fold=[0, 0, 1, 1]).unit == "item"
    grid = one(np.eye(3, 2), run=[7, 9])
    assert (grid.unit, labels(grid.samples[0].run)) == ("item", ["7", "9"] * 3)
    repeated = one({"fold": [0, 1, 2] * 2, "repeat": [0] * 3 + [1] * 3, "score": np.arange(6) / 9})
    assert (repeated.unit, len(repeated.samples[0].fold), repeated.test_share) == ("fold", 6, 1 / 3)


def test_names_that_do_not_fit_are_not_roles():
    sample = one(table("abc", [1, 0, 1], seed=[5, 6, 7], repo=list("xxy"))).samples[0]
    assert sample.run is None
    assert sample.cluster is None
    assert one({"task": list("abc"), "passed": [1, 0, 1]}).unit == "item"
    for off in (False, "none"):
        assert one(table("abc", [1, 0, 1], task=list("xxy")), task=off).samples[0].task is None


def test_labels_have_one_type():
    dataset = two(["1", "0", "2"], [1.0, 0.0, 0.0], truth=[1, 0, 2])
    assert {s.values[r].dtype.kind for s in dataset.samples for r in ANSWERS} == {"i"}
    assert column(one(["1.0", "n/a"], truth=[1, 2]), "truth") == [["1", "2"]]
    assert column(one(["1.0", "n/a"], truth=[1, 2]), "prediction") == [["1", "n/a"]]
    assert column(one(["True", "false"], truth=[True, True]), "prediction") == [[1, 0]]
    assert column(one([0.2, 1.0], truth=["a", "b"]), "prediction") == [[0.2, 1.0]]
    assert column(one(["007", "7"], truth=["7", "7"]), "prediction") == [["007", "7"]]
    assert '"Cat" and "cat"' in one(["Cat", "dog"], truth=["cat", "dog"]).notes[0]


def test_predictions_and_truth_in_tables():
    old = pl.DataFrame({"id": [1, 2], "label": [0, 1], "pred": [1, 1], "prob": [0.6, 0.9]})
    assert column(one(old), "prediction") == [[1, 1]]
    assert column(one(old, needs=ANSWERS, metric="roc_auc"), "prediction") == [[0.6, 0.9]]
    with pytest.raises(nf.InputError, match=r'truth differs.*item "2"'):
        two(old, old.with_columns(label=0))
    truth = pl.DataFrame({"id": [2, 3, 1], "label": [1, 1, 0]})
    assert column(one(old.drop("label"), truth=truth), "truth") == [[0, 1]]


def test_text_stays_text(tmp_path):
    for name, text in {
        "hyp.en": 'a, "b\n\n1.0\n',
        "a.en": "x\ny\n1\n",
        "b.en": "p\nq\nr\n",
    }.items():
        (tmp_path / name).write_text(text)
    references = [str(tmp_path / "a.en"), str(tmp_path / "b.en")]
    dataset = one(tmp_path / "hyp.en", needs=ANSWERS, metric="bleu", truth=references)
    assert column(dataset, "prediction") == [['a, "b', "", "1.0"]]
    assert column(dataset, "truth") == [[["x", "p"], ["y", "q"], ["1", "r"]]]
    with pytest.raises(nf.InputError, match="has 2 items, but `truth=` has 3"):
        one(["a", "b"], needs=ANSWERS, metric="bleu", truth=references[:1])


def test_each_model_can_have_its_own_role():
    dataset = two([1, 0, 1], [1, 1, 0], human=([1, None, 0], [0, None, 1]))
    assert [own[0] for own in column(dataset, "human")] == [1, 0]


def test_wide_and_long_tables():
    wide = pl.DataFrame({"id": list("abc"), "org/gpt-4o": [1, 0, 1], "org/gpt-4.1": [0, 0, 1]})
    long = wide.unpivot(index="id", variable_name="model", value_name="score").sort("id")
    expected = [[1, 0, 1], [0, 0, 1]]
    assert column(two(*wide.columns[1:], data=wide)) == expected
    assert column(two("gpt-4o", "GPT-4.1", data=long)) == expected
    for source in (wide, long, long.to_pandas(), wide.drop("id").to_dict()):
        dataset = load_many(source, roles={})
        assert [sample.name for sample in dataset.samples] == wide.columns[1:]
        assert column(dataset) == expected
    with pytest.raises(nf.InputError, match=r'no model "gpt-4".*Did you mean'):
        two("gpt-4", "gpt-4o", data=long)


def test_files_are_named_by_what_tells_them_apart(tmp_path):
    for name in ("a/x.csv", "a/y.csv", "b/x.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        table("ab", [1, 0]).write_csv(tmp_path / name)

    def names(dataset):
        return [sample.name for sample in dataset.samples]

    assert names(two(tmp_path / "a/x.csv", tmp_path / "a/y.csv")) == ["x", "y"]
    assert names(two(tmp_path / "a/x.csv", tmp_path / "b/x.csv")) == ["a", "b"]
    assert names(two(tmp_path / "a/x.csv", tmp_path / "a/x.csv")) == ["old", "new"]
    assert names(load_many(tmp_path / "a", roles={})) == ["x", "y"]


def test_a_fitted_search_and_its_saved_results(tmp_path):
    from sklearn.datasets import load_iris
    from sklearn.model_selection import GridSearchCV, RepeatedKFold
    from sklearn.tree import DecisionTreeClassifier

    cv = RepeatedKFold(n_splits=4, n_repeats=2, random_state=0)
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), {"max_depth": [1, 3]}, cv=cv)
    results = search.fit(*load_iris(return_X_y=True)).cv_results_
    pd.DataFrame(results).to_csv(tmp_path / "cv.csv")
    for source in (search, results, pd.DataFrame(results), tmp_path / "cv.csv"):
        dataset = load_many(source, roles={})
        assert [sample.name for sample in dataset.samples] == ["max_depth=1", "max_depth=3"]
        assert np.mean(column(dataset), axis=1) == pytest.approx(results["mean_test_score"])
        assert (dataset.unit, dataset.paired) == ("fold", True)
    assert load_many(search, roles={}).test_share == 0.25


def test_human_labels_belong_to_one_model():
    wide = pl.DataFrame({"a": [1, 0], "b": [1, 1], "a_human": [1, 1], "b_human": [0, 0]})
    assert column(two("a", "b", data=wide), "human") == [[1, 1], [0, 0]]
    for human in (("b_human", "a_human"), "b_human,a_human", {"b": "a_human", "a": "b_human"}):
        assert column(two("a", "b", data=wide, human=human), "human") == [[0, 0], [1, 1]]
    with pytest.raises(nf.InputError, match="an array for each"):
        two([1, 0, 1], [1, 1, 0], human=[1, None, 0])
