"""Inequalities that a classical bound settles, where the exact value would only hide them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from sympy import Basic

from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import negate
from thetahat.algebra.prover import open_case
from thetahat.algebra.terms import (
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Term,
    flipped,
    has_sign,
)
from thetahat.syntax import queries
from thetahat.theory.bounds import ceilings, certain_mean
from thetahat.theory.expectation import averaging
from thetahat.theory.moments.convexity import curves, jensen
from thetahat.theory.moments.types import Bound
from thetahat.theory.reader import Reader


def follows_from_bound(left: Basic, right: Basic, signs: int, read: Reader, context: Context) -> bool:
    """Whether both sides exist in this case, and a bound on one of them gives left - right these signs."""
    if signs & NONZERO not in (POSITIVE, NEGATIVE):
        return False
    sides = (left, right, signs), (right, left, flipped(signs))
    return bool(attempt(context, *(partial(_by_bound_on, *side, read, context) for side in sides)))


def _by_bound_on(side: Basic, other: Basic, signs: int, read: Reader, context: Context) -> bool | None:
    node = queries.unnamed(side)
    if not isinstance(node, queries.P | queries.E) or node.given or node.carried.changes():
        return None
    with sufficient("a side"):
        inner = averaging(context)
        term = read(node.event if isinstance(node, queries.P) else node.statistic, inner)
        if is_total(term):
            return None
        value = read(other, context)
        if value.random:
            return None
        if isinstance(node, queries.P):
            bounds = _on_chance(term, value, signs, inner)
        else:
            mean_of = partial(certain_mean, context=inner)
            bounds = (jensen(curve, mean_of, inner) for curve in curves(term, mean_of, inner))
        for bound, gap in bounds:
            if gap & NONZERO & ~signs:
                continue
            goal = has_sign(bound - value, signs if gap & NULL else signs | NULL)
            if open_case(goal, context.facts, quick=True) is None:
                if isinstance(node, queries.E):
                    read(side, context)  # it must exist
                return True
    return None


def _on_chance(event: Term, value: Term, signs: int, context: Context) -> Iterator[Bound]:
    choices = [symbol for symbol in value.symbols if not event.has(symbol)][:3]
    if signs & NEGATIVE:
        return ((each, NONPOSITIVE) for each in ceilings(event, choices, context))
    return ((1 - each, NONNEGATIVE) for each in ceilings(negate(event), choices, context))
