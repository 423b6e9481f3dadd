"""Laws of linear combinations of order statistics, and of their ratios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from math import factorial

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import absolute
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    MINUS_ONE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Num,
    Ranked,
    Sign,
    Term,
    add,
    exp,
    fresh,
    is_call,
    powers_of,
    small_integer,
)
from thetahat.laws import Beta, Exponential, Gamma
from thetahat.laws.affine import Affine
from thetahat.laws.model import Model
from thetahat.theory.order.marginals import law_of_rank
from thetahat.theory.order.ranks import by_parity, is_at_most
from thetahat.theory.order.spacings import (
    PLACE,
    RENYI,
    SERIAL_GAPS,
    UNIFORM_SPACINGS,
    Gaps,
    Weights,
    gaps_of,
    origin_weight,
    segments,
    weights_of,
)

MOST_KNOTS = 30
SPLINE = theorem(
    "tail_of_combination_of_spacings",
    "the law of a linear combination of spacings",
    """A combination of the n + 1 uniform spacings with weights that are not all equal exceeds t with a
    chance that is the divided difference, at the weights, of (x − t)₊ⁿ. For m independent standard
    exponential variables, weights other than 0 and t >= 0, it is the divided difference of x₊^(m−1)
    exp(−t/x).
    Integrating in t gives the mean excess over t.""",
)
Run = tuple[Term, Term, Term]  # the gaps after one edge up to the next, and their weight


def law_of_statistic(term: Term, model: Model, context: Context) -> Affine | None:
    parts = context.facts.collect(term, lambda part: part.random)
    constant = parts.pop(ONE, ZERO)
    if len(parts) == 1:
        ((atom, weight),) = parts.items()
        if isinstance(atom, Ranked):
            found = law_of_rank(atom.rank, model, context)
        else:
            found = _law_of_ratio(atom, model, context)
        if found:
            return found.moved(constant, weight)
    gaps = gaps_of(model, context)
    linear = in_gaps(term, gaps, context) if gaps else None
    found = _law_of_gaps(linear[1], gaps, context) if gaps and linear else None
    return found.moved(linear[0], gaps.scale) if found and linear and gaps else None


def _law_of_ratio(atom: Term, model: Model, context: Context) -> Affine | None:
    factors = {count: base for base, count in powers_of(atom)[1]}
    top, bottom = factors.get(ONE), factors.get(MINUS_ONE)
    if not (isinstance(top, Ranked) and isinstance(bottom, Ranked)) or atom != top / bottom:
        return None
    gaps = gaps_of(model, context)
    if gaps is None or gaps.rule is not UNIFORM_SPACINGS or gaps.origin != ZERO:
        return None
    if not is_at_most(top.rank, bottom.rank, context):
        return None
    context.cite(UNIFORM_SPACINGS)
    if is_at_most(bottom.rank, top.rank, context):
        return Affine.constant(ONE)
    return Affine(Beta(top.rank, bottom.rank - top.rank))


def in_gaps(term: Term, gaps: Gaps, context: Context) -> tuple[Term, list[Run]] | None:
    """The term as constant + gaps.scale * a combination of gaps. Runs known to be empty are left out."""
    parts = context.facts.collect(term, lambda part: part.random)
    constant = parts.pop(ONE, ZERO)
    form: Weights = []
    for atom, weight in parts.items():
        own = weights_of(atom, gaps.model, context)
        if own is None:
            return None
        form += [(edge, weight * each) for edge, each in own]
    runs = []
    for start, end, (weight,) in segments([form], context):
        length = context.simplify(by_parity(end - start, context))
        if length != ZERO:
            runs.append(
                (start, end, context.simplify(weight.subs({PLACE: end}) if length == ONE else weight))
            )
    return constant + gaps.origin * origin_weight(form), runs


def used_runs(runs: list[Run], context: Context) -> list[Run]:
    return [run for run in runs if run[2] != ZERO and is_at_most(run[0] + 1, run[1], context)]


def common_weight(runs: list[Run], gaps: Gaps, context: Context) -> Term | None:
    """The one weight that all these gaps have, once they are made identically distributed."""
    weights = [
        context.simplify(
            gaps.normalised(own).subs({PLACE: end} if context.facts.is_zero(end - start - 1) else {})
        )
        for start, end, own in runs
    ]
    same = all(not each.has(PLACE) and context.facts.is_zero(each - weights[0]) for each in weights)
    return weights[0] if weights and same else None


def _law_of_gaps(runs: list[Run], gaps: Gaps, context: Context) -> Affine | None:
    size, runs = gaps.model.size, used_runs(runs, context)
    context.cite(gaps.rule)
    if not runs:
        return Affine.constant(ZERO)
    count, unit = (
        context.simplify(add(*(end - start for start, end, _ in runs))),
        common_weight(runs, gaps, context),
    )
    if unit is not None:
        if gaps.rule is RENYI:
            return Affine(Exponential(rate=ONE) if count == ONE else Gamma(shape=count, rate=ONE), ZERO, unit)
        if gaps.rule is UNIFORM_SPACINGS:
            return Affine(Beta(count, size + 1 - count), ZERO, unit)
        found = law_of_rank(count, gaps.model, context)
        return found and found.moved(-gaps.origin * unit, unit)
    if gaps.rule is RENYI and len(runs) == 1 and not runs[0][2].has(PLACE):
        # The draws beyond one order statistic start afresh from it.
        rest = replace(gaps.model, law=Exponential(rate=ONE), shape=(size - runs[0][0],))
        found = law_of_rank(count, rest, context)
        return found and found.moved(0, runs[0][2])
    return None


def mean_by_spline(term: Term, model: Model, context: Context) -> Term | None:
    """For the sign or the magnitude of any linear combination, at a fixed small size."""
    size, parts = small_integer(model.size, MOST_KNOTS), context.facts.collect(term, lambda part: part.random)
    constant = parts.pop(ONE, ZERO)
    if size is None or len(parts) != 1:
        return None
    ((atom, weight),) = parts.items()
    magnitude, inside = is_call(atom, absolute), atom.children[0]
    if is_call(atom, indicator) and type(inside) is Sign and inside.signs in (POSITIVE, NONNEGATIVE):
        inside = inside.term
    elif not magnitude:
        return None
    gaps = gaps_of(model, context)
    linear = in_gaps(inside, gaps, context) if gaps and gaps.rule is not SERIAL_GAPS else None
    if gaps is None or linear is None or any(start.leaves or end.leaves for start, end, _ in linear[1]):
        return None
    knots = [
        context.simplify(gaps.normalised(own).subs({PLACE: place}))
        for start, end, own in linear[1]
        for place in range((small_integer(start) or 0) + 1, (small_integer(end) or 0) + 1)
    ]
    knots = [knot for knot in knots if knot != ZERO]
    if not knots or context.facts.sign(knots[0]) & NULL:
        return None
    unit = knots[0] if context.case(knots[0] > 0) else -knots[0]
    knots = [context.simplify(knot / unit) for knot in knots]
    if not all(type(knot) is Num for knot in knots):
        return None
    t = context.simplify(-linear[0] / (unit * gaps.scale))
    context.cite(gaps.rule)
    context.cite(SPLINE)
    # The chance of exceeding t, or the mean excess over it.
    if gaps.rule is UNIFORM_SPACINGS:
        knots += [ZERO] * (size + 1 - len(knots))
        shares = size + 1 if magnitude else 1
        tail = _divided_difference(
            knots, lambda x: (x - t) ** (size + magnitude) / shares, lambda k: context.case(k > t)
        )
        centre, mirrored = add(*knots) / (size + 1), False
    else:
        if mirrored := not context.case(t >= 0):
            knots, t = [-knot for knot in knots], -t
        degree, centre = len(knots) - 1 + magnitude, add(*knots)
        tail = _divided_difference(knots, lambda x: x**degree * exp(-t / x), lambda k: context.knows(k > 0))
    if magnitude:
        return constant + weight * unit * gaps.scale * (2 * tail - centre + t)
    return constant + weight * (1 - tail if mirrored else tail)


def _divided_difference(
    knots: list[Term], function: Callable[[Term], Term], counts: Callable[[Term], bool]
) -> Term:
    """Of the function, taken as 0 near the knots that do not count."""
    points, x = sorted(knots, key=lambda knot: knot.parts[0]), fresh()

    @cache
    def derivative(order: int) -> Term:
        return diff(derivative(order - 1), x) if order else function(x)

    @cache
    def between(first: int, last: int) -> Term:
        if points[first] != points[last]:
            return (between(first + 1, last) - between(first, last - 1)) / (points[last] - points[first])
        if not counts(points[first]):
            return ZERO
        return derivative(last - first).subs({x: points[first]}) / factorial(last - first)

    return between(0, len(points) - 1)
