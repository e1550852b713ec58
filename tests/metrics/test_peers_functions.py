"""Other libraries' metric functions, and their habits, as `metric=`."""

from functools import partial

import jiwer
import numpy as np
import pytest
import sacrebleu
from sklearn import metrics

import nofluke as nf

RNG = np.random.default_rng(0)
TRUTH, GUESS = RNG.integers(0, 3, (2, 60))
TEXTS = [f"the cat number {i} sat on the mat" for i in range(12)]
HEARD = [text.replace("cat", "hat" * (i % 3)) for i, text in enumerate(TEXTS)]


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ({"average": "macro"}, "f1_macro"),
        ({"average": "weighted", "zero_division": 0}, "f1_weighted"),
        ({"average": "macro", "labels": [0, 1]}, "f1_score"),
        ({"average": "macro", "zero_division": 1}, "f1_score"),
    ],
)
def test_a_partial_runs_as_the_built_in_only_if_it_is_the_same(options, name):
    function = partial(metrics.f1_score, **options)
    found = nf.estimate(GUESS, truth=TRUTH, metric=function, resamples=100)
    assert (found.value, found.design.metric) == (pytest.approx(function(TRUTH, GUESS)), name)


def test_a_partial_names_the_positive_label():
    function = partial(metrics.recall_score, pos_label=0)
    found = nf.estimate(GUESS % 2, truth=TRUTH % 2, metric=function)
    assert found.value == pytest.approx(function(TRUTH % 2, GUESS % 2))


def test_log_loss_takes_the_truth_whatever_its_signature():
    p = RNG.uniform(0.1, 0.9, 60)
    found = nf.estimate(p, truth=TRUTH % 2, metric=metrics.log_loss)
    assert found.value == pytest.approx(metrics.log_loss(TRUTH % 2, p))


def test_micro_f1_of_several_labels_is_not_exact_match():
    truth, guess = RNG.integers(0, 2, (2, 40, 3))
    with pytest.raises(nf.InputError, match="scikit-learn's function"):
        nf.estimate(guess, truth=truth, metric="f1_micro")
    function = partial(metrics.f1_score, average="micro")
    found = nf.estimate(guess, truth=truth, metric=function, resamples=100)
    assert found.value == pytest.approx(function(truth, guess))


def test_jiwers_function():
    found = nf.estimate(HEARD, truth=TEXTS, metric=jiwer.wer)
    assert found.value == pytest.approx(jiwer.wer(TEXTS, HEARD))


def test_chrf_with_word_pairs():
    wanted = sacrebleu.corpus_chrf(HEARD, [TEXTS], word_order=2).score
    assert nf.estimate(HEARD, truth=TEXTS, metric="chrf++").value == pytest.approx(wanted)


def test_a_blank_extra_reference_is_absent():
    short = ["the cat", *HEARD[1:]]
    wanted = sacrebleu.corpus_bleu(short, [TEXTS, [None, *TEXTS[1:]]]).score
    found = nf.estimate(short, truth=[TEXTS, ["", *TEXTS[1:]]], metric="bleu")
    assert found.value == pytest.approx(wanted)


def test_perplexity_takes_losses_or_log_likelihoods_but_not_both():
    losses = RNG.uniform(1, 3, 30)
    for scores in (losses, -losses):
        assert nf.estimate(scores, metric="perplexity").value == pytest.approx(
            np.exp(losses.mean())
        )
    with pytest.raises(nf.InputError, match="row 31"):
        nf.estimate([*losses, -1], metric="perplexity")


def test_a_scikit_learn_function_gets_the_truth_first():
    from functools import partial

    from sklearn.metrics import fbeta_score

    truth = [1, 1, 1, 1, 0, 0, 0, 0] * 25
    old, new = [1, 1, 1, 1, 1, 1, 0, 0] * 25, [1, 1, 0, 0, 0, 0, 0, 0] * 25
    result = nf.compare(old, new, truth=truth, metric=partial(fbeta_score, beta=2), resamples=200)
    assert (result.old.value, result.new.value) == pytest.approx((10 / 11, 5 / 9))
    assert result.verdict == "worse"
