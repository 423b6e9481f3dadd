"""Each value is proved, agrees with plain numerics, and has a near miss that is refuted."""

import pytest
from sympy import Abs, And, Eq, Max, Rational, Sum, exp, gamma, harmonic, log, oo, pi, sqrt, symbols

from thetahat import (
    MSE,
    PDF,
    Beta,
    Cauchy,
    Cov,
    Density,
    E,
    Exponential,
    Gamma,
    Laplace,
    Normal,
    P,
    Pareto,
    Sample,
    Uniform,
    Var,
    Weibull,
    check,
    derive,
    equals,
    has_law,
    rounds_to,
)

n, m, k, r, i = symbols("n m k r i", integer=True, positive=True)
theta, lam, alpha, a, b = symbols("theta lam alpha a b", positive=True)
mu, x = symbols("mu x", real=True)

U = Sample("U", Uniform(0, theta), n)
V = Sample("V", Uniform(0, theta), m)
U3 = Sample("U", Uniform(0, theta), 3)
CENTRED = Sample("U", Uniform(-theta, theta), n)
T = Sample("T", Exponential(rate=lam), n)
SHIFTED = Sample("T", Density(exp(-(x - mu) / theta) / theta, (x, mu, oo)), n)
H = Sample("H", Pareto(shape=alpha, minimum=theta), n)
POWER = Sample("W", Density(2 * x / theta**2, (x, 0, theta)), n)
Z2, Z3, Z = (Sample("Z", Normal(mu, sd=theta), size) for size in (2, 3, n))
ON_TEST = Sum(T.order(i), (i, 1, r)) + (n - r) * T.order(r)

VALUES = {
    "maximum": (E(U.max()), n * theta / (n + 1), []),
    "two ranks": (
        Cov(U.order(r), U.order(k)),
        theta**2 * r * (n - k + 1) / ((n + 1) ** 2 * (n + 2)),
        [r <= k, k <= n],
    ),
    "range": (Var(U.max() - U.min()), 2 * (n - 1) * theta**2 / ((n + 1) ** 2 * (n + 2)), []),
    "median of either parity": (E(U.median()), theta / 2, []),
    "ratio": (E(U.min() / U.max()), 1 / n, []),
    "ratio of spacings": (E((U.order(2) - U.min()) / (U.max() - U.min())), 1 / (n - 1), [n >= 2]),
    "symbolic power": (E(U.max() ** a), n * theta**a / (n + a), []),
    "logarithm": (E(log(U.max() / theta)), -1 / n, []),
    "one draw and the maximum": (Cov(U[1], U.max()), theta**2 / (2 * (n + 1) * (n + 2)), []),
    "Gini's weights": (E(Sum((2 * i - n - 1) * U.order(i), (i, 1, n))), n * (n - 1) * theta / 6, []),
    "squares of the least": (
        E(Sum(U.order(i) ** 2, (i, 1, r))),
        theta**2 * r * (r + 1) * (r + 2) / (3 * (n + 1) * (n + 2)),
        [r <= n],
    ),
    "mean over maximum": (E(U.mean() / U.max()), (n + 1) / (2 * n), []),
    "both extremes": (P(And(U.min() > a, U.max() <= b)), ((b - a) / theta) ** n, [a < b, b < theta]),
    "short range": (
        P(U.max() - U.min() <= a),
        n * (a / theta) ** (n - 1) - (n - 1) * (a / theta) ** n,
        [a < theta],
    ),
    "impossible estimate": (P(2 * U3.mean() < U3.max()), Rational(1, 8), []),
    "inner event": (P(And(U3.median() < theta / 2, U3.max() > 3 * theta / 4)), Rational(3, 16), []),
    "greatest magnitude": (E(Max(-CENTRED.min(), CENTRED.max())), n * theta / (n + 1), []),
    "absolute error": (E(Abs(U.max() - theta)), theta / (n + 1), []),
    "mean against median": (E(Abs(U3.mean() - U3.median())), theta / 12, []),
    "two samples": (P(U.max() < V.max()), m / (n + m), []),
    "exponential rank": (Var(T.order(k)), (harmonic(n, 2) - harmonic(n - k, 2)) / lam**2, [k <= n]),
    "time on test": (Var(ON_TEST), r / lam**2, [r <= n]),
    "minimum over total": (E(T.min() / T.sum()), 1 / n**2, []),
    "shifted exponential": (Var(SHIFTED.mean() - SHIFTED.min()), (n - 1) * theta**2 / n**2, []),
    "Pareto logarithms": (Var(H.sum(lambda value: log(value / H.min()))), (n - 1) / alpha**2, []),
    "power law": (Var(POWER.max()), n * theta**2 / ((n + 1) * (2 * n + 1) ** 2), []),
    "Weibull": (E(Sample("W", Weibull(shape=2, scale=b), n).min()), b * sqrt(pi) / (2 * sqrt(n)), []),
    "two normals": (Var(Z2.max()), theta**2 * (1 - 1 / pi), []),
    "three normals": (Var(Z3.median()), theta**2 * (1 - sqrt(3) / pi), []),
    "normal mean and maximum": (Cov(Z.mean(), Z.max()), theta**2 / n, []),
    "Laplace": (Var(Sample("L", Laplace(mu, 1), 3).median()), Rational(23, 36), []),
    "logistic": (
        E(Sample("L", Density(exp(-x) / (1 + exp(-x)) ** 2, (x, -oo, oo)), n).max()),
        harmonic(n - 1),
        [],
    ),
    "unequal rates": (
        E(Sample("T", lambda i: Exponential(rate=i * lam), n).min()),
        2 / (lam * n * (n + 1)),
        [],
    ),
}


