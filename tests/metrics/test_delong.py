import json
from pathlib import Path

import numpy as np
import pytest

import nofluke as nf

PROC = json.loads(Path(__file__).with_name("proc.json").read_text())
DELONG = {"metric": "roc_auc", "method": "delong"}


@pytest.mark.parametrize("name", PROC)
def test_matches_proc(name):
    r = PROC[name]
    one = nf.estimate(r["old"], truth=r["truth"], **DELONG)
    assert (one.value, one.se**2) == pytest.approx((r["auc"], r["variance"]), rel=1e-10)
    assert [one.low, one.high] == pytest.approx(r["interval"], rel=1e-10)
    paired = nf.compare(r["old"], r["new"], truth=r["truth"], **DELONG)
    assert paired.p_value == pytest.approx(r["paired_p"], rel=1e-9)
    assert [paired.difference.low, paired.difference.high] == pytest.approx(
        r["paired_interval"], rel=1e-9
    )
    apart = nf.compare(r["old"], r["new"], truth=r["truth"], paired=False, **DELONG)
    assert apart.p_value == pytest.approx(r["unpaired_p"], rel=1e-9)


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_auc_stays_in_range_and_is_never_flipped(method):
    score, truth = [5, 7, 8, 9, 10, 1, 2, 3, 4, 6], np.repeat([1, 0], 5)
    high = nf.estimate(score, truth=truth, metric="roc_auc", method=method)
    low = nf.estimate(score, truth=1 - truth, metric="roc_auc", method=method)
    assert (high.value, low.value) == pytest.approx((0.96, 0.04))
    assert high.high <= 1
    assert (low.low, low.high) == pytest.approx((1 - high.high, 1 - high.low))
    if method == "delong":
        assert high.se**2 == pytest.approx(0.0032)


@pytest.mark.parametrize("method", ["auto", "delong"])
def test_perfect_auc_is_not_certain(method):
    found = nf.estimate(range(10), truth=[0] * 5 + [1] * 5, metric="roc_auc", method=method)
    assert found.value == found.high == 1
    assert found.low < 0.8


def test_model_against_itself():
    r = PROC["tied"]
    found = nf.compare(r["old"], r["old"], truth=r["truth"], **DELONG)
    assert found.p_value == 1
    assert found.difference.low < 0 < found.difference.high


def test_copies_within_a_cluster_add_nothing():
    r = PROC["untied"]
    once = nf.estimate(r["old"], truth=r["truth"], **DELONG)
    cluster = np.tile(np.arange(60), 4)
    copied = nf.estimate(r["old"] * 4, truth=r["truth"] * 4, cluster=cluster, **DELONG)
    assert copied.se == pytest.approx(once.se, rel=0.02)


def test_is_only_for_auc():
    with pytest.raises(nf.InputError, match="roc_auc"):
        nf.estimate([0, 1, 1, 0], truth=[0, 1, 0, 1], metric="f1", method="delong")
