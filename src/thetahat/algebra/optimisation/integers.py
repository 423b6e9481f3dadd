"""The maximum over the integers of an interval, from the sign of f(x) - f(x - 1)."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import all_of, eq, ne
from thetahat.algebra.optimisation.intervals import End, Interval
from thetahat.algebra.optimisation.optimum import Optimum, Tie, not_attained
from thetahat.algebra.optimisation.peaks import Problem
from thetahat.algebra.rules import theorem
from thetahat.algebra.solving import chart
from thetahat.algebra.terms import ZERO, Term, fresh

DIFFERENCES = theorem(
    "maximum_by_differences",
    "each value exceeds the one before up to here, and falls short of it after, so the maximum is global",
    """If f(k) − f(k − 1) has the sign of r − k, then f is greatest at the allowed integer nearest to ⌊r⌋,
    and also at r − 1 if both that and r are allowed integers.""",
)
STEADY = theorem(
    "maximum_of_monotone_sequence",
    "it is strictly monotone on the integers, so the maximum is at the end of the range",
    "If f(k) − f(k − 1) has one strict sign throughout, then f is greatest only at that end, if any.",
)


def by_differences(problem: Problem, context: Context) -> Optimum | None:
    x, interval = problem.x, problem.interval
    later = Interval(tuple(End(end.value + 1, True) for end in interval.lows), interval.highs)
    line = later.line(x, context, [*(each.subs({x: x - 1}) for each in problem.lemmas), *problem.lemmas])
    step = line.facts.simplify(problem.function - problem.function.subs({x: x - 1}))
    found = chart(step, line)
    if not found.way:
        first = interval.low if interval.lows else interval.high - 1 if interval.highs else ZERO
        return Optimum(first, STEADY, Tie(interval.low < interval.high, (first, first + 1), False))

    def is_off(point: Term, side: int) -> bool:
        return line.facts.knows(side * (x - point) < 0)

    way = found.way * (-1) ** sum(is_off(root, 1) for root in found.crossings)
    crossings, zeros = (
        [root for root in points if not (is_off(root, -1) or is_off(root, 1))]
        for points in (found.crossings, found.zeros)
    )
    if not crossings and not zeros:
        if not interval.ends(way):
            raise not_attained(problem.goal)
        return Optimum(context.simplify(interval.high if way > 0 else interval.low), STEADY)
    if len(crossings) != 1 or zeros != crossings or way > 0:
        return None
    (root,) = crossings
    tied = all_of(eq(floor(root), root), *later.conditions(root))
    binding = Interval(
        *(
            tuple(e for e in interval.ends(way) if not context.knows(way * (e.value - root) >= 0))
            for way in (-1, 1)
        )
    )
    point = binding.clipped(floor(root), context)
    # What is almost never any one integer is almost never an integer.
    never = root.random and context.knows(ne(root, fresh("k", integer=True)))
    return Optimum(point, DIFFERENCES, None if never else Tie(tied, (point, point - 1), True), root=root)
