"""Moments of polynomial statistics, and the bounds on means that have no closed form."""

import pytest
from sympy import Abs, IndexedBase, KroneckerDelta, Product, Rational, Sum, binomial, exp, sqrt, symbols

from thetahat import (
    MSE,
    AnyLaw,
    Bernoulli,
    Cov,
    E,
    Exponential,
    Gamma,
    Normal,
    P,
    Pareto,
    Poisson,
    Sample,
    StudentT,
    Uniform,
    Var,
    Variable,
    at_least,
    at_most,
    check,
    derive,
    equals,
    less_than,
)

n, m, k, i, j = symbols("n m k i j", integer=True, positive=True)
lam, v, a, p, k2, nu = symbols("lam v a p k2 nu", positive=True)
mu, t, k3, k4 = symbols("mu t k3 k4", real=True)
z = IndexedBase("z", positive=True)
ANY = Sample("X", AnyLaw(mean=mu, var=v), n)
CUMULANTS = Sample("X", AnyLaw(cumulants=[mu, k2, k3, k4]), n)
COUNTS = Sample("X", Poisson(lam), n)
EXPOSED = Sample("Y", lambda i: Poisson(lam * z[i]), n)
TABLE = Sample("X", lambda i, j: Normal(z[i], var=v), (m, n))
COINS = Sample("X", Bernoulli(p), n)

# The subject, its value, a near miss, and the hypotheses without which it is only conditional.
MOMENTS = [
    (Var(CUMULANTS.var(ddof=1)), k4 / n + 2 * k2**2 / (n - 1), k4 / n + 2 * k2**2 / n, [n >= 2]),
    (E((CUMULANTS.mean() - mu) ** 4), k4 / n**3 + 3 * k2**2 / n**2, 3 * k2**2 / n**2, []),
    (Cov(ANY[2] - ANY.mean(), ANY[1]), -v / n, 0, [n >= 2]),
    (E(ANY[i] * ANY[j]), mu**2 + v * KroneckerDelta(i, j), mu**2, [i <= n, j <= n]),
    (Cov(Sum(ANY[i], (i, 1, k)), ANY.sum()), k * v, n * v, [k <= n]),
    (Var(Sum(i * ANY[i], (i, 1, n))), v * n * (n + 1) * (2 * n + 1) / 6, v * n**2 * (n + 1) / 2, []),
    (E(Sum(ANY[i] * ANY[i + 1], (i, 1, n - 1))), (n - 1) * mu**2, n * mu**2, []),
    (
        Var(ANY.sum() ** 2 - ANY.sum(lambda x: x**2)),
        2 * n * (n - 1) * v * (2 * (n - 1) * mu**2 + v),
        2 * n * (n - 1) * v**2,
        [],
    ),
    (
        Var(Sum(z[i] * EXPOSED[i], (i, 1, n))),
        lam * Sum(z[i] ** 3, (i, 1, n)),
        lam * Sum(z[i] ** 2, (i, 1, n)),
        [],
    ),
    (Var(TABLE.mean()), v / (m * n), v / n, []),
    (
        E(COUNTS.sum() * exp(t * COUNTS.sum())),
        n * lam * exp(t + n * lam * (exp(t) - 1)),
        n * lam * exp(n * lam * (exp(t) - 1)),
        [],
    ),
    (E(Product(1 + COINS[i], (i, 1, n))), (1 + p) ** n, 1 + p**n, []),
    (Var(Sample("X", StudentT(nu), n).mean()), nu / (n * (nu - 2)), 1 / n, [nu > 2]),
    (
        MSE(Sample("X", Pareto(shape=a, minimum=1), n).mean(), 0),
        a / (n * (a - 2)) + (n - 1) * a**2 / (n * (a - 1) ** 2),
        a / (a - 2),
        [a > 2],
    ),
]


