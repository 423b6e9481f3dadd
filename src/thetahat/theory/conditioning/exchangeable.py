"""Given a symmetric function of some draws, each of those draws has the same conditional law."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.functions import falling
from thetahat.algebra.indexed import Range, is_finite_sum
from thetahat.algebra.logic import all_of, indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    Array,
    Binder,
    Entry,
    Ranked,
    Term,
    add,
    fresh,
    mul,
    power,
    powers_of,
    sum_over,
)
from thetahat.laws.model import model_of
from thetahat.theory.distributions.draws import (
    has_only_variables,
    law_at,
    members,
    random_parts,
    samples_in,
    variables,
    with_members,
)
from thetahat.theory.expectation import expect
from thetahat.theory.moments.coincidences import coarser, summed
from thetahat.theory.moments.kernels import MOST_POSITIONS
from thetahat.theory.order.growth import degree_of

Fixed = list[tuple[Term, Term]]
# A term's value, if the fixed statistics determine it.
Known = Callable[[Term], Term | None]
SYMMETRY = theorem(
    "exchangeable_given_symmetric",
    "by symmetry, each draw has the same conditional mean",
    """If some draws are exchangeable, no permutation of them changes S, and g(X) has a mean, then for each of
    them E[g(X) | S] is the conditional mean of the average of g over them. Likewise for a function of several
    different draws.""",
)


def by_symmetry(term: Term, fixed: Fixed, context: Context, known: Known) -> Term | None:
    """For a linear combination of functions of single draws."""
    statistics = [statistic for statistic, _ in fixed]
    total = []
    for monomial, weight in context.facts.collect(term, lambda part: part.random).items():
        found = known(monomial)
        if found is None and len(samples_in(monomial)) == 1 and len(random_parts(monomial)) == 1:
            averaged = _among_named(monomial, statistics, context)
            if averaged is None:
                averaged = _within_range(monomial, statistics, context)
            found = None if averaged is None else known(averaged)
        if found is None:
            return None
        total.append(weight * found)
    context.cite(SYMMETRY)
    return add(*total)


def as_u_statistic(term: Term, fixed: Fixed, context: Context, known: Known) -> Term | None:
    """For a polynomial in several draws: its average over all choices of as many different draws."""
    draws, arrays = variables(term), samples_in(term)
    if (
        len(arrays) != 1
        or random_parts(term) != draws
        or not 1 < len(draws) <= MOST_POSITIONS
        or degree_of(term) is None
    ):
        return None
    model = model_of(arrays[0], context)
    span = _symmetric_range([statistic for statistic, _ in fixed], model.array, context)
    if (
        span is None
        or model.indices
        or len(model.shape) != 1
        or any(draw.indices[0].random for draw in draws)
    ):
        return None
    if span[0] != ONE or not context.facts.is_zero(span[1] - model.size):
        return None
    _mean(term, context)
    total = []
    for pattern, way in coarser(tuple((place,) for place in range(len(draws)))):
        ranges = [Range(fresh("i", integer=True), ONE, model.size) for _ in pattern]
        moved = {
            draws[place]: model.array[each.index]
            for each, block in zip(ranges, pattern, strict=True)
            for place in block
        }
        total.append(way * summed([term.subs(moved)], ranges))
    context.cite(SYMMETRY)
    return known(context.simplify(add(*total) / falling(model.size, len(draws))))


def _mean(term: Term, context: Context) -> Term:
    with sufficient("the argument by symmetry needs a mean"):
        return expect(term, context)


def _among_named(monomial: Term, statistics: list[Term], context: Context) -> Term | None:
    if not all(has_only_variables(each, context) for each in (monomial, *statistics)):
        return None
    (draw,), named = variables(monomial), variables(*statistics)
    mean, law = _mean(monomial, context), law_at(draw, context)
    if draw not in named:
        return mean

    def is_alike(other: Entry) -> bool:
        swapped = (each.subs({draw: other, other: draw}) - each for each in statistics)
        return law.is_spelled_as(law_at(other, context)) and all(map(context.facts.is_zero, swapped))

    alike = [other for other in named if is_alike(other)]
    return add(*(monomial.subs({draw: other}) for other in alike)) / len(alike)


def _symmetric_range(statistics: list[Term], array: Array, context: Context) -> tuple[Term, Term] | None:
    """The draws that the statistics use, if they treat all of them alike."""
    spans = set()
    for part in random_parts(*statistics):
        if type(part) is Ranked and part.array == array and not part.rank.random:
            spans.add((ONE, context.facts.expand(model_of(array, context).size)))
        elif part.has(array):
            if (
                not isinstance(part, Binder)
                or part.kind not in ("sum", "product")
                or part.low.random
                or part.high.random
            ):
                return None
            index, body = part.opened()
            if body.subs({array[index]: fresh()}).has(index, array):
                return None
            spans.add((part.low, part.high))
    return spans.pop() if len(spans) == 1 else None


def _within_range(monomial: Term, statistics: list[Term], context: Context) -> Term | None:
    (array,) = samples_in(monomial)
    model = model_of(array, context)
    if not any(each.has(array) for each in statistics):
        return _mean(monomial, context)
    span = _symmetric_range(statistics, array, context)
    if span is None or model.indices or len(model.shape) != 1 or not context.case(span[1] >= span[0]):
        return None
    low, high = span
    if not (model.replace or (low == ONE and context.facts.is_zero(high - model.size))):
        return None
    outer = monomial if isinstance(monomial, Binder) and is_finite_sum(monomial) else None
    index, body = outer.opened() if outer is not None else (fresh(), monomial)
    used = members(body, array)
    if len(used) != 1 or type(used[0]) is not Entry or body.height or used[0].indices[0].random:
        return None
    other = fresh("i", integer=True)
    own = mul(*(power(*pair) for pair in powers_of(body)[1] if power(*pair).random))
    function = with_members(own, array, lambda _: array[other])
    if function.has(index) or (outer is not None and (outer.low.random or outer.high.random)):
        return None
    inside = indicator(all_of(used[0].indices[0] >= low, used[0].indices[0] <= high))
    average, mean = fresh(), _mean(function.subs({other: 1}), context)
    found = body / own * (mean + inside * (average - mean))
    if outer is not None:
        found = context.simplify(sum_over(index, found, outer.low, outer.high))
    return context.simplify(found.subs({average: sum_over(other, function, low, high) / (high - low + 1)}))
