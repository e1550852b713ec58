"""The main job: a comparison in Python, and as a whole process."""

import numpy as np
import polars as pl

import nofluke as nf
from benchmarks.harness import Race, command


def scores(n, binary):
    rng = np.random.default_rng(0)
    x = rng.normal(size=n) + rng.normal(0, 0.4, (2, n))
    return (x > -1) * 1 if binary else x


def in_memory(binary):
    def setup(folder):
        from scipy.stats import ttest_rel

        old, new = scores(100, binary)
        return lambda: nf.compare(old, new), lambda: ttest_rel(new, old).confidence_interval()

    return setup


def files(folder, n, binary):
    ids = [f"q{i}" for i in range(n)]
    for name, x in zip(("old", "new"), scores(n, binary), strict=True):
        table = pl.DataFrame({"question_id": ids, "model": name, "score": x})
        table.sample(fraction=1, shuffle=True, seed=len(name) + ord(name[0])).write_csv(
            folder / f"{name}.csv"
        )
    return folder / "old.csv", folder / "new.csv"


def large_files(folder):
    paths = files(folder, 50_000, binary=True)
    return command("nofluke", "compare", *paths), command("errorbars", "compare", *paths)


def start_up(binary):
    def setup(folder):
        ours = command("nofluke", "compare", *files(folder, 1000, binary))
        return ours, command("python", "-c", "import scipy.stats")

    return setup


RACES = [
    Race("`nf.compare`, 100 items, 0/1", "`ttest_rel` with its interval", 1, in_memory(True)),
    Race(
        "`nf.compare`, 100 items, continuous", "`ttest_rel` with its interval", 1, in_memory(False)
    ),
    Race("`nofluke compare`, two CSV files of 50,000 rows", "errorbars", 20, large_files),
    Race("`nofluke compare`, 1,000 rows, 0/1", "`import scipy.stats`", 1.5, start_up(True)),
    Race("`nofluke compare`, 1,000 rows, continuous", "`import scipy.stats`", 1.5, start_up(False)),
]
