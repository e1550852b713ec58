"""From a family's name and an input to a model, once the values are known to suit it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from nofluke.arrays import Array, Floats
from nofluke.errors import InputError, check_choice, check_count, check_number, quote
from nofluke.options import Missing
from nofluke.results.distribution import SYNONYMS
from nofluke.results.inputs import Counts, Summary
from nofluke.toolbox.fitting import one_parameter, two_parameters
from nofluke.toolbox.fitting.model import Model
from nofluke.toolbox.fitting.reading import read

FAMILIES = (
    "bernoulli",
    "binomial",
    "poisson",
    "exponential",
    "normal",
    "lognormal",
    "gamma",
    "beta",
)


class Setup(NamedTuple):
    """A model, the values to draw under its density, and how the input was read."""

    model: Model
    values: Floats | None
    name: str = ""
    notes: tuple[str, ...] = ()


@np.errstate(all="ignore")
def family_model(
    x: Any,
    family: Any,
    trials: int | None,
    sigma: float | None,
    data: Any,
    score: Any,
    missing: Missing | None,
) -> Setup:
    if family not in FAMILIES:
        family = str(getattr(family, "name", family)).lower()
        check_choice("family", family := SYNONYMS.get(family, family), FAMILIES)
    if trials is not None and (family != "binomial" or isinstance(x, Counts)):
        raise InputError("`trials=` is only for a binomial fit to a list of counts. Leave it out.")
    if sigma is not None:
        sigma = check_number("sigma", sigma, above=0)
        if family != "normal":
            raise InputError("`sigma=` is only for a normal fit. Leave it out.")
    name = ""
    notes: tuple[str, ...] = ()
    plain = type(x) is np.ndarray and x.dtype == float and x.ndim == 1 and len(x)
    # The sum is needed anyway, and shows any missing value without a pass of its own.
    if not (plain and data is score is missing is None and math.isfinite(total := _sum(x))):
        if isinstance(x, Counts | Summary):
            return _from_brief(x, family, sigma)
        name, x, notes = read(x, data, score, missing)
        total = _sum(x)
    if not math.isfinite(total):
        raise InputError(two_parameters.TOO_ALIKE)
    return Setup(_Values(x, total, family, name).model(trials, sigma), x, name, notes)


def _sum(x: Floats) -> float:
    return float(np.add.reduce(x))


def _from_brief(x: Counts | Summary, family: str, sigma: float | None) -> Setup:
    model: Model
    if isinstance(x, Summary) and family == "normal":
        model = _normal(x.n, x.mean, x.sd * x.sd * (x.n - 1) / x.n, sigma)
    elif isinstance(x, Counts) and family == "bernoulli":
        model = one_parameter.Binomial(x.total, x.correct)
    elif isinstance(x, Counts) and family == "binomial":
        model = one_parameter.Binomial(1, x.correct, x.total, float(_log_ways(x.correct, x.total)))
    else:
        enough = "a normal fit" if isinstance(x, Summary) else "a Bernoulli or binomial fit"
        raise InputError(
            f"A {family} fit needs the values themselves. This input is enough only for {enough}."
        )
    return Setup(model, None)


def _normal(n: int, mean: float, variance: float, sigma: float | None) -> Model:
    if sigma is None:
        return two_parameters.Normal(n, mean, variance)
    if variance / sigma / sigma == math.inf:
        raise InputError(two_parameters.TOO_ALIKE)
    return one_parameter.NormalMean(n, mean, variance, sigma)


def _log_ways(successes: Any, trials: int) -> Any:
    return gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)


class _Values(NamedTuple):
    x: Floats
    total: float
    family: str
    name: str

    @property
    def place(self) -> str:
        return f"The input {quote(self.name)}" if self.name else "The input"

    def model(self, trials: int | None, sigma: float | None) -> Model:
        x, total, family, _ = self
        n = len(x)
        if family == "bernoulli":
            if np.count_nonzero(ones := x == 1) != np.count_nonzero(nonzero := x != 0):
                raise self.outside(nonzero & ~ones, "only 0 and 1")
            return one_parameter.Binomial(n, total)
        if family == "binomial":
            if trials is None:
                raise InputError("A binomial fit needs `trials=`: the number behind each value.")
            most = check_count("trials", trials, 1)
            return one_parameter.Binomial(
                n, total, most, self.over_counts(lambda k: _log_ways(k, most), most)
            )
        if family == "poisson":
            return one_parameter.Poisson(n, total, n, -self.over_counts(lambda k: gammaln(k + 1)))
        if family == "exponential":
            if np.minimum.reduce(x) < 0:
                raise self.outside(x < 0, "values from 0 up")
            if not total > 1e-300:
                raise InputError(f"{self.place} is all 0, so the rate has no finite estimate.")
            return one_parameter.Exponential(n, n, total)
        # A model finds a bad value by the NaN that it leaves, so good data are never searched.
        try:
            if family == "normal":
                return _normal(n, total / n, two_parameters.variance_about(x, total / n), sigma)
            return _SKEWED[family](x, total / n)
        except InputError as error:
            raise self.diagnose() or error from None

    def diagnose(self) -> InputError | None:
        x, family = self.x, self.family
        if family == "beta" and (bad := (x <= 0) | (x >= 1)).any():
            return self.outside(bad, "values above 0 and below 1")
        if family != "normal" and (bad := x <= 0).any():
            return self.outside(bad, "values above 0")
        if x.min() < x.max():
            return None
        fault = "has only one value" if len(x) == 1 else f"is constant: every value is {x[0]:g}"
        return InputError(f"{self.place} {fault}. A {family} fit needs two or more that differ.")

    def over_counts(self, term: Callable[[Any], Any], most: float = math.inf) -> float:
        """The sum of `term` over whole numbers up to `most`, by a tally where they repeat."""
        x = self.x
        whole, largest = np.floor(x), float(x.max())
        if largest > most:
            raise self.outside(x > most, f"no more successes than its {most:,} trials")
        if (bad := whole != x).any() or x.min() < 0:
            raise self.outside(bad | (x < 0), "whole numbers from 0 up")
        if largest > len(x):
            return _sum(term(x))
        tally = np.bincount(x.astype(np.intp))
        return float(tally @ term(np.arange(len(tally))))

    def outside(self, bad: Array, support: str) -> InputError:
        first, others = int(bad.argmax()), int(bad.sum()) - 1
        more = f", and {others:,} more like it" * (others > 0)
        return InputError(
            f"{self.place} has {self.x[first]:.12g} at position {first}{more}, but a {self.family} "
            f"distribution takes {support}. Correct the data, or choose another family."
        )


_SKEWED: dict[str, Callable[[Floats, float], Model]] = {
    "lognormal": two_parameters.Lognormal,
    "gamma": two_parameters.Gamma,
    "beta": two_parameters.Beta,
}
