"""scikit-learn's scores per fold: a fitted search, its `cv_results_`, and `cross_validate()`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nofluke.errors import InputError
from nofluke.readers import logs
from nofluke.results.records import Note
from nofluke.tables import cells, roles
from nofluke.tables.request import Request
from nofluke.tables.table import Table

_SPLIT = re.compile(r"split(\d+)_test_(.+)")
_TIMES = ("fit_time", "score_time")


def in_memory(source: Any, request: Request, title: str) -> Table | None:
    """A fitted search or the dict from `cross_validate()`, which may know how folds were cut."""
    from nofluke.readers import frames

    share: float | None
    if hasattr(source, "cv_results_"):
        refit = getattr(source, "refit", None)
        if isinstance(refit, str) and f"mean_test_{refit}" in source.cv_results_:
            request = replace(request, given={"score": refit, **request.given})
        table = _search(frames.frame(source.cv_results_, "The search"), request)
        share, tested = _splitter(source.cv, source.n_splits_)
    elif isinstance(source, Mapping) and _is_validation([*map(str, source)]):
        columns = {key: x for key, x in source.items() if key not in ("estimator", "indices")}
        table, indices = _validation(frames.frame(columns, title), request), source.get("indices")
        share, tested = _sizes(indices["train"], indices["test"]) if indices else (None, None)
    else:
        return None
    return logs.amended(table, test_share=share, tested=tested)


def folds(table: Table, request: Request) -> Table:
    """A row per model and fold, if scikit-learn made the table. Otherwise the table as it is."""
    names = table.frame.columns
    if any(map(_SPLIT.fullmatch, names)):
        return _search(table, request)
    return _validation(table, request) if _is_validation(names) else table


def _splitter(cv: Any, count: int) -> tuple[float, int | None]:
    """test / (test + train), or 0 if unknown, and how many items are known to have been tested."""
    kind = type(cv).__name__
    if kind == "PredefinedSplit" or isinstance(cv, list | tuple):
        return _sizes(*zip(*(cv if isinstance(cv, list | tuple) else cv.split()), strict=True))
    if hasattr(cv, "test_size") and hasattr(cv, "train_size"):
        test, train = cv.test_size, cv.train_size
        if test is None and train is None:
            test = 0.2 if kind == "GroupShuffleSplit" else 0.1
        # Each is a share of the items, a number of them, or None for the rest.
        tested = int(test) if test is not None and test >= 1 else None
        if test is None or train is None:
            given = train if test is None else test
            return (0 if given >= 1 else 1 - given if test is None else given), tested
        return (test / (test + train) if (test < 1) == (train < 1) else 0), tested
    if kind == "TimeSeriesSplit" and not (cv.test_size or cv.max_train_size or cv.gap):
        return 2 / (count + 3), None  # Split i trains on i blocks and tests on one.
    if cv is None or isinstance(cv, int | np.integer) or re.search("KFold|LeaveOne", kind):
        return 1 / getattr(cv, "cvargs", {}).get("n_splits", count), None
    return 0, None


def _sizes(trains: Sequence[Any], tests: Sequence[Any]) -> tuple[float, int]:
    def rows(part: Any) -> Any:
        return np.flatnonzero(part) if np.asarray(part).dtype == bool else np.asarray(part)

    trained, tested = (np.concatenate([*map(rows, parts)]) for parts in (trains, tests))
    return len(tested) / (len(tested) + len(trained)), len(np.unique(tested))


def _is_validation(names: Sequence[str]) -> bool:
    """Whether these are the columns of `cross_validate()`, and no others."""
    own = (re.fullmatch("(test|train)_.+|estimator|indices", n) or n in _TIMES for n in names)
    return {*_TIMES} <= {*names} and all(own) and any(n.startswith("test_") for n in names)


def _refuse_roles(request: Request, place: str) -> None:
    """A fold's score has no items behind it, so there is no field that a role could name."""
    fields = request.fields({}, place).items()
    if odd := [role for role, name in fields if role != "fold" or name not in ("rows", "split")]:
        raise InputError(f"{place} has only a score per fold, so `{odd[0]}=` does not apply to it.")


def _validation(table: Table, request: Request) -> Table:
    place, names = table.origin.place, table.frame.columns
    known, wanted = [name for name in names if name.startswith("test_")], request.name("score")
    wanted = roles.find(f"test_{wanted}", known) or wanted if wanted else None
    score, notes = logs.choose("score", wanted, known, place, [n for n in names if n not in known])
    _refuse_roles(request, place)
    # scikit-learn negates losses, so higher is always better.
    table = logs.amended(table, *notes, lower_is_better=score in _TIMES)
    frame, columns = table.frame.with_row_index("split"), {"fold": "split", "score": score}
    return replace(table, frame=frame, columns=columns, index=None)


def _search(table: Table, request: Request) -> Table:
    """`cv_results_` as a row per candidate and split."""
    place, frame = table.origin.place, table.frame
    splits = [match for name in frame.columns if (match := _SPLIT.fullmatch(name))]
    known = [*dict.fromkeys(match[2] for match in splits)]
    score, notes = logs.choose("score", request.name("score"), known, place)
    _refuse_roles(request, place)
    splits = [match for match in splits if match[2] == score]
    scores = np.column_stack([table.numbers(match[0]) for match in splits])
    kept = np.ones(len(frame), dtype=bool)
    if "iter" in frame:
        kept = table.numbers("iter") == table.numbers("iter").max()
        notes.append(Note("logs.halving"))
    names = _candidates(frame)
    if (failed := kept & np.isnan(scores).all(axis=1)).any():
        kept &= ~failed
        notes.append(Note("logs.failed_fits", names=tuple(names[failed])))
    if not kept.any():
        raise InputError(f"Every fit in {place} failed, so it has no scores.")
    if (mean := f"mean_test_{score}") in frame:
        stated = table.numbers(mean)
        if len(odd := np.flatnonzero(kept & (np.abs(scores.mean(axis=1) - stated) > 1e-6))):
            facts = {"what": names[odd[0]], "stated": stated[odd[0]], "ours": scores[odd[0]].mean()}
            notes.append(Note("logs.differs", cause="splits", **facts))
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
        origin=logs.amended(table, *notes, sources=sources, lower_is_better=False).origin,
        at=lambda row: f"{table.at(int(rows[row]))}, {splits[row % len(splits)][0]}",
        alias=table.alias,
        columns=dict(zip(("model", "fold", "score"), long, strict=True)),
    )


def _candidates(frame: pl.DataFrame) -> Any:
    """Each candidate's name: the parameters that tell it from the others."""
    columns = {c.name[6:]: cells.text(c) for c in frame if c.name.startswith("param_")}
    columns = {key: c for key, c in columns.items() if c.n_unique() > 1} or columns
    names = []
    params = cells.text(frame["params"]) if "params" in frame else [None] * len(frame)
    for row, whole in enumerate(params):
        own = [f"{key}={c[row]}" for key, c in columns.items() if c[row] not in (None, "", "--")]
        # A blank is a parameter that it lacks, or one that is None, which only `params` shows.
        own = own or [f"{key}=None" for key in columns if f"'{key}': None" in str(whole)]
        names.append(", ".join(own) or whole or f"candidate {row}")
    return np.array(names, object)


def _distinct(names: list[str]) -> list[str]:
    return names if len(set(names)) == len(names) else [f"{n} #{i}" for i, n in enumerate(names)]
