"""Fits beside SciPy's. Ours come with standard errors, intervals and the log-likelihood."""

from functools import partial

import numpy as np

import nofluke as nf
from benchmarks.harness import Race
from nofluke.results.distribution import Distribution

# Each family's true parameters, its name in SciPy, and what SciPy must hold fixed.
CONTINUOUS = {
    "normal": ({"mean": 5, "sd": 2}, "norm", {}),
    "exponential": ({"rate": 2}, "expon", {"floc": 0}),
    "lognormal": ({"mu": 0, "sigma": 1}, "lognorm", {"floc": 0}),
    "gamma": ({"shape": 3, "rate": 2}, "gamma", {"floc": 0}),
    "beta": ({"a": 2, "b": 5}, "beta", {"floc": 0, "fscale": 1}),
}
DISCRETE = {
    "bernoulli": ({"p": 0.3}, "bernoulli", {"p": (0, 1)}),
    "binomial": ({"trials": 20, "p": 0.3}, "binom", {"n": (20, 20), "p": (0, 1)}),
    "poisson": ({"rate": 4}, "poisson", {"mu": (0, 20)}),
}


def sample(family, n):
    from scipy import stats

    truth, name, fixed = (CONTINUOUS | DISCRETE)[family]
    x = Distribution(family, truth).frozen().rvs(n, random_state=1)
    return x, getattr(stats, name), fixed


def continuous(family, n, _folder):
    x, law, fixed = sample(family, n)
    return lambda: nf.fit(x, family), lambda: law.fit(x, **fixed)


def with_likelihood(family, n, _folder):
    x, law, fixed = sample(family, n)
    return lambda: nf.fit(x, family), lambda: law.nnlf(law.fit(x, **fixed), x)


def discrete(family, n, _folder):
    from scipy import optimize, stats

    x, law, bounds = sample(family, n)
    trials = 20 if family == "binomial" else None

    # A local search: SciPy's default, differential evolution, is slower still.
    def local(f, bounds, **_):
        return optimize.minimize(f, np.mean(bounds, axis=1), bounds=bounds, method="Powell")

    return lambda: nf.fit(x, family, trials=trials), lambda: stats.fit(
        law, x, bounds, optimizer=local
    )


def generic(family, n, _folder):
    from scipy import stats

    x, law, fixed = sample(family, n)
    return lambda: nf.fit(x, family), lambda: stats.rv_continuous.fit(law, x, **fixed)


def races(what, peer, target, setup, families, sizes=(100, 1_000_000)):
    return [
        Race(f"Fit {family}{what}, {n:,} values", peer, target, partial(setup, family, n))
        for family in families
        for n in sizes
    ]


RACES = [
    *races("", "SciPy's `fit` method", 1, continuous, CONTINUOUS),
    *races(
        " with its likelihood",
        "SciPy's `fit`, `nnlf`",
        1,
        with_likelihood,
        ("normal", "exponential"),
        [100],
    ),
    *races("", "`scipy.stats.fit`", 20, discrete, DISCRETE),
    *races(" in closed form", "SciPy's generic optimiser", 20, generic, ("normal", "lognormal")),
]
