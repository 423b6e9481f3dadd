"""Limit laws of sums of several shapes, of estimates with no closed form, and of probabilities."""

import numpy as np
import pytest
from scipy import optimize, stats
from sympy import (
    Abs,
    And,
    Eq,
    Max,
    Piecewise,
    Rational,
    Sum,
    erf,
    exp,
    factorial,
    floor,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

import thetahat as th
from thetahat import MLE, AsymptoticVar, MoM, P, Sample, check, derive, equals, tends_to

n, i, j = symbols("n i j", integer=True, positive=True)
theta, lam, v, a, b, p = symbols("theta lam v a b p", positive=True)
mu, c, x = symbols("mu c x", real=True)
X, Y = Sample("X", th.Normal(mu, var=v), n), Sample("Y", th.Exponential(rate=1), n)
ANY, U = Sample("A", th.AnyLaw(mean=mu, var=v), n), Sample("U", th.Uniform(-theta, theta), n)
V, TREND = Sample("V", th.Uniform(0, 1), 2 * n), Sample("T", lambda k: th.Exponential(rate=lam * k), n)
HALF = Rational(1, 2)


def total(body, last=n):
    return Sum(body, (i, 1, last))


def indicator(event):
    return Piecewise((1, event), (0, True))


def pairs(body):
    return Sum(body, (j, 1, i - 1), (i, 1, n)) * 2 / (n * (n - 1))


MIDDLE_HALF = 2 * Sum(Y.order(i), (i, floor(n / 4) + 1, n - floor(n / 4))) / n
SIZE = 400
RANKS = np.arange(1, SIZE + 1)


def gini(y):
    return 2 * np.sort(y) @ (2 * RANKS - SIZE - 1) / (SIZE * (SIZE - 1))


@pytest.mark.parametrize(
    ("statistic", "variance", "in_numpy"),
    [
        (total(X[i] * Y[i]) / n, 2 * v + mu**2, lambda x, y: np.mean(x * y)),
        (total(X[i] * X[i + 1], n - 1) / n, v**2 + 4 * mu**2 * v, lambda x, y: np.mean(x[1:] * x[:-1])),
        (total(i * Y[i]) / n**2 - Y.mean(), Rational(1, 3), lambda x, y: RANKS @ y / SIZE**2 - y.mean()),
        (pairs(Abs(Y[i] - Y[j])), Rational(4, 3), lambda x, y: gini(y)),
        (
            Y.mean(lambda t: Abs(t - Y.mean())),
            8 * (exp(1) - 2) / exp(2),
            lambda x, y: np.mean(abs(y - y.mean())),
        ),
        (MIDDLE_HALF, 3 - 2 * log(3), lambda x, y: stats.trim_mean(y, 0.25)),
        (total(X[i] * Y[i]) / X.sum(), 1 + v / mu**2, lambda x, y: x @ y / x.sum()),
    ],
    ids=["paired", "neighbours", "weighted", "pairs", "deviations", "trimmed", "ratio"],
)
def test_asymptotic_variance_against_simulation(statistic, variance, in_numpy):
    subject, hypotheses = AsymptoticVar(statistic, n), [mu > 0]
    assert check(subject, equals(variance), assuming=hypotheses).verdict == "proved"
    assert check(subject, equals(variance * Rational(21, 20)), assuming=hypotheses).verdict == "refuted"
    rng = np.random.default_rng(3)
    values = [in_numpy(rng.normal(2, 1, SIZE), rng.exponential(size=SIZE)) for _ in range(3000)]
    assert SIZE * np.var(values) == pytest.approx(float(variance.subs({mu: 2, v: 1})), rel=0.1)


def test_terms_whose_laws_differ():
    # The estimate is that of one rate, from the draws times their indices.
    assert check(AsymptoticVar(MLE(lam, TREND), n), equals(lam**2)).verdict == "proved"
    assert check(AsymptoticVar(total(i * ANY[i]) / n**2, n), equals(v / 3)).verdict == "proved"
    # The last term is a fixed share of this sum, so its limit law is not normal.
    lopsided = 1 + total(2**i * (Y[i] - 1)) / (2**n * sqrt(n))
    assert check(AsymptoticVar(lopsided, n), equals(Rational(4, 3))).verdict == "undecided"


def test_the_central_limit_theorem_needs_a_variance():
    heavy = Sample("H", th.Pareto(shape=a, minimum=1), n)
    subject = AsymptoticVar(total(heavy[i] * Y[i]) / n, n)
    link = equals(2 * a / (a - 2) - a**2 / (a - 1) ** 2)
    assert check(subject, link, assuming=[a > 2]).verdict == "proved"
    assert check(subject, link, assuming=[Eq(a, Rational(3, 2))]).verdict == "undecided"


def test_a_limit_law_on_one_side_is_not_normal():
    assert check(AsymptoticVar(Abs(X.mean() - mu), n), equals(v * (1 - 2 / pi))).verdict == "refuted"
    assert check(n * (X.mean() - mu) ** 2, tends_to(v, n)).verdict == "refuted"


@pytest.mark.parametrize(
    ("event", "limit"),
    [
        (sqrt(n) * Abs(X.mean() - mu) <= a * X.sd(ddof=1), erf(a / sqrt(2))),
        (And(X.mean() > mu, X.var(ddof=1) > v), Rational(1, 4)),
        (Y.max() - log(n) <= c, exp(-exp(-c))),
        (n * (theta - MLE(theta, U)) > a, exp(-a / theta)),
        (ANY.mean() > 0, Piecewise((1, mu > 0), (0, mu < 0), (HALF, True))),
    ],
    ids=["student", "joint", "gumbel", "two ends", "sign"],
)
def test_limit_of_a_probability(event, limit):
    assert check(P(event), tends_to(limit, n)).verdict == "proved"
    assert check(P(event), tends_to(limit**2, n)).verdict == "refuted"


def test_limit_of_a_probability_against_exact_values(audited):
    audited(P(Y.sum() <= n + c * sqrt(n)), tends_to((1 + erf(c / sqrt(2))) / 2, n))
    both_ends = derive(th.Plim(P(n * (1 - V.max() + V.min()) > 1), n)).value
    assert float(both_ends) == pytest.approx(stats.beta.sf(1e-6, 2, 2e6 - 1), rel=1e-4)


def test_an_event_on_the_edge_of_a_degenerate_limit_is_not_guessed():
    # The two sums differ by one draw, which is positive, though their limit laws agree.
    assert check(P(Y.sum() > total(Y[i], n - 1)), tends_to(HALF, n)).verdict != "proved"


def test_a_form_that_turns_on_an_extreme_is_taken_as_it_ends_up(audited):
    audited(Piecewise((5, U.min() > 0), (Max(U.max(), -U.min()), True)), tends_to(theta, n))


LOGISTIC = Sample("L", th.Density(exp((mu - x) / b) / (b * (1 + exp((mu - x) / b)) ** 2), (x, -oo, oo)), n)
STUDENT = Sample("S", th.Density(2 / (pi * sqrt(3) * (1 + (x - mu) ** 2 / 3) ** 2), (x, -oo, oo)), n)
TRUNCATED = Sample("Z", th.Mass(lam**j / (factorial(j) * (exp(lam) - 1)), (j, 1, oo)), n)


@pytest.mark.parametrize(
    ("estimator", "variance"),
    [(MLE(b, LOGISTIC), 9 * b**2 / (3 + pi**2)), (MLE(mu, STUDENT), Rational(3, 2))],
    ids=["log-concave", "rational score"],
)
def test_location_and_scale_with_no_closed_form(estimator, variance):
    assert check(AsymptoticVar(estimator, n), equals(variance)).verdict == "proved"
    assert check(AsymptoticVar(estimator, n), equals(variance / 2)).verdict == "refuted"


def test_an_estimate_that_no_theorem_shows_to_be_consistent():
    # The likelihood of this mixture is unbounded, though its score equations have a consistent root.
    mixture = (exp(-(x**2) / 2) + exp(-((x - mu) ** 2) / (2 * b**2)) / b) / (2 * sqrt(2 * pi))
    subject = th.Plim(MLE(mu, Sample("M", th.Density(mixture, (x, -oo, oo)), n)), n)
    assert check(subject, equals(mu)).verdict == "undecided"


def test_moment_estimate_with_no_closed_form():
    exact = derive(AsymptoticVar(MoM(lam, TRUNCATED), n)).value.subs(lam, 1)
    draws = np.random.default_rng(5).poisson(1.0, (2000, 1000))
    means = draws.sum(axis=1) / (draws > 0).sum(axis=1)
    roots = [optimize.brentq(lambda t, m=m: t / -np.expm1(-t) - m, 0.1, 5) for m in means]
    assert 1000 * (1 - np.exp(-1)) * np.var(roots) == pytest.approx(float(exact), rel=0.1)
    # The mean of this law takes some values at two shapes.
    shapes = Sample("W", th.Weibull(shape=a, scale=1), n)
    assert check(th.Plim(MoM(a, shapes), n), equals(a)).verdict == "undecided"
