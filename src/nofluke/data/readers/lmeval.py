"""One samples file of lm-evaluation-harness: a row per item and filter, with a field per metric."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from nofluke.data import cells
from nofluke.data.readers import logs, records
from nofluke.data.readers.files import File
from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.results.errors import InputError, listing, quote

_STANDARD = "doc_id doc target arguments resps filtered_resps filter metrics doc_hash prompt_hash target_hash"
# The harness's aggregations under our names, and the aggregation of each of its own metrics.
_LABELS = {"f1": "f1", "matthews_corrcoef": "mcc", "bleu": "bleu", "chrf": "chrf"}
_RATIOS = {"weighted_perplexity": "perplexity", "bits_per_byte": "bits_per_byte"}
_DEFAULTS = {"mcc": "matthews_corrcoef"} | dict.fromkeys(
    ("word_perplexity", "byte_perplexity"), "weighted_perplexity"
)


class Results(msgspec.Struct, rename={"sizes": "n-samples"}):
    """The parts of a results file that explain its samples."""

    results: dict[str, dict[str, Any]]
    group_subtasks: dict[str, list[str]] = {}
    configs: dict[str, dict[str, Any]] = {}
    higher_is_better: dict[str, dict[str, Any]] = {}
    sizes: dict[str, dict[str, Any]] = {}
    config: dict[str, Any] = {}
    model_name: str | None = None

    @property
    def model(self) -> str | None:
        arguments = self.config.get("model_args")
        if isinstance(arguments, str):
            arguments = dict(re.findall(r"(\w+)=([^,]*)", arguments))
        known = arguments if isinstance(arguments, dict) else {}
        name = str(self.model_name or known.get("pretrained") or known.get("model") or "")
        local = re.match(r"[/.~]|\w:", name)
        return (re.split(r"[/\\]", name.rstrip("/\\"))[-1] if local else name) or None

    def listed(self, task: str | None, what: str, key: str) -> dict[str, dict[str, Any]]:
        """A task's metrics or filters, by name, in the harness's order."""
        entries = self.configs.get(task or "", {}).get(what)
        entries = entries if isinstance(entries, list) else []
        return {str(entry.get(key)): entry for entry in entries if isinstance(entry, dict)}


class LacksScore(InputError):
    """The task does not have the score that was asked for. Other tasks of the run may."""


@dataclass(frozen=True)
class _Values:
    """A metric's field as columns for roles. `metric` is None for a plain mean."""

    columns: dict[str, pl.Series]
    metric: str | None = None


