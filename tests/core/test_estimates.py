"""Expressions at observed data."""

from decimal import Decimal
from fractions import Fraction

import numpy
import pandas
import pytest
from sympy import IndexedBase, Piecewise, Rational, Sum, floor, log, sqrt, symbols

from thetahat import (
    MLE,
    Bernoulli,
    DiscreteUniform,
    Exponential,
    Finite,
    Gamma,
    InputError,
    LogLikelihood,
    Normal,
    Poisson,
    Sample,
    Uniform,
    Variable,
    at_most,
    check,
    equals,
    estimate,
)

n, m, i, N = symbols("n m i N", integer=True, positive=True)
theta, lam, v, p = symbols("theta lam v p", positive=True)
mu = symbols("mu", real=True)
NORMAL = Sample("X", Normal(mu, var=v), n)
UNIFORM = Sample("X", Uniform(0, theta), n)
VALUES = [1.2, 0.4, 3.1]


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        numpy.array,
        pandas.Series,
        lambda xs: numpy.array(xs, dtype="float32"),
        lambda xs: pandas.Series(xs, index=[7, 3, 5]),
        lambda xs: [Decimal(str(x)) for x in xs],
        lambda xs: [Fraction(str(x)) for x in xs],
        lambda xs: [Rational(str(x)) for x in xs],
    ],
)
def test_any_sequence_gives_the_exact_value(container):
    assert estimate(NORMAL.mean() + NORMAL[1], {NORMAL: container(VALUES)}) == Rational(47, 30) + Rational(
        6, 5
    )


def test_statistics_agree_with_numpy():
    values = numpy.random.default_rng(1).lognormal(size=1000).round(6)
    X = Sample("X", Exponential(rate=lam), n)
    pairs = [
        (X.var(ddof=1), values.var(ddof=1)),
        (X.median(), numpy.median(values)),
        (X.mean(log), numpy.log(values).mean()),
    ]
    for statistic, expected in pairs:
        assert float(estimate(statistic, {X: values})) == pytest.approx(expected, rel=1e-12)


def test_a_summary_stands_for_the_data():
    assert estimate((n + 1) * MLE(theta, UNIFORM) / n, {UNIFORM.max(): 8.2, n: 9}) == Rational(82, 9)
    summary = {NORMAL.mean(): 3, NORMAL.sd(ddof=1): 2, n: 5}
    assert estimate(MLE(v, NORMAL) + NORMAL.sum(), summary) == Rational(16, 5) + 15
    assert "do not fix" in check(estimate(NORMAL.median(), summary), equals(3)).reason


def test_designs_two_indices_and_variables():
    z = IndexedBase("z", real=True)
    Y = Sample("Y", lambda i: Normal(mu * z[i], var=1), n)
    assert estimate(MLE(mu, Y, known=[z]), {Y: [2, 3], z: [1, 2]}) == Rational(8, 5)
    assert estimate(Sum(i * Y[i], (i, 1, n)), {Y: [2, 3]}) == 8
    table = Sample("T", Normal(mu, var=v), (m, n))
    assert estimate(table[2, 1] * table.mean(), {table: [[1, 2, 3], [4, 5, 6]]}) == 14
    count = Variable("K", Poisson(lam))
    assert estimate(sqrt(count), {count: 8}).value == 2 * sqrt(2)


def test_data_in_a_null_set_get_no_almost_sure_answer():
    assert check(estimate(MLE(v, NORMAL), {NORMAL: [2, 2, 2]}), equals(0)).verdict == "refuted"
    assert check(estimate(1 / NORMAL.mean(), {NORMAL: [-1, 1]}), equals(0)).verdict == "refuted"


def test_hypotheses_restrict_the_estimate():
    coins = Sample("X", Bernoulli(p), n)
    found = estimate(MLE(p, coins), {coins: [1, 1, 1, 0]})
    assert check(found, equals(Rational(3, 4)))
    assert check(found, equals(Rational(1, 2)), assuming=[p <= Rational(1, 2)])


def test_the_parameters_must_allow_the_data():
    assert check(estimate(LogLikelihood(UNIFORM), {UNIFORM: [1, 9]}), equals(-2 * log(theta)))
    assert check(estimate(UNIFORM.max(), {UNIFORM: [1, 9]}), at_most(theta))


def test_data_sets_of_different_lengths_in_one_claim():
    assert check(
        estimate(NORMAL.sum() / n, {NORMAL: [1, 3]}), equals(estimate(NORMAL.mean(), {NORMAL: [1, 2, 3]}))
    )


@pytest.mark.parametrize(
    ("sample", "values", "message"),
    [
        (NORMAL, [1, float("nan")], r"X\[2\] is nan"),
        (NORMAL, pandas.Series([1, None, 2], dtype="Int64"), r"X\[2\] is"),
        (NORMAL, numpy.array([1, 2, -numpy.inf]), r"X\[3\] is -inf"),
        (NORMAL, [1, "2"], r"X\[2\] is '2'"),
        (NORMAL, [], "empty"),
        (NORMAL, 3, "must be a list"),
        (UNIFORM, [1, 2, -0.5], r"X\[3\] = -0.5 is outside the support"),
        (Sample("X", Poisson(lam), n), [1, 2.5], r"X\[2\] = 2.5 is outside the support"),
        (Sample("X", Finite({0: p, 2: 1 - p}), n), [0, 2, 1], r"X\[3\] = 1 is outside the support"),
        (Sample("X", Uniform(mu, mu + 1), n), [0, 2], "outside the support"),
        (Sample("X", DiscreteUniform(1, N), n, replace=False), [4, 2, 4], r"X\[3\] = 4, drawn twice"),
        (Sample("X", Poisson(lam), 3), [1, 2], "size 3, but 2 values"),
    ],
)
def test_bad_data_name_the_position(sample, values, message):
    with pytest.raises(InputError, match=message):
        estimate(sample.mean(), {sample: values})


def test_summaries_that_no_sample_has():
    with pytest.raises(InputError, match="negative"):
        estimate(MLE(v, NORMAL), {NORMAL.var(ddof=1): -1, n: 4})
    with pytest.raises(InputError, match=r"X.min\(\) above X.max"):
        estimate(NORMAL.max(), {NORMAL.max(): 3, NORMAL.min(): 4, n: 4})


def test_a_likelihood_that_is_0_everywhere_has_no_maximiser():
    waits, sums = Sample("X", Exponential(rate=lam), n), Sample("X", Gamma(shape=2, rate=lam), n)
    assert estimate(MLE(lam, waits), {waits: [0, 1]}) == 2
    assert "X[1] = 0" in check(estimate(MLE(lam, sums), {sums: [0, 1]}), equals(4)).reason


def test_an_indicator_stays_with_its_data_inside_a_sum():
    above = estimate(Piecewise((1, NORMAL[i] > 1), (0, True)), {NORMAL: VALUES})
    assert check(Sum(above, (i, 1, 3)), equals(2))


def test_a_long_sum_with_kinks_is_exact():
    values = [Fraction(k * k % 1009, 10) for k in range(900)]
    expected = sum(abs(x - 7) + x // 3 for x in values)
    assert estimate(NORMAL.sum(lambda x: abs(x - 7) + floor(x / 3)), {NORMAL: values}) == expected


def test_subs_leaves_the_size_that_the_data_fix():
    assert estimate(n * NORMAL.mean() + mu, {NORMAL: [1, 2]}).subs({n: 5, mu: 1}) == 4
