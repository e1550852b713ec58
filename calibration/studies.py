"""A world sampled under a design, our interval and the peers' on it, and the rows that result."""

import warnings
from functools import cache, partial

import numpy as np

import nofluke as nf
from calibration.harness import Row
from calibration.worlds import WORLDS, transcripts
from nofluke.metrics.metric import Rows
from nofluke.metrics.registry import resolve

# Sizes, as shares of the items.
CLUSTERS = {"8 unequal clusters": np.geomspace(1, 16, 8), "30 clusters": np.ones(30)}
TASKS = {"3 equal-weight tasks": np.geomspace(1, 4, 3), "6 equal-weight tasks": np.ones(6)}
# The share of a model's own noise, in sd, that its run or the task sets.
SWAY = 0.3
# The levels of tasks. With these weights they are also Gauss and Hermite's rule for those of runs.
LEVELS, WEIGHTS = 3**0.5 * np.array([-1, 0, 1]), np.array([1, 4, 1]) / 6


def noise(rng, group, repeats, level, of_item=False, of_model=False):
    """Answers to one item are much alike, and share all that is `of_item`, such as the truth."""
    alike = 0.3 if not repeats else 1.0 if of_item else 0.7
    shared = rng.standard_normal(group[-1] + 1)[group]
    z = alike**0.5 * shared + (1 - alike) ** 0.5 * rng.standard_normal(len(group))
    return (1 - SWAY**2) ** 0.5 * z + SWAY * level() if level and of_model else z


def tables(world, z, **design):
    models, roles = WORLDS[world](z)
    return [{"prediction" if "truth" in roles else "score": x, **roles, **design} for x in models]


def bound(metric, tables):
    return resolve(metric).bind([Rows(table) for table in tables])


@cache
def population(metric, world, level=None):
    items = np.arange(20_000 if WORLDS[world] is transcripts else 500_000)
    fixed = None if level is None else lambda: level
    z = partial(noise, np.random.default_rng(0), items, False, fixed)
    return np.array([statistic.value() for statistic in bound(metric, tables(world, z))])


def true_values(metric, world, design):
    if design not in TASKS and "runs" not in design:
        return population(metric, world)
    each = [population(metric, world, level) for level in LEVELS]
    return np.average(each, axis=0, weights=None if design in TASKS else WEIGHTS)


def split(n, shares):
    return np.repeat(np.arange(len(shares)), np.rint(n * shares / shares.sum()).astype(int))


def sample(world, n, design, rng):
    """Two models' tables. A test set without positives is refused, and has no interval to judge."""
    group, level, extra = np.arange(n), None, {}
    parts = np.zeros(n, dtype=int)
    if design in CLUSTERS:
        extra["cluster"] = group = split(n, CLUSTERS[design])
        parts = 0 * group
    elif design in TASKS:
        extra["task"] = parts = split(n, TASKS[design])
        group, level = np.arange(len(parts)), lambda: LEVELS[parts % 3]
    elif "folds" in design:
        extra["fold"] = parts = group % int(design.split()[0])
    elif "repeats" in design or "runs" in design:
        k = int(design.split()[0])
        group, turn = np.divmod(np.arange(n * k), k)
        extra, parts = {"item": group, design.split()[1][:-1]: turn}, 0 * group
        level = (lambda: rng.standard_normal(k)[turn]) if "runs" in design else None
    while True:
        found = tables(world, partial(noise, rng, group, "item" in extra, level), **extra)
        truth = found[0].get("truth", group)
        if all(np.any((own := truth[parts == k]) != own[0]) for k in range(parts.max() + 1)):
            return found


def study(world, n, design, difference, rng):
    old, new = sample(world, n, design, rng)
    if design == "unpaired":
        old = sample(world, n, design, rng)[0]
    return [old, new] if difference else [new]


def ours(metric, models, design, function=None, **options):
    options |= {"metric": function or metric}
    if design in TASKS:
        options["task_weights"] = "equal"
    if len(models) == 1:
        found = nf.estimate(*models, **options)
    else:
        found = nf.compare(*models, paired=design != "unpaired", **options).difference
    return found.low, found.high


def scipy_bootstrap(metric, models, design):
    """SciPy's default, BCa, over the rows. Only the metric's value is ours, for speed."""
    from scipy.stats import bootstrap

    statistics = bound(metric, models)

    def value(statistic, rows):
        size, flat = statistic.size, rows.reshape(-1, rows.shape[-1])
        cells = flat + size * np.arange(len(flat))[:, None]
        weights = np.bincount(cells.ravel(), minlength=size * len(flat)).reshape(-1, size)
        return statistic.weighted(weights).reshape(rows.shape[:-1])

    def quantity(*drawn, axis):
        *old, new = map(value, statistics, drawn * 2)
        return new - sum(old)

    samples = [np.arange(s.size) for s in statistics[: 1 + (design == "unpaired")]]
    return bootstrap(samples, quantity, n_resamples=999, rng=0).confidence_interval


def scipy_t(metric, models, design):
    from scipy import stats

    scores = [resolve(metric).scores(Rows(table)) for table in models[::-1]]
    if len(scores) == 1:
        return stats.ttest_1samp(*scores, 0).confidence_interval()
    test = stats.ttest_ind if design == "unpaired" else stats.ttest_rel
    return test(*scores).confidence_interval()


def mlstatkit_delong(metric, models, design):
    from MLstatkit import Delong_test

    old, new = models[0]["prediction"], models[-1]["prediction"]
    other = old if len(models) == 2 else np.arange(len(new)) % 7
    z, _, _, interval, before, after, *_ = Delong_test(
        models[-1]["truth"], other, new, n_boot=200, random_state=0
    )
    if len(models) == 1:
        return interval
    # It gives no interval for the difference; this is the one that its test inverts.
    return after - before + np.array([-1.96, 1.96]) * abs(np.divide(after - before, z))


BOOTSTRAP = "SciPy's bootstrap (999 resamples)", scipy_bootstrap
STUDENT = "SciPy's t", scipy_t
DELONG = "MLstatkit's DeLong", mlstatkit_delong


def quietly(method, *arguments):
    """A peer's interval. Where it has none, it warns and gives NaN, which covers nothing."""
    with warnings.catch_warnings(action="ignore"):
        return method(*arguments)


def trial(method, metric, world, n, design, difference, found, rng):
    """Whether the interval holds the true value or, with `found`, shows which model is better."""
    old, new = true_values(metric, world, design)
    low, high = method(metric, study(world, n, design, difference, rng), design)
    if found:
        return low > 0 if new > old else high < 0
    return low <= new - old * difference <= high


def rows(metric, world, n, design="", *, only=None, peer=None, label=None, **settings):
    """Coverage for one model and for the difference, or `only` for "one" or "difference"."""
    fields = {"floor": 0.93, "trials": 500}
    fields |= {key: settings.pop(key) for key in ("floor", "trials", "quick") if key in settings}
    for what in [only] if only else ["one", "difference"][design == "unpaired" :]:
        setting = metric, world, n, design, what != "one", what == "found"
        usual = peer and (peer[0], partial(trial, partial(quietly, peer[1]), *setting))
        suffix = {"one": "", "difference": " difference", "found": ": real gain found"}[what]
        name = ", ".join(filter(None, [(label or metric) + suffix, world, f"n = {n}", design]))
        yield Row(name, partial(trial, partial(ours, **settings), *setting), peer=usual, **fields)
