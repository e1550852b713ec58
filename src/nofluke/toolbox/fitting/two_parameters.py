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
from nofluke.toolbox.fitting.one_parameter import (
    LOG_ROOT_2PI,
    gamma_quantiles,
    normal_log_likelihood,
)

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

    x: Floats
    mean: float

    @abstractmethod
    def match(self, mean: float, variance: float) -> tuple[float, float]:
        """The parameters of the distribution with this mean and variance."""

    @abstractmethod
    def shape(self, first: float, second: float) -> tuple[float, float]:
        """The skewness and excess kurtosis at these parameters."""

    def moments(self, tail: float) -> Solution:
        """Standard errors are by the delta method, with the fitted distribution's own moments."""
        mean, variance = self.mean, float(self.x.var())
        values = self.match(mean, _checked(variance, mean))
        if not values[1] > 0:
            raise InputError(TOO_ALIKE)
        skew, kurtosis = self.shape(*values)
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

    def __init__(self, x: Floats, mean: float) -> None:
        self.x, self.n, self.mean, logs = x, len(x), mean, np.log(x)
        self.logs = Normal(len(x), float(logs.mean()), float(logs.var()))

    def log_likelihood(self, theta: Sequence[float]) -> float:
        return self.logs.log_likelihood(theta) - self.n * self.logs.mean

    def mle(self, tail: float) -> Solution:
        return self.logs.mle(tail)

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        square = math.log1p(variance / mean / mean)
        return math.log(mean) - square / 2, math.sqrt(square)

    def shape(self, first: float, second: float) -> tuple[float, float]:
        w = math.exp(second**2)
        return (w + 2) * math.sqrt(w - 1), w**4 + 2 * w**3 + 3 * w**2 - 6


def _log_less_digamma(k: float) -> tuple[float, float]:
    """log k − ψ(k), and minus its slope. From k = 30 the terms cancel, and series do better."""
    if k < 30:
        return math.log(k) - float(psi(k)), float(zeta(2.0, k)) - 1 / k
    u = 1 / (k * k)
    gap = 0.5 / k + u * (1 / 12 - u * (1 / 120 - u * (1 / 252 - u / 240)))
    return gap, u * (0.5 + (1 / 6 - u * (1 / 30 - u * (1 / 42 - u / 30))) / k)


class Gamma(Skewed):
    """`spread` is the log of the mean less the mean of the logs, which settles the shape."""

    family = "gamma"
    limits = MappingProxyType({"shape": POSITIVE, "rate": POSITIVE})

    def __init__(self, x: Floats, mean: float) -> None:
        self.x, self.n, self.mean = x, len(x), mean
        self.spread = math.log(mean) - float(np.log(x).mean()) if mean > 0 else math.nan
        if self.spread < 1e-4:
            relative = (x - self.mean) / self.mean
            self.spread = float(np.mean(relative - np.log1p(relative)))
        if not 1e-24 < self.spread < math.inf:
            raise InputError(TOO_ALIKE)

    def log_likelihood(self, theta: Sequence[float]) -> float:
        k, ratio = theta[0], theta[1] * self.mean / theta[0]
        if k < 1000:
            front = k * math.log(k) - k - math.lgamma(k)
        else:
            front = math.log(k) / 2 - LOG_ROOT_2PI - (1 - 1 / (30 * k * k)) / (12 * k)
        rest = k * (math.log(ratio) + (1 - ratio)) - (k - 1) * self.spread - math.log(self.mean)
        return self.n * (front + rest)

    def mle(self, tail: float) -> Solution:
        """Solves log k − ψ(k) = spread by Newton's method in 1/k, in which it is nearly linear."""
        s, path, change = self.spread, [], 1.0
        k = (3 - s + math.sqrt((s - 3) ** 2 + 24 * s)) / (12 * s)
        for _ in range(50):
            values = k, k / self.mean
            path.append((*values, self.log_likelihood(values)))
            gap, information = _log_less_digamma(k)
            # Each step squares the error, so the one after a step this small is not needed.
            if abs(change) < 1e-5:
                variance = 1 / (self.n * information)
                errors = math.sqrt(variance), math.sqrt(variance + k / self.n) / self.mean
                return Solution(self._intervals(values, errors, tail), tuple(path))
            change = (s - gap) / (k * information)
            k /= 1 + change
        raise InputError(TOO_ALIKE)

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        return mean * mean / variance, mean / variance

    def shape(self, first: float, second: float) -> tuple[float, float]:
        return 2 / math.sqrt(first), 6 / first


class Beta(Skewed):
    """On [0, 1]. `logs` holds the means of log x and log(1 − x)."""

    family = "beta"
    limits = MappingProxyType({"a": POSITIVE, "b": POSITIVE})

    def __init__(self, x: Floats, mean: float) -> None:
        self.x, self.n, self.mean = x, len(x), mean
        self.logs = float(np.log(x).mean()), float(np.log1p(-x).mean())
        # What the geometric means of x and 1 − x leave of 1. It is 0 for constant data.
        self.room = -math.expm1(max(self.logs)) - math.exp(min(self.logs))
        if not (math.isfinite(sum(self.logs)) and self.room > 1e-10 * min(mean, 1 - mean)):
            raise InputError(TOO_ALIKE)

    def log_likelihood(self, theta: Sequence[float]) -> float:
        a, b = theta
        return self.n * ((a - 1) * self.logs[0] + (b - 1) * self.logs[1] - float(betaln(a, b)))

    def mle(self, tail: float) -> Solution:
        """Newton's method, from the solution that ψ(k) ≈ log(k − ½) gives."""
        a, b = (0.5 + math.exp(log) / (2 * self.room) for log in self.logs)
        path = []
        for _ in range(200):
            path.append((a, b, self.log_likelihood((a, b))))
            both = np.array([a, b, a + b])
            (psi_a, psi_b, psi_ab), (aa, bb, ab) = psi(both).tolist(), zeta(2, both).tolist()
            slope_a, slope_b = self.logs[0] - psi_a + psi_ab, self.logs[1] - psi_b + psi_ab
            determinant = aa * bb - ab * (aa + bb)
            if not determinant > 0 or a + b > 1e11:
                break
            step_a = ((bb - ab) * slope_a + ab * slope_b) / determinant
            step_b = (ab * slope_a + (aa - ab) * slope_b) / determinant
            if abs(step_a) / a + abs(step_b) / b < 1e-10 + 1e-13 * (a + b):
                errors = [math.sqrt((other - ab) / determinant / self.n) for other in (bb, aa)]
                return Solution(self._intervals((a, b), errors, tail), tuple(path))
            share = 0.75 / max(-step_a / a, -step_b / b, 0.75)
            a, b = a + share * step_a, b + share * step_b
        raise InputError(TOO_ALIKE)

    def match(self, mean: float, variance: float) -> tuple[float, float]:
        total = mean * (1 - mean) / variance - 1
        return mean * total, (1 - mean) * total

    def shape(self, first: float, second: float) -> tuple[float, float]:
        total = first + second
        skew = 2 * (second - first) * math.sqrt((total + 1) / (first * second)) / (total + 2)
        return skew, (1.5 * skew * skew * (total + 2) - 6) / (total + 3)
