"""A bootstrap method asked for by name, for any metric: paired or not, with clusters or repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.data.dataset import Sample
from nofluke.errors import InputError
from nofluke.inference import procedures
from nofluke.inference.analysis import Analysis, Finding
from nofluke.inference.bootstrap import METHODS, Replicates
from nofluke.inference.evidence import LOWER, UPPER, Evidence
from nofluke.inference.study import Study
from nofluke.options import Options
from nofluke.resampling.bootstrap import draw
from nofluke.resampling.chunks import fixed_seed
from nofluke.resampling.standard_errors import with_errors
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.units import Units, arrange, precedence
from nofluke.results.design import Part
from nofluke.results.records import Note


@dataclass(frozen=True)
class Source:
    """Statistics that are resampled together: one model's, or those of two on the same items."""

    statistics: Sequence[Statistic]
    sample: Sample
    strata: Ints | None = None

    @cached_property
    def units(self) -> Units:
        cluster = None if self.sample.cluster is None else self.sample.cluster.codes
        return arrange(
            self.statistics, cluster=cluster, strata=self.strata, count=self.sample.count
        )

    @cached_property
    def effects(self) -> Floats:
        """The jackknife effects: a row for each model, and then one for their difference."""
        return _with_difference(self.units.influence().T)

    def power_sums(self, power: int) -> list[float]:
        """Σ effectᵖᵒʷᵉʳ for each row of `effects`."""
        product = ",".join("i" * (power + 1))
        count = self.units.count.astype(float)
        return [float(np.einsum(product + "->", count, *[row] * power)) for row in self.effects]

    def replicates(self, method: str, options: Options) -> tuple[list[Replicates], tuple[str, ...]]:
        """What `method` needs of each model and then of their difference, and notes."""
        units = with_errors(self.units) if method == "studentized" else self.units
        values = units.values()
        drawn = draw(units, resamples=options.draws, rng=options.rng, executor=options.executor)
        table = np.vstack([values, drawn.draws]).T
        paired = len(self.statistics) == 2
        rows = _with_difference(table[[0, -1] if paired else [0]])
        found = [Replicates(float(row[0]), row[1:]) for row in rows]
        if method == "bca":
            sums = zip(found, self.power_sums(2), self.power_sums(3), strict=True)
            found = [r._replace(second=second, third=third) for r, second, third in sums]
        if method == "studentized":
            errors = zip(found, table[[1, 3, 2] if paired else [1]], strict=True)
            found = [r._replace(error=float(row[0]), errors=row[1:]) for r, row in errors]
        return found, drawn.notes


@dataclass(frozen=True)
class Usual:
    """What the design's own method finds. For a mean, that also says what kind of scores it has."""

    study: Study

    @cached_property
    def finding(self) -> Finding:
        analysis = procedures.analyse(self.study.with_options(method="auto"))
        return analysis.finding(*range(len(self.study.samples)))

    @property
    def evidence(self) -> list[Evidence]:
        """On each model, and then on their difference."""
        return [*self.finding.models, *filter(None, [self.finding.difference])]


def analyse(study: Study) -> Analysis:
    return Analysis(study, infer)


def infer(study: Study, strata: Ints | None = None) -> Finding:
    """The named method's finding. Where it has no width or no end, the default takes its place."""
    options = study.options
    _check_values(study)
    if options.draws < (needed := int(2 / (1 - options.level) + 1e-6)):
        raise InputError(
            f"{options.draws:,} resamples cannot place the bounds at level {options.level:g}. "
            f"Give `resamples={needed}` at the very least; ten times as many give steady bounds."
        )
    statistics = study.statistics()
    found, notes = replicates(study, statistics, options.method, strata)
    usual = Usual(study)
    found = settled(study, found, usual)
    named: list[Evidence] = [METHODS[options.method](r) for r in found]
    # A mean whose differences are all the same has only rounding to resample.
    flat = [not e.se for e in usual.evidence] if study.metric.scores else [False] * len(named)
    failed = [same or not usable(e, options) for e, same in zip(named, flat, strict=True)]
    if any(failed):
        named = [d if bad else e for e, d, bad in zip(named, usual.evidence, failed, strict=True)]
        notes += (Note("analysis.too_alike", method=options.method),)
    return Finding(
        models=tuple(named[: len(statistics)]),
        difference=named[2] if len(statistics) == 2 else None,
        reason=usual.finding.reason if failed[-1] else Note("reasons.asked"),
        notes=notes,
        resamples=tuple(r.draws for r in found),
        sections=usual.finding.sections if study.metric.scores else {},
    )


