"""The way into the data layer."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from nofluke.data import arrays
from nofluke.data.dataset import Dataset, Missing, Roles, Sample
from nofluke.data.pairing import BY_POSITION, assemble
from nofluke.data.rows import Rows
from nofluke.results.errors import InputError, check_choice, quote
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
    given = given_roles(roles)
    if data is not None:
        from nofluke.data import sources

        return assemble(sources.select(data, [*inputs.values()], given, needs), paired, missing)
    if not given and needs in (None, ("score",)) and (plain := _plain(inputs, paired)):
        return plain
    return _separate(inputs, given, needs, paired, missing, rename=True)


def load_many(
    source: Any,
    *,
    data: Any = None,
    roles: Roles,
    needs: Sequence[str] | None = None,
    paired: bool | None = None,
    missing: Missing | None = None,
) -> Dataset:
    """Read, check and pair all the models of a source. The options are those of `load`.

    The source is a dict of name to input, a list of inputs, a long or wide table, a file, a
    folder, or a fitted scikit-learn search or its `cv_results_`. With `data`, it is a list of
    names there, or None for all.
    """
    given = given_roles(roles)
    if data is not None and source is not None:
        names = [*source.values()] if isinstance(source, Mapping) else source
        names = [names] if isinstance(names, str) else names
        return load(
            dict(enumerate(names)),
            data=data,
            roles=roles,
            needs=needs,
            paired=paired,
            missing=missing,
        )  # type: ignore[arg-type]
    source = data if source is None else source
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    if isinstance(source, Mapping) and not _is_columns(source):
        inputs = {str(name): x for name, x in source.items()}
        if not given and needs in (None, ("score",)) and (plain := _plain(inputs, paired)):
            return plain
        return _separate(inputs, given, needs, paired, missing, rename=False)
    listed = isinstance(source, list | tuple) and not is_table(source)
    if listed and not all(isinstance(x, str | PathLike) for x in source):
        inputs = {f"model {number + 1}": x for number, x in enumerate(source)}
        return _separate(inputs, given, needs, paired, missing, rename=True)
    if not (listed or is_table(source) or isinstance(source, Mapping)):
        raise InputError(
            "The models must come as a dict of name to scores, a table, a file or a folder, and "
            f"not as {type(source).__name__}."
        )
    from nofluke.data import sources

    return assemble(sources.everyone(source if listed else [source], given, needs), paired, missing)


def given_roles(roles: Mapping[str, Any]) -> dict[str, Any]:
    """The roles that are set. A list of one name is that name."""
    given = {}
    for role, value in roles.items():
        if value is not None:
            check_choice("role", role, Roles.__annotations__)
            alone = (
                isinstance(value, list) and len(value) == 1 and isinstance(value[0], str | PathLike)
            )
            given[role] = value[0] if alone else value
    return given


def is_table(x: Any) -> bool:
    """Whether an input is a path, a data frame, a list of records or a fitted search."""
    if isinstance(x, list | tuple):
        return len(x) > 0 and isinstance(x[0], Mapping)
    if isinstance(x, Mapping):
        return _is_columns(x)
    if isinstance(x, np.ndarray):
        return x.dtype.names is not None
    marks = ("columns", "column_names", "cv_results_")
    return isinstance(x, str | PathLike) or any(
        hasattr(type(x), m) or m in getattr(x, "__dict__", ()) for m in marks
    )


def _is_columns(x: Mapping[Any, Any]) -> bool:
    """Whether a dict holds a table's columns, as opposed to models or items."""
    from nofluke.data.roles import SCORES, SYNONYMS, called

    names = [name for name in x if isinstance(name, str)]
    usual = f"{SYNONYMS['item']} {SCORES} model params prediction y_pred"
    return any(np.ndim(x[name]) == 1 for name in called(names, usual))


def _plain(inputs: Mapping[str, Any], paired: bool | None) -> Dataset | None:
    """The dataset for flat arrays of finite numbers, the common case that needs no more checks."""
    samples = []
    for name, x in inputs.items():
        if (
            type(x) is list
            and x
            and isinstance(x[0], int | float)
            and isinstance(x[-1], int | float)
        ):
            x = arrays.as_array(x, name)
        if type(x) is not np.ndarray or x.ndim != 1 or len(x) < 2 or x.dtype.kind not in "biuf":
            return None
        if x.dtype.kind == "f" and not (math.isfinite(x.min()) and math.isfinite(x.max())):
            return None
        samples.append(Sample(name=name, values={"score": x.astype(np.float64, copy=False)}))
    if paired is False or len(samples) == 1:
        return Dataset(samples=tuple(samples), paired=False)
    if len({len(sample.values["score"]) for sample in samples}) != 1:
        return None
    return Dataset(samples=tuple(samples), paired=True, notes=(BY_POSITION,))


def _separate(
    inputs: Mapping[str, Any],
    given: Mapping[str, Any],
    needs: Sequence[str] | None,
    paired: bool | None,
    missing: Missing | None,
    *,
    rename: bool,
) -> Dataset:
    """The dataset for an input per model. `rename` lets the inputs' own names replace the keys."""
    if not inputs:
        raise InputError("There are no models. Give an input for each.")
    brief = {key: _brief(key, x) for key, x in inputs.items() if isinstance(x, Counts | Summary)}
    unusable = [role for role in given if brief.keys() == inputs.keys()] + [*(needs or ())]
    if brief and (paired or set(unusable) - {"score"}):
        option = "paired=True" if paired else "metric=" if needs else f"{unusable[0]}="
        raise InputError(
            f"`{option}` needs each item's result, which a count or a summary does not hold. "
            "Give the per-item results, or leave the option out."
        )
    full = {key: x for key, x in inputs.items() if key not in brief}
    if not full:
        return Dataset(samples=tuple(brief.values()), paired=False)
    own = {key: {r: _own(r, v, key, [*inputs]) for r, v in given.items()} for key in full}
    indexed = "item" not in given and any(map(arrays.has_ids, full.values()))
    read: dict[str, Rows] = {}
    if tables := {key: x for key, x in full.items() if is_table(x)}:
        from nofluke.data import sources

        read = sources.each(tables, own, needs, rename=rename)
    for key in full.keys() - tables.keys():
        # Beside a table, the names of columns are for the table.
        beside = {r: v for r, v in own[key].items() if not (tables and isinstance(v, str))}
        read[key] = arrays.read(key, full[key], beside, needs, indexed=indexed)
    dataset = assemble([read[key] for key in full], False if brief else paired, missing)
    samples = brief | dict(zip(full, dataset.samples, strict=True))
    return replace(dataset, samples=tuple(samples[key] for key in inputs))


def _own(role: str, value: Any, key: str, keys: Sequence[str]) -> Any:
    """A model's part of a role that is given per model, as a dict or one array each."""
    if isinstance(value, Mapping):
        if key not in value:
            raise InputError(f"`{role}=` is a dict, but has no entry for {quote(key)}.")
        return value[key]
    if isinstance(value, list | tuple) and len(value) == len(keys):
        nested = all(hasattr(part, "__len__") and not isinstance(part, str) for part in value)
        if nested and not (role == "truth" and isinstance(value, list)):
            return value[keys.index(key)]
    return value


def _brief(name: str, x: Counts | Summary) -> Sample:
    if isinstance(x, Summary):
        return Sample(name=name, values={}, summary=x)
    count = np.array([x.total - x.correct, x.correct])
    return Sample(name=name, values={"score": np.flatnonzero(count) * 1.0}, count=count[count > 0])
