"""Weighted data sets that stand for the joint law of some samples.

Each sample becomes a `Table` of outcomes where that is exact and small, and otherwise a `Cube`: a map
from uniform numbers to data. Tables multiply out, and the cubes share one rule.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from sympy import Basic

from thetahat.audit.arithmetic import log_binomial
from thetahat.audit.families import beta
from thetahat.audit.marginals import REACH, Continuous, Discrete, Marginal, is_discrete
from thetahat.audit.models import Model
from thetahat.audit.rules import (
    LATTICE_SIZES,
    Weights,
    average,
    beside_breaks,
    crossings,
    lattice_nodes,
    line_edges,
    line_nodes,
    probability_of,
    switches_of,
    tensor_nodes,
)
from thetahat.audit.run import Run, Unreliable, Value
from thetahat.audit.scope import Data, Scope
from thetahat.audit.usage import Usage
from thetahat.audit.witnesses import gauss_rule
from thetahat.syntax.samples import Sample

MOST_OUTCOMES = 70_000
MOST_LATTICE_DIMENSIONS = 32
SIMULATED_DRAWS = 600_000


@dataclass(frozen=True)
class Table:
    data: Data
    rule: Weights


@dataclass(frozen=True)
class Cube:
    dimension: int
    data_at: Callable[[np.ndarray], Data]
    smooth: bool
    error: float


@dataclass(frozen=True)
class Rows:
    data: dict[Sample, Data]
    rule: Weights
    # Whether draws can tie, so that comparing them needs slack.
    ties: bool


def _listed(outcomes: Iterator[tuple[int, ...]], length: int) -> np.ndarray:
    return np.fromiter(itertools.chain.from_iterable(outcomes), np.int64).reshape(-1, length).T


def _places(model: Model, usage: Usage) -> tuple[int, ...] | range:
    return range(model.size) if usage.whole or usage.ranks else tuple(sorted(usage.places))


def _data(model: Model, usage: Usage, values: np.ndarray) -> Data:
    places = _places(model, usage)
    return Data(model.shape, values, places if isinstance(places, tuple) else None)


def _without_replacement(model: Model, usage: Usage, limit: int) -> Table | None:
    units, count = model.marginal().values, len(_places(model, usage))
    if usage.ranks and not usage.whole and math.comb(len(units), len(usage.ranks)) <= limit:
        return _ranks_without_replacement(model, tuple(sorted(usage.ranks)), units)
    if count > 64 or (math.comb if usage.symmetric else math.perm)(len(units), count) > limit:
        return None
    choose = itertools.combinations if usage.symmetric else itertools.permutations
    values = units[_listed(choose(range(len(units)), count), count)]
    rows = values.shape[1]
    return Table(_data(model, usage, values), Weights(np.full(rows, 1 / rows), np.zeros(rows), atomic=True))


def _ranks_without_replacement(model: Model, ranks: tuple[int, ...], units: np.ndarray) -> Table:
    """Each choice of units for these ranks, weighted by the ways to fill the gaps between them."""
    picks = _listed(itertools.combinations(range(len(units)), len(ranks)), len(ranks))
    free = np.diff(picks, axis=0, prepend=-1, append=len(units)) - 1
    needed = np.diff(ranks, prepend=-1, append=model.size)[:, None] - 1
    weights = np.exp(log_binomial(free, needed).sum(axis=0) - log_binomial(len(units), model.size))
    kept = weights > 0
    rule = Weights(weights[kept], 0 * weights[kept], atomic=True, relative_error=1e-13 * len(units))
    return Table(Data(model.shape, units[picks[:, kept]], ranks, ordered=True), rule)


def _reduced(marginal: Marginal, degree: int | None, reach: float, run: Run) -> Discrete | None:
    """The fewest atoms that serve: a Gauss rule for a polynomial, else those within reach."""
    if degree is not None and degree // 2 + 1 < len(marginal.values):
        key = (id(marginal), degree)
        if key not in run.cache:
            cut = marginal.depths.max() or math.inf
            powers = np.abs(marginal.values - marginal.quantile(0.0)) ** degree
            moment, error = average(Weights(marginal.weights, marginal.depths, cut), powers)
            if np.isnan(moment):
                raise Unreliable(f"the moment of order {degree} is infinite, or its tail is too heavy")
            values, weights = gauss_rule(marginal.values, marginal.weights, degree // 2 + 1)
            run.cache[key] = Discrete(values, weights, 0 * weights, error / moment + marginal.error)
        run.uses("Gauss quadrature")
        return run.cache[key]
    if isinstance(marginal, Continuous):
        return None
    kept = marginal.depths <= reach
    return Discrete(marginal.values[kept], marginal.weights[kept], marginal.depths[kept], marginal.error)


def _table(model: Model, usage: Usage, limit: int) -> Table | None:
    if not model.sample.replace:
        return _without_replacement(model, usage, limit)
    places, run = _places(model, usage), model.scope.run
    count = len(places)
    if count > 100:
        return None
    for reach in (REACH, 50.0, 36.0, 27.0):
        laws = [_reduced(model.marginal(place), usage.degree, reach, run) for place in places]
        if not (atoms := [law for law in laws if law is not None]):
            return None
        sizes = [len(law.values) for law in atoms]
        rows = math.comb(sizes[0] + count - 1, count) if usage.symmetric else math.prod(sizes)
        if rows * max(1, count / 6) <= (limit if reach < 50 else limit / 8):
            break
    else:
        return None
    orders = np.ones(rows)
    if usage.symmetric:
        picks = _listed(itertools.combinations_with_replacement(range(sizes[0]), count), count)
        repeats = np.ones(rows)
        for k in range(1, count):
            repeats = np.where(picks[k] == picks[k - 1], repeats + 1, 1)
            orders *= (k + 1) / repeats
    else:
        strides = np.cumprod([1, *sizes[:-1]])
        picks = np.arange(rows) // strides[:, None] % np.array(sizes)[:, None]
    values, weights, depths = (
        np.array([getattr(law, name)[pick] for law, pick in zip(atoms, picks, strict=True)])
        for name in ("values", "weights", "depths")
    )
    error = 1e-13 + count * max(law.error for law in atoms)
    rule = Weights(
        orders * weights.prod(axis=0), depths.max(axis=0), reach, atomic=True, relative_error=error
    )
    return Table(_data(model, usage, values), rule)


def _cube(model: Model, usage: Usage) -> Cube | None:
    if not model.sample.replace:
        return None
    by_rank = usage.symmetric and usage.ordered
    places = _places(model, usage) if usage.whole or not by_rank else tuple(sorted(usage.ranks))
    if len(places) > MOST_LATTICE_DIMENSIONS:
        return None
    laws = [model.marginal(place) for place in places]
    smooth = not (usage.kinked or laws[0].discrete or (usage.ordered and not by_rank and model.size > 1))

    def independent(z: np.ndarray) -> Data:
        return _data(model, usage, np.array([law.quantile(row) for law, row in zip(laws, z, strict=True)]))

    def ranked(z: np.ndarray) -> Data:
        # Going down the ranks, each uniform order statistic is a Beta share of the one above.
        tops = [*places[1:], model.size]
        shares = [
            _log_share(r + 1, top - r, row, model.scope.run)
            for r, top, row in zip(places, tops, z, strict=True)
        ]
        logs = np.cumsum(shares[::-1], axis=0)[::-1]
        values = laws[0].quantile(logs - np.log(-np.expm1(logs)))
        return Data(model.shape, values, None if usage.whole else tuple(places), ordered=True)

    return Cube(len(places), ranked if by_rank else independent, smooth, max(law.error for law in laws))


def _log_share(a: int, b: int, z: np.ndarray, run: Run) -> np.ndarray:
    """The logarithm of a quantile of Beta(a, b)."""
    if b == 1:
        return -np.logaddexp(0, -z) / a
    if ("beta", a, b) not in run.cache:
        run.cache["beta", a, b] = Continuous(beta(float(a), float(b)).log_density, 0.0, 1.0, run)
    return -np.logaddexp(0, -run.cache["beta", a, b].stretched_quantile(z))


def rows_for(models: list[Model], usages: list[Usage], nodes: list[Basic], scope: Scope) -> Rows:
    """The rule for averaging `nodes`. The scope gives their other symbols, to find where they jump."""
    run, costly = scope.run, any(usage.costly for usage in usages)
    for model in models:
        model.refuse_if_not_allowed()
    limit = MOST_OUTCOMES // (20 if costly else 1)
    tables = {}
    for model, usage in zip(models, usages, strict=True):
        if table := _table(model, usage, limit):
            tables[model.sample] = table
    while True:
        outcomes = math.prod(len(table.rule.weights) for table in tables.values())
        if outcomes <= (limit if len(tables) == len(models) else 24):
            break
        del tables[max(tables, key=lambda sample: len(tables[sample].rule.weights))]
    rest = [(model, usage) for model, usage in zip(models, usages, strict=True) if model.sample not in tables]
    cubes = {model.sample: cube for model, usage in rest if (cube := _cube(model, usage))}
    ties = any(is_discrete(model.sample.law) for model in models)
    if len(cubes) < len(rest) or sum(cube.dimension for cube in cubes.values()) > MOST_LATTICE_DIMENSIONS:
        return _simulated(models, costly, ties, ties or any(usage.kinked for usage in usages), run)
    parts = [Rows({sample: table.data}, table.rule, ties) for sample, table in tables.items()]
    if any(usage.degree is None for usage in usages) and tables:
        run.uses("enumeration")
    if cubes:
        parts.append(_integrated(cubes, None if tables else nodes, costly, ties, scope))
    rows = parts[0]
    for part in parts[1:]:
        rows = _product(rows, part)
    run.budget.spend(10 * sum(data.values.size for data in rows.data.values()))
    return rows


def _simulated(models: list[Model], costly: bool, ties: bool, jumps: bool, run: Run) -> Rows:
    count = min(SIMULATED_DRAWS // (30 if costly else 1) // sum(model.size for model in models), 20_000)
    if count < 200:
        raise Unreliable("the sample is too large to simulate often enough")
    count = count if costly else max(count, 1000)
    run.uses("simulation")
    random = run.stream(3)
    rule = Weights(np.full(count, 1 / count), np.zeros(count), scattered=True, blind=jumps / count)
    return Rows({model.sample: model.simulated(count, random) for model in models}, rule, ties)


def _integrated(
    cubes: dict[Sample, Cube], nodes: list[Basic] | None, costly: bool, ties: bool, scope: Scope
) -> Rows:
    run, dimension = scope.run, sum(cube.dimension for cube in cubes.values())
    smooth = all(cube.smooth for cube in cubes.values())

    def data_at(z: np.ndarray) -> dict[Sample, Data]:
        run.budget.spend(40 * z.size)
        parts = np.split(z, np.cumsum([cube.dimension for cube in cubes.values()])[:-1])
        return {sample: cube.data_at(part) for (sample, cube), part in zip(cubes.items(), parts, strict=True)}

    at_break: Value = False
    scattered, blind, reach = False, 0.0, REACH * (0.4 if costly else 1)
    if smooth and dimension <= (2 if costly else 3):
        z, weights = tensor_nodes(
            dimension, ((50, 20) if costly else (160, 56, 26))[dimension - 1], run, reach
        )
    elif dimension == 1 and nodes is not None and not ties:
        switches = switches_of(nodes, cubes, scope)
        grid = line_edges(-reach, reach, 1000, run)
        breaks = crossings(switches, lambda z: scope.bind(data_at(z[None]), axes=1), grid)
        line, widths = line_nodes(line_edges(-reach, reach, 30 if costly else 60, run), breaks, run)
        z, weights, blind = line[None], widths * probability_of(line), 1e-4
        at_break = beside_breaks(line, breaks)
    else:
        size = LATTICE_SIZES[0 if costly else 1 if nodes is None else 2]
        (z, weights), scattered, blind = lattice_nodes(dimension, size, run), True, (not smooth) / size
    run.uses("a random lattice" if scattered else "quadrature")
    error = 1e-9 + dimension * max(cube.error for cube in cubes.values())
    rule = Weights(
        weights,
        np.where(at_break, reach, np.abs(z).max(axis=0)),
        reach,
        scattered,
        blind=blind,
        relative_error=error,
    )
    return Rows(data_at(z), rule, ties)


def _product(first: Rows, second: Rows) -> Rows:
    a, b = first.rule, second.rule
    left, right = np.indices((len(a.weights), len(b.weights))).reshape(2, -1)
    data = {sample: replace(each, values=each.values[:, left]) for sample, each in first.data.items()}
    data |= {sample: replace(each, values=each.values[:, right]) for sample, each in second.data.items()}
    reach = min(a.reach, b.reach)
    depths = [rule.depths * (reach / rule.reach if rule.reach < math.inf else 0) for rule in (a, b)]
    rule = Weights(
        a.weights[left] * b.weights[right],
        np.maximum(depths[0][left], depths[1][right]),
        reach,
        a.scattered or b.scattered,
        a.atomic and b.atomic,
        a.blind + b.blind,
        a.relative_error + b.relative_error,
    )
    return Rows(data, rule, first.ties)
