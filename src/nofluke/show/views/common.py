"""Sentences that several views share."""

from nofluke.errors import quote
from nofluke.results.design import Design
from nofluke.results.runs import Runs
from nofluke.show import numbers
from nofluke.show.numbers import plural

# Past this many tasks, a result lists only the notable ones, to stay on one screen.
TASKS_SHOWN = 12


def extent(design: Design, count: str) -> str:
    """How much data there was and how it was laid out, without a full stop."""

    def by(role: str) -> str:
        return f" by {quote(design.roles[role])}" if role in design.roles else ""

    parts = [count]
    if design.clusters is not None:
        parts[0] += f" in {plural(design.clusters, 'cluster')}{by('cluster')}"
    if design.unit == "run" and design.tasks:
        parts[0] += f" on {plural(design.tasks, 'task')}"
    if design.times:
        parts.append(f"in time order{by('time')}")
    if design.weighted:
        parts.append(f"weighted{by('weight')}")
    if design.repeats > 1:
        parts.append(f"{plural(design.repeats, 'answer')} each")
    if design.paired:
        parts.append(f"paired{by(design.unit)}")
    return ", ".join(parts)


def columns(design: Design) -> list[str]:
    """What was taken as what, beyond what `extent` says."""
    told = {
        "cluster": design.clusters,
        "time": design.times,
        "weight": design.weighted,
        design.unit: design.paired,
    }
    taken = [
        f"{quote(column)} as {role}"
        for role, column in design.roles.items()
        if not told.get(role) and column != role
    ]
    parts = []
    if design.metric != "mean":
        parts.append(f"Metric: {design.metric}.")
    if taken:
        parts.append(f"Read {', '.join(taken)}.")
    if design.lower_is_better:
        parts.append("Lower is better.")
    return [" ".join(parts)] if parts else []


def method(name: str, level: float, design: Design | None, alternative: str = "two-sided") -> str:
    sided = "" if alternative == "two-sided" else " one-sided"
    why = f", because {design.reason}" if design and design.reason else ""
    return f"Method: {name}, {numbers.level(level)}{sided}{why}."


def runs(found: Runs | None) -> list[str]:
    if found is None:
        return []
    sentences = []
    if found.item_share is not None:
        counts = " and ".join(dict.fromkeys(f"{len(scores):,}" for scores in found.scores))
        sentences.append(
            f"{counts} training runs: seeds make {found.seed_share:.0%} of the variance, "
            f"items {found.item_share:.0%}."
        )
    if found.win_probability is not None:
        sentences.append(f"A run of the new model wins {found.win_probability:.0%} of the time.")
    return [" ".join(sentences)] if sentences else []
