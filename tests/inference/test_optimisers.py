import numpy as np
import pytest
from sympy import Abs, Eq, Max, Piecewise, Rational, exp, lambdify, log, sqrt, symbols

from thetahat import (
    MSE,
    ArgMax,
    ArgMin,
    CannotDerive,
    E,
    Exponential,
    Likelihood,
    Normal,
    Sample,
    Uniform,
    Variable,
    check,
    derive,
    equals,
)

n, k = symbols("n k", integer=True, positive=True)
theta, lam, v, a = symbols("theta lam v a", positive=True)
mu, c = symbols("mu c", real=True)


def verdict(subject, right, *assuming):
    return check(subject, equals(right), assuming=list(assuming)).verdict


@pytest.mark.parametrize(
    ("objective", "low"),
    [
        (3 * c**4 - 4 * c**3 - 12 * c**2, None),
        (c**3 - 3 * c, -1),
        (c**3 - 3 * c, -3),
        (c * log(c), None),
        (sqrt(c) * (c - 1), None),
        (-c * exp(-(c**2)), None),
        (-c / (1 + c**2), None),
        (Abs(c - 1) + Abs(c - 2) + Abs(c - 7), None),
        (Max(c**2, (c - 2) ** 2), None),
        ((c - 1) ** 2 + Piecewise((-5, Eq(c, 0)), (0, True)), 0),
    ],
    ids=str,
)
def test_the_least_point_of_a_grid(objective, low):
    found = derive(ArgMin(objective, c), assuming=[] if low is None else [c >= low]).value
    grid = np.arange(-8000 if low is None else 1000 * low, 8000) / 1000
    with np.errstate(all="ignore"):
        values = lambdify(c, objective)(grid)
    assert float(found) == pytest.approx(grid[np.nanargmin(values)], abs=1e-3)


@pytest.mark.parametrize(
    "objective", [(k - Rational(7, 3)) ** 2, k + 10 / k, k * (k - 4) * (k - 5) * (k - 10)], ids=str
)
def test_the_least_integer(objective):
    found = derive(ArgMin(objective, k), assuming=[k < 40]).value
    assert found == min(range(1, 40), key=lambda value: objective.subs(k, value))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (ArgMin(c + 1 / c, c), "unbounded"),
        (ArgMax(c**2 * exp(-c), c), "unbounded"),
        (ArgMin(a**2, a), "not allowed"),
        (ArgMin(exp(c), c), "not allowed"),
        (ArgMin(c**2 + 1 / c**2, c), "tie"),
        (ArgMin((k - Rational(5, 2)) ** 2, k), "tie"),
        (ArgMin(Abs(c - 1) + Abs(c - 2), c), "flat"),
    ],
    ids=str,
)
def test_a_missing_optimiser_gives_its_reason(query, reason):
    with pytest.raises(CannotDerive, match=f"no allowed point.*{reason}"):
        derive(query)


def test_a_closed_end_is_attained_and_an_open_one_is_not():
    assert verdict(ArgMin((c - mu) ** 2, c), Max(mu, 0), c >= 0) == "proved"
    assert verdict(ArgMin((c - mu) ** 2, c), mu, c >= 0) == "refuted"
    assert verdict(ArgMin((a - mu) ** 2, a), mu) == "conditional"


def test_the_best_multiple(audited):
    X = Sample("X", Uniform(0, theta), n)
    audited(ArgMin(MSE(c * X.max(), theta), c), equals((n + 2) / (n + 1)))
    assert verdict(ArgMin(MSE(c * X.max(), theta), c), (n + 1) / n) == "refuted"


def test_an_objective_that_exists_on_part_of_the_range():
    X = Sample("X", Normal(mu, var=v), n)
    assert verdict(ArgMin(MSE(n * X.var(ddof=0) / c, v), c), n + 1, n >= 2) == "proved"


def test_medians_and_quantiles():
    X = Sample("X", Normal(mu, var=v), 10)
    pinball = X.sum(lambda t: Max((t - c) / 4, 3 * (c - t) / 4))
    assert verdict(ArgMin(pinball, c), X.order(3)) == "proved"
    data = np.arange(1.0, 11)
    assert min(data, key=lambda at: np.maximum((data - at) / 4, 3 * (at - data) / 4).sum()) == 3
    Y = Variable("Y", Exponential(rate=lam))
    assert verdict(ArgMin(E(Abs(Y - c)), c), log(2) / lam) == "proved"


def test_a_likelihood_as_the_objective():
    X = Sample("X", Uniform(0, theta), n)
    assert verdict(ArgMax(Likelihood(X), theta), X.max()) == "proved"
