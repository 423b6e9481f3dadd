"""Finding the draws in a statistic, and putting symbolic ranks in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import HALF, Array, Member, Ranked, Term, is_call, is_infinite, small_integer
from thetahat.laws.family import Family, is_whole
from thetahat.laws.model import Model
from thetahat.laws.written import Finite


def members_of(term: Term, array: Array) -> list[Member]:
    """The draws and order statistics of one sample. Those under a sum may hold its index."""
    return [part for part in term.walk() if isinstance(part, Member) and part.array == array]


def is_named(member: Member, term: Term) -> bool:
    """Whether its position is fixed: neither a sum's index nor random."""
    return member.leaves <= term.leaves and not any(index.random for index in member.indices)


def named_ranks(term: Term, array: Array) -> list[Ranked] | None:
    """The order statistics, if the term is a function of these alone."""
    members = members_of(term, array)
    ranked = [each for each in members if type(each) is Ranked and is_named(each, term)]
    return ranked if len(ranked) == len(members) else None


def samples_in(term: Term) -> list[Array]:
    return [array for array in term.arrays if array.random]


def by_parity(term: Term, context: Context) -> Term:
    """Without the floors of halves that a median's ranks bring: the size is even or odd in this case."""
    if term.plain:
        return term
    values: dict[Term, Term] = {}
    for part in term.walk():
        if is_call(part, floor) and not part.random and part.leaves <= term.leaves:
            inner = part.children[0]
            if (2 * inner).integer:
                half = inner if _is_even(inner) else inner - HALF
                whole = context.case(is_whole(half))
                values[part] = inner if whole == (half == inner) else inner - HALF
    return term.subs(values) if values else term


def _is_even(half: Term) -> bool:
    """Of n/2 and (n + 1)/2, only the first is ever asked about."""
    return half.subs(dict.fromkeys(half.symbols, 0)).integer


def is_at_most(first: Term, second: Term, context: Context) -> bool:
    return context.case(by_parity(second - first, context) >= 0)


def is_same(first: Term, second: Term, context: Context) -> bool:
    return first == second or context.case(eq(by_parity(second - first, context), 0))


def in_order(values: Iterable[Term], context: Context) -> list[Term]:
    """Increasing, without repeated forms. Neighbours may still be equal."""
    found: list[Term] = []
    for value in sorted(set(values), key=hash):
        place = 0
        while place < len(found) and (
            context.knows(found[place] <= value) or not is_at_most(value, found[place], context)
        ):
            place += 1
        found.insert(place, value)
    return found


def in_strict_order(values: Iterable[Term], context: Context) -> tuple[list[Term], dict[Term, int]]:
    """The distinct ranks in increasing order, and the place among them of each one given."""
    distinct: list[Term] = []
    places: dict[Term, int] = {}
    for value in in_order(values, context):
        if not distinct or is_at_most(distinct[-1] + 1, value, context):
            distinct.append(value)
        places[value] = len(distinct) - 1
    return distinct, places


def is_least(rank: Term, context: Context) -> bool:
    return context.facts.is_zero(rank - 1)


def is_greatest(rank: Term, model: Model, context: Context) -> bool:
    return context.facts.is_zero(rank - model.size)


def listed_values(law: Family, context: Context, most: int = 200) -> list[Term] | None:
    """The values of a discrete law in increasing order, if their number is fixed and at most `most`."""
    if isinstance(law, Finite):
        found: list[Term] = []
        for value in in_order((context.simplify(value) for value, _ in law.table), context):
            found += [value] if not found or context.case(value > found[-1]) else []
        return found if len(found) <= most else None
    low, high = law.support()
    if not law.discrete or is_infinite(low) or is_infinite(high):
        return None
    count = small_integer(context.simplify(high - low + 1), most)
    return None if count is None else [context.simplify(low + step) for step in range(count)]


def replaced(term: Term, array: Array, value: Callable[[Member], Term]) -> Term:
    """With each member of the array replaced, under sums too."""
    if not term.has(array):
        return term
    if isinstance(term, Member) and term.array == array:
        return value(term)
    return term.map(lambda part: replaced(part, array, value))


def first_answer(context: Context, *methods: Callable[[], Term | None]) -> Term | None:
    """Like `Context.first`, but None if no method applies, so that no empty reason hides a real one."""
    try:
        return context.first(*methods)
    except Stuck as error:
        if error.args == ("no rule applies",):
            return None
        raise
