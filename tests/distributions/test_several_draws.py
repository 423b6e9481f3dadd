"""Sums of functions of several draws, random designs, counts in cells and monotone images."""

import pytest
from sympy import (
    Abs,
    Eq,
    IndexedBase,
    Max,
    Min,
    Piecewise,
    Product,
    Rational,
    Sum,
    cos,
    exp,
    factorial,
    floor,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)

from thetahat import (
    CDF,
    AnyLaw,
    Bernoulli,
    Beta,
    Cauchy,
    ChiSquared,
    Cov,
    Density,
    DiscreteUniform,
    E,
    Exponential,
    Finite,
    Gamma,
    LogNormal,
    Normal,
    P,
    Pareto,
    Poisson,
    Sample,
    StudentT,
    Uniform,
    Var,
    Variable,
    Weibull,
    check,
    equals,
    has_law,
    rounds_to,
)

n, m, k, i, j = symbols("n m k i j", integer=True, positive=True)
a, b, lam, p, sigma, theta, v = symbols("a b lam p sigma theta v", positive=True)
mu, t, x = symbols("mu t x", real=True)


def one_if(event):
    return Piecewise((1, event), (0, True))


def over_pairs(term):
    return Sum(term, (j, i + 1, n), (i, 1, n))


X, Y = Sample("X", Normal(mu, sd=sigma), n), Sample("Y", Normal(0, var=v), n)
U, V = Sample("U", Uniform(0, theta), n), Sample("V", Uniform(0, theta), m)
W, W2 = Sample("W", Exponential(rate=lam), n), Sample("W2", Exponential(rate=theta), n)
ANY, WIDE = Sample("A", AnyLaw(mean=mu, var=v), n), Sample("S", Uniform(-theta, theta), n)
TRIPLE = Sample("T", Finite({1: p / 2, 2: p / 2, 3: 1 - p}), n)
LOGNORMAL, PARETO = Sample("L", LogNormal(0, var=v), n), Sample("Q", Pareto(shape=a, minimum=b), n)
COINS = Sample("B", lambda i: Bernoulli(p / i), n)
U1, U2 = (Variable(name, Uniform(0, 1)) for name in ("U1", "U2"))
Z1, Z2, Z3 = (Variable(name, Normal(0, var=1)) for name in ("Z1", "Z2", "Z3"))
N1, N2 = Variable("N1", Poisson(lam)), Variable("N2", Poisson(theta))
ONES, TWOS = (TRIPLE.sum(lambda u, value=value: one_if(Eq(u, value))) for value in (1, 2))
CROSS = Sum((X[i] - X.mean()) * (Y[i] - Y.mean()), (i, 1, n)) / (n - 1)
CORRELATION = CROSS / (X.sd(ddof=1) * Y.sd(ddof=1))
RANGE = U.max() - U.min()

