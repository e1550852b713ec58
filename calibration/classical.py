"""False alarms and power of each cell of the grid of tests, and the coverage of effect sizes.

False alarms stand beside the textbook test's. Power stands beside that of a test that is valid in
the same setting.
"""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np
from scipy import stats

import nofluke as nf
from calibration.harness import Row, covers, within

# Each has the mean 0, and all but the last two the variance 1.
SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "t(4)": lambda rng, n: rng.standard_t(4, n) / math.sqrt(2),
    "exponential": lambda rng, n: rng.exponential(size=n) - 1,
    "lognormal": lambda rng, n: (rng.lognormal(size=n) - math.exp(0.5)) / 2.161197,
    "5-point": lambda rng, n: rng.binomial(4, 0.5, n) - 2.0,
    "98% zeros": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.02) - 0.02,
}


def samples(shape, sizes, sds=(), *, shift=0.0, stretch=1.0):
    """The first sample is moved by `shift` and `stretch`. `shape` may be one for each sample."""
    shapes = [shape] * len(sizes) if isinstance(shape, str) else shape

    def draw(rng):
        each = zip(shapes, sizes, sds or [1] * len(sizes), strict=True)
        first, *others = (SHAPES[name](rng, n) * sd for name, n, sd in each)
        return first * stretch + shift, *others

    return draw


def counts(sizes, p, first=None):
    shares = [first or p, *[p] * (len(sizes) - 1)]
    return lambda rng: [*map(nf.Counts, rng.binomial(sizes, shares).tolist(), sizes)]


def table(n, shares):
    def draw(rng):
        cells = rng.multinomial(n, np.ravel(shares)).reshape(np.shape(shares))
        return [cells[cells.any(axis=1)][:, cells.any(axis=0)] if len(cells) > 2 else cells]

    return draw


def pairs(n, rho, df=None):
    """Bivariate normal, or with `df` bivariate t, which is dependent even when uncorrelated."""

    def draw(rng):
        x, noise = rng.normal(size=(2, n))
        scale = np.sqrt(df / rng.chisquare(df, n)) if df else 1
        return x * scale, (rho * x + math.sqrt(1 - rho * rho) * noise) * scale

    return draw


def rejects(test, draw):
    def trial(rng):
        found = test(*draw(rng))
        return getattr(found, "p_value", None) or found.pvalue

    return lambda rng: trial(rng) < 0.05


def cell(name, test, null, real=None, textbook=None, valid=None, *, ceiling=0.07, quick=200):
    """The rows of one setting. `textbook` and `valid` are each a peer's name and its test."""
    peer = textbook or valid
    peer = peer and (peer[0], rejects(peer[1], null))
    yield Row(f"False alarms: {name}", rejects(test, null), ceiling=ceiling, quick=quick, peer=peer)
    if real:
        peer = valid[0], rejects(valid[1], real)
        yield Row(f"Power: {name}", rejects(test, real), peer=peer, power=True, trials=1000)


def named(verb, method, name=None, **options):
    return name or method, partial(verb, method=method, **options)


def moved(shape, sizes, sds=(), **effect):
    return samples(shape, sizes, sds), samples(shape, sizes, sds, **effect)


def bootstrap_t(x):
    draws = np.random.default_rng(0).choice(x - x.mean(), (999, len(x)))
    t, seen = draws.mean(axis=1) / stats.sem(draws, axis=1), x.mean() / stats.sem(x)
    p = 2 * (1 + min(np.sum(t >= seen), np.sum(t <= seen))) / 1000
    return SimpleNamespace(pvalue=p)


def jackknife_z(x, y):
    """Fisher's z of Pearson's r, and its jackknife standard error."""
    kept = ~np.eye(len(x), dtype=bool)
    left = (np.broadcast_to(v, kept.shape)[kept].reshape(len(x), -1) for v in (x, y))
    z = np.arctanh(stats.pearsonr(*left, axis=1).statistic)
    return math.atanh(np.corrcoef(x, y)[0, 1]), math.sqrt((len(x) - 1) * z.var())


def jackknife_test(x, y):
    z, se = jackknife_z(x, y)
    return SimpleNamespace(pvalue=2 * stats.t.sf(abs(z) / se, len(x) - 2))


