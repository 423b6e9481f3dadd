"""The normal form of sums and products of symbolic length.

A sum splits into sums of monomials. Indicators of the index move its limits, powers of the index are
added up, and what remains is a generator, with its nested sums in one fixed order.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from flint import fmpq_poly

from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.failures import Singular
from thetahat.algebra.functions import gamma, log
from thetahat.algebra.logic import all_of, choice, eq, for_all, indicator, negate
from thetahat.algebra.terms import (
    FALSE,
    NEGATIVE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Add,
    Binder,
    Entry,
    Member,
    Mul,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    as_term,
    bind,
    exp,
    is_call,
    is_infinite,
    linear_parts,
    mul,
    power,
    powers_of,
    product_over,
    scale,
    small_integer,
    sum_over,
)

if TYPE_CHECKING:
    from thetahat.algebra.facts import Facts

MOST_UNROLLED = 60


@dataclass(frozen=True)
class Range:
    index: Sym
    low: Term
    high: Term

    @property
    def length(self) -> Term:
        return self.high - self.low + 1

    def holds(self, point: Term) -> Term:
        return all_of(point >= self.low, point <= self.high)


def is_finite_sum(term: Term) -> bool:
    return (
        type(term) is Binder and term.kind == "sum" and not (is_infinite(term.low) or is_infinite(term.high))
    )


def rewrite_binder(binder: Binder, facts: Facts) -> Term:
    if _is_settled(binder) and not facts.thorough:
        return binder
    index, body = binder.opened()
    low, high = (end if is_infinite(end) else facts.expand(end) for end in (binder.low, binder.high))
    span = Range(index, low, high)
    if binder.kind == "all":
        return _for_all(binder, span, body, facts)
    if binder.kind == "integral" or is_infinite(low) or is_infinite(high):
        return _infinite(binder.kind, span, body, facts)
    return _sum(span, body, facts) if binder.kind == "sum" else _product(span, body, facts)


@lru_cache(maxsize=4096)
def _is_settled(binder: Binder) -> bool:
    """Whether it is a sum that no fact can change: of a product of entries at its index."""
    weight, factors = powers_of(binder.body)
    if binder.kind != "sum" or weight != 1 or not binder.body.arrays:
        return False
    if not all(type(end) in (Num, Sym) for end in (binder.low, binder.high)):
        return False
    if small_integer(binder.high - binder.low, 1) is not None:
        return False
    for base, count in factors:
        own = base == binder.variable or (type(base) is Entry and base.indices == (binder.variable,))
        if not own or small_integer(count) is None:
            return False
    return True


def _for_all(binder: Binder, span: Range, body: Term, facts: Facts) -> Term:
    if facts.knows(binder):
        return TRUE
    if facts.knows(negate(binder)):
        return FALSE
    return for_all(span.index, facts.over(span.index, span.low, span.high).rewrite(body), span.low, span.high)


def _infinite(kind: str, span: Range, body: Term, facts: Facts) -> Term:
    """Parts of a convergent sum or integral need not converge, so only constant factors come out."""
    index, low, high = span.index, span.low, span.high
    ordered = kind != "integral" or facts.knows(low <= high)
    inner = facts.over(index, low, high) if ordered else facts.plus(varying=(index,))
    coefficient, factors = powers_of(inner.simplify(body))
    if kind == "product" or not (kind == "sum" or facts.knows(low < high)):
        return bind(kind, index, scale(mul(*(power(*pair) for pair in factors)), coefficient), low, high)
    powers = [power(*pair) for pair in factors]
    outside = [each for each in powers if not each.has(index) and not facts.sign(each) & NULL]
    inside = mul(*(each for each in powers if each not in outside))
    return scale(mul(*outside, bind(kind, index, inside, low, high)), coefficient)


def unrolled(span: Range, body: Term, most: int) -> list[Term] | None:
    count = small_integer(span.length)
    if count is None or count > most:
        return None
    return [body.subs({span.index: span.low + step}) for step in range(count)]


def _most_unrolled(body: Term, facts: Facts) -> int:
    return MOST_EXPANDED if not body.arrays else MOST_UNROLLED if facts.thorough else 1


def _sum(span: Range, body: Term, facts: Facts) -> Term:
    terms = unrolled(span, body, _most_unrolled(body, facts))
    if terms is not None:
        return facts.rewrite(add(*terms))
    parts = facts.over(span.index, span.low, span.high).collect(body, lambda part: part.has(span.index))
    total = add(*(weight * _monomial_sum(span, monomial, facts) for monomial, weight in parts.items()))
    return _unless_empty(span, total, ZERO, [*parts.values()], facts)


def _unless_empty(span: Range, value: Term, empty: Term, moved_out: list[Term], facts: Facts) -> Term:
    """What came out from under the sign was simplified for a range that is not empty, and may need that."""
    lengths = span.length.symbols
    if all(not part.has(*lengths) or _exists(part, facts) for part in moved_out) or facts.knows(
        span.high >= span.low
    ):
        return value
    return choice(span.high >= span.low, value, empty)


def _exists(term: Term, facts: Facts) -> bool:
    """Whether it is total, but for divisors that are plainly not 0."""
    return all(
        is_total(base)
        and (times := small_integer(count)) is not None
        and (times > 0 or not facts.evident(base) & NULL)
        for base, count in powers_of(term)[1]
    )


def is_total(term: Term) -> bool:
    """Whether the term is a polynomial in symbols, entries, indicators and sums, and so exists anywhere."""
    if type(term) is Mul:
        return all((small_integer(count) or 0) > 0 and is_total(base) for base, count in term.factors)
    if type(term) is Add or is_finite_sum(term):
        return all(map(is_total, term.children))
    return type(term) in (Num, Sym, Entry) or is_call(term, indicator)


def _monomial_sum(span: Range, monomial: Term, facts: Facts) -> Term:
    index, low, high = span.index, span.low, span.high
    factors = powers_of(monomial)[1]
    if not factors:
        return span.length
    if (
        len(factors) == 1
        and factors[0][0] == index
        and (small_integer(factors[0][1], MOST_EXPANDED) or 0) > 0
    ):
        return power_sum(small_integer(factors[0][1]) or 0, low, high)
    for base, count in factors:
        if is_call(base, choice) and count == ONE and _is_cut(base, index):
            holds, then, otherwise = base.children
            return _sum(span, monomial / base * (otherwise + indicator(holds) * (then - otherwise)), facts)
        if is_call(base, indicator) and type(count) is Num and count.value > 0:
            found = _restricted(span, base.children[0], monomial / power(base, count), facts)
            if found is not None:
                return found
    members = [part for part in monomial.walk() if isinstance(part, Member) and part.has(index)]
    offsets = [small_integer(place - index) for part in members for place in part.indices if place.has(index)]
    places = [place for part in members for place in part.indices if place.has(index)]
    if places and all(
        (place + index).plain and (place + index).leaves <= monomial.leaves - {index} for place in places
    ):
        # Every position runs backwards, so turn the sum round.
        top = places[0] + index
        return _sum(Range(index, top - high, top - low), monomial.subs({index: top - index}), facts)
    if offsets and None not in offsets and (least := min(offset or 0 for offset in offsets)):
        return _sum(Range(index, low + least, high + least), monomial.subs({index: index - least}), facts)
    if len(members) == 1 and (found := _by_value(span, monomial, members[0], facts)) is not None:
        return found
    if (
        facts.thorough
        and (members or monomial.height)
        and is_total(monomial)
        and (found := _aligned(span, monomial, facts)) is not None
    ):
        return found
    ranges, parts = flatten(monomial, rectangular=index)
    return _nested([span, *ranges], parts) if 0 < len(ranges) < 6 else sum_over(index, monomial, low, high)


def _is_cut(part: Term, index: Sym) -> bool:
    """Whether a choice turns on the index alone, and both its values exist anywhere."""
    holds, *values = part.children
    return holds.has(index) and not (holds.arrays or holds.height) and all(map(is_total, values))


def power_sum(degree: int, low: Term, high: Term) -> Term:
    """Faulhaber's formula."""
    weights = fmpq_poly.bernoulli_poly(degree + 1).coeffs()
    differences = (scale((high + 1) ** k - low**k, weight) for k, weight in enumerate(weights) if k)
    return add(*differences) / (degree + 1)


