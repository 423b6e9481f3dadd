from fractions import Fraction
from itertools import permutations, product

import pytest
from scipy import integrate, stats
from sympy import IndexedBase, Max, Piecewise, Rational, Sum, exp, log, oo, pi, sqrt, symbols

import thetahat as th
from thetahat import UMVUE, Sample, check, derive, equals, estimate

n, m, k, N, i = symbols("n m k N i", integer=True, positive=True)
theta, lam, sigma, alpha, v, a, b, p = symbols("theta lam sigma alpha v a b p", positive=True)
mu, c, d, x = symbols("mu c d x", real=True)
U, B = Sample("U", th.Uniform(0, theta), n), Sample("B", th.Bernoulli(p), n)
X, W = Sample("X", th.Normal(mu, var=v), n), Sample("W", th.Exponential(rate=lam), n)
K, V = Sample("K", th.Poisson(lam), n), Sample("V", th.Uniform(c, d), n)
S = Sample("S", th.Density(exp(-(x - mu) / sigma) / sigma, (x, mu, oo)), n)
R = Sample("R", th.Pareto(shape=alpha, minimum=b), n)
T = Sample("T", th.DiscreteUniform(1, N), k, replace=False)
C = Sample("C", th.Uniform(mu - a, mu + a), n)
G = Sample("G", th.Gamma(shape=alpha, scale=theta), n)


@pytest.mark.parametrize(
    ("subject", "right", "hypotheses"),
    [
        (UMVUE(N, T), T.max() + T.max() / k - 1, []),
        (UMVUE(log(theta), U), log(U.max()) + 1 / n, []),
        (UMVUE(d - c, V), (n + 1) * (V.max() - V.min()) / (n - 1), [n >= 2]),
        (UMVUE(mu, C), (C.min() + C.max()) / 2, []),
        (UMVUE(sigma, S), n * (S.mean() - S.min()) / (n - 1), [n >= 2]),
        (UMVUE(1 / alpha, R), R.sum(lambda t: log(t / R.min())) / (n - 1), [n >= 2]),
        (UMVUE(p * (1 - p), B), B.var(ddof=1), [n >= 2]),
        (UMVUE(exp(-lam), K), (1 - 1 / n) ** K.sum(), []),
        (UMVUE(exp(-a * lam), W), Max(0, 1 - a / W.sum()) ** (n - 1), [n >= 2]),
        (UMVUE(mu / v, X), (n - 3) * X.mean() / ((n - 1) * X.var(ddof=1)), [n >= 6]),
        (UMVUE(exp(mu), X, known=[v]), exp(X.mean() - v / (2 * n)), []),
        (UMVUE(alpha * theta, G), G.mean(), []),
    ],
    ids=str,
)
def test_textbook_estimator_and_near_miss(subject, right, hypotheses):
    assert check(subject, equals(right), assuming=hypotheses).verdict == "proved"
    assert check(subject, equals(right * (n + 1) / n), assuming=hypotheses).verdict == "refuted"


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("size", [1, 2])
def test_discrete_uniform_estimator_is_unbiased_by_enumeration(replace, size):
    draws = Sample("D", th.DiscreteUniform(1, N), size, replace=replace)
    formula = derive(UMVUE(N**2, draws)).value
    units = range(1, 4)
    outcomes = list(product(units, repeat=size) if replace else permutations(units, size))
    values = [derive(estimate(formula, {draws: list(each)})).value for each in outcomes]
    assert sum(values) == Fraction(9 * len(outcomes))


def test_rate_estimator_is_unbiased_by_quadrature():
    formula = derive(UMVUE(lam * exp(-lam), Sample("W", th.Exponential(rate=lam), 4))).value
    (total,) = (part for part in formula.atoms(type(W.sum())))
    mean, _ = integrate.quad(
        lambda t: float(formula.xreplace({total: Rational(t)})) * stats.gamma.pdf(t, 4, scale=0.5), 1, 30
    )
    assert mean == pytest.approx(float(2 * exp(-2)))


def test_regression_slope_needs_a_design_that_varies():
    w = IndexedBase("w", real=True)
    Y = Sample("Y", lambda j: th.Normal(c + d * w[j], var=v), n)
    gap = w[i] - Sum(w[k], (k, 1, n)) / n
    spread = Sum(gap**2, (i, 1, n))
    link = equals(Sum(gap * Y[i], (i, 1, n)) / spread)
    assert check(UMVUE(d, Y, known=[w]), link, assuming=[spread > 0]).verdict == "proved"
    assert check(UMVUE(d, Y, known=[w]), link).verdict == "conditional"


@pytest.mark.parametrize("subject", [UMVUE(1 / p, B), UMVUE(sqrt(p), B), UMVUE(1 / lam, K)], ids=str)
def test_target_with_no_unbiased_estimator(subject):
    assert check(subject, equals(1)).reason == "it exists at no allowed point"


def test_small_samples_have_no_best_estimator():
    assert derive(UMVUE(p * (1 - p), B)).conditions == (n >= 2,)
    # At n = 2 the estimator is unbiased, but its variance is infinite.
    assert derive(UMVUE(lam, W)).conditions == (n >= 3,)


def test_incomplete_families_prove_nothing():
    shifted, curved = Sample("U", th.Uniform(mu, mu + 1), n), Sample("X", th.Normal(theta, sd=theta), n)
    claims = [
        (UMVUE(d - c, V), (n + 1) * (V.max() - V.min()) / (n - 1), [n >= 2, d > c + 1]),
        (UMVUE(mu, shifted), (shifted.min() + shifted.max() - 1) / 2, []),
        (UMVUE(theta, curved), curved.mean(), []),
    ]
    for subject, right, hypotheses in claims:
        assert check(subject, equals(right), assuming=hypotheses).verdict == "undecided"


