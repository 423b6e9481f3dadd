"""A derived value is the very expression that SymPy would build, so `==` on it works."""

import pytest
from sympy import Rational, symbols

from thetahat import derive

a, b = symbols("a b", positive=True)
n = symbols("n", integer=True, positive=True)


def rebuilt(node):
    return node.func(*map(rebuilt, node.args)) if node.args else node


@pytest.mark.parametrize(
    "expression",
    [
        (a + b) ** 3 - 7,
        (a - 2 * b + n) / (n + 1) ** 2 / a,
        (1 - a * b) * (n**2 + n + 1) * Rational(-3, 7),
        1 / (a + 1) + 1 / (b + n),
        a / 2 - b / 3 + n * a * b,
    ],
    ids=str,
)
def test_a_value_is_in_sympys_own_form(expression):
    value = derive(expression).value
    assert value == rebuilt(value)
    assert (value - expression).simplify() == 0
