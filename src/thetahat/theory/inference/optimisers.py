"""ArgMin and ArgMax."""

from __future__ import annotations

from functools import partial

from sympy import Derivative, Symbol

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.logic import all_of
from thetahat.algebra.optimisation.cells import by_cells
from thetahat.algebra.optimisation.optimum import Goal, Optimum
from thetahat.algebra.optimisation.profiling import Maximiser, joined, unique_value
from thetahat.algebra.optimisation.regions import regions
from thetahat.algebra.optimisation.single import maximise, posed
from thetahat.algebra.questions import holds
from thetahat.algebra.terms import Entry, Num, Sym, Term
from thetahat.syntax import queries
from thetahat.theory.inference.parameters import candidate_for, entry_of, hypotheses_on, renamed
from thetahat.theory.reader import Reader, reads


@reads(queries.ArgMin, queries.ArgMax)
def _optimiser(node: queries.ArgMin, read: Reader, context: Context) -> Term:
    way = 1 if isinstance(node, queries.ArgMax) else -1
    goal = Goal(best="maximum" if way > 0 else "minimum")
    own = _variable(node, read, context)
    x = candidate_for(own, read, context)
    assert isinstance(x, Sym)
    allowed = [renamed(each, {own: x}) for each in hypotheses_on([own], context)]
    inner = read.binding({node.variable: x})
    parts = regions(lambda inside: inner(node.objective, inside), [x], allowed, context)
    if isinstance(own, Entry) and any(_may_hold(part.value, own) for part in parts):
        raise Stuck(f"no rule varies {node.variable} alone inside a sum over its array")
    pieces = [posed(way * part.value, x, [*allowed, *part.conditions], goal, context) for part in parts]
    if len(pieces) == 1 and (
        not parts[0].conditions or holds(all_of(*pieces[0][0].interval.has_points()), context)
    ):
        optimum = maximise(pieces[0], context)
    else:
        optimum = by_cells(pieces, context)
    found = joined(x, optimum, Maximiser(), {})
    value = unique_value(found.values, found.choices, lambda at: at[x], lambda *_: False, goal, context)
    if len(parts) == 1 and not (read.bound or read.stand_ins):
        _explain(node, parts[0].value, x, optimum, value, context)
    context.cite(optimum.rule)
    return value


def _variable(node: queries.ArgMin, read: Reader, context: Context) -> Sym | Entry:
    if isinstance(node.variable, Symbol):
        return read.names.symbol(node.variable)
    found = entry_of(node.variable, read, context)
    if not all(type(index) is Num for index in found.indices):
        raise Stuck(f"the index of {node.variable} must be a number")
    return found


def _may_hold(term: Term, entry: Entry) -> bool:
    return any(
        isinstance(part, Entry)
        and part.array == entry.array
        and (part == entry or any(type(index) is not Num for index in part.indices))
        for part in term.walk()
    )


def _explain(
    node: queries.ArgMin, objective: Term, x: Sym, optimum: Optimum, value: Term, context: Context
) -> None:
    facts, least = context.facts, isinstance(node, queries.ArgMin)
    reason = optimum.rule.reason
    if optimum.slope is not None:
        slope = -optimum.slope if least else optimum.slope
        if node.objective.has(queries.Query):
            context.cite(
                optimum.rule, node.objective, lambda: facts.simplify(objective), reason="the objective"
            )
        context.cite(
            optimum.rule,
            partial(Derivative, node.objective, node.variable, evaluate=False),
            partial(facts.simplify, slope),
            reason="differentiating",
        )
    if least:
        for one, other in (("positive", "negative"), ("maximum", "minimum"), ("exceeds", "falls short of")):
            reason = other.join(part.replace(other, one) for part in reason.split(one))
    context.cite(optimum.rule, node, value, reason=reason)