def coverage(name, verb, draw, truth, peer, field="effect", floor=0.93, quick=200):
    """`peer` has a name, and a test of ours or a function of the samples that gives bounds."""

    def trial(verb, rng):
        found = verb(*draw(rng))
        if isinstance(found, nf.HypothesisTest):
            return covers(getattr(found, field), truth)
        return within(*found, truth)

    peer = peer[0], partial(trial, peer[1])
    return Row(f"Coverage: {name}", partial(trial, verb), floor=floor, quick=quick, peer=peer)


def percentile(statistic, *, paired=False):
    def bounds(*columns):
        rng = np.random.default_rng(0)
        rows = [rng.integers(len(x), size=(499, len(x))) for x in columns]
        drawn = (x[rows[0] if paired else own] for x, own in zip(columns, rows, strict=True))
        return np.nanquantile(statistic(*drawn), [0.025, 0.975])

    return "percentile bootstrap", bounds


def of_cells(statistic):
    def bounds(cells):
        shares = cells.ravel() / cells.sum()
        drawn = np.random.default_rng(0).multinomial(cells.sum(), shares, 499) / cells.sum()
        return np.nanquantile(statistic(drawn.T), [0.025, 0.975])

    return "percentile bootstrap", bounds


def jackknife_interval(x, y):
    z, se = jackknife_z(x, y)
    return np.tanh(z + np.array([-se, se]) * stats.t.isf(0.025, len(x) - 2))


def phi(p):
    margins = (p[0] + p[1]) * (p[2] + p[3]) * (p[0] + p[2]) * (p[1] + p[3])
    return np.abs(p[0] * p[3] - p[1] * p[2]) / np.sqrt(margins)


def cohens_w(p):
    return np.sqrt(np.sum((np.transpose(p) - RARE) ** 2 / RARE, axis=-1))


def spearman(x, y):
    return stats.pearsonr(stats.rankdata(x, axis=1), stats.rankdata(y, axis=1), axis=1).statistic


def kendall(x, y):
    signs = np.sign((x[:, :, None] - x[:, None]) * (y[:, :, None] - y[:, None]))
    return signs.sum(axis=(1, 2)) / np.abs(signs).sum(axis=(1, 2))


mean, variance, rank, share = nf.mean_test, nf.variance_test, nf.rank_test, nf.proportion_test
permute, chi_square = (partial(f, resamples=499) for f in (nf.permutation_test, nf.chi_square_test))
T, WELCH, LEVENE = named(mean, "t"), named(mean, "welch", "Welch"), ("Levene", stats.levene)
MANN_WHITNEY, KRUSKAL = ("Mann–Whitney", stats.mannwhitneyu), ("Kruskal–Wallis", stats.kruskal)
BRUNNER, PEARSON = ("Brunner–Munzel", stats.brunnermunzel), named(nf.correlation, "pearson", "t")
RARE, GRID = np.array([0.54, 0.44, 0.02]), np.outer([5, 3, 2], [4, 4, 2]) / 100
TILT = np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]]) * 0.08


