"""One whole analysis, with the steps that happen once however often its design is applied."""

from os import PathLike
from typing import Any

from nofluke.analysis.conclude import answer
from nofluke.analysis.study import Study
from nofluke.analysis.unscored import guard
from nofluke.results.errors import InputError


def conduct(study: Study, ledger: str | PathLike[str] | None) -> Any:
    """The Estimate or Comparison, recorded in `ledger` if there is one."""
    if study.options.bounds is not None and not study.options.sequential:
        raise InputError(
            "`bounds=` is used only with `sequential=True`. Add that, or leave it out."
        )
    if ledger is None:
        return _analyse(study)
    from nofluke.analysis.ledger import record

    return record(study, ledger, _analyse)


def _analyse(study: Study) -> Any:
    result = guard(study, answer)
    if not study.options.sequential:
        return result
    from nofluke.analysis.history import with_history

    return with_history(study, result)