def _restricted(span: Range, condition: Term, rest: Term, facts: Facts) -> Term | None:
    """The sum of `rest` over the indices that meet a condition such as i = a or i >= a."""
    index, low, high = span.index, span.low, span.high
    if type(condition) is not Sign or condition.signs not in (NULL, NONNEGATIVE):
        return None
    way = next((way for way in (1, -1) if not (condition.term - way * index).has(index)), None)
    if way is None or not facts.is_integer(edge := index - way * condition.term):
        return None

    def where(holds: Term, part: Range) -> Term:
        holds = facts.rewrite(holds)
        if holds is FALSE:
            return ZERO
        if holds is not TRUE and not is_total(rest):
            return choice(holds, _sum(part, rest, facts.plus(holds)), ZERO)
        return facts.rewrite(indicator(holds)) * _sum(part, rest, facts)

    if condition.signs == NULL:
        return where(span.holds(edge), Range(index, edge, edge))
    part = Range(index, edge, high) if way > 0 else Range(index, low, edge)
    inside = edge >= low if way > 0 else edge <= high
    if facts.knows(inside):
        return where(part.length >= 0, part)
    return where(negate(inside), span) + where(all_of(inside, part.length >= 0), part)


def _by_value(span: Range, monomial: Term, member: Member, facts: Facts) -> Term | None:
    known = facts.arrays.get(member.array)
    if known is None:
        return None
    if type(member) is Ranked:
        # Sorting does not change a sum over the whole sample.
        whole = len(known.shape) == 1 and span.low == ONE and span.high == facts.expand(known.shape[0])
        if whole and member.rank == span.index and not monomial.subs({member: Sym("value")}).has(span.index):
            return sum_over(
                span.index, monomial.subs({member: member.array[span.index]}), span.low, span.high
            )
    elif facts.thorough and member.integer and (known.low, known.high) == (ZERO, ONE):
        # Any function of a value that is 0 or 1 is linear in it.
        try:
            zero, one = monomial.subs({member: 0}), monomial.subs({member: 1})
        except Singular:
            return None
        if zero != ZERO or monomial != one * member:
            return _sum(span, zero + (one - zero) * member, facts)
    elif facts.thorough and known.values:
        # A function of one of a few values is a combination of the indicators of all but the first.
        marks = [indicator(eq(member, value)) for value in known.values[1:]]
        try:
            first, *others = (monomial.subs({member: value}) for value in known.values)
        except Singular:
            return None
        if not any(monomial == other * mark for other, mark in zip(others, marks, strict=True)):
            steps = ((other - first) * mark for other, mark in zip(others, marks, strict=True))
            return add(_sum(span, first, facts), *(_sum(span, step, facts) for step in steps))
    return None


