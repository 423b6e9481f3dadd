"""Answers at symbolic sizes, and by enumeration, against a plain count of all samples."""

from fractions import Fraction
from itertools import permutations, product
from statistics import median, variance

import pytest
from sympy import And, Eq, IndexedBase, KroneckerDelta, Piecewise, Rational, Sum, symbols

from thetahat import (
    Bernoulli,
    CannotDerive,
    DiscreteUniform,
    E,
    Finite,
    Geometric,
    Hypergeometric,
    P,
    Sample,
    Var,
    check,
    derive,
    equals,
    has_law,
)

N, k, i, j = symbols("N k i j", integer=True, positive=True)
p = symbols("p", positive=True)


def plain_mean(function, population, size, replace):
    values = [Fraction(value) for value in range(1, population + 1)]
    samples = list(product(values, repeat=size) if replace else permutations(values, size))
    return Rational(sum(Fraction(function(sample)) for sample in samples) / len(samples))


def low(value):
    return Piecewise((1, value <= 2), (0, True))


# For each: the statistic, the same on a tuple of values, and the least size at which it exists.
WITHOUT_REPLACEMENT = {
    "cube of the maximum": (lambda X: X.max() ** 3, lambda s: max(s) ** 3, 1),
    "extremes": (lambda X: X.min() * X.max(), lambda s: min(s) * max(s), 1),
    "median": (lambda X: X.median() ** 2, lambda s: median(s) ** 2, 1),
    "mean and minimum": (lambda X: X.mean() * X.min(), lambda s: sum(s) * min(s) / len(s), 1),
    "draw and maximum": (lambda X: X[1] ** 2 * X.max(), lambda s: s[0] ** 2 * max(s), 1),
    "cube of the total": (lambda X: X.sum() ** 3, lambda s: sum(s) ** 3, 1),
    "square of the variance": (lambda X: X.var(ddof=1) ** 2, lambda s: variance(s) ** 2, 2),
    "variance and maximum": (lambda X: X.var(ddof=1) * X.max(), lambda s: variance(s) * max(s), 2),
    "weights": (
        lambda X: Sum(i * X[i], (i, 1, k)) ** 2,
        lambda s: sum(place * value for place, value in enumerate(s, 1)) ** 2,
        1,
    ),
    "lags": (
        lambda X: Sum(X[i] * X[i + 1], (i, 1, k - 1)) * X[1],
        lambda s: sum(s[place] * s[place + 1] for place in range(len(s) - 1)) * s[0],
        1,
    ),
    "matches": (
        lambda X: Sum(KroneckerDelta(X[i], i), (i, 1, k)) ** 2,
        lambda s: sum(place == value for place, value in enumerate(s, 1)) ** 2,
        1,
    ),
    "distance": (lambda X: abs(X[1] - X[2]), lambda s: abs(s[0] - s[1]), 2),
    "count": (lambda X: X.sum(low) ** 2, lambda s: sum(value <= 2 for value in s) ** 2, 1),
    "both extremes": (
        lambda X: Piecewise((1, And(X.min() > 1, X.max() <= 4)), (0, True)),
        lambda s: min(s) > 1 and max(s) <= 4,
        1,
    ),
}


@pytest.mark.parametrize("name", WITHOUT_REPLACEMENT)
def test_without_replacement_at_symbolic_sizes(name):
    statistic, plain, least = WITHOUT_REPLACEMENT[name]
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    value = derive(E(statistic(X)), assuming=[k >= least]).value
    for population in range(least, 6):
        for size in range(least, population + 1):
            found = value.subs({N: population, k: size}).doit()
            assert found == plain_mean(plain, population, size, False), (population, size)


