"""The maximum of a smooth function of a real variable that rises and then falls on an interval."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from thetahat.algebra.calculus.convergence import limit_at
from thetahat.algebra.calculus.spans import Span
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.forms import SETTLED, times
from thetahat.algebra.functions import floor, log
from thetahat.algebra.logic import any_of, choice, indicator, negate
from thetahat.algebra.optimisation.intervals import End, Interval, two_points
from thetahat.algebra.optimisation.optimum import Goal, Optimum, Tie, not_attained, unbounded
from thetahat.algebra.optimisation.shapes import parts_in, peak_of
from thetahat.algebra.questions import continuity, holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.solving import Line, chart
from thetahat.algebra.terms import (
    FALSE,
    INFINITY,
    NEGATIVE,
    POSITIVE,
    TRUE,
    App,
    Binder,
    Sign,
    Sym,
    Term,
    is_infinite,
)

ONE_SIGN_CHANGE = theorem(
    "maximum_by_sign_of_slope",
    "the slope is positive to the left of its root and negative to the right, so the maximum is global",
    """Let f be differentiable inside an interval, with f′ > 0 left of r and f′ < 0 right of r, but for
    isolated zeros. Its supremum is approached only at the point of the closed interval nearest to r.""",
)
MONOTONE = theorem(
    "maximum_of_monotone",
    "the slope has one sign throughout, so the maximum is at the end of the range",
    """A strictly monotone function on an interval approaches its supremum only at one end. A function
    whose slope is zero throughout is constant.""",
)


FALLING_ENDS = theorem(
    "maximum_exists",
    "it is continuous and falls without bound at both ends, so it has a maximum",
    "A continuous function on an open interval that tends to −∞ at both ends attains its supremum.",
)
_STEPS = (choice, indicator, floor)


@dataclass(frozen=True)
class Problem:
    """To maximise `function` of x over `interval`. It exists inside, and `lemmas` hold there."""

    function: Term
    x: Sym
    interval: Interval
    goal: Goal
    lemmas: tuple[Term, ...] = ()

    @property
    def may_jump_at_an_end(self) -> bool:
        """If so, what the function does inside says nothing of its value there."""
        steps = (part for part in self.function.walk() if type(part) is App and part.function in _STEPS)
        ends = (*self.interval.lows, *self.interval.highs)
        return any(end.closed for end in ends) and any(part.has(self.x) for part in steps)

    def line(self, context: Context) -> Line:
        return self.interval.line(self.x, context, self.lemmas)


def by_shape(problem: Problem, context: Context, lemmas: Sequence[Term] = ()) -> Optimum | None:
    """A short way to what `by_slope` finds. The lemmas are free of x, and need not be among the facts."""
    x, interval = problem.x, problem.interval
    if x.integer or problem.may_jump_at_an_end:
        return None
    function = (facts := interval.line(x, context).facts).prepared(problem.function)
    if function.height and any(type(part) is Binder and part.has(x) for part in function.walk()):
        return None
    parts = parts_in(function, x, facts)

    def sign(coefficient: Term) -> int:
        for lemma in lemmas:
            if isinstance(lemma, Sign) and lemma.leaves <= coefficient.leaves:
                found = context.facts.evident(context.simplify(coefficient / lemma.term))
                if found in SETTLED:
                    return times(found, lemma.signs)
        return context.facts.sign(coefficient)

    if parts.keys() == {log(x)} and (signs := sign(parts[log(x)])) in (POSITIVE, NEGATIVE):
        steady = Optimum(x, MONOTONE, slope=parts[log(x)] / x)
        return None if lemmas else at_peak(None, 1 if signs == POSITIVE else -1, problem, steady, context)
    peak = peak_of(parts, x, sign)
    if peak is None:
        return None
    root = context.simplify(peak.root)
    clear = {end: TRUE if sign(gap) == POSITIVE else gap > 0 for end, gap in peak.gaps.items()}
    if lemmas and any(each is not TRUE for each in clear.values()):
        return None
    return at_peak(
        root, 0, problem, Optimum(root, ONE_SIGN_CHANGE, slope=peak.slope, root=root), context, clear
    )


def by_slope(problem: Problem, context: Context) -> Optimum | None:
    """None if the function has kinks, or turns more than once."""
    if problem.may_jump_at_an_end:
        return None
    line, interval = problem.line(context), problem.interval
    function = line.facts.prepared(problem.function)
    if not line.facts.knows(smoothness(function, problem.x)):
        return None
    slope = line.facts.simplify(diff(function, problem.x))
    way, crossings = interval.crossings(chart(slope, line), context)
    if not way:
        points = two_points(interval.low, interval.high)
        return Optimum(points[0], MONOTONE, Tie(interval.low < interval.high, points, False), slope)
    if not crossings:
        return at_peak(None, way, problem, Optimum(problem.x, MONOTONE, slope=slope), context)
    if len(crossings) > 1 or way > 0:
        return None
    (root,) = crossings
    return at_peak(root, 0, problem, Optimum(root, ONE_SIGN_CHANGE, slope=slope, root=root), context)


def by_falling_ends(problem: Problem, context: Context) -> Optimum | None:
    """That there is a maximum, but not where: the point is any allowed one, and the tie lists none."""
    line, interval = problem.line(context), problem.interval
    if problem.x.integer or not line.facts.knows(continuity(problem.function, problem.x)):
        return None
    if any(end.closed for end in (*interval.lows, *interval.highs)):
        return None
    for side, end in ((-1, interval.low), (1, interval.high)):
        if limit_along(problem.function, line, end, side) != -INFINITY:
            return None
    return Optimum(two_points(interval.low, interval.high)[0], FALLING_ENDS, Tie(TRUE, (), False))


def at_peak(
    peak: Term | None,
    way: int,
    problem: Problem,
    found: Optimum,
    context: Context,
    within: Mapping[Term, Term] | None = None,
) -> Optimum:
    """The function rises up to `peak` and falls after it or, with no peak, rises in the direction `way`.

    `within` holds ends that the peak is never beyond, each with the condition for it to be short of that end.
    """
    interval = problem.interval
    if peak is None:
        if not interval.ends(way):
            raise not_attained(problem.goal)
        point = context.simplify(interval.high if way > 0 else interval.low)
    binding: dict[int, list[End]] = {-1: [], 1: []}
    for side in (way,) if peak is None else (-1, 1):
        for end in interval.ends(side):
            rivals = [other.value for other in interval.ends(side) if other is not end]
            clear = (within or {}).get(end.value)
            if clear is None:
                binding[side].append(end)
                clear = FALSE if peak is None else side * (end.value - peak) > 0
            clear = any_of(clear, *(side * (end.value - rival) > 0 for rival in rivals))
            if not context.knows(clear):
                found = _at_end(end, side, clear, problem, found, context)
    if peak is not None:
        point = Interval(tuple(binding[-1]), tuple(binding[1])).clipped(peak, context)
    return replace(found, point=point)


def _at_end(end: End, side: int, clear: Term, problem: Problem, found: Optimum, context: Context) -> Optimum:
    """The supremum is approached at this end, unless `clear`."""
    goal = problem.goal
    if not (end.closed or goal.closure):
        if not holds(clear, context):
            raise not_attained(goal)
        return found
    if _is_continuous(problem, end.value, clear, context):
        return replace(found, on_edge=True)
    if not (goal.closure and goal.bounded):
        if holds(clear, context):
            return found
        limit = limit_along(problem.function, problem.line(context), end.value, side)
        if limit is INFINITY:
            raise unbounded(goal)
        if is_infinite(limit) or not goal.closure:
            raise Stuck(f"{goal.name} may jump at {{}}", end.value)
    singular = any_of(FALSE if found.singular is None else found.singular, negate(clear))
    return replace(found, on_edge=True, singular=singular)


def limit_along(function: Term, line: Line, end: Term, side: int) -> Term:
    """The limit at the line's upper end if `side` is 1, and at its lower if it is -1. It may be infinite."""
    span = Span(line.x, line.low, line.high, line.context, line.conditions)
    found = limit_at(span.facts.simplify(function), span, end, -side)
    return INFINITY if found == INFINITY else found if is_infinite(found) else line.context.simplify(found)


def _is_continuous(problem: Problem, point: Term, clear: Term, context: Context) -> bool:
    """At an end, unless the maximum is `clear` of it."""
    try:
        needed = continuity(problem.function, problem.x).subs({problem.x: point})
    except Singular:
        return False
    if needed is TRUE or context.knows(needed):
        return True
    if needed is not FALSE and needed.random and context.facts.plus(negate(clear)).knows(needed):
        return True
    sizes = [size for array in needed.arrays if array.random for size in context.facts.arrays[array].shape]
    return any(
        not context.knows(size < 2)
        and context.facts.plus(size >= 2).knows(needed)
        and context.case(size >= 2)
        for size in sizes
    )
