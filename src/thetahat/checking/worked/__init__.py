"""Worked solutions: a derived value, retold as a textbook would. No verdict rests on them."""

from typing import Any

from thetahat.checking import deriving
from thetahat.checking.results import Derived, Step


def derive(expression: Any, assuming: Any = ()) -> Derived:
    """The closed form, with what it needs beyond `assuming`. Raises `CannotDerive` with the reason."""
    found = deriving.derive(expression, assuming)

    def steps() -> tuple[Step, ...]:
        # Most callers want only the value, and need not wait for these modules.
        from thetahat.checking.worked import distributions, estimators, limits, moments, spreads, wholes
        from thetahat.checking.worked.outline import laid_out
        from thetahat.checking.worked.solver import Solver, Tactics

        modules = (wholes, distributions, moments, spreads, limits, estimators)
        tactics = Tactics(tactic for module in modules for tactic in module.TACTICS)
        return laid_out(Solver(found, found.hypotheses, tactics).part(found.expression))

    return Derived(found.expression, found.value, found.conditions, found.hypotheses, steps)
