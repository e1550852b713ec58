"""The condition that peeking and judges share: the score is a plain mean over items."""

from nofluke.analysis.reduce import weighs_tasks_equally
from nofluke.inference.study import Study


def obstacle(study: Study) -> str | None:
    """What makes the study something else, in words that can follow "with", if anything does."""
    found = {
        "cross-validation folds": study.has("fold"),
        "training runs": study.has("run"),
        f"one score per {study.data.unit}": study.data.unit != "item",
        f"{study.metric.name}, which is not a mean of item scores": study.metric.scores is None,
        "a summary, which hides the scores": any(sample.summary for sample in study.samples),
        "equally weighted tasks": weighs_tasks_equally(study),
        "`sigma=`": study.options.sigma is not None,
    }
    return next((what for what, present in found.items() if present), None)
