"""nofluke bootstrap"""

from typing import Literal

import nofluke as nf
from nofluke.cli.flags import Columns, given, parse_input
from nofluke.cli.output import Output, emit
from nofluke.cli.scheduler import Scheduler, executor


def bootstrap(
    x: str,
    statistic: str | None = None,
    *,
    method: Literal["auto", "percentile", "basic", "bca", "studentized"] = "auto",
    strata: str | None = None,
    metric: str | None = None,
    positive: str | None = None,
    level: float = 0.95,
    alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    resamples: int = 10_000,
    rng: int = 0,
    columns: Columns | None = None,
    scheduler: Scheduler | None = None,
    output: Output | None = None,
) -> None:
    """Any statistic, with a bootstrap interval.

    Example: nofluke bootstrap latency.csv p95 --cluster user

    Args:
        x: A file, a folder, a name in --data, 440/500, or values such as 2,4,9.
        statistic: Any metric, or std, var, cv, skewness, kurtosis, iqr or sum. Default mean.
        method: A named bootstrap in place of the one that suits the sample.
        strata: A column of groups that keep their sizes in every resample.
        metric: Another name for --statistic.
        positive: The positive label, for precision, recall, F1 and AUC.
        level: The confidence level. Default 0.95.
        alternative: Give a bound on one side only.
        resamples: The number of resamples. Default 10000.
        rng: Their seed. Default 0.
    """
    with executor(scheduler) as workers:
        result = nf.bootstrap(
            parse_input(x),
            statistic,
            method=method,
            strata=strata,
            metric=metric,
            positive=positive,
            level=level,
            alternative=alternative,
            resamples=resamples,
            rng=rng,
            executor=workers,
            **given(columns),
        )
    emit(result, output, (x, columns))
