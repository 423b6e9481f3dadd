"""Trusted: conditional expectations, given events, statistics and samples."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

from thetahat.algebra.budget import next_name
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import all_of, choice, conjuncts, eq, indicator, is_condition
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NULL,
    ONE,
    ZERO,
    Binder,
    Entry,
    Ranked,
    Sign,
    Sym,
    Term,
    is_call,
    is_infinite,
    powers_of,
    small_integer,
)
from thetahat.laws import Finite, Mass
from thetahat.laws.model import model_of
from thetahat.theory import order, shown
from thetahat.theory.conditioning.fixing import core_of, mean_at
from thetahat.theory.distributions import law_of
from thetahat.theory.distributions.densities import is_discrete
from thetahat.theory.distributions.draws import random_parts, renamed, samples_in, variables
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.expectation import expect
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.order.enumeration import has_finitely_many_values
from thetahat.theory.order.growth import is_dominated, keeps_sign
from thetahat.theory.order.ranks import by_parity, is_greatest, is_least
from thetahat.theory.pieces import without_lines

ON_EVENT = theorem(
    "mean_given_event",
    "the definition of a conditional expectation",
    "E[T | A] is E[T 1(A)] / P(A). It exists exactly if P(A) > 0 and T has a mean on A.",
)
TOWER = theorem(
    "mean_of_conditional_mean",
    "the law of total expectation",
    """If T has a mean, it is the mean of E[T | S]. If T keeps one sign, it has a mean exactly if E[T | S]
    has.""",
)


def mean_given(term: Term, given: list[Term], context: Context) -> Term:
    """`given` holds statistics, events, and samples as `Reader.statistics` gives them.

    The context is from `expectation.averaging`. The result is a function of the statistics and samples.
    """
    statistics = [each for each in given if each.random and not is_condition(each)]
    event = all_of(*filter(is_condition, given))
    if not conjuncts(event):
        return _given_statistics(term, statistics, context)
    with without_lines(context):
        chance = context.simplify(_given_statistics(indicator(event), statistics, context))
    equations = [part for part in conjuncts(event) if isinstance(part, Sign) and part.signs == NULL]
    if chance == ZERO and not all(is_discrete(part.term, context) for part in equations):
        raise Stuck(
            "a continuous statistic takes each value with probability 0, so that is no event:  "
            "condition on the statistic itself, as in given=T"
        )
    if not (statistics or context.knows(chance > 0)) and _holds_at_an_end(event, context):
        context.learn(chance > 0)
    (context.require if chance.random else context.need)(
        chance > 0, "the event conditioned on has probability 0"
    )
    if not statistics:
        context.cite(ON_EVENT, shown.P(event), chance, reason="the probability of the condition")

    def as_values() -> Term | None:
        if statistics or len(equations) != len(conjuncts(event)) or not event.random:
            return None
        return mean_at(term, [(part.term, ZERO) for part in equations], context, by_definition=False)

    def as_ratio() -> Term:
        on_event = term * indicator(event) if is_total(term) else choice(event, term, ZERO)
        with without_lines(context):
            part = context.simplify(_given_statistics(on_event, statistics, context))
        if not statistics:
            context.cite(ON_EVENT, shown.E(on_event), part, reason="the mean over the condition")
        context.cite(ON_EVENT)
        return part / chance

    def through_total() -> Term | None:
        """The tower law, where the event is about one sum and the statistic about its terms."""
        parts = random_parts(event)
        if (
            statistics
            or len(parts) != 1
            or not isinstance(parts[0], Binder)
            or not term.has(*samples_in(event))
        ):
            return None
        if random_parts(term) == parts:
            return None
        if not (has_finitely_many_values(term, context) or context.knows(term >= 0)):
            with sufficient("the tower law needs a mean"), without_lines(context):
                expect(term, context)
        held = held_symbols(parts)

        values: list[Term] = []

        def inside(inner: Context) -> Term:
            if not inner.case(event.subs(held)):
                return ZERO
            values.append(inner.simplify(mean_at(term, list(held.items()), inner)))
            return values[-1]

        context.cite(ON_EVENT)
        given_total = holding(inside, held, context)
        if len(set(values)) == 1 and not (value := context.facts.deep.simplify(values[0])).has(
            *held.values()
        ):
            return value
        return expect(given_total, context) / chance

    return context.first(as_values, through_total, as_ratio)


def _holds_at_an_end(event: Term, context: Context) -> bool:
    """Of the support of a count with a named law, where there is mass. That shows what a formula may hide."""
    parts = random_parts(event)
    with without_lines(context):
        found = law_of(parts[0], context) if len(parts) == 1 and parts[0].integer else None
    if found is None or not found.law.discrete or isinstance(found.law, Finite | Mass):
        return False
    ends = [found.at(end) for end in found.law.support() if not is_infinite(end)]
    return any(context.proves(event.subs({parts[0]: end})) for end in ends)


def mean_in_stages(term: Term, context: Context) -> Term | None:
    """Given first a draw that the terms of a sum share, or a count that the statistic divides by or tests."""
    term = term.subs(_by_counting(term, context))
    inside = [
        base for part in term.walk() for base, count in powers_of(part)[1] if (small_integer(count) or 0) < 0
    ]
    inside += [part.term for part in term.walk() if isinstance(part, Sign)]
    totals = [
        each for each in inside if each.random and each.leaves <= term.leaves and is_discrete(each, context)
    ]
    totals = [each for each in totals if each.height or len(random_parts(each)) > 1]
    sums = [part for part in random_parts(term) if isinstance(part, Binder)]
    pivots: list[Term] = [
        draw for each in sums for draw in draws_in(each) if type(draw) is Entry and draw.leaves <= each.leaves
    ]
    totals = pivots or ([] if is_call(term, indicator) else totals)
    if not totals or not (keeps_sign(term, context) or is_dominated(term, context)):
        return None
    with without_lines(context):
        given = _given_statistics(term, totals[:1], context)
        found = expect(given, context)
    context.cite(TOWER)
    return found


def _by_counting(term: Term, context: Context) -> dict[Term, Term]:
    """A draw is the least exactly if none is below it, whatever their laws. Likewise for the greatest."""
    found = {}
    parts = random_parts(term)
    for draw, extreme in product(variables(term), (part for part in parts if isinstance(part, Ranked))):
        model = model_of(draw.array, context)
        way = 1 if is_least(extreme.rank, context) else -1 if is_greatest(extreme.rank, model, context) else 0
        if way and extreme.array == draw.array:
            other = model.any_entry()
            beyond = model.sum(other, indicator(way * (draw - other) > 0))
            found[eq(draw, extreme)] = eq(beyond, 0)
    return found


def _by_parity(term: Term, context: Context) -> Term:
    """A median is one order statistic or the mean of two, in this case."""
    found = by_parity(term, context)
    return term if found == term else context.facts.prepared(found)


def _is_whole_sample(statistic: Term, context: Context) -> bool:
    """A draw at fresh indices, of which nothing is known, stands for all the draws."""
    return (
        isinstance(statistic, Entry)
        and bool(statistic.indices)
        and all(type(index) is Sym and "#" in index.name for index in statistic.indices)
        and not any(fact.has(*statistic.symbols) for fact in context.facts.conditions)
    )


def _given_statistics(term: Term, statistics: list[Term], context: Context) -> Term:
    term = context.facts.prepared(term)
    if not (statistics and term.random):
        return context.first(lambda: expect(term, context), lambda: mean_in_stages(term, context))
    term, *statistics = (_by_parity(each, context) for each in (term, *statistics))
    whole = [each.array for each in statistics if isinstance(each, Entry) and _is_whole_sample(each, context)]
    if (
        not whole
        and (found := attempt(context, lambda: order.mean_given(term, statistics, context, expect)))
        is not None
    ):
        return found
    samples = {array: replace(array, name=f"{array.name}#{next_name()}", random=False) for array in whole}

    def frozen(statistic: Term) -> Term:
        for sample, fixed in samples.items():
            statistic = renamed(statistic, sample, fixed)
        return statistic

    cores = [core_of(each, ONE, context, invertible=True)[0] for each in statistics if frozen(each).random]
    held = held_symbols(core for core in cores if core.random)
    fixed: list[tuple[Term, Term]] = [(frozen(core), symbol) for core, symbol in held.items()]
    return holding(lambda inner: inner.simplify(mean_at(frozen(term), fixed, inner)), held, context, samples)
