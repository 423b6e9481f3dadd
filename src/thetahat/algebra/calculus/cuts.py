"""Cutting a range into pieces on which a condition is settled, or a function has no kink.

Each function takes what to do with a piece, and adds up the results. So a cut whose place turns on a
parameter becomes a case, or a `choice` if that parameter is bound.
"""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.budget import capped, spend
from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.enclosures import enclose
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import (
    PI,
    absolute,
    asin,
    atan,
    binomial,
    ceiling,
    cos,
    erf,
    erfinv,
    factorial,
    floor,
    gamma,
    log,
    maximum,
    minimum,
    sin,
)
from thetahat.algebra.logic import UNDEFINED, all_of, any_of, choice, eq, indicator, ne, negate
from thetahat.algebra.prover import proves
from thetahat.algebra.terms import (
    HALF,
    MINUS_ONE,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    App,
    Function,
    Mul,
    Num,
    Sign,
    Term,
    exp,
    flipped,
    fresh,
    has_sign,
    is_call,
    linear_parts,
    mul,
    power,
    powers_of,
    sqrt,
)

OnTruth = Callable[[Span, bool], Term]
OnTerm = Callable[[Span, Term], Term]
MOST_PIECES = 100
MOST_STEPS = 30_000  # for a proof that a condition is settled along a whole piece
_KINKS = (indicator, choice, absolute, maximum, minimum, binomial)
# Each rising function's inverse, and the bound on its size.
_INVERSES: dict[Function, tuple[Callable[[Term], Term], Term | None]] = {
    log: (exp, None),
    erfinv: (erf, None),
    erf: (erfinv, ONE),
    atan: (lambda y: sin(y) / cos(y), PI / 2),
}


def where(condition: Term, span: Span, then: OnTruth) -> Term:
    """Add up `then` over pieces, on all of each of which the condition holds or fails."""
    spend(20)
    if not condition.has(span.x):
        return span.branch(condition, then)
    if is_call(condition, all_of) or is_call(condition, any_of):
        first, *rest = condition.children
        join = all_of if is_call(condition, all_of) else any_of
        return where(
            first,
            span,
            lambda part, holds: (
                where(join(*rest), part, then) if holds == (join is all_of) else then(part, holds)
            ),
        )
    if type(condition) is not Sign:
        raise Stuck("cannot tell where {}", condition)
    signs = condition.signs
    if first_kink(condition.term, span) is not None:
        return without_kinks(condition.term, span, lambda part, g: where(has_sign(g, signs), part, then))
    lone = _lone_logarithm(condition.term, span) if signs in (POSITIVE, NONNEGATIVE) else None
    possible = span.facts.evident(condition.term) if lone else span.facts.sign(condition.term)
    if possible & signs in (0, possible):
        return then(span, bool(possible & signs))
    if lone:
        return _isolated(*lone, signs, span, then)
    line = span.facts.coefficients(condition.term, span.x)
    if line is not None and len(line) < 3 and signs in (POSITIVE, NONNEGATIVE):
        return _linear(line, signs, span, then)

    def told(part: Span, holds: bool) -> Term:
        return then(part.knowing(condition if holds else negate(condition)), holds)

    if signs in (NULL, NONZERO) and (between := _between_steps(condition.term, span)) is not None:
        return where(between, span, lambda part, holds: then(part, holds == (signs == NULL)))
    if signs in (NULL, NONZERO):
        return by_sign(condition.term, span, lambda part, sign: then(part, bool(sign & signs)))
    return _curved(condition, span, told)


def _lone_logarithm(term: Term, span: Span) -> tuple[Term, Term, Term] | None:
    """log(x), its weight and the rest, if x occurs nowhere else. Inverting that is quicker than a sign."""
    moving = log(span.x)
    if term.plain or not any(part == moving for part in term.walk()):
        return None
    line = span.facts.coefficients(term.subs({moving: (u := fresh())}), u)
    if line is None or len(line) != 2 or any(each.has(span.x) for each in line):
        return None
    return moving, line[1], line[0]


