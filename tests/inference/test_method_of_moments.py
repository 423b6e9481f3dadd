import pytest
from sympy import log, sqrt, symbols

from thetahat import (
    Beta,
    CannotDerive,
    Cauchy,
    DiscreteUniform,
    Gamma,
    LogNormal,
    MoM,
    Normal,
    Pareto,
    Sample,
    Uniform,
    check,
    derive,
    equals,
)

n, N = symbols("n N", integer=True, positive=True)
theta, sigma, a, b = symbols("theta sigma a b", positive=True)
mu, c, d = symbols("mu c d", real=True)


def verdict(subject, right, *assuming):
    return check(subject, equals(right), assuming=list(assuming)).verdict


def test_two_unknowns(audited):
    X = Sample("X", Gamma(shape=a, scale=b), n)
    audited(MoM(a, X), equals(X.mean() ** 2 / X.var(ddof=0)), [n >= 2])
    assert verdict(MoM(a, X), X.mean() ** 2 / X.var(ddof=0)) == "conditional"
    assert verdict(MoM(a, X), X.mean() ** 2 / X.var(ddof=1), n >= 2) == "refuted"


def test_the_root_in_the_space_is_taken():
    X = Sample("X", Uniform(c, d), n)
    assert verdict(MoM(d, X), X.mean() + sqrt(3) * X.sd(ddof=0), n >= 2) == "proved"
    assert verdict(MoM(d, X), X.mean() - sqrt(3) * X.sd(ddof=0), n >= 2) == "refuted"
    Y = Sample("Y", Pareto(shape=a, minimum=b), n)
    assert verdict(MoM(a, Y), 1 + sqrt(1 + Y.mean() ** 2 / Y.var(ddof=0)), n >= 2) == "proved"


def test_a_single_root_is_taken_outside_the_space_too():
    X = Sample("X", Normal(theta, var=1), n)
    assert verdict(MoM(theta, X), X.mean()) == "proved"
    Y = Sample("Y", DiscreteUniform(1, N), n)
    assert verdict(MoM(N, Y), 2 * Y.mean() - 1) == "proved"


def test_moments_that_are_free_of_the_unknowns_are_passed_over():
    X = Sample("X", Beta(a, a), n)
    second = X.mean(lambda t: t**2)
    assert verdict(MoM(a, X), (1 - 2 * second) / (4 * second - 1)) == "proved"


def test_logarithms_and_square_roots():
    X = Sample("X", LogNormal(mu, sd=sigma), n)
    assert verdict(MoM(mu, X), 2 * log(X.mean()) - log(X.mean(lambda t: t**2)) / 2, n >= 2) == "proved"


def test_a_law_with_no_mean():
    with pytest.raises(CannotDerive, match="no allowed point"):
        derive(MoM(mu, Sample("X", Cauchy(mu, 1), n)))
