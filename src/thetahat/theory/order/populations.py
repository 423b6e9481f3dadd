"""Polynomials in draws without replacement, in functions of them, and in their sums with any weights."""

from __future__ import annotations

from functools import cache
from itertools import combinations

from thetahat.algebra.budget import spend
from thetahat.algebra.calculus import summate
from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import absolute, falling, maximum, minimum
from thetahat.algebra.indexed import Range, flatten
from thetahat.algebra.logic import eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    App,
    Binder,
    Entry,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    mul,
)
from thetahat.laws import Hypergeometric
from thetahat.laws.affine import Affine
from thetahat.laws.model import Model
from thetahat.theory.moments.coincidences import Partition, coarser, partitions, summed, summed_where_equal
from thetahat.theory.moments.types import Expect
from thetahat.theory.order.branching import piecewise
from thetahat.theory.order.growth import degree_of
from thetahat.theory.order.ranks import is_same, members_of
from thetahat.theory.order.steps import cite_value

MOST_DRAWS = 6
DISTINCT_DRAWS = theorem(
    "mean_without_replacement",
    "every ordered choice of different units is equally likely",
    """Any m different draws without replacement from N units take each of the N (N − 1) … (N − m + 1) choices
    of different units with the same chance. A sum over different indices or units is found from the sums over
    all of them by inclusion and exclusion on the ways in which they may coincide.""",
)
COUNT = theorem(
    "law_of_count_without_replacement",
    "a count without replacement is hypergeometric",
    """The number of k draws without replacement from N units that fall among K given units has the
    hypergeometric law.""",
)


def mean_of_draws(term: Term, model: Model, context: Context) -> Term | None:
    total = []
    for monomial, weight in context.facts.collect(term, lambda part: part.random).items():
        mean = _mean_of_monomial(monomial, model, context) if monomial.random else monomial
        if mean is None:
            return None
        total.append(weight * mean)
    return cite_value(DISTINCT_DRAWS, term, add(*total), context)


def _mean_of_monomial(monomial: Term, model: Model, context: Context) -> Term | None:
    array = model.array
    ranges, factors = flatten(monomial, wanted=array[1])
    whole = mul(*factors)
    draws = members_of(whole, array)
    closed = any(isinstance(part, Binder) and part.random for part in whole.walk())
    if closed or len(draws) > MOST_DRAWS or any(span.low.random or span.high.random for span in ranges):
        return None
    if not all(type(draw) is Entry and not draw.indices[0].random for draw in draws):
        return None
    # Inclusion and exclusion evaluates a factor where its draws are equal.
    if any(
        len(members_of(factor, array)) > 1 and degree_of(factor, tables=True) is None for factor in factors
    ):
        return None
    low, high = model.law.support()
    units = [fresh("j", integer=True) for _ in draws]
    places = [draw.indices for draw in draws]
    factors = [_by_cases(factor.subs(dict(zip(draws, units, strict=True))), units) for factor in factors]
    bound = [span.index for span in ranges]
    weights = [factor for factor in factors if not factor.has(*units)]
    values = [factor for factor in factors if factor.has(*units)]
    apart = not any(factor.has(*bound) for factor in values)
    facts = context.facts

    def by_place(partition: Partition, parts: list[Term]) -> Term:
        return summed_where_equal(parts, ranges, [[places[k] for k in block] for block in partition])

    def by_unit(partition: Partition, parts: list[Term]) -> Term:
        same: dict[Term, Term] = {units[other]: units[block[0]] for block in partition for other in block[1:]}
        return summed([part.subs(same) for part in parts], [Range(units[b[0]], low, high) for b in partition])

    @cache
    def positions(partition: Partition) -> Term:
        return facts.simplify(by_place(partition, weights))

    @cache
    def population(partition: Partition) -> Term:
        return facts.simplify(by_unit(partition, values))

    total = []
    for pattern in partitions(len(draws)):
        merged = list(coarser(pattern))
        spend(20 * len(merged))
        if apart:
            count = facts.simplify(add(*(way * positions(each) for each, way in merged)))
            if count == ZERO or not context.case(high - low + 1 >= len(pattern)):
                continue
            part = count * add(*(way * population(each) for each, way in merged))
        elif context.case(high - low + 1 >= len(pattern)):
            inner = add(*(way * by_unit(each, values) for each, way in merged))
            part = facts.simplify(add(*(way * by_place(each, [*weights, inner]) for each, way in merged)))
        else:
            continue
        total.append(part / falling(high - low + 1, len(pattern)))
    return add(*total)


