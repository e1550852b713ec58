"""Coverage of the default intervals for metrics that are not plain means.

A world makes two models' results from standard normal noise, which is shared within a cluster, so
the true value of a metric is the same in every design. It is computed from a very large sample.
"""

from functools import cache, partial

import numpy as np
from scipy.special import ndtr, ndtri

import nofluke as nf
from calibration.harness import Row, covers
from nofluke.metrics.metric import Rows
from nofluke.metrics.registry import resolve

POPULATION = 1_000_000


def noise(rng, cluster, repeats, of_item=False):
    """Answers to one item are much alike, and share all that is `of_item`, such as the truth."""
    alike = 0.3 if not repeats else 1.0 if of_item else 0.7
    shared = rng.standard_normal(cluster[-1] + 1)[cluster]
    return alike**0.5 * shared + (1 - alike) ** 0.5 * rng.standard_normal(len(cluster))


def two(z):
    """The noise of two models, which find the same items hard."""
    shared = z()
    return [0.7**0.5 * shared + 0.3**0.5 * z() for _ in range(2)]


def labels(shares, errors, z):
    """Classes of these shares and error rates. The new model errs a quarter less."""
    k = len(shares)
    truth = np.minimum(np.cumsum(shares).searchsorted(ndtr(z(of_item=True))), k - 1)
    wrong = (truth + 1 + (ndtr(z()) * (k - 1)).astype(int)) % k
    rates = np.broadcast_to(errors, k)[truth]
    pairs = zip(two(z), (1, 0.75), strict=True)
    return [np.where(e < ndtri(rates * g), wrong, truth) for e, g in pairs], {"truth": truth}


def scores(share, aucs, z):
    truth = (z(of_item=True) < ndtri(share)).astype(int)
    pairs = zip(two(z), aucs, strict=True)
    return [e + truth * 2**0.5 * ndtri(auc) for e, auc in pairs], {"truth": truth}


def numbers(tails, z):
    truth, scale = z(of_item=True), np.exp(tails * z())
    return [truth + sd * scale * e for e, sd in zip(two(z), (0.7, 0.6), strict=True)], {
        "truth": truth
    }


def latencies(z):
    return [g * np.exp(0.8 * e) for e, g in zip(two(z), (1, 0.9), strict=True)], {}


def costs(z):
    return latencies(z)[0], {"denominator": (z() < 0.3).astype(float)}


def likelihoods(z):
    tokens = np.ceil(np.exp(3 + 0.6 * z()))
    pairs = zip(two(z), (1, 0.95), strict=True)
    return [-g * tokens * np.exp(0.7 + 0.25 * e) for e, g in pairs], {"denominator": tokens}


def transcripts(z):
    """Sentences of 4 to 15 words, of which some are misheard from a place on."""
    words = 4 + (12 * ndtr(z())).astype(int)
    text = np.array(
        [
            [" ".join([*"abcdefghijklmnop"[:kept], *"z" * (n - kept)]) for kept in range(16)]
            for n in range(16)
        ]
    )
    pairs = zip(two(z), (0.3, 0.22), strict=True)
    lost = [np.minimum(np.ceil(words * g * np.maximum(e, 0)).astype(int), words) for e, g in pairs]
    return [text[words, words - k] for k in lost], {"truth": text[words, words]}


WORLDS = {
    "1 in 5 positive": partial(labels, [0.8, 0.2], [0.06, 0.15]),
    "1 in 25 positive": partial(labels, [0.96, 0.04], [0.01, 0.35]),
    "near-perfect": partial(labels, [0.6, 0.4], 0.025),
    "classes of 70, 20, 7 and 3%": partial(labels, [0.7, 0.2, 0.07, 0.03], [0.05, 0.2, 0.3, 0.4]),
    "20 equal classes": partial(labels, [0.05] * 20, 0.3),
    "200 equal classes": partial(labels, [0.005] * 200, 0.3),
    "AUC 0.75": partial(scores, 0.35, (0.75, 0.8)),
    "AUC 0.95, 1 in 10 positive": partial(scores, 0.1, (0.94, 0.95)),
    "AUC 0.995": partial(scores, 0.5, (0.99, 0.995)),
    "normal errors": partial(numbers, 0),
    "heavy-tailed errors": partial(numbers, 0.4),
    "lognormal": latencies,
    "cost per solved item": costs,
    "unequal lengths": likelihoods,
    "short sentences": transcripts,
}
# Each design's cluster sizes, as shares of the items.
CLUSTERS = {"8 unequal clusters": np.geomspace(1, 16, 8), "30 clusters": np.ones(30)}


