"""Cross-validation scores: scikit-learn's `cv_results_`, and lists of them per data set."""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nofluke.data import cells
from nofluke.data.request import Request
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import logs, stored

_SPLIT = re.compile(r"split(\d+)_test_(.+)")


def fitted(search: Any, request: Request) -> Table:
    """A fitted GridSearchCV or its kin, which also knows how its folds were cut."""
    refit = getattr(search, "refit", None)
    if isinstance(refit, str) and f"mean_test_{refit}" in search.cv_results_:
        request = replace(request, given={"score": refit, **request.given})
    table = melt(stored.frame(search.cv_results_, "The search"), request)
    cv = 5 if search.cv is None else search.cv
    share = getattr(cv, "test_size", None)
    if not isinstance(share, float) and (isinstance(cv, int) or "Fold" in type(cv).__name__):
        share = 1 / getattr(cv, "cvargs", {}).get("n_splits", search.n_splits_)
    share = share if isinstance(share, float) else None
    return replace(table, origin=replace(table.origin, test_share=share))


def melt(table: Table, request: Request) -> Table:
    """`cv_results_` as a row per candidate and split."""
    place, frame = table.origin.place, table.frame
    splits = [match for name in frame.columns if (match := _SPLIT.fullmatch(name))]
    known = [*dict.fromkeys(match[2] for match in splits)]
    score, notes = logs.choose("score", request.name("score"), known, place)
    request.fields({}, place)
    splits = [match for match in splits if match[2] == score]
    scores = np.column_stack([table.numbers(match[0]) for match in splits])
    kept = np.ones(len(frame), dtype=bool)
    if "iter" in frame:
        kept = table.numbers("iter") == table.numbers("iter").max()
        notes.append(
            "Only the last round of the halving search was read; the others had less data."
        )
    names = _candidates(frame)
    if (failed := kept & np.isnan(scores).all(axis=1)).any():
        kept &= ~failed
        notes.append(
            f"Candidates that failed on every split were left out: {listing(names[failed], 3)}."
        )
    if not kept.any():
        raise InputError(f"Every fit in {place} failed, so it has no scores.")
    if (mean := f"mean_test_{score}") in frame:
        stated = table.numbers(mean)
        if len(odd := np.flatnonzero(kept & (np.abs(scores.mean(axis=1) - stated) > 1e-6))):
            why = "splits are missing or rounded, or an old scikit-learn weighted them by size"
            notes.append(logs.mismatch(names[odd[0]], scores[odd[0]], stated[odd[0]], why))
    rows = np.flatnonzero(kept).repeat(len(splits))
    names[kept] = _distinct(names[kept].tolist())
    long = {
        "params": pl.Series(names[rows].tolist()),
        "split": pl.Series([match[1] for match in splits] * int(kept.sum())),
        f"test_{score}": pl.Series(scores[kept].ravel()),
    }
    sources = tuple(source[:-1] + ", scikit-learn cv_results_)" for source in table.origin.sources)
    return Table(
        frame=pl.DataFrame(long),
        # scikit-learn negates losses, so higher is always better.
        origin=replace(
            table.origin,
            sources=sources,
            notes=(*table.origin.notes, *notes),
            lower_is_better=False,
        ),
        at=lambda row: f"{table.at(int(rows[row]))}, {splits[row % len(splits)][0]}",
        alias=table.alias,
        columns=dict(zip(("model", "fold", "score"), long, strict=True)),
    )


def _candidates(frame: pl.DataFrame) -> Any:
    """Each candidate's name: the parameters that tell it from the others."""
    columns = [cells.text(c) for c in frame if c.name.startswith("param_")]
    columns = [c for c in columns if c.n_unique() > 1] or columns
    names = [
        ", ".join(f"{c.name[6:]}={c[row]}" for c in columns if c[row] not in (None, "", "--"))
        for row in range(len(frame))
    ]
    spare = cells.text(frame["params"]).to_list() if "params" in frame else [None] * len(frame)
    return np.array([name or spare[i] or f"candidate {i}" for i, name in enumerate(names)], object)


def _distinct(names: list[str]) -> list[str]:
    return names if len(set(names)) == len(names) else [f"{n} #{i}" for i, n in enumerate(names)]
