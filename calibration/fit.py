"""The intervals of fitted parameters, and credible intervals."""

from functools import partial

import numpy as np
from scipy import stats

import nofluke as nf
from calibration.harness import Row, covers, within
from nofluke.results.distribution import Distribution

FLOOR = 0.93
SIDES = np.array([-1, 1])


def log_wald(x, found):
    return found.value * np.exp(SIDES * 1.96 * found.se / found.value)


def wald_t(x, found):
    return found.value + SIDES * stats.t.isf(0.025, len(x) - 1) * found.se


def t_interval(x, found):
    return stats.ttest_1samp(x, 0).confidence_interval()


def chi_square(x, found):
    return np.sqrt(len(x) * x.var() / stats.chi2.isf([0.025, 0.975], len(x) - 1))


def garwood(x, found):
    low, high = stats.gamma.ppf([0.025, 0.975], [x.sum(), x.sum() + 1]) / len(x)
    return np.nan_to_num(low), high


def clopper_pearson(x, found):
    return stats.binomtest(int(x.sum()), 10 * len(x)).proportion_ci()


# What a careful user would pick, from the values and the fitted parameter.
PEERS = {
    ("binomial", "p"): ("Clopper–Pearson", clopper_pearson),
    ("poisson", "rate"): ("exact", garwood),
    ("normal", "mean"): ("t", t_interval),
    ("normal", "sd"): ("chi-square", chi_square),
    ("lognormal", "mu"): ("Wald with t", wald_t),
}


def fitted(family, truth, name, n=30, **options):
    """Whether the interval of one parameter covers, for data from that very family."""
    law = Distribution(family, truth).frozen()

    def trial(rng):
        fit = nf.fit(law.rvs(n, random_state=rng), family, **options)
        return covers(fit.parameters[name], truth[name])

    peer, bounds = PEERS.get((family, name), ("Wald on the log scale", log_wald))
    if name == "sigma" and options["method"] == "mle":
        peer, bounds = "chi-square", lambda x, found: chi_square(np.log(x), found)

    def usual(rng):
        x = law.rvs(n, random_state=rng)
        return within(*bounds(x, nf.fit(x, family, **options).parameters[name]), truth[name])

    how = " by moments" if options.get("method") == "moments" else ""
    title = f"{name} of {Distribution(family, truth)}{how}, n = {n}"
    return Row(title, trial, FLOOR, trials=4000, quick=400, peer=(peer, usual))


def bernoulli(interval):
    """Exact coverage and width at 30 values, averaged over p."""
    p, k = np.linspace(0.001, 0.999, 999), np.arange(31)[:, None]
    low, high = np.array([interval(successes) for successes in range(31)]).T[:, :, None]
    chances = stats.binom.pmf(k, 30, p) / len(p)
    return np.sum(chances * ((low <= p) & (p <= high))), np.sum(chances * (high - low))


def fitted_share(k):
    found = nf.fit(nf.Counts(k, 30), "bernoulli").parameters["p"]
    return found.low, found.high


def jeffreys(k):
    return stats.beta.ppf([0.025, 0.975], k + 0.5, 30.5 - k)


def logistic(coefficients, data):
    log_odds = coefficients[0] + coefficients[1] * data[0]
    return data[1] * log_odds - np.logaddexp(0, log_odds)


def logistic_slope(interval):
    def trial(rng):
        # Classes that a threshold separates have no fit, and so no interval.
        while True:
            x = rng.normal(size=30)
            y = rng.random(30) < 1 / (1 + np.exp(-0.5 - x))
            if 0 < y.sum() < 30 and x[y].min() < x[~y].max() and x[~y].min() < x[y].max():
                fit = nf.fit((x, y), logistic, start=[0, 0], interval=interval)
                return covers(fit.parameters["theta1"], 1)

    return trial


def line(data, intercept, slope, sd):
    return -np.log(sd) - ((data[1] - intercept - slope * data[0]) / sd) ** 2 / 2


def residual_sd(interval):
    def trial(rng):
        x, noise = rng.normal(size=(2, 30))
        start = {"intercept": 0, "slope": 0, "sd": 1}
        fit = nf.fit((x, 1 + x + 2 * noise), line, start=start, interval=interval)
        return covers(fit.parameters["sd"], 2)

    return trial


def credible(rng, prior="beta(0.7,0.8)"):
    """A credible interval covers at its level when the truth is drawn from the prior."""
    p = rng.beta(0.7, 0.8)
    fit = nf.fit(nf.Counts(rng.binomial(30, p), 30), "bernoulli", prior=prior)
    return covers(fit.parameters["p"], p)


def weak_prior(rng, prior="normal(0,10)"):
    return covers(nf.fit(rng.normal(3, 2, 30), "normal", prior=prior).parameters["mean"], 3)


def paired_posterior(rng, verb=nf.probability_better):
    outcome = rng.choice(4, 30, p=[0.65, 0.15, 0.05, 0.15])
    found = verb(np.isin(outcome, [0, 2]), outcome < 2)
    return covers(found.difference, 0.1)


def separate_posterior(rng, verb=nf.probability_better):
    old, new = (nf.Counts(rng.binomial(30, p), 30) for p in (0.8, 0.9))
    return covers(verb(old, new).difference, 0.1)


ROWS = [
    Row(
        "p of a Bernoulli, n = 30, mean over p",
        partial(bernoulli, fitted_share),
        FLOOR,
        exact=True,
        quick=1,
        peer=("Jeffreys", partial(bernoulli, jeffreys)),
    ),
    fitted("binomial", {"trials": 10, "p": 0.03}, "p", trials=10),
    fitted("poisson", {"rate": 0.1}, "rate"),
    fitted("exponential", {"rate": 2}, "rate"),
    *(fitted("normal", {"mean": 5, "sd": 2}, name) for name in ("mean", "sd")),
    *(
        fitted(family, truth, name, method=method)
        for method in ("mle", "moments")
        for family, truth in (
            ("lognormal", {"mu": 0, "sigma": 1}),
            ("gamma", {"shape": 0.1, "rate": 2}),
            ("gamma", {"shape": 20, "rate": 2}),
            ("beta", {"a": 0.5, "b": 0.5}),
            ("beta", {"a": 14, "b": 4}),
        )
        for name in truth
    ),
    Row(
        "slope of a logistic regression, n = 30",
        logistic_slope("auto"),
        FLOOR,
        peer=("plain profile", logistic_slope("profile")),
    ),
    Row(
        "residual sd of a line, by a likelihood function, n = 30",
        residual_sd("auto"),
        FLOOR,
        peer=("Wald", residual_sd("wald")),
    ),
    Row(
        "credible interval of p drawn from its prior, n = 30",
        credible,
        FLOOR,
        quick=400,
        peer=("Wilson", partial(credible, prior=None)),
    ),
    Row(
        "normal mean with a weak prior, n = 30",
        weak_prior,
        FLOOR,
        trials=500,
        peer=("t", partial(weak_prior, prior=None)),
    ),
    Row(
        "credible interval of a paired gain, n = 30",
        paired_posterior,
        FLOOR,
        trials=1000,
        peer=("Tango", partial(paired_posterior, verb=nf.compare)),
    ),
    Row(
        "credible interval of an unpaired gain, n = 30",
        separate_posterior,
        FLOOR,
        trials=1000,
        peer=("Miettinen–Nurminen", partial(separate_posterior, verb=nf.compare)),
    ),
]
