"""`estimate`: an expression at observed data."""

from __future__ import annotations

from numbers import Number
from typing import Any

import sympy

from thetahat.algebra.budget import metered
from thetahat.algebra.enclosures import enclose
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Term
from thetahat.checking.deriving import derive
from thetahat.errors import CannotDerive
from thetahat.syntax.data import as_observations
from thetahat.syntax.observed import Observed
from thetahat.syntax.values import as_expr
from thetahat.theory.setting import Setting


class Estimate(Observed):
    """It stays unevaluated in a claim, whose hypotheses may bear on it. On its own it acts as its value."""

    @property
    def value(self) -> sympy.Expr:
        """The exact value. Raises `CannotDerive` if it has no closed form, where `float` still works."""
        return derive(self).value

    def doit(self, **_: Any) -> sympy.Expr:
        try:
            return self.value
        except CannotDerive:
            return self

    def _eval_evalf(self, bits: int) -> sympy.Expr | None:
        try:
            with metered():
                setting = Setting([self], ())
                values = [case.outcome for case in setting.cases(lambda context: setting.read(self, context))]
                if len(values) == 1 and isinstance(values[0], Term) and not values[0].leaves:
                    digits = int(bits * 0.302) + 1
                    return sympy.Float(
                        enclose(values[0], bits=bits + 80).mid().str(digits, radius=False), digits
                    )
        except Stuck:
            pass
        return None

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Number) or (isinstance(other, sympy.Expr) and other.is_number):
            value = self.doit()
            return value is not self and value == sympy.sympify(other, rational=True)
        return bool(super().__eq__(other))

    __hash__ = Observed.__hash__

    def __repr__(self) -> str:
        value = self.doit()
        return str(self._eval_evalf(50) or super().__repr__()) if value is self else str(value)


def estimate(expression: Any, data: Any) -> Estimate:
    """The expression at the data: `{X: [1.2, 0.4]}`, or a summary such as `{X.max(): 8.2, n: 9}`."""
    found = Estimate(as_expr(expression, "the first argument of estimate"), as_observations(data))
    try:
        with metered():
            Setting([found], ())  # refuses impossible data here, where the mistake was made
    except Stuck:
        pass
    return found
