"""Polynomials in named draws and in sums of functions of identically distributed draws.

With M the joint generating function of the functions of one draw, that of their sums over n draws is
F = M**n, so M dF = n F dM. Its derivatives give each joint moment from lower ones, whatever n is.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import combinations, product
from math import comb, prod
from typing import Any

from thetahat.algebra.budget import spend
from thetahat.algebra.derivative import diff
from thetahat.algebra.failures import TooLarge
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of, any_of, ne, negate
from thetahat.algebra.ring import Poly, Ring, times
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    Add,
    Array,
    Binder,
    Entry,
    Mul,
    Num,
    Sym,
    Term,
    add,
    fresh,
    mul,
    power,
    powers_of,
    small_integer,
)
from thetahat.theory.moments.draws import Draws, draws_in, only_draw

MOST_DEGREE = 40
POWER_SUMS = theorem(
    "moments_of_sums_of_iid",
    "expanding, and using the independence of the draws",
    """The joint moments of sums of functions of n independent draws from one law are polynomials in n and in
    the joint moments of one draw, wherever those are finite.""",
)
Counts = tuple[int, ...]


@dataclass
class _Block:
    """Draws of one array that enter only through sums. `totals` maps a sum's stand-in to its function."""

    array: Array
    size: Term
    totals: dict[Any, Term] = field(default_factory=dict)
    centred: bool = False


@dataclass(frozen=True)
class _Wanted:
    """E[product of totals**counts * product over the draws of tilt]."""

    block: int
    counts: Counts
    tilt: Term


def expect(term: Term, draws: Draws) -> Term | None:
    split = _split(term, draws)
    if split is None:
        return None
    term, blocks = split
    facts, totals = draws.context.facts, [total for block in blocks for total in block.totals]
    rows = []
    for monomial, coefficient in facts.collect(term, lambda part: part.random or part.has(*totals)).items():
        row = _parts_of(monomial, blocks, draws)
        if row is None:
            return None
        rows.append((coefficient, *row))
    if all(not named and all(each.tilt == ONE for each in wanted) for _, named, wanted in rows):
        for block in blocks:
            block.centred = max(
                _degree(block, w[blocks.index(block)].counts) for *_, w in rows
            ) > 2 and _ignores_shifts(term, block, draws)
    weights = [
        coefficient * mul(*(_of_named(*pair, draws) for pair in named.items()))
        for coefficient, named, _ in rows
    ]
    value = _Moments(blocks, draws).total(weights, [wanted for *_, wanted in rows])
    draws.context.cite(POWER_SUMS)
    return value


def _split(term: Term, draws: Draws) -> tuple[Term, list[_Block]] | None:
    """Write each sum as its named draws plus a stand-in for the rest, which is independent of them."""
    context = draws.context
    named = [draw for draw in draws_in(term) if draw.leaves <= term.leaves]
    if any(type(draw) is not Entry or any(index.random for index in draw.indices) for draw in named):
        return None
    for first, second in combinations(named, 2):
        if first.array == second.array and not context.knows(any_of(*map(ne, first.indices, second.indices))):
            return None
    blocks: dict[Array, _Block] = {}
    ranges: dict[Array, tuple[Term, Term]] = {}
    stand_ins: dict[Term, Term] = {}
    for total in term.walk():
        if not (isinstance(total, Binder) and total.random):
            continue
        members = draws_in(total)
        array, span = members[0].array, (total.low, total.high)
        if not is_finite_sum(total) or members != [array[total.variable]] or not draws.model(array).is_iid:
            return None
        function = total.body.subs({members[0]: draws.value(array)})
        if (
            function.has(total.variable)
            or not total.leaves <= term.leaves
            or ranges.setdefault(array, span) != span
        ):
            return None
        inside = []
        for draw in named:
            if draw.array == array:
                within = all_of(draw.indices[0] >= total.low, draw.indices[0] <= total.high)
                if context.knows(within):
                    inside.append(draw)
                elif not context.knows(negate(within)):
                    return None
        block = blocks.setdefault(array, _Block(array, total.high - total.low + 1 - len(inside)))
        block.totals[rest := fresh("total", integer=total.integer)] = function
        stand_ins[total] = add(rest, *(function.subs({draws.value(array): draw}) for draw in inside))
    return term.subs(stand_ins), list(blocks.values())


