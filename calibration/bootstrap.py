"""nf.bootstrap's default beside the percentile interval, and the size of the permutation test."""

import math
from statistics import NormalDist

import numpy as np

import nofluke as nf
from calibration.harness import Row, covers

RESAMPLES = 2000


def row(name, study, floor=0.93, **fields):
    """`study` gives the values, the statistic, other options and the true value."""

    def trial(method):
        def run(rng):
            x, statistic, options, truth = study(rng)
            found = nf.bootstrap(
                x, statistic, method=method, resamples=RESAMPLES, rng=rng, **options
            )
            return covers(found, truth)

        return run

    return Row(name, trial("auto"), floor, peer=("percentile", trial("percentile")), **fields)


def sample(family, n, statistic, truth, *parameters):
    return lambda rng: (getattr(rng, family)(*parameters, size=n), statistic, {}, truth)


def accuracy(rng):
    rate = rng.uniform(0.5, 0.999)
    return rng.random(50) < rate, "mean", {}, rate


def unequal_clusters(rng):
    cluster = np.repeat(np.arange(8), [2, 3, 5, 10, 20, 40, 80, 160])
    x = rng.normal(0, 0.5, 8)[cluster] + rng.normal(size=len(cluster))
    return x, "mean", {"cluster": cluster}, 0


def small_strata(rng):
    strata = np.arange(30) % 10
    return strata + rng.normal(size=30), "mean", {"strata": strata}, 4.5


def f1(rng):
    truth = np.arange(50) < max(rng.binomial(50, 0.2), 1)
    prediction = rng.random(50) < np.where(truth, 0.8, 0.05)
    return prediction, "f1", {"truth": truth}, 0.8


def auc(rng):
    truth = np.arange(200) < 20
    gap = math.sqrt(2) * NormalDist().inv_cdf(0.95)
    return gap * truth + rng.normal(size=200), "roc_auc", {"truth": truth}, 0.95


def rejects(paired, n):
    def trial(rng):
        a, b = rng.lognormal(size=n), rng.lognormal(size=n if paired else 3 * n)
        return nf.permutation_test(a, b, paired=paired, resamples=RESAMPLES, rng=rng).reject

    return trial


ROWS = [
    row("Accuracy 0.5 to 0.999, 50 items", accuracy, 0.945, quick=200),
    row(
        "Mean of a lognormal, 50 items",
        sample("lognormal", 50, "mean", math.exp(0.5)),
        0.92,
        quick=200,
    ),
    row("Mean of t with 3 df, 30 items", sample("standard_t", 30, "mean", 0, 3)),
    row("Mean of an exponential, 1,000 items", sample("exponential", 1000, "mean", 1)),
    row("Mean, 8 very unequal clusters", unequal_clusters, quick=150),
    row("Mean, 10 strata of 3 items", small_strata),
    row("Median of a lognormal, 30 items", sample("lognormal", 30, "median", 1), quick=200),
    row("Median of a lognormal, 250 items", sample("lognormal", 250, "median", 1)),
    row("p95 of an exponential, 50 items", sample("exponential", 50, "p95", math.log(20))),
    row("Standard deviation of a normal, 30 items", sample("normal", 30, "std", 1)),
    row("Standard deviation of an exponential, 50 items", sample("exponential", 50, "std", 1)),
    row(
        "Interquartile range of a normal, 30 items",
        sample("normal", 30, "iqr", 1.3489795),
        trials=300,
    ),
    row(
        "Own function: mean of an exponential, 30 items",
        sample("exponential", 30, lambda x: x.sum() / len(x), 1),
        trials=300,
    ),
    row("F1 0.8, 50 items, 10 positives", f1, quick=150),
    row("AUC 0.95, 20 positives in 200", auc, trials=1000),
    Row(
        "Paired permutation test, false alarms, 30 items",
        rejects(True, 30),
        ceiling=0.05,
        quick=2000,
    ),
    Row("Permutation test, false alarms, 15 and 45 items", rejects(False, 15), ceiling=0.05),
]
