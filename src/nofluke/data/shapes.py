"""A table as the observations of one model, or of several in rows (long) or columns (wide)."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from nofluke.data import class_columns, grouping, score_columns, wide_tables
from nofluke.data.column_kinds import distinct
from nofluke.data.layout import Layout
from nofluke.data.observations import Observations
from nofluke.data.rows import GROUPS, VALUES
from nofluke.errors import Hint, InputError, listing, quote
from nofluke.results.records import Note
from nofluke.tables import direction, roles

# A model's own words say nothing about which items belong together.
_OUTPUTS = {"response", "output", "completion", "answer", "generation", "explanation", "reason"}


def single(layout: Layout, name: str, as_models: grouping.AsModels | None = None) -> Observations:
    """The table as that of one model. `as_models` gives the ways out if it holds several."""
    layout = class_columns.taken(layout).copy()
    read = score_columns.choose(layout, layout.request.needs)
    if len(layout.models) > 1:
        hints = as_models(layout.taken["model"], layout.models) if as_models else []
        if len(layout.models) == len(layout.table.frame) and "denominator" not in read:
            hints = []  # One row is no sample.
        if "item" not in layout.taken or not layout.repeats(layout.of("item", *GROUPS)):
            hints.append(Hint({"model": False}, "If they are not models"))
        raise several_models(layout.place, layout.models, hints)
    return _observed(layout, {name: {}}, read, as_models=as_models)


def long(layout: Layout, names: Sequence[str]) -> Observations:
    """The table as that of these models, which its model column names."""
    layout = class_columns.taken(layout).copy()
    read = score_columns.choose(layout, layout.request.needs)
    return _observed(layout, {name: {} for name in names}, read, long=True)


def wide(layout: Layout, names: Sequence[str]) -> Observations:
    """The table as that of the models that these columns hold."""
    layout = layout.copy()
    layout.taken = {role: c for role, c in layout.taken.items() if c not in names}
    layout.used.update(names)
    if "model" in layout.taken and len(layout.models) > 1:
        raise several_models(layout.place, layout.models)
    if given := [role for role in ("score", "prediction") if role in layout.chosen]:
        raise InputError(
            f"The inputs name the columns of {layout.place}, so `{given[0]}=` has no use.",
            [dict.fromkeys(given)],
        )
    role = "prediction" if wide_tables.holds_predictions(layout, names) else "score"
    layout.take(role, names[0])
    layout.chosen.add(role)
    models = {name: {role: name} for name in names}
    for name, human in zip(names, wide_tables.human_columns(layout, names), strict=False):
        models[name]["human"] = human
        layout.used.add(human)
    return _observed(layout, models, score_columns.choose(layout, layout.request.needs))


def several_models(place: str, models: Sequence[str], hints: Iterable[Hint] = ()) -> InputError:
    return InputError(
        f"{place} holds {len(models):,} models: {listing(models)}. Give the name of one as the "
        "input and this as `data=`, or rank them all with leaderboard.",
        hints,
    )


def _observed(
    layout: Layout,
    models: Mapping[str, Mapping[str, str]],
    read: Sequence[str],
    *,
    long: bool = False,
    as_models: grouping.AsModels | None = None,
) -> Observations:
    """Find what belongs together, once the roles to `read` have their columns."""
    table, given = layout.table, layout.request.given
    repeats = table.repeats or roles.is_rows(given.get("repeat"), layout.columns)
    origin = table.origin
    if not table.columns:  # A log has said all this itself.
        notes = (*origin.notes, *_mixed_splits(layout))
        origin = replace(origin, notes=notes, score_name=origin.score_name or _score_name(layout))
        grouping.take_cluster(layout)
    others = [c for c in layout.free if _OUTPUTS.isdisjoint(roles.words(c))]
    others = [name for name in others if not layout.is_nested(name)]
    sought = "item" not in given and not table.columns
    copies = len(layout.models) if long else 1
    basis = grouping.take_ids_and_time(layout, others, copies, sought=sought)
    if not (table.columns or repeats or roles.is_off(given.get("model"), layout.columns)):
        grouping.check_pooled(layout, others, as_models)
    return Observations(
        table=replace(table, origin=origin),
        request=layout.request,
        columns={
            role: layout.taken[role]
            for role in (*(role for role in layout.taken if role not in VALUES), *read)
        },
        models=models,
        long=long,
        chosen=frozenset(layout.chosen),
        basis=basis,
        id_parts=layout.id_parts,
        sought=sought,
        repeats=repeats,
        extra=layout.extra,
        others=others,
        beside=layout.beside,
    )


def _score_name(layout: Layout) -> str | None:
    """What a column such as `metric` says that a column such as `value` measures."""
    if not (roles.called(layout.of("score"), "score value result") and layout.score_names):
        return None
    column, key = layout.score_names[0], layout.of("model", "item", *GROUPS)
    names = layout.texts(column).unique().sort().to_list()
    stacked = distinct(layout.first, [*key, column]) > distinct(layout.first, key)
    if stacked or len({*map(direction.lower_is_better, names)}) > 1:
        raise InputError(
            f"{layout.place} holds several measures, by its column {quote(column)}: "
            f"{listing(names)}. Keep the rows of one."
        )
    return next(iter(names), None)


def _mixed_splits(layout: Layout) -> list[Note]:
    for name in () if "task" in layout.chosen else roles.called(layout.columns, roles.SPLITS):
        splits = sorted(str(value) for value in layout.table.frame[name].unique())
        if len(splits) > 1 and roles.called(splits, "train training"):
            return [Note("roles.training_rows", place=layout.place, column=name, splits=splits)]
    return []
