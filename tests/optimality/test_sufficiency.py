import pytest
from sympy import Abs, Eq, Max, Min, Piecewise, Sum, Tuple, exp, factorial, log, oo, symbols

import thetahat as th
from thetahat import Sample, check, is_sufficient_for

n, m, k, N, i = symbols("n m k N i", integer=True, positive=True)
theta, lam, sigma, alpha, v, a, b, p = symbols("theta lam sigma alpha v a b p", positive=True)
mu, c, d, x = symbols("mu c d x", real=True)
X, G = Sample("X", th.Normal(mu, var=v), n), Sample("G", th.Gamma(shape=alpha, rate=lam), n)
U, V = Sample("U", th.Uniform(-theta, theta), n), Sample("V", th.Uniform(c, d), n)
M, C = Sample("M", th.Uniform(mu - a, mu + a), n), Sample("C", th.Cauchy(mu, 1), 3)
B, Z = Sample("B", th.Bernoulli(p), 3), th.Variable("Z", th.Normal(0, var=v))
H = Sample("H", th.Finite({0: (1 - p) ** 2, 1: 2 * p * (1 - p), 2: p**2}), n)
T = Sample("T", th.DiscreteUniform(1, N), k, replace=False)
LONG = Sample("L", th.Poisson(lam), 10**6)
KINKED = Sample(
    "K", th.Density(Piecewise((exp(-x / a), x > 0), (exp(x / b), True)) / (a + b), (x, -oo, oo)), n
)
COUNT = (1 - p) * exp(-lam) * lam**x / factorial(x)
INFLATED = Sample("I", th.Mass(Piecewise((p + (1 - p) * exp(-lam), Eq(x, 0)), (COUNT, True)), (x, 0, oo)), n)
SPACED = Sample("S", lambda j: th.Density(exp(j * mu - x), (x, j * mu, oo)), 2)


def is_zero(draw):
    return Piecewise((1, Eq(draw, 0)), (0, True))


@pytest.mark.parametrize(
    ("data", "known", "enough", "too_little"),
    [
        (X, [], Tuple(X.mean(), X.var(ddof=0)), Tuple(X.mean(), X.max())),
        (X, [v], exp(X.sum()), X.mean() ** 2),
        (X, [mu], X.sum(lambda t: (t - mu) ** 2), X.var(ddof=0)),
        (G, [], Tuple(G.mean(), G.prod() ** (1 / n) / G.mean()), G.prod()),
        (G, [alpha], G.sum() / (1 + G.sum()), G.max()),
        (U, [], Max(Abs(U.min()), Abs(U.max())), U.max()),
        (V, [], Tuple(V.max() - V.min(), V.max() + V.min()), V.max() - V.min()),
        (M, [], Tuple(M.min(), M.max()), M.mean()),
        (C, [], Tuple(C.min(), C.median(), C.sum()), Tuple(C.min(), C.median())),
        (B, [], B[1] + 2 * B[2] + 4 * B[3], B[1] + 2 * B[2] + B[3]),
        (Z, [], Abs(Z), Z * 0 + 1),
        (H, [], H.sum(), H.max()),
        (T, [], T.max(), T.mean()),
        (KINKED, [], Tuple(KINKED.sum(), KINKED.sum(Abs)), KINKED.sum(Abs)),
        (SPACED, [], Min(SPACED[1], SPACED[2] / 2), SPACED.min()),
        (X, [v], Tuple(X[1], Sum(X[i], (i, 2, n))), Sum(X[i], (i, 2, n))),
        (LONG, [], LONG.mean(), LONG.max()),
    ],
    ids=str,
)
def test_sufficient_statistic_and_near_miss(data, known, enough, too_little):
    link = is_sufficient_for(data, known=known)
    assert check(enough, link).verdict == "proved"
    assert check(too_little, link).verdict == "refuted"


def test_numerics_agree(audited):
    audited(G.mean(log), is_sufficient_for(G, known=[lam]))
    audited(B.mean(), is_sufficient_for(B))


def test_small_samples_lose_nothing():
    assert check(X.mean(), is_sufficient_for(X), assuming=[Eq(n, 1)]).verdict == "proved"
    link = is_sufficient_for(X, known=[v])
    assert check(X.median(), link, assuming=[n <= 2]).verdict == "proved"
    assert check(X.median(), link).counterexample.point[n] == 3


def test_statistic_may_not_hold_an_unknown():
    result = check(X.sum(lambda t: (t - mu) ** 2), is_sufficient_for(X))
    assert result.verdict == "refuted"
    assert "not a statistic" in str(result.counterexample)


def test_count_of_zeros_in_a_zero_inflated_law():
    link = is_sufficient_for(INFLATED)
    assert check(Tuple(INFLATED.sum(), INFLATED.sum(is_zero)), link, assuming=[p < 1]).verdict == "proved"
    assert check(INFLATED.sum(), link, assuming=[p < 1]).verdict == "refuted"
