"""Metrics that are not plain means: which interval suits each kind."""

from dataclasses import replace

from nofluke.analysis.designs import delong, quantile, smooth
from nofluke.inference.study import Finding, Study


def infer(study: Study) -> Finding:
    statistics = study.statistics()
    if study.options.method == "delong":
        return delong.infer(study, statistics)
    if study.metric.quantile is not None:
        return quantile.infer(study, statistics)
    if not statistics[0].foreign:
        return smooth.infer(study, statistics)
    from nofluke.analysis.designs.resampled import replicates

    # A user's function takes only whole items, and need not be smooth, so it is bootstrapped.
    found, notes = replicates(study, statistics, "percentile")
    finding = smooth.infer(study, statistics, [each.draws for each in found])
    return replace(finding, reason="it suits any function of the items", notes=notes)
