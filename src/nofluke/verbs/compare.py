"""nf.compare"""

from dataclasses import replace
from typing import Any

from nofluke.errors import InputError
from nofluke.inference.study import Study
from nofluke.options import with_options
from nofluke.results.comparison import Comparison
from nofluke.results.records import Note
from nofluke.verbs.conclusions import answer
from nofluke.verbs.conduct import conduct, study_of


@with_options()
def compare(old: Any, new: Any, **options: Any) -> Comparison:
    """Is `new` really better than `old`, or was it luck?

    Args:
        old: Per-item values (2-D: items × repeats), a table, a path, Counts or a Summary. With
            `data`, the name of a column or of a model in it.
        new: The same for the new model.
    """
    study = study_of({"old": old, "new": new}, options)
    result: Comparison = conduct(study, answer)
    if result.verdict == "inconclusive" or study.design.clusters or not study.samples[0].others:
        return result
    found = [name for name in study.samples[0].others if _overturns(study, name, result)]
    return replace(
        result, notes=(*result.notes, *(Note("analysis.overturn", column=c) for c in found))
    )


def _overturns(study: Study, column: str, result: Comparison) -> bool:
    """Whether the column's groups differ by more than chance, and as clusters undo the verdict."""
    from scipy.special import chdtrc

    if any(column not in sample.others for sample in study.samples):
        return False
    samples = (replace(s, cluster=s.others[column], task=None) for s in study.samples)
    try:
        other = answer(study.with_samples(*samples).with_options(level=result.difference.level))
    except InputError:
        return False
    df, ratio = other.difference.df or 1, (other.difference.se / (result.difference.se or 1)) ** 2
    return bool(
        other.verdict != result.verdict and chdtrc(df, df * ratio) < 1 - study.options.level
    )
