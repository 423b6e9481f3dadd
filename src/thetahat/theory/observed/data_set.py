"""Observed values, and terms at them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

import flint
from flint import arb, fmpq

from thetahat.algebra.budget import allowance
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import absolute, floor, maximum, minimum
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of, any_of, choice, indicator
from thetahat.algebra.terms import (
    Q0,
    App,
    Array,
    Binder,
    Entry,
    Function,
    Member,
    Mul,
    Num,
    Sym,
    Term,
    add,
    as_term,
    mul,
    power,
    powers_of,
    small_integer,
)
from thetahat.syntax.observed import Values
from thetahat.theory.observed.tables import Table

# With more distinct terms than this, a sum that is no polynomial in the data is kept as one constant.
MOST_SPELLED_OUT = 300
_PIECEWISE = (absolute, floor, maximum, minimum, indicator, choice, all_of, any_of)


def steps_for(size: int) -> int:
    """The allowance for work that is in proportion to the data."""
    return 1000 * size + 10**6


class Column:
    """The values are `numbers` over `common`, since integers add far faster than fractions."""

    def __init__(self, values: Values) -> None:
        self.numbers, self.common, self.shape = values.numbers, values.common, values.shape

    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self.numbers)

    @cached_property
    def ends(self) -> tuple[int, int]:
        """Where the least and the greatest value are."""
        return self.numbers.index(min(self.numbers)), self.numbers.index(max(self.numbers))

    def part(self, first: int, last: int) -> tuple[Sequence[int], int]:
        return self.numbers[first - 1 : last], self.common

    def value(self, place: int) -> Num:
        return Num(fmpq(self.numbers[place], self.common))

    def ranked(self, rank: int) -> Term:
        if not 1 <= rank <= len(self.numbers):
            raise Missing("a rank is beyond the data")
        if rank in (1, len(self.numbers)):
            return self.value(self.ends[rank > 1])
        return Num(fmpq(self.ordered[rank - 1], self.common))

    def at(self, position: list[int]) -> Term:
        place = 0
        for index, size in zip(position, self.shape, strict=True):
            if not 1 <= index <= size:
                raise Missing("a position is beyond the data")
            place = place * size + index - 1
        return self.value(place)

    def positions(self) -> Any:
        return product(*(range(1, size + 1) for size in self.shape))


class _Enclosed(Function):
    """The function behind a number that is known only through balls."""


def enclosed_constant(name: str, ball: Any) -> Term:
    """A number with no closed form. `ball()` encloses it at the current precision."""
    known: dict[int, arb] = {}

    def at_precision(_: arb) -> arb:
        if flint.ctx.prec not in known:
            known[flint.ctx.prec] = ball()
        return known[flint.ctx.prec]

    return _Enclosed(name, ball=at_precision)(0)


def is_enclosed(term: Term) -> bool:
    return type(term) is App and isinstance(term.function, _Enclosed)


class DataSet:
    """`columns` are whole arrays, and `summaries` the values of single draws and statistics."""

    def __init__(self, columns: Mapping[Array, Column], summaries: dict[Term, Term]) -> None:
        self.columns, self.summaries = columns, summaries
        self._memo: dict[Term, Term] = {}
        self._tables: dict[Any, Table] = {}

    def put_into(self, term: Term, facts: Facts) -> Term:
        """The term with every value that the data give."""
        return self._put(facts.prepared(term) if not term.plain else term).subs(self.summaries)

    def _put(self, term: Term) -> Term:
        if not term.has(*self.columns):
            return term
        if term not in self._memo:
            self._memo[term] = self._compute(term)
        return self._memo[term]

    def _compute(self, term: Term) -> Term:
        if isinstance(term, Binder) and term.kind != "integral":
            return self._over_range(term, self._put(term.low), self._put(term.high))
        term = term.map(self._put)
        if not isinstance(term, Member) or term.array not in self.columns:
            return term
        column = self.columns[term.array]
        position = [place for index in term.indices if (place := small_integer(index)) is not None]
        if not len(position) == len(term.indices) == (len(column.shape) if type(term) is Entry else 1):
            raise Stuck("the data do not fix {}", term)
        return column.at(position) if type(term) is Entry else column.ranked(position[0])

    def _over_range(self, binder: Binder, low: Term, high: Term) -> Term:
        first, last = small_integer(low), small_integer(high)
        if first is None or last is None:
            raise Stuck("the data do not fix the limits of {}", binder)
        rows = self.tabulated(binder, first, last)
        if rows is None:
            with allowance(2 * steps_for(self.size)):
                return _joined(
                    binder.kind, [(self._put(binder.at(place)), 1) for place in range(first, last + 1)]
                )
        return sum_of(*rows) if is_finite_sum(binder) else _by_rows(binder.kind, *rows)

    @property
    def size(self) -> int:
        return max((len(column.numbers) for column in self.columns.values()), default=0)

    def tabulated(self, binder: Binder, first: int, last: int) -> tuple[Term, Table] | None:
        """The body in the names of a table's cells, if it holds only values at the binder's own index."""
        index, body = binder.variable, binder.body
        entries = [part for part in body.walk() if isinstance(part, Member) and part.array in self.columns]
        if body.height or first > last or not entries:
            return None
        for each in entries:
            if (
                type(each) is not Entry
                or each.indices != (index,)
                or len(self.columns[each.array].shape) != 1
            ):
                return None
            if first < 1 or last > len(self.columns[each.array].numbers):
                raise Missing("a position is beyond the data")
        cells: list[Any] = sorted(entries, key=lambda each: each.array)
        if body.subs({each: Sym(f"#{place}th") for place, each in enumerate(cells)}).has(index):
            cells.append(index)
        key = *(getattr(each, "array", None) for each in cells), first, last
        if key not in self._tables:
            self._tables[key] = Table(
                [
                    (range(first, last + 1), 1)
                    if each is index
                    else self.columns[each.array].part(first, last)
                    for each in cells
                ],
                key,
            )
        table = self._tables[key]
        return body.subs(dict(zip(cells, table.names, strict=True))), table


def sum_of(body: Term, table: Table) -> Term:
    """Over the rows. It is exact, unless it has many terms and is no polynomial in the cells."""
    if not body.has(*table.names):
        return body * table.size
    if body not in table.sums:
        found = _power_sum(body, table)
        table.sums[body] = _by_rows("sum", body, table) if found is None else found
    return table.sums[body]


def _power_sum(body: Term, table: Table) -> Term | None:
    cells: dict[Term, Any] = dict(
        zip(table.names, zip(table.columns, table.commons, strict=True), strict=True)
    )
    coefficient, factors = powers_of(body)
    counts = [small_integer(count, 100) or 0 for _, count in factors]
    if not all(base in cells for base, _ in factors) or min(counts, default=0) < 1:
        return None
    columns = [
        cells[base][0] if k == 1 else [x**k for x in cells[base][0]]
        for (base, _), k in zip(factors, counts, strict=True)
    ]
    total = sum(columns[0]) if len(columns) == 1 else sum(map(prod, zip(*columns, strict=True)))
    return Num(
        coefficient
        * fmpq(total, prod(cells[base][1] ** k for (base, _), k in zip(factors, counts, strict=True)))
    )


def _by_rows(kind: str, body: Term, table: Table) -> Term:
    if kind == "sum" and body.leaves <= set(table.names) and not table.has_at_most(MOST_SPELLED_OUT):
        if all(map(_keeps_denominators, body.walk())):
            with allowance(steps_for(table.size)):
                return Num(sum(table.values(body), Q0))
        total = table.total(body)

        def ball() -> arb:
            with allowance(steps_for(table.size)):
                if (found := total()).is_finite():
                    return found
                # Only exact values settle an indicator, or a root at 0.
                return sum(map(arb, table.values(body)), arb(0))

        return enclosed_constant(f"the sum of {body!r} over the data", ball)
    with allowance(steps_for(table.size)):
        return _joined(kind, list(table.each(body)))


def _keeps_denominators(part: Term) -> bool:
    """Whether it takes fractions to fractions of no new denominator, so that their exact sum stays short."""
    if type(part) is Mul:
        return all((small_integer(count, 100) or 0) > 0 for _, count in part.factors)
    return type(part) is not App or part.function in _PIECEWISE


def _joined(kind: str, terms: list[tuple[Term, int]]) -> Term:
    if kind == "all":
        return all_of(*(term for term, _ in terms))
    if kind == "sum":
        return add(*(term * count for term, count in terms))
    return mul(*(power(term, as_term(count)) for term, count in terms))
