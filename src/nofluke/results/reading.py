"""How an input was understood."""

from collections.abc import Mapping

from nofluke.results.base import Frozen, Result


class ModelRows(Frozen):
    """What was read for one model.

    Attributes:
        name: The model.
        rows: The number of rows.
        items: The number of items, or of runs, folds or tasks with one score each.
        unscored: The rows that errored or are blank.
        mean: The average over the items of their scores, if the score is a plain mean.
        groups: How many clusters, tasks, runs and folds there are, for those that apply.
    """

    name: str
    rows: int
    items: int
    unscored: int
    mean: float | None
    groups: Mapping[str, int]


class Reading(Result, kind="reading"):
    """The models in an input. `method` is its format, and `notes` tell of skipped rows.

    Attributes:
        models: What was read for each.
        unit: What an item is: "item", "run", "fold" or "task".
        roles: The column that was taken for each role.
        sources: The files that were read, each with its format.
        metric: The metric that the input declares, if it is not a plain mean.
        lower_is_better: The direction that the input carries, if any.
    """

    models: tuple[ModelRows, ...]
    unit: str
    roles: Mapping[str, str]
    sources: tuple[str, ...]
    metric: str | None
    lower_is_better: bool | None
