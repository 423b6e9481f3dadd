"""Expressions at observed data."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import FLOATS
from thetahat.audit.expressions import flat_place
from thetahat.audit.models import Model
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Data, Entries, Scope, compute, needs, needs_of, samples_among
from thetahat.syntax.observed import Observed, Values
from thetahat.syntax.queries import Query
from thetahat.syntax.samples import Draw, Sample

MOST_PRECISE_VALUES = 2000


def sizes_fixed_by(node: Observed) -> dict[sp.Symbol, sp.Expr]:
    """The symbols whose values the data give."""
    found = {key: value for key, value in node.data if isinstance(key, sp.Symbol)}
    for key, value in node.data:
        if isinstance(key, Sample) and isinstance(value, Values):
            for size, length in zip(key.shape, value.shape, strict=False):
                if len(size.free_symbols) == 1:
                    (symbol,) = size.free_symbols
                    at_0, at_1 = size.subs(symbol, 0), size.subs(symbol, 1)
                    found.setdefault(symbol, (length - at_0) / (at_1 - at_0))
    return found


def _entries(table: Values) -> Entries:
    values = np.array(table.values, float)

    def entries(*indices: Value) -> Value:
        place, exists = flat_place(list(indices), table.shape)
        return np.where(exists, values[np.where(exists, place, 0)], np.nan)

    return entries


@compute.register(Observed)
def _observed(node: Observed, outer: Scope) -> Value:
    tables = {key: value for key, value in node.data if isinstance(value, Values)}
    large = any(
        len(each.values) > MOST_PRECISE_VALUES or not isinstance(key, Sample) for key, each in tables.items()
    )
    outer.run.rounded |= large
    scope = outer.floats if large else outer
    values: dict[Any, Any] = {symbol: scope(value) for symbol, value in sizes_fixed_by(node).items()}
    summary = {}
    for key, value in node.data:
        if isinstance(key, Sample):
            numbers = value.values if key in tables else [scope(value)]
            shape = value.shape if key.shape else ()
            values[key] = Data(shape, scope.numbers.of(np.array(numbers, object)))
        elif key in tables:
            values[key] = _entries(value)
        elif isinstance(key, Draw) and not key.indices:
            values[key.sample] = Data((), np.array([scope(value)]))
        elif not isinstance(key, sp.Symbol):
            summary[key] = value
    scope = scope.bind(values)
    stand_ins = {key: sp.Dummy() for key in summary}
    expression = node.expression.xreplace(stand_ins) if not node.expression.has(Query) else node.expression
    scope = scope.bind({stand_ins[key]: scope(value) for key, value in summary.items()})
    if summary and needs(expression) & set(samples_among(needs_of(summary))):
        outer.run.rounded = True
        scope = _with_matching_data(summary, scope.floats)
    return outer.numbers.of(scope(expression))


def projected(
    measure: Callable[[np.ndarray], np.ndarray], start: np.ndarray, wanted: np.ndarray
) -> np.ndarray | None:
    """Draws near `start` at which `measure`, a map of columns, is `wanted` (Gauss-Newton)."""
    x, lengths = start, np.array([1, 0.5, 0.1, 0.01])
    # Relative for a small value, such as a product of draws.
    tolerance = 1e-12 * np.where(wanted == 0, 1, np.minimum(1 + np.abs(wanted), 1e3 * np.abs(wanted)))
    for _ in range(40):
        steps = 1e-7 * (1e-3 + np.abs(x))
        values = measure(x[:, None] + np.eye(len(x), len(x) + 1) * steps[:, None])
        miss = wanted - values[:, -1]
        if not np.all(np.isfinite(values)):
            return None
        if np.all(np.abs(miss) <= tolerance):
            return x
        step = np.linalg.lstsq((values[:, :-1] - values[:, -1:]) / steps, miss, rcond=1e-6)[0]
        candidates = x[:, None] + step[:, None] * lengths
        misses = np.nan_to_num(np.square(measure(candidates) - wanted[:, None]).sum(axis=0), nan=np.inf)
        x = candidates[:, misses.argmin()]
    return None


def split(columns: np.ndarray, models: list[Model]) -> dict[Sample, Data]:
    """The data of several samples, from their draws stacked in one array."""
    parts = np.split(columns, np.cumsum([model.size for model in models])[:-1])
    return {model.sample: Data(model.shape, part) for model, part in zip(models, parts, strict=True)}


def _with_matching_data(summary: dict[sp.Expr, sp.Expr], scope: Scope) -> Scope:
    """Any data that have the summary. Each run finds others, so what it leaves open shows as spread."""
    scope.run.uses("data made to fit the summary")
    plain = scope.mapped(
        [key for key in scope.values if not isinstance(key, Sample)], lambda value, _: value, 0
    )
    models = [Model(sample, plain) for sample in samples_among(needs_of(summary))]
    if sum(model.size for model in models) > 500:
        raise Unreliable("the summary is of too many draws")
    wanted = np.array([FLOATS.of(scope(value)) for value in summary.values()])

    def measure(columns: np.ndarray) -> np.ndarray:
        inner = plain.bind(split(columns, models), axes=1)
        return np.array([inner(key) + 0 * columns[0] for key in summary])

    drawn = np.concatenate([model.simulated(1, scope.run.stream(7)).values[:, 0] for model in models])
    drawn = drawn + 1e-3 * scope.run.stream(8).random(len(drawn))
    # Data with little spread stay inside a bounded support when they are moved.
    found = projected(measure, drawn.mean() + (drawn - drawn.mean()) * 0.02, wanted)
    if found is None or math.isnan(found.sum()):
        raise Unreliable("no data were found that have the summary")
    return scope.bind(split(found, models))
