"""What the prover takes as known of sums, extremes and functions holds at allowed points."""

from collections import Counter
from contextlib import suppress
from itertools import combinations, product

import pytest
from sympy import (
    Abs,
    IndexedBase,
    Max,
    Piecewise,
    S,
    Sum,
    digamma,
    exp,
    floor,
    gamma,
    log,
    sqrt,
    symbols,
    trigamma,
)

import thetahat as th
from thetahat.algebra.axioms import relevant_conditions
from thetahat.algebra.budget import metered
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import TRUE, Term, has_sign
from thetahat.checking.witnesses import Witnesses
from thetahat.theory.setting import Setting

n, i, N = symbols("n i N", integer=True, positive=True)
a, p = symbols("a p", positive=True)
c = symbols("c", real=True)
w, z = IndexedBase("w", positive=True), IndexedBase("z", nonnegative=True)

SAMPLES = [
    th.Sample("X", law, n)
    for law in (
        th.Bernoulli(p),
        th.Poisson(a),
        th.Normal(c, var=a),
        th.Uniform(0, a),
        th.DiscreteUniform(-2, 2),
    )
] + [th.Sample("X", th.DiscreteUniform(1, N), n, replace=False)]


def statistics(X):
    return [
        X.sum() + X.sum(lambda u: u**2) + X[1],
        X.min() + X.max() + X.sum(),
        X.sum(Abs) + X.sum(lambda u: u**4),
        X.sum(lambda u: Piecewise((1, u > 0), (0, True))) + X.sum(exp),
        Sum(w[i] * X[i], (i, 1, n)) + Sum(w[i], (i, 1, n)),
        Sum(z[i] * X[i], (i, 1, n)) + Sum(z[i] ** 2, (i, 1, n)) + Sum(z[i], (i, 1, n)),
        X.sum(lambda u: log(u + 3)) + X.sum(lambda u: 1 / (u + 3)),
    ]


FUNCTIONS = [
    a**n + (1 + a) ** n + exp(c),
    log(a) + log(a + n) + sqrt(a),
    gamma(a) + gamma(a + n) + gamma(a + S.Half),
    digamma(a) + trigamma(a) + floor(c),
    Max(a, c) + Abs(c) + a**c + n**c,
]


def outcomes(expression):
    """How often each condition on the expression held, failed, or could not be evaluated."""
    found = Counter()
    with metered(float("inf")):
        setting = Setting([expression], [])
        for case in setting.cases(lambda context: context.simplify(setting.read(expression, context))):
            if not isinstance(case.outcome, Term):
                continue
            generators = case.facts.ring(case.outcome).generators
            # The prover supposes that a total is 0 in order to show that it is not.
            suppositions = [TRUE, *(eq(each, 0) for each in generators if each.height)]
            for facts in map(case.facts.plus, suppositions):
                signs = [has_sign(each, facts.sign(each)) for each in generators]
                conditions = [*relevant_conditions(case.outcome, facts), *signs]
                for witness, condition in product(
                    Witnesses(setting, facts, generators).each(8, 10), conditions
                ):
                    with suppress(Stuck):
                        found[
                            "held" if witness.satisfies(condition, facts) else (condition, str(witness))
                        ] += 1
    return found


@pytest.mark.parametrize(
    "parts", [*map(statistics, SAMPLES), FUNCTIONS], ids=[*(str(X.law) for X in SAMPLES), "functions"]
)
def test_every_axiom_holds_at_allowed_points(parts):
    for first, second in list(combinations(parts, 2))[:: 1 if parts is FUNCTIONS else 3]:
        found = outcomes(first + 2 * second)
        assert found.pop("held") > 20
        assert not found
