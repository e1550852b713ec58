"""What each item does to a user's function, from as few calls as will do.

Equal items are left out once, and many unequal ones in groups (Kott 2001). The jackknife fails for
a function that jumps, such as a median, so a bootstrap measures how far the function's variance is
from what the jackknife predicts. Labels need none: a function of them is one of a few counts.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from nofluke.arrays import Array, Floats, Ints
from nofluke.data.dataset import Sample
from nofluke.errors import InputError
from nofluke.inference.estimates import Influence
from nofluke.inference.jackknife import unseen
from nofluke.inference.moments import group_sums, total
from nofluke.inference.small_samples import PROBE
from nofluke.inference.study import Study
from nofluke.metrics.binding import unpooled
from nofluke.resampling.chunks import fixed_seed, run_chunks
from nofluke.resampling.function import Function, call_each
from nofluke.resampling.statistic import Statistic
from nofluke.resampling.tally import cell_codes, cells_of, tally

# The jackknife leaves out at most so many groups, and the bootstrap draws so many by default.
MOST_GROUPS, RESAMPLES = 500, 500
# A function is tried with more items of at most so many classes, the rarest first.
_MOST_CLASSES = 20
_CHUNK = 20


def of_functions(study: Study, statistics: Sequence[Statistic], stream: int) -> list[Influence]:
    found, kinds = [], [cell_codes(each.keys, each.size) for each in statistics]
    functions = [unpooled(statistic) for statistic in statistics]
    labels = all(map(is_of_labels, functions)) and max(map(np.max, kinds)) < MOST_GROUPS
    shared = _joint(kinds) if study.data.paired else None
    for statistic, function, sample, own in zip(
        statistics, functions, study.samples, kinds, strict=True
    ):
        assert isinstance(function, Function)
        value = statistic.value(sample.count)
        function.check_order()
        if labels:
            influence = _by_kind(statistic, sample, value, own)
        else:
            cells = own if shared is None else shared
            influence = _by_group(study, statistic, sample, value, cells, stream)
        repeats = function.size / statistic.size
        if len(reached := _probed(function, sample, round(PROBE * repeats))):
            influence = influence._replace(unseen=unseen(value, reached, study.metric.limits))
        found.append(influence)
    return found


def is_of_labels(function: Statistic) -> bool:
    """Whether each answer is one of the truth's labels, and so wholly right or wholly wrong."""
    if not isinstance(function, Function) or len(function.arrays) < 2 or function.inputs != 2:
        return False
    truth, prediction = function.keys[:2]
    flat = truth.ndim == prediction.ndim == 1
    return flat and _is_whole(truth) and _is_whole(prediction) and _mostly_in(prediction, truth)


def _is_whole(values: Array) -> bool:
    return values.dtype.kind != "f" or not (values % 1).any()


def _mostly_in(values: Array, known: Array) -> bool:
    return bool(2 * np.isin(values, known).mean() > 1)


def _joint(kinds: Sequence[Ints]) -> Ints:
    """The kinds of item over all models, in an order that no order of rows or models changes."""
    both = np.sum(kinds, axis=0)
    ranked = sorted(kinds, key=lambda codes: np.sort(both * 2**31 + codes).tobytes())
    return cell_codes(ranked, len(both))


def _shares(sample: Sample) -> Floats:
    """Each row's share of the sample, with all the items that it stands for."""
    mass = np.ones(sample.size) if sample.count is None else sample.count.astype(float)
    mass = mass if sample.weight is None else mass * sample.weight
    return mass / total(mass)


def _pseudo_values(value: float, effects: Floats, shares: Floats) -> Floats:
    return value + np.divide(effects, shares, out=np.zeros(len(shares)), where=shares > 0)


def _drops(statistic: Statistic, value: float, weights: Iterator[Array]) -> Floats:
    """How far the function falls with each of these counts. 0 where it is undefined."""
    drops = np.array([value - statistic.weighted(row[None])[0] for row in weights])
    return np.where(np.isfinite(drops) & (np.abs(drops) > 1e-14 * abs(value)), drops, 0.0)


def _by_kind(statistic: Statistic, sample: Sample, value: float, kinds: Ints) -> Influence:
    count = np.ones(sample.size, dtype=np.int64) if sample.count is None else sample.count
    fewer = (count - (np.arange(len(count)) == item) for item in tally(kinds, count)[0])
    drops, shares = _drops(statistic, value, fewer)[kinds], _shares(sample)
    effects = count * drops * (1 - shares / count)
    bias = -total(effects)
    return Influence(_pseudo_values(value, effects + bias * shares, shares), value, bias)


