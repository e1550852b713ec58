"""Time every verb as the data grow, in Python and as a whole process.

Run as `python -m benchmarks.sweep [TEXT]`. It exits with 1 if the last tenfold growth costs more
than 15 times the time or the memory.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import nofluke as nf
from benchmarks.harness import best_times, command, duration

SIZES = 100, 10_000, 100_000, 1_000_000
MOST_GROWTH = 15

# Each job is a verb, its inputs as columns of `table`, and its options.
JOBS = {
    "compare, 0/1, text ids": ("compare", "a b", {}),
    "compare, continuous": ("compare", "u v", {}),
    "compare, many small clusters": ("compare", "u v", {"cluster": "family"}),
    "compare, a few huge clusters": ("compare", "a b", {"cluster": "site"}),
    "compare, 30 tasks": ("compare", "a b", {"task": "topic"}),
    "compare, macro-F1, many classes": ("compare", "p q", {"truth": "kind", "metric": "f1_macro"}),
    "compare, MCC, small clusters": (
        "compare",
        "p q",
        {"truth": "kind", "metric": "mcc", "cluster": "family"},
    ),
    "compare, AUC with ties": ("compare", "r s", {"truth": "a", "metric": "roc_auc"}),
    "compare, average precision, small clusters": (
        "compare",
        "u v",
        {"truth": "a", "metric": "average_precision", "cluster": "family"},
    ),
    "compare, Spearman": ("compare", "u v", {"truth": "r", "metric": "spearman"}),
    "compare, p95, huge clusters": ("compare", "u v", {"metric": "p95", "cluster": "site"}),
    "compare, sequential": ("compare", "a b", {"sequential": True}),
    "estimate, a judge": ("estimate", "a", {"human": "checked"}),
    "leaderboard, 4 models": ("leaderboard", "u v r s", {}),
    "bootstrap, mean": ("bootstrap", "u", {}),
    "test permutation": ("permutation_test", "u v", {"paired": True}),
    "test mean": ("mean_test", "u v", {}),
    "test rank, ties": ("rank_test", "r s", {"paired": False}),
    "test variance": ("variance_test", "u v", {"paired": False}),
    "test proportion": ("proportion_test", "a b", {}),
    "test chi-square": ("chi_square_test", "site topic", {}),
    "test correlation, Kendall": ("correlation", "u r", {"method": "kendall"}),
    "describe, by group": ("describe", "u", {"by": "site"}),
    "fit, gamma": ("fit", "u", {"family": "gamma"}),
    "adjust": ("adjust", "r", {}),
    "read": ("read", "", {"score": "u"}),
}


def table(n):
    rng = np.random.default_rng(n)
    kind = rng.integers(0, max(min(n // 30, 1000), 3), n)
    a, u = rng.random(n) < 0.8, rng.lognormal(size=n)
    return pl.DataFrame(
        {
            "id": "example/" + pl.Series(rng.permutation(n)).cast(str),
            "family": "user-" + pl.Series(rng.integers(0, n // 3, n)).cast(str),
            "site": rng.choice(list("abcde"), n, p=[0.5, 0.2, 0.1, 0.1, 0.1]),
            "topic": rng.integers(0, 30, n),
            "a": a,
            "b": a ^ (rng.random(n) < 0.1),
            "checked": np.where(rng.random(n) < 0.3, a ^ (rng.random(n) < 0.05), np.nan),
            "u": u,
            "v": u * rng.lognormal(0, 0.3, n),
            **{c: np.round(0.3 * a + 0.7 * rng.random(n), 2) for c in "rs"},
            "kind": kind,
            **{c: np.where(rng.random(n) < 0.2, rng.permutation(kind), kind) for c in "pq"},
        }
    )


def in_python(verb, inputs, options, frame):
    if verb == "read":
        return lambda: nf.read(frame, **options)
    if verb == "adjust":
        return lambda: nf.adjust(frame[inputs[0]])
    given = [inputs] if verb == "leaderboard" else inputs
    return lambda: getattr(nf, verb)(*given, data=frame, **options)


def as_process(verb, inputs, options, path):
    words = [verb]
    if verb.endswith("_test") or verb == "correlation":
        words = ["test", verb.removesuffix("_test").replace("_", "-")]
    own = {"read": [path], "adjust": [path, "--column", *inputs]}
    words += own.get(verb, [*inputs, "--data", path])
    for name, value in options.items():
        words += (
            [f"--{'no-' * (not value)}{name}"] if isinstance(value, bool) else [f"--{name}", value]
        )
    return command("nofluke", *words)


def main(wanted=""):
    sizes = " | ".join(f"{n:,}" for n in SIZES)
    print(f"| Job | {sizes} | Command: {sizes} | Growth: time, memory |")
    print("|---|" + "--:|" * (2 * len(SIZES) + 1))
    worst = 0
    with tempfile.TemporaryDirectory() as folder:
        frames = {Path(folder, f"{n}.parquet"): table(n) for n in SIZES}
        for path, frame in frames.items():
            frame.write_parquet(path)
        for name, (verb, inputs, options) in JOBS.items():
            if wanted not in name:
                continue
            job = verb, inputs.split(), options
            calls = [best_times(in_python(*job, f), seconds=0.1)[0] for f in frames.values()]
            runs = [as_process(*job, path)() for path in frames]
            growth = calls[-1] / calls[-2], runs[-1].peak_mib / runs[-2].peak_mib
            worst = max(worst, *growth)
            cells = [*map(duration, calls), *(duration(run.seconds) for run in runs)]
            print(
                f"| {name} | {' | '.join(cells)} | {growth[0]:.1f}×, {growth[1]:.1f}× |", flush=True
            )
    return worst > MOST_GROWTH


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
