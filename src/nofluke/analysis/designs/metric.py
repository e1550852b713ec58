"""Metrics that are not plain means: which interval suits each kind."""

from collections.abc import Sequence
from dataclasses import replace

from nofluke.analysis.study import Finding, Study
from nofluke.resampling.statistic import Statistic
from nofluke.results.errors import InputError, quote


def infer(study: Study) -> Finding:
    from nofluke.analysis.designs import delong, quantile, smooth

    if any(sample.summary for sample in study.samples):
        raise InputError(
            f"The metric {quote(study.metric.name)} cannot be computed from a mean and a standard "
            "deviation. Give the per-item values."
        )
    statistics = study.statistics()
    if study.options.method == "delong":
        return delong.infer(study, statistics)
    if study.metric.quantile is not None:
        return quantile.infer(study, statistics)
    if statistics[0].foreign:
        return _of_function(study, statistics)
    return smooth.infer(study, statistics)


def _of_function(study: Study, statistics: Sequence[Statistic]) -> Finding:
    """A user's function takes only whole items, and need not be smooth, so it is bootstrapped."""
    from nofluke.analysis.designs import resampled, smooth

    found, notes = resampled.replicates(study, statistics, "percentile")
    finding = smooth.infer(study, statistics, [each.draws for each in found])
    return replace(finding, reason="it suits any function of the items", notes=notes)
