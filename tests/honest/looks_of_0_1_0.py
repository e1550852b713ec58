"""The looks in ledger_0_1_0.sql, which 0.1.0 wrote by running this file. Never write it again."""

import sqlite3
import sys

import numpy as np
import polars as pl

import nofluke as nf


def table(step, n=60, prefix="a-", **columns):
    ids = [f"{prefix}{i}" for i in range(n)]
    return pl.DataFrame({"id": ids, "score": np.arange(n) % step > 0, **columns})


def pair(prefix, n=60, **columns):
    return table(3, n, prefix, **columns), table(7, n, prefix, **columns)


ROWS = np.arange(60)
LABELS = np.array(["cat", "dog", "eel"])
SEEDS = [pl.DataFrame({"seed": [1, 2, 3], "score": x}) for x in ([0.1, 0.2, 0.4], [0.5, 0.7, 0.6])]
DAYS = (np.datetime64("2024-01-01") + ROWS).astype(str)
GRADED = tuple(np.where(ROWS < 30, ROWS % step > 0, np.nan) for step in (4, 6))

LOOKS = {
    "plain": (pair("a-"), {"margin": 0.02}),
    "one side": (pair("a-"), {"alternative": "greater", "level": 0.99}),
    "one model": ((table(5),), {}),
    "clusters": (pair("a-"), {"cluster": ROWS // 3}),
    "tasks": (pair("a-"), {"task": ROWS % 4, "task_weights": "equal"}),
    "labels": (
        (LABELS[ROWS % 2], LABELS[ROWS // 2 % 3]),
        {"truth": LABELS[ROWS % 3], "item": table(2)["id"], "metric": "f1_macro"},
    ),
    "median": ((np.sin(ROWS), np.cos(ROWS)), {"metric": "median"}),
    "dropped": ((np.where(ROWS == 7, np.nan, ROWS % 5), ROWS % 7), {"missing": "drop"}),
    "repeats": ((np.sin(ROWS).reshape(20, 3), np.cos(ROWS).reshape(20, 3)), {}),
    "judge": (pair("a-"), {"human": GRADED}),
    "counts": ((nf.Counts(40, 60), nf.Counts(50, 60)), {}),
    "summary": ((nf.Summary(5, 1, 60),), {}),
    "seeds": (SEEDS, {}),
    "patients": (pair("p-", patient_id=ROWS // 6), {}),
    "dates": ([side.with_columns(id=DAYS) for side in pair("")], {}),
    "stream": (pair("s-", 40), {"sequential": True}),
    "grown stream": (pair("s-"), {"sequential": True}),
    "sealed": (pair("final-"), {}),
}


def take(name, path):
    inputs, options = LOOKS[name]
    return (nf.compare if len(inputs) == 2 else nf.estimate)(*inputs, ledger=path, **options)


if __name__ == "__main__":
    file = sys.argv[1]
    nf.ledger(file, looks=20, metric="accuracy", margin=0.02, items=table(2))
    nf.ledger(file, seal=True, items=table(2, prefix="final-"))
    for name in LOOKS:
        take(name, file)
    nf.ledger(file, seal=True, items=200)
    print("PRAGMA application_id = 1852206187;\nPRAGMA user_version = 1;")
    print(*sqlite3.connect(file).iterdump(), sep="\n")