def tests():
    yield from cell("one mean, normal, n = 10", mean, *moved("normal", [10], shift=0.8), valid=T)
    for shape in ("exponential", "lognormal"):
        draws = moved(shape, [30], shift=-0.5)
        yield from cell(
            f"one mean, {shape}, n = 30",
            mean,
            *draws,
            T,
            ("bootstrap-t", bootstrap_t),
            ceiling=0.08,
            quick=600,
        )
    draws, paired = moved("lognormal", [15, 15], shift=0.8), named(mean, "t", paired=True)
    yield from cell(
        "paired means, lognormal, n = 15", partial(mean, paired=True), *draws, valid=paired
    )
    draws = moved("normal", [10, 30], [3, 1], shift=2.5)
    yield from cell(
        "two means, n = 10 and 30, sd 3 and 1",
        mean,
        *draws,
        named(mean, "student", "Student"),
        WELCH,
    )
    yield from cell(
        "two means, lognormal, n = 30 and 300",
        mean,
        samples("lognormal", [30, 300]),
        textbook=WELCH,
        ceiling=0.08,
    )
    draws = moved("normal", [10, 30, 50], [3, 1, 1], shift=3)
    yield from cell(
        "three means, unequal n and sd", mean, *draws, named(mean, "anova", "ANOVA"), WELCH
    )

    draws, plain = moved("normal", [10, 100], [3, 1], shift=2.5), named(permute, "plain")
    yield from cell("permuted means, n = 10 and 100, sd 3 and 1", permute, *draws, plain, WELCH)
    median, null = partial(permute, statistic="median"), samples("normal", [30, 100], [3, 1])
    yield from cell(
        "permuted medians, n = 30 and 100, sd 3 and 1",
        median,
        null,
        textbook=named(median, "plain"),
        quick=100,
    )

    textbook = named(variance, "chi-square")
    for shape in ("normal", "t(4)", "exponential", "lognormal"):
        yield from cell(
            f"one variance, {shape}, n = 30", variance, samples(shape, [30]), textbook=textbook
        )
    yield from cell(
        "two variances, normal, n = 30 and 60",
        variance,
        *moved("normal", [30, 60], stretch=1.5),
        valid=LEVENE,
    )
    for shapes in (["t(4)"] * 2, ["lognormal"] * 2, ["exponential", "normal"]):
        name = f"two variances, {' and '.join(dict.fromkeys(shapes))}, n = 30 and 60"
        yield from cell(
            name, variance, samples(shapes, [30, 60]), textbook=named(variance, "f", "F")
        )
    # Levene's test is not valid beside it, since it takes a change of shape for one of variance.
    draw = samples("t(4)", [30, 60], stretch=2)
    peer = "Levene, which needs one shape,", rejects(stats.levene, draw)
    yield Row("Power: two variances, t(4), n = 30 and 60", rejects(variance, draw), peer=peer)
    draws = moved("t(4)", [30] * 3, stretch=1.7)
    yield from cell(
        "three spreads, t(4), 3 × 30", variance, *draws, ("Bartlett", stats.bartlett), LEVENE
    )

    draws, wilcoxon = moved("normal", [80], shift=0.3), ("Wilcoxon", stats.wilcoxon)
    yield from cell("signed ranks, normal, n = 80", rank, *draws, valid=wilcoxon)
    draws = moved("5-point", [15], shift=1)
    yield from cell(
        "signed ranks, 5-point, n = 15", rank, *draws, valid=named(rank, "asymptotic"), ceiling=0.05
    )
    draws = moved("5-point", [8, 12], shift=1)
    yield from cell("two rank sums, 5-point, n = 8 and 12", rank, *draws, valid=MANN_WHITNEY)
    draws = moved("lognormal", [60, 60], shift=0.2)
    yield from cell("two rank sums, lognormal, n = 60 each", rank, *draws, valid=MANN_WHITNEY)
    for sds in ([3, 1], [1, 3]):
        name, draws = (
            f"two rank sums, n = 30 and 90, sd {sds[0]} and {sds[1]}",
            moved("normal", [30, 90], sds, shift=1.2),
        )
        yield from cell(name, rank, *draws, MANN_WHITNEY, BRUNNER, quick=600)
    yield from cell(
        "two rank sums, 98% zeros, n = 12 and 800",
        rank,
        samples("98% zeros", [12, 800]),
        textbook=MANN_WHITNEY,
        quick=0,
    )
    draws = moved("lognormal", [20] * 3, shift=0.4)
    yield from cell("three rank sums, lognormal, 3 × 20", rank, *draws, valid=KRUSKAL)
    null = samples("normal", [30, 60, 120], [4, 2, 1])
    yield from cell("three rank sums, unequal n and sd", rank, null, textbook=KRUSKAL, quick=600)

    draws, test = (counts([100], 0.8), counts([100], 0.9)), partial(share, null=0.8)
    yield from cell("one proportion, 0.8 of 100", test, *draws, valid=named(test, "exact"))
    test = partial(share, null=0.005)
    yield from cell(
        "one proportion, 0.005 of 30",
        test,
        counts([30], 0.005),
        textbook=named(test, "z"),
        ceiling=0.05,
    )
    draws = counts([200, 200], 0.9), counts([200, 200], 0.9, 0.8)
    yield from cell(
        "two proportions, 0.9 of 200 each", share, *draws, valid=named(share, "exact", "Fisher")
    )
    draws = table(100, [[0.45, 0.05], [0.05, 0.45]]), table(100, [[0.45, 0.12], [0.03, 0.4]])
    test = partial(share, paired=True)
    yield from cell(
        "paired proportions, n = 100, 10% disagree", test, *draws, valid=named(test, "z", "McNemar")
    )
    draws, test = (
        (counts([130] * 5, 0.1), counts([130] * 5, 0.1, 0.2)),
        partial(share, method="anom"),
    )
    yield from cell(
        "analysis of means, 0.1 of 5 × 130",
        test,
        *draws,
        valid=named(share, "chi-square"),
        quick=100,
    )
    draws, pearson = (table(60, GRID), table(60, GRID + TILT)), named(chi_square, "chi-square")
    yield from cell("a 3 × 3 table, n = 60", chi_square, *draws, valid=pearson)
    test = partial(chi_square, expected=(shares := [0.6, 0.395, 0.005]))
    yield from cell(
        "a fit with a rare category, n = 30",
        test,
        table(30, [shares]),
        textbook=named(test, "chi-square"),
    )

    yield from cell(
        "Pearson's r, normal, n = 30", nf.correlation, pairs(30, 0), pairs(30, 0.45), valid=PEARSON
    )
    draws = pairs(100, 0, 5), pairs(100, 0.35, 5)
    yield from cell(
        "Pearson's r, bivariate t(5), n = 100",
        nf.correlation,
        *draws,
        PEARSON,
        ("jackknife", jackknife_test),
        quick=400,
    )
    for method, peer in (("spearman", stats.spearmanr), ("kendall", stats.kendalltau)):
        test = partial(nf.correlation, method=method)
        yield from cell(
            f"{method.capitalize()}, n = 30",
            test,
            pairs(30, 0),
            pairs(30, 0.45),
            valid=("SciPy", peer),
        )


