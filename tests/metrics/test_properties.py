"""Tiny and degenerate data give a sound result or an InputError, and never anything else."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nofluke as nf
from nofluke.metrics.registry import resolve

METRICS = [
    *["f1", "specificity", "f1_macro", "specificity_micro", "balanced_accuracy", "mcc", "kappa"],
    *["roc_auc", "average_precision", "rmse", "r2", "pearson", "spearman", "wer", "bleu", "chrf"],
    *["median", "p95", "iqm", "ratio"],
    lambda truth, prediction: np.mean(truth == prediction),
    lambda x: x.max(),
]
small = st.integers(0, 2)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(small, small, small, small), min_size=2, max_size=9),
    design=st.sampled_from(["paired", "unpaired", "clusters", "repeats"]),
)
def test_result_is_sound(metric, rows, design):
    known = resolve(metric)
    old, new, other, group = np.array(rows * (1 + (design == "repeats"))).T
    if metric in ("f1", "specificity", "roc_auc", "average_precision"):
        old, new, other = old % 2, new % 2, other % 2
    if metric in ("wer", "bleu", "chrf"):
        old, new, other = np.array(["", "a b c d e", "a b c d f g"])[[old, new, other]]
    options = dict.fromkeys({"truth", "denominator"} & set(known.needs), other)
    if design == "repeats":
        repeat, item = np.divmod(np.arange(len(old)), len(rows))
        options |= {"item": item, "repeat": repeat}
        new = np.roll(new, 1)
    options |= {"unpaired": {"paired": False}, "clusters": {"cluster": group}}.get(design, {})
    try:
        found = nf.compare(old, new, metric=metric, resamples=100, **options)
    except nf.InputError:
        return
    json.dumps(found.to_dict(), allow_nan=False)
    for each in (found.old, found.new, found.difference):
        assert each.low <= each.value <= each.high
        assert 1e-6 < each.high - each.low < np.inf
    assert known.limits[0] <= found.new.low < found.new.high <= known.limits[1]
    assert 0 < found.p_value <= 1
    assert (found.p_value < 0.05) == (found.verdict != "inconclusive")
