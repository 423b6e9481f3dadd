"""The values of arithmetic, conditions, finite sums and statistics. A condition is 1, 0 or NaN."""

import math
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import FLOATS, missing
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Data, Scope, compute, gathered, lifted, refuse_larger
from thetahat.syntax import queries as q
from thetahat.syntax import samples as s
from thetahat.syntax.cases import Cases
from thetahat.syntax.names import Named

# How close a numerical optimum comes to a value that it equals.
SLACK_OF_OPTIMUM = 1e-5
# Where an expression may jump or bend.
KINKS = (
    sp.Rel,
    sp.Abs,
    sp.sign,
    sp.Heaviside,
    sp.Max,
    sp.Min,
    sp.floor,
    sp.ceiling,
    sp.Mod,
    sp.KroneckerDelta,
)
_GAMMA_FAMILY = (sp.gamma, sp.factorial, sp.binomial, sp.beta)
_CONSTANTS = {sp.pi: "pi", sp.E: "e", sp.EulerGamma: "euler", sp.GoldenRatio: "phi", sp.Catalan: "catalan"}


@compute.register(sp.Symbol)
@compute.register(s.Element)
def _name(node: sp.Basic, scope: Scope) -> Value:
    if node not in scope.values:
        raise Unreliable(f"{node} has no value here")
    return scope.values[node]


@compute.register(sp.Number)
def _number(node: sp.Number, scope: Scope) -> Value:
    if node.is_Rational:
        return scope.numbers.of(Fraction(node.p, node.q))
    if node.is_Float:
        return scope.numbers.of(Fraction(str(node) if node._prec > 53 else repr(float(node))))
    return scope.numbers.of(float(node))


@compute.register(sp.NumberSymbol)
def _constant(node: sp.NumberSymbol, scope: Scope) -> Value:
    context = getattr(scope.numbers, "context", None)
    return +getattr(context, _CONSTANTS[node]) if context else FLOATS.of(float(node))


@compute.register(type(sp.zoo))
@compute.register(type(sp.I))
def _not_real(node: sp.Basic, scope: Scope) -> Value:
    return scope.numbers.nan


@compute.register(Named)
@compute.register(sp.UnevaluatedExpr)
def _wrapped(node: sp.Expr, scope: Scope) -> Value:
    return scope(node.args[-1])


@compute.register(sp.Add)
def _add(node: sp.Add, scope: Scope) -> Value:
    terms = [scope(term) for term in node.args]
    total = reduce(np.add, terms)
    if scope.numbers.precise:
        sizes = [np.abs(term) for term in terms]
        whole = reduce(np.add, sizes)
        least = np.multiply(whole, scope.slack)
        scope.run.absorbed |= any(np.any(np.less(size, least) & np.not_equal(size, 0)) for size in sizes)
        # A pole must be hit, though 1/3 + 1/3 + 1/3 - 1 is not quite 0 in binary.
        return _where(np.less(np.abs(total), least), scope.numbers.of(0), total)
    return total


@compute.register(sp.Mul)
def _multiply(node: sp.Mul, scope: Scope) -> Value:
    in_floats = not scope.numbers.precise
    if not (in_floats and _has_gammas(node)):
        product = reduce(np.multiply, map(scope, node.args))
        if not in_floats or np.ndim(product) == 0 or np.isfinite(product).all():
            return product
    sign, logarithm = signed_log(node, scope)
    return sign * np.exp(logarithm)


@lru_cache(maxsize=1024)
def _has_gammas(node: sp.Mul) -> bool:
    return any(isinstance(factor.as_base_exp()[0], _GAMMA_FAMILY) for factor in node.args)


def signed_log(node: sp.Expr, scope: Scope) -> tuple[Value, Value]:
    """The sign and log|node| in floats, for products whose factors overflow."""
    if node.is_Mul:
        parts = [signed_log(factor, scope) for factor in node.args]
        return math.prod(sign for sign, _ in parts), sum(logarithm for _, logarithm in parts)
    if node.is_Pow:
        (sign, logarithm), exponent = signed_log(node.base, scope), scope(node.exp)
        return FLOATS.power(sign, exponent), np.where(exponent == 0, 0, exponent * logarithm)
    if isinstance(node, sp.exp):
        return FLOATS.of(1), scope(node.exp)
    if isinstance(node, _GAMMA_FAMILY):
        found = FLOATS.log_of(type(node).__name__, [scope(each) for each in node.args])
        if found is not None:
            scope.run.budget.spend(30 * np.size(found))
            return np.where(found == -np.inf, 0.0, 1.0), found
    value = scope(node)
    return np.sign(value), np.log(np.abs(value))


@compute.register(sp.Pow)
def _power(node: sp.Pow, scope: Scope) -> Value:
    return scope.numbers.power(scope(node.base), scope(node.exp))


