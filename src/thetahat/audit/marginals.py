"""The law of one draw at a point, as a table of atoms or of quantiles.

A probability u is carried as z = log(u / (1 - u)), which keeps both tails apart from 0 and 1.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from thetahat.audit.expressions import KINKS, signed_log
from thetahat.audit.families import DISCRETE_FAMILIES, FAMILIES, Family
from thetahat.audit.run import Run, Unreliable, Value
from thetahat.audit.scope import Scope, law_needs
from thetahat.audit.witnesses import witness
from thetahat.syntax.law import Law

# Tails are followed down to a probability of exp(-REACH).
REACH = 80.0
MOST_ATOMS = 2**17
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


def kind_of(law: Law) -> str:
    return type(law).__name__


def is_discrete(law: Law) -> bool:
    return kind_of(law) in (*DISCRETE_FAMILIES, "Finite", "Mass", "AnyLaw")


def logistic(z: Value) -> Value:
    return 1 / (1 + np.exp(-z))


def stretched(s: Value, low: Value, high: Value) -> tuple[Value, Value]:
    """A map from the real line onto (low, high), and its derivative."""
    if any(np.any(np.isinf(end)) and np.any(np.isfinite(end)) for end in (low, high)):
        raise Unreliable("a range is bounded at some points only")
    if not np.any(np.isinf(low) | np.isinf(high)):
        left, right = logistic(s), logistic(-s)
        x = np.where(s < 0, low + (high - low) * left, high - (high - low) * right)
        return x, (high - low) * left * right
    if not np.any(np.isinf(low)):
        return low + np.exp(s), np.exp(s)
    if not np.any(np.isinf(high)):
        return high - np.exp(-s), np.exp(-s)
    return np.sinh(s), np.cosh(s)


def resolved_range(low: float, high: float, reach: float) -> tuple[float, float]:
    """The part of the line where `stretched` still differs from the ends in floats."""
    width = high - low if math.isfinite(high - low) else 1.0

    def limit(end: float) -> float:
        return min(reach, -math.log(1e-14 * abs(end) / width)) if 0 < abs(end) < math.inf else reach

    return -limit(low), limit(high)


def gauss_cells(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gauss-Legendre nodes and weights, one row for each cell."""
    half = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + half * (1 + _NODES), half * _WEIGHTS


@dataclass(frozen=True)
class Discrete:
    """Increasing values with their weights. `depths` is -log(weight) in a tail that was cut, else 0."""

    values: np.ndarray
    weights: np.ndarray
    depths: np.ndarray
    error: float = 0.0
    discrete = True

    def quantile(self, z: Value) -> Value:
        places = np.searchsorted(np.cumsum(self.weights), logistic(z))
        return self.values[np.minimum(places, len(self.values) - 1)]

    def cdf(self, x: Value) -> Value:
        return np.append(0, np.cumsum(self.weights))[np.searchsorted(self.values, x, side="right")]


