import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LogisticRegression

import nofluke as nf


def logistic(beta, data):
    z = data[0] @ beta
    return data[1] * z - np.logaddexp(0, z)


def normal(theta, x):
    mean, sd = theta
    return np.sum(-np.log(sd) - ((np.array(x) - mean) / sd) ** 2 / 2 - math.log(2 * math.pi) / 2)


def values(fit):
    return [estimate.value for estimate in fit.parameters.values()]


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = np.column_stack([np.ones(120), rng.normal(size=(120, 2))])
    return x, rng.random(120) < 1 / (1 + np.exp(-x @ [0.5, 1, -2]))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e6, 0), (1e-6, 0), (1, 2000)])
def test_logistic_regression_matches_statsmodels_in_any_units(data, scale, shift):
    x, y, units = data[0] + [0, shift, 0], data[1], np.array([1, scale, 1])
    ours = nf.fit((x * units, y), logistic, start=[0, 0, 0], interval="wald")
    theirs = sm.Logit(y, x).fit(disp=0)
    assert values(ours) * units == pytest.approx(theirs.params, rel=1e-5)
    bounds = [(e.low, e.high) for e in ours.parameters.values()]
    assert units[:, None] * bounds == pytest.approx(theirs.conf_int(), rel=1e-4)
    assert (ours.log_likelihood, ours.aic, ours.n) == pytest.approx((theirs.llf, theirs.aic, 120))
    assert ours.path[0] == pytest.approx((0, 0, 0, 120 * math.log(0.5)))
    assert np.diff([step[-1] for step in ours.path]).min() > -1e-9


def test_profile_bounds_are_where_the_likelihood_ratio_test_rejects(data):
    x, y = data
    fit = nf.fit(data, logistic, start=[0, 0, 0], interval="profile")
    for i, estimate in enumerate(fit.parameters.values()):
        for bound in (estimate.low, estimate.high):
            held = sm.GLM(y, np.delete(x, i, 1), sm.families.Binomial(), bound * x[:, i]).fit()
            assert 2 * (fit.log_likelihood - held.llf) == pytest.approx(
                stats.chi2.ppf(0.95, 1), rel=1e-3
            )


def test_the_default_interval_of_a_mean_is_near_students():
    x = np.random.default_rng(0).normal(size=30)
    mean = nf.fit(x, normal, start=[0, 1]).parameters["theta0"]
    assert (mean.low, mean.high) == pytest.approx(
        stats.ttest_1samp(x, 0).confidence_interval(), abs=0.01
    )


@pytest.mark.parametrize(("mean", "sd"), [(5, 2), (1e6, 1e3), (1e6, 1), (0, 1e-6), (-300, 1e5)])
def test_a_far_start_still_finds_the_peak(mean, sd):
    x = np.random.default_rng(0).normal(mean, sd, 50)
    fit = nf.fit(x, normal, start=[0, 1], interval="wald")
    assert values(fit) == pytest.approx([x.mean(), x.std()], abs=1e-4 * sd)


@pytest.mark.parametrize(
    "function",
    [
        lambda theta, x: stats.norm.logpdf(x, *theta),
        lambda x, theta: stats.norm.logpdf(x, *theta),
        lambda theta: stats.norm.logpdf([2, 4, 9], *theta),
        lambda x, mu, sd: stats.norm.logpdf(x, mu, sd),
        lambda mu, sd, sample: sum(-math.log(sd) - ((v - mu) / sd) ** 2 / 2 for v in sample),
        lambda mu, sd: stats.norm.logpdf([2, 4, 9], mu, sd),
    ],
)
def test_the_ways_to_write_a_function(function):
    fit = nf.fit([2, 4, 9], function, start={"mu": 0, "sd": 1}, interval="wald")
    assert list(fit.parameters) == ["mu", "sd"]
    assert values(fit) == pytest.approx([5, math.sqrt(26 / 3)], rel=1e-5)


def test_a_peak_with_a_kink():
    x = np.random.default_rng(0).laplace(300, 20, 41)

    def laplace(theta, x):
        return -np.log(2 * theta[1]) - np.abs(x - theta[0]) / theta[1]

    fit = nf.fit(x, laplace, start=[0, 1], interval="profile")
    spread = np.abs(x - np.median(x)).mean()
    assert values(fit) == pytest.approx([np.median(x), spread], rel=1e-4)
    centre = fit.parameters["theta0"]
    for bound in (centre.low, centre.high):
        ratio = 2 * 41 * np.log(np.abs(x - bound).mean() / spread)
        assert ratio == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-3)


