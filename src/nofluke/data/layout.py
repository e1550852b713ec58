"""Which column of a table is what, in a table of one model, a long one or a wide one."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import prod
from typing import Any

import polars as pl

from nofluke.data import class_columns, counts, grouping, wide
from nofluke.data.column_kinds import Kinds, distinct
from nofluke.data.observations import Observations
from nofluke.data.rows import GROUPS, VALUES, Basis
from nofluke.data.score_columns import ANSWERS, Measure
from nofluke.data.wide import AsInputs
from nofluke.errors import Hint, InputError, listing, nearest, quote
from nofluke.results.records import Note
from nofluke.tables import cells, declared, direction, roles
from nofluke.tables.request import Request
from nofluke.tables.table import INDEX, Table

# A model's own words say nothing about which items belong together.
_OUTPUTS = {"response", "output", "completion", "answer", "generation", "explanation", "reason"}


class Layout:
    """A table whose columns have their roles.

    A role that is not a column's name, such as an array or a file of references, is left to the
    caller, and `beside` holds it.
    """

    def __init__(self, table: Table, request: Request) -> None:
        table, given = _with_compound_ids(table, request.given)
        self.id_parts = () if given is request.given else given["item"].split(", ")
        table = _with_counted_word(declared.taken(table), given.get("score"))
        if classes := class_columns.named(given.get("prediction"), table.frame.columns):
            table, name = _with_classes(table, classes)
            given = {**given, "prediction": name}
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
        self.kinds = Kinds(table)
        if not table.columns:
            self._settle_rivals([*GROUPS, "weight", "denominator", "human"])

    def _is_beside(self, role: str, value: Any) -> bool:
        if role == "truth" and isinstance(value, str) and not roles.find(value, self.columns):
            from nofluke.readers.files import exists

            return exists(value) or bool(re.search(r"[/\\]|\.[a-z]{2,3}$", value))
        if role in ("run", "fold", "task", "time") and roles.is_rows(value, self.columns):
            return True
        return not isinstance(value, str | int)

    def _find_classes(self) -> None:
        """Take columns that add up to 1 as the prediction, if one is needed.

        Columns that the user names as models are never such: two models may be opposites.
        """
        if self.table.columns or self.table.origin.classes:
            return
        wanted = self.request.takes_probabilities or "prediction" not in self.taken
        true = "truth" in self.taken or "truth" in self.beside
        scored = "score" in self.taken or (roles.scores_among(self.free) and not self.needs)
        usable = "prediction" in (self.needs or ANSWERS) and "prediction" not in self.given
        if scored or not (wanted and true and usable):
            return
        if classes := class_columns.found(self.kinds, self._measure().free):
            self.table, self.taken["prediction"] = _with_classes(self.table, classes)
            self.columns, self.kinds = self.table.frame.columns, Kinds(self.table)

    def _settle_rivals(self, wanted: Iterable[str]) -> None:
        """Refuse two columns with names of one role, unless one of them adds nothing."""
        frame = self.kinds.first
        for role in (role for role in wanted if role in self.taken and role not in self.given):
            for rival in roles.called(self.free, roles.SYNONYMS.get(role, "")):
                pair = [self.taken[role], rival]
                ours, theirs = (distinct(frame, [name]) for name in pair)
                if role not in GROUPS:
                    first, second = map(self.kinds.texts, pair)
                    alike = role not in ANSWERS or second.is_in(first.implode()).any()
                    differs = alike and not first.equals(second)
                elif ours == 1:
                    self.taken[role], differs = rival, False
                else:
                    # What is new in every row, or every pass, is an id.
                    ids = theirs == len(frame) or (role == "repeat" and "item" not in self.taken)
                    differs = distinct(frame, pair) > ours and not ids
                if differs:
                    raise InputError(
                        f"{self.place} has two columns that could be the {role}: {listing(pair)}.",
                        [{role: name} for name in (pair[::-1] if role in GROUPS else pair)],
                    )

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
        used = {*self.taken.values(), *self.extra.values(), *self.table.origin.classes}
        return [column for column in self.columns if column not in used]

    def single(self, name: str, as_models: grouping.AsModels | None = None) -> Observations:
        """The table as that of one model. `as_models` gives the ways out if it holds several."""
        if len(self.models) > 1:
            hints = as_models(self.taken["model"], self.models) if as_models else []
            if len(self.models) == len(self.table.frame):  # One row is no sample.
                hints = hints if counts.total_column(self.kinds, self.free) else []
            passes = [c for role, c in self.taken.items() if role in ("item", *GROUPS)]
            if "item" not in self.taken or not self.kinds.repeats(passes):
                hints.append(Hint({"model": False}, "If they are not models"))
            raise several_models(self.place, self.models, hints)
        self._find_classes()
        return self._observed({name: {}}, self._measured(), as_models=as_models)

    def long(self, names: Sequence[str]) -> Observations:
        """The table as that of these models, which its model column names."""
        self._find_classes()
        return self._observed({name: {} for name in names}, self._measured(), long=True)

    def wide(self, names: Sequence[str]) -> Observations:
        """The table as that of the models that these columns hold."""
        self.taken = {role: c for role, c in self.taken.items() if c not in names}
        if "model" in self.taken and len(self.models) > 1:
            raise several_models(self.place, self.models)
        role = "prediction" if wide.holds_predictions(self._measure(), names) else "score"
        if given := [r for r in ("score", "prediction") if r in self.chosen]:
            raise InputError(
                f"The inputs name the columns of {self.place}, so `{given[0]}=` has no use.",
                [dict.fromkeys(given)],
            )
        self.taken[role] = names[0]
        self.needs = self.needs or (ANSWERS if role == "prediction" else None)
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
        free = [column for column in free if "human" in roles.plain(column)]
        usual = [roles.find(f"{n}_human", free) or roles.find(f"human_{n}", free) for n in names]
        return usual if all(usual) else [None] * len(names)

    def wide_models(self, as_inputs: AsInputs | None) -> list[str]:
        """The columns that may each hold a model."""
        self._find_classes()
        return [] if self.table.columns else wide.models(self._measure(), as_inputs)

    def _measure(self) -> Measure:
        free = self.free
        if len(self.columns) > 1:
            labels = [*self._sources, *self._score_names]
            free = [c for c in free if c not in labels and not grouping.may_be_id(self.kinds, c)]
        taken = self.taken | dict.fromkeys(self.beside, "")
        return Measure(self.kinds, self.request, taken, free, self.chosen)

    @property
    def _sources(self) -> list[str]:
        """The columns of people and sources. Fractions and 0/1 are scores, whatever their name."""
        kinds = self.kinds
        return [
            name
            for name in filter(roles.is_source, self.free)
            if not (kinds.is_nested(name) or kinds.is_numeric(name))
            or (kinds.is_whole(name) and ("id" in roles.words(name) or not kinds.is_marks(name)))
        ]

    @property
    def _score_names(self) -> list[str]:
        named = roles.called(self.free, roles.SCORE_NAMES)
        return [name for name in named if not self.kinds.is_numeric(name)][:1]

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
        measure, total = self._measure(), None
        if "denominator" not in self.given | self.taken and not self.request.metric:
            total = counts.total_column(self.kinds, measure.free)
        single = len(self.table.frame) == max(len(self.models), 1)
        if single and len(measure.free) > 1:
            measure = replace(measure, free=[name for name in measure.free if name != total])
        found = measure.columns(self.needs)
        score = found.get("score")
        if total and score and score != total and counts.is_out_of(self.kinds, score, total):
            if single:
                found["denominator"] = total
            elif "score" not in self.chosen and self._counts_successes(score):
                raise counts.question(self.place, score, total)
        self._settle_rivals(role for role in ANSWERS if role in found)
        return {role: column for role, column in found.items() if role not in self.beside}

    def _counts_successes(self, score: str) -> bool:
        vague = roles.called([score], "score scores reward grade judge judge_score")
        return not (vague or self.kinds.is_marks(score))

    def _score_name(self, score: str | None) -> str | None:
        """What a column such as `metric` says that a column such as `value` measures."""
        if not (score and roles.called([score], "score value result") and self._score_names):
            return None
        column = self._score_names[0]
        names = self.kinds.texts(column).unique().sort().to_list()
        key = [c for role, c in self.taken.items() if role in ("model", "item", *GROUPS)]
        stacked = distinct(self.kinds.first, [*key, column]) > distinct(self.kinds.first, key)
        if stacked or len({*map(direction.lower_is_better, names)}) > 1:
            raise InputError(
                f"{self.place} holds several measures, by its column {quote(column)}: "
                f"{listing(names)}. Keep the rows of one."
            )
        return next(iter(names), None)

    def _observed(
        self,
        models: Mapping[str, Mapping[str, str]],
        measured: Mapping[str, str],
        *,
        long: bool = False,
        as_models: grouping.AsModels | None = None,
    ) -> Observations:
        table, frame = self.table, self.table.frame
        columns = {r: c for r, c in self.taken.items() if r not in VALUES} | dict(measured)
        used = {*measured.values(), *(c for own in models.values() for c in own.values())}
        others = [c for c in self.free if c not in used and _OUTPUTS.isdisjoint(roles.words(c))]
        others = [c for c in others if not frame[c].dtype.is_nested()]
        sought = "item" not in self.given and not table.columns
        notes = () if table.columns or "task" in self.chosen else self._mixed_splits()
        if not table.columns and "cluster" not in self.given | columns:
            sources = [name for name in self._sources if name in others]
            if cluster := grouping.cluster(table, sources, columns):
                columns["cluster"] = cluster
                others.remove(cluster)
        basis: Basis = "named"
        copies = len(self.models) if long else 1
        if sought and "item" not in columns:
            passes = prod(frame[columns[r]].n_unique() for r in columns.keys() & {"run", "repeat"})
            if (guess := grouping.guess_ids(self.kinds, others, copies, passes)) is not None:
                columns["item"], basis = guess
        if "time" not in self.given and (dated := self._dated(columns, others)):
            columns["time"] = dated
        if sought and "time" in columns and columns.get("item", INDEX) == INDEX:
            parts = [columns[r] for r in ("time", "task", "run", "repeat") if r in columns]
            kinds = pl.DataFrame([*map(self._column, parts)]).n_unique()
            if len(frame) <= copies * kinds and (copies == 1 or kinds < len(frame)):
                columns["item"], basis = columns["time"], "guess"
        name = table.origin.score_name or self._score_name(measured.get("score"))
        repeats = table.repeats or roles.is_rows(self.given.get("repeat"), self.columns)
        if not (table.columns or repeats or roles.is_off(self.given.get("model"), self.columns)):
            grouping.check_pooled(self.kinds, columns, others, as_models)
        origin = replace(table.origin, notes=(*table.origin.notes, *notes), score_name=name)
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
            repeats=repeats,
            extra=self.extra,
            others=others,
            beside=self.beside,
        )

    def _column(self, name: str) -> pl.Series:
        index = self.table.index
        return index if index is not None and name == INDEX else self.table.frame[name]

    def _dated(self, columns: Mapping[str, str], others: Sequence[str]) -> str | None:
        """The ids if they are dates, else a column of dates with a usual name, or the index."""
        named = [] if self.table.columns else roles.called(others, roles.DATES)
        index = [] if self.table.index is None else [INDEX]
        found = filter(None, [columns.get("item"), *named, *index])
        return next((name for name in found if cells.is_dated(self._column(name))), None)

    def _mixed_splits(self) -> list[Note]:
        for name in roles.called(self.columns, roles.SPLITS):
            splits = sorted(str(value) for value in self.table.frame[name].unique())
            if len(splits) > 1 and roles.called(splits, "train training"):
                return [Note("roles.training_rows", place=self.place, column=name, splits=splits)]
        return []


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


def _with_counted_word(table: Table, score: Any) -> Table:
    """Where `score=` is such as "verdict=good", the table with a column of that name and 0 or 1."""
    if table.columns or not isinstance(score, str) or "=" not in score or score in table.frame:
        return table
    name, word = score.split("=", 1)
    column = table.frame[roles.require(name, table.frame.columns, table.origin.place, "score")]
    words = cells.text(column).str.strip_chars().replace("", None)
    known = words.drop_nulls().unique().sort().to_list()
    # A model may never earn the word, so only what looks like a slip is refused.
    if word not in known and (len(known) > 1 or nearest(word, known)):
        raise InputError(
            f"In {table.origin.place}, {quote(name)} is never {quote(word)}. It holds "
            f"{listing(known)}.{nearest(word, known)}"
        )
    return replace(table, frame=table.frame.with_columns((words == word).alias(score)))


def _with_classes(table: Table, names: Sequence[str]) -> tuple[Table, str]:
    """The table with one more column, which lists the class probabilities of each row."""
    name = ", ".join(names)
    chances = pl.DataFrame({column: table.numbers(column) for column in names})
    frame = table.frame.with_columns(
        chances.select(pl.concat_list(pl.all())).to_series().alias(name)
    )
    return replace(table, frame=frame, origin=replace(table.origin, classes=tuple(names))), name


def several_models(place: str, models: Sequence[str], hints: Iterable[Hint] = ()) -> InputError:
    return InputError(
        f"{place} holds {len(models):,} models: {listing(models)}. Give the name of one as the "
        "input and this as `data=`, or rank them all with leaderboard.",
        hints,
    )