@compute.register(sp.Function)
def _function(node: sp.Function, scope: Scope) -> Value:
    name, arguments = type(node).__name__, [scope(each) for each in node.args]
    if name in ("floor", "ceiling"):
        nudge = np.multiply(np.add(np.abs(arguments[0]), 1), _slack(node, scope))
        nudge = np.minimum(nudge, 0.01) if _has_optimum(node) else nudge
        arguments = [(np.add if name == "floor" else np.subtract)(arguments[0], nudge)]
    found = scope.numbers.call(name, arguments, scope.run.budget)
    if scope.numbers.precise and name in ("erf", "erfc", "tanh", "exp", "lowergamma", "cos"):
        scope.run.absorbed |= bool(np.any(np.isin(FLOATS.of(found), (-1, 1, 2))))
    if not scope.numbers.precise and name in ("factorial", "binomial", "gamma"):
        return _where(np.abs(found - np.rint(found)) < 1e-12 * found, np.rint(found), found)
    return found


@compute.register(sp.Max)
@compute.register(sp.Min)
def _extreme(node: sp.Expr, scope: Scope) -> Value:
    values = [scope(each) for each in node.args]
    found = reduce(np.maximum if isinstance(node, sp.Max) else np.minimum, values)
    return _where(reduce(np.logical_or, map(missing, values)), scope.numbers.nan, found)


def _where(condition: Value, first: Value, second: Value) -> Value:
    chosen: Value = np.where(condition, first, second)
    return chosen[()]


def _slack(node: sp.Basic, scope: Scope) -> Value:
    if _has_optimum(node):
        return SLACK_OF_OPTIMUM
    return max(scope.slack, FLOATS.slack) if scope.numbers.precise and scope.run.rounded else scope.slack


@lru_cache(maxsize=1024)
def _has_optimum(node: sp.Basic) -> bool:
    return node.has(q.MLE, q.MoM, q.ArgMin, q.ArgMax, q.PosteriorMean)


def order_of(first: sp.Expr, second: sp.Expr, scope: Scope) -> Value:
    """The sign of first - second, as a float."""
    left, right = scope(first), scope(second)
    size = np.add(np.add(np.abs(left), np.abs(right)), 0 if scope.numbers.precise else 0.1)
    slack = np.multiply(size, max(_slack(first, scope), _slack(second, scope)))
    gap = np.subtract(left, right)
    tied = np.equal(left, right) | np.less(np.abs(gap), slack)
    return _where(tied, 0.0, np.where(missing(gap), np.nan, np.where(np.greater(gap, 0), 1.0, -1.0)))


HOLDS_AT_SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


@compute.register(sp.Rel)
def _relation(node: sp.Rel, scope: Scope) -> Value:
    sign = order_of(node.lhs, node.rhs, scope)
    holds = reduce(np.logical_or, (sign == each for each in HOLDS_AT_SIGNS[node.rel_op]))
    return holds + 0.0 * sign


@compute.register(sp.logic.boolalg.BooleanAtom)
def _truth(node: sp.Basic, scope: Scope) -> Value:
    return FLOATS.of(bool(node))


@compute.register(sp.logic.boolalg.BooleanFunction)
def _connective(node: sp.Basic, scope: Scope) -> Value:
    if not isinstance(node, sp.And | sp.Or | sp.Not):
        return scope(node.to_nnf(simplify=False))
    parts = np.array(np.broadcast_arrays(*map(scope, node.args)))
    if isinstance(node, sp.Not):
        return 1 - parts[0]
    decisive = float(isinstance(node, sp.Or))
    return _where((parts == decisive).any(axis=0), decisive, parts.max(axis=0))


@compute.register(sp.Piecewise)
@compute.register(Cases)
def _piecewise(node: sp.Piecewise, scope: Scope) -> Value:
    found = scope.numbers.nan
    for value, condition in reversed(node.args):
        holds = scope(condition)
        if np.any(holds != 0):
            found = _where(holds == 0, found, np.where(holds == 1, scope(value), scope.numbers.nan))
    return found


@compute.register(sp.KroneckerDelta)
def _delta(node: sp.KroneckerDelta, scope: Scope) -> Value:
    return scope.numbers.of(1 - np.abs(order_of(node.args[0], node.args[1], scope)))


@compute.register(sp.Heaviside)
def _step(node: sp.Heaviside, scope: Scope) -> Value:
    sign = order_of(node.args[0], sp.S.Zero, scope)
    return _where(sign == 0, scope(node.args[1]), scope.numbers.of((sign + 1) / 2))


@compute.register(sp.Subs)
def _substituted(node: sp.Subs, scope: Scope) -> Value:
    return scope.bind(dict(zip(node.variables, map(scope, node.point), strict=True)))(node.expr)


