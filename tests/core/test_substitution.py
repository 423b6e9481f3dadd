"""`subs` on a query reaches its laws and priors and spares its bound variable, or the claim is undecided."""

import pytest
from sympy import IndexedBase, Rational, sqrt, symbols

from thetahat import (
    MSE,
    ArgMin,
    AsymptoticVar,
    Bernoulli,
    Beta,
    E,
    Normal,
    PosteriorMean,
    Sample,
    Var,
    check,
    equals,
)

n = symbols("n", integer=True, positive=True)
a, b, p, sigma = symbols("a b p sigma", positive=True)
x, y = symbols("x y", real=True)
z = IndexedBase("z", real=True)
B = Sample("B", Bernoulli(p), n)
Y = Sample("Y", lambda i: Normal(b * z[i], var=sigma**2), n)


def test_it_reaches_a_prior():
    flat = PosteriorMean(p, B, prior={p: Beta(a, b)}).subs({a: 1, b: 1})
    assert check(flat, equals((B.sum() + 1) / (n + 2)))
    minimax = MSE(PosteriorMean(p, B, prior={p: Beta(a, a)}), p).subs(a, sqrt(n) / 2)
    assert check(minimax, equals(1 / (4 * (1 + sqrt(n)) ** 2)))


def test_it_spares_a_bound_variable():
    assert check(ArgMin((x - y) ** 2, x).subs(x, 2), equals(y))
    error = (AsymptoticVar(B.mean(), n) / n).subs({n: 100, p: Rational(1, 2)})
    assert check(error, equals(Rational(1, 400)))


@pytest.mark.parametrize(
    ("subject", "value"),
    [
        (E(Y[1]).subs(z[1], 2), 2 * b),
        (Var(Y[1]).subs(sigma**2, a), a),
        ((B.sum() / n).subs(n, 2), (B[1] + B[2]) / 2),
        (ArgMin((x - y) ** 2, x).subs(y, x + 1), x + 1),
    ],
    ids=str,
)
def test_what_it_cannot_reach_is_undecided(subject, value):
    result = check(subject, equals(value))
    assert result.verdict == "undecided"
    assert "subs cannot put" in repr(result)
