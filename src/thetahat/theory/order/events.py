"""Chances of events that compare order statistics with fixed numbers, for any law, ties included."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise, product
from math import comb

from thetahat.algebra.budget import spend
from thetahat.algebra.calculus import multiply, summate
from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import binomial
from thetahat.algebra.logic import indicator, ne
from thetahat.algebra.terms import (
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Entry,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    mul,
    powers_of,
    small_integer,
)
from thetahat.laws.family import is_whole
from thetahat.laws.model import Model
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import mean_under
from thetahat.theory.order.ranks import in_strict_order, is_greatest, is_least, members_of
from thetahat.theory.order.steps import RANK_MASS, rank_cdf, serial_mass, serial_range

MOST_COUNTED = 40


@dataclass(frozen=True)
class Cut:
    """The values up to `point`, which is left out if `strict`."""

    point: Term
    strict: bool

    def holds(self, value: Term) -> Term:
        return value < self.point if self.strict else value <= self.point

    def is_within(self, other: Cut, context: Context) -> bool:
        return context.case(
            self.point < other.point if other.strict > self.strict else self.point <= other.point
        )


Below = tuple[Term, Cut]  # the order statistic of this rank is within the cut


def mean_of_events(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    """The mean of a polynomial in indicators, each linear in one order statistic, by RANK_CDF."""
    parts = context.facts.collect(term, lambda part: part.random)
    if not all(is_call(base, indicator) for each in parts for base, _ in powers_of(each)[1]):
        return None
    return mean_of_indicators(parts, model, context, recurse)


def mean_of_indicators(
    parts: dict[Term, Term], model: Model, context: Context, recurse: Expect
) -> Term | None:
    """`parts` holds products of indicators, with their weights."""
    counter, total = _Counter(model, context, recurse), []
    for monomial, weight in parts.items():
        factors = [_as_belows(base.children[0], model, context) for base, _ in powers_of(monomial)[1]]
        if not all(factors):
            return None
        if not model.replace and [[way for way, _ in each] for each in factors] == [[1, -1]]:
            ((_, equal), _) = factors[0]
            if equal:
                total.append(weight * _serial_chance(equal[0], equal[1].point, model, context))
                continue
        for chosen in product(*factors):
            chance = counter.chance([below for _, below in chosen if below])
            total.append(mul(weight, chance, *(way * ONE for way, _ in chosen)))
    return add(*total)


def _as_belows(condition: Term, model: Model, context: Context) -> list[tuple[int, Below | None]]:
    """The indicator as a signed sum of 1 and indicators of `Below` events. Empty if it is none."""
    members = members_of(condition, model.array)
    if type(condition) is not Sign or len(members) != 1 or type(member := members[0]) is not Ranked:
        return []
    line = context.facts.coefficients(condition.term, member)
    if line is None or len(line) != 2:
        return []
    context.require(ne(line[1], 0), "the event may not involve the order statistic at all")
    point = context.simplify(-line[0] / line[1])
    atoms = not context.facts.arrays[model.array].continuous
    closed, opened = (member.rank, Cut(point, False)), (member.rank, Cut(point, atoms))
    if condition.signs == NULL:
        return [(1, closed), (-1, opened)]
    if condition.signs not in (POSITIVE, NONNEGATIVE):
        return []
    if context.case(line[1] > 0):
        return [(1, None), (-1, closed if condition.signs == POSITIVE else opened)]
    return [(1, opened if condition.signs == POSITIVE else closed)]


def _serial_chance(rank: Term, point: Term, model: Model, context: Context) -> Term:
    low, high = serial_range(rank, model)
    context.cite(RANK_MASS)
    possible = all(map(context.case, (is_whole(point), point >= low, point <= high)))
    return serial_mass(rank, model, point) if possible else ZERO


def choose(total: Term, count: Term, context: Context) -> Term:
    """The binomial coefficient of two counts, with the case in which it is 0 taken apart if that can be."""
    try:
        return binomial(total, count) if context.case(total >= count) else ZERO
    except TooLarge:
        raise
    except Stuck:
        return binomial(total, count)


class _Counter:
    def __init__(self, model: Model, context: Context, recurse: Expect) -> None:
        self.model, self.context, self.recurse = model, context, recurse
        low, high = model.law.support()
        self.population = ONE if model.replace else high - low + 1
        self._levels: dict[Cut, Term] = {}

    def chance(self, belows: list[Below]) -> Term:
        """That all of them hold."""
        context = self.context
        ranks, places = in_strict_order((rank for rank, _ in belows), context)
        # From the top, keep only the cuts that the ones above do not imply.
        kept: list[Below] = []
        for rank, cut in sorted(belows, key=lambda below: -places[below[0]]):
            rank = ranks[places[rank]]
            if not kept or not kept[0][1].is_within(cut, context):
                kept = [(rank, cut), *(below for below in kept if below[0] != rank)]
        return self._between(None, None, kept)

    def _between(self, floor: Cut | None, top: Cut | None, belows: list[Below]) -> Term:
        """That no draw is within `floor`, all are within `top`, and the increasing `belows` hold."""
        model, context = self.model, self.context
        if belows and is_greatest(belows[-1][0], model, context):
            return self._between(floor, belows[-1][1], belows[:-1])
        if belows and is_least(belows[0][0], context):
            return self._between(floor, top, belows[1:]) - self._between(belows[0][1], top, belows[1:])
        if model.indices:
            if belows:
                raise Stuck("no rule for the inner order statistics of draws whose laws differ")
            return self._each_between(floor, top)
        if len(belows) == 1 and model.replace and not (floor or top):
            return rank_cdf(belows[0][0], model, self._level(belows[0][1]), context)
        levels = [self._level(floor) if floor else ZERO, *(self._level(cut) for _, cut in belows)]
        levels.append(self._level(top) if top else ONE)
        widths = [context.simplify(self.population * (b - a)) for a, b in pairwise(levels)]
        ways = self._ways(widths, [rank for rank, _ in belows], model.size)
        return ways if model.replace else ways / binomial(self.population, model.size)

    def _ways(self, widths: list[Term], least: list[Term], size: Term) -> Term:
        """To put `size` draws into cells, with at least so many in the first one, the first two and so on."""
        spend(20)
        replace, context = self.model.replace, self.context
        if not least:
            return widths[0] ** size if replace else choose(widths[0], size, context)
        total, first = small_integer(size, MOST_COUNTED), small_integer(least[0])
        if total is not None and first is not None:
            return add(
                *(
                    (comb(total, count) * widths[0] ** count if replace else binomial(widths[0], count))
                    * self._ways(widths[1:], [each - count for each in least[1:]], size - count)
                    for count in range(max(first, 0), total + 1)
                )
            )
        if len(least) > 1 or not context.knows(least[0] >= 0):
            raise Stuck("no rule for a joint event of several inner order statistics at this size")
        j = fresh("j", integer=True)
        if replace:
            body = binomial(size, j) * widths[0] ** j * widths[1] ** (size - j)
        else:
            body = binomial(widths[0], j) * binomial(widths[1], size - j)
        return summate(body, j, least[0], size, context)

    def _level(self, cut: Cut) -> Term:
        if cut not in self._levels:
            model, context = self.model, self.context
            draw, x = model.array[(ONE,) * len(model.shape)], fresh(integer=model.array.integer)
            self._levels[cut] = context.simplify(
                mean_under(model.law, x, indicator(cut.holds(x)), context, draw)
            )
        return self._levels[cut]

    def _each_between(self, floor: Cut | None, top: Cut | None) -> Term:
        def chance(draw: Entry, context: Context) -> Term:
            upper = self.recurse(indicator(top.holds(draw)), context) if top else ONE
            return upper - self.recurse(indicator(floor.holds(draw)), context) if floor else upper

        def over(indices: tuple[Term, ...], context: Context) -> Term:
            if len(indices) == len(self.model.shape):
                return chance(self.model.array[indices], context)
            return _product(
                lambda i, inner: over((*indices, i), inner), self.model.shape[len(indices)], context
            )

        return over((), self.context)


def _product(factor: Callable[[Term, Context], Term], size: Term, context: Context) -> Term:
    count = small_integer(size, MOST_COUNTED)
    if count is not None:
        return mul(*(factor(ONE + place, context) for place in range(count)))
    index: Sym = fresh("i", integer=True)
    return multiply(factor(index, context.over(index, ONE, size)), index, ONE, size, context)
