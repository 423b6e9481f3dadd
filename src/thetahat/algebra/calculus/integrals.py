"""Integrals: cut the range at kinks and poles, settle convergence on each piece, then seek its value."""

from __future__ import annotations

from functools import partial

from thetahat.algebra.calculus.convergence import change, need_convergence, surely_converges
from thetahat.algebra.calculus.cuts import by_floor
from thetahat.algebra.calculus.methods import SUBSTITUTION, smooth_value, value_of
from thetahat.algebra.calculus.pieces import smooth_pieces
from thetahat.algebra.calculus.primitives import ANTIDERIVATIVE
from thetahat.algebra.calculus.products import taken_apart, terms_of
from thetahat.algebra.calculus.spans import Span, attempt, branch
from thetahat.algebra.calculus.sums import summate
from thetahat.algebra.calculus.swapping import by_binomial_theorem, with_sums_outside
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import ceiling, floor
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    INFINITY,
    NEGATIVE,
    NONZERO,
    ONE,
    POSITIVE,
    ZERO,
    App,
    Binder,
    Member,
    Sym,
    Term,
    add,
    fresh,
    integral_over,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    sqrt,
)

ADDITIVITY = theorem(
    "integral_piece_by_piece",
    "integrating piece by piece",
    """An integral converges absolutely exactly if it does on each of finitely many pieces of its range, and
    is then the sum over the pieces. For an integrand of one sign there may be infinitely many. It is linear
    in terms that each have an integral.""",
)


def integrate(body: Term, x: Sym, low: Term, high: Term, context: Context) -> Term:
    """The integral, for low <= high. An `integral_over` term comes back only if it is known to converge."""
    if body == ZERO or low == high:
        return ZERO
    own = fresh(x.name.partition("#")[0])
    body = body.subs({x: own})
    low, high = (end if is_infinite(end) else context.simplify(end) for end in (low, high))

    def if_wide(inner: Context, wide: bool) -> Term:
        return smooth_pieces(body, Span(own, low, high, inner), _of_piece) if wide else ZERO

    return branch(low < high, context, if_wide)


def _of_piece(span: Span, body: Term) -> Term:
    x, context = span.x, span.context
    if body == ZERO:
        return ZERO
    weights = span.facts.coefficients(body, x) if span.is_finite else None
    if weights is not None:
        return add(*(w * (span.high**k - span.low**k) / k for k, w in enumerate(weights, 1)))
    context.cite(ADDITIVITY)
    for part in () if body.plain else body.walk():
        if part.has(x):
            if is_call(part, floor) and part.leaves <= body.leaves:
                return _by_steps(body, part, span)
            if isinstance(part, Binder):
                return _under_sum(body, span)
            if isinstance(part, Member) or (type(part) is App and part.function.ball is None):
                raise Stuck("cannot tell whether {} has an integral", part)
    need_convergence(body, span)
    found = attempt(
        context,
        lambda: smooth_value(body, span),
        lambda: _by_symmetry(body, span),
        lambda: _as_exact_derivative(body, span),
        lambda: by_binomial_theorem(body, span, integrate, summate),
    )
    return _unevaluated(body, span) if found is None else found


def _by_symmetry(body: Term, span: Span) -> Term | None:
    """Only the even part of a function counts, and it may be the simpler."""
    if is_infinite(span.low) != is_infinite(span.high):
        return None
    centres = [(span.low + span.high) / 2] if span.is_finite else [ZERO, _changes(body, span)[0][0]]
    for centre in dict.fromkeys(centres):
        even = span.facts.simplify(body + body.subs({span.x: 2 * centre - span.x}))
        shorter = sum(1 for _ in even.walk()) < sum(1 for _ in body.walk())
        if shorter and not span.facts.is_zero(even - 2 * body):
            span.context.cite(SUBSTITUTION)
            return value_of(even, span) / 2
    return None


def _under_sum(body: Term, span: Span) -> Term:
    return with_sums_outside(body, span, integrate, summate)


def _as_exact_derivative(body: Term, span: Span) -> Term | None:
    """As for g(x) + x g′(x), whose terms have no antiderivative apart."""
    terms = terms_of(body, span, fully=True)
    for term in terms if 1 < len(terms) <= 4 else ():
        for guess in (term * span.x, term):
            ratio = span.facts.simplify(diff(guess, span.x) / body)
            if not ratio.has(span.x) and span.context.knows(ne(ratio, 0)):
                span.context.cite(ANTIDERIVATIVE)
                return change(guess, span) / ratio
    return None


