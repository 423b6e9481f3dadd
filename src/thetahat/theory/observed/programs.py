"""Terms compiled to run on Arb balls, on power series, and on whole columns of either."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from flint import arb, fmpq

from thetahat.algebra.enclosures import Imprecise, evaluate
from thetahat.algebra.functions import PI, gamma, log, polygamma
from thetahat.algebra.terms import E_BASE, ONE, Add, App, Mul, Num, Sym, Term, is_call

_ON_SERIES = ("log", "gamma", "atan", "erf", "sin", "cos")


def whole_power(x: Any, count: int) -> Any:
    if count < 0:
        return 1 / whole_power(x, -count)
    if count == 1:
        return x
    if type(x) is not arb or x.rel_accuracy_bits() > 10:
        return x**count
    # Arb's own power of a wide ball is far wider than the range of the power.
    low, high = (x.lower(), x.upper()) if count % 2 else (x.abs_lower(), x.abs_upper())
    return _times_itself(low, count).union(_times_itself(high, count))


def _times_itself(x: arb, count: int) -> arb:
    return x if x.is_zero() else x**count


def _polygamma(order: arb, x: arb) -> arb:
    """It is monotone for x > 0, and Arb's own value on a wide ball is far too wide."""
    assert polygamma.ball is not None
    if not x > 0:
        return arb.nan()
    if x.rel_accuracy_bits() > 40:
        return polygamma.ball(order, x)
    return polygamma.ball(order, x.lower()).union(polygamma.ball(order, x.upper()))


def _slowly(term: Term, names: Sequence[Sym], *values: arb) -> arb:
    try:
        return arb(evaluate(term, dict(zip(names, values, strict=True))))
    except Imprecise:
        return arb.nan()


class Program:
    """A term as a list of operations. If `takes_series`, the last of the `cells` may be a power series."""

    def __init__(self, term: Term, variables: Sequence[Sym], cells: Sequence[Sym] = ()) -> None:
        self.inputs, self.takes_series = [*variables, *cells], True
        self._places: dict[Term, int] = {name: place for place, name in enumerate(self.inputs)}
        self._cells = cells
        self._by_row = [name in cells for name in self.inputs]
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...]]] = []
        self._result = self._place(term)

    def __len__(self) -> int:
        return sum(self._by_row)

    def __call__(self, *point: arb) -> Any:
        """For a term with no cells."""
        return self.at(point)()[0]

    def at(self, point: Sequence[arb]) -> Callable[..., list[Any]]:
        """From a column for each cell to the column of values. What holds no cell is worked out once."""
        by_row, fixed = self._by_row, [*point, *[None] * (len(self._by_row) - len(point))]
        later = []
        for place, step, sources in self._steps:
            if by_row[place]:
                later.append((place, step, sources))
            else:
                fixed[place] = step(*[fixed[source] for source in sources])
        start: list[Any] = [None if own else repeat(value) for own, value in zip(by_row, fixed, strict=True)]

        def on_columns(*columns: list[Any]) -> list[Any]:
            if not by_row[self._result]:
                return [fixed[self._result]] * (len(columns[0]) if columns else 1)
            values = start.copy()
            values[len(point) : len(self.inputs)] = columns
            for place, step, sources in later:
                values[place] = list(map(step, *[values[source] for source in sources]))
            return list(values[self._result])

        return on_columns

    def _step(self, step: Callable[..., Any], *sources: int) -> int:
        self._steps.append((len(self._by_row), step, sources))
        self._by_row.append(any(self._by_row[source] for source in sources))
        return len(self._by_row) - 1

    def _place(self, term: Term) -> int:
        if term not in self._places:
            self._places[term] = self._compile(term)
        return self._places[term]

    def _compile(self, term: Term) -> int:
        if type(term) is Num or term is PI:
            return self._step(lambda: arb(evaluate(term, {})))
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
        self.takes_series = self.takes_series and not term.has(*self._cells)
        if is_call(term, polygamma) and type(order := term.children[0]) is Num:
            return self._step(partial(_polygamma, arb(order.value)), self._place(term.children[1]))
        names = [name for name in self.inputs if term.has(name)]
        return self._step(partial(_slowly, term, names), *map(self._place, names))

    def _scaled(self, place: int, weight: fmpq) -> int:
        return place if weight == 1 else self._step(operator.mul, place, self._place(Num(weight)))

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
        if exponent == -1:
            return self._step(operator.truediv, self._place(ONE), self._place(base))
        if type(exponent) is Num and exponent.integer:
            return self._step(partial(whole_power, count=int(exponent)), self._place(base))
        logarithm = self._step(operator.methodcaller("log"), self._place(base))
        return self._step(
            operator.methodcaller("exp"), self._step(operator.mul, logarithm, self._place(exponent))
        )
