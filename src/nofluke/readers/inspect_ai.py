"""Inspect AI: a row for each sample and epoch, under one score."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from nofluke.errors import InputError, listing
from nofluke.readers import archive, inspect_log, logs, records, runs
from nofluke.readers.files import File
from nofluke.readers.inspect_log import COSTS, MARKS, Figure, Log, Sample, number
from nofluke.readers.logs import Run
from nofluke.results.records import Note
from nofluke.tables import direction, roles
from nofluke.tables.request import Request
from nofluke.tables.table import Table

_OWN = {"item": "id", "repeat": "epoch", "task": "task"}
_SPREAD = re.compile(r"(\w+_)?(std|stderr)|var|ci(_\w+)?")
_PERPLEXITIES = ("perplexity_per_token", "perplexity_per_seq")


@dataclass(frozen=True)
class _Score:
    """The score that is read, and the log's figure for it, which may be a blank.

    Attributes:
        keys: The scores that the figure may be of instead, if the task's own metric reads a dict.
    """

    name: str
    figure: Figure
    reducer: str
    is_cost: bool = False
    keys: Sequence[str] = ()


def detect(file: File, request: Request) -> bool:
    if file.kind == "zip":
        with archive.opened(file) as members:
            return bool(members.names.keys() & {"header.json", "_journal/start.json"})
    if re.match(rb'\W*version"\s*:\s*\d+,\s*"status"\s*:\s*"\w+",\s*"eval"', file.start):
        return True
    # A log whose keys were put in another order.
    first = file.json[0] if re.search(rb'"eval"\s*:', file.start) else None
    return isinstance(first, dict) and {"eval", "status", "plan"} <= first.keys()


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    """A table for each model. Of the attempts at one task in an eval set, the last counts."""
    fields = request.fields(_OWN, place).values()
    costs = roles.find(request.name("score") or "", COSTS) is not None
    found = [(file, inspect_log.load(file, fields, costs=costs)) for file in files]
    found.sort(key=lambda pair: (pair[1].eval.created, pair[0].path.name))
    attempts = runs.grouped(found, lambda p: (p[1].eval.task_id or p[0].place, p[1].eval.model))
    earlier = (attempt for own in attempts for attempt in own[:-1])
    retried = [file.path for file, log in earlier if log.status != "success" or log.invalidated]
    notes = [Note("logs.retried", files=tuple(path.name for path in retried))] if retried else []
    suite = len({log.eval.task for _, log in found}) > 1
    tables = [_table(file, log, request, suite) for file, log in found if file.path not in retried]
    return runs.models([logs.amended(table, *notes) for table in tables], request, place)


def _table(file: File, log: Log, request: Request, suite: bool) -> Table:
    """One log. In a `suite` of several tasks, the names of their groups must be kept apart."""
    if cluster := log.parameter("cluster"):
        request = replace(request, given={"cluster": cluster, **request.given})
    run = Run("Inspect AI", file, request, _OWN)
    samples = _samples(run, log)
    score = _choose(run, log, samples)
    name, figure = score.name, score.figure
    group = figure.params.get("group_key")
    if figure.is_of_one_group:
        samples, figure = _of_group(samples, figure, log)
    epochs = _epochs(run, samples, name)
    reduced = log.reduced(name, score.reducer) if request.needs is None else {}
    if reduced:
        run.notes.append(Note("logs.reduced", reducer=score.reducer))
        samples = [own[-1] for own in epochs]
        values, voids = zip(*(_reduced(own, name, reduced) for own in epochs), strict=True)
    else:
        samples = [sample for own in epochs for sample in own]
        values, voids = zip(*(_counted(sample, name) for sample in samples), strict=True)
    _add_items(run, samples, log.eval.task)
    if group:
        groups = records.field((sample.metadata for sample in samples), group, "task", run.place)
        run.columns["task"] = (f"{log.eval.task}/" if suite else "") + pl.Series(map(str, groups))

    declared = _direction_and_range(score, samples, values)
    by_group = figure.params.get("all") == "groups"
    if by_group and request.columns(run.roles).get("task") == "task":
        tasks = run.columns["task"].unique().sort()
        declared["task_weights"] = dict.fromkeys(tasks, len(epochs) / len(tasks))
    if figure.function in _PERPLEXITIES and request.metric in (None, "perplexity"):
        values, tokens = zip(*(_likelihood(sample, score) for sample in samples), strict=True)
        run.add("denominator", "tokens", tokens)
        declared |= {"metric": "perplexity", "stated": figure.value}
    elif figure.entry and (request.needs is None or score.reducer == "mean"):
        run.check(
            name,
            figure.value,
            _mean(run, values, by_task=by_group),
            own=None if figure.is_mean else figure.function,
            keys=score.keys,
            reducer=None if reduced or score.reducer == "mean" else score.reducer,
        )
    elif log.figures() and not (figure.entry or score.is_cost):
        run.notes.append(Note("logs.unchecked", place=run.place, score=name))
    if counts := Counter(filter(None, voids)):
        run.notes.append(Note("logs.void", place=run.place, counts=dict(counts)))
    scored = [math.nan if void else value for value, void in zip(values, voids, strict=True)]
    run.add("score", f"{name} ({score.reducer})" if reduced else name, scored)
    table = run.table(log.eval.model, log.setup(file), **declared)
    return replace(table, alias=tuple(re.sub(r"_[A-Za-z0-9]{22}$", "", n) for n in table.alias))


def _samples(run: Run, log: Log) -> list[Sample]:
    """The samples in the data set's order. Those that a stopped run never reached are unscored."""
    if not log.samples:
        raise InputError(
            f'{run.place} holds no samples; its status is "{log.status}". Run the task to its end, '
            "and without --no-log-samples."
        )
    latest = {(sample.id, sample.epoch): sample for sample in log.samples}
    planned = {key: rank for rank, key in enumerate(log.eval.dataset.sample_ids or ())}
    if log.status != "success":
        run.notes.append(Note("logs.unfinished", place=run.place, status=log.status))
        missed = planned.keys() - {key for key, _ in latest}
        latest |= {(key, 1): Sample(key, input=None, target=None) for key in missed}
    run.count(len(log.samples), log.results.total_samples if log.results else 0)
    return sorted(latest.values(), key=lambda s: (planned.get(s.id, -1), f"{s.id:0>20}", s.epoch))


