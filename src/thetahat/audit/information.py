"""Fisher information and the Cramér–Rao bound, from scores taken by differences."""

import numpy as np
import sympy as sp

from thetahat.audit.calculus import moved, slope
from thetahat.audit.estimators import key_of, restrictions, unknowns_of
from thetahat.audit.marginals import REACH, family_of, marginal_of
from thetahat.audit.models import Model
from thetahat.audit.rules import Weights, average
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Scope, in_floats, needs
from thetahat.syntax import queries as q

MOST_DISTINCT_LAWS = 64


def _step(value: Value, scope: Scope) -> Value:
    return 2e-5 * 4**scope.run.shift * (abs(value) or 1)


def _information(query: q.Query, parameters: list[sp.Expr], scope: Scope) -> np.ndarray:
    scope.run.uses("quadrature of the squared score")
    total = np.zeros((len(parameters),) * 2)
    for sample in query.data:
        model = Model(sample, scope.under(query, sample))
        if not sample.replace or (sample.indices and model.size > MOST_DISTINCT_LAWS):
            raise Unreliable(f"the draws of {sample} are dependent, or have too many laws")
        for place in range(model.size if sample.indices else 1):
            total += _of_one_draw(query, model.at(place), model, parameters) * (
                1 if sample.indices else model.size
            )
    return total


def _of_one_draw(query: q.Query, scope: Scope, model: Model, parameters: list[sp.Expr]) -> np.ndarray:
    law = model.sample.law
    marginal, family = marginal_of(law, scope), family_of(law, scope)

    def score(parameter: sp.Expr) -> Value:
        def log_density(value: Value) -> Value:
            other = family_of(law, moved(parameter, value, scope))
            if not other.allowed or (other.low, other.high) != (family.low, family.high):
                raise Unreliable(f"the model is not regular in {parameter}")
            return other.log_density(marginal.values)

        return slope(log_density, scope(parameter), _step(scope(parameter), scope))

    scores = np.array([score(parameter) for parameter in parameters])
    rule = Weights(marginal.weights, marginal.depths, marginal.depths.max() or REACH, relative_error=1e-8)
    return scope.run.blur(query, *average(rule, scores[:, None] * scores))


@in_floats(q.Fisher)
def _fisher(query: q.Fisher, scope: Scope) -> Value:
    return scope.each(needs(query), lambda one: _information(query, [query.parameter], one)[0, 0])


@in_floats(q.CRLB)
def _bound(query: q.CRLB, scope: Scope) -> Value:
    unknowns = unknowns_of(query.data, query.known)
    if not unknowns or any(each in query.carried.changes() for each in unknowns):
        raise Unreliable(f"the unknowns of {query} are not free to vary")
    restrictions(set(map(key_of, unknowns)), scope)  # declines if an equation ties them

    def bound(scope: Scope) -> Value:
        parameters = [entry for unknown in unknowns for entry in _entries(unknown, query, scope)]
        information = _information(query, parameters, scope)
        if not np.all(np.isfinite(information)) or np.linalg.cond(information) > 1e6:
            return np.nan

        def derivative(parameter: sp.Expr) -> Value:
            at = scope(parameter)
            return slope(lambda value: moved(parameter, value, scope)(query.target), at, _step(at, scope))

        gradient = np.array([derivative(parameter) for parameter in parameters])
        return gradient @ np.linalg.solve(information, gradient)

    return scope.each(needs(query), bound)


def _entries(unknown: sp.Expr, query: q.CRLB, scope: Scope) -> list[sp.Expr]:
    """mu[i] stands for mu[1], mu[2] and so on."""
    for sample in query.data:
        if needs(unknown) & set(sample.indices):
            shape = Model(sample, scope.under(query, sample)).shape
            places = (
                dict(zip(sample.indices, (sp.Integer(k + 1) for k in place), strict=True))
                for place in np.ndindex(shape)
            )
            return list(dict.fromkeys(unknown.xreplace(place) for place in places))
    return [unknown]