MEANS = {
    "Gini's mean difference": (
        E(Sum(Abs(U[i] - U[j]), (i, 1, n), (j, 1, n))),
        n * (n - 1) * theta / 3,
        n**2 * theta / 3,
        [],
    ),
    "inversions": (Var(over_pairs(one_if(U[i] > U[j]))), n * (n - 1) * (2 * n + 5) / 72, n * (n - 1) / 8, []),
    "Mann and Whitney": (
        Var(Sum(one_if(U[i] < V[j]), (i, 1, n), (j, 1, m))),
        n * m * (n + m + 1) / 12,
        n * m / 4,
        [],
    ),
    "ties are not orderings": (
        E(over_pairs(one_if(TRIPLE[i] > TRIPLE[j]))),
        n * (n - 1) * p * (4 - 3 * p) / 8,
        n * (n - 1) / 4,
        [],
    ),
    "two laws are not one": (P(W[1] < W2[1]), lam / (lam + theta), Rational(1, 2), []),
    "a share of the total": (E(U[1] / U.sum()), 1 / n, 1 / (n + 1), []),
    "autocovariance": (
        E(Sum((ANY[i] - ANY.mean()) * (ANY[i + 1] - ANY.mean()), (i, 1, n - 1))),
        -(n - 1) * v / n,
        0,
        [],
    ),
    "squared correlation": (E(CORRELATION**2), 1 / (n - 1), 1 / n, [n >= 2]),
    "uniform total": (P(U.sum() < theta), 1 / factorial(n), 1 / n, []),
    "greatest magnitude": (
        E(Max(-WIDE.min(), WIDE.max())),
        n * theta / (n + 1),
        theta * (n - 1) / (n + 1),
        [],
    ),
    "given the range": (E(U.max(), given=RANGE), (theta + RANGE) / 2, (n + 1) * RANGE / n, [n >= 2]),
    "no success": (P(Eq(COINS.sum(), 0)), Product(1 - p / i, (i, 1, n)), (1 - p) ** n, []),
    "multinomial": (
        P(Eq(ONES, 1) & Eq(TWOS, 1)),
        n * (n - 1) * p**2 * (1 - p) ** (n - 2) / 4,
        p**2 / 4,
        [n >= 2],
    ),
    "Poisson share": (E(N1 / (N1 + N2), given=N1 + N2 > 0), lam / (lam + theta), Rational(1, 2), []),
    "greatest of three": (E(Max(Z1, Z2, Z3)), 3 / (2 * sqrt(pi)), 1 / sqrt(pi), []),
    "exact derivative": (E(sin(U.max()) + U.max() * cos(U.max()) / n), sin(theta), cos(theta), []),
    "censored rate": (
        E(Sum(one_if(W[i] < W2[i]), (i, 1, n)) / Sum(Min(W[i], W2[i]), (i, 1, n))),
        n * lam / (n - 1),
        lam,
        [n >= 2],
    ),
    "log-normal given the product": (
        E(LOGNORMAL[1], given=LOGNORMAL.prod()),
        exp(v * (n - 1) / (2 * n)) * LOGNORMAL.prod() ** (1 / n),
        LOGNORMAL.prod() ** (1 / n),
        [],
    ),
}
WEIBULL = Sample("W", Weibull(shape=a, scale=1), n)
LAWS = {
    "Pareto excesses": (
        PARETO.sum(lambda u: log(u / PARETO.min())),
        Gamma(shape=n - 1, rate=a),
        Gamma(shape=n, rate=a),
        [n >= 2],
    ),
    "uniform shortfalls": (
        U.sum(lambda u: log(U.max() / u)),
        Gamma(shape=n - 1, rate=1),
        Gamma(shape=n, rate=1),
        [n >= 2],
    ),
    "successive ratio": ((U.order(k) / U.order(k + 1)) ** k, Uniform(0, 1), Beta(k, 1), [k < n]),
    "correlation": (
        CORRELATION * sqrt(n - 2) / sqrt(1 - CORRELATION**2),
        StudentT(n - 2),
        StudentT(n - 1),
        [n >= 3],
    ),
    "Box and Muller": (sqrt(-2 * log(U1)) * cos(2 * pi * U2), Normal(0, var=1), Normal(0, var=2), []),
    "arcsine": (sin(pi * U1) ** 2, Beta(0.5, 0.5), Uniform(0, 1), []),
    "Archimedes": (Z1 / sqrt(Z1**2 + Z2**2 + Z3**2), Uniform(-1, 1), Uniform(0, 1), []),
    "wrapped sum": (U1 + U2 - floor(U1 + U2), Uniform(0, 1), Beta(2, 2), []),
}


@pytest.mark.parametrize(("query", "right", "wrong", "assuming"), MEANS.values(), ids=MEANS)
def test_a_mean(audited, query, right, wrong, assuming):
    audited(query, equals(right), assuming)
    assert check(query, equals(wrong), assuming=assuming).verdict == "refuted"


@pytest.mark.parametrize(("statistic", "right", "wrong", "assuming"), LAWS.values(), ids=LAWS)
def test_a_law(audited, statistic, right, wrong, assuming):
    audited(statistic, has_law(right), assuming)
    assert check(statistic, has_law(wrong), assuming=assuming).verdict == "refuted"


def test_half_a_turn_is_no_uniform_angle():
    assert not check(sqrt(-2 * log(U1)) * sin(pi * U2), has_law(Normal(0, var=1)))


def test_a_mean_that_does_not_exist_is_not_found():
    C = Sample("C", Cauchy(0, 1), n)
    assert not check(E(over_pairs(C[i] - C[j]) / Abs(C.sum())), equals(0), assuming=[n >= 2])
    assert not check(E(X[1] / X.sum()), equals(1 / n), assuming=[n >= 2])
    assert not check(E(CROSS / X.var(ddof=1)), equals(0), assuming=[n >= 2])
    assert check(E(CROSS / X.var(ddof=1)), equals(0), assuming=[n >= 3])


def test_random_effects_and_a_residual_of_a_table():
    A, T = Sample("A", Normal(0, var=a), n), Sample("T", Normal(mu, var=v), (n, m))
    row, column = Sum(T[i, k], (k, 1, m)) / m, Sum(T[k, j], (k, 1, n)) / n
    between = m * Sum((A[i] + row - A.mean() - T.mean()) ** 2, (i, 1, n))
    assert check(between / (v + m * a), has_law(ChiSquared(n - 1)), assuming=[n >= 2])
    assert check(between / v, has_law(ChiSquared(n - 1)), assuming=[n >= 2]).verdict == "refuted"
    law = Normal(0, var=v * (n - 1) * (m - 1) / (n * m))
    assert check(T[i, j] - row - column + T.mean(), has_law(law), assuming=[i <= n, j <= m, n >= 2, m >= 2])


