"""How lm-evaluation-harness files belong together: samples files, results files and runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nofluke.data.request import Request
from nofluke.data.table import Table
from nofluke.errors import InputError, listing
from nofluke.readers import lmeval, logs, records
from nofluke.readers.files import File
from nofluke.readers.lmeval import Results

_STAMP = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"


def detect(file: File, request: Request) -> bool:
    return is_samples(file.start) or is_results(file.start)


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    samples = [file for file in files if is_samples(file.start)]
    return read_samples(samples, request, place) if samples else read_results(files[0], request)


def is_samples(head: bytes) -> bool:
    """The harness starts every record with the id and the document."""
    start = re.match(rb'\W*doc_id"\s*:\s*\d+,\s*"doc"\s*:', head)
    return bool(start or (b'"doc_id"' in head and re.search(rb'(?<!\\)"filtered_resps"\s*:', head)))


def is_results(head: bytes) -> bool:
    return bool(re.match(rb'\W*results"\s*:\s*\{\s*"[^"]*"\s*:\s*\{', head)) and bool(
        re.search(rb'"(alias|group_subtasks|versions|\w+_stderr[^"]*)"\s*:', head)
    )


def stamp(path: Path) -> str:
    found = re.search(_STAMP, path.name)
    return found[0] if found else ""


@dataclass(frozen=True)
class _Link:
    """A samples file, its task, and the results files that may describe it."""

    file: File
    task: str | None
    results: Sequence[tuple[Path, Results]]


def _beside(folder: Path) -> list[File]:
    return [File(path) for path in sorted(folder.glob("*.json*"))]


def _starts(file: File, test: Callable[[bytes], bool]) -> bool:
    """Whether a neighbour is of a kind. One that cannot be read is not what the user asked for."""
    try:
        return file.path.is_file() and test(file.head)
    except InputError:
        return False


def _link(file: File, nearby: dict[Path, dict[Path, Results | None]]) -> _Link:
    """Files are linked by their timestamp, or if they were renamed, by the task in the name."""
    folder, time = file.path.parent, stamp(file.path)
    if folder not in nearby:
        paths = sorted(folder.glob("*.json")) if file.alias else []
        nearby[folder] = dict.fromkeys(p for p in paths if _starts(File(p), is_results))
    known = nearby[folder]
    name = re.sub(rf"^samples_|_{_STAMP}.*", "", file.alias[0] if file.alias else "")
    found = []
    for path in known:
        if not time or stamp(path) in (time, ""):
            results = known[path] = known[path] or records.document(
                File(path).utf8, str(path), Results
            )
            tasks = [task for task in results.results if f"_{task}_" in f"_{name}_"]
            tasks = [
                t for t in tasks if not results.group_subtasks.get(t) and (t == name or not time)
            ]
            found += [(task, path, results) for task in tasks]
    if not found:
        return _Link(file, name if time else None, [])
    task = max((task for task, _, _ in found), key=len)
    return _Link(file, task, [(path, results) for own, path, results in found if own == task])


def read_results(file: File, request: Request) -> list[Table]:
    """The run that a results file describes."""
    samples = [other for other in _beside(file.path.parent) if _starts(other, is_samples)]
    samples = [
        other
        for other in samples
        if stamp(other.path) in (stamp(file.path), "") or not stamp(file.path)
    ]
    if not (found := read_samples(samples, request, file.place, only=file.path)):
        raise InputError(
            f"{file.place} holds only the totals of an lm-evaluation-harness run, and no samples "
            "file of that run is beside it. Run the harness again with --log_samples, or give the "
            "totals as counts, such as 440/500."
        )
    return found


def read_samples(
    samples: Sequence[File], request: Request, place: str, only: Path | None = None
) -> list[Table]:
    """A table for each model in these samples files, with all its tasks."""
    nearby: dict[Path, dict[Path, Results | None]] = {}
    runs: dict[Any, list[tuple[Table, Results | None]]] = {}
    lacking = []
    for link in (_link(file, nearby) for file in samples):
        if only and only not in dict(link.results):
            continue
        task = link.task or (link.file.alias[0] if len(samples) > 1 else None)
        try:
            table, source = lmeval.read(link.file, task, link.results, request)
        except lmeval.LacksScore as error:
            lacking.append((task, error))
            continue
        if only in (None, source):
            results = dict(link.results).get(source) if source else None
            run = link.file.path.parent, source or stamp(link.file.path)
            runs.setdefault(run, []).append((table, results))
    if lacking and not runs:
        raise InputError(str(lacking[0][1]))
    left = listing({task: None for task, _ in lacking})
    notes = [f"These tasks lack that score, and were left out: {left}."] * bool(lacking)
    several = len({folder for folder, _ in runs}) > 1
    setups: list[tuple[object, Table]] = []
    for (folder, _), parts in runs.items():
        results, title = parts[0][1], str(folder) if several else place
        for table in logs.by_model([(None, table) for table, _ in parts], title):
            # Someone who gives one samples file knows that it is not the whole run.
            more = _run_notes(table, results) if results and place != samples[0].place else []
            origin = replace(table.origin, notes=(*table.origin.notes, *notes, *more))
            alias = table.alias
            if len(origin.sources) > 1:
                alias = (alias[1], stamp(Path(alias[3])), *alias[2:])
            setup = folder, results and repr(results.config.get("model_args"))
            setups.append((setup, replace(table, origin=origin, alias=alias)))
    return logs.by_model(setups, place)


def _run_notes(table: Table, results: Results) -> list[str]:
    """Tasks of the run that have no samples, and groups whose score is not the mean of the rows."""
    frame, score = table.frame, table.columns.get("score")
    read = set(frame["task"].unique())
    leaves = [task for task in results.results if not results.group_subtasks.get(task)]
    notes = []
    if absent := [task for task in leaves if task not in read and task in results.configs]:
        notes.append(
            f"Only {len(read):,} of the run's {len(read) + len(absent):,} tasks are here, so this "
            f"is not the run's overall score. Absent: {listing(absent, 2)}."
        )
    for group, members in results.group_subtasks.items():
        if score and table.origin.metric is None and len(members) > 1 and set(members) <= read:
            stated = [
                v for k, v in results.results.get(group, {}).items() if k.startswith(score + ",")
            ]
            scores = frame.filter(frame["task"].is_in(members))[score]
            if stated and not any(logs.agrees(scores, value) for value in stated):
                why = 'the harness may weight its tasks equally, as `task_weights="equal"` does'
                notes.append(logs.mismatch(f"the group {group}", scores, stated[0], why))
    return notes
