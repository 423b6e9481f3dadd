"""Inequalities that follow from a global minimum, or from a slope and a limit."""

import pytest
from sympy import Abs, Rational, exp, log, pi, sqrt, symbols

from thetahat import Normal, P, Sample, Variable, at_least, check, greater_than

n = symbols("n", integer=True, positive=True)
a, b, p, v = symbols("a b p v", positive=True)
c, mu = symbols("c mu", real=True)
X, Z = Sample("X", Normal(mu, var=v), n), Variable("Z", Normal(0, var=1))
density = exp(-(a**2) / 2) / sqrt(2 * pi)
entropy = -p * log(p) - (1 - p) * log(1 - p)


@pytest.mark.parametrize(
    ("larger", "link", "hypotheses", "near_miss"),
    [
        (log(2), at_least(entropy), [p < 1], greater_than(entropy)),
        ((a + b) / 2, greater_than((a - b) / log(a / b)), [a > b], at_least((a - b) / log(a / b) + b / 1000)),
        (density / a, greater_than(P(a < Z)), [], greater_than(P(a < Z) * Rational(11, 10))),
        (P(a < Z), greater_than(density * a / (1 + a**2)), [], greater_than(density / (a + Rational(1, 2)))),
        (
            X.sum(lambda u: Abs(u - c)),
            at_least(X.sum(lambda u: Abs(u - X.median()))),
            [],
            at_least(X.sum(lambda u: Abs(u - X.mean()))),
        ),
    ],
)
def test_the_truth_is_proved_and_a_near_miss_is_refuted(audited, larger, link, hypotheses, near_miss):
    audited(larger, link, hypotheses)
    assert check(larger, near_miss, assuming=hypotheses).verdict == "refuted"


def test_a_missing_hypothesis_is_named():
    assert check(log(2), at_least(entropy)).conditions == (p < 1,)
