"""Sums and products: cut the range at kinks, settle convergence, then seek a closed form for each term."""

from __future__ import annotations

from contextlib import nullcontext
from functools import partial

from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.calculus.convergence import Conditional, limit_at, need_convergence, surely_converges
from thetahat.algebra.calculus.cuts import cut
from thetahat.algebra.calculus.differences import alternating_sum
from thetahat.algebra.calculus.hypergeometric import hypergeometric_sum
from thetahat.algebra.calculus.pieces import smooth_pieces
from thetahat.algebra.calculus.products import terms_of
from thetahat.algebra.calculus.rational_sums import rational_sum, special_sum
from thetahat.algebra.calculus.recurrences import by_recurrence
from thetahat.algebra.calculus.reindexing import by_parity, period, standard_sum
from thetahat.algebra.calculus.spans import Span, attempt, branch
from thetahat.algebra.calculus.swapping import by_binomial_theorem
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import ceiling, floor, gamma, maximum, minimum
from thetahat.algebra.indexed import Range, is_finite_sum, unrolled
from thetahat.algebra.logic import choice, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    INFINITY,
    MINUS_ONE,
    ZERO,
    App,
    Binder,
    Member,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    is_infinite,
    power,
    powers_of,
    product_over,
    sum_over,
    summands,
)

PARTIAL_SUMS = theorem(
    "series_as_limit",
    "the limit of the partial sums",
    "A series or an infinite product is the limit of its partial sums or products, if that is finite.",
)


def summate(
    body: Term,
    index: Sym,
    low: Term,
    high: Term,
    context: Context,
    conditional: Conditional = Conditional.UNDECIDED,
) -> Term:
    """The sum, for high >= low - 1. A `sum_over` term comes back if there is no closed form."""
    finite = not (is_infinite(low) or is_infinite(high))
    if body == ZERO or (finite and _runs_over_entries(body, index)):
        return sum_over(index, body, low, high)
    low, high = (end if is_infinite(end) else context.facts.expand(end) for end in (low, high))
    if finite and (terms := unrolled(Range(index, low, high), body, MOST_EXPANDED)) is not None:
        return add(*terms)
    if finite and (
        not body.has(index) or (body.plain and context.facts.coefficients(body, index) is not None)
    ):
        return sum_over(index, body, low, high)
    k = fresh(index.name.partition("#")[0], integer=True)

    def if_any(inner: Context, some: bool) -> Term:
        if not some:
            return ZERO
        span = Span(k, low, high, inner)
        own = by_parity(body.subs({index: k}), span)
        if (step := period(own, k)) > 1:
            return _by_residues(own, step, span, conditional)
        return smooth_pieces(own, span, partial(_of_piece, conditional=conditional))

    if not finite:
        return if_any(context, True)
    for end in (low, high):
        extreme = next(
            (part for part in summands(end) if is_call(part, maximum) or is_call(part, minimum)), None
        )
        if extreme is not None and not extreme.random:
            return _by_extreme(extreme, body, index, low, high, context)
    found = attempt(context, lambda: branch(high >= low, context, if_any))
    return sum_over(index, body, low, high) if found is None else found


def _by_extreme(extreme: Term, body: Term, index: Sym, low: Term, high: Term, context: Context) -> Term:
    """One case for each value that a maximum or a minimum in the limits may take."""
    greatest, (first, *others) = is_call(extreme, maximum), extreme.children
    rest = (maximum if greatest else minimum)(*others)

    def with_value(inner: Context, is_first: bool) -> Term:
        value = {extreme: first if is_first else rest}
        return summate(body, index, low.subs(value), high.subs(value), inner)

    return branch(first >= rest if greatest else first <= rest, context, with_value)


def _by_residues(body: Term, step: int, span: Span, conditional: Conditional) -> Term:
    """One sum for each remainder of the index. Only absolute convergence allows terms to be regrouped."""
    k, parts = span.x, []
    with nullcontext() if conditional is Conditional.DIVERGES else sufficient("a part of the series"):
        for rest in range(step):
            low = span.low if is_infinite(span.low) else ceiling((span.low - rest) / step)
            high = span.high if is_infinite(span.high) else floor((span.high - rest) / step)
            each = body.subs({k: step * k + rest})
            parts.append(summate(each, k, low, high, span.context, Conditional.DIVERGES))
    return add(*parts)


def _runs_over_entries(body: Term, index: Sym) -> bool:
    return not body.plain and any(isinstance(part, Member) and part.has(index) for part in body.walk())


def _reflected(body: Term, span: Span) -> tuple[Span, Term]:
    k = span.x
    other = Span(k, -span.high, -span.low, span.context, tuple(each.subs({k: -k}) for each in span.known))
    return other, other.facts.simplify(body.subs({k: -k}))


