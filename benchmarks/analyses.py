"""Comparisons and leaderboards, with default settings."""

import contextlib
import io
from functools import partial

import numpy as np

import nofluke as nf
from benchmarks.harness import Race, command


def scores(models, items, binary):
    rng = np.random.default_rng(0)
    x = rng.normal(size=items) + rng.normal(size=(models, items))
    x += rng.normal(0.5, 0.2, (models, 1))
    return (x > 0) * 1 if binary else x


def delong(_):
    from MLstatkit import Delong_test

    rng = np.random.default_rng(0)
    truth = (rng.random(1_000_000) < 0.3).astype(int)
    old = 1 / (1 + np.exp(1 - 1.5 * truth - rng.normal(size=len(truth))))
    new = (old + rng.random(len(old)) / 5) / 1.2
    ours = partial(nf.compare, old, new, truth=truth, metric="roc_auc", method="delong")
    return ours, partial(Delong_test, truth, old, new)


def leaderboard(_):
    import evalstats
    import pandas as pd

    x = scores(20, 2000, binary=True) * 1.0
    model, item = np.indices(x.shape).reshape(2, -1)
    table = pd.DataFrame({"model": [f"m{i}" for i in model], "item": item, "score": x.ravel()})

    def theirs():
        with contextlib.redirect_stdout(io.StringIO()):
            return evalstats.compare(evalstats.load_from(table), factors="model")

    return partial(nf.leaderboard, table), theirs


def whole_process(binary, folder):
    import polars as pl

    ids, paths = [f"q{i}" for i in range(1000)], (folder / "old.csv", folder / "new.csv")
    for seed, (path, x) in enumerate(zip(paths, scores(2, 1000, binary), strict=True)):
        table = pl.DataFrame({"question_id": ids, "score": x})
        table.sample(fraction=1, shuffle=True, seed=seed).write_csv(path)
    return command("nofluke", "compare", *paths), command("python", "-c", "import scipy.stats")


def in_memory(binary, _):
    from scipy.stats import ttest_rel

    old, new = scores(2, 100, binary)
    return partial(nf.compare, old, new), lambda: ttest_rel(new, old).confidence_interval()


def own_function(function, truth, old, new):
    from scipy.stats import bootstrap

    def difference(truth, old, new):
        return function(truth, new) - function(truth, old)

    ours = partial(nf.compare, old, new, truth=truth, metric=function)
    return ours, partial(bootstrap, (truth, old, new), difference, paired=True, rng=0)


def of_labels(_):
    from sklearn.metrics import fbeta_score

    def f2(truth, prediction):
        return fbeta_score(truth, prediction, beta=2)

    rng = np.random.default_rng(0)
    truth = rng.integers(0, 2, 2000)
    return own_function(f2, truth, *np.where(rng.random((2, 2000)) < 0.8, truth, 1 - truth))


def of_numbers(_):
    from sklearn.metrics import explained_variance_score

    def explained(truth, prediction):
        return explained_variance_score(truth, prediction)

    rng = np.random.default_rng(0)
    truth = rng.normal(size=2000)
    return own_function(explained, truth, *(truth + rng.normal(0, 0.5, (2, 2000))))


KINDS = {"0/1": True, "continuous": False}
RACES = [
    Race("DeLong comparison, 1,000,000 items", "MLstatkit", 20, delong),
    Race("Leaderboard, 20 models × 2,000 items", "evalstats", 1000, leaderboard),
    *(
        Race(
            f"`nofluke compare`, two CSV files of 1,000 rows, {kind}",
            "`import scipy.stats`",
            1.5,
            partial(whole_process, binary),
        )
        for kind, binary in KINDS.items()
    ),
    *(
        Race(
            f"`nf.compare` on 100 items, {kind}",
            "`ttest_rel` with its interval",
            1,
            partial(in_memory, binary),
        )
        for kind, binary in KINDS.items()
    ),
    Race("A user's function of labels, 2,000 items", "`scipy.stats.bootstrap`", 50, of_labels),
    Race("A user's function of numbers, 2,000 items", "`scipy.stats.bootstrap`", 4, of_numbers),
]
