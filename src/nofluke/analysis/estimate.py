"""nf.estimate"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from nofluke.analysis.conduct import conduct
from nofluke.analysis.large import reader
from nofluke.analysis.options import Options, TaskWeights
from nofluke.analysis.study import prepare
from nofluke.data.dataset import Missing, Roles
from nofluke.results.comparison import Alternative
from nofluke.results.estimate import Estimate

if TYPE_CHECKING:
    from concurrent.futures import Executor
    from os import PathLike

    from nofluke.analysis.options import Seed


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
    **roles: Unpack[Roles],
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
