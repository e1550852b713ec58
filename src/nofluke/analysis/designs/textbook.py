"""The textbook methods for means and proportions, for those who ask for one by name."""

import math
from dataclasses import replace

from nofluke.analysis.reduce import Reduced
from nofluke.errors import InputError
from nofluke.inference import proportion
from nofluke.inference.evidence import UNBOUNDED, Evidence, Student
from nofluke.inference.moments import Mean
from nofluke.inference.study import Finding, Study
from nofluke.stats.mean import Scale, changes, is_count, on_scale, separate_difference, successes


def by_name(study: Study, reduced: Reduced, default: Finding) -> Finding:
    """The named method's finding. Where it would have zero width, the default stays."""
    method, sigma, scale = study.options.method, study.options.sigma, reduced.scale
    if sigma is not None and method not in ("auto", "z"):
        raise InputError(f'`sigma=` belongs to `method="z"`, not to `method="{method}"`.')
    counts = all(is_count(mean, scale) for mean in reduced.models)
    if sigma is not None and (scale.repeats > 1 or study.samples[0].cluster is not None):
        raise InputError("`sigma=` needs independent scores. Leave it out for clusters or repeats.")
    if method == "tango" and reduced.difference is None:
        raise InputError('`method="tango"` is for two models on the same items. Leave it out.')
    if method == "wilson" and scale.binary and not counts:
        return default
    if method in ("wilson", "tango", "exact", "mid-p"):
        if not counts:
            raise InputError(
                f'`method="{method}"` needs independent items, each scored right or wrong once. '
                "Leave it out to get the method that suits these scores."
            )
        named = [*_counted_models(reduced, method), _counted_difference(reduced, method)]
    else:
        named = _normal(reduced, "z" if method == "auto" else method, sigma, counts)
    usual = [*default.models, default.difference]
    flat = any(new is None and old is not None for new, old in zip(named, usual, strict=True))
    *models, difference = (new or old for new, old in zip(named, usual, strict=True))
    note = f'Where scores do not vary, "{method}" has no width, so the default interval is shown.'
    return replace(
        default,
        models=tuple(model for model in models if model),
        difference=difference,
        reason="it was asked for",
        notes=(note,) * flat,
    )


def _counted_models(reduced: Reduced, method: str) -> list[Evidence | None]:
    scale = reduced.scale
    interval = proportion.clopper_pearson if method == "exact" else proportion.wilson
    return [
        on_scale(interval(successes(mean, scale), mean.n), scale.low, scale.span)
        for mean in reduced.models
    ]


def _counted_difference(reduced: Reduced, method: str) -> Evidence | None:
    d, scale = reduced.difference, reduced.scale
    if method == "mid-p" and d is None:
        raise InputError('`method="mid-p"` is for two models on the same items. Leave it out.')
    if len(reduced.models) == 1:
        return None
    if d is None:
        old, new = reduced.models
        table = successes(new, scale), new.n, successes(old, scale), old.n
        if method == "exact":
            evidence = proportion.central_fisher(*table)
        else:
            evidence = proportion.miettinen_nurminen(*table, unbiased=False)
    elif method in ("exact", "mid-p"):
        evidence = proportion.exact_mcnemar(*changes(d, scale), d.n, mid=method == "mid-p")
    else:
        evidence = proportion.tango(*changes(d, scale), d.n, continuity=0)
    return on_scale(evidence, 0, scale.span)


def _normal(
    reduced: Reduced, method: str, sigma: float | None, counts: bool
) -> list[Evidence | None]:
    """value ± quantile·se. `sigma` is the sd of a score, or with pairing that of a difference."""
    scale: Scale = reduced.scale

    def known(mean: Mean, sd: float | None) -> Mean:
        if sd is not None:
            return mean._replace(variance=sd * sd / mean.n)
        binomial = counts and method != "t"
        return mean._replace(variance=mean.variance * (1 - binomial / mean.n))

    def interval(mean: Mean, limits: tuple[float, float]) -> Evidence | None:
        if not mean.variance:
            return None
        return Student(
            value=mean.value,
            se=math.sqrt(mean.variance),
            method={"wald": "Wald"}.get(method, method) + " interval",
            limits=limits if scale.binary or limits != proportion.UNIT else UNBOUNDED,
            df=mean.df if method == "t" else math.inf,
        )

    paired = reduced.difference
    means = [known(mean, sigma if paired is None else None) for mean in reduced.models]
    difference = None
    if len(means) == 2 and counts and method == "z" and sigma is None:
        difference = _counted_difference(reduced, method)
    elif len(means) == 2:
        d = separate_difference(means[1], means[0]) if paired is None else known(paired, sigma)
        difference = interval(d, scale.difference_limits if scale.binary else UNBOUNDED)
    return [*(interval(mean, scale.limits) for mean in means), difference]
