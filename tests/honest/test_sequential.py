import math
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

import nofluke as nf
from nofluke.inference.sequential.betting import STAKES, WEIGHTS, Arm, log_wealth


def wealth(x, m):
    """The definition, score by score."""
    return WEIGHTS @ np.prod(1 - STAKES[:, None] + STAKES[:, None] * np.asarray(x) / m, axis=1)


def coins(n, old=0.7, new=0.85, seed=0):
    rng = np.random.default_rng(seed)
    return 1.0 * (rng.random(n) < old), 1.0 * (rng.random(n) < new)


def ends(estimate):
    return estimate.low, estimate.high


def test_bounds_are_where_the_wealth_is_forty():
    x = coins(120)[0]
    result = nf.estimate(x, sequential=True)
    assert wealth(x, result.low) == pytest.approx(40)
    assert wealth(1 - x, 1 - result.high) == pytest.approx(40)


def test_paired_p_value_is_two_over_the_wealth():
    old, new = coins(400)
    result = nf.compare(old, new, sequential=True)
    assert result.p_value == pytest.approx(2 / wealth((new - old + 1) / 2, 0.5))


def test_two_arms_take_the_least_wealth_over_their_common_mean():
    old, new = coins(400)[0], coins(150, new=0.95)[1]
    least = optimize.minimize_scalar(
        lambda m: math.log(wealth(new, m) * wealth(1 - old, 1 - m)), bounds=(0.6, 0.99)
    )
    result = nf.compare(old, new, paired=False, sequential=True)
    assert result.p_value == pytest.approx(2 * math.exp(-least.fun), rel=1e-5)


def test_the_grid_only_widens_and_barely():
    x = np.random.default_rng(1).beta(2, 5, 300)
    assert 39 < wealth(x, nf.estimate(x, sequential=True).low) - 1 < 40


@pytest.mark.parametrize("rate", [0.05, 0.5, 0.95])
def test_exact_chance_of_ever_crossing_is_within_the_level(rate):
    alive, crossed = np.ones(1), 0.0
    for n in range(1, 301):
        alive = np.append(alive * (1 - rate), 0) + np.append(0, alive * rate)
        wins = np.arange(n + 1.0)
        arm = Arm(np.array([0.0, 1.0]), np.column_stack([n - wins, wins]))
        over = log_wealth([arm], np.full(n + 1, rate))[0] > math.log(40)
        crossed += alive[over].sum()
        alive[over] = 0
    assert 0.002 < crossed <= 0.025


scores = st.lists(st.sampled_from([0, 0, 1, 1, 0.3, 0.77]), min_size=2, max_size=60)


@given(scores, scores, st.booleans(), st.sampled_from([0.5, 0.95, 0.9999]))
def test_agreement_mirror_and_order(old, new, paired, level):
    if paired:
        old, new = old[: len(new)], new[: len(old)]
    options = {"sequential": True, "paired": paired, "level": level}
    result = nf.compare(old, new, **options)
    gap = result.difference
    assert -1 <= gap.low <= gap.value <= gap.high <= 1
    assert gap.low < gap.high
    assert (result.p_value < 1 - level) == (result.verdict != "inconclusive")
    assert nf.compare(old[::-1], new[::-1], **options).difference == gap
    mirrored = nf.compare(new, old, **options).difference
    assert ends(mirrored) == pytest.approx((-gap.high, -gap.low), abs=1e-7)


def test_sorting_a_finished_file_cannot_make_a_verdict():
    old, new = coins(2000, 0.8, 0.8)
    order = np.argsort(old - new)
    plain, ranked = (nf.compare(old[i], new[i], sequential=True) for i in (slice(None), order))
    assert (ranked.difference, ranked.p_value) == (plain.difference, plain.p_value)
    assert ranked.verdict == "inconclusive"
    assert ranked.sequential.settled_after is None


@pytest.mark.parametrize(
    ("rates", "options", "verdict"),
    [
        ((0.7, 0.85), {}, "better"),
        ((0.7, 0.85), {"lower_is_better": True}, "worse"),
        ((0.85, 0.7), {"alternative": "less"}, "worse"),
        ((0.8, 0.8), {"margin": 0.08}, "equivalent"),
    ],
)
def test_settled_at_the_item_that_brought_the_verdict(rates, options, verdict):
    old, new = coins(3000, *rates)

    def after(n):
        return nf.compare(old[:n], new[:n], sequential=True, **options)

    n = after(3000).sequential.settled_after
    assert after(3000).verdict == after(n).verdict == verdict != after(n - 1).verdict
    assert f"Settled after {n:,} items" in str(after(3000))


