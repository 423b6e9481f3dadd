"""Whether two conditions agree along lines through a point, at their roots and between them."""

from dataclasses import replace

import numpy as np
import sympy as sp

from thetahat.audit.comparing import Finding, State
from thetahat.audit.families import FAMILIES
from thetahat.audit.marginals import family_of, kind_of, marginal_of
from thetahat.audit.models import Model
from thetahat.audit.points import Space
from thetahat.audit.rules import crossings, line_edges, switches_of
from thetahat.audit.run import Unreliable
from thetahat.audit.scope import Data, Scope, lifted, model_needs, needs_of
from thetahat.syntax.samples import Sample

# Below the first a gap is a tie, and above the second it is not. Between them floats cannot tell.
TIED, APART = 1e-7, 1e-3


def equivalence(left: sp.Basic, right: sp.Basic, space: Space, scope: Scope) -> Finding:
    """The scope holds one data set. Each symbol moves in turn, and so does each sample's first draw."""
    scope.run.uses("a scan for roots")
    scope = scope.mapped(scope.values, lambda value, kept: value[:, 0] if kept else value, 0)
    keys, tested = needs_of([left, right]), False
    movable = [key for key in space.symbols if key in keys and key not in space.sizes]
    for key in [None, *movable, *(sample for sample in space.samples if sample in keys)]:
        places = _places(key, [left, right], scope)
        inner = _moved(key, places, scope)
        inner.slack = TIED / 10
        truths = np.array([inner(side) + 0 * places for side in (left, right)])
        usable = ~np.isnan(truths.sum(axis=0)) & _allowed(key, places, inner, space)
        for switch in switches_of([left, right], keys, inner):
            if not isinstance(switch, sp.floor | sp.ceiling):
                size = np.abs(inner(switch))
                exact = key is None or getattr(key, "is_integer", False) or _is_discrete(key, scope)
                usable &= (size > APART) | (size < TIED / 100) & (exact | (np.arange(len(places)) >= GRID))
        differ = np.flatnonzero(usable & (truths[0] != truths[1]))
        if len(differ):
            place = differ[np.abs(places[differ]).argmin()]
            where = (
                ""
                if key is None
                else f"with {key}{'[1]' * isinstance(key, Sample)} moved to {places[place]:.10g}, "
            )
            words = [("fails", "holds")[int(truth)] for truth in truths[:, place]]
            return Finding(State.FAILS, f"{where}the left side {words[0]} and the right side {words[1]}")
        tested |= bool(np.any(usable & (truths[0] == 1)))
    if not tested:
        raise Unreliable("no solution of either side was found")
    return Finding(State.HOLDS, resolution=TIED)


GRID = 202


def _is_discrete(key: object, scope: Scope) -> bool:
    return isinstance(key, Sample) and Model(key, scope).marginal().discrete


def _moved(key: sp.Symbol | Sample | None, places: np.ndarray, scope: Scope) -> Scope:
    if isinstance(key, Sample):
        data: Data = scope.values[key]
        first = lifted(np.arange(data.size) == 0, 1)
        return scope.bind({key: replace(data, values=np.where(first, places, data.along(1)))}, axes=1)
    return (
        scope.bind({} if key is None else {key: places}, axes=1)
        if key is not None
        else Scope(scope.run, scope.values, rank=1)
    )


def _places(key: sp.Symbol | Sample | None, sides: list[sp.Basic], scope: Scope) -> np.ndarray:
    """A grid, and then the roots."""
    if key is None or (isinstance(key, Sample) and not key.replace):
        return scope.values[key].values[:1] if key is not None else np.zeros(1)
    if _is_discrete(key, scope):
        return marginal_of(key.law, Model(key, scope).at(0)).values[:GRID]
    if getattr(key, "is_integer", False):
        return np.arange(-GRID / 2, GRID / 2)
    grid = line_edges(-1e4, 1e4, GRID - 2, scope.run) / 100
    fine = np.sort(np.append(line_edges(-1e7, 1e7, 1000, scope.run) / 1e4, 0))
    roots = crossings(switches_of(sides, [key], scope), lambda places: _moved(key, places, scope), fine)
    return np.concatenate([grid, np.round(roots, 14), [0.0]])


def _allowed(key: sp.Symbol | Sample | None, places: np.ndarray, scope: Scope, space: Space) -> np.ndarray:
    allowed = np.ones(len(places), bool)
    if isinstance(key, sp.Symbol):
        sign = np.where(np.abs(places) < 1e-9, 0, np.sign(places))
        for holds, test in (
            (key.is_nonnegative, sign >= 0),
            (key.is_nonpositive, sign <= 0),
            (key.is_nonzero, sign != 0),
            (key.is_even, places % 2 == 0),
            (key.is_odd, places % 2 == 1),
        ):
            allowed &= test | (not holds)
    for condition in space.hypotheses:
        if needs_of([condition]) <= scope.values.keys():
            allowed &= scope(condition) == 1
    for sample in space.samples:
        if key != sample and key not in model_needs(sample):
            continue
        kind = kind_of(sample.law)
        if kind == "AnyLaw":
            arguments = sample.law.arguments
            allowed &= (
                len(arguments) <= 2 and not sample.indices and scope(arguments.get("var", sp.S.One)) > 0
            )
            continue
        # An end of the parameter space is never met exactly in floats, so both sides of it must be allowed.
        for nudge in (0.0,) if key == sample or key.is_integer else (-1e-7, 1e-7):
            near = scope if key == sample else scope.bind({key: places + nudge})
            model = Model(sample, near)
            if sample in scope.values:
                allowed &= np.isfinite(model.log_likelihoods(scope.values[sample]).sum(axis=0))
            else:
                allowed &= np.all(
                    family_of(sample.law, model.over_draws(model.shape)).allowed + np.zeros((1, 1), bool),
                    axis=0,
                )
        if kind not in FAMILIES and key != sample:
            allowed &= np.array(
                [
                    _is_law(sample, scope, key, place) if wanted else False
                    for place, wanted in zip(
                        places,
                        allowed & (np.arange(len(places)) % 16 == 0)
                        | allowed & (np.arange(len(places)) >= GRID),
                        strict=True,
                    )
                ]
            )
    return allowed


def _is_law(sample: Sample, scope: Scope, key: sp.Symbol, value: float) -> bool:
    try:
        for nudge in (-1e-5, 1e-5):
            Model(sample, Scope(scope.run, scope.values | {key: value + nudge})).refuse_if_not_allowed()
    except Unreliable:
        return False
    return True