class Continuous:
    """A density integrated cell by cell. `values` and `weights` are the quadrature rule that did it."""

    discrete = False

    def __init__(self, log_density: Callable[[Value], Value], low: float, high: float, run: Run) -> None:
        self.low, self.high, self._log_density = low, high, log_density
        run.budget.spend(400_000)
        edges = self._edges(int(260 * (1 + run.shift)))
        nodes, widths = gauss_cells(edges)
        masses, heights = np.exp(self._log_height(nodes)) * widths, self._log_height(edges)
        cells = masses.sum(axis=1)
        ends = [self._beyond(edges[[a, b]], heights[[a, b]]) for a, b in ((0, 1), (-1, -2))]
        below = np.cumsum(np.append(ends[0], cells))
        above = np.cumsum(np.append(ends[1], cells[::-1]))[::-1]
        total = below[-1] + ends[1]
        self.error = abs(total - 1)
        z = np.log(below) - np.log(above)
        usable = np.flatnonzero(np.isfinite(z))
        usable = usable[np.append(True, np.diff(z[usable]) > 0)[: len(usable)]]
        if not self.error < 1e-2 or len(usable) < 20:
            raise Unreliable("a density does not integrate to 1 in floats")
        self._z, self._s = z[usable], edges[usable]
        self._slopes = (below * above / total / np.exp(heights))[usable]
        self.values, self.weights = stretched(nodes, low, high)[0].ravel(), masses.ravel() / total
        # Floats may end the table early on one side. Its last nodes are then as deep as any.
        levels = np.interp(nodes.ravel(), self._s, self._z)
        self.depths = REACH * np.maximum(levels / self._z[0], levels / self._z[-1])

    def _log_height(self, s: Value) -> Value:
        x, slope = stretched(s, self.low, self.high)
        return np.nan_to_num(self._log_density(x) + np.log(slope), nan=-np.inf, neginf=-np.inf)

    def _edges(self, count: int) -> np.ndarray:
        """Cells that are narrow at the mode and widen into the tails, found by zooming in."""
        (start, stop), mode, width = resolved_range(self.low, self.high, 300), 0.0, 1.0
        for zoom in range(9):
            ends = np.arcsinh((np.array([start, stop]) - mode) / width)
            edges = mode + width * np.sinh(np.linspace(ends[0], ends[1], count))
            if zoom == 8:
                break
            heights = self._log_height(edges)
            core, wide = (np.flatnonzero(heights >= heights.max() - drop) for drop in (2, REACH + 30))
            if zoom and len(core) > count / 10 and len(wide) > count * 0.8:
                break
            padded = np.pad(edges, 1, mode="edge")
            start, stop, mode = padded[wide[0]], padded[wide[-1] + 2], edges[heights.argmax()]
            width = (padded[core[-1] + 2] - padded[core[0]]) / 4
        return edges

    @staticmethod
    def _beyond(edges: np.ndarray, heights: np.ndarray) -> float:
        decay = (heights[1] - heights[0]) / abs(edges[1] - edges[0])
        return float(np.exp(heights[0]) / decay) if 0 < decay < np.inf else 0.0

    @cached_property
    def _cubics(self) -> np.ndarray:
        rise, step = np.diff(self._s), np.diff(self._z)
        first, last = (
            np.minimum(slopes * step, 3 * rise) for slopes in (self._slopes[:-1], self._slopes[1:])
        )
        return np.array([step, first, 3 * rise - 2 * first - last, first + last - 2 * rise])

    def stretched_quantile(self, z: Value) -> Value:
        """The quantile before `stretched` maps it, by cubic interpolation. NaN past the table's end."""
        cell = np.clip(np.searchsorted(self._z, z) - 1, 0, len(self._z) - 2)
        step, first, second, third = self._cubics[:, cell]
        t = (z - self._z[cell]) / step
        return np.where((t < 0) | (t > 1), np.nan, self._s[cell] + t * (first + t * (second + t * third)))

    def quantile(self, z: Value) -> Value:
        return stretched(self.stretched_quantile(z), self.low, self.high)[0]


Marginal = Discrete | Continuous


def family_of(law: Law, scope: Scope) -> Family:
    """The law's support and density at the scope's values, which may be arrays."""
    kind, arguments = kind_of(law), law.arguments
    if kind in FAMILIES:
        return FAMILIES[kind](**{name: scope(value) for name, value in arguments.items()}, **law.options)
    if kind == "Finite":
        values, masses = ([scope(each) for each in arguments[name]] for name in ("values", "probabilities"))
        return Family(
            (np.abs(sum(masses) - 1) < 1e-9) & (sum(mass < 0 for mass in masses) == 0),
            -np.inf,
            np.inf,
            lambda x: np.log(sum(m * (np.abs(x - v) < 1e-9) for v, m in zip(values, masses, strict=True))),
        )
    if kind not in ("Density", "Mass"):
        raise Unreliable(f"{kind} has no density")

    def log_density(x: Value) -> Value:
        sign, logarithm = formula_at(law, scope, x)
        return np.where(sign >= 0, logarithm, np.nan)

    low, high = scope(arguments["low"]), scope(arguments["high"])
    return Family(low <= high, low, high, log_density)


