"""NIST's Statistical Reference Datasets: as many certified digits as SciPy reaches."""

import math
import re

import numpy as np
import pytest
from scipy import stats

import nofluke as nf

UNIVARIATE = ["Lew", "Lottery", "Mavro", "Michelso", "PiDigits", *(f"NumAcc{i}" for i in "1234")]


def digits(value, certified):
    """Whole digits that agree. The certified values have 15."""
    return min(math.floor(-math.log10(abs(value / certified - 1) + 1e-16)), 14)


def read(folder, name):
    head, _, rest = next(folder.glob(f"{name}.*")).read_text().rpartition("\nData:")
    return head, np.loadtxt(rest.splitlines()[1:], comments="--")


@pytest.mark.parametrize("name", UNIVARIATE)
def test_mean_and_sd(real, name):
    head, x = read(real / "nist-strd" / "univariate", name)
    lines = (rf"^Sample {name}.*:\s+(\S+)" for name in ("Mean", "Standard"))
    mean, sd = (float(re.search(line, head, re.MULTILINE)[1]) for line in lines)
    ours, theirs = nf.describe(x), stats.describe(x)
    assert digits(ours.mean, mean) >= digits(theirs.mean, mean)
    assert digits(ours.sd, sd) >= digits(math.sqrt(theirs.variance), sd)


@pytest.mark.parametrize("name", ["AtmWtAg", "SiRstv", "SmLs01", "SmLs04", "SmLs07"])
def test_analysis_of_variance(real, name):
    head, rows = read(real / "nist-strd" / "anova", name)
    f = float(re.search(r"^Between .* (\S+E\S+)\s*$", head, re.MULTILINE)[1])
    share = float(re.search(r"R-Squared\s+(\S+)", head)[1])
    group, x = rows.T
    ours = nf.mean_test(x, by=group, method="anova")
    reached = digits(stats.f_oneway(*(x[group == g] for g in np.unique(group))).statistic, f)
    assert digits(ours.statistic, f) >= reached
    assert digits(ours.effect.value, share) >= reached
