"""Integrating or summing out one variable at a time."""

from __future__ import annotations

from functools import partial

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing
from thetahat.algebra.functions import absolute, atan, cos, erf, maximum, minimum, sin
from thetahat.algebra.logic import choice, indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    Add,
    App,
    Binder,
    Entry,
    Member,
    Mul,
    Num,
    Term,
    add,
    fresh,
    mul,
    power,
    summands,
)
from thetahat.theory import shown
from thetahat.theory.distributions.draws import law_at, random_parts, samples_in, told_apart
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.distributions.images import finite_table
from thetahat.theory.distributions.merging import free_variables
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import mean_under
from thetahat.theory.order.enumeration import has_finitely_many_values
from thetahat.theory.pieces import without_lines

MOST_VARIABLES = 6
FEW_VALUES = 12
FUBINI = theorem(
    "iterated_mean",
    "averaging over one variable at a time",
    """For independent X and Y, E[g(X, Y)] is the mean over Y of the mean over X with Y fixed, if g keeps
    one sign (Tonelli; then each side is finite if the other is) or if E|g(X, Y)| is finite (Fubini).""",
)
TOTAL_PROBABILITY = theorem(
    "mean_by_cases",
    "conditioning on each value",
    """If X takes finitely many values and is independent of Y, E[g(X, Y)] is the sum of P(X = x) E[g(x,
    Y)], and exists exactly if each of those with P(X = x) > 0 does.""",
)


def integrate_out(term: Term, context: Context, recurse: Expect) -> Term | None:
    found = _given_count(term, context, recurse)
    if found is not None:
        return found
    (term,) = told_apart([term], context)
    free = [
        entry
        for entry in free_variables(term, context)
        if not isinstance(law_at(entry, context), laws.AnyLaw)
    ]
    if not free or not 1 < len(random_parts(term)) <= MOST_VARIABLES:
        return None
    for entry in free:
        rows = finite_table(law_at(entry, context), context, FEW_VALUES)
        if rows is not None:
            context.cite(TOTAL_PROBABILITY)
            return add(
                *(p * recurse(term.subs({entry: value}), context) for value, p in rows if context.case(p > 0))
            )
    if not (context.knows(term >= 0) or context.knows(term <= 0)):
        _need_integrable(term, context, recurse)
    free.sort(key=lambda entry: _awkwardness(entry, term, context))
    return context.first(*(partial(_inner_first, term, entry, context, recurse) for entry in free[:2]))


def _given_count(term: Term, context: Context, recurse: Expect) -> Term | None:
    """Where a bounded count says how many draws are added, or which is taken."""
    places = [end for part in term.walk() if isinstance(part, Binder) for end in (part.low, part.high)]
    places += [
        index
        for part in term.walk()
        if isinstance(part, Member) and part.array.random
        for index in part.indices
    ]
    for count in random_parts(*places):
        held = held_symbols([count])
        rest = term.subs(held)
        if count.integer and has_finitely_many_values(count, context) and not rest.has(*samples_in(count)):
            inner = holding(partial(recurse, rest), held, context)
            context.cite(TOTAL_PROBABILITY)
            return recurse(inner, context)
    return None


def _awkwardness(entry: Entry, term: Term, context: Context) -> tuple[bool, bool, int]:
    """Continuous variables with elementary distribution functions go first."""
    law = law_at(entry, context)
    elementary = not law.discrete and not isinstance(law, laws.Normal) and law.quantile(fresh()) is not None
    return law.discrete, not elementary, sum(entry in part.children for part in term.walk())


def _inner_first(term: Term, entry: Entry, context: Context, recurse: Expect) -> Term:
    held = held_symbols(part for part in random_parts(term) if part != entry)
    x = fresh(integer=entry.integer)
    body, law = term.subs({entry: x, **held}), law_at(entry, context)
    inner = holding(lambda fixed: fixed.simplify(mean_under(law, x, body, fixed)), held, context)
    context.cite(FUBINI, shown.E(term), shown.E(inner) if inner.random else inner)
    return recurse(inner, context)


def _need_integrable(term: Term, context: Context, recurse: Expect) -> None:
    size, bound = absolute(term), _envelope(term, context)

    def is_dominated() -> bool | None:
        try:
            return None if bound == size else recurse(bound, context) is not None
        except Missing:
            return None

    free = free_variables(term, context)
    with without_lines(context):
        context.first(
            is_dominated, *(partial(_inner_first, size, entry, context, recurse) for entry in free[:2])
        )


def _envelope(term: Term, context: Context) -> Term:
    """A simpler term whose mean is finite only if this one's is."""
    if not term.random:
        return ONE
    if type(term) is Add:
        return add(*(_envelope(part, context) for part in summands(term)))
    if type(term) is Mul:
        return mul(
            *(
                power(_envelope(base, context), count)
                if type(count) is Num and count.value > 0
                else absolute(power(base, count))
                for base, count in term.factors
                if base.random or count.random
            )
        )
    if type(term) is App:
        if term.function in (indicator, erf, atan, sin, cos):
            return ONE
        if term.function in (absolute, maximum, minimum):
            return add(*(_envelope(part, context) for part in term.arguments))
        if term.function is choice:
            holds, then, otherwise = term.arguments
            return choice(holds, absolute(then), absolute(otherwise))
    return absolute(term)
