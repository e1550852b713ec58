"""Signs that an input's values are not independent, for the verbs that need them to be."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any, NamedTuple

from nofluke.arrays import Ints
from nofluke.data import roles, values
from nofluke.data.dataset import Dataset
from nofluke.data.load import load
from nofluke.errors import InputError


class Link(NamedTuple):
    """A table's column of clusters or ids, and a number for each row's label in it."""

    column: str
    codes: Ints


def dependence(dataset: Dataset) -> str | None:
    """The role that ties items together: "cluster", "run" or "fold"."""
    for sample in dataset.samples:
        if sample.cluster is not None and len(sample.cluster) < sample.size:
            return "cluster"
        if dataset.unit == "item" and sample.run is not None and len(sample.run) > 1:
            return "run"
    return "fold" if dataset.unit == "fold" else None


def dependence_of_rows(x: Any, data: Any, score: Any) -> str | None:
    """The same for the rows of one input, which may also be tied by "repeat"."""
    # Plain numbers need not make sense as a model's results.
    with suppress(InputError):
        dataset = load({"x": x}, data=data, roles={"score": score}, missing="drop")
        (sample,) = dataset.samples
        return dependence(dataset) or ("repeat" if sample.rows > sample.size else None)
    return None


def link(source: Any, besides: Collection[Any]) -> Link | None:
    """The column whose labels several rows share, other than the columns under study."""
    frame = values.table(source).frame
    studied = [roles.find(name, frame.columns) for name in besides if isinstance(name, str)]
    usual = f"{roles.SYNONYMS['cluster']} {roles.SYNONYMS['item']}"
    for name in roles.called(frame.columns, usual):
        if name not in studied:
            if frame[name].n_unique() == len(frame):
                return None
            return Link(name, frame[name].rank("dense").fill_null(0).to_numpy())
    return None


def refusal(cause: str, way_out: str) -> InputError:
    return InputError(
        f"{cause}, so they are not independent, as this method needs them to be. The verbs "
        f"estimate and compare allow for that. If they are independent after all, pass `{way_out}`."
    )
