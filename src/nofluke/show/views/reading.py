"""How an input was understood."""

from nofluke.results.reading import Reading
from nofluke.show.numbers import number, plural
from nofluke.show.view import TextTable, View

_MOST = 12


def view(result: Reading) -> View:
    models = result.models
    least, most = min(m.items for m in models), max(m.items for m in models)
    items = plural(most, result.unit)
    if least < most:
        items = f"{least:,} to {items}"
    rows = plural(sum(model.rows for model in models), "row")
    headline = f"{plural(len(models), 'model')} on {items}, in {rows} of {result.method}."
    roles = TextTable(header=("role", "taken from"), rows=[*result.roles.items()], align="ll")
    blocks: list[TextTable | str] = [roles, _models(result).first(_MOST, "models")]
    if result.metric:
        blocks.append(f"The metric is {result.metric}.")
    if result.lower_is_better is not None:
        blocks.append(f"{'Lower' if result.lower_is_better else 'Higher'} is better.")
    blocks += [f"Read {source}." for source in result.sources[:3]]
    if len(result.sources) > 3:
        blocks.append(f"And {plural(len(result.sources) - 3, 'more file')}.")
    return View(headline, blocks)


def _models(result: Reading) -> TextTable:
    shown = result.models
    columns = {"model": [m.name for m in shown], f"{result.unit}s": [f"{m.items:,}" for m in shown]}
    for role in dict.fromkeys(role for m in shown for role in m.groups if role != result.unit):
        columns[f"{role}s"] = [f"{m.groups.get(role, 1):,}" for m in shown]
    if any(m.rows > m.items for m in shown):
        columns["rows per item"] = [number(m.rows / m.items, 3) for m in shown]
    if any(m.unscored for m in shown):
        columns["unscored"] = [f"{m.unscored:,}" for m in shown]
    if any(m.mean is not None for m in shown):
        columns["mean"] = ["" if m.mean is None else number(m.mean, 4) for m in shown]
    rows = [*zip(*columns.values(), strict=True)]
    return TextTable(header=[*columns], rows=rows, align="l".ljust(len(columns), "r"))
