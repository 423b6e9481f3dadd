"""Draws without replacement, given how many of them fall in a part of the population."""

from __future__ import annotations

from thetahat.algebra.calculus import summate
from thetahat.algebra.context import Context
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import Term, add, fresh, is_call
from thetahat.laws.model import model_of
from thetahat.theory.distributions.blocks import function_summed
from thetahat.theory.distributions.draws import samples_in
from thetahat.theory.moments.draws import only_draw

STRATA = theorem(
    "strata_given_count",
    "given the count, each part of the population is sampled at random",
    """Given that c of n draws without replacement fall in a set of units, they are a simple random sample
    from it, and the other n − c are one from its complement.""",
)


def given_count(term: Term, fixed: list[tuple[Term, Term]], context: Context) -> Term | None:
    """For a linear combination of functions of single draws, and of their sums over the sample."""
    (statistic, count), *others = fixed
    arrays, unit = samples_in(term, statistic), fresh("j", integer=True)
    if others or len(arrays) != 1 or (model := model_of(arrays[0], context)).replace:
        return None
    inside = function_summed(statistic, model.array, unit, context)
    if inside is None or not is_call(inside, indicator):
        return None
    low, high = model.law.support()
    strata = []
    for flag, drawn in ((inside, count), (1 - inside, model.size - count)):
        size = context.simplify(summate(flag, unit, low, high, context))
        if context.case(size > 0):
            strata.append((flag, drawn / size))
    total = []
    for monomial, weight in context.facts.collect(term, lambda part: part.random).items():
        draw = only_draw(monomial)
        body = (
            function_summed(monomial, model.array, unit, context)
            if draw is None
            else monomial.subs({draw: unit}) / model.size
        )
        if not monomial.random:
            total.append(weight * monomial)
        elif body is None:
            return None
        else:
            total += [
                weight * share * summate(body * flag, unit, low, high, context) for flag, share in strata
            ]
    context.cite(STRATA)
    return add(*total)
