import numpy as np
import pytest
from scipy import integrate, stats
from sympy import Max, Rational, exp, symbols, tanh

import thetahat as th
from thetahat import PosteriorMean, Sample, Variable, check, derive, equals, estimate

n, m, k, N, i = symbols("n m k N i", integer=True, positive=True)
theta, lam, sigma, alpha, v, a, b, p = symbols("theta lam sigma alpha v a b p", positive=True)
mu, c, d, x = symbols("mu c d x", real=True)
B, U = Sample("B", th.Bernoulli(p), n), Sample("U", th.Uniform(0, theta), n)
K, L = Sample("K", th.Poisson(lam), n), Sample("L", th.Poisson(theta), m)
Z, HALF = Variable("Z", th.Normal(mu, var=1)), Rational(1, 2)
GAMMA = th.Gamma(shape=a, rate=b)


@pytest.mark.parametrize(
    ("subject", "right"),
    [
        (PosteriorMean(exp(-lam), K, prior={lam: GAMMA}), ((b + n) / (b + n + 1)) ** (a + K.sum())),
        (PosteriorMean(p, B, prior={p: th.Density(6 * x * (1 - x), (x, 0, 1))}), (B.sum() + 2) / (n + 4)),
        (PosteriorMean(mu, Z, prior={mu: th.Finite({-1: HALF, 1: HALF})}), tanh(Z)),
        (
            PosteriorMean(theta, U, prior={theta: th.Pareto(shape=a, minimum=b)}),
            (a + n) * Max(b, U.max()) / (a + n - 1),
        ),
    ],
    ids=str,
)
def test_posterior_mean_and_near_miss(audited, subject, right):
    audited(subject, equals(right))
    assert check(subject, equals(right * (n + 1) / n)).verdict == "refuted"


def test_two_parameters():
    subject = PosteriorMean(lam - theta, [K, L], prior={lam: GAMMA, theta: th.Exponential(rate=1)})
    assert check(subject, equals((a + K.sum()) / (b + n) - (1 + L.sum()) / (1 + m))).verdict == "proved"


def test_truncated_prior_agrees_with_quadrature():
    subject = estimate(PosteriorMean(p, B, prior={p: th.Uniform(0, HALF)}), {B: [1, 0, 1]})
    top, bottom = (integrate.quad(lambda t, r=r: t**r * (1 - t), 0, 0.5)[0] for r in (3, 2))
    assert float(derive(subject).value) == pytest.approx(top / bottom)


def test_posterior_mean_may_be_infinite():
    subject, link = PosteriorMean(1 / p, B, prior={p: th.Uniform(0, 1)}), equals((n + 1) / B.sum())
    assert check(subject, link).verdict == "conditional"
    assert check(subject, link, assuming=[B.sum() > 0]).verdict == "proved"


def test_prior_outside_the_parameter_space_proves_nothing():
    subject = PosteriorMean(p, B, prior={p: th.Uniform(0, 2)})
    assert check(subject, equals((B.sum() + 1) / (n + 2))).verdict == "undecided"


def test_posterior_mean_is_a_statistic(audited):
    audited(th.Bias(PosteriorMean(lam, K, prior={lam: GAMMA}), lam), equals((a - b * lam) / (n + b)))


def test_prior_that_depends_on_another_parameter():
    X = Sample("X", th.Normal(mu, var=v), n)
    subject = PosteriorMean(v, X, prior={mu: th.Normal(0, var=v), v: th.InverseGamma(shape=2, scale=1)})
    scale = 1 + (X.sum(lambda t: t**2) - X.sum() ** 2 / (n + 1)) / 2
    assert check(subject, equals(scale / (1 + n / 2))).verdict == "proved"
    assert check(subject, equals(scale / (2 + n / 2))).verdict == "refuted"

    rng = np.random.default_rng(2)
    variances = 1 / rng.gamma(2, size=10**6)
    weights = stats.norm.pdf(1, rng.normal(0, variances**0.5), variances**0.5)
    found = derive(estimate(subject, {X: [1]})).value
    assert float(found) == pytest.approx(np.average(variances, weights=weights), rel=0.02)


def test_priors_may_not_depend_on_each_other():
    subject = PosteriorMean(mu, Z, prior={mu: th.Normal(c, var=1), c: th.Normal(mu, var=1)})
    assert check(subject, equals(Z)).verdict == "undecided"


def test_prior_on_a_number_of_trials(audited):
    eggs = symbols("M", integer=True, nonnegative=True)
    hatched = Variable("H", th.Binomial(eggs, p))
    audited(PosteriorMean(eggs, hatched, prior={eggs: th.Poisson(lam)}), equals(hatched + lam * (1 - p)))


def test_data_that_bound_the_parameter_on_both_sides():
    window = Sample("W", th.Uniform(theta, theta + 1), n)
    subject = estimate(
        PosteriorMean(theta, window, prior={theta: th.Exponential(rate=1)}), {window: [1.5, 2.2]}
    )
    top, bottom = (integrate.quad(lambda t, r=r: t**r * np.exp(-t), 1.2, 1.5)[0] for r in (1, 0))
    assert float(derive(subject).value) == pytest.approx(top / bottom)
