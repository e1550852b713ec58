import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import nofluke as nf


def table(**models):
    rows = [(m, f"set {i}", x) for m, scores in models.items() for i, x in enumerate(scores)]
    return pd.DataFrame(rows, columns=["model", "dataset", "score"])


def compare(old, new, **options):
    return nf.compare("old", "new", data=table(old=old, new=new), **options)


def test_two_models_match_r(from_r):
    found = compare(from_r["datasets"]["old"], from_r["datasets"]["new"])
    gap = found.difference
    assert [found.p_value, gap.value, gap.low, gap.high] == pytest.approx(from_r["signed_rank"])
    assert (gap.n, found.design.unit, found.verdict) == (12, "task", "better")


def test_friedman_matches_r(from_r):
    board = nf.leaderboard(table(**from_r["datasets"]))
    assert [board.friedman.statistic, board.friedman.p_value] == pytest.approx(from_r["friedman"])
    assert sum(row.mean_rank for row in board.rows) == pytest.approx(6)
    assert board.p_values.min() >= board.friedman.p_value


@pytest.mark.parametrize(("shift", "scale"), [(0, 1), (100, 1), (0, 10)])
def test_ties_survive_floating_point(shift, scale):
    new = np.array([0.7, 0.4, 0.9, 0.3, 0.6, 0.8, 0.5, 0.2]) * scale + shift
    old = np.array([0.6, 0.3, 0.7, 0.4, 0.3, 0.7, 0.3, 0.3]) * scale + shift
    assert compare(old, new).p_value == pytest.approx(0.125)


def test_exact_with_ties():
    found = compare(np.full(10, 20), 20 + np.array([2, 2, 2, -1, 1, 3, 3, -2, 4, 4]))
    assert found.p_value == pytest.approx(0.03125)


@given(
    gains=st.lists(st.integers(-2, 4), min_size=2, max_size=60),
    level=st.sampled_from([0.8, 0.95, 0.99]),
)
def test_interval_and_p_agree_and_mirror(gains, level):
    old = 50 + 0.37 * np.arange(len(gains))
    new = old + np.array(gains) / 10
    found, mirror = compare(old, new, level=level), compare(new, old, level=level)
    gap = found.difference
    assert gap.low <= gap.value <= gap.high
    assert gap.low < gap.high
    assert (found.p_value < 1 - level) == (gap.low > 0 or gap.high < 0)
    assert (mirror.p_value, mirror.difference.low) == pytest.approx((found.p_value, -gap.high))
    if any(gains):
        assert found.p_value == pytest.approx(nf.rank_test(new, old, paired=True).p_value)


def test_folds_within_data_sets_are_averaged(from_r):
    scores = table(**from_r["datasets"])
    seeds = pd.concat([scores.assign(fold=s, score=scores.score + s) for s in (-1, 1)])
    assert nf.compare("old", "new", data=seeds).p_value == pytest.approx(from_r["signed_rank"][0])


def test_a_model_that_lacks_a_data_set(from_r):
    with pytest.raises(nf.InputError, match="set 11"):
        nf.leaderboard(table(**from_r["datasets"])[:-1])


def test_folds_within_real_data_sets(real, cli, tmp_path):
    scores, rows = {}, ["model,dataset,fold,score"]
    text = (real / "baycomp" / "accuracies.txt").read_text()
    for line in filter(None, map(str.split, text.splitlines())):
        if len(line) == 1:
            model = line[0]
            own = scores[model] = []
        else:
            rows += [f"{model},set {len(own)},{fold},{x}" for fold, x in enumerate(line[-100:])]
            own.append(round(np.array(line[-100:], float).mean(), 8))
    (path := tmp_path / "accuracies.csv").write_text("\n".join(rows))
    board = cli("leaderboard", path, "--json").json
    expected = stats.friedmanchisquare(*scores.values())
    assert board["friedman"]["p_value"] == pytest.approx(expected.pvalue)
    found = cli("compare", "nbc", "aode", "--data", path, "--json").json
    d = np.round(np.subtract(scores["aode"], scores["nbc"]), 8)
    expected = stats.wilcoxon(d, correction=True, method="asymptotic")
    assert found["p_value"] == pytest.approx(expected.pvalue)
    assert (found["verdict"], found["difference"]["n"]) == ("better", 54)
