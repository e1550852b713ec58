import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import nofluke as nf


def pair(both, fixed, broken, neither):
    counts = both, fixed, broken, neither
    return np.repeat([1, 0, 1, 0], counts), np.repeat([1, 1, 0, 0], counts)


@pytest.mark.parametrize(
    ("old", "new"), [((440, 500), (460, 500)), ((0, 3), (9, 100_000)), ((18, 20), (6, 25))]
)
def test_separate_test_sets_match_quadrature(old, new, cli):
    first, second = (stats.beta(k + 1, n - k + 1) for k, n in (old, new))

    def above(d):
        return integrate.quad(lambda u: first.cdf(second.ppf(u) - d), 0, 1, epsabs=1e-11)[0]

    found = nf.probability_better(nf.Counts(*old), nf.Counts(*new))
    assert float(found) == pytest.approx(above(0), abs=1e-7)
    gap = found.difference
    assert above(gap.low) == pytest.approx(0.975, abs=1e-4)
    assert gap.high == gap.value or above(gap.high) == pytest.approx(0.025, abs=1e-4)
    assert (
        cli("probability-better", *("{}/{}".format(*x) for x in (old, new)), "--json").json
        == found.to_dict()
    )


@pytest.mark.parametrize(
    "counts", [(59, 6, 16, 80), (26, 4, 0, 0), (0, 20, 0, 0), (30, 0, 0, 20), (900, 90, 1, 9)]
)
def test_paired_items_match_dirichlet_draws(counts):
    shares = np.random.default_rng(0).dirichlet(np.add(counts, 1), 400_000)
    gains = shares[:, 1] - shares[:, 2]
    found = nf.probability_better(*pair(*counts), margin=0.02)
    assert found.probability == pytest.approx(np.mean(gains > 0), abs=0.003)
    assert found.difference.se == pytest.approx(gains.std(), rel=0.01)
    assert np.mean(gains < found.difference.low) == pytest.approx(0.025, abs=0.001)
    regions = np.mean([gains > 0.02, abs(gains) < 0.02, gains < -0.02], axis=1)
    assert list(found.regions.values()) == pytest.approx(regions, abs=0.003)
    assert np.trapezoid(found.density, found.x) == pytest.approx(1, abs=0.002)


def test_hard_cases():
    assert nf.probability_better(*pair(30, 0, 0, 20)).probability == pytest.approx(0.5)
    few = nf.probability_better(*pair(26, 4, 0, 0))
    assert few.probability == pytest.approx(31 / 32)
    assert few.difference.low < 0
    assert "over 99.9%" in str(nf.probability_better([0] * 20, [1] * 20))
    assert 0 < nf.probability_better([1] * 2000, [0] * 2000).probability < 1e-200


def test_pairing_sharpens_and_direction_flips():
    old, new = pair(400, 12, 2, 86)
    paired = nf.probability_better(old, new).probability
    assert nf.probability_better(old, new, paired=False).probability < 0.85 < 0.99 < paired
    assert nf.probability_better(old, new, lower_is_better=True).probability == pytest.approx(
        1 - paired
    )
    jeffreys = nf.probability_better(old, new, prior="beta(0.5,0.5)")
    assert jeffreys.probability == pytest.approx(stats.beta.sf(0.5, 12.5, 2.5))


def test_files_are_paired_by_id(tmp_path, cli):
    old, new = pair(5, 4, 1, 2)
    for name, scores, step in (("a", old, 1), ("b", new, -1)):
        rows = [f"q{i},{score}\n" for i, score in enumerate(scores)][::step]
        (tmp_path / f"{name}.csv").write_text("".join(["id,correct\n", *rows]))
    found = cli("probability-better", tmp_path / "a.csv", tmp_path / "b.csv", "--json").json
    assert found["probability"] == pytest.approx(stats.beta.sf(0.5, 5, 2))


@settings(max_examples=15)
@given(st.tuples(*[st.integers(1, 40)] * 4), st.booleans())
def test_swapping_the_models_mirrors_the_result(counts, paired):
    old, new = pair(*counts)
    one, other = (nf.probability_better(*x, paired=paired) for x in ((old, new), (new, old)))
    assert one.probability + other.probability == pytest.approx(1)
    assert one.difference.low == pytest.approx(-other.difference.high, abs=1e-6)


@pytest.mark.parametrize(
    ("old", "options", "message"),
    [
        ([0.5, 1, 0, 1], {}, "has the score 0.5"),
        ([0, 1, 0, 1], {"cluster": [1, 1, 2, 2]}, "come in clusters"),
        ([[0, 1], [1, 1], [0, 0], [1, 0]], {}, "several answers"),
        (nf.Summary(0.5, 0.1, 4), {}, "summary"),
        ([0, 1, 0, 1], {"prior": "normal(0,1)"}, "beta"),
        ([0, 1, 0, 1], {"prior": "beta(8,2)"}, "a = b"),
    ],
)
def test_bad_input(old, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.probability_better(old, [1, 1, 0, 1], **options)


def test_margins_are_written_as_in_compare():
    counts = nf.Counts(400, 500), nf.Counts(420, 500)
    margins = [nf.probability_better(*counts, margin=m).margin for m in ("2pt", "2.5%", 0.02)]
    assert margins == pytest.approx([0.02] * 3)
    with pytest.raises(nf.InputError, match="1pt"):
        nf.probability_better(*counts, margin=1)
