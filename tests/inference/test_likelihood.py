from sympy import Derivative, Piecewise, Rational, Subs, binomial, exp, factorial, log, pi, polygamma, symbols

from thetahat import (
    Bernoulli,
    Beta,
    DiscreteUniform,
    Exponential,
    Finite,
    Gamma,
    Likelihood,
    LogLikelihood,
    Normal,
    Poisson,
    Sample,
    Uniform,
    Var,
    check,
    equals,
)

n, k, N = symbols("n k N", integer=True, positive=True)
theta, lam, v, a, b, p = symbols("theta lam v a b p", positive=True)
mu = symbols("mu", real=True)


def verdict(subject, right, *assuming):
    return check(subject, equals(right), assuming=list(assuming)).verdict


def test_constants_are_kept(audited):
    X = Sample("X", Poisson(lam), n)
    audited(Likelihood(X), equals(exp(-n * lam) * lam ** X.sum() / X.prod(factorial)))
    assert verdict(LogLikelihood(X), X.sum() * log(lam) - n * lam) == "refuted"


def test_a_density_with_two_factors_in_the_draw():
    X = Sample("X", Beta(a, 2), n)
    product = (a * (a + 1)) ** n * X.prod() ** (a - 1) * X.prod(lambda t: 1 - t)
    assert verdict(Likelihood(X), product) == "proved"


def test_draws_without_replacement_are_ordered():
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    assert verdict(Likelihood(X), 1 / (binomial(N, k) * factorial(k))) == "proved"
    assert verdict(Likelihood(X), 1 / binomial(N, k)) == "refuted"


def test_a_table_gives_the_same_likelihood_as_its_formula():
    X = Sample("X", Finite({-1: 1 - p, 1: p}), n)
    ones = (n + X.sum()) / 2
    assert verdict(LogLikelihood(X), ones * log(p) + (n - ones) * log(1 - p), p < 1) == "proved"


def test_the_score(audited):
    X = Sample("X", Gamma(shape=a, rate=b), n)
    audited(Derivative(LogLikelihood(X), a), equals(n * log(b) - n * polygamma(0, a) + X.sum(log)))
    Y = Sample("Y", Exponential(rate=lam), n)
    assert verdict(Subs(Derivative(LogLikelihood(Y), lam), lam, 1 / Y.mean()), 0) == "proved"
    assert verdict(Var(Derivative(LogLikelihood(Y), lam)), n / lam**2) == "proved"


def test_another_parameter_may_put_the_data_outside_the_support():
    X = Sample("X", Uniform(0, theta), n)
    assert verdict(Likelihood(X).subs(theta, a), Piecewise((a**-n, X.max() <= a), (0, True))) == "proved"
    assert verdict(Likelihood(X).subs(theta, a), a**-n) == "refuted"
    assert verdict(Likelihood(X).subs(theta, X.max()), X.max() ** -n) == "proved"
    assert verdict(LogLikelihood(X).subs(theta, a), -n * log(a)) == "conditional"


def test_at_the_estimate():
    X = Sample("X", Normal(mu, var=v), n)
    top = LogLikelihood(X).subs(mu, X.mean()).subs(v, X.var(ddof=0))
    assert verdict(top, -n * (log(2 * pi * X.var(ddof=0)) + 1) / 2, n >= 2) == "proved"
    Y = Sample("Y", Bernoulli(p), n)
    assert (
        verdict(Likelihood(Y).subs(p, Y.mean()), Y.mean() ** Y.sum() * (1 - Y.mean()) ** (n - Y.sum()))
        == "proved"
    )
    assert verdict(Likelihood(Y).subs(p, Rational(3, 2)), 0) == "refuted"