def _between_steps(term: Term, span: Span) -> Term | None:
    """Where the term is 0, if it is a floor less an integer."""
    moving = [pair for pair in linear_parts(term)[1] if pair[0].has(span.x)]
    if len(moving) != 1 or not is_call(step := moving[0][0], floor):
        return None
    level = step - term / Num(moving[0][1])
    inner = step.children[0]
    return all_of(inner >= level, inner < level + 1) if span.facts.is_integer(level) else None


def by_sign(term: Term, span: Span, then: Callable[[Span, int], Term]) -> Term:
    """Like `where`, with the term's sign on each piece: POSITIVE, NULL or NEGATIVE."""

    def otherwise(part: Span) -> Term:
        return where(term < 0, part, lambda piece, below: then(piece, NEGATIVE if below else NULL))

    return where(term > 0, span, lambda part, above: then(part, POSITIVE) if above else otherwise(part))


def _linear(line: list[Term], signs: int, span: Span, then: OnTruth) -> Term:
    def with_slope(part: Span, slope: int) -> Term:
        if slope == NULL:
            return part.branch(has_sign(line[0], signs), then)
        edge, rises = part.context.simplify(-line[0] / line[1]), slope == POSITIVE
        if part.x.integer:
            edge = part.context.simplify(
                ceiling(edge) if rises == (signs == NONNEGATIVE) else floor(edge) + 1
            )
        return cut(part, edge, lambda piece, upper: then(piece, upper == rises))

    return by_sign(line[1] if len(line) > 1 else ZERO, span, with_slope)


def cut(span: Span, edge: Term, then: OnTruth) -> Term:
    """Add up `then` below the edge, where it is told False, and from the edge on."""
    last = edge - 1 if span.x.integer else edge

    def both(part: Span, inside: bool) -> Term:
        if not inside:
            return then(part, False)
        # The upper piece first, since a series' convergence is best settled before other cases are.
        return then(part.between(edge, part.high), True) + then(part.between(part.low, last), False)

    return span.branch(
        edge > span.low, lambda part, past: part.branch(last < part.high, both) if past else then(part, True)
    )


def _curved(condition: Sign, span: Span, then: OnTruth) -> Term:
    signs, x = condition.signs, span.x
    simple = span.facts.simplify(condition.term)
    if not simple.has(x) or first_kink(simple, span) is not None:
        return where(has_sign(simple, signs), span, then)
    coefficient, factors = powers_of(simple)
    factors = tuple(sorted(factors, key=lambda pair: power(*pair).has(x)))
    if len(factors) > 1 or factors[0][1] != ONE:
        (base, count), rest = factors[0], mul(Num(coefficient), *(power(*pair) for pair in factors[1:]))

        def without_first(part: Span, sign: int) -> Term:
            if sign == NULL:
                return where(has_sign(indicator(eq(count, 0)) * rest, signs), part, then)
            if sign == NEGATIVE and count.has(x):
                raise Stuck("the sign of {} alternates", power(base, count))
            return where(has_sign(rest if sign == POSITIVE else MINUS_ONE**count * rest, signs), part, then)

        return by_sign(base, span, without_first)
    parts = span.facts.collect(simple, lambda part: part.has(x))
    constant = parts.pop(ONE, ZERO)
    if len(parts) == 1:
        ((moving, weight),) = parts.items()
        return _isolated(moving, weight, constant, signs, span, then)
    if len(parts) == 2:
        for (first, a), (second, b) in (list(parts.items()), list(parts.items())[::-1]):
            logs = any(is_call(part, log) for part in (first * second).walk())
            if constant == ZERO and not logs and span.facts.knows(second > 0):
                return _isolated(first / second, a, b, signs, span, then)
            if first == second**2:
                return _quadratic(second, [constant, b, a], signs, span, then)
    return _settled(condition, span, then)


def _settled(condition: Term, span: Span, then: OnTruth) -> Term:
    with capped(MOST_STEPS):
        holds = next(
            (way for way in (True, False) if proves(condition if way else negate(condition), span.facts)),
            None,
        )
    if holds is None:
        raise Stuck("cannot tell where {}", condition)
    return then(span, holds)


