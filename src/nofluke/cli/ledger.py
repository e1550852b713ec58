"""nofluke ledger"""

import nofluke as nf
from nofluke.cli.output import Output, emit


def ledger(
    file: str,
    /,
    *,
    looks: int | None = None,
    metric: str | None = None,
    margin: float | None = None,
    level: float | None = None,
    seal: bool = False,
    items: str | None = None,
    item: str | None = None,
    output: Output | None = None,
) -> None:
    """List all that was tried on each test set, or declare a plan before the results exist.

    Example: nofluke ledger ideas.db --looks 20 --metric accuracy --margin 0.01

    Args:
        file: The ledger, which compare and estimate write to with --ledger.
        looks: Plan a budget of looks, which share the error rate equally.
        metric: Plan the metric that will decide.
        margin: Plan the largest difference that does not matter.
        level: The level at which all looks hold together. Default 0.95.
        seal: Allow one look only, and refuse any that departs from the plan.
        items: The plan's test set: a file with its ids, or its size if it has none. In a ledger
            without looks, it is by default the first that is looked at.
        item: The column of ids in --items.
    """
    result = nf.ledger(
        file,
        looks=looks,
        metric=metric,
        margin=margin,
        level=level,
        seal=seal,
        items=int(items) if items and items.isdecimal() else items,
        item=item,
    )
    emit(result, output, (file, items))
