"""What every family of laws declares."""

from __future__ import annotations

from collections.abc import Callable
from math import comb
from typing import Any, Self

from flint import fmpz

from thetahat.algebra.budget import remembered
from thetahat.algebra.context import Context
from thetahat.algebra.functions import floor
from thetahat.algebra.logic import eq
from thetahat.algebra.terms import INFINITY, ONE, Term, add, as_term
from thetahat.syntax.law import Law


class Family(Law):
    """A law whose arguments are SymPy expressions, as users write it, or terms, as the engine holds it.

    The mathematical methods are for the second kind, inside the parameter space. One that returns None
    has no closed form to offer, and the engine integrates the density instead.
    """

    discrete = False

    def __init__(self, **arguments: Any) -> None:
        if any(isinstance(value, Term) for value in arguments.values()):
            self.options = {}
            self.arguments = {key: as_term(value) for key, value in arguments.items() if value is not None}
        else:
            super().__init__(**arguments)

    def __getitem__(self, key: str) -> Term:
        return self.arguments[key]

    def map(self, function: Callable[[Any], Any]) -> Self:
        """The same law with `function` applied to each argument."""
        law = object.__new__(type(self))
        law.options, law.arguments = (
            self.options,
            {key: function(value) for key, value in self.arguments.items()},
        )
        return law

    def terms(self) -> list[Term]:
        return [
            term for value in self.arguments.values() for term in (value if type(value) is tuple else [value])
        ]

    def subs(self, mapping: dict[Any, Any]) -> Self:
        return self.map(lambda argument: argument.subs(mapping)) if mapping else self

    def is_spelled_as(self, other: Family) -> bool:
        return (type(self), self.options, self.arguments) == (type(other), other.options, other.arguments)

    def space(self) -> list[Term]:
        """The conditions under which the arguments make a law. By default, that all are positive."""
        return [argument > 0 for argument in self.arguments.values()]

    def support(self) -> tuple[Term, Term]:
        """The ends. A discrete law has mass at each integer between them, any other a positive density."""
        return -INFINITY, INFINITY

    def density(self, x: Term) -> Term | None:
        """The density or mass at a point of the support."""
        return None

    def cdf(self, x: Term) -> Term | None:
        """P(X <= x) at a point of the support."""
        return None

    def quantile(self, level: Term) -> Term | None:
        """The inverse of a continuous law's `cdf`, for 0 < level < 1."""
        return None

    def factorial_moment(self, order: int, context: Context) -> Term | None:
        """E[X (X - 1) ... (X - order + 1)]."""
        return None

    def moment(self, order: int, context: Context) -> Term | None:
        """E[X**order] for order >= 1. Tells the context what it needs in order to be finite."""
        falling = [self.factorial_moment(k, context) for k in range(1, order + 1)]
        if falling[0] is None:
            return None
        return add(
            *(int(fmpz.stirling_s2(order, k)) * each for k, each in enumerate(falling, 1) if each is not None)
        )

    def real_moment(self, order: Term, context: Context) -> Term | None:
        """E[X**order] of a positive variable, at any real order. It may `need` as `moment` does."""
        return None

    def central_moment(self, order: int, context: Context) -> Term | None:
        raw = [self.moment(k, context) for k in range(order, 0, -1)][::-1]
        mean = raw[0]
        return None if mean is None else shifted_moment(order, -mean, [ONE, *raw].__getitem__)


def shifted_moment(order: int, shift: Term, moment: Callable[[int], Any]) -> Term:
    """E[(Z + shift)**order] from the moments of Z."""
    return add(
        *(comb(order, k) * (moment(k) if k else ONE) * shift ** (order - k) for k in range(order, -1, -1))
    )


def moment_from_cumulants(order: int, cumulant: Callable[[int], Any]) -> Term:
    return _from_cumulants(tuple(as_term(cumulant(k)) for k in range(1, order + 1)))


@remembered
def _from_cumulants(cumulants: tuple[Term, ...]) -> Term:
    last = len(cumulants) - 1
    terms = (
        comb(last, j) * each * _from_cumulants(cumulants[: last - j]) for j, each in enumerate(cumulants)
    )
    return add(*terms) if cumulants else ONE


def is_whole(value: Term) -> Term:
    return eq(floor(value), value)


def need_moment(condition: Term, order: int, law: Law, context: Context) -> None:
    context.need(
        condition, f"the {type(law).__name__} law's moment of order {order} is infinite", diverges=True
    )
