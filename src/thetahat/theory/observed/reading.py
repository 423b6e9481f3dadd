"""`estimate`: an expression is read for any data in the support, with each condition settled by these."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import sympy
from sympy.core.function import Application
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.logic import negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import Sym, Term
from thetahat.errors import InputError
from thetahat.syntax.cases import Cases
from thetahat.syntax.observed import Observed
from thetahat.syntax.samples import samples_in
from thetahat.theory.observed.data_set import DataSet
from thetahat.theory.observed.estimators import ESTIMATORS, Estimator, cite_value
from thetahat.theory.observed.observations import data_of, pointwise, sizes_of, support_of
from thetahat.theory.reader import Reader, reads

_POINTWISE = (sympy.Add, sympy.Mul, sympy.Pow, Application, Relational, ExprCondPair, Cases)
AT_DATA = theorem(
    "statistic_at_data",
    "putting in the data",
    """A statistic is derived for every data set in the closed support, with nothing concluded from a set's
    being null, and is then evaluated exactly. The parameters range over those that allow the data.""",
)


def at_data(node: Observed, read: Reader, context: Context) -> tuple[Context, DataSet]:
    """The context in which the expression is read, and the data."""
    local = {
        name
        for symbol in node.fixed
        if isinstance(name := read.bound.get(symbol, read.names.symbol(symbol)), Sym)
    }

    def settle(condition: Term) -> bool:
        try:
            condition = data.put_into(condition, inner.facts)
        except Singular:
            raise Stuck("a condition does not exist at these data") from None
        if condition.random:
            raise Stuck("the data do not fix whether {}", condition)
        return context.case(inner.facts.substituted(condition))

    free = context.varying(local)
    arrays = [read.array(sample) for sample in samples_in(node.data)]
    designs = [read.names.design(key) for key, _ in node.data if isinstance(key, sympy.IndexedBase)]
    facts = pointwise(free.facts, arrays).plus(*sizes_of(node, read, free))
    bound: frozenset[Any] = frozenset([*local, *designs])
    inner = Context(facts, context.run, context, bound, random=True, settle=settle)
    data = DataSet({}, {})
    data = data_of(
        node, read, Context(facts, context.run, context, frozenset(local), random=True, settle=lambda _: True)
    )
    return inner, data


def implied_by(nodes: list[Observed], read: Reader, context: Context) -> Iterator[Term]:
    """What the observations of a claim say of its symbols. Raises `InputError` if they are impossible."""
    sizes = [
        each
        for node in nodes
        for each in sizes_of(node, read, context)
        if all(name.integer for name in each.symbols)
    ]
    # Data sets of different lengths each fix the size for themselves alone.
    if not context.facts.plus(*sizes).contradictory:
        yield from sizes
    for node in nodes:
        inner, data = at_data(node, read, context)
        facts = inner.facts
        for condition, value in support_of(data, inner):
            condition = inner.facts.substituted(condition)
            if facts.knows(negate(condition)) or (facts := facts.plus(condition)).contradictory:
                raise InputError(
                    f"{value} is outside the support at every allowed point. Correct the value or the model"
                )
            if not condition.random:
                yield condition


class _AtData(sympy.Dummy):
    """Stands for an estimator that is taken at the data, and not one that some query averages over."""

    parts: tuple[sympy.Expr, Observed, DataSet]


@reads(_AtData)
def _estimator(node: _AtData, read: Reader, context: Context) -> Term:
    return Estimator(*node.parts, read, context).value()


def _marked(expression: sympy.Basic, node: Observed, data: DataSet) -> sympy.Basic:
    if isinstance(expression, ESTIMATORS):
        mark = _AtData(real=True)
        mark.parts = expression, node, data
        return mark
    if not (isinstance(expression, _POINTWISE) and expression.has(*ESTIMATORS)):
        return expression
    parts = [_marked(each, node, data) for each in expression.args]
    return expression.func(
        *parts, **({} if isinstance(expression, ExprCondPair | Cases) else {"evaluate": False})
    )


@reads(Observed)
def _observed(node: Observed, read: Reader, context: Context) -> Term:
    inner, data = at_data(node, read, context)
    formula = read(_marked(node.expression, node, data), inner)
    try:
        value = data.put_into(formula, inner.facts)
    except Singular:
        raise Stuck("the formula for this statistic breaks down at these data") from None
    value = inner.simplify(value)
    if value.random:
        raise Stuck("the data do not fix {}", value)
    if not (read.bound or read.stand_ins):
        cite_value(AT_DATA, node, value, context)
    return value
