"""Subjects that are made of other queries."""

from __future__ import annotations

from dataclasses import replace

from sympy import Basic, Derivative, Expr, Piecewise, lowergamma

from thetahat.checking.exhibits import is_random
from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.shapes import outermost, spelled_out
from thetahat.checking.worked.solver import Solver, Tactics, filled_in
from thetahat.syntax import queries
from thetahat.syntax.names import Named
from thetahat.syntax.observed import Observed
from thetahat.syntax.queries import Query
from thetahat.theory.operators import DERIVATIVE
from thetahat.theory.rules import NORMAL_FORM

TACTICS = Tactics()


def _is_query(node: Basic) -> bool:
    return isinstance(node, Query | Observed) or (isinstance(node, Derivative) and node.has(Query))


def _rebuilt(query: Query, *arguments: Basic) -> Query:
    """The same kind of query, about its samples as they were declared."""
    rows = (row.func(row[0], *row[0].parameters) for row in query.carried.args)
    return query.func(*arguments, queries.Carried(*rows))


@TACTICS.tells(Query)
def _at_values(query: Query, solver: Solver) -> Part | None:
    if not query.carried.changes():
        return None
    general = solver.part(_rebuilt(query, *query.args[:-1]))
    if general.value.has(Piecewise, lowergamma) and not solver.value(query).has(Piecewise, lowergamma):
        return None  # the special case is the easier one
    return solver.chain(query, [general], last="putting in the values", gist=general.gist)


@TACTICS.tells(queries.E, queries.Var, queries.MSE)
def _of_constant(query: Query, solver: Solver) -> Part | None:
    return None if any(map(is_random, query.args)) else solver.fact(query, NORMAL_FORM, "nothing is random")


@TACTICS.tells(Observed)
def _at_data(node: Observed, solver: Solver) -> Part | None:
    if not node.expression.has(Query):
        return None
    general = solver.part(node.expression)
    line = Observed(general.value, node.data), NORMAL_FORM, "the formula above"
    # An estimate compares equal to its value, which would end the chain at once.
    found = solver.chain(Observed(*node.args), [general], line, last="putting in the data")
    return (
        found
        if solver.is_at_top
        else replace(found, steps=(replace(found.steps[0], left=node), *found.steps[1:]))
    )


@TACTICS.tells(queries.E, queries.Var, queries.Bias, queries.MSE, queries.Plim, queries.AsymptoticVar)
def _of_estimator(query: Query, solver: Solver) -> Part | None:
    """First the estimator as a formula, and then the query about that."""
    inner = outermost(query.statistic, lambda part: isinstance(part, Query))
    if not any(map(is_random, inner)):
        return None
    found = [solver.part(each) for each in inner]
    statistic = filled_in(spelled_out(query.statistic), found)
    plain = solver.part(_rebuilt(query, statistic, *query.args[1:-1]))
    first, *rest = plain.steps
    opening = solver.stated(query, first.right, NORMAL_FORM, first.reason).steps
    if plain.value != solver.value(query):
        return solver.chain(query, [*found, plain], (plain.subject, NORMAL_FORM, "the formula above"))
    return Part((*opening, *rest), (*found, *plain.premises), plain.gist, plain.filled)


@TACTICS.tells(Derivative)
def _slope(slope: Derivative, solver: Solver) -> Part | None:
    if not slope.expr.has(Query) or is_random(slope.expr):
        return None
    function = solver.part(slope.expr)
    return solver.chain(slope, [function], last=DERIVATIVE.reason)


@TACTICS.tells(Expr)
def _made_of_queries(whole: Expr, solver: Solver) -> Part | None:
    if _is_query(whole) or not (parts := outermost(whole, _is_query)):
        return None
    if isinstance(whole, Named):
        return solver.chain(whole, [solver.part(whole.value)], (whole.value, NORMAL_FORM, "by definition"))
    premises = [solver.part(each) for each in parts]
    filled = filled_in(whole, premises)
    return solver.chain(whole, premises, (filled, NORMAL_FORM, "substituting"))
