"""Tests for scores from overlapping training sets."""

import math

import numpy as np

from nofluke.arrays import Floats
from nofluke.inference.evidence import Evidence, Student
from nofluke.inference.moments import Mean
from nofluke.stats.mean import constant


def inflation(splits: int, test_share: float) -> float:
    """How many times the plain variance of a mean over splits understates the true one."""
    return 1 + splits * test_share / (1 - test_share)


def corrected_t(
    mean: Mean, test_share: float, span: float, limits: tuple[float, float]
) -> Evidence:
    """Nadeau and Bengio (2003): the variance is s²·(1/splits + n_test/n_train)."""
    factor = inflation(mean.n, test_share)
    if not mean.variance:
        return constant(mean.value, mean.n / factor, 2 * abs(mean.value) or span, limits)
    se = math.sqrt(mean.variance * factor)
    method = "Nadeau–Bengio corrected t"
    return Student(value=mean.value, se=se, method=method, limits=limits, df=mean.df)


def five_by_two(differences: Floats, limits: tuple[float, float]) -> Evidence | None:
    """Dietterich's (1998) 5×2cv t test; None if the halves of every repeat agree.

    Its numerator, and so the estimate, is the first split's difference alone.
    """
    variance = float(np.var(differences.reshape(5, 2), axis=1, ddof=1).mean())
    if not variance:
        return None
    value, method = float(differences[0]), "Dietterich's 5×2cv t test"
    return Student(value=value, se=math.sqrt(variance), method=method, limits=limits, df=5)
