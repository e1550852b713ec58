"""Models of one parameter whose likelihood depends only on a total."""

import math
from collections.abc import Sequence
from types import MappingProxyType

from scipy.special import gammainccinv, gammaincinv, xlogy

from nofluke.inference import student
from nofluke.inference.evidence import UNBOUNDED
from nofluke.inference.proportion import UNIT, wilson
from nofluke.results.distribution import Distribution
from nofluke.results.records import Method
from nofluke.toolbox.fitting.model import POSITIVE, Model, Parameter, Solution


def gamma_quantiles(shape: float, tail: float) -> tuple[float, float]:
    """The values that leave `tail` below and above, in a gamma distribution of rate 1."""
    return float(gammaincinv(shape, tail)), float(gammainccinv(shape, tail))


class Binomial(Model):
    """`n` values of `trials` each. `ways` is the sum of their log binomial coefficients."""

    limits = MappingProxyType({"p": UNIT})

    def __init__(self, n: int, successes: float, trials: int = 1, ways: float = 0.0) -> None:
        self.family = "bernoulli" if trials == 1 else "binomial"
        self.n, self.trials, self.ways = n, trials, ways
        self.successes, self.failures = successes, n * trials - successes

    def distribution(self, values: Sequence[float]) -> Distribution:
        known = {"trials": self.trials} if self.trials > 1 else {}
        return Distribution(self.family, {**known, "p": values[0]})

    def log_likelihood(self, theta: Sequence[float]) -> float:
        (p,) = theta
        return self.ways + float(xlogy(self.successes, p) + xlogy(self.failures, 1 - p))

    def mle(self, tail: float) -> Solution:
        p = wilson(self.successes, self.successes + self.failures)
        method = Method(p.method, "wilson1927")
        return Solution([Parameter(p.value, p.se, *p.interval(1 - 2 * tail), method)])

    def update(self, prior: Distribution) -> Distribution | None:
        if prior.family == "uniform" and tuple(prior.parameters.values()) == UNIT:
            prior = Distribution("beta", {"a": 1, "b": 1})
        if prior.family != "beta":
            return None
        a, b = prior.parameters.values()
        return Distribution("beta", {"a": a + self.successes, "b": b + self.failures})


class Rate(Model):
    """`events` in a total `exposure`. `offset` is the part of the log-likelihood with no rate."""

    limits = MappingProxyType({"rate": POSITIVE})

    def __init__(self, n: int, events: float, exposure: float, offset: float = 0.0) -> None:
        self.n, self.events, self.exposure, self.offset = n, events, exposure, offset

    def log_likelihood(self, theta: Sequence[float]) -> float:
        (rate,) = theta
        return self.offset + float(xlogy(self.events, rate)) - rate * self.exposure

    def update(self, prior: Distribution) -> Distribution | None:
        if prior.family not in ("gamma", "exponential"):
            return None
        shape, rate = prior.parameters.get("shape", 1), prior.parameters["rate"]
        return Distribution("gamma", {"shape": shape + self.events, "rate": rate + self.exposure})

    def _solution(self, low: float, high: float, method: Method) -> Solution:
        events, time = self.events, self.exposure
        rate = Parameter(events / time, math.sqrt(events) / time, low / time, high / time, method)
        return Solution([rate])


class Poisson(Rate):
    family = "poisson"

    def mle(self, tail: float) -> Solution:
        """Garwood's interval inverts the one-sided Poisson tests, so it never covers too seldom."""
        low = gamma_quantiles(self.events, tail)[0] if self.events else 0.0
        high = gamma_quantiles(self.events + 1, tail)[1]
        return self._solution(low, high, Method("Garwood's exact interval", "garwood1936"))


class Exponential(Rate):
    family = "exponential"

    def mle(self, tail: float) -> Solution:
        """The rate times the total has a gamma distribution of shape n."""
        return self._solution(*gamma_quantiles(self.events, tail), Method("exact gamma interval"))


class NormalMean(Model):
    """The mean of a normal distribution whose `sigma` is known. `variance` divides by n."""

    family = "normal"
    limits = MappingProxyType({"mean": UNBOUNDED})

    def __init__(self, n: int, mean: float, variance: float, sigma: float) -> None:
        self.n, self.mean, self.variance, self.sigma = n, mean, variance, sigma

    def distribution(self, values: Sequence[float]) -> Distribution:
        return Distribution(self.family, {"mean": values[0], "sd": self.sigma})

    def log_likelihood(self, theta: Sequence[float]) -> float:
        return normal_log_likelihood(self.n, self.mean - theta[0], self.variance, self.sigma)

    def mle(self, tail: float) -> Solution:
        mean, se = self.mean, self.sigma / math.sqrt(self.n)
        reach = student.critical(tail) * se
        return Solution([Parameter(mean, se, mean - reach, mean + reach, Method("z interval"))])

    def update(self, prior: Distribution) -> Distribution | None:
        if prior.family != "normal":
            return None
        (centre, spread), se = prior.parameters.values(), self.sigma / math.sqrt(self.n)
        trust = spread / math.hypot(spread, se)
        mean = centre + trust**2 * (self.mean - centre)
        return Distribution("normal", {"mean": mean, "sd": se * trust})


def normal_log_likelihood(n: int, gap: float, variance: float, sd: float) -> float:
    """For n values with this variance (over n), whose mean is `gap` from the distribution's."""
    return -n * (math.log(2 * math.pi) / 2 + math.log(sd) + (variance + gap * gap) / sd / sd / 2)
