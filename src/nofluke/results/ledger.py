"""The record of what was tried on each test set."""

from nofluke.results.base import Frozen, Result


class Declaration(Frozen):
    """A plan made before any result. What is None was left open.

    Attributes:
        looks: The number of looks that share the error rate equally.
        metric: The metric that will decide.
        margin: The largest difference that does not matter.
        level: The level at which all looks hold together.
        sealed: Whether the test set allows one look only, and none that departs from the plan.
    """

    looks: int | None = None
    metric: str | None = None
    margin: float | str | None = None
    level: float | None = None
    sealed: bool = False


class Look(Frozen):
    """A result's place in the ledger. Its interval and verdict are at the tightened level.

    Attributes:
        test_set: The test set's number in the ledger.
        number: Which look at that test set this is, from 1.
        overall_level: The level at which all the looks hold together.
        repeated: Whether the look was on record already, and so cost nothing.
        plan: What was declared beforehand, if anything.
        departures: Where the look differs from the plan.
    """

    test_set: int
    number: int
    overall_level: float
    repeated: bool = False
    plan: Declaration | None = None
    departures: tuple[str, ...] = ()


class Entry(Frozen):
    """One look, as recorded.

    Attributes:
        number: Which look at its test set it was.
        time: When it was recorded, in UTC.
        models: The names of old and new, of the one model, or of a board's models in order.
        metric: The metric's name.
        percent: Whether the metric is a share.
        n: The number of items.
        value: New − old, the one model's score, or that of a board's winner.
        low: Its lower bound, at `level`.
        high: Its upper bound.
        se: Its standard error.
        level: The tightened level.
        p_value: Against no difference. None but for a comparison.
        verdict: The same.
        departures: Where the look differed from the plan.
    """

    number: int
    time: str
    models: tuple[str, ...]
    metric: str
    percent: bool
    n: int
    value: float
    low: float
    high: float
    se: float
    level: float
    p_value: float | None
    verdict: str | None
    departures: tuple[str, ...]


class TestSet(Frozen):
    """A test set and every look at it.

    Attributes:
        number: Its number in the ledger.
        items: The most items that it was seen with. None if that is not known, or not yet.
        plan: What was declared beforehand, if anything.
        looks: All that was tried, in order.
        next_level: The level that the next look will get. None if no look is left.
    """

    number: int
    items: int | None
    plan: Declaration | None
    looks: tuple[Entry, ...]
    next_level: float | None


class Ledger(Result, kind="ledger"):
    """The contents of a ledger file.

    Attributes:
        path: The file.
        test_sets: Each test set, with its plan and looks.
    """

    path: str
    test_sets: tuple[TestSet, ...]
