import json
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nofluke as nf
from nofluke.inference.ranking import screen
from nofluke.inference.ranking.max_t import Errors, step_down

N = 120
RNG = np.random.default_rng(5)
SKILL = np.array([1.4, 1.2, 0.7, 0.6, -0.3])[:, None]
LATENT = SKILL + RNG.normal(size=N) + RNG.normal(size=(5, N))
ANSWERS = LATENT[:, :, None] + RNG.normal(size=(5, N, 3)) > 0
TRUTH = RNG.random(N) < 0.4
TASK = np.repeat(["x", "y", "z"], [20, 40, 60])

DESIGNS = {
    "0/1": (LATENT > 0, {}),
    "scores": (LATENT, {}),
    "losses": (np.exp(-LATENT / 3), {"lower_is_better": True}),
    "separate": (LATENT, {"paired": False}),
    "counts": ([nf.Counts(k, n) for k, n in [(90, 99), (70, 80), (30, 30), (0, 30), (61, 90)]], {}),
    "summaries": ([nf.Summary(mean, 1, 40) for mean in SKILL[:, 0]], {}),
    "clusters": (LATENT > 0, {"cluster": np.arange(N) // 4}),
    "repeats": (ANSWERS, {}),
    "runs": (ANSWERS, {"run": np.arange(3)}),
    "run scores": (LATENT[:, :8] / 9 + SKILL, {"run": True}),
    "folds": (LATENT[:, :10] / 3 + SKILL, {"fold": True}),
    "tasks": (LATENT > 0, {"task": TASK}),
    "equal tasks": (LATENT > 0, {"task": TASK, "task_weights": "equal"}),
    "f1": (TRUTH ^ (LATENT < 0), {"truth": TRUTH, "metric": "f1"}),
    "auc": (LATENT * (TRUTH - 0.5), {"truth": TRUTH, "metric": "roc_auc"}),
    "median": (LATENT, {"metric": "median"}),
    "exact": (LATENT > 0, {"method": "exact"}),
    "margin": (LATENT, {"margin": 0.7, "level": 0.9}),
    "sequential": (LATENT > 0, {"sequential": True}),
}


def named(inputs):
    return {f"m{i}": x for i, x in enumerate(inputs)}


def assert_consistent(board):
    """Every pair's interval, p-value and verdict agree with the ranks and the best set."""
    names = [row.name for row in board.rows]
    wins, losses = dict.fromkeys(names, 0), dict.fromkeys(names, 0)
    for new, old in combinations(names, 2):
        pair = board.pair(old, new)
        gap = pair.difference
        assert gap.low <= gap.value <= gap.high
        assert gap.low < gap.high
        assert 0 < pair.p_value <= 1
        differs = pair.p_value < 1 - board.level
        assert differs == (gap.low > 0 or gap.high < 0) == pair.meets("better")
        wins[new] += differs
        losses[old] += differs
    for row in board.rows:
        assert (row.rank_low, row.rank_high) == (1 + losses[row.name], len(names) - wins[row.name])
        assert row.rank_low <= row.rank <= row.rank_high
    assert names[0] in board.best_set
    assert not any(losses[name] for name in board.best_set)
    assert board.winner.low <= board.winner.value <= board.winner.high
    json.dumps(board.to_dict(), allow_nan=False)
    assert names[0] in str(board)


@pytest.mark.parametrize("design", DESIGNS)
def test_every_design(design):
    inputs, options = DESIGNS[design]
    models = named(inputs)
    board = nf.leaderboard(models, **options)
    assert_consistent(board)
    assert board.beats.any()
    assert board.to_dict() == nf.leaderboard(dict(reversed(models.items())), **options).to_dict()
    alone, adjusted = nf.compare(inputs[2], inputs[0], **options), board.pair("m2", "m0")
    assert adjusted.p_value >= alone.p_value * (1 - 1e-9)
    assert adjusted.difference.high > alone.difference.high
    two = nf.leaderboard({"old": inputs[2], "new": inputs[0]}, **options)
    assert_consistent(two)
    pair = two.pair("old", "new")
    assert (pair.difference, pair.p_value, pair.tasks) == (
        alone.difference,
        alone.p_value,
        alone.tasks,
    )


@pytest.mark.parametrize("design", ["0/1", "scores", "counts", "clusters", "runs", "folds", "f1"])
def test_lies_between_no_adjustment_and_holm(design):
    inputs, options = DESIGNS[design]
    board, pairs = nf.leaderboard(named(inputs), **options), list(combinations(range(5), 2))
    raw = np.array([nf.compare(inputs[i], inputs[j], **options).p_value for i, j in pairs])
    adjusted = np.array([board.pair(f"m{i}", f"m{j}").p_value for i, j in pairs])
    assert (raw * (1 - 1e-9) <= adjusted).all()
    assert (adjusted <= nf.adjust(raw) * (1 + 1e-9)).all()


def test_critical_values_match_tukey_and_dunnett():
    errors = Errors(np.eye(12), np.inf, 200_000, 0)
    _, largest = step_down(np.full(66, 0.3), *np.triu_indices(12, 1), errors, 2)
    tukey = stats.studentized_range.ppf(0.95, 12, np.inf) / 2**0.5
    assert stats.norm.isf(largest.allow(0.025)) == pytest.approx(tukey, abs=0.01)
    for sides, dunnett in ((2, 2.511), (1, 2.234)):  # Dunnett's table, five treatments.
        _, largest = step_down(np.full(5, 0.3), np.zeros(5, int), np.arange(1, 6), errors, sides)
        assert stats.norm.isf(largest.allow(0.05 / sides)) == pytest.approx(dunnett, abs=0.015)


def test_copies_of_a_model_cost_little():
    rng = np.random.default_rng(1)
    old, new = rng.normal([[0], [0.06]], 1, (2, 3000))
    board = nf.leaderboard({"old": old} | named([new] * 8))
    assert board.pair("old", "m0").p_value == pytest.approx(nf.compare(old, new).p_value, abs=0.015)
    assert (board.pair("m0", "m1").p_value, board.pair("m0", "m1").difference.value) == (1, 0)


@given(st.lists(st.integers(0, 30), min_size=3, max_size=5), st.booleans())
def test_thirty_items_with_ceilings_and_copies(right, shifted):
    rows = [np.roll(np.arange(30) < k, 7 * i * shifted) for i, k in enumerate([*right, 0, 30, 30])]
    assert_consistent(nf.leaderboard(named(rows), resamples=500))


@pytest.mark.parametrize("scores", [np.ones(30), np.zeros(30), np.full(30, 0.25), LATENT[0]])
def test_identical_models(scores):
    board = nf.leaderboard(named([scores] * 12))
    assert {(row.rank, row.rank_low, row.rank_high) for row in board.rows} == {(1, 1, 12)}
    assert (board.p_values == 1).all()
    assert board.winner.low < board.winner.high
    assert board.winner.value == pytest.approx(scores.mean(), abs=1e-4)


@pytest.mark.parametrize("design", ["paired", "separate", "clusters", "equal tasks", "folds"])
def test_the_shortcut_for_many_pairs_is_close_to_each_pairs_own_test(design, monkeypatch):
    rng = np.random.default_rng(2)
    x = rng.gamma(4, size=(12, 1500)) + rng.normal(size=1500) + np.linspace(0, 0.6, 12)[:, None]
    x += rng.normal(0, 0.3, (12, 100)).repeat(15, axis=1)
    options = {
        "paired": {},
        "separate": {"paired": False},
        "clusters": {"cluster": np.arange(1500) // 15},
        "equal tasks": {"task": np.arange(1500) < 500, "task_weights": "equal"},
        "folds": {"fold": True, "test_share": 0.001},
    }[design]
    quick = nf.leaderboard(named(x), **options)
    monkeypatch.setattr(screen, "FEW_PAIRS", 100)
    full = nf.leaderboard(named(x), **options)
    near = full.p_values > 1e-4
    assert 0.05 < np.mean(full.p_values < 0.05) < 0.9
    np.testing.assert_allclose(
        np.log(quick.p_values[near]), np.log(full.p_values[near]), rtol=0.07, atol=0.03
    )


@pytest.mark.parametrize("binary", [True, False])
def test_row_order_changes_nothing(binary):
    rng = np.random.default_rng(3)
    x = rng.normal(size=(12, 500)) + np.linspace(0, 0.5, 12)[:, None]
    model, item = np.indices(x.shape).reshape(2, -1)
    table = pd.DataFrame({"model": model, "id": item, "score": (x > 0 if binary else x).ravel()})
    assert (
        nf.leaderboard(table).to_dict()
        == nf.leaderboard(table.sample(frac=1, random_state=0)).to_dict()
    )


def test_equal_folds_are_as_sure_as_their_rounding():
    board = nf.leaderboard(named(np.linspace(0.9, 1, 12)[:, None] * np.ones(5)), fold=True)
    assert board.beats[0, -1]
    assert not board.beats[0, 1]


def test_a_perfect_model_takes_its_scale_from_the_others():
    board = nf.leaderboard(named([np.full(40, 100), *(100 * (LATENT[:, :40] > 0))]))
    perfect = board.rows[0].estimate
    assert (perfect.low, perfect.high) == pytest.approx((91.2378, 100))
    assert board.winner.high == 100


def test_a_loss_mirrors_a_score():
    up, down = nf.leaderboard(named(LATENT)), nf.leaderboard(named(-LATENT), lower_is_better=True)
    assert down.best_set == up.best_set
    np.testing.assert_allclose(down.p_values, up.p_values)
    mirrored = -up.winner.value, -up.winner.high, -up.winner.low
    assert (down.winner.value, down.winner.low, down.winner.high) == pytest.approx(mirrored)


def test_the_winner_is_corrected_only_for_a_real_contest():
    rng = np.random.default_rng(4)
    boards = [nf.leaderboard(named(rng.normal(size=(12, 100))), resamples=500) for _ in range(40)]
    assert np.mean([board.rows[0].estimate.value for board in boards]) > 0.14
    assert abs(np.mean([board.winner.value for board in boards])) < 0.04
    clear = nf.leaderboard(named(LATENT[[0, 3, 4]]))
    own = clear.rows[0].estimate
    assert (clear.winner.value, clear.winner.low, clear.winner.high) == (
        own.value,
        own.low,
        own.high,
    )


def test_baseline():
    models = named(LATENT)
    every, board = nf.leaderboard(models), nf.leaderboard(models, baseline="m2")
    assert_consistent(board)
    assert [pair.new.name for pair in board.against_baseline] == [
        r.name for r in board.rows if r.name != "m2"
    ]
    assert board.pair("m2", "m0").p_value < every.pair("m2", "m0").p_value
    one_sided = nf.leaderboard(models, baseline="m2", alternative="greater")
    up, down = one_sided.pair("m2", "m0"), one_sided.pair("m0", "m2")
    assert (up.verdict, down.verdict, up.difference.high) == ("better", "worse", np.inf)
    assert (up.p_value, up.difference.low) == pytest.approx((down.p_value, -down.difference.high))
    assert up.p_value < board.pair("m2", "m0").p_value
    assert one_sided.pair("m2", "m4").verdict == "inconclusive"


def test_the_result_stands_alone():
    x = LATENT.copy()
    board = nf.leaderboard(named(x))
    pair = board.pair("m1", "m0")
    x[:] = 0
    assert pickle.loads(pickle.dumps(board)).pair("m1", "m0") == pair


@pytest.mark.parametrize(
    ("models", "options", "words"),
    [
        ({}, {}, "no models"),
        ({"a": LATENT[0]}, {}, "only one model"),
        (named(LATENT), {"baseline": "m00"}, 'mean "m0"'),
        (named(LATENT), {"alternative": "greater"}, "needs `baseline=`"),
        (named(LATENT), {"method": "percentile", "resamples": 100}, "resamples=400"),
        (named(LATENT[:, :10]), {"fold": True, "method": "5x2cv"}, "Use `compare`"),
        (named(LATENT[:, :1]), {}, "only one item"),
        (named(LATENT), {"run": np.zeros(N)}, "only one run"),
        (named([[0, 1]] * 2001), {}, "limit is 2,000"),
        ({"a": pd.Series([1, 0, 1], list("xyz")), "b": pd.Series([1, 0], list("xy"))}, {}, '"z"'),
    ],
)
def test_bad_input(models, options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.leaderboard(models, **options)


@pytest.mark.parametrize(("pair", "words"), [(("m0", "m9"), "no model"), (("m0", "m0"), "Both")])
def test_bad_pair(pair, words):
    with pytest.raises(nf.InputError, match=words):
        nf.leaderboard(named(LATENT)).pair(*pair)


def test_sixty_long_names_stay_readable():
    names = [f"organisation/a-very-long-family-name-{'x' * 40}-instruct-v{i}" for i in range(60)]
    scores = np.random.default_rng(6).random((60, 200)) < np.linspace(0.3, 0.9, 60)[:, None]
    lines = str(nf.leaderboard(dict(zip(names, scores, strict=True)))).splitlines()
    table = [line for line in lines if line.startswith("  ")]
    assert (len(table), len(lines) < 75, max(map(len, table)) <= 100) == (61, True, True)
    assert len({line.split()[1] for line in table}) == 61
