"""Chances of events that only compare draws from one continuous law, which do not depend on the law."""

from __future__ import annotations

from itertools import permutations
from math import factorial

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.logic import indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NONNEGATIVE,
    ONE,
    POSITIVE,
    Entry,
    Sign,
    Term,
    add,
    fresh,
    is_call,
    linear_parts,
    powers_of,
    rational,
    small_integer,
)
from thetahat.laws.model import model_of
from thetahat.theory.moments.draws import are_independent, draws_in
from thetahat.theory.order.steps import cite_value

MOST_COMPARED = 7
ORDERINGS = theorem(
    "orderings_equally_likely",
    "every ordering of the draws is equally likely",
    """Independent draws from one continuous law almost never tie, and are equally likely to fall in any
    order.""",
)
Pair = tuple[Entry, Entry]  # the first is the greater


def mean_of_comparisons(term: Term, context: Context) -> Term | None:
    """For a polynomial in indicators such as that of X[1] < Y[2]."""
    if term.height or not any(is_call(part, indicator) and _pair(part) for part in term.walk()):
        return None
    draws = draws_in(term)
    if not all(type(draw) is Entry and not any(index.random for index in draw.indices) for draw in draws):
        return None
    total = []
    for monomial, weight in context.facts.collect(term, lambda part: part.random).items():
        factors = powers_of(monomial)[1]
        pairs = [pair for base, count in factors if (small_integer(count) or 0) > 0 and (pair := _pair(base))]
        chance = _chance(pairs, context) if len(pairs) == len(factors) else None
        if chance is None:
            return None
        total.append(weight * chance)
    return cite_value(ORDERINGS, term, add(*total), context)


def _pair(factor: Term) -> Pair | None:
    condition = factor.children[0] if is_call(factor, indicator) else None
    if not isinstance(condition, Sign) or condition.signs not in (POSITIVE, NONNEGATIVE):
        return None
    constant, pieces = linear_parts(condition.term)
    if constant != 0 or len(pieces) != 2 or pieces[0][1] != -pieces[1][1]:
        return None
    (high, _), (low, _) = pieces if pieces[0][1] > 0 else pieces[::-1]
    if not (isinstance(high, Entry) and isinstance(low, Entry)):
        return None
    return (high, low) if high.array.random and low.array.random else None


def _chance(pairs: list[Pair], context: Context) -> Term | None:
    """That all the comparisons hold. Groups that share no draw are independent."""
    groups: list[list[Entry]] = []
    for pair in pairs:
        joined = [group for group in groups if any(draw in group for draw in pair)]
        groups = [group for group in groups if group not in joined]
        groups.append(list(dict.fromkeys([*pair, *(draw for group in joined for draw in group)])))
    draws = [draw for group in groups for draw in group]
    if not all(are_independent(a, b, context) for place, a in enumerate(draws) for b in draws[:place]):
        return None
    chance = ONE
    for group in groups:
        if len(group) > MOST_COMPARED or not _share_continuous_law(group, context):
            return None
        own = [(group.index(high), group.index(low)) for high, low in pairs if high in group]
        spend(factorial(len(group)))
        ways = sum(all(ranks[a] > ranks[b] for a, b in own) for ranks in permutations(range(len(group))))
        chance *= rational(ways, factorial(len(group)))
    return chance


def _share_continuous_law(draws: list[Entry], context: Context) -> bool:
    x, facts = fresh(), context.facts
    laws = [model_of(draw.array, context).law_of(draw) for draw in draws]
    densities = [density for law in laws if not law.discrete and (density := law.density(x)) is not None]
    if len(densities) < len(laws) or any(law.support() != laws[0].support() for law in laws):
        return False
    inner = facts.over(x, *laws[0].support())
    return all(each == densities[0] or inner.is_zero(each - densities[0]) for each in densities)
