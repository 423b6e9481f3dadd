"""The density of a linear combination of two order statistics, such as a range or an even sample's median."""

from __future__ import annotations

from thetahat.algebra.calculus import integrate
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.functions import factorial
from thetahat.algebra.logic import eq
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import INFINITY, ONE, TRUE, ZERO, Ranked, Sym, Term, add, fresh, mul
from thetahat.laws.model import Model
from thetahat.theory.one_variable import cdf_of
from thetahat.theory.order.ranks import in_order, in_strict_order

JOINT_DENSITY = theorem(
    "joint_density_of_two_order_statistics",
    "the joint density of two order statistics",
    """For r < s, the r-th and s-th least of n independent draws with density f and distribution function F
    have at x < y the density n! F(x)^(r−1) (F(y) − F(x))^(s−r−1) (1 − F(y))^(n−s) f(x) f(y) over
    (r − 1)! (s − r − 1)! (n − s)!. That of a linear combination is its integral along a line.""",
)


def density_of_pair(
    term: Term, point: Term, model: Model, context: Context, weight: Term = ONE
) -> Term | None:
    """Each pair of values counts `weight` times, which is a function of the two."""
    law, x = model.law, fresh("x")
    parts = context.facts.collect(term, lambda part: part.random)
    constant = parts.pop(ONE, ZERO)
    members = {each: own for each, own in parts.items() if isinstance(each, Ranked)}
    if not model.is_iid or law.discrete or law.density(x) is None or not len(parts) == len(members) == 2:
        return None
    ranks, places = in_strict_order((each.rank for each in members), context)
    if len(ranks) < 2 or not all(context.knows(own**2 > 0) for own in members.values()):
        return None
    a, b = (add(*(w for each, w in members.items() if places[each.rank] == place)) for place in (0, 1))
    y = (point - constant - a * x) / b
    (low, high), (r, s), size = law.support(), ranks, model.size
    ends = _where_all_hold([x > low, y > x, y < high], x, context)
    if ends is None:
        return None
    if not ends:
        return ZERO
    inner = context.over(x, *ends)
    below, upto, f, g = cdf_of(law, x, inner), cdf_of(law, y, inner), law.density(x), law.density(y)
    assert f is not None and g is not None
    ways = factorial(size) / (factorial(r - 1) * factorial(s - r - 1) * factorial(size - s))
    shares = (below, r - 1), (upto - below, s - r - 1), (1 - upto, size - s)
    body = mul(f, g, *(inner.simplify(share) ** count for share, count in shares))
    body *= weight.subs({each: (x, y)[places[each.rank]] for each in members})
    if body.random:
        return None
    context.cite(JOINT_DENSITY)
    with sufficient("the density"):
        return ways * integrate(body, x, ends[0], ends[1], context) / (b if context.case(b > 0) else -b)


def _where_all_hold(conditions: list[Term], x: Sym, context: Context) -> list[Term] | None:
    """The ends of the interval, or none if it is empty. None at the edge, where the density may jump."""
    lows: list[Term] = []
    highs: list[Term] = []
    for condition in conditions:
        line = [ONE] if condition is TRUE else context.facts.coefficients(condition.children[0], x) or [ZERO]
        if len(line) == 1 or context.case(eq(line[1], 0)):
            if not context.case(line[0] > 0):
                return [] if context.case(line[0] < 0) else None
        else:
            (lows if context.case(line[1] > 0) else highs).append(context.simplify(-line[0] / line[1]))
    low = in_order(lows, context)[-1] if lows else -INFINITY
    high = in_order(highs, context)[0] if highs else INFINITY
    return [low, high] if context.case(low < high) else [] if context.case(low > high) else None
