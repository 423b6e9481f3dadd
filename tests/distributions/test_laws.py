"""Laws of statistics: each is proved, its near misses are refuted, and simulation agrees."""

import numpy as np
import pytest
from scipy import stats
from sympy import (
    Abs,
    IndexedBase,
    Max,
    Min,
    Ne,
    Piecewise,
    Rational,
    Sum,
    exp,
    log,
    sqrt,
    symbols,
)

from thetahat import (
    CDF,
    AnyLaw,
    Bernoulli,
    Beta,
    Binomial,
    Cauchy,
    ChiSquared,
    Density,
    Exponential,
    Finite,
    FisherF,
    Gamma,
    Geometric,
    Laplace,
    LogNormal,
    NegativeBinomial,
    Normal,
    Pareto,
    Poisson,
    Rayleigh,
    Sample,
    StudentT,
    Uniform,
    Variable,
    check,
    has_law,
)

n, m, k, i, j, r = symbols("n m k i j r", integer=True, positive=True)
a, b, lam, p, sigma, theta = symbols("a b lam p sigma theta", positive=True)
c, mu, t, x = symbols("c mu t x", real=True)
HALF = Rational(1, 2)

X, Y = Sample("X", Normal(mu, sd=sigma), n), Sample("Y", Normal(c, sd=sigma), m)
W, V = Sample("W", Exponential(rate=lam), n), Variable("V", Exponential(rate=theta))
U, B = Sample("U", Uniform(0, 1), n), Sample("B", Bernoulli(p), n)
S2 = X.var(ddof=1)
POOLED = ((n - 1) * S2 + (m - 1) * Y.var(ddof=1)) / (n + m - 2)
TWO = [n >= 2, m >= 2]


def count(sample, event):
    return sample.sum(lambda u: Piecewise((1, event(u)), (0, True)))


def iid(law):
    return Sample("Z", law, n)


LAWS = {
    "gamma sum": (2 * lam * W.sum(), ChiSquared(2 * n), ChiSquared(n), []),
    "poisson sum": (iid(Poisson(lam)).sum(), Poisson(n * lam), Poisson(lam), []),
    "failures": (n - B.sum(), Binomial(n, 1 - p), Binomial(n, p), []),
    "waiting": (
        iid(Geometric(p, counts="trials")).sum(),
        NegativeBinomial(n, p, counts="trials"),
        NegativeBinomial(n, p, counts="failures"),
        [],
    ),
    "cauchy mean": (iid(Cauchy(mu, b)).mean(), Cauchy(mu, b), Cauchy(mu, b / n), []),
    "count": (count(W, lambda u: u > a), Binomial(n, exp(-lam * a)), Binomial(n, 1 - exp(-lam * a)), []),
    "table": (
        iid(Finite({0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2})).sum(),
        Binomial(2 * n, p),
        Binomial(n, p),
        [p < 1],
    ),
    "all successes": (B.prod(), Bernoulli(p**n), Bernoulli(p), []),
    "product by logs": (-2 * log(U.prod()), ChiSquared(2 * n), ChiSquared(n), []),
    "written law": (
        -iid(Density(a * x ** (a - 1), (x, 0, 1))).sum(log),
        Gamma(shape=n, rate=a),
        Gamma(shape=n, scale=a),
        [],
    ),
    "absolute errors": (
        iid(Laplace(mu, b)).sum(lambda u: Abs(u - mu)),
        Gamma(shape=n, scale=b),
        Gamma(shape=n, rate=b),
        [],
    ),
    "geometric mean": (
        iid(LogNormal(mu, var=b)).prod() ** (1 / n),
        LogNormal(mu, var=b / n),
        LogNormal(mu, var=b),
        [],
    ),
    "share": (Sum(W[i], (i, 1, k)) / W.sum(), Beta(k, n - k), Beta(k, n), [k < n]),
    "difference": (W[1] - W[2], Laplace(0, 1 / lam), Normal(0, var=2 / lam**2), [n >= 2]),
    "least": (Min(W[1], V), Exponential(rate=lam + theta), Exponential(rate=lam * theta), []),
    "greatest": (Max(U[1], U[2]), Beta(2, 1), Beta(1, 2), [n >= 2]),
    "convolution": (U[1] + U[2], Density(1 - Abs(x - 1), (x, 0, 2)), Uniform(0, 2), [n >= 2]),
    "monotone map": (
        theta * U[1] ** (-1 / a),
        Pareto(shape=a, minimum=theta),
        Pareto(shape=1 / a, minimum=theta),
        [],
    ),
    "own distribution function": (CDF(X[1], X[1]), Uniform(0, 1), Beta(2, 2), []),
    "excess over the least": (
        (n - 1) * W.min() / (W.mean() - W.min()),
        FisherF(2, 2 * n - 2),
        FisherF(2, 2 * n),
        [n >= 2],
    ),
    "residual": (X[1] - X.mean(), Normal(0, var=(n - 1) * sigma**2 / n), Normal(0, sd=sigma), [n >= 2]),
    "variance": ((n - 1) * S2 / sigma**2, ChiSquared(n - 1), ChiSquared(n), [n >= 2]),
    "t": (sqrt(n) * (X.mean() - mu) / sqrt(S2), StudentT(n - 1), Normal(0, var=1), [n >= 2]),
    "pooled t": (
        (X.mean() - Y.mean() - mu + c) / sqrt(POOLED * (1 / n + 1 / m)),
        StudentT(n + m - 2),
        StudentT(n + m - 1),
        TWO,
    ),
    "F": (S2 / Y.var(ddof=1), FisherF(n - 1, m - 1), FisherF(m - 1, n - 1), TWO),
    "normal ratio": ((X[1] - mu) / (Y[1] - c), Cauchy(0, 1), Cauchy(0, sigma), []),
    "length": (sqrt((X[1] - mu) ** 2 + (Y[1] - c) ** 2), Rayleigh(sigma), Rayleigh(2 * sigma), []),
    "direction": (
        n * (X[1] - X.mean()) ** 2 / ((n - 1) ** 2 * S2),
        Beta(HALF, n / 2 - 1),
        Beta(HALF, (n - 1) / 2),
        [n >= 3],
    ),
}


