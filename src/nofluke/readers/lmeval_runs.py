"""How lm-evaluation-harness files belong together: samples files, results files and runs."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from nofluke.errors import InputError
from nofluke.readers import lmeval, logs, records, runs
from nofluke.readers.files import File
from nofluke.readers.lmeval_results import Results
from nofluke.results.records import Note
from nofluke.tables.request import Request
from nofluke.tables.settings import Setup
from nofluke.tables.table import Table

_STAMP = r"\d{4}-\d\d-\d\dT\d\d[-:]\d\d[-:]\d\d(?:\.\d+)?"


def detect(file: File, request: Request) -> bool:
    return _is_samples(file.start) or _is_results(file.start)


def _is_samples(head: bytes) -> bool:
    """The harness starts every record with the id and the document."""
    start = re.match(rb'\W*doc_id"\s*:\s*\d+,\s*"doc"\s*:', head)
    return bool(start or (b'"doc_id"' in head and re.search(rb'(?<!\\)"filtered_resps"\s*:', head)))


def _is_results(head: bytes) -> bool:
    return bool(re.match(rb'\W*results"\s*:\s*\{\s*"[^"]*"\s*:\s*\{', head)) and bool(
        re.search(rb'"(alias|group_subtasks|versions|\w+_stderr[^"]*)"\s*:', head)
    )


@dataclass(frozen=True)
class _Link:
    """A samples file, its task, and the results file that describes it."""

    file: File
    task: str | None
    path: Path | None
    results: Results


def read(files: Sequence[File], request: Request, place: str) -> list[Table]:
    """A table for each model. A results file without its samples files stands for them."""
    samples = [file for file in files if _is_samples(file.start)]
    totals = [file.path for file in files if not _is_samples(file.start)]
    beside = cache(_beside)
    load = cache(lambda path: records.document(File(path).utf8, str(path), Results))
    links = [_link(file, beside(file.path.parent, _is_results), load) for file in samples]
    bare = {*totals} - {link.path for link in links}
    near = {path for one in bare for path in beside(one.parent, _is_samples)}
    more = (_link(File(path), beside(path.parent, _is_results), load) for path in sorted(near))
    links += [link for link in more if link.path in bare]
    if not links:
        raise InputError(
            f"{place} holds only the totals of an lm-evaluation-harness run, and no samples file "
            "of that run is beside it. Run the harness again with --log_samples, or give the "
            "totals as counts, such as 440/500."
        )
    if len(links) > 1:
        links = [replace(link, task=link.task or link.file.alias[0]) for link in links]
    found, lacking, alone = [], [], len(files) == len(samples) == 1
    several = len({link.file.path.parent for link in links}) > 1
    for run in runs.grouped(links, lambda k: (k.file.path.parent, k.path or _stamp(k.file.path))):
        title = str(run[0].file.path.parent) if several else place
        try:
            found += _run(run, request, title, alone=alone)
        except lmeval.LacksScore as error:
            lacking.append((error, [link.file.place for link in run]))
    if not found:
        raise InputError(lacking[0][0].message)
    notes = [Note("logs.lacking", tasks=tuple(names)) for _, names in lacking]
    if unused := [path for path in totals if all(link.path != path for link in links)]:
        names = tuple(f"{path.parent.name}/{path.name}" for path in unused)
        notes.append(Note("logs.totals_only", files=names))
    found = [replace(t, origin=replace(t.origin, notes=(*t.origin.notes, *notes))) for t in found]
    return runs.models(found, request, place)


def _stamp(path: Path) -> str:
    found = re.search(_STAMP, path.name)
    return found[0] if found else ""


def _beside(folder: Path, test: Callable[[bytes], bool]) -> list[Path]:
    """The files of a kind in a folder. One that cannot be read is not what the user asked for."""
    found = []
    for path in sorted(folder.glob("*.json*")):
        with suppress(InputError):
            if path.is_file() and test(File(path).head):
                found.append(path)
    return found


def _link(file: File, paths: Sequence[Path], load: Callable[[Path], Results]) -> _Link:
    """Files are linked by their timestamp, or if they were renamed, by the task in the name."""
    time = _stamp(file.path)
    name = re.sub(rf"^samples_|_{_STAMP}.*", "", file.alias[0] if file.alias else "")
    links = [
        _Link(file, task, path, load(path))
        for path in paths
        if not time or _stamp(path) in (time, "")
        for task in load(path).results
        if task == name or (not time and f"_{task}_" in f"_{name}_")
        if not load(path).group_subtasks.get(task)
    ]
    task = max((link.task or "" for link in links), key=len, default=name if time else None)
    links = [link for link in links if link.task == task]
    if len(links) > 1:  # Renamed files of several runs, which only the score tells apart.
        links = [link for link in links if _fits(link)]
    return links[0] if links else _Link(file, task, None, Results({}))


def _fits(link: _Link) -> bool:
    table = lmeval.read(link.file, link.task, link.results, Request({}, metric="mean"))
    stated = link.results.stated(link.task or "").get(_key(table))
    return "score" in table.columns and logs.agrees(table.frame[_key(table)[0]].mean(), stated)


def _key(table: Table) -> tuple[str, str]:
    """The metric and the filter that were read."""
    return table.columns.get("score") or table.columns["prediction"], table.frame["filter"][0]


def _run(links: Sequence[_Link], request: Request, place: str, *, alone: bool) -> list[Table]:
    """The tasks of one run as a table. Someone who gives one file `alone` wants only its task."""
    results, folder = links[0].results, links[0].file.path.parent
    averages = {} if alone else dict(results.averages())
    headlines = {t: next(iter(results.stated(g))) for g, tasks in averages.items() for t in tasks}
    parts, lacking = [], {}
    for link in links:
        try:
            table = lmeval.read(
                link.file, link.task, results, request, headlines.get(link.task or "")
            )
        except lmeval.LacksScore as error:
            lacking[link.task] = error
            continue
        model = {"model": results.arguments} if results.model else {"folder": str(folder)}
        other = results.settings(link.task or "")
        setup = Setup.of(model, other, link.task, folder=folder, run=link.path)
        parts.append(replace(table, setup=setup if results.model else replace(setup, settings={})))
    if not parts:
        raise next(iter(lacking.values()))
    if len({part.setup.tasks for part in parts}) < len(parts):
        return parts  # Copies of one task's file, which may be of different models.
    table = runs.joined(parts, place)
    notes = [Note("logs.lacking", tasks=tuple(lacking))] if lacking else []
    seen = {link.task for link in links}
    absent = tuple(task for task in results.configs if task in results.results.keys() - seen)
    if absent and not alone:
        notes.append(Note("logs.absent", read=len(seen), tasks=absent))
    if len(parts) > 1:
        table = replace(table, alias=(table.alias[1], _stamp(links[0].file.path), *table.alias[2:]))
        if table.columns.get("task") == "task":
            table = _weighted(table, parts, results, averages)
    return [replace(table, origin=replace(table.origin, notes=(*table.origin.notes, *notes)))]


def _weighted(
    table: Table, parts: Sequence[Table], results: Results, averages: dict[str, list[str]]
) -> Table:
    """The table with its tasks weighted as their groups do. Each group counts by its size."""
    rows = {part.frame["task"][0]: len(part.frame) for part in parts}
    keys = {part.frame["task"][0]: _key(part) for part in parts}
    weights: dict[str, float] = {**rows}
    origin = table.origin
    for group, members in averages.items():
        tasks = [task for task in members if task in rows]
        if not tasks or (stated := results.stated(group).get(key := keys[tasks[0]])) is None:
            continue
        if own := results.weights(group, key, rows):
            scale = sum(rows[task] for task in tasks) / sum(own.get(task, 0) for task in tasks)
            weights |= {task: scale * own.get(task, 0) for task in tasks}
            if origin.metric and own.keys() == rows.keys():
                origin = replace(origin, stated=stated, task_weights=weights)
        elif origin.metric is None and tasks == members:
            ours = table.frame.filter(table.frame["task"].is_in(tasks))[_key(table)[0]].mean()
            facts = {"what": f"the group {group}", "stated": stated, "ours": ours, "cause": "group"}
            origin = replace(origin, notes=(*origin.notes, Note("logs.differs", **facts)))
    if not np.allclose([*weights.values()], [*rows.values()]):
        origin = replace(origin, task_weights=weights)
    return replace(table, origin=origin)
