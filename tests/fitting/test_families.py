import json
import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.rates import confint_poisson
from statsmodels.tools.numdiff import approx_hess

import nofluke as nf

SHARES = [0.62, 0.71, 0.74, 0.78, 0.81, 0.83, 0.88, 0.93]
# Each family: data, options, and SciPy's log density by our parameters.
CASES = {
    "bernoulli": (stats.bernoulli(0.3), {}, stats.bernoulli.logpmf),
    "binomial": (stats.binom(12, 0.3), {"trials": 12}, lambda x, p: stats.binom.logpmf(x, 12, p)),
    "poisson": (stats.poisson(4), {}, stats.poisson.logpmf),
    "exponential": (stats.expon(0, 3), {}, lambda x, rate: stats.expon.logpdf(x, 0, 1 / rate)),
    "normal": (stats.norm(5, 2), {}, stats.norm.logpdf),
    "lognormal": (stats.lognorm(0.4), {}, lambda x, m, s: stats.lognorm.logpdf(x, s, 0, np.exp(m))),
    "gamma": (stats.gamma(3, 0, 2), {}, lambda x, k, rate: stats.gamma.logpdf(x, k, 0, 1 / rate)),
    "beta": (stats.beta(2, 5), {}, stats.beta.logpdf),
}


def values(fit):
    return [estimate.value for estimate in fit.parameters.values()]


def sample(family, n=200):
    law, options, _ = CASES[family]
    return law.rvs(n, random_state=3), options


@pytest.mark.parametrize("n", [200, 20_000])
@pytest.mark.parametrize("family", CASES)
def test_the_fit_is_the_peak_of_scipys_likelihood(family, n):
    x, options = sample(family, n)
    fit = nf.fit(x, family, **options)
    at = np.array(values(fit))
    errors = np.array([estimate.se for estimate in fit.parameters.values()])

    def height(theta):
        return CASES[family][2](x, *theta).sum()

    assert fit.log_likelihood == pytest.approx(height(at), rel=1e-10)
    assert fit.aic == pytest.approx(2 * len(at) - 2 * height(at))
    for step in np.diag(errors) / 1000:
        assert height(at + step) < height(at) > height(at - step)
    assert errors == pytest.approx(
        np.sqrt(np.diag(np.linalg.inv(-approx_hess(at, height)))), rel=1e-3
    )
    assert fit.path[-1] == pytest.approx((*at, fit.log_likelihood))


@pytest.mark.parametrize("family", CASES)
def test_moments_are_matched(family):
    x, options = sample(family)
    fit = nf.fit(x, family, method="moments", **options)
    law = fit.distribution.frozen()
    assert law.mean() == pytest.approx(x.mean())
    if len(fit.parameters) == 2:
        assert law.var() == pytest.approx(x.var())


@pytest.mark.parametrize("family", ["lognormal", "gamma", "beta"])
def test_errors_of_moment_estimates_match_their_spread(family):
    samples = CASES[family][0].rvs((600, 4000), random_state=0)
    fits = [nf.fit(x, family, method="moments").parameters.values() for x in samples]
    estimates, errors = np.array([[(e.value, e.se) for e in fit] for fit in fits]).T
    assert errors.mean(axis=1) == pytest.approx(estimates.std(axis=1), rel=0.1)


def test_six_of_fifteen(cli):
    for x, family in ((nf.Counts(6, 15), "bernoulli"), ([1] * 6 + [0] * 9, "Bernoulli")):
        p = nf.fit(x, family).parameters["p"]
        assert (p.value, p.n) == (0.4, 15)
        assert (p.low, p.high) == pytest.approx(
            stats.binomtest(6, 15).proportion_ci(method="wilson")
        )
    assert nf.fit(nf.Counts(6, 15), "binomial").log_likelihood == pytest.approx(
        stats.binom.logpmf(6, 15, 0.4)
    )
    assert cli("fit", "6/15", "bernoulli", "--json").json["parameters"]["p"]["value"] == 0.4
    assert "bernoulli(p=0.4)" in cli("fit", "6/15", "--family", "bernoulli").out


def test_beta_is_fitted_on_the_unit_interval(cli):
    assert values(nf.fit(SHARES, "beta")) == pytest.approx([14.159838, 3.810248], abs=1e-6)
    found = cli("fit", ",".join(map(str, SHARES)), "beta", "--json").json["parameters"]
    assert [found[name]["value"] for name in "ab"] == pytest.approx([14.159838, 3.810248], abs=1e-6)


