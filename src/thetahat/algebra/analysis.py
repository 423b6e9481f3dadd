"""Inequalities by calculus in one symbol: from the global minimum, or from a slope and a limit."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.budget import capped
from thetahat.algebra.context import Context, Run
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, OutOfSteps, Stuck
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import is_inequality
from thetahat.algebra.optimisation.intervals import Interval, interval_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.peaks import Problem, limit_along
from thetahat.algebra.optimisation.single import maximise
from thetahat.algebra.prover import open_case, restatements
from thetahat.algebra.questions import continuity
from thetahat.algebra.solving import Line
from thetahat.algebra.terms import (
    INFINITY,
    NONNEGATIVE,
    POSITIVE,
    Sign,
    Sym,
    Term,
    fresh,
    has_sign,
    is_infinite,
    mul,
    power,
    powers_of,
)

MOST_STEPS = 60_000  # for each symbol and method
MOST_SYMBOLS = 3
MOST_CASES = 6
MOST_DERIVATIVES = 3

# Whether the goal, a condition on x, holds all over the interval in the context's case.
Method = Callable[[Sign, Sym, Interval, Context], bool]


def proves_by_calculus(condition: Term, facts: Facts) -> bool:
    """The condition must exist wherever the facts hold."""
    if not is_inequality(condition) or condition.term.plain:
        return False
    # As it was written, as a product, and between logarithms or squares: each has other derivatives.
    written = has_sign(facts.prepared(condition.term), condition.signs)
    others = [facts.rewrite(written), *restatements(written, facts)]
    forms = dict.fromkeys([written, *(each.map(facts.prepared) for each in others)])
    return any(
        _shows(method, form, symbol, facts)
        for method in (_by_least_value, _by_slope_and_limit)
        for form in forms
        if is_inequality(form)
        for symbol in form.term.symbols[:MOST_SYMBOLS]
    )


def _is_bound(condition: Term, symbol: Sym) -> bool:
    return condition.has(symbol) and is_inequality(condition) and is_linear(condition.term)


def _shows(method: Method, goal: Sign, symbol: Sym, facts: Facts) -> bool:
    """Let the symbol range over the reals that its bounds allow, with the data held fixed."""
    x = fresh(symbol.name)
    try:
        with capped(MOST_STEPS):
            moved = goal.subs({symbol: x})
            if not isinstance(moved, Sign):
                return False
            bounds = [each.subs({symbol: x}) for each in facts.conditions if _is_bound(each, symbol)]
            pending: list[tuple[Term, ...]] = [()]
            for _ in range(MOST_CASES):
                path = pending.pop()
                context = Context(facts.plus(*path), Run(path=list(path)))
                interval, _ = interval_of(bounds, x, context)
                inside = context.facts.plus(*interval.conditions(x), varying=(x,))
                if not (inside.knows(continuity(moved.term, x)) and method(moved, x, interval, context)):
                    return False
                if not (pending := pending + context.run.later):
                    return True
    except OutOfSteps:
        raise
    except (Missing, Stuck):
        pass
    return False


def _holds(condition: Term, facts: Facts) -> bool:
    return open_case(condition, facts, quick=True) is None


def _by_least_value(goal: Sign, x: Sym, interval: Interval, context: Context) -> bool:
    least = maximise((Problem(-goal.term, x, interval, Goal()), []), context)
    return least.singular is None and _holds(goal.subs({x: least.point}), context.facts)


def _by_slope_and_limit(goal: Sign, x: Sym, interval: Interval, context: Context) -> bool:
    """By continuity a weak inequality reaches the ends. A strict one needs its own proof there."""
    if not context.knows(interval.low < interval.high):
        return False
    ends = [end.value for side in (-1, 1) for end in interval.ends(side) if end.closed]
    return _is_positive(goal.term, interval.line(x, context), MOST_DERIVATIVES) and (
        goal.signs == NONNEGATIVE or all(_holds(goal.subs({x: end}), context.facts) for end in ends)
    )


def _is_positive(term: Term, line: Line, depth: int) -> bool:
    """Inside the line: it rises from a limit that is not negative, or falls to one."""
    facts = line.facts
    if facts.knows(term > 0):
        return True
    if not depth or not facts.knows(continuity(term, line.x)) or not facts.knows(smoothness(term, line.x)):
        return False
    slope = facts.simplify(diff(term, line.x))
    for side, end in ((-1, line.low), (1, line.high)):
        try:
            limit = limit_along(term, line, end, side)
        except OutOfSteps:
            raise
        except Stuck:
            continue
        starts_well = limit is INFINITY or (not is_infinite(limit) and _holds(limit >= 0, line.context.facts))
        forms = dict.fromkeys([_without_positive_factors(-side * slope, facts), -side * slope])
        if starts_well and any(_is_positive(form, line, depth - 1) for form in forms):
            return True
    return False


def _without_positive_factors(term: Term, facts: Facts) -> Term:
    coefficient, factors = powers_of(term)
    kept = [power(base, count) for base, count in factors if facts.sign(base) != POSITIVE]
    return mul(*kept) * (1 if coefficient > 0 else -1 if coefficient < 0 else 0)
