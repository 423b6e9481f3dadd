"""Conditional expectations."""

from fractions import Fraction
from itertools import product
from math import comb, prod

import pytest
from sympy import (
    Eq,
    Piecewise,
    Product,
    Rational,
    Sum,
    Symbol,
    Tuple,
    binomial,
    digamma,
    exp,
    log,
    sqrt,
    symbols,
)

from thetahat import (
    AnyLaw,
    Bernoulli,
    Binomial,
    Cauchy,
    E,
    Exponential,
    Finite,
    Geometric,
    NegativeBinomial,
    Normal,
    P,
    Poisson,
    Sample,
    Uniform,
    Var,
    Variable,
    check,
    derive,
    equals,
    estimate,
)

n, m, k, i, j, r = symbols("n m k i j r", integer=True, positive=True)
a, b, lam, p, sigma, theta = symbols("a b lam p sigma theta", positive=True)
c, mu, t, x = symbols("c mu t x", real=True)
HALF = Rational(1, 2)

X, W = Sample("X", Normal(mu, sd=sigma), n), Sample("W", Exponential(rate=lam), n)
K, B = Sample("K", Poisson(lam), n), Sample("B", Bernoulli(p), n)
G, A = Sample("G", Geometric(p, counts="trials"), n), Sample("A", AnyLaw(mean=mu, var=b), n)
U, U2, V = Variable("U", Uniform(0, 1)), Variable("U2", Uniform(0, 1)), Variable("V", Exponential(rate=theta))
S2, PART, TWO = X.var(ddof=1), Sum(A[i], (i, 1, k)), [n >= 2]

CASES = {
    "tail": (E(V, given=a < V), a + 1 / theta, a, []),
    "winner": (E(V, given=W[1] > V), 1 / (lam + theta), 1 / theta, []),
    "value of a total": (P(Eq(B[1], 1), given=Eq(B.sum(), k)), k / n, p, [k <= n]),
    "share of a positive total": (E(K[1] / K.sum(), given=K.sum() > 0), 1 / n, 1, []),
    "bernoulli run": (
        E(Product(B[i], (i, 1, k)), given=B.sum()),
        binomial(B.sum(), k) / binomial(n, k),
        B.mean() ** k,
        [k <= n],
    ),
    "poisson zero": (P(Eq(K[1], 0), given=K.sum()), (1 - 1 / n) ** K.sum(), exp(-K.mean()), TWO),
    "poisson variance": (E(K.var(ddof=1), given=K.mean()), K.mean(), lam, TWO),
    "geometric": (P(Eq(G[1], 1), given=G.sum()), (n - 1) / (G.sum() - 1), 1 / G.mean(), TWO),
    "survival": (
        P(W[1] > a, given=W.sum()),
        Piecewise(((1 - a / W.sum()) ** (n - 1), W.sum() > a), (0, True)),
        (1 - a / W.sum()) ** (n - 1),
        [],
    ),
    "gamma share": (E(log(W[1]), given=W.sum()), log(W.sum()) + digamma(1) - digamma(n), log(W.mean()), []),
    "normal": (Var(X[1], given=X.mean()), (n - 1) * sigma**2 / n, sigma**2, []),
    "mean and variance": (E(X[1] * X[2], given=[X.mean(), S2]), X.mean() ** 2 - S2 / n, X.mean() ** 2, TWO),
    "one draw": (E(S2, given=X[1]), ((X[1] - mu) ** 2 + (n - 1) * sigma**2) / n, sigma**2, TWO),
    "whole sample": (E(Sum(X[i] * W[i], (i, 1, n)), given=W), mu * W.sum(), n * mu / lam, []),
    "backwards": (E(PART, given=A.sum()), k * A.mean(), k * mu, [k <= n]),
    "forwards": (E(A.sum(), given=PART), PART + (n - k) * mu, n * PART / k, [k <= n]),
    "ratio of densities": (E(U, given=U * U2), (U * U2 - 1) / log(U * U2), sqrt(U * U2), []),
    "not one-to-one": (E(X[1] - mu, given=(X[1] - mu) ** 2), 0, X[1] - mu, []),
    "one-to-one with a jump": (E(X[1], given=X[1] + Piecewise((1, X[1] > 0), (0, True))), X[1], mu, []),
    "total variance": (E(Var(K[1], given=K.sum())) + Var(E(K[1], given=K.sum())), lam, lam / n, []),
}


