"""When a statistic is sure to have a mean, so that it may be averaged in stages."""

from __future__ import annotations

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.functions import absolute, maximum, minimum
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import choice, indicator
from thetahat.algebra.terms import (
    NONZERO,
    Add,
    App,
    Binder,
    Member,
    Mul,
    Term,
    is_call,
    is_infinite,
    small_integer,
)
from thetahat.laws.family import Family
from thetahat.laws.model import model_of
from thetahat.theory.one_variable import moment_of
from thetahat.theory.order.ranks import samples_in
from thetahat.theory.pieces import without_lines


def degree_of(term: Term, tables: bool = False) -> int | None:
    """That of a polynomial in the sizes of the draws which bounds the term."""
    if not term.random or is_call(term, indicator):
        return 0
    if isinstance(term, Member):
        # A table's entry at a random place is bounded if there are finitely many places.
        return 1 if term.array.random else 0 if tables else None
    if type(term) is Mul:
        total = 0
        for base, exponent in term.factors:
            if base.random or exponent.random:
                own, count = degree_of(base, tables), small_integer(exponent)
                if own is None or count is None or count < 0:
                    return None
                total += own * count
        return total
    if isinstance(term, Binder):
        fixed = is_finite_sum(term) and not (term.low.random or term.high.random)
        return degree_of(term.body, tables) if fixed else None
    if type(term) is Add or (type(term) is App and term.function in (absolute, maximum, minimum, choice)):
        degrees = [degree_of(part, tables) for part in term.children[is_call(term, choice) :]]
        return None if None in degrees else max(each or 0 for each in degrees)
    return None


def require_moment(law: Family, order: int, context: Context) -> None:
    if order and any(map(is_infinite, law.support())):
        with sufficient("a moment of one draw"), without_lines(context):
            moment_of(law, order, context)


def is_dominated(term: Term, context: Context) -> bool:
    """Whether moments of single draws bound the term. Stuck where these are infinite."""
    degree = degree_of(term)
    models = [model_of(array, context) for array in samples_in(term)]
    if degree is None or (degree and any(model.indices for model in models)):
        return False
    for model in models:
        require_moment(model.law, degree, context)
    return True


def keeps_sign(term: Term, context: Context) -> bool:
    """Then its mean can be taken in stages, whether that is finite or not."""
    return context.facts.sign(term) & NONZERO != NONZERO
