"""Claims about a large fixed sample are refuted by data that repeat one value."""

import numpy as np
import pytest
from sympy import Rational, Sum, Symbol, symbols

from thetahat import MLE, Bernoulli, DiscreteUniform, Normal, Sample, Uniform, at_least, check, derive, equals

theta, v, p = symbols("theta v p", positive=True)
N, i = symbols("N i", integer=True, positive=True)

STATISTICS = [
    (lambda X: X.max() - 2 * X.mean(), lambda x: x.max() - 2 * x.mean()),
    (lambda X: X.median() - X.order(2), lambda x: np.median(x) - np.sort(x)[1]),
    (lambda X: X.order(X.shape[0] - 1) + X.min(), lambda x: np.sort(x)[-2] + x.min()),
    (lambda X: X.var(ddof=1) + X[77], lambda x: x.var(ddof=1) + x[76]),
    (lambda X: X.prod(lambda u: 1 + u**2 / 10**6), lambda x: np.prod(1 + x**2 / 10**6)),
]


@pytest.mark.parametrize("size", [101, 10**6])
@pytest.mark.parametrize(
    "law", [Uniform(0, theta), Normal(Symbol("mu", real=True), var=v), Bernoulli(p)], ids=str
)
@pytest.mark.parametrize(("statistic", "by_numpy"), STATISTICS)
def test_the_counterexample_has_the_value_that_it_states(statistic, by_numpy, law, size):
    X = Sample("X", law, size)
    found = check(statistic(X), equals(Rational(-22, 7))).counterexample
    first = [float(found.point[X[place]]) for place in (1, 2, 3, 4)]
    assert "the later draws of X equal X[4]" in str(found)
    assert float(found.left) == pytest.approx(by_numpy(np.array(first + first[-1:] * (size - 4))), rel=1e-8)


def test_a_sum_that_uses_its_index_is_added_in_full():
    X = Sample("X", Bernoulli(p), 150)
    found = check(Sum(i * X[i], (i, 1, 150)), equals(-1)).counterexample
    assert found.left == sum(place * found.point[X[min(place, 4)]] for place in range(1, 151)) > 0


def test_middle_ranks_are_told_apart():
    X = Sample("X", Uniform(0, theta), 101)
    assert check(X.order(50), equals(X.order(51))).verdict == "refuted"


def test_true_claims_stay_proved():
    X = Sample("X", Uniform(0, theta), 10**6)
    assert check(X.max(), at_least(X.mean()))
    tanks = Sample("X", DiscreteUniform(1, N), 10**6, replace=False)
    assert derive(MLE(N, tanks)).value == tanks.max()
