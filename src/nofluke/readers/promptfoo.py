"""promptfoo's JSON output. A provider with a prompt is a model, and a test is an item."""

from __future__ import annotations

import hashlib
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from nofluke.errors import InputError
from nofluke.readers import logs, records, runs
from nofluke.readers.files import File
from nofluke.results.records import Note
from nofluke.tables import cells
from nofluke.tables.origin import Origin
from nofluke.tables.request import Request
from nofluke.tables.settings import Setup
from nofluke.tables.table import Table

# The failure reason of a test that could not be run, as opposed to one that failed an assertion.
_ERROR = 2
# The variables that promptfoo adds, which differ from run to run.
_RUNTIME = ("__evalId", "__evalStepId", "__repeatIndex", "sessionId")
_COSTS = ("latencyMs", "cost")


class _Named(msgspec.Struct):
    id: str | None = None
    label: str | None = None
    config: Any = None


class _Grade(msgspec.Struct, rename="camel"):
    assertion: dict[str, Any] | None = None
    metadata: dict[str, Any] | None = None
    component_results: list[_Grade | None] | None = None

    def failures(self) -> Iterator[Any]:
        """The metric, or None, of each assertion whose judge failed, and of its sets."""
        own = self.metadata or {}
        found = [name for part in self.component_results or () if part for name in part.failures()]
        if found or own.get("graderError"):
            yield from (*found, (own.get("assertionSet") or self.assertion or {}).get("metric"))


class _Test(msgspec.Struct, rename={"assertions": "assert"}):
    description: Any = None
    vars: dict[str, Any] | None = None
    assertions: list[dict[str, Any]] | None = None
    metadata: dict[str, Any] | None = None


class Row(msgspec.Struct, rename="camel"):
    success: bool
    provider: _Named = msgspec.field(default_factory=_Named)
    prompt: _Named = msgspec.field(default_factory=_Named)
    prompt_idx: int | None = None
    test_idx: int = 0
    score: float | None = None
    named_scores: dict[str, Any] | None = None
    latency_ms: float | None = None
    cost: float | None = None
    vars: dict[str, Any] | None = None
    test_case: _Test = msgspec.field(default_factory=_Test)
    failure_reason: int | None = None
    error: Any = None
    grading_result: _Grade | None = None
    metadata: dict[str, Any] | None = None

    def asserts(self, metric: str) -> bool:
        return any(check.get("metric") == metric for check in self.test_case.assertions or ())

    def is_ungraded(self, score: str) -> bool:
        """Whether the score rests on a judge that failed, which promptfoo counts as a 0."""
        failed = [*_Grade(None, self.metadata, [self.grading_result]).failures()]
        return bool(failed) if score in ("success", "score") else score in failed

    @property
    def errored(self) -> bool:
        """Before there were failure reasons, an error was a failure that was never graded."""
        if self.failure_reason:
            return self.failure_reason == _ERROR
        return bool(self.error) and not self.success and self.grading_result is None


class _Prompt(msgspec.Struct):
    metrics: dict[str, Any] = {}


class _Summary(msgspec.Struct):
    results: list[Row]
    prompts: list[_Prompt] = []


def detect(file: File, request: Request) -> bool:
    likely = re.search(rb'"(results|promptIdx|testIdx|gradingResult)"\s*:', file.start)
    return bool(likely) and _is_output(file.json[0])


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    tables = [table for file in files for table in _read(file.json, file, request)]
    return runs.models(tables, request, place)


def _is_output(value: Any) -> bool:
    """Whether a JSON value is promptfoo's whole output, or one row of its JSON Lines."""
    if not isinstance(value, dict):
        return False
    inner = value["results"] if isinstance(value.get("results"), dict) else value
    whole = isinstance(inner.get("results"), list) and {"version", "stats"} <= inner.keys()
    return whole or {"promptIdx", "testIdx", "success"} <= value.keys()