@pytest.mark.parametrize(
    ("statistic", "plain"),
    [
        (lambda X: X.max(), max),
        (
            lambda X: X.max() * Piecewise((2, X.max() <= 2), (5, True)),
            lambda s: max(s) * (2 if max(s) <= 2 else 5),
        ),
        (lambda X: (X.max() - X.min()) ** 2, lambda s: (max(s) - min(s)) ** 2),
        (lambda X: X.min() * X.mean(), lambda s: min(s) * sum(s) / len(s)),
    ],
)
def test_ties_at_a_symbolic_size(statistic, plain):
    value = derive(E(statistic(Sample("X", DiscreteUniform(1, 4), k)))).value
    for size in range(1, 5):
        assert value.subs(k, size).doit() == plain_mean(plain, 4, size, True)


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize(
    ("statistic", "plain"),
    [
        (
            lambda X: X.median() * Piecewise((2, X.median() <= 3), (5, True)),
            lambda s: median(s) * (2 if median(s) <= 3 else 5),
        ),
        (lambda X: X.median() / X.sum(), lambda s: median(s) / sum(s)),
        (lambda X: X[1] / (X[2] + X.max()), lambda s: s[0] / (s[1] + max(s))),
        (lambda X: 1 / Sum(i * X[i], (i, 1, 4)), lambda s: 1 / (s[0] + 2 * s[1] + 3 * s[2] + 4 * s[3])),
        (
            lambda X: Piecewise((0, Eq(X[1], X[2])), (X[3] / (X[1] - X[2]) ** 2, True)),
            lambda s: 0 if s[0] == s[1] else s[2] / (s[0] - s[1]) ** 2,
        ),
    ],
)
def test_enumeration(statistic, plain, replace):
    X = Sample("X", DiscreteUniform(1, 5), 4, replace=replace)
    assert derive(E(statistic(X))).value == plain_mean(plain, 5, 4, replace)


def test_enumeration_with_symbolic_chances():
    X = Sample("X", Finite({1: p, 3: 1 - p}), 2)
    assert check(E(X[1] / X.max()), equals(1 - 2 * p * (1 - p) / 3)).verdict == "proved"
    assert check(E(X[1] / X.max()), equals(1 - p * (1 - p) / 3)).verdict == "refuted"


def test_enumeration_refuses_too_many_outcomes():
    X = Sample("X", DiscreteUniform(1, 6), 12)
    with pytest.raises(CannotDerive):
        derive(E(1 / Sum(i * X[i], (i, 1, 12))))


def test_population_of_one_is_its_own_case():
    X, y = Sample("X", DiscreteUniform(1, N), k, replace=False), IndexedBase("y", real=True)
    spread = Sum((y[i] - Sum(y[j], (j, 1, N)) / N) ** 2, (i, 1, N)) / (N - 1)
    subject, value = Var(Sum(y[X[i]], (i, 1, k)) / k), (1 - k / N) * spread / k
    assert check(subject, equals(value), assuming=[N >= 2]).verdict == "proved"
    assert check(subject, equals(value)).verdict == "conditional"
    assert check(subject, equals(spread / k), assuming=[N >= 2]).verdict == "refuted"


def test_count_is_hypergeometric(audited):
    count = Sample("X", DiscreteUniform(1, N), k, replace=False).sum(low)
    audited(count, has_law(Hypergeometric(population=N, successes=2, draws=k)), [N >= 2])
    wrong = Hypergeometric(population=N, successes=1, draws=k)
    assert check(count, has_law(wrong), assuming=[N >= 2]).verdict == "refuted"


def test_extremes_of_named_discrete_laws(audited):
    waits = Sample("X", Geometric(p, counts="trials"), k)
    audited(waits.min(), has_law(Geometric(1 - (1 - p) ** k, counts="trials")))
    audited(Sample("X", Bernoulli(p), k).min(), has_law(Bernoulli(p**k)))
    audited(P(waits.min() >= 2), equals((1 - p) ** k))
    assert check(P(waits.min() > 2), equals((1 - p) ** k)).verdict == "refuted"


def test_a_domain_mean_is_unbiased_given_that_it_exists(audited):
    w = IndexedBase("w", real=True)
    part = symbols("part", integer=True, positive=True)
    drawn = Sample("D", DiscreteUniform(1, N), 2, replace=False)
    count = drawn.sum(lambda u: Piecewise((1, u <= part), (0, True)))
    total = drawn.sum(lambda u: Piecewise((w[u], u <= part), (0, True)))
    mean = E(total / count, given=count > 0)
    audited(mean, equals(Sum(w[j], (j, 1, part)) / part), [part <= N])
    assert check(mean, equals(Sum(w[j], (j, 1, N)) / N), assuming=[part <= N]).verdict == "refuted"


def test_a_table_given_its_maximum(audited):
    size = symbols("size", integer=True, positive=True)
    T = Sample("T", Finite({0: 0.5, 1: 0.25, 3: 0.25}), size)
    audited(E(T[1] * T.min()), equals(Rational(1, 2) ** (size - 1) + 6 * Rational(1, 4) ** size))
