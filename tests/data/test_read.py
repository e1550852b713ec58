"""`nofluke read`, and the table that it saves."""

import polars as pl
import pytest

import nofluke as nf

IDS = ["=1+1", "007", "@x", "é\x1b[31m"]


@pytest.fixture
def path(tmp_path):
    frame = pl.DataFrame({"Question ID": IDS * 2, "epoch": [1] * 4 + [2] * 4})
    frame = frame.with_columns(loss=pl.Series([-1, 0, 1, None, 1, 0, 1, 3]))
    (tmp_path / "run.csv").write_text("My results\n" + frame.write_csv() + ",,\n")
    return tmp_path / "run.csv"


def test_it_shows_how_the_file_was_understood(cli, path):
    shown = cli("read", path).out
    assert shown.startswith("1 model on 4 items, in 8 rows of CSV.")
    for part in ("Question ID", "Lower is better", "skipped as a title", "blank rows"):
        assert part in shown
    found = cli("read", path, "--json").json
    assert found["roles"] == {"item": "Question ID", "repeat": "epoch", "score": "loss"}
    assert found["models"] == [
        {"name": "run", "rows": 8, "items": 4, "unscored": 1, "mean": 1.0, "groups": {}}
    ]


def test_blanks_are_null_unless_told_otherwise(path):
    assert nf.read(path).columns == ["model", "item", "repeat", "score", "score_name"]
    assert nf.read(path)["score"].null_count() == 1
    assert len(nf.read(path, missing="drop")) == 7
    assert nf.read(path, missing="zero")["score"][3] == 0
    with pytest.raises(nf.InputError, match="line 6"):
        nf.read(path, missing="error")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".parquet", ".jsonl", ".xlsx"])
def test_the_saved_table_reads_back(cli, path, suffix):
    saved = path.with_name("tidy" + suffix)
    assert cli("read", path, "--save", saved).status == 0
    assert nf.read(saved).equals(nf.read(path))


def test_no_saved_cell_is_a_formula_and_no_input_is_replaced(cli, path):
    saved, before = path.with_name("tidy.csv"), path.read_bytes()
    cli("read", path, "--save", saved)
    assert pl.read_csv(saved, infer_schema=False)["item"][:3].to_list() == ["'=1+1", "007", "'@x"]
    assert cli("read", path, "--save", path).status == 2
    assert path.read_bytes() == before


def test_saved_rounds_of_cross_validation_keep_their_test_share():
    table = {"repeat": [1] * 4 + [2] * 4, "fold": [1, 2, 3, 4] * 2, "acc": [0.7, 0.8, 0.9, 0.6] * 2}
    ours, theirs = nf.estimate(nf.read(table)), nf.estimate(table)
    assert (ours.low, ours.high) == (theirs.low, theirs.high)


def test_what_a_saved_table_declares_is_checked_and_kept_to_its_tasks():
    table = {
        "id": list("abcdef"),
        "task": list("xxyyyy"),
        "topic": list("uuuvvv"),
        "score": [1, 1, 0, 0, 0, 1],
        "declared_task_weight": [3, 3, 1, 1, 1, 1],
        "declared_bounds": ["0 to inf"] * 6,
    }
    assert nf.estimate(table).value == pytest.approx((3 * 1 + 1 * 0.25) / 4)
    assert nf.estimate(table, task="topic").value == 0.5
    with pytest.raises(nf.InputError, match='"declared_bounds" is "wide"'):
        nf.estimate(table | {"declared_bounds": ["wide"] * 6})
