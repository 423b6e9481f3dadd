"""Sums of a term over the rows of the data, as Arb balls."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from math import comb
from typing import Any

import flint
from flint import arb, arb_series, fmpq

from thetahat.algebra.budget import spend
from thetahat.algebra.enclosures import Imprecise, evaluate
from thetahat.algebra.functions import PI, gamma, log
from thetahat.algebra.terms import E_BASE, Add, App, Mul, Num, Sym, Term, add, is_call

# Sorted values are summed in blocks, through Taylor polynomials with this many terms and a bounded remainder.
BLOCK, ORDER = 64, 14
MOST_SUMMED_ONE_BY_ONE = 1500
_ON_SERIES = ("log", "gamma", "atan", "erf", "sin", "cos")


def _whole_power(x: Any, count: int) -> Any:
    if count < 0:
        return 1 / _whole_power(x, -count)
    if count == 1:
        return x
    if type(x) is not arb or x.rel_accuracy_bits() > 10:
        return x**count
    # Arb's own power of a wide ball is far wider than the range of the power.
    low, high = (x.lower(), x.upper()) if count % 2 else (x.abs_lower(), x.abs_upper())
    return _times_itself(low, count).union(_times_itself(high, count))


def _times_itself(x: arb, count: int) -> arb:
    return x if x.is_zero() else x**count


class Program:
    """A term as a list of operations on balls. If `takes_series`, power series pass through it as well."""

    def __init__(self, term: Term, inputs: Sequence[Sym]) -> None:
        self.inputs, self.takes_series = inputs, True
        self._places: dict[Term, int] = {name: place for place, name in enumerate(inputs)}
        self._steps: list[tuple[Callable[..., Any], int | None, int | None]] = []
        self._result = self._place(term)

    def __len__(self) -> int:
        return len(self._steps)

    def __call__(self, *given: Any) -> Any:
        values = list(given)
        for step, first, second in self._steps:
            if second is not None:
                values.append(step(values[first], values[second]))  # type: ignore[index]
            else:
                values.append(step(given) if first is None else step(values[first]))
        return values[self._result]

    def _step(self, step: Callable[..., Any], first: int | None = None, second: int | None = None) -> int:
        self._steps.append((step, first, second))
        return len(self.inputs) + len(self._steps) - 1

    def _place(self, term: Term) -> int:
        if term not in self._places:
            self._places[term] = self._compile(term)
        return self._places[term]

    def _compile(self, term: Term) -> int:
        if type(term) is Num or term is PI:
            return self._step(lambda _: arb(evaluate(term, {})))
        if type(term) is Add:
            places = [self._scaled(self._place(piece), weight) for piece, weight in term.terms]
            return self._joined(
                operator.add, places + [self._place(Num(term.constant))] * (term.constant != 0)
            )
        if type(term) is Mul:
            places = [self._power(*pair) for pair in term.factors]
            return self._scaled(self._joined(operator.mul, places), term.coefficient)
        if is_call(term, log) and is_call(term.children[0], gamma):
            return self._step(operator.methodcaller("lgamma"), self._place(term.children[0].children[0]))
        if type(term) is App and term.function.name in _ON_SERIES:
            return self._step(operator.methodcaller(term.function.name), self._place(term.arguments[0]))
        self.takes_series = self.takes_series and not term.has(self.inputs[-1])
        return self._step(partial(self._slowly, term))

    def _slowly(self, term: Term, given: Sequence[Any]) -> arb:
        try:
            return arb(evaluate(term, dict(zip(self.inputs, given, strict=True))))
        except Imprecise:
            return arb.nan()

    def _scaled(self, place: int, weight: fmpq) -> int:
        return place if weight == 1 else self._step(lambda x: x * arb(weight), place)

    def _joined(self, join: Callable[[Any, Any], Any], places: list[int]) -> int:
        total = places[0]
        for place in places[1:]:
            total = self._step(join, total, place)
        return total

    def _power(self, base: Term, exponent: Term) -> int:
        if base is E_BASE:
            return self._step(operator.methodcaller("exp"), self._place(exponent))
        if exponent == 1:
            return self._place(base)
        if type(exponent) is Num and exponent.integer:
            return self._step(partial(_whole_power, count=int(exponent)), self._place(base))
        return self._step(lambda x, y: (x.log() * y).exp(), self._place(base), self._place(exponent))


class Table:
    """Columns of integers, each over its own denominator. `names` stand for the cells of one row."""

    def __init__(self, columns: Sequence[tuple[Sequence[int], int]], source: Hashable) -> None:
        self.source = source  # tells apart the tables of one data set
        self.columns = [numbers for numbers, _ in columns]
        self.commons = [common for _, common in columns]
        self.names = [Sym(f"#cell{place}") for place in range(len(columns))]
        self.size = len(self.columns[0])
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

    def each(self, body: Term) -> Iterator[tuple[Term, int]]:
        """The body at each distinct row, with how often that row occurs."""
        for row, count in self.counts.items():
            cells = zip(self.names, row, self.commons, strict=True)
            yield body.subs({name: Num(fmpq(number, common)) for name, number, common in cells}), count

    def spelled_out(self, body: Term) -> Term:
        return add(*(term * count for term, count in self.each(body)))

    def total(self, body: Term, variables: Sequence[Sym] = ()) -> Callable[..., arb]:
        """The sum over the rows, at balls for the variables. It is not finite where it cannot be enclosed."""
        program = Program(body, [*variables, *self.names])
        if len(self.names) == 1 and program.takes_series and not self.has_at_most(MOST_SUMMED_ONE_BY_ONE):
            return lambda *point: self._by_blocks(program, point, 0, -(-self.size // BLOCK))
        return lambda *point: self._one_by_one(program, point, self._rows)

    @cached_property
    def _rows(self) -> list[tuple[list[fmpq], int]]:
        return [(list(map(fmpq, row, self.commons)), count) for row, count in self.counts.items()]

    def _one_by_one(self, program: Program, point: Sequence[arb], rows: list[tuple[list[fmpq], int]]) -> arb:
        spend(1 + len(rows) * len(program) // 6)
        total = arb(0)
        for row, count in rows:
            total += program(*point, *map(arb, row)) * count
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

    def _by_blocks(self, program: Program, point: Sequence[arb], first: int, last: int) -> arb:
        """Taylor's theorem. ORDER is even, so the remainder is the last moment times a value of a derivative."""
        spend(20 + 4 * len(program))
        common, stop = self.commons[0], min(last * BLOCK, self.size)
        low, high = self.ordered[first * BLOCK], self.ordered[stop - 1]
        centre, count = (low + high) // 2, stop - first * BLOCK
        middle = arb(fmpq(centre, common))
        value = program(*point, middle)
        if not value.is_finite():
            return self._split(program, point, first, last)
        wanted = count * (value.rad() + (1 + abs(value.mid())) * arb(2) ** (16 - flint.ctx.prec))
        whole = arb(fmpq(low, common)).union(arb(fmpq(high, common)))
        if value.rel_accuracy_bits() < 12 and (rough := program(*point, whole) * count).rad() < 2 * wanted:
            return rough
        moments = self._about(centre, first, last)
        remainder = _taylor(program, point, whole)[ORDER] * moments[ORDER]
        if remainder.is_finite() and remainder.rad() <= wanted:
            return sum(map(operator.mul, _taylor(program, point, middle)[:ORDER], moments), remainder)
        return self._split(program, point, first, last)

    def _split(self, program: Program, point: Sequence[arb], first: int, last: int) -> arb:
        if last - first == 1:
            block = self.ordered[first * BLOCK : last * BLOCK]
            return self._one_by_one(program, point, [([fmpq(x, self.commons[0])], 1) for x in block])
        half = (first + last) // 2
        total = self._by_blocks(program, point, first, half)
        return total + self._by_blocks(program, point, half, last) if total.is_finite() else total


def _taylor(program: Program, point: Sequence[arb], at: arb) -> list[arb]:
    before, flint.ctx.cap = flint.ctx.cap, ORDER + 1
    try:
        found = program(*point, arb_series([at, 1]))
    except (ValueError, ZeroDivisionError):
        return [arb.nan()] * (ORDER + 1)
    finally:
        flint.ctx.cap = before
    known = found.coeffs() if type(found) is arb_series else [found]
    return known + [arb(0)] * (ORDER + 1 - len(known))
