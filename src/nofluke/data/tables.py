"""Which column of a table is what, in a table of one model, a long one or a wide one."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import polars as pl

from nofluke.data import cells, doubts, keys, roles
from nofluke.data.observations import Observations
from nofluke.data.request import Request
from nofluke.data.rows import VALUES, Basis
from nofluke.data.table import INDEX, Table
from nofluke.errors import InputError, listing

_OUTPUTS = {"response", "output", "completion", "answer", "generation", "explanation", "reason"}
_ID_WORDS = {"id", "idx", "index", "no", "nr", "num", "number", "row", "key", "example", "question"}


class Layout:
    """A table whose columns have their roles.

    A role that is not a column's name, such as an array or a file of references, is left to the
    caller, and `beside` holds it.
    """

    def __init__(self, table: Table, request: Request) -> None:
        table, given = _with_compound_ids(table, request.given)
        self.id_parts = () if given is request.given else given["item"].split(", ")
        self.table, self.request, self.place = table, request, table.origin.place
        self.needs = request.needs
        self.columns = table.frame.columns
        human = given.get("human")
        if isinstance(human, str) and "," in human and human not in self.columns:
            given = {**given, "human": human.split(",")}
        extra = given.get("columns") or {}
        self.extra = {
            name: roles.require(column, self.columns, self.place, "columns")
            for name, column in extra.items()
            if isinstance(column, str)
        }
        given = {role: value for role, value in given.items() if role != "columns"}
        if arrays := {name: v for name, v in extra.items() if name not in self.extra}:
            given["columns"] = arrays
        self.beside = {role: v for role, v in given.items() if self._is_beside(role, v)}
        self.given = {role: False if role in self.beside else v for role, v in given.items()}
        if not table.columns and self.given.pop("filter", None):
            raise InputError(
                f"`filter=` is for lm-evaluation-harness logs, and {self.place} is none."
            )
        self.taken = dict(table.columns) or roles.assign(self.columns, self.given, self.place)
        self.chosen = {r for r, v in given.items() if not roles.is_off(v, self.columns)}

    def _is_beside(self, role: str, value: Any) -> bool:
        if role == "truth" and isinstance(value, str) and not roles.find(value, self.columns):
            from nofluke.readers.files import exists

            return exists(value) or bool(re.search(r"[/\\]|\.[a-z]{2,3}$", value))
        if role in ("run", "fold", "task", "time") and roles.is_rows(value, self.columns):
            return True
        return not isinstance(value, str | int)

    @cached_property
    def models(self) -> list[str]:
        """The models that the table's model column names."""
        if "model" not in self.taken:
            return []
        _, names = cells.keys(self.table.frame[self.taken["model"]], self.table.locate, "model")
        return names.cast(pl.String).to_list()

    def naming(self, models: Sequence[str]) -> Layout:
        """The table as a long one, if a column of no usual name holds all these models."""
        frame = self.table.frame
        for column in () if "model" in self.given else self.free:
            if not frame[column].dtype.is_nested() and {*models} <= {*frame[column].unique()}:
                given = {**self.request.given, "model": column}
                return Layout(self.table, replace(self.request, given=given))
        return self

    @property
    def free(self) -> list[str]:
        used = {*self.taken.values(), *self.extra.values()}
        return [column for column in self.columns if column not in used]

    def single(self, name: str) -> Observations:
        """The table as that of one model."""
        if len(self.models) > 1:
            raise InputError(several_models(self.place, self.models))
        return self._observed({name: {}}, self._measured())

    def long(self, names: Sequence[str]) -> Observations:
        """The table as that of these models, which its model column names."""
        return self._observed({name: {} for name in names}, self._measured(), long=True)

    def wide(self, names: Sequence[str]) -> Observations:
        """The table as that of the models that these columns hold."""
        self.taken = {role: c for role, c in self.taken.items() if c not in names}
        if "model" in self.taken and len(self.models) > 1:
            raise InputError(several_models(self.place, self.models))
        role = "prediction" if self._holds_predictions(names) else "score"
        self.taken[role] = names[0]
        self.needs = self.needs or (("prediction", "truth") if role == "prediction" else None)
        self.chosen.add(role)
        models = {
            name: {role: name} | ({"human": human} if human else {})
            for name, human in zip(names, self._humans(names), strict=True)
        }
        return self._observed(models, self._measured())

    def _humans(self, names: Sequence[str]) -> list[str | None]:
        """Each model's own column of human labels: as given, or called such as "old_human"."""
        given = self.beside.get("human")
        if isinstance(given, Mapping):
            given = [given.get(name) for name in names] if names[0] in given else [*given.values()]
        listed = isinstance(given, list | tuple) and len(given) == len(names)
        if given is not None and listed and all(isinstance(column, str) for column in given):
            del self.beside["human"]
            return [roles.require(column, self.columns, self.place, "human") for column in given]
        free = [] if "human" in self.request.given else self.free
        usual = [roles.find(f"{n}_human", free) or roles.find(f"human_{n}", free) for n in names]
        return usual if all(usual) else [None] * len(names)

    def wide_models(self) -> list[str]:
        """The columns that may each hold a model."""
        if self.table.columns or {"score", "prediction"} & self.taken.keys():
            return []
        if roles.scores_among(self.free):
            return []
        names = [c for c in self.free if not self._may_be_id(c) and "human" not in roles.words(c)]
        if self.needs and "prediction" in self.needs:
            return names
        numeric = [c for c in names if self.table.is_numeric(c)]
        numeric = [c for c in numeric if roles.plain(c) != "time"]
        return numeric if numeric or "truth" not in self.taken else names

    def _holds_predictions(self, names: Sequence[str]) -> bool:
        if self.needs is not None or "truth" in self.chosen:
            return "prediction" in (self.needs or ("prediction",))
        if "truth" not in self.taken or any(
            roles.words(n) & set(roles.SCORES.split()) for n in names
        ):
            return False
        if not all(map(self.table.is_numeric, names)):
            return True
        truth = self.taken["truth"]
        return self.table.is_numeric(truth)

    def _measured(self) -> dict[str, str]:
        if self.table.columns:
            found = {role: c for role, c in self.taken.items() if role in VALUES}
            if lacking := [r for r in self.needs or () if r not in found | self.beside]:
                if lacking == ["truth"]:
                    raise InputError(f"{self.place} has predictions only. Give their `truth=`.")
                raise InputError(
                    f"The metric needs the {' and '.join(lacking)}, but {self.place} holds "
                    f"{listing([*dict.fromkeys(found.values())])}. Choose another of its scores "
                    "with `score=`, or leave out `metric=`."
                )
            return found
        needs = self.needs or (("prediction", "truth") if "truth" in self.beside else None)
        taken = self.taken | dict.fromkeys(self.beside, "")
        graded = roles.called(self.free, roles.PROBABILITIES)
        if self.request.takes_probabilities and graded and "prediction" not in self.chosen:
            taken["prediction"] = graded[0]
        ids = [c for c in self.free if "item" not in taken and self._may_be_id(c)]
        columns = [c for c in self.columns if c not in ids or len(self.free) == 1]
        columns = [c for c in columns if c not in self.extra.values()]
        found = roles.measured(
            columns, taken, self.chosen, needs, self.table.is_numeric, self.place
        )
        if needs is None and not self.chosen & {"score", "prediction", "truth"}:
            doubts.check_measure(self.table, found | self.taken, found)
        return {role: column for role, column in found.items() if role not in self.beside}

    def _observed(
        self,
        models: Mapping[str, Mapping[str, str]],
        measured: Mapping[str, str],
        *,
        long: bool = False,
    ) -> Observations:
        table, frame = self.table, self.table.frame
        columns = {r: c for r, c in self.taken.items() if r not in VALUES} | dict(measured)
        used = {*measured.values(), *(c for own in models.values() for c in own.values())}
        others = [c for c in self.free if c not in used and not roles.words(c) & _OUTPUTS]
        others = [c for c in others if not frame[c].dtype.is_nested()]
        sought = "item" not in self.given and not table.columns
        notes = () if table.columns or "task" in self.chosen else doubts.mixed_splits(table)
        basis: Basis = "named"
        copies = len(self.models) if long else 1
        if sought and "item" not in columns:
            passes = prod(frame[columns[r]].n_unique() for r in columns.keys() & {"run", "repeat"})
            if (guess := self._guess_ids(others, copies, passes)) is not None:
                columns["item"], basis = guess
        if "time" not in self.given and (dated := self._dated(columns, others)):
            columns["time"] = dated
        if sought and "time" in columns and columns.get("item", INDEX) == INDEX:
            parts = [columns[r] for r in ("time", "task", "run", "repeat") if r in columns]
            if len(frame) <= copies * pl.DataFrame([*map(self._column, parts)]).n_unique():
                columns["item"], basis = columns["time"], "guess"
        origin = replace(table.origin, notes=(*table.origin.notes, *notes))
        return Observations(
            table=replace(table, origin=origin),
            request=self.request,
            columns=columns,
            models=models,
            long=long,
            chosen=frozenset(self.chosen),
            basis=basis,
            id_parts=self.id_parts,
            sought=sought,
            repeats=table.repeats or roles.is_rows(self.given.get("repeat"), self.columns),
            extra=self.extra,
            others=others,
            beside=self.beside,
        )

    def _column(self, name: str) -> pl.Series:
        index = self.table.index
        return index if index is not None and name == INDEX else self.table.frame[name]

    def _dated(self, columns: Mapping[str, str], others: Sequence[str]) -> str | None:
        """The ids if they are dates, else a column of dates with a usual name, or the index."""
        named = [] if self.table.columns else roles.called(others, "date time timestamp datetime")
        index = [] if self.table.index is None else [INDEX]
        found = filter(None, [columns.get("item"), *named, *index])
        return next((name for name in found if cells.is_dated(self._column(name))), None)

    def _may_be_id(self, column: str) -> bool:
        if column == self.columns[0] == "1":  # Without a header: does it number the rows?
            steps = self.table.frame[column].cast(pl.Int64, strict=False).sort().diff()[1:]
            return len(steps) > 1 and bool(steps.eq_missing(1).all())
        parts = roles.words(column)
        return column == "#" or bool(parts and parts <= _ID_WORDS) or "id" in parts

    def _guess_ids(
        self, others: Sequence[str], models: int, passes: int
    ) -> tuple[str, Basis] | None:
        """A column of no usual name that tells the items apart, or else a pandas index."""
        table = self.table
        for name in sorted(others, key=lambda c: not self._may_be_id(c)):
            column = table.frame[name]
            if column.has_nulls():
                continue
            leading = name == self.columns[0] and cells.text(column).str.contains(r"^\d+$").all()
            worded = not (leading or table.is_numeric(name) or column.dtype.is_temporal())
            if self._may_be_id(name) or leading or worded:
                codes, names = keys.encode(cells.text(column).str.strip_chars())
                if np.bincount(codes).max() <= models * passes and len(names) > 1:
                    return name, "guess"
        if table.index is None:
            return None
        codes, names = cells.keys(table.index, table.locate, "item")
        if models == 1:
            return INDEX, "index"
        # Frames that were stacked keep their indexes. Otherwise it only numbers the rows.
        stacked = 1 < np.bincount(codes).max() <= models * passes
        return (INDEX, "guess") if stacked else None


def _with_compound_ids(table: Table, given: Mapping[str, Any]) -> tuple[Table, Mapping[str, Any]]:
    """Where `item=` lists several columns, the table with one more that joins them."""
    parts = given.get("item")
    parts = parts.split(",") if isinstance(parts, str) and parts not in table.frame else parts
    if not isinstance(parts, list | tuple) or not 1 < len(parts) <= table.frame.width:
        return table, given
    if not all(isinstance(part, str) and part in table.frame for part in parts):
        return table, given
    name, columns = ", ".join(parts), (cells.text(table.frame[part]) for part in parts)
    frame = table.frame.with_columns(pl.concat_str(*columns, separator=" / ").alias(name))
    return replace(table, frame=frame), {**given, "item": name}


def several_models(place: str, models: Sequence[str]) -> str:
    return (
        f"{place} holds {len(models):,} models: {listing(models)}. Give the name of one as the "
        "input and this as `data=`, or rank them all with leaderboard. If they are not models, "
        'pass `model="none"`.'
    )