def test_a_laplace_prior_is_the_lasso(data):
    fit = nf.fit(data, logistic, start=[0, 0, 0], prior="laplace(0,0.1)", interval="wald")
    is_old = LogisticRegression().get_params().get("penalty") == "l2"  # Before scikit-learn 1.8.
    l1 = {"penalty": "l1"} if is_old else {"l1_ratio": 1}
    lasso = LogisticRegression(C=0.1, **l1, solver="liblinear", fit_intercept=False, tol=1e-9)
    assert values(fit) == pytest.approx(lasso.fit(*data).coef_[0], abs=1e-3)


def test_a_function_in_single_precision(data):
    single = nf.fit(data, lambda beta, x: logistic(beta, x).sum(dtype="float32"), start=[0, 0, 0])
    double = nf.fit(data, logistic, start=[0, 0, 0])
    for one, other in zip(single.parameters.values(), double.parameters.values(), strict=True):
        assert (one.value, one.low, one.se) == pytest.approx(
            (other.value, other.low, other.se), abs=0.01
        )


def test_bounds_stay_among_the_possible_values():
    fit = nf.fit([1] + [0] * 14, lambda p, x: stats.bernoulli.logpmf(x, p[0]), start=0.5)
    (p,) = fit.parameters.values()
    assert p.value == pytest.approx(1 / 15)
    assert p.value - 1.96 * p.se < 0 < p.low


def test_a_normal_prior_is_ridge_regression_and_tames_separation(data):
    x, y = data[0], data[0][:, 1] > 0
    fit = nf.fit((x, y), logistic, start=[0, 0, 0], prior=stats.norm(0, 2))
    ridge = LogisticRegression(C=4, fit_intercept=False, tol=1e-10).fit(x, y)
    assert values(fit) == pytest.approx(ridge.coef_[0], abs=1e-4)
    assert fit.log_likelihood == pytest.approx(logistic(np.array(values(fit)), (x, y)).sum())


def test_the_surface_under_the_path_peaks_at_the_fit():
    fit = nf.fit([2, 4, 9, 5, 3], normal, start=[0, 1])
    x, y, z = fit.curves().surface
    assert z.max() == pytest.approx(fit.log_likelihood, abs=0.05)
    assert x[0] < 0 < 4.6 < x[-1]
    assert z[30, 3] == pytest.approx(normal([x[3], y[30]], [2, 4, 9, 5, 3]))


@pytest.mark.parametrize("fault", ["separated", "partly separated", "collinear", "one class"])
@pytest.mark.parametrize("seed", range(3))
def test_a_fit_without_a_peak_is_an_error(fault, seed):
    rng = np.random.default_rng(seed)
    x, y = np.column_stack([np.ones(40), rng.normal(size=(40, 2))]), rng.random(40) < 0.5
    if fault == "separated":
        y = x[:, 1] > x[:, 2]
    elif fault == "partly separated":
        x[:, 2] = y & (x[:, 1] > 0)
    elif fault == "collinear":
        x[:, 2] = 2 * x[:, 1] + 1
    else:
        y[:] = True
    with pytest.raises(nf.InputError, match="did not converge"):
        nf.fit((x, y), logistic, start=[0, 0, 0])


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (normal, {}, "needs `start=`"),
        (normal, {"start": [0, 0]}, "not finite at `start=`"),
        (normal, {"start": [0, "a"]}, "start="),
        (normal, {"start": [0] * 101}, "limit"),
        (normal, {"start": [0, 1], "method": "moments"}, "no moments"),
        (lambda theta, x: theta[5], {"start": [0]}, "IndexError"),
        (lambda theta, x: theta[0], {"start": [0]}, "did not converge"),
        (lambda theta, x: -normal([theta[0], 1], x), {"start": [5]}, "did not converge"),
        (
            lambda theta, x: stats.uniform.logpdf(x, 0, theta[0]),
            {"start": [20]},
            "did not converge",
        ),
        ("normal", {"start": [0, 1]}, "needs none"),
    ],
)
def test_bad_functions(function, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.fit([2, 4, 9], function, **options)


@pytest.mark.parametrize(
    "function",
    [
        lambda d, p: stats.norm.logpdf(d, p[0], p[1]).sum(),
        lambda values, theta: stats.norm.logpdf(values, *theta),
        lambda b, y: stats.norm.logpdf(y, b[0], b[1]).mean(),
        lambda x, sample: stats.norm.logpdf(sample, x[0], x[1]),
    ],
)
def test_the_data_are_never_taken_for_the_parameters(function):
    x = np.random.default_rng(1).normal(size=20)
    found = nf.fit(x, function, start=[0, 1]).parameters.values()
    assert [parameter.value for parameter in found] == pytest.approx([x.mean(), x.std()], abs=1e-5)