def replicates(
    study: Study, statistics: Sequence[Statistic], method: str, strata: Ints | None = None
) -> tuple[list[Replicates], tuple[str, ...]]:
    """What `method` needs of each model and then of their difference, and notes."""
    if len(statistics) == 1 or study.data.paired:
        return Source(statistics, study.samples[0], strata).replicates(method, study.options)
    sources = [Source([s], sample) for s, sample in zip(statistics, study.samples, strict=True)]
    return _apart(sources, replace(study.options, method=method))


def of_items(study: Study, takes: tuple[Part, ...] = ("clusters", "repeats")) -> Study:
    """The study for a verb that knows only items and clusters. Tasks are pooled."""
    _check_values(study)
    pooled = study.with_samples(*(replace(sample, task=None) for sample in study.samples))
    procedures.check_parts(study.with_options(task_weights="size"), "resampling", takes)
    procedures.check_size(study)
    return pooled


def _check_values(study: Study) -> None:
    if any(sample.summary for sample in study.samples):
        raise InputError(
            "A mean and a standard deviation cannot be resampled. "
            "Give the per-item values, or use `estimate` or `compare` without `method=`."
        )


def usable(evidence: Evidence, options: Options) -> bool:
    """Whether the draws are enough, and vary enough, to give an interval with two ends."""
    tail = (1 - options.level) / 2
    width = evidence.bound(tail, UPPER) - evidence.bound(tail, LOWER)
    return tail * (options.draws + 1) > 1 and 0 < width < np.inf


def settled(study: Study, found: list[Replicates], usual: Usual) -> list[Replicates]:
    """With their limits, and with draws that only rounding keeps from 0 or the value put there."""
    models = found[: len(study.samples)]
    noise = max(4e-15 * abs(r.value) + 1e-7 * float(r.draws.std()) for r in models)
    low, high = study.metric.limits
    limits = [(low, high)] * len(models) + [(low - high, high - low)]
    if study.metric.scores:
        limits = [evidence.limits for evidence in usual.evidence]

    def settle(r: Replicates, limits: tuple[float, float], difference: bool) -> Replicates:
        value = 0.0 if difference and abs(r.value) <= noise else r.value
        draws = np.where(abs(r.draws) <= noise, 0.0, r.draws) if difference else r.draws
        draws = np.where(abs(draws - value) <= noise, value, draws)
        return r._replace(value=value, draws=draws, limits=limits)

    return list(map(settle, found, limits, (False, False, True)))


def _with_difference(rows: Floats) -> Floats:
    return rows if len(rows) == 1 else np.vstack([rows, rows[1] - rows[0]])


def _apart(sources: list[Source], options: Options) -> tuple[list[Replicates], tuple[str, ...]]:
    """Two models on separate items. The data decide which gets which seed, so a swap mirrors."""

    def traits(source: Source) -> Iterator[Array]:
        yield from (source.units.count, source.units.strata)
        yield source.units.values()
        yield source.effects

    order, seed = precedence(*map(traits, sources)), fixed_seed(options.rng)
    seeds = [2 * seed, 2 * seed + 1][:: order or 1]
    ([old], old_notes), ([new], new_notes) = (
        source.replicates(options.method, replace(options, rng=own))
        for source, own in zip(sources, seeds, strict=True)
    )
    if not order:
        # Equal samples are their own mirror image, so their resamples must be too.
        for a, b in ((old.draws, new.draws), (old.errors, new.errors)):
            if a is not None and b is not None:
                a[1::2], b[1::2] = b[:-1:2], a[:-1:2]
    difference = Replicates(
        new.value - old.value,
        new.draws - old.draws,
        second=new.second + old.second,
        third=new.third - old.third,
        error=float(np.hypot(old.error, new.error)),
        errors=None
        if old.errors is None or new.errors is None
        else np.hypot(old.errors, new.errors),
    )
    return [old, new, difference], old_notes + new_notes
