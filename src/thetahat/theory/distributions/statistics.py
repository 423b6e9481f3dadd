"""The law of a statistic."""

from __future__ import annotations

from functools import partial

from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.terms import ONE, Term, fresh
from thetahat.laws.affine import Affine
from thetahat.theory import order
from thetahat.theory.distributions.designs import law_given_design
from thetahat.theory.distributions.draws import (
    StandIns,
    has_only_variables,
    is_plainly_drawn,
    law_at,
    samples_in,
    standing_in,
    told_apart,
    variables,
)
from thetahat.theory.distributions.families import tabulated, tidy
from thetahat.theory.distributions.images import counting, finite_table, image, is_event
from thetahat.theory.distributions.merging import merged
from thetahat.theory.distributions.normal import law_of_linear_form
from thetahat.theory.distributions.sums import without_sums
from thetahat.theory.moments.types import Expect

MOST_OUTCOMES = 256


def law_of(term: Term, context: Context, recurse: Expect | None = None) -> Affine | None:
    """The statistic's law, if a rule finds it. With `recurse`, events about several draws get theirs too."""
    inner = context.averaging()

    def tidied() -> Affine | None:
        found = _law_of(term, inner, recurse)
        return found and tidy(found, inner)

    return attempt(inner, tidied)


def in_few_variables(term: Term, stand: StandIns, recurse: Expect | None) -> Term:
    """A term with the same law, in as few independent variables as the rules can reach."""
    term = without_sums(term, stand, partial(_law_of, recurse=recurse))
    while (simpler := merged(term, stand)) is not None:
        term = simpler
    return term


def _law_of(term: Term, context: Context, recurse: Expect | None) -> Affine | None:
    term = context.facts.prepared(term)
    if not term.random:
        return Affine.constant(term)
    if not all(is_plainly_drawn(term, array, context) for array in samples_in(term)):
        found = attempt(context, lambda: order.law_of(term, context))
        if found is not None:
            return found
    with standing_in(context) as stand:
        simple = in_few_variables(term, stand, recurse)
        if not simple.random:
            return Affine.constant(simple)
        if has_only_variables(simple, context) and len(entries := variables(simple)) == 1:
            x = fresh(integer=entries[0].integer)
            return image(law_at(entries[0], context), x, simple.subs({entries[0]: x}), context)
        rows = _joint_table(simple, context) if has_only_variables(simple, context) else None
        if rows is not None:
            return tabulated(rows, context)
        if recurse and is_event(simple, context):
            return counting(recurse(simple, context.averaging()), context)
    found = law_of_linear_form(term, context, recurse) if recurse else None
    return found or law_given_design(term, context, partial(law_of, recurse=recurse))


def _joint_table(term: Term, context: Context) -> list[tuple[Term, Term]] | None:
    """The values of a function of a few variables that take a few values, with their probabilities."""
    rows: list[tuple[Term, Term]] = [(term, ONE)]
    for entry in variables(*told_apart([term], context)):
        own = finite_table(law_at(entry, context), context, MOST_OUTCOMES // len(rows))
        if own is None or len(rows) * len(own) > MOST_OUTCOMES:
            return None
        rows = [(rest.subs({entry: value}), p * q) for rest, p in rows for value, q in own]
    return None if any(value.random for value, _ in rows) else rows