def read(
    file: File, task: str | None, candidates: Sequence[tuple[Path, Results]], request: Request
) -> tuple[Table, Path | None]:
    """The file's rows for one metric and filter, and which results file they belong to."""
    place = file.place
    results = candidates[0][1] if candidates else Results({})
    first = _first(file)
    configured = results.listed(task, "metric_list", "metric")
    score, notes = _score(first, configured, request, place)
    own = {"item": "doc_id", "filter": ""} | ({"task": "task"} if task else {})
    fields = request.fields(own, place)
    frame, raw = _scan(file, first, score, fields)
    names = [*results.listed(task, "filter_list", "name")]
    rows, chosen, more = _filter(frame, names, request.name("filter"), place)
    frame, raw = frame[rows], [raw[row] for row in rows.tolist()]

    def at(row: int) -> str:
        return f"record {rows[row] + 1:,}"

    aggregation = str(configured.get(score, {}).get("aggregation") or _DEFAULTS.get(score, score))
    values = _values(raw, score, aggregation, request, lambda row: f"{place}, {at(row)}")
    key, scores = f"{score},{chosen}", values.columns.get("score")
    claims = [(p, r, r.results[task or ""].get(key)) for p, r in candidates]
    plain = values.metric is None and scores is not None
    if len(claims) > 1:
        claims = [claim for claim in claims if plain and logs.agrees(scores, claim[2])]
    source, results, stated = claims[0] if claims else (None, Results({}), None)
    stated = stated if isinstance(stated, int | float) else None
    size = results.sizes.get(task or "", {})
    form = "lm-evaluation-harness"
    expected = size.get("effective")
    cut = (
        f"the file has {len(raw):,} of the run's {expected} items"
        if expected not in (None, len(raw))
        else ""
    )
    if plain and stated is not None and not logs.agrees(scores, stated):
        other = (
            "the file was edited"
            if aggregation in ("mean", score)
            else "the task has an aggregation of its own, and this is the mean"
        )
        notes.append(logs.mismatch(f"{score} on {task} in {place}", scores, stated, cut or other))
    elif cut:
        notes.append(f"{place} was cut or edited: {cut}.")
    elif plain and stated is not None:
        form += f", matching the stated {stated:.4g}"
    if results.config.get("limit") and size.get("original") != expected:
        notes.append(
            "The harness ran with --limit, which takes a task's first items and not a random sample."
        )
    if invalid := frame["invalid"].sum():
        notes.append(
            f"In {place}, the filter found no answer for {invalid:,} of {len(raw):,} items, which count as wrong."
        )
    columns = {role: column.name for role, column in values.columns.items()}
    columns |= {r: own[r] for r in ("item", "task") if r in own} | {
        r: f"doc.{n.removeprefix('doc.')}" for r, n in fields.items()
    }
    if "task" in fields and task:
        # Ids restart in every file, so they must name it once it is no longer the task.
        frame = frame.with_columns(doc_id=task + "/" + frame["doc_id"].cast(str))
    higher = results.higher_is_better.get(task or "", {}).get(score)
    higher = configured.get(score, {}).get("higher_is_better", higher)
    table = Table(
        frame=frame.with_columns(
            *values.columns.values(), *[pl.lit(task).alias("task")] * bool(task)
        ),
        origin=Origin(
            place=place,
            sources=(f"{place} ({form})",),
            notes=(*notes, *more),
            log=True,
            metric=values.metric,
            stated=None if values.metric is None else stated,
            lower_is_better=not higher if isinstance(higher, bool) else None,
        ),
        at=at,
        name=results.model,
        alias=file.alias,
        columns=request.columns(columns),
        contents=()
        if request.name("item")
        else tuple(c for c in ("doc_hash", "document") if c in frame),
    )
    return table, source


def _first(file: File) -> dict[str, Any]:
    for batch in records.batches(file, dict[str, Any]):
        if batch:
            first: dict[str, Any] = batch[0]
            return first
    raise InputError(f"{file.place} has no records.")


def _score(
    first: dict[str, Any], configured: dict[str, Any], request: Request, place: str
) -> tuple[str, list[str]]:
    own = [name for name in first if name not in _STANDARD.split()]
    listed = first.get("metrics") if isinstance(first.get("metrics"), list) else []
    known = [*dict.fromkeys(name for name in (*configured, *listed, *own) if name in own)]
    if known in ([], ["bypass"]):
        raise InputError(
            f"{place} has answers but no scores, as after --predict_only. Run the harness again "
            "without that."
        )
    if request.name("score") is None and len(request.needs or ()) > 1:
        ratio = "denominator" in (request.needs or ())
        pairs = [name for name in known if isinstance(first[name], list) or name == "perplexity"]
        known = [
            name for name in pairs if ratio == ("perplexity" in name or "bits" in name)
        ] or known
    try:
        return logs.choose("score", request.name("score"), known, place)
    except InputError as error:
        raise LacksScore(str(error)) from None


def _scan(
    file: File, first: dict[str, Any], score: str, fields: dict[str, str]
) -> tuple[pl.DataFrame, list[Any]]:
    """The few fields that matter from every record, and the values of the score."""
    hashed = "doc_hash" in first
    answers = first.get("filtered_resps")
    generated = isinstance(answers, list) and all(isinstance(a, str) for a in answers)
    wanted = [
        "filter",
        "doc_hash",
        "value",
        *["doc"] * (bool(fields) or not hashed),
        *["filtered_resps"] * generated,
    ]
    kind = msgspec.defstruct(
        "Row",
        [("doc_id", int | str), *((name, Any, None) for name in wanted)],
        rename={"value": score},
        gc=False,
    )
    found: dict[str, list[Any]] = {name: [] for name in ("doc_id", "filter", "value")}
    hashes: list[int] = []
    invalid: list[bool] = []
    docs: list[Any] = []
    paths = {name.removeprefix("doc.") for name in fields.values()}
    heads = paths | {path.partition(".")[0] for path in paths}
    for batch in records.batches(file, kind):
        for name, column in found.items():
            column += map(attrgetter(name), batch)
        if hashed:
            hashes += [hash(str(row.doc_hash)) for row in batch]
        else:
            hashes += [hash(repr(row.doc)) for row in batch]
        invalid += (
            [row.filtered_resps == ["[invalid]"] for row in batch]
            if generated
            else [False] * len(batch)
        )
        for row in batch if paths else ():
            doc = row.doc if isinstance(row.doc, dict) else {}
            # The first document is kept whole, so that a message can list its fields.
            docs.append({key: doc[key] for key in heads & doc.keys()} if docs else doc)
    columns = [
        records.column("doc_id", found["doc_id"]),
        records.column("filter", found["filter"]),
        pl.Series("doc_hash" if hashed else "document", hashes, pl.Int64),
        pl.Series("invalid", invalid),
    ]
    for role, name in fields.items():
        path = name.removeprefix("doc.")
        columns.append(records.column(f"doc.{path}", records.field(docs, path, role, file.place)))
    return pl.DataFrame({column.name: column for column in columns}), found["value"]


