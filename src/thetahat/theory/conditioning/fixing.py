"""The mean of a statistic where others are fixed at values that they can take."""

from __future__ import annotations

from math import lcm

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import floor, log, maximum, minimum
from thetahat.algebra.logic import all_of, eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    ONE,
    ZERO,
    Binder,
    Entry,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    bind,
    fresh,
    is_call,
    mul,
    power,
    powers_of,
    small_integer,
    sum_over,
)
from thetahat.laws.model import declare, model_of
from thetahat.theory.conditioning import exchangeable, projections, strata, tilting
from thetahat.theory.distributions.blocks import function_summed, offset_in, totals
from thetahat.theory.distributions.densities import is_discrete, weighted_density
from thetahat.theory.distributions.draws import is_plainly_drawn, parts_from, random_parts, told_apart
from thetahat.theory.distributions.sums import unrolled
from thetahat.theory.expectation import are_independent, expect
from thetahat.theory.pieces import resolved

Fixed = list[tuple[Term, Term]]  # statistics with their values
KNOWN = theorem(
    "taking_out_what_is_known",
    "what is conditioned on is known",
    """Given S = s, S may be replaced by s. Conditioning on a one-to-one function of S is conditioning on S.
    What is independent of the statistic and of the other conditions may be dropped from them.""",
)
BAYES = theorem(
    "mean_given_value",
    "the conditional law, as the joint law over the marginal",
    """E[T | S = s] is E[T 1(S = s)] / P(S = s) if S is discrete, and the like ratio of densities if it is
    continuous.""",
)


def core_of(statistic: Term, value: Term, context: Context, *, invertible: bool = False) -> tuple[Term, Term]:
    """The statistic without its shift and scale, and its value then.

    With `invertible`, other one-to-one maps come off too, and the value is of no use.
    """
    parts = context.facts.collect(statistic, lambda part: part.random)
    value -= parts.pop(ONE, ZERO)
    parts = {monomial: weight for monomial, weight in parts.items() if context.case(ne(weight, 0))}
    if not parts:
        return ZERO, ZERO
    weights = list(parts.values())
    unit = next((weight for weight in weights if context.knows(weight > 0)), weights[0])
    ratios = [context.simplify(weight / unit) for weight in weights]
    if all(each.integer for each in parts):
        unit /= lcm(*(int(ratio.value.q) for ratio in ratios if isinstance(ratio, Num)))
    core = add(*(context.simplify(weight / unit) * monomial for monomial, weight in parts.items()))
    inner = _under_one_to_one_map(core, context) if invertible else None
    if inner is not None:
        return core_of(inner, value, context, invertible=True)
    return core, context.simplify(value / unit)


def _under_one_to_one_map(statistic: Term, context: Context) -> Term | None:
    if is_call(statistic, log):
        return statistic.children[0]
    factors = [pair for pair in powers_of(context.simplify(statistic))[1] if power(*pair).random]
    if len(factors) != 1 or factors[0][1] == ONE:
        return None
    base, count = factors[0]
    if count.random:
        return count if base is E_BASE else None
    odd = (small_integer(count) or 0) % 2 == 1
    return base if context.knows(ne(count, 0)) and (odd or context.knows(base >= 0)) else None


def mean_at(term: Term, fixed: Fixed, context: Context, *, by_definition: bool = True) -> Term:
    context.cite(KNOWN)
    term, *statistics = told_apart([term, *(statistic for statistic, _ in fixed)], context)
    fixed = [
        core_of(statistic, value, context) for statistic, (_, value) in zip(statistics, fixed, strict=True)
    ]
    fixed = [pair for pair in fixed if pair[0].random]
    term = context.facts.prepared(term)
    known = _if_known(term, fixed, context)
    if known is not None:
        return known
    fixed = _relevant(term, fixed, context)
    if not fixed:
        return expect(term, context)

    def if_known(other: Term) -> Term | None:
        return _if_known(other, fixed, context)

    def onwards(new: Term, rest: Fixed) -> Term:
        return mean_at(new, rest, context, by_definition=by_definition)

    return context.first(
        lambda: _given_a_draw(term, fixed, context, onwards),
        lambda: _given_a_draw_among_sorted(term, fixed, context),
        lambda: projections.given_linear_form(term, fixed, context, onwards),
        lambda: projections.in_logarithms(term, fixed, context, onwards),
        lambda: exchangeable.by_symmetry(term, fixed, context, if_known),
        lambda: exchangeable.as_u_statistic(term, fixed, context, if_known),
        lambda: strata.given_count(_without_known(term, fixed), fixed, context),
        lambda: tilting.given_total(_without_known(term, fixed), fixed, context),
        lambda: projections.given_radius(_without_known(term, fixed), fixed, context, onwards),
        lambda: _by_definition(_without_known(term, fixed), fixed, context) if by_definition else None,
        lambda: _refuse(term, fixed),
    )


def _refuse(term: Term, fixed: Fixed) -> Term:
    raise Stuck("no rule gives the mean of {} given {}", term, fixed[0][0])


def _without_known(term: Term, fixed: Fixed) -> Term:
    """A continuous statistic stays inside a jump: a draw may equal it, but almost never equals a number."""
    values = {statistic: value for statistic, value in fixed if random_parts(statistic) == [statistic]}
    counts = {statistic: value for statistic, value in values.items() if statistic.integer}

    def visit(part: Term) -> Term:
        if part in values or not part.random:
            return values.get(part, part)
        return part.subs(counts) if isinstance(part, Sign) or is_call(part, floor) else part.map(visit)

    return visit(term)


