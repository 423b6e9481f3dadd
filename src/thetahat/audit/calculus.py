"""Integrals, series, derivatives and limits of sequences."""

import math
from collections.abc import Callable, Sequence

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import FLOATS
from thetahat.audit.expressions import finite_fold, inner_part
from thetahat.audit.marginals import REACH, resolved_range, stretched
from thetahat.audit.rules import (
    Weights,
    average,
    beside_breaks,
    crossings,
    divergence,
    line_edges,
    line_nodes,
    switches_of,
)
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Data, Scope, compute, in_floats, lifted, needs, refuse_larger
from thetahat.syntax.samples import Draw

LONGEST_PRECISE_SUM = 2000


def extrapolated(values: Sequence[Value], noise: Value = 0.0) -> tuple[Value, Value]:
    """The limit of three values at sizes that grow geometrically, and its error (Aitken).

    NaN unless the steps shrink fast, or drown in `noise`. Infinite if they keep their sign and do not shrink.
    """
    first, second = values[1] - values[0], values[2] - values[1]
    ratio = np.where(second == 0, 0, second / first)
    rest = second * ratio / (1 - ratio)
    quiet = np.abs(second) <= 3 * noise
    limit = np.where(np.abs(ratio) < 0.6, values[2] + rest, np.where(ratio > 0.9, second * np.inf, np.nan))
    error = np.abs(rest) * np.where((ratio >= 0) & (ratio < 0.2), 0.4, 1.5)
    return np.where(quiet, values[2], limit)[()], (np.where(quiet, np.abs(second) / 2, error) + noise)[()]


@compute.register(sp.Sum)
@compute.register(sp.Product)
def _fold(node: sp.Sum | sp.Product, scope: Scope) -> Value:
    low, high = (FLOATS.of(scope(end)) for end in node.limits[-1][1:])
    if np.any(np.isinf(low) | np.isinf(high)):
        return _series(node, scope)
    if scope.numbers.precise and np.any(high - low > LONGEST_PRECISE_SUM):
        scope.run.rounded = True
        return scope.numbers.of(finite_fold(node, scope.floats, low, high))
    return finite_fold(node, scope, low, high)


