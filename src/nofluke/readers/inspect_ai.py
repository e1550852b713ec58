"""Inspect AI logs as tables: a row for each sample and epoch."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from nofluke.errors import InputError, listing
from nofluke.readers import inspect_log, inspect_scores, logs, records, runs
from nofluke.readers.files import File
from nofluke.readers.inspect_log import Log, Sample
from nofluke.readers.inspect_scores import COSTS, Choice, Claim, number
from nofluke.results.records import Note
from nofluke.tables import roles
from nofluke.tables.origin import Origin
from nofluke.tables.request import Request
from nofluke.tables.table import Table

_COLUMNS = {"item": "id", "repeat": "epoch", "task": "task"}


def detect(file: File, request: Request) -> bool:
    if file.kind == "zip":
        from nofluke.readers.archive import opened

        with opened(file) as archive:
            return bool(archive.names.keys() & {"header.json", "_journal/start.json"})
    if re.match(rb'\W*version"\s*:\s*\d+,\s*"status"\s*:\s*"\w+",\s*"eval"', file.start):
        return True
    # A log whose keys were put in another order.
    first = file.json[0] if re.search(rb'"eval"\s*:', file.start) else None
    return isinstance(first, dict) and {"eval", "status", "plan"} <= first.keys()


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    """A table for each model. Of the attempts at one task in an eval set, the last counts."""
    fields = request.fields(_COLUMNS, place).values()
    costs = roles.find(request.name("score") or "", COSTS) is not None
    found = [(file, inspect_log.load(file, fields, costs=costs)) for file in files]
    found.sort(key=lambda pair: (pair[1].eval.created, pair[0].path.name))
    last = {(log.eval.task_id or file.place, log.eval.model): file for file, log in found}
    retried = tuple(
        file.place
        for file, log in found
        if log.status != "success" or log.invalidated
        if last[log.eval.task_id or file.place, log.eval.model] is not file
    )
    notes = (
        [Note("logs.retried", files=tuple(Path(name).name for name in retried))] if retried else []
    )
    suite = len({log.eval.task for _, log in found}) > 1
    kept = [(file, log) for file, log in found if file.place not in retried]
    return runs.models([_table(*one, request, notes, suite) for one in kept], request, place)


def _table(file: File, log: Log, request: Request, shared: Sequence[Note], suite: bool) -> Table:
    place, notes = file.place, [*file.notes, *shared]
    if log.status != "success":
        notes.append(Note("logs.unfinished", place=place, status=log.status))
    if cluster := log.parameter("cluster"):
        request = replace(request, given={"cluster": cluster, **request.given})
    samples = _samples(log, place)
    score = inspect_scores.choose(log, samples, request, place)
    frame, own = _with_fields(_frame(samples, score, log, place), samples, request, place)
    frame, claim = _in_groups(frame, samples, score.claim, log, place, suite=suite)
    # Inspect treats an excluded epoch as if it had not run, unless the sample has no other.
    frame = frame.filter(~pl.col("excluded") | pl.col("excluded").all().over("id"))
    if count := sum(score.is_excluded(sample) for sample in samples):
        notes.append(Note("logs.excluded", place=place, count=count))
    expected = log.results.total_samples if log.results else 0
    check = logs.Check("Inspect AI", place, score.name, None, len(log.samples or ()), expected)
    label, metric = score.name, None
    if request.needs is None and (reduced := score.reduced(log)):
        frame = _reduced(frame, [reduced.get(samples[row].id) for row in frame["row"]])
        label = f"{score.name} ({score.reducer})"
        notes.append(Note("logs.reduced", reducer=score.reducer))
    elif score.reducer != "mean":
        check.cause = {"cause": "reducer", "reducer": score.reducer}
    if score.is_perplexity and request.metric in (None, "perplexity"):
        sums, tokens = np.array([score.likelihood(samples[row]) for row in frame["row"]]).T
        frame = frame.with_columns(value=pl.Series(sums, nan_to_null=True), tokens=tokens)
        own["denominator"], metric = "tokens", "perplexity"
    elif claim and (request.needs is None or score.reducer == "mean"):
        check.stated, check.own = claim.metric.value, None if claim.is_mean else claim.function
    elif log.stated and not (claim or score.is_cost):
        notes.append(Note("logs.unchecked", place=place, score=score.name))
    means = frame.group_by("task", "id").agg(pl.col("value").mean())
    weights = None
    if claim and claim.metric.params.get("all") == "groups":
        tasks = sorted(means["task"].unique())
        weights = dict.fromkeys(tasks, len(means) / len(tasks))
        means = means.group_by("task").agg(pl.col("value").mean())
    source, checked = check.against(means["value"].mean(), request, score.keys)
    if counts := Counter(frame["void"].drop_nulls()):
        checked.append(Note("logs.void", place=place, counts=dict(counts)))
    label = f"{label} score" if label in frame else label
    frame = frame.with_columns(pl.when(pl.col("void").is_null()).then("value").alias(label))
    bounds = (0, np.inf) if score.is_cost else (0, 1) if score.is_marked else None
    origin = Origin(
        place=place,
        sources=(source,),
        notes=(*notes, *score.notes, *checked),
        log=True,
        metric=metric,
        stated=claim.metric.value if claim and metric else None,
        lower_is_better=score.lower_is_better,
        # A reducer of the task's own may leave the range of the marks.
        bounds=bounds if bounds and frame[label].is_between(*bounds).all() else None,
        task_weights=weights if request.columns(own).get("task") == "task" else None,
    )
    return Table(
        frame=frame,
        origin=origin,
        at=lambda row: f"epoch {frame['epoch'][row]} of sample {samples[frame['row'][row]].id}",
        name=log.eval.model,
        alias=tuple(re.sub(r"_[A-Za-z0-9]{22}$", "", name) for name in file.alias),
        columns=request.columns(own) | {"score": label},
        contents=() if request.name("item") else ("target", "input"),
        setup=log.setup(file),
    )


def _samples(log: Log, place: str) -> list[Sample]:
    """The samples in the data set's order. Those that a stopped run never reached are unscored."""
    if not log.samples:
        raise InputError(
            f'{place} holds no samples; its status is "{log.status}". Run the task to its end, '
            "and without --no-log-samples."
        )
    latest = {(sample.id, sample.epoch): sample for sample in log.samples}
    planned = {key: rank for rank, key in enumerate(log.eval.dataset.sample_ids or ())}
    if log.status != "success":
        begun = {key for key, _ in latest}
        latest |= {
            (key, 1): Sample(key, input=None, target=None) for key in planned if key not in begun
        }
    return sorted(
        latest.values(), key=lambda s: (planned.get(s.id, -1), str(s.id).zfill(20), s.epoch)
    )