def _choose(run: Run, log: Log, samples: Sequence[Sample]) -> _Score:
    """The score that the user named, or else the log's headline. Samples get their `values`."""
    figures = [figure for figure in log.figures() if not _SPREAD.fullmatch(figure.function)]
    for sample in samples:
        sample.values = _by_name(sample, figures)
    wanted = run.request.name("score")
    present = [*dict.fromkeys(name for sample in samples for name in sample.values)]
    costs = [n for n in COSTS if n not in present and any(s.cost(n) is not None for s in samples)]
    if not present and not (wanted and roles.find(wanted, costs)):
        raise InputError(
            f"{run.place} has no scores: its task has no scorer, ran with --no-score, or errored "
            "on every sample. Score it with `inspect score`."
        )

    def keys(scorer: str) -> list[str]:
        return [name for name in present if name.startswith(f"{scorer}.") and scorer not in present]

    def mean(name: str) -> Any:
        return pl.Series([number(sample.values.get(name)) for sample in samples]).drop_nans().mean()

    # A scorer that failed on every sample is still the log's first.
    stated: dict[str, Figure] = {}
    for figure in figures:
        # Where a metric of the task's own reads a dict, only its figure tells which key.
        whole = figure.score(present)
        own = keys(whole)
        fitting = [key for key in own if logs.agrees(mean(key), figure.value)]
        if fitting or not own or wanted in (None, whole):
            stated.setdefault([*fitting, *own, whole][0], figure)
    known = [*dict.fromkeys([*stated, *present])]
    if own := keys(wanted or ""):
        wanted, known = None, [name for name in known if name in own]
    name, notes = logs.choose("score", wanted, known, run.place, costs)
    run.notes += notes
    if name in costs:
        for sample in samples:
            sample.values[name] = sample.cost(name)
        return _Score(name, Figure(), "mean", is_cost=True)
    if name not in stated:
        return _Score(name, Figure(), log.reducers[0])
    figure = stated[name]
    others = [key for key in keys(figure.score(present)) if mean(key) is not None]
    return _Score(name, figure, figure.entry.reducer or log.reducers[0], keys=others)


def _by_name(sample: Sample, figures: Sequence[Figure]) -> dict[str, Any]:
    """Each scorer's value. A dict gives one per key, as "scorer.key", and so do categories."""
    found: dict[str, Any] = {}
    for name, score in sample.scored.items():
        if isinstance(score.value, dict):
            found |= {f"{name}.{key}": value for key, value in score.value.items()}
        elif score.value == score.value and score.value is not None:
            found[name] = score.value
    for figure in figures:
        params, whole = figure.params, figure.score()
        if figure.function == "frequency" and whole in found:
            found[f"{whole}.{figure.name}"] = str(found[whole]) == figure.name
        elif params.get("on_missing") == "zero" and isinstance(sample.scorer(whole).value, dict):
            key = f"{whole}.{params.get('key')}"
            found[key] = 0 if found.get(key) is None else found[key]
    return found


