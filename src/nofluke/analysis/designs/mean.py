"""Means of per-item scores: paired or not, with repeats, clusters and weighted tasks."""

from typing import Any

from nofluke.analysis.reduce import Reduced, reduce, weighs_tasks_equally
from nofluke.inference.study import Finding, Study
from nofluke.results.comparison import Noise
from nofluke.stats.mean import is_count, one_mean, paired_means, separate_means


def infer(study: Study) -> Finding:
    reduced = reduce(study)
    finding = over_items(study, reduced)
    if study.options.method == "auto" and study.options.sigma is None:
        return finding
    from nofluke.analysis.designs.textbook import by_name

    return by_name(study, reduced, finding)


def over_items(study: Study, reduced: Reduced) -> Finding:
    """The default, also for any other metric that is averaged over tasks or runs."""
    finding = default(study, reduced)
    # A quantile's pseudo-values serve as scores.
    if study.metric.scores is not None or study.metric.quantile is not None:
        return finding
    from nofluke.analysis.designs.averaged import improve

    return improve(study, reduced, finding)


def default(study: Study, reduced: Reduced) -> Finding:
    models, scale = reduced.models, reduced.scale
    difference = None
    sections: dict[str, Any] = {}
    if reduced.difference is not None:
        difference = paired_means(reduced.difference, scale)
    elif len(models) == 2:
        difference = separate_means(models[1], models[0], scale)
    if difference is not None:
        sections = {"changes": reduced.changes, "noise": _noise(reduced)}
    evidence = tuple(one_mean(mean, scale) for mean in models)
    notes: tuple[str, ...] = ()
    if not (scale.binary or (difference or evidence[0]).se):
        notes = (
            f"All {'differences' if difference else 'scores'} are the same, and show no spread. "
            "The interval allows for a share of other values that this sample may have missed.",
        )
    return Finding(
        models=evidence,
        difference=difference,
        reason=_reason(study, reduced),
        notes=notes,
        sections=sections,
        percent=scale.limits == (0, 1) and study.metric.scores is not None,
    )


def _reason(study: Study, reduced: Reduced) -> str:
    sample, unit = study.samples[0], study.data.unit
    if sample.summary is not None:
        return "only means and standard deviations are known"
    facts = [f"each answer is {'right or wrong' if reduced.scale.binary else 'scored by degree'}"]
    if study.metric.scores is None:
        facts = [f"{study.metric.name} is not a plain mean of item scores"]
    if len(study.samples) == 2:
        facts.append(f"the {unit}s are {'paired' if study.data.paired else 'separate'}")
    if sample.rows > sample.size:
        facts.append("an item's answers count as one")
    if sample.cluster is not None:
        facts.append("only clusters are independent (CR2 variance)")
    if weighs_tasks_equally(study):
        facts.append("tasks weigh equally")
    return " and ".join(filter(None, [", ".join(facts[:-1]), facts[-1]]))


def _noise(reduced: Reduced) -> Noise:
    d, scale = reduced.difference, reduced.scale
    parts = reduced.models if d is None else [d]
    total = sum(mean.variance * mean.n for mean in parts)
    if scale.span == 1 and all(is_count(mean, scale) for mean in parts):
        if d is None:
            return Noise(item=total, baseline=parts[0].value - scale.low)
        return Noise(item=total, disagreement=d.magnitude)
    if scale.binary and d is not None:
        # The interval never credits clusters or repeats with less noise than separate answers have.
        total = max(total, (d.magnitude * scale.span - d.value**2) / scale.repeats)
    answer = min(reduced.answer_variance, total * scale.repeats)
    return Noise(
        item=total - answer / scale.repeats,
        answer=answer,
        repeats=scale.repeats,
        items_per_unit=parts[0].n / sum(mean.df + 1 for mean in parts),
    )