def _by_steps(body: Term, step: Term, span: Span) -> Term:
    """Between two integer values of its argument, a floor is constant."""
    x, context, inner = span.x, span.context, step.children[0]

    def piece(value: Term | int, low: Term, high: Term, within: Context) -> Term:
        return integrate(body.subs({step: value}), x, low, high, within)

    found = attempt(context, lambda: by_floor(inner, span, lambda p, k: piece(k, p.low, p.high, p.context)))
    if found is not None:
        return found
    line = span.coefficients(inner)
    if line is None or len(line) != 2:
        raise Stuck("cannot tell where {} passes an integer", inner)
    if not context.case(line[1] > 0):
        return integrate(body.subs({x: -x}), x, -span.high, -span.low, context)
    if not span.is_finite and span.facts.sign(body) & NONZERO == NONZERO:
        terms = terms_of(body, span, fully=True)
        if len(terms) < 2:
            raise Stuck("cannot tell whether the integral of {} converges absolutely", body)
        with sufficient("a term of the integrand"):
            return add(*(integrate(term, x, span.low, span.high, context) for term in terms))

    def place(level: Term) -> Term:
        return (level - line[0]) / line[1]

    first = span.low if is_infinite(span.low) else context.simplify(ceiling(inner.subs({x: span.low})))
    last = span.high if is_infinite(span.high) else context.simplify(floor(inner.subs({x: span.high})))

    def in_steps(within: Context, passes: bool) -> Term:
        if not passes:
            return piece(last, span.low, span.high, within)
        k, top = fresh("k", integer=True), last if is_infinite(last) else last - 1
        each = piece(k, place(k), place(k + 1), within.over(k, first, top))
        total = summate(each, k, first, top, within)
        if not is_infinite(first):
            total += piece(first - 1, span.low, place(first), within)
        return total if is_infinite(last) else total + piece(last, place(last), span.high, within)

    return branch(first <= last, context, in_steps)


def _unevaluated(body: Term, span: Span) -> Term:
    """A convergent integral in a standard variable and term by term, so that equal ones look alike."""
    terms = terms_of(body, span)
    if len(terms) > 1 and all(surely_converges(term, span) for term in terms):
        values = [attempt(span.context, partial(value_of, term, span)) for term in terms]
        return add(
            *(
                _unevaluated(t, span) if value is None else value
                for t, value in zip(terms, values, strict=True)
            )
        )
    forms = [_standard(body, *change, span) for change in _changes(body, span)]
    moved, body = min(forms, key=lambda form: _signature(form[1], form[0]))
    terms = terms_of(body, moved, fully=True)
    if len(terms) < 2 or not all(surely_converges(term, moved) for term in terms):
        terms = [body]
    parts = []
    for term in terms:
        constant, rest = moved.pulled_out(term)
        value = attempt(span.context, partial(value_of, rest, moved)) if len(terms) > 1 else None
        parts.append(
            constant * (integral_over(moved.x, rest, moved.low, moved.high) if value is None else value)
        )
    return add(*parts)


def _changes(body: Term, span: Span) -> list[tuple[Term, Term, Term, Term]]:
    """Origins and units for the variable, with the range that each gives."""
    low, high, knows = span.low, span.high, span.context.knows
    if span.is_finite:
        return [(low, high - low, ZERO, ONE), (high, low - high, ZERO, ONE)]
    product = attempt(span.context, lambda: taken_apart(body, span))
    weights = (span.facts.coefficients(product.exponent, span.x) if product else None) or []
    centre, unit = ZERO, ONE
    if len(weights) == 3 and knows(weights[2] < 0):
        centre, unit = -weights[1] / (2 * weights[2]), 1 / sqrt(-2 * weights[2])
    elif len(weights) == 2 and (sign := span.context.facts.sign(weights[1])) in (POSITIVE, NEGATIVE):
        unit = (1 if sign == POSITIVE else -1) / weights[1]
    if is_infinite(low) and is_infinite(high):
        return [(centre, way * unit, low, high) for way in (1, -1)]
    return [(high, -unit, ZERO, INFINITY) if is_infinite(low) else (low, unit, ZERO, INFINITY)]


def _standard(body: Term, origin: Term, unit: Term, low: Term, high: Term, span: Span) -> tuple[Span, Term]:
    moved = Span(fresh(), low, high, span.context)
    size = unit if span.context.knows(unit > 0) else -unit
    if not span.context.knows(size > 0):
        return span, body
    return moved, moved.facts.simplify(size * body.subs({span.x: origin + unit * moved.x}))


def _signature(body: Term, span: Span) -> tuple[int, int]:
    """The size and the hash of the factors that are not polynomials."""
    pairs = powers_of(span.apart(body)[1])[1]
    kernel = mul(*(power(*pair) for pair in pairs if span.facts.coefficients(power(*pair), span.x) is None))
    return sum(1 for _ in kernel.walk()), integral_over(span.x, kernel, 0, 1).hash
