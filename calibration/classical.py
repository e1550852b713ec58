"""False alarms of each cell of the grid of tests, and the coverage of their effect sizes."""

import math

import numpy as np

import nofluke as nf
from calibration.harness import Row, covers

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "t(4)": lambda rng, n: rng.standard_t(4, n) / math.sqrt(2),
    "exponential": lambda rng, n: rng.exponential(size=n) - 1,
    "lognormal": lambda rng, n: rng.lognormal(size=n),
    "5-point": lambda rng, n: rng.binomial(4, 0.5, n) - 2.0,
    "mostly 0": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.02),
}


def alarms(test, shape, sizes, sds=None, **options):
    def trial(rng):
        samples = [
            SHAPES[shape](rng, n) * sd for n, sd in zip(sizes, sds or [1] * 99, strict=False)
        ]
        return test(*samples, **options).reject

    return trial


def count_alarms(p, sizes, **options):
    def trial(rng):
        counts = [nf.Counts(rng.binomial(n, p), n) for n in sizes]
        if len(sizes) > 2 and not any(c.correct for c in counts):
            return False
        return nf.proportion_test(*counts, **options).reject

    return trial


def pair_alarms(n, disagreement, **options):
    def trial(rng):
        agree = (1 - disagreement) / 2
        table = rng.multinomial(n, [agree, disagreement / 2, disagreement / 2, agree])
        return nf.proportion_test(table.reshape(2, 2), paired=True, **options).reject

    return trial


def table_alarms(n, shares):
    def trial(rng):
        table = rng.multinomial(n, shares.ravel()).reshape(shares.shape)
        if len(shares) == 1:
            return nf.chi_square_test(table, expected=shares[0], resamples=999).reject
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        return nf.chi_square_test(table, resamples=999).reject

    return trial


def size(name, trial, peer=None, ceiling=0.05, quick=200):
    return Row(f"False alarms: {name}", trial, ceiling=ceiling, quick=quick, peer=peer)


def approximate(name, trial, peer=None, quick=200):
    """A test that is not exact is held to the 93% floor of every default."""
    return size(name, trial, peer, 0.07, quick)


def coverage(name, trial):
    return Row(f"Coverage: {name}", trial, floor=0.93, quick=200)


def shifted(test, sizes, shifts, truth, field="effect", **options):
    def trial(rng):
        samples = [rng.normal(shift, 1, n) for n, shift in zip(sizes, shifts, strict=True)]
        return covers(getattr(test(*samples, **options), field), truth)

    return trial


def correlated(method, rho, truth):
    def trial(rng):
        x, noise = rng.normal(size=(2, 30))
        y = rho * x + math.sqrt(1 - rho * rho) * noise
        return covers(nf.correlation(x, y, method=method).estimate, truth)

    return trial


def variance_ratio(rng):
    draw = SHAPES["t(4)"]
    return covers(nf.variance_test(2 * draw(rng, 30), draw(rng, 60)).estimate, 4)


def cramers_v(rng):
    table = rng.multinomial(100, [0.35, 0.15, 0.15, 0.35]).reshape(2, 2)
    return covers(nf.chi_square_test(table).effect, 0.4)


def cohens_w(rng):
    true, null = np.array([0.5, 0.4, 0.1]), np.array([0.54, 0.44, 0.02])
    test = nf.chi_square_test(rng.multinomial(300, true), expected=null)
    return covers(test.effect, math.sqrt(np.sum((true - null) ** 2 / null)))


mean, variance, rank = nf.mean_test, nf.variance_test, nf.rank_test
UNEQUAL = "normal", [10, 30, 50], [3, 1, 1]
HEAVY = "t(4)", [30, 30, 30]
NORMAL_BELOW_ONE = 0.8413447460685429

