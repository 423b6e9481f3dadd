"""Data sets to try as counterexamples. `witnesses` checks that they are possible."""

from __future__ import annotations

import random
from itertools import product
from typing import Any

from flint import fmpq

from thetahat.algebra.budget import MOST_TERMS_ADDED, spend
from thetahat.algebra.enclosures import Crowd, evaluate, holds
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import is_infinite
from thetahat.checking.real_laws import RealLaws
from thetahat.laws.any_law import AnyLaw
from thetahat.laws.model import Model
from thetahat.laws.written import Finite

Point = dict[Any, Any]
MOST_SPELLED_OUT = 100
CROWD_LEADERS = [(1,), (2,), (3,), (4,)]
# Claims most often break down where all the draws are at one end. These varieties put them there.
_ALL_LOW, _ALL_HIGH = (1, 8, 15), (3, 10, 17)
_GAPS = [fmpq(text) for text in ("1", "2", "3", "1/2", "4", "1/10", "7", "1/4", "20")]


def positions(model: Model, point: Point) -> list[tuple[int, ...]]:
    sizes = [int(evaluate(size, point).floor()) for size in model.shape]
    if any(size < 1 for size in sizes) or evaluate(model.size, point) > MOST_TERMS_ADDED:
        raise Stuck("no data set of this size is tried")
    return list(product(*(range(1, size + 1) for size in sizes)))


def may_crowd(model: Model) -> bool:
    return model.is_iid and len(model.shape) == 1


def at_position(model: Model, position: tuple[int, ...], point: Point) -> Point:
    return point | dict(zip(model.indices, map(fmpq, position), strict=False)) if model.indices else point


def propose_data(model: Model, point: Point, variety: int, laws: RealLaws) -> dict[tuple[int, ...], Any]:
    size, chance = int(evaluate(model.size, point).floor()), random.Random(f"{model.array.name}{variety}")
    # A crowd is cheap, but its middle ranks tie. So later tries spell a sample out if they can.
    crowded = may_crowd(model) and size > (MOST_SPELLED_OUT if variety < 4 else MOST_TERMS_ADDED)
    places = CROWD_LEADERS if crowded else positions(model, point)
    spend(5 * len(places))
    apart = not model.replace or not (model.law.discrete or isinstance(model.law, AnyLaw))
    data: dict[tuple[int, ...], Any] = {}
    options: list[Any] = []
    for number, position in enumerate(places):
        if model.indices or not options:
            options = _possible_values(model, position, point, len(places), variety, laws)
        if variety in _ALL_LOW + _ALL_HIGH:
            choice = 0
        elif variety:
            choice = chance.randrange(min(len(options), 2 + variety + len(places) // 2))
        else:
            choice = 0 if apart and not model.indices else number % len(options)
        data[position] = options.pop(choice) if apart else options[choice]
    return Crowd(data, size) if crowded else data


def _possible_values(
    model: Model, position: tuple[int, ...], point: Point, count: int, variety: int, laws: RealLaws
) -> list[Any]:
    law, here = model.law, at_position(model, position, point)
    way = -1 if variety in _ALL_HIGH else 1
    if isinstance(law, AnyLaw):
        return list(laws.table(model, position))[::way]
    if isinstance(law, Finite):
        return [evaluate(value, here) for value, chance in law.table if holds(chance > 0, here)][::way] or [
            fmpq(0)
        ]
    low, high = (None if is_infinite(end) else _rational(evaluate(end, here)) for end in law.support())
    steps = [fmpq(k) for k in range(12 if model.indices else count + 12)]
    if way < 0 or variety in _ALL_LOW:
        return _near_an_end(low, high, way, steps, 10 ** (1 + variety // 7), law.discrete)
    if law.discrete:
        if low is None:
            return [(high if high is not None else 2) - step for step in steps]
        return [low + step for step in steps if high is None or low + step <= high] or [low]
    if low is not None and high is not None:
        parts = [
            fmpq(k, 2**depth)
            for depth in range(1, len(steps).bit_length() + 1)
            for k in range(1, 2**depth, 2)
        ]
        return [low + (high - low) * part for part in parts]
    gaps = [*_GAPS, *(step + fmpq(1, 3) for step in steps)]
    if low is not None or high is not None:
        return [low + gap if low is not None else high - gap for gap in gaps]
    return [gap * (-1) ** (place % 3 == 2) for place, gap in enumerate(gaps)]


def _near_an_end(
    low: Any, high: Any, way: int, steps: list[fmpq], closeness: int, discrete: bool
) -> list[fmpq]:
    near, far = (low, high)[::way]
    if near is None:
        return [(far or 0) - way * (closeness + step) for step in steps]
    if discrete:
        return [near + way * step for step in steps if far is None or step <= high - low] or [near]
    width = fmpq(1) if far is None else high - low
    return [near + way * width / (closeness * (step + 2)) for step in steps]


def _rational(value: Any) -> fmpq:
    return value if type(value) is fmpq else fmpq((value.mid() * 1000).floor().unique_fmpz(), 1000)
