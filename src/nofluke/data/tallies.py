"""Rows reduced to cells, a batch at a time: their counts, and the spread of their scores."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import polars as pl

from nofluke.arrays import Array
from nofluke.data.dataset import SPREAD
from nofluke.tables.scan import BATCH, ROW, NeedsRowsError

COUNT = " count"
# With more cells, little is gained over loading the rows.
MOST_CELLS = 20_000_000
# A difference that is this share of the scores' size comes from rounding, and is none.
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True)
class Tally:
    """How rows become cells.

    Attributes:
        keys: The columns in which the rows of a cell are equal.
        scores: The columns of floats that are averaged. A cell has blanks only, or none.
        paired: Whether the spread of each two scores' difference is wanted too.
        examples: The columns in which a cell shows its first row, for a message to point at.
        bounded: Whether no cell is looked at alone, so that its batch's extremes do for its own.
    """

    keys: Sequence[str] = ()
    scores: Sequence[str] = ()
    paired: bool = False
    examples: Sequence[str] = ()
    bounded: bool = False

    def cells(self, batch: pl.DataFrame) -> pl.DataFrame:
        flags = [k for k in self.keys if batch[k].dtype == pl.Boolean and not batch[k].has_nulls()]
        if 0 < len(flags) <= 3 and not (self.scores or self.examples):
            return self._flags_counted(batch, flags)
        kinds = {f"{name} kind": self._kind(batch[name]) for name in self.scores}
        varied = {name: kind for name, kind in kinds.items() if kind is not None}
        query = batch.lazy().with_columns(**varied)
        if varied:
            query = query.with_columns(pl.col(self.scores).fill_nan(0).fill_null(0))
        totals = {COUNT: pl.len().cast(pl.Int64)}
        # What is the same in every cell would only slow the grouping.
        constants = {name: pl.lit(0, pl.Int8) for name in kinds if name not in varied}
        sizes = {}
        for name in self.scores:
            least, most = np.array([batch[name].min(), batch[name].max()], float)
            sizes[name] = float(np.nan_to_num(max(-least, most)))
            totals |= _moments(name, -np.inf if varied else least, 0.0)
            if self.bounded and not varied:
                constants |= {f"{name} least": pl.lit(least), f"{name} most": pl.lit(most)}
            else:
                totals |= {f"{name} least": pl.min(name), f"{name} most": pl.max(name)}
        for name, (old, new) in self._differences().items():
            query = query.with_columns((pl.col(new) - pl.col(old)).alias(name))
            totals |= _moments(name, -np.inf, _ROUNDING * max(sizes[old], sizes[new]))
        if keys := [*self.keys, *varied]:
            query = query.group_by(keys).agg(*self._examples(), **totals)
        else:
            query = query.select(*self._examples(), **totals)
        return query.with_columns(**constants).collect(engine="streaming")

    def _flags_counted(self, batch: pl.DataFrame, flags: Sequence[str]) -> pl.DataFrame:
        """Counting the bits of a few true-or-false keys is much quicker than grouping by them."""
        keys = [key for key in self.keys if key not in flags]
        ways = [
            dict(zip(flags, way, strict=True)) for way in product([False, True], repeat=len(flags))
        ]
        counts = [
            pl.all_horizontal(pl.col(f) if on else ~pl.col(f) for f, on in way.items())
            .sum()
            .alias(str(n))
            for n, way in enumerate(ways)
        ]
        query = batch.lazy().group_by(keys).agg(counts) if keys else batch.lazy().select(counts)
        table = query.collect(engine="streaming")
        return pl.concat(
            table.select(*keys, pl.col(str(n)).cast(pl.Int64).alias(COUNT), **way)
            for n, way in enumerate(ways)
        )

    def _kind(self, scores: pl.Series) -> pl.Expr | None:
        """-1 for a blank. For messages, other scores differ by the limits that those name."""
        x = pl.col(scores.name)
        kind = (x < 0).cast(pl.Int8) + 2 * (x > 1).cast(pl.Int8) + 4 * x.is_infinite().cast(pl.Int8)
        if self.examples:
            return pl.when(x.is_not_nan()).then(kind).otherwise(-1).cast(pl.Int8)
        if {*scores.head(100)} <= {0, 1, None}:
            # Right and wrong stay apart, even beside a model whose scores are continuous.
            return pl.when(x.is_not_nan()).then(x == 1).otherwise(-1).cast(pl.Int8)
        if scores.has_nulls() or np.isnan(float(scores.sum())):
            return -x.is_nan().fill_null(True).cast(pl.Int8)
        return None

    def _differences(self) -> dict[str, tuple[str, str]]:
        pairs = combinations(self.scores, 2) if self.paired else ()
        return {f"{new} - {old}": (old, new) for old, new in pairs}

    def _examples(self) -> list[pl.Expr]:
        return [pl.col(name).get(pl.col(ROW).arg_min()) for name in self.examples]

    def of(self, parts: Iterable[pl.DataFrame]) -> pl.DataFrame:
        """One table from the `cells` of all the batches, with each score's mean under its name."""
        held: list[pl.DataFrame] = []
        for part in parts:
            held.append(part.filter(pl.col(COUNT) > 0))
            if sum(map(len, held)) > max(BATCH, 2 * len(held[0])):
                held = [self._merged(held)]
            if len(held[0]) > MOST_CELLS:
                raise NeedsRowsError(f"a table with over {MOST_CELLS:,} distinct kinds of row")
        table = self._merged(held).sort(ROW if self.examples else self._keys())
        for name in self.scores:
            least, most = pl.col(f"{name} least"), pl.col(f"{name} most")
            mean = pl.when(least == most).then(least).otherwise(f"{name} mean")
            # Scores that overflow or are infinite must not cancel, but be refused as in memory.
            largest = pl.max_horizontal(most, -least)
            mean = pl.when(largest > 1e60).then(largest).otherwise(mean)
            table = table.with_columns(pl.when(pl.col(f"{name} kind") >= 0).then(mean).alias(name))
        return table

    def _keys(self) -> list[str]:
        return [*self.keys, *(f"{name} kind" for name in self.scores)]

    def _merged(self, parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
        """The moments are pooled as by Chan, Golub and LeVeque (1983)."""
        n, keys = pl.col(COUNT), self._keys()
        totals, steps = [n.sum(), *self._examples()], []
        for name in [*self.scores, *self._differences()]:
            mean, second, step = (pl.col(f"{name} {part}") for part in ("mean", "second", "step"))
            pooled = mean.first() + ((mean - mean.first()) * n).sum() / n.sum()
            steps.append((mean - pooled.over(keys)).alias(f"{name} step"))
            totals += [pooled, (second + n * step**2).sum()]
            totals += [pl.col(f"{name} {field}").sum() for field in ("size", "above", "below")]
            totals.append((pl.col(f"{name} third") + 3 * step * second + n * step**3).sum())
            if name in self.scores:
                totals += [pl.col(f"{name} least").min(), pl.col(f"{name} most").max()]
        return (
            pl.concat(parts, how="diagonal_relaxed").with_columns(steps).group_by(keys).agg(totals)
        )


def _moments(name: str, least: float, noise: float) -> dict[str, pl.Expr]:
    """A cell's totals. Most scores have no signs to count, which a bound `least` can tell."""
    x, n = pl.col(name), pl.len().cast(pl.Int64)
    second = x.var(ddof=0)
    return {
        f"{name} mean": x.mean(),
        f"{name} second": second * n,
        f"{name} third": x.skew().fill_nan(0) * second**1.5 * n,
        f"{name} size": x.mean() * n if least >= 0 else x.abs().sum(),
        f"{name} above": n if least > 0 else (x > noise).sum().cast(pl.Int64),
        f"{name} below": n * 0 if least >= 0 else (x < -noise).sum().cast(pl.Int64),
    }


def spread(cells: pl.DataFrame, score: str, less: str | None = None) -> Array:
    """The SPREAD records of a score, or of its difference from an earlier one."""
    name = score if less is None else f"{score} - {less}"
    found = np.zeros(len(cells), dtype=SPREAD)
    for field in SPREAD.names or ():
        if f"{name} {field}" in cells:
            found[field] = cells[f"{name} {field}"].to_numpy()
    if less is None:
        equal = found["least"] == found["most"]
    else:
        ends = cells[[f"{own} {end}" for own in {score, less} for end in ("least", "most")]]
        noise = _ROUNDING * np.abs(ends.to_numpy()).max()
        equal = found["second"] <= cells[COUNT].to_numpy() * noise**2
    found["second"][equal] = found["third"][equal] = 0
    return found
