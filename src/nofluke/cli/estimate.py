"""nofluke estimate"""

from typing import Literal

import nofluke as nf
from nofluke.cli.flags import Columns, Method, given, parse_input
from nofluke.cli.looks import Looks
from nofluke.cli.output import Output, emit
from nofluke.cli.scheduler import Scheduler, executor


def estimate(
    x: str,
    /,
    *,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    sigma: float | None = None,
    columns: Columns | None = None,
    method: Method | None = None,
    looks: Looks | None = None,
    scheduler: Scheduler | None = None,
    output: Output | None = None,
) -> None:
    """One model's score, with its error bars.

    Example: nofluke estimate results.csv --cluster passage

    Args:
        x: A file, a folder, a name in --data, 440/500, or mean=50,sd=6,n=10.
        alternative: Give a bound on one side only.
        sigma: The known standard deviation, for --method z.
    """
    with executor(scheduler) as workers:
        options = given(columns, method, looks)
        result = nf.estimate(
            parse_input(x), alternative=alternative, sigma=sigma, executor=workers, **options
        )
    emit(result, output, (x, columns, looks))
