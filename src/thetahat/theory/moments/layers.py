"""A sum or an integral of probabilities as a mean, as in the tail-sum formula."""

from __future__ import annotations

import sympy

from thetahat.algebra.calculus import integrate, summate
from thetahat.algebra.context import Context
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import Term, fresh, is_infinite
from thetahat.syntax import queries
from thetahat.syntax.samples import Statistic
from thetahat.theory.distributions.draws import random_parts
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.reader import Reader

TONELLI = theorem(
    "total_of_chances_is_mean",
    "exchanging the sum or integral with the mean",
    """For weights w ≥ 0, the sum or integral of w(t) P(A(t)) is the mean of that of w(t) 1(A(t)), and each is
    finite if the other is.""",
)


def _event_of(factor: sympy.Expr) -> sympy.Basic | None:
    """The event, if the factor is a chance, a distribution function or the complement of one."""
    complement = isinstance(factor, sympy.Add)
    query = 1 - factor if complement else factor
    if isinstance(query, queries.P) and not (query.given or query.carried.changes()):
        event = query.event
    elif isinstance(query, queries.CDF) and not query.carried.changes() and not query.point.has(Statistic):
        event = sympy.Le(query.statistic, query.point, evaluate=False)
    else:
        return None
    return sympy.Not(event, evaluate=False) if complement else event


def _chance_in(node: sympy.Sum) -> sympy.Expr | None:
    chances = [each for each in sympy.Mul.make_args(node.function) if _event_of(each) is not None]
    return chances[0] if len(chances) == 1 else None


def is_total_of_chances(node: sympy.Sum) -> bool:
    ranged = len(node.limits) == 1 and len(node.limits[0]) == 3
    return (
        ranged
        and not isinstance(node, sympy.Product)
        and node.function.has(queries.P, queries.CDF)
        and _chance_in(node) is not None
    )


def as_mean(node: sympy.Sum, read: Reader, context: Context) -> Term | None:
    chance, (variable, *ends) = _chance_in(node), node.limits[0]
    x = fresh(variable.name, integer=isinstance(node, sympy.Sum))
    low, high = (read.limit(end, context) for end in ends)
    whole = all(is_infinite(end) or context.facts.is_integer(end) for end in (low, high))
    if (
        chance is None
        or (x.integer and not whole)
        or not context.knows(low <= high if x.integer else low < high)
    ):
        return None
    inner, along, at = averaging(context), context.over(x, low, high), read.binding({variable: x})
    weight = at(
        sympy.Mul(*(each for each in sympy.Mul.make_args(node.function) if each is not chance)), along
    )
    event = at(_event_of(chance), averaging(along))
    held = held_symbols(random_parts(event))
    if (
        any(each.random for each in (weight, low, high))
        or any(each.has(x) for each in held)
        or not along.knows(weight >= 0)
    ):
        return None
    body, total = weight * indicator(event.subs(held)), summate if x.integer else integrate
    inside = holding(lambda fixed: fixed.simplify(total(body, x, low, high, fixed)), held, inner)
    context.cite(TONELLI)
    return inner.simplify(expect(inside, inner))
