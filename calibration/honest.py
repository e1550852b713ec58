"""Error rates under peeking and with many ideas, and coverage with a judge."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import nofluke as nf
from calibration.harness import Row, covers
from nofluke.inference.evidence import LOWER, UPPER
from nofluke.inference.sequential.sequence import Looks, Stream

BATCHES = 20


def peek(event, gain, rng, **options):
    """Whether `event` happens to the comparison after any of the batches."""
    old, new = rng.random((2, 4000)) < [[0.8], [0.8 + gain]]
    looks = range(4000 // BATCHES, 4001, 4000 // BATCHES)
    return any(event(nf.compare(old[:n], new[:n], **options)) for n in looks)


def excluded(draw, null, sides, rng):
    """Whether any look excludes `null`. It is `compare`'s sequence, with all looks made at once."""
    streams = draw(rng)
    total = sum(len(stream.x) for stream in streams)
    looks = Looks.at(streams, total * np.arange(1, BATCHES + 1) // BATCHES)
    return any(looks.excludes(null, 0.025, side).any() for side in sides)


def peeking(name, draw, null, *sides, **limits):
    trial = partial(excluded, draw, null, sides or (LOWER, UPPER))
    return Row(f"20 looks, {name}", trial, trials=500, **(limits or {"ceiling": 0.05}))


def arms(old, new, n, m):
    return lambda rng: [Stream(1.0 * (rng.random(k) < p), (0, 1)) for p, k in ((new, m), (old, n))]


def three_points_worse(rng):
    return [Stream(1.0 * (rng.random(4000) < 0.77) - (rng.random(4000) < 0.8), (-1, 1))]


def rare_losses(rng):
    """New gains a little on most items and loses it all on a few."""
    return [Stream(np.where(rng.random(1000) < 0.02, -9, 0.18 / 0.98), (-10, 10))]


def skewed(rng):
    return [Stream(rng.beta(4, 0.5, 1000), (0, 1))]


def decided(result):
    return result.verdict != "inconclusive"


def better(result):
    return result.verdict == "better"


def ships_useless(rng, looks=None, ledger=True):
    old = rng.random(400) < 0.8
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "ideas.db") if ledger else None
        if looks:
            nf.ledger(path, looks=looks)
        return any(better(nf.compare(old, rng.random(400) < 0.8, ledger=path)) for _ in range(20))


def mask(rng, size, labels):
    """0 for the labelled items, and NaN for the rest."""
    return np.where(rng.permutation(size) < labels, 0, np.nan)


def judged(rng, labels, rate=0.9, accuracy=0.95):
    truth = rng.random(2000) < rate
    return truth ^ (rng.random(2000) > accuracy), truth + mask(rng, 2000, labels)


def one_judged(rng, labels, rate=0.9, accuracy=0.95):
    judge, human = judged(rng, labels, rate, accuracy)
    return nf.estimate(judge, human=human)


def ppi_covers(rng, labels):
    from ppi_py import ppi_mean_ci

    judge, human = judged(rng, labels)
    known = ~np.isnan(human)
    low, high = ppi_mean_ci(human[known], 1.0 * judge[known], 1.0 * judge[~known], alpha=0.05)
    return bool(low[0] <= 0.9 <= high[0])


def width_saved(labels, accuracy, studies=300):
    """By what share the interval is narrower than from the labels alone, on average."""
    results = [one_judged(np.random.default_rng(i), labels, 0.9, accuracy) for i in range(studies)]
    alone = sum(e.judge.labels_only.high - e.judge.labels_only.low for e in results)
    return 1 - sum(e.high - e.low for e in results) / alone


def flattered(rng, labels, clusters=None, **options):
    """New is 2.25 points better, and the judge passes a fifth of its wrong answers."""
    cluster = np.arange(2000) % (clusters or 2000)
    old = rng.random(2000) < (rng.beta(4, 1, clusters)[cluster] if clusters else 0.8)
    redone = rng.beta(0.6, 3.4, clusters)[cluster] if clusters else 0.15
    new = np.where(rng.random(2000) < redone, rng.random(2000) < 0.95, old)
    scores = old ^ (rng.random(2000) < 0.05), new | (rng.random(2000) < 0.2)
    unknown = mask(rng, 2000, labels)
    options |= {"cluster": cluster} if clusters else {}
    result = nf.compare(*scores, human=(old + unknown, new + unknown), **options)
    return covers(result.difference, 0.0225)


