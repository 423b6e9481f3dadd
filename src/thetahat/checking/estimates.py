"""`estimate`: an expression at observed data."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from numbers import Number
from typing import Any

import sympy

from thetahat.algebra.budget import metered
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.terms import Term
from thetahat.checking.deriving import derive
from thetahat.checking.regions import spelled
from thetahat.errors import CannotDerive
from thetahat.syntax.data import as_observations
from thetahat.syntax.observed import Observed
from thetahat.syntax.values import as_expr
from thetahat.theory.observed.data_set import is_enclosed
from thetahat.theory.observed.estimators import decimal_of
from thetahat.theory.setting import Setting

MOST_EXACT_LENGTH = 100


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
            return self._decimal(bits)
        except CannotDerive:
            return None

    def _decimal(self, bits: int) -> sympy.Float:
        with self._as_number() as number:
            return decimal_of(number, int(bits * 0.302) + 1)

    @contextmanager
    def _as_number(self) -> Iterator[Term]:
        """Raises `CannotDerive` if it is not one number, or if the block gets stuck."""
        setting = None
        try:
            with metered():
                setting = Setting([self], ())
                outcomes = [case.outcome for case in setting.cases(partial(setting.read, self))]
                for outcome in outcomes:
                    if isinstance(outcome, Stuck):
                        raise outcome
                if all(isinstance(outcome, Missing) for outcome in outcomes):
                    raise CannotDerive(f"it does not exist at these data: {outcomes[0]}")
                value = outcomes[0]
                if len(outcomes) > 1 or not isinstance(value, Term) or value.leaves:
                    raise CannotDerive("it depends on symbols that the data do not fix")
                yield value
        except Stuck as error:
            raise CannotDerive(spelled(error, setting)) from None

    def __float__(self) -> float:
        return float(self._decimal(60))

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __format__(self, layout: str) -> str:
        return format(float(self), layout) if layout else str(self)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Number) or (isinstance(other, sympy.Expr) and other.is_number):
            value = self.doit()
            return value is not self and value == sympy.sympify(other, rational=True)
        return bool(super().__eq__(other))

    __hash__ = Observed.__hash__

    def __repr__(self) -> str:
        """The exact value if it is short, or else a decimal. Without a value, what was asked."""
        with suppress(CannotDerive), self._as_number() as number:
            if any(map(is_enclosed, number.walk())) or len(repr(number)) > MOST_EXACT_LENGTH:
                return str(decimal_of(number, 15))
        return str(sympy.sstr(self.doit()))

    __str__ = __repr__


def estimate(expression: Any, data: Any) -> Estimate:
    """The expression at the data: `{X: [1.2, 0.4]}`, or a summary such as `{X.max(): 8.2, n: 9}`."""
    found = Estimate(as_expr(expression, "the first argument of estimate"), as_observations(data))
    try:
        with metered():
            Setting([found], ())  # refuses impossible data here, where the mistake was made
    except Stuck:
        pass
    return found
