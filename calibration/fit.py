"""The intervals of fitted parameters, and credible intervals."""

import numpy as np
from scipy import stats

import nofluke as nf
from calibration.harness import Row, covers
from nofluke.results.distribution import Distribution

FLOOR = 0.93


def fitted(family, truth, name, n=30, **options):
    """Whether the interval of one parameter covers, for data from that very family."""
    law = Distribution(family, truth).frozen()

    def trial(rng):
        fit = nf.fit(law.rvs(n, random_state=rng), family, **options)
        return covers(fit.parameters[name], truth[name])

    def wald(rng):
        found = nf.fit(law.rvs(n, random_state=rng), family, **options).parameters[name]
        return abs(found.value - truth[name]) <= 1.96 * found.se

    how = " by moments" * (options.get("method") == "moments")
    title = f"{name} of {Distribution(family, truth)}{how}, n = {n}"
    return Row(title, trial, FLOOR, trials=4000, quick=400, peer=("Wald", wald))


def bernoulli():
    """Exact coverage at 30 values, averaged over p."""
    fits = [nf.fit(nf.Counts(k, 30), "bernoulli").parameters["p"] for k in range(31)]
    p = np.linspace(0.001, 0.999, 999)
    return sum(
        stats.binom.pmf(k, 30, p) * ((e.low <= p) & (p <= e.high)) for k, e in enumerate(fits)
    ).mean()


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


def credible(rng):
    """A credible interval covers at its level when the truth is drawn from the prior."""
    p = rng.beta(0.7, 0.8)
    fit = nf.fit(nf.Counts(rng.binomial(30, p), 30), "bernoulli", prior="beta(0.7,0.8)")
    return covers(fit.parameters["p"], p)


def weak_prior(rng):
    fit = nf.fit(rng.normal(3, 2, 30), "normal", prior="normal(0,10)")
    return covers(fit.parameters["mean"], 3)


def paired_posterior(rng):
    outcome = rng.choice(4, 30, p=[0.65, 0.15, 0.05, 0.15])
    found = nf.probability_better(np.isin(outcome, [0, 2]), outcome < 2)
    return covers(found.difference, 0.1)


def separate_posterior(rng):
    old, new = (nf.Counts(rng.binomial(30, p), 30) for p in (0.8, 0.9))
    return covers(nf.probability_better(old, new).difference, 0.1)


ROWS = [
    Row("p of a Bernoulli, n = 30, mean over p", bernoulli, FLOOR, exact=True, quick=1),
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
    Row("credible interval of p drawn from its prior, n = 30", credible, FLOOR, quick=400),
    Row("normal mean with a weak prior, n = 30", weak_prior, FLOOR, trials=500),
    Row("credible interval of a paired gain, n = 30", paired_posterior, FLOOR, trials=1000),
    Row("credible interval of an unpaired gain, n = 30", separate_posterior, FLOOR, trials=1000),
]