def _read(values: Sequence[Any], file: File, request: Request) -> list[Table]:
    top = values[0] if "results" in values[0] else {"results": values}
    try:
        summary = msgspec.convert(
            top["results"] if isinstance(top["results"], dict) else top, _Summary
        )
    except msgspec.ValidationError as error:
        raise InputError(
            f"{file.place} is not promptfoo output as nofluke knows it: {error}."
        ) from None
    if not summary.results:
        raise InputError(f"{file.place} holds no test results. Run promptfoo again.")
    systems: dict[tuple[int, str, str], list[Row]] = {}
    for row in sorted(summary.results, key=lambda row: (row.prompt_idx or 0, row.test_idx)):
        provider = row.provider.label or row.provider.id or "provider"
        # A test can bring a provider of its own, so the column of the results table decides.
        key = (row.prompt_idx or 0, provider, row.prompt.label or "")
        key = next((k for k in [*systems][-1:] if k[0] == row.prompt_idx), key)
        systems.setdefault(key, []).append(row)
    named = [*dict.fromkeys(name for row in summary.results for name in row.named_scores or ())]
    known = ["success", "score", *named, *_COSTS]
    score, _ = logs.choose("score", request.name("score") or "success", known, file.place)
    # A named score belongs only to the tests that have an assertion of that name.
    scored = (row for row in summary.results if score in (row.named_scores or ()))
    tests = {_identity(row) for row in scored}
    providers = Counter(provider for _, provider, _ in systems)
    pairs = Counter((provider, prompt) for _, provider, prompt in systems)
    tables = []
    for number, ((column, provider, prompt), rows) in enumerate(systems.items()):
        labelled = providers[provider] > 1 and re.fullmatch(r"[^\n{]{1,40}", prompt)
        name = f"{provider} ({prompt})" if labelled else provider
        stated = summary.prompts[column].metrics if 0 <= column < len(summary.prompts) else {}
        table = _table(rows, name, score, tests, stated, file, request)
        # Two columns are two models, even if the file does not show how they differ.
        twin = number + 1 if pairs[provider, prompt] > 1 else None
        model = {"prompt": prompt, "config": rows[0].provider.config, "column": twin}
        tables.append(replace(table, setup=Setup.of(model, {}, None)))
    return tables


def _table(
    rows: Sequence[Row],
    name: str,
    score: str,
    tests: Collection[str],
    stated: dict[str, Any],
    file: File,
    request: Request,
) -> Table:
    place = file.place
    counts = [stated.get(f"test{outcome}Count") for outcome in ("Pass", "Fail", "Error")]
    total = sum(filter(logs.is_figure, counts))
    share = counts[0] / total if total and logs.is_figure(counts[0]) else None
    check = logs.Check("promptfoo", place, f"the passes of {name}", share, len(rows), int(total))
    notes = check.against(sum(row.success for row in rows) / len(rows), request)[1]
    asserted = [row for row in rows if not tests or _identity(row) in tests or row.asserts(score)]
    if 0 < len(asserted) < len(rows):
        notes.append(Note("logs.asserted", score=score))
        rows = asserted
    own = {"item": "test"}
    fields = request.fields(own, place)
    # An index is only a position, and differs between repeats, so a test's content is its id.
    columns = {"test": records.column("test", [_identity(row) for row in rows])}
    for role, field in fields.items():
        items = ((row.test_case.metadata or {}) | (row.vars or {}) for row in rows)
        found = records.field(items, re.sub(r"^(vars|metadata)\.", "", field), role, place)
        own[role], columns[field] = field, records.column(field, found)

    def at(row: int) -> str:
        return f"test {rows[row].test_idx + 1:,} of {name}"

    if ungraded := sum(row.is_ungraded(score) for row in rows):
        notes.append(Note("logs.ungraded", model=name, count=ungraded))
    values = records.column(score, [_value(row, score) for row in rows])
    scores = cells.numbers(values, lambda row: f"{place}, {at(row)}")
    if columns["test"].n_unique() < len(rows):
        notes.append(Note("logs.same_tests"))
    # An assertion passes at a high score, whatever the name of its metric.
    passing = score in ("success", "score") or any(row.asserts(score) for row in rows)
    return Table(
        frame=pl.DataFrame(columns | {score: pl.Series(scores, nan_to_null=True)}),
        origin=Origin(
            place=place,
            sources=(f"{place} (promptfoo)",),
            notes=tuple(notes),
            log=True,
            lower_is_better=True if score in _COSTS else False if passing else None,
            bounds=(0, math.inf) if score in _COSTS else None,
        ),
        at=at,
        name=name,
        alias=file.alias,
        columns=request.columns(own) | {"score": score},
        repeats=True,
    )


def _value(row: Row, score: str) -> Any:
    if row.errored or row.is_ungraded(score):
        return None
    own = {
        "success": row.success,
        "score": row.score,
        "latencyMs": row.latency_ms,
        "cost": row.cost,
    }
    return own[score] if score in own else (row.named_scores or {}).get(score)


def _identity(row: Row) -> str:
    test = row.test_case
    variables = test.vars or row.vars or {}
    variables = {key: value for key, value in variables.items() if key not in _RUNTIME}
    # The turns that promptfoo records have a prompt, and hold the model's earlier answers.
    turns = variables.get("_conversation")
    if isinstance(turns, list) and all(isinstance(t, dict) and "prompt" in t for t in turns):
        del variables["_conversation"]
    checks = [(check.get("type"), check.get("value")) for check in test.assertions or ()]
    content = json.dumps([variables, test.description, checks], sort_keys=True)
    label = " ".join(str(test.description or next(iter(variables.values()), "test")).split())
    return f"{label[:40]} #{hashlib.sha256(content.encode()).hexdigest()[:12]}"
