"""What several training runs add to a result."""

from nofluke.results.base import Frozen


class Runs(Frozen):
    """Where the uncertainty comes from when each model was trained several times.

    Attributes:
        scores: Each model's score in each run.
        seed_share: The share of the variance that comes from the runs.
        item_share: The share that comes from the items. None with one score per run.
        win_probability: The chance that a run of new beats a run of old. Ties count half.
    """

    scores: tuple[tuple[float, ...], ...]
    seed_share: float
    item_share: float | None
    win_probability: float | None = None
