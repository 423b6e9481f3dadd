"""Polynomial facts about draws, order statistics and sums: orderings, Cauchy–Schwarz, Jensen and the like."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations
from typing import TYPE_CHECKING

from thetahat.algebra.functions import (
    absolute,
    log,
)
from thetahat.algebra.indexed import is_finite_sum, is_total
from thetahat.algebra.logic import all_of, eq, indicator
from thetahat.algebra.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Binder,
    Entry,
    Member,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    exp,
    fresh,
    has_sign,
    is_call,
    is_infinite,
    linear_parts,
    mul,
    power,
    powers_of,
    small_integer,
    sum_over,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts


def above_zero(strict: bool) -> int:
    return POSITIVE if strict else NONNEGATIVE


def of_sum(total: Binder, facts: Facts) -> Iterator[Term]:
    """A sum of draws lies between its length times their bounds."""
    entry, count = total.body, total.high - total.low + 1
    known = facts.arrays.get(entry.array) if type(entry) is Entry else None
    if is_call(entry, indicator) and facts.knows(count >= 0):
        yield total <= count
    if known and not known.indices and facts.knows(count >= 0):
        gap = above_zero(known.strict and facts.knows(count > 0))
        if not is_infinite(known.low):
            yield has_sign(total - count * known.low, gap)
        if not is_infinite(known.high):
            yield has_sign(count * known.high - total, gap)


def of_draws(generators: list[Term], facts: Facts) -> Iterator[Term]:
    """What ties together the draws, order statistics and sums among the generators."""
    members = [each for each in generators if isinstance(each, Member) and each.array in facts.arrays]
    sums = [each for each in generators if isinstance(each, Binder) and is_finite_sum(each)]
    for first, second in combinations(members, 2):
        if first.array == second.array:
            yield from (*_ordering(first, second, facts), *_ordering(second, first, facts))
    for total in sums:
        for member in members:
            yield from _member_and_sum(member, total, facts)
            if isinstance(member, Ranked) and total.body != member.array[total.variable]:
                yield from _extreme_and_sum(member, total, generators, facts)
    for member in members:
        yield from _apart_from_the_rest(member, sums, facts)
    for lower, upper in permutations([member for member in members if isinstance(member, Ranked)], 2):
        yield from _between_extremes(lower, upper, sums, facts)
    for span in dict.fromkeys((total.low, total.high) for total in sums):
        if facts.knows(span[1] >= span[0] - 1):
            yield from _gram([total for total in sums if (total.low, total.high) == span], facts)


def _ordering(lower: Member, upper: Member, facts: Facts) -> Iterator[Term]:
    known = facts.arrays[lower.array]
    if type(lower) is Entry and type(upper) is Entry:
        return
    below = lower.rank if isinstance(lower, Ranked) else mul(*known.shape)
    above = upper.rank if isinstance(upper, Ranked) else ONE
    if facts.knows(below <= above):
        if known.distinct and lower.integer:
            yield upper - lower >= above - below
        else:
            yield has_sign(upper - lower, above_zero(known.continuous and facts.knows(below < above)))


def _member_and_sum(member: Member, total: Binder, facts: Facts) -> Iterator[Term]:
    known, count = facts.arrays[member.array], total.high - total.low + 1
    if total.body != member.array[total.variable] or len(known.shape) != 1 or known.indices:
        return
    if not facts.knows(eq(count, known.shape[0])):
        return
    if isinstance(member, Ranked):
        if facts.knows(eq(member.rank, 1)):
            yield total >= count * member
        if facts.knows(eq(member.rank, count)):
            yield total <= count * member
    if not is_infinite(known.low):
        yield has_sign(
            total - member - (count - 1) * known.low, above_zero(known.strict and facts.knows(count > 1))
        )


def _extreme_and_sum(extreme: Ranked, total: Binder, generators: list[Term], facts: Facts) -> Iterator[Term]:
    """A strictly monotone function of a draw is at its greatest and its least at the extremes."""
    known, x = facts.arrays[extreme.array], fresh()
    function = total.body.subs({extreme.array[total.variable]: x})
    if function.random or function.has(total.variable) or not function.has(x) or known.indices:
        return
    bound = function.subs({x: extreme})
    if (total.low, (total.high,)) != (ONE, known.shape) or extreme.rank not in (ONE, total.high):
        return
    if bound not in generators and 1 / bound not in generators:
        return
    way = _direction(function, x, facts.evident(extreme.array[ONE]) == POSITIVE, facts)
    if way in (POSITIVE, NEGATIVE):
        gap = (total.high * bound - total) * (1 if (way == POSITIVE) == (extreme.rank != ONE) else -1)
        yield has_sign(gap, above_zero(known.continuous and facts.knows(total.high > 1)))


def _direction(function: Term, x: Sym, positive: bool, facts: Facts) -> int:
    """The signs of the slope of a logarithm, a power or an exponential, where it exists."""
    if function == log(x):
        return POSITIVE
    count = powers_of(function)[1][0][1]
    if function == exp(count) and not (count / x).has(x):
        return facts.evident(count / x)
    return facts.evident(count) if positive and function == x**count and not count.has(x) else ANY_SIGN


def _apart_from_the_rest(member: Member, sums: list[Binder], facts: Facts) -> Iterator[Term]:
    """Samuelson's inequality, which is Cauchy–Schwarz for the other draws."""
    array, shape = member.array, facts.arrays[member.array].shape
    powers = {
        k: total
        for total in sums
        for k in (1, 2)
        if total.body == array[total.variable] ** k and (total.low, (total.high,)) == (ONE, shape)
    }
    if len(powers) == 2 and facts.knows(all_of(member.indices[0] >= 1, member.indices[0] <= shape[0])):
        yield (shape[0] - 1) * (powers[2] - member**2) >= (powers[1] - member) ** 2


