"""nofluke probability-better"""

from typing import Annotated

from cyclopts import Parameter

import nofluke as nf
from nofluke.cli.flags import Columns, given, parse_input
from nofluke.cli.output import Output, emit


def probability_better(
    old: str,
    new: str,
    /,
    *,
    prior: str | None = None,
    level: float = 0.95,
    margin: float | None = None,
    paired: Annotated[bool | None, Parameter(negative="--no-paired")] = None,
    lower_is_better: Annotated[bool | None, Parameter(negative="--no-lower-is-better")] = None,
    columns: Columns | None = None,
    output: Output | None = None,
) -> None:
    """How probable is it that the new model's accuracy is better?

    Example: nofluke probability-better 440/500 450/500 --margin 0.01

    Args:
        old: A file, a folder, a name in --data, or 440/500.
        new: The same for the new model.
        prior: A beta distribution, such as beta(2,2). Default uniform.
        level: The probability that a credible interval holds. Default 0.95.
        margin: The largest difference that does not matter.
        paired: Insist that the items are the same, or treat them as separate test sets.
        lower_is_better: Whether a score of 1 is a failure.
    """
    result = nf.probability_better(
        parse_input(old),
        parse_input(new),
        prior=prior,
        level=level,
        margin=margin,
        paired=paired,
        lower_is_better=lower_is_better,
        **given(columns),
    )
    emit(result, output, (old, new, columns))