def effects():
    normal = named(mean, "welch", "noncentral t")
    yield coverage(
        "Cohen's d of 0.8, n = 15 and 25", mean, samples("normal", [15, 25], shift=0.8), 0.8, normal
    )
    yield coverage(
        "Cohen's d of 1, exponential, n = 30 each",
        mean,
        samples("exponential", [30, 30], shift=1),
        1,
        normal,
    )
    draw, anova = (
        samples("normal", [20] * 3, shift=math.sqrt(0.75)),
        named(mean, "anova", "noncentral F"),
    )
    yield coverage("η² of 1/7, 3 × 20", mean, draw, 1 / 7, anova)
    higher = percentile(lambda a, b: np.mean(a[:, :, None] > b[:, None], axis=(1, 2)))
    draw = samples("normal", [15, 30], shift=math.sqrt(2))
    yield coverage(
        "chance of being higher, 0.84, n = 15 and 30", rank, draw, stats.norm.cdf(1), higher
    )
    draw, ratio = samples("t(4)", [30, 60], stretch=2), percentile(lambda a, b: a.var(1) / b.var(1))
    yield coverage("variance ratio of 4, t(4), n = 30 and 60", variance, draw, 4, ratio, "estimate")
    yield coverage(
        "Cramér's V of 0.4, n = 100",
        chi_square,
        table(100, [[0.35, 0.15], [0.15, 0.35]]),
        0.4,
        of_cells(phi),
    )
    true, test = np.array([0.5, 0.4, 0.1]), partial(chi_square, expected=RARE)
    yield coverage(
        "Cohen's w, a rare category, n = 300",
        test,
        table(300, [true]),
        cohens_w(true),
        of_cells(cohens_w),
    )
    fisher = named(nf.correlation, "pearson", "Fisher's z")
    yield coverage("Pearson's r of 0.7, n = 30", nf.correlation, pairs(30, 0.7), 0.7, fisher)
    yield coverage(
        "Pearson's r of 0.6, bivariate t(3), n = 100",
        nf.correlation,
        pairs(100, 0.6, 3),
        0.6,
        ("jackknife", jackknife_interval),
        floor=0.9,
    )
    for name, truth, statistic in (
        ("Spearman", 6 / math.pi * math.asin(0.35), spearman),
        ("Kendall", 2 / math.pi * math.asin(0.7), kendall),
    ):
        test = partial(nf.correlation, method=name)
        yield coverage(
            f"{name}'s coefficient, n = 30",
            test,
            pairs(30, 0.7),
            truth,
            percentile(statistic, paired=True),
        )


ROWS = [*tests(), *effects()]