def _quadratic(u: Term, weights: list[Term], signs: int, span: Span, then: OnTruth) -> Term:
    c, b, a = weights

    def with_lead(part: Span, lead: int) -> Term:
        if lead == NULL:
            return where(has_sign(b * u + c, signs), part, then)
        centre, gap = -b / (2 * a), part.context.simplify((b**2 - 4 * a * c) / (4 * a**2))
        wanted = signs if lead == POSITIVE else flipped(signs)
        return part.branch(
            gap >= 0,
            lambda piece, real: (
                where(has_sign(absolute(u - centre) - sqrt(gap), wanted), piece, then)
                if real
                else then(piece, lead == POSITIVE)
            ),
        )

    return by_sign(a, span, with_lead)


def _isolated(moving: Term, weight: Term, constant: Term, signs: int, span: Span, then: OnTruth) -> Term:
    """Where weight * moving + constant has one of the signs."""

    def with_weight(part: Span, sign: int) -> Term:
        if sign == NULL:
            return part.branch(has_sign(constant, signs), then)
        level = part.context.simplify(-constant / weight)
        return _against(moving, level, signs if sign == POSITIVE else flipped(signs), part, then)

    return by_sign(weight, span, with_weight)


def _against(moving: Term, level: Term, signs: int, span: Span, then: OnTruth) -> Term:
    """Where moving - level has one of the signs."""
    if moving == span.x:
        return where(has_sign(moving - level, signs), span, then)
    if type(moving) is Mul:
        return _product_against(moving, level, signs, span, then)
    if type(moving) is App and moving.function in _INVERSES:
        (inverse, bound), inner = _INVERSES[moving.function], moving.arguments[0]

        def inside(part: Span, reached: bool) -> Term:
            if reached:
                return where(has_sign(inner - inverse(level), signs), part, then)
            return part.branch(has_sign(-level, signs), then)

        return (
            inside(span, True)
            if bound is None
            else span.branch(all_of(level < bound, level > -bound), inside)
        )
    if is_call(moving, floor):
        up = signs & POSITIVE
        edge = ceiling(level) if bool(signs & NULL) == bool(up) else floor(level) + 1
        return where(moving.children[0] >= edge, span, lambda part, holds: then(part, holds == bool(up)))
    if (is_call(moving, sin) or is_call(moving, cos)) and not span.x.integer:
        return _half_turns(moving, level, signs, span, then)
    return _settled(has_sign(moving - level, signs), span, then)


def _product_against(moving: Mul, level: Term, signs: int, span: Span, then: OnTruth) -> Term:
    def with_signs(part: Span, own: int, other: int) -> Term:
        if own != other or own == NULL:
            return then(part, bool(signs & (POSITIVE if own > other else NEGATIVE if own < other else NULL)))
        way = 1 if own == POSITIVE else -1
        if len(moving.factors) == 1 and not moving.factors[0][1].has(part.x):
            base, count = moving.factors[0]
            gap = count * (absolute(base) - (way * level) ** (1 / count))
            if part.context.knows(ne(count, 0)):
                return where(has_sign(way * gap, signs), part, then)
        return where(has_sign(way * (log(way * moving) - log(way * level)), signs), part, then)

    return by_sign(
        level,
        span,
        lambda outer, other: by_sign(moving, outer, lambda part, own: with_signs(part, own, other)),
    )


def _half_turns(wave: Term, level: Term, signs: int, span: Span, then: OnTruth) -> Term:
    """Between two of its turning points a sine rises or falls."""
    angle = wave.children[0] + (PI / 2 if is_call(wave, cos) else ZERO)

    def monotone(part: Span, count: int) -> Term:
        return where(has_sign(MINUS_ONE**count * (angle - count * PI) - asin(level), signs), part, then)

    def inside(part: Span, reached: bool) -> Term:
        if reached:
            return by_floor(angle / PI + HALF, part, monotone)
        return part.branch(has_sign(-level, signs), then)

    return span.branch(all_of(level <= 1, level >= -1), inside)


