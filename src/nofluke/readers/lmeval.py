"""One samples file of lm-evaluation-harness: a row per item and filter, with a field per metric."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.errors import InputError
from nofluke.readers import lmeval_metrics, logs, records
from nofluke.readers.files import File

_STANDARD = (
    "doc_id doc target arguments resps filtered_resps filter metrics doc_hash prompt_hash "
    "target_hash"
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

    def listed(self, task: str, what: str, key: str) -> dict[str, dict[str, Any]]:
        """A task's metrics or filters, by name, in the harness's order."""
        entries = self.configs.get(task, {}).get(what)
        entries = entries if isinstance(entries, list) else []
        return {str(entry.get(key)): entry for entry in entries if isinstance(entry, dict)}


class LacksScore(InputError):
    """The task does not have the score that was asked for. Other tasks of the run may."""


def read(
    file: File, task: str | None, candidates: Sequence[tuple[Path, Results]], request: Request
) -> tuple[Table, Path | None]:
    """The file's rows for one metric and filter, and which results file they belong to."""
    place, name, first = file.place, task or "", _first(file)
    results = candidates[0][1] if candidates else Results({})
    configured = results.listed(name, "metric_list", "metric")
    score, notes = _score(first, configured, request, place)
    own = {"item": "doc_id"} | ({"task": "task"} if task else {})
    fields = request.fields(own | {"filter": ""}, place)
    fields = {role: "doc." + field.removeprefix("doc.") for role, field in fields.items()}
    frame, raw = _scan(file, first, score, fields)
    filters = [*results.listed(name, "filter_list", "name")]
    rows, chosen, more = _filter(frame, filters, request.name("filter"), place)

    def at(row: int) -> str:
        return f"record {rows[row] + 1:,}"

    setting = configured.get(score, {})
    raw = raw if len(rows) == len(raw) else [raw[row] for row in rows.tolist()]
    found = lmeval_metrics.values(
        raw, score, setting.get("aggregation"), request, lambda row: f"{place}, {at(row)}"
    )
    frame = frame[rows].with_columns(*found.columns.values(), task=pl.lit(name))
    if "task" in fields and task:
        # Ids restart in every file, so they must name it once it is no longer the task.
        frame = frame.with_columns(doc_id=task + "/" + frame["doc_id"].cast(str))
    scores = found.columns.get("score") if found.metric is None else None
    claims = [(path, one, one.results[name].get(f"{score},{chosen}")) for path, one in candidates]
    if len(claims) > 1:  # Renamed files of several runs, which only the score tells apart.
        claims = [claim for claim in claims if scores is not None and logs.agrees(scores, claim[2])]
    source, results, stated = claims[0] if claims else (None, Results({}), None)
    stated = stated if isinstance(stated, int | float) and math.isfinite(stated) else None
    form, checks = _check(frame, scores, stated, results, name, place)
    higher = setting.get("higher_is_better", results.higher_is_better.get(name, {}).get(score))
    origin = Origin(
        place=place,
        sources=(f"{place} ({form})",),
        notes=(*notes, *more, *checks),
        log=True,
        metric=found.metric,
        stated=stated if found.metric else None,
        lower_is_better=not higher if isinstance(higher, bool) else None,
    )
    measured = {role: column.name for role, column in found.columns.items()}
    hashes = [column for column in ("doc_hash", "document") if column in frame]
    table = Table(
        frame=frame,
        origin=origin,
        at=at,
        name=results.model,
        alias=file.alias,
        columns=request.columns(own | fields) | measured,
        contents=() if request.name("item") else tuple(hashes),
    )
    return table, source


def _check(
    frame: pl.DataFrame,
    scores: pl.Series | None,
    stated: float | None,
    results: Results,
    task: str,
    place: str,
) -> tuple[str, list[str]]:
    """Compare the rows with what the results file says. Returns the format's name and notes."""
    form, notes, size = "lm-evaluation-harness", [], results.sizes.get(task, {})
    expected = size.get("effective", len(frame))
    cut = f"the file has {len(frame):,} of the run's {expected} items" * (expected != len(frame))
    if scores is not None and stated is not None and not logs.agrees(scores, stated):
        why = cut or "the task has an aggregation other than the mean, or the file was edited"
        notes.append(logs.mismatch(f"{scores.name} in {place}", scores, stated, why))
    elif cut:
        notes.append(f"{place} was cut or edited: {cut}.")
    elif scores is not None and stated is not None:
        form += f", matching the stated {stated:.4g}"
    if results.config.get("limit") and size.get("original") != expected:
        notes.append("The run had a limit, which takes a task's first items, not a random sample.")
    if invalid := frame["invalid"].sum():
        notes.append(
            f"The filter found no answer for {invalid:,} of {len(frame):,} items in {place}. They "
            "count as wrong."
        )
    return form, notes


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
    listed = first["metrics"] if isinstance(first.get("metrics"), list) else []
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
    invalid = bytearray()
    docs: list[Any] = []
    paths = {name.removeprefix("doc.") for name in fields.values()}
    heads = paths | {path.partition(".")[0] for path in paths}
    for batch in records.batches(file, kind):
        for name, column in found.items():
            column += map(attrgetter(name), batch)
        contents = map(attrgetter("doc_hash" if hashed else "doc"), batch)
        hashes += map(hash, map(str, contents))
        failed = (row.filtered_resps == ["[invalid]"] for row in batch)
        invalid += bytes(failed) if generated else bytes(len(batch))
        for row in batch if paths else ():
            doc = row.doc if isinstance(row.doc, dict) else {}
            # The first document is kept whole, so that a message can list its fields.
            docs.append({key: doc[key] for key in heads & doc.keys()} if docs else doc)
    columns = [
        records.column("doc_id", found["doc_id"]),
        _labels(found["filter"]),
        pl.Series("doc_hash" if hashed else "document", hashes, pl.Int64),
        pl.Series("invalid", np.frombuffer(invalid, dtype=bool)),
    ]
    for role, name in fields.items():
        path = name.removeprefix("doc.")
        columns.append(records.column(f"doc.{path}", records.field(docs, path, role, file.place)))
    return pl.DataFrame({column.name: column for column in columns}), found["value"]


def _labels(filters: list[Any]) -> pl.Series:
    """The column of filters, which is most often one name throughout."""
    if filters.count(filters[0]) < len(filters):
        return records.column("filter", filters)
    return records.column("filter", filters[:1]).new_from_index(0, len(filters))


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
