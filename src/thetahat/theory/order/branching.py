"""Computing with some order statistics held fixed, where the answer may take several forms."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import choice, ne, negate
from thetahat.algebra.terms import NONZERO, TRUE, Sign, Sym, Term, is_call, powers_of
from thetahat.theory.pieces import Compute, in_pieces, resolved, without_lines


def piecewise(symbols: list[Sym], known: list[Term], compute: Compute, context: Context) -> Term:
    """The value for all `symbols` that meet `known`, but for a null set of those that are real.

    A case that turns on them becomes a choice in the value. `Missing` means that it exists for none.
    """

    def averaged(fixed: Context) -> Term:
        inner = Context(fixed.facts, fixed.run, fixed, random=True)
        value = inner.simplify(compute(inner))
        for x in () if value.height else symbols:
            value = resolved(value, x, fixed.case)
        return fixed.simplify(value)

    def mostly(condition: Term, facts: Facts) -> bool:
        if type(condition) is not Sign or condition.signs != NONZERO:
            return False
        polynomials = (facts.coefficients(condition.term, x) for x in symbols if not x.integer)
        return any(parts and len(parts) > 1 and facts.knows(ne(parts[-1], 0)) for parts in polynomials)

    def missing(where: Term, error: Missing) -> None:
        raise error if where is TRUE else Stuck(f"for some values of the order statistics, {error}")

    facts = context.facts.plus(*known)
    with without_lines(context):
        return _joined(in_pieces(averaged, symbols, facts, context, mostly, missing), facts)


def _joined(value: Term, facts: Facts) -> Term:
    """Without the choices in which one formula serves both sides, as at the edge of a population."""
    if not is_call(value, choice):
        return value
    holds, fails = value.children[0], negate(value.children[0])
    then, otherwise = (
        _joined(value.children[1], facts.plus(holds)),
        _joined(value.children[2], facts.plus(fails)),
    )
    for own, other, where in ((then, otherwise, fails), (otherwise, then, holds)):
        if _exists_throughout(own, holds, facts) and facts.plus(where).is_zero(own - other):
            return own
    return choice(holds, then, otherwise)


def _exists_throughout(value: Term, condition: Term, facts: Facts) -> bool:
    parts = facts.collect(value, lambda part: part.has(*condition.leaves))
    factors = [pair for part in parts for pair in powers_of(part)[1]]
    return all(is_total(base) and is_total(k) and k.integer and facts.knows(k >= 0) for base, k in factors)
