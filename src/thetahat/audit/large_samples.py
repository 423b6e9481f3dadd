"""Limits, from values at three large sizes. Each states its whole error, so the runs share it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import sympy as sp

from thetahat.audit.arithmetic import precise
from thetahat.audit.calculus import extrapolated
from thetahat.audit.marginals import Discrete, fingerprint
from thetahat.audit.models import Model
from thetahat.audit.rules import tensor_nodes
from thetahat.audit.run import Run, Unreliable, Value
from thetahat.audit.scope import Data, Scope, in_floats, is_random, model_needs, needs, samples_among
from thetahat.audit.usage import usage_of
from thetahat.syntax import queries as q
from thetahat.syntax.samples import OrderStatistic, SampleMax, SampleMin, SampleProduct, samples_in

# Of mixed parity, so that a sequence which alternates does not settle.
SIZES = {
    "formula": (10**8, 10**16 + 1, 10**32),
    "sum": (500, 4001, 32000),
    "exact moment": (1000, 8001, 64000),
    "small moment": (5, 20, 80),
    "moment": (8, 64, 512),
    "statistic": (256, 2049, 16384),
    "estimator": (32, 257, 2048),
}


def _shared(query: q.Query, scope: Scope, method: Callable[[Scope], tuple[Value, Value]]) -> Value:
    def at_one(scope: Scope) -> Value:
        key = (
            query,
            *(fingerprint(scope, name) for name in sorted(scope.values.keys() - {query.size}, key=str)),
        )
        if key not in scope.run.shared:
            scope.run.shared[key] = method(scope)
        found, error = scope.run.shared[key]
        return found if np.isinf(found) else scope.run.blur(query, found, error)

    scope.run.approximate = True
    scope.run.tentative |= _may_creep(query, scope)
    names = (key for key in scope.values if not isinstance(scope.values[key], Data))
    return scope.each(list(names), at_one)


def _may_creep(query: q.Query, scope: Scope) -> bool:
    """Whether the limit may come as slowly as 1 / log(n), or only once a rare value is drawn."""
    statistic = query.statistic
    if not samples_in(statistic):
        return False
    if any(query.size in needs(each) for each in statistic.atoms(sp.log)):
        return True
    # A long product leaves the floats, and the chances of a finite law move in steps.
    stepped = statistic.has(q.P, q.CDF) and any(not each.law.is_one_law for each in samples_in(statistic))
    if stepped or statistic.has(SampleProduct, sp.Product):
        return True
    extremes = statistic.atoms(SampleMax, SampleMin, OrderStatistic)
    for sample in samples_in(statistic):
        if any(each.sample == sample for each in extremes) or statistic.has(q.MLE):
            law = Model(
                sample, scope.mapped(model_needs(sample), lambda value, _: np.ravel(value)[0], 0)
            ).marginal()
            own = [each for each in extremes if each.sample == sample]
            if isinstance(law, Discrete):
                if own or any(each.is_integer for each in sample.parameters if each != query.size):
                    return True
            elif any(np.isinf(law.high if isinstance(each, SampleMax) else law.low) for each in own):
                return True
    return False


def _at_sizes(query: q.Query, kind: str, scope: Scope) -> list[Scope]:
    scopes = [scope.bind({query.size: np.float64(size)}) for size in SIZES[kind]]
    conditions = [each for each in scope.run.hypotheses if not is_random(each) and query.size in needs(each)]
    if any(scopes[-1](each) != 1 for each in conditions):
        raise Unreliable(f"the hypotheses keep {query.size} small")
    largest = max((max(abs(each.p), each.q) for each in _numbers_in(query)), default=0)
    if largest > SIZES[kind][1]:
        raise Unreliable("its numbers are as large as the sizes that can be tried")
    scope.run.uses(
        f"extrapolation from {query.size} up to {SIZES[kind][-1]:.0e}".replace("e+0", "e").replace("e+", "e")
    )
    return scopes


def _numbers_in(query: q.Query) -> set[sp.Rational]:
    laws = (value for sample in query.carried.values() for value in sample.law.arguments.values())
    return query.statistic.atoms(sp.Rational).union(*(value.atoms(sp.Rational) for value in laws))


def _is_costly(node: sp.Basic) -> bool:
    return node.has(q.MLE, q.ArgMin, q.ArgMax, q.PosteriorMean, sp.Integral)


def _simulated(query: q.Query, scope: Scope, rows: int) -> np.ndarray:
    random = scope.run.stream(6)
    samples = samples_among(needs(query.statistic))
    models = [Model(sample, scope.under(query, sample)) for sample in samples]
    if sum(model.size for model in models) < 8:
        rows = 4000
    inner = scope.bind({model.sample: model.simulated(rows, random) for model in models}, axes=1)
    scope.run.uses("simulation")
    return np.broadcast_to(inner(query.statistic), rows)


@in_floats(q.Plim)
def _limit(query: q.Plim, scope: Scope) -> Value:
    method = _limit_in_probability if is_random(query.statistic) else _limit_of_numbers
    return _shared(query, scope, lambda one: method(query, one))


def _limit_in_probability(query: q.Plim, scope: Scope) -> tuple[Value, Value]:
    costly = _is_costly(query.statistic)
    rows = 12 if costly else 24
    scopes = _at_sizes(query, "estimator" if costly else "statistic", scope)
    values = [_simulated(query, each, rows * more) for each, more in zip(scopes, (4, 2, 1), strict=True)]
    lower, middle, upper = np.array([np.quantile(each, (0.1, 0.5, 0.9)) for each in values]).T
    spreads = upper - lower
    if not spreads[2] <= 0.4 * spreads[0] + 1e-9:
        raise Unreliable("the statistic does not settle at the sizes that can be simulated")
    # Slower than the square root law means heavy tails, and no spread at all may mean a rare event.
    scope.run.tentative |= not spreads[2] < 0.2 * spreads[0]
    before, noise = spreads[1:] / 2 / np.sqrt([2 * rows, rows]) + 1e-7
    step = abs(middle[2] - middle[1])
    return extrapolated(middle, noise) if step > 3 * before else (middle[2], noise + step / 3)


def _limit_of_numbers(query: q.Plim, scope: Scope) -> tuple[Value, Value]:
    sequence = query.statistic
    if not sequence.has(q.Query, sp.Sum, sp.Product, sp.Integral):
        numbers = precise(120)
        values = {key: value if callable(value) else numbers.of(value) for key, value in scope.values.items()}
        _at_sizes(query, "formula", scope)
        scopes = [
            Scope(scope.run, values | {query.size: numbers.of(size)}, numbers) for size in SIZES["formula"]
        ]
        return extrapolated([np.float64(each(sequence)) for each in scopes], 1e-13)
    if not sequence.has(q.Query):
        return extrapolated([each(sequence) for each in _at_sizes(query, "sum", scope)], 1e-10)
    found = []
    for kind in ("exact moment", "small moment", "moment"):
        with suppress(Unreliable):
            found.append(_limit_of_queries(query, kind, scope))
            if found[-1][1] < 5e-3 * (1 + abs(found[-1][0])) and np.isfinite(found[-1][0]):
                return found[-1]
    if not found:
        raise Unreliable("the sequence does not settle at the sizes that can be tried")
    return min(found, key=lambda pair: (np.isinf(pair[0]), pair[1]))


def _limit_of_queries(query: q.Plim, kind: str, scope: Scope) -> tuple[Value, Value]:
    def again(scope: Scope, run: Run) -> Value:
        return Scope(run, scope.values)(query.statistic)

    scopes = _at_sizes(query, kind, scope)[::-1]
    runs = [replace(scope.run, number=number, cache={}) for number in range(3)]
    values = np.array([[again(each, run) for run in runs] for each in scopes])[::-1]
    noise = values.std(axis=1, ddof=1)
    found, error = extrapolated(values.mean(axis=1), noise[1:].max())
    if np.isnan(found):
        raise Unreliable("no limit")
    return found, error


@in_floats(q.AsymptoticVar)
def _asymptotic_variance(query: q.AsymptoticVar, scope: Scope) -> Value:
    def limit(scope: Scope) -> tuple[Value, Value]:
        scopes = _at_sizes(query, "estimator" if _is_costly(query.statistic) else "statistic", scope)
        models = [
            Model(sample, scopes[0].under(query, sample)) for sample in samples_among(needs(query.statistic))
        ]
        usages = [usage_of(model.sample, model.shape, [query.statistic], scopes[0]) for model in models]
        if all(
            usage.symmetric and model.sample.replace and model.size > 8
            for usage, model in zip(usages, models, strict=True)
        ):
            values, tails = np.array(
                [each(query.size) * _variance_by_one_draw(query, each) for each in scopes]
            ).T
            if tails[2] > 0.1 * values[2]:
                raise Unreliable("the law's tails are too heavy")
            found, error = extrapolated(list(values), 2e-3 * abs(values[2]) + 1e-9)
            return found, error + tails[2]
        # Quantiles, since the limit law has a variance even where the statistic has none.
        ends = [
            np.quantile(_simulated(query, each, 1500), (0.0668, 0.9332))
            for each in (scopes[0], scope.bind({query.size: 4 * scopes[0](query.size)}))
        ]
        small, large = (
            k * scopes[0](query.size) * ((end[1] - end[0]) / 3) ** 2
            for k, end in zip((1, 4), ends, strict=True)
        )
        return large, 0.05 * large + abs(large - small) / 2

    return _shared(query, scope, limit)


def _variance_by_one_draw(query: q.AsymptoticVar, scope: Scope) -> np.ndarray:
    """The variance that one more draw causes in data that sit at the law's quantiles, times the draws.

    With it, the share of the rarest draws, since a heavy tail holds as much again beyond them.
    """
    scope.run.uses("the effect of one draw")
    models = [Model(sample, scope.under(query, sample)) for sample in samples_among(needs(query.statistic))]
    typical = {}
    for model in models:
        levels = (np.arange(model.size) + 0.5) / model.size
        typical[model.sample] = Data(
            model.shape, model.marginal().quantile(np.log(levels / (1 - levels)))[:, None]
        )
    total = np.zeros(2)
    for model in models:
        law, size = model.marginal(), model.size
        if law.discrete:
            draws, weights = law.values, law.weights
        else:
            z, weights = tensor_nodes(1, 48, scope.run)
            draws = law.quantile(z[0])
        kept = (weights > 1e-9) & np.isfinite(draws)
        draws, weights = draws[kept], weights[kept] / weights[kept].sum()
        levels = (np.arange(size - 1) + 0.5) / (size - 1)
        others = law.quantile(np.log(levels / (1 - levels)))[:, None] + 0 * draws
        data = typical | {model.sample: Data(model.shape, np.vstack([others, draws]))}
        values = scope.bind(data, axes=1)(query.statistic) + 0 * draws
        shares = size * weights * (values - weights @ values) ** 2
        total += shares.sum(), shares[weights < 1e-4].sum()
    return total
