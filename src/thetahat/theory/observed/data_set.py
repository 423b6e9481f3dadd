"""Observed values, and terms at them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from itertools import product
from math import lcm, prod
from typing import Any

from flint import arb, fmpq

from thetahat.algebra.budget import allowance
from thetahat.algebra.enclosures import evaluate
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of
from thetahat.algebra.terms import (
    Array,
    Binder,
    Entry,
    Function,
    Member,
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

# With more distinct terms than this, a sum that is no polynomial in the data is kept as one constant.
MOST_SPELLED_OUT = 300


class Column:
    def __init__(self, values: Values) -> None:
        self.values, self.shape = values.values, values.shape

    @cached_property
    def scaled(self) -> tuple[list[int], int]:
        """The values over one denominator, since integers add far faster than fractions."""
        common = lcm(*{value.denominator for value in self.values})
        return [value.numerator * (common // value.denominator) for value in self.values], common

    @cached_property
    def ordered(self) -> list[int]:
        return sorted(self.scaled[0])

    def ranked(self, rank: int) -> Term:
        return Num(fmpq(self.ordered[rank - 1], self.scaled[1]))

    def at(self, position: list[int]) -> Term:
        place = 0
        for index, size in zip(position, self.shape, strict=True):
            if not 1 <= index <= size:
                raise Missing("a position is beyond the data")
            place = place * size + index - 1
        return as_term(self.values[place])

    def positions(self) -> Any:
        return product(*(range(1, size + 1) for size in self.shape))


def enclosed_constant(name: str, ball: Any) -> Term:
    """A number with no closed form. `ball()` encloses it at the current precision."""
    return Function(name, ball=lambda _: ball())(0)


class DataSet:
    """`columns` are whole arrays, and `summaries` the values of single draws and statistics."""

    def __init__(self, columns: Mapping[Array, Column], summaries: dict[Term, Term]) -> None:
        self.columns, self.summaries = columns, summaries
        self._memo: dict[Term, Term] = {}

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
        position, column = [small_integer(index) for index in term.indices], self.columns[term.array]
        if None in position or len(position) != (len(column.shape) if type(term) is Entry else 1):
            raise Stuck("the data do not fix {}", term)
        return column.at(position) if type(term) is Entry else column.ranked(position[0])  # type: ignore[arg-type]

    def _over_range(self, binder: Binder, low: Term, high: Term) -> Term:
        first, last = small_integer(low), small_integer(high)
        if first is None or last is None:
            raise Stuck("the data do not fix the limits of {}", binder)
        index = binder.variable
        entries = [
            part for part in binder.body.walk() if isinstance(part, Member) and part.array in self.columns
        ]
        simple = (
            all(type(each) is Entry and each.indices == (index,) for each in entries)
            and not binder.body.height
        )
        if not simple or any(len(self.columns[each.array].shape) != 1 for each in entries):
            with allowance(2000 * max(len(column.values) for column in self.columns.values()) + 10**6):
                return _joined(
                    binder.kind, [(self._put(binder.at(place)), 1) for place in range(first, last + 1)]
                )
        if first <= last and (
            first < 1 or any(last > len(self.columns[each.array].values) for each in entries)
        ):
            raise Missing("a position is beyond the data")
        scaled = {each: self.columns[each.array].scaled for each in entries}
        cells: dict[Term, Any] = {
            each: (numbers[first - 1 : last], common) for each, (numbers, common) in scaled.items()
        }
        if binder.body.subs({each: Sym(f"#{each.array.name}") for each in entries}).has(index):
            cells[index] = range(first, last + 1), 1
        found = _power_sum(binder.body, cells) if is_finite_sum(binder) else None
        return _by_rows(binder, cells) if found is None else found


def _power_sum(body: Term, cells: dict[Term, Any]) -> Term | None:
    coefficient, factors = powers_of(body)
    counts = [small_integer(count, 100) or 0 for _, count in factors]
    if not all(base in cells for base, _ in factors) or min(counts) < 1:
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


def _by_rows(binder: Binder, cells: dict[Term, Any]) -> Term:
    names = [Sym(f"#cell{place}") for place in range(len(cells))]
    body = binder.body.subs(dict(zip(cells, names, strict=True)))
    rows = Counter(zip(*(numbers for numbers, _ in cells.values()), strict=True))
    commons = [common for _, common in cells.values()]

    def point(row: tuple[int, ...]) -> dict[Any, Any]:
        return {name: fmpq(number, common) for name, number, common in zip(names, row, commons, strict=True)}

    def ball() -> arb:
        with allowance(float("inf")):
            return sum((arb(evaluate(body, point(row))) * count for row, count in rows.items()), arb(0))

    if len(rows) > MOST_SPELLED_OUT and binder.kind == "sum" and body.leaves <= set(names):
        return enclosed_constant(f"the sum of {body!r} over the data", ball)
    with allowance(1000 * len(rows) + 10**6):
        terms = [
            (body.subs({name: Num(value) for name, value in point(row).items()}), count)
            for row, count in rows.items()
        ]
        return _joined(binder.kind, terms)


def _joined(kind: str, terms: list[tuple[Term, int]]) -> Term:
    if kind == "all":
        return all_of(*(term for term, _ in terms))
    if kind == "sum":
        return add(*(term * count for term, count in terms))
    return mul(*(power(term, as_term(count)) for term, count in terms))
