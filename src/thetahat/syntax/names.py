"""A quantity with the name that `d.let` gave it."""

from __future__ import annotations

from typing import Any

from sympy import Derivative, Expr, Symbol
from sympy.core.symbol import Str

from thetahat.syntax.replaced import Replaced, resized


class Named(Expr):
    """Means `value`, and prints as `name`."""

    is_commutative = True
    is_number = False

    def __new__(cls, name: str | Str, value: Expr) -> Named:
        return Expr.__new__(cls, Str(name) if isinstance(name, str) else name, value)

    @property
    def name(self) -> str:
        return self.args[0].name

    @property
    def value(self) -> Expr:
        return self.args[1]

    def _eval_is_integer(self) -> bool | None:
        return self.value.is_integer

    def _eval_derivative(self, symbol: Symbol) -> Expr:
        return Derivative(self, symbol, evaluate=False)

    def _eval_subs(self, old: Any, new: Any) -> Expr:
        # After a substitution the name would say something false.
        value = self.value._subs(old, new)
        if value == self.value:
            return self
        return Replaced(self, old, new) if resized(value, old) == self.value else value

    def _sympystr(self, printer: Any) -> str:
        return self.name
