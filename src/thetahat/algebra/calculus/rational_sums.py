"""Sums of rational functions, alone or times a geometric term, and of powers and logarithms."""

from __future__ import annotations

from math import factorial

from thetahat.algebra.calculus.cuts import where
from thetahat.algebra.calculus.hypergeometric import hypergeometric_sum
from thetahat.algebra.calculus.partial_fractions import partial_fractions
from thetahat.algebra.calculus.spans import Span, natural, sign_in
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import atan, gamma, log, polygamma, zeta
from thetahat.algebra.indexed import power_sum
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Num,
    Term,
    add,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    sqrt,
)

RATIONAL = theorem(
    "sum_by_partial_fractions",
    "partial fractions",
    """For positive arguments, the terms 1/(k + a)^m are the differences of a polygamma function, and the
    terms log(k + a) those of log Γ. For s > 1, the sum of 1/k^s over k ≥ 1 is ζ(s).""",
)
LOGARITHMIC = theorem(
    "logarithmic_series",
    "the logarithmic series",
    """For −1 ≤ z < 1, the sum of z^k/k over k ≥ 1 is −log(1 − z). Its odd part gives the inverse tangent and
    the inverse hyperbolic tangent.""",
)


def rational_sum(body: Term, span: Span) -> Term | None:
    """For a range that starts at an integer, and a series that is known to converge."""
    k, context = span.x, span.context
    coefficient, factors = powers_of(body)
    top: Term = Num(coefficient)
    geometric, ratio, below = ONE, ONE, []
    for base, count in factors:
        weights = span.facts.coefficients(count if count.has(k) else base, k)
        if weights is None or (base.has(k) and count.has(k)):
            return None
        if (
            count.has(k)
            and len(weights) == 2
            and (context.knows(weights[1] >= 0) or context.knows(ne(base, 0)))
        ):
            geometric, ratio = geometric * power(base, count), ratio * power(base, weights[1])
        elif not count.has(k) and (not base.has(k) or natural(count)):
            top = top * power(base, count)
        elif natural(-count, 40) and len(span.coefficients(base) or ()) == 2:
            below.append((base, natural(-count) or 0))
        else:
            return None
    if not below:
        return None
    whole, fractions = partial_fractions(top, below, span)
    total = ZERO if whole == ZERO else hypergeometric_sum(span.facts.simplify(whole * geometric), span)
    if total is None:
        return None
    ratio = context.simplify(ratio)
    ratio = next((edge for edge in (ONE, MINUS_ONE) if not context.case(ne(ratio, edge))), ratio)
    context.cite(RATIONAL)
    for numerator, base, times in fractions:
        offset, slope = span.coefficients(base) or []
        total += numerator / slope**times * _reciprocals(geometric, ratio, offset / slope, times, span)
    return total


def _hurwitz(count: int, start: Term) -> Term:
    """The sum of 1/(start + j)**count over j >= 0. For count 1 an infinite constant is left out."""
    return (-1) ** count * polygamma(count - 1, start) / factorial(count - 1)


def _reciprocals(geometric: Term, ratio: Term, shift: Term, count: int, span: Span) -> Term:
    def tail(point: Term, start: Term) -> Term:
        if ratio == ONE:
            value = _hurwitz(count, start)
        elif count == 1 and not span.is_finite and natural(2 * start) is not None:
            value = _logarithmic(ratio, start, span)
        elif ratio == MINUS_ONE:
            value = (_hurwitz(count, start / 2) - _hurwitz(count, (start + 1) / 2)) / 2**count
        else:
            raise Stuck("no closed form for this sum")
        return geometric.subs({span.x: point}) * value

    def on_side(part: Span, positive: bool) -> Term:
        low, high = part.low, part.high
        if not positive:
            if ratio not in (ONE, MINUS_ONE):
                raise Stuck("no closed form for this sum")
            return (-1) ** count * (tail(high, -high - shift) - tail(low - 1, 1 - low - shift))
        start = part.context.simplify(low + shift)
        return tail(low, start) - (ZERO if is_infinite(high) else tail(high + 1, high + 1 + shift))

    return where(span.x + shift > 0, span, on_side)


