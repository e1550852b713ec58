"""One samples file of lm-evaluation-harness: a row per item and filter, with a field per metric."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
import polars as pl
from msgspec import UNSET

from nofluke.errors import InputError, quote
from nofluke.readers import lmeval_metrics, logs, records
from nofluke.readers.files import File
from nofluke.readers.lmeval_results import Results, is_blank
from nofluke.results.records import Note
from nofluke.tables.origin import Origin
from nofluke.tables.request import Request
from nofluke.tables.table import Table

_STANDARD = (
    "doc_id doc target arguments resps filtered_resps filter metrics doc_hash prompt_hash "
    "target_hash"
)


class LacksScore(InputError):
    """The task does not have the score that was asked for. Other tasks of the run may."""


def read(
    file: File,
    task: str | None,
    results: Results,
    request: Request,
    headline: tuple[str, str] | None = None,
) -> Table:
    """The file's rows for one metric and filter. `headline` is that of the task's group."""
    place, name = file.place, task or ""
    opening = _opening(file)
    score, notes = _score(file, opening, results, name, request, headline and headline[0])
    own = {"item": "doc_id"} | ({"task": "task"} if task else {})
    fields = request.fields(own | {"filter": ""}, place)
    fields = {role: "doc." + field.removeprefix("doc.") for role, field in fields.items()}
    frame, raw = _scan(file, opening[0], score, fields)
    filters = [*results.listed(name, "filter_list", "name")]
    labels = _filters(frame, filters)
    present = labels.unique(maintain_order=True).to_list()
    known = dict.fromkeys(n for n in (*(headline or ())[1:], *filters, *present) if n in present)
    chosen, more = logs.choose("filter", request.name("filter"), [*known], place)
    rows = (labels == chosen).arg_true().to_numpy()
    raw = raw if len(rows) == len(raw) else [raw[row] for row in rows.tolist()]
    setting = results.listed(name, "metric_list", "metric").get(score, {})
    stated, size = results.stated(name).get((score, chosen)), results.sizes.get(name, {})
    check = logs.Check(
        "lm-evaluation-harness", place, score, stated, len(rows), size.get("effective", 0)
    )
    if not (applies := lmeval_metrics.applies(raw, score, stated)).all():
        if not applies.any():
            raise LacksScore(f"No item in {place} has {quote(score)}. Choose another `score=`.")
        rows, raw = rows[applies], [raw[row] for row in np.flatnonzero(applies).tolist()]
        more += [
            Note("logs.some_items", score=score, count=len(rows), rows=check.rows, place=place)
        ]

    def at(row: int) -> str:
        return f"record {rows[row] + 1:,}"

    found = lmeval_metrics.values(
        raw, score, setting.get("aggregation"), request, lambda row: f"{place}, {at(row)}"
    )
    frame = frame[rows].with_columns(
        *found.columns.values(), task=pl.lit(name), filter=pl.lit(chosen)
    )
    if "task" in fields and task:
        # Ids restart in every file, so they must name it once it is no longer the task.
        frame = frame.with_columns(doc_id=task + "/" + frame["doc_id"].cast(str))
    plain = found.metric is None and "score" in found.columns
    check.own = found.own
    source, checks = check.against(frame[score].mean() if plain else None, request)
    if results.config.get("limit") and size.get("original") != size.get("effective", check.rows):
        checks.append(Note("logs.limit"))
    if invalid := frame["invalid"].sum():
        checks.append(Note("logs.no_answer", place=place, count=invalid, rows=len(frame)))
    higher = setting.get("higher_is_better", results.higher_is_better.get(name, {}).get(score))
    origin = Origin(
        place=place,
        sources=(source,),
        notes=(*notes, *more, *checks),
        log=True,
        metric=found.metric,
        stated=stated if found.metric else None,
        lower_is_better=not higher if isinstance(higher, bool) else None,
    )
    measured = {role: column.name for role, column in found.columns.items()}
    hashes = [column for column in ("doc_hash", "document") if column in frame]
    return Table(
        frame=frame,
        origin=origin,
        at=at,
        name=results.model,
        alias=file.alias,
        columns=request.columns(own | fields) | measured,
        contents=() if request.name("item") else tuple(hashes),
    )


def _opening(file: File) -> list[dict[str, Any]]:
    for batch in records.batches(file, dict[str, Any]):
        if batch:
            return batch
    raise InputError(f"{file.place} has no records.")


def _score(
    file: File,
    opening: Sequence[dict[str, Any]],
    results: Results,
    task: str,
    request: Request,
    headline: str | None,
) -> tuple[str, list[Note]]:
    """The metric to read. A record need not have all of its task's."""
    first, stated = opening[0], [metric for metric, _ in results.stated(task)]
    listed = first["metrics"] if isinstance(first.get("metrics"), list) else []
    own = {k: v for record in opening for k, v in record.items() if not is_blank(k, v)}
    own = {name: value for name, value in own.items() if name not in _STANDARD.split()}
    order = (headline, *results.listed(task, "metric_list", "metric"), *listed, *own, *stated)
    known = [*dict.fromkeys(name for name in order if name and (name in own or name in stated))]
    if not own or known == ["bypass"]:
        raise InputError(
            f"{file.place} has answers but no scores, as after --predict_only. Run the harness "
            "again without that."
        )
    wanted = request.name("score")
    if wanted is None and len(request.needs or ()) > 1:
        ratio = "denominator" in (request.needs or ())
        pairs = [name for name in known if isinstance(own.get(name), list) or name == "perplexity"]
        fitting = [name for name in pairs if ratio == ("perplexity" in name or "bits" in name)]
        known = sorted(fitting or known, key=lambda name: name != request.metric)
    elif headline and headline not in known:
        wanted = wanted or headline
    try:
        return logs.choose("score", wanted, known, file.place)
    except InputError as error:
        # Without a results file, a metric may first appear far into the samples.
        if wanted and not stated and wanted in _all_metrics(file):
            return wanted, []
        raise LacksScore(error.message) from None


