"""The bootstrap and the permutation test, with default settings but for the number of resamples."""

import numpy as np

import nofluke as nf
from benchmarks.harness import Race

ITEMS = 100_000


def values(ours, theirs):
    def setup(_):
        from foostrap import foostrap

        x = np.random.default_rng(1).normal(size=ITEMS)
        return (
            lambda: nf.bootstrap(x, ours, resamples=2000),
            lambda: foostrap(x, statistic=theirs, boot_samples=2000),
        )

    return setup


def classifier():
    rng = np.random.default_rng(2)
    truth = rng.random(ITEMS) < 0.3
    return truth, 1 / (1 + np.exp(1 - 1.5 * truth - rng.normal(size=ITEMS)))


def f1(_):
    from rapidstats import Bootstrap

    truth, score = classifier()
    prediction = score > 0.5
    return (
        lambda: nf.bootstrap(prediction, "f1", truth=truth, resamples=500),
        lambda: Bootstrap(500, seed=0).confusion_matrix(truth, prediction),
    )


def auc(_):
    from rapidstats import Bootstrap

    truth, score = classifier()
    return (
        lambda: nf.bootstrap(score, "roc_auc", truth=truth, resamples=500),
        lambda: Bootstrap(500, seed=0).roc_auc(truth, score),
    )


def permutation(_):
    import evalci

    a, b = np.random.default_rng(3).normal(size=(2, ITEMS))
    return (
        lambda: nf.permutation_test(a, b, paired=True, resamples=2000),
        lambda: evalci.compare(a, b, paired=True, method="permutation", n_resamples=2000),
    )


RACES = [
    Race(
        "Bootstrap a mean, 100,000 floats, 2,000 resamples", "foostrap", 10, values("mean", "mean")
    ),
    Race(
        "Bootstrap a median, 100,000 floats, 2,000 resamples",
        "foostrap",
        300,
        values("median", "quantile"),
    ),
    Race("Bootstrap F1, 100,000 items, 500 resamples", "rapidstats", 100, f1),
    Race("Bootstrap AUC, 100,000 items, 500 resamples", "rapidstats", 60, auc),
    Race("Paired permutation test, 100,000 floats, 2,000 draws", "evalci", 200, permutation),
]
