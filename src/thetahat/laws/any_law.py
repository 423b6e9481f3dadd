"""Every law that has some named moments."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.terms import ONE, ZERO, Array, Entry, Sym, Term
from thetahat.errors import InputError
from thetahat.laws.family import Family, moment_from_cumulants, shifted_moment

# The symbol that counts a law's finite moments is this, followed by the sample's name and number.
FINITE_MOMENTS = "finite moments of "
# This, followed by a statistic, names a symbol that is positive if the statistic has a mean.
FINITE_MEAN = "finite mean of "


class AnyLaw(Family):
    """Moments that are not named are unknowns, and those above the highest named may be infinite.

    The engine adds the argument "identity": an entry whose array and indices tell this law from others.
    """

    is_one_law = False

    def __init__(
        self,
        *,
        mean: Any = None,
        var: Any = None,
        central: Mapping[int, Any] | None = None,
        cumulants: Sequence[Any] | None = None,
    ) -> None:
        if cumulants is not None and not (mean is None and var is None and central is None):
            raise InputError("AnyLaw takes either cumulants= or mean=, var= and central=, not both")
        if central is not None and not (
            isinstance(central, Mapping) and all(type(k) is int and 3 <= k <= 100 for k in central)
        ):
            raise InputError(
                "central= maps orders from 3 on to central moments, as in central={3: mu3, 4: mu4}"
            )
        if cumulants is not None and not isinstance(cumulants, list | tuple):
            raise InputError("cumulants= lists the cumulants from the first on, as in cumulants=[k1, k2]")
        named = {f"central{order}": value for order, value in sorted((central or {}).items())}
        named |= {f"cumulant{order}": value for order, value in enumerate(cumulants or (), 1)}
        super().__init__(mean=mean, var=var, **named)

    @property
    def highest_named(self) -> int:
        orders = {"mean": 1, "var": 2, "identity": 0}
        return max(
            (orders[key] if key in orders else int(key.strip("acelmnrtu")) for key in self.arguments),
            default=0,
        )

    def is_named(self, order: int) -> bool:
        key = {1: "mean", 2: "var"}.get(order, f"central{order}")
        return key in self.arguments or f"cumulant{order}" in self.arguments

    @property
    def _identity(self) -> Entry:
        return self.arguments["identity"]

    def is_same_law(self, other: Family) -> bool:
        return isinstance(other, AnyLaw) and other._identity == self._identity

    @property
    def finite_moments(self) -> Sym:
        array = self._identity.array
        return Sym(f"{FINITE_MOMENTS}{array.name}#{array.number}", integer=True)

    def unknown(self, order: int) -> Entry:
        """The mean if order is 1, and otherwise a central moment."""
        array = self._identity.array
        return Entry(Array(f"{array.name} moment {order}", array.number), self._identity.indices)

    @property
    def mean(self) -> Term:
        return next((self[key] for key in ("mean", "cumulant1") if key in self.arguments), self.unknown(1))

    def central(self, order: int) -> Term:
        """The central moment, supposing that it is finite."""
        if order < 2:
            return ZERO if order else ONE
        if f"cumulant{order}" in self.arguments:
            return moment_from_cumulants(order, lambda k: ZERO if k == 1 else self[f"cumulant{k}"])
        return self.arguments.get("var" if order == 2 else f"central{order}", self.unknown(order))

    def space(self) -> list[Term]:
        """What every law's moments meet. A counterexample must also exhibit the law."""
        return self._inequalities(self.highest_named)

    def _inequalities(self, order: int) -> list[Term]:
        central = self.central
        found = [central(2) > 0 if self.is_named(2) else central(2) >= 0] if order >= 2 else []
        if order >= 4:
            found += [
                central(4) >= central(2) ** 2,
                central(2) * (central(4) - central(2) ** 2) >= central(3) ** 2,
            ]
        return found

    def _need(self, order: int, context: Context) -> None:
        if order > self.highest_named:
            reason = f"nothing says that the moment of order {order} of {self._identity.array.name} is finite"
            context.need(self.finite_moments >= order, reason, diverges=True)
            context.learn(*self._inequalities(order))

    def central_moment(self, order: int, context: Context) -> Term:
        self._need(order, context)
        return self.central(order)

    def moment(self, order: int, context: Context) -> Term:
        self._need(order, context)
        return shifted_moment(order, self.mean, self.central)

    def __repr__(self) -> str:
        named = {key: value for key, value in self.arguments.items() if key != "identity"}
        parts = [f"{key}={named[key]}" for key in ("mean", "var") if key in named]
        central = {int(key[7:]): value for key, value in named.items() if key.startswith("central")}
        cumulants = [value for key, value in named.items() if key.startswith("cumulant")]
        parts += [f"central={central}"] * bool(central) + [f"cumulants={cumulants}"] * bool(cumulants)
        return f"AnyLaw({', '.join(parts)})"
