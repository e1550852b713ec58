"""Picking the logs of evaluation harnesses out of a set of files."""

from collections.abc import Sequence

from nofluke.data.request import Request
from nofluke.data.table import Table
from nofluke.errors import InputError
from nofluke.readers import inspect_ai, lmeval_runs
from nofluke.readers.files import File


def read(found: Sequence[File], request: Request, place: str) -> list[Table]:
    """A table for each model in the logs. Files that are not logs are passed over."""
    samples, results, logs = [], [], []
    for file in found:
        if file.head.startswith(b"PK\x03\x04"):
            logs += [(file, log) for log in _unzipped(file, request)]
            continue
        head = file.utf8[: 1 << 16] if b"\0" in file.head[:4] else file.head
        if inspect_ai.is_json(head):
            logs.append((file, inspect_ai.from_json(file)))
        elif lmeval_runs.is_samples(head):
            samples.append(file)
        elif lmeval_runs.is_results(head):
            results.append(file)
    if results and not samples and not logs:
        return lmeval_runs.read_results(results[0], request)
    tables = lmeval_runs.read(samples, request, place) if samples else []
    return tables + (inspect_ai.read(logs, request, place) if logs else [])


def _unzipped(file: File, request: Request) -> list[inspect_ai.Log]:
    from nofluke.readers.archive import opened

    with opened(file) as archive:
        if archive.names.keys() & {"header.json", "_journal/start.json"}:
            return [inspect_ai.from_archive(archive, request)]
        if not archive.names.keys() & {"[Content_Types].xml", "content.xml"}:
            raise InputError(
                f"{file.place} is a ZIP file, but not an Inspect log or a workbook. Unpack it."
            )
        archive.check_workbook()
        return []
