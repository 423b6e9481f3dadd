"""What a monotone function approaches at the end towards which it rises."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import ne
from thetahat.algebra.questions import holds, is_continuous_at
from thetahat.algebra.solving import Line
from thetahat.algebra.terms import INFINITY, ZERO, Sym, Term, fresh, is_infinite

MOST_ORDER = 12


def has_pole(slope: Term, x: Sym, point: Term, context: Context) -> bool:
    """Whether the slope grows like a negative whole power of x - point, so that its integral diverges."""
    if is_continuous_at(context.simplify(slope), {x: point}, context.facts):
        return False
    for order in range(1, MOST_ORDER):
        rest = context.simplify(slope * (x - point) ** order)
        if is_continuous_at(rest, {x: point}, context.facts):
            return holds(ne(rest.subs({x: point}), 0), context)
    return False


def limit_at_top(function: Term, slope: Term, way: int, line: Line) -> Term:
    """A finite value, or INFINITY. The function rises along the line if `way` is 1, and falls if it is -1."""
    context, x, end = line.context, line.x, line.high if way > 0 else line.low
    near, point = x, end
    if is_infinite(end):
        near, point = fresh("u"), ZERO
        facts = context.facts.plus(near > 0, varying=(near,))
        function, slope = (facts.simplify(each.subs({x: way / near})) for each in (function, slope * x**2))
    else:
        function = line.facts.simplify(function)
    if is_continuous_at(function, {near: point}, context.facts):
        return context.simplify(function.subs({near: point}))
    if has_pole(slope, near, point, context):
        return INFINITY
    raise Stuck("no rule gives the limit of {} at an end of its range", function)
