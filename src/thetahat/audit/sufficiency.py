"""Sufficiency: data sets that share the statistic have likelihoods in a constant ratio."""

from collections.abc import Callable

import numpy as np
import sympy as sp

from thetahat.audit.comparing import Finding, State
from thetahat.audit.estimators import key_of, restrictions, unknowns_of, with_values
from thetahat.audit.marginals import family_of, is_discrete, kind_of
from thetahat.audit.models import Model
from thetahat.audit.observations import projected, split
from thetahat.audit.run import Unreliable
from thetahat.audit.scope import Data, Scope, needs, samples_among
from thetahat.syntax.links import Link
from thetahat.syntax.queries import UMVUE

PARAMETER_VALUES = 300
Pair = tuple[np.ndarray, np.ndarray]


def sufficiency(statistic: sp.Basic, link: Link, scope: Scope) -> Finding:
    samples: sp.Tuple = link.right
    unknowns = unknowns_of(samples, link.known)
    parts = list(statistic) if isinstance(statistic, sp.Tuple) else [statistic]
    if not set(samples_among(needs(statistic))) <= set(samples) or needs(statistic) & set(
        map(key_of, unknowns)
    ):
        raise Unreliable("the statistic depends on more than the data")
    scope.run.uses("likelihood ratios of data that share the statistic")
    models = [Model(sample, scope) for sample in samples]
    if sum(model.size for model in models) > 100:
        raise Unreliable("the sample is too large")

    def measure(columns: np.ndarray) -> np.ndarray:
        inner = scope.bind(split(columns, models), axes=1)
        return np.array([inner(part) + 0 * columns[0] for part in parts])

    pairs = _pairs(models, measure, scope, 12)
    if not pairs:
        raise Unreliable("no two data sets were found that share the statistic")
    columns: np.ndarray = np.array(pairs).reshape(2 * len(pairs), -1).T
    inner = with_values(
        unknowns, _other_values(unknowns, columns.shape[0], scope), scope.bind(split(columns, models), 1), 1
    )
    logs = sum(Model(sample, inner).log_likelihoods(inner.values[sample]).sum(axis=0) for sample in samples)
    logs = logs + restrictions(set(map(key_of, unknowns)), scope)(inner) + np.zeros((PARAMETER_VALUES, 1))
    tested = False
    for place, (first, second) in enumerate(pairs):
        one, other = logs[:, 2 * place], logs[:, 2 * place + 1]
        both = np.isfinite(one + other)
        if not (np.isfinite(one).any() and np.isfinite(other).any()):
            continue
        tested = True
        varies = both.any() and np.ptp((one - other)[both]) > 1e-6 * (1 + np.abs(one[both]).max())
        if varies or np.any(np.isfinite(one) != np.isfinite(other)):
            shown = " and ".join(
                np.array2string(each, precision=5, separator=", ") for each in (first, second)
            )
            return Finding(
                State.FAILS, f"the data {shown} share the statistic, but their likelihood ratio varies"
            )
    if not tested:
        raise Unreliable("no two possible data sets were found that share the statistic")
    return Finding(State.HOLDS, resolution=1e-6)


