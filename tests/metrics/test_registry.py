"""One registry names every statistic, and says what it takes."""

from collections import Counter

import numpy as np
import pytest

import nofluke as nf
from nofluke.metrics.metric import Rows
from nofluke.metrics.registry import METRICS, NAMES, resolve, takes


def test_no_name_has_two_meanings():
    names = Counter(name for metric in METRICS for name in (metric.name, *metric.synonyms))
    assert max(names.values()) == 1


@pytest.mark.parametrize("name", NAMES)
def test_every_listed_name_resolves_and_declares_its_predictions(name):
    metric = resolve(name.upper())
    assert metric.name == name
    assert (takes(name) is not None) == ("prediction" in metric.needs)


@pytest.mark.parametrize(
    ("given", "name"),
    [("sd", "std"), ("Macro-F1", "f1_macro"), ("p99.9", "p99.9"), ("bleu(ja-mecab)",) * 2],
)
def test_other_spellings(given, name):
    assert resolve(given).name == name


@pytest.mark.parametrize("name", ["median", "p90", "iqm", "ratio"])
def test_no_range_is_taken_from_the_values(name):
    x = np.random.default_rng(0).uniform(0.9, 1, 30)
    values = {"score": x, "denominator": np.ones(30)}
    assert resolve(name).suited_to([Rows(values)]).limits == (-np.inf, np.inf)


@pytest.mark.parametrize("name", ["min", "max", "range"])
def test_an_extreme_gets_no_interval(name):
    with pytest.raises(nf.InputError, match="has no interval"):
        nf.estimate(np.arange(30.0), metric=name)