@pytest.mark.parametrize("paired", [True, False])
def test_path_is_what_each_earlier_look_gave(paired):
    old, new = coins(600)
    result = pickle.loads(pickle.dumps(nf.compare(old, new, paired=paired, sequential=True)))
    path = result.sequential.path()
    for i in np.flatnonzero(paired | (path.n % 2 == 0))[[10, -10, -1]]:
        n = path.n[i] // (2 - paired)
        then = nf.compare(old[:n], new[:n], paired=paired, sequential=True).difference
        assert (path.low[i], path.high[i], path.value[i]) == pytest.approx(
            (*ends(then), then.value)
        )


def test_advice_allows_for_peeking():
    old, new = coins(500, 0.8, 0.85, seed=3)
    result = nf.compare(old, new, sequential=True)
    needed = result.sensitivity.needed
    assert result.noise is None
    rng = np.random.default_rng(0)
    draws = (rng.integers(500, size=needed) for _ in range(200))
    found = [nf.compare(old[i], new[i], sequential=True).verdict == "better" for i in draws]
    assert 0.72 < np.mean(found) < 0.88


def test_bounds_rescale_and_are_never_taken_from_the_data():
    x = np.random.default_rng(0).integers(1, 6, 200)
    with pytest.raises(nf.InputError, match="`bounds=`"):
        nf.estimate(x, sequential=True)
    unit = nf.estimate((x - 1) / 4, sequential=True)
    stars = nf.estimate(x, sequential=True, bounds=(1, 5))
    assert ends(stars) == pytest.approx((1 + 4 * unit.low, 1 + 4 * unit.high))
    assert any("from 0 to 1" in note for note in unit.notes)


@pytest.mark.parametrize("n", [10**4, 10**6, 10**7, 10**9])
def test_rare_events_are_told_apart_in_huge_arms(n):
    result = nf.compare(nf.Counts(100, n), nf.Counts(200, n), sequential=True)
    assert 20 < result.difference.low * n < result.difference.high * n < 185


def test_counts_equal_their_items():
    counted = nf.compare(nf.Counts(440, 500), nf.Counts(290, 300), sequential=True)
    listed = nf.compare(np.arange(500) < 440, np.arange(300) < 290, paired=False, sequential=True)
    assert counted.p_value == pytest.approx(listed.p_value)
    assert counted.sequential.path is None


X = np.arange(40) % 2


@pytest.mark.parametrize(
    ("x", "options", "words"),
    [
        (X, {"cluster": np.arange(40) // 4}, "clusters"),
        (X.reshape(10, 4), {}, "several answers"),
        (X.reshape(10, 4), {"run": np.arange(4)}, "training runs"),
        (X, {"fold": np.arange(40) // 4}, "folds"),
        (X, {"metric": "median"}, "not a mean"),
        (X, {"human": np.where(np.arange(40) < 20, X, np.nan)}, "judge"),
        (X, {"task": np.arange(40) // 10, "task_weights": "equal"}, "weighted tasks"),
        (X, {"method": "wald"}, "not valid"),
        (X, {"bounds": (1, 0)}, "least and the greatest"),
        (X, {"bounds": 5}, "least and the greatest"),
        (nf.Summary(0.5, 0.1, 30), {}, "summary"),
    ],
)
def test_no_plain_interval_where_none_is_valid(x, options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.estimate(x, **{"sequential": True} | options)


def test_growing_files_on_the_command_line(cli, tmp_path):
    old, new = coins(900)
    files = tmp_path / "old.csv", tmp_path / "new.csv"
    for file, x in zip(files, (old, new[:-3]), strict=True):
        ids = np.arange(len(x))
        pl.DataFrame({"id": ids, "score": 10 * x, "task": ids % 3}).write_csv(file)
    command = ("compare", *files, "--sequential", "--bounds", 0, 10, "--require", "better")
    assert "--missing drop" in cli(*command).err
    run = cli(*command, "--missing", "drop", "--json")
    assert run.status == 0
    assert 0 < run.json["sequential"]["settled_after"] < 897
    assert all("confidence sequence" in task["method"] for task in run.json["tasks"])
