import numpy as np
import pytest
from scipy import integrate, optimize, stats

import nofluke as nf

X = np.array([2, 4, 9, 0, 3])


def test_six_of_fifteen_with_a_prior(cli):
    fit = nf.fit(nf.Counts(6, 15), "bernoulli", method="map", prior=stats.beta(0.7, 0.8))
    typed = cli("fit", "6/15", "bernoulli", "--prior", "beta(0.7,0.8)", "--json").json
    assert typed == fit.to_dict()
    p = fit.parameters["p"]
    assert (p.value, p.low, p.high) == pytest.approx((0.39310, 0.19022, 0.64346), abs=5e-6)
    assert fit.posterior.mean == pytest.approx(0.40606, abs=5e-6)
    assert fit.posterior.distribution.parameters == pytest.approx({"a": 6.7, "b": 9.8})
    assert "beta(a=6.7, b=9.8)" in str(fit)
    (belief,) = fit.curves().beliefs
    assert belief.prior == pytest.approx(stats.beta.pdf(belief.x, 0.7, 0.8))
    assert belief.posterior == pytest.approx(stats.beta.pdf(belief.x, 6.7, 9.8), rel=1e-3)
    assert belief.likelihood == pytest.approx(stats.beta.pdf(belief.x, 7, 10), rel=1e-3)


@pytest.mark.parametrize(
    ("family", "options", "prior", "conjugate", "log_density"),
    [
        (
            "binomial",
            {"trials": 10},
            stats.beta(2, b=3),
            True,
            lambda p: stats.binom.logpmf(X, 10, p),
        ),
        ("poisson", {}, stats.gamma(2, scale=3), True, lambda r: stats.poisson.logpmf(X, r)),
        ("exponential", {}, stats.expon(scale=2), True, lambda r: stats.expon.logpdf(X, 0, 1 / r)),
        ("normal", {"sigma": 3}, stats.norm(1, 2), True, lambda m: stats.norm.logpdf(X, m, 3)),
        ("poisson", {}, stats.lognorm(1), False, lambda r: stats.poisson.logpmf(X, r)),
        ("poisson", {}, stats.gamma(2, loc=1), False, lambda r: stats.poisson.logpmf(X, r)),
        (
            "binomial",
            {"trials": 10},
            stats.norm(0.6, 0.1),
            False,
            lambda p: stats.binom.logpmf(X, 10, p),
        ),
        (
            "normal",
            {"sigma": 3},
            stats.laplace(3, 0.5),
            False,
            lambda m: stats.norm.logpdf(X, m, 3),
        ),
        # The prior and the data conflict, and the posterior has two peaks.
        (
            "normal",
            {"sigma": 3},
            stats.cauchy(-1, 0.1),
            False,
            lambda m: stats.norm.logpdf(X, m, 3),
        ),
    ],
)
def test_posteriors_match_brute_force(family, options, prior, conjugate, log_density):
    fit = nf.fit(X, family, prior=prior, **options)
    (found,) = fit.parameters.values()
    low, high = {"binomial": (1e-9, 1 - 1e-9), "normal": (-10, 14)}.get(family, (1e-9, 12))
    grid = np.linspace(low, high, 100_001)
    density = np.exp(log_density(grid[:, None]).sum(axis=1) + prior.logpdf(grid))
    density /= np.trapezoid(density, grid)
    below = integrate.cumulative_trapezoid(density, grid, initial=0)
    mean = np.trapezoid(grid * density, grid)
    sd = np.sqrt(np.trapezoid((grid - mean) ** 2 * density, grid))
    ours = found.value, found.se, fit.posterior.mean, found.low, fit.posterior.median, found.high
    truth = grid[density.argmax()], sd, mean, *np.interp([0.025, 0.5, 0.975], below, grid)
    assert ours == pytest.approx(truth, abs=1e-3 * sd)
    assert (fit.posterior.distribution is not None) == conjugate


@pytest.mark.parametrize(
    ("counts", "prior", "mode"),
    [
        ((0, 9), "beta(0.5,0.5)", 0),
        ((9, 9), "beta(1,1)", 1),
        ((6, 15), "uniform(0.5,1)", 0.5),
        ((9, 9), "normal(0.9,0.2)", 1),
    ],
)
def test_a_mode_at_the_edge_is_inside_its_interval(counts, prior, mode):
    fit = nf.fit(nf.Counts(*counts), "bernoulli", prior=prior)
    p = fit.parameters["p"]
    assert p.value == mode
    assert mode in (p.low, p.high)
    assert p.low < p.high
    assert np.isfinite([*fit.path[-1], *fit.curves().beliefs[0].posterior]).all()


def test_priors_on_two_parameters(cli):
    def cost(theta):
        prior = stats.norm.logpdf(theta[0], 0, 2) + stats.gamma.logpdf(theta[1], 2, scale=1 / 3)
        return -stats.norm.logpdf(X, *theta).sum() - prior

    priors = "--prior", "mean=normal(0,2)", "--prior", "sd=gamma(shape=2,rate=3)"
    found = cli("fit", "2,4,9,0,3", "normal", *priors, "--json").json["parameters"]
    truth = optimize.minimize(cost, [3, 3], bounds=[(None, None), (0.1, None)], tol=1e-12).x
    assert [found[name]["value"] for name in ("mean", "sd")] == pytest.approx(truth, rel=1e-4)
    assert list(nf.fit(X, "normal", prior=stats.Normal(mu=0, sigma=2)).priors) == ["mean"]


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ("beta(0,1)", "out of range"),
        ("gamma(1,0)", "out of range"),
        ("beta(1,2,3)", r"beta\(a,b\)"),
        ("beta(2)", r"beta\(a,b\)"),
        ("beta", r"beta\(a,b\)"),
        ("beta(print(1),2)", "cannot be read"),
        ("betta(1,2)", 'Did you mean "beta"'),
        (stats.beta, "frozen"),
        (stats.beta(-1, 2), "out of range"),
        (stats.beta([1, 2], 2), "one variable"),
        ((2, 5), "frozen"),
        ("poisson(2)", "discrete"),
        ("uniform(2,3)", "rules out"),
        ({"q": "beta(1,1)"}, 'parameters are "p"'),
        ({}, 'parameters are "p"'),
    ],
)
def test_bad_priors(prior, message):
    with pytest.raises(nf.InputError, match=message):
        nf.fit(nf.Counts(6, 15), "bernoulli", prior=prior)


def test_a_heavy_tailed_posterior_keeps_its_tails():
    fit = nf.fit(X, lambda theta, x: 0 * x, start=[1], prior="cauchy(0,1)")
    (found,) = fit.parameters.values()
    assert (found.low, found.high) == pytest.approx(stats.cauchy.interval(0.95), rel=1e-3)
