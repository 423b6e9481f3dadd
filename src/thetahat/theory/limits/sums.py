"""The shapes of a growing sum of draws that a limit theorem covers."""

from __future__ import annotations

from dataclasses import dataclass

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.functions import absolute
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.terms import (
    ONE,
    Array,
    Binder,
    Entry,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    small_integer,
    sum_over,
)
from thetahat.laws.model import Model, model_of
from thetahat.theory.expectation import expect
from thetahat.theory.limits.noise import MOST_LAG, Summand
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.one_variable import mean_under
from thetahat.theory.optimality.lines import quietly


def is_steady(model: Model, n: Sym) -> bool:
    """Whether all draws share one law, whatever the size is."""
    return model.is_iid and not any(each.has(n) for each in model.law.terms())


def summand_of(total: Term, n: Sym, context: Context) -> Summand | None:
    """If it is a sum whose terms are independent once they are a few places apart."""
    if not (isinstance(total, Binder) and is_finite_sum(total)) or total.low.random or total.high.random:
        return None
    index, body = total.opened()
    if not total.high.has(n):
        if not (isinstance(body, Binder) and is_finite_sum(body) and body.high.has(n)):
            return None
        if total.low.has(n) or body.low.has(index) or body.high.has(index):
            return None
        row, cell = body.opened()
        swapped = sum_over(row, sum_over(index, cell, total.low, total.high), body.low, body.high)
        return summand_of(swapped, n, context)
    offsets, places, steady = set(), {}, True
    for draw in draws_in(body):
        model = model_of(draw.array, context)
        axes = [axis for axis, size in enumerate(model.shape) if size.has(n)]
        if not (isinstance(draw, Entry) and model.replace and len(axes) == 1):
            return None
        offset = small_integer(draw.indices[axes[0]] - index, MOST_LAG // 2)
        if offset is None or sum(each.has(index, n) or each.random for each in draw.indices) > 1:
            return None
        offsets.add((draw.array, offset))
        places[draw.array] = axes[0]
        steady = steady and is_steady(model, n)
    steady = steady and not _without_draws(body, places).has(index, n)
    return Summand(index, body, total.low, total.high, frozenset(offsets), steady) if offsets else None


def _without_draws(term: Term, axes: dict[Array, int]) -> Term:
    """With something else in the place of each draw, which keeps draws that differ apart."""
    if isinstance(term, Entry) and term.array in axes:
        return Array(f"draw {term.hash}")[
            term.indices[: axes[term.array]] + term.indices[axes[term.array] + 1 :]
        ]
    return term.map(lambda part: _without_draws(part, axes)) if term.random else term


def is_weighted_by_power(summand: Summand, n: Sym, context: Context) -> bool:
    """Whether it is a steady one times a power of the index."""
    index = summand.index
    for degree in range(1, 5):
        rest = summand_of(
            sum_over(index, summand.body / index**degree, summand.low, summand.high), n, context
        )
        if rest is not None and rest.steady:
            return context.knows(summand.low >= 0)
    return False


def under_one_sum(term: Term, n: Sym, context: Context) -> Term | None:
    """A linear combination of sums over one range, as one sum and a part that is not random."""
    parts = context.facts.collect(term, lambda part: part.random)
    rest, index = parts.pop(ONE, add()), fresh("i", integer=True)
    found = {total: summand_of(total, n, context) for total in parts}
    summands = {total: each for total, each in found.items() if each is not None}
    ranges = {(each.low, each.high) for each in summands.values()}
    if len(summands) < len(parts) or len(ranges) != 1:
        return None
    body = add(*(parts[total] * each.body.subs({each.index: index}) for total, each in summands.items()))
    return rest + sum_over(index, body, *ranges.pop())


@dataclass(frozen=True)
class Deviations:
    """`factor` times the sum of |draw - centre|, where the centre is a statistic."""

    factor: Term
    centre: Term
    index: Sym
    draw: Entry


def deviations_in(total: Binder, n: Sym, context: Context) -> Deviations | None:
    index, body = total.opened()
    own = [draw for draw in draws_in(body) if draw.has(index)]
    if not (is_finite_sum(total) and is_call(body, absolute) and len(own) == 1):
        return None
    draw, x = own[0].array[index], fresh()
    line = context.facts.coefficients(body.children[0].subs({draw: x}), x)
    if line is None or len(line) != 2 or line[1].random or any(each.has(index) for each in line):
        return None
    if not ((line[0].random or line[0].has(n)) and is_steady(model_of(draw.array, context), n)):
        return None
    return Deviations(absolute(line[1]), context.simplify(-line[0] / line[1]), index, draw)


def projection(total: Binder, n: Sym, context: Context) -> tuple[Term, Term] | None:
    """Hájek's, of a sum over pairs of draws, and the number of draws, which is the order of its error."""
    i, inside = total.opened()
    if not (is_finite_sum(total) and isinstance(inside, Binder) and is_finite_sum(inside)):
        return None
    j, kernel = inside.opened()
    draws = {draw.indices: draw for draw in draws_in(kernel) if isinstance(draw, Entry)}
    if len(draws_in(kernel)) != 2 or set(draws) != {(i,), (j,)} or total.low != ONE:
        return None
    first, second = draws[i,], draws[j,]
    x, y = fresh(integer=first.integer), fresh(integer=second.integer)
    kernel, models = kernel.subs({first: x, second: y}), [model_of(d.array, context) for d in (first, second)]
    if kernel.has(i, j, n) or not all(is_steady(model, n) for model in models):
        return None
    if any(model.law.discrete and not model.array.integer for model in models):
        return None
    # The number of pairs that a draw is in, as the first of the pair and as the second, to within one.
    if not inside.low.has(i) and not inside.high.has(i):
        low, high, counts = inside.low, inside.high, (inside.high - inside.low + 1, total.high)
    elif inside.low == ONE and inside.high in (i, i - 1):
        low, high, counts = ONE, total.high, (i, total.high - j)
    elif inside.low in (i, i + 1) and inside.high == total.high:
        low, high, counts = ONE, total.high, (total.high - i, j)
    else:
        return None
    # Any two draws of an array stand for all.
    pair = kernel.subs({x: first.array[1], y: second.array[2]})
    with sufficient("a sum over pairs needs a finite variance"), quietly(context):
        expect(pair**2, context)
        mean = expect(pair, context)
        if first.array == second.array and inside.high != i - 1 and inside.low != i + 1:
            expect(kernel.subs({x: first.array[1], y: first.array[1]}), context)
        one = _given(kernel, x, y, models, context).subs({x: first})
        other = _given(kernel, y, x, models[::-1], context).subs({y: second})
    linear = sum_over(i, counts[0] * one, ONE, total.high) + sum_over(
        j, counts[1] * (other - mean), low, high
    )
    return context.simplify(linear), total.high + high - low


def _given(kernel: Term, held: Sym, other: Sym, models: list[Model], context: Context) -> Term:
    inside = context.over(held, *models[0].law.support())
    return inside.simplify(mean_under(models[1].law, other, kernel, inside))
