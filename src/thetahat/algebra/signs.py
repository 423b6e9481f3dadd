"""The signs that a term may have: from its form, from recorded facts, or from a polynomial certificate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thetahat.algebra import certificates
from thetahat.algebra.axioms import relevant_conditions
from thetahat.algebra.budget import spend
from thetahat.algebra.enclosures import sign_at
from thetahat.algebra.failures import Singular, Stuck, TooLarge
from thetahat.algebra.functions import (
    absolute,
    asin,
    atan,
    beta_cdf,
    binomial,
    erf,
    erfinv,
    floor,
    gamma,
    gamma_cdf,
    log,
    maximum,
    minimum,
    polygamma,
    zeta,
)
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import choice, indicator, negate
from thetahat.algebra.null_sets import is_almost_never_zero
from thetahat.algebra.terms import (
    ANY_SIGN,
    E_BASE,
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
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
    add,
    flipped,
    is_infinite,
    linear_parts,
    powers_of,
    scale,
    sign_of,
    small_integer,
    sum_over,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

__all__ = ["is_almost_never_zero", "sign"]
SETTLED = (0, NEGATIVE, NULL, POSITIVE)


def sign(term: Term, facts: Facts) -> int:
    spend(4)
    try:
        fixed = facts.substituted(term)
        if fixed != term:
            return facts.sign(fixed)
        found = facts.digest.recorded(term)
        if found not in SETTLED:
            found &= _by_form(term, facts)
        if found not in SETTLED:
            facts.known_signs[term] = found
            found &= _by_normal_form(term, facts)
        if found in (NONNEGATIVE, NONPOSITIVE) and term.random and type(term) is not Mul:
            facts.known_signs[term] = found
            found &= NONZERO if is_almost_never_zero(term, facts) else ANY_SIGN
    except Singular:
        return ANY_SIGN
    return found


def _times(first: int, second: int) -> int:
    same = first & second & NONZERO
    opposite = first & flipped(second) & NONZERO
    return (first | second) & NULL | POSITIVE * bool(same) | NEGATIVE * bool(opposite)


def _plus(first: int, second: int) -> int:
    found = (first | second) & NONZERO
    return ANY_SIGN if found == NONZERO else found | first & second & NULL


def _by_form(term: Term, facts: Facts) -> int:
    if type(term) is Sym:
        return _by_constant_bounds(term, facts)
    if type(term) is Add:
        found = _by_constant_bounds(term, facts)
        if found in SETTLED:
            return found
        total = sign_of(term.constant)
        for piece, weight in term.terms:
            if total != ANY_SIGN:
                total = _plus(total, facts.sign(piece) if weight > 0 else flipped(facts.sign(piece)))
        return found & total
    if type(term) is Mul:
        total = sign_of(term.coefficient)
        for base, exponent in term.factors:
            total = _times(total, _of_power(base, exponent, facts))
        return total
    if isinstance(term, Member):
        return _of_member(term, facts)
    if type(term) is Binder:
        return _of_binder(term, facts)
    return _of_call(term, facts) if type(term) is App else ANY_SIGN


def _by_constant_bounds(term: Term, facts: Facts) -> int:
    """Interval arithmetic for a linear combination of symbols."""
    constant, pairs = linear_parts(term)
    found = ANY_SIGN
    for way in (1, -1):
        least, strict = constant * way, False
        for piece, weight in pairs:
            bound = facts.digest.bounds.get((piece, weight * way > 0))
            if bound is None:
                break
            least, strict = least + weight * way * bound[0], strict or bound[1]
        else:
            own = (
                POSITIVE if least > 0 or (strict and least == 0) else NONNEGATIVE if least == 0 else ANY_SIGN
            )
            found &= own if way > 0 else flipped(own)
    return found


def _of_power(base: Term, exponent: Term, facts: Facts) -> int:
    own = POSITIVE if base is E_BASE else facts.sign(base)
    if own == POSITIVE:
        return own
    if type(exponent) is Num:
        if exponent.value < 0:
            own &= NONZERO
        if not exponent.integer:
            return own & NONNEGATIVE or ANY_SIGN
        return (own if exponent.value.p % 2 else own & NULL | POSITIVE * bool(own & NONZERO)) or ANY_SIGN
    even = (exponent / 2).integer
    return POSITIVE | own & NULL | (0 if even else own & NEGATIVE)


def _of_member(member: Member, facts: Facts) -> int:
    known = facts.arrays.get(member.array)
    if known is None:
        return ANY_SIGN
    low, high = known.bounds(member)
    gap = POSITIVE if known.strict else NONNEGATIVE
    above = ANY_SIGN if is_infinite(low) else _plus(facts.sign(low), gap)
    below = ANY_SIGN if is_infinite(high) else _plus(facts.sign(high), flipped(gap))
    return above & below


def _of_binder(binder: Binder, facts: Facts) -> int:
    index, body = binder.opened()
    low, high = binder.low, binder.high
    if binder.kind == "integral" and not facts.knows(low <= high):
        return ANY_SIGN
    each = facts.over(index, low, high).sign(body)
    if binder.kind == "product":
        endless = is_infinite(low) or is_infinite(high)
        return each | POSITIVE | NULL * endless
    if each & NONZERO == NONZERO or (binder.kind == "sum" and not facts.knows(high >= low - 1)):
        return ANY_SIGN
    return each if facts.knows(high >= low if binder.kind == "sum" else high > low) else each | NULL


def _of_call(call: App, facts: Facts) -> int:
    function, arguments = call.function, call.arguments
    if not arguments:
        return POSITIVE if call is INFINITY or call is E_BASE or function.ball else ANY_SIGN
    last = arguments[-1]
    if function is indicator:
        return NONNEGATIVE
    if function is choice:
        holds = arguments[0]
        return facts.plus(holds).sign(arguments[1]) | facts.plus(negate(holds)).sign(last)
    if function is log:
        return facts.sign(last - 1)
    if function is absolute:
        return facts.sign(last) & NULL | POSITIVE
    if function in (erf, erfinv, atan, asin):
        return facts.sign(last)
    if function is gamma:
        return POSITIVE if facts.knows(last > 0) else NONZERO
    if function in (gamma_cdf, beta_cdf):
        return facts.sign(last) & NULL | POSITIVE
    if function is zeta:
        return POSITIVE if facts.knows(last > 1) else ANY_SIGN
    if function is polygamma and (order := small_integer(arguments[0])) and facts.knows(last > 0):
        return POSITIVE if order % 2 else NEGATIVE
    if function is binomial:
        top = arguments[0]
        if facts.knows(top - last > -1) and facts.knows(last > -1) and facts.knows(top > -1):
            return POSITIVE
        return NONNEGATIVE if top.integer and last.integer and facts.knows(top >= 0) else ANY_SIGN
    if function is floor:
        return (
            POSITIVE
            if facts.knows(last >= 1)
            else _plus(facts.sign(last), NULL) | NULL * (facts.sign(last) != NEGATIVE)
        )
    if function in (maximum, minimum):
        turn = (lambda mask: mask) if function is maximum else flipped
        masks = [turn(facts.sign(argument)) for argument in arguments]
        least = max(mask & -mask for mask in masks)
        return turn(
            sum(
                bit
                for bit in (NEGATIVE, NULL, POSITIVE)
                if bit >= least and any(mask & bit for mask in masks)
            )
        )
    return ANY_SIGN


def _by_normal_form(term: Term, facts: Facts) -> int:
    if not term.leaves:
        try:
            found = sign_at(term)
        except TooLarge:
            raise
        except Stuck:
            found = ANY_SIGN
        if found in SETTLED:
            return found
    if type(term) is Sym or (term.plain and all(type(piece) is Sym for piece, _ in linear_parts(term)[1])):
        if not any(term.has(*leaves) for leaves in facts.digest.linked):
            return _between_integers(term)
    else:
        simple = facts.simplify(term)
        weight, factors = powers_of(simple)
        if simple != term and facts.simplify(simple) == simple:
            return facts.sign(simple)
        if type(term) is Mul and (len(factors) > 1 or weight != 1) and not facts.digest.linked:
            return ANY_SIGN
    if facts.nesting.is_exhausted():
        return ANY_SIGN
    with facts.nesting:
        found = certificates.sign(term, relevant_conditions(term, facts), facts)
        if found not in SETTLED and term.height:
            found &= _by_one_sum(term, facts)
    return found & _between_integers(term)


def _between_integers(term: Term) -> int:
    constant, pairs = linear_parts(term)
    if not all(piece.integer for piece, _ in pairs):
        return ANY_SIGN
    step = pairs[0][1]
    for _, weight in pairs:
        step = type(step)(step.p.gcd(weight.p), step.q.lcm(weight.q))
    return ANY_SIGN if (constant / step).q == 1 else NONZERO


def _by_one_sum(term: Term, facts: Facts) -> int:
    """Put a linear combination of sums over one range back under one sign, and look at a term of it."""
    sums = [
        part
        for part in term.walk()
        if isinstance(part, Binder) and is_finite_sum(part) and part.leaves <= term.leaves
    ]
    if not sums or not facts.knows(sums[0].high >= sums[0].low) or type(term) is not Add:
        return ANY_SIGN
    low, high = sums[0].low, sums[0].high
    index, _ = sums[0].opened()
    pieces = []
    for monomial, weight in facts.collect(term, lambda part: part in sums).items():
        if isinstance(monomial, Binder) and (monomial.kind, monomial.low, monomial.high) == (
            "sum",
            low,
            high,
        ):
            pieces.append(weight * monomial.at(index))
        elif type(monomial) is Num:
            pieces.append(scale(weight, monomial.value) / (high - low + 1))
        else:
            return ANY_SIGN
    whole = sum_over(index, add(*pieces), low, high)
    return _of_binder(whole, facts) if isinstance(whole, Binder) else NULL
