"""Alternating binomial sums of a rational function, which inclusion and exclusion leads to."""

from __future__ import annotations

from math import factorial

from thetahat.algebra.calculus.hypergeometric import hypergeometric_sum
from thetahat.algebra.calculus.partial_fractions import partial_fractions
from thetahat.algebra.calculus.spans import Span, natural
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import gamma
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import MINUS_ONE, ONE, ZERO, Num, Term, fresh, is_call, mul, power, powers_of

DIFFERENCE = theorem(
    "nth_difference_of_reciprocal",
    "the n-th difference of a reciprocal",
    """For a > 0, the sum of (−1)^j C(n, j)/(j + a) over j from 0 to n is n! Γ(a)/Γ(n + 1 + a). Higher powers
    follow by differentiating in a, and without its first term the sum is analytic at a = 0.""",
)


def alternating_sum(body: Term, span: Span) -> Term | None:
    """Of (-1)**j R(j) / (j! (n - j)!), up to j = n from 0 or 1, where j is the index plus a constant."""
    k, expand = span.x, span.context.facts.expand
    coefficient, factors = powers_of(body)
    arguments = [base.children[0] for base, count in factors if is_call(base, gamma) and count == MINUS_ONE]
    rises, falls = ([z for z in arguments if not (z - way * k).has(k)] for way in (1, -1))
    signs = [count for base, count in factors if base == MINUS_ONE and not (count - k).has(k)]
    if not (span.is_finite and len(rises) == len(falls) == len(signs) == 1):
        return None
    j, size = rises[0] - 1, expand(rises[0] + falls[0] - 2)
    first = natural(expand(j.subs({k: span.low})), 1)
    if first is None or expand(j.subs({k: span.high}) - size) != ZERO:
        return None
    kernel = MINUS_ONE ** signs[0] / (gamma(rises[0]) * gamma(falls[0]))
    top: Term = Num(coefficient)
    below = []
    for base, count in powers_of(body / kernel)[1]:
        if span.facts.coefficients(power(base, count), k) is not None:
            top *= power(base, count)
        elif (times := natural(-count, 8)) and len(span.coefficients(base) or ()) == 2:
            below.append((base, times))
        else:
            return None
    if not below:
        return None
    whole, fractions = partial_fractions(top, below, span)
    total = ZERO if whole == ZERO else hypergeometric_sum(span.facts.simplify(whole * kernel), span)
    if total is None:
        return None
    for numerator, base, times in fractions:
        slope = (span.coefficients(base) or [])[1]
        value = _of_reciprocal(span.context.simplify(base / slope - j), times, size, first, span)
        total += mul(MINUS_ONE ** expand(signs[0] - j), numerator, value) / (slope**times * gamma(size + 1))
    span.context.cite(DIFFERENCE)
    return total


def _of_reciprocal(shift: Term, times: int, size: Term, first: int, span: Span) -> Term:
    """The sum of (-1)**j C(size, j) / (j + shift)**times from j = first."""
    a, at_pole = fresh("a"), first == 1 and shift == ZERO
    if not at_pole:
        span.context.require(shift > 0, "a term of the sum may have a pole")
    value = gamma(size + 1) * gamma(a + 1) / gamma(size + 1 + a)
    order = times if at_pole else times - 1
    value = value if at_pole else (value - first * ONE) / a
    for _ in range(order):
        value = diff(value, a)
    return (-1) ** (times - 1) * value.subs({a: shift}) / factorial(order)