def _filter(
    frame: pl.DataFrame, names: Sequence[str], wanted: str | None, place: str
) -> tuple[Any, str, list[str]]:
    """The rows of one filter, its name and a note. Before 0.4.7, rows do not name their filter."""
    labels = frame["filter"].cast(str)
    if labels.has_nulls():
        turn = frame.select(pl.int_range(pl.len()).over("doc_id")).to_series()
        count = turn.n_unique()
        if len(frame) != count * frame["doc_id"].n_unique() or (names and len(names) < count):
            count, turn = 1, turn * 0  # Not filters, so the duplicates are reported as such.
        if len(names) < count or not names:
            names = ["none"] if count == 1 else [f"filter {i + 1}" for i in range(count)]
        labels = pl.Series(names)[turn]
    present = labels.unique(maintain_order=True).to_list()
    known = [*dict.fromkeys(name for name in (*names, *present) if name in present)]
    chosen, notes = logs.choose("filter", wanted, known, place)
    return (labels == chosen).arg_true().to_numpy(), chosen, notes


def _values(
    raw: list[Any], score: str, aggregation: str, request: Request, locate: cells.Locate
) -> _Values:
    """The columns for a metric's field, by its aggregation and its shape."""

    def numbers(name: str, column: Sequence[Any]) -> pl.Series:
        return pl.Series(
            name, cells.numbers(records.column(name, column), locate), nan_to_null=True
        )

    if not any(isinstance(value, list | dict) for value in raw):
        if aggregation == "perplexity":
            ones = numbers("items", [1] * len(raw))
            return _Values({"score": numbers(score, raw), "denominator": ones}, "perplexity")
        return _Values(
            {"score": numbers(score, raw)}, "median" if aggregation == "median" else None
        )
    lists = all(isinstance(value, list) for value in raw)
    if lists and all(type(entry) is bool for value in raw for entry in value):
        sums, sizes = numbers(score, [*map(sum, raw)]), numbers("instructions", [*map(len, raw)])
        return _Values({"score": sums, "denominator": sizes}, "ratio")
    if lists and all(len(value) == 2 for value in raw):
        left, right = zip(*raw, strict=True)
        if aggregation in _RATIOS:
            columns = {"score": numbers(score, left), "denominator": numbers("length", right)}
            return _Values(columns, _RATIOS[aggregation])
        if aggregation == "brier_score":
            return _Values({"score": numbers(score, [_brier(*value) for value in raw])})
        averaged = re.search(r"""average=["'](macro|micro|weighted)""", aggregation)
        metric = (
            f"f1_{averaged[1]}" if averaged and "f1" in aggregation else _LABELS.get(aggregation)
        )
        if metric or "prediction" in (request.needs or ()):
            outputs = [v[0] if isinstance(v, list) and len(v) == 1 else v for v in right]
            truth = records.column(f"{score} gold", left)
            return _Values({"prediction": records.column(score, outputs), "truth": truth}, metric)
    raise InputError(
        f"{locate(0)}: {quote(score)} holds {listing(raw[:1])}, which the task aggregates in a way "
        "that nofluke does not know. Choose another `score=`, or for pairs of gold and prediction, "
        "name the `metric=`."
    )


def _brier(gold: Any, probabilities: Any) -> Any:
    """The harness's Brier score is the mean of this sum over the classes."""
    try:
        return float(
            np.square(np.eye(len(probabilities))[gold] - np.array(probabilities, float)).sum()
        )
    except (TypeError, ValueError, IndexError):
        return str([gold, probabilities])
