"""Three common shapes of function, whose slope changes sign at a point that is read off the coefficients."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import log
from thetahat.algebra.terms import NEGATIVE, ONE, POSITIVE, ZERO, Add, Num, Sym, Term, powers_of, summands


@dataclass(frozen=True)
class Peak:
    """The slope is positive left of `root`, and negative right of it.

    The root is never beyond an end in `gaps`, and is at it only where that end's gap is 0.
    """

    root: Term
    slope: Term
    gaps: Mapping[Term, Term] = field(default_factory=dict)


def parts_in(function: Term, x: Sym, facts: Facts) -> dict[Term, Term]:
    """The function, but for a constant, as functions of x and their coefficients."""
    parts: dict[Term, Term] = {}
    for piece in (piece for piece in summands(function) if x in piece.leaves):
        (base, count), *others = (pair for pair in powers_of(piece)[1] if any(each.has(x) for each in pair))
        if others or type(base) is Add:
            parts = facts.collect(function, lambda part: x in part.leaves)
            parts.pop(ONE, None)
            break
        parts[base**count] = parts.get(base**count, ZERO) + piece * base**-count
    return parts


def peak_of(parts: Mapping[Term, Term], x: Sym, sign: Callable[[Term], int]) -> Peak | None:
    """`parts` maps functions of x to their coefficients. `sign` gives the signs that one may have."""
    others = [each for each in parts if each != log(x)]
    if log(x) not in parts:
        if not parts.keys() <= {x, x**2} or sign(parts.get(x**2, ZERO)) != NEGATIVE:
            return None
        a, b = parts[x**2], parts.get(x, ZERO)
        return Peak(-b / (2 * a), 2 * a * x + b)
    if len(others) != 1:
        return None
    a, b = parts[log(x)], parts[others[0]]
    if others[0] == log(1 - x):
        if (sign(a) | sign(b)) & NEGATIVE or sign(a + b) != POSITIVE:
            return None
        return Peak(a / (a + b), a / x - b / (1 - x), {ZERO: a, ONE: b})
    count = powers_of(others[0])[1][0][1]
    if type(count) is not Num or others[0] != x**count:
        return None
    slope = a / x + count * b * x ** (count - 1)
    if count.value > 0:
        is_peak = sign(b) == NEGATIVE and not sign(a) & NEGATIVE
        return Peak((-a / (count * b)) ** (1 / count), slope, {ZERO: a}) if is_peak else None
    is_peak = sign(a) == NEGATIVE and not sign(b) & POSITIVE
    return Peak((-count * b / a) ** (-1 / count), slope, {ZERO: -b}) if is_peak else None
