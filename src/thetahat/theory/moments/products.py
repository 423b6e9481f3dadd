"""The mean of a product over a sample, such as exp(t * X.sum())."""

from __future__ import annotations

from thetahat.algebra.calculus import multiply
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    ONE,
    TRUE,
    Add,
    Binder,
    Entry,
    Mul,
    Sign,
    Term,
    fresh,
    is_call,
    is_infinite,
    linear_parts,
    mul,
    power,
    powers_of,
    product_over,
    scale,
    small_integer,
)
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.moments.types import Expect

PRODUCT = theorem(
    "mean_of_product_over_sample",
    "independence of the draws",
    """The mean of a product of functions of different independent draws is the product of their means. If the
    factors are almost never zero, it exists exactly if each of those does.""",
)


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    if type(term) is Add or not term.height:
        return None
    coefficient, factors = powers_of(term)
    index, constant, bodies, ranges = fresh("i", integer=True), [scale(ONE, coefficient)], [], set()
    for base, exponent in factors:
        if not (base.random or exponent.random):
            constant.append(power(base, exponent))
        elif type(base) is Binder and base.kind == "product" and (small_integer(exponent) or 0) > 0:
            bodies.append(power(base.at(index), exponent))
            ranges.add((base.low, base.high))
        elif base.random or not _splits(base, exponent, context):
            return None
        else:
            for total, weight in context.facts.collect(exponent, lambda part: part.random).items():
                if total == ONE:
                    constant.append(power(base, weight))
                elif isinstance(total, Binder) and is_finite_sum(total):
                    bodies.append(power(base, weight * total.at(index)))
                    ranges.add((total.low, total.high))
                else:
                    return None
    if len(ranges) != 1:
        return None
    ((low, high),), body = ranges, mul(*bodies)
    if is_infinite(high) or is_infinite(low) or low.random or high.random or not _has_own_draws(body, index):
        return None
    inner = context.over(index, low, high)
    try:
        each = recurse(body, inner)
    except Missing:
        if inner.knows(ne(body, 0)) and context.case(high >= low) and context.case(ne(mul(*constant), 0)):
            raise
        raise Stuck("a factor has no mean, but the product may vanish") from None
    context.cite(PRODUCT)
    return mul(*constant, multiply(each, index, low, high, context))


def of_vanishing_sum(term: Term, context: Context, recurse: Expect) -> Term | None:
    """A sum of terms that are never negative is 0 exactly if each is. Likewise at a greatest value of 1."""
    for part in term.walk():
        condition = part.children[0] if is_call(part, indicator) else None
        if isinstance(condition, Sign) and part.leaves <= term.leaves:
            found = _as_product(condition, context)
            if found is not None:
                return recurse(term.subs({part: found}), context)
    return None


def _as_product(condition: Sign, context: Context) -> Term | None:
    """The condition's indicator, if it says that a sum is or is not at an end of its range."""
    moving = [pair for pair in linear_parts(condition.term)[1] if pair[0].random]
    total = moving[0][0] if len(moving) == 1 else None
    if not (isinstance(total, Binder) and is_finite_sum(total)):
        return None
    (index, body), length = total.opened(), total.high - total.low + 1
    for end, way in ((0, 1), (1, -1)):
        if context.facts.over(index, total.low, total.high).knows(way * (body - end) >= 0):
            gap = fresh(integer=total.integer)
            holds = condition.subs({total: end * length + way * gap})
            every = product_over(index, indicator(eq(body, end)), total.low, total.high)
            at_end, off_end = (
                context.facts.plus(each, varying=[gap]).rewrite(holds) for each in (eq(gap, 0), gap > 0)
            )
            if {at_end, off_end} == {TRUE, FALSE}:
                return every if at_end is TRUE else 1 - every
    return None


def _splits(base: Term, exponent: Term, context: Context) -> bool:
    """Whether base**(a + b) is base**a * base**b, with each of those existing."""
    if context.knows(base > 0):
        return True
    if type(exponent) is Mul and exponent.coefficient.q == 1 and exponent.coefficient > 0:
        exponent = scale(exponent, 1 / exponent.coefficient)
    if not (isinstance(exponent, Binder) and exponent.integer):
        return False
    index, body = exponent.opened()
    return context.facts.over(index, exponent.low, exponent.high).knows(body >= 0)


def _has_own_draws(body: Term, index: Term) -> bool:
    """Whether different values of the index pick out different draws."""
    places: dict[object, set[int]] = {}
    for draw in draws_in(body):
        own = {k for k, each in enumerate(draw.indices) if each == index} if type(draw) is Entry else set()
        places[draw.array] = places.get(draw.array, own) & own
    return all(places.values())
