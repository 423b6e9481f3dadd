"""Whether a counterexample may use a law that the prose ruled out, when it named none."""

import math

from sympy import Basic, Sum

from thetahat.reading.meaning.posing import Posed
from thetahat.reading.meaning.scope import Model
from thetahat.syntax.queries import MSE, Bias, Cov, E, Query, Var
from thetahat.syntax.samples import Draw, Element, SampleMean, SampleSum, SampleVariance, samples_in


def may_break_the_words(posed: Posed, model: Model) -> bool:
    """Words such as "symmetric" or "on [0, 1]" bear on all but the moments that were declared."""
    scope, moments = posed.builder.scope, model.spec.options[0]
    restricted = "restricted values" in scope.topics
    bounded = any(
        model.name.text in {label.partition("_")[0] for label in each.labels}
        for each in scope.hypotheses
        if not (each.condition and each.condition.has("infinity"))
    )
    if not (restricted or bounded or model.qualified):
        return False
    if posed.claims[0].link.relation != "=" or not isinstance(posed.right, Basic):
        return True
    order = max(map(_order, posed.left.atoms(Query) | posed.right.atoms(Query)), default=0)
    if restricted and order and "mean" not in moments and (not moments or posed.left.has(E, MSE, Bias)):
        return True
    if order == 2 and "var" in moments and "mean" in moments:
        # The values may tie the variance to the mean, as 0 and 1 do.
        written = set(posed.trees[1].names())
        spread, centre = (set(moments[role].names()) for role in ("var", "mean"))
        if spread and not spread & written and centre & written and not posed.left.has(E, MSE):
            return True
    if "m4" in moments and not (restricted or bounded):
        return order not in (0, 1, 2, 4)
    return order > (1 if set(moments) == {"mean"} else 2)


def _order(query: Query) -> float:
    """The highest moment of the draws that a query may depend on."""
    if isinstance(query, Cov):
        return _degree(query.args[0]) + _degree(query.args[1])
    if isinstance(query, E | Bias | Var | MSE):
        return _degree(query.args[0]) * (2 if isinstance(query, Var | MSE) else 1)
    return math.inf


def _degree(value: Basic) -> float:
    """As a polynomial in the draws, or infinity."""
    if isinstance(value, Draw | Element):
        return 1
    if isinstance(value, Query) or not (samples_in(value) or value.has(Element)):
        return 0
    if isinstance(value, SampleVariance):
        return 2
    if isinstance(value, SampleSum | SampleMean):
        return _degree(value.body)
    if isinstance(value, Sum):
        return _degree(value.function)
    if value.is_Add or value.is_Mul:
        degrees = [_degree(each) for each in value.args]
        return max(degrees) if value.is_Add else sum(degrees)
    if value.is_Pow and value.exp.is_Integer and value.exp > 0:
        return _degree(value.base) * int(value.exp)
    return 0 if not any(map(_degree, value.args)) and value.has(Query) else math.inf
