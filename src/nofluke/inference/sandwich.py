"""The general procedure: any metric under any design, for one model, two or many."""

import math
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.data.dataset import Sample
from nofluke.errors import InputError
from nofluke.inference import intervals, sections, small_samples
from nofluke.inference.analysis import Analysis, Finding, Joint
from nofluke.inference.covariance import Sampling, covariance, separate
from nofluke.inference.estimates import Influence, as_cells, estimates_of
from nofluke.inference.evidence import LOWER, UPPER, Evidence, between, extended
from nofluke.inference.moments import Moments, differences
from nofluke.inference.runs import RunSpread, with_runs
from nofluke.inference.small_samples import PAIRED_EXTRA, Unseen
from nofluke.inference.study import Study
from nofluke.results.records import Note


def analyse(study: Study) -> Analysis:
    return Sandwich(study)


class Sandwich(Analysis):
    """Estimates, their covariance under the design, and an interval for each contrast."""

    def __init__(self, study: Study) -> None:
        self.summarised = any(sample.summary for sample in study.samples)
        super().__init__(as_cells(study) if self.summarised else study)
        self.design, samples = self.study.design, self.study.samples
        self.of_means = study.metric.scores is not None
        if self.design.unit == "run" and self.design.tasks and not self.of_means:
            raise InputError(
                f"With one score per task and run, {study.metric.name} has no valid interval yet. "
                "Leave out `metric=` to compare the means."
            )
        self.estimates = estimates_of(self.study)
        self.limits = self.estimates.limits
        own = [self._sampling(s) for s in samples[: 1 if self.design.paired else None]]
        self.samplings = own * (len(samples) // len(own))
        # Whether each score is a plain count of independent items, right or wrong.
        self.counted = self.estimates.counted and all(sampling.plain for sampling in own)
        self._moments: dict[tuple[int, ...], Moments] = {}
        self._latest: tuple[tuple[int, ...], Floats] = (), self.estimates.models[0].scores

    def _sampling(self, sample: Sample) -> Sampling:
        if self.design.unit == "run" and self.design.tasks:
            # One seed may have served every task, so its scores count as one cluster.
            sample = replace(sample, cluster=sample.run)
        return Sampling(sample, self.study.task_shares(sample))

    def finding(self, *models: int) -> Finding:
        evidence = tuple(map(self.model, models))
        difference = self.difference(*models) if len(models) == 2 else None
        notes, draws = [], self._resamples(*models)
        if self.design.unit == "run":
            notes.append(Note("analysis.runs_only"))
        if not ((difference or evidence[0]).se or self.estimates.ends):
            notes.append(Note("analysis.no_spread", models=len(models)))
        if draws and (undefined := int(np.isnan(draws[-1]).sum())):
            notes.append(Note("analysis.undefined", undefined=undefined, draws=len(draws[-1])))
        kind = "metric" if self.estimates.models[0].value is not None else "degree"
        kind = "summary" if self.summarised else "binary" if self.estimates.ends else kind
        return Finding(
            models=evidence,
            difference=difference,
            reason=Note("reasons.design", scores=kind, design=self.design, models=len(models)),
            notes=tuple(notes),
            resamples=tuple(each[~np.isnan(each)] for each in draws),
            sections=sections.of(self, models, difference or evidence[0]),
        )

    def moments(self, *models: int) -> Moments:
        """Over the items: of one model's score, or of new − old."""
        if models not in self._moments:
            if len(models) == 1 or self.design.paired:
                self._moments[models] = self._over_shared_items(models)
            else:
                self._moments[models] = separate(*map(self.moments, models))
        return self._moments[models]

    def scores(self, *models: int) -> Floats:
        """Each item's score for one model, or its difference between two."""
        if len(models) == 1:
            return self.estimates.models[models[0]].scores
        if self._latest[0] != models:
            self._latest = models, self._differences(*models)
        return self._latest[1]

    def _differences(self, old: int, new: int) -> Floats:
        a, b = self.estimates.models[old].scores, self.estimates.models[new].scores
        if self.counted:
            return b - a
        # A pseudo-value is n times a small difference, and as much coarser than its metric.
        coarse = 1 if self.of_means else len(a)
        return differences(a, b, coarse * max(self._largest[old], self._largest[new]))

    @cached_property
    def _largest(self) -> list[float]:
        return [float(np.maximum.reduce(np.abs(model.scores))) for model in self.estimates.models]

    def _over_shared_items(self, models: tuple[int, ...]) -> Moments:
        m = self.samplings[models[0]].moments(self.scores(*models), self._spread(*models))
        parts = [self.estimates.models[number] for number in models]
        if parts[0].value is None:
            return m
        m = m._replace(value=_net([part.value for part in parts]) if m.magnitude else 0.0)
        if parts[0].kept < 1 and self.samplings[models[0]].independent:
            m = m._replace(df=max((m.df + 1) * parts[0].kept - 1, 1))
        if parts[0].draws is None:
            return m
        drawn = _net([part.draws for part in parts])
        actual, predicted = np.var(drawn[:, ~np.isnan(drawn[0])], axis=1).tolist()
        if m.variance and predicted:
            actual *= m.variance / predicted
        noise = 1e-14 * max(abs(part.value or 0) for part in parts)
        variance = actual if actual > noise**2 else 0.0
        return m._replace(variance=variance, spread=variance * (m.effective - 1 or 1))

    def _spread(self, *models: int) -> Array | None:
        """That of streamed scores within their cells."""
        samples = [self.study.samples[number] for number in models]
        if len(samples) == 1 or not samples[0].spread:
            return samples[0].spread.get("")
        old, new = samples
        if old.name in new.spread:
            return new.spread[old.name]
        mirrored = old.spread[new.name].copy()
        mirrored["third"] *= -1
        mirrored["above"], mirrored["below"] = mirrored["below"].copy(), mirrored["above"].copy()
        return mirrored

    def run_spreads(self, *models: int) -> list[RunSpread]:
        """The independent parts of the variation between training runs."""
        tables = [self.estimates.models[number].runs for number in models]
        if tables[0] is None:
            return []
        if self.design.paired_runs and len(models) == 2:
            return [RunSpread.of(_net(tables), self.samplings[models[0]])]
        return [self._run_spreads[number] for number in models]

    @cached_property
    def _run_spreads(self) -> list[RunSpread]:
        pairs = zip(self.estimates.models, self.samplings, strict=True)
        return [RunSpread.of(m.runs, sampling) for m, sampling in pairs if m.runs is not None]

    def model(self, number: int) -> Evidence:
        return self._finished(self.on_items(number), number)

    def difference(self, old: int, new: int) -> Evidence:
        found = self._finished(self.on_items(old, new), old, new)
        if not self.study.options.margin or self.counted or self.design.unit != "item":
            return found
        return small_samples.no_harm(found, *self.harm(old, new))

    def _finished(self, items: Evidence, *models: int) -> Evidence:
        found = with_runs(items, spreads) if (spreads := self.run_spreads(*models)) else items
        if more := intervals.sources(self.design):
            return replace(found, method=found.method.plus("", *more))
        return found

    def on_items(self, *models: int) -> Evidence:
        """The evidence on one model or on new − old, before any training runs are allowed for."""
        m, ends = self.moments(*models), self.estimates.ends
        if self.design.unit != "item":
            return self._of_replicates(m, models)
        if self.counted and ends:
            if len(models) == 1:
                return intervals.wilson(m, ends)
            if self.design.paired:
                return intervals.tango(m, ends)
            return intervals.miettinen_nurminen(
                self.moments(models[0]), self.moments(models[1]), ends
            )
        if len(models) == 1:
            return self._one(m, *models)
        if self.design.paired:
            return self._paired(m, *models)
        apart = [self.estimates.models[number] for number in models]
        if ends and not all(self.moments(number).variance for number in models):
            return intervals.combined(*map(self._share, models))
        if not m.variance or any(part.unseen for part in apart):
            return intervals.combined(*map(self.on_items, models))
        return small_samples.with_bias(self._t(m, 2), _net([part.bias for part in apart]))

    def _t(self, m: Moments, models: int) -> Evidence:
        jackknife = self.estimates.models[0].value is not None
        method = intervals.t_method(
            self.design.unit, models == 2 and not self.design.paired, jackknife
        )
        return small_samples.long_tail(m, method, self._limits(models))

    def _limits(self, models: int) -> tuple[float, float]:
        return self.limits if models == 1 else between(self.limits)

    def _one(self, m: Moments, number: int) -> Evidence:
        own, ends = self.estimates.models[number], self.estimates.ends
        if ends is not None:
            found = self._share(number)
        elif not m.variance:
            unseen = intervals.to_range(m, self.limits, self._size(number))
            return small_samples.only_unseen(
                m.value, *self._of_classes(own, m, unseen), self.limits
            )
        elif own.unseen and math.isfinite(self.limits[1] - self.limits[0]):
            df = math.inf if self.samplings[number].plain else m.df
            found = intervals.share(m, self.limits, math.inf, df)
        else:
            found = self._t(m, 1)
        if own.value is not None:
            unseen = self._of_classes(own, m, (Unseen(), Unseen()))
        elif math.isfinite(self.limits[1] - self.limits[0]) and self._spread(number) is None:
            # Scores that pile up at one end of their range may hide a few at the other.
            count = self.samplings[number].count
            near = 1e-12 * (self.limits[1] - self.limits[0])
            floor, ceiling = (
                count[abs(own.scores - end) <= near].sum() / m.n for end in self.limits
            )
            below, above = m.value - self.limits[0], self.limits[1] - m.value
            unseen = (
                Unseen.among(m.effective, below * intervals.tied(ceiling)),
                Unseen.among(m.effective, above * intervals.tied(floor)),
            )
        else:
            return found
        return small_samples.with_unseen(small_samples.with_bias(found, own.bias), *unseen)

    def _share(self, number: int) -> Evidence:
        """For right-or-wrong answers, of which one kind may be rare."""
        m, sample = self.moments(number), self.study.samples[number]
        most, sampling = m.n * sample.rows / sample.size, self.samplings[number]
        found = intervals.share(m, self.limits, most, m.df)
        if sampling.cluster is None:
            return found
        side = LOWER if 2 * m.value > sum(self.limits) else UPPER
        units = sampling.holding(self.scores(number) != self.limits[side == LOWER])
        # However few they are, a cluster tells as much as one answer.
        variance = min(intervals.on_few_units(m, units).variance, m.spread / m.units)
        rare = intervals.share(m._replace(variance=variance), self.limits, most, m.df)
        return extended(found, rare, side)

    def _of_classes(
        self, own: Influence, m: Moments, otherwise: tuple[Unseen, Unseen]
    ) -> tuple[Unseen, Unseen]:
        """Unseen items of the metric's own classes, on the effective sample size."""
        if own.unseen is None or not any(side.move for side in own.unseen):
            return otherwise
        below, above = (side.times(m.n / m.effective) for side in own.unseen)
        return below, above

    def _paired(self, d: Moments, old: int, new: int) -> Evidence:
        limits = between(self.limits)
        if not d.variance:
            if d.value and not d.spread:
                return small_samples.constant(d.value, d.units, 2 * abs(d.value), limits)
            # Models that always agree could differ by as much as their scores do.
            span = max(self._span(old), self._span(new))
            unseen = self.harm(old, new, span if self.of_means else 0)
            return small_samples.only_unseen(d.value, *unseen, limits, PAIRED_EXTRA)
        before, after = self.estimates.models[old], self.estimates.models[new]
        found = self._t(d, 2)
        if before.unseen:
            found = small_samples.with_bias(found, after.bias - before.bias)
        if self.estimates.ends and d.value:
            side = UPPER if d.value > 0 else LOWER
            units = self.samplings[old].holding(side * self.scores(old, new) > 0)
            found = extended(found, self._t(intervals.on_few_units(d, units), 2), side)
        if before.unseen and self.study.metric.takes != "class scores" and before.draws is None:
            unseen = self.harm(old, new)
        else:
            unseen = intervals.reversals(d, self._ties(d, old, new))
        return small_samples.with_unseen(found, *unseen, PAIRED_EXTRA)

    def _ties(self, d: Moments, old: int, new: int) -> float:
        """The share of paired items on which the models give the same."""
        before, after = (self.study.samples[number] for number in (old, new))
        if self.of_means or before.item is not None or after.item is not None:
            return 1 - (d.above + d.below) / d.n
        role = "prediction" if "prediction" in before.values else "score"
        if before.values[role].shape != after.values[role].shape:
            return 0.0
        same = (before.values[role] == after.values[role]).reshape(before.rows, -1).all(axis=1)
        return float(self.samplings[old].count[same].sum()) / d.n

    def harm(self, old: int, new: int, size: float = 0.0) -> tuple[Unseen, Unseen]:
        """Unseen items on which one model fails outright and the other does not, down and up."""
        d, own = self.moments(old, new), [self.moments(number) for number in (old, new)]
        n = d.effective if self.design.paired else min(m.effective for m in own)
        size = size or max(self._size(old), self._size(new))
        sized = d._replace(variance=0.0, units=n)
        plain = intervals.to_range(sized, between(self.limits), size)
        before, after = (self.estimates.models[number].unseen for number in (old, new))
        if before is None or after is None:
            return plain
        inflation = (d.n if self.design.paired else min(m.n for m in own)) / n
        below, above = (after[side].plus(before[1 - side]).times(inflation) for side in (0, 1))
        return below if below.move else plain[0], above if above.move else plain[1]

    def _span(self, number: int) -> float:
        cells = self._spread(number) if self.of_means and not self.summarised else None
        ends = self.scores(number) if cells is None else [cells["least"], cells["most"]]
        return float(np.ptp(ends))

    def _size(self, number: int) -> float:
        """The size of a model's scores, which stands in for a range that is not known."""
        m = self.moments(number)
        size = m.size if self.of_means else abs(m.value)
        return size or max(self._largest) or 1.0

    def _of_replicates(self, m: Moments, models: tuple[int, ...]) -> Evidence:
        """Plain t for a handful of runs, folds or data sets, whose skewness cannot be told."""
        if not m.variance:
            m = m._replace(variance=len(models) * self._grain**2 / 12 / m.units)
        method = intervals.t_method(
            self.design.unit, len(models) == 2 and not self.design.paired, not self.of_means
        )
        return intervals.student(m, method, self._limits(len(models)))

    @cached_property
    def _grain(self) -> float:
        """The step to which scores may have been rounded, which hides a variance of step² / 12.

        It is the least gap between them, or what one item adds. They have two digits or more.
        """
        seen = np.unique(np.concatenate([model.scores for model in self.estimates.models]))
        largest, tested = max(self._largest) or 1.0, self.study.data.tested
        gaps = np.diff(seen)
        grain = float(gaps[gaps > 1e-12 * largest].min(initial=largest / 10))
        return min(grain, largest * self.moments(0).n / tested) if tested else grain

    def _resamples(self, *models: int) -> list[Floats]:
        parts = [self.estimates.models[number] for number in models]
        drawn = [(p.value or 0) + p.draws[0] for p in parts if p.draws is not None]
        if len(drawn) == 2:
            drawn.append(drawn[1] - (drawn[0] if self.design.paired else drawn[0][::-1]))
        return drawn

    def joint(self) -> Joint:
        numbers = range(len(self.study.samples))
        own = [self.moments(number) for number in numbers]
        df = min(m.df for m in own)
        if self.counted and self.design.paired:
            shares, n = self._both.diagonal() / own[0].n, own[0].n
            span = self.limits[1] - self.limits[0]
            # A model that is always right must keep a variance of exactly 0.
            matrix: Floats = (self._both - n * np.outer(shares, shares)) * (span**2 / (n * (n - 1)))
            return Joint(matrix, math.inf)
        unknown = self.design.paired_runs or (self.design.times and self.design.clusters)
        if unknown or self.study.samples[0].spread:
            return super().joint() if unknown else Joint(self._from_variances(), df)
        if self.design.paired:
            matrix = covariance(self._errors)
        else:
            matrix = np.diag([m.variance for m in own])
        if spreads := self._run_spreads:
            matrix += np.diag([spread.excess for spread in spreads])
            df = min(df, 2 * min(len(spread.scores) for spread in spreads) - 2)
        return Joint(matrix, df)

    def _from_variances(self) -> Floats:
        """The covariance of streamed scores, which keep the variance of each difference."""
        own = np.array([self.moments(i).variance for i in range(len(self.study.samples))])
        matrix = np.diag(own)
        for old, new in combinations(range(len(own)), 2):
            shared = (own[old] + own[new] - self.moments(old, new).variance) / 2
            matrix[old, new] = matrix[new, old] = shared
        return matrix

    @cached_property
    def _both(self) -> Floats:
        """How many items each two models both get right."""
        right = np.array([m.scores == self.limits[1] for m in self.estimates.models], dtype=float)
        count = self.study.samples[0].count
        return np.asarray((right if count is None else right * count) @ right.T)

    def tails(self, low: Ints, high: Ints) -> Array:
        from nofluke.inference.ranking import screen

        if self.counted and self.design.paired:
            both = self._both[low, high]
            return screen.tango(self._both[high, high] - both, self._both[low, low] - both)
        models, design = self.estimates.models, self.design
        of_units = design.unit == "item" and not (design.runs or design.times)
        of_rows = self.study.samples[0].count is None and models[0].draws is None
        if not (design.paired and of_units and of_rows and len(low) > screen.FEW_PAIRS):
            return super().tails(low, high)
        own = [self.moments(number) for number in range(len(models))]
        values, bias = np.array(
            [(m.value, each.bias) for m, each in zip(own, models, strict=True)]
        ).T
        gaps = values[high] - values[low] - np.maximum(bias[high] - bias[low], 0)
        down, up = np.array([[side.move for side in m.unseen or (Unseen(),) * 2] for m in models]).T
        moves = (down[high] + up[low]) * max(m.n / m.effective for m in own)
        return screen.long_tail(self._errors, min(m.df for m in own), low, high, gaps, moves)

    @cached_property
    def _errors(self) -> Floats:
        return np.array([self.samplings[0].errors(m.scores) for m in self.estimates.models])


def _net(parts: list[Any]) -> Any:
    """One model's part, or new's less old's."""
    return parts[0] if len(parts) == 1 else parts[1] - parts[0]
