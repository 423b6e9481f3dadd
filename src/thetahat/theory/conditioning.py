"""Conditional expectations."""

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Term


def mean_given(term: Term, given: list[Term], context: Context) -> Term:
    """`given` holds statistics and events. The context is from `expectation.averaging`."""
    raise Stuck("no rule for this conditional expectation")
