"""An option, a role or a weight is used for what it is, or refused; and the words are true."""

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf
from nofluke.show.methods import paragraph

RNG = np.random.default_rng(0)
OLD = RNG.normal(5, 1, 60)
NEW = OLD + RNG.normal(0.1, 0.5, 60)


def folds(seed, **more):
    return pl.DataFrame({"fold": range(10), "acc": np.random.default_rng(seed).random(10), **more})


def seeds(without=()):
    rng = np.random.default_rng(1)
    return pl.DataFrame(
        {"model": model, "dataset": f"d{task}", "seed": seed, "acc": rng.random()}
        for model in "ab"
        for task in range(4)
        for seed in range(3)
        if (task, seed) not in without
    )


@pytest.mark.parametrize(
    ("column", "options"),
    [
        ({"weight": range(1, 11)}, {}),
        ({"cluster": [0, 1] * 5}, {}),
        ({}, {"paired": False}),
        ({}, {"metric": "median"}),
        ({}, {"metric": "std"}),
        ({}, {"method": "5x2cv", "test_share": 0.1}),
    ],
)
def test_scores_of_folds_refuse_what_they_cannot_use(column, options):
    old, new = folds(0, **column), folds(1, **column)
    with pytest.raises(nf.InputError) as refusal:
        nf.compare(old, new, **options)
    mended = options | refusal.value.hints[0].options
    assert nf.compare(old, new, **{k: v for k, v in mended.items() if v is not None}).design.folds


def test_a_fold_without_a_value_is_refused():
    with pytest.raises(nf.InputError, match="std is not defined on every fold"):
        nf.estimate(OLD[:6], fold=[0, 0, 0, 1, 1, 2], metric="std")
    with pytest.raises(nf.InputError, match="weight 0"):
        nf.estimate(OLD[:6], fold=[0, 0, 1, 1, 2, 2], weight=[1, 2, 1, 2, 0, 0])


def test_tasks_without_items_have_no_sizes():
    with pytest.raises(nf.InputError, match="no sizes"):
        nf.compare("a", "b", data=seeds(), task_weights="size")


def test_a_task_with_one_run_has_a_way_out():
    table = seeds(without=[(0, 1), (0, 2)])
    with pytest.raises(nf.InputError, match=r'"d0" has one run.*`cluster=`'):
        nf.compare("a", "b", data=table)
    assert nf.compare("a", "b", data=table, cluster="dataset").difference.df == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("more", [{"task": [0] * 5 + [1]}, {"weight": [1, 2, 3, 0, 0, 0]}])
def test_a_task_too_small_for_a_quantile_is_refused_at_once(more):
    options = {"task": [0, 0, 0, 1, 1, 1], "task_weights": "equal", "metric": "median"} | more
    with pytest.raises(nf.InputError, match='Task "1"'):
        nf.estimate(OLD[:6], **options)


def test_a_denominator_is_not_dropped():
    with pytest.raises(nf.InputError, match="denominator"):
        nf.estimate(NEW, denominator=OLD, metric="mean")


def test_resamples_that_are_not_drawn_are_named():
    def kinds(**options):
        return [note.kind for note in nf.compare(OLD, NEW, resamples=500, **options).notes]

    assert "analysis.no_draws" in kinds()
    assert "analysis.no_draws" not in kinds(method="bca")


def test_a_margin_of_nothing_is_the_same_in_any_spelling():
    plain = nf.compare(OLD, NEW, margin=0)
    assert nf.compare(OLD, NEW, margin="0%").difference == plain.difference


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("skewed", [False, True])
def test_items_without_weight_do_not_move_the_interval(skewed, clustered):
    rng = np.random.default_rng(2)
    old = np.full(80, 2.0)
    new = old + (rng.lognormal(size=80) - 1 if skewed else (np.arange(80) > 13) * rng.random(80))
    weight, cluster = np.r_[rng.uniform(1, 2, 20), np.zeros(60)], np.arange(80) // (1 + clustered)
    whole, part = (
        nf.compare(old[:n], new[:n], weight=weight[:n], cluster=cluster[:n]).difference
        for n in (80, 20)
    )
    # The effective sample size has a factor n / (n − 1).
    assert (whole.low, whole.high) == approx((part.low, part.high), abs=0.1 * part.se)


