"""Whether two conditions agree along lines through a point, at their roots and between them."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import sympy as sp

from thetahat.audit.comparing import Finding, State
from thetahat.audit.families import FAMILIES
from thetahat.audit.marginals import family_of, is_discrete, kind_of
from thetahat.audit.models import Model
from thetahat.audit.points import Space
from thetahat.audit.rules import crossings, line_edges, switches_of
from thetahat.audit.run import Unreliable, Value
from thetahat.audit.scope import Scope, lifted, model_needs, needs, needs_of
from thetahat.syntax import queries as q
from thetahat.syntax.samples import Sample

# Below the first a gap is a tie, and above the second it is not. Between them floats cannot tell.
TIED, APART = 1e-9, 1e-3
# What moves: a symbol, the first draw of a sample, or nothing.
Key: TypeAlias = sp.Symbol | Sample | None


def equivalence(left: sp.Basic, right: sp.Basic, space: Space, scope: Scope) -> Finding:
    scope.run.uses("a scan for roots")
    scope = scope.mapped(scope.values, lambda value, kept: value[:, 0] if kept else value, 0)
    sides, tested = [left, right], False
    keys = needs_of(sides)
    slow = any(side.has(q.E, q.Var, q.Cov, q.P, q.MSE, q.Bias, q.Fisher, q.CRLB, q.MLE) for side in sides)
    in_laws = frozenset().union(*map(model_needs, space.samples))
    movable = [key for key in (*space.symbols, *space.samples) if key in keys and key not in space.sizes]
    for key in [None, *sorted(movable, key=lambda key: key in in_laws)]:
        if slow and tested and key in in_laws:
            break
        places, exact = _places(key, sides, 30 if slow and key in in_laws else 200, scope)
        inner = _moved(key, places, scope)
        inner.slack = 100 * TIED
        truths = np.array([inner(side) + 0 * places for side in sides])
        usable = ~np.isnan(truths.sum(axis=0)) & _allowed(key, places, inner, space)
        for switch in switches_of(sides, keys, inner):
            if not isinstance(switch, sp.floor | sp.ceiling):
                size = np.abs(inner(switch))
                usable &= (size > APART) | (size < TIED) & exact
        differ = np.flatnonzero(usable & (truths[0] != truths[1]))
        if len(differ):
            place = differ[np.abs(places[differ]).argmin()]
            name = f"the first draw of {key}" if isinstance(key, Sample) else key
            where = "" if key is None else f"with {name} moved to {places[place]:.10g}, "
            words = [("fails", "holds")[int(truth)] for truth in truths[:, place]]
            text = f"{where}the left side {words[0]} and the right side {words[1]}"
            rough = {"a random lattice", "simulation"} & scope.run.methods.keys() or scope.run.approximate
            return Finding(State.UNCLEAR if rough else State.FAILS, text)
        tested |= bool(np.any(usable & (truths[0] == 1))) and (key is not None or not movable)
    if not tested and any(side.has(sp.Eq) for side in sides):
        raise Unreliable("no solution of either side was found")
    return Finding(State.HOLDS, resolution=100 * TIED)


def _moved(key: Key, places: np.ndarray, scope: Scope) -> Scope:
    values: dict[Key, object] = {} if key is None else {key: places}
    if isinstance(key, Sample):
        data = scope.values[key]
        first = lifted(np.arange(data.size) == 0, 1)
        values = {key: replace(data, values=np.where(first, places, data.along(1)))}
    return Scope(scope.run, scope.values | values, rank=1)


def _places(key: Key, sides: list[sp.Basic], count: int, scope: Scope) -> tuple[np.ndarray, Value]:
    """Values to try, and whether a tie at each is real: a gap at a grid point may be merely tiny."""
    if key is None:
        return np.zeros(1), np.True_
    if isinstance(key, Sample) and is_discrete(key.law):
        atoms = Model(key, scope).marginal().values[:count]
        return atoms if key.replace else scope.values[key].values[:1], np.True_
    if isinstance(key, sp.Symbol) and key.is_integer:
        return np.arange(-count // 2, count // 2, dtype=float), np.True_
    grid = line_edges(-1e4, 1e4, count, scope.run) / 100
    fine = np.sort(np.append(line_edges(-1e6, 1e6, 4 * count, scope.run) / 1e3, 0))
    roots = crossings(switches_of(sides, [key], scope), lambda places: _moved(key, places, scope), fine)
    places = np.concatenate([grid, np.round(roots, 14), [0.0]])
    return places, np.arange(len(places)) >= len(grid)


def _allowed(key: Key, places: np.ndarray, scope: Scope, space: Space) -> np.ndarray:
    allowed = np.ones(len(places), bool)
    if isinstance(key, sp.Symbol):
        sign = np.where(np.abs(places) < 100 * TIED, 0, np.sign(places))
        tests = {"nonnegative": sign >= 0, "nonpositive": sign <= 0, "nonzero": sign != 0}
        for name, test in (tests | {"even": places % 2 == 0, "odd": places % 2 == 1}).items():
            allowed &= test | (not getattr(key, f"is_{name}"))
    for condition in space.hypotheses:
        if needs(condition) <= scope.values.keys():
            allowed &= scope(condition) == 1
    for sample in space.samples:
        if key == sample and kind_of(sample.law) != "AnyLaw":
            allowed &= _possible(sample, scope)
        elif isinstance(key, sp.Symbol) and key in model_needs(sample):
            # The end of an open parameter space is never met exactly in floats, so look to both sides.
            for nudge in (0.0,) if key.is_integer else (-1e-6, 1e-6):
                allowed &= _possible(sample, scope.bind({key: np.where(allowed, places + nudge, np.nan)}))
    return allowed


def _possible(sample: Sample, scope: Scope) -> np.ndarray:
    """Whether the law is one, and could have given the data."""
    model, kind = Model(sample, scope), kind_of(sample.law)
    if kind in FAMILIES:
        possible = family_of(sample.law, model.over_draws(model.shape)).allowed + np.zeros((1, 1), bool)
        possible = possible.all(axis=0)
    else:

        def is_law(one: Scope) -> float:
            Model(sample, one).refuse_if_not_allowed()
            return 1.0

        possible = scope.each(model_needs(sample), is_law) == 1
    if sample in scope.values and kind != "AnyLaw":
        possible = possible & np.isfinite(model.log_likelihoods(scope.values[sample]).sum(axis=0))
    return possible
