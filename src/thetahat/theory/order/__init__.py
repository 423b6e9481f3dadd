"""Trusted: see the modules."""

from thetahat.algebra.context import Context
from thetahat.algebra.terms import Term
from thetahat.theory.moments.types import Expect


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    return None
