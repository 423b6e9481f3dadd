"""Trusted: order statistics, draws without replacement, and enumeration. None means that no rule applies."""

from thetahat.algebra.context import Context
from thetahat.algebra.logic import all_of, any_of, indicator, ne
from thetahat.algebra.terms import (
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Array,
    Entry,
    Member,
    Ranked,
    Sign,
    Term,
    is_call,
    linear_parts,
)
from thetahat.laws.affine import Affine
from thetahat.laws.family import is_whole
from thetahat.laws.model import model_of
from thetahat.laws.written import Finite
from thetahat.theory.moments.types import Expect
from thetahat.theory.order import conditional, linear, means, populations
from thetahat.theory.order.enumeration import enumerated
from thetahat.theory.order.events import mean_of_indicators
from thetahat.theory.order.growth import is_dominated, keeps_sign
from thetahat.theory.order.orderings import mean_of_comparisons
from thetahat.theory.order.pairs import density_of_pair
from thetahat.theory.order.ranks import by_parity, named_ranks, samples_in
from thetahat.theory.order.ratios import Combination, mean_through_law, one_combination
from thetahat.theory.order.steps import RANK_CDF, cite_value

__all__ = [
    "as_function_of_one",
    "chance_of_bound",
    "density",
    "enumerated",
    "expect",
    "law_of",
    "mean_given",
    "mean_of_comparisons",
    "weighted_density",
]


def _is_sorted(term: Term) -> bool:
    return any(type(part) is Ranked for part in term.walk())


def expect(term: Term, context: Context, recurse: Expect) -> Term | None:
    """The mean of a statistic that holds order statistics or draws without replacement."""
    arrays = samples_in(term)
    if len(arrays) != 1:
        return means.mean_of_several_samples(term, context, recurse) if _is_sorted(term) else None
    model = model_of(arrays[0], context)
    if not _is_sorted(term):
        if model.replace:
            return None
        found = populations.mean_of_draws(term, model, context)
        return mean_through_law(term, model, populations.law_of_count, context) if found is None else found
    found = means.mean_of_one_sample(
        context.facts.prepared(by_parity(term, context)), model, context, recurse
    )
    return None if found is None else by_parity(found, context)


def chance_of_bound(term: Term, context: Context, recurse: Expect) -> Term | None:
    """For the indicator that one order statistic is on one side of a number."""
    condition = term.children[0] if is_call(term, indicator) else term
    if not isinstance(condition, Sign) or condition.signs not in (POSITIVE, NONNEGATIVE):
        return None
    moving = [piece for piece, _ in linear_parts(condition.term)[1] if piece.random]
    if len(moving) != 1 or not isinstance(moving[0], Ranked) or moving[0].rank.random:
        return None
    found = mean_of_indicators({term: ONE}, model_of(moving[0].array, context), context, recurse)
    return None if found is None else by_parity(cite_value(RANK_CDF, term, found, context), context)


def law_of(term: Term, context: Context) -> Affine | None:
    """Of a linear combination or a ratio of order statistics, or of a count without replacement."""
    term = context.facts.prepared(term)
    arrays = samples_in(term)
    if len(arrays) != 1:
        return None
    model = model_of(arrays[0], context)
    if _is_sorted(term):
        return linear.law_of_statistic(term, model, context)
    return None if model.replace else populations.law_of_count(term, model, context)


def as_function_of_one(term: Term, array: Array, context: Context) -> Combination | None:
    """The term through one statistic of this sample whose law is known."""
    return one_combination(term, model_of(array, context), lambda each, *_: law_of(each, context), context)


def density(term: Term, point: Term, context: Context) -> Term | None:
    """The density or mass at any point but an end of a continuous support."""
    found = law_of(term, context)
    if found is None:
        term, arrays = context.facts.prepared(term), samples_in(term)
        return (
            density_of_pair(term, point, model_of(arrays[0], context), context) if len(arrays) == 1 else None
        )
    if isinstance(found.law, Finite) or not context.knows(found.scale**2 > 0):
        return None
    law, z = found.law, context.simplify(found.standardised(point))
    low, high = law.support()
    if context.case(any_of(z < low, z > high)) or (law.discrete and not context.case(is_whole(z))):
        return ZERO
    value = law.density(z) if law.discrete or context.case(all_of(z > low, z < high)) else None
    if value is None or law.discrete:
        return value
    return value / (found.scale if context.case(found.scale > 0) else -found.scale)


def weighted_density(term: Term, weight: Term, point: Term, context: Context, recurse: Expect) -> Term | None:
    """That of a combination of two order statistics, times the mean of the weight given it."""
    arrays = samples_in(term)
    ranks = named_ranks(term, arrays[0]) if len(arrays) == 1 else None
    if ranks is None or len(ranks) != 2:
        return None
    model = model_of(arrays[0], context)
    if weight.random and not (keeps_sign(weight, context) or is_dominated(weight, context)):
        return None
    given = conditional.mean_given_ranks(weight, ranks, model, context, recurse) if weight.random else weight
    return None if given is None else density_of_pair(term, point, model, context, context.simplify(given))


def _determined(given: list[Term], context: Context) -> list[Member] | None:
    """The draws or order statistics of which these are an invertible linear image."""
    rows = [context.facts.collect(statistic, lambda part: part.random) for statistic in given]
    atoms = {each for row in rows for each in row if each.random}
    found: list[Member] = []
    while rows and atoms != set(found):
        row = rows.pop()
        member = next((each for each, w in row.items() if each.random and context.knows(ne(w, 0))), None)
        if not isinstance(member, Member) or any(index.random for index in member.indices):
            return None
        found.append(member)
        for other in rows:
            share = other.get(member, ZERO) / row[member]
            other.update(
                {each: context.simplify(other.get(each, ZERO) - share * w) for each, w in row.items()}
            )
    return found if atoms == set(found) else None


def mean_given(term: Term, given: list[Term], context: Context, recurse: Expect) -> Term | None:
    """Given one sample's order statistics or draws without replacement, or as many combinations of them."""
    members = _determined(given, context) or []
    if len({member.array for member in members}) != 1:
        return None
    model = model_of(members[0].array, context)
    ranked = [each for each in members if isinstance(each, Ranked)]
    draws = [each for each in members if isinstance(each, Entry)]
    term = context.facts.prepared(term)
    if draws:
        plain = not (ranked or model.replace)
        return populations.mean_given_draws(term, draws, model, context, recurse) if plain else None
    value = conditional.mean_given_ranks(term, ranked, model, context, recurse)
    return None if value is None else by_parity(value, context)
