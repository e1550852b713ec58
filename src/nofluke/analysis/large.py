"""Whether an analysis can be done from what an engine reduces a large table to."""

from collections.abc import Callable
from functools import partial

from nofluke.analysis.designs import RESAMPLED
from nofluke.data.dataset import Dataset
from nofluke.data.load import load
from nofluke.data.request import Reducible
from nofluke.metrics.registry import resolve
from nofluke.options import Options


def reader(options: Options, ledger: object) -> Callable[..., Dataset]:
    """`load`, told what the analysis can do with. A ledger needs the ids."""
    if ledger:
        return partial(load, subject="a ledger")
    reducible, subject = _reducible(options)
    return partial(load, reducible=reducible, subject=subject)


def _reducible(options: Options) -> tuple[Reducible, str]:
    """The least that the analysis can do with, and what to blame if that is too much."""
    if options.sequential:
        return "rows", "a sequential analysis"
    if options.method in RESAMPLED:
        return "tally", "resampling"
    name = resolve(options.metric or "mean").name
    return "sums" if name == "mean" else "tally", name
