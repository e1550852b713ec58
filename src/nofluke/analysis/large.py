"""Whether an analysis can be done from what an engine reduces a large table to."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nofluke.analysis.designs import RESAMPLED
from nofluke.data.dataset import Dataset
from nofluke.data.load import load
from nofluke.data.request import Request, set_roles
from nofluke.metrics.registry import resolve
from nofluke.options import Options
from nofluke.results.inputs import Counts, Summary


def reader(options: Options, ledger: object) -> Callable[..., Dataset]:
    """A stand-in for `load` that leaves large tables where they are. A ledger needs their ids."""

    def read(inputs: Mapping[str, Any], *, data: Any, **how: Any) -> Dataset:
        sources = inputs if data is None else {"data": data}
        if any(isinstance(x, np.ndarray | list | Counts | Summary) for x in sources.values()):
            return load(inputs, data=data, **how)
        from nofluke.data.scan import scan

        joined = len(sources) > 1 and options.paired is not False
        scans = {key: found for key, x in sources.items() if (found := scan(x, joined=joined))}
        if len(scans) < len(sources):
            return load(inputs, data=data, **how)
        from nofluke.data.stream import stream

        reducible, subject = ("rows", "a ledger") if ledger else _reducible(options)
        wanted = None if data is None else [*inputs.values()]
        request = Request(set_roles(how["roles"]), **{k: v for k, v in how.items() if k != "roles"})
        dataset = stream(scans, wanted, request, reducible=reducible, subject=subject)
        return dataset or load(inputs, data=data, **how)

    return read


def _reducible(options: Options) -> tuple[str, str]:
    """The least that the analysis can do with, and what to blame if that is too much."""
    if options.sequential:
        return "rows", "a sequential analysis"
    if options.method in RESAMPLED:
        return "tally", "resampling"
    name = resolve(options.metric or "mean").name
    return "sums" if name == "mean" else "tally", name
