"""nf.fit"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from nofluke.data.load import is_table
from nofluke.errors import InputError, check_choice, check_number
from nofluke.options import Missing
from nofluke.results.estimate import Estimate
from nofluke.results.fit import Fit
from nofluke.saving import paths_among
from nofluke.toolbox.fitting.curves import curves
from nofluke.toolbox.fitting.families import family_model
from nofluke.toolbox.independence import dependence_of_rows, refusal

T = TypeVar("T")

_METHODS = {
    "auto": "",
    "mle": "maximum likelihood",
    "moments": "method of moments",
    "map": "maximum a posteriori",
}


def fit(
    x: Any,
    family: str | Callable[..., Any],
    method: str = "auto",
    *,
    prior: Any = None,
    level: float = 0.95,
    trials: int | None = None,
    sigma: float | None = None,
    start: Sequence[float] | Mapping[str, float] | None = None,
    interval: str = "auto",
    data: Any = None,
    score: Any = None,
    missing: Missing | None = None,
    independent: bool = False,
) -> Fit:
    """Which parameters best explain the data, and how sure is that?

    Args:
        x: Independent values, in any input. Counts serve for "bernoulli" and "binomial", and a
            Summary for "normal". For a likelihood function, whatever it needs, such as (X, y).
        family: "bernoulli" (p), "binomial" (p), "poisson" (rate), "exponential" (rate), "normal"
            (mean, sd), "lognormal" (mu, sigma), "gamma" (shape, rate) or "beta" (a, b). Or a
            function `f(parameters, x)` that returns the log-likelihood, in total or per value.
        method: "mle", "moments" or "map". By default "map" if there is a prior, else "mle".
        prior: A frozen SciPy distribution, or text such as "beta(2,5)"; or a dict of them by
            parameter. A single one is for the centre of a normal or lognormal, and otherwise for
            every parameter.
        level: The confidence level, or the probability that a credible interval holds.
        trials: For "binomial", the number of trials behind each value.
        sigma: For "normal", the standard deviation, if it is known.
        start: For a function, a first guess at the parameters: a list, or a dict that names them.
            A function whose arguments have those names gets each by name.
        interval: Where there is no closed form, "profile" or "wald" gives that textbook interval.
            The default is the profile one, adjusted for small samples.
        data: A table or path in which `x` names a column or a model.
        score: The column to take from a table.
        missing: What to do with a missing value: "error", "drop" or "zero".
        independent: Fit a table's rows even though it shows clusters or repeats.
    """
    tail = (1 - check_number("level", level, 0, 1)) / 2
    if method != "auto" or interval != "auto":
        check_choice("method", method, _METHODS)
        check_choice("interval", interval, ("auto", "profile", "wald"))
        if method == "map" and prior is None:
            raise InputError('`method="map"` needs a `prior=`, such as "beta(2,2)".')
        if method in ("mle", "moments") and prior is not None:
            raise InputError(f'`method="{method}"` takes no `prior=`. Use `method="map"`.')
    if callable(family) and not hasattr(family, "rvs"):
        from nofluke.toolbox.fitting.user_likelihood import function_model

        setup = function_model(x, family, start, interval, data, score, missing)
    elif start is not None:
        raise InputError("`start=` is for a likelihood function. A named family needs none.")
    else:
        setup = family_model(x, family, trials, sigma, data, score, missing)
        tabular = setup.values is not x and (data is not None or is_table(x))
        if tabular and not independent and (role := dependence_of_rows(x, data, score)):
            raise refusal(f"The values come in {role}s", "independent=True")
    model = setup.model
    beliefs = posterior = None
    if prior is not None:
        from nofluke.toolbox.fitting.priors import Priors

        method, beliefs = "map", Priors(prior, model)
        solution, posterior = beliefs.solve(tail, interval)
    elif method == "moments":
        solution = model.moments(tail)
    else:
        method, solution = "mle", model.mle(tail)
    parameters, values = {}, []
    for name, (value, se, low, high, how) in zip(model.limits, solution.parameters, strict=True):
        values.append(value)
        parameters[name] = _made(
            Estimate,
            name=name,
            value=value,
            low=low,
            high=high,
            level=level,
            se=se,
            n=model.n,
            method=how,
        )
    log_likelihood = model.log_likelihood(values)
    distribution = model.distribution(values)
    path = solution.path or ((*values, log_likelihood),)
    return _made(
        Fit,
        method=_METHODS[method],
        notes=setup.notes,
        name=setup.name,
        sources=() if setup.values is x else paths_among(x, data),
        family=model.family,
        parameters=parameters,
        log_likelihood=log_likelihood,
        aic=2 * len(values) - 2 * log_likelihood,
        n=model.n,
        path=path,
        distribution=distribution,
        curves=partial(curves, setup, parameters, distribution, beliefs, path),
        priors=beliefs.named if beliefs else {},
        posterior=posterior,
    )


def _made(kind: type[T], **fields: Any) -> T:
    """`kind(**fields)`. A frozen dataclass's own constructor takes longer than a small fit does."""
    made = object.__new__(kind)
    made.__dict__.update(fields)
    return made