def _aligned(span: Range, monomial: Term, facts: Facts) -> Term | None:
    """Start at 1 and end at a limit with no constant. An entry just outside an array cancels again."""
    index, low, high = span.index, span.low, span.high

    def at(point: Term) -> Term:
        return facts.rewrite(monomial.subs({index: point}))

    start = small_integer(low, 12)
    if start is None:
        if not facts.knows(low >= 1):
            return None
        return _sum(Range(index, ONE, high), monomial, facts) - _sum(
            Range(index, ONE, low - 1), monomial, facts
        )
    if start != 1 and facts.knows(high >= 0):
        step = 1 if start < 1 else -1
        return _sum(Range(index, low + step, high), monomial, facts) + step * at(low if step > 0 else low - 1)
    extra = linear_parts(high)[0]
    if high.leaves and 0 < abs(extra) <= 12 and extra.q == 1 and facts.knows(high - Num(extra) >= 0):
        step = 1 if extra > 0 else -1
        return _sum(Range(index, low, high - step), monomial, facts) + step * at(
            high if step > 0 else high + 1
        )
    return _by_parts(span, monomial, facts) if start == 1 else None


def _by_parts(span: Range, monomial: Term, facts: Facts) -> Term | None:
    """With F and G the running totals of f and g, the sum of f G + g F is F G plus the sum of f g."""
    index = span.index
    running = [part for part in monomial.walk() if type(part) is Binder]
    if len(running) != 1 or (running[0].low, running[0].high) != (ONE, index) or running[0].body.has(index):
        return None
    f, g = monomial / running[0], running[0].at(index)
    own = sum_over(index, f, ONE, index)
    if f.height or (f.arrays and own.hash < running[0].hash):
        return None
    both = _sum(span, f, facts) * _sum(span, g, facts) + _sum(span, f * g, facts)
    return both / 2 if f == g else both - _sum(span, g * own, facts)


