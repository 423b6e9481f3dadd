"""The maximum of a sum with a kink at each draw, such as minus the sum of |X[i] - x|: a sample quantile."""

from __future__ import annotations

from dataclasses import replace

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import floor
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of, eq
from thetahat.algebra.optimisation.cells import first_break
from thetahat.algebra.optimisation.optimum import Optimum, Tie
from thetahat.algebra.optimisation.peaks import Problem, at_peak
from thetahat.algebra.questions import continuity, holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Array,
    Binder,
    Sym,
    Term,
    fresh,
    mul,
    power,
    powers_of,
    summands,
)

QUANTILE = theorem(
    "maximum_at_sample_quantile",
    "the slope falls by the same step at each observation, and changes sign at this one",
    """If f is continuous, and its slope between the draws is c (k − j) with c > 0 and 0 < k < n, where j of
    the n draws are below, then f is greatest from the order statistic ⌈k⌉ to the order statistic ⌊k⌋ + 1.""",
)


def by_quantile(problem: Problem, context: Context) -> Optimum | None:
    x, interval, facts = problem.x, problem.interval, problem.line(context).facts
    split = (
        None
        if x.integer or problem.may_jump_at_an_end
        else _as_one_sum(facts.prepared(problem.function), x, facts)
    )
    if split is None:
        return None
    array, y, body, rest = split
    size = mul(*facts.arrays[array].shape)
    edge = first_break(body, problem.line(context))
    parts = None if edge is None else facts.coefficients(edge, x)
    if parts is None or len(parts) != 2 or parts[1].has(y) or facts.sign(parts[1]) & NULL:
        return None
    kink = facts.expand(-parts[0] / parts[1])
    stretch = facts.simplify(diff(kink, y))
    if stretch.has(y) or facts.sign(stretch) not in (POSITIVE, NEGATIVE):
        return None

    def kink_of_rank(rank: Term) -> Term:
        return kink.subs({y: array.ranked(rank if facts.sign(stretch) == POSITIVE else size + 1 - rank)})

    sides = [facts.plus(side * (kink - x) > 0, varying=(y,)).expand(body) for side in (1, -1)]
    if not facts.knows(all_of(*(continuity(each, x) for each in (*sides, rest)))):
        return None
    left, right, common = (facts.simplify(diff(each, x)) for each in (*sides, rest))
    at_kink = body.subs({x: kink})
    if any(each.has(x, y) for each in (left, right, common)):
        return None
    if not all(facts.is_zero(side.subs({x: kink}) - at_kink) for side in sides):
        return None
    if not holds(left > right, context):
        return None
    count = context.simplify((common + size * left) / (left - right))
    if not (holds(count > 0, context) and holds(count < size, context)):
        return None
    if not problem.goal.closure and not all(end.closed for end in (*interval.lows, *interval.highs)):
        context.require(floor(count) < count, "the maximum may be flat up to an end that is not allowed")
    peak = kink_of_rank(floor(count) + 1)
    points = tuple(interval.clipped(each, context) for each in (kink_of_rank(floor(count)), peak))
    if context.facts.is_zero(2 * count - size):
        peak = (kink_of_rank(floor((size + 1) / 2)) + peak) / 2  # the median, as users write it
    found = at_peak(peak, 0, problem, Optimum(peak, QUANTILE), context)
    return replace(found, tie=Tie(eq(floor(count), count), points, complete=False))


def _as_one_sum(function: Term, x: Sym, facts: Facts) -> tuple[Array, Sym, Term, Term] | None:
    """(sample, y, body, rest), where the function is rest plus the sum of body over each draw y."""
    y, body, rest, arrays = fresh("y"), ZERO, ZERO, set()
    for part in (each for own in summands(function) if own.has(x) for each in summands(facts.expand(own))):
        sums = [pair for pair in powers_of(part)[1] if pair[0].height and pair[0].has(x)]
        if not sums:
            rest += part
            continue
        total, count = sums[0]
        if len(sums) > 1 or count != ONE or not (isinstance(total, Binder) and is_finite_sum(total)):
            return None
        index, each = total.opened()
        array = next((array for array in each.arrays if array.random), None)
        if array is None or len(shape := facts.arrays[array].shape) != 1:
            return None
        each = each.subs({array[index]: y})
        if each.has(index) or total.low != ONE or not facts.is_zero(total.high - shape[0]):
            return None
        arrays.add(array)
        body += each * part / power(total, count)
    return (arrays.pop(), y, body, rest) if len(arrays) == 1 else None
