"""Moments, probabilities and densities of statistics, with or without conditioning."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import sympy as sp

from thetahat.audit.cubature import Rows, rows_for
from thetahat.audit.expressions import order_of
from thetahat.audit.marginals import fingerprint, is_discrete
from thetahat.audit.models import Model
from thetahat.audit.rules import Weights, average, divergence
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import (
    Scope,
    carried_needs,
    in_floats,
    is_event,
    needs,
    needs_of,
    refuse_larger,
    samples_among,
)
from thetahat.audit.usage import degree_in, usage_of
from thetahat.syntax import queries as q
from thetahat.syntax.cases import Cases
from thetahat.syntax.samples import Draw, Sample, samples_in

HIGHEST_GAUSS_DEGREE = 16
# From each of several values at every row, the values to average, given a way to average.
Integrand = Callable[[list[Value], Callable[[Value], Value]], Value]


def over_rows(
    query: q.Query,
    nodes: list[sp.Basic],
    scope: Scope,
    power: float = math.inf,
    fixed: frozenset = frozenset(),
    even: bool = False,
) -> tuple[Scope, Weights]:
    """A scope with a last axis of data sets, and their weights.

    The average is of a polynomial of degree `power` in the nodes. The samples in `fixed` keep their data.
    With `even`, continuous draws are spread evenly, as smoothing needs.
    """
    samples = samples_among(needs_of(nodes) - fixed)
    if not samples:
        return scope.bind({}, axes=1), Weights(np.ones(1), np.zeros(1), atomic=True)
    laws = scope.mapped(carried_needs(query), lambda value, _: value, 0)
    models = [Model(sample, laws.under(query, sample)) for sample in samples]
    usages = [usage_of(model.sample, model.shape, nodes, scope) for model in models]
    for sample, usage in zip(samples, usages, strict=True):
        degree = power * max(degree_in(sample, node) for node in nodes)
        usage.kinked |= even
        usage.degree = int(degree) if degree <= HIGHEST_GAUSS_DEGREE and sample.replace else None
    key: tuple[object, ...] = (query.carried, *samples, *(usage.key for usage in usages))
    key += tuple(fingerprint(laws, name) for name in sorted(laws.values, key=str))
    kinked = any(usage.kinked for usage in usages)
    if key in scope.run.cache:
        base, rows = scope.run.cache[key]
    else:
        rows = rows_for(models, usages, nodes, scope)
        base = laws.bind(rows.data, axes=1)
        base.slack *= rows.ties
        # A rule that is cut at the nodes' jumps serves no other node.
        if not kinked or rows.rule.scattered or rows.rule.atomic:
            scope.run.cache[key] = base, rows
    return _with_other_names(base, rows, nodes, scope), replace(rows.rule, of_event=is_event(nodes[0]))


def _with_other_names(base: Scope, rows: Rows, nodes: list[sp.Basic], scope: Scope) -> Scope:
    others = [key for key in needs_of(nodes) if key not in base.values and key in scope.values]
    refuse_larger(len(rows.rule.weights), *scope.extent(others))
    spread = scope.mapped(others, lambda value, _: value[..., None] if value.ndim else value, 0)
    return base.bind(spread.values, axes=scope.rank)


def _plain(values: list[Value], mean: Callable[[Value], Value]) -> Value:
    return values[0]


def _centred_product(values: list[Value], mean: Callable[[Value], Value]) -> Value:
    centred = [value - mean(value) for value in values]
    return centred[0] * centred[-1]


def _parts(query: q.Query) -> tuple[list[sp.Basic], Integrand, int]:
    if isinstance(query, q.Var):
        return [query.statistic], _centred_product, 2
    if isinstance(query, q.Cov):
        return [query.first, query.second], _centred_product, 2
    if isinstance(query, q.MSE):
        return [query.statistic, query.target], lambda values, _: np.square(values[0] - values[1]), 2
    return [query.args[0]], _plain, 1


@in_floats(q.E, q.Var, q.Cov, q.P, q.MSE, q.Bias)
def _moment(query: q.Query, scope: Scope) -> Value:
    nodes, integrand, power = _parts(query)
    given = list(getattr(query, "given", ()))
    events = [part for part in given if is_event(part)]
    statistics = [q.unnamed(part) for part in given if not is_event(part)]
    whole = [part for part in statistics if isinstance(part, Sample | Draw) and len(part.args) <= 1]
    fixed = needs_of(whole)
    statistics = [part for part in statistics if not needs(part) <= fixed]
    everything = nodes + events + statistics
    if statistics and fixed:
        fixed, statistics = frozenset(), [part for part in given if not is_event(part)]
        everything = nodes + given

    if fixed and not events and all(key in fixed for key in needs_of(nodes) if isinstance(key, Sample)):
        return integrand([scope(node) for node in nodes], lambda value: value)
    # Smoothing blurs a jump in the statistic that is given.
    scope.run.tentative |= any(node.has(Cases) for node in nodes) and not all(
        is_discrete(each.law) for each in samples_in(*statistics)
    )

    def moment(scope: Scope) -> Value:
        exact = not events and not statistics
        rows, rule = over_rows(
            query, everything, scope, power if exact else math.inf, fixed, bool(statistics)
        )
        values, inside = [rows(node) for node in nodes], math.prod(rows(event) for event in events)
        if statistics:
            rule = replace(rule, weights=rule.weights * inside)
            at = [scope(part) for part in statistics]
            found, error = _given(integrand, values, [rows(part) for part in statistics], at, rule, rows)
        else:
            found, error = _within(integrand, values, inside, rule)
            if isinstance(query, q.E) and not events and np.size(found) == 1 and np.all(np.isnan(found)):
                return divergence(rule, values[0])
        doubt = 1e-4 * any(map(_compares_optimum, everything))
        return scope.run.blur(query, found, error + doubt)

    keys = needs(query)
    # One rule serves many values at once, unless the law, or the place of a jump, varies with them.
    others = keys - needs_of(statistics) if statistics else frozenset()
    jumps = isinstance(query, q.P) or events or any(node.has(sp.Piecewise, Cases, sp.Abs) for node in nodes)
    jumps = jumps and not statistics and not all(is_discrete(each.law) for each in query.carried.values())
    varies = jumps or scope.extent(carried_needs(query) | others) != ()
    found = scope.each(keys, moment) if varies else moment(scope)
    return found - scope(query.target) if isinstance(query, q.Bias) else found


@lru_cache(maxsize=256)
def _compares_optimum(node: sp.Basic) -> bool:
    return any(part.has(q.MLE, q.MoM, q.PosteriorMean) for part in node.atoms(sp.Rel))


def _within(integrand: Integrand, values: list[Value], inside: Value, rule: Weights) -> tuple[Value, Value]:
    """The average over the rows where `inside` is 1."""
    mass, doubt = (
        average(replace(rule, of_event=True), inside) if np.ndim(inside) else (np.float64(inside), 0.0)
    )

    def mean(value: Value) -> tuple[Value, Value]:
        total, error = average(rule, np.where(inside == 0, 0, value))
        return total / mass, (error + doubt * np.abs(total / mass)) / mass

    return mean(integrand(values, lambda value: mean(value)[0][..., None]))


def _given(
    integrand: Integrand,
    values: list[Value],
    statistics: list[Value],
    at: list[Value],
    rule: Weights,
    rows: Scope,
) -> tuple[Value, Value]:
    """The average over the rows whose statistics have the values `at`."""
    count, at = len(rule.weights), list(np.broadcast_arrays(*at))
    values, statistics = (
        [np.broadcast_to(np.ravel(each), count) for each in row] for row in (values, statistics)
    )
    labels = np.zeros(count + at[0].size, np.int64)
    for statistic, wanted in zip(statistics, at, strict=True):
        labels = np.unique(
            labels * len(labels) + _classes(np.append(statistic, wanted)), return_inverse=True
        )[1]
    groups, asked = labels[:count], labels[count:].reshape(at[0].shape)

    def total(value: Value) -> np.ndarray:
        return np.bincount(groups, np.where(rule.weights == 0, 0, value * rule.weights), labels.max() + 1)

    masses = total(1.0)
    counts = np.bincount(groups, minlength=len(masses))
    if not rule.atomic and np.median(counts[asked]) < 10:
        if len(statistics) > 1:
            raise Unreliable("it conditions on several continuous statistics")
        if at[0].size > 64:
            return _by_pieces(integrand, values, statistics[0], at[0], rule, rows)
        near = [_near(integrand, values, statistics[0], value, rule, rows) for value in at[0].ravel()]
        found, error = np.transpose(near)
        return found.reshape(asked.shape), error.reshape(asked.shape)
    terms = integrand(values, lambda value: (total(value) / masses)[groups])
    size = total(np.abs(terms)) / masses
    doubt = total(rule.depths > 0.65 * rule.reach) / masses + rule.relative_error
    if not rule.atomic:
        doubt = doubt + (3 / np.sqrt(counts) if rule.scattered else 0)
    found = np.where(doubt > 0.2, np.nan, total(terms) / masses)
    return found[asked], (doubt * (1 + size))[asked]


def _classes(values: np.ndarray) -> np.ndarray:
    """Equal labels for values that are equal up to rounding."""
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    labels = np.empty(len(values), np.int64)
    labels[order] = np.append(0, np.cumsum(~(np.diff(ordered) <= 1e-11 * (1e-2 + np.abs(ordered[1:])))))
    return labels


def _window(statistic: np.ndarray, at: float, rule: Weights, rows: Scope) -> tuple[np.ndarray, float]:
    """Distances from `at` in bandwidths, and the bandwidth. It differs between runs, to expose its bias."""
    rows.run.uses("kernel smoothing")
    rows.run.approximate = True
    order = np.argsort(statistic)
    below = np.cumsum(rule.weights[order]) / rule.weights.sum()
    level = np.interp(at, statistic[order], below)
    if not 0.04 < level < 0.96:
        return np.full(len(statistic), np.nan), np.nan
    share = min(level, 1 - level) * 0.2 * 4**rows.run.shift
    width = np.abs(np.interp([level - share, level + share], below, statistic[order]) - at).min()
    return np.nan_to_num((statistic - at) / width, nan=2.0), width


def _near(
    integrand: Integrand, values: list[Value], statistic: np.ndarray, at: float, rule: Weights, rows: Scope
) -> tuple[float, float]:
    """A conditional average by local quadratic regression."""
    distance, _ = _window(statistic, at, rule, rows)
    close = (np.abs(distance) < 1) & (rule.weights > 0)
    if close.sum() < 60:
        return np.nan, np.nan
    root = np.sqrt(rule.weights[close]) * (1 - distance[close] ** 2)
    design = np.vander(distance[close], 3)
    solver = np.linalg.pinv(design * root[:, None]) * root
    terms = integrand([value[close] for value in values], lambda value: design @ (solver @ value))
    found = solver[-1] @ terms
    return found, (2 / close.sum() if np.ptp(terms) == 0 else 1e-3 * np.abs(terms).mean())


def _by_pieces(
    integrand: Integrand,
    values: list[Value],
    statistic: np.ndarray,
    at: np.ndarray,
    rule: Weights,
    rows: Scope,
) -> tuple[Value, Value]:
    """A conditional average at all values, as the best broken line. It is poor in the tails."""
    rows.run.uses("regression")
    rows.run.approximate = rows.run.tentative = True
    kept = np.isfinite(statistic + sum(values))
    statistic, weights, values = statistic[kept], rule.weights[kept], [value[kept] for value in values]
    order = np.argsort(statistic)
    levels = (1 - np.cos(np.linspace(0.15, np.pi - 0.15, int(12 * 2**rows.run.shift)))) / 2
    knots = np.interp(levels, np.cumsum(weights[order]) / weights.sum(), statistic[order])

    def basis(x: np.ndarray) -> np.ndarray:
        return np.stack(
            [np.ones_like(x), x - knots[0], *(np.maximum(x - knot, 0) for knot in knots)], axis=-1
        )

    design, root = basis(statistic), np.sqrt(weights)
    solver = np.linalg.pinv(design * root[:, None]) * root
    terms = integrand(values, lambda value: design @ (solver @ value))
    found = basis(at) @ (solver @ terms)
    return found, 3e-3 * np.abs(found)


@in_floats(q.CDF, q.PDF)
def _law_at_point(query: q.CDF | q.PDF, scope: Scope) -> Value:
    point = sp.Dummy("t", real=True)
    below = sp.Le(query.statistic, point, evaluate=False)

    def probability(scope: Scope, at: Value) -> tuple[Value, Value]:
        rows, rule = over_rows(query, [below], scope.bind({point: at}))
        return average(rule, rows(below))

    def at_one(scope: Scope) -> Value:
        at = scope(query.point)
        if isinstance(query, q.CDF):
            return scope.run.blur(query, *probability(scope, at))
        rows, rule = over_rows(query, [below], scope.bind({point: at}))
        samples = samples_among(needs(query.statistic))
        if all(is_discrete(each.law) for each in samples):
            return scope.run.blur(query, *average(rule, 1 - np.abs(order_of(query.statistic, point, rows))))
        statistic = np.ravel(rows(query.statistic))
        if np.bincount(_classes(statistic), rule.weights).max() > 0.02 and (
            rule.scattered or query.has(Cases, sp.floor, sp.ceiling, sp.sign)
        ):
            raise Unreliable("the statistic has atoms but comes from a continuous law")
        if rule.scattered:
            distance, width = _window(statistic, at, rule, rows)
            kernel = np.maximum(1 - distance**2, 0) ** 2 * (1 - 3 * distance**2) * 105 / 64
            return scope.run.blur(
                query, kernel @ rule.weights / width, 2e-3 / width * np.abs(kernel) @ rule.weights
            )
        # The slopes on either side differ at an end of the support, and that counts as error.
        step = 1e-4 * (1 + scope.run.shift) * (abs(at) or 1)
        levels = [probability(scope, at + k * step)[0] for k in (-1, 0, 1)]
        left, right = np.diff(levels) / step
        scope.run.uses("differences")
        return scope.run.blur(
            query, (left + right) / 2, abs(right - left) + 1e-5 * abs(right) + 1e-8 / step * 1e-3
        )

    return scope.each(needs(query), at_one)
