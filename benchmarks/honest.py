"""What it costs to be allowed to peek: at most 20 times the plain comparison."""

import numpy as np

import nofluke as nf
from benchmarks.harness import Race


def race(name, draw, **options):
    def setup(_folder):
        old, new = draw(np.random.default_rng(0).random((2, 1_000_000)))
        return (
            lambda: nf.compare(old, new, sequential=True, **options),
            lambda: nf.compare(old, new, **options),
        )

    return Race(f"Sequential comparison, 1,000,000 {name}", "our plain comparison", 1 / 20, setup)


def coins(u):
    # A small gain settles late, which is the slow case.
    return u[0] < 0.8, u[1] < 0.803


RACES = [
    race("paired 0/1 scores", coins),
    race("0/1 scores in each of two arms", coins, paired=False),
    race("paired scores from 0 to 1", lambda u: (u[0], u[1] ** 0.99)),
]