def flatten(
    monomial: Term, rectangular: Sym | None = None, wanted: Term | None = None
) -> tuple[list[Range], list[Term]]:
    """A product of sums as one sum over several indices, outermost first, and its factors.

    With `rectangular`, sums whose limits hold that index or another opened one stay closed. With
    `wanted`, so do those that share no leaf with it.
    """
    ranges: list[Range] = []
    coefficient, pending = powers_of(monomial)[0], list(powers_of(monomial)[1])
    factors: list[Term] = [Num(coefficient)] * (coefficient != 1)
    while pending:
        base, exponent = pending.pop()
        count = small_integer(exponent, 12) or 0
        if count > 0 and isinstance(base, Binder) and is_finite_sum(base):
            opened = [] if rectangular is None else [rectangular, *(each.index for each in ranges)]
            if not (base.low.has(*opened) or base.high.has(*opened)) and (
                wanted is None or base.has(*wanted.leaves)
            ):
                for _ in range(count):
                    index, body = base.opened()
                    ranges.append(Range(index, base.low, base.high))
                    weight, inner = powers_of(body)
                    pending += inner
                    factors += [Num(weight)] * (weight != 1)
                continue
        factors.append(power(base, exponent))
    return ranges, factors


def _nested(ranges: list[Range], factors: list[Term]) -> Term:
    """Split into unconnected parts, and nest each in the shallowest order, with ties broken by hash."""
    pieces = []
    while ranges:
        linked, ranges, own = [ranges[0]], ranges[1:], []
        for span in linked:
            own += [factor for factor in factors if factor.has(span.index)]
            factors = [factor for factor in factors if not factor.has(span.index)]
            linked += [other for other in ranges if any(factor.has(other.index) for factor in own)]
            ranges = [other for other in ranges if other not in linked]
        orders = [
            sum_over(
                span.index,
                _nested([other for other in linked if other is not span], own),
                span.low,
                span.high,
            )
            for span in linked
        ]
        pieces.append(min(orders, key=lambda order: (order.height, order.hash)))
    return mul(*pieces, *factors)


def _product(span: Range, body: Term, facts: Facts) -> Term:
    index, low, high = span.index, span.low, span.high
    terms = unrolled(span, body, _most_unrolled(body, facts))
    if terms is not None:
        return facts.rewrite(mul(*terms))
    inner = facts.over(index, low, high)
    coefficient, factors = powers_of(inner.simplify(body))
    pieces, kept = [power(as_term(coefficient), span.length)], []
    for base, count in factors:
        if base.has(index) and type(count) is Num and count.integer and inner.sign(base) == NEGATIVE:
            base, pieces[0] = -base, pieces[0] * power(-ONE, count * span.length)
        slope = next((weight for piece, weight in linear_parts(base)[1] if piece == index), None)
        if not base.has(index):
            pieces.append(power(base, sum_over(index, count, low, high)))
        elif inner.sign(base) != POSITIVE:
            whole = type(count) is Num and count.integer
            kept.append(
                power(
                    product_over(index, base if whole else power(base, count), low, high),
                    count if whole else ONE,
                )
            )
        elif slope is not None and not count.has(index) and not (base - scale(index, slope)).has(index):
            pieces.append(power(_linear_product(span, base, Num(slope), facts), count))
        else:
            pieces.append(exp(sum_over(index, count * log(base), low, high)))
    moved_out = [part for pair in factors for part in pair if not part.has(index)]
    return _unless_empty(span, facts.rewrite(mul(*pieces)) * mul(*kept), ONE, moved_out, facts)


def _linear_product(span: Range, factor: Term, slope: Num, facts: Facts) -> Term:
    """The product of positive numbers in arithmetic progression."""
    step = Num(abs(slope.value))
    least = factor.subs({span.index: span.low if slope.value > 0 else span.high}) / step
    value = step**span.length * gamma(least + span.length) / gamma(least)
    return value if facts.knows(least > 0) else choice(span.high >= span.low, value, ONE)
