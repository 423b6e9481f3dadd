"""Identities among special functions, for the zero test. They would spoil a form meant for reading."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thetahat.algebra.functions import PI, asin, atan, beta, beta_cdf, cos, gamma, gamma_cdf, sin
from thetahat.algebra.logic import all_of
from thetahat.algebra.terms import HALF, App, Num, Term, exp, leading_weight, linear_parts, sqrt, summands

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

MOST_SHIFT, MOST_MULTIPLE = 40, 12
_FUNCTIONS = (gamma_cdf, beta_cdf, asin, atan, sin, cos, gamma)


def has_identities(term: Term) -> bool:
    return not term.plain and any(
        type(part) is App and part.function in _FUNCTIONS and (part.function is not gamma or not part.leaves)
        for part in term.walk()
    )


def by_identity(call: App, facts: Facts) -> Term | None:
    """Another form of a call whose arguments are in normal form. Repeating it comes to an end."""
    if call.function not in _FUNCTIONS:
        return None
    function, x = call.function, call.arguments[-1]
    if function is gamma_cdf:
        a = call.arguments[0]
        way = _towards_standard(a, facts)
        least = a + min(way, 0)
        return gamma_cdf(a + way, x) + way * x**least * exp(-x) / gamma(least + 1) if way else None
    if function is beta_cdf:
        return _incomplete_beta(call.arguments[0], call.arguments[1], x, facts)
    if function is asin and facts.knows(x**2 < 1):
        return atan(x / sqrt(1 - x**2))
    if function is atan and facts.knows(x > 0):
        # Of an angle and its complement, keep one.
        own, other = facts.simplify(x), facts.simplify(1 / x)
        small, large = (facts.knows(a < 1) or facts.knows(b > 1) for a, b in ((own, other), (other, own)))
        keep = small or (not large and own.hash <= other.hash)
        return None if keep else PI / 2 - atan(other)
    if function is gamma and type(x) is Num and 1 < 2 * x.value < 2:
        sine = sin(PI * x)
        return None if type(sine) is App else PI / (sine * gamma(1 - x))
    if function is gamma and x.leaves and _is_triple(x) and facts.knows(x > 0):
        return 3 ** (x - HALF) * gamma(x / 3) * gamma((x + 1) / 3) * gamma((x + 2) / 3) / (2 * PI)
    if function in (sin, cos) and x.leaves:
        z = facts.expand(x / PI + (HALF if function is cos else 0))
        if z.plain and facts.knows(all_of(z > -1, z < 1)):
            return PI * z / (gamma(1 + z) * gamma(1 - z))
        return _by_addition(function is sin, x)
    return None


def _is_triple(x: Term) -> bool:
    return all(weight.p % 3 == 0 for _, weight in linear_parts(x)[1])


def _by_addition(sine: bool, angle: Term) -> Term | None:
    """The sine or cosine of a sum or a multiple, through those of its parts."""
    first, *others = summands(angle)
    if not others:
        weight = leading_weight(angle)
        if not 1 < abs(weight.p) <= MOST_MULTIPLE:
            return None
        first = angle * (int(weight.p) // 2) / int(weight.p)
    rest = angle - first
    return (
        sin(first) * cos(rest) + cos(first) * sin(rest)
        if sine
        else cos(first) * cos(rest) - sin(first) * sin(rest)
    )


def _towards_standard(shape: Term, facts: Facts) -> int:
    """The step towards the least shape that is known to be positive and has no negative constant."""
    constant = linear_parts(shape)[0]
    if abs(constant) > MOST_SHIFT:
        return 0
    return 1 if constant < 0 else -1 if constant >= 1 and facts.knows(shape > 1) else 0


def _incomplete_beta(a: Term, b: Term, x: Term, facts: Facts) -> Term | None:
    for first, second, point, side in ((a, b, x, 1), (b, a, 1 - x, -1)):
        if way := _towards_standard(first, facts):
            least = first + min(way, 0)
            step = point**least * (1 - point) ** second / (least * beta(least, second))
            moved = beta_cdf(a + way, b, x) if side > 0 else beta_cdf(a, b + way, x)
            return moved + side * way * step
    if a == HALF and b == HALF:
        return 2 * asin(sqrt(x)) / PI
    mirror = facts.expand(1 - x)
    return 1 - beta_cdf(b, a, mirror) if (a.hash, x.hash) > (b.hash, mirror.hash) else None
