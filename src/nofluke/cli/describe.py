"""nofluke describe"""

from typing import Annotated, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import parse_input
from nofluke.cli.output import Output, emit


def describe(
    x: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    weights: str | None = None,
    by: str | None = None,
    ddof: int = 1,
    data: str | None = None,
    score: str | None = None,
    missing: Literal["error", "drop", "zero"] | None = None,
    output: Output | None = None,
) -> None:
    """The mean, median, modes, spread and skewness of some values.

    Example: nofluke describe latency --data requests.csv --by region

    Args:
        x: A file, a column of --data, values such as 2,4,9, 440/500, or mean=50,sd=6,n=10.
        weights: How much each value matters: a column, or values such as 1,1,2.
        by: A column of labels. Each group is described too.
        ddof: The variance divides by n − ddof: 1 for a sample (the default), 0 for a population.
        data: A table that holds the columns.
        score: The column to describe, where a file has several.
        missing: What to do with a missing value.
    """
    result = nf.describe(
        parse_input(x),
        weights=weights and parse_input(weights),
        by=by,
        ddof=ddof,
        data=data,
        score=score,
        missing=missing,
    )
    emit(result, output, (x, data))
