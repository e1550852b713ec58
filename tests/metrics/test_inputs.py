"""The ways to name a metric and to give it data, good and bad."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest
import sacrebleu
from sklearn import metrics as sk

import nofluke as nf

rng = np.random.default_rng(2)
TRUTH = rng.integers(0, 3, 60)
CHANCES = rng.dirichlet([1, 1, 1], 60) / 2 + np.eye(3)[TRUTH] * rng.random((60, 1)) / 2
CHANCES /= CHANCES.sum(axis=1, keepdims=True)
GUESS = CHANCES.argmax(axis=1)
SPAM = np.array(["ham", "spam", "spam"])


@pytest.mark.parametrize(
    ("metric", "reference"),
    [
        ("roc_auc", partial(sk.roc_auc_score, multi_class="ovr")),
        ("average_precision", sk.average_precision_score),
        ("log_loss", sk.log_loss),
        ("brier", lambda truth, p: np.mean(((p - np.eye(3)[truth]) ** 2).sum(axis=1))),
        ("f1_macro", lambda truth, p: sk.f1_score(truth, p.argmax(axis=1), average="macro")),
    ],
)
def test_class_probabilities(metric, reference):
    found = nf.estimate(CHANCES, truth=np.array(["a", "b", "c"])[TRUTH], metric=metric)
    assert found.value == pytest.approx(reference(TRUTH, CHANCES))
    assert found.low < found.value < found.high


@pytest.mark.parametrize(
    ("names", "positive"),
    [
        (["ham", "spam"], "spam"),
        ([False, True], None),
        ([False, True], "true"),
        (["no", "Yes"], None),
        ([-1, 1], None),
        ([2.0, 1.0], "1"),
    ],
)
def test_positive_label(names, positive):
    truth, guess = (np.array(names)[(x > 0) * 1] for x in (TRUTH, GUESS))
    found = nf.estimate(guess, truth=truth, metric="precision", positive=positive)
    assert found.value == pytest.approx(sk.precision_score(TRUTH > 0, GUESS > 0))


def test_free_answers_may_all_be_wrong():
    assert nf.estimate(["oslo", "Bonn", "Rio"], truth=["Oslo", "Bern", "Rome"]).value == 0


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro"])
@pytest.mark.parametrize("names", [np.arange(3), SPAM])
def test_columns_of_labels_are_repeats(metric, names):
    answers, truth = names[np.column_stack([GUESS, TRUTH, np.roll(GUESS, 1)])], names[TRUTH]
    wide = nf.estimate(answers, truth=truth, metric=metric)
    item, repeat = np.divmod(np.arange(180), 3)
    long = nf.estimate(answers.ravel(), truth=truth[item], item=item, repeat=repeat, metric=metric)
    assert (wide.value, wide.n) == (pytest.approx(long.value), 60)
    assert (wide.low, wide.high) == pytest.approx((long.low, long.high), abs=0.02)


def test_one_hot_columns_are_classes():
    found = nf.estimate(np.eye(3)[GUESS], truth=TRUTH, metric="accuracy")
    assert found.value == pytest.approx(np.mean(GUESS == TRUTH))


def test_one_class_of_many():
    found = nf.estimate(GUESS, truth=TRUTH, metric="f1", positive=2)
    assert found.value == pytest.approx(sk.f1_score(TRUTH == 2, GUESS == 2))


@pytest.mark.filterwarnings("ignore:y_pred contains")
def test_label_that_only_the_model_uses():
    guess = np.where(np.arange(60) % 9, GUESS, 7)
    macro, balanced = (
        nf.estimate(guess, truth=TRUTH, metric=m) for m in ("f1_macro", "balanced_accuracy")
    )
    assert macro.value == pytest.approx(sk.f1_score(TRUTH, guess, average="macro"))
    assert balanced.value == pytest.approx(sk.balanced_accuracy_score(TRUTH, guess))


@pytest.mark.parametrize(("metric", "passed"), [("pass@3", any), ("pass^3", all)])
def test_passes_equal_enumeration(metric, passed):
    answers = rng.random((30, 6)) < 0.6
    chances = [np.mean([passed(some) for some in combinations(row, 3)]) for row in answers]
    found = nf.estimate(answers, metric=metric)
    assert (found.value, found.n) == (pytest.approx(np.mean(chances)), 30)


def test_perplexity_without_a_denominator():
    assert nf.estimate(np.log([0.5, 0.25, 0.125]), metric="perplexity").value == pytest.approx(4)


@pytest.mark.parametrize(
    ("prediction", "options", "message"),
    [
        (CHANCES[:, 0], {"truth": np.ones(60), "metric": "roc_auc"}, "single class"),
        (CHANCES[:, 0] + 1, {"truth": TRUTH > 0, "metric": "log_loss"}, "from 0 to 1.*row 1"),
        (CHANCES / 2, {"truth": TRUTH, "metric": "brier"}, "add up to 1"),
        (CHANCES[:, :2], {"truth": TRUTH, "metric": "roc_auc"}, "2 columns"),
        (CHANCES[:, 0], {"truth": TRUTH > 0, "metric": "f1"}, "takes labels"),
        (SPAM[GUESS], {"truth": SPAM[TRUTH], "metric": "f1"}, "positive="),
        (GUESS, {"truth": TRUTH, "metric": "f1"}, "f1_macro"),
        (SPAM[GUESS], {"truth": SPAM[TRUTH], "metric": "f1", "positive": "spa"}, "labels are"),
        (np.char.upper(SPAM[GUESS]), {"truth": SPAM[TRUTH]}, "do not match"),
        (GUESS, {"truth": SPAM[TRUTH], "metric": "mcc"}, "label"),
        (SPAM[GUESS], {"truth": SPAM[TRUTH], "metric": "rmse"}, "number"),
        (GUESS, {"truth": np.ones(60), "metric": "r2"}, "always 1"),
        (GUESS, {"truth": TRUTH, "metric": "f1_macr"}, 'Did you mean "f1_macro"'),
        (GUESS, {"metric": "p100"}, "no quantile"),
        (GUESS > 0, {"metric": "pass@5"}, "at least 5 answers"),
        (GUESS - 1, {"metric": "perplexity"}, "all at most 0"),
        (GUESS, {"metric": "ratio", "denominator": np.zeros(60)}, "that is 0"),
        (GUESS, {"truth": TRUTH, "metric": lambda t, p: t / p[99]}, "IndexError"),
        (GUESS, {"truth": TRUTH, "metric": sk.get_scorer("f1")}, "scorer"),
        (GUESS, {"metric": nf.define_metric("sum", lambda x: x.sum())}, "one for each item"),
        (nf.Summary(1, 1, 9), {"metric": "median"}, "give the scores"),
    ],
)
def test_bad_input(prediction, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.estimate(prediction, **options)


def test_truth_must_agree_between_files(tmp_path, cli):
    (tmp_path / "a.csv").write_text("id,truth,prediction\n1,0,0\n2,1,1\n3,1,0\n")
    (tmp_path / "b.csv").write_text("id,truth,prediction\n1,0,0\n2,0,1\n3,1,0\n")
    run = cli("compare", tmp_path / "a.csv", tmp_path / "b.csv", "--metric", "f1")
    assert run.status == 2
    assert "truth" in run.err


def test_scikit_learn_functions():
    truth, guess = TRUTH > 0, GUESS > 0
    named = nf.estimate(guess, truth=truth, metric="f1")
    given = nf.estimate(guess, truth=truth, metric=sk.f1_score)
    assert (given.low, given.high) == (named.low, named.high)
    macro = partial(sk.f1_score, average="macro")
    perfect = nf.estimate(TRUTH, truth=TRUTH, metric=macro, resamples=50)
    assert perfect.low < perfect.high == 1
    worse = TRUTH + 3 + rng.normal(size=60)
    found = nf.compare(worse, GUESS, truth=TRUTH, metric=sk.median_absolute_error, resamples=50)
    assert found.verdict == "better"


def test_defined_metric_equals_the_built_in():
    squared = nf.define_metric(
        "mine", lambda t, p: (t - p) ** 2, np.sqrt, limits=(0, np.inf), lower_is_better=True
    )
    old, new = TRUTH + rng.normal(size=(2, 60))
    ours, theirs = (nf.compare(old, new, truth=TRUTH, metric=m) for m in (squared, "rmse"))
    assert ours.difference.low == pytest.approx(theirs.difference.low)
    assert (ours.design.metric, ours.design.lower_is_better) == ("mine", True)


@pytest.mark.parametrize("metric", ["bleu", "chrf"])
@pytest.mark.parametrize("said", [["a b c d", "", "e f"], ["a x b y", "c", "z"], ["q", "r", "s"]])
def test_text_with_two_references_and_few_matches(metric, said):
    references = [["a b c d e", "c d", "e f g"], ["a b", "d c e f", "f"]]
    expected = getattr(sacrebleu, f"corpus_{metric}")(said, references).score
    found = nf.estimate(said, truth=np.array(references).T, metric=metric)
    assert found.value == pytest.approx(expected)
    assert 0 <= found.low < found.high <= 100


def wmt(real, name):
    return real / "wmt22" / f"generaltest2022.de-en.{name}.en"


@pytest.mark.parametrize(
    ("old", "new", "values"),
    [("Lan-Bridge", "JDExploreAcademy", (33.45, 33.70)), ("LT22", "Online-A", (26.01, 33.29))],
)
def test_wmt22(real, cli, old, new, values):
    files = wmt(real, f"hyp.{old}"), wmt(real, f"hyp.{new}")
    found = cli("compare", *files, "--truth", wmt(real, "ref.A"), "--metric", "bleu", "--json").json
    assert (found["old"]["value"], found["new"]["value"]) == pytest.approx(values, abs=0.005)
    assert found["verdict"] == ("better" if old == "LT22" else "inconclusive")


def test_wmt22_system_against_its_copy(real):
    system = wmt(real, "hyp.LT22")
    assert nf.compare(system, system, truth=wmt(real, "ref.A"), metric="bleu").p_value == 1
