"""A model's priors, and the posterior that follows."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.errors import InputError, listing
from nofluke.results import distribution
from nofluke.results.fit import Posterior
from nofluke.results.records import Method
from nofluke.toolbox.fitting import posterior as bayes
from nofluke.toolbox.fitting.maximum_likelihood import Path, climb
from nofluke.toolbox.fitting.model import Model, Parameter, Solution, from_peak


class Priors:
    """The prior of each parameter that has one. The rest are flat.

    Attributes:
        named: Each prior as users read it.
        laws: Each as a SciPy distribution.
    """

    def __init__(self, given: Any, model: Model) -> None:
        self.model, names = model, list(model.limits)
        if not isinstance(given, Mapping):
            given = dict.fromkeys(names[:1] if "normal" in model.family else names, given)
        if not given or given.keys() - names:
            raise InputError(
                f"`prior=` names {listing(given) or 'nothing'}, "
                f"but the parameters are {listing(names)}."
            )
        found = {name: distribution.resolve(one, "prior") for name, one in given.items()}
        self.named = {name: named for name, (named, _) in found.items()}
        self.laws = {name: law for name, (_, law) in found.items()}
        for name, law in self.laws.items():
            if not hasattr(law, "pdf"):
                raise InputError(
                    f"The prior {self.named[name]} is discrete, but {name} is not. "
                    "Give a continuous distribution."
                )

    def height(self, theta: Sequence[float] | Floats) -> float:
        """The log posterior, up to a constant."""
        height = self.model.height(theta)
        if height == -math.inf:
            return height
        at = dict(zip(self.model.limits, theta, strict=True))
        return height + sum(float(law.logpdf(at[name])) for name, law in self.laws.items())

    def limits(self, name: str) -> tuple[float, float]:
        """The values that both the model and the prior allow."""
        low, high = self.model.limits[name]
        least, most = self.laws[name].support() if name in self.laws else (low, high)
        if max(low, least) >= min(high, most):
            raise InputError(
                f"The prior {self.named[name]} rules out every possible {name}, which lies "
                f"between {low:g} and {high:g}."
            )
        return max(low, float(least)), min(high, float(most))

    def solve(self, tail: float, interval: str) -> tuple[Solution, Posterior | None]:
        """Exactly if the prior is conjugate; by quadrature for one parameter; else by a climb."""
        model, (name, *others) = self.model, self.model.limits
        whole = None if others else model.update(self.named[name])
        if whole is not None:
            belief = bayes.conjugate(whole, tail)
            # At the very edge of its range, the density can be infinite.
            inside = belief.mode + 1e-9 * (belief.median - belief.mode)
            path: Path = ((belief.mode, self.height([inside])),)
        else:
            with np.errstate(all="ignore"):
                starts = self._starts()
                if others:
                    peak = climb(self.height, *starts)
                    return from_peak(self.height, peak, tail, model.n, interval), None
                belief, path = bayes.integrate(
                    self._heights, self.limits(name), np.concatenate(starts), tail
                )
        estimate = Parameter(
            belief.mode, belief.sd, belief.low, belief.high, Method("credible interval")
        )
        posterior = Posterior(name=name, mean=belief.mean, median=belief.median, distribution=whole)
        return Solution([estimate], path), posterior

    def _heights(self, values: Floats) -> Floats:
        (law,) = self.laws.values()
        heights = np.array([self.model.height((value,)) for value in values.tolist()])
        return np.where(heights > -np.inf, heights + law.logpdf(values), -np.inf)

    def _starts(self) -> list[Floats]:
        """Where the data point and where the priors do, each moved inside the limits."""
        guess, starts = self.model.guess(), list[Floats]()
        medians = [
            self.laws[name].median() if name in self.laws else value
            for name, value in zip(self.model.limits, guess, strict=True)
        ]
        ranges = [self.limits(name) for name in self.model.limits]
        for point in (guess, medians):
            start = np.array([_inside(x, *ends) for x, ends in zip(point, ranges, strict=True)])
            if math.isfinite(self.height(start)) and not any((start == s).all() for s in starts):
                starts.append(start)
        if not starts:
            raise InputError(
                "The prior rules out the values that the data allow. Give a wider one."
            )
        return starts


def _inside(x: float, low: float, high: float) -> float:
    if low < x < high:
        return x
    edge = low if x <= low else high
    room = min(high - low, abs(edge) or 1) / 100
    return low + room if x <= low else high - room