def clustered(rng, clusters, size, labels, whole):
    """The judge's errors come in clusters too. Labels fall on random items or `whole` clusters."""
    cluster = np.repeat(np.arange(clusters), size)
    truth = rng.random(len(cluster)) < rng.beta(4, 1, clusters)[cluster]
    judge = truth ^ (rng.random(len(cluster)) < rng.beta(0.3, 4, clusters)[cluster])
    unknown = (
        mask(rng, clusters, labels // size)[cluster] if whole else mask(rng, len(truth), labels)
    )
    return covers(nf.estimate(judge, human=truth + unknown, cluster=cluster), 0.8)


def stars(rng):
    truth = rng.choice(5, 1000, p=[0.05, 0.05, 0.1, 0.3, 0.5]) + 1.0
    judge = np.clip(truth + rng.choice([-1, 0, 1, 3], 1000, p=[0.05, 0.75, 0.15, 0.05]), 1, 5)
    return covers(nf.estimate(judge, human=truth + mask(rng, 1000, 30)), 4.15)


def normal(rng):
    truth = rng.normal(size=1000)
    judge = truth + rng.normal(0.3, 0.4, 1000)
    return covers(nf.estimate(judge, human=truth + mask(rng, 1000, 30)), 0)


def judge_row(name, trial, trials=500, **fields):
    return Row(f"Judge, {name}", trial, floor=0.93, trials=trials, **fields)


ROWS = [
    Row(
        "20 looks, paired 0/1: false alarms",
        partial(peek, decided, 0, sequential=True),
        ceiling=0.05,
        trials=500,
        quick=30,
        peer=("fixed-size test", partial(peek, decided, 0)),
    ),
    Row(
        "20 looks, 5 points on 80%: found within 4,000 items",
        partial(peek, better, 0.05, sequential=True),
        floor=0.8,
        trials=500,
        quick=30,
    ),
    peeking("arms of 3,000 and 1,000: false alarms", arms(0.8, 0.8, 3000, 1000), 0),
    peeking("rare large losses: false alarms", rare_losses, 0),
    peeking("worse by the margin: passed as not worse", three_points_worse, -0.03, LOWER),
    peeking("one skewed score: any interval misses", skewed, 4 / 4.5),
    peeking(
        "5 points on 80%: found within two arms of 4,000",
        arms(0.8, 0.85, 4000, 4000),
        0,
        LOWER,
        floor=0.8,
    ),
    Row(
        "Ledger, 20 useless ideas: one ships",
        ships_useless,
        ceiling=0.05,
        trials=500,
        quick=15,
        peer=("no ledger", partial(ships_useless, ledger=False)),
    ),
    Row(
        "Ledger with a budget of 20, 20 useless ideas: one ships",
        partial(ships_useless, looks=20),
        ceiling=0.05,
        trials=500,
    ),
    *(
        judge_row(
            f"95% accurate, true rate 0.9, {labels} labels in 2,000",
            lambda rng, labels=labels: covers(one_judged(rng, labels), 0.9),
            trials=2000,
            quick=300,
            peer=("ppi-python", partial(ppi_covers, labels=labels)),
        )
        for labels in (30, 300)
    ),
    Row(
        "Judge, 95% accurate, 300 labels: width saved, mean of 300 studies",
        partial(width_saved, 300, 0.95),
        floor=0.2,
        exact=True,
        quick=1,
    ),
    Row(
        "Judge, useless, 100 labels: width added, mean of 300 studies",
        lambda: -width_saved(100, 0.5),
        floor=-1.0,
        ceiling=0.03,
        exact=True,
        quick=1,
    ),
    judge_row("useless, 30 labels", lambda rng: covers(one_judged(rng, 30, 0.5, 0.5), 0.5)),
    judge_row("75% accurate, 30 labels", lambda rng: covers(one_judged(rng, 30, 0.5, 0.75), 0.5)),
    judge_row("1 to 5 stars, 30 labels", stars),
    judge_row("normal scores, 30 labels", normal),
    judge_row("flatters new, paired, 30 labels", partial(flattered, labels=30)),
    judge_row("flatters new, paired, 300 labels", partial(flattered, labels=300), quick=100),
    judge_row("flatters new, 40 clusters, 300 labels", partial(flattered, labels=300, clusters=40)),
    judge_row("flatters new, not paired, 300 labels", partial(flattered, labels=300, paired=False)),
    judge_row("12 clusters, 200 labels", lambda rng: clustered(rng, 12, 50, 200, False), quick=100),
    judge_row("20 of 100 clusters labelled", lambda rng: clustered(rng, 100, 10, 200, True)),
]
