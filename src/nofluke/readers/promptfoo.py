"""promptfoo's JSON output. A provider with a prompt is a model, and a test is an item."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import msgspec
import polars as pl

from nofluke.data import cells
from nofluke.data.request import Request
from nofluke.data.rows import Origin
from nofluke.data.table import Table
from nofluke.errors import InputError, quote
from nofluke.readers import logs, records
from nofluke.readers.files import File

# The failure reason of a test that could not be run, as opposed to one that failed an assertion.
_ERROR = 2


class _Named(msgspec.Struct):
    id: str | None = None
    label: str | None = None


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
    grading_result: _Named | None = None

    def asserts(self, metric: str) -> bool:
        return any(check.get("metric") == metric for check in self.test_case.assertions or ())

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
    return bool(likely) and is_output(file.json[0])


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    return [table for file in files for table in _read(file.json, file, request)]


def is_output(value: Any) -> bool:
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
    known = ["success", "score", *named, "latencyMs", "cost"]
    score, _ = logs.choose("score", request.name("score") or "success", known, file.place)
    # A named score belongs only to the tests that have an assertion of that name.
    scored = (row for row in summary.results if score in (row.named_scores or ()))
    tests = {_identity(row) for row in scored}
    providers = Counter(provider for _, provider, _ in systems)
    pairs = Counter((provider, prompt) for _, provider, prompt in systems)
    tables = []
    for number, ((column, provider, prompt), rows) in enumerate(systems.items()):
        short = pairs[provider, prompt] == 1 and re.fullmatch(r"[^\n{]{1,40}", prompt)
        name = f"{provider} ({prompt if short else f'column {number + 1}'})"
        stated = summary.prompts[column].metrics if 0 <= column < len(summary.prompts) else {}
        name = provider if providers[provider] == 1 else name
        tables.append(_table(rows, name, score, tests, stated, file, request))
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
    place, notes = file.place, []
    passes = sum(row.success for row in rows)
    if stated.get("testPassCount", passes) != passes:
        notes.append(
            f"The log states {stated['testPassCount']} passes for {name}, but its rows give "
            f"{passes:,}: the file was cut or edited."
        )
    asserted = [row for row in rows if not tests or _identity(row) in tests or row.asserts(score)]
    if 0 < len(asserted) < len(rows):
        notes.append(f"Only the tests with an assertion for {quote(score)} are used.")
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

    values = records.column(score, [None if row.errored else _value(row, score) for row in rows])
    scores = cells.numbers(values, lambda row: f"{place}, {at(row)}")
    if columns["test"].n_unique() < len(rows):
        notes.append(
            "Tests with the same variables and assertions are taken as repeats of one item."
        )
    return Table(
        frame=pl.DataFrame(columns | {score: pl.Series(scores, nan_to_null=True)}),
        origin=Origin(
            place=place,
            sources=(f"{place} (promptfoo)",),
            notes=tuple(notes),
            log=True,
            lower_is_better=False if score == "score" else None,
        ),
        at=at,
        name=name,
        alias=file.alias,
        columns=request.columns(own) | {"score": score},
        repeats=True,
    )


def _value(row: Row, score: str) -> Any:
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
    # promptfoo adds variables of its own, which differ from run to run.
    variables = {
        key: value for key, value in variables.items() if not re.match("_|sessionId$", key)
    }
    checks = [(check.get("type"), check.get("value")) for check in test.assertions or ()]
    content = json.dumps([variables, test.description, checks], sort_keys=True)
    label = " ".join(str(test.description or next(iter(variables.values()), "test")).split())
    return f"{label[:40]} #{hashlib.sha256(content.encode()).hexdigest()[:12]}"
