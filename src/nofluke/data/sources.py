"""Finding the models in files, folders and tables, and naming them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any

from nofluke import readers
from nofluke.data import roles, settings
from nofluke.data.observations import Observations
from nofluke.data.request import Request
from nofluke.data.tables import Layout, several_models
from nofluke.errors import Hint, InputError, listing, nearest, quote


def layouts(source: Any, request: Request, title: str = "The table") -> list[Layout]:
    """The tables of a source, with their roles."""
    return [Layout(table, request) for table in readers.read(source, request, title)]


def each(
    inputs: Mapping[str, Any], requests: Mapping[str, Request], *, rename: bool
) -> dict[str, Observations]:
    """The one model in each input."""
    found = []
    for key, x in inputs.items():
        tables = layouts(x, requests[key], f"The table {quote(key)}")
        _check_reruns(tables, str(x))
        if len(tables) > 1 and any(t.table.columns or t.table.name for t in tables):
            raise InputError(several_models(str(x), _names(tables)))
        found.append(_whole(tables, str(x)) if len(tables) > 1 else tables[0])
    names = _names(found, [*inputs]) if rename else inputs
    return {k: t.single(n) for k, t, n in zip(inputs, found, names, strict=True)}


def among(tables: Sequence[Layout], wanted: Sequence[Any], source: Any) -> list[Observations]:
    """The models or columns of these names in the tables of a source."""
    if not all(isinstance(name, str | int) for name in wanted):
        raise InputError("With `data=`, each input is the name of a column or of a model in it.")
    names = [str(name) for name in wanted]
    table = tables[0]
    if len(tables) > 1 and not table.table.columns and set(names) <= set(table.columns):
        tables = [table := _whole(tables, str(source))]
    if len(tables) > 1 or table.table.name:
        return [_model(name, tables, str(source)) for name in names]
    columns = [roles.find(name, table.columns) for name in names]
    if not table.models and not any(columns):
        table = table.naming(names)
    if table.models and (len(table.models) > 1 or not all(columns)):
        found = table.long([match(name, table.models, table.place) for name in names])
    else:
        found = table.wide([roles.require(name, table.columns, table.place) for name in names])
    return [found]


def everyone(sources: Sequence[Any], request: Request) -> list[Observations]:
    """All the models in these sources."""
    tables = [Layout(table, request) for table in readers.read_all(sources, request)]
    found = []
    for table, name in zip(tables, _names(tables), strict=True):
        if len(table.models) > 1:
            own = table.long(table.models)
        elif len(tables) == 1 and len(columns := table.wide_models()) > 1:
            own = table.wide(columns)
        else:
            own = table.single(name)
        found.append(own)
    name, count = Counter(name for own in found for name in own.models).most_common(1)[0]
    if count > 1:
        raise InputError(f"The model {quote(name)} is in {count} of the files. Leave it in one.")
    return found


def _check_reruns(tables: Sequence[Layout], place: str) -> None:
    """Refuse several runs of one set-up where one model is wanted."""
    if len(tables) > 1 and all(table.table.setup.reruns == len(tables) for table in tables):
        raise InputError(
            f"{place} holds {len(tables):,} runs that no setting tells apart. Pool them, or give "
            "the file of one.",
            [Hint({"repeat": "rows"}, "To pool them as repeats")],
        )


def _model(name: str, tables: Sequence[Layout], place: str) -> Observations:
    """The model of this name. A run that is named for a setting also answers to its file's name."""
    known = dict(zip(_names(tables), tables, strict=True))
    by_file = dict(zip(_names(tables, by_setting=False), tables, strict=True))
    if name not in known and name in by_file:
        return by_file[name].single(name)
    _check_reruns(
        [t for own, t in known.items() if name in (t.table.name, own.rpartition(" (")[0])], place
    )
    name = match(name, [*known], place)
    return known[name].single(name)


def _whole(parts: Sequence[Layout], place: str) -> Layout:
    """A folder's files as one table."""
    table = readers.whole([part.table for part in parts], place)
    note = f"The {len(parts):,} files in {place} were read as parts of one table."
    origin = replace(table.origin, notes=(*table.origin.notes, note))
    return Layout(replace(table, origin=origin, alias=table.alias[1:]), parts[0].request)


def match(name: str, known: Sequence[str], place: str) -> str:
    """The model of this name, or the only one that has it as a part."""
    if name in known:
        return name
    part = name.casefold()
    # "gpt-4" is no part of "gpt-4o" or "gpt-4.1".
    whole = rf"(?<![^\W_]){re.escape(part)}(?![^\W_]|\.\d)"
    for found in (
        [model for model in known if model.casefold() == part],
        [model for model in known if model.casefold().endswith("/" + part)],
        [model for model in known if part and re.search(whole, model.casefold())],
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"{quote(name)} fits {len(found)} models in {place}: {listing(found)}. Give more "
                "of the name."
            )
    raise InputError(
        f"{place} has no model {quote(name)}. It has {listing(known)}." + nearest(name, known)
    )


def _names(
    tables: Sequence[Layout], keys: Sequence[str] | None = None, *, by_setting: bool = True
) -> list[str]:
    """A distinct name for each table: its model's, else what tells its path from the others."""
    stated = [t.table.name or (t.models[0] if len(t.models) == 1 else None) for t in tables]
    if by_setting:
        stated = settings.names(stated, [t.table.setup for t in tables])
    fallback = keys or [f"model {number + 1}" for number in range(len(tables))]
    counts = Counter(stated)
    unnamed = [i for i, name in enumerate(stated) if name is None or counts[name] > 1]
    names = [name or "" for name in stated]
    options = [*zip(*(tables[i].table.alias for i in unnamed), strict=False)]
    if (
        options
        and len(unnamed) > 1
        and all(re.search(r"\d-\d\dT\d\d-\d", stem) for stem in options[0])
    ):
        options.insert(2, options.pop(0))  # People named the folders, and a harness the files.
    for option in [*options, [fallback[i] for i in unnamed]]:
        if all(option) and len({*option}) == len(option) and not counts.keys() & {*option}:
            for i, name in zip(unnamed, _telling(option), strict=True):
                # Among many models, the name of the model is worth keeping.
                names[i] = f"{stated[i]} ({name})" if stated[i] and len(counts) > 1 else name
            break
    else:
        names = [*fallback]
    return names


def _telling(names: Sequence[str]) -> Sequence[str]:
    """Long names without the words at either end that they all share."""
    if len(names) < 2 or max(map(len, names)) <= 24:
        return names
    parts = [re.findall(r"[^_. ]+[_. ]*|[_. ]+", name + ".") for name in names]
    start = _shared(parts)
    end = _shared([words[start:][::-1] for words in parts])
    short = ["".join(words[start : len(words) - end]).rstrip("_. ") for words in parts]
    return short if all(short) else names


def _shared(lists: Sequence[Sequence[str]]) -> int:
    return len([*takewhile(lambda words: len({*words}) == 1, zip(*lists, strict=False))])
