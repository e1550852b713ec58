"""Every cell of the grid against R. reference.R makes the values."""

import json
from pathlib import Path

import pytest

import nofluke as nf
from nofluke.cli.words import parse_input

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())


@pytest.mark.parametrize("case", REFERENCE["cases"], ids=lambda case: case["verb"])
def test_matches_r(case):
    samples = [
        sample if isinstance(sample, list) else REFERENCE["data"].get(sample, parse_input(sample))
        for sample in case["samples"]
    ]
    test = getattr(nf, case["verb"])(*samples, **case["options"])
    assert test.p_value == pytest.approx(case["p"], rel=1e-9)
    for field in case.keys() & {"statistic", "df"}:
        assert getattr(test, field) == pytest.approx(case[field], rel=1e-9)
    if "interval" in case:
        interval = [test.estimate.low, test.estimate.high]
        assert interval == pytest.approx([float(bound) for bound in case["interval"]], rel=1e-8)


def test_analysis_of_means_with_unequal_groups_matches_mvtnorm():
    groups = [nf.Counts(n // 2, n) for n in REFERENCE["anom"]["sizes"]]
    (h,) = nf.proportion_test(*groups, method="anom").critical
    assert h == pytest.approx(REFERENCE["anom"]["h"], abs=5e-4)
