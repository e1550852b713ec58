"""What a design is given, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nofluke.arrays import Floats
from nofluke.data.dataset import Dataset, Sample
from nofluke.data.load import load
from nofluke.errors import InputError, quote
from nofluke.inference.evidence import Evidence
from nofluke.metrics.metric import Metric, Rows
from nofluke.metrics.registry import resolve, takes
from nofluke.options import Options
from nofluke.resampling.statistic import Statistic


@dataclass(frozen=True)
class Study:
    """The data, the metric and the options of one analysis."""

    data: Dataset
    metric: Metric
    options: Options

    @property
    def samples(self) -> tuple[Sample, ...]:
        return self.data.samples

    @property
    def lower_is_better(self) -> bool | None:
        """The user's word, else the metric's, else the input's; None if nothing says."""
        voices = (
            self.options.lower_is_better,
            self.metric.lower_is_better,
            self.data.lower_is_better,
        )
        return next((bool(voice) for voice in voices if voice is not None), None)

    @property
    def has_one_score_per_task(self) -> bool:
        """Whether several data sets have a score each, or a score per fold or run, and no items."""
        task = self.samples[0].task
        return self.data.unit != "item" and task is not None and len(task) > 1

    def has(self, role: Literal["run", "fold"]) -> bool:
        return any(getattr(sample, role) is not None for sample in self.samples)

    def place(self, sample: Sample) -> str:
        """The model and its files, for a message."""
        sources = [s for s in self.data.sources if sample.name in s] or self.data.sources
        return quote(sample.name) + (f" in {', '.join(sources[:2])}" if sources else "")

    def statistics(self) -> list[Statistic]:
        """The metric on each model's items."""
        return self.metric.bind([Rows(sample.values, sample.item) for sample in self.samples])

    def with_samples(self, *samples: Sample) -> "Study":
        paired = self.data.paired and len(samples) > 1
        return replace(self, data=replace(self.data, samples=samples, paired=paired))


@dataclass(frozen=True, kw_only=True)
class Finding:
    """A design's answer for one model or two, before a level is chosen.

    Attributes:
        models: The evidence on each model's score.
        difference: The evidence on new − old, for two models.
        reason: Why the method suits the design, as the end of a sentence "Method: …, because".
        notes: Anything else that the user should know.
        resamples: The draws behind each model and then the difference, if any were made.
        percent: Whether the scores turned out to be shares, whatever the metric says.
        sections: Further fields of the Estimate or Comparison, such as `runs`.
    """

    models: tuple[Evidence, ...]
    difference: Evidence | None = None
    reason: str
    notes: tuple[str, ...] = ()
    resamples: tuple[Floats, ...] = ()
    percent: bool = False
    sections: Mapping[str, Any] = field(default_factory=dict)


def prepare(
    inputs: Any,
    data: Any,
    roles: Mapping[str, Any],
    options: Options,
    read: Callable[..., Dataset] = load,
) -> Study:
    """Read the inputs, and settle the metric: the user's, the input's own, or the obvious one."""
    named = None if options.metric is None else resolve(options.metric, positive=options.positive)
    dataset = read(
        inputs,
        data=data,
        roles=roles,
        needs=named.needs if named else None,
        metric=named.name if named else None,
        paired=options.paired,
        missing=options.missing,
        takes=takes,
    )
    obvious = "accuracy" if "prediction" in dataset.samples[0].values else "mean"
    metric = named or resolve(dataset.metric or obvious, positive=options.positive)
    if not any(sample.summary for sample in dataset.samples):
        metric = metric.suited_to([Rows(sample.values, sample.item) for sample in dataset.samples])
    elif metric.name != "mean":
        raise InputError(f"A summary tells only the mean. For {metric.name}, give the scores.")
    return Study(dataset, metric, options)
