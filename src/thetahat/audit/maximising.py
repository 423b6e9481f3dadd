"""Numerical maximisation of many problems at once.

A coordinate is an array whose last axis runs over the problems, and whose last but one runs over the
candidates being compared. An axis before those holds entries that do not interact, such as group means.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from sympy import Expr

from thetahat.audit.run import Run, Unreliable, Value

# From the coordinates to the objective. With the place of a vector coordinate, one part for each entry.
Objective = Callable[[list[Value], int | None], Value]
PRECISION = 2e-7
_FAR = 35.0


@dataclass(frozen=True)
class Axis:
    """A symbol's range as the whole line: t stands for sign * exp(t), or for itself if `sign` is 0."""

    sign: int
    integer: bool = False
    least: float = -np.inf

    @classmethod
    def of(cls, symbol: Expr) -> "Axis":
        if symbol.is_integer:
            return cls(0, True, 1 if symbol.is_positive else 0 if symbol.is_nonnegative else -np.inf)
        return cls(1 if symbol.is_nonnegative else -1 if symbol.is_nonpositive else 0)

    def value(self, t: Value) -> Value:
        return self.sign * np.exp(t) if self.sign else t

    def coordinate(self, value: Value) -> Value:
        return np.log(np.maximum(np.abs(value), 1e-3 * (value == 0))) if self.sign else value


def _best(values: np.ndarray, run: Run) -> np.ndarray:
    """Runs take opposite ends of a tie, so that a flat maximum shows as spread."""
    values = np.where(np.isnan(values), -np.inf, values)
    if run.number % 2:
        return values.shape[-2] - 1 - values[..., ::-1, :].argmax(axis=-2, keepdims=True)
    return values.argmax(axis=-2, keepdims=True)


def _line_search(along: Callable[[Value], Value], reach: float, count: int, zoom: int, run: Run) -> Value:
    """The best step: first on a grid that widens away from 0, then on ever finer grids around the best."""
    grid = 0.1 * np.sinh(np.arcsinh(10 * reach) * (np.arange(-count, count) + run.shift) / count)
    grid = np.insert(grid, count, 0)
    best = _best(along(grid[:, None]), run)
    gaps = np.diff(grid, prepend=grid[0], append=grid[-1])
    step, width = grid[best], np.maximum(gaps[best], gaps[best + 1])
    offsets = np.linspace(-1, 1, 2 * zoom + 1)
    smooth = True
    while np.any(width > 3e-9 * (1 + np.abs(step))):
        if smooth and np.mean(width < 0.05) > 0.9:
            vertex = _by_parabolas(along, step)
            if _is_summit(along, vertex, step):
                return vertex
            smooth = False
        step = step + width * offsets[_best(along(step + width * offsets[:, None]), run)]
        width = width / zoom
    return step


def _by_parabolas(along: Callable[[Value], Value], step: Value) -> Value:
    for width in (1e-2, 1e-3, 1e-4, 1e-4):
        before, here, after = np.split(along(step + width * np.array([[-1], [0], [1]])), 3, axis=-2)
        move = width * (after - before) / (2 * (2 * here - before - after))
        step = step + np.where(np.abs(move) < 1, move, 0)
    return step


def _is_summit(along: Callable[[Value], Value], step: Value, rival: Value) -> bool:
    """Whether, in every problem, neither `rival` nor a step to either side is better."""
    near = step + 2 * PRECISION * np.array([[0], [-1], [1]])
    values = along(np.concatenate([near, rival + 0 * step], axis=-2))
    here = values[..., :1, :]
    return not np.any(values - here > 1e-14 * (1 + np.abs(np.nan_to_num(here, neginf=0))))


def _newton(objective: Callable[[Value], Value], count: int) -> np.ndarray:
    """Newton's direction, by differences. NaN at an edge or a kink."""
    step, unit = 1e-4, np.eye(count)
    corners = [
        a * unit[i] + b * unit[j]
        for i, j in product(range(count), repeat=2)
        for a, b in product((1, -1), repeat=2)
    ]
    values = objective(step * np.array(corners).T[:, :, None]).T.reshape(-1, count, count, 4)
    hessian = values @ [1, -1, -1, 1] / (4 * step**2)
    gradient = np.diagonal(values[..., 0] - values[..., 3], axis1=1, axis2=2) / (4 * step)
    return -solved(hessian, gradient).T[:, None, :]


