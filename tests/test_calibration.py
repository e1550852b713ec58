"""The quick, seeded part of the calibration table."""

import pytest

from calibration.harness import rows

QUICK = {f"{topic}: {row.name}": row for topic, row in rows() if row.quick}


@pytest.mark.parametrize("name", QUICK)
def test_rate_is_within_its_limits(name):
    row = QUICK[name]
    rate = row.measure(row.quick)
    assert row.passes(rate, row.quick), rate