@pytest.mark.parametrize(("subject", "value", "near_miss", "hypotheses"), MOMENTS)
def test_truth_missing_hypothesis_and_near_miss(audited, subject, value, near_miss, hypotheses):
    audited(subject, equals(value), hypotheses)
    assert check(subject, equals(near_miss), assuming=hypotheses).verdict == "refuted"
    assert check(subject, equals(value)).verdict == ("conditional" if hypotheses else "proved")


def test_a_high_moment_of_the_normal_variance_matches_the_chi_squared_law():
    found = derive(E(Sample("X", Normal(mu, var=1), n).var(ddof=1) ** 6), assuming=[n >= 2]).value
    assert found.subs(n, 3) == 720  # with two degrees of freedom it is exponential with mean 1


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (Sum(Sum(ANY[i] * ANY[j], (j, 1, i - 1)), (i, 2, n)), (ANY.sum() ** 2 - ANY.sum(lambda x: x**2)) / 2),
        (Sum((ANY[i] - ANY[j]) ** 2, (i, 1, n), (j, 1, n)), 2 * n**2 * ANY.var(ddof=0)),
        (Sum(ANY[i + 1] - ANY[i], (i, 1, n - 1)), ANY[n] - ANY[1]),
        (Sum(TABLE[i, j], (i, 1, m), (j, 1, n)), Sum(TABLE[i, j], (j, 1, n), (i, 1, m))),
        (Sum(ANY.order(i) ** 2, (i, 1, n)), ANY.sum(lambda x: x**2)),
        (COINS.sum(lambda x: x**3), COINS.sum()),
        (Sum(binomial(i, 2), (i, 1, n)), binomial(n + 1, 3)),
    ],
)
def test_identities_between_sums_of_symbolic_length(audited, left, right):
    audited(left, equals(right))
    assert check(left, equals(right * n)).verdict == "refuted"


def test_jensen_bounds_a_mean_with_no_closed_form(audited):
    audited(E(ANY.sd(ddof=1)), at_most(sqrt(v)), [n >= 2])
    assert check(E(ANY.sd(ddof=1)), at_most(sqrt(v) / 2), assuming=[n >= 2]).verdict == "refuted"
    assert check(E(Sample("X", Exponential(rate=1), n).sd(ddof=1)), less_than(1), assuming=[n >= 2])
    one = Variable("Y", AnyLaw(mean=mu, var=v))
    audited(E(Abs(one)), at_least(Abs(mu)))
    assert check(E(Abs(one - mu)), less_than(sqrt(v))).verdict == "refuted"


def test_chebyshev_and_cantelli_bound_a_tail(audited):
    audited(P(Abs(ANY.mean() - mu) >= a), at_most(v / (n * a**2)))
    audited(P(Abs(ANY.mean() - mu) < a), at_least(1 - v / (n * a**2)))
    audited(P(ANY[1] - mu >= a), at_most(v / (v + a**2)))
    assert check(P(Abs(ANY[1] - mu) >= a), at_most(v / (v + a**2))).verdict == "refuted"


def test_classical_inequalities_between_statistics(audited):
    X = Sample("X", Gamma(shape=a, rate=lam), n)
    audited(X.mean() ** 2, at_most(X.mean(lambda x: x**2)))
    audited(X.mean(), at_least(1 / X.mean(lambda x: 1 / x)))
    audited(X.mean(), at_least(X.min()))
    assert check(Sample("U", Uniform(0, 1), n).mean(), at_most(Rational(9, 10))).verdict == "refuted"


def test_chebyshev_holds_of_a_closed_form_too():
    X = Sample("X", Normal(mu, var=v), n)
    assert check(P(Abs(X.mean() - mu) >= a), at_most(v / (n * a**2)))
    assert check(P(Abs(X.mean() - mu) >= a), at_most(v / (10 * n * a**2))).verdict == "refuted"
    assert check(P(COUNTS[1] >= k), at_most(lam / k))
