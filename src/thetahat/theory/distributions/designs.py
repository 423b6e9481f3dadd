"""Statistics whose sums mix two samples: one is held fixed, as a regression's design is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from thetahat.algebra.budget import capped, next_name
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ZERO, Array, Binder, Term, is_infinite, powers_of, small_integer, sqrt
from thetahat.laws.affine import Affine
from thetahat.laws.model import model_of
from thetahat.theory.distributions.draws import random_parts, renamed, samples_in
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.distributions.sums import LawOf
from thetahat.theory.moments.types import Expect
from thetahat.theory.order.growth import keeps_sign
from thetahat.theory.pieces import without_lines

MOST_STEPS = 80_000  # for showing that the mean exists
GIVEN_SAMPLE = theorem(
    "mean_in_stages_given_sample",
    "conditioning on one sample",
    """If X is independent of Y, the mean of g(X, Y) is that of its mean with X held fixed, provided that g
    keeps one sign or that the root of its mean square given X has a mean. If its law with X held fixed is
    almost always one law, it has that law.""",
)


def _design(term: Term, context: Context) -> Array | None:
    """The sample to hold fixed: a single variable, or the one that the statistic is least a polynomial in."""
    mixed = [part for part in random_parts(term) if isinstance(part, Binder) and len(samples_in(part)) > 1]
    if not mixed or any(end.random or is_infinite(end) for part in mixed for end in (part.low, part.high)):
        return None
    arrays = samples_in(*mixed)
    odd = [
        base
        for part in term.walk()
        for base, count in powers_of(part)[1]
        if base.random and (small_integer(count) or 0) < 1
    ]
    return min(arrays, key=lambda each: (len(model_of(each, context).shape), -sum(b.has(each) for b in odd)))


def _given(term: Term, array: Array, compute: Callable[[Term, Context], Term], context: Context) -> Term:
    if not model_of(array, context).shape:
        held = held_symbols([array[()]])
        return holding(partial(compute, term.subs(held)), held, context)
    fixed = replace(array, name=f"{array.name}#{next_name()}", random=False)
    return holding(partial(compute, renamed(term, array, fixed)), {}, context, {array: fixed})


def mean_given_design(term: Term, context: Context, recurse: Expect) -> Term | None:
    def mean(statistic: Term, fixed: Context) -> Term:
        inner = Context(fixed.facts, fixed.run, fixed, random=True)
        return inner.simplify(recurse(statistic, inner))

    array = _design(term, context)
    if array is None:
        return None
    if not keeps_sign(term, context):
        with sufficient("the statistic's size"), without_lines(context), capped(MOST_STEPS):
            square = _given(term**2, array, mean, context)
            context.first(*(partial(recurse, size, context) for size in (sqrt(square), square)))
    given = _given(term, array, mean, context)
    context.cite(GIVEN_SAMPLE)
    return recurse(given, context)


def law_given_design(term: Term, context: Context, law_of: LawOf) -> Affine | None:
    """The law, if it is the same whatever one sample is."""
    array = _design(term, context)
    if array is None:
        return None
    found: list[Affine | None] = []

    def note_law(statistic: Term, fixed: Context) -> Term:
        law = law_of(statistic, Context(fixed.facts, fixed.run, fixed, random=True))
        moves = law and any(part.has(*fixed.local) for part in (law.shift, law.scale, *law.law.terms()))
        found.append(None if moves else law)
        return ZERO

    _given(term, array, note_law, context)
    context.cite(GIVEN_SAMPLE)
    return found[0] if len(found) == 1 else None
