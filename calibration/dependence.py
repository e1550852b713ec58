"""Weights, time order, claims of no harm, and tables of tasks × seeds."""

import numpy as np
from scipy import signal, stats

import nofluke as nf
from calibration import peers
from calibration.harness import Row, covers
from calibration.means import labels, row


def drifting(rng, phi, shape):
    """AR(1) errors of unit variance, along the last axis."""
    *rest, n = shape
    shocks = rng.normal(0, (1 - phi**2) ** 0.5, (*rest, n + 200))
    return signal.lfilter([1], [1, -phi], shocks)[..., 200:]


def forecasts(name, phi, days, floor, metric="mae", series=1, **how):
    time, power = np.tile(np.arange(days), series), {"mae": 1, "rmse": 2}[metric]

    def errors(rng):
        shared, own = drifting(rng, phi, (2, 1, days)), drifting(rng, phi, (2, series, days))
        return (own if series == 1 else shared + own).reshape(2, -1)

    def ours(rng):
        found = nf.compare(*errors(rng), truth=np.zeros(len(time)), metric=metric, time=time)
        return covers(found.difference, 0)

    def usual(rng):
        old, new = np.abs(errors(rng)) ** power
        daily = (new - old).reshape(series, days).mean(axis=0)
        return peers.newey_west(daily / (2 * (new + old).mean() ** 0.5 / 2**0.5) ** (power - 1), 0)

    return Row(name, ours, floor=floor, peer=("Diebold–Mariano", usual), **how)


def weighted(name, n, sd, draw, truth, **how):
    """`draw(rng, z)` gives scores that depend on the log weights `z`."""

    def study(rng):
        z = rng.normal(size=n)
        return draw(rng, z), np.exp(sd * z)

    def ours(rng):
        x, weight = study(rng)
        return covers(nf.estimate(x, weight=weight), truth)

    def usual(rng):
        x, weight = study(rng)
        return peers.t_of_means(x, truth, weight=weight)

    return Row(name, ours, floor=0.93, peer=("weighted t", usual), **how)


def collapses(name, n, share, margin, scores, **how):
    """New drops a `share` of the scores to 0, and so is worse by just the margin."""

    def draw(rng):
        old = scores(rng, n)
        return old, (old + rng.normal(0, margin / 2, n)) * (rng.random(n) >= share)

    def ours(rng):
        return nf.compare(*draw(rng), margin=margin).meets("not-worse")

    def usual(rng):
        old, new = draw(rng)
        return stats.ttest_1samp(new - old, -margin, alternative="greater").pvalue < 0.025

    return Row(f"False claim of no harm: {name}", ours, ceiling=0.05, peer=("t", usual), **how)


def tasks_by_seeds(name, tasks, seeds, shared, **how):
    """A seed's luck is `shared` by the tasks where one trained model serves them all."""
    task, seed = np.divmod(np.arange(tasks * seeds), seeds)

    def draw(rng):
        luck = rng.normal(0, shared, (2, seeds))[:, seed]
        return 10 * task + luck + rng.normal(0, 1 + task, (2, len(task)))

    def ours(rng):
        return covers(nf.compare(*draw(rng), task=task, run=seed).difference, 0)

    def usual(rng):
        old, new = draw(rng).reshape(2, tasks, seeds).mean(axis=1)
        return peers.t_of_means((old, new), 0, paired=False)

    return Row(name, ours, floor=0.93, peer=("Welch's t on the seeds' means", usual), **how)


def patients(rng):
    patient = labels([10] * 60)
    models = rng.normal(size=(2, 600)) < 0.8 + rng.normal(0, 1, (2, 60))[:, patient]
    return [{"id": np.arange(600), "patient_id": patient, "correct": x} for x in models]


def by_patient(rng):
    old, new = patients(rng)
    return peers.t_of_means((old["correct"], new["correct"]), 0, cluster=old["patient_id"])


THIRTY = labels([20] * 30)

ROWS = [
    forecasts("MAE over 365 days, AR(1) errors with φ = 0.9", 0.9, 365, 0.92, quick=400),
    forecasts("MAE over 365 independent days", 0.0, 365, 0.93),
    forecasts("RMSE over 120 days, φ = 0.7", 0.7, 120, 0.92, "rmse"),
    forecasts("MAE of 5 series over 200 days, φ = 0.8", 0.8, 200, 0.92, series=5),
    weighted("Weighted scores, n = 100", 100, 1, lambda r, z: r.normal(size=100), 0, quick=300),
    weighted(
        "Weighted 0/1 that fall with the weight, n = 200",
        200,
        1,
        lambda r, z: r.normal(size=200) + z / 2 < 1.5,
        stats.norm.cdf(1 / 1.25**0.5),
    ),
    weighted(
        "Weighted scores that rise with the weight, n = 60",
        60,
        0.6,
        lambda r, z: z + r.normal(size=60),
        0.6,
    ),
    collapses(
        "1.25% of 100 scores near 0.8 drop to 0",
        100,
        0.0125,
        0.01,
        lambda rng, n: rng.uniform(0.7, 0.9, n),
        quick=300,
    ),
    collapses(
        "1% of 200 ratings drop to 0",
        200,
        0.01,
        0.04,
        lambda rng, n: rng.integers(3, 6, n) * 1.0,
    ),
    row(
        "30 clusters × 20, lognormal cluster effects",
        lambda rng: rng.lognormal(size=30)[THIRTY] + rng.normal(0, 3, 600),
        np.exp(0.5),
        0.92,
        cluster=THIRTY,
    ),
    Row(
        "Equal models on 60 patients × 10 images, with no option",
        lambda rng: covers(nf.compare(*patients(rng)).difference, 0),
        floor=0.93,
        trials=1000,
        quick=100,
        peer=("CR2 t", by_patient),
    ),
    tasks_by_seeds("3 tasks × 5 seeds", 3, 5, 0, quick=200),
    tasks_by_seeds("6 tasks × 3 seeds that serve them all", 6, 3, 2),
]