@compute.register(sp.Indexed)
def _entry(node: sp.Indexed, scope: Scope) -> Value:
    indices = [FLOATS.of(scope(index)) for index in node.indices]
    found = _name(node.base, scope)(*(np.rint(np.nan_to_num(index)).astype(np.int64) for index in indices))
    return scope.numbers.of(found + 0 * sum(indices))


def inner_part(node: Any) -> sp.Expr:
    """The summand or integrand under the outermost limits."""
    return _inner_part(node.func, node.args)


@lru_cache(maxsize=1024)
def _inner_part(kind: type, arguments: tuple[sp.Basic, ...]) -> sp.Expr:
    return sp.Expr.__new__(kind, *arguments[:-1]) if len(arguments) > 2 else arguments[0]


def finite_fold(node: sp.Sum | sp.Product, scope: Scope, low: Value, high: Value) -> Value:
    """A sum or product between limits that may vary."""
    exists = (high - low >= -1) & (np.abs(high - low - np.rint(high - low)) < 1e-9)
    counts = np.where(exists, np.rint(high - low) + 1, 0)
    count = int(counts.max())
    refuse_larger(count * (200 if scope.numbers.precise else 1), *scope.extent(scope.values))
    neutral = scope.numbers.of(int(isinstance(node, sp.Product)))
    found = neutral
    if count:
        steps = lifted(np.arange(count, dtype=float), scope.rank)
        index = np.add(scope(node.limits[-1][1]), scope.numbers.of(steps))
        terms = scope.bind({node.limits[-1][0]: index}, axes=1)(inner_part(node))
        terms = _where(steps < counts, terms, neutral)
        found = terms.prod(axis=0) if isinstance(node, sp.Product) else terms.sum(axis=0)
    return _where(exists, found, scope.numbers.nan)


def data_of(sample: s.Sample, scope: Scope) -> Data:
    return _name(sample, scope)


def _taken(data: Data, values: np.ndarray, places: Value, exists: Value, scope: Scope) -> Value:
    places = np.rint(np.where(exists, places, 0)).astype(np.int64)
    if data.places is not None:
        places = np.minimum(np.searchsorted(data.places, places), len(data.places) - 1)
    return _where(exists, gathered(values, places), scope.numbers.nan)


def flat_place(indices: list[Value], shape: tuple[int, ...]) -> tuple[Value, Value]:
    place, exists = 0, True
    for index, size in zip(indices, shape, strict=True):
        place = place * size + index - 1
        exists = exists & (index > 0.5) & (index < size + 0.5) & (np.abs(index - np.rint(index)) < 1e-9)
    return place, exists


@compute.register(s.Draw)
def _draw(node: s.Draw, scope: Scope) -> Value:
    data = data_of(node.sample, scope)
    place, exists = flat_place([FLOATS.of(scope(index)) for index in node.indices], data.shape)
    return _taken(data, data.values, place, exists, scope)


@compute.register(s.Aggregate)
def _aggregate(node: s.Aggregate, scope: Scope) -> Value:
    data = data_of(node.sample, scope)
    draws = data.along(scope.rank)
    terms = scope.bind({node.element: draws}, axes=1)(node.body)
    terms = np.broadcast_arrays(terms, draws)[0]
    if isinstance(node, s.SampleProduct):
        return terms.prod(axis=0)
    return terms.sum(axis=0) / (data.size if isinstance(node, s.SampleMean) else 1)


@compute.register(s.Spread)
def _spread(node: s.Spread, scope: Scope) -> Value:
    data, numbers = data_of(node.sample, scope), scope.numbers
    # From the first draw, so that equal draws have no spread at all.
    shifted = data.values - data.values[:1]
    squares = np.square(shifted - shifted.sum(axis=0, keepdims=True) / data.size).sum(axis=0)
    variance = np.multiply(squares, numbers.power(np.subtract(data.size, scope(node.ddof)), numbers.of(-1)))
    return numbers.power(variance, numbers.of(0.5)) if isinstance(node, s.SampleSD) else variance


ORDER_STATISTICS = (s.SampleMin, s.SampleMax, s.SampleMedian, s.OrderStatistic)


def ranks_of(node: s.Statistic, size: int, scope: Scope) -> list[Value]:
    """The ranks, from 1, whose values an order statistic averages."""
    if isinstance(node, s.OrderStatistic):
        return [FLOATS.of(scope(node.rank))]
    if isinstance(node, s.SampleMedian):
        return [(size + 1) // 2, size // 2 + 1]
    return [1 if isinstance(node, s.SampleMin) else size]


def _order_statistic(node: s.Statistic, scope: Scope) -> Value:
    data = data_of(node.sample, scope)
    places = [flat_place([rank], (data.size,)) for rank in ranks_of(node, data.size, scope)]
    values = [_taken(data, data.increasing, *place, scope) for place in places]
    return reduce(np.add, values) / len(values)


for _kind in ORDER_STATISTICS:
    compute.register(_kind, _order_statistic)
