"""Tables too large to load, against the bare scan and group-by that any answer needs."""

import numpy as np
import polars as pl

from benchmarks.harness import Race, command

PART = 5_000_000


def write(folder, rows, binary):
    rng = np.random.default_rng(0)
    for part in range(rows // PART):
        a, b = rng.random((2, PART), dtype=np.float32)
        scores = {"a": a < 0.8, "b": b < 0.8} if binary else {"a": a, "b": b}
        columns = {
            "id": np.arange(PART) + part * PART,
            "user": rng.integers(0, 1000, PART),
            **scores,
        }
        pl.DataFrame(columns).write_parquet(folder / f"part-{part}.parquet")


def streamed(rows, binary, query, *flags):
    def setup(folder):
        write(folder, rows, binary)
        scan = f"pl.scan_parquet({str(folder)!r})"
        bare = f"import polars as pl; {scan}.{query}.collect(engine='streaming')"
        ours = command("nofluke", "compare", "a", "b", "--data", folder, *flags)
        return ours, command("python", "-c", bare)

    return setup


TALLY, BY_USER = "group_by('a', 'b').len()", "group_by('user', 'a', 'b').len()"
SUMS = "group_by('user').agg(pl.len(), pl.col('a', 'b').sum())"
BARE = "bare Polars scan and group-by"

RACES = [
    Race("100,000,000 rows of Parquet, 0/1", BARE, 0.5, streamed(10**8, True, TALLY), 1024),
    Race(
        "100,000,000 rows, 0/1 in 1,000 clusters",
        BARE,
        0.5,
        streamed(10**8, True, BY_USER, "--cluster", "user"),
        1024,
    ),
    Race(
        "100,000,000 rows, continuous in 1,000 clusters",
        BARE,
        0.5,
        streamed(10**8, False, SUMS, "--cluster", "user"),
        1024,
    ),
    Race("1,000,000,000 rows of Parquet, 0/1", BARE, 0.5, streamed(10**9, True, TALLY), 1024),
]