def test_generating_functions_tell_a_law():
    def inverse_gaussian(shape):
        return Density(
            sqrt(shape / (2 * pi * x**3)) * exp(-shape * (x - a) ** 2 / (2 * a**2 * x)), (x, 0, oo)
        )

    mean = Sample("G", inverse_gaussian(lam), n).mean()
    assert check(mean, has_law(inverse_gaussian(n * lam)))
    assert check(mean, has_law(inverse_gaussian(lam))).verdict == "refuted"


def test_numbers_agree_with_scipy():
    from scipy import stats

    twelve = P(Sample("U", Uniform(0, 1), 12).sum() <= 7)
    goals = P(Variable("H", Poisson(2)) > Variable("A", Poisson(1)))
    million = P(Variable("N", Poisson(10**6)) <= 10**6)
    for query, value in (
        (twelve, stats.irwinhall(12).cdf(7)),
        (goals, stats.skellam(2, 1).sf(0)),
        (million, stats.poisson(10**6).cdf(10**6)),
    ):
        assert check(query, rounds_to(f"{value:.6f}"))


def test_the_variance_is_a_sum_over_pairs(audited):
    w = IndexedBase("w", real=True)
    whole = n * Sum(w[i] ** 2, (i, 1, n)) - Sum(w[i], (i, 1, n)) ** 2
    for limits in (((i, 1, j - 1), (j, 1, n)), ((j, i + 1, n), (i, 1, n - 1))):
        audited(Sum((w[i] - w[j]) ** 2, *limits), equals(whole))


def test_groups_of_unequal_sizes(audited):
    groups = [Sample(name, Normal(mu, var=v), size) for name, size in zip("ABC", (n, m, k), strict=True)]
    grand = sum(each.sum() for each in groups) / (n + m + k)
    between = sum(size * (each.mean() - grand) ** 2 for each, size in zip(groups, (n, m, k), strict=True))
    audited(between / v, has_law(ChiSquared(2)))
    assert check(between / v, has_law(ChiSquared(3))).verdict == "refuted"
    assert check(Z1**2 + Z1 * Z2 + Z2**2 + Z3**2, has_law(ChiSquared(3))).verdict == "refuted"


def test_differences_of_pairs_that_do_not_overlap(audited):
    T = Sample("T", Normal(mu, var=v), 2 * n)
    audited(Sum((T[2 * i] - T[2 * i - 1]) ** 2, (i, 1, n)) / (2 * v), has_law(ChiSquared(n)))
    overlapping = Sum((T[i + 1] - T[i]) ** 2, (i, 1, n)) / (2 * v)
    assert check(overlapping, has_law(ChiSquared(n))).verdict == "refuted"


def test_a_kernel_given_symmetric_statistics_is_its_u_statistic():
    B = Sample("B", Finite({0: 0.5, 1: 0.25, 3: 0.25}), 3)
    for sample in (ANY, B):
        given = E((sample[1] - sample[2]) ** 2 / 2, given=sample.var(ddof=1))
        assert check(given, equals(sample.var(ddof=1)), assuming=[n >= 2])
        assert check(given, equals(sample.var(ddof=0)), assuming=[n >= 2]).verdict == "refuted"


def test_any_law_through_the_chances_of_one_draw():
    def below(point):
        return ANY.mean(lambda u: one_if(u <= point))

    F, G = CDF(ANY[1], x), CDF(ANY[1], t)
    assert check(Cov(below(x), below(t)), equals(F * (1 - G) / n), assuming=[x < t])
    assert check(Cov(below(x), below(t)), equals(F * (1 - G) / n)).verdict == "refuted"
    assert check(CDF(ANY.max(), x), equals(F**n))
    assert check(P(ANY.max() < x), equals(F**n)).verdict == "refuted"
    other = Variable("C", AnyLaw(mean=mu, var=v))
    assert not check(CDF(other, x), equals(F))


def test_the_tail_sum_formula(audited):
    audited(Sum(P(i <= N1), (i, 1, oo)), equals(lam))
    assert check(Sum(1 - CDF(N1, i), (i, 1, oo)), equals(lam - 1 + exp(-lam)))


def test_a_rank_is_uniform(audited):
    audited(U.sum(lambda u: one_if(u <= U[1])), has_law(DiscreteUniform(1, n)))


def test_a_sum_whose_length_is_a_count(audited):
    count = Sample("C", Bernoulli(p), n).sum()
    audited(Var(Sum(W[i], (i, 1, count))), equals(n * p * (2 - p) / lam**2))


def test_which_of_unequal_lifetimes_ends_first(audited):
    T = Sample("T", lambda i: Exponential(rate=i * lam), n)
    audited(P(Eq(T[n], T.min())), equals(2 / (n + 1)))


@pytest.mark.parametrize("name", ["A", "C", "H", "ZZ"])
def test_a_centred_factor_does_not_hide_a_missing_mean(name):
    """Whichever of the two factors the names put first."""
    C = Sample(name, Cauchy(0, 1), n)
    assert check(E(Sum(C[i] * Y[i], (i, 1, n))), equals(0)).verdict == "refuted"
