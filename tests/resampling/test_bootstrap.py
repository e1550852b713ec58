"""nf.bootstrap, and the bootstrap methods of estimate and compare."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import f1_score

import nofluke as nf
from nofluke.inference.bootstrap import METHODS, Replicates

RNG = np.random.default_rng(0)
X = RNG.lognormal(size=60)
Y = X * RNG.lognormal(0.05, 0.3, 60)
TRUTH = RNG.random(200) < 0.3
GUESS = TRUTH ^ (RNG.random(200) < 0.15)


def assert_near(estimate, low, high, share=0.03):
    assert (estimate.low, estimate.high) == pytest.approx((low, high), abs=share * (high - low))


@pytest.mark.parametrize("method", ["percentile", "basic", "bca"])
@pytest.mark.parametrize("statistic", ["mean", "std", "iqm"])
def test_intervals_match_scipy(method, statistic):
    function = {
        "mean": np.mean,
        "std": lambda x, axis: np.std(x, axis, ddof=1),
        "iqm": lambda x, axis: stats.trim_mean(x, 0.25, axis),
    }[statistic]
    theirs = stats.bootstrap((X,), function, method=method, n_resamples=40_000, rng=1)
    ours = nf.bootstrap(X, statistic, method=method, resamples=40_000)
    assert_near(ours, *theirs.confidence_interval)
    assert ours.se == pytest.approx(theirs.standard_error, rel=0.02)
    assert ours.se == pytest.approx(ours.resamples.std(ddof=1))


@pytest.mark.parametrize("paired", [True, False])
def test_bca_of_a_difference_matches_scipy(paired):
    def gain(old, new, axis):
        return new.mean(axis) - old.mean(axis)

    old = X if paired else X[:25]
    theirs = stats.bootstrap((old, Y), gain, paired=paired, n_resamples=40_000, rng=1)
    ours = nf.compare(old, Y, paired=paired, method="bca", resamples=40_000)
    assert_near(ours.difference, *theirs.confidence_interval)


def test_studentized_intervals_match_the_textbook():
    rows = np.vstack([np.arange(60), np.random.default_rng(1).integers(60, size=(40_000, 60))])

    def textbook(values, errors):
        t = (values[1:] - values[0]) / errors[1:]
        return values[0] - errors[0] * np.quantile(t, [0.975, 0.025])

    options = {"method": "studentized", "resamples": 40_000}
    x, y = X[rows], Y[rows]
    assert_near(nf.bootstrap(X, **options), *textbook(x.mean(1), x.std(1)))
    assert_near(nf.compare(X, Y, **options).difference, *textbook((y - x).mean(1), (y - x).std(1)))
    ratio = y.sum(1) / x.sum(1)
    errors = (y - ratio[:, None] * x).std(1) / x.mean(1)
    assert_near(nf.bootstrap(Y, "ratio", denominator=X, **options), *textbook(ratio, errors))
    by_function = nf.bootstrap(X, lambda v: v.mean(), method="studentized")
    assert_near(by_function, *textbook(x.mean(1), x.std(1)), share=0.05)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("var", X.var(ddof=1)),
        ("sd", X.std(ddof=1)),
        ("cv", stats.variation(X, ddof=1)),
        ("skewness", stats.skew(X)),
        ("kurtosis", stats.kurtosis(X)),
        ("iqr", stats.iqr(X)),
        ("sum", X.sum()),
        ("p90", np.quantile(X, 0.9)),
        (np.median, np.median(X)),
        (np.std, X.std()),
    ],
)
def test_the_default_gives_each_statistic_an_interval_and_its_draws(name, value):
    result = nf.bootstrap(X, name, resamples=400)
    assert result.value == pytest.approx(value)
    assert result.low < value < result.high
    assert result.resamples.shape == (400,)


def test_spread_survives_a_large_offset():
    near, far = (nf.bootstrap(X + shift, "std", method="bca") for shift in (0, 1e9))
    assert (far.value, far.low, far.high) == pytest.approx(
        (near.value, near.low, near.high), rel=1e-5
    )


def test_a_metric_by_name_and_by_function_agree():
    named = nf.bootstrap(GUESS, "f1", truth=TRUTH, method="bca")
    by_hand = nf.bootstrap(
        GUESS, lambda t, p: 2 * (t & p).sum() / (t.sum() + p.sum()), truth=TRUTH, method="bca"
    )
    assert named.value == pytest.approx(f1_score(TRUTH, GUESS))
    assert_near(by_hand, named.low, named.high)


def test_a_function_takes_a_tuple_of_arrays_or_whole_rows():
    options = {"method": "percentile", "resamples": 200}
    by_tuple = nf.bootstrap((X, Y), lambda x, y: np.corrcoef(x, y)[0, 1], **options)
    by_rows = nf.bootstrap(np.column_stack([X, Y]), lambda t: np.corrcoef(t.T)[0, 1], **options)
    assert (by_tuple.n, by_tuple.value) == (60, pytest.approx(np.corrcoef(X, Y)[0, 1]))
    assert by_tuple.resamples == pytest.approx(by_rows.resamples)


def test_bca_on_a_large_count():
    result = nf.bootstrap(np.arange(200_000) < 180_000, method="bca")
    assert (result.low, result.high) == pytest.approx((0.8987, 0.9013), abs=1e-4)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_all_right_has_a_width(method):
    result = nf.bootstrap(np.ones(40), method=method)
    assert (result.low, result.high) == pytest.approx((0.912378, 1), abs=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_hard_comparisons(method):
    itself = nf.compare(GUESS, GUESS, truth=TRUTH, metric="f1", method=method)
    assert (itself.difference.value, itself.p_value) == (0, 1)
    assert itself.difference.low < 0 < itself.difference.high
    assert nf.compare([0] * 20, [1] * 20, method=method).verdict == "better"
    assert nf.compare([0.8, 0.71, 0.92], [0.81, 0.72, 0.93], method=method).p_value > 0.2
    assert nf.compare(X, Y + 5, method=method, resamples=999).p_value == 2 / 1000


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("old", "new", "options"),
    [
        (X, Y, {}),
        (X, Y, {"cluster": np.arange(60) % 9}),
        (X, Y, {"metric": "median"}),
        (X, Y[:30], {"paired": False}),
        (X, X, {"paired": False}),
        (X.reshape(20, 3), Y.reshape(20, 3), {}),
        (GUESS, GUESS[::-1], {}),
        (GUESS, GUESS[::-1], {"truth": TRUTH, "metric": "mcc"}),
        (nf.Counts(40, 50), nf.Counts(70, 80), {}),
    ],
)
def test_a_swap_mirrors_the_result_exactly(method, old, new, options):
    one, other = (
        nf.compare(*m, method=method, resamples=400, **options) for m in ((old, new), (new, old))
    )
    assert (one.difference.low, one.difference.high) == (
        -other.difference.high,
        -other.difference.low,
    )
    assert (one.p_value, one.old.low, one.new.high) == (
        other.p_value,
        other.new.low,
        other.old.high,
    )


@pytest.mark.parametrize("method", ["auto", *METHODS])
@pytest.mark.parametrize("n", [40, 1000])
def test_row_order_shift_and_scale_change_nothing(method, n):
    x = np.random.default_rng(n).gamma(3, size=n)
    plain, moved = (nf.bootstrap(v, method=method) for v in (x, 100 + 1e-3 * x[::-1]))
    assert (np.array([moved.low, moved.high]) - 100) * 1e3 == pytest.approx([plain.low, plain.high])


@given(
    method=st.sampled_from(list(METHODS)),
    seed=st.integers(0, 999),
    level=st.sampled_from([0.5, 0.9, 0.95, 0.999]),
    alternative=st.sampled_from(["two-sided", "greater", "less"]),
)
def test_the_interval_and_the_p_value_agree_at_every_null(method, seed, level, alternative):
    rng = np.random.default_rng(seed)
    draws, errors = rng.gamma(2, size=199).round(1), rng.integers(0, 9, 199) / 4
    evidence = METHODS[method](
        Replicates(rng.gamma(2), draws, second=1, third=rng.normal(), error=1, errors=errors)
    )
    low, high = evidence.interval(level, alternative)
    for null in {
        *evidence.candidates[np.isfinite(evidence.candidates)],
        -99.0,
        99.0,
        evidence.value,
    }:
        p = evidence.p_value(null, alternative)
        assert p >= 1 / 200
        assert (p < 1 - level) != (low <= null <= high)


def test_clusters_and_repeats_widen_and_strata_narrow():
    group = np.arange(60) % 3
    plain = nf.bootstrap(X + 10 * group)
    stratified = nf.bootstrap(X + 10 * group, strata=group)
    assert stratified.se == pytest.approx(nf.bootstrap(X).se, rel=0.05)
    assert stratified.high - stratified.low < (plain.high - plain.low) / 3
    copies = nf.bootstrap(X.repeat(5), cluster=np.arange(300) // 5)
    assert copies.se == pytest.approx(nf.bootstrap(X).se, rel=0.05)
    assert nf.bootstrap(X.repeat(5).reshape(60, 5)).n == 60


@pytest.mark.parametrize("statistic", ["mean", "median", "std", "iqr", lambda x: x.std()])
def test_the_default_holds_the_interval_of_estimate(statistic):
    drawn, usual = nf.bootstrap(X, statistic, resamples=999), nf.estimate(X, metric=statistic)
    assert drawn.low <= usual.low
    assert drawn.high >= usual.high


def test_a_stratum_of_one_item_errs_on_the_safe_side():
    group = np.append(np.arange(59) % 3, 3)
    lone, joined = (nf.bootstrap(X + 10 * (group % 3), strata=g) for g in (group, group % 3))
    assert (lone.low, lone.high) == pytest.approx((joined.low, joined.high), rel=0.01)


@pytest.mark.parametrize("method", ["auto", *METHODS])
def test_a_function_with_an_array_of_its_own_is_refused(method):
    with pytest.raises(nf.InputError, match="depends on the order"):
        nf.bootstrap(X, lambda x: np.average(x, weights=Y), method=method)


def test_the_default_is_hardly_wider_than_t_on_a_large_sample():
    x = np.random.default_rng(1).normal(size=1000)
    result = nf.bootstrap(x)
    assert result.high - result.low == pytest.approx(2 * 1.962 * stats.sem(x), rel=0.05)


def test_the_seed_decides_the_draws():
    first, again, other = (nf.bootstrap(X, rng=rng).resamples for rng in (0, None, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((X, "meen"), {}, 'Did you mean "mean"'),
        ((X,), {"method": "bac"}, "`method=` got"),
        ((X,), {"method": "bca", "resamples": 20}, "resamples=40"),
        ((X,), {"resamples": 10**12}, "at most 10,000,000"),
        ((X, lambda x: x), {}, "must return one finite number"),
        ((X, lambda x: x.nope), {"method": "bca"}, "failed on the data: AttributeError"),
        (((X, Y),), {}, "tuple of arrays"),
        (([1.0],), {}, "only one item"),
        (([2.0, 2.0], "skewness"), {}, "all the same"),
        ((nf.Summary(1, 2, 30),), {}, "cannot be resampled"),
        ((X,), {"cluster": np.zeros(60)}, "one cluster"),
        ((X,), {"cluster": np.arange(60) // 6, "strata": np.arange(60) % 2}, "spans several"),
        ((X,), {"strata": [1, 2]}, "strata"),
        ((X,), {"strata": np.arange(60)}, "Every stratum has one item"),
    ],
)
def test_bad_input_is_refused(arguments, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.bootstrap(*arguments, **options)


def test_the_command_line_gives_the_python_result(cli, tmp_path):
    path, region = tmp_path / "latency.csv", np.arange(60) % 3
    path.write_text("ms,region\n" + "".join(f"{x},r{r}\n" for x, r in zip(X, region, strict=True)))
    found = cli("bootstrap", path, "p90", "--score", "ms", "--strata", "region", "--json").json
    expected = nf.bootstrap(X, "p90", strata=region)
    assert (found["low"], found["high"]) == (expected.low, expected.high)
    assert found["design"]["roles"]["strata"] == "region"
    refused = cli("bootstrap", "2,4,9", "--statistic", "meen")
    assert (refused.status, "--statistic" in refused.err) == (2, True)
