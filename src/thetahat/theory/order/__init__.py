"""Trusted: order statistics, draws without replacement, and enumeration. None means that no rule applies."""

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Ranked, Term
from thetahat.laws.affine import Affine
from thetahat.laws.model import model_of
from thetahat.theory.moments.types import Expect
from thetahat.theory.order import spacings
from thetahat.theory.order.ranks import by_parity, samples_in


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    arrays = samples_in(term)
    if len(arrays) != 1 or not any(type(part) is Ranked for part in term.walk()):
        return None
    gaps = spacings.gaps_of(model_of(arrays[0], context), context)
    found = None if gaps is None else spacings.mean_of_polynomial(term, gaps, context)
    if gaps is None or found is None:
        return None
    context.cite(gaps.rule)
    return by_parity(found, context)


def law_of(term: Term, context: Context) -> Affine | None:
    return None


def density(term: Term, point: Term, context: Context) -> Term | None:
    return None


def mean_given(term: Term, given: list[Term], context: Context, recurse: Expect) -> Term | None:
    return None