def solved(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The solutions of many small linear systems, NaN where one is singular."""
    determinants = np.linalg.det(matrices)
    usable = np.isfinite(determinants) & (determinants != 0)
    safe = np.where(usable[:, None, None], matrices, np.eye(vectors.shape[1]))
    return np.where(usable[:, None], np.linalg.solve(safe, vectors[..., None])[..., 0], np.nan)


def _over_integers(objective: Objective, axis: Axis, count: int) -> Value:
    candidates = max(axis.least, -count // 2) + np.arange(count, dtype=float)
    values = np.nan_to_num(objective([candidates[:, None]], None), nan=-np.inf, neginf=-np.inf)
    top, found = values.max(axis=0), candidates[values.argmax(axis=0)]
    unique = (values >= top - 1e-11 * (1 + np.abs(top))).sum(axis=0) == 1
    return np.where(unique & (np.abs(found) < 0.45 * count), found, np.nan)


def maximisers(
    objective: Objective, axes: list[Axis], starts: list[np.ndarray], run: Run, effort: float
) -> list[Value]:
    """The coordinates of each problem's maximum, NaN where none is found. `effort` is candidates a call."""
    run.uses("maximisation")
    if any(axis.integer for axis in axes):
        if len(axes) > 1 or starts[0].ndim > 2:
            raise Unreliable("it maximises over an integer together with other unknowns")
        return [_over_integers(objective, axes[0], int(np.clip(20 * effort, 150, 20_000)))]
    count, zoom = int(np.clip(effort / 2, 12, 1000)), int(np.clip(effort / 8, 3, 30))
    t = [axis.coordinate(start) for axis, start in zip(axes, starts, strict=True)]
    scalars = [place for place, start in enumerate(starts) if start.ndim == 2]

    def shifted(moves: dict[int, Value], part: int | None = None) -> Value:
        return objective([axis.value(t[k] + moves.get(k, 0)) for k, axis in enumerate(axes)], part)

    def move(moves: dict[int, Value]) -> None:
        for place, step in moves.items():
            t[place] = t[place] + step

    if len(axes) > 1:
        # Another start in each run: a search that stalls on a ridge then shows as spread.
        scatter = run.stream(4).standard_normal((len(scalars), count, 1))
        scatter *= np.append(0, np.geomspace(0.1, 2 if count < 100 else 300, count - 1))[:, None]
        best = _best(shifted(dict(zip(scalars, scatter, strict=True))), run)
        move({place: steps[best, 0] for place, steps in zip(scalars, scatter, strict=True)})
    settled: Value = True
    for sweep in range(10):
        before = list(t)
        for place, axis in enumerate(axes):

            def along(step: Value, place: int = place) -> Value:
                return shifted({place: step}, None if place in scalars else place)

            if sweep and effort < 24 and _is_summit(along, 0 * t[place], 0.0):
                continue
            move(
                {place: _line_search(along, 100 if axis.sign else 1e7, count if sweep < 2 else 12, zoom, run)}
            )
        if len(axes) == 1:
            break
        changes = [_change(axis, new, old) for axis, new, old in zip(axes, t, before, strict=True)]
        settled = np.max(changes, axis=0) < 5 * PRECISION
        if len(scalars) > 1:
            # On a ridge no single coordinate can climb, but some mixture of them can.
            ways = run.stream(11, sweep).standard_normal((len(scalars), 24, 1))
            gains = shifted(dict(zip(scalars, 1e-5 * ways, strict=True))) - shifted({})
            climbs = np.nan_to_num(gains, nan=-np.inf).max(axis=0) > 1e-8
            settled = settled & ~climbs
            if np.any(climbs & np.isinf(gains).any(axis=0)):
                ridge = dict(zip(scalars, ways[:, _best(gains, run), 0], strict=True))

                def along_ridge(step: Value, ridge: dict[int, Value] = ridge) -> Value:
                    return shifted({place: step * way for place, way in ridge.items()})

                length = _line_search(along_ridge, 100, 12, zoom, run)
                move({place: length * way for place, way in ridge.items()})
        if np.mean(settled) > (0.999 if sweep < 3 else 0.7 if sweep > 5 else 0.95):
            break
        for _ in range(3 if len(scalars) > 1 else 0):
            direction = _newton(lambda steps: shifted(dict(zip(scalars, steps, strict=True))), len(scalars))
            towards = dict(zip(scalars, np.nan_to_num(direction, nan=0, posinf=0, neginf=0), strict=True))
            lengths = np.array([1, 0.5, 0.2, 0.03, 2, -1, 0])
            values = shifted({k: way * lengths[:, None] for k, way in towards.items()})
            move({k: way * lengths[_best(values, run)] for k, way in towards.items()})
    usable = settled & np.isfinite(shifted({})[0])
    found = []
    for place, axis in enumerate(axes):
        end = t[place][..., 0, :]
        usable = usable & np.all(
            (end < _FAR if axis.sign else np.abs(end) < 1e6).reshape(-1, end.shape[-1]), 0
        )
        found.append(axis.value(run.blur(("optimum", place), end, PRECISION * (1 + np.abs(end)))))
    return [np.where(usable, value, np.nan) for value in found]


def _change(axis: Axis, new: np.ndarray, old: np.ndarray) -> np.ndarray:
    new, old = axis.value(new), axis.value(old)
    return (np.abs(new - old) / (0.1 + np.abs(new))).reshape(-1, new.shape[-1]).max(axis=0)