def formula_at(law: Law, scope: Scope, x: Value) -> tuple[Value, Value]:
    """The sign and the logarithm of a user's density or mass."""
    inner = scope.bind({law.arguments["variable"]: x}, axes=max(0, np.ndim(x) - scope.rank))
    inner.slack = scope.slack * (kind_of(law) == "Mass")
    sign, logarithm = signed_log(law.arguments["formula"], inner)
    return sign, logarithm + np.zeros(np.shape(x))


def marginal_of(law: Law, scope: Scope) -> Marginal:
    """The table for a law whose arguments are single numbers. Raises `Unreliable` if it is no law."""
    kind = kind_of(law)
    key: tuple[object, ...]
    if kind in FAMILIES or kind == "AnyLaw":
        key = (kind, *law.options.values(), *((name, float(scope(v))) for name, v in law.arguments.items()))
    else:
        key = (id(law), *(fingerprint(scope, name) for name in sorted(law_needs(law), key=str)))
    if key not in scope.run.cache:
        scope.run.cache[key] = _tabulated(law, scope)
    return scope.run.cache[key]


def fingerprint(scope: Scope, name: object) -> object:
    value = scope.values.get(name)
    return value if value is None or callable(value) else float(value)


def _tabulated(law: Law, scope: Scope) -> Marginal:
    kind = kind_of(law)
    scope.run.budget.spend(50_000)
    if kind == "AnyLaw":
        scope.run.uses("a finite law with the stated moments")
        moments: dict[str, float | None] = {name: float(scope(v)) for name, v in law.arguments.items()}
        values, weights = witness(moments, [scope.run.point])[0]
        return Discrete(values, weights, np.zeros(len(values)))
    family = family_of(law, scope)
    if not family.allowed:
        raise Unreliable(f"the point is outside the parameter space of {law}")
    if kind == "Finite":
        values = np.unique([scope(each) for each in law.arguments["values"]])
        weights = np.exp(family.log_density(values))
        return Discrete(values[weights > 0], weights[weights > 0], np.zeros(np.count_nonzero(weights)))
    low, high = float(family.low), float(family.high)
    found = (
        _atoms(family, scope.run)
        if is_discrete(law)
        else Continuous(family.log_density, low, high, scope.run)
    )
    if kind in ("Density", "Mass"):
        kinked = law.arguments["formula"].has(*KINKS)
        if found.error > (1e-2 if kinked else 1e-6) or np.any(formula_at(law, scope, found.values)[0] < 0):
            raise Unreliable(f"{law} is no law at this point")
    return found


def _atoms(family: Family, run: Run) -> Discrete:
    middle = family.mean_and_variance()[0] if family.mean_and_variance else 0.0
    middle, reach = np.clip(np.rint(middle), family.low, family.high), 128
    while reach <= MOST_ATOMS:
        values = np.arange(max(family.low, middle - reach), min(family.high, middle + reach) + 0.5)
        run.budget.spend(60 * len(values))
        depths = -family.log_density(values)
        cut = depths[[0, -1]][[values[0] > family.low, values[-1] < family.high]].tolist()
        weights = np.exp(-depths)
        error = abs(weights.sum() - 1)
        if min(cut, default=np.inf) > REACH and error < 1e-6:
            kept = depths < (REACH if cut else 700)
            return Discrete(values[kept], weights[kept], depths[kept] * bool(cut), error)
        if not cut:
            break
        reach *= 4
    raise Unreliable("the masses of a law do not sum to 1 within reach")
