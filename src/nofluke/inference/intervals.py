"""From the moments of an estimate to its evidence.

The default is t with the two rules of `small_samples`. Right-or-wrong answers get the score
intervals that those rules imitate: Wilson's, Tango's, and Miettinen and Nurminen's.
"""

import math
from functools import cache

from nofluke.inference import proportion
from nofluke.inference.evidence import Evidence, Student, Sum, between, on_scale
from nofluke.inference.moments import Moments
from nofluke.inference.small_samples import Unseen
from nofluke.inference.student import critical
from nofluke.results.design import Design
from nofluke.results.records import Method

Range = tuple[float, float]


def successes(m: Moments, ends: Range) -> int:
    return round(m.n * (m.value - ends[0]) / (ends[1] - ends[0]))


def wilson(m: Moments, ends: Range) -> Evidence:
    return on_scale(proportion.wilson(successes(m, ends), m.n), ends[0], ends[1] - ends[0])


def tango(d: Moments, ends: Range) -> Evidence:
    return on_scale(proportion.tango(d.above, d.below, d.n), 0, ends[1] - ends[0])


def miettinen_nurminen(old: Moments, new: Moments, ends: Range) -> Evidence:
    counts = successes(new, ends), new.n, successes(old, ends), old.n
    return on_scale(proportion.miettinen_nurminen(*counts), 0, ends[1] - ends[0])


def share(m: Moments, ends: Range, most: float, df: float) -> Evidence:
    """Wilson's interval on the sample size that has the variance of `m` (Korn and Graubard 1998).

    That is `most` at the most. A share of 0 or 1 shows no variance, and gets one trial per unit.
    """
    low, span = ends[0], ends[1] - ends[0]
    p = min(max((m.value - low) / span, 0.0), 1.0)
    if 0 < p < 1:
        n = min(p * (1 - p) * span**2 / m.variance, most) if m.variance else m.units
    else:
        n, df = m.units, math.inf
    method = Method("Wilson score interval on the effective sample size", "wilson1927", "korn1998")
    found = on_scale(proportion.wilson(p * n, n, df), low, span)
    se = math.sqrt(m.variance)
    return Sum(value=m.value, se=se, method=method, limits=ends, df=df, parts=((1, found),))


def on_few_units(m: Moments, units: int) -> Moments:
    """The moments of a rare event, whose variance rests on just the `units` that show it.

    Korn and Graubard (1998) put fewer degrees of freedom into the variance, by t's quantiles.
    """
    ratio = critical(0.025, max(min(units, m.df), 2)) / critical(0.025, m.df)
    return m._replace(variance=m.variance * max(ratio, 1) ** 2)


def combined(old: Evidence, new: Evidence) -> Evidence:
    """New − old from separate samples, by their own bounds (Newcombe 1998; Zou and Donner 2008)."""
    return Sum(
        value=new.value - old.value,
        se=math.hypot(old.se, new.se),
        method=Method("MOVER combination of each model's interval", "zou2008"),
        limits=between(new.limits),
        df=min(old.df, new.df),
        parts=((1, new), (-1, old)),
    )


def student(m: Moments, method: Method, limits: Range) -> Evidence:
    return Student(value=m.value, se=math.sqrt(m.variance), method=method, limits=limits, df=m.df)


@cache
def t_method(unit: str, separate: bool, jackknife: bool) -> Method:
    """The name and the sources of the t interval."""
    if jackknife:
        method = Method("jackknife t interval", "tukey1958")
    elif separate:
        method = Method("Welch's t interval", "welch1947")
    else:
        method = Method("t interval", "student1908")
    if unit != "item":
        return method
    return method.plus(" with a skewness correction", "johnson1978")


def sources(design: Design) -> list[str]:
    """Where the variance of this design was published."""
    found = []
    if design.clusters or design.weighted:
        found.append("bell2002")
    if design.times:
        found += ["diebold1995", "lazarus2018"]
    if design.times and design.clusters:
        found.append("cameron2011")
    return found


def to_range(m: Moments, limits: Range, size: float) -> tuple[Unseen, Unseen]:
    """Unseen items at the ends of the range or, where it has none, `size` away."""
    below, above = (abs(limit - m.value) if math.isfinite(limit) else size for limit in limits)
    return Unseen.among(m.effective, below), Unseen.among(m.effective, above)


def tied(ties: float) -> float:
    """How far a share of `ties` calls for unseen items: in full, from a half up."""
    return min(2 * ties, 1.0)


def reversals(d: Moments, ties: float) -> tuple[Unseen, Unseen]:
    """Where most paired items tie, the few that changed may all have gone one way by luck."""
    rooms = (tied(ties) * max(d.size + sign * d.value, 0) for sign in (1, -1))
    below, above = (Unseen.among(d.effective, room) for room in rooms)
    return below, above
