"""The rules that every comparison of means obeys, on generated data."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import nofluke as nf

SCORES = {
    "coins": lambda rng, shape: (rng.random(shape) < rng.choice([0.02, 0.5, 0.9, 1])) * 1.0,
    "normal": lambda rng, shape: rng.normal(rng.normal(), 3, shape),
    "skewed": lambda rng, shape: rng.lognormal(1, 1.5, shape),
    "ceiling": lambda rng, shape: np.where(rng.random(shape) < 0.15, rng.random(shape), 1),
    "ratings": lambda rng, shape: rng.choice([2.0, 3, 4, 5], shape, p=[0.05, 0.05, 0.2, 0.7]),
}


@st.composite
def studies(draw, kinds=tuple(SCORES)):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, kind = draw(st.sampled_from([8, 12, 40, 200])), draw(st.sampled_from(kinds))
    design = draw(
        st.sampled_from(["plain", "separate", "repeats", "clusters", "both", "runs", "tasks"])
    )
    shape = (n, 3) if design in ("repeats", "both", "runs") else n
    old, other = (SCORES[kind](rng, shape) for _ in range(2))
    new = np.where(rng.random(shape) < draw(st.sampled_from([0, 0.1, 1])), other, old)
    per_item = {}
    if design in ("clusters", "both"):
        per_item["cluster"] = np.r_[0, 1, rng.integers(0, 5, n - 2)]
    options = {"level": draw(st.sampled_from([0.5, 0.9, 0.95, 0.999]))}
    if design == "tasks":
        per_item["task"], options["task_weights"] = np.arange(n) % 3 == 0, "equal"
    options |= {"separate": {"paired": False}, "runs": {"run": [1, 2, 3]}}.get(design, {})
    return old, new, per_item, options


def figures(found):
    return found.difference.value, found.difference.low, found.difference.high, found.p_value


@settings(max_examples=400)
@given(studies(), st.sampled_from(["two-sided", "greater", "less"]))
def test_interval_p_and_verdict_agree(study, alternative):
    old, new, per_item, options = study
    found = nf.compare(old, new, alternative=alternative, **per_item, **options)
    for row in (found, *found.tasks):
        _, low, high, p = figures(row)
        assert 0 < p <= 1
        if p != approx(1 - options["level"]):
            assert (
                (p < 1 - options["level"])
                == (not low <= 0 <= high)
                == (row.verdict != "inconclusive")
            )
        assert (row.sensitivity is not None) == (row.verdict == "inconclusive")
    for model, scores in ((found.old, old), (found.new, new)):
        assert model.low - 1e-12 <= model.value <= model.high + 1e-12
        assert model.low < model.high
        assert model.n == len(scores)
        if np.isin([old, new], (0, 1)).all():
            assert 0 <= model.low < model.high <= 1
    json.dumps(found.to_dict(), allow_nan=False)
    assert str(found).lower().startswith(found.verdict)


@settings(max_examples=200)
@given(studies())
def test_swapping_mirrors_and_order_changes_nothing(study):
    old, new, per_item, options = study
    value, low, high, p = forward = figures(nf.compare(old, new, **per_item, **options))
    assert figures(nf.compare(new, old, **per_item, **options)) == approx((-value, -high, -low, p))
    order = np.random.default_rng(0).permutation(len(old))
    per_item = {role: labels[order] for role, labels in per_item.items()}
    assert figures(nf.compare(old[order], new[order], **per_item, **options)) == forward


@settings(max_examples=100)
@given(studies(("normal", "skewed")))
def test_a_shift_and_a_scale_change_nothing(study):
    old, new, per_item, options = study
    *interval, p = figures(nf.compare(old, new, **per_item, **options))
    moved = nf.compare(10 * old + 100, 10 * new + 100, **per_item, **options)
    assert figures(moved) == approx((*(10 * x for x in interval), p), rel=1e-6)


def test_percent_scores_get_the_method_of_0_and_1():
    old, new = np.random.default_rng(1).random((2, 60)) < 0.9
    *interval, p = figures(nf.compare(old, new))
    assert figures(nf.compare(100 * old, 100 * new)) == approx((*(100 * x for x in interval), p))


@pytest.mark.parametrize("method", ["auto", "z", "t", "wald", "wilson", "tango", "exact", "mid-p"])
def test_named_methods_agree_with_themselves(method):
    for wins in range(9):
        for losses in (0, 1, 3):
            counts = [wins, losses, 12 - wins - losses]
            found = nf.compare(
                np.repeat([0, 1, 1], counts), np.repeat([1, 0, 1], counts), method=method
            )
            assert (found.p_value < 0.05) == (found.verdict != "inconclusive")
            assert -1 <= found.difference.low < found.difference.high <= 1


@pytest.mark.parametrize("kind", ["coins", "normal", "repeats", "clusters"])
def test_large_samples_are_within_5_percent_of_the_textbook_width(kind):
    rng = np.random.default_rng(3)
    shape = (2, 1000, 4) if kind == "repeats" else (2, 1000)
    old, new = rng.normal(size=shape) if kind == "normal" else rng.random(shape) < 0.8
    cluster = np.arange(1000) // 10 if kind == "clusters" else None
    ours, textbook = (nf.compare(old, new, cluster=cluster, method=m) for m in ("auto", "t"))
    for a, b in ((ours.old, textbook.old), (ours.difference, textbook.difference)):
        assert a.high - a.low <= 1.05 * (b.high - b.low)


def test_a_latency_has_no_negative_bound():
    assert nf.estimate(pl.Series("latency", [1, 2, 90, 3])).low == 0


def test_only_right_or_wrong_items_are_fixed_or_broken():
    assert "fixes 2 and breaks 0" in str(nf.compare([0, 0, 1], [1, 1, 1]))
    assert "better on 2 and worse on 0" in str(nf.compare([0, 0.5, 1], [1, 1, 1]))


def test_a_loss_that_fell_is_better():
    old = np.random.default_rng(2).normal(3, 1, 50)
    new = old - np.linspace(0, 1, 50)
    found = nf.compare(old, new, lower_is_better=True, margin=0.01)
    assert (found.verdict, found.changes.fixed, found.meets("not-worse")) == ("better", 49, True)
    assert "Higher is taken to be better" in str(nf.compare(old, new))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"level": 95}, "below 1"),
        ({"alternative": "grater"}, 'Did you mean "greater"'),
        ({"method": "wilsen"}, 'Did you mean "wilson"'),
        ({"method": "exact"}, "right or wrong"),
        ({"method": "t", "sigma": 1}, "sigma"),
        ({"margin": -1}, "above 0"),
        ({"clusters": [1, 2, 3]}, 'Did you mean "cluster"'),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.compare([0.1, 0.5, 0.3], [0.2, 0.9, 0.1], **options)
