"""Inspect AI logs: `.eval`, a ZIP whose summaries hold the scores, and `.json`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import polars as pl

from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import logs, records
from nofluke.readers.files import File

if TYPE_CHECKING:
    from nofluke.readers.archive import Archive

_MARKS = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_REMOVED = "Key removed from summary"


class _Score(msgspec.Struct):
    value: Any = None


class _Sample(msgspec.Struct):
    id: int | str
    epoch: int = 1
    input: Any = ""
    target: Any = ""
    metadata: dict[str, Any] | None = None
    scores: dict[str, _Score] | None = None
    score: _Score | None = None
    error: Any = None
    invalidation: Any = None


class _Reduced(msgspec.Struct):
    sample_id: int | str | None = None
    value: Any = None


class _Reduction(msgspec.Struct):
    scorer: str = ""
    reducer: str | None = None
    samples: list[_Reduced] = []


class _Metric(msgspec.Struct):
    value: Any = None
    params: dict[str, Any] = {}


class _Stated(msgspec.Struct):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, _Metric] = {}


class _Results(msgspec.Struct):
    total_samples: int = 0
    scores: list[_Stated] = []


class _Dataset(msgspec.Struct):
    sample_ids: list[int | str] | None = None


class _Eval(msgspec.Struct):
    task: str
    model: str
    task_id: str = ""
    created: str = ""
    solver: Any = None
    model_args: Any = None
    model_generate_config: Any = None
    config: dict[str, Any] = {}
    dataset: _Dataset = msgspec.field(default_factory=_Dataset)


class Log(msgspec.Struct):
    eval: _Eval
    status: str = "started"
    results: _Results | None = None
    samples: list[_Sample] | None = None
    reductions: list[_Reduction] | None = None

    @property
    def reducer(self) -> str:
        """The first of the ways in which the task turns a sample's epochs into one score."""
        return str((self.eval.config.get("epochs_reducer") or ["mean"])[0])

    def asked(self, request: Request) -> Request:
        """The request with the clusters that the task declares, as in stderr(cluster=...)."""
        stated = self.results.scores if self.results else []
        found = (m.params.get("cluster") for entry in stated for m in entry.metrics.values())
        cluster = next((name for name in found if isinstance(name, str)), None)
        return replace(request, given={"cluster": cluster, **request.given}) if cluster else request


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


def _log(file: File, request: Request) -> Log:
    if file.kind == "zip":
        from nofluke.readers.archive import opened

        with opened(file) as archive:
            return from_archive(archive, request)
    log: Log = records.document(file.utf8, file.place, Log)
    return log


def from_archive(archive: Archive, request: Request) -> Log:
    """The header and summaries. Whole samples are read only for what the summaries lack."""
    finished = "header.json" in archive.names
    log: Log = archive.json("header.json" if finished else "_journal/start.json", Log)
    if "summaries.json" in archive.names:
        log.samples = archive.json("summaries.json", list[_Sample])
    if log.reducer != "mean" and "reductions.json" in archive.names:
        log.reductions = archive.json("reductions.json", list[_Reduction])
    request = log.asked(request)
    wanted = [name for role in request.given if role != "score" and (name := request.name(role))]
    if not log.samples or any(_is_thinned(sample, wanted) for sample in log.samples):
        names = [name for name in archive.names if re.fullmatch(r"samples/.*\.json", name)]
        log.samples = [archive.json(name, _Sample) for name in names]
    return log


def _is_thinned(sample: _Sample, names: Sequence[str]) -> bool:
    """Summaries shorten long metadata, and old ones have none."""
    if sample.metadata is None:
        return bool(names)
    values = (sample.metadata.get(n.removeprefix("metadata.").partition(".")[0]) for n in names)
    return any(isinstance(v, str) and (v.endswith("...") or v.startswith(_REMOVED)) for v in values)


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    """A table for each model. Of the attempts at one task in an eval set, the last counts."""
    found = [(file, _log(file, request)) for file in files]
    latest: dict[object, tuple[File, Log]] = {}
    for file, log in sorted(found, key=lambda pair: (pair[1].eval.created, pair[0].path.name)):
        retry = log.eval.task_id or file.place, log.eval.model
        if retry in latest and latest[retry][1].status == "success":
            retry = file.place, log.eval.model
        latest[retry] = file, log
    if retried := len(found) - len(latest):
        next(iter(latest.values()))[0].notes.append(
            f"Failed logs that were retried were skipped: {retried}."
        )
    runs: list[tuple[object, Table]] = []
    for file, log in latest.values():
        run = log.eval
        setup = repr((run.model, run.solver, run.model_args, run.model_generate_config))
        runs.append((setup, _table(file, log, log.asked(request))))
    return logs.by_model(runs, place)


