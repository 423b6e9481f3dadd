"""Tables with several parameters, and masses whose space has an edge."""

import pytest
from sympy import Eq, Max, Mod, Piecewise, Rational, exp, oo, symbols

from thetahat import (
    MLE,
    UMVUE,
    AsymptoticVar,
    Density,
    Finite,
    Fisher,
    Laplace,
    Mass,
    P,
    Sample,
    Uniform,
    check,
    equals,
    estimate,
)

n, r = symbols("n r", integer=True, positive=True)
k = symbols("k", integer=True)
a, b, p = symbols("a b p", positive=True)
x, mu = symbols("x mu", real=True)
CROSSED = Finite({1: a * b, 2: a * (1 - b), 3: (1 - a) * b, 4: (1 - a) * (1 - b)})
NESTED = Finite({1: a, 2: (1 - a) * b, 3: (1 - a) * (1 - b)})
GENOTYPES = Finite(
    {1: a**2, 2: b**2, 3: (1 - a - b) ** 2, 4: 2 * a * b, 5: 2 * a * (1 - a - b), 6: 2 * b * (1 - a - b)}
)


def count(X, *values):
    return sum(X.sum(lambda u, value=value: Piecewise((1, Eq(u, value)), (0, True))) for value in values)


@pytest.mark.parametrize(
    ("law", "cells", "trials"), [(CROSSED, (1, 2), n), (NESTED, (1,), n), (GENOTYPES, (1, 1, 4, 5), 2 * n)]
)
def test_a_share_is_estimated_by_its_frequency(law, cells, trials):
    X = Sample("X", law, n)
    assert check(MLE(a, X), equals(count(X, *cells) / trials))
    assert check(MLE(a, X), equals(count(X, 2) / trials)).verdict == "refuted"


def test_a_branch_that_no_draw_takes_has_no_estimate():
    X = Sample("X", NESTED, n)
    assert check(estimate(MLE(b, X), {X: [1, 2, 3, 3]}), equals(Rational(1, 3)))
    assert check(estimate(MLE(b, X), {X: [1, 1]}), equals(Rational(1, 2))).verdict == "refuted"


def test_restricted_shares_are_not_free():
    X = Sample("X", CROSSED, n)
    assert not check(MLE(a, X), equals(count(X, 1, 2) / n), assuming=[a <= Rational(1, 2)])


def test_the_shifted_geometric(audited):
    X = Sample("X", Mass(p * (1 - p) ** (k - r), (k, r, oo)), n)
    assert check(MLE(r, X), equals(X.min()))
    assert check(MLE(p, X), equals(1 / (1 + X.mean() - X.min())))
    audited(MLE(p, X, known=[r]), equals(1 / (1 + X.mean() - r)))


def test_a_censored_count_is_regular_inside_its_space(audited):
    X = Sample("X", Mass(Piecewise((p * (1 - p) ** (k - 1), k <= 2), ((1 - p) ** 2, True)), (k, 1, 3)), n)
    right = n * (2 - p) / (p * (1 - p))
    audited(Fisher(p, X), equals(right), [p < 1])
    assert check(Fisher(p, X), equals(right)).verdict == "conditional"


def test_supports_that_differ_by_draw(audited):
    X = Sample("X", lambda i: Uniform(0, i * a), 3)
    audited(MLE(a, X), equals(Max(X[1], X[2] / 2, X[3] / 3)))


def test_the_reliability_of_a_shifted_exponential():
    X = Sample("X", Density(exp(-(x - mu) / b) / b, (x, mu, oo)), n)
    # (1 - 1/n) (1 - (t - min)/S)**(n - 2), where S is the total excess over the minimum.
    assert check(estimate(UMVUE(P(X[1] > 3), X), {X: [1, 2, 4, 5]}), equals(Rational(3, 4) ** 3))


def test_a_limit_along_odd_sizes():
    X = Sample("X", Laplace(mu, b), n)
    assert check(AsymptoticVar(MLE(mu, X), n), equals(b**2), assuming=[Eq(Mod(n, 2), 1)])
    assert not check(AsymptoticVar(MLE(mu, X), n), equals(b**2), assuming=[Eq(Mod(n, 2), 0)])


def test_a_chance_that_has_a_kink_in_the_parameter():
    X = Sample("X", Uniform(0, a), n)
    assert check(MLE(P(X[1] > b), X), equals(Max(0, 1 - b / X.max())))
    assert check(MLE(P(X[1] > b), X), equals(1 - b / X.max())).verdict == "refuted"
