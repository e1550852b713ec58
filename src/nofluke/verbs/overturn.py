"""Whether a repeating column without a role would undo a verdict, if it were the cluster."""

from dataclasses import replace
from math import isfinite

from nofluke.errors import InputError
from nofluke.inference.procedures import analyse
from nofluke.inference.study import Study
from nofluke.results.comparison import Comparison
from nofluke.results.records import Note
from nofluke.verbs.conclusions import answer


def overturning(study: Study, result: Comparison | None = None) -> tuple[Note, ...]:
    """A note on each such column of two models, whose `result` may be known already."""
    old, new = study.samples
    columns = [column for column in old.others if column in new.others]
    if study.design.clusters or not columns:
        return ()
    result = result or answer(study)
    if result.verdict == "inconclusive":
        return ()
    found = (column for column in columns if _overturns(study, column, result))
    return tuple(Note("analysis.overturn", column=column) for column in found)


def _overturns(study: Study, column: str, result: Comparison) -> bool:
    """Whether the column's groups differ by more than chance, and as clusters undo the verdict."""
    from scipy.special import chdtrc

    samples = (replace(s, cluster=s.others[column], task=None) for s in study.samples)
    level = result.difference.level
    try:
        clustered = study.with_samples(*samples).with_options(level=level)
        other = analyse(clustered).difference(0, 1)
        df = other.df if isfinite(other.df) else 1
        ratio = (other.se / (result.difference.se or 1)) ** 2
        differ = chdtrc(df, df * ratio) < 1 - study.options.level
        return bool(differ) and answer(clustered).verdict != result.verdict
    except InputError:
        return False
