"""Regression and layouts with normal errors, against least squares by NumPy."""

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from sympy import Eq, IndexedBase, Rational, Sum, log, sqrt, symbols

from thetahat import (
    CRLB,
    MLE,
    UMVUE,
    E,
    Fisher,
    LogNormal,
    Normal,
    Poisson,
    PosteriorMean,
    Sample,
    Var,
    Variable,
    check,
    derive,
    equals,
    estimate,
)

n, k, m, i, j = symbols("n k m i j", integer=True, positive=True)
a, b, c, mu = symbols("a b c mu", real=True)
v = symbols("v", positive=True)
x, row, column = (IndexedBase(name, real=True) for name in ("x", "r", "s"))
LINE = Sample("Y", lambda i: Normal(a + b * x[i], var=v), n)
SXX = Sum((x[i] - Sum(x[j], (j, 1, n)) / n) ** 2, (i, 1, n))
ONE_WAY = Sample("Y", lambda i, j: Normal(mu + row[i], var=v), (k, m))
TWO_WAY = Sample("Y", lambda i, j: Normal(row[i] + column[j], var=v), (k, m))


def row_mean(sample, place):
    return Sum(sample[place, j], (j, 1, m)) / m


def test_a_design_with_no_hypothesis_gives_a_condition():
    slope = MLE(b, LINE, known=[x])
    assert check(Var(slope), equals(v / SXX)).verdict == "conditional"
    assert check(Var(slope), equals(v / SXX), assuming=[SXX > 0, n >= 3])
    assert check(CRLB(b, LINE, known=[x]), equals(v / SXX), assuming=[SXX > 0])
    assert check(Var(slope), equals(v / (n * SXX)), assuming=[SXX > 0, n >= 3]).verdict == "refuted"


def test_a_constant_design_leaves_one_more_degree_of_freedom():
    mean = E(MLE(v, LINE, known=[x]))
    assert check(mean, equals(v * (n - 2) / n), assuming=[SXX > 0, n >= 3])
    assert check(mean, equals(v * (n - 2) / n), assuming=[n >= 3]).verdict == "refuted"


def test_a_weighted_parabola_is_that_of_least_squares():
    Y = Sample("Y", lambda i: Normal(a + b * i + c * i**2, var=v * i), 6)
    data, t = [3, 1, 4, 1, 5, 9], np.arange(1.0, 7)
    design = np.stack([t**0, t, t**2], axis=1) / np.sqrt(t)[:, None]
    fit, (residual,), *_ = np.linalg.lstsq(design, data / np.sqrt(t), rcond=None)
    for query, right in ((MLE(c, Y), fit[2]), (MLE(v, Y), residual / 6), (UMVUE(v, Y), residual / 3)):
        assert float(derive(estimate(query, {Y: data})).value) == pytest.approx(right)
    inverse = np.linalg.inv(design.T @ design)
    assert float(derive(CRLB(b, Y) / v).value) == pytest.approx(inverse[1, 1])
    square = float(derive(estimate(UMVUE(c**2, Y), {Y: data})).value)
    assert square == pytest.approx(fit[2] ** 2 - inverse[2, 2] * residual / 3)


@pytest.mark.parametrize("sample", [ONE_WAY, TWO_WAY])
def test_only_contrasts_are_identified(sample):
    contrast, sizes = row_mean(sample, 1) - row_mean(sample, 2), [k >= 2, m >= 2]
    for query in (MLE, UMVUE):
        assert check(query(row[1] - row[2], sample), equals(contrast), assuming=sizes)
        assert check(query(row[1], sample), equals(row_mean(sample, 1)), assuming=sizes).verdict == "refuted"
    assert check(CRLB(row[1] - row[2], sample), equals(2 * v / m), assuming=sizes)


def test_a_constraint_identifies_the_effects():
    given = [Eq(Sum(row[i], (i, 1, k)), 0), m >= 2]
    assert check(MLE(row[1], ONE_WAY), equals(row_mean(ONE_WAY, 1) - ONE_WAY.mean()), assuming=given)
    assert check(CRLB(row[1], ONE_WAY), equals(v * (k - 1) / (k * m)), assuming=given)


