"""Rows without a score, runs that lack items, and samples too small to say anything."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from nofluke.arrays import Array
from nofluke.data import labels
from nofluke.data.dataset import Dataset, Sample
from nofluke.data.rows import Rows, combined
from nofluke.errors import Hint, InputError, quote
from nofluke.results.records import Note
from nofluke.tables.request import Request

# Among a sample's values, from pairing until `close`: which rows are blank.
BLANK = "blank"
_SMALLEST, _LARGEST = 1e-60, 1e60


def find(rows: Rows, request: Request) -> Array | None:
    """Which rows are blank, if any, provided that `missing` or the format allows it."""
    found, missing = None, request.missing
    if request.declared(rows.origin).takes_text:
        return None
    for role, column in rows.values.items():
        if column.dtype == np.float64 and role != "human":
            if is_ordinary(column):
                continue
            _check_size(rows, role, column)
        if role == "human" or not (blank := labels.blanks(column)).any():
            continue
        fillable = role == "score" or (role == "prediction" and labels.is_text(column))
        if missing == "zero" and fillable:
            blank = blank if role == "score" else np.zeros_like(blank)
        elif missing != "drop" and not (missing is None and rows.origin.log):
            raise _refusal(rows, role, blank, fillable)
        found = blank if found is None else found | blank
    return found


def is_ordinary(values: Array) -> bool:
    """Whether floats have no blank and a usable size, in one pass. All zeros say no."""
    flat = values.ravel()  # A BLAS product would spend longer on waking its threads.
    return bool(_SMALLEST**2 < np.einsum("i,i", flat, flat) < _LARGEST**2)


def _check_size(rows: Rows, role: str, values: Array) -> None:
    """Squares and cubes of the values must fit in a float."""
    sizes = np.nan_to_num(np.abs(values).reshape(len(values), -1), posinf=0).max(axis=1)
    # A model may well give a probability of 1e-200 to everything.
    if (most := sizes.max()) > _LARGEST or (role == "score" and 0 < most < _SMALLEST):
        raise InputError(
            f"{rows.describe(int(sizes.argmax()))} has the largest {role}, of size {most:.3g}. "
            f"Rescale the values to between {_SMALLEST:g} and {_LARGEST:g}, or take their logs."
        )


def _refusal(rows: Rows, role: str, blank: Array, fillable: bool) -> InputError:
    count, total, reach = rows.total(blank), rows.total(), ""
    known = rows.values[role][~blank]
    if role == "score" and len(known) and known.min() >= 0 and known.max() <= 1:
        earned = (known if rows.count is None else known * rows.count[~blank]).sum()
        low, high = figure(earned / total), figure((earned + count) / total)
        reach = f", so the score lies between {low} and {high}"
    hints = [Hint({"missing": "drop"}, "To leave such items out")]
    if fillable:
        hints.append(Hint({"missing": "zero"}, "To score them as 0"))
    return InputError(
        f"{rows.describe(int(blank.argmax()))} has no {role}. It is missing (blank or NaN) in "
        f"{count:,} of {total:,} rows{reach}.",
        hints,
    )


def figure(value: float) -> str:
    """A score in a message, with two to four decimals."""
    text = f"{value:.4f}"
    return text[:-2] + text[-2:].rstrip("0")


def close(dataset: Dataset, request: Request, places: Mapping[str, str]) -> Dataset:
    """Drop or fill the blank rows, and check that enough is left."""
    samples, notes, whole = list(dataset.samples), list(dataset.notes), []
    missing = request.missing
    if any(BLANK in sample.values for sample in samples):
        blanks = [s.values.get(BLANK, np.zeros(s.rows, dtype=bool)) for s in samples]
        whole = [
            replace(s, values={r: v for r, v in s.values.items() if r != BLANK}) for s in samples
        ]
        for sample, blank in zip(samples, blanks, strict=True):
            count = np.ones(sample.rows, dtype=int) if sample.count is None else sample.count
            if blank.any():
                facts = {"count": int(count[blank].sum()), "total": int(count.sum())}
                notes.append(Note("data.blank", model=sample.name, zero=missing == "zero", **facts))
        if missing == "zero":
            samples, whole = [filled(sample, 0.0) for sample in whole], []
        else:
            samples = _keep(whole, [~blank for blank in blanks], dataset.paired, places)
        samples = [replace(sample, stated=None) for sample in samples]
    if dataset.unit == "item" and any(sample.run for sample in samples):
        complete = [_in_every_run(s, missing == "drop" or bool(whole), places) for s in samples]
        if not all(kept.all() for kept in complete):
            samples = _keep(samples, complete, dataset.paired, places)
            notes.append(Note("data.not_in_every_run"))
    for sample in samples:
        if sample.n < request.fewest:
            raise InputError(
                f"{places[sample.name]} has only one {dataset.unit} for {quote(sample.name)}, "
                "which says nothing about luck. Give at least two."
            )
    unscored = tuple(whole) if "score" in samples[0].values else ()
    return replace(dataset, samples=tuple(samples), notes=tuple(notes), unscored=unscored)


def filled(sample: Sample, score: float) -> Sample:
    """The sample with this score in every unscored row."""
    if "score" not in sample.values:
        return sample
    scores = sample.values["score"]
    return replace(
        sample, values={**sample.values, "score": np.where(np.isnan(scores), score, scores)}
    )


def _keep(
    samples: Sequence[Sample], masks: Sequence[Array], paired: bool, places: Mapping[str, str]
) -> list[Sample]:
    """These rows only. In paired samples, an item that one model loses is lost to all."""
    for sample, mask in zip(samples, masks, strict=True):
        if not mask.any():
            raise InputError(
                f"{places[sample.name]} has no scores for {quote(sample.name)}: all its items "
                'errored or are blank. Leave that model out, or pass `missing="zero"`.'
            )
    if paired:
        size = samples[0].size
        items = (s.per_row(np.arange(size))[mask] for s, mask in zip(samples, masks, strict=True))
        shared = np.all([np.bincount(own, minlength=size) > 0 for own in items], axis=0)
        if not shared.any():
            raise InputError(
                'No item has a score for every model. Pass `missing="zero"` or `paired=False`.'
            )
        masks = [mask & s.per_row(shared) for s, mask in zip(samples, masks, strict=True)]
    return [sample.take(mask) for sample, mask in zip(samples, masks, strict=True)]


def _in_every_run(sample: Sample, drop: bool, places: Mapping[str, str]) -> Array:
    assert sample.run is not None
    item = sample.per_row(np.arange(sample.size))
    first = np.unique(combined(item, sample.run.codes), return_index=True)[1]
    complete = np.bincount(item[first]) == len(sample.run)
    if not complete.all() and not (drop and complete.any()):
        odd = int(complete.argmin())
        raise InputError(
            f"{places[sample.name]}: item {quote(odd if sample.ids is None else sample.ids[odd])} "
            f"is not in all {len(sample.run):,} runs of {quote(sample.name)}. If these are seeds "
            "for sampling and not training runs, name their column with `repeat=`.",
            [Hint({"missing": "drop"}, "To keep only items that are")] if complete.any() else [],
        )
    return sample.per_row(complete)
