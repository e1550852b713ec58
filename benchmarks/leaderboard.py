"""Many models: against evalstats, and against the one matrix product that no method can avoid."""

import contextlib
import io
import time

import numpy as np

import nofluke as nf
from benchmarks.harness import Race, command

LARGE = 200, 15_000
PROGRAM = (
    "import nofluke as nf; from benchmarks.leaderboard import LARGE, scores; "
    "nf.leaderboard(dict(enumerate(scores(*LARGE, binary=False))))"
)


def scores(models, items, binary=True):
    rng = np.random.default_rng(0)
    x = (
        rng.normal(size=(models, items))
        + rng.normal(size=items)
        + rng.normal(0.5, 0.2, (models, 1))
    )
    return (x > 0) * 1.0 if binary else x


def against_evalstats(folder):
    import evalstats
    import pandas as pd

    x = scores(20, 2000)
    model, item = np.indices(x.shape).reshape(2, -1)
    table = pd.DataFrame({"model": [f"m{i}" for i in model], "item": item, "score": x.ravel()})

    def theirs():
        with contextlib.redirect_stdout(io.StringIO()):
            return evalstats.compare(evalstats.load_from(table), factors="model")

    return lambda: nf.leaderboard(table), theirs


def against_covariance(binary):
    def setup(folder):
        x = scores(*LARGE, binary)

        def budget():
            for _ in range(20):
                x @ x.T
            time.sleep(1)

        return lambda: nf.leaderboard(dict(enumerate(x))), budget

    return setup


def whole_process(folder):
    return command("python", "-c", PROGRAM), command("python", "-c", "import numpy")


BUDGET = "20 covariance products and 1 s"
RACES = [
    Race("Leaderboard, 20 models × 2,000 items", "evalstats", 200, against_evalstats),
    Race("Leaderboard, 200 models × 15,000 items, 0/1", BUDGET, 1, against_covariance(True)),
    Race("Leaderboard, 200 models × 15,000 scores", BUDGET, 1, against_covariance(False)),
    Race(
        "The same as a whole process, for memory", "importing NumPy", 0, whole_process, memory=1024
    ),
]
