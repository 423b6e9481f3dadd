"""Where a Density or a Mass is a law, and which named law it is."""

from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import ONE, ZERO, Term
from thetahat.laws.family import Family
from thetahat.laws.written import ByFormula


def conditions_of(law: Family, context: Context) -> list[Term]:
    """Beyond `law.space()`, exactly where the law is one. Some may go to `context.need` instead."""
    if isinstance(law, ByFormula):
        raise Stuck("no rule shows that this formula is a law")
    return []


@dataclass(frozen=True)
class NamedLaw:
    """The law of `shift + scale * Z`, where Z follows `law`. A discrete law's scale is 1."""

    law: Family
    shift: Term = ZERO
    scale: Term = ONE


def as_named(law: Family, context: Context) -> NamedLaw | None:
    """The named family that a law belongs to. A named law comes back as it is."""
    return None if isinstance(law, ByFormula) else NamedLaw(law)
