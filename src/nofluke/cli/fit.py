"""nofluke fit"""

from typing import Annotated, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import parse_input
from nofluke.cli.output import Output, emit


def fit(
    x: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    family: str,
    *,
    method: Literal["auto", "mle", "moments", "map"] = "auto",
    prior: list[str] | None = None,
    level: float = 0.95,
    trials: int | None = None,
    sigma: float | None = None,
    data: str | None = None,
    score: str | None = None,
    missing: Literal["error", "drop", "zero"] | None = None,
    independent: bool = False,
    output: Output | None = None,
) -> None:
    """Which parameters of a distribution best explain the data?

    Example: nofluke fit 6/15 bernoulli --prior "beta(0.7,0.8)"

    Args:
        x: A file, a column of --data, values such as 2,4,9, 6/15, or mean=50,sd=6,n=10.
        family: bernoulli, binomial, poisson, exponential, normal, lognormal, gamma or beta.
        method: How to fit. Default map if there is a prior, else mle.
        prior: Such as beta(2,5), gamma(shape,rate) or normal(mean,sd). For one parameter of
            several, write sd=gamma(2,1), and repeat it for another.
        level: The confidence level. Default 0.95.
        trials: For binomial, the number of trials behind each value.
        sigma: For normal, the standard deviation, if it is known.
        data: A table in which the input names a column or a model.
        score: The column to take from a file.
        missing: What to do with a missing value.
        independent: Fit a table's rows even though it shows clusters or repeats.
    """
    result = nf.fit(
        parse_input(x),
        family,
        method=method,
        prior=_priors(prior) if prior else None,
        level=level,
        trials=trials,
        sigma=sigma,
        data=data,
        score=score,
        missing=missing,
        independent=independent,
    )
    emit(result, output, (x, data))


def _priors(texts: list[str]) -> str | dict[str, str]:
    pairs = [text.split("=", 1) for text in texts if "=" in text.partition("(")[0]]
    if len(texts) == 1 and not pairs:
        return texts[0]
    if len(dict(pairs)) < len(texts):
        raise nf.InputError("Each of several priors needs its own parameter, as in sd=gamma(2,1).")
    return dict(pairs)
