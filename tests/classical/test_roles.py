"""Every option, and every column with a role's name, is used or refused."""

import numpy as np
import pandas as pd
import pytest

import nofluke as nf

N = 24
TABLE = pd.DataFrame({"id": range(N), "score": [0, 1, 1] * 8})
COLUMNS = {
    "sample_weight": np.linspace(1, 3, N),
    "human": [1, 0, 1] * 4 + [None] * 12,
    "date": pd.date_range("2020-01-01", periods=N).astype(str),
    "cluster": np.arange(N) // 4,
    "patient_id": np.arange(N) // 4,
    "fold": np.arange(N) % 3,
}
ARMS = ["a"] * 12 + ["b"] * 12


def other(table):
    return table.assign(score=[1, 1, 0, 1] * 6)


VERBS = {
    "mean": nf.mean_test,
    "pairs": lambda t, **o: nf.mean_test(t, other(t), **o),
    "by a column": lambda t, **o: nf.rank_test("score", data=t.assign(arm=ARMS), by="arm", **o),
    "by an array": lambda t, **o: nf.variance_test(t, by=ARMS, **o),
    "proportion": nf.proportion_test,
    "correlation": lambda t, **o: nf.correlation("score", "u", data=t.assign(u=range(N)), **o),
    "table": lambda t, **o: nf.chi_square_test("score", "arm", data=t.assign(arm=ARMS), **o),
    "permutation": lambda t, **o: nf.permutation_test(t, other(t), **o),
    "probability": lambda t, **o: nf.probability_better(t, other(t), **o),
    "describe": nf.describe,
    "fit": lambda t, **o: nf.fit(t, "bernoulli", **o),
    "simulate": lambda t, **o: nf.simulate(t, resamples=20, **o),
}


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
@pytest.mark.parametrize("column", COLUMNS)
def test_a_roles_column_is_used_or_refused_with_a_way_out(verb, column):
    table = TABLE.assign(**{column: COLUMNS[column]})
    try:
        found = verb(table)
    except nf.InputError as error:
        hints = error.hints
    else:
        assert str(found) != str(verb(TABLE))
        return
    assert hints
    for hint in hints:
        assert verb(table, **hint.options).method


@pytest.mark.parametrize("verb", [verb for name, verb in VERBS.items() if name != "describe"])
@pytest.mark.parametrize("role", ["weight", "time"])
def test_weights_and_times_are_refused(verb, role):
    with pytest.raises(nf.InputError, match=role):
        verb(TABLE.assign(w=COLUMNS["sample_weight"]), **{role: "w"})


@pytest.mark.parametrize("verb", ["fit", "simulate", "describe"])
def test_weights_are_seen_in_a_table_that_holds_no_models_results(verb):
    table = TABLE.assign(id=0, sample_weight=COLUMNS["sample_weight"])
    with pytest.raises(nf.InputError, match="sample_weight"):
        VERBS[verb](table)


def test_a_column_under_study_has_no_role():
    people = pd.DataFrame({"height": [160, 175, 181, 168], "weight": [55, 70, 90, 66]})
    assert nf.correlation("height", "weight", data=people).estimate.value > 0.9
    assert nf.mean_test("weight", data=people).estimate.value == 70.25
    assert nf.describe("weight", data=people).mean == 70.25
    weighted = nf.describe("height", data=people, weight="weight").mean
    assert weighted == pytest.approx(np.average(people.height, weights=people.weight))


@pytest.mark.parametrize(
    ("call", "option"),
    [
        (lambda: nf.fit([1, 2, 4], "normal", interval="wald"), "interval="),
        (lambda: nf.fit([1, 2, 4], "normal", score="ms"), "score="),
        (lambda: nf.fit([1, 2], lambda p, x: -((x - p) ** 2), start=[0], sigma=1), "sigma="),
        (lambda: nf.describe([1, 2, 4], score="ms"), "score="),
        (lambda: nf.demonstrate("coverage", effect=1), "effect="),
        (lambda: nf.simulate("die", missing="drop"), "no rows"),
        (lambda: nf.adjust([0.1], column="p"), "column="),
        (lambda: nf.mean_test([1, 2, 4], truth=[1, 2, 3]), "truth="),
        (lambda: nf.proportion_test([[5, 1], [2, 8]], paired=True, item="id"), "alone"),
    ],
)
def test_an_option_without_effect_is_refused(call, option):
    with pytest.raises(nf.InputError, match=option):
        call()
