"""A results file of lm-evaluation-harness: the settings, the stated scores and the groups."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec
import numpy as np

from nofluke.readers import logs


class Results(msgspec.Struct, rename={"sizes": "n-samples"}):
    """The parts of a results file that explain its samples."""

    results: dict[str, dict[str, Any]]
    group_subtasks: dict[str, list[str]] = {}
    configs: dict[str, dict[str, Any]] = {}
    higher_is_better: dict[str, dict[str, Any]] = {}
    sizes: dict[str, dict[str, Any]] = {}
    config: dict[str, Any] = {}
    model_name: str | None = None
    system_instruction: Any = None
    chat_template_sha: Any = None
    fewshot_as_multiturn: Any = None

    @property
    def arguments(self) -> dict[str, Any]:
        return _options(self.config.get("model_args"))

    @property
    def model(self) -> str | None:
        known = self.arguments
        name = str(self.model_name or known.get("pretrained") or known.get("model") or "")
        local = re.match(r"[/.~]|\w:", name)
        return (re.split(r"[/\\]", name.rstrip("/\\"))[-1] if local else name) or None

    def settings(self, task: str) -> dict[str, Any]:
        """How the task was run, apart from the model's arguments."""
        config = self.config
        return {
            "gen_kwargs": _options(config.get("gen_kwargs")),
            "system_instruction": self.system_instruction,
            "chat_template": str(self.chat_template_sha or "")[:6],
            "backend": config.get("model"),
            "task": {"num_fewshot": None} | self.configs.get(task, {}),
            "fewshot_as_multiturn": self.fewshot_as_multiturn,
        } | {key: value for key, value in config.items() if key.endswith(("limit", "seed"))}

    def listed(self, task: str, what: str, key: str) -> dict[str, dict[str, Any]]:
        """A task's metrics or filters, by name, in the harness's order."""
        entries = self.configs.get(task, {}).get(what)
        entries = entries if isinstance(entries, list) else []
        return {str(entry.get(key)): entry for entry in entries if isinstance(entry, dict)}

    def stated(self, name: str) -> dict[tuple[str, str], float]:
        """The figures of a task or a group, by metric and filter."""
        keys = ((key.partition(","), value) for key, value in self.results.get(name, {}).items())
        return {
            (metric, chosen): value
            for (metric, _, chosen), value in keys
            if chosen and logs.is_figure(value) and not is_blank(metric, value)
            if not metric.endswith("_stderr")
        }

    def leaves(self, name: str, above: tuple[str, ...] = ()) -> list[str]:
        members = [m for m in self.group_subtasks.get(name, ()) if m not in (*above, name)]
        found = (leaf for member in members for leaf in self.leaves(member, (*above, name)))
        return [*dict.fromkeys(found)] or [name]

    def averages(self) -> Iterator[tuple[str, list[str]]]:
        """The outermost groups that state a score, with their tasks."""
        groups = {name: self.leaves(name) for name in self.group_subtasks if self.stated(name)}
        taken: set[str] = set()
        for name, tasks in sorted(groups.items(), key=lambda group: -len(group[1])):
            if tasks != [name] and taken.isdisjoint(tasks):
                taken.update(tasks)
                yield name, tasks

    def weights(
        self, group: str, key: tuple[str, str], rows: Mapping[str, int]
    ) -> Mapping[str, float] | None:
        """The weights that give the group's figure from those of its tasks, if any do.

        The file does not record `weight_by_size`. The harness averages the tasks at the bottom of
        a group, not its subgroups, and its sizes count the items that lack the metric too.
        """
        figures = {t: own[key] for t in self.leaves(group) if key in (own := self.stated(t))}
        sizes = {t: self.sizes.get(t, {}).get("effective") or rows.get(t, 1) for t in figures}
        for weights in (sizes, dict.fromkeys(figures, 1)) if figures else ():
            average = np.average([*figures.values()], weights=[*weights.values()])
            if logs.agrees(average, self.stated(group)[key]):
                return weights
        return None


def is_blank(metric: str, value: object) -> bool:
    """RULER has a metric for each context length, which is −1 on items of another length."""
    return metric.isdecimal() and value == -1


def _options(given: object) -> dict[str, Any]:
    """Options that the harness logs as a dict, or as the text "a=1,b=2"."""
    if isinstance(given, str):
        return dict(re.findall(r"(\w+)=((?:(?!,\s*\w+=).)*)", given.rstrip(", ")))
    return given if isinstance(given, dict) else {}
