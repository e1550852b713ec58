"""The way into the data layer."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from nofluke.data.dataset import Dataset, Groups, Missing, Roles, Sample
from nofluke.results.inputs import Counts, Summary


def load(
    inputs: Mapping[str, Any],
    *,
    data: Any = None,
    roles: Roles,
    needs: Sequence[str] | None = None,
    paired: bool | None = None,
    missing: Missing | None = None,
) -> Dataset:
    """Read, check and pair one input per model.

    Args:
        inputs: Each input, under the name to use when it has none of its own ("old", "new").
        data: A table or path in which the inputs name columns or models.
        roles: The user's choice of columns.
        needs: The values that the metric takes, such as ("prediction", "truth"). With None, a
            score if there is one, else prediction and truth.
        paired: Whether to insist on pairing, to forbid it, or (None) to see.
        missing: What to do with an item that has no score, or that one model lacks.
    """
    samples = tuple(_sample(name, x, roles, needs) for name, x in inputs.items())
    whole = all(s.count is None and s.summary is None for s in samples)
    same = len(samples) > 1 and whole and len({s.n for s in samples}) == 1
    return Dataset(samples=samples, paired=same and paired is not False)


def _sample(name: str, x: Any, roles: Roles, needs: Sequence[str] | None) -> Sample:
    if isinstance(x, Summary):
        return Sample(name=name, values={}, summary=x)
    if isinstance(x, Counts):
        count = np.array([x.total - x.correct, x.correct])
        return Sample(
            name=name, values={"score": np.flatnonzero(count) * 1.0}, count=count[count > 0]
        )
    given: dict[str, Any] = {role: np.asarray(v) for role, v in roles.items() if v is not None}
    values = {role: given[role] for role in ("truth", "denominator", "human") if role in given}
    groups: dict[str, Any] = {}
    for role in given.keys() & {"cluster", "task", "run", "fold"}:
        names, codes = np.unique(given[role], return_inverse=True)
        groups[role] = Groups(codes, [str(label) for label in names])
    if "truth" in values:
        return Sample(name=name, values={"prediction": np.asarray(x), **values}, **groups)
    score = np.asarray(x, dtype=float)
    item = np.repeat(np.arange(len(score)), score.shape[1]) if score.ndim == 2 else None
    return Sample(name=name, values={"score": score.ravel(), **values}, item=item, **groups)
