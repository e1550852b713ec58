"""nf.estimate"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from nofluke.analysis.conduct import conduct
from nofluke.analysis.large import reader
from nofluke.inference.study import prepare
from nofluke.options import Alternative, Missing, Options, TaskWeights
from nofluke.results.estimate import Estimate

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

    from nofluke.options import Seed


def estimate(
    x: Any,
    *,
    data: Any = None,
    metric: Any = None,
    positive: Any = None,
    level: float = 0.95,
    alternative: Alternative = "two-sided",
    lower_is_better: bool | None = None,
    missing: Missing | None = None,
    method: str = "auto",
    sigma: float | None = None,
    task_weights: TaskWeights = "size",
    test_share: float | None = None,
    resamples: int = 10_000,
    rng: Seed = 0,
    executor: Executor | None = None,
    sequential: bool = False,
    bounds: tuple[float, float] | None = None,
    ledger: str | PathLike[str] | None = None,
    **roles: Any,
) -> Estimate:
    """One model's score, with the interval that luck leaves open.

    The options and roles mean what they do in `compare`.

    Args:
        x: Per-item values (2-D: items × repeats), a table, a path, Counts or a Summary. With
            `data`, the name of a column or of a model in it.
    """
    options = Options.among(locals())
    study = prepare({"score": x}, data, roles, options, reader(options, ledger))
    result: Estimate = conduct(study, ledger)
    return result