def _by_cases(term: Term, units: list[Sym]) -> Term:
    """With indicators for the kinks, since a sum over the population takes those into its limits."""
    if not term.has(*units) or isinstance(term, Entry | Binder):
        return term
    term = term.map(lambda part: _by_cases(part, units))
    if is_call(term, absolute) and term.integer:
        return term.children[0] * (2 * indicator(term.children[0] >= 0) - 1)
    if type(term) is App and term.function in (maximum, minimum) and term.integer:
        first, *others = term.arguments
        for other in others:
            first += (other - first) * indicator(other > first if term.function is maximum else other < first)
        return first
    return term


def mean_given_draws(
    term: Term, given: list[Entry], model: Model, context: Context, recurse: Expect
) -> Term | None:
    """For draws at different positions: the mean on the event of these values, over its chance."""
    # The statistic is formed off the event too, so no part of it may need two draws to differ.
    if degree_of(term, tables=True) is None:
        return None
    pairs = list(combinations(range(len(given)), 2))
    if any(is_same(given[a].indices[0], given[b].indices[0], context) for a, b in pairs):
        return None
    low, high = model.law.support()
    units = [fresh("x", integer=True) for _ in given]
    known = [*(Range(x, low, high).holds(x) for x in units), *(ne(units[a], units[b]) for a, b in pairs)]
    values: dict[Term, Term] = dict(zip(given, units, strict=True))
    on_event = mul(term.subs(values), *(indicator(eq(draw, x)) for draw, x in values.items()))
    context.cite(DISTINCT_DRAWS)
    value = piecewise(units, known, lambda inner: recurse(on_event, inner), context)
    return value.subs(dict(zip(units, given, strict=True))) * falling(high - low + 1, len(given))


def law_of_count(term: Term, model: Model, context: Context) -> Affine | None:
    """The law of a multiple of the number of draws in a fixed range of positions that meet a condition."""
    parts = context.facts.collect(term, lambda part: part.random)
    constant = parts.pop(ONE, ZERO)
    index, value = fresh("i", integer=True), fresh("j", integer=True)
    spans = {(each.low, each.high) for each in parts if isinstance(each, Binder) and each.kind == "sum"}
    if len(spans) != 1 or not all(isinstance(each, Binder) and each.kind == "sum" for each in parts):
        return None
    ((first, last),) = spans
    draw = model.array[index]
    body = add(*(weight * each.at(index) for each, weight in parts.items() if isinstance(each, Binder)))
    body = body.subs({draw: value})
    if body.random or body.has(index) or first.random or last.random:
        return None
    low, high = model.law.support()
    facts = context.facts.over(value, low, high)
    unit = next(iter(parts.values()))
    for step in (-unit, unit) if facts.knows(unit < 0) else (unit, -unit):
        for base in (ZERO, ONE):
            flag = facts.simplify(body / step + base) if facts.knows(step**2 > 0) else None
            if flag is not None and _is_zero_or_one(flag, facts):
                successes = context.simplify(summate(flag, value, low, high, context))
                law = Hypergeometric(population=high - low + 1, successes=successes, draws=last - first + 1)
                context.cite(COUNT)
                return Affine(law, constant - step * base * (last - first + 1), step)
    return None


def _is_zero_or_one(flag: Term, facts: Facts) -> bool:
    return facts.is_zero(flag * (flag - 1)) or facts.knows(eq(flag * (flag - 1), 0))
