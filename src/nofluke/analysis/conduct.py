"""One whole analysis, with the steps that happen once however often its design is applied."""

from os import PathLike
from typing import Any

import numpy as np

from nofluke.analysis.conclude import answer
from nofluke.analysis.unscored import guard
from nofluke.errors import InputError, check_number
from nofluke.inference.study import Study


def conduct(study: Study, ledger: str | PathLike[str] | None) -> Any:
    """The Estimate or Comparison, recorded in `ledger` if there is one."""
    if study.options.bounds is not None:
        _check_bounds(study.options.bounds, sequential=study.options.sequential)
    if ledger is None:
        return _analyse(study)
    from nofluke.ledgers.looks import record

    return record(study, ledger, _analyse)


def _analyse(study: Study) -> Any:
    result = guard(study, answer)
    if not study.options.sequential:
        return result
    from nofluke.inference.sequential.history import with_history

    return with_history(study, result)


def _check_bounds(bounds: Any, *, sequential: bool) -> None:
    if not sequential:
        raise InputError("`bounds=` is only for `sequential=True`. Add that, or leave it out.")
    if not (isinstance(bounds, tuple | list | np.ndarray) and len(bounds) == 2):
        raise InputError(f"`bounds=` got {bounds!r}, but takes the least and the greatest score.")
    check_number("bounds", bounds[1], above=check_number("bounds", bounds[0]))