def _if_known(term: Term, fixed: Fixed, context: Context) -> Term | None:
    """The value, if the fixed statistics determine the term."""
    gaps = [statistic - value for statistic, value in fixed]
    while gaps:
        gap = gaps.pop(min(range(len(gaps)), key=lambda place: len(random_parts(gaps[place]))))
        for part in random_parts(gap):
            line = context.facts.coefficients(gap, part)
            if line and len(line) == 2 and not line[1].random and context.knows(ne(line[1], 0)):
                term, *gaps = (each.subs({part: -line[0] / line[1]}) for each in (term, *gaps))
                break
    moving = [symbol for _, value in fixed for symbol in value.symbols if not symbol.integer]
    term = (context.facts.plus(varying=moving) if term.random else context.facts).simplify(term)
    return None if term.random else term


def _relevant(term: Term, fixed: Fixed, context: Context) -> Fixed:
    """Those that are tied to the term, directly or through one another."""
    tied = [term]
    for each in tied:
        tied += [
            other for other, _ in fixed if other not in tied and not are_independent(each, other, context)
        ]
    return [pair for pair in fixed if pair[0] in tied]


def _given_a_draw(term: Term, fixed: Fixed, context: Context, onwards: projections.Onwards) -> Term | None:
    """Put the value in the draw's place, also where it is a term of a sum."""
    draw, value = next((pair for pair in fixed if isinstance(pair[0], Entry)), (None, ZERO))
    if not isinstance(draw, Entry) or not draw.array.random:
        return None
    rest = [pair for pair in fixed if pair[0] != draw]
    terms = [term, *(statistic for statistic, _ in rest)]
    if not all(is_plainly_drawn(each, draw.array, context) for each in [draw, *terms]):
        return None
    terms = [each.subs({draw: value}) for each in terms]
    moved: dict[Term, Term] = {}
    for total in totals(terms, draw.array):
        if len(model_of(draw.array, context).shape) != 1:
            return None
        place = draw.indices[0] - offset_in(total, draw.array)
        if context.case(all_of(place >= total.low, place <= total.high)):
            moved[total] = _around(
                total, place, total.at(place).map(context.facts.expand).subs({draw: value})
            )
    term, *statistics = (context.facts.prepared(each.subs(moved)).subs({draw: value}) for each in terms)
    return onwards(term, [(statistic, own) for statistic, (_, own) in zip(statistics, rest, strict=True)])


def _given_a_draw_among_sorted(term: Term, fixed: Fixed, context: Context) -> Term | None:
    """An order statistic is the draw's value, held between two neighbours among the other draws."""
    (draw, value), *others = fixed
    if others or not isinstance(draw, Entry) or len(draw.indices) != 1 or draw.indices[0].random:
        return None
    model, x, index = model_of(draw.array, context), fresh(integer=draw.integer), fresh("i", integer=True)
    parts = [part for part in parts_from(term, draw.array) if part != draw]
    if not (model.is_iid and any(isinstance(part, Ranked) for part in parts)):
        return None
    size = model.size - 1
    rest = declare(model.law, context, (size,), draw.array.name) if context.case(size >= 1) else None
    moved: dict[Term, Term] = {draw: value}
    for part in parts:
        if isinstance(part, Ranked) and not part.rank.random:
            moved[part] = value
            if rest and context.case(part.rank <= size):
                moved[part] = minimum(value, rest.ranked(part.rank))
            if rest and context.case(part.rank >= 2):
                moved[part] = maximum(moved[part], rest.ranked(part.rank - 1))
        elif (body := function_summed(part, draw.array, x, context)) is not None and not body.random:
            added = sum_over(index, body.subs({x: rest[index]}), ONE, size) if rest else ZERO
            moved[part] = body.subs({x: value}) + added
        else:
            return None
    return expect(term.subs(moved), context)


def _around(total: Binder, place: Term, middle: Term) -> Term:
    index, body = total.opened()
    sides = (
        bind(total.kind, index, body, *ends) for ends in ((total.low, place - 1), (place + 1, total.high))
    )
    return (add if total.kind == "sum" else mul)(middle, *sides)


def _by_definition(term: Term, fixed: Fixed, context: Context) -> Term | None:
    if all(is_discrete(statistic, context) for statistic, _ in fixed):
        event = mul(*(indicator(eq(statistic, value)) for statistic, value in fixed))
        whole, part = expect(event, context), lambda: expect(term * event, context)
    elif len(fixed) == 1 and isinstance(y := fixed[0][1], Sym):
        term, statistic = (unrolled(each, context) for each in (term, fixed[0][0]))
        with sufficient("the density of what is conditioned on"):
            whole = weighted_density(statistic, ONE, y, context, expect)
        part = lambda: weighted_density(statistic, term, y, context, expect)  # noqa: E731
    else:
        return None
    context.cite(BAYES)
    whole = context.simplify(_in_one_piece(whole, fixed, context))
    # Values that the statistic does not take are a null set, on which any answer will do.
    return _in_one_piece(part(), fixed, context) / whole if context.case(whole > 0) else ZERO


def _in_one_piece(term: Term, fixed: Fixed, context: Context) -> Term:
    """In the piece that holds at the fixed values."""
    for _, value in fixed:
        for symbol in value.symbols:
            term = resolved(term, symbol, context.case)
    return term
