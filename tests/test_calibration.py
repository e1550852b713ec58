"""The quick, seeded part of the calibration table."""

import pytest

from calibration.harness import rows

QUICK = {f"{topic}: {row.name}": row for topic, row in rows() if row.quick}


@pytest.mark.parametrize("name", QUICK)
def test_rate_is_within_its_limits(name):
    row = QUICK[name]
    ours = row.measure(row.quick)
    assert row.passes(ours.rate, row.quick), ours
    if row.power:
        theirs = row.measure(row.quick, row.peer[1])
        assert row.is_sharp(ours, theirs, row.quick), (ours, theirs)