def _of_group(samples: list[Sample], figure: Figure, log: Log) -> tuple[list[Sample], Figure]:
    """The one group of `grouped()` that the task names as its headline. Else all, and no figure."""
    key, template = figure.params["group_key"], figure.params.get("name_template", "{group_name}")
    labels = (
        str(template).replace("{group_name}", str((s.metadata or {}).get(key))) for s in samples
    )
    own = [sample for sample, label in zip(samples, labels, strict=True) if label == figure.label]
    is_headline = figure.label == (log.eval.headline_metric or {}).get("metric")
    return (own, figure) if own and is_headline else (samples, Figure())


def _epochs(run: Run, samples: Sequence[Sample], score: str) -> list[list[Sample]]:
    """Each id's epochs. As in Inspect, one that is excluded has not run, unless all are."""

    def counts(sample: Sample) -> bool:
        own = sample.scorer(score)
        return bool(own.reason != "excluded" or own.value == own.value)

    values = [value for sample in samples if (value := sample.values.get(score)) is not None]
    if any(value == value for value in values) and all(math.isnan(number(v)) for v in values):
        raise InputError(
            f"The scores in {run.place} are {listing(dict.fromkeys(map(str, values)), 4)}, and "
            "only their task knows what those are worth. Choose another `score=`, or save them as "
            "numbers in a table."
        )
    if excluded := sum(not counts(sample) for sample in samples):
        run.notes.append(Note("logs.excluded", place=run.place, count=excluded))
    return [[*filter(counts, own)] or own for own in runs.grouped(samples, lambda s: s.id)]


def _counted(sample: Sample, score: str) -> tuple[float, str | None]:
    """An epoch's value as Inspect counts it, and why that is no score, if so."""
    value = sample.values.get(score)
    if value is None or value != value:
        return math.nan, None
    if sample.invalidation:
        return number(value), "invalidated"
    # Before 0.3.245 a judge's reply without a grade counted as incorrect, and only this shows.
    if str(sample.scorer(score).explanation).startswith("Grade not found in model"):
        return number(value), "ungraded"
    return (0, "unknown") if math.isnan(number(value)) else (number(value), None)


def _reduced(
    epochs: Sequence[Sample], score: str, reduced: dict[Any, float]
) -> tuple[float, str | None]:
    """The same for an id, as the log reduced its epochs. An unscored one leaves the score open."""
    value = reduced.get(epochs[0].id, math.nan)
    gaps = any(void or math.isnan(own) for own, void in (_counted(s, score) for s in epochs))
    return value, "epoch" if gaps and not math.isnan(value) else None


def _likelihood(sample: Sample, score: _Score) -> tuple[float, float]:
    """A sample's terms in a perplexity, in which each token or each sample counts once."""
    own = sample.scorer(score.name).metadata or {}
    total, tokens = number(own.get("sum_log_probs")), max(1, number(own.get("num_tokens")))
    return (total, tokens) if score.figure.function == _PERPLEXITIES[0] else (total / tokens, 1)


def _mean(run: Run, values: Sequence[float], *, by_task: bool) -> Any:
    """The mean as Inspect takes it: of epochs, then of ids, and perhaps then of groups."""
    frame = pl.DataFrame({name: run.columns[name] for name in ("task", "id")})
    frame = frame.with_columns(value=pl.Series(values, dtype=pl.Float64)).drop_nans()
    means = frame.group_by("task", "id").mean().drop("id")
    return (means.group_by("task").mean() if by_task else means)["value"].mean()


def _direction_and_range(
    score: _Score, samples: Sequence[Sample], values: Sequence[float]
) -> dict[str, Any]:
    if score.is_cost:
        return {"lower_is_better": True, "bounds": (0, math.inf)}
    if score.figure.function in _PERPLEXITIES:
        return {"lower_is_better": True}
    found: dict[str, Any] = {}
    marked = {str(sample.values.get(score.name)) for sample in samples} <= {*MARKS, "None"}
    # Marks and an accuracy are better when higher, unless the scorer is named for a harm.
    if (marked or score.figure.function == "accuracy") and not direction.lower_is_better(
        score.name
    ):
        found["lower_is_better"] = False
    # A reducer of the task's own may leave the range of the marks.
    if marked and not any(value < 0 or value > 1 for value in values):
        found["bounds"] = (0, 1)
    return found


def _add_items(run: Run, samples: Sequence[Sample], task: str) -> None:
    run.at = lambda row: f"epoch {samples[row].epoch} of sample {samples[row].id}"
    run.add("item", "id", [str(sample.id) for sample in samples])
    run.add("repeat", "epoch", [sample.epoch for sample in samples])
    run.add("task", "task", [task] * len(samples))
    run.hashes["target"] = [_digest(sample.answer) for sample in samples]
    run.hashes["input"] = [_digest(sample.input) for sample in samples]
    if any(run.fields.get("human") in sample.values for sample in samples):  # People as a scorer.
        name = run.fields.pop("human")
        run.add("human", name, [number(sample.values.get(name)) for sample in samples])
    run.add_fields((sample.metadata for sample in samples), "metadata.")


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
