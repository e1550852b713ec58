"""What an Inspect AI log holds: a `.json` file, or `.eval`, a ZIP with summaries of its samples."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import Any, cast

from msgspec import Struct, field

from nofluke.readers import records
from nofluke.readers.files import File
from nofluke.tables.settings import Setup


class Tokens(Struct):
    num_tokens: Any = None
    sum_log_probs: Any = None


class Score(Struct):
    value: Any = None
    reason: Any = None
    explanation: Any = None
    metadata: Tokens | None = None


class Sample(Struct):
    id: int | str
    epoch: int = 1
    input: Any = ""
    target: Any = ""
    choices: list[Any] | None = None
    metadata: dict[str, Any] | None = None
    scores: dict[str, Score] | None = None
    score: Score | None = None
    error: Any = None
    invalidation: Any = None
    model_usage: dict[str, dict[str, Any]] | None = None
    total_time: Any = None
    working_time: Any = None

    @property
    def scored(self) -> dict[str, Score]:
        return self.scores or ({"score": self.score} if self.score else {})

    @property
    def answer(self) -> Any:
        """The target, with each letter as its choice, since choices may be shuffled."""
        targets = self.target if isinstance(self.target, list) else [self.target]
        choices = {chr(ord("A") + i): choice for i, choice in enumerate(self.choices or ())}
        return (
            sorted(str(choices.get(str(one), one)) for one in targets) if choices else self.target
        )


class Reduced(Struct):
    sample_id: int | str | None = None
    value: Any = None


class Reduction(Struct):
    scorer: str = ""
    reducer: str | None = None
    samples: list[Reduced] = []


class Metric(Struct):
    name: str = ""
    group: str | None = None
    value: Any = None
    params: dict[str, Any] = {}


class Stated(Struct):
    name: str = ""
    scorer: str = ""
    reducer: str | None = None
    metrics: dict[str, Metric] = {}


class Results(Struct):
    total_samples: int = 0
    scores: list[Stated] = []
    headline: dict[str, str | None] | None = None


class Dataset(Struct):
    sample_ids: list[int | str] | None = None


class Eval(Struct):
    task: str
    model: str
    task_id: str = ""
    run_id: str = ""
    created: str = ""
    task_version: Any = None
    task_args: Any = None
    solver: Any = None
    solver_args: Any = None
    model_args: Any = None
    model_base_url: Any = None
    model_generate_config: Any = None
    model_roles: Any = None
    headline_metric: dict[str, str | None] | None = None
    config: dict[str, Any] = {}
    dataset: Dataset = field(default_factory=Dataset)


class Plan(Struct):
    steps: list[dict[str, Any]] = []
    config: Any = None


class Log(Struct):
    eval: Eval
    status: str = "started"
    invalidated: bool = False
    plan: Plan = field(default_factory=Plan)
    results: Results | None = None
    samples: list[Sample] | None = None
    reductions: list[Reduction] | None = None

    @property
    def stated(self) -> list[Stated]:
        return self.results.scores if self.results else []

    @property
    def reducers(self) -> list[str]:
        """The ways in which the task turns a sample's epochs into one score."""
        return [str(name) for name in self.eval.config.get("epochs_reducer") or ["mean"]]

    def parameter(self, name: str) -> str | None:
        """A key of the samples' metadata that a metric takes, as in stderr(cluster=...)."""
        found = (m.params.get(name) for entry in self.stated for m in entry.metrics.values())
        return next((key for key in found if isinstance(key, str)), None)

    def setup(self, file: File) -> Setup:
        run, steps = self.eval, self.plan.steps
        model = {"args": run.model_args, "config": run.model_generate_config, "solver": run.solver}
        other = {
            "task": run.task_args,
            "solver_args": run.solver_args,
            "plan": self.plan.config,
            "solvers": "+".join(str(step.get("solver")) for step in steps),
            # By name, a step is the same in another task. By number, none is lost to a namesake.
            "named": {step.get("solver"): step.get("params") for step in steps},
            "steps": {number: step.get("params") for number, step in enumerate(steps)},
            "roles": run.model_roles,
            "task_version": run.task_version,
            "base_url": run.model_base_url,
            "limits": {key: value for key, value in run.config.items() if key.endswith("limit")},
        }
        return Setup.of(model, other, run.task, folder=file.path.parent, run=run.run_id)


def load(file: File, fields: Collection[str], *, costs: bool) -> Log:
    """The log. Whole samples are read only if the summaries lack these `fields` or `costs`."""
    if file.kind != "zip":
        return cast(Log, records.document(file.utf8, file.place, Log))
    from nofluke.readers.archive import opened

    with opened(file) as archive:
        finished = "header.json" in archive.names
        log: Log = archive.json("header.json" if finished else "_journal/start.json", Log)
        if log.reducers != ["mean"] and "reductions.json" in archive.names:
            log.reductions = archive.json("reductions.json", list[Reduction])
        # A summary does not say whether its sample was invalidated.
        if "summaries.json" in archive.names and not log.invalidated:
            log.samples = archive.json("summaries.json", list[Sample])
        keys = [
            key for key in (*fields, log.parameter("cluster"), log.parameter("group_key")) if key
        ]
        if not log.samples or any(_is_thinned(sample, keys, costs) for sample in log.samples):
            names = [name for name in archive.names if re.fullmatch(r"samples/.*\.json", name)]
            log.samples = [archive.json(name, Sample) for name in names]
    return log


def _is_thinned(sample: Sample, keys: Collection[str], costs: bool) -> bool:
    """Summaries shorten long metadata. Old ones have none, nor choices, costs or explanations."""
    lettered = sample.choices is None and re.fullmatch("[A-Z]", str(sample.target))
    judged = (s.explanation is None for name, s in sample.scored.items() if "model_graded" in name)
    if lettered or any(judged) or (costs and sample.model_usage is None):
        return True
    if sample.metadata is None:
        return bool(keys)
    values = (sample.metadata.get(key.removeprefix("metadata.").partition(".")[0]) for key in keys)
    return any(isinstance(v, str) and re.search(r"^Key removed from|\.\.\.$", v) for v in values)
