"""Weighted nodes on the line and in the cube, and the averages that they give, with their errors."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np
import sympy as sp

from thetahat.audit.expressions import KINKS
from thetahat.audit.marginals import REACH, gauss_cells, logistic
from thetahat.audit.run import Run, Value
from thetahat.audit.scope import Scope, needs

LATTICE_SIZES = (509, 2039, 8191)


@dataclass(frozen=True)
class Weights:
    """`depths` says how far into a tail each node lies, and `reach` where the tails were cut."""

    weights: np.ndarray
    depths: np.ndarray
    reach: float = math.inf
    # Whether the nodes were scattered, so that one node more or less is noise.
    scattered: bool = False
    # Whether every node has positive probability.
    atomic: bool = False
    # An error that does not shrink with the value, such as that of an event which no node hits.
    blind: float = 0.0
    relative_error: float = 1e-13
    of_event: bool = False


def average(rule: Weights, values: Value) -> tuple[Value, Value]:
    """The weighted sum along the last axis and its error. NaN if the tails do not die out."""
    terms = values * rule.weights
    lost = ~np.isfinite(terms)
    reach: Value = rule.reach
    failed: Value = False
    if lost.any():
        # Floats give out far in the tails. The rule then ends there.
        reach = np.minimum(np.where(lost, rule.depths, np.inf).min(axis=-1, keepdims=True), reach)
        failed = (reach[..., 0] < 8) & (rule.atomic | ((lost * rule.weights).sum(axis=-1) > 1e-7))
        reach, terms = np.maximum(reach, 8), np.where(lost, 0, terms)
    sizes = np.abs(terms)
    whole = sizes.sum(axis=-1)
    tail = (sizes * (rule.depths > 0.65 * reach)).sum(axis=-1)
    if rule.scattered:
        top = np.partition(sizes, (-10, -1), axis=-1)
        tail = tail + 3 * (top[..., -1] - top[..., -10])
        failed = failed | (top[..., -1] > 0.03 * whole) & (not rule.of_event)
    # A probability has no mass to hide beyond the rule's reach.
    failed = failed | (tail > 0.05 * whole) & (not rule.of_event)
    unseen = np.where(whole == 0, 10, rule.scattered) * rule.blind * (rule.scattered or not rule.of_event)
    return np.where(failed, np.nan, terms.sum(axis=-1)), tail + unseen + rule.relative_error * whole


def divergence(rule: Weights, values: Value) -> float:
    """For one sum that `average` gave up on: an infinity if its tail keeps adding to it, else NaN."""
    terms = np.nan_to_num(np.ravel(values) * rule.weights, nan=0, posinf=1e300, neginf=-1e300)
    near, far = (terms[np.ceil(3 * rule.depths / rule.reach) == third].sum() for third in (2, 3))
    one_sign = np.all(terms >= 0) or np.all(terms <= 0)
    return far * np.inf if one_sign and abs(far) > 0.6 * abs(near) else np.nan


def probability_of(z: np.ndarray) -> np.ndarray:
    """The density of z, where u = logistic(z) is uniform."""
    return logistic(z) * logistic(-z)


def tensor_nodes(dimension: int, count: int, run: Run, reach: float = REACH) -> tuple[np.ndarray, np.ndarray]:
    """The tanh-sinh rule in each direction, each with its own random shift."""
    end = math.asinh(reach / 2.5)
    step = 2 * end / count
    t = -end + step * (np.arange(count) + (run.stream(1).random((dimension, 1)) + run.shift) % 1)
    z = 2.5 * np.sinh(t)
    weights = 2.5 * np.cosh(t) * step * probability_of(z)
    weights /= weights.sum(axis=1, keepdims=True)
    places = np.indices((count,) * dimension).reshape(dimension, -1)
    return np.take_along_axis(z, places, 1), np.take_along_axis(weights, places, 1).prod(axis=0)


@cache
def _korobov(dimension: int, size: int) -> np.ndarray:
    """The best of a few lattices, by their error on a periodic polynomial."""
    u = np.arange(size) / size
    factor = 1 + (0.3 if dimension < 6 else 0.05) * 2 * math.pi**2 * (u * u - u + 1 / 6)

    def points(root: int) -> np.ndarray:
        return np.outer([pow(root, k, size) for k in range(dimension)], np.arange(size)) % size

    roots = np.random.default_rng(size).integers(2, size // 2, 24).tolist()
    return min(map(points, roots), key=lambda each: round(factor[each].prod(axis=0).sum(), 6)) / size


def lattice_nodes(dimension: int, size: int, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """A randomly shifted lattice. In few dimensions it is pressed towards the faces, to tame the tails."""
    v = (_korobov(dimension, size) + run.stream(2).random((dimension, 1))) % 1
    if dimension > 5:
        return np.log(np.abs(2 * v - 1)) - np.log1p(-np.abs(2 * v - 1)), np.full(size, 1 / size)
    weights = (6 * v * (1 - v)).prod(axis=0)
    return np.log(v * v * (3 - 2 * v) / ((1 - v) ** 2 * (1 + 2 * v))), weights / weights.sum()


def switches_of(nodes: Iterable[sp.Basic], keys: Iterable[object], scope: Scope) -> list[sp.Expr]:
    """Expressions in `keys` that change sign, or step, wherever the nodes jump or bend."""
    found: dict[sp.Expr, None] = {}
    for node in nodes:
        for part in sp.preorder_traversal(node):
            if not isinstance(part, KINKS) or needs(part).isdisjoint(keys):
                continue
            if isinstance(part, sp.floor | sp.ceiling | sp.Mod):
                found[sp.floor(part.args[0] / part.args[1]) if isinstance(part, sp.Mod) else part] = None
            elif isinstance(part, sp.Abs | sp.sign | sp.Heaviside):
                found[part.args[0]] = None
            else:
                found |= {sp.Add(a, -b, evaluate=False): None for a, b in combinations(part.args, 2)}
    return [switch for switch in found if needs(switch) <= scope.values.keys() | set(keys)]


def crossings(
    switches: list[sp.Expr], scope_at: Callable[[np.ndarray], Scope], grid: np.ndarray
) -> np.ndarray:
    """Where a switch changes between neighbours in the grid, narrowed to the precision of floats."""
    return np.unique(np.concatenate([[], *(_crossings(switch, scope_at, grid) for switch in switches)]))


def _crossings(switch: sp.Expr, scope_at: Callable[[np.ndarray], Scope], grid: np.ndarray) -> np.ndarray:
    steps = isinstance(switch, sp.floor | sp.ceiling)

    def at(places: np.ndarray) -> np.ndarray:
        return np.broadcast_to(scope_at(places.ravel())(switch), places.size).reshape(places.shape)

    def state(values: np.ndarray) -> np.ndarray:
        return values if steps else np.sign(values)

    values = at(grid)
    for _ in range(0 if steps else 6):
        # A switch that dips towards 0 may cross it twice between two nodes.
        before, here, after = values[:-2], values[1:-1], values[2:]
        dips = (before * after > 0) & (before * here > 0) & (abs(here) <= np.minimum(abs(before), abs(after)))
        places = np.flatnonzero(dips & (4 * abs(here) < abs(before + after)))[:20]
        if not len(places):
            break
        grid = np.unique(np.append(grid, np.linspace(grid[places], grid[places + 2], 40)))
        values = at(grid)
    changes = np.flatnonzero(np.abs(np.diff(state(values))) > 0)
    changes = changes[np.argsort(np.abs(grid[changes]), kind="stable")[:200]]
    left, width = grid[changes], np.diff(grid)[changes]
    for _ in range(8 if len(changes) else 0):
        width = width / 64
        states = state(at(left[:, None] + width[:, None] * np.arange(65)))
        left = left + width * ((states[:, 1:] != states[:, :1]) | (np.arange(64) == 63)).argmax(axis=1)
    return left + width / 2


def line_edges(start: float, stop: float, cells: int, run: Run) -> np.ndarray:
    """Cells that widen away from 0, at a random offset."""
    ends = np.arcsinh([start, stop])
    inner = np.sinh(ends[0] + np.diff(ends) * (np.arange(cells) + run.shift) / cells)
    return np.concatenate([[start], inner, [stop]])


def beside_breaks(nodes: np.ndarray, breaks: np.ndarray) -> np.ndarray:
    """The nodes of the last cells before a break. A pole there is a tail like any other."""
    return np.abs(nodes[:, None] - breaks[:10]).min(axis=1, initial=1) < 2e-10


def line_nodes(edges: np.ndarray, breaks: np.ndarray, run: Run) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre nodes in cells that end at the breaks, and shrink towards them."""
    steps = (0.2 + run.shift) * 4.0 ** -np.arange(1, 18 if len(breaks) < 10 else 2)
    near = (breaks[:, None] + np.concatenate([-steps, [0], steps])).ravel()
    nodes, weights = gauss_cells(np.unique(np.clip(np.append(edges, near), edges[0], edges[-1])))
    return nodes.ravel(), weights.ravel()