@cache
def true_values(metric, world):
    size = 40_000 if WORLDS[world] is transcripts else POPULATION
    models, roles = WORLDS[world](partial(noise, np.random.default_rng(0), np.arange(size), False))
    role = "prediction" if "truth" in roles else "score"
    return [s.value() for s in resolve(metric).bind([Rows({role: x, **roles}) for x in models])]


def sample(world, n, design, rng):
    """Two models' inputs, and their roles."""
    group, extra = np.arange(n), {}
    if design in CLUSTERS:
        sizes = np.rint(n * CLUSTERS[design] / CLUSTERS[design].sum()).astype(int)
        extra["cluster"] = group = np.repeat(np.arange(len(sizes)), sizes)
    elif design == "3 repeats":
        group = np.repeat(group, 3)
        extra = {"item": group, "repeat": np.tile([0, 1, 2], n)}
    models, roles = WORLDS[world](partial(noise, rng, group, "item" in extra))
    role = "prediction" if "truth" in roles else "score"
    return [{role: x, **roles, **extra} for x in models]


def trial(metric, world, n, design, difference, rng, function=None, **options):
    old, new = true_values(metric, world)
    options["metric"] = function or metric
    while True:
        tables = sample(world, n, design, rng)
        if design == "unpaired":
            tables[0], options["paired"] = sample(world, n, design, rng)[0], False
        # A test set without positives is refused, and so has no interval to judge.
        if all(len(np.unique(table.get("truth", [0, 1]))) > 1 for table in tables):
            break
    if difference:
        return covers(nf.compare(*tables, **options).difference, new - old)
    return covers(nf.estimate(tables[1], **options), new)


def own_f1(truth, prediction):
    return 2 * (truth & prediction).sum() / max(truth.sum() + prediction.sum(), 1)


def rows(metric, world, n, design="", *, quick=0, peer=None, label=None, **options):
    for difference in (False, True)[design == "unpaired" :]:
        what = (label or metric) + " difference" * difference
        run = partial(trial, metric, world, n, design, difference, **options)
        usual = peer and (peer, partial(run, method=peer, resamples=1000))
        name = ", ".join(filter(None, [what, world, f"n = {n}", design]))
        yield Row(name, run, floor=0.93, trials=1000, quick=quick, peer=usual)


ROWS = [
    *rows("f1", "1 in 5 positive", 50, quick=150, peer="percentile"),
    *rows("f1", "near-perfect", 30),
    *rows("f1", "1 in 5 positive", 30, "unpaired"),
    *rows("f1", "1 in 5 positive", 40, "3 repeats"),
    *rows("f1", "1 in 5 positive", 240, "8 unequal clusters", quick=100),
    *rows("f1", "near-perfect", 240, "30 clusters"),
    *rows("f1", "1 in 5 positive", 50, label="a user's F1", resamples=500, function=own_f1),
    *rows("precision", "1 in 25 positive", 200),
    *rows("mcc", "1 in 25 positive", 150),
    *rows("kappa", "near-perfect", 60),
    *rows("balanced_accuracy", "classes of 70, 20, 7 and 3%", 100),
    *rows("f1_macro", "classes of 70, 20, 7 and 3%", 30),
    *rows("f1_macro", "classes of 70, 20, 7 and 3%", 100, quick=100, peer="percentile"),
    *rows("f1_macro", "20 equal classes", 100),
    *rows("f1_macro", "200 equal classes", 4000),
    *rows("roc_auc", "AUC 0.95, 1 in 10 positive", 200, quick=100, peer="delong"),
    *rows("roc_auc", "AUC 0.75", 30, peer="delong"),
    *rows("roc_auc", "AUC 0.995", 100),
    *rows("roc_auc", "AUC 0.75", 240, "8 unequal clusters"),
    *rows("roc_auc", "AUC 0.75", 60, "unpaired"),
    *rows("average_precision", "AUC 0.95, 1 in 10 positive", 150),
    *rows("rmse", "heavy-tailed errors", 30, peer="percentile"),
    *rows("rmse", "normal errors", 240, "8 unequal clusters"),
    *rows("r2", "normal errors", 30),
    *rows("pearson", "normal errors", 30),
    *rows("pearson", "heavy-tailed errors", 120, "30 clusters"),
    *rows("spearman", "normal errors", 30),
    *rows("median", "lognormal", 30, quick=100),
    *rows("median", "lognormal", 240, "8 unequal clusters"),
    *rows("p95", "lognormal", 30, peer="percentile"),
    *rows("p95", "lognormal", 100, "3 repeats"),
    *rows("iqm", "lognormal", 30),
    *rows("ratio", "cost per solved item", 30),
    *rows("perplexity", "unequal lengths", 30),
    *rows("wer", "short sentences", 30),
    *rows("bleu", "short sentences", 30),
]
