"""Metrics that are not means, averaged over equally weighted tasks and over training runs."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

import nofluke as nf


def answers(n, runs=(), seed=0):
    rng = np.random.default_rng(seed)
    truth = rng.random(n) < 0.4
    return truth, *((truth ^ (rng.random((*runs, n)) < errors)).T for errors in (0.2, 0.1))


def own_f1(truth, prediction):
    return 2 * (truth & prediction).sum() / (truth.sum() + prediction.sum())


def test_large_tasks_add_their_variances():
    truth, _, new = answers(6000)
    task = np.repeat([0, 1], [1000, 5000])
    whole = nf.estimate(new, truth=truth, metric="f1", task=task, task_weights="equal")
    each = [nf.estimate(new[task == k], truth=truth[task == k], metric="f1") for k in (0, 1)]
    assert whole.value == pytest.approx(
        np.mean([f1_score(truth[task == k], new[task == k]) for k in (0, 1)])
    )
    assert whole.se == pytest.approx(np.hypot(*(e.se for e in each)) / 2)
    assert whole.high - whole.low == pytest.approx(3.92 * whole.se, rel=0.05)


def test_a_perfect_task_with_two_positives_is_not_certain():
    truth, _, new = answers(2000)
    truth[:40] = new[:40] = np.arange(40) < 2
    task = np.arange(2000) >= 40
    found = nf.estimate(new, truth=truth, metric="recall", task=task, task_weights="equal")
    assert found.value - found.low > 0.25


def test_clusters_that_span_tasks_are_not_counted_twice():
    truth, _, new = answers(1500)
    twice = {"prediction": np.tile(new, 2), "truth": np.tile(truth, 2)}
    twice |= {"task": np.repeat([0, 1], 1500), "cluster": np.tile(np.arange(1500), 2)}
    once = nf.estimate(new, truth=truth, metric="f1")
    found = nf.estimate(twice, metric="f1", task_weights="equal")
    assert (found.low, found.high) == pytest.approx((once.low, once.high), abs=0.001)


@pytest.mark.parametrize("metric", ["f1", own_f1])
def test_identical_runs_add_nothing(metric):
    truth, _, new = answers(1000)
    once = nf.estimate(new, truth=truth, metric="f1")
    found = nf.estimate(np.c_[new, new, new], truth=truth, metric=metric, run=True)
    assert (found.low, found.high) == pytest.approx((once.low, once.high), abs=0.004)


@pytest.mark.parametrize("paired", [True, False])
def test_swapping_mirrors_runs_and_tasks(paired):
    truth, old, new = answers(120, runs=[3])
    options = {"truth": truth, "metric": "mcc", "run": True, "paired": paired}
    options |= {"task": np.arange(120) % 3, "task_weights": "equal"}
    forth, back = nf.compare(old, new, **options), nf.compare(new, old, **options)
    assert forth.difference.low == pytest.approx(-back.difference.high)
    assert forth.p_value == pytest.approx(back.p_value)
    assert nf.compare(old, old.copy(), **options).p_value == 1


def test_separate_models_need_the_same_tasks():
    truth, old, new = answers(120)
    tables = [
        {"prediction": x, "truth": truth, "task": np.arange(120) % tasks}
        for x, tasks in ((old, 2), (new, 3))
    ]
    with pytest.raises(nf.InputError, match="different tasks"):
        nf.compare(*tables, metric="f1", paired=False, task_weights="equal")
