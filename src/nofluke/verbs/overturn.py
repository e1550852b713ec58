"""Whether a repeating column without a role would undo a verdict, if it were the cluster."""

from dataclasses import replace

from nofluke.errors import InputError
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
    try:
        other = answer(study.with_samples(*samples).with_options(level=result.difference.level))
    except InputError:
        return False
    df, ratio = other.difference.df or 1, (other.difference.se / (result.difference.se or 1)) ** 2
    return bool(
        other.verdict != result.verdict and chdtrc(df, df * ratio) < 1 - study.options.level
    )