def _of_piece(span: Span, body: Term, conditional: Conditional) -> Term:
    context = span.context
    if body == ZERO:
        return ZERO
    if is_infinite(span.low):
        if is_infinite(span.high):
            return cut(span, ZERO, lambda part, _: _of_piece(part, body, conditional))
        return _of_piece(*_reflected(body, span), conditional)
    if span.is_finite:
        span = span.between(context.facts.expand(span.low), context.facts.expand(span.high))
        if (values := unrolled(Range(span.x, span.low, span.high), body, MOST_EXPANDED)) is not None:
            return add(*values)
    else:
        need_convergence(body, span, conditional)
        if (found := attempt(context, lambda: by_binomial_theorem(body, span, summate, summate))) is not None:
            return found
    terms = terms_of(body, span)
    if span.is_finite or len(terms) == 1 or all(surely_converges(term, span) for term in terms):
        return add(*(_of_term(term, span) for term in terms))
    found = attempt(context, lambda: _by_partial_sums(body, span))
    return sum_over(span.x, body, span.low, span.high) if found is None else found


def _of_term(body: Term, span: Span) -> Term:
    constant, body = span.apart(body)
    found = attempt(
        span.context,
        lambda: hypergeometric_sum(body, span),
        lambda: rational_sum(body, span),
        lambda: special_sum(body, span),
        lambda: hypergeometric_sum(*_reflected(body, span)[::-1]) if span.is_finite else None,
        lambda: alternating_sum(body, span),
        lambda: alternating_sum(*_reflected(body, span)[::-1]) if span.is_finite else None,
        lambda: _if_short(body, span),
        lambda: _without_whole_part(body, span),
        lambda: by_recurrence(body, span),
    )
    return constant * (standard_sum(body, span) if found is None else found)


def _without_whole_part(body: Term, span: Span) -> Term | None:
    """q**k/(q**k - 1) is 1 + 1/(q**k - 1), so that two spellings of one sum look alike."""
    k = span.x
    pairs = [pair for pair in powers_of(body)[1] if pair[0] != MINUS_ONE and not is_call(pair[0], gamma)]
    below = [power(*pair) for pair in pairs if pair[1] == MINUS_ONE and pair[0].has(k) and not pair[0].plain]
    above = [power(*pair) for pair in pairs if pair[1].has(k) and not pair[0].has(k)]
    if not span.is_finite or len(below) != 1 or len(above) != 1:
        return None
    u = fresh()
    line = span.facts.coefficients((1 / below[0]).subs({above[0]: u}), u)
    if (
        line is None
        or len(line) != 2
        or any(each.has(k) for each in line)
        or not span.context.knows(ne(line[1], 0))
    ):
        return None
    rest = body / (above[0] * below[0] * line[1])
    return _of_term(rest, span) - line[0] * _of_term(rest * below[0], span)


def _if_short(body: Term, span: Span) -> Term | None:
    """A range that has at most a few terms, though it is not known how many."""
    if not span.is_finite or not span.context.knows(span.high - span.low < 4):
        return None
    return body.subs({span.x: span.low}) + span.branch(
        span.high > span.low,
        lambda part, more: summate(body, part.x, part.low + 1, part.high, part.context) if more else ZERO,
    )


def _by_partial_sums(body: Term, span: Span) -> Term:
    last = fresh("m", integer=True)
    inner = span.context.over(last, span.low + MOST_EXPANDED, INFINITY)
    return _limit(
        summate(body, span.x, span.low, last, inner),
        Span(last, span.low + MOST_EXPANDED, INFINITY, span.context),
    )


def _limit(partial_value: Term, span: Span) -> Term:
    value = limit_at(span.facts.simplify(partial_value), span, INFINITY, -1)
    if is_infinite(value):
        raise Stuck("the partial sums or products grow without bound")
    span.context.cite(PARTIAL_SUMS)
    return value


def multiply(body: Term, index: Sym, low: Term, high: Term, context: Context) -> Term:
    """The product, for high >= low - 1. A `product_over` term comes back only if it is finite."""
    if is_infinite(low):
        raise Stuck("no rule for a product that has no first factor")
    if is_infinite(high):
        last = fresh("m", integer=True)
        value = multiply(body, index, low, last, context.over(last, low, INFINITY))
        return _limit(value, Span(last, low, INFINITY, context))
    found = product_over(index, body, low, high)
    return found if _runs_over_entries(body, index) else closed(found, context)


def closed(term: Term, context: Context) -> Term:
    """The term with a closed form for each finite sum in its normal form that has one."""
    if not term.height:
        return term
    if not any(
        type(part) is Binder and not _runs_over_entries(part.body, part.variable) for part in term.walk()
    ):
        return term
    return _closed(context.simplify(term), context)


def _closed(term: Term, context: Context) -> Term:
    if not term.height:
        return term
    if type(term) is App and term.function is choice:
        holds, then, otherwise = term.arguments
        return choice(
            holds, _closed(then, context.given(holds)), _closed(otherwise, context.given(negate(holds)))
        )
    if type(term) is not Binder:
        return term.map(lambda part: _closed(part, context))
    if not is_finite_sum(term):
        return term
    index, body = term.opened()
    if body.height:
        body = _closed(body, context.over(index, term.low, term.high))
    return summate(body, index, term.low, term.high, context)
