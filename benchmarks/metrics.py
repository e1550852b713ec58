"""DeLong's test, every built-in metric against SciPy's bootstrap, and BLEU against sacrebleu."""

from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

import nofluke as nf
from benchmarks.harness import Race

WMT22 = Path(__file__).resolve().parents[2] / "shared" / "data" / "wmt22"
# Our defaults draw no resamples. SciPy's 9,999 would take hours over all the races. Its time is in
# proportion to its calls of the metric, so it makes a known share of them.
PEER_SHARE = {1000: 200, 100_000: 1000}


def labels(classes, n, rng):
    truth = rng.integers(0, classes, n)
    return truth, np.where(rng.random(n) < 0.7, truth, rng.integers(0, classes, n))


def scores(n, rng):
    truth = (rng.random(n) < 0.3).astype(int)
    return truth, 1 / (1 + np.exp(1 - 1.5 * truth - rng.normal(size=n)))


def class_scores(n, rng):
    truth = rng.integers(0, 5, n)
    odds = np.exp(np.eye(5)[truth] + rng.normal(size=(n, 5)))
    return truth, odds / odds.sum(axis=1, keepdims=True)


def numbers(n, rng):
    truth = rng.normal(size=n)
    return truth, truth + rng.normal(size=n)


def values(n, rng):
    return None, rng.lognormal(size=n)


def sklearn(name, **options):
    return lambda *columns: getattr(import_module("sklearn.metrics"), name)(*columns, **options)


def scipy(name):
    return lambda *columns: getattr(import_module("scipy.stats"), name)(*columns).statistic


BINARY, TEN = partial(labels, 2), partial(labels, 10)
RATES = "precision", "recall", "f1"
# Each job's data, and the function that the peer resamples. Its first word is the metric.
JOBS = {
    "accuracy": (TEN, sklearn("accuracy_score")),
    "balanced_accuracy": (TEN, sklearn("balanced_accuracy_score")),
    **{name: (BINARY, sklearn(f"{name}_score")) for name in RATES},
    "specificity": (BINARY, sklearn("recall_score", pos_label=0)),
    **{
        f"{name}_{how}": (TEN, sklearn(f"{name}_score", average=how))
        for name in RATES
        for how in ("macro", "weighted")  # The micro averages are accuracy.
    },
    "f1_macro of 1,000 classes": (partial(labels, 1000), sklearn("f1_score", average="macro")),
    "mcc": (TEN, sklearn("matthews_corrcoef")),
    "kappa": (TEN, sklearn("cohen_kappa_score")),
    "roc_auc": (scores, sklearn("roc_auc_score")),
    "roc_auc_ovr": (class_scores, sklearn("roc_auc_score", multi_class="ovr")),
    "average_precision": (scores, sklearn("average_precision_score")),
    "log_loss": (scores, sklearn("log_loss")),
    "brier": (scores, sklearn("brier_score_loss")),
    "mae": (numbers, sklearn("mean_absolute_error")),
    "mse": (numbers, sklearn("mean_squared_error")),
    "rmse": (numbers, sklearn("root_mean_squared_error")),
    "r2": (numbers, sklearn("r2_score")),
    "pearson": (numbers, scipy("pearsonr")),
    "spearman": (numbers, scipy("spearmanr")),
    "median": (values, np.median),
    "p95": (values, partial(np.quantile, q=0.95)),
    "iqm": (values, lambda x: import_module("scipy.stats").trim_mean(x, 0.25)),
}


def against_scipy(job, n, folder):
    from scipy.stats import bootstrap

    make, function = JOBS[job]
    truth, x = make(n, np.random.default_rng(0))
    columns, roles = ([x], {}) if truth is None else ([truth, x], {"truth": truth})
    return partial(nf.estimate, x, metric=job.split()[0], **roles), partial(
        bootstrap,
        (np.arange(n),),
        lambda items: function(*(column[items] for column in columns)),
        vectorized=False,
        method="percentile",
        n_resamples=10_000 // PEER_SHARE[n] - 1,
        rng=0,
    )


def of_values(metric, n, folder):
    rng = np.random.default_rng(0)
    x, tokens = rng.lognormal(size=n), rng.integers(1, 50, n)
    right = rng.random((n, 5)) < rng.random((n, 1))
    scores, roles, value = {
        "mean": (x, {}, x.mean),
        "ratio": (x, {"denominator": tokens}, lambda: x.sum() / tokens.sum()),
        "perplexity": (-x, {"denominator": tokens}, lambda: np.exp(x.sum() / tokens.sum())),
        "pass@5": (right, {}, lambda: right.any(axis=1).mean()),
    }[metric]
    return partial(nf.estimate, scores, metric=metric, **roles), value


def of_text(metric, n, folder):
    rng = np.random.default_rng(0)
    words = rng.zipf(1.3, (n, 20)) % 5000
    heard = np.where(rng.random(words.shape) < 0.2, words + 1, words)
    truth, guess = ([" ".join(map(hex, row)) for row in table] for table in (words, heard))
    if metric == "chrf":
        value = partial(import_module("sacrebleu").corpus_chrf, guess, [truth])
    else:
        value = partial(getattr(import_module("jiwer"), metric), truth, guess)
    return partial(nf.estimate, guess, truth=truth, metric=metric), value


def delong(digits, folder):
    from MLstatkit import Delong_test

    rng = np.random.default_rng(0)
    truth, old = scores(1_000_000, rng)
    old, new = (x.round(digits) for x in (old, (old + rng.random(len(old)) / 5) / 1.2))
    ours = partial(nf.compare, old, new, truth=truth, metric="roc_auc", method="delong")
    return ours, partial(Delong_test, truth, old, new)


def bleu(method, folder):
    from sacrebleu.metrics import BLEU
    from sacrebleu.significance import PairedTest

    old, new, truth = (
        (WMT22 / f"generaltest2022.de-en.{name}.en").read_text().splitlines()
        for name in ("hyp.Online-A", "hyp.Lan-Bridge", "ref.A")
    )

    def theirs():
        metrics = {"bleu": BLEU(references=[truth])}
        return PairedTest([("old", old), ("new", new)], metrics, None, "bs", n_samples=1000)()

    ours = partial(nf.compare, old, new, truth=truth, metric="bleu", method=method, resamples=1000)
    return ours, theirs


RACES = [
    Race("DeLong comparison, 1,000,000 items", "MLstatkit", 10, partial(delong, 15)),
    Race("DeLong comparison, 1,000,000 tied items", "MLstatkit", 10, partial(delong, 6)),
    *(
        Race(
            f"Default interval of {job}, {n:,} items",
            f"scipy.stats.bootstrap, scaled from 1/{share:,} of its resamples",
            20,
            partial(against_scipy, job, n),
            share=1 / share,
        )
        for job in JOBS
        for n, share in PEER_SHARE.items()
    ),
    *(
        Race(
            f"Default interval of {metric}, {n:,} items",
            f"{peer}, for the value alone",
            0,
            partial(setup, metric, n),
        )
        for setup, n, peer, metrics in (
            (of_values, 100_000, "NumPy", ("mean", "ratio", "perplexity", "pass@5")),
            (of_text, 1000, "sacrebleu", ("chrf",)),
            (of_text, 1000, "jiwer", ("wer", "cer")),
        )
        for metric in metrics
    ),
    *(
        Race(
            f"BLEU comparison on WMT22, {how}",
            "sacrebleu's paired bootstrap, 1,000 resamples",
            1,
            partial(bleu, method),
        )
        for method, how in (("auto", "default"), ("percentile", "1,000 resamples"))
        if WMT22.is_dir()
    ),
]