def by_floor(term: Term, span: Span, then: Callable[[Span, int], Term]) -> Term:
    """Like `where`, with the floor of a linear term whose values at the ends are numbers."""
    line = span.facts.coefficients(term, span.x)
    values = [span.context.simplify(term.subs({span.x: end})) for end, _ in span.ends if span.is_finite]
    if line is None or len(line) > 2 or not values or any(value.leaves for value in values):
        raise Stuck("cannot tell where {} passes an integer", term)
    least, most = sorted(int(enclose(value).mid().floor().unique_fmpz()) for value in values)
    if most - least > MOST_PIECES:
        raise Stuck("{} passes too many integers", term)

    def halve(part: Span, low: int, high: int) -> Term:
        if low == high:
            return then(part, low)
        middle = (low + high + 1) // 2
        return where(
            term >= middle,
            part,
            lambda piece, up: halve(piece, middle, high) if up else halve(piece, low, middle - 1),
        )

    return halve(span, least - 1, most + 1)


def first_kink(term: Term, span: Span) -> App | None:
    if term.plain:
        return None
    for part in term.walk():
        if type(part) is App and part.function in _KINKS and part.has(span.x) and part.leaves <= term.leaves:
            return part
    return None


def without_kinks(term: Term, span: Span, then: OnTerm) -> Term:
    """Like `where`, with the form that the term takes on each piece."""
    kink = first_kink(term, span)
    if kink is None:
        return then(span, term)

    def use(part: Span, value: Term) -> Term:
        if value is UNDEFINED:
            raise Stuck("a branch that does not exist")
        return without_kinks(term.subs({kink: value}), part, then)

    function, (first, *rest) = kink.function, kink.arguments
    if function is binomial:
        return _binomial(first, rest[0], span, use)
    if function is absolute:
        condition, values = first > 0, [first, -first]
    elif function in (maximum, minimum):
        other = function(*rest)
        condition, values = (first > other if function is maximum else first < other), [first, other]
    else:
        condition, values = first, rest or [ONE, ZERO]
    if function not in (indicator, choice) and type(condition) is Sign and span.x.integer:
        # A tie may go either way, so let the cut fall at a floor rather than at a ceiling.
        line = span.facts.coefficients(condition.term, span.x) or []
        condition = condition.term >= 0 if len(line) == 2 and span.context.knows(line[1] < 0) else condition
    if type(condition) is Sign and condition.signs in (NULL, NONZERO) and not span.x.integer:
        weights = span.facts.coefficients(condition.term, span.x) or []
        if any(span.context.knows(ne(weight, 0)) for weight in weights):
            return use(span, values[condition.signs == NULL])
    return where(condition, span, lambda part, holds: use(part, values[not holds]))


def _binomial(top: Term, bottom: Term, span: Span, use: OnTerm) -> Term:
    facts, rest = span.facts, top - bottom
    if (count := natural(bottom)) is not None:
        return use(span, mul(*(top - step for step in range(count))) / factorial(count))
    if not facts.is_integer(bottom) or facts.knows(all_of(bottom > -1, top > -1, rest > -1)):
        if not facts.knows(all_of(bottom > -1, top > -1, rest > -1)):
            raise Stuck("no rule for {} here", binomial(top, bottom))
        return use(span, factorial(top) / (factorial(bottom) * factorial(rest)))

    def reflected(part: Span) -> Term:
        return use(part, MINUS_ONE**bottom * gamma(-rest) / (gamma(-top) * factorial(bottom)))

    def beyond(part: Span, counts: bool) -> Term:
        return use(part, ZERO) if counts else reflected(part)

    def of_integers(part: Span, within: bool) -> Term:
        if within:
            return use(part, factorial(top) / (factorial(bottom) * factorial(rest)))
        return where(top >= 0, part, beyond)

    def counting(part: Span) -> Term:
        whole = TRUE if part.facts.is_integer(top) or part.facts.knows(rest > -1) else eq(floor(top), top)
        return where(
            whole, part, lambda p, holds: where(rest > -1, p, of_integers) if holds else reflected(p)
        )

    return where(bottom >= 0, span, lambda part, up: counting(part) if up else use(part, ZERO))
