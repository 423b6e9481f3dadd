"""Likelihoods, and the estimators and optimisers that are found by search."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import sympy as sp

from thetahat.audit.calculus import moved
from thetahat.audit.expressions import data_of
from thetahat.audit.families import FAMILIES
from thetahat.audit.marginals import REACH, family_of, formula_at, kind_of, marginal_of, stretched
from thetahat.audit.maximising import Axis, maximisers, solved
from thetahat.audit.models import Model
from thetahat.audit.rules import Weights, average, line_edges, line_nodes, probability_of, tensor_nodes
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import (
    Scope,
    gathered,
    in_floats,
    is_random,
    law_needs,
    lifted,
    needs,
    needs_of,
    refuse_larger,
)
from thetahat.syntax import queries as q
from thetahat.syntax.law import Law
from thetahat.syntax.samples import Sample

# Array elements in one call of an objective.
BATCH = 12_000


def unknowns_of(samples: sp.Tuple, known: sp.Tuple) -> list[sp.Expr]:
    """The symbols and entries, such as mu[i] or mu[1], that the laws leave unknown."""
    found: set[sp.Expr] = set()
    for sample in samples:
        found |= {key for key in law_needs(sample.law) if isinstance(key, sp.Symbol)} - set(sample.indices)
        found = found.union(*(value.atoms(sp.Indexed) for value in sample.law.arguments.values()))
    return sorted((each for each in found if getattr(each, "base", each) not in known), key=str)


def key_of(unknown: sp.Expr) -> sp.Expr:
    return unknown.base if isinstance(unknown, sp.Indexed) else unknown


def log_likelihood(query: q.Query, scope: Scope) -> Value:
    models = (Model(sample, scope.under(query, sample)) for sample in query.data)
    return sum(model.log_likelihoods(data_of(model.sample, scope)).sum(axis=0) for model in models)


@in_floats(q.Likelihood, q.LogLikelihood)
def _likelihood(query: q.Query, scope: Scope) -> Value:
    for sample in query.data:
        if np.size(scope(sp.Add(*sample.shape))) == 1:
            _refuse_other_size(query, sample, scope)
    found = log_likelihood(query, scope)
    found = np.where(np.isfinite(found), found, np.nan)
    return np.exp(found) if isinstance(query, q.Likelihood) else found


def _refuse_other_size(query: q.Query, sample: Sample, scope: Scope) -> None:
    if Model(sample, scope.under(query, sample)).shape != data_of(sample, scope).shape:
        raise Unreliable(f"{sample} has two sizes")


def restrictions(keys: set[sp.Expr], scope: Scope) -> Callable[[Scope], Value]:
    """0 where the hypotheses about `keys` hold, and -inf elsewhere."""
    conditions = [each for each in scope.run.hypotheses if not is_random(each) and needs(each) & keys]
    if any(each.has(sp.Eq) for each in conditions):
        raise Unreliable("it cannot search along an equation")
    return lambda inner: sum(np.where(inner(each) == 1, 0, -np.inf) for each in conditions)


def _problems(query: q.Query, scope: Scope) -> tuple[Scope, tuple[int, ...], int]:
    """A scope with one axis of problems, their shape, and the number of draws in all of them."""
    keys = needs(query) | {key for key in needs_of(scope.run.hypotheses) if not isinstance(key, Sample)}
    flat, extent = scope.flattened(keys), scope.extent(keys)
    for sample in getattr(query, "data", ()):
        _refuse_other_size(query, sample, flat)
    draws = sum(flat.values[key].size for key in keys if isinstance(key, Sample))
    return flat, extent, max(draws, 1) * math.prod(extent)


def with_values(unknowns: list[sp.Expr], values: list[Value], scope: Scope, axes: int) -> Scope:
    """A vector, such as mu[i], has its entries along its first axis."""
    scope = scope.bind({}, axes)
    for unknown, value in zip(unknowns, values, strict=True):
        if _is_vector(unknown):

            def entries(index: Value, value: Value = value) -> Value:
                exists = (index >= 1) & (index <= len(value))
                return np.where(exists, gathered(value, np.where(exists, index - 1, 0)), np.nan)

            scope = scope.bind({unknown.base: entries})
        else:
            scope = moved(unknown, value, scope)
    return scope


def _is_vector(unknown: sp.Expr) -> bool:
    return isinstance(unknown, sp.Indexed) and not all(index.is_number for index in unknown.indices)


def _free_unknowns(query: q.Query) -> list[sp.Expr]:
    unknowns = unknowns_of(query.data, query.known)
    sizes = needs_of(size for sample in query.data for size in sample.shape)
    if not unknowns or any(each in sizes or each in query.carried.changes() for each in unknowns):
        raise Unreliable(f"the unknowns of {query} are not free to vary")
    return unknowns


@in_floats(q.MLE)
def _maximum_likelihood(query: q.MLE, scope: Scope) -> Value:
    unknowns = _free_unknowns(query)
    flat, extent, draws = _problems(query, scope)
    sample, count = query.data[0], math.prod(extent)
    shape = data_of(sample, flat).shape
    starts, directions = [], {}
    for place, unknown in enumerate(unknowns):
        if not _is_vector(unknown):
            starts.append(np.broadcast_to(flat(unknown), (1, count)))
            continue
        alone = sum(key_of(each) == unknown.base for each in unknowns) == 1
        if (
            len(query.data) > 1
            or not alone
            or len(unknown.indices) > 1
            or unknown.indices[0] not in sample.indices
        ):
            raise Unreliable(f"it cannot maximise over {unknown}")
        directions[place] = sample.indices.index(unknown.indices[0])
        entries = flat.values[unknown.base](np.arange(1, shape[directions[place]] + 1))
        starts.append(entries[:, None, None] + np.zeros(count))
    allowed = restrictions(set(map(key_of, unknowns)), flat)

    def objective(values: list[Value], part: int | None) -> Value:
        inner = with_values(unknowns, values, flat, 1)
        if part is None:
            return log_likelihood(query, inner) + allowed(inner)
        terms = Model(sample, inner.under(query, sample)).log_likelihoods(data_of(sample, inner))
        others = tuple(axis for axis in range(len(shape)) if axis != directions[part])
        return terms.reshape(shape + terms.shape[1:]).sum(axis=others) + allowed(inner)

    refuse_larger(draws, 25)
    found = maximisers(objective, list(map(Axis.of, unknowns)), starts, scope.run, BATCH / draws)
    return np.broadcast_to(with_values(unknowns, found, flat, 0)(query.target), count).reshape(extent)


@in_floats(q.ArgMin, q.ArgMax)
def _optimiser(query: q.ArgMin | q.ArgMax, scope: Scope) -> Value:
    flat, extent, draws = _problems(query, scope)
    variable, count = query.variable, math.prod(extent)
    allowed = restrictions({key_of(variable)}, flat)
    sign = 1 if isinstance(query, q.ArgMax) else -1

    def objective(values: list[Value], _: int | None) -> Value:
        inner = moved(variable, values[0], flat.bind({}, axes=1))
        return sign * inner(query.objective) + allowed(inner) + 0 * values[0]

    effort = 20 if query.objective.has(q.Query, sp.Integral) else BATCH / draws
    start = np.broadcast_to(flat(variable), (1, count))
    return maximisers(objective, [Axis.of(variable)], [start], scope.run, effort)[0].reshape(extent)


def _moments(law: Law, scope: Scope, orders: list[int]) -> list[Value]:
    """Raw moments as functions of the parameters, also where those leave the parameter space."""
    kind, arguments = kind_of(law), law.arguments
    if kind in FAMILIES or kind == "AnyLaw":
        if kind in FAMILIES:
            mean, variance = family_of(law, scope).mean_and_variance()  # type: ignore[misc]
        else:
            mean, variance = (scope(arguments.get(name, sp.nan)) for name in ("mean", "var"))
        return [{1: mean, 2: variance + mean**2}.get(order, np.nan) for order in orders]
    if kind == "Finite":
        pairs = list(zip(arguments["values"], arguments["probabilities"], strict=True))
        return [sum(scope(value) ** order * scope(mass) for value, mass in pairs) for order in orders]
    low, high = scope(arguments["low"]), scope(arguments["high"])
    if kind == "Mass":
        x = low + lifted(np.arange(200.0), scope.rank)
        weights, depths = 1.0 * (x <= high), np.arange(200) * (REACH / 200)
    else:
        z, masses = tensor_nodes(1, 56, scope.run)
        x, weights = stretched(lifted(z[0], scope.rank), low, high)
        weights, depths = weights * lifted(masses / probability_of(z[0]), scope.rank), np.abs(z[0])
    sign, logarithm = formula_at(law, scope, x)
    terms = np.where(weights == 0, 0, weights * sign * np.exp(logarithm))
    rule = Weights(np.exp(-depths), depths, REACH)
    return [average(rule, np.moveaxis(terms * x**order, 0, -1) / rule.weights)[0] for order in orders]


@in_floats(q.MoM)
def _method_of_moments(query: q.MoM, scope: Scope) -> Value:
    unknowns, sample = _free_unknowns(query), query.data[0]
    if len(query.data) > 1 or sample.indices:
        raise Unreliable("it matches the moments of one identically distributed sample only")
    scope.run.uses("root finding")
    flat, extent, _ = _problems(query, scope)
    count, size = math.prod(extent), len(unknowns)
    axes = [Axis(1) if each.is_positive else Axis(0) for each in unknowns]

    def laws_at(t: np.ndarray) -> Scope:
        values = [axis.value(row) for axis, row in zip(axes, t, strict=True)]
        return with_values(unknowns, values, flat, 1).under(query, sample)

    def moments(t: np.ndarray, orders: list[int]) -> np.ndarray:
        return np.array([each + 0 * t[0] for each in _moments(sample.law, laws_at(t), orders)])

    t = np.array(
        [
            axis.coordinate(flat(each)) + np.zeros((1, count))
            for axis, each in zip(axes, unknowns, strict=True)
        ]
    )
    probes = moments(t[..., :1] + 0.01 * scope.run.stream(5).random((size, 3, 1)), [1, 2, 3, 4])
    constant = np.ptp(probes, axis=(1, 2)) < 1e-8
    orders = [order for order in (1, 2, 3, 4) if not constant[order - 1]][:size]
    if len(orders) < size:
        raise Unreliable("too few moments depend on the unknowns")
    draws = data_of(sample, flat).along(2)
    wanted = np.array([(draws**order).mean(axis=0) for order in orders])
    scale = np.array([np.abs(draws**order).mean(axis=0) for order in orders]) + 1e-30

    def misfit(t: np.ndarray) -> np.ndarray:
        found = moments(t, orders)
        if orders[:2] != [1, 2]:
            return np.arcsinh(found / scale) - np.arcsinh(wanted / scale)
        # The same equations, but far better conditioned.
        spread = np.log((found[1] - found[0] ** 2) / (wanted[1] - wanted[0] ** 2))
        return np.array([(found[0] - wanted[0]) / scale[0], spread, *((found - wanted) / scale)[2:]])

    lengths = np.array([1, 0.3, 0.03, 0])[:, None]
    for sweep in range(40):
        values = misfit(t + 1e-6 * np.eye(size, size + 1)[:, :, None])
        miss = np.abs(values[:, -1]).max(axis=0)
        if not np.mean(miss > 1e-11) > (0.3 if sweep > 14 else 0.02 if sweep > 5 else 0):
            break
        jacobians = (values[:, :-1] - values[:, -1:]).transpose(2, 0, 1) / 1e-6
        step = np.nan_to_num(-solved(jacobians, values[:, -1].T).T[:, None])
        step /= np.maximum(1, np.abs(step * [[[axis.sign]] for axis in axes]).max(axis=0) / 4)
        sizes = np.nan_to_num(np.square(misfit(t + step * lengths)).sum(axis=0), nan=np.inf)
        t = t + step * lengths[sizes.argmin(axis=0), 0]
    usable = (miss < 1e-9) & np.all((np.abs(t[:, 0]) < 18) | [[not axis.sign] for axis in axes], axis=0)
    t = scope.run.blur("root", t, 1e-8 * (1 + np.abs(t)))
    found = with_values(unknowns, [axis.value(row[0]) for axis, row in zip(axes, t, strict=True)], flat, 0)
    if orders != [1] or kind_of(sample.law) in FAMILIES:
        # Of several roots the one in the parameter space counts, and the search may have found another.
        usable &= restrictions(set(unknowns), flat)(found) == 0
    if size > 1 and kind_of(sample.law) in FAMILIES:
        usable &= ~np.isnan(family_of(sample.law, found.under(query, sample)).log_density(wanted[0, 0]))
    return np.where(usable, found(query.target), np.nan).reshape(extent)


@in_floats(q.PosteriorMean)
def _posterior_mean(query: q.PosteriorMean, scope: Scope) -> Value:
    priors, run = query.prior.laws, scope.run
    if any(map(_is_vector, priors)) or needs_of(priors) & frozenset().union(*map(law_needs, priors.values())):
        raise Unreliable("the prior is hierarchical")
    hyperparameters = frozenset().union(*map(law_needs, priors.values()))
    if scope.extent(hyperparameters) != ():
        return scope.each(needs(query), lambda one: one(query))
    run.uses("quadrature")
    flat, extent, draws = _problems(query, scope)
    cells = int(np.clip((20 * BATCH / draws) ** (1 / len(priors)) / 6, 12 if len(priors) > 1 else 40, 1500))
    z, widths = line_nodes(line_edges(-REACH, REACH, cells, run), np.zeros(0), run)
    rules = [
        (law.values, law.weights, law.depths)
        if law.discrete
        else (law.quantile(z), widths * probability_of(z), abs(z))
        for law in (marginal_of(prior, flat) for prior in priors.values())
    ]
    nodes, weights, depths = zip(*rules, strict=True)
    refuse_larger(draws, *map(len, nodes))
    grid = [each.ravel()[:, None] for each in np.meshgrid(*nodes, indexing="ij")]
    inner = with_values(list(priors), grid, flat, 1)
    logs = log_likelihood(query, inner)
    posterior = np.where(np.isnan(sum(grid)), np.nan, np.exp(logs - logs.max(axis=0)))
    rule = Weights(
        reduce(np.multiply.outer, weights).ravel(), reduce(np.maximum.outer, depths).ravel(), REACH
    )
    rule = replace(rule, atomic=all(marginal_of(prior, flat).discrete for prior in priors.values()))
    mass, doubt = average(rule, posterior.T)
    total, error = average(rule, np.where(posterior == 0, 0, posterior * inner(query.target)).T)
    coarse = (posterior.T * rule.weights)[..., np.isfinite(sum(grid)).ravel()].max(axis=-1) > 0.3 * mass
    found = np.where(coarse & (not rule.atomic), np.nan, total / mass)
    found = run.blur(query, found, (error + doubt * np.abs(found)) / mass + 1e-8 * np.abs(found))
    return np.broadcast_to(found, math.prod(extent)).reshape(extent)