def _frame(samples: Sequence[Sample], score: Choice, log: Log, place: str) -> pl.DataFrame:
    """A row for each sample and epoch, with its value as Inspect counts it."""
    void = [*map(score.why_void, samples, score.values)]
    values = np.array([number(value) for value in score.values])
    if "unknown" in void and np.isnan(values).all():
        odd = {str(value): None for value in score.values if value is not None}
        raise InputError(
            f"The scores in {place} are {listing(odd, 4)}, and only their task knows what those "
            "are worth. Choose another `score=`, or save them as numbers in a table."
        )
    values[[cause == "unknown" for cause in void]] = 0
    return pl.DataFrame(
        {
            "row": np.arange(len(samples)),
            "id": records.column("id", [str(sample.id) for sample in samples]),
            "epoch": pl.Series([sample.epoch for sample in samples], strict=False),
            "task": [log.eval.task] * len(samples),
            "target": pl.Series([_digest(sample.answer) for sample in samples], dtype=pl.Int64),
            "input": pl.Series([_digest(sample.input) for sample in samples], dtype=pl.Int64),
            "value": pl.Series(values, nan_to_null=True),
            "void": pl.Series(void, dtype=pl.String),
            "excluded": [*map(score.is_excluded, samples)],
        }
    )


def _with_fields(
    frame: pl.DataFrame, samples: Sequence[Sample], request: Request, place: str
) -> tuple[pl.DataFrame, dict[str, str]]:
    """The frame with the metadata that was named for roles, and each role's column."""
    own = {**_COLUMNS}
    for role, name in request.fields(own, place).items():
        graded = [inspect_scores.by_name(s, ()).get(name) for s in samples if role == "human"]
        if any(value is not None for value in graded):
            cells: list[Any] = [*map(number, graded)]
        else:
            key = name.removeprefix("metadata.")
            cells = records.field((sample.metadata for sample in samples), key, role, place)
            name = f"metadata.{key}"
        own[role], frame = name, frame.with_columns(records.column(name, cells))
    if own["task"] != "task":  # Ids restart in every task, so they must now name it.
        frame = frame.with_columns(id=pl.col("task") + "/" + pl.col("id"))
    return frame, own


def _in_groups(
    frame: pl.DataFrame,
    samples: Sequence[Sample],
    claim: Claim | None,
    log: Log,
    place: str,
    *,
    suite: bool,
) -> tuple[pl.DataFrame, Claim | None]:
    """The groups of `grouped()` as tasks, or the one group that the task names as its headline."""
    if not claim or not (key := claim.metric.params.get("group_key")):
        return frame, claim
    groups = [*map(str, records.field((s.metadata for s in samples), key, "task", place))]
    frame = frame.with_columns(task=(f"{log.eval.task}/" if suite else "") + pl.Series(groups))
    if not claim.is_of_one_group:
        return frame, claim
    if claim.name != (log.eval.headline_metric or {}).get("metric"):
        return frame, None
    template = str(claim.metric.params.get("name_template", "{group_name}"))
    return frame.filter([template.replace("{group_name}", g) == claim.name for g in groups]), claim


def _reduced(frame: pl.DataFrame, values: Sequence[float | None]) -> pl.DataFrame:
    """A row for each sample. An unscored epoch leaves its score open."""
    doubtful = (pl.col("value").is_null() | pl.col("void").is_not_null()).any().over("id")
    value = pl.Series(values, dtype=pl.Float64).fill_nan(None)
    frame = frame.with_columns(
        void=pl.when(doubtful & value.is_not_null()).then(pl.lit("epoch")), value=value
    )
    return frame.unique("id", keep="last", maintain_order=True)


def _digest(value: Any) -> int:
    """A hash of as much of an input or target as a summary keeps. 0 stands for unknown."""
    if value is None:
        return 0
    parts = value if isinstance(value, list) else [value]
    parts = [part.get("content") if isinstance(part, dict) else part for part in parts]
    texts = (
        str(piece.get("text", "") if isinstance(piece, dict) else piece)
        for part in parts
        for piece in (part if isinstance(part, list) else [part])
    )
    return hash(tuple(" ".join(text.split())[:400] for text in texts)) or 1
