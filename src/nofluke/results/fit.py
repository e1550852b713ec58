"""A model fitted to data, and what is believed about its parameters afterwards."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import field

from nofluke.arrays import Floats
from nofluke.results.base import Frozen, Result, bulky
from nofluke.results.design import Design
from nofluke.results.distribution import Distribution
from nofluke.results.estimate import Estimate


class Posterior(Frozen):
    """The belief about one parameter after the data. Its Estimate has the mode and the interval.

    Attributes:
        name: The parameter.
        mean: The posterior mean.
        median: The posterior median.
        distribution: The whole posterior, if the prior is conjugate.
    """

    name: str
    mean: float
    median: float
    distribution: Distribution | None = None


class Density(Frozen):
    """The fitted density over the data.

    Attributes:
        values: The data.
        x: Where the fitted density was evaluated.
        y: The density there.
        discrete: Whether `x` holds whole numbers, and `y` their probabilities.
    """

    values: Floats
    x: Floats
    y: Floats
    discrete: bool


class Belief(Frozen):
    """Curves along one parameter, with any others held at their estimates.

    The likelihood and the posterior are scaled to an area of 1 over `x`. Without a prior, there
    is only the likelihood.
    """

    name: str
    x: Floats
    likelihood: Floats
    prior: Floats | None = None
    posterior: Floats | None = None


class Curves(Frozen):
    """What the pictures of a fit need.

    Attributes:
        density: The density over the data. None for a likelihood function or a Summary.
        beliefs: The curves of each parameter.
        surface: For a path over two parameters, (x, y, z) around it, as `contour` takes them:
            z is the height that the optimiser climbed, and −∞ where there is none.
    """

    density: Density | None
    beliefs: tuple[Belief, ...]
    surface: tuple[Floats, Floats, Floats] | None = None


class Fit(Result, kind="fit"):
    """The parameters that best explain the data.

    Attributes:
        name: The data's name, if they have one.
        family: The family's name, or the likelihood function's.
        parameters: Each parameter's estimate. With a prior, it is the posterior mode, with the
            posterior standard deviation and a credible interval.
        log_likelihood: At the estimates, summed over the data, and without any prior.
        aic: 2 × parameters − 2 × log-likelihood. Lower is better, on the same data.
        n: The number of values; 0 if a likelihood function does not reveal it.
        path: The optimiser's steps, first to last: the parameters in order, then the height there
            (the log-likelihood, plus any log prior). A closed form takes one step.
        distribution: The fitted distribution, for a named family.
        priors: The prior of each parameter that has one.
        posterior: The whole posterior, for a model of one parameter with a prior.
        sources: The files that were read.
        curves: Call it for what the pictures need. Nothing is computed for them until then.
    """

    name: str = ""
    family: str
    parameters: Mapping[str, Estimate]
    log_likelihood: float
    aic: float
    n: int
    path: tuple[tuple[float, ...], ...]
    distribution: Distribution | None = None
    priors: Mapping[str, Distribution] = field(default_factory=dict)
    posterior: Posterior | None = None
    sources: tuple[str, ...] = ()
    curves: Callable[[], Curves] = bulky()


class Chance(Result, kind="chance"):
    """The posterior probability that the new model is better. `float()` gives that number.

    Attributes:
        probability: That new is better than old, by any amount.
        old: The old model's observed accuracy, with a credible interval.
        new: The same for the new model.
        difference: The same for new − old.
        margin: The largest difference that does not matter.
        regions: With a margin, the probabilities of "better" and "worse" by more than it, and of
            "equivalent".
        design: How the input was understood.
        x: Values of new − old.
        density: The posterior density there.
    """

    probability: float
    old: Estimate
    new: Estimate
    difference: Estimate
    margin: float | None = None
    regions: Mapping[str, float] = field(default_factory=dict)
    design: Design
    x: Floats = bulky()
    density: Floats = bulky()

    def __float__(self) -> float:
        return self.probability
