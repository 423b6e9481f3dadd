import numpy as np
import pytest
from scipy import stats
from sympy import Eq, IndexedBase, Ne, Rational, Sum, exp, oo, pi, polygamma, sqrt, symbols

import thetahat as th
from thetahat import CRLB, MLE, AsymptoticVar, Fisher, Plim, Sample, check, derive, equals

n, m, k, N, i = symbols("n m k N i", integer=True, positive=True)
theta, lam, sigma, alpha, v, a, b, p = symbols("theta lam sigma alpha v a b p", positive=True)
mu, c, d, x = symbols("mu c d x", real=True)
w = IndexedBase("w", real=True)
X, G = Sample("X", th.Normal(mu, var=v), n), Sample("G", th.Gamma(shape=alpha, scale=theta), n)
Y = Sample("Y", lambda j: th.Normal(c + d * w[j], var=v), n)
U, B = Sample("U", th.Uniform(0, theta), n), Sample("B", th.Binomial(k, p), n)
R = Sample("R", th.Pareto(shape=alpha, minimum=b), n)
LOGISTIC = th.Density(exp(mu - x) / (1 + exp(mu - x)) ** 2, (x, -oo, oo))


@pytest.mark.parametrize(
    ("subject", "right"),
    [
        (Fisher(p, B), n * k / (p * (1 - p))),
        (Fisher(mu, Sample("L", th.Laplace(mu, b), n)), n / b**2),
        (Fisher(alpha, R), n / alpha**2),
        (CRLB(mu / sqrt(v), X), (1 + mu**2 / (2 * v)) / n),
        (CRLB(alpha, G), alpha / (n * (alpha * polygamma(1, alpha) - 1))),
    ],
    ids=str,
)
def test_information_and_near_miss(audited, subject, right):
    audited(subject, equals(right))
    assert check(subject, equals(right / n)).verdict == "refuted"


@pytest.mark.parametrize("subject", [Fisher(theta, U), CRLB(alpha, R), CRLB(p, B), Fisher(k, B)], ids=str)
def test_irregular_model_has_no_information(subject):
    assert check(subject, equals(1)).reason == "it exists at no allowed point"


def test_bound_needs_an_identified_and_existing_target():
    spread = Sum(w[i] ** 2, (i, 1, n)) - Sum(w[i], (i, 1, n)) ** 2 / n
    assert check(CRLB(d, Y, known=[w]), equals(v / spread), assuming=[spread > 0]).verdict == "proved"
    assert check(CRLB(d, Y, known=[w]), equals(v / spread)).verdict == "conditional"
    assert check(CRLB(1 / mu, X), equals(v / (n * mu**4))).conditions == (Ne(mu, 0),)


def test_information_at_a_value():
    assert derive(Fisher(v, X).subs(v, Rational(1, 2))).value == 2 * n


@pytest.mark.parametrize(
    ("estimator", "right"),
    [
        (MLE(alpha, G), alpha / (alpha * polygamma(1, alpha) - 1)),
        (MLE(alpha, G, known=[theta]), 1 / polygamma(1, alpha)),
        (MLE(a, Sample("W", th.Weibull(shape=a, scale=b), n)), 6 * a**2 / pi**2),
        (MLE(mu, Sample("C", th.Cauchy(mu, 1), n)), 2),
        (MLE(mu, Sample("L", LOGISTIC, n)), 3),
    ],
    ids=str,
)
def test_asymptotic_variance_of_an_implicit_estimate(estimator, right):
    assert check(AsymptoticVar(estimator, n), equals(right)).verdict == "proved"
    assert check(AsymptoticVar(estimator, n), equals(2 * right)).verdict == "refuted"


def test_asymptotic_variance_agrees_with_simulation():
    rng = np.random.default_rng(1)
    shapes = [stats.gamma.fit(rng.gamma(2.0, size=1000), floc=0)[0] for _ in range(600)]
    exact = derive(AsymptoticVar(MLE(alpha, G), n)).value.subs(alpha, 2)
    assert 1000 * np.var(shapes) == pytest.approx(float(exact), rel=0.2)


def test_estimate_on_the_edge_of_its_space_is_not_taken_to_be_normal():
    link = equals(1 / polygamma(1, alpha))
    subject = AsymptoticVar(MLE(alpha, G, known=[theta]), n)
    assert check(subject, link, assuming=[alpha > 1]).verdict == "proved"
    assert check(subject, link, assuming=[alpha >= 1]).verdict == "undecided"
    assert check(Plim(MLE(theta, G), n), equals(theta)).verdict == "proved"


def test_bound_with_a_parameter_for_each_row_agrees_with_separate_samples():
    rates = IndexedBase("r", positive=True)
    rows = Sample("Z", lambda row, _: th.Gamma(shape=alpha, rate=rates[row]), (k, n))
    apart = [Sample("A", th.Gamma(shape=alpha, rate=a), n), Sample("B", th.Gamma(shape=alpha, rate=b), n)]
    expected = derive(CRLB(alpha / a + b, apart)).value.subs({a: rates[1], b: rates[2]})
    subject = CRLB(alpha / rates[1] + rates[2], rows)
    assert check(subject, equals(expected), assuming=[Eq(k, 2)]).verdict == "proved"
    assert check(subject, equals(expected), assuming=[k >= 2]).verdict == "refuted"
    assert check(subject, equals(expected), assuming=[k <= 2]).verdict == "conditional"


def test_a_design_that_was_not_listed_as_known_is_pointed_out():
    assert "known=" in check(CRLB(d, Y), equals(v)).reason


def test_bound_is_no_number_where_information_and_slope_both_vanish():
    assert check(CRLB(c**2, Sample("X", th.Normal(c**2, var=1), n)), equals(1 / n)).conditions == (Ne(c, 0),)
