import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

import nofluke as nf


@pytest.mark.parametrize("method", ["holm", "bonferroni", "hochberg", "BH", "BY"])
def test_matches_r(from_r, method):
    np.testing.assert_allclose(nf.adjust(from_r["p"], method), from_r["adjusted"][method])
    np.testing.assert_allclose(nf.adjust(from_r["p"], method, tests=25), from_r["among_25"][method])


@pytest.mark.parametrize("method", ["sidak", "holm-sidak", "fdr_bh", "fdr_by", "simes-hochberg"])
@given(p=st.lists(st.floats(0, 0.999), min_size=1, max_size=30))
def test_matches_statsmodels(method, p):
    expected = multipletests(p, method=method)[1] if len(p) > 1 else p
    np.testing.assert_allclose(nf.adjust(p, method), expected, atol=1e-300)


def test_spellings_and_containers():
    p = [0.01, 0.04, 0.03]
    for method in ("Benjamini-Hochberg", "benjamini_hochberg", "Benjamini–Hochberg", "fdr"):
        assert nf.adjust(p, method=method) == pytest.approx([0.03, 0.04, 0.04])
    frame = pd.DataFrame({"task": list("abc"), "n": [9, 8, 7], "p_value": p})
    for form in (tuple(p), pd.Series(p), dict(zip("abc", p, strict=True)), frame):
        assert nf.adjust(form) == pytest.approx([0.03, 0.06, 0.06])
    assert nf.adjust([[0.1, 0.2], [0.01, 1]], "bonferroni").tolist() == [[0.4, 0.8], [0.04, 1]]
    assert nf.adjust([1e-30, 1], "Šidák").tolist() == [2e-30, 1]


def test_twenty_null_tests(cli):
    found = cli("adjust", "--tests", 20, "--json").json
    assert found["false_alarm"] == pytest.approx(0.6415, abs=5e-5)
    assert found["threshold"] == 0.0025
    assert "64.15%" in cli("adjust", *[0.5] * 20).out


@pytest.mark.parametrize(
    ("p", "options", "words"),
    [
        ([0.004, 0.02, np.nan, 0.3], {"method": "bh"}, "number 3 is missing.*tests=4"),
        ([0.2, 1.5], {}, "number 2 is 1.5"),
        ([0.2, -0.1], {}, "between 0 and 1"),
        ([0.2, "x"], {}, "number 2"),
        ([], {}, "empty|no "),
        ([0.1], {"method": "bonferoni"}, 'mean "bonferroni"'),
        ([0.1, 0.2], {"tests": 1}, "from 2 up"),
    ],
)
def test_bad_input(p, options, words):
    with pytest.raises(nf.InputError, match=words):
        nf.adjust(p, **options)


def test_the_way_out_of_a_missing_value():
    assert nf.adjust([0.004, 0.02, 0.3], "bh", tests=4) == pytest.approx([0.016, 0.04, 0.4])


def test_files(cli, tmp_path):
    (tmp_path / "p.txt").write_text("0.004\n0.02\n0.3\n")
    (tmp_path / "p.csv").write_text("task,a,b\nx,0.004,1\ny,0.02,1\nz,0.3,1\n")
    expected = cli("adjust", "0.004,0.02", "0.3", "--json").json["adjusted"]
    assert expected == pytest.approx([0.012, 0.04, 0.3])
    assert cli("adjust", tmp_path / "p.txt", "--json").json["adjusted"] == expected
    found = cli("adjust", tmp_path / "p.csv", "--column", "a", "--json").json
    assert (found["adjusted"], found["names"]) == (expected, ["x", "y", "z"])
    assert "--column" in cli("adjust", tmp_path / "p.csv").err
    assert [cli("adjust", *words).status for words in ([], [0.1, "x"], ["absent.csv"])] == [2] * 3


def test_a_column_of_data_and_a_bare_number_of_tests(tmp_path, cli):
    path = tmp_path / "tests.csv"
    path.write_text("first,second\n0.5,0.01\n0.6,0.04\n")
    assert cli("adjust", "second", "--data", path, "--json").json["adjusted"] == [0.02, 0.04]
    assert nf.multiplicity(20).threshold == 0.0025


def test_a_series_names_its_tests():
    pd = pytest.importorskip("pandas")
    assert nf.multiplicity(pd.Series({"a": 0.01, "b": 0.2})).names == ("a", "b")