@pytest.mark.parametrize(("statistic", "right", "wrong", "assuming"), LAWS.values(), ids=LAWS)
def test_the_law_is_proved_and_a_near_miss_refuted(statistic, right, wrong, assuming):
    assert check(statistic, has_law(right), assuming=assuming).verdict == "proved"
    assert check(statistic, has_law(wrong), assuming=assuming).verdict == "refuted"


@pytest.mark.parametrize(
    "name", ["share", "pooled t", "direction", "excess over the least", "product by logs"]
)
def test_plain_numerics_agree(name, audited):
    statistic, right, _, assuming = LAWS[name]
    audited(statistic, has_law(right), assuming)


def test_a_pivot_needs_its_hypotheses():
    assert check(*(LAWS["variance"][0], has_law(ChiSquared(n - 1)))).verdict == "conditional"
    assert check(sqrt(n) * X.mean() / sqrt(S2), has_law(StudentT(n - 1)), assuming=TWO).verdict == "refuted"
    assert check(W.sum() + V, has_law(Gamma(shape=n + 1, rate=lam))).verdict == "refuted"


def test_symbolic_positions_may_coincide():
    claim = X[i] - X[j], has_law(Normal(0, var=2 * sigma**2))
    assert check(*claim, assuming=[i <= n, j <= n, Ne(i, j)]).verdict == "proved"
    assert check(*claim, assuming=[i <= n, j <= n]).verdict == "refuted"


def test_regression_pivots_hold_for_any_design():
    design = IndexedBase("x", real=True)
    response = Sample("Y", lambda i: Normal(mu + c * design[i], sd=sigma), n)
    centre = Sum(design[j], (j, 1, n)) / n
    spread = Sum((design[i] - centre) ** 2, (i, 1, n))
    slope = Sum((design[i] - centre) * response[i], (i, 1, n)) / spread
    residual = Sum((response[r] - response.mean() - slope * (design[r] - centre)) ** 2, (r, 1, n))
    pivot, given = (slope - c) / sqrt(residual / ((n - 2) * spread)), [spread > 0, n >= 3]
    assert check(pivot, has_law(StudentT(n - 2)), assuming=given).verdict == "proved"
    assert check(residual / sigma**2, has_law(ChiSquared(n - 1)), assuming=given).verdict == "refuted"


def test_two_way_analysis_of_variance_matches_simulation():
    table = Sample("X", lambda i, j: Normal(mu, sd=sigma), (k, n))
    row, column = Sum(table[i, r], (r, 1, n)) / n, Sum(table[m, j], (m, 1, k)) / k
    between = n * Sum((row - table.mean()) ** 2, (i, 1, k))
    residual = Sum(Sum((table[i, j] - row - column + table.mean()) ** 2, (j, 1, n)), (i, 1, k))
    ratio, sizes = (n - 1) * between / residual, [k >= 2, n >= 2]
    assert check(ratio, has_law(FisherF(k - 1, (k - 1) * (n - 1))), assuming=sizes).verdict == "proved"
    assert check(ratio, has_law(FisherF(k - 1, k * (n - 1))), assuming=sizes).verdict == "refuted"
    data = np.random.default_rng(0).normal(size=(20_000, 3, 2))
    rows = data.mean(2, keepdims=True) - data.mean((1, 2), keepdims=True)
    errors = data - rows - data.mean(1, keepdims=True)
    assert stats.kstest(2 * (rows**2).sum((1, 2)) / (errors**2).sum((1, 2)), stats.f(2, 2).cdf).pvalue > 0.01


def test_paired_differences_lose_one_degree_of_freedom():
    other = Sample("Y", Normal(c, sd=b), n)
    gap = X.mean() - other.mean()
    pivot = (gap - mu + c) / sqrt(Sum((X[i] - other[i] - gap) ** 2, (i, 1, n)) / (n * (n - 1)))
    assert check(pivot, has_law(StudentT(n - 1)), assuming=[n >= 2]).verdict == "proved"
    assert check(pivot, has_law(StudentT(2 * n - 2)), assuming=[n >= 2]).verdict == "refuted"


def test_a_mean_of_any_law_has_its_moments_but_is_not_normal():
    mean = iid(AnyLaw(mean=mu, var=b)).mean()
    assert check(mean, has_law(AnyLaw(mean=mu, var=b / n))).verdict == "proved"
    assert check(mean, has_law(AnyLaw(mean=mu, var=b))).verdict == "refuted"
    assert check(mean, has_law(Normal(mu, var=b / n))).verdict == "refuted"


def test_a_million_draws():
    many = Sample("X", Normal(0, sd=sigma), 10**6)
    assert check(1000 * many.mean() / many.sd(ddof=1), has_law(StudentT(10**6 - 1))).verdict == "proved"
