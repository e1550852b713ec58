"""From a family's name and an input to a model, once the values are known to suit it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from nofluke.arrays import Array, Floats
from nofluke.errors import InputError, check_choice, check_count, quote
from nofluke.options import Options
from nofluke.results.distribution import SYNONYMS
from nofluke.results.inputs import Counts, Summary
from nofluke.toolbox.fitting import one_parameter, two_parameters
from nofluke.toolbox.fitting.model import Model
from nofluke.toolbox.inputs import read_values

_SKEWED: dict[str, Callable[[Floats], Model]] = {
    "lognormal": two_parameters.Lognormal,
    "gamma": two_parameters.Gamma,
    "beta": two_parameters.Beta,
}
FAMILIES = ("bernoulli", "binomial", "poisson", "exponential", "normal", *_SKEWED)


class Setup(NamedTuple):
    """A model, the values to draw under its density, and how the input was read."""

    model: Model
    values: Floats | None
    name: str = ""
    notes: tuple[str, ...] = ()


@np.errstate(all="ignore")
def family_model(x: Any, family: Any, trials: int | None, options: Options) -> Setup:
    if family not in FAMILIES:
        family = str(getattr(family, "name", family)).lower()
        check_choice("family", family := SYNONYMS.get(family, family), FAMILIES)
    if trials is not None and (family != "binomial" or isinstance(x, Counts)):
        raise InputError("`trials=` is only for a binomial fit to a list of counts. Leave it out.")
    if (sigma := options.sigma) is not None and family != "normal":
        raise InputError("`sigma=` is only for a normal fit. Leave it out.")
    if isinstance(x, Counts | Summary):
        return Setup(_of_summary(x, family, sigma), None)
    name, x, notes = read_values(x, options)
    place = f"The input {quote(name)}" if name else "The input"
    return Setup(_of_values(x, family, trials, sigma, place), x, name, notes)


def _of_summary(x: Counts | Summary, family: str, sigma: float | None) -> Model:
    if isinstance(x, Summary) and family == "normal":
        return _normal(x.n, x.mean, x.sd * x.sd * (x.n - 1) / x.n, sigma)
    if isinstance(x, Counts) and family == "bernoulli":
        return one_parameter.Binomial(x.total, x.correct)
    if isinstance(x, Counts) and family == "binomial":
        return one_parameter.Binomial(1, x.correct, x.total, float(_log_ways(x.correct, x.total)))
    enough = "a normal fit" if isinstance(x, Summary) else "a Bernoulli or binomial fit"
    raise InputError(
        f"A {family} fit needs the values themselves. This input is enough only for {enough}."
    )


def _normal(n: int, mean: float, variance: float, sigma: float | None) -> Model:
    if sigma is None:
        return two_parameters.Normal(n, mean, variance)
    if variance / sigma / sigma == math.inf:
        raise InputError(two_parameters.TOO_ALIKE)
    return one_parameter.NormalMean(n, mean, variance, sigma)


def _log_ways(successes: Any, trials: int) -> Any:
    return gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)


def _of_values(
    x: Floats, family: str, trials: int | None, sigma: float | None, place: str
) -> Model:
    def require(good: Array, support: str) -> None:
        if not good.all():
            first, others = int(good.argmin()), int(np.sum(~good)) - 1
            more = f", and {others:,} more like it" if others else ""
            raise InputError(
                f"{place} has {x[first]:.12g} at position {first}{more}, but a {family} "
                f"distribution takes {support}. Correct the data, or choose another family."
            )

    n, total = len(x), float(x.sum())
    if not math.isfinite(total):
        raise InputError(two_parameters.TOO_ALIKE)
    if family == "bernoulli":
        require((x == 0) | (x == 1), "only 0 and 1")
        return one_parameter.Binomial(n, total)
    if family in ("binomial", "poisson"):
        require((x >= 0) & (x == np.floor(x)), "whole numbers from 0 up")
        if family == "poisson":
            return one_parameter.Poisson(n, total, n, -float(gammaln(x + 1).sum()))
        if trials is None:
            raise InputError("A binomial fit needs `trials=`: the number behind each value.")
        most = check_count("trials", trials, 1)
        require(x <= most, f"no more successes than its {most:,} trials")
        return one_parameter.Binomial(n, total, most, float(_log_ways(x, most).sum()))
    if family == "exponential":
        require(x >= 0, "values from 0 up")
        if not total > 1e-300:
            raise InputError(f"{place} is all 0, so the rate has no finite estimate.")
        return one_parameter.Exponential(n, n, total)
    if family == "beta":
        require((x > 0) & (x < 1), "values above 0 and below 1")
    elif family != "normal":
        require(x > 0, "values above 0")
    if sigma is None and x.min() == x.max():
        fault = "has only one value" if n == 1 else f"is constant: every value is {x[0]:g}"
        raise InputError(f"{place} {fault}. A {family} fit needs two or more that differ.")
    if family == "normal":
        return _normal(n, total / n, float(x.var()), sigma)
    return _SKEWED[family](x)
