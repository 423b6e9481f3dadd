"""Values for the names of an expression, and the evaluation that dispatches on its nodes.

Values are arrays that broadcast. Whatever ranges over something (a summation index, the draws of a sample,
the rows of a quadrature rule) adds an axis on the left, and `Scope.rank` counts the axes in use.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, singledispatch
from typing import Any

import numpy as np
from sympy import Basic, Derivative, IndexedBase, Subs, Symbol
from sympy.concrete.expr_with_limits import ExprWithLimits

from thetahat.audit.arithmetic import COST_OF_MPMATH, FLOATS, Numbers
from thetahat.audit.run import Run, Unreliable, Value
from thetahat.syntax import queries as q
from thetahat.syntax.law import Law
from thetahat.syntax.observed import Observed
from thetahat.syntax.samples import Aggregate, Element, Sample

LARGEST_ARRAY = 4_000_000
COST_OF_NODE, COST_OF_QUERY = 4000, 100_000

# An `IndexedBase` is bound to a function from its indices to floats.
Entries = Callable[..., Value]


@dataclass(frozen=True)
class Data:
    """Draws of one sample along the first axis, with the last index running fastest.

    If only some are held, `places` lists their flat positions, or their ranks if `ordered`.
    """

    shape: tuple[int, ...]
    values: np.ndarray
    places: tuple[int, ...] | None = None
    ordered: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def increasing(self) -> np.ndarray:
        return self.values if self.ordered else np.sort(self.values, axis=0)

    def along(self, rank: int) -> np.ndarray:
        """The draws on a new axis, to the left of `rank` others."""
        return lifted(self.values, rank)


def lifted(values: np.ndarray, rank: int) -> np.ndarray:
    return values.reshape(values.shape[:1] + (1,) * (rank + 1 - values.ndim) + values.shape[1:])


def gathered(values: np.ndarray, places: Value) -> Value:
    """`values[places]`, where the other axes of `values` broadcast against `places`."""
    if np.ndim(places) == 0:
        return values[places]
    return values[(places, *np.indices(values.shape[1:], sparse=True))]


def refuse_larger(*extents: float) -> None:
    if math.prod(extents) > LARGEST_ARRAY:
        raise Unreliable("there are too many terms")


class Scope:
    def __init__(self, run: Run, values: dict[Any, Any], numbers: Numbers = FLOATS, rank: int = 0) -> None:
        self.run, self.values, self.numbers, self.rank = run, values, numbers, rank
        # Numbers this close count as equal. Continuous draws need no slack, and may crowd a boundary.
        self.slack = numbers.slack
        self.parent: Scope | None = None
        self.bound: frozenset[Any] = frozenset()
        self.known: dict[Basic, Value] = {}

    def bind(self, values: dict[Any, Any], axes: int = 0) -> Scope:
        child = Scope(self.run, self.values | values, self.numbers, self.rank + axes)
        child.parent, child.bound, child.slack = self, frozenset(values), self.slack
        return child

    def __call__(self, node: Basic) -> Value:
        found = self.known.get(node)
        if found is None:
            if self.parent is not None and self.bound.isdisjoint(needs(node)):
                return self.parent(node)
            found = self.known[node] = compute(node, self)
            each = COST_OF_MPMATH if self.numbers.precise else max(len(node.args), 1)
            self.run.budget.spend(COST_OF_NODE + each * getattr(found, "size", 1))
        return found

    def integer(self, node: Basic) -> int:
        value = self(node)
        if np.size(value) != 1:
            raise Unreliable(f"{node} varies where one integer is needed")
        number = np.ravel(value)[0]
        if not math.isfinite(number) or abs(number - int(np.rint(float(number)))) > 1e-9 + 1e-15 * abs(
            number
        ):
            raise Unreliable(f"{node} is not an integer")
        return round(float(number))

    def mapped(self, keys: Iterable[Any], change: Callable[[Value, int], Value], rank: int) -> Scope:
        """A scope in floats with `change(array, leading axes to keep)` of each value."""
        values = {}
        for key in keys:
            value = self.values.get(key)
            if isinstance(value, Data):
                values[key] = replace(value, values=change(np.asarray(value.values, float), 1))
            elif value is not None:
                values[key] = value if callable(value) else change(FLOATS.of(value), 0)
        scope = Scope(self.run, values, FLOATS, rank)
        if not self.numbers.precise:
            scope.slack = self.slack
        return scope

    @cached_property
    def floats(self) -> Scope:
        return self.mapped(self.values, lambda value, _: value, self.rank) if self.numbers.precise else self

    def extent(self, keys: Iterable[Any]) -> tuple[int, ...]:
        """The shape over which the values of `keys` vary."""
        values = (self.values.get(key, 0) for key in keys)
        shapes = (each.values.shape[1:] if isinstance(each, Data) else np.shape(each) for each in values)
        return np.broadcast_shapes(*shapes)

    def flattened(self, keys: Iterable[Any]) -> Scope:
        """The values of `keys`, with all of their axes merged into one."""
        extent = self.extent(keys)

        def flat(value: Value, kept: int) -> Value:
            if value.size == 1 and not kept:
                return value.reshape(())[()]
            value = lifted(value, len(extent)) if kept else value
            return np.broadcast_to(value, value.shape[:kept] + extent).reshape((*value.shape[:kept], -1))

        return self.mapped(keys, flat, 1)

    def each(self, keys: Iterable[Any], function: Callable[[Scope], Value]) -> Value:
        """`function` at every element over which `keys` vary, one at a time."""
        extent, flat = self.extent(keys), self.flattened(keys)

        self.run.budget.spend(COST_OF_QUERY * math.prod(extent))
        found, obstacles = np.full(math.prod(extent), np.nan), []
        for place in range(len(found)):
            one = flat.mapped(keys, lambda value, _, k=place: value[..., k][()] if value.ndim else value, 0)  # type: ignore[misc]
            try:
                found[place] = np.ravel(function(one))[0]
            except Unreliable as error:
                obstacles.append(error)
        if len(obstacles) == len(found):
            raise obstacles[0]
        return found.reshape(extent)[()]

    def under(self, query: q.Query, sample: Sample) -> Scope:
        """The scope of a sample's law and size inside a query, whose parameters `subs` may have replaced."""
        changes = {old: self(new) for old, new in query.carried.values()[sample].items() if old != new}
        return self.bind(changes) if changes else self


