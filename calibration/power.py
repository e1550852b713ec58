"""How often a real gain is found, beside a valid method for the same setting."""

import numpy as np
from scipy import special, stats

import nofluke as nf
from calibration import peers
from calibration.harness import Row
from calibration.means import chances, labels

SIGNS = np.random.default_rng(0).choice([-1.0, 1.0], (2000, 400))


def gain(name, draw, peer, *, quick=0, **options):
    """`draw(rng)` gives old and new, and `peer` a name and a test of them."""

    def ours(rng):
        return nf.compare(*draw(rng), **options).difference.low > 0

    def usual(rng):
        return peer[1](*draw(rng), **options)

    how = {"trials": 1000, "quick": quick}
    return Row(f"Gain found: {name}", ours, peer=(peer[0], usual), power=True, **how)


def by_t(old, new, **options):
    return new.mean() > old.mean() and not peers.t_of_means((old, new), 0, **options)


def by_signs(old, new):
    d = new - old
    return np.mean(SIGNS[:, : len(d)] @ d >= d.sum() - 1e-9) < 0.025


def by_percentiles(old, new, metric, **_):
    rows = np.random.default_rng(0).integers(len(old), size=(999, len(old)))
    q = {"p95": 0.95, "median": 0.5}[metric]
    draws = np.quantile(new[rows], q, axis=1) - np.quantile(old[rows], q, axis=1)
    return np.quantile(draws, 0.025) > 0


def by_two_way(old, new, **_):
    return new.mean() > old.mean() and not peers.around(*peers.two_way(new * 1.0 - old), 0)


T, SIGN_FLIP = ("paired t", by_t), ("sign-flip test", by_signs)
PERCENTILE = "percentile bootstrap", by_percentiles


def partly_changed(rng, n=50, share=0.3):
    old = rng.beta(5, 3, n)
    return old, old + (rng.random(n) < share) * (0.09 + 0.07 * rng.standard_t(4, n))


def many_answers(rng, n=30, answers=32):
    old = chances(rng, 0.55, 0.4, n)
    new = special.expit(special.logit(old.clip(1e-3, 0.999)) + rng.normal(0.55, 0.9, n))
    return tuple(rng.random((n, answers)) < p[:, None] for p in (old, new))


def ratings(rng, n=30, shares=(0.02, 0.03, 0.07, 0.23), shift=0.6):
    cuts, shared = stats.norm.ppf(np.cumsum(shares)), rng.normal(size=n) * 0.7**0.5
    latent = (shared + rng.normal(lift, 0.3**0.5, n) for lift in (0, shift))
    return tuple(1.0 + cuts.searchsorted(z) for z in latent)


def latencies(rng, n=200, own=0.25, shift=0.25):
    z = 0.76 * rng.normal(size=n)
    return tuple(100 * np.exp(z + own * rng.normal(size=n) + lift) for lift in (0, shift))


def shared_seeds(rng, n=1000, runs=5):
    ease, luck = rng.normal(size=(n, 1)), rng.normal(0, 0.15 * 0.8**0.5, runs)
    skills = (1 + lift + luck + rng.normal(0, 0.15 * 0.2**0.5, runs) for lift in (0, 0.17))
    return tuple(rng.normal(size=(n, runs)) < ease + skill for skill in skills)


def in_clusters(rng, cluster, lift):
    old = rng.normal(size=len(cluster))
    effects = rng.normal(0, 0.3, cluster[-1] + 1)[cluster]
    return old, old + lift + effects + rng.normal(size=len(cluster))


def leader(rng, rivals=19, n=1000):
    skills = np.r_[0.4, np.zeros(rivals)][:, None] * 0.85 + 0.7
    return rng.normal(size=(rivals + 1, n)) < skills + rng.normal(size=n)


def named_alone(rng):
    return nf.leaderboard(dict(enumerate(leader(rng)))).best_set == ("0",)


def by_hsu(rng):
    """Dunnett's one-sided critical value for 19 comparisons is 2.63."""
    x = leader(rng) * 1.0
    gaps = x[0] - x[1:]
    return (gaps.mean(axis=1) / stats.sem(gaps, axis=1)).min() > 2.63


TEN, UNEQUAL = labels([20] * 10), labels([5, 8, 12, 20, 35, 60, 110, 250])

ROWS = [
    gain("30% of 50 scores change", partly_changed, T, quick=300),
    gain("30 items × 32 answers", many_answers, ("t on item means", by_t), quick=300),
    gain("30 ratings from 1 to 5", ratings, SIGN_FLIP, quick=300),
    gain("p95 of 200 latencies", latencies, PERCENTILE, metric="p95", resamples=2000),
    gain(
        "5 shared seeds × 1,000 items",
        shared_seeds,
        ("paired two-way analysis", by_two_way),
        run=range(5),
        paired=True,
    ),
    Row(
        "The one model that leads 19 others is named",
        named_alone,
        trials=500,
        quick=100,
        peer=("Hsu's comparisons with the best", by_hsu),
        power=True,
    ),
    gain("10 clusters of 20", lambda r: in_clusters(r, TEN, 0.35), ("CR2 t", by_t), cluster=TEN),
    gain(
        "8 very unequal clusters",
        lambda r: in_clusters(r, UNEQUAL, 0.6),
        ("CR2 t", by_t),
        cluster=UNEQUAL,
    ),
    gain("12 normal scores", lambda r: tuple(r.normal([[0], [1.2]], 1, (2, 12))), T),
    gain("10% of 150 scores change", lambda r: partly_changed(r, 150, 0.1), T),
    gain("60 items × 8 answers", lambda r: many_answers(r, 60, 8), T),
    gain(
        "100 ratings around 3",
        lambda r: ratings(r, 100, (0.1, 0.2, 0.4, 0.2), 0.25),
        SIGN_FLIP,
    ),
    gain(
        "heavy-tailed gains on 40 items",
        lambda r: (np.zeros(40), 0.7 + r.standard_t(3, 40)),
        T,
    ),
    gain(
        "median of 40 latencies that move together",
        lambda r: latencies(r, 40, 0.05, 0.1),
        PERCENTILE,
        metric="median",
        resamples=2000,
    ),
    gain(
        "median of 400 latencies",
        lambda r: latencies(r, 400, 0.25, 0.1),
        PERCENTILE,
        metric="median",
    ),
]
