"""The signs that a term may have: from its form, from recorded facts, or from a polynomial certificate."""

from __future__ import annotations

from typing import TYPE_CHECKING

from thetahat.algebra import certificates, linear
from thetahat.algebra.axioms import relevant_conditions
from thetahat.algebra.budget import spend
from thetahat.algebra.enclosures import sign_at
from thetahat.algebra.failures import OutOfSteps, Singular, Stuck
from thetahat.algebra.forms import SETTLED, by_form, of_binder
from thetahat.algebra.functions import log
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import choice, negate
from thetahat.algebra.null_sets import is_almost_never_zero
from thetahat.algebra.terms import (
    ANY_SIGN,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Add,
    Binder,
    Entry,
    Mul,
    Num,
    Ranked,
    Sym,
    Term,
    add,
    is_call,
    is_infinite,
    linear_parts,
    powers_of,
    scale,
    sum_over,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts


def evident(term: Term, facts: Facts) -> int:
    """From the recorded facts and the form alone."""
    spend(3)
    if facts.digest.values:
        try:
            fixed = facts.substituted(term)
        except Singular:
            return ANY_SIGN
        if fixed != term:
            return facts.evident(fixed)
    found = facts.digest.recorded(term)
    return found if found in SETTLED else found & by_form(term, facts, facts.evident)


def sign(term: Term, facts: Facts) -> int:
    try:
        fixed = facts.substituted(term)
        if fixed != term:
            return facts.sign(fixed)
        found = facts.known_signs[term] = facts.evident(term)
        found &= _in_full(term, facts)
        if found not in SETTLED:
            found &= _by_logarithms(term, facts)
        if found in (NONNEGATIVE, NONPOSITIVE) and term.random and type(term) is not Mul:
            facts.known_signs[term] = found
            found &= NONZERO if is_almost_never_zero(term, facts) else ANY_SIGN
    except Singular:
        return ANY_SIGN
    return found


def _in_full(term: Term, facts: Facts) -> int:
    if not term.leaves and (found := _of_constant(term)) in SETTLED:
        return found
    found = ANY_SIGN
    if linear.is_linear(term):
        found = _between_integers(term)
        if any(term.has(*leaves) for leaves in facts.digest.linked):
            found &= linear.sign(term, facts.digest.rows)
        if found in SETTLED or not facts.digest.curved:
            return found
    else:
        simple = facts.simplify(term)
        if simple != term and facts.simplify(simple) == simple:
            return facts.sign(simple)
    if type(term) is Binder:
        found = _along_range(term, facts)
    elif is_call(term, choice):
        holds, then, otherwise = term.children
        found = facts.plus(holds).sign(then) | facts.plus(negate(holds)).sign(otherwise)
    elif type(term) is not Add:
        found &= by_form(term, facts, facts.sign)
    if found in SETTLED or not _may_have_certificate(term, facts) or facts.nesting.is_exhausted():
        return found
    with facts.nesting:
        found &= certificates.sign(term, relevant_conditions(term, facts), facts)
        if found not in SETTLED and term.height:
            found &= _by_one_sum(term, facts)
    return found & _between_integers(term)


def _by_logarithms(term: Term, facts: Facts) -> int:
    """A exp(u) - B has the sign of u + log A - log B, for positive A and B, of which a fact may speak."""
    if type(term) is not Add or term.plain or not any(is_call(part, log) for part in facts.digest.mentioned):
        return ANY_SIGN
    parts = facts.collect(term, lambda part: not part.plain)
    if len(parts) != 2 or all(type(count) is Num for part in parts for _, count in powers_of(part)[1]):
        return ANY_SIGN
    first, second = (part * weight for part, weight in parts.items())
    for above, below in ((first, -second), (second, -first)):
        if facts.sign(above) == facts.sign(below) == POSITIVE:
            return facts.sign(log(above) - log(below))
    return ANY_SIGN


def _of_constant(term: Term) -> int:
    try:
        return sign_at(term)
    except OutOfSteps:
        raise
    except Stuck:
        return ANY_SIGN


def _along_range(binder: Binder, facts: Facts) -> int:
    if binder.kind == "integral" and not facts.knows(binder.low <= binder.high):
        return ANY_SIGN
    if _is_unbounded(binder, facts):
        return ANY_SIGN
    index, body = binder.opened()
    return of_binder(binder, facts.over(index, binder.low, binder.high).sign(body), facts.sign)


def _may_have_certificate(term: Term, facts: Facts) -> bool:
    """A quick way to spare the search. A wrong no costs only a proof."""
    mentioned = facts.digest.mentioned
    if type(term) is Mul:
        return sum(any(part in mentioned for part in base.walk()) for base, _ in term.factors) > 1
    if type(term) is not Add:
        return (
            term in mentioned
            or not isinstance(term, Sym | Entry | Binder)
            or (term.random and type(term) is not Binder)
        )
    if any(type(part) is Ranked for part in term.walk()) or (not term.plain and not term.arrays):
        return True
    # A term that is linear in something that can be anything has no one sign.
    factors = [pair for piece, _ in term.terms for pair in powers_of(piece)[1]]
    return not any(
        base not in mentioned
        and _is_unbounded(base, facts)
        and all(
            (other == base and power == 1)
            or not other.has(*base.arrays or base.leaves)
            or (other.plain and not base.plain)
            for other, power in factors
        )
        and not any(power.has(*base.leaves) for _, power in factors)
        for base, count in factors
        if count == 1
    )


def _is_unbounded(term: Term, facts: Facts) -> bool:
    """Whether it is a symbol, an entry or a sum of entries with no bound of its own."""
    if type(term) is Sym:
        return not any((term, lower) in facts.digest.bounds for lower in (True, False))
    entry = term.body if isinstance(term, Binder) and is_finite_sum(term) else term
    known = facts.arrays.get(entry.array) if type(entry) is Entry else None
    return known is not None and is_infinite(known.low) and is_infinite(known.high) and not facts.universals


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
    return _along_range(whole, facts) if isinstance(whole, Binder) else NULL
