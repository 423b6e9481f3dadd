import pytest

from thetahat.algebra.context import Context, Run
from thetahat.algebra.enclosures import enclose
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import absolute, log
from thetahat.algebra.solving import NoClosedForm, solve
from thetahat.algebra.systems import solve_system
from thetahat.algebra.terms import Sym, exp, sqrt

x, y, a = Sym("x"), Sym("y"), Sym("a")


def context(*conditions):
    return Context(Facts().plus(*conditions), Run())


@pytest.mark.parametrize(
    ("term", "conditions", "roots"),
    [
        (x**2 - 2, [], [-(2**0.5), 2**0.5]),
        (x**2 - x - 1, [x > 0], [(1 + 5**0.5) / 2]),
        (x**2 + x + 1, [], []),
        (x**3 + 8, [], [-2]),
        (x**4 - 5 * x**2 + 4, [x < 2], [-2, -1, 1]),
        (exp(2 * x) - exp(x) - 2, [], [0.6931471805599453]),
        (x - sqrt(x) - 2, [x >= 0], [4]),
        (absolute(x - 1) - 3, [], [-2, 4]),
        (log(x) - log(1 - x), [x > 0, x < 1], [0.5]),
        ((x**2 - 1) / (x - 1), [x > 1], []),
    ],
    ids=str,
)
def test_every_root_and_no_other(term, conditions, roots):
    found = sorted(float(enclose(root).mid()) for root in solve(term, x, context(), conditions))
    assert found == pytest.approx(roots)


def test_a_coefficient_that_may_vanish_splits_the_case():
    open_case = context()
    assert solve(a * x - 1, x, open_case) == [1 / a]
    assert open_case.run.later
    assert solve(a * x, x, context(a >= 0, a <= 0)) is None


def test_roots_without_a_closed_form_are_not_taken_for_none():
    with pytest.raises(NoClosedForm):
        solve(exp(x) + x, x, context())


def test_a_triangular_system():
    found = solve_system([x * y - 6, x + y - 5], [x, y], [], context())
    assert sorted((int(each[x]), int(each[y])) for each in found) == [(2, 3), (3, 2)]
