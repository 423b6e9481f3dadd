"""Changes of index: a standard form for sums that have no closed form, and even and odd terms."""

from __future__ import annotations

from math import lcm

from thetahat.algebra.calculus.convergence import surely_converges
from thetahat.algebra.calculus.products import terms_of
from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular
from thetahat.algebra.functions import cos, erf, floor, gamma, log, polygamma, rising, sin
from thetahat.algebra.logic import all_of, any_of, choice, indicator, ne
from thetahat.algebra.terms import (
    FALSE,
    MINUS_ONE,
    ONE,
    TRUE,
    ZERO,
    Add,
    App,
    Mul,
    Num,
    Sym,
    Term,
    add,
    as_term,
    is_call,
    is_infinite,
    linear_parts,
    power,
    powers_of,
    small_integer,
    sum_over,
)

MOST_MOVED = 12


def standard_sum(body: Term, span: Span) -> Term:
    """A finite or convergent sum, shifted and trimmed so that equal ones look alike."""
    k, shift = span.x, _offset(body, span)
    if shift:
        span = Span(
            k, span.low + shift, span.high if is_infinite(span.high) else span.high + shift, span.context
        )
        body = span.facts.simplify(body.subs({k: k - shift}))
    body = span.facts.simplify(body.subs(_as_factorials(body, span)))
    terms = terms_of(body, span, fully=True)
    if not span.is_finite and len(terms) > 1 and not all(surely_converges(term, span) for term in terms):
        terms = [body]
    return add(*(constant * _aligned(rest, span) for constant, rest in map(span.pulled_out, terms)))


def _offset(body: Term, span: Span) -> int:
    """The constant in the simplest k + constant that the factors other than polynomials hold."""
    k, found = span.x, []
    for base, count in powers_of(body)[1]:
        if span.facts.coefficients(power(base, count), k) is None:
            for part in [base, *base.children[-1:]] if type(base) is App else [base]:
                offset = small_integer(part - k, MOST_MOVED)
                if offset is not None:
                    found.append((is_call(base, gamma), offset - is_call(base, gamma)))
    return min(found)[1] if found else 0


def _as_factorials(body: Term, span: Span) -> dict[Term, Term]:
    """Each gamma(k + c) through k!, if that exists."""
    k, found = span.x, {}
    for base, _ in powers_of(body)[1]:
        c = small_integer(base.children[0] - k, MOST_MOVED) if is_call(base, gamma) else None
        if c is not None and span.facts.knows(k + min(c, 1) > 0):
            found[base] = gamma(k + 1) * rising(k + 1, c - 1) / rising(k + c, 1 - c)
    return found


def _aligned(body: Term, span: Span) -> Term:
    """Start at 1, and end at a limit with no constant, if the terms that this moves exist."""
    k, facts, (low, high) = span.x, span.context.facts, (span.low, span.high)
    moves: list[tuple[int, Term]] = []
    start = small_integer(low, MOST_MOVED)
    extra = small_integer(Num(linear_parts(high)[0]), MOST_MOVED) if span.is_finite and high.leaves else None
    if start is not None:
        own = [(1 if start < 1 else -1, as_term(j)) for j in range(min(start, 1), max(start, 1))]
        if facts.knows(high >= 0) and all(_exists_at(body, k, point, facts) for _, point in own):
            moves, low = [*moves, *own], ONE
    if extra:
        own = [(1 if extra > 0 else -1, high - extra + j + 1) for j in range(min(extra, 0), max(extra, 0))]
        if facts.knows(high - extra >= low - 1) and all(
            _exists_at(body, k, point, facts) for _, point in own
        ):
            moves, high = [*moves, *own], high - extra
    return add(sum_over(k, body, low, high), *(way * body.subs({k: point}) for way, point in moves))


def _exists_at(body: Term, k: Sym, point: Term, facts: Facts) -> bool:
    try:
        return all(
            facts.knows(_domain(part).subs({k: point})) for part in reversed(list(body.walk())) if part.has(k)
        )
    except Singular:
        return False


def _domain(part: Term) -> Term:
    """Enough for a node to exist if its children do."""
    if type(part) is Mul:
        return all_of(
            *(
                any_of(
                    base > 0,
                    all_of(base >= 0, count >= 0),
                    any_of(ne(base, 0), count >= 0) if count.integer else FALSE,
                )
                for base, count in part.factors
                if natural(count) is None
            )
        )
    if type(part) is App and part.function in (log, gamma, polygamma):
        return part.arguments[-1] > 0
    return (
        TRUE
        if type(part) in (Sym, Add) or (type(part) is App and part.function in (sin, cos, erf))
        else FALSE
    )


def by_parity(body: Term, span: Span) -> Term:
    """With each choice that turns only on whether the index is even written through (-1)**index."""
    k, found = span.x, {}
    for part in () if body.plain else body.walk():
        if not (is_call(part, indicator) or is_call(part, choice)) or part.children[0].leaves != {k}:
            continue
        holds, *values = part.children
        if any(is_call(inner, floor) or inner == MINUS_ONE for inner in holds.walk()):
            even, odd = (span.context.simplify(indicator(holds.subs({k: 2 * k + rest}))) for rest in (0, 1))
            then, otherwise = values or (ONE, ZERO)
            if not (even.leaves or odd.leaves) and all(_exists_at(each, k, k, span.facts) for each in values):
                found[part] = otherwise + (then - otherwise) * (even + odd + (even - odd) * MINUS_ONE**k) / 2
    return body.subs(found) if found else body


def period(body: Term, k: Sym) -> int:
    """The least step of the index that moves each floor of a fraction of it by an integer."""
    floors = [] if body.plain else [part.children[0] for part in body.walk() if is_call(part, floor)]
    found = lcm(*(int(weight.q) for each in floors for piece, weight in linear_parts(each)[1] if piece == k))
    return found if found <= MOST_MOVED else 1
