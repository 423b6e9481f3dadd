"""Expectations, probabilities and densities through the laws of statistics."""

import pytest
from sympy import (
    Abs,
    Eq,
    Max,
    Piecewise,
    Rational,
    Sum,
    digamma,
    exp,
    gamma,
    log,
    pi,
    sqrt,
    symbols,
)

from thetahat import (
    CDF,
    PDF,
    Bernoulli,
    Binomial,
    E,
    Exponential,
    Gamma,
    Normal,
    P,
    Sample,
    Uniform,
    Variable,
    check,
    derive,
    equals,
    has_law,
)

n, m, k, i, j, r = symbols("n m k i j r", integer=True, positive=True)
a, b, lam, p, sigma, theta = symbols("a b lam p sigma theta", positive=True)
c, mu, t, x = symbols("c mu t x", real=True)
HALF = Rational(1, 2)

X, W = Sample("X", Normal(mu, sd=sigma), n), Sample("W", Exponential(rate=lam), n)
U, U2, V = Variable("U", Uniform(0, 1)), Variable("U2", Uniform(0, 1)), Variable("V", Exponential(rate=theta))
Z, Z2 = Variable("Z", Normal(0, var=1)), Variable("Z2", Normal(0, var=1))
S, COUNT = X.sd(ddof=1), Variable("N", Binomial(n, p))

MEANS = {
    "reciprocal": (E(1 / W.sum()), lam / (n - 1), lam / n, [n >= 2]),
    "log of the mean": (E(log(W.mean())), digamma(n) - log(n * lam), -log(lam), []),
    "standard deviation": (
        E(S),
        sigma * sqrt(2 / (n - 1)) * gamma(n / 2) / gamma((n - 1) / 2),
        sigma,
        [n >= 2],
    ),
    "inverse variance": (E(X.mean() / S**2), mu * (n - 1) / ((n - 3) * sigma**2), mu / sigma**2, [n >= 4]),
    "absolute residual": (
        E(X.mean(lambda u: Abs(u - X.mean()))),
        sigma * sqrt(2 * (n - 1) / (pi * n)),
        sigma * sqrt(2 / pi),
        [],
    ),
    "kurtosis": (
        E(X.mean(lambda u: (u - X.mean()) ** 4) / X.var(ddof=0) ** 2),
        3 * (n - 1) / (n + 1),
        3,
        [n >= 2],
    ),
    "squared shares": (E(W.sum(lambda u: u**2) / W.sum() ** 2), 2 / (n + 1), 2 / n, []),
    "race": (P(W[1] < V), lam / (lam + theta), theta / (lam + theta), []),
    "distance": (E(Abs(U - U2)), Rational(1, 3), HALF, []),
    "later of two": (E(Max(W[1], V)), 1 / lam + 1 / theta - 1 / (lam + theta), 1 / lam + 1 / theta, []),
    "greater normal": (E(Max(Z, Z2)), 1 / sqrt(pi), 0, []),
    "quadrant": (P((Z > 0) & (Z + Z2 > 0)), Rational(3, 8), Rational(1, 4), []),
    "random count": (E(Sum(W[i], (i, 1, COUNT))), n * p / lam, n / lam, []),
    "product density": (PDF(U * U2, a), -log(a), 1, [a < 1]),
    "sum density": (
        PDF(U + U2, t),
        Piecewise((0, t < 0), (t, t <= 1), (2 - t, t <= 2), (0, True)),
        Max(t, 0),
        [],
    ),
    "density off the support": (
        PDF(V, t),
        Piecewise((theta * exp(-theta * t), t >= 0), (0, True)),
        theta * exp(-theta * t),
        [],
    ),
    "distribution function": (CDF(W[1] / V, a), lam * a / (lam * a + theta), a / (1 + a), []),
    "mass between values": (PDF(COUNT / 2, Rational(1, 3)), 0, p, []),
}


@pytest.mark.parametrize(("query", "right", "wrong", "assuming"), MEANS.values(), ids=MEANS)
def test_the_value_is_proved_and_a_near_miss_refuted(query, right, wrong, assuming):
    assert check(query, equals(right), assuming=assuming).verdict == "proved"
    assert check(query, equals(wrong), assuming=assuming).verdict == "refuted"


@pytest.mark.parametrize(
    "name", ["log of the mean", "kurtosis", "squared shares", "later of two", "quadrant"]
)
def test_plain_numerics_agree(name, audited):
    query, right, _, assuming = MEANS[name]
    audited(query, equals(right), assuming)


@pytest.mark.parametrize("name", ["reciprocal", "inverse variance", "kurtosis"])
def test_a_small_sample_is_left_out(name):
    query, right, _, _ = MEANS[name]
    assert check(query, equals(right)).verdict == "conditional"


@pytest.mark.parametrize(
    "statistic",
    [1 / X.mean(), Z / Z2, (U - U2) / (U + U2) ** 3],
    ids=["reciprocal", "ratio", "iterated means differ"],
)
def test_a_mean_that_does_not_exist_has_no_value(statistic):
    result = check(E(statistic), equals(0))
    assert result.verdict == "refuted"
    assert "does not exist" in str(result)


def test_a_density_at_an_end_of_the_support():
    gamma_variable = Variable("G", Gamma(shape=a, rate=lam))
    assert check(PDF(gamma_variable, 0), equals(lam), assuming=[Eq(a, 1)]).verdict == "proved"
    assert check(PDF(gamma_variable, 0), equals(0), assuming=[a > 1]).verdict == "proved"
    assert check(PDF(gamma_variable, 0), equals(0), assuming=[a < 1]).verdict == "refuted"
    assert check(PDF(U, 1), equals(1)).verdict == "proved"


def test_pieces_that_meet_are_counted_once_and_a_jump_has_no_value():
    assert check(PDF(U + Variable("B", Bernoulli(HALF)), 1), equals(HALF)).verdict == "proved"
    square = Variable("A", Uniform(-1, 2)) ** 2
    assert check(PDF(square, 1), equals(Rational(1, 3))).verdict == "undecided"


def test_the_worked_solution_goes_through_chi_squared():
    first = derive(E(S), assuming=[n >= 2]).steps[0]
    assert check(first.left, has_law(first.right), assuming=[n >= 2]).verdict == "proved"
    assert str(first.right) == "ChiSquared(n - 1)"