def _parts_of(
    monomial: Term, blocks: list[_Block], draws: Draws
) -> tuple[dict[Entry, Term], list[_Wanted]] | None:
    """The monomial's function of each named draw, and what it asks of each block."""
    facts = draws.context.facts
    owners: dict[Any, int] = {total: number for number, block in enumerate(blocks) for total in block.totals}
    named: dict[Entry, Term] = {}
    counts: dict[Term, int] = {}
    tilts = [ONE] * len(blocks)
    pending = list(powers_of(monomial)[1])
    while pending:
        base, exponent = pending.pop()
        factor = power(base, exponent)
        if base in owners and (small_integer(exponent) or 0) > 0:
            counts[base] = small_integer(exponent) or 0
        elif not factor.has(*owners) and (entry := only_draw(factor)) is not None:
            named[entry] = named.get(entry, ONE) * factor
        elif base.random or base.has(*owners) or not facts.knows(base > 0):
            return None
        else:
            parts = facts.collect(exponent, lambda part: part.random or part.has(*owners))
            if len(parts) > 1:
                pending += [(base, piece * weight) for piece, weight in parts.items()]
                continue
            ((total, weight),) = parts.items()
            if total not in owners:
                return None
            tilts[owners[total]] *= power(base, weight * blocks[owners[total]].totals[total])
    if sum(counts.values()) > MOST_DEGREE:
        raise TooLarge(f"a product of more than {MOST_DEGREE} sums")
    wanted = [
        _Wanted(k, tuple(counts.get(total, 0) for total in block.totals), tilts[k])
        for k, block in enumerate(blocks)
    ]
    return named, wanted


def _of_named(entry: Entry, function: Term, draws: Draws) -> Term:
    mean = draws.mean(entry.array, function.subs({entry: draws.value(entry.array)}))
    return mean.subs(dict(zip(draws.place(entry.array).indices, entry.indices, strict=True)))


def _degree(block: _Block, counts: Counts) -> int:
    orders = (small_integer(powers_of(function)[1][0][1]) or 0 for function in block.totals.values())
    return sum(order * count for order, count in zip(orders, counts, strict=True))


def _ignores_shifts(term: Term, block: _Block, draws: Draws) -> bool:
    """Whether the statistic is the same for deviations from the mean, whose moments are fewer."""
    x = draws.value(block.array)
    by_function: dict[Term, Term] = {
        ONE: block.size,
        **{function: total for total, function in block.totals.items()},
    }
    changes = []
    for total, function in block.totals.items():
        order = small_integer(powers_of(function)[1][0][1]) or 0
        if function != x**order or x ** (order - 1) not in by_function:
            return False
        changes.append(order * by_function[x ** (order - 1)] * diff(term, total))
    return draws.context.facts.is_zero(add(*changes))


