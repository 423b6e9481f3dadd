"""Sums of a term over the rows of the data, as Arb balls."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import accumulate
from math import comb
from typing import Any

import flint
from flint import arb, arb_series, fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.enclosures import Value, evaluate
from thetahat.algebra.terms import Num, Sym, Term, add
from thetahat.theory.observed.programs import Program

# Sorted values are summed in blocks, through Taylor polynomials with this many terms and a bounded remainder.
BLOCK, ORDER = 64, 14
MOST_SUMMED_ONE_BY_ONE, ROWS_AT_ONCE, ROUGH_BITS = 1500, 2000, 24
_Body = Callable[..., list[Any]]


_rough = ContextVar("rough", default=False)


@contextmanager
def roughly() -> Iterator[None]:
    """Long sums may be enclosed more loosely, and so faster."""
    token = _rough.set(True)
    try:
        yield
    finally:
        _rough.reset(token)


class Table:
    """Columns of integers, each over its own denominator. `names` stand for the cells of one row."""

    def __init__(self, columns: Sequence[tuple[Sequence[int], int]], source: Hashable) -> None:
        self.source = source  # tells apart the tables of one data set
        self.columns = [numbers for numbers, _ in columns]
        self.commons = [common for _, common in columns]
        self.names = [Sym(f"#cell{place}") for place in range(len(columns))]
        self.size = len(self.columns[0])
        self.sums: dict[Term, Term] = {}
        self._balls: tuple[int, list[Any]] = 0, []  # a precision, and the distinct rows at it
        self._moments: dict[tuple[int, int], list[fmpq]] = {}

    @cached_property
    def counts(self) -> Mapping[tuple[int, ...], int]:
        return Counter(zip(*self.columns, strict=True))

    def has_at_most(self, rows: int) -> bool:
        """Whether it has so few distinct rows. A first look spares counting them all."""
        return (
            all(len(set(column[: 4 * rows])) <= rows for column in self.columns) and len(self.counts) <= rows
        )

    @cached_property
    def ends(self) -> list[tuple[fmpq, fmpq]]:
        pairs = zip(self.columns, self.commons, strict=True)
        return [(fmpq(min(column), common), fmpq(max(column), common)) for column, common in pairs]

    @property
    def hull(self) -> list[Term]:
        """Conditions that every row meets."""
        pairs = zip(self.names, self.ends, strict=True)
        return [each for name, (low, high) in pairs for each in (name >= Num(low), name <= Num(high))]

    def without_zeros(self) -> Table:
        """For one column."""
        return Table([([x for x in self.columns[0] if x], self.commons[0])], (self.source, "not 0"))

    def each(self, body: Term) -> Iterator[tuple[Term, int]]:
        """The body at each distinct row, with how often that row occurs."""
        for row, count in self.counts.items():
            cells = zip(self.names, row, self.commons, strict=True)
            yield body.subs({name: Num(fmpq(number, common)) for name, number, common in cells}), count

    def values(self, body: Term) -> Iterator[Value]:
        """For each distinct row, the body there times how often the row occurs. Exact if possible."""
        for row, count in self.counts.items():
            yield evaluate(body, dict(zip(self.names, map(fmpq, row, self.commons), strict=True))) * count

    def spelled_out(self, body: Term) -> Term:
        return add(*(term * count for term, count in self.each(body)))

    def total(self, body: Term, variables: Sequence[Sym] = ()) -> Callable[..., arb]:
        """The sum over the rows, at balls for the variables. It is not finite where it cannot be enclosed."""
        program = Program(body, variables, self.names)
        if len(self.names) == 1 and program.takes_series and not self.has_at_most(MOST_SUMMED_ONE_BY_ONE):
            return lambda *point: self._by_blocks(program.at(point), len(program), 0, -(-self.size // BLOCK))
        return lambda *point: self._one_by_one(program.at(point), len(program))

    def _one_by_one(self, body: _Body, cost: int) -> arb:
        if self._balls[0] < flint.ctx.prec:
            rows, chunks = list(self.counts.items()), []
            for start in range(0, len(rows), ROWS_AT_ONCE):
                cells, counts = zip(*rows[start : start + ROWS_AT_ONCE], strict=True)
                chunks.append((list(map(_as_balls, zip(*cells, strict=True), self.commons)), counts))
            self._balls = flint.ctx.prec, chunks
        total = arb(0)
        for columns, counts in self._balls[1]:
            spend(5 + len(counts) * cost // 8)
            total = sum(map(operator.mul, body(*columns), counts), total)
            if not total.is_finite():
                break
        return total

    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self.columns[0])

    @cached_property
    def _power_sums(self) -> list[list[int]]:
        """For each power, its exact sum over the values before each block."""
        sums: list[list[int]] = [[] for _ in range(ORDER + 1)]
        for start in range(0, self.size, BLOCK):
            powers = block = self.ordered[start : start + BLOCK]
            sums[0].append(len(block))
            for order in range(1, ORDER + 1):
                powers = list(map(operator.mul, powers, block)) if order > 1 else block
                sums[order].append(sum(powers))
        return [[0, *accumulate(each)] for each in sums]

    def _about(self, centre: int, first: int, last: int) -> list[fmpq]:
        if (first, last) not in self._moments:
            raw = [sums[last] - sums[first] for sums in self._power_sums]
            shifts = [(-centre) ** k for k in range(ORDER + 1)]
            self._moments[first, last] = [
                fmpq(sum(comb(k, j) * raw[j] * shifts[k - j] for j in range(k + 1)), self.commons[0] ** k)
                for k in range(ORDER + 1)
            ]
        return self._moments[first, last]

    def _by_blocks(self, body: _Body, cost: int, first: int, last: int) -> arb:
        """Taylor's theorem. ORDER is even, so the remainder is the last moment times a derivative."""
        spend(20 + 4 * cost)
        common, stop = self.commons[0], min(last * BLOCK, self.size)
        low, high = self.ordered[first * BLOCK], self.ordered[stop - 1]
        centre, count = (low + high) // 2, stop - first * BLOCK
        middle = arb(fmpq(centre, common))
        value = body([middle])[0]
        if not value.is_finite():
            return self._split(body, cost, first, last)
        bits = ROUGH_BITS if _rough.get() else flint.ctx.prec - 16
        wanted = count * (value.rad() + (1 + abs(value.mid())) * arb(2) ** -bits)
        whole = arb(fmpq(low, common)).union(arb(fmpq(high, common)))
        if value.rel_accuracy_bits() < 12 and (rough := body([whole])[0] * count).rad() < 2 * wanted:
            return rough
        moments = self._about(centre, first, last)
        remainder = _taylor(body, whole)[ORDER] * moments[ORDER]
        if remainder.is_finite() and remainder.rad() <= wanted:
            return sum(map(operator.mul, _taylor(body, middle)[:ORDER], moments), remainder)
        return self._split(body, cost, first, last)

    def _split(self, body: _Body, cost: int, first: int, last: int) -> arb:
        if last - first == 1:
            block = self.ordered[first * BLOCK : last * BLOCK]
            spend(len(block) * cost // 8)
            return sum(body(_as_balls(block, self.commons[0])), arb(0))
        half = (first + last) // 2
        total = self._by_blocks(body, cost, first, half)
        return total + self._by_blocks(body, cost, half, last) if total.is_finite() else total


def _as_balls(numbers: Sequence[int], common: int) -> list[arb]:
    under = arb(common)
    return [arb(number) / under for number in numbers]


def _taylor(body: _Body, at: arb) -> list[arb]:
    before, flint.ctx.cap = flint.ctx.cap, ORDER + 1
    try:
        found = body([arb_series([at, 1])])[0]
    except (ValueError, ZeroDivisionError):
        return [arb.nan()] * (ORDER + 1)
    finally:
        flint.ctx.cap = before
    known = found.coeffs() if type(found) is arb_series else [found]
    return known + [arb(0)] * (ORDER + 1 - len(known))