def _table(file: File, log: Log, request: Request) -> Table:
    place, notes = file.place, [*file.notes]
    if log.status != "success":
        notes.append(f'The run in {place} did not finish: its status is "{log.status}".')
    samples = _samples(log, place)
    values = [_flat(sample) for sample in samples]
    stated = log.results.scores if log.results else []
    known = [*dict.fromkeys(name for own in values for name in own)]
    if not known:
        raise InputError(
            f"{place} has no scores: its task has no scorer, ran with --no-score, or errored on "
            "every sample. Score it with `inspect score`."
        )
    order = [entry.scorer or entry.name for entry in stated]
    known.sort(
        key=lambda name: next(
            (i for i, s in enumerate(order) if f"{name}.".startswith(f"{s}.")), len(order)
        )
    )
    wanted = request.name("score")
    keys = [name for name in known if wanted and name.startswith(wanted + ".")]
    score, more = logs.choose("score", None if keys else wanted, keys or known, place)
    raw = [
        None if sample.invalidation else own.get(score)
        for sample, own in zip(samples, values, strict=True)
    ]
    scores = np.array([_number(value) for value in raw])
    if odd := {
        str(v): 0
        for v, x in zip(raw, scores, strict=True)
        if isinstance(v, str | list | dict) and math.isnan(x)
    }:
        if np.isnan(scores).all():
            raise InputError(
                f"The scores in {place} are {listing(odd, 4)}, and only their task knows what "
                "those are worth. Choose another `score=`, or save them as numbers in a table."
            )
        notes.append(
            f"In {place}, {listing(odd, 4)} is no score, so it is unscored. Inspect counts it as 0."
        )
    own, reducer, label = {"item": "id", "repeat": "epoch", "task": "task"}, "mean", score
    if request.needs is None and (reduced := _reduced(log, score, samples, scores)):
        reducer, label = log.reducer, f"{score} ({log.reducer})"
        kept = [*{sample.id: row for row, sample in enumerate(samples)}.values()]
        samples, values = [samples[row] for row in kept], [values[row] for row in kept]
        scores = np.array([reduced[sample.id] for sample in samples])
        notes.append(
            f'Epochs are reduced by "{reducer}", as in the log. `metric="mean"` averages them.'
        )
    fields = request.fields(own, place)
    ids = [str(sample.id) for sample in samples]
    columns = {
        "id": records.column(
            "id", [f"{log.eval.task}/{i}" for i in ids] if "task" in fields else ids
        ),
        "epoch": pl.Series([sample.epoch for sample in samples], strict=False),
        "task": pl.Series([log.eval.task] * len(samples)),
        "target": pl.Series([_digest(sample.target) for sample in samples], dtype=pl.Int64),
        "input": pl.Series([_digest(sample.input) for sample in samples], dtype=pl.Int64),
    }
    label = label if label not in columns else f"{label} score"
    for role, name in fields.items():
        if role == "human" and name in known:
            cells: list[Any] = [_number(own.get(name)) for own in values]
        else:
            metadata = (sample.metadata for sample in samples)
            cells = records.field(metadata, name := name.removeprefix("metadata."), role, place)
            name = f"metadata.{name}"
        own[role], columns[name] = name, records.column(name, cells)
    form, checked = _check(log, score, reducer, ids, scores, place)
    return Table(
        frame=pl.DataFrame(columns | {label: pl.Series(scores, nan_to_null=True)}),
        origin=Origin(
            place=place,
            sources=(f"{place} ({form})",),
            notes=(*notes, *more, *checked),
            log=True,
            lower_is_better=False if "C" in raw or "I" in raw else None,
        ),
        at=lambda row: f"epoch {samples[row].epoch} of sample {samples[row].id}",
        name=log.eval.model,
        alias=tuple(re.sub(r"_[A-Za-z0-9]{22}$", "", name) for name in file.alias),
        columns=request.columns(own) | {"score": label},
        contents=() if request.name("item") else ("target", "input"),
    )


