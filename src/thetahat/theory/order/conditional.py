"""Means given some order statistics: the other draws form new samples in the intervals between them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise, product

from thetahat.algebra.budget import next_name
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import falling
from thetahat.algebra.logic import eq, indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Array,
    Binder,
    Entry,
    Member,
    Ranked,
    Sym,
    Term,
    add,
    bind,
    fresh,
    is_infinite,
    mul,
)
from thetahat.laws import Density, DiscreteUniform, Finite, Mass, Uniform
from thetahat.laws.family import Family
from thetahat.laws.model import Model, declare, register
from thetahat.laws.written import ByFormula
from thetahat.theory.moments.types import Expect
from thetahat.theory.one_variable import cdf_of
from thetahat.theory.order.branching import piecewise
from thetahat.theory.order.growth import degree_of
from thetahat.theory.order.ranks import (
    in_strict_order,
    is_at_most,
    is_greatest,
    is_least,
    is_named,
    is_same,
    listed_values,
    members_of,
    replaced,
)

MOST_NAMED_DRAWS = 4
MOST_LISTED = 6
BETWEEN = theorem(
    "draws_given_order_statistics",
    "given the order statistics, the other draws are a sample from the intervals between them",
    """Given some order statistics of independent draws from one continuous law, the draws between each two
    neighbours are an independent sample from that law restricted to the interval, and all arrangements of
    the sample are equally likely. Without replacement they are drawn likewise from the integers in the
    interval.""",
)
WITH_TIES = theorem(
    "draws_given_extremes_with_ties",
    "the maximum is $m$ if all draws are at most $m$ but not all are at most $m - 1$",
    """For independent draws from one discrete law, the event that the maximum is m is the difference
    of two events, given each of which the draws are independent and follow the law restricted to an
    interval. The same holds for the minimum, and for both together.""",
)


def mean_given_ranks(
    term: Term, given: list[Ranked], model: Model, context: Context, recurse: Expect
) -> Term | None:
    """The mean given these order statistics, as a function of them. Other samples are averaged out."""
    law = model.law
    if model.indices or len(model.shape) != 1 or law.density(fresh()) is None:
        return None
    if isinstance(law, Finite):
        return _on_table(term, given, model, context, recurse)
    ranks, places = in_strict_order((member.rank for member in given), context)
    points = [fresh("x", integer=law.discrete) for _ in ranks]
    term = term.subs({member: points[places[member.rank]] for member in given})
    ends: list[Term] = [law.support()[0], *points, law.support()[1]]
    ties = law.discrete and model.replace
    if ties:
        extreme = all(is_least(rank, context) or is_greatest(rank, model, context) for rank in ranks)
        if not extreme or isinstance(law, ByFormula) or degree_of(term) is None:
            return None
        known = [b >= a for a, b in pairwise(ends)]
    elif law.discrete:
        ends[0], ends[-1] = ends[0] - 1, ends[-1] + 1
        edges = pairwise([ZERO, *ranks, model.size + 1])
        known = [b - a >= s - r for (a, b), (r, s) in zip(pairwise(ends), edges, strict=True)]
    else:
        known = [b > a for a, b in pairwise(ends)]

    def on_event(statistic: Term) -> Term:
        compute = partial(_with_ties, statistic, ranks, points, model, recurse)
        with sufficient("the statistic off the event"):
            return piecewise(points, known, compute, context)

    def between(inner: Context) -> Term:
        return _Split(ranks, ends, model, inner).mean(term, recurse)

    value = on_event(term) / on_event(ONE) if ties else piecewise(points, known, between, context)
    context.cite(WITH_TIES if ties else BETWEEN)
    return value.subs({point: model.array.ranked(rank) for point, rank in zip(points, ranks, strict=True)})


def _chance(law: Family, low: Term, high: Term, context: Context) -> Term:
    """Of the closed interval, which is inside the support."""
    least, greatest = law.support()
    upper = ONE if high == greatest else cdf_of(law, high, context)
    lower = ZERO if low == least else cdf_of(law, low, context)
    edge = law.density(low) if law.discrete and low != least else None
    return context.simplify(upper - lower + (ZERO if edge is None else edge))


def _sample_within(model: Model, low: Term, high: Term, size: Term, context: Context) -> Array:
    """New draws from the law restricted to an interval of positive chance."""
    law = model.law
    if isinstance(law, Uniform | DiscreteUniform):
        law = type(law)(low, high)
    else:
        x, chance = fresh(integer=law.discrete), _chance(law, low, high, context)
        context.learn(chance > 0)
        density = law.density(x)
        assert density is not None
        law = (Mass if law.discrete else Density)(density / chance, (x, low, high))
    array = Array(f"{model.array.name}#{next_name()}", 0, model.array.integer, random=True)
    register(Model(array, law, (context.simplify(size),), replace=model.replace), context)
    return array


def _with_ties(
    term: Term, ranks: list[Term], points: list[Sym], model: Model, recurse: Expect, context: Context
) -> Term:
    """The mean of the term times the indicator that the extremes take these values."""
    low, high = model.law.support()
    top = is_greatest(ranks[-1], model, context)
    lows = [(points[0], 1), (points[0] + 1, -1)] if len(ranks) == 2 or not top else [(low, 1)]
    highs = [(points[-1], 1), (points[-1] - 1, -1)] if top else [(high, 1)]
    weights, means = [], []
    for (a, first), (b, second) in product(lows, highs):
        if is_infinite(a) or is_infinite(b) or context.case(a <= b):
            weights.append(first * second * _chance(model.law, a, b, context) ** model.size)
            array = _sample_within(model, a, b, model.size, context)
            means.append(recurse(_moved(term, model.array, array), context))
    return add(*map(mul, weights, means))


def _on_table(
    term: Term, given: list[Ranked], model: Model, context: Context, recurse: Expect
) -> Term | None:
    """Given the extremes of a law with a few values, by going through the values that they may take."""
    least = [each for each in given if is_least(each.rank, context)]
    greatest = [each for each in given if each not in least and is_greatest(each.rank, model, context)]
    values = listed_values(model.law, context, MOST_LISTED)
    if values is None or len(least + greatest) < len(given) or degree_of(term) is None:
        return None
    masses = {
        value: context.simplify(mass) for value in values if (mass := model.law.density(value)) is not None
    }
    table = [(value, mass) for value, mass in masses.items() if context.case(mass > 0)]

    def within(statistic: Term, first: int, last: int) -> Term:
        """The mean of the statistic on the event that every draw is among these rows."""
        if first > last:
            return ZERO
        chance = add(*(mass for _, mass in table[first : last + 1]))
        law = Finite({value: context.simplify(mass / chance) for value, mass in table[first : last + 1]})
        with sufficient("the statistic off the event"):
            return chance**model.size * recurse(
                _moved(statistic, model.array, declare(law, context, model.shape)), context
            )

    rows, total = range(len(table)), []
    for first, last in product(rows if least else rows[:1], rows if greatest else rows[-1:]):
        at: dict[Term, Term] = dict.fromkeys(least, table[first][0]) | dict.fromkeys(greatest, table[last][0])
        steps = list(product(range(1 + bool(least)), range(1 + bool(greatest))))
        part, chance = (
            add(*((-1) ** (a + b) * within(each, first + a, last - b) for a, b in steps))
            for each in (term.subs(at), ONE)
        )
        if context.case(context.simplify(chance) > 0):
            total.append(mul(*(indicator(eq(*pair)) for pair in at.items())) * part / chance)
    context.cite(WITH_TIES)
    return add(*total)


def _moved(term: Term, old: Array, new: Array) -> Term:
    return replaced(term, old, lambda member: type(member)(new, member.indices))


@dataclass(frozen=True)
class _Block:
    """The draws with ranks after `start`: a sample, or one order statistic whose value is `point`."""

    start: Term
    size: Term
    array: Array | None = None
    point: Term = ZERO

    def at(self, rank: Term) -> Term:
        return self.array.ranked(rank - self.start) if self.array else self.point


class _Split:
    """The sample cut into blocks at the given ranks."""

    def __init__(self, ranks: list[Term], ends: list[Term], model: Model, context: Context) -> None:
        self.model, self.context = model, context
        self.blocks: list[_Block] = []
        step = int(model.law.discrete)
        for place, (start, end) in enumerate(pairwise([ZERO, *ranks, model.size + 1])):
            if place:
                self.blocks.append(_Block(start - 1, ONE, point=ends[place]))
            if is_at_most(start + 2, end, context):
                low, high = (ends[place] + step, ends[place + 1] - step) if step else ends[place : place + 2]
                size = end - start - 1
                self.blocks.append(_Block(start, size, _sample_within(model, low, high, size, context)))

    def mean(self, term: Term, recurse: Expect) -> Term:
        members = members_of(term, self.model.array)
        draws = [each for each in members if type(each) is Entry and is_named(each, term)]
        self.free = term.leaves
        return add(
            *(
                chance * recurse(self._split(term.subs(values)), self.context)
                for chance, values in self._placings(draws)
            )
        )

    def _placings(self, draws: list[Entry]) -> Iterator[tuple[Term, dict[Term, Term]]]:
        """Each way for the named draws to fall into the blocks, with its chance."""
        distinct: list[Member] = []
        same = {}
        for draw in draws:
            twins = (each for each in distinct if is_same(each.indices[0], draw.indices[0], self.context))
            same[draw] = next(twins, draw)
            distinct += [draw] * (same[draw] is draw)
        if len(distinct) > MOST_NAMED_DRAWS:
            raise Stuck("too many single draws beside the order statistics")
        for blocks in product(self.blocks, repeat=len(distinct)):
            counts = Counter(blocks)
            if all(is_at_most(count * ONE, block.size, self.context) for block, count in counts.items()):
                values = {
                    draw: block.array[blocks[: place + 1].count(block)] if block.array else block.point
                    for place, (draw, block) in enumerate(zip(distinct, blocks, strict=True))
                }
                ways = mul(*(falling(block.size, count) for block, count in counts.items()))
                yield (
                    ways / falling(self.model.size, len(distinct)),
                    {draw: values[same[draw]] for draw in draws},
                )

    def _split(self, term: Term) -> Term:
        array = self.model.array
        if not term.has(array):
            return term
        if isinstance(term, Member) and term.array == array:
            if type(term) is not Ranked or term.rank.random or not term.rank.leaves <= self.free:
                raise Stuck("no rule places {} among the order statistics", term)
            blocks = (
                each
                for each in self.blocks[:-1]
                if is_at_most(term.rank, each.start + each.size, self.context)
            )
            return next(blocks, self.blocks[-1]).at(term.rank)
        if isinstance(term, Binder) and term.kind in ("sum", "product"):
            return self._split_range(term)
        return term.map(self._split)

    def _split_range(self, whole: Binder) -> Term:
        array, context = self.model.array, self.context
        index, body = whole.opened()
        low, high, value = whole.low, whole.high, fresh()
        if not any(each.has(index) for each in members_of(body, array)):
            return whole.map(self._split)
        if (low + high).random or not (low.leaves | high.leaves) <= self.free:
            raise Stuck("no rule splits {} at the order statistics", whole)
        symmetric = body.subs({array[index]: value})
        if low == ONE and context.facts.is_zero(high - self.model.size) and not symmetric.has(index):
            body = self._split(symmetric)
            pieces = [
                bind(whole.kind, index, body.subs({value: block.array[index]}), ONE, block.size)
                if block.array
                else body.subs({value: block.point})
                for block in self.blocks
            ]
        else:
            body, pieces = self._split(body.subs({array.ranked(index): value})), []
            for block in self.blocks:
                first = low if is_at_most(block.start + 1, low, context) else block.start + 1
                last = (
                    high if is_at_most(high, block.start + block.size, context) else block.start + block.size
                )
                if is_at_most(first, last, context):
                    own = body.subs({value: block.at(index)}).subs({index: index + block.start})
                    pieces.append(bind(whole.kind, index, own, first - block.start, last - block.start))
        return (add if whole.kind == "sum" else mul)(*pieces)
