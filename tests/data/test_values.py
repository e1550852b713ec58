"""Plain numbers, groups and tables of counts."""

import numpy as np
import pandas as pd
import pytest

import nofluke as nf
from nofluke.data.values import column, counts, split, table, values

FRAME = pd.DataFrame({"arm": list("bab"), "ms": [3.0, np.nan, 5.0]})


def test_values_and_blanks():
    with pytest.raises(nf.InputError, match="row 2 has no value"):
        values(FRAME)
    assert values("MS", data=FRAME, missing="drop")[1].tolist() == [3, 5]
    assert values(FRAME.ms, missing="zero")[1].tolist() == [3, 0, 5]
    assert values(FRAME.ms, missing="keep")[0] == "ms"
    assert column("arm", data=FRAME).tolist() == list("bab")


def test_split():
    for groups in (split(FRAME, "arm", missing="zero"), split([3, 0, 5], list("bab"))):
        assert {name: x.tolist() for name, x in groups.items()} == {"a": [0], "b": [3, 5]}
    assert list(split([1, 2, 3], [10, 9, 10])) == ["9", "10"]
    with pytest.raises(nf.InputError, match="has 2 labels"):
        split([1, 2, 3], [1, 2])


@pytest.mark.parametrize(
    "header", ["arm,yes,no", ",true,false", "arm,pass,fail", "x,correct,wrong"]
)
def test_counts(tmp_path, header):
    (tmp_path / "t.csv").write_text(f"{header}\nA,20,30\nB,35,12\n")
    rows, columns, cells = counts(tmp_path / "t.csv")
    assert (rows, columns) == (["A", "B"], header.split(",")[1:])
    assert cells.tolist() == counts([[20, 30], [35, 12]])[2].tolist() == [[20, 30], [35, 12]]


def test_a_crosstab_keeps_its_labels_apart():
    rows, _, cells = counts(pd.crosstab(pd.Series([1, 1, 2]), pd.Series(list("xyx"))))
    assert (rows, cells.tolist()) == (["1", "2"], [[1, 1], [1, 0]])


def test_real_plain_data(real):
    for name, rows in {"SMSSpamCollection.txt": 5574, "spam.csv": 5572}.items():
        kinds = table(real / "sms-spam" / name).frame[:, 0]
        assert (len(kinds), (kinds == "spam").sum()) == (rows, 747)
