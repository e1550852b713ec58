"""Models of two parameters: normal, lognormal, gamma and beta. Each variance divides by n."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from types import MappingProxyType

import numpy as np
from scipy.special import betaln, psi, zeta

from nofluke.arrays import Floats
from nofluke.errors import InputError
from nofluke.inference import student
from nofluke.inference.evidence import UNBOUNDED
from nofluke.results.records import Method
from nofluke.toolbox.fitting.model import POSITIVE, Model, Parameter, Solution
from nofluke.toolbox.fitting.one_parameter import gamma_quantiles, normal_log_likelihood

_T = Method("t interval", "student1908")
_CUBE_ROOT = Method("cube-root t interval", "wilson1931")
TOO_ALIKE = (
    "The values differ too little, or their size is too extreme, for a fit in floating point. "
    "Rescale them, or subtract a constant and fit a normal distribution."
)


def _checked(variance: float, mean: float) -> float:
    if not 1e-30 * mean * mean + 1e-300 < variance < math.inf:
        raise InputError(TOO_ALIKE)
    return variance


class Normal(Model):
    family = "normal"
    limits = MappingProxyType({"mean": UNBOUNDED, "sd": POSITIVE})

    def __init__(self, n: int, mean: float, variance: float) -> None:
        self.n, self.mean, self.variance = n, mean, _checked(variance, mean)

    def log_likelihood(self, theta: Sequence[float]) -> float:
        return normal_log_likelihood(self.n, self.mean - theta[0], self.variance, theta[1])

    def mle(self, tail: float) -> Solution:
        """Both intervals are exact: Student's for the mean, and the chi-square one for the sd."""
        n, mean, sd = self.n, self.mean, math.sqrt(self.variance)
        reach = student.critical(tail, n - 1) * sd / math.sqrt(n - 1)
        small, large = gamma_quantiles((n - 1) / 2, tail)
        low, high = sd * math.sqrt(n / 2 / large), sd * math.sqrt(n / 2 / small)
        centre = Parameter(mean, sd / math.sqrt(n), mean - reach, mean + reach, _T)
        spread = Parameter(sd, sd / math.sqrt(2 * n), low, high, Method("chi-square interval"))
        return Solution([centre, spread])


class Skewed(Model):
    """A family whose moment estimates are not its MLE."""

    def __init__(self, x: Floats) -> None:
        self.x, self.n, self.mean = x, len(x), float(x.mean())

    @abstractmethod
    def match(self, mean: float, variance: float) -> tuple[float, float]:
        """The parameters of the distribution with this mean and variance."""

    def moments(self, tail: float) -> Solution:
        """Standard errors are by the delta method, with the fitted distribution's own moments."""
        mean, variance = self.mean, float(self.x.var())
        values = self.match(mean, _checked(variance, mean))
        if not values[1] > 0:
            raise InputError(TOO_ALIKE)
        skew, kurtosis = self.distribution(values).frozen().stats("sk")
        h, sd = 1e-7, math.sqrt(variance)
        moved = self.match(mean + h * sd, variance), self.match(mean, variance * (1 + h))
        errors = []
        for value, *shifted in zip(values, *moved, strict=True):
            u, v = ((one - value) / h for one in shifted)
            errors.append(math.sqrt((u * u + 2 * skew * u * v + (kurtosis + 2) * v * v) / self.n))
        return Solution(self._intervals(values, errors, tail))

    def _intervals(
        self, values: Sequence[float], errors: Sequence[float], tail: float
    ) -> list[Parameter]:
        """Estimate ± t·se·√(n/df) on df = n − 2, on a cube-root scale for a positive parameter.

        A shape or a rate errs much as a precision does, and the cube root of a chi-square is
        nearly normal (Wilson and Hilferty 1931).
        """
        df = max(self.n - 2, 1)
        t = student.critical(tail, df) * math.sqrt(self.n / df)
        found = []
        for value, se, limits in zip(values, errors, self.limits.values(), strict=True):
            if limits is POSITIVE:
                reach = t * se / value / 3
                low, high = value * max(1 - reach, 0) ** 3, value * (1 + reach) ** 3
                found.append(Parameter(value, se, low, high, _CUBE_ROOT))
            else:
                found.append(Parameter(value, se, value - t * se, value + t * se, _T))
        return found


