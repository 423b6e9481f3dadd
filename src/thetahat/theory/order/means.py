"""The methods for the mean of a statistic that holds order statistics, in order."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations_with_replacement

from thetahat.algebra.budget import allowance
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of, eq, indicator
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import ONE, ZERO, Binder, Ranked, Term, add, fresh, is_infinite, mul, powers_of
from thetahat.laws import Density
from thetahat.laws.family import Family
from thetahat.laws.model import Model, model_of
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import quantile_of
from thetahat.theory.order.conditional import mean_given_ranks
from thetahat.theory.order.dirichlet import DIRICHLET, mean_of_powers
from thetahat.theory.order.enumeration import enumerated
from thetahat.theory.order.events import mean_of_events
from thetahat.theory.order.growth import degree_of, is_dominated, keeps_sign
from thetahat.theory.order.linear import law_of_statistic, mean_by_spline
from thetahat.theory.order.marginals import mean_of_one
from thetahat.theory.order.ranks import (
    first_answer,
    in_order,
    in_strict_order,
    is_greatest,
    is_least,
    is_named,
    listed_values,
    members_of,
    named_ranks,
    samples_in,
)
from thetahat.theory.order.ratios import mean_over_total, mean_through_law
from thetahat.theory.order.shapes import shape_of
from thetahat.theory.order.spacings import RENYI, gaps_of, mean_of_polynomial
from thetahat.theory.order.steps import BY_ITS_LAW, RANK_CDF, cite_value, show_mean
from thetahat.theory.order.symmetric import mean_by_symmetry
from thetahat.theory.pieces import without_lines
from thetahat.theory.shown import E

MOST_TABULATED = 12
QUANTILE_STEPS = 60_000
IN_STAGES = theorem(
    "mean_in_stages_given_order_statistic",
    "conditioning on an order statistic",
    """If a statistic has a mean, that is the mean of its conditional mean given an order statistic. If it
    keeps one sign, it has a mean exactly if its conditional mean has.""",
)


def mean_of_one_sample(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    members = named_ranks(term, model.array) or []
    only = members[0] if len(members) == 1 else None
    shape = shape_of(model.law, context) if model.is_iid else None
    gaps = gaps_of(model, context)

    def shown(value: Term | None, rule: Rule) -> Term | None:
        if value is None:
            return None
        if only is None or (rule is RENYI and not is_least(only.rank, context)):
            return cite_value(rule, term, value, context)
        show_mean(term, only, value, rule, model, shape, context)
        return value

    def by_counting() -> Term | None:
        value = mean_of_events(term, model, context, recurse) if members else None
        return None if value is None else cite_value(RANK_CDF, term, value, context)

    def by_quantiles() -> Term | None:
        if shape:
            return shown(
                mean_of_powers(term, members, model, shape.quantile, shape.falling, context), DIRICHLET
            )
        quantile = _quantile(model.law, context) if model.is_iid and type(model.law) is Density else None
        if quantile is None:
            return None
        context.cite(DIRICHLET)
        return mean_of_powers(term, members, model, quantile, False, context)

    def by_its_law() -> Term | None:
        return None if only is None else mean_of_one(term, only, model, context)

    return first_answer(
        context,
        lambda: shown(mean_of_polynomial(term, gaps, context), gaps.rule) if gaps else None,
        by_counting,
        lambda: by_quantiles() if members and shape else None,
        lambda: mean_by_spline(term, model, context),
        lambda: mean_through_law(term, model, law_of_statistic, context) if gaps and only is None else None,
        lambda: mean_over_total(term, gaps, context) if gaps else None,
        lambda: mean_by_symmetry(term, model, context, recurse) if model.is_iid and not shape else None,
        lambda: enumerated(term, context) if only is None else None,
        lambda: _by_table(term, members, model, context, recurse) if only is None or model.indices else None,
        lambda: by_quantiles() if members and not shape else None,
        by_its_law,
        lambda: None if only is not None else mean_in_stages(term, model, context, recurse),
        lambda: _by_comparisons(term, context, recurse) if model.indices else None,
    )


def _quantile(law: Family, context: Context) -> Callable[[Term], Term] | None:
    """The quantile function, if it is quickly found."""
    level = fresh("u")
    try:
        with allowance(QUANTILE_STEPS), context.tentatively():
            found = quantile_of(law, level, context.over(level, ZERO, ONE))
    except Stuck:
        return None
    return lambda at: found.subs({level: at})


def _by_comparisons(term: Term, context: Context, recurse: Expect) -> Term | None:
    """The order statistics of a very small sample are maxima and minima of its draws."""
    written = context.facts.deep.prepared(term)
    return None if any(type(part) is Ranked for part in written.walk()) else recurse(written, context)


def _by_table(
    term: Term, members: list[Ranked], model: Model, context: Context, recurse: Expect
) -> Term | None:
    """A function of one or two order statistics of a law with a few values, at any size."""
    values = _common_values(model, context)
    if values is None or not 0 < len(members) <= 2:
        return None
    ranks, places = in_strict_order((member.rank for member in members), context)
    total = []
    for chosen in combinations_with_replacement(values, len(ranks)):
        event = mul(*(indicator(eq(model.array.ranked(r), v)) for r, v in zip(ranks, chosen, strict=True)))
        with without_lines(context):
            chance = mean_of_events(event, model, context, recurse)
        if chance is None:
            return None
        if not context.facts.is_zero(chance):
            total.append(chance * term.subs({member: chosen[places[member.rank]] for member in members}))
    context.cite(RANK_CDF)
    context.cite(BY_ITS_LAW)
    return add(*total)


def _common_values(model: Model, context: Context) -> list[Term] | None:
    moving = model.law.arguments.get("values", model.law.support())
    return (
        None
        if any(each.has(*model.indices) for each in moving)
        else listed_values(model.law, context, MOST_TABULATED)
    )


def mean_in_stages(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    """Condition on one order statistic, which leaves a simpler question, and then average over it."""
    if model.law.discrete and degree_of(term) and len(samples_in(term)) == 1:
        monomials = context.facts.collect(term, lambda part: part.random)
        if sum(each.random for each in monomials) > 1:
            return None  # linearity leaves shorter sums
    elif _is_linear(term, context) and attempt(context, lambda: is_dominated(term, context)):
        return None
    pivot = _pivot(term, model, context)
    if pivot is None or not (keeps_sign(term, context) or is_dominated(term, context)):
        return None
    given = mean_given_ranks(term, [pivot], model, context, recurse)
    if given is None:
        return None
    if len(samples_in(term)) == 1 and not model.law.discrete:
        context.cite(IN_STAGES, E(term), E(given))
    else:
        context.cite(IN_STAGES)
    return recurse(given, context)


def _is_linear(term: Term, context: Context) -> bool:
    parts = context.facts.collect(term, lambda part: part.random)
    return all(type(each) is Ranked for each in parts if each.random)


def _pivot(term: Term, model: Model, context: Context) -> Ranked | None:
    """The order statistic given which the other draws are most likely to keep a law of the same family."""
    members = [each for each in members_of(term, model.array) if isinstance(each, Ranked)]
    ranks = [each.rank for each in members if is_named(each, term)]
    for total in term.walk():
        if ranks or not isinstance(total, Binder) or not total.leaves <= term.leaves:
            continue
        low, high = total.low, total.high
        if model.array.ranked(total.variable) in total.body.walk() and not (low.random or high.random):
            ends = [low] * (not is_least(low, context)) + [high] * (not is_greatest(high, model, context))
            ranks = ends if ends and context.case(all_of(low >= 1, low <= high, high <= model.size)) else []
    if not ranks:
        return None
    shape = shape_of(model.law, context) if model.is_iid else None
    upwards = shape.falling if shape else is_infinite(model.law.support()[1])
    return model.array.ranked(in_order(ranks, context)[0 if upwards else -1])


def mean_of_several_samples(term: Term, context: Context, recurse: Expect) -> Term | None:
    """Only where the samples meet inside one factor: otherwise linearity and independence do it."""
    for monomial in context.facts.collect(term, lambda part: part.random):
        for base, exponent in powers_of(monomial)[1]:
            arrays = samples_in(base + exponent)
            sorted_ones = [part.array for part in (base + exponent).walk() if isinstance(part, Ranked)]
            if len(arrays) > 1 and sorted_ones:
                return mean_in_stages(term, model_of(min(sorted_ones), context), context, recurse)
    return None
