"""Limits, ordinary and in probability, and the delta method."""

import mpmath
import pytest
from sympy import (
    Limit,
    Rational,
    Sum,
    binomial,
    exp,
    gamma,
    harmonic,
    lambdify,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)

from thetahat import (
    AnyLaw,
    AsymptoticVar,
    Bernoulli,
    Binomial,
    Cauchy,
    Exponential,
    Normal,
    P,
    Plim,
    Poisson,
    Sample,
    Uniform,
    Variable,
    check,
    equals,
    tends_to,
)

n, i = symbols("n i", integer=True, positive=True)
theta, lam, v, a, p = symbols("theta lam v a p", positive=True)
mu, x, c = symbols("mu x c", real=True)
ANY = Sample("X", AnyLaw(mean=mu, var=v), n)
NORMAL = Sample("X", Normal(mu, var=v), n)
UNIFORM = Sample("X", Uniform(0, theta), n)
WAITS = Sample("X", Exponential(rate=lam), n)
COINS = Sample("X", Bernoulli(p), n)


@pytest.mark.parametrize(
    ("sequence", "limit"),
    [
        ((1 + a / n) ** n, exp(a)),
        (n * ((1 + a / n) ** n - exp(a)), -(a**2) * exp(a) / 2),
        (n * (1 - sqrt(2 / n) * gamma((n + 1) / 2) / gamma(n / 2)), Rational(1, 4)),
        (sqrt(n) * binomial(2 * n, n) / 4**n, 1 / sqrt(pi)),
        (n * (harmonic(2 * n) - harmonic(n) - log(2)), Rational(-1, 4)),
        (n * (sqrt(n**2 + a) - n), a / 2),
        (n**3 * (a / (a + 1)) ** n + sin(n) / n + 2, 2),
    ],
)
def test_ordinary_limits(sequence, limit):
    assert check(sequence, tends_to(limit, n))
    assert check(sequence, tends_to(limit + Rational(1, 10**9), n)).verdict == "refuted"
    with mpmath.workdps(40):
        far = lambdify((n, a), sequence - limit, "mpmath")(mpmath.mpf(10) ** 8, mpmath.mpf(2))
    assert abs(far) < 1e-6


def test_a_leading_coefficient_may_vanish():
    assert check((1 + n * c) / (2 + n * c), tends_to(1, n)).counterexample.point == {c: 0}
    assert check(p**n, tends_to(0, n), assuming=[p < 1])
    assert check(p**n, tends_to(0, n)).verdict == "refuted"
    assert check(n / log(n + 1), tends_to(oo, n))
    assert check((-1) ** n, tends_to(1, n)).verdict == "refuted"


def test_limits_at_a_point():
    assert check(Limit(sin(x) / x, x, 0, "+-"), equals(1))
    assert check(Limit(x * log(x), x, 0, "+"), equals(0))
    assert check(Limit(abs(x) / x, x, 0, "+-"), equals(1)).verdict == "refuted"


def test_a_bounded_size_cannot_grow():
    assert check(1 / n, tends_to(0, n), assuming=[n <= 10]).verdict == "undecided"


@pytest.mark.parametrize(
    ("statistic", "limit"),
    [
        (ANY.var(ddof=1), v),
        (log(WAITS.mean()), -log(lam)),
        (WAITS.median(), log(2) / lam),
        (WAITS.min(), 0),
        (UNIFORM.max() + UNIFORM.min(), theta),
        (1 / COINS.mean(), 1 / p),
        (Sum(i * ANY[i], (i, 1, n)) / n**2, mu / 2),
        (Variable("Y", Binomial(n, p)) / n, p),
    ],
)
def test_limits_in_probability(audited, statistic, limit):
    audited(statistic, tends_to(limit, n))
    assert check(statistic, tends_to(limit + Rational(1, 1000), n)).verdict == "refuted"


@pytest.mark.parametrize(
    ("statistic", "tempting"),
    [
        (ANY[1], mu),
        (Sample("X", Cauchy(mu, 1), n).mean(), mu),
        (sqrt(n) * (NORMAL.mean() - mu), 0),
        (n * (theta - UNIFORM.max()), theta),
        (n * WAITS.min(), 1 / lam),
    ],
)
def test_statistics_that_stay_random(statistic, tempting):
    assert check(statistic, tends_to(tempting, n)).verdict == "refuted"


def test_the_law_of_large_numbers_needs_a_mean():
    assert (
        check(ANY.mean(lambda u: u**3), tends_to(Plim(ANY.mean(lambda u: u**3), n), n)).verdict == "undecided"
    )


def test_a_chance_of_error_is_squeezed_to_zero():
    assert check(P(abs(ANY.mean() - mu) > a), tends_to(0, n))
    assert check(P(abs(WAITS.mean() - 1 / lam) > a), tends_to(0, n))


@pytest.mark.parametrize(
    ("statistic", "variance"),
    [
        (log(COINS.mean() / (1 - COINS.mean())), 1 / (p * (1 - p))),
        (sqrt(Sample("X", Poisson(lam), n).mean()), Rational(1, 4)),
        (NORMAL.sd(ddof=1), v / 2),
        (WAITS.median(), 1 / lam**2),
        (NORMAL.median() + NORMAL.mean(), v * (pi / 2 + 3)),
    ],
)
def test_the_delta_method(audited, statistic, variance):
    audited(AsymptoticVar(statistic, n), equals(variance))
    assert check(AsymptoticVar(statistic, n), equals(variance * Rational(101, 100))).verdict == "refuted"