class _Moments:
    """The recursion, in one polynomial ring. A moment that is no polynomial waits behind a stand-in."""

    def __init__(self, blocks: list[_Block], draws: Draws) -> None:
        self.blocks, self.draws = blocks, draws
        self.waiting: dict[Term, Term] = {}
        self.of_one: dict[_Wanted, Term] = {}
        self.memo: dict[_Wanted, Poly] = {}
        self.ring = Ring([])

    def total(self, weights: list[Term], rows: list[list[_Wanted]]) -> Term:
        wanted = sorted(
            (each for row in rows for each in row),
            key=lambda each: -_degree(self.blocks[each.block], each.counts),
        )
        for each in wanted:
            self._gather(each)
        scaled = [
            weight * mul(*(self._mass(each) for each in row))
            for weight, row in zip(weights, rows, strict=True)
        ]
        if not self.of_one:
            return add(*scaled)
        facts = self.draws.context.facts
        scaled = [facts.prepared(weight) for weight in scaled]
        self.sizes = [self._polynomial(block.size) for block in self.blocks]
        self.ring = ring = facts.ring(*scaled, *self.of_one.values(), *self.sizes)
        top, bottom = ring.one * 0, ring.one
        for weight, row in zip(scaled, rows, strict=True):
            over, under = ring.fraction(weight)
            for each in row:
                over = times(over, self._joint(each))
            common = bottom.gcd(under)
            top, bottom = times(top, under / common) + times(over, bottom / common), bottom * (under / common)
        return ring.quotient(top, bottom).subs(self.waiting)

    def _mass(self, wanted: _Wanted) -> Term:
        block = self.blocks[wanted.block]
        return ONE if wanted.tilt == ONE else self.draws.mean(block.array, wanted.tilt) ** block.size

    def _gather(self, wanted: _Wanted) -> None:
        block = self.blocks[wanted.block]
        by_function: dict[Term, Term] = {}
        for counts in product(*(range(count, -1, -1) for count in wanted.counts)):
            key = _Wanted(wanted.block, counts, wanted.tilt)
            if any(counts) and key not in self.of_one:
                function = mul(
                    *(each**count for each, count in zip(block.totals.values(), counts, strict=True))
                )
                if function not in by_function:
                    mean = self.draws.mean(block.array, function * wanted.tilt, centred=block.centred)
                    tilted = mean if wanted.tilt == ONE else mean / self.draws.mean(block.array, wanted.tilt)
                    by_function[function] = self._polynomial(tilted)
                self.of_one[key] = by_function[function]

    def _polynomial(self, term: Term) -> Term:
        if _is_polynomial(term):
            return self.draws.context.facts.substituted(term)
        known = next((name for name, value in self.waiting.items() if value == term), None)
        name = fresh("moment") if known is None else known
        self.waiting[name] = term
        return name

    def _joint(self, wanted: _Wanted) -> Poly:
        found = self.memo.get(wanted)
        if found is not None:
            return found
        if not any(wanted.counts):
            return self.ring.one
        # Differentiating in the rarest sum leaves the fewest terms.
        place = min((k for k, count in enumerate(wanted.counts) if count), key=wanted.counts.__getitem__)
        size = self.ring.fraction(self.sizes[wanted.block])[0]
        by_moment: dict[Term, list[Poly]] = {}
        for part in product(*(range(count + 1) for count in wanted.counts)):
            moment = self.of_one.get(_Wanted(wanted.block, part, wanted.tilt))
            if moment is None or moment == 0:
                continue
            ways = prod(map(comb, wanted.counts, part))
            rest = self._joint(
                _Wanted(
                    wanted.block, tuple(a - b for a, b in zip(wanted.counts, part, strict=True)), wanted.tilt
                )
            )
            with_size = ways * part[place] // wanted.counts[place]
            sums = by_moment.setdefault(moment, [0, 0])
            sums[0], sums[1] = sums[0] + rest * with_size, sums[1] + rest * (with_size - ways)
            spend(3 + len(rest) // 100)
        found = self.ring.one * 0
        for moment, (growing, fixed) in by_moment.items():
            found += times(self.ring.fraction(moment)[0], size * growing + fixed)
        self.memo[wanted] = found
        return found


def _is_polynomial(term: Term) -> bool:
    # Moments from cumulants share their parts many times over, so each part is looked at once.
    return all(
        all((small_integer(count, 100) or 0) > 0 for _, count in part.factors)
        if type(part) is Mul
        else type(part) in (Num, Sym, Entry, Add)
        for part in term.walk()
    )
