"""Laws that users write out themselves. `theory.written_laws` finds where they are laws."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Self

from sympy import Basic, Symbol, Tuple

from thetahat.algebra.context import Context
from thetahat.algebra.functions import maximum, minimum
from thetahat.algebra.logic import eq, indicator
from thetahat.algebra.terms import Term, add
from thetahat.errors import InputError
from thetahat.laws.family import Family
from thetahat.syntax.values import as_expr


class ByFormula(Family):
    """A formula in `variable` from `low` to `high`. Unlike a named law's, it may be 0 in places there."""

    def __init__(self, formula: Any, limits: Any) -> None:
        name = type(self).__name__
        if (
            not isinstance(limits, tuple | list | Tuple)
            or len(limits) != 3
            or not isinstance(limits[0], Symbol | Term)
        ):
            raise InputError(f"{name} takes a formula and its range, as in {name}(formula, (x, low, high))")
        super().__init__(formula=formula, variable=limits[0], low=limits[1], high=limits[2])

    @property
    def free_symbols(self) -> set[Basic]:
        return super().free_symbols - {self.arguments["variable"]}

    def space(self) -> list[Term]:
        return [self["low"] <= self["high"] if self.discrete else self["low"] < self["high"]]

    def support(self) -> tuple[Term, Term]:
        return self["low"], self["high"]

    def density(self, x: Term) -> Term:
        return self["formula"].subs({self["variable"]: x})

    def __repr__(self) -> str:
        formula, *limits = self.arguments.values()
        return f"{type(self).__name__}({formula}, ({', '.join(map(str, limits))}))"


class Density(ByFormula):
    pass


class Mass(ByFormula):
    discrete = True


class Finite(Family):
    """A table of values and their probabilities. The values need not be integers, nor distinct."""

    discrete = True

    def __init__(self, table: Mapping[Any, Any]) -> None:
        if not isinstance(table, Mapping) or not table:
            raise InputError("Finite takes each value with its probability, as in Finite({0: 1 - p, 1: p})")
        self.options = {}
        values, chances = tuple(table), tuple(table.values())
        if not isinstance(chances[0], Term):
            values = Tuple(*(as_expr(value, "a value in Finite") for value in values))
            chances = Tuple(*(as_expr(chance, "a probability in Finite") for chance in chances))
        self.arguments = {"values": values, "probabilities": chances}

    @property
    def table(self) -> list[tuple[Term, Term]]:
        return list(zip(self.arguments["values"], self.arguments["probabilities"], strict=True))

    def map(self, function: Callable[[Any], Any]) -> Self:
        def each(column: Any) -> Any:
            cells = tuple(map(function, column))
            return Tuple(*cells) if isinstance(cells[0], Basic) else cells

        return super().map(each)

    def space(self) -> list[Term]:
        chances = self.arguments["probabilities"]
        return [*(chance >= 0 for chance in chances), eq(add(*chances), 1)]

    def support(self) -> tuple[Term, Term]:
        return minimum(*self.arguments["values"]), maximum(*self.arguments["values"])

    def density(self, x: Term) -> Term:
        return add(*(chance * indicator(eq(x, value)) for value, chance in self.table))

    def cdf(self, x: Term) -> Term:
        return add(*(chance * indicator(value <= x) for value, chance in self.table))

    def moment(self, order: int, context: Context) -> Term:
        return add(*(chance * value**order for value, chance in self.table))

    def __repr__(self) -> str:
        return f"Finite({{{', '.join(f'{value}: {chance}' for value, chance in self.table)}}})"