def _all_metrics(file: File) -> set[str]:
    kind = msgspec.defstruct("Row", [("metrics", tuple[str, ...], ())], gc=False)
    return {name for batch in records.batches(file, kind) for row in batch for name in row.metrics}


def _scan(
    file: File, first: dict[str, Any], score: str, fields: Mapping[str, str]
) -> tuple[pl.DataFrame, list[Any]]:
    """The few fields that matter from every record, and the values of the score."""
    content = "doc_hash" if "doc_hash" in first else "doc"
    answers = first.get("filtered_resps")
    generated = isinstance(answers, list) and all(isinstance(a, str) for a in answers)
    wanted = {"filter", content, "doc" if fields else content}
    wanted |= {"filtered_resps"} if generated else set()
    members = [("doc_id", int | str), ("value", Any, UNSET), *((n, Any, None) for n in wanted)]
    kind = msgspec.defstruct("Row", members, rename={"value": score}, gc=False)  # type: ignore[arg-type]
    found: dict[str, list[Any]] = {name: [] for name in ("doc_id", "filter", "value")}
    hashes: list[int] = []
    invalid = bytearray()
    docs: list[Any] = []
    paths = {name.removeprefix("doc.") for name in fields.values()}
    heads = paths | {path.partition(".")[0] for path in paths}
    for batch in records.batches(file, kind):
        for name, column in found.items():
            column += map(attrgetter(name), batch)
        hashes += map(hash, map(str, map(attrgetter(content), batch)))
        failed = (row.filtered_resps == ["[invalid]"] for row in batch)
        invalid += bytes(failed) if generated else bytes(len(batch))
        for row in batch if paths else ():
            doc = row.doc if isinstance(row.doc, dict) else {}
            # The first document is kept whole, so that a message can list its fields.
            docs.append({key: doc[key] for key in heads & doc.keys()} if docs else doc)
    columns = [
        records.column("doc_id", found["doc_id"]),
        records.column("filter", found["filter"]),
        pl.Series("document" if content == "doc" else content, hashes, pl.Int64),
        pl.Series("invalid", np.frombuffer(invalid, dtype=bool)),
    ]
    for role, name in fields.items():
        path = name.removeprefix("doc.")
        columns.append(records.column(name, records.field(docs, path, role, file.place)))
    return pl.DataFrame({column.name: column for column in columns}), found["value"]


def _filters(frame: pl.DataFrame, names: Sequence[str]) -> pl.Series:
    """Each row's filter. Before 0.4.7 rows do not name it, but come in a block for each."""
    if not frame["filter"].has_nulls():
        return frame["filter"].cast(str)
    turn = frame.select(pl.int_range(pl.len()).over("doc_id")).to_series()
    count = turn.n_unique()
    if len(frame) != count * frame["doc_id"].n_unique() or (names and len(names) < count):
        count, turn = 1, turn * 0  # Not filters, so the duplicates are reported as such.
    if not names:
        names = ["none"] if count == 1 else [f"filter {i + 1}" for i in range(count)]
    return pl.Series(names)[turn]