def use_of_sufficient_statistic(estimator: sp.Expr, query: UMVUE, scope: Scope) -> Finding:
    """The best unbiased estimator has one value on data sets whose likelihoods are in a constant ratio."""
    unknowns, models = unknowns_of(query.data, query.known), [Model(sample, scope) for sample in query.data]
    size = sum(model.size for model in models)
    kinds = [kind_of(sample.law) for sample in query.data]
    if size > 100 or "AnyLaw" in kinds or not set(samples_among(needs(estimator))) <= set(query.data):
        return Finding(State.HOLDS)
    values = [each[..., [0, *range(150, 300, 10)], :] for each in _other_values(unknowns, size, scope)]

    def measure(columns: np.ndarray) -> np.ndarray:
        inner = with_values(unknowns, values, scope.bind(split(columns, models), 1), 1)
        logs, allowed, ends = np.zeros((16, columns.shape[1])), np.ones(16, bool), []
        for model in models:
            draws = inner.values[model.sample].along(2)
            family = family_of(model.sample.law, Model(model.sample, inner).over_draws(model.shape))
            logs = logs + family.log_density(draws).sum(axis=0)
            allowed &= np.all(family.allowed & np.ones((1, 16, 1), bool), axis=(0, 2))
            # An end of the support that moves reveals the draw nearest to it.
            for end, nearest in ((family.low, np.min), (family.high, np.max)):
                if np.ndim(end):
                    ends.append(draws[:, 0] if model.sample.indices else nearest(draws, axis=0))
        if allowed.sum() < 3 + len(unknowns):
            return np.full((1, columns.shape[1]), np.nan)
        return np.vstack([(logs - logs[0])[allowed], *ends])

    for first, second in _pairs(models, measure, scope, 3):
        columns = np.transpose([first, second])
        one, other = scope.bind(split(columns, models), 1)(estimator) + np.zeros(2)
        possible = all(
            np.isfinite(model.log_likelihoods(Data(model.shape, data.values[:, 1]))).all()
            for model, data in zip(models, split(columns, models).values(), strict=True)
        )
        if possible and abs(one - other) > 1e-2 * (0.1 + abs(one)):
            text = f"the data {_shown(first, second)} have proportional likelihoods"
            return Finding(State.FAILS, f"{text}, but the estimates {one:.6g} and {other:.6g}")
    return Finding(State.HOLDS)


def _shown(*data: np.ndarray) -> str:
    return " and ".join(f"[{', '.join(f'{value:.6g}' for value in each)}]" for each in data)


def _other_values(unknowns: list[sp.Expr], draws: int, scope: Scope) -> list[np.ndarray]:
    """Parameter values at all distances from the point's, which comes first."""
    random, found = scope.run.stream(9), []
    for unknown in unknowns:
        vector = isinstance(unknown, sp.Indexed) and not all(index.is_number for index in unknown.indices)
        if vector and len(unknown.indices) > 1:
            raise Unreliable(f"it cannot vary {unknown}")
        here = (
            scope.values[unknown.base](np.arange(1, draws + 1))[:, None, None] if vector else scope(unknown)
        )
        steps = random.standard_normal((*np.shape(here)[:1], PARAMETER_VALUES, 1))
        steps *= np.append(0, np.geomspace(0.02, 1.5, PARAMETER_VALUES - 1))[:, None]
        values = here * np.exp(steps) if unknown.is_nonnegative or unknown.is_nonpositive else here + steps
        found.append(
            np.maximum(np.rint(values), 1 if unknown.is_positive else -np.inf)
            if unknown.is_integer
            else values
        )
    return found


def _pairs(
    models: list[Model], measure: Callable[[np.ndarray], np.ndarray], scope: Scope, count: int
) -> list[Pair]:
    random = scope.run.stream(10)
    discrete = [is_discrete(model.sample.law) for model in models]
    if any(discrete) != all(discrete):
        raise Unreliable("the data are partly discrete and partly continuous")
    drawn = np.concatenate(
        [model.simulated(2000 if discrete[0] else 2 * count, random).values for model in models]
    )
    values = measure(drawn)
    if discrete[0]:
        _, first, groups = np.unique(np.round(values, 9), axis=1, return_index=True, return_inverse=True)
        partners = first[groups.ravel()]
        differ = np.any(np.sort(drawn, axis=0) != np.sort(drawn[:, partners], axis=0), axis=0)
        exists = np.flatnonzero(np.isfinite(values).all(axis=0))
        chosen = exists[np.argsort(~differ[exists], kind="stable")[:40]]
        return [(drawn[:, place], drawn[:, partners[place]]) for place in chosen]
    found = ((drawn[:, k], projected(measure, drawn[:, k + count], values[:, k])) for k in range(count))
    return [(first, second) for first, second in found if second is not None]
