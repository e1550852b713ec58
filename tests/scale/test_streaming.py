"""A table that is reduced in its engine gives the answer that it gives in memory."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from pytest import approx  # noqa: PT013

import nofluke as nf

N = 3000


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr("nofluke.tables.scan.HEAD", 1200)
    monkeypatch.setattr("nofluke.tables.scan.FEWEST_ROWS", 100)
    monkeypatch.setattr("nofluke.tables.scan.BATCH", 700)
    monkeypatch.setattr("nofluke.data.partitions.PART", 900)


@pytest.fixture(scope="module")
def wide():
    rng = np.random.default_rng(0)
    animal = rng.choice(["cat", "dog", "eel"], N)
    loss = 1e6 + rng.lognormal(size=N)
    credit = np.where(rng.random(N) < 0.2, rng.random(N), 1)
    return pl.DataFrame(
        {
            "id": [f"{i:05}" for i in range(N)],
            "block": rng.integers(0, 40, N),
            "topic": rng.choice(list("xyz"), N, p=[0.1, 0.3, 0.6]),
            "a": rng.random(N) < 0.8,
            "b": rng.random(N) < 0.82,
            "ones": np.ones(N),
            "u": loss,
            "v": loss + rng.normal(0.02, 1, N),
            "s": credit,
            "shifted": credit + 0.1,
            "t": np.where(rng.random(N) < 0.05, rng.random(N), credit),
            "animal": animal,
            "p": np.where(rng.random(N) < 0.2, "cat", animal),
            "q": np.where(rng.random(N) < 0.2, "dog", animal),
        }
    )


def figures(found):
    parts = (found.old, found.new, found.difference) if found.kind == "comparison" else (found,)
    own = [x for e in parts for x in (e.value, e.low, e.high, e.se, e.n)]
    if found.kind == "comparison":
        own += [
            found.p_value,
            *((found.changes.fixed, found.changes.broken) if found.changes else ()),
        ]
    return own + [x for task in found.tasks for x in figures(task)]


def assert_streamed_alike(streamed, loaded):
    assert "streamed" in streamed.design.sources[0]
    assert streamed.method == loaded.method
    assert figures(streamed) == approx(figures(loaded), rel=1e-8)


MODELS = [
    ("a", "b", {}),
    ("ones", "ones", {}),
    ("u", "v", {}),
    ("s", "t", {}),
    ("a", "s", {}),
    ("s", "s", {}),
    ("s", "shifted", {}),
    ("p", "q", {"truth": "animal"}),
    ("p", "q", {"truth": "animal", "metric": "f1_macro"}),
    ("p", "q", {"truth": "animal", "metric": "mcc"}),
]
DESIGNS = [
    {},
    {"paired": False},
    {"cluster": "block"},
    {"cluster": "block", "task": "topic"},
    {"cluster": "block", "task": "topic", "task_weights": "equal"},
]


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("old", "new", "options"), MODELS)
def test_a_lazy_frame(wide, old, new, options, design):
    found = (nf.compare(old, new, data=table, **options, **design) for table in (wide.lazy(), wide))
    assert_streamed_alike(*found)


@pytest.mark.parametrize("engine", ["duckdb", "dask"])
@pytest.mark.parametrize(("old", "new", "options"), [MODELS[0], MODELS[3], MODELS[8]])
@pytest.mark.parametrize("design", [DESIGNS[0], DESIGNS[3]])
def test_other_engines(wide, engine, old, new, options, design):
    if engine == "duckdb":
        table = pytest.importorskip("duckdb").from_arrow(wide.to_arrow())
    else:
        table = pytest.importorskip("dask.dataframe").from_pandas(wide.to_pandas(), npartitions=3)
    assert_streamed_alike(
        *(nf.compare(old, new, data=t, **options, **design) for t in (table, wide))
    )


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("names", ["ab", "uv"])
def test_folders_and_globs(cli, wide, tmp_path, suffix, names):
    for day, part in enumerate(wide.iter_slices(1000)):
        part = part.select(part.columns[:: -1 if day else 1])
        getattr(part, f"write_{suffix}")(tmp_path / f"day{day}.{suffix}")
    loaded = nf.compare(*names, data=wide, cluster="block")
    for source in (tmp_path, tmp_path / f"*.{suffix}"):
        assert_streamed_alike(nf.compare(*names, data=source, cluster="block"), loaded)
    shown = cli("compare", *names, "--data", tmp_path, "--cluster", "block", "--json").json
    assert shown["p_value"] == approx(loaded.p_value)


@pytest.mark.parametrize("names", [["a", "b"], ["u", "v"]])
def test_long_tables_and_separate_ones_pair_by_id(wide, names):
    long = wide.unpivot(names, index=["id", "block"], variable_name="model", value_name="score")
    long = long.sample(fraction=1, shuffle=True, seed=1)
    loaded = nf.compare(*names, data=long, cluster="block")
    assert_streamed_alike(nf.compare(*names, data=long.lazy(), cluster="block"), loaded)
    old, new = (long.filter(model=name) for name in names)
    assert_streamed_alike(nf.compare(old.lazy(), new.lazy(), cluster="block"), loaded)
    assert_streamed_alike(nf.estimate(old.lazy()), nf.estimate(old))
    with pytest.raises(nf.InputError, match="5 of 3,000 items are unmatched"):
        nf.compare(old.lazy(), new[5:].lazy())
    assert nf.compare(old.lazy(), new[5:].lazy(), missing="drop").old.n == N - 5


@pytest.mark.parametrize("design", DESIGNS[:4])
@pytest.mark.parametrize("shape", ["wide", "long", "files"])
@pytest.mark.parametrize("names", [["a", "b", "ones"], ["s", "t", "a"]])
def test_a_leaderboard(wide, tmp_path, names, shape, design):
    labels = ["id", *(design[role] for role in ("cluster", "task") if role in design)]
    table = wide.select(*labels, pl.col(names).cast(float))
    if shape != "wide":
        table = table.unpivot(names, index=labels, variable_name="model", value_name="score")
    source = table.lazy()
    if shape == "files":
        for name in names:
            table.filter(model=name).drop("model").write_parquet(tmp_path / f"{name}.parquet")
        source = tmp_path
    streamed, loaded = (nf.leaderboard(names, data=x, **design) for x in (source, table))
    assert "streamed" in streamed.design.sources[0]
    assert streamed.method == loaded.method
    assert {*streamed.best_set} == {*loaded.best_set}
    for ours in streamed.rows:
        (theirs,) = (row for row in loaded.rows if row.name == ours.name)
        assert replace(ours, estimate=None) == replace(theirs, estimate=None)
        assert figures(ours.estimate) == approx(figures(theirs.estimate), rel=1e-8)


def test_models_in_a_column_of_no_usual_name(wide):
    long = wide.unpivot(["a", "b"], index="id", variable_name="arm", value_name="score")
    assert_streamed_alike(*(nf.compare("a", "b", data=table) for table in (long.lazy(), long)))


@pytest.mark.parametrize("gap", [None, float("nan")])
@pytest.mark.parametrize("names", ["ab", "st"])
def test_missing_scores(wide, names, gap):
    late = pl.int_range(N) >= N - 7
    holed = wide.with_columns(
        pl.when(late).then(gap).otherwise(pl.col(names[1]).cast(float)).alias(names[1])
    )
    with pytest.raises(nf.InputError, match="7 of 3,000 rows"):
        nf.compare(*names, data=holed.lazy())
    for missing in ("drop", "zero"):
        assert_streamed_alike(
            *(nf.compare(*names, data=t, missing=missing) for t in (holed.lazy(), holed))
        )


@pytest.mark.parametrize("cell", ["oops", "inf"])
@pytest.mark.parametrize("names", ["ab", "uv"])
def test_a_late_bad_cell_is_refused(wide, names, cell):
    text = pl.col(names[0]).cast(float).cast(str)
    spoilt = wide.with_columns(
        pl.when(pl.int_range(N) == N - 1).then(pl.lit(cell)).otherwise(text).alias(names[0])
    )
    with pytest.raises(nf.InputError, match=cell):
        nf.compare(*names, data=spoilt.lazy())


@pytest.mark.parametrize(
    ("before", "after", "encoding"),
    [
        ("My results\n\n", "", "utf-8"),
        ("", "Total,2400,2500\n", "utf-8"),
        ("", "", "utf-16"),
        ("", "", "utf-8-sig"),
        ("", "\n\n", "utf-8"),
    ],
)
def test_a_large_untidy_file_gives_the_clean_answer(wide, tmp_path, before, after, encoding):
    path = tmp_path / "results.csv"
    path.write_text(before + wide.select("id", "a", "b").write_csv() + after, encoding)
    assert figures(nf.compare("a", "b", data=path)) == approx(
        figures(nf.compare("a", "b", data=wide))
    )


def test_a_large_folder_with_a_file_for_each_model(wide, tmp_path):
    for name in "ab":
        wide.select("id", correct=name).write_parquet(tmp_path / f"{name}.parquet")
    assert figures(nf.compare("a", "b", data=tmp_path)) == figures(nf.compare("a", "b", data=wide))


def test_a_metric_that_needs_all_rows_says_so_first(wide, caplog, monkeypatch):
    found = nf.compare("u", "v", data=wide.lazy(), metric="median")
    assert "median needs all 3,000 rows in memory" in caplog.text
    assert figures(found) == figures(nf.compare("u", "v", data=wide, metric="median"))
    monkeypatch.setattr("nofluke.tables.scan.MOST_LOADED", 2000)
    with pytest.raises(nf.InputError, match="the limit is 2,000 rows"):
        nf.compare("u", "v", data=wide.lazy(), metric="median")
