"""Finding the models in files, folders and tables, and naming them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from itertools import islice, product, takewhile
from os import PathLike
from typing import Any

from nofluke import readers
from nofluke.data.layout import Layout, several_models
from nofluke.data.observations import Observations
from nofluke.errors import Hint, InputError, listing, nearest, quote
from nofluke.results.records import Note
from nofluke.tables import roles, settings
from nofluke.tables.request import Request

_MOST_HINTS = 3
_STAMP = r"[-_@ ]\(?20\d\d-?\d\d-?\d\d\)?"


def layouts(source: Any, request: Request, title: str = "The table") -> list[Layout]:
    """The tables of a source, with their roles."""
    return [Layout(table, request) for table in readers.read(source, request, title)]


def each(
    inputs: Mapping[str, Any], requests: Mapping[str, Request], *, rename: bool
) -> dict[str, Observations]:
    """The one model in each input."""
    found = []
    # With one input, another can take its place in a way out.
    path = _path([*inputs.values()]) if len(requests) == 1 else None
    for key, x in inputs.items():
        tables = layouts(x, requests[key], f"The table {quote(key)}")
        _check_reruns(tables, str(x))
        if len(tables) > 1 and any(t.table.columns or t.table.name for t in tables):
            raise several_models(str(x), _names(tables), _one_of(path, None, _names(tables)))
        found.append(_whole(tables, str(x)) if len(tables) > 1 else tables[0])
    names = _names(found, [*inputs]) if rename else inputs
    as_models = partial(_one_of, path) if len(requests) == 1 else None
    return {k: t.single(n, as_models) for k, t, n in zip(inputs, found, names, strict=True)}


def _path(sources: Sequence[Any]) -> str | None:
    """The path, if these sources are just one. Standard input cannot be read again."""
    named = len(sources) == 1 and isinstance(sources[0], str | PathLike) and sources[0] != "-"
    return str(sources[0]) if named else None


def _one_of(path: str | None, column: str | None, models: Sequence[str]) -> list[Hint]:
    """Ways to take one model of a source in place of the whole."""
    usual = column is None or roles.plain(column) == "model"
    options = {"data": path} | ({} if usual else {"model": column})
    return [Hint(options, "For one model", (name,)) for name in models[:_MOST_HINTS] if path]


def _some_of(path: str | None, sets: Sequence[tuple[str, ...]]) -> list[Hint]:
    case = "To rank just the columns that are models"
    return [Hint({"data": path}, case, inputs) for inputs in sets if path]


def _all_of(column: str, models: Sequence[str]) -> list[Hint]:
    return [Hint({"model": column}, "If they are models")]


def among(tables: Sequence[Layout], wanted: Sequence[Any], source: Any) -> list[Observations]:
    """The models or columns of these names in the tables of a source."""
    if not all(isinstance(name, str | int) for name in wanted):
        raise InputError("With `data=`, each input is the name of a column or of a model in it.")
    names = [str(name) for name in wanted]
    table = tables[0]
    if len(tables) > 1 and not table.table.columns and set(names) <= set(table.columns):
        tables = [table := _whole(tables, str(source))]
    if len(tables) > 1 or table.table.name:
        return _models(names, tables, str(source))
    columns = [roles.find(name, table.columns) for name in names]
    if not table.models and not any(columns):
        table = table.naming(names)
    if table.models and (len(table.models) > 1 or not all(columns)):
        found = table.long(matches(names, table.models, table.place))
    else:
        found = table.wide([roles.require(name, table.columns, table.place) for name in names])
    return [found]


def everyone(
    sources: Sequence[Any], request: Request, *, ranked: bool = True
) -> list[Observations]:
    """All the models in these sources. If they are `ranked`, one model alone will not do."""
    as_inputs = partial(_some_of, _path(sources)) if ranked else None
    tables = [Layout(table, request) for table in readers.read_all(sources, request)]
    found = []
    for table, name in zip(tables, _names(tables), strict=True):
        if len(table.models) > 1:
            own = table.long(table.models)
        elif len(tables) == 1 and len(columns := table.wide_models(as_inputs)) > 1:
            own = table.wide(columns)
        else:
            own = table.single(name, _all_of if len(tables) == 1 else None)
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


def _models(names: Sequence[str], tables: Sequence[Layout], place: str) -> list[Observations]:
    """The models of these names. A run that is named for a setting answers to its file's too."""
    known = dict(zip(_names(tables), tables, strict=True))
    by_file = dict(zip(_names(tables, by_setting=False), tables, strict=True))
    known |= {name: by_file[name] for name in names if name in by_file and name not in known}
    for name in names:
        runs = [t for own, t in known.items() if name in (t.table.name, own.rpartition(" (")[0])]
        _check_reruns([] if name in known else runs, place)
    return [known[name].single(name) for name in matches(names, [*known], place)]


def _whole(parts: Sequence[Layout], place: str) -> Layout:
    """A folder's files as one table."""
    table = readers.whole([part.table for part in parts], place)
    note = Note("roles.parts", count=len(parts), place=place)
    origin = replace(table.origin, notes=(*table.origin.notes, note))
    return Layout(replace(table, origin=origin, alias=table.alias[1:]), parts[0].request)


def matches(names: Sequence[str], known: Sequence[str], place: str) -> list[str]:
    """The model of each name. Only case, an owner before it and a date after it may differ."""
    fits = [_fitting(name, known) for name in names]
    if all(len(found) == 1 for found in fits):
        return [found[0] for found in fits]
    name, found = next((n, f) for n, f in zip(names, fits, strict=True) if len(f) != 1)
    options = [own or _similar(one, known) for one, own in zip(names, fits, strict=True)]
    inputs = (chosen for chosen in product(*options) if len({*chosen}) == len({*names}))
    hints = [Hint({}, inputs=chosen) for chosen in islice(inputs, _MOST_HINTS)]
    if found:
        raise InputError(
            f"{quote(name)} fits {len(found)} models in {place}: {listing(found)}.", hints
        )
    raise InputError(
        f"{place} has no model {quote(name)}. It has {listing(known)}." + nearest(name, known),
        hints,
    )


def _fitting(name: str, known: Sequence[str]) -> list[str]:
    if name in known:
        return [name]
    wanted = name.casefold()
    for ending in ("", _STAMP):
        for owner in ("", ".*/"):
            pattern = re.compile(owner + re.escape(wanted) + ending)
            if found := [model for model in known if pattern.fullmatch(model.casefold())]:
                return found
    return []


def _similar(name: str, known: Sequence[str]) -> list[str]:
    holding = [model for model in known if name.casefold() in model.casefold()]
    return sorted(holding, key=len)[:_MOST_HINTS] or get_close_matches(name, known)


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
