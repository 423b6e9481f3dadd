"""The signs that a term may have, from those of its parts."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from thetahat.algebra.functions import (
    PI,
    absolute,
    asin,
    atan,
    beta_cdf,
    binomial,
    cos,
    erf,
    erfinv,
    floor,
    gamma,
    gamma_cdf,
    log,
    maximum,
    minimum,
    polygamma,
    sin,
    zeta,
)
from thetahat.algebra.logic import choice, indicator
from thetahat.algebra.terms import (
    ANY_SIGN,
    E_BASE,
    HALF,
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Add,
    App,
    Binder,
    Member,
    Mul,
    Num,
    Sym,
    Term,
    flipped,
    is_infinite,
    linear_parts,
    sign_of,
    small_integer,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

SETTLED = (0, NEGATIVE, NULL, POSITIVE)
Ask = Callable[[Term], int]


def times(first: int, second: int) -> int:
    same = first & second & NONZERO
    opposite = first & flipped(second) & NONZERO
    return (first | second) & NULL | POSITIVE * bool(same) | NEGATIVE * bool(opposite)


def plus(first: int, second: int) -> int:
    found = (first | second) & NONZERO
    return ANY_SIGN if found == NONZERO else found | first & second & NULL


def by_form(term: Term, facts: Facts, ask: Ask) -> int:
    if type(term) is Sym:
        return _by_constant_bounds(term, facts)
    if type(term) is Add:
        found = _by_constant_bounds(term, facts)
        if found in SETTLED:
            return found
        total = sign_of(term.constant)
        for piece, weight in term.terms:
            total = plus(total, ask(piece) if weight > 0 else flipped(ask(piece)))
            if total == ANY_SIGN:
                break
        return found & total
    if type(term) is Mul:
        total = sign_of(term.coefficient)
        for base, exponent in term.factors:
            total = times(total, _of_power(POSITIVE if base is E_BASE else ask(base), exponent))
        return total
    if isinstance(term, Member):
        return _of_member(term, facts, ask)
    if type(term) is Binder:
        return of_binder(term, ask(term.body), ask)
    return _of_call(term, ask) if type(term) is App else ANY_SIGN


def _by_constant_bounds(term: Term, facts: Facts) -> int:
    """Interval arithmetic for a linear combination."""
    constant, pairs = linear_parts(term)
    found, bounds = ANY_SIGN, facts.digest.bounds
    for way in (1, -1):
        least, strict = constant, False
        for piece, weight in pairs:
            bound = bounds.get((piece, (weight > 0) == (way > 0)))
            if bound is None:
                break
            least, strict = least + weight * bound[0], strict or bound[1]
        else:
            least *= way
            own = (
                POSITIVE if least > 0 or (strict and least == 0) else NONNEGATIVE if least == 0 else ANY_SIGN
            )
            found &= own if way > 0 else flipped(own)
    return found


def _of_power(base: int, exponent: Term) -> int:
    if base == POSITIVE:
        return base
    if type(exponent) is Num:
        if exponent.value < 0:
            base &= NONZERO
        if not exponent.integer:
            return base & NONNEGATIVE or ANY_SIGN
        return (base if exponent.value.p % 2 else base & NULL | POSITIVE * bool(base & NONZERO)) or ANY_SIGN
    even = (exponent / 2).integer
    return POSITIVE | base & NULL | (0 if even else base & NEGATIVE)


def _of_member(member: Member, facts: Facts, ask: Ask) -> int:
    known = facts.arrays.get(member.array)
    if known is None:
        return ANY_SIGN
    low, high = known.bounds(member)
    gap = POSITIVE if known.strict else NONNEGATIVE
    above = ANY_SIGN if is_infinite(low) else plus(ask(low), gap)
    below = ANY_SIGN if is_infinite(high) else plus(ask(high), flipped(gap))
    return above & below


def of_binder(binder: Binder, each: int, ask: Ask) -> int:
    """`each` is the sign of the body along the range."""
    endless = is_infinite(binder.low) or is_infinite(binder.high)
    if binder.kind == "product":
        return each | POSITIVE | NULL * endless
    if each & NONZERO == NONZERO or binder.kind == "all":
        return ANY_SIGN
    length = POSITIVE if endless else ask(binder.high - binder.low + int(binder.kind == "sum"))
    return ANY_SIGN if length & NEGATIVE else each | length & NULL


def _of_call(call: App, ask: Ask) -> int:
    function, arguments = call.function, call.arguments
    if not arguments:
        return POSITIVE if call is INFINITY or call is E_BASE or function.ball else ANY_SIGN
    last = arguments[-1]
    if function is indicator:
        return NONNEGATIVE
    if function is choice:
        return ask(arguments[1]) | ask(last)
    if function is log:
        return ask(last - 1)
    if function in (absolute, gamma_cdf, beta_cdf):
        return ask(last) & NULL | POSITIVE
    if function in (erf, erfinv, atan, asin):
        return ask(last)
    if function in (sin, cos) and last.leaves:
        turns = last / PI + (HALF if function is cos else 0)
        return POSITIVE if ask(turns) == POSITIVE and ask(1 - turns) == POSITIVE else ANY_SIGN
    if function is gamma:
        return POSITIVE if ask(last) == POSITIVE else NONZERO
    if function is zeta:
        return POSITIVE if ask(last - 1) == POSITIVE else ANY_SIGN
    if function is polygamma and (order := small_integer(arguments[0])) and ask(last) == POSITIVE:
        return POSITIVE if order % 2 else NEGATIVE
    if function is binomial:
        top = arguments[0]
        if all(ask(each + 1) == POSITIVE for each in (top - last, last, top)):
            return POSITIVE
        return NONNEGATIVE if top.integer and last.integer and not ask(top) & NEGATIVE else ANY_SIGN
    if function is floor:
        if not ask(last - 1) & NEGATIVE:
            return POSITIVE
        return NEGATIVE if ask(last) == NEGATIVE else ask(last) | NULL
    if function in (maximum, minimum):
        turn = (lambda mask: mask) if function is maximum else flipped
        masks = [turn(ask(argument)) for argument in arguments]
        least = max(mask & -mask for mask in masks)
        return turn(
            sum(
                bit
                for bit in (NEGATIVE, NULL, POSITIVE)
                if bit >= least and any(mask & bit for mask in masks)
            )
        )
    return ANY_SIGN
