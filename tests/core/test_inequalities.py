"""Comparisons for all allowed values, and equivalences between them."""

import pytest
from sympy import (
    Derivative,
    Eq,
    IndexedBase,
    Integral,
    Rational,
    Sum,
    digamma,
    exp,
    factorial,
    gamma,
    harmonic,
    log,
    sqrt,
    symbols,
)

from thetahat import (
    Bernoulli,
    E,
    Finite,
    Normal,
    Poisson,
    Sample,
    at_least,
    at_most,
    check,
    differs_from,
    equals,
    iff,
    less_than,
)

n, i = symbols("n i", integer=True, positive=True)
a, p, lam, v = symbols("a p lam v", positive=True)
x, t, mu = symbols("x t mu", real=True)
w, z = IndexedBase("w", positive=True), IndexedBase("z", real=True)
X = Sample("X", Normal(mu, var=v), n)


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [
        (p * (1 - p), Rational(1, 4)),
        (log(1 + a), a),
        (1 + a + a**2 / 2, exp(a)),
        ((1 + 1 / n) ** n, exp(1)),
        (n + 1, 2**n),
        (log(n), harmonic(n)),
        (digamma(a + 2), log(a + 2)),
        (exp(-lam), exp(n * lam * (exp(-1 / n) - 1))),
        (Sum(w[i] * z[i], (i, 1, n)) ** 2, Sum(w[i], (i, 1, n)) * Sum(w[i] * z[i] ** 2, (i, 1, n))),
        (X.var(ddof=0), (X.max() - X.min()) ** 2 / 4),
    ],
)
def test_a_true_inequality_and_a_near_miss(audited, smaller, larger):
    audited(smaller, at_most(larger))
    assert check(smaller, at_most(larger * Rational(4, 5))).verdict == "refuted"
    assert check(smaller, at_least(larger + 1)).verdict == "refuted"


def test_strictness():
    assert check(log(1 + a), less_than(a))
    assert check(log(a), less_than(a - 1)).counterexample.point == {a: 1}


@pytest.mark.parametrize(
    ("before", "after", "near_miss"),
    [
        (log(a) > 2, a > exp(2), a > 2),
        (Eq(exp(-lam * t), Rational(1, 2)), Eq(t, log(2) / lam), t >= log(2) / lam),
        ((X.mean() - mu) / sqrt(v / n) < a, mu > X.mean() - a * sqrt(v / n), mu < X.mean() - a * sqrt(v / n)),
    ],
)
def test_equivalences_under_monotone_maps(before, after, near_miss):
    assert check(before, iff(after))
    assert check(before, iff(near_miss)).verdict == "refuted"


def test_a_finite_law_takes_only_its_values():
    signs = Sample("S", Finite({-1: p, 1: 1 - p}), n)
    assert check(signs[1] ** 2, equals(1))
    assert check(signs[1], differs_from(0))
    assert check(signs.sum(), differs_from(0)).verdict == "refuted"


def test_a_sum_read_backwards(audited):
    audited(Sum(i * X[n + 1 - i], (i, 1, n)), equals((n + 1) * X.sum() - Sum(i * X[i], (i, 1, n))))


def test_the_derivative_of_an_integral_in_its_limit(audited):
    area = Integral(exp(-(t**2)), (t, 0, 2 * x))
    audited(Derivative(area, x), equals(2 * exp(-4 * x**2)))
    assert check(Derivative(area, x), equals(exp(-4 * x**2))).verdict == "refuted"


@pytest.mark.parametrize(
    ("smaller", "larger", "least"),
    [(factorial(n), n**n, 2), (2**n, factorial(n), 4), (n**2, 2**n, 5), (harmonic(n), 1 + log(n), 2)],
    ids=str,
)
def test_induction_from_the_least_size(audited, smaller, larger, least):
    audited(smaller, less_than(larger), [n >= least])
    assert check(smaller, less_than(larger), assuming=[n >= least - 1]).verdict == "refuted"


def test_induction_stops_where_the_range_does():
    assert check(factorial(n), at_most(10**n)).verdict != "proved"


def test_half_step_of_the_gamma_function(audited):
    ratio = (gamma(a + 1) / gamma(a + Rational(1, 2))) ** 2
    audited(ratio, at_least(a + Rational(1, 4)))
    audited(ratio, at_most(a + Rational(1, 3)))
    assert check(ratio, at_most(a + Rational(3, 10))).verdict != "proved"


def test_average_of_a_monotone_function_is_between_the_extremes(audited):
    average = X.mean(lambda u: exp(-u))
    audited(average, less_than(exp(-X.min())), [n >= 2])
    assert check(average, less_than(exp(-X.min()))).verdict == "refuted"
    assert check(average, at_most(exp(-X.max()))).verdict == "refuted"


def test_equations_solved_by_taking_logarithms():
    median = Eq(1 - exp(-((a / lam) ** v)), Rational(1, 2))
    assert check(median, iff(Eq(a, lam * log(2) ** (1 / v)))).verdict == "proved"
    assert check(exp(-lam * x) < p, iff(x > -log(p) / lam)).verdict == "proved"
    assert check(exp(-lam * x) < p, iff(x < -log(p) / lam)).verdict == "refuted"


@pytest.mark.parametrize(
    ("smaller", "larger"),
    [(X.mean(lambda u: abs(u - X.mean())), X.sd(ddof=0)), (X.max() - X.mean(), sqrt(n - 1) * X.sd(ddof=0))],
    ids=["mean deviation", "Samuelson"],
)
def test_deviations_against_the_standard_deviation(audited, smaller, larger):
    audited(smaller, at_most(larger))
    assert check(smaller, at_most(larger * Rational(99, 100))).verdict == "refuted"


def test_a_total_of_counts_may_be_zero():
    K, B = Sample("K", Poisson(lam), n), Sample("B", Bernoulli(p), n)
    assert check(E(K[1] / K.sum()), equals(1 / n)).verdict not in ("proved", "conditional")
    assert check(E(1 / B.mean()), at_least(1 / p)).verdict not in ("proved", "conditional")