def _samples(log: Log, place: str) -> list[_Sample]:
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
            (key, 1): _Sample(key, input=None, target=None) for key in planned if key not in begun
        }
    return sorted(
        latest.values(), key=lambda s: (planned.get(s.id, -1), str(s.id).zfill(20), s.epoch)
    )


def _reduced(
    log: Log, score: str, samples: Sequence[_Sample], scores: Any
) -> dict[int | str, float]:
    """The log's own score for each id, unless that is a mean. An unscored epoch leaves it open."""
    for reduction in (log.reductions or ()) if log.reducer != "mean" else ():
        if reduction.reducer == log.reducer and f"{score}.".startswith(f"{reduction.scorer}."):
            key = score.removeprefix(f"{reduction.scorer}.")
            stated = {
                one.sample_id: one.value.get(key) if isinstance(one.value, dict) else one.value
                for one in reduction.samples
            }
            unknown = {samples[row].id for row in np.flatnonzero(np.isnan(scores)).tolist()}
            return {
                s.id: math.nan if s.id in unknown else _number(stated.get(s.id)) for s in samples
            }
    return {}


def _flat(sample: _Sample) -> dict[str, Any]:
    """Each scorer's value. A dict gives a score per key, such as "scorer.key"."""
    found: dict[str, Any] = {}
    for name, score in (sample.scores or ({"score": sample.score} if sample.score else {})).items():
        if isinstance(score.value, dict):
            found |= {f"{name}.{key}": value for key, value in score.value.items()}
        elif score.value == score.value and score.value is not None:
            found[name] = score.value
    return found


def _number(value: Any) -> float:
    """Inspect's default mapping, but with NaN where it would warn and count 0."""
    if isinstance(value, str):
        value = _MARKS.get(value, _WORDS.get(value.lower(), value))
    try:
        return float(value) if math.isfinite(float(value)) else math.nan
    except (TypeError, ValueError, OverflowError):
        return math.nan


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


def _check(
    log: Log, score: str, used: str, ids: Sequence[str], scores: Any, place: str
) -> tuple[str, list[str]]:
    """Compare the mean over items with the log's own. Returns the format's name and notes."""
    results = log.results or _Results()
    scorer, _, key = score.partition(".")
    claims = [
        (entry.reducer or "mean", metric.value)
        for entry in results.scores
        for name, metric in entry.metrics.items()
        if (
            name in ("accuracy", "mean")
            and entry.name in (score, key)
            and entry.scorer in ("", score, scorer)
        )
        or (key and name == key and entry.name == scorer)
    ]
    frame = pl.DataFrame({"id": ids, "score": pl.Series(scores, nan_to_null=True)})
    means = frame.group_by("id").mean()["score"]
    rows, total = len(ids if used == "mean" else log.samples or ()), results.total_samples
    cut = f"the file has {rows:,} of the run's {total:,} samples" * (total > rows)
    if not claims:
        own = [name for entry in results.scores if entry.name == scorer for name in entry.metrics]
        return "Inspect AI", [f"{place} is incomplete: {cut}."] * bool(cut) + [
            f"The log's own metrics ({listing(own, 3)}) are its task's, so the mean "
            f"of {score} was not checked against them."
        ] * bool(own)
    reducer, value = min(claims, key=lambda claim: claim[0] != used)
    if logs.agrees(means, value):
        matching = f", matching the stated {value:.4g}" if isinstance(value, int | float) else ""
        return f"Inspect AI{matching}", [f"{place} is incomplete: {cut}."] * bool(cut)
    reducer = log.reducer if reducer == "mean" else reducer
    why = "the task maps or averages its scores in its own way, or the file was edited"
    if reducer != used and len(means) < len(ids):
        why = f'the log reduces epochs by "{reducer}", and this is their mean'
    elif used != "mean" and means.has_nulls():
        why = "a sample with an unscored epoch is unscored here"
    return "Inspect AI", [logs.mismatch(f"{score} in {place}", means, value, cut or why)]