def _between_extremes(least: Ranked, greatest: Ranked, sums: list[Binder], facts: Facts) -> Iterator[Term]:
    """The sum of (X[i] - min) (max - X[i]) is not negative."""
    array, shape = least.array, facts.arrays[least.array].shape
    if (
        greatest.array == array
        and len(shape) == 1
        and (least.rank, greatest.rank) == (ONE, facts.expand(shape[0]))
    ):
        index = fresh("i", integer=True)
        first, second = (sum_over(index, array[index] ** k, ONE, greatest.rank) for k in (1, 2))
        if second in sums:
            yield (least + greatest) * first - greatest.rank * least * greatest >= second


def _gram(sums: list[Binder], facts: Facts) -> Iterator[Term]:
    """Cauchy–Schwarz, the Gram determinants of order 3, and Jensen's inequality for the logarithm."""
    low, high, index = sums[0].low, sums[0].high, fresh("i", integer=True)
    totals: dict[Term, Term] = {ONE: high - low + 1, **{total.at(index): total for total in sums}}
    roots = {body: root for body in totals if (root := _root(body, facts)) is not None}
    for size in (2, 3) if len(roots) <= 5 else (2,):
        for bodies in combinations(roots, size):
            cells = [[totals.get(a if a == b else roots[a] * roots[b]) for b in bodies] for a in bodies]
            rows = [[cell for cell in row if cell is not None] for row in cells]
            if all(len(row) == size for row in rows):
                yield _determinant(rows) >= 0
    yield from _of_counts(totals)
    for body, other in permutations(totals, 2) if len(totals) <= 6 else ():
        # Positive weights on terms that are not negative change no sign. A weight 1/x is none if x may be 0.
        if (
            body != ONE
            and body in roots
            and facts.evident(other / body) == facts.evident(body / other) == POSITIVE
        ):
            yield has_sign(totals[other], facts.evident(totals[body]))
    for body, total in totals.items():
        count = totals[ONE]
        for other in totals if is_call(body, log) and facts.knows(high >= low) else ():
            order = next((k for k in (1, -1, 2) if other == body.children[0] ** k), None)
            if order is not None:
                draw = body.children[0]
                apart = isinstance(draw, Entry) and draw.random and facts.arrays[draw.array].continuous
                strict = apart and draw.children == (index,) and facts.knows(high > low)
                yield has_sign(count * log(totals[other] / count) - order * total, above_zero(strict))
        if is_call(body, absolute) and is_total(body.children[0]):
            yield count * sum_over(index, body.children[0] ** 2, low, high) >= total**2
        if body != ONE and body**2 in totals and not facts.evident(body) & NEGATIVE:
            yield total**2 >= totals[body**2]
            known = facts.arrays.get(body.array) if type(body) is Entry else None
            if known and not known.indices and not is_infinite(known.high):
                yield known.high * total >= totals[body**2]


def _of_counts(totals: dict[Term, Term]) -> Iterator[Term]:
    """How often one quantity takes each of some values adds up to no more than the number of terms."""
    counts: dict[Term, list[Term]] = {}
    for body, total in totals.items():
        if is_call(body, indicator) and isinstance(event := body.children[0], Sign) and event.signs == NULL:
            counts.setdefault(event.term - Num(linear_parts(event.term)[0]), []).append(total)
    yield from (add(*each) <= totals[ONE] for each in counts.values() if len(each) > 1)


def _root(body: Term, facts: Facts) -> Term | None:
    """Something whose square is the body."""
    coefficient, factors = powers_of(body)
    for base, exponent in factors:
        if (small_integer(exponent) or 1) % 2 and facts.evident(base) & NEGATIVE:
            return None
    return mul(*(power(base, exponent / 2) for base, exponent in factors)) if coefficient == 1 else None


def _determinant(rows: list[list[Term]]) -> Term:
    if len(rows) == 1:
        return rows[0][0]
    minors = ([row[:place] + row[place + 1 :] for row in rows[1:]] for place in range(len(rows)))
    return sum(
        ((-1) ** place * rows[0][place] * _determinant(minor) for place, minor in enumerate(minors)), ZERO
    )
