"""nofluke estimate"""

from typing import Literal

import nofluke as nf
from nofluke.cli.flags import Columns, Method, given, parse_input
from nofluke.cli.looks import Looks
from nofluke.cli.output import Output, emit


def estimate(
    x: str,
    /,
    *,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    sigma: float | None = None,
    columns: Columns | None = None,
    method: Method | None = None,
    looks: Looks | None = None,
    output: Output | None = None,
) -> None:
    """One model's score, with its error bars.

    Example: nofluke estimate results.csv --cluster passage

    Args:
        x: A file, a folder, a name in --data, 440/500, or mean=50,sd=6,n=10.
        alternative: Give a bound on one side only.
        sigma: The known standard deviation, for --method z.
    """
    options = given(columns, method, looks)
    emit(
        nf.estimate(parse_input(x), alternative=alternative, sigma=sigma, **options),
        output,
        (x, columns, looks),
    )
