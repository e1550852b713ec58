import itertools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import nofluke as nf

NAMES = ["large-numbers", "central-limit", "variance", "coverage", "errors", "p-hacking"]


def test_four_times_the_data_halves_the_error(cli):
    found = nf.simulate(stats.norm(0, 10), n=[25, 100])
    assert found.se == pytest.approx((2, 1), rel=0.025)
    assert found.mse == pytest.approx((4, 1), rel=0.05)
    assert cli("simulate", "normal(0,10)", "--n", "25,100", "--json").json == found.to_dict()
    assert "25" in cli("simulate", "normal(0,10)", "--n", 25, 100).out


def test_a_die_has_six_faces():
    found = nf.simulate("die", n=1)
    assert set(found.sizes[0].values) == {1, 2, 3, 4, 5, 6}
    assert found.truth == nf.simulate("die", statistic="median", resamples=2).truth == 3.5
    assert found.se == pytest.approx(np.sqrt(35 / 12), rel=0.02)


@pytest.mark.parametrize(
    ("statistic", "function", "truth"),
    [
        ("variance", lambda x: np.var(x, ddof=1), 26 / 3),
        ("variance_n", np.var, 26 / 3),
        (lambda x: np.var(x, ddof=1), lambda x: np.var(x, ddof=1), 26 / 3),
        (np.median, np.median, 4),
        ("sd", lambda x: np.std(x, ddof=1), np.sqrt(26 / 3)),
        ("max", max, 9),
        ("range", np.ptp, 7),
        ("iqr", stats.iqr, 7),
        ("p90", lambda x: np.quantile(x, 0.9), 9),
    ],
)
def test_own_values_match_every_possible_sample(statistic, function, truth):
    every = np.array([function(x) for x in itertools.product([2, 4, 9], repeat=3)])
    found = nf.simulate([9, 2, 4], n=3, statistic=statistic)
    assert found.truth == pytest.approx(truth, rel=1e-4)
    assert found.bias == pytest.approx(every.mean() - truth, abs=4 * found.sizes[0].bias_se)
    assert found.se == pytest.approx(every.std(), rel=0.03)
    assert found.mse == pytest.approx(np.mean((found.sizes[0].values - found.truth) ** 2))
    assert isinstance(found.se, float)


def test_true_values():
    assert nf.simulate("uniform(0,10)", n=9, statistic="max").bias == pytest.approx(-1, abs=0.04)
    cubes = nf.simulate(stats.Uniform(a=0, b=2), statistic=lambda x: np.mean(x**3), resamples=9)
    assert cubes.truth == pytest.approx(2)
    assert nf.simulate(nf.Counts(9, 10), true_value=0.5).bias == pytest.approx(0.4, abs=0.003)
    cauchy = nf.simulate("cauchy")
    assert (cauchy.truth, cauchy.bias, cauchy.mse) == (None, None, None)
    assert "no finite mean" in str(cauchy)


def test_sizes_executors_and_row_order_change_nothing():
    x = np.random.default_rng(0).exponential(size=50)
    options = {"statistic": lambda x: x.max() - x.mean(), "resamples": 600}
    alone = nf.simulate(x[::-1], n=40, **options)
    spawn = multiprocessing.get_context("spawn")
    for executor in (ThreadPoolExecutor(3), ProcessPoolExecutor(1, spawn)):
        with executor:
            assert (
                nf.simulate(x, n=[5, 40], executor=executor, **options).sizes[1] == alone.sizes[0]
            )
            assert nf.simulate("gamma", executor=executor) == nf.simulate("gamma")
    assert nf.simulate(x, n=40, rng=1, **options).se != alone.se


def test_a_column_of_a_file(tmp_path, cli):
    (path := tmp_path / "a.csv").write_text("normal,other\n2,1\n4,1\n9,2\n")
    assert cli("simulate", "normal", "--data", path, "--json").json["truth"] == 5


@pytest.mark.parametrize("name", NAMES)
def test_demonstrations_agree_with_theory(name, cli):
    found = nf.demonstrate(name, population="normal(3,2)")
    for figure in found.figures.values():
        noise = np.sqrt(figure.theory * (1 - figure.theory)) if figure.percent else figure.theory
        assert figure.simulated == pytest.approx(figure.theory, abs=4 * noise / 100)
    assert cli("simulate", name, "--population", "normal(3,2)", "--json").json == found.to_dict()
    assert str(nf.demonstrate(name, population="coin", n=2, resamples=50)).count("nan") == 0


def test_twenty_null_tests(cli):
    assert nf.demonstrate("p-hacking").figures[
        "false alarms, the best of 20"
    ].theory == pytest.approx(0.6415, abs=5e-5)
    assert "Bonferroni's 0.0025" in cli("simulate", "p-hacking").out


def test_the_pictures_of_demonstrations():
    shown = nf.demonstrate("coverage").picture
    assert len(shown.low) == 100
    assert (shown.missed == ((shown.low > shown.truth) | (shown.high < shown.truth))).all()
    shown = nf.demonstrate("lln").picture
    assert shown.means[:, -1] == pytest.approx(3.5, abs=0.2)
    last = nf.demonstrate("clt").picture.parts[-1]
    assert stats.kstest(last.values, "norm").statistic < 0.03


@pytest.mark.parametrize(
    ("population", "options", "message"),
    [
        ("exponental", {}, 'Did you mean "exponential"'),
        ("normal(0,-1)", {}, "out of range"),
        ("die(2.5)", {}, "out of range"),
        ([3, 3], {}, "constant"),
        (nf.Summary(1, 2, 3), {}, "shape"),
        ("die", {"n": 0}, "n="),
        ("die", {"n": []}, "empty"),
        ("die", {"n": 1, "statistic": "sd"}, "from 2 up"),
        ("die", {"n": 10**7}, "limits"),
        ("die", {"resamples": 1}, "resamples="),
        ("die", {"statistic": "medain"}, 'Did you mean "median"'),
        ("die", {"statistic": np.sort}, "one finite number"),
        ("coin", {"n": 2, "statistic": lambda x: 1 / x.mean()}, "not a finite number on"),
    ],
)
def test_bad_input(population, options, message):
    with pytest.raises(nf.InputError, match=message):
        nf.simulate(population, **options)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("coverage --statistic median", "goes with a population"),
        ("die --effect 1", "goes with a demonstration"),
        ("coverage --population cauchy", "finite variance"),
        ("coverge", 'Did you mean "coverage"'),
        ("die --n ten", "sizes such as"),
    ],
)
def test_bad_usage(words, message, cli):
    run = cli("simulate", *words.split())
    assert run.status == 2
    assert message in run.err


@pytest.mark.parametrize(
    ("statistic", "function", "truth"),
    [("iqm", lambda x: stats.trim_mean(x, 0.25), 0.73838), ("skewness", stats.skew, 2)],
)
def test_any_metric_of_plain_values(statistic, function, truth):
    named, own = (
        nf.simulate("exponential", n=12, statistic=one, resamples=200)
        for one in (statistic, function)
    )
    assert named.sizes[0].values == pytest.approx(own.sizes[0].values)
    assert named.truth == pytest.approx(truth, rel=0.002)