def _logarithmic(z: Term, start: Term, span: Span) -> Term:
    """The sum of z**j/(start + j) over j >= 0, where 2 * start is a positive integer."""
    context = span.context
    if not context.case(ne(z, 0)):
        return 1 / start
    context.cite(LOGARITHMIC)
    least = ONE if start.integer else HALF
    if start.integer:
        value = -log(1 - z) / z
    elif sign_in(z, context) > 0:
        value = log((1 + sqrt(z)) / (1 - sqrt(z))) / sqrt(z)
    else:
        value = 2 * atan(sqrt(-z)) / sqrt(-z)
    for step in range(natural(start - least) or 0):
        value = (value - 1 / (least + step)) / z
    return value


def special_sum(body: Term, span: Span) -> Term | None:
    """A polynomial times one power, logarithm or polygamma function of a linear term."""
    k = span.x
    coefficient, factors = powers_of(body)
    special = [pair for pair in factors if span.facts.coefficients(power(*pair), k) is None]
    if len(special) != 1 or special[0][1].has(k):
        return None
    (base, count), weight = (
        special[0],
        mul(Num(coefficient), *(power(*pair) for pair in factors if pair not in special)),
    )
    called = count == ONE and (is_call(base, log) or is_call(base, polygamma))
    inner = base.children[-1] if called else base
    line = span.coefficients(inner)
    if line is None or len(line) != 2 or not span.facts.knows(inner > 0):
        return None
    span.context.cite(RATIONAL)
    if not called:
        return _zeta(weight, count, line, span)
    if not span.is_finite:
        return None
    if is_call(base, polygamma):
        return _by_parts(weight, base, span) if line[1] in (ONE, MINUS_ONE) else None
    if weight.has(k):
        return None
    way = sign_in(line[1], span.context)
    step, length = way * line[1], span.high - span.low + 1
    least = inner.subs({k: span.low if way > 0 else span.high}) / step
    return weight * (length * log(step) + log(gamma(least + length)) - log(gamma(least)))


def _zeta(weight: Term, count: Term, line: list[Term], span: Span) -> Term | None:
    start = span.context.simplify(span.low + line[0] / line[1])
    if span.is_finite or not natural(2 * start):
        return None
    parts = []
    for degree, each in span.about(weight, -line[0] / line[1]):
        s = -count - degree
        span.context.require(s > 1, "a part of the series may diverge")
        least, whole = (ONE, zeta(s)) if start.integer else (HALF, (2**s - 1) * zeta(s))
        parts.append(each * (whole - add(*((least + j) ** -s for j in range(natural(start - least) or 0)))))
    return line[1] ** count * add(*parts)


def _by_parts(weight: Term, call: Term, span: Span) -> Term:
    """W(high) u(high), less the sum of W(k) (u(k + 1) - u(k)), where W adds up the weights."""
    k, low, high = span.x, span.low, span.high
    from_start = span.context.facts.expand(_running(weight, span))

    def inner(part: Span, longer: bool) -> Term:
        if not longer:
            return ZERO
        shorter = part.between(low, high - 1)
        term = shorter.facts.simplify(from_start * (call.subs({k: k + 1}) - call))
        found = rational_sum(term, shorter)
        found = hypergeometric_sum(term, shorter) if found is None else found
        if found is None:
            raise Stuck("no closed form for this sum")
        return found

    return (from_start * call).subs({k: high}) - span.branch(high > low, inner)


def _running(polynomial: Term, span: Span) -> Term:
    terms = span.about(polynomial, ZERO)
    return add(*(weight * power_sum(degree, span.low, span.x) for degree, weight in terms))
