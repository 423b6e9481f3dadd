"""The law of a sum of uniform variables, which only the engine declares."""

from __future__ import annotations

from flint import fmpq

from thetahat.algebra.context import Context
from thetahat.algebra.functions import binomial, factorial, floor
from thetahat.algebra.logic import choice, indicator
from thetahat.algebra.terms import HALF, MINUS_ONE, ZERO, Num, Term, add, fresh, small_integer, sum_over
from thetahat.laws.family import Family, moment_from_cumulants

MOST_PIECES = 40


class IrwinHall(Family):
    """The sum of `count` independent variables that are uniform between 0 and 1."""

    def __init__(self, count: Term) -> None:
        super().__init__(count=count)

    def support(self) -> tuple[Term, Term]:
        return ZERO, self["count"]

    def density(self, x: Term) -> Term:
        count = self["count"]
        spline = self._spline(x, count - 1)
        if not spline.height:
            return spline
        # The outer pieces are spelled out, since a limit cannot be taken under the sum.
        first, last = (gap ** (count - 1) / factorial(count - 1) for gap in (x, count - x))
        return choice(x <= 1, first, choice(x >= count - 1, last, spline))

    def cdf(self, x: Term) -> Term:
        return HALF if 2 * x == self["count"] else self._spline(x, self["count"])

    def _spline(self, x: Term, degree: Term) -> Term:
        """By inclusion and exclusion on the variables that would exceed 1."""
        count, j = self["count"], fresh("j", integer=True)
        term = MINUS_ONE**j * binomial(count, j) * (x - j) ** degree / factorial(degree)
        if (pieces := small_integer(count, MOST_PIECES)) is not None:
            return add(term.subs({j: 0}), *(indicator(x > k) * term.subs({j: k}) for k in range(1, pieces)))
        return sum_over(j, term, 0, floor(x))

    def moment(self, order: int, context: Context) -> Term:
        return moment_from_cumulants(
            order, lambda k: self["count"] * (HALF if k == 1 else Num(fmpq.bernoulli(k) / k))
        )
