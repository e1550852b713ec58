"""nofluke compare"""

from typing import Annotated, Literal

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import Columns, Method, given, parse_input
from nofluke.cli.looks import Looks
from nofluke.cli.output import Output, emit
from nofluke.cli.scheduler import Scheduler, executor


def compare(
    old: str,
    new: str,
    /,
    *,
    require: Literal["better", "not-worse", "equivalent"] | None = None,
    margin: float | None = None,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    paired: Annotated[bool | None, Parameter(negative="--no-paired")] = None,
    sigma: float | None = None,
    columns: Columns | None = None,
    method: Method | None = None,
    looks: Looks | None = None,
    scheduler: Scheduler | None = None,
    output: Output | None = None,
) -> bool:
    """Is the new model better than the old one, or was it luck?

    Example: nofluke compare old.csv new.csv --require not-worse --margin 0.01

    Args:
        old: A file, a folder, a name in --data, 440/500, or mean=50,sd=6,n=10.
        new: The same for the new model.
        require: Exit with status 1 unless the interval shows this.
        margin: The largest difference that does not matter, in the metric's units.
        alternative: Test one side of new − old only.
        paired: Insist that the items are the same, or treat them as separate test sets.
        sigma: The known standard deviation, for --method z.
    """
    with executor(scheduler) as workers:
        result = nf.compare(
            parse_input(old),
            parse_input(new),
            margin=margin,
            alternative=alternative,
            paired=paired,
            sigma=sigma,
            executor=workers,
            **given(columns, method, looks),
        )
    met = require is None or result.meets(require)
    emit(result, output, (old, new, columns, looks))
    return met