@pytest.mark.parametrize("subject", [UMVUE(N, T), UMVUE(lam**2, K), UMVUE(mu**2, X)], ids=str)
def test_each_line_of_the_solution_is_true(subject):
    found = derive(subject)
    lines = [step for step in found.steps if step.left is not None]
    assert len(lines) >= 3
    for step in lines:
        link = th.has_law(step.right) if step.relation == "~" else equals(step.right)
        assert check(step.left, link, assuming=[*found.conditions, *step.where]).verdict == "proved", str(
            step
        )


@pytest.mark.parametrize(
    ("subject", "right", "hypotheses"),
    [
        (UMVUE(theta, U), (n + 1) * U.max() / n, []),
        (UMVUE(p * (1 - p), B), B.var(ddof=1), [n >= 2]),
        (UMVUE(exp(-lam), K), (1 - 1 / n) ** K.sum(), [n >= 2]),
        (UMVUE(lam, W), (n - 1) / W.sum(), [n >= 5]),
    ],
    ids=str,
)
def test_numerics_agree(audited, subject, right, hypotheses):
    audited(subject, equals(right), hypotheses)


def test_support_that_cannot_shrink_past_a_point(audited):
    usual, hypotheses = (n + 1) * U.max() / n, [theta >= 1]
    best = Piecewise((1, U.max() <= 1), (usual, True))
    assert check(UMVUE(theta, U), equals(best), assuming=hypotheses).verdict == "proved"
    assert check(UMVUE(theta, U), equals(usual), assuming=hypotheses).verdict == "refuted"
    assert check(UMVUE(theta, U), equals(best)).verdict == "refuted"
    audited(th.E(best), equals(theta), hypotheses)


def test_probability_by_conditioning_is_unbiased_by_quadrature():
    draws = Sample("G", th.Gamma(shape=Rational(3, 2), rate=lam), 3)
    formula = derive(UMVUE(th.P(draws[1] > 1), draws)).value
    (total,) = formula.atoms(type(draws.sum()))
    mean, _ = integrate.quad(
        lambda t: float(formula.xreplace({total: Rational(t)})) * stats.gamma.pdf(t, 4.5), 1, 30, epsrel=1e-4
    )
    assert mean == pytest.approx(stats.gamma.sf(1, 1.5), rel=1e-3)


def test_normal_density_at_a_point(audited):
    draws = Sample("X", th.Normal(mu, var=1), n)
    share = (n - 1) / n
    best = exp(-((c - draws.mean()) ** 2) / (2 * share)) / sqrt(2 * pi * share)
    assert check(UMVUE(th.PDF(draws[1], c), draws), equals(best), assuming=[n >= 2]).verdict == "proved"
    audited(th.E(best), equals(exp(-((c - mu) ** 2) / 2) / sqrt(2 * pi)), [n >= 2])


def test_a_multiple_that_may_be_zero_may_have_an_estimator():
    assert check(UMVUE(c * exp(p), B), equals(0)).verdict != "refuted"


def test_long_sample():
    waits = Sample("W", th.Exponential(rate=lam), 10**6)
    assert check(UMVUE(exp(-lam), waits), equals(Max(0, 1 - 1 / waits.sum()) ** (10**6 - 1)))


def test_one_way_layout(audited):
    means = IndexedBase("w", real=True)
    Y = Sample("Y", lambda row, _: th.Normal(means[row], var=v), (k, n))
    first, second = (Sum(Y[row, m], (m, 1, n)) / n for row in (1, 2))
    pooled = Sum((Y[i, N] - Sum(Y[i, m], (m, 1, n)) / n) ** 2, (N, 1, n), (i, 1, k)) / (k * (n - 1))
    assert check(UMVUE(v, Y), equals(pooled), assuming=[n >= 2]).verdict == "proved"
    assert check(UMVUE(v, Y), equals(th.MLE(v, Y)), assuming=[n >= 2]).verdict == "refuted"
    assert check(UMVUE(means[1] - means[2], Y), equals(first - second)).conditions == (k >= 2,)
    # One row's own estimate of the variance is unbiased, but the other rows improve on it.
    spread = Sum((Y[1, m] - first) ** 2, (m, 1, n)) / (n - 1)
    assert not check(UMVUE(means[1] ** 2, Y), equals(first**2 - spread / n), assuming=[n >= 2, k >= 2])
    audited(th.E(pooled), equals(v), [n >= 2])


def test_end_of_the_support_that_is_a_monotone_function_of_the_parameter(audited):
    draws = Sample("R", th.Uniform(0, exp(mu)), n)
    audited(UMVUE(mu, draws), equals(log(draws.max()) + 1 / n))
    assert check(UMVUE(mu, draws), equals(log(draws.max()))).verdict == "refuted"
    folded = Sample("F", th.Uniform(0, 1 + (mu - 1) ** 2), n)
    assert check(UMVUE(mu, folded), equals(folded.max())).verdict == "undecided"


def test_defectives_in_a_lot(audited):
    seen = th.Variable("H", th.Hypergeometric(population=N, successes=m, draws=k))
    audited(UMVUE(m, seen, known=[N, k]), equals(N * seen / k))
    assert check(UMVUE(m, seen, known=[N, k]), equals((N + 1) * seen / k)).verdict == "refuted"
    # With few lots to choose from, the count is not complete.
    assert not check(UMVUE(m, seen, known=[N, k]), equals(N * seen / k), assuming=[m >= 5])
