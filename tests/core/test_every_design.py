"""Every mix of the parts of a design, with every kind of score, obeys the rules or is refused."""

import json
import math

import numpy as np
import pandas as pd
from hypothesis import event, given, settings
from hypothesis import strategies as st
from pytest import approx  # noqa: PT013

import nofluke as nf

# From standard normal noise to a score, and the metric. Labels and numbers have a truth.
KINDS = {
    "coins": (lambda z: 1.0 * (z < 1), None),
    "ratings": (lambda z: 1.0 + np.digitize(z, [-2, -1.6, -1.2, -0.4]), None),
    "tied": (lambda z: np.minimum(z, -0.5) + 4, None),
    "skewed": (np.exp, None),
    "median": (np.exp, "median"),
    "tied p90": (lambda z: np.rint(2 * z) + 9, "p90"),
    "iqm": (np.exp, "iqm"),
    "f1": (lambda z: z > 0.3, "f1"),
    "f1_macro": (lambda z: np.digitize(z, [-0.5, 0.5]), "f1_macro"),
    "r2": (lambda z: z, "r2"),
    "spearman": (lambda z: z, "spearman"),
}
WITH_TRUTH = ("f1", "f1_macro", "r2", "spearman")
COLUMNS = ("cluster", "time", "weight", "task", "repeat", "run", "fold")


@st.composite
def studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, kind = draw(st.sampled_from([12, 36, 90])), draw(st.sampled_from(list(KINDS)))
    parts = draw(st.sets(st.sampled_from(COLUMNS), max_size=4))
    item, run, repeat = np.indices((n, 3 if "run" in parts else 1, 2 if "repeat" in parts else 1))
    item, run, repeat = item.ravel(), run.ravel(), repeat.ravel()
    columns = {
        "cluster": item // 2,
        "time": item * 1.5,
        "weight": rng.uniform(0.5, 3, n)[item],
        "task": np.where(item % 6 < 2, "a", "b"),
        "repeat": repeat,
        "run": run,
        "fold": item * 3 // n,
    }
    table = pd.DataFrame({"id": item} | {part: columns[part] for part in parts})
    score, metric = KINDS[kind]
    ease = rng.normal(size=n)[item]
    if kind in WITH_TRUTH:
        table["truth"] = score(ease)
    changed = rng.random(len(item)) < draw(st.sampled_from([0, 0.15, 1]))
    old, other = (
        0.8 * ease + rng.normal(0, 0.6, (2, len(item))) + rng.normal(0, 0.2, (2, 3))[:, run]
    )
    role = "prediction" if kind in WITH_TRUTH else "score"
    tables = [table.assign(**{role: score(z)}) for z in (old, np.where(changed, other, old))]
    options = {part: part for part in parts} | {
        "metric": metric,
        "level": draw(st.sampled_from([0.8, 0.95, 0.999])),
        "paired": draw(st.sampled_from([None, None, True, False])),
        "margin": draw(st.sampled_from([None, None, 0.05])),
        "resamples": 1000,
    }
    if "task" in parts:
        options["task_weights"] = "equal"
    return tables, options, bool(changed.all())


def attempt(*tables, **options):
    try:
        return nf.compare(*tables, **options)
    except nf.InputError:
        return None


def figures(found):
    return found.difference.value, found.difference.low, found.difference.high, found.p_value


def check_rules(found, level):
    for row in (found, *found.tasks):
        value, low, high, p = figures(row)
        assert 0 < p <= 1
        assert low <= value <= high
        assert low < high
        if p != approx(1 - level):
            assert (p < 1 - level) == (not low <= 0 <= high)
        inside = row.margin is not None and -row.margin < low and high < row.margin
        assert (row.verdict == "equivalent") == inside
        assert inside or (row.verdict == "inconclusive") == (low <= 0 <= high)
        assert (row.sensitivity is not None) == (row.verdict == "inconclusive")
    least, most = found.design.bounds or (-math.inf, math.inf)
    for model in (found.old, found.new):
        assert least <= model.low <= model.value + 1e-12
        assert model.value - 1e-12 <= model.high <= most
        assert model.low < model.high
    json.dumps(found.to_dict(), allow_nan=False)
    assert str(found).lower().startswith(found.verdict)


@settings(max_examples=400)
@given(studies())
def test_each_mix_obeys_the_rules_or_is_refused(study):
    (old, new), options, varied = study
    found = attempt(old, new, **options)
    event("refused" if found is None else "answered")
    if found is None:
        assert attempt(new, old, **options) is None
        return
    check_rules(found, options["level"])
    value, low, high, p = forward = figures(found)
    close = {"rel": 1e-6, "abs": 1e-9}
    assert figures(nf.compare(new, old, **options)) == approx((-value, -high, -low, p), **close)
    shuffled = (table.sample(frac=1, random_state=i) for i, table in enumerate((old, new)))
    assert figures(nf.compare(*shuffled, **options)) == approx(forward, **close)
    # Scores that are all 1 are known to be right answers, and in other units they are not.
    if "score" in old and old.score.nunique() + new.score.nunique() > 2:
        scaled = (table.assign(score=7.3 * table.score) for table in (old, new))
        other = nf.compare(*scaled, **options | {"margin": options["margin"] and 7.3 * 0.05})
        assert figures(other) == approx((7.3 * value, 7.3 * low, 7.3 * high, p), **close)
    if varied and found.difference.se and "tied" not in str(options["metric"]):
        check_effects(found, old, new, options)


def check_effects(found, old, new, options):
    """Without any one part, the figures differ. Folds only check their clusters and times."""
    without = {part: {part: False} for part in ("weight", "cluster", "time") if part in options}
    if "fold" in options:
        without = {part: off for part, off in without.items() if part == "weight"}
    if "task" in options:
        without["task"] = {"task_weights": "size"}
    for part, off in without.items():
        other = attempt(old, new, **options | off)
        assert other is None or other.design != found.design
        if other is not None and options["metric"] in (None, "r2") and "time" not in options:
            ours, theirs = ((r.old.se, r.new.se, *figures(r)) for r in (found, other))
            assert ours != theirs, part