def test_the_residual_of_a_two_way_layout():
    Y = Sample("Y", lambda i, j: Normal(mu + row[i] + column[j], var=v), (2, 2))
    interaction = Y[1, 1] - Y[1, 2] - Y[2, 1] + Y[2, 2]
    assert check(UMVUE(v, Y), equals(interaction**2 / 4))
    assert check(MLE(sqrt(v), Y), equals(abs(interaction) / 4))
    assert check(E(MLE(v, TWO_WAY)), equals(v * (k - 1) * (m - 1) / (k * m)), assuming=[k >= 2, m >= 2])
    assert check(E(UMVUE(v, TWO_WAY)), equals(v)).verdict == "conditional"


def test_a_restricted_slope_is_no_free_one():
    Y = Sample("Y", lambda i: Normal(b * i, var=1), 2)
    free = (Y[1] + 2 * Y[2]) * Rational(1, 5)
    assert check(MLE(b, Y), equals(free))
    assert check(MLE(b, Y), equals(free), assuming=[b >= 0]).verdict == "refuted"


def test_the_information_about_an_entry():
    Y = Sample("Y", lambda i: Normal(row[0] + row[1] * x[i], var=v), n)
    assert check(Fisher(row[1], Y), equals(Sum(x[i] ** 2, (i, 1, n)) / v))
    assert check(Fisher(row[1], TWO_WAY), equals(m / v))
    assert check(Fisher(row[1], TWO_WAY), equals(0)).verdict == "refuted"


def test_the_estimators_of_different_rows_multiply():
    rate = IndexedBase("lam", positive=True)
    Y = Sample("Y", lambda i, j: Poisson(rate[i]), (k, m))
    assert check(UMVUE(rate[1] * rate[2], Y), equals(row_mean(Y, 1) * row_mean(Y, 2)), assuming=[k >= 2])


def test_a_bounded_slope_stops_at_its_bound():
    Y = Sample("Y", lambda i: Normal(a + b * i, var=v), 3)
    # With the slope held at 1/2, the residuals are -1/2, 0 and 1/2.
    for target, right in ((b, Rational(1, 2)), (a, 1), (v, Rational(1, 6))):
        assert check(estimate(MLE(target, Y), {Y: [1, 2, 3]}), equals(right), assuming=[2 * b <= 1])
    assert check(UMVUE(b, Y), equals((Y[3] - Y[1]) / 2), assuming=[2 * b <= 1])


def test_angles_that_add_up():
    A, B, C = (Variable(name, Normal(mean, var=v)) for name, mean in zip("ABC", (a, b, c), strict=True))
    for query in (MLE, UMVUE):
        assert check(query(a, [A, B, C]), equals(A + (3 - A - B - C) / 3), assuming=[Eq(a + b + c, 3)])
    assert check(CRLB(a, [A, B, C]), equals(2 * v / 3), assuming=[Eq(a + b + c, 3)])


def test_a_lognormal_regression_is_in_the_logarithms(audited):
    Y = Sample("Y", lambda i: LogNormal(a + b * i, var=v), 3)
    audited(MLE(b, Y), equals(log(Y[3] / Y[1]) / 2))


def test_an_entry_may_have_a_prior():
    Y = Sample("Y", lambda i: Normal(row[1] * i, var=1), 2)
    assert check(PosteriorMean(row[1], Y, prior={row[1]: Normal(0, var=1)}), equals((Y[1] + 2 * Y[2]) / 6))


@pytest.mark.parametrize("data", [[2, 3, 5, 6], [5, 3, 2, 1], [-3, 0, 1, 5], [-1, -2, -4, -4], [0, 4, 7, 13]])
def test_several_bounded_coefficients(data):
    Y = Sample("Y", lambda i: Normal(a + b * i, var=v), 4)
    fit = lsq_linear([[1, t] for t in range(1, 5)], data, bounds=([0, 0], [np.inf, 2]), method="bvls")
    for target, right in zip((a, b, v), (*fit.x, fit.cost / 2), strict=True):
        found = derive(estimate(MLE(target, Y), {Y: data}), assuming=[a >= 0, b > 0, b <= 2]).value
        assert float(found) == pytest.approx(right, abs=1e-9)