@in_floats()
def _series(node: sp.Sum | sp.Product, scope: Scope) -> Value:
    scope.run.uses("partial sums")
    index, low, high = node.limits[-1][0], *map(scope, node.limits[-1][1:])
    if np.all(np.isfinite(low)):
        rays = [(low, 1)]
    else:
        rays = [(high, -1)] if np.all(np.isfinite(high)) else [(0.0, 1), (-1.0, -1)]
    extent, is_product = scope.extent(needs(node)), isinstance(node, sp.Product)
    total, error = 0.0, 0.0
    for start, direction in rays:
        for count in (256, 4096, 65536):
            refuse_larger(count, *extent)
            steps = lifted(np.arange(count, dtype=float), scope.rank)
            terms = scope.bind({index: start + direction * steps}, axes=1)(inner_part(node)) + 0 * steps
            terms = np.log(terms) if is_product else terms
            sizes = np.abs(terms)
            if np.all(sizes[count // 2 :].sum(axis=0) < 1e-15 * sizes.sum(axis=0)):
                found, doubt = terms.sum(axis=0), 0.0
                break
        else:
            # Terms that do not die out mean divergence, whatever every other partial sum does.
            dying = sizes[-8:].max(axis=0) <= 0.5 * sizes[count // 64 : count // 32].max(axis=0)
            found, doubt = extrapolated([terms[: count // 8**k].sum(axis=0) for k in (2, 1, 0)])
            found = np.where(dying | np.isinf(found), found, np.nan)
            doubt = doubt + sizes[-1]
        total, error = total + found, error + doubt + 1e-13 * sizes.sum(axis=0)
    found = scope.run.blur(node, total, np.nan_to_num(error, posinf=0))
    return np.exp(found) if is_product else found


@in_floats(sp.Integral)
def _integral(node: sp.Integral, scope: Scope) -> Value:
    if len(node.limits[-1]) != 3:
        raise Unreliable("an indefinite integral has no value")
    run, variable, integrand = scope.run, node.limits[-1][0], inner_part(node)
    run.uses("quadrature")
    extent = scope.extent(needs(node))
    switches = switches_of([integrand], [variable], scope)
    if switches and 1 < math.prod(extent) <= 32:
        return scope.each(needs(node), lambda one: one(node))
    first, last = map(scope, node.limits[-1][1:])
    low, high = np.minimum(first, last), np.maximum(first, last)
    if np.all(low == high) or np.all(np.isnan(low)):
        return 0 * low
    single = math.prod(extent) == 1
    start, stop = (
        resolved_range(np.ravel(low)[0], np.ravel(high)[0], REACH) if single else (-REACH / 2, REACH / 2)
    )
    nested = not single or integrand.has(sp.Integral)
    # Large numbers can put a narrow peak far from the origin.
    sharp = any(max(abs(each.p), each.q) > 50 for each in node.atoms(sp.Rational))

    def at(s: np.ndarray) -> Scope:
        inner = scope.bind({variable: stretched(lifted(s, scope.rank), low, high)[0]}, axes=1)
        inner.slack = 0
        return inner

    breaks = np.zeros(0)
    if switches and single:
        one = scope.mapped(
            scope.values, lambda value, kept: value.reshape((*value.shape[:kept], -1))[..., 0], 0
        )
        limits = one(node.limits[-1][1]), one(node.limits[-1][2])
        grid = line_edges(start, stop, 2000, run)
        breaks = crossings(
            switches, lambda s: one.bind({variable: stretched(s, *sorted(limits))[0]}, 1), grid
        )
    s, widths = line_nodes(
        line_edges(start, stop, 30 if nested else 4000 if sharp else 150, run), breaks, run
    )
    refuse_larger(len(s), *extent)
    values = at(s)(integrand) * stretched(lifted(s, scope.rank), low, high)[1]
    depths = np.maximum(np.where(s < 0, s / start, s / stop), beside_breaks(s, breaks)) * REACH
    rule = Weights(widths, depths, REACH, relative_error=1e-11)
    found, error = average(rule, np.moveaxis(values, 0, -1))
    sizes = np.nan_to_num(np.abs(values), nan=0, posinf=0) * lifted(widths, scope.rank)
    whole = sizes.sum(axis=0)
    missed = (sizes.max(axis=0) > 0.3 * whole) | (whole == 0) & (not switches) & (integrand != 0)
    if single and np.all(np.isnan(found)):
        return divergence(rule, values) * np.sign(last - first)
    found = np.where(missed & single, np.nan, found) * np.sign(last - first)
    return run.blur(node, np.where(low == high, 0, found), error)


def moved(variable: sp.Expr, value: Value, scope: Scope) -> Scope:
    """The scope with another value for a symbol, an entry such as mu[1], or a draw."""
    if isinstance(variable, sp.Indexed):
        place, entries = [scope.integer(index) for index in variable.indices], scope.values[variable.base]

        def changed(*indices: Value) -> Value:
            hit = math.prod(index == wanted for index, wanted in zip(indices, place, strict=True))
            return np.where(hit, FLOATS.of(value), entries(*indices))

        return scope.bind({variable.base: changed})
    if isinstance(variable, Draw):
        data = scope.values[variable.sample]
        if data.places is not None or data.ordered:
            raise Unreliable("it differentiates in a draw inside an expectation")
        flat = (
            np.ravel_multi_index([scope.integer(index) - 1 for index in variable.indices], data.shape or (1,))
            if data.shape
            else 0
        )
        hit = lifted(np.arange(data.size) == flat, scope.rank)
        return scope.bind({variable.sample: Data(data.shape, np.where(hit, value, data.along(scope.rank)))})
    if not isinstance(variable, sp.Symbol):
        raise Unreliable(f"it cannot vary {variable}")
    return scope.bind({variable: value})


def slope(function: Callable[[Value], Value], x: Value, step: Value) -> Value:
    """A central difference of fourth order."""
    near, far = (
        np.subtract(function(np.add(x, np.multiply(k, step))), function(np.subtract(x, np.multiply(k, step))))
        for k in (1, 2)
    )
    return np.divide(np.subtract(np.multiply(8, near), far), np.multiply(12, step))


@compute.register(sp.Derivative)
def _derivative(node: sp.Derivative, scope: Scope) -> Value:
    scope.run.uses("differences")
    variables = [variable for variable, count in node.variable_count for _ in range(scope.integer(count))]
    if len(variables) > 4:
        raise Unreliable("the derivative is of too high an order")
    scope(node.expr)
    if any(isinstance(variable, sp.Indexed) for variable in variables):
        scope.run.rounded = True
    if scope.run.rounded or not scope.numbers.precise:
        # The step differs between runs, which exposes both truncation and rounding.
        step = scope.numbers.of(10 ** (-13 / (3 + len(variables))) * 4**scope.run.shift)
    else:
        step = scope.numbers.power(scope.numbers.of(10), -(scope.numbers.digits // (4 + len(variables))))

    def derivative(scope: Scope, variables: list[sp.Expr]) -> Value:
        if not variables:
            return scope(node.expr)
        x = scope(variables[0])
        width = np.multiply(step, np.where(np.equal(x, 0), 1, np.abs(x))[()])
        return slope(lambda at: derivative(moved(variables[0], at, scope), variables[1:]), x, width)

    return derivative(scope, variables)
