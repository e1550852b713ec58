"""Many models in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from nofluke.errors import listing, quote
from nofluke.results.leaderboard import Leaderboard, Row
from nofluke.show import numbers
from nofluke.show.numbers import Scale, plural
from nofluke.show.view import TextTable, View
from nofluke.show.views import common, honest

NAME_WIDTH = 44
ROWS_SHOWN = 100
MODEL_COLUMNS = 6


def view(result: Leaderboard) -> View:
    scale = Scale.of(*(row.estimate for row in result.rows), percent=result.design.percent)
    if result.design.percent:
        # A model at 0% or 100% has a narrow interval, which should not set the digits of all.
        scale = Scale.of(result.rows[len(result.rows) // 2].estimate, percent=True)
    blocks: list[TextTable | str] = [_table(result, scale), *_tasks(result, scale)]
    blocks += [_reading(result), *_winner(result, scale), *_friedman(result), _extent(result)]
    if result.ledger:
        blocks += honest.look_sentences(result.ledger, result.level)
    blocks += common.columns(result.design)
    sided = result.against_baseline[0].alternative if result.against_baseline else "two-sided"
    blocks.append(common.method(result.method, result.level, result.design, sided))
    return View(_headline(result), blocks)


def _table(result: Leaderboard, scale: Scale) -> TextTable:
    """The rows that fit a screen, with long names cut."""
    make, names = (
        _ranks if result.baseline is None else _against_baseline,
        [row.name for row in result.rows],
    )
    short = _short(names)
    table = make(result, short, scale)
    if len(names) <= ROWS_SHOWN and short == names:
        return table
    cut = f"The first {ROWS_SHOWN} of {len(names):,} models. " if len(names) > ROWS_SHOWN else ""
    return replace(
        table,
        title=cut + table.title,
        rows=table.rows[:ROWS_SHOWN],
        intervals=table.intervals[:ROWS_SHOWN],
        whole=lambda: make(result, names, scale),
    )


def _short(names: Sequence[str]) -> list[str]:
    """Long names without their middle, unless that would make two of them alike."""
    half = NAME_WIDTH // 2
    cut = [
        name if len(name) <= NAME_WIDTH else f"{name[: half - 1]}…{name[-half:]}" for name in names
    ]
    uses = Counter(cut)
    return [short if uses[short] == 1 else name for short, name in zip(cut, names, strict=True)]


def _headline(result: Leaderboard) -> str:
    first, count, rivals = result.rows[0].name, len(result.rows), len(result.best_set) - 1
    if result.baseline is not None:
        verdicts: Counter[str] = Counter(pair.verdict for pair in result.against_baseline)
        sides = ("higher", "lower") if _top(result) == "highest" else ("better", "worse")
        order = (*sides, "equivalent", "inconclusive")
        told = (f"{verdicts[v]:,} {v}" for v in order if verdicts[v] or v == sides[0])
        return f"Against {result.baseline}: {', '.join(told)}."
    top = _top(result)
    lead = "winner" if top == "best" else "lead"
    if not rivals:
        return f"Clear {lead}: {first} is the {top} of {count:,} models, by more than luck."
    if rivals == 1:
        return f"No clear {lead}: {first} comes first, but {result.best_set[1]} may be the {top}."
    which = f"the {count:,}" if rivals + 1 == count else f"{rivals + 1:,}"
    return f"No clear {lead}: {first} comes first, but any of {which} models may be the {top}."


def _top(result: Leaderboard) -> str:
    return "highest" if result.design.lower_is_better is None else "best"


def _span(row: Row) -> str:
    return f"{row.rank_low}–{row.rank_high}" if row.rank_high > row.rank_low else f"{row.rank_low}"


def _ranks(result: Leaderboard, names: Sequence[str], scale: Scale) -> TextTable:
    ranked = result.rows[0].mean_rank is not None
    rows = [
        (
            f"{row.rank}",
            name,
            scale.value(row.estimate.value),
            scale.interval(row.estimate),
            *([f"{row.mean_rank:.2f}"] if ranked else []),
            _span(row),
            "*" if row.name in result.best_set else "",
        )
        for row, name in zip(result.rows, names, strict=True)
    ]
    return TextTable(
        title=f"True ranks hold together; * may be the {_top(result)}.",
        header=("", "model", "score", "", *(["mean rank"] if ranked else []), "true rank", ""),
        rows=rows,
        align="rlrlrrl" if ranked else "rlrlrl",
        intervals=[(r.estimate.low, r.estimate.value, r.estimate.high) for r in result.rows],
    )


def _against_baseline(result: Leaderboard, names: Sequence[str], scale: Scale) -> TextTable:
    pairs = {pair.new.name: pair for pair in result.against_baseline}
    rows: list[Sequence[str]] = []
    bars: list[tuple[float, float, float] | None] = []
    for row, name in zip(result.rows, names, strict=True):
        start = f"{row.rank}", name, scale.value(row.estimate.value)
        if (pair := pairs.get(row.name)) is None:
            rows.append((*start, "", "baseline", "", ""))
            bars.append(None)
            continue
        gap, p = pair.difference, numbers.p_value(pair.p_value, result.level)
        figures = scale.bare(gap.value, signed=True), scale.interval(gap, signed=True)
        rows.append((*start, *figures, p, pair.verdict.replace("inconclusive", "")))
        bars.append((gap.low, gap.value, gap.high))
    header = ("", "model", "score", "gap", "", "", "")
    return TextTable(
        title="All gaps hold together.",
        header=header,
        rows=rows,
        align="rlrrlll",
        intervals=bars,
        reference=0.0,
    )


def _tasks(result: Leaderboard, scale: Scale) -> list[TextTable]:
    """The score on each task, when the table is small enough to take in."""
    models, tasks = len(result.rows), [task.name for task in result.rows[0].estimate.tasks]
    alike = all([task.name for task in row.estimate.tasks] == tasks for row in result.rows)
    if not (alike and 0 < len(tasks) <= common.TASKS_SHOWN and models <= MODEL_COLUMNS):
        return []
    rows = [
        (task, *(scale.value(row.estimate.tasks[i].value) for row in result.rows))
        for i, task in enumerate(tasks)
    ]
    header = ("task", *(f"#{i + 1}" for i in range(models)))
    return [
        TextTable(
            title="By task, in the order above:",
            header=header,
            rows=rows,
            align="l" + "r" * models,
        )
    ]


def _reading(result: Leaderboard) -> str:
    if result.baseline is not None:
        return f"May be the {_top(result)}: {listing(result.best_set, 3)}."
    pairs = len(result.rows) * (len(result.rows) - 1) // 2
    text = f"Pairs that differ by more than luck: {int(result.beats.sum()):,} of {pairs:,}."
    if result.beats.sum() < pairs:
        text += " The rest may differ too."
    if sum(row.rank_low == 1 for row in result.rows) > len(result.best_set):
        text += " The stars are sharper than the ranks, which must hold for all models at once."
    return text


def _winner(result: Leaderboard, scale: Scale) -> list[str]:
    winner = result.winner
    if len(result.best_set) == 1:
        return []
    return [
        f"Coming first flatters a score. On new data, expect {quote(winner.name)} at "
        f"{scale.value(winner.value)} {scale.interval(winner)}."
    ]


def _friedman(result: Leaderboard) -> list[str]:
    test = result.friedman
    if test is None:
        return []
    p = numbers.p_value(test.p_value, result.level)
    return [f"Friedman's test that all rank alike: χ² = {test.statistic:.2f}, df {test.df}, {p}."]


def _extent(result: Leaderboard) -> str:
    design, sizes = result.design, sorted(row.estimate.n for row in result.rows)
    count = plural(sizes[-1], design.unit)
    if sizes[0] < sizes[-1]:
        count = f"{sizes[0]:,} to {count}"
    return common.extent(design, count) + ("." if design.paired else " each, not paired.")
