"""Where a Density or a Mass is a law, and which named law it is."""

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Term
from thetahat.laws.family import Family
from thetahat.laws.written import ByFormula


def conditions_of(law: Family, context: Context) -> list[Term]:
    """Beyond `law.space()`, exactly where the law is one. Some may go to `context.need` instead."""
    if isinstance(law, ByFormula):
        raise Stuck("no rule shows that this formula is a law")
    return []
