"""Markov's, Hoeffding's and Jensen's inequalities."""

import pytest
from sympy import Abs, Max, exp, log, oo, pi, sqrt, symbols

from thetahat import (
    AnyLaw,
    Bernoulli,
    E,
    Gamma,
    Normal,
    P,
    Poisson,
    Sample,
    Uniform,
    Variable,
    at_least,
    at_most,
    check,
    greater_than,
    less_than,
)

n = symbols("n", integer=True, positive=True)
a, b, lam, p, sigma, t, v = symbols("a b lam p sigma t v", positive=True)
mu = symbols("mu", real=True)
X, B = Sample("X", Normal(mu, sd=sigma), n), Sample("B", Bernoulli(p), n)
Z, K = Variable("Z", Normal(0, var=1)), Variable("K", Poisson(lam))
G, A = Variable("G", Gamma(shape=2, rate=b)), Sample("A", AnyLaw(mean=mu, var=v), n)
Y, U = Variable("Y", AnyLaw(mean=mu, var=v)), Variable("U", Uniform(-1, 2))

BOUNDS = {
    "Chebyshev": (
        P(Abs(X.mean() - mu) < a),
        at_least(1 - sigma**2 / (n * a**2)),
        at_least(1 - sigma**2 / (4 * n * a**2)),
        [],
    ),
    "Mills": (
        P(a < Z),
        at_most(exp(-(a**2) / 2) / (a * sqrt(2 * pi))),
        at_most(exp(-(a**2) / 2) / (2 * pi * a)),
        [],
    ),
    "two tails": (P(Abs(Z) > a), at_most(exp(-(a**2) / 2)), at_most(exp(-(a**2) / 2) / 2), []),
    "Hoeffding": (P(B.mean() - p >= a), at_most(exp(-2 * n * a**2)), at_most(exp(-8 * n * a**2)), []),
    "Chernoff": (P(a <= G), at_most(exp(-t * a) * E(exp(t * G))), at_most(exp(-t * a)), [t < b]),
    "normal deviation": (E(X.sd(ddof=1)), less_than(sigma), at_least(sigma), [n >= 2]),
    "any deviation": (E(A.sd(ddof=1)), less_than(sqrt(v)), at_least(sqrt(v)), [n >= 2]),
    "root of a count": (E(sqrt(K)), less_than(sqrt(lam)), at_least(sqrt(lam)), []),
    "a kink is not strict": (E(Max(Y, 0)), at_least(Max(mu, 0)), greater_than(Max(mu, 0)), []),
    "concave in the square": (E(log(1 + Y**2)), at_most(log(1 + mu**2 + v)), at_most(log(1 + mu**2)), []),
    "an extreme": (E(A.max()), at_least(mu), greater_than(mu), []),
}


@pytest.mark.parametrize(("query", "right", "wrong", "assuming"), BOUNDS.values(), ids=BOUNDS)
def test_a_bound_and_a_near_miss(audited, query, right, wrong, assuming):
    audited(query, right, assuming)
    assert check(query, wrong, assuming=assuming).verdict == "refuted"


def test_a_mean_that_may_be_infinite_needs_a_hypothesis():
    assert check(E(exp(Y)), greater_than(exp(mu))).verdict == "undecided"
    assert check(E(exp(Y)), greater_than(exp(mu)), assuming=[E(exp(Y)) < oo])


def test_convexity_must_hold_on_the_whole_range():
    assert check(E(1 / U), at_least(2)).verdict == "refuted"
    assert check(E(Abs(U**2 - 1)), at_least(1)).verdict == "refuted"