@pytest.mark.parametrize("metric", ["p90", "std"])
def test_scores_without_spread_keep_their_units(metric):
    old, new = np.zeros(40), np.full(40, 3.0)
    one, tiny = (nf.compare(old * unit, new * unit, metric=metric).difference for unit in (1, 1e-9))
    assert (tiny.low * 1e9, tiny.high * 1e9) == approx((one.low, one.high))


def test_an_unscored_item_gets_no_range_from_the_others():
    def log(scores):
        return pl.DataFrame({"id": range(60), "foo": scores})

    logs = log(OLD / 100), log(np.r_[np.nan, NEW[1:] / 50])
    assert nf.compare(*logs, missing="drop").notes[-1].kind == "analysis.unscored_anywhere"
    # The margin has a meaning without a direction.
    found = nf.compare(*logs, missing="drop", bounds=(0, 0.3), margin=0.01)
    assert found.verdict == "higher"
    assert found.notes[-1].facts["fragile"] is False


def test_one_item_with_all_the_weight_is_one_item():
    with pytest.raises(nf.InputError, match="on one item"):
        nf.estimate(OLD, weight=np.r_[1e6, np.ones(59)])


def test_a_leaderboard_checks_its_margin():
    with pytest.raises(nf.InputError, match="1pt"):
        nf.leaderboard({"a": OLD > 5, "b": NEW > 5, "c": NEW > 4}, margin=1)


def test_a_leaderboard_names_a_column_that_would_overturn_it():
    rng, group = np.random.default_rng(3), np.arange(400) // 50
    gains = {"a": 0, "b": np.where(group < 2, 2.0, -0.2), "c": -3}
    table = pl.concat(
        pl.DataFrame({"id": range(400), "score": gain + rng.normal(size=400)}).with_columns(
            model=pl.lit(name), batch=pl.Series([f"g{g}" for g in group])
        )
        for name, gain in gains.items()
    )
    board = nf.leaderboard(table)
    assert board.best_set == ("b",)
    assert {"column": "batch"} in [note.facts for note in board.notes]


def test_a_method_for_another_design_says_which():
    with pytest.raises(nf.InputError, match="is for cross-validation"):
        nf.compare(OLD, NEW, method="bayle")


def test_a_known_range_is_not_cut_to_the_scores_seen():
    half = pl.DataFrame({"id": range(12), "accuracy": [0.0] + [0.5] * 11})
    assert nf.estimate(half).design.bounds == (0, 1)
    assert nf.compare([0] * 10 + [0.5] * 90, [0] * 11 + [0.5] * 89, margin="1pt").margin == 0.01


@pytest.mark.parametrize(
    "options",
    [
        {"effect": 0.1, "correlation": 0.5},
        {"effect": 0.1, "correlation": 7, "repeats": 1},
        {"effect": 0.1, "method": "tango"},
        {"effect": "2pt"},
        {"margin": 0.1, "require": "equivalent", "alternative": "greater"},
        {"margin": 0.1, "lower_is_better": True, "alternative": "greater"},
    ],
)
def test_a_plan_refuses_what_it_cannot_use_or_compare_cannot_show(options):
    with pytest.raises(nf.InputError):
        nf.plan(sd=1, **options)


def test_no_items_are_promised_for_the_side_that_is_not_tested():
    assert nf.compare(OLD, NEW + 0.3, alternative="less").sensitivity.needed is None
    assert nf.compare(OLD, NEW - (NEW - OLD).mean() - 0.01, alternative="less").sensitivity.needed


def test_the_paragraph_names_what_was_done():
    assert "one-sided" in paragraph(nf.estimate([0, 1] * 20, alternative="greater"))
    assert "skew" not in paragraph(nf.compare(nf.Summary(5, 1, 30), nf.Summary(6, 2, 40)))
    assert "jackknife" not in paragraph(nf.compare(OLD, NEW, metric="iqm"))
    assert "most extreme kind" in paragraph(nf.compare(OLD, NEW, margin=0.2))
    assert "by mean rank" in paragraph(nf.leaderboard(seeds().filter(seed=0).drop("seed")))
