"""An expression at observed data."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from sympy import Atom, Expr, Tuple


class Values(Atom):
    """One sample's observations, exact, with the last index running fastest. `shape` is their extent."""

    values: tuple[int | Fraction, ...]
    shape: tuple[int, ...]

    def __new__(cls, values: tuple[int | Fraction, ...], shape: tuple[int, ...]) -> Values:
        self = Atom.__new__(cls)
        self.values, self.shape = values, shape
        return self

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.shape, self.values

    def _sympystr(self, printer: Any) -> str:
        shown = [f"{float(value):.12g}" for value in self.values[:12]]
        return f"[{', '.join(shown)}{', ...' * (len(self.values) > 12)}]"


class Observed(Expr):
    """`expression` where each `Tuple(key, value)` in `data` holds.

    A key is a `Sample` or an `IndexedBase`, whose value is `Values`; or it is a variable, a statistic
    or a symbol, whose value is a number.
    """

    is_real = is_commutative = True
    is_number = False

    @property
    def expression(self) -> Expr:
        return self.args[0]

    @property
    def data(self) -> Tuple:
        return self.args[1]

    def _sympystr(self, printer: Any) -> str:
        pairs = ", ".join(f"{printer._print(key)}: {printer._print(value)}" for key, value in self.data)
        return f"estimate({printer._print(self.expression)}, {{{pairs}}})"
