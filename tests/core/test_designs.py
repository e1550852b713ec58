"""Tasks, training runs, folds and plans."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013
from scipy import stats

import nofluke as nf


def test_a_regression_on_one_slice_shows():
    rng = np.random.default_rng(0)
    task = np.repeat([f"t{i:02}" for i in range(20)], 200)
    old = rng.random(4000) < 0.8
    new = rng.random(4000) < np.where(task == "t07", 0.5, 0.81)
    found = nf.compare(old, new, task=task)
    assert {row.name: row.verdict for row in found.tasks if row.p_value < 0.05} == {"t07": "worse"}
    alone = nf.compare(old[task == "t07"], new[task == "t07"])
    assert found.tasks[7].p_value == approx(1 - (1 - alone.p_value) ** 20, rel=1e-4)
    assert found.difference == nf.compare(old, new).difference
    assert 'worse on "t07"' in str(found).splitlines()[0] or found.verdict == "worse"


def test_runs_match_a_two_way_analysis_of_variance():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(80, 1)) + rng.normal(0, 0.5, 4) + rng.normal(size=(80, 4))
    residual = x - x.mean(0) - x.mean(1, keepdims=True) + x.mean()
    squares = 4 * x.mean(1).var(ddof=1), 80 * x.mean(0).var(ddof=1), (residual**2).sum() / (79 * 3)
    found = nf.estimate(x, run=[11, 12, 13, 14])
    assert found.se == approx(np.sqrt((squares[0] + squares[1] - squares[2]) / 320))
    assert found.runs.scores[0] == approx(x.mean(0))
    assert found.runs.seed_share + found.runs.item_share == approx(1)


def test_runs_from_a_seed_column_for_any_metric():
    from sklearn.metrics import f1_score

    rng = np.random.default_rng(2)
    truth = rng.random(200) < 0.3
    runs = {
        (m, s): truth ^ (rng.random(200) < e) for m, e in (("a", 0.3), ("b", 0.1)) for s in range(3)
    }
    table = pl.concat(
        pl.DataFrame({"model": m, "seed": s, "id": range(200), "truth": truth, "prediction": p})
        for (m, s), p in runs.items()
    )
    found = nf.compare("a", "b", data=table, metric="f1")
    assert found.new.value == approx(np.mean([f1_score(truth, runs["b", s]) for s in range(3)]))
    assert (found.verdict, found.runs.win_probability, found.new.n) == ("better", 1, 200)
    with pytest.raises(nf.InputError, match="only one run"):
        nf.compare("a", "b", data=table.filter(seed=0), run="seed")


def test_one_score_per_run_is_welch():
    old, new = [71.2, 70.4, 72.9, 71.7], [72.0, 73.8, 72.5, 74.1]
    found = nf.compare(old, new, run=[1, 2, 3, 4])
    assert found.p_value == approx(stats.ttest_ind(new, old, equal_var=False).pvalue)
    assert found.runs.win_probability == stats.mannwhitneyu(new, old).statistic / 16


def test_folds_use_the_corrected_t():
    old, new = np.random.default_rng(3).normal([[0.8], [0.82]], 0.02, (2, 30))
    found = nf.compare(old, new, fold=np.arange(30), test_share=0.1)
    t = (new - old).mean() / np.sqrt((new - old).var(ddof=1) * (1 / 30 + 1 / 9))
    assert found.p_value == approx(2 * stats.t.sf(t, 29))
    with pytest.raises(nf.InputError, match="test_share"):
        nf.compare(old, new, fold=np.arange(30))
    with pytest.raises(nf.InputError, match="not valid for cross-validation"):
        nf.compare(old, new, fold=np.arange(30), method="t")


def test_folds_of_items_derive_the_test_share():
    old, new = np.random.default_rng(4).random((2, 500)) < 0.8
    by_item = nf.compare(old, new, fold=np.arange(500) // 100)
    means = (x.reshape(5, 100).mean(1) for x in (old, new))
    assert by_item.p_value == approx(nf.compare(*means, fold=range(5), test_share=0.2).p_value)


def test_inconclusive_advice_is_the_plan():
    old, new = np.repeat([0, 1, 1], [30, 20, 450]), np.repeat([1, 0, 1], [30, 20, 450])
    found = nf.compare(old, new)
    assert found.sensitivity.needed == approx(nf.plan(effect=0.02, pilot=found).n, rel=0.02)
    assert found.sensitivity.detectable == approx(nf.plan(n=500, pilot=found).effect, rel=0.02)


def test_a_plan_says_what_helps_most():
    rng = np.random.default_rng(5)
    old, new = rng.normal(0, 0.3, (2, 1, 4)) + rng.normal(size=(2, 2000, 4))
    pilot = nf.compare(old, new, run=range(4))
    assert next(iter(nf.plan(n=2000, effect=0.3, pilot=pilot).doubling)) == "runs"
    with pytest.raises(nf.InputError, match="seeds alone"):
        nf.plan(effect=0.05, pilot=pilot)
    assert nf.plan(effect=0.05, pilot=pilot, runs=3000).power >= 0.8


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"effect": -0.02, "sd": 1, "alternative": "greater"}, "other sign"),
        ({"effect": 0, "sd": 1}, "no n can show"),
        ({"effect": 0.2, "disagreement": 0.1}, "too small"),
        ({"effect": 2, "baseline": 0.88, "paired": False}, "outside 0 to 1"),
        ({"effect": 0.02, "baseline": 0.88}, "paired=False"),
        ({"effect": 0.02}, "one source of noise"),
        ({"effect": 0.02, "n": 10, "power": 0.8, "sd": 1}, "Leave out one"),
        ({"n": 3, "disagreement": 0.5}, "Raise `n=`"),
        ({"effect": 0.1, "sd": 1, "repeats": 5}, "correlation"),
    ],
)
def test_impossible_plans(options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.plan(**options)
