"""The limit of a probability, from the limit law of the statistics in its event."""

from __future__ import annotations

from thetahat.algebra.asymptotics.series import TooCoarse
from thetahat.algebra.context import sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of, any_of, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ZERO, Sign, Term, Truth, has_sign, is_call
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.limits.statistics import StatisticExpansion
from thetahat.theory.optimality.lines import quietly

PORTMANTEAU = theorem(
    "probability_tends_to_that_of_limit_law",
    "the limit law of the statistic, by Slutsky's theorem",
    """Let some statistics tend jointly in law to variables that are almost never 0. The probability of an
    event that says only what signs they have tends to that of the same event for those variables.""",
)


def limit_chance(event: Term, at: StatisticExpansion) -> Term:
    leads: list[Term] = []

    def in_the_end(condition: Term) -> Term:
        if isinstance(condition, Sign):
            leads.append(_leading(condition.term, at))
            return has_sign(leads[-1], condition.signs)
        if isinstance(condition, Truth) or is_call(condition, all_of) or is_call(condition, any_of):
            return condition.map(in_the_end)
        raise Stuck("no rule gives the limit of the chance that {}", condition)

    final = in_the_end(event)
    if any(lead.random for lead in leads):
        raise Stuck("no rule gives the limit of the chance that {}", event)
    context = averaging(at.context)
    names = list(dict.fromkeys(name for lead in leads for name in lead.symbols if name in at.noise))
    variables = at.noise.in_the_limit(names, context)
    with sufficient("the limit law"), quietly(context):
        for lead in (lead for lead in leads if lead.has(*names)):
            context.require(ne(lead.subs(variables), 0), "the limit law may have an atom on the event's edge")
        return context.simplify(expect(indicator(final.subs(variables)), context))


def _leading(term: Term, at: StatisticExpansion) -> Term:
    """The coefficient that gives the term its sign for large n, unless it is noise that comes out 0."""
    series = at(at.inner.simplify(term))
    for _, coefficient in series.terms:
        coefficient = at.context.simplify(coefficient)
        if at.do.is_noisy(coefficient) or at.context.case(ne(coefficient, 0)):
            return coefficient
    if series.error is not None:
        raise TooCoarse("the leading terms of an expansion cancel")
    return ZERO
