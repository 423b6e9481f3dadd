"""Rao–Blackwell's step: each conditional mean is proved, and its near miss refuted."""

from collections import defaultdict
from itertools import permutations, product

import pytest
from sympy import Rational, Tuple, symbols

from thetahat import Density, DiscreteUniform, E, Exponential, P, Sample, Uniform, Var, check, derive, equals

n, N, k = symbols("n N k", integer=True, positive=True)
theta, lam, a, x = symbols("theta lam a x", positive=True)
U = Sample("U", Uniform(0, theta), n)
T = Sample("T", Exponential(rate=lam), n)
W = Sample("W", Density(2 * x / theta**2, (x, 0, theta)), n)


@pytest.mark.parametrize(
    ("subject", "value", "wrong", "assuming"),
    [
        (E(2 * U.mean(), given=U.max()), (n + 1) * U.max() / n, U.max(), []),
        (E(U.min(), given=U.max()), U.max() / n, U.max() / (n + 1), []),
        (E(U[1], given=Tuple(U.min(), U.max())), (U.min() + U.max()) / 2, U.max() / 2, []),
        (Var(U.mean(), given=U.max()), (n - 1) * U.max() ** 2 / (12 * n**2), U.max() ** 2 / (12 * n), []),
        (P(U[1] <= a, given=U.max()), (n - 1) * a / (n * U.max()), a / U.max(), [U.max() > a]),
        (E(T[1], given=T.min()), T.min() + (n - 1) / (n * lam), T.min() + 1 / lam, []),
        (E(W.mean(), given=W.max()), (2 * n + 1) * W.max() / (3 * n), 2 * W.max() / 3, []),
    ],
)
def test_continuous(subject, value, wrong, assuming):
    assert check(subject, equals(value), assuming=assuming).verdict == "proved"
    assert check(subject, equals(wrong), assuming=assuming).verdict == "refuted"


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("ends", [(max,), (min,), (min, max)])
def test_integers_against_a_count_of_all_samples(replace, ends):
    X = Sample("X", DiscreteUniform(1, N), k, replace=replace)
    given = [getattr(X, end.__name__)() for end in ends]
    value = derive(E(X[1] * X.sum(), given=Tuple(*given))).value
    for population, size in ((1, 1), (4, 1), (4, 2), (4, 3), (4, 4), (6, 4)):
        values, groups = range(1, population + 1), defaultdict(list)
        for sample in product(values, repeat=size) if replace else permutations(values, size):
            groups[tuple(end(sample) for end in ends)].append(sample[0] * sum(sample))
        for seen, group in groups.items():
            point = {N: population, k: size, **dict(zip(given, seen, strict=True))}
            # At these sizes the given statistics have other names too.
            point |= (
                {X[1]: seen[0]} if size == 1 else {X.order(2): seen[-1]} if size == 2 and max in ends else {}
            )
            found = value.xreplace({key: Rational(number) for key, number in point.items()})
            assert found.doit() == Rational(sum(group), len(group)), point


def test_ties_give_the_known_best_estimator():
    X = Sample("X", DiscreteUniform(1, N), n)
    top = X.max()
    best = (top ** (n + 1) - (top - 1) ** (n + 1)) / (top**n - (top - 1) ** n)
    assert check(E(2 * X[1] - 1, given=top), equals(best)).verdict == "proved"
    assert check(E(2 * X[1] - 1, given=top), equals((n + 1) * top / n - 1)).verdict == "refuted"


def test_one_draw_given_another_without_replacement():
    X = Sample("X", DiscreteUniform(1, N), k, replace=False)
    subject, value = E(X[2], given=X[1]), (N * (N + 1) / 2 - X[1]) / (N - 1)
    assert check(subject, equals(value), assuming=[k >= 2]).verdict == "proved"
    assert check(subject, equals((N + 1) / 2), assuming=[k >= 2]).verdict == "refuted"
