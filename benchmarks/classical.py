"""Each test against SciPy's, on samples of 100 and of 1,000,000 values.

Ours always gives an interval and an effect size. SciPy is asked only for the test.
"""

from functools import partial

import numpy as np

import nofluke as nf
from benchmarks.harness import Race


def of_values(ours, theirs, count, **options):
    """`theirs` is given the module scipy.stats, then the samples."""

    def setup(n, folder):
        from scipy import stats

        samples = list(np.random.default_rng(n).normal(size=(count, n)))
        return partial(ours, *samples, **options), partial(theirs, stats, *samples)

    return setup


def of_counts(ours, theirs, count, **options):
    """`theirs` is given the module scipy.stats, then a row of successes and failures per sample."""

    def setup(n, folder):
        from scipy import stats

        correct = np.random.default_rng(n).binomial(n, 0.6, count)
        table = np.column_stack((correct, n - correct))
        given = [table] if ours is nf.chi_square_test else [nf.Counts(k, n) for k in correct]
        return partial(ours, *given, **options), partial(theirs, stats, table)

    return setup


def call(name, *more, **options):
    return lambda stats, *samples: getattr(stats, name)(*samples, *more, **options)


independence = call("chi2_contingency", correction=False)
JOBS = {
    "describe": of_values(
        nf.describe, lambda s, x: (s.describe(x), np.quantile(x, [0.25, 0.5, 0.75]), s.mode(x)), 1
    ),
    "one-sample t": of_values(nf.mean_test, call("ttest_1samp", 0), 1),
    "Welch's t": of_values(nf.mean_test, call("ttest_ind", equal_var=False), 2),
    "paired t": of_values(nf.mean_test, call("ttest_rel"), 2, paired=True),
    "Welch's ANOVA": of_values(nf.mean_test, call("f_oneway", equal_var=False), 3),
    "ANOVA": of_values(nf.mean_test, call("f_oneway"), 3, method="anova"),
    "Bartlett": of_values(nf.variance_test, call("bartlett"), 3, method="bartlett"),
    "robust test of two variances": of_values(nf.variance_test, call("levene"), 2),
    "Brown–Forsythe": of_values(nf.variance_test, call("levene"), 3),
    "signed-rank": of_values(nf.rank_test, call("wilcoxon"), 2, paired=True),
    "Mann–Whitney": of_values(nf.rank_test, call("mannwhitneyu"), 2),
    "Kruskal–Wallis": of_values(nf.rank_test, call("kruskal"), 3),
    "Pearson": of_values(nf.correlation, call("pearsonr"), 2),
    "Spearman": of_values(nf.correlation, call("spearmanr"), 2, method="spearman"),
    "Kendall": of_values(nf.correlation, call("kendalltau"), 2, method="kendall"),
    "exact binomial": of_counts(
        nf.proportion_test,
        lambda s, table: s.binomtest(table[0, 0], table.sum(), 0.6),
        1,
        null=0.6,
        method="exact",
    ),
    "pooled z": of_counts(nf.proportion_test, independence, 2),
    "Fisher": of_counts(nf.proportion_test, call("fisher_exact"), 2, method="exact"),
    "chi-square": of_counts(nf.chi_square_test, independence, 3),
}

RACES = [
    Race(f"{name}, n = {n:,}", "SciPy", 1, partial(setup, n))
    for name, setup in JOBS.items()
    for n in (100, 1_000_000)
]