class Lognormal(Skewed):
    family = "lognormal"
    limits = MappingProxyType({"mu": UNBOUNDED, "sigma": POSITIVE})

    def __init__(self, x: Floats) -> None:
        super().__init__(x)
        logs = np.log(x)
        self.logs = Normal(len(x), float(logs.mean()), float(logs.var()))

    def log_likelihood(self, theta: Sequence[float]) -> float:
        return self.logs.log_likelihood(theta) - self.n * self.logs.mean

    def mle(self, tail: float) -> Solution:
        return self.logs.mle(tail)

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        square = math.log1p(variance / mean / mean)
        return math.log(mean) - square / 2, math.sqrt(square)


class _Iterated(Skewed):
    """A family of positive parameters whose MLE has no closed form."""

    @abstractmethod
    def guess(self) -> list[float]: ...

    @abstractmethod
    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        """One value's score and information, for each parameter in units of its own size."""

    def mle(self, tail: float) -> Solution:
        """By Newton's method. Each step squares the error, so the last one leaves none to see."""
        theta, path, gain = np.array(self.guess()), [], math.inf
        for _ in range(200):
            path.append((*theta.tolist(), self.log_likelihood(theta.tolist())))
            score, information = self.derivatives(theta)
            if not np.linalg.det(information) > 0:
                break
            covariance = np.linalg.inv(information)
            if gain < 1e-9:
                errors = theta * np.sqrt(np.diag(covariance) / self.n)
                return Solution(self._intervals(theta.tolist(), errors.tolist(), tail), tuple(path))
            step = covariance @ score
            # A step is cut short before it takes three quarters off a parameter.
            theta, gain = theta * (1 + step * 0.75 / max(*-step, 0.75)), float(step @ score)
        raise InputError(TOO_ALIKE)


class Gamma(_Iterated):
    """`spread` is the log of the mean less the mean of the logs, which settles the shape."""

    family = "gamma"
    limits = MappingProxyType({"shape": POSITIVE, "rate": POSITIVE})

    def __init__(self, x: Floats) -> None:
        super().__init__(x)
        self.spread = -float(np.log(x / self.mean).mean())
        if not 1e-10 < self.spread < math.inf:
            raise InputError(TOO_ALIKE)

    def log_likelihood(self, theta: Sequence[float]) -> float:
        k, scaled = theta[0], theta[1] * self.mean
        shaped = k * math.log(scaled) - scaled - math.lgamma(k) - (k - 1) * self.spread
        return self.n * (shaped - math.log(self.mean))

    def guess(self) -> list[float]:
        s = self.spread
        k = (3 - s + math.sqrt((s - 3) ** 2 + 24 * s)) / (12 * s)
        return [k, k / self.mean]

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        k, scaled = theta[0], theta[1] * self.mean
        score = k * (math.log(scaled) - psi(k) - self.spread), k - scaled
        return np.array(score), k * np.array([[k * zeta(2, k), -1], [-1, 1]])

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        return mean * mean / variance, mean / variance


class Beta(_Iterated):
    """On [0, 1]. `logs` holds the means of log x and log(1 − x)."""

    family = "beta"
    limits = MappingProxyType({"a": POSITIVE, "b": POSITIVE})

    def __init__(self, x: Floats) -> None:
        super().__init__(x)
        self.logs = float(np.log(x).mean()), float(np.log1p(-x).mean())
        # What the geometric means of x and 1 − x leave of 1. It is 0 for constant data.
        self.room = -math.expm1(max(self.logs)) - math.exp(min(self.logs))
        if not self.room > 1e-11:
            raise InputError(TOO_ALIKE)

    def log_likelihood(self, theta: Sequence[float]) -> float:
        a, b = theta
        return self.n * ((a - 1) * self.logs[0] + (b - 1) * self.logs[1] - float(betaln(a, b)))

    def guess(self) -> list[float]:
        """The solution that ψ(k) ≈ log(k − ½) gives."""
        return [0.5 + math.exp(log) / (2 * self.room) for log in self.logs]

    def derivatives(self, theta: Floats) -> tuple[Floats, Floats]:
        score = self.logs - psi(theta) + psi(theta.sum())
        information = np.diag(zeta(2, theta)) - zeta(2, theta.sum())
        return score * theta, information * np.outer(theta, theta)

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        total = mean * (1 - mean) / variance - 1
        return mean * total, (1 - mean) * total