def test_all_items_right(cli):
    p = nf.fit([1] * 40, "bernoulli").parameters["p"]
    assert (p.low, p.high) == pytest.approx((0.912378, 1), abs=1e-6)
    assert cli("fit", "40/40", "bernoulli", "--json").json["log_likelihood"] == 0


def test_textbook_intervals_of_a_mean(cli):
    mean = nf.fit(nf.Summary(50, 6, 10), "normal").parameters["mean"]
    assert (mean.low, mean.high) == pytest.approx((45.708, 54.292), abs=5e-4)
    known = cli("fit", "mean=80,sd=9,n=36", "normal", "--sigma", 12, "--json").json["parameters"]
    assert (known["mean"]["low"], known["mean"]["high"]) == pytest.approx(
        (76.080, 83.920), abs=5e-4
    )


def test_exact_intervals():
    x = np.array([2, 4, 9, 0, 3])
    rate = nf.fit(x, "poisson", level=0.9).parameters["rate"]
    assert (rate.low, rate.high) == pytest.approx(
        confint_poisson(18, 5, method="exact-c", alpha=0.1)
    )
    rate = nf.fit(x, "exponential").parameters["rate"]
    assert (rate.low, rate.high) == pytest.approx(stats.chi2.ppf([0.025, 0.975], 10) / 36)
    sd = nf.fit(x, "normal").parameters["sd"]
    assert (sd.high, sd.low) == pytest.approx(
        np.sqrt(5 * x.var() / stats.chi2.ppf([0.025, 0.975], 4))
    )
    none = nf.fit([0] * 10, "poisson").parameters["rate"]
    assert (none.value, none.low, none.high) == pytest.approx((0, 0, -np.log(0.025) / 10))


@pytest.mark.parametrize("shape", [0.02, 1, 29, 31, 1e4, 1e5])
def test_gamma_keeps_its_digits(shape):
    x = np.random.default_rng(0).gamma(shape, size=40)
    fit = nf.fit(x, "gamma")
    with mpmath.workdps(60):
        mean, logs = mpmath.fsum(x) / 40, mpmath.fsum(map(mpmath.log, x)) / 40
        k = mpmath.findroot(
            lambda k: mpmath.log(k / mean) - mpmath.psi(0, k) + logs,
            (shape / 3, 3 * shape),
            "anderson",
        )
        height = 40 * (k * mpmath.log(k / mean) - mpmath.loggamma(k) + (k - 1) * logs - k)
    assert values(fit)[0] == pytest.approx(float(k), rel=1e-8)
    assert fit.log_likelihood == pytest.approx(float(height), rel=1e-8)


@pytest.mark.parametrize(("a", "b"), [(0.05, 0.3), (0.1, 50), (2, 1e7), (300, 0.4), (9e6, 1e6)])
def test_beta_converges_at_the_extremes(a, b):
    x = np.random.default_rng(1).beta(a, b, 50)
    with mpmath.workdps(40):
        logs = [mpmath.fsum(map(f, x)) / 50 for f in (mpmath.log, lambda v: mpmath.log1p(-v))]
        found = values(nf.fit(x, "beta"))
        truth = mpmath.findroot(
            lambda *k: [mpmath.psi(0, k[i]) - mpmath.psi(0, sum(k)) - logs[i] for i in (0, 1)],
            found,
        )
    assert found == pytest.approx([float(k) for k in truth], rel=1e-6)


@given(st.integers(0, 10**6), st.integers(2, 40), st.floats(1e-9, 1e9))
def test_order_and_scale_change_nothing(seed, n, scale):
    x = np.random.default_rng(seed).gamma(2, size=n)
    for method in ("mle", "moments"):
        plain, scaled = (nf.fit(v, "gamma", method).parameters for v in (x, scale * x[::-1]))
        for name, factor in (("shape", 1), ("rate", scale)):
            one, other = plain[name], scaled[name]
            assert 0 <= one.low < one.value < one.high
            assert (one.value, one.low) == pytest.approx(
                (factor * other.value, factor * other.low), rel=1e-4
            )


