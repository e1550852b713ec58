"""The intervals that a careful user would work out, written from their textbooks."""

import numpy as np
from scipy import stats

from calibration.harness import within

Z = stats.norm.isf(0.025)


def around(value, variance, df, truth):
    reach = stats.t.isf(0.025, df) * np.sqrt(variance)
    return within(value - reach, value + reach, truth)


def sandwich(x, cluster=None, weight=None):
    """A mean, its CR2 variance, and Bell and McCaffrey's degrees of freedom."""
    cluster = np.arange(len(x)) if cluster is None else cluster
    share = np.ones(len(x)) if weight is None else weight
    share = share / share.sum()
    mean, held = share @ x, np.bincount(cluster, share)
    errors = np.bincount(cluster, share * (x - mean)) / np.sqrt(1 - held)
    u = held**2 / (1 - held)
    return mean, errors @ errors, 1 / (held @ held + u.sum() ** 2 - u @ u)


def satterthwaite(*parts):
    """The sum of (value, variance, df) parts that are independent."""
    values, variances, dfs = np.array(parts, dtype=float).T
    total = variances.sum()
    return values.sum(), total, total**2 / (variances**2 / dfs).sum() if total else dfs.sum()


def t_of_means(x, truth, *, paired=True, cluster=None, weight=None, task=None, **_):
    """t on item means, with CR2 for clusters and weights. `x` is one model or (old, new)."""
    models = [
        np.reshape(one, (len(one), -1)).mean(axis=1) for one in (x if type(x) is tuple else [x])
    ]
    if len(models) == 2 and not paired:
        return around(*satterthwaite(sandwich(-models[0]), sandwich(models[1])), truth)
    scores = models[-1] - sum(models[:-1])
    if task is not None:
        k = task.max() + 1
        return around(*satterthwaite(*(sandwich(scores[task == h] / k) for h in range(k))), truth)
    return around(*sandwich(scores, cluster, weight), truth)


def two_way(table):
    """The mean of items × runs, with the variance and the df of its analysis of variance."""
    n, runs = table.shape
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    interaction = (residuals**2).sum() / (n - 1) / (runs - 1) / table.size
    items, seeds = table.mean(1).var(ddof=1) / n, table.mean(0).var(ddof=1) / runs
    variance = max(items + seeds - interaction, items)
    spread = items**2 / (n - 1) + seeds**2 / (runs - 1) + interaction**2 / (n - 1) / (runs - 1)
    return table.mean(), variance, variance**2 / spread if spread else n - 1


def newey_west(d, truth):
    """Diebold and Mariano's test, with Bartlett weights on 4·(n/100)^(2/9) lags."""
    n, centred = len(d), d - d.mean()
    lags = int(4 * (n / 100) ** (2 / 9))
    weights = 2 * (1 - np.arange(1, lags + 1) / (lags + 1))
    products = [centred[lag:] @ centred[:-lag] for lag in range(1, lags + 1)]
    return around(d.mean(), (centred @ centred + weights @ products) / n**2, n - 1, truth)
