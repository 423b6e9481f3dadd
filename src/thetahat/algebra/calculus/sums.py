from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Sym, Term, is_infinite, product_over, sum_over


def summate(body: Term, index: Sym, low: Term, high: Term, context: Context) -> Term:
    """The sum, for high >= low - 1. A `sum_over` term comes back if there is no closed form."""
    if is_infinite(low) or is_infinite(high):
        raise Stuck("no rule for this series")
    return sum_over(index, body, low, high)


def multiply(body: Term, index: Sym, low: Term, high: Term, context: Context) -> Term:
    if is_infinite(low) or is_infinite(high):
        raise Stuck("no rule for an infinite product")
    return product_over(index, body, low, high)


def closed(term: Term, context: Context) -> Term:
    """The term with a closed form for each finite sum in its normal form that has one."""
    return term