@pytest.mark.parametrize(("query", "right", "wrong", "assuming"), CASES.values(), ids=CASES)
def test_the_value_is_proved_and_a_near_miss_refuted(query, right, wrong, assuming):
    assert check(query, equals(right), assuming=assuming).verdict == "proved"
    assert check(query, equals(wrong), assuming=assuming).verdict == "refuted"


@pytest.mark.parametrize("name", ["winner", "value of a total"])
def test_plain_numerics_agree(name, audited):
    query, right, _, assuming = CASES[name]
    audited(query, equals(right), assuming)


WEIGHTS = {
    "poisson": (Poisson(lam), lambda v: Fraction(1, prod(range(1, v + 1)))),
    "binomial": (Binomial(2, p), lambda v: comb(2, v)),
    "negative binomial": (NegativeBinomial(2, p, counts="failures"), lambda v: v + 1),
}


@pytest.mark.parametrize(("law", "weight"), WEIGHTS.values(), ids=WEIGHTS)
def test_means_given_a_total_match_enumeration(law, weight):
    sample = Sample("X", law, 3)
    statistic = sample[1] ** 2 * sample[2] + Piecewise((1, Eq(sample[3], 0)), (0, True))
    value = derive(E(statistic, given=sample.sum())).value
    for data in ([0, 0, 0], [1, 0, 0], [2, 1, 0], [2, 2, 1]):
        rows = [row for row in product(range(6), repeat=3) if sum(row) == sum(data)]
        weights = [prod(map(weight, row)) for row in rows]
        total = sum(w * (row[0] ** 2 * row[1] + (row[2] == 0)) for w, row in zip(weights, rows, strict=True))
        expected = Rational(Fraction(total) / sum(weights))
        assert check(estimate(value, {sample: data}), equals(expected)).verdict == "proved"


def test_one_count_given_another():
    sample = Sample("M", Finite({1: a, 2: b, 3: 1 - a - b}), n)
    ones, twos = (sample.sum(lambda u, v=v: Piecewise((1, Eq(u, v)), (0, True))) for v in (1, 2))
    assert (
        check(E(ones, given=twos), equals((n - twos) * a / (1 - b)), assuming=[a + b < 1]).verdict == "proved"
    )
    assert check(E(ones, given=twos), equals(n * a), assuming=[a + b < 1]).verdict == "refuted"


def test_an_impossible_event_gives_no_mean():
    assert check(E(B[1], given=Eq(B.sum(), n + 1)), equals(1)).verdict == "refuted"
    assert check(E(U, given=a < U), equals((1 + a) / 2)).verdict == "conditional"


def test_a_value_of_a_continuous_statistic_is_no_event():
    result = check(E(X[1], given=Eq(X.mean(), t)), equals(t))
    assert result.verdict == "undecided"
    assert "given=T" in str(result)


def test_a_draw_may_equal_the_statistic_that_is_given():
    """Though it almost never equals a number."""
    size = Symbol("size", integer=True, positive=True)
    S = Sample("S", Exponential(rate=1), size)
    least, alone = Eq(S[1], S.min()), Piecewise((1, size <= 1), (0, True))
    assert check(P(least, given=S.min() > 1), equals(1 / size))
    assert check(P(least, given=S[1]), equals(exp(-(size - 1) * S[1])))
    assert check(P(S[1] >= S.sum(), given=S.sum()), equals(alone))
    assert check(P(Eq(S.max(), S.sum()) & (S.max() > 1)), equals(alone * exp(-1)))
    assert not check(P(least, given=Tuple(S.min(), S.sum())), equals(0))


def test_branches_do_not_cancel_a_mean_that_does_not_exist():
    C, Z = Variable("C", Cauchy(0, 1)), Variable("Z", Normal(0, var=1))
    assert check(E(C * Z, given=Z**2), equals(0)).verdict in ("refuted", "undecided")
    W = Variable("W", Normal(1, var=1))
    assert check(E(W * Z, given=Z**2), equals(0))
