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


@pytest.mark.parametrize(
    ("target", "stand_in", "name"),
    [
        ("small_samples.reach", lambda t, skew: t, "means: Ratings near the top, n = 30"),
        (
            "small_samples.Unseen.by",
            lambda self, items: 0.0,
            "dependence: False claim of no harm: 1.25% of 100 scores near 0.8 drop to 0",
        ),
        (
            "intervals.with_unseen",
            lambda inner, *unseen: inner,
            "means: 30 items × 5 repeats, a few never solved",
        ),
    ],
)
def test_a_row_fails_without_a_small_sample_rule(monkeypatch, target, stand_in, name):
    monkeypatch.setattr(f"nofluke.inference.{target}", stand_in)
    row = QUICK[name]
    assert not row.passes(row.measure(row.quick).rate, row.quick)
