"""Descriptive statistics."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from nofluke.arrays import Floats
from nofluke.data import values
from nofluke.data.load import is_table, load
from nofluke.errors import InputError, check_choice, check_count, quote
from nofluke.inference.moments import item_means
from nofluke.options import Missing
from nofluke.results.description import Description
from nofluke.results.inputs import Counts, Summary
from nofluke.saving import paths_among
from nofluke.toolbox.classical.descriptive import linked_se, modes, quartiles
from nofluke.toolbox.independence import dependence_of_rows, link
from nofluke.toolbox.moments import spread_of


def describe(
    x: Any = None,
    *,
    weights: Any = None,
    by: Any = None,
    ddof: int = 1,
    data: Any = None,
    score: str | None = None,
    missing: Missing | None = None,
) -> Description:
    """The centre, spread and shape of some values.

    Args:
        x: Values, a file, `Counts` or `Summary`. With `data`, the name of a column or a model.
        weights: How much each value matters, as a column or an array. Only their ratios count.
        by: A column or array of labels. Each group is then described too, in `groups`.
        ddof: The variance divides by n − `ddof`: 1 for a sample, 0 for a whole population.
        data: A table or path.
        score: The column to describe, where a file has several.
        missing: What to do with a missing value.
    """
    if (ddof := check_count("ddof", ddof)) > 1:
        raise InputError(f"`ddof=` got {ddof}, but takes 1 (divide by n − 1) or 0 (by n).")
    if isinstance(x, Counts | Summary):
        if weights is not None or by is not None:
            raise InputError("`weights=` and `by=` need the values themselves, not their summary.")
        if isinstance(x, Summary):
            return _of_summary(x, ddof)
        count = np.array([x.total - x.correct, x.correct], float)
        found = _of_sorted("x", np.flatnonzero(count) * 1.0, count[count > 0], ddof, tally=True)
        return replace(found, mean=x.correct / x.total)
    if x is None and data is None:
        raise InputError("There is nothing to describe. Give some values or a file.")
    table = x if data is None and is_table(x) else data
    if missing is not None:
        check_choice("missing", missing, ("error", "drop", "zero"))
    repeated = table is None and len(getattr(x, "shape", ())) == 2
    if repeated:
        (sample,) = load({"x": x}, roles={}, missing=missing, fewest=1).samples
        x = item_means(sample.item, sample.values["score"])
    drop = missing == "drop"
    name, numbers = values.values(x, data=data, score=score, missing="keep" if drop else missing)
    kept, shares, notes = ~np.isnan(numbers), None, []
    if repeated:
        notes.append("Repeated values were averaged, so that each item counts once.")
    if weights is not None:
        shares = _weights(_beside(weights, "weights", table, len(numbers)), drop=drop)
        kept &= shares > 0
    if not kept.any():
        raise InputError(f"{quote(name)} has no value that is present and has any weight.")
    rows: Any = slice(None)
    if lost := len(kept) - np.count_nonzero(kept):
        rows = np.flatnonzero(kept)
        notes.append(f"{lost:,} values were left out, being missing or without weight.")

    shared = None
    # A source of several tables has no one column to look in.
    with suppress(InputError):
        shared = None if table is None else link(table, (x, by, score))
    # Where `x` names one model of the table, the column has other models' rows too.
    aligned = shared is not None and len(shared.codes) == len(numbers)
    if shared and aligned:
        notes.append(f"The standard error allows for rows that share {quote(shared.column)}.")

    def of(name: str, rows: Any) -> Description:
        own = None if shares is None else shares[rows]
        found = _of_values(name, numbers[rows], own, ddof)
        if shared and aligned:
            return replace(found, se=linked_se(numbers[rows], own, shared.codes[rows]))
        return found

    whole, groups = of(name, rows), {}
    if by is not None:
        positions = np.where(kept, np.arange(len(kept)), np.nan)
        parts = values.split(positions, _beside(by, "by", table, len(kept)), missing="drop")
        groups = {label: of(label, part.astype(np.intp)) for label, part in parts.items()}
    if table is not None and not aligned and (role := dependence_of_rows(x, data, score)):
        whole = replace(whole, se=None)
        notes.append(f"The values come in {role}s. For the standard error, use estimate.")
    return replace(whole, groups=groups, notes=(*notes, *whole.notes), sources=paths_among(x, data))


def _beside(given: Any, option: str, table: Any, n: int) -> Any:
    """The array or column that goes with the values, row by row."""
    if isinstance(given, str) and table is None:
        raise InputError(
            f"`{option}=` got {quote(given)}, but there is no table. Give it as `data=`."
        )
    column = values.column(given, data=table if isinstance(given, str) else None)
    if column.shape != (n,):
        raise InputError(
            f"There are {n:,} values, but `{option}=` has {len(column):,}. Give one for each."
        )
    return column


def _weights(column: Any, *, drop: bool) -> Floats:
    _, weights = values.values(column, name="weights", missing="zero" if drop else None)
    if weights.min() < 0:
        raise InputError(f"`weights=` holds {weights.min():g}, but no weight can be negative.")
    return np.asarray(weights / (weights.max() or 1))


def _of_summary(x: Summary, ddof: int) -> Description:
    sd = x.sd * math.sqrt((x.n - 1) / (x.n - ddof))
    return Description(
        method="from a summary",
        notes=("A summary says nothing of the median, modes, range or skewness.",),
        name="x",
        n=x.n,
        mean=x.mean,
        variance=sd * sd,
        sd=sd,
        se=x.sd / math.sqrt(x.n),
        ddof=ddof,
    )


def _of_values(name: str, x: Floats, weights: Floats | None, ddof: int) -> Description:
    if weights is None or weights.min() == weights.max():
        return _of_sorted(name, np.sort(x), None, ddof)
    order = np.argsort(x)
    return _of_sorted(name, x[order], weights[order], ddof)


def _of_sorted(
    name: str, x: Floats, weights: Floats | None, ddof: int, *, tally: bool = False
) -> Description:
    """With `tally`, the weights are counts of values. Otherwise only their ratios matter."""
    spread = spread_of(x, weights)
    n = int(spread.n) if tally else len(x)
    weighted = weights is not None and not tally
    # Kish's effective sample size takes the place of n in the correction n / (n − 1).
    size = spread.n**2 / float(np.sum(weights**2)) if weights is not None and weighted else n
    varies = x[0] < x[-1] and spread.squares > 0
    moment = spread.squares / spread.n if varies else 0.0
    error = moment / n
    if weights is not None and weighted and varies:
        error = float(np.sum((weights * (x - spread.mean)) ** 2)) / spread.n**2
    variance = moment * size / (size - ddof) if size > ddof else None
    q1, median, q3 = quartiles(x, weights, tally=tally).tolist()
    notes = ["One value has no sample variance or standard error."] * (size <= 1)
    notes += ["The values are all the same, so they have no skewness."] * (not varies)
    return Description(
        method="weighted descriptive statistics" if weighted else "descriptive statistics",
        notes=tuple(notes),
        name=name,
        n=n,
        mean=spread.mean if varies else float(x[0]),
        median=median,
        modes=modes(x, weights),
        minimum=float(x[0]),
        maximum=float(x[-1]),
        range=float(x[-1] - x[0]),
        q1=q1,
        q3=q3,
        iqr=q3 - q1,
        variance=variance,
        sd=None if variance is None else math.sqrt(variance),
        se=math.sqrt(error * size / (size - 1)) if size > 1 else None,
        skewness=spread.skewness if varies else None,
        ddof=ddof,
        values=x,
        weights=weights,
    )