@pytest.mark.parametrize("family", CASES)
def test_results_travel_and_carry_their_pictures(family):
    x, options = sample(family)
    fit = nf.fit(x, family, **options)
    copy = pickle.loads(pickle.dumps(fit))
    assert copy == fit
    assert json.loads(json.dumps(fit.to_dict(), allow_nan=False))["family"] == family
    density, beliefs = copy.curves().density, copy.curves().beliefs
    assert np.mean((density.x[0] <= density.values) & (density.values <= density.x[-1])) > 0.989
    assert density.y == pytest.approx(np.exp(CASES[family][2](density.x, *values(fit))))
    for belief, value in zip(beliefs, values(fit), strict=True):
        assert belief.x[belief.likelihood.argmax()] == pytest.approx(
            value, abs=np.diff(belief.x)[0]
        )


def test_files_columns_and_missing_values(tmp_path, cli):
    path = tmp_path / "times.csv"
    path.write_text("id,seconds,size\na,2,1\nb,,5\nc,4,2\nd,9,2\n")
    refused = cli("fit", path, "normal", "--score", "seconds")
    assert refused.status == 2
    assert "--missing drop" in refused.err
    fit = nf.fit("seconds", "normal", data=path, missing="drop")
    assert values(fit) == pytest.approx([5, np.sqrt(26 / 3)])
    assert "1 of 4" in fit.notes[0]
    assert cli("fit", "size", "poisson", "--data", path, "--json").json["n"] == 4
    assert "mean=2" in cli("fit", "-1,2,5", "normal").out


@pytest.mark.parametrize(
    ("x", "family", "options", "message"),
    [
        ([], "normal", {}, "empty"),
        ([3], "normal", {}, "only one value"),
        *[
            ([0.1] * 7, family, {}, "constant")
            for family in ("normal", "lognormal", "gamma", "beta")
        ],
        ([0, 0], "exponential", {}, "all 0"),
        ([1, -2], "exponential", {}, "-2 at position 1"),
        ([1, 0, 2], "gamma", {}, "above 0"),
        ([-1, -2], "gamma", {}, "above 0"),
        ([1, 0, 2], "lognormal", {}, "above 0"),
        ([0.5, 1], "beta", {}, "below 1"),
        ([0.5, 0, 0.2], "beta", {"method": "moments"}, "above 0"),
        ([2000, 5000], "beta", {}, "below 1"),
        ([0, 2], "bernoulli", {}, "only 0 and 1"),
        ([1.5, 2], "poisson", {}, "whole numbers"),
        ([-1, 2], "poisson", {}, "whole numbers"),
        ([3, 11], "binomial", {"trials": 10}, "no more successes than"),
        ([3, 4], "binomial", {}, "trials="),
        (np.array([1, np.nan]), "normal", {}, "position 1"),
        (np.array([np.inf, -np.inf]), "normal", {}, "position 0"),
        ([1e200, -1e200], "normal", {}, "Rescale"),
        ([1e7, 1e7 + 1, 1e7 + 3], "gamma", {}, "differ too little"),
        ([1e200, -1e200], "normal", {"sigma": 1}, "Rescale"),
        (nf.Counts(6, 15), "gamma", {}, "values themselves"),
        ([1, 2], "gama", {}, 'Did you mean "gamma"'),
        ([1, 2], "normal", {"method": "map"}, "prior="),
        ([1, 2], "normal", {"method": "mle", "prior": "normal(0,1)"}, "map"),
        ([1, 2], "normal", {"level": 95}, "level="),
        ([1, 2], "normal", {"trials": 3}, "binomial"),
        ([1, 2], "gamma", {"sigma": 3}, "normal"),
    ],
)
def test_bad_input(x, family, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.fit(x, family, **options)


@pytest.mark.parametrize("column", ["cluster", "id"])
def test_dependent_rows_are_refused(column, tmp_path, cli):
    path = tmp_path / "scores.csv"
    path.write_text(
        f"{column},epoch,score\na,1,1\na,2,1\nb,1,0\nb,2,1\n".replace(
            "cluster,epoch", "cluster,size"
        )
    )
    assert "--independent" in cli("fit", path, "bernoulli").err
    assert cli("fit", path, "bernoulli", "--independent", "--json").json["n"] == 4


def test_more_successes_than_trials(cli):
    run = cli("fit", "16/15", "bernoulli")
    assert run.status == 2
    assert "more successes than trials" in run.err