def _by_group(
    study: Study, statistic: Statistic, sample: Sample, value: float, kinds: Ints, stream: int
) -> Influence:
    group: Ints
    if sample.count is not None or kinds.max() < MOST_GROUPS:
        influence, (one, sizes) = (
            _by_kind(statistic, sample, value, kinds),
            tally(kinds, sample.count),
        )
        effects = group_sums(kinds, (influence.scores - value) * _shares(sample))
        statistic, group = statistic.take(one), np.arange(len(one))
    else:
        group, carriers = _groups(sample, np.argsort(np.argsort(kinds, kind="stable")))
        sizes, shares = np.ones(int(group.max()) + 1, dtype=np.int64), _shares(sample)
        left = ((group != out).astype(np.int64) for out in range(len(sizes)))
        held = group_sums(group, shares)
        effects = _drops(statistic, value, left) * (1 - held)
        effects -= total(effects) * held
        carried = group_sums(group, shares * carriers)
        influence = Influence(_pseudo_values(value, effects, carried)[group], value)
        influence = influence._replace(scores=np.where(carriers, influence.scores, value))
    options = study.options
    parts = run_chunks(
        partial(_resample, statistic, value, group, sizes, effects),
        options.resamples or RESAMPLES,
        _CHUNK,
        rng=fixed_seed(options.rng) + stream,
        executor=options.executor,
        threads=False,
    )
    draws = np.concatenate(parts, axis=1)
    if np.isnan(draws[0]).mean() > 0.5:
        raise InputError(
            f"{study.metric.name} is undefined on most resamples of {study.place(sample)}, so its "
            "error cannot be estimated. Add items of the rare classes."
        )
    return influence._replace(bias=float(np.nanmean(draws[0] - draws[1])), draws=draws)


def _groups(sample: Sample, order: Ints) -> tuple[Ints, Array]:
    """Each item's group, and whether it carries that group's influence.

    Neighbours in time form a group. Independent items or clusters are grouped at random, and one
    of them carries the whole effect, which keeps the sums of the effects' squares and cubes.
    """
    if sample.time is not None:
        if sample.cluster is not None:
            raise InputError(
                "A function of numbers cannot be analysed with both clusters and time. Use a "
                "built-in metric or `define_metric`, or pass `cluster=False` or `time=False`."
            )
        time = np.unique(sample.time, return_inverse=True)[1]
        times = int(time.max()) + 1
        return time * min(times, MOST_GROUPS) // times, np.ones(len(time), dtype=bool)
    unit = order if sample.cluster is None else sample.cluster.codes
    place = np.random.default_rng(0).permutation(int(unit.max()) + 1)[unit]
    return place % MOST_GROUPS, place < MOST_GROUPS


def _resample(
    statistic: Statistic,
    value: float,
    group: Ints,
    sizes: Ints,
    effects: Floats,
    part: range,
    generator: np.random.Generator,
) -> Floats:
    """The function's change on each resample of the groups, and what their `effects` predict."""
    weights = generator.multinomial(sizes.sum(), sizes / sizes.sum(), len(part))
    predicted = np.einsum("rg,g->r", weights / sizes - 1, effects)
    return np.array([statistic.weighted(weights[:, group]) - value, predicted])


def _probed(function: Function, sample: Sample, items: int) -> Floats:
    """The function with more `items` of each kind that a sample of classes can lack."""
    truth, *others = function.arrays
    if function.inputs != 2 or truth.ndim > 1 or not _is_whole(truth):
        return np.empty(0)
    count = np.ones(function.size, int) if sample.count is None else sample.per_row(sample.count)
    order = np.argsort(cell_codes(function.keys, function.size))
    rows = np.repeat(order, count[order])
    data = [array[rows] for array in function.arrays]
    one, sizes = cells_of([function.keys[0][rows]])
    labels = data[0][one[np.argsort(sizes, kind="stable")]]
    if is_of_labels(function):
        labels = np.concatenate([np.setdiff1d(others[0], labels), labels])
        if len(labels) == 1 and truth.dtype.kind in "biuf":
            labels = np.array([not labels[0], labels[0]], dtype=truth.dtype)
        kinds = []
        for own in labels[:_MOST_CLASSES] if len(labels) > 1 else ():
            other = labels[-2] if own == labels[-1] else labels[-1]
            kinds += [(own, own), (own, other), (other, own)]
    elif len(labels) == 2 and others[0].ndim == 1 and others[0].dtype.kind in "biuf":
        # An item that the model cannot place gets a middling score.
        kinds = [(own, np.median(data[1])) for own in labels]
    else:
        return np.empty(0)

    def longer(kind: tuple[Array, Array]) -> list[Array]:
        row = (*kind, *(array[len(rows) // 2] for array in data[2:]))
        return [np.concatenate([a, [more] * items]) for a, more in zip(data, row, strict=True)]

    return call_each(function, map(longer, kinds))
