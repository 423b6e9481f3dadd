"""Means of polynomials in sums over independent draws, for any law."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.terms import Binder, Term, powers_of, small_integer
from thetahat.laws.model import model_of
from thetahat.theory.moments import partitions, power_sums, products
from thetahat.theory.moments.draws import Draws
from thetahat.theory.moments.linearity import LINEARITY
from thetahat.theory.moments.solutions import tell_polynomial
from thetahat.theory.moments.types import Expect


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    if not all(model_of(array, context).replace for array in term.arrays if array.random):
        return None
    found = products.expect(term, context, recurse)
    if found is not None:
        return found
    if _divides_by_sum(term):
        return None
    draws = Draws(term, context, recurse)
    try:
        with context.quietly():
            found = power_sums.expect(term, draws)
            found = partitions.expect(term, draws) if found is None else found
    except Missing as error:
        if draws.is_decisive():
            raise
        raise Stuck(f"a part of the statistic has no mean: {error}") from None
    if found is not None:
        context.retell(LINEARITY, lambda later: tell_polynomial(term, later, recurse))
    return found


def _divides_by_sum(term: Term) -> bool:
    """Or takes a root of one. Then it is plainly no polynomial, without being expanded."""
    return any(
        isinstance(base, Binder) and base.random and not count.leaves and (small_integer(count) or 0) < 1
        for base, count in powers_of(term)[1]
    )
