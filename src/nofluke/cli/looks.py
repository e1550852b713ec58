"""The flags for looking more than once."""

from dataclasses import dataclass

from cyclopts import Parameter


@Parameter(name="*", group="Looking more than once")
@dataclass(frozen=True, kw_only=True)
class Looks:
    """Peeking at a growing file, and trying many ideas on one test set.

    Args:
        sequential: Give an answer that holds however often you look and whenever you stop.
        bounds: For --sequential, the least and greatest possible score. Default 0 1.
        ledger: A file that records this look at the test set, and tightens the level for it.
    """

    sequential: bool = False
    bounds: tuple[float, float] | None = None
    ledger: str | None = None
