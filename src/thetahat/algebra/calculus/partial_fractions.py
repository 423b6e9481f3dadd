"""Partial fractions whose coefficients may hold parameters."""

from __future__ import annotations

from thetahat.algebra.calculus.spans import Span
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import ne
from thetahat.algebra.terms import ZERO, Term, add, mul


def divided(top: Term, bottom: Term, span: Span) -> tuple[Term, Term]:
    """The quotient and the remainder of two polynomials."""
    x, simplify = span.x, span.context.simplify
    over, under = span.facts.coefficients(top, x), span.coefficients(bottom)
    if over is None or under is None:
        raise Stuck("{} is not a rational function", top / bottom)
    quotient = []
    while len(over) >= len(under):
        weight = simplify(over.pop() / under[-1])
        shift = len(over) - len(under) + 1
        quotient.append(weight * x**shift)
        for place, each in enumerate(under[:-1]):
            over[shift + place] -= weight * each
    return add(*quotient), add(*(simplify(weight) * x**degree for degree, weight in enumerate(over)))


def partial_fractions(
    top: Term, below: list[tuple[Term, int]], span: Span
) -> tuple[Term, list[tuple[Term, Term, int]]]:
    """top over the product of base**count, for bases of degree 1 or 2.

    It comes as a polynomial, and a (numerator, base, count) for each proper fraction.
    """
    found = []
    for place, (base, count) in enumerate(below):
        others = mul(*(other**times for other, times in below[place + 1 :]))
        inverse = _inverse(others, base, span)
        for times in range(count, 0, -1):
            numerator = divided(top * inverse, base, span)[1]
            top = divided(top - numerator * others, base, span)[0]
            if numerator != ZERO:
                found.append((numerator, base, times))
    return top, found


def _inverse(value: Term, modulus: Term, span: Span) -> Term:
    weights = span.coefficients(modulus)
    if weights is None or len(weights) not in (2, 3):
        raise Stuck("no rule factors {}", modulus)
    value = divided(value, modulus, span)[1]
    conjugate = value.subs({span.x: -weights[1] / weights[2] - span.x}) if value.has(span.x) else None
    norm = value if conjugate is None else divided(value * conjugate, modulus, span)[1]
    span.context.require(ne(norm, 0), "two factors of a denominator may share a root")
    return 1 / norm if conjugate is None else conjugate / norm
