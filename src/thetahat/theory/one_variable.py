"""Expectations and probabilities for one variable of a known law."""

from thetahat.algebra.calculus import integrate, summate
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, Sym, Term, add, fresh
from thetahat.laws.family import Family
from thetahat.laws.written import Finite

MOST_ORDER = 200
MOMENTS = theorem(
    "moments_of_law",
    "the moments of the law",
    "A polynomial of degree d in one variable has a mean exactly if the moment of order d is finite, and it is taken term by term.",
)


def mean_under(law: Family, x: Sym, body: Term, context: Context) -> Term:
    """E[body] where x follows the law. What it tells `context.need` is necessary as well as sufficient."""
    if not body.has(x):
        return body
    if isinstance(law, Finite):
        return add(*(chance * body.subs({x: value}) for value, chance in law.table))
    coefficients = context.facts.coefficients(body, x)
    if coefficients is not None and len(coefficients) <= MOST_ORDER:
        try:
            moments = [law.moment(order, context) for order in range(len(coefficients) - 1, 0, -1)]
        except Missing:
            context.require(ne(coefficients[-1], 0), "the term of highest degree may vanish")
            raise
        if not any(moment is None for moment in moments):
            context.cite(MOMENTS)
            return add(*(a * b for a, b in zip(coefficients, [ONE, *reversed(moments)], strict=True)))
    density = law.density(x)
    if density is None:
        raise Stuck("only the moments of this law are known")
    return (summate if law.discrete else integrate)(body * density, x, *law.support(), context)


def moment_of(law: Family, order: int, context: Context) -> Term:
    x = fresh(integer=law.discrete)
    return mean_under(law, x, x**order, context)


def cdf_of(law: Family, x: Term, context: Context) -> Term:
    """P(X <= x) at a point of the support, which for a law on the integers is an integer."""
    found = law.cdf(x)
    if found is not None:
        return found
    t = fresh("t", integer=law.discrete)
    density = law.density(t)
    if density is None:
        raise Stuck("only the moments of this law are known")
    return (summate if law.discrete else integrate)(density, t, law.support()[0], x, context)


def quantile_of(law: Family, level: Term, context: Context) -> Term:
    """The one point at which a continuous law's distribution function is `level`, for 0 < level < 1."""
    found = law.quantile(level)
    if found is None:
        raise Stuck("no closed form for the quantiles of this law")
    return found
