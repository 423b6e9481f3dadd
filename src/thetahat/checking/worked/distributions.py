"""Results that go through the law of a statistic."""

from __future__ import annotations

from dataclasses import replace

from sympy import Mul, Piecewise, erf

from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.shapes import (
    first_draw,
    is_iid,
    is_linear_in_sums,
    spelled_out,
    statistics_in,
)
from thetahat.checking.worked.solver import Solver, Tactics
from thetahat.laws import Normal
from thetahat.syntax.links import Relation
from thetahat.syntax.queries import CDF, PDF, E, P, Var, unnamed
from thetahat.syntax.samples import (
    SampleMax,
    SampleMin,
)
from thetahat.theory.one_variable import MOMENTS
from thetahat.theory.order.steps import RANK_CDF

TACTICS = Tactics()


@TACTICS.tells(E, Var)
def _by_known_law(query: E | Var, solver: Solver) -> Part | None:
    """Of a ratio such as Student's, whose law has a name."""
    if (
        query.given
        or len(statistics_in(spelled_out(query.statistic))) < 2
        or is_linear_in_sums(query.statistic)
    ):
        return None
    laws = [each for each in solver.chains(E(query.statistic)) if each.steps[0].relation is Relation.HAS_LAW]
    if not (laws and solver.holds(query.statistic, last := laws[-1].steps[0])):
        return None
    own = Part((replace(last, left=query.statistic),))
    name = "variance" if isinstance(query, Var) else "mean"
    return solver.chain(query, [*laws[:-1], own], last=f"the {name} of that law", gist="from its law")


@TACTICS.tells(P, CDF)
def _by_standardising(query: P | CDF, solver: Solver) -> Part | None:
    laws = [each for each in solver.chains(query) if isinstance(each.value, Normal)]
    if len(laws) != 1 or not solver.value(query).has(erf) or (isinstance(query, P) and query.given):
        return None
    return solver.chain(query, laws, last="standardising", gist="by the normal law")


@TACTICS.tells(PDF)
def _density_of_extreme(query: PDF, solver: Solver) -> Part | None:
    extreme = unnamed(query.statistic)
    if (
        not isinstance(extreme, SampleMax | SampleMin)
        or getattr(extreme.sample.law, "discrete", True)
        or not query.point.is_Symbol
    ):
        return None
    if isinstance(solver.value(query), Piecewise):
        return None
    below = solver.part(CDF(query.statistic, query.point))
    return solver.chain(query, [below], last="differentiating")


@TACTICS.tells(CDF)
def _distribution_of_extreme(query: CDF, solver: Solver) -> Part | None:
    extreme = unnamed(query.statistic)
    if not isinstance(extreme, SampleMax | SampleMin) or not is_iid(extreme.sample):
        return None
    size, one = Mul(*extreme.sample.shape), CDF(first_draw(extreme.sample), query.point)
    if isinstance(extreme, SampleMax):
        line = one**size, RANK_CDF, "every draw must be that low, and the draws are independent"
    else:
        line = 1 - (1 - one) ** size, RANK_CDF, "not every draw may be higher, and the draws are independent"
    return solver.chain(query, [solver.fact(one, MOMENTS, "the law of one draw")], line)