@singledispatch
def compute(node: Basic, scope: Scope) -> Value:
    raise Unreliable(f"it has no numerics for {type(node).__name__}")


def in_floats(*kinds: type) -> Callable[[Callable[[Any, Scope], Value]], Callable[[Any, Scope], Value]]:
    """Registers a method that works in floats only."""

    def register(method: Callable[[Any, Scope], Value]) -> Callable[[Any, Scope], Value]:
        def converted(node: Basic, scope: Scope) -> Value:
            scope.run.rounded = True
            found = method(node, scope.floats)
            # What looks infinite may be finite and slow, and its reciprocal is then not 0.
            scope.run.tentative |= bool(np.any(np.isinf(found)))
            return scope.numbers.of(found)

        for kind in kinds:
            compute.register(kind, converted)
        return converted

    return register


def needs_of(nodes: Iterable[Basic]) -> frozenset[Any]:
    return frozenset().union(*map(needs, nodes))


def law_needs(law: Law) -> frozenset[Any]:
    return needs_of(law.arguments.values()) - {law.arguments.get("variable")}


def model_needs(sample: Sample) -> frozenset[Any]:
    return (law_needs(sample.law) | needs_of(sample.shape)) - set(sample.indices)


def carried_needs(query: q.Query) -> frozenset[Any]:
    """What the laws and sizes inside a query depend on."""
    rows = query.carried.values()
    bases = (key for sample in rows for key in model_needs(sample) if isinstance(key, IndexedBase))
    return needs_of(value for row in rows.values() for value in row.values()) | set(bases)


def samples_among(keys: Iterable[Any]) -> list[Sample]:
    return sorted((key for key in keys if isinstance(key, Sample)), key=lambda sample: sample.serial)


def is_random(node: Basic) -> bool:
    return any(isinstance(key, Sample) for key in needs(node))


@lru_cache(maxsize=8192)
def needs(node: Basic) -> frozenset[Any]:
    """The symbols, indexed bases, elements and samples whose values the node's value depends on."""
    if isinstance(node, Symbol | IndexedBase | Element | Sample):
        return frozenset([node])
    if isinstance(node, Aggregate):
        return needs(node.body) - {node.element} | {node.sample}
    if isinstance(node, ExprWithLimits):
        found = needs(node.function)
        for variable, *ends in node.limits:
            found = found - {variable} | needs_of(ends)
        return found
    if isinstance(node, Subs):
        return needs(node.expr) - set(node.variables) | needs_of(node.point)
    if isinstance(node, Derivative):
        return needs_of([node.expr, *node.variable_count])
    if isinstance(node, Observed):
        given = needs_of(key for key, _ in node.data)
        models = frozenset().union(*map(model_needs, samples_among(given)))
        return frozenset(key for key in needs(node.expression) | models if key not in samples_among(given))
    if isinstance(node, q.Query):
        return _query_needs(node)
    return needs_of(node.args)


def _query_needs(node: q.Query) -> frozenset[Any]:
    found = needs_of(node.args[:-1]) | carried_needs(node)
    if isinstance(node, q.PosteriorMean):
        return found.union(*map(law_needs, node.prior.laws.values()))
    if isinstance(node, q.Likelihood | q.LogLikelihood | q.MLE | q.MoM | q.UMVUE | q.ArgMin | q.ArgMax):
        return found
    still_random = [part for part in getattr(node, "given", ()) if not is_event(part)]
    still_random += [node.target] if isinstance(node, q.Bias) else []
    still_random += [node.point] if isinstance(node, q.PDF | q.CDF) else []
    return found - set(samples_among(found)) | needs_of(still_random)


def is_event(part: Basic) -> bool:
    return bool(part.is_Boolean or part.is_Relational)