@pytest.mark.parametrize("name", VALUES)
def test_value(name, audited):
    subject, value, assuming = VALUES[name]
    audited(subject, equals(value), assuming)
    assert check(subject, equals(value * Rational(21, 20)), assuming=assuming).verdict == "refuted"


CONDITIONS = {
    "reciprocal of the maximum": (E(1 / U.max()), n / (theta * (n - 1)), n >= 2),
    "reciprocal of the range": (E(1 / (U.max() - U.min())), n / (theta * (n - 2)), n >= 3),
    "Pareto maximum": (
        E(H.max()),
        theta * gamma(n + 1) * gamma(1 - 1 / alpha) / gamma(n + 1 - 1 / alpha),
        alpha > 1,
    ),
    "Pareto minimum": (
        MSE(H.min(), theta),
        2 * theta**2 / ((n * alpha - 1) * (n * alpha - 2)),
        n * alpha > 2,
    ),
    "studentised minimum": (
        E((SHIFTED.min() - mu) / (SHIFTED.mean() - SHIFTED.min())),
        1 / (n - 2),
        n >= 3,
    ),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_existence_needs_its_hypothesis(name):
    subject, value, condition = CONDITIONS[name]
    assert check(subject, equals(value), assuming=[condition]).verdict == "proved"
    assert check(subject, equals(value)).verdict == "conditional"
    assert check(subject, equals(2 * value), assuming=[condition]).verdict == "refuted"


def test_covariance_needs_the_order_of_the_ranks():
    subject, value, _ = VALUES["two ranks"]
    assert check(subject, equals(value), assuming=[r <= n, k <= n]).verdict == "refuted"


def test_symmetry_gives_no_mean_where_there_is_none():
    C = Sample("C", Cauchy(mu, 1), 2 * m + 1)
    assert check(E(C.median()), equals(mu)).verdict == "proved"
    assert check(E(C.max() + C.min()), equals(2 * mu)).verdict not in ("proved", "conditional")
    assert check(E(Sample("C", Cauchy(mu, 1), n).median()), equals(mu)).verdict != "proved"


@pytest.mark.parametrize(
    ("statistic", "law", "wrong", "assuming"),
    [
        (U.order(k) / theta, Beta(k, n - k + 1), Beta(k, n), [k <= n]),
        ((U.max() - U.min()) / theta, Beta(n - 1, 2), Beta(n, 2), [n >= 2]),
        (U.min() / U.max(), Beta(1, n - 1), Beta(1, n), [n >= 2]),
        (ON_TEST, Gamma(shape=r, rate=lam), Gamma(shape=n, rate=lam), [r <= n]),
        (H.min(), Pareto(shape=n * alpha, minimum=theta), Pareto(shape=alpha, minimum=theta), []),
    ],
)
def test_law(statistic, law, wrong, assuming, audited):
    audited(statistic, has_law(law), assuming)
    assert check(statistic, has_law(wrong), assuming=assuming).verdict == "refuted"


def test_density_of_the_maximum(audited):
    audited(PDF(T.max(), a), equals(n * lam * exp(-lam * a) * (1 - exp(-lam * a)) ** (n - 1)))


def test_a_draw_is_the_maximum_with_positive_chance():
    assert check(P(Eq(U[1], U.max())), equals(1 / n)).verdict == "proved"


def test_an_integral_with_no_closed_form_is_enclosed():
    greatest = E(Sample("Z", Normal(0, sd=1), 4).max())
    assert check(greatest, rounds_to("1.029")).verdict == "proved"
    assert check(greatest, rounds_to("1.030")).verdict == "refuted"


def test_a_large_size_gives_the_symbolic_answer():
    size = 10**6
    found = derive(Var(Sample("U", Uniform(0, 1), size).median())).value
    assert found == Rational(size, 4 * (size + 1) * (size + 2))


def test_the_worked_solution_goes_through_the_density():
    lines = [str(step) for step in derive(E(U.max())).steps]
    assert len(lines) == 4
    for line, start in zip(lines, ("CDF(U.max()", "PDF(U.max()", "E(U.max()) = Integral"), strict=False):
        assert line.startswith(start)