ROWS = [
    size("t, normal, n = 10", alarms(mean, "normal", [10])),
    size("z, normal, n = 10", alarms(mean, "normal", [10], sigma=1)),
    size("paired t, lognormal, n = 15", alarms(mean, "lognormal", [15, 15], paired=True)),
    size("Student's t, normal, n = 10 and 30", alarms(mean, "normal", [10, 30], method="student")),
    approximate(
        "Welch's t, n = 10 and 30, sd 3 and 1",
        alarms(mean, "normal", [10, 30], [3, 1]),
        ("Student's t", alarms(mean, "normal", [10, 30], [3, 1], method="student")),
    ),
    size("ANOVA, normal, 3 × 10", alarms(mean, "normal", [10] * 3, method="anova")),
    approximate(
        "Welch's ANOVA, unequal n and sd",
        alarms(mean, *UNEQUAL),
        ("ANOVA", alarms(mean, *UNEQUAL, method="anova")),
    ),
    *(
        size(f"{method} test of variance, normal", alarms(variance, "normal", sizes, method=method))
        for method, sizes in {"chi-square": [15], "f": [10, 20], "bartlett": [20] * 3}.items()
    ),
    *(
        approximate(
            f"one variance, {shape}, n = 30",
            alarms(variance, shape, [30]),
            ("chi-square", alarms(variance, shape, [30], method="chi-square")),
        )
        for shape in ("normal", "t(4)", "exponential")
    ),
    *(
        approximate(
            f"one variance, lognormal, n = {n}",
            alarms(variance, "lognormal", [n], null=math.e * (math.e - 1)),
        )
        for n in (30, 300)
    ),
    *(
        approximate(
            f"two variances, {shape}, n = 30 and 60",
            alarms(variance, shape, [30, 60]),
            ("F", alarms(variance, shape, [30, 60], method="f")),
        )
        for shape in ("t(4)", "lognormal")
    ),
    approximate(
        "three variances, t(4), 3 × 30",
        alarms(variance, *HEAVY),
        ("Bartlett", alarms(variance, *HEAVY, method="bartlett")),
    ),
    size("signed-rank, 5-point, n = 15", alarms(rank, "5-point", [15])),
    approximate("paired signed-rank, n = 80", alarms(rank, "lognormal", [80, 80], paired=True)),
    size("Mann–Whitney, 5-point, n = 8 and 12", alarms(rank, "5-point", [8, 12])),
    approximate("Mann–Whitney, lognormal, n = 60 each", alarms(rank, "lognormal", [60, 60])),
    approximate(
        "Mann–Whitney, 98% zeros, n = 12 and 800", alarms(rank, "mostly 0", [12, 800]), quick=0
    ),
    size("Kruskal–Wallis, 5-point, 3 × 4", alarms(rank, "5-point", [4] * 3), quick=100),
    approximate("Kruskal–Wallis, lognormal, 3 × 20", alarms(rank, "lognormal", [20] * 3)),
    approximate("one proportion, 0.8 of 100", count_alarms(0.8, [100], null=0.8)),
    size(
        "one proportion, 0.005 of 30",
        count_alarms(0.005, [30], null=0.005),
        ("z", count_alarms(0.005, [30], null=0.005, method="z")),
    ),
    approximate("pooled z, 0.9 of 200 each", count_alarms(0.9, [200, 200])),
    size("Fisher, 0.3 of 12 and 20", count_alarms(0.3, [12, 20], method="exact")),
    approximate("mid-p McNemar, n = 100, 10% disagree", pair_alarms(100, 0.1)),
    size("exact McNemar, n = 100, 10% disagree", pair_alarms(100, 0.1, method="exact")),
    approximate("four proportions, 0.2 of 50", count_alarms(0.2, [50] * 4)),
    size("analysis of means, 0.1 of 20 × 10", count_alarms(0.1, [10] * 20, method="anom")),
    approximate(
        "analysis of means, 0.1 of 5 × 130", count_alarms(0.1, [130] * 5, method="anom"), quick=100
    ),
    approximate(
        "chi-square, 3 × 3, n = 60", table_alarms(60, np.outer([5, 3, 2], [4, 4, 2]) / 100)
    ),
    approximate("chi-square fit, rare category", table_alarms(30, np.array([[0.6, 0.395, 0.005]]))),
    *(
        approximate(
            f"{method}, lognormal, n = 30",
            alarms(nf.correlation, "lognormal", [30, 30], method=method),
        )
        for method in ("pearson", "spearman", "kendall")
    ),
    coverage("Cohen's d of 0.8, n = 15 and 25", shifted(mean, [15, 25], [0.8, 0], 0.8)),
    coverage("η² of 1/7, 3 × 20", shifted(mean, [20] * 3, [-0.5, 0, 0.5], 1 / 7)),
    coverage(
        "chance of being higher, 0.84, n = 15 and 30",
        shifted(rank, [15, 30], [math.sqrt(2), 0], NORMAL_BELOW_ONE),
    ),
    coverage("variance ratio of 4, t(4), n = 30 and 60", variance_ratio),
    coverage("Cramér's V of 0.4, n = 100", cramers_v),
    coverage("Cohen's w, a rare category five times too common, n = 300", cohens_w),
    coverage("Pearson's r of 0.7, n = 30", correlated("pearson", 0.7, 0.7)),
    coverage("Spearman's ρ, n = 30", correlated("spearman", 0.7, 6 / math.pi * math.asin(0.35))),
    coverage("Kendall's τ, n = 30", correlated("kendall", 0.7, 2 / math.pi * math.asin(0.7))),
]
