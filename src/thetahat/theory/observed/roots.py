"""Roots that are shown to exist, and enclosed to any precision, by Newton's method on balls."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial
from math import factorial

import flint
from flint import arb, arb_mat, fmpq

from thetahat.algebra.budget import allowance, spend
from thetahat.algebra.enclosures import evaluate
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Num, Term
from thetahat.theory.observed.data_set import enclosed_constant, steps_for
from thetahat.theory.observed.objectives import Objective
from thetahat.theory.observed.programs import whole_power
from thetahat.theory.observed.spaces import Space, Span
from thetahat.theory.observed.tables import roughly

MOST_CELLS, MOST_NEWTON_STEPS, MOST_TAYLOR = 2000, 120, 4
# Cells are cut off centre, so that a root at a round number is not an end of one.
_CUT = fmpq(509, 1024)


def exact(ball: arb) -> fmpq:
    """The midpoint."""
    mantissa, exponent = ball.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


def simple_fraction(ball: arb, most: int) -> fmpq:
    """The nearest one whose denominator is at most this."""
    middle = exact(ball)
    near = Fraction(int(middle.p), int(middle.q)).limit_denominator(most)
    return fmpq(near.numerator, near.denominator)


class Crowded(Stuck):
    """Roots could not be told apart `near` a point."""

    def __init__(self, near: arb) -> None:
        super().__init__("there is no closed form, and the search could not separate the roots")
        self.near = near


def _newton(equations: Sequence[Objective], box: Sequence[arb]) -> list[arb] | None:
    """Balls that hold every root in the box. If they are inside it, it has just one, which is simple."""
    centre = [ball.mid() for ball in box]
    slopes = [[slope(*box) for slope in each.slopes] for each in equations]
    try:
        step = arb_mat(slopes).solve(arb_mat([[each(*centre)] for each in equations]), algorithm="precond")
    except ZeroDivisionError:
        return None
    found = [middle - step[place, 0] for place, middle in enumerate(centre)]
    return found if all(ball.is_finite() for ball in found) else None


class Root:
    """The only solution of the equations in a box."""

    def __init__(self, equations: Sequence[Objective], box: Sequence[arb]) -> None:
        self.equations, self.box, self._bits = equations, list(box), 0
        self._first = self.box

    def refined(self) -> list[arb]:
        size = sum(table.size for table in self.equations[0].tables)
        if self._bits < flint.ctx.prec:
            with allowance(steps_for(size)):
                while self._narrow():
                    pass
            self._bits = flint.ctx.prec
        return self.box

    def _narrow(self) -> bool:
        old, found = self.box, _newton(self.equations, self.box)
        if found is None:
            return False
        self.box = [
            new if ball.contains(new) else ball.intersection(new)
            for ball, new in zip(old, found, strict=True)
        ]
        if all(ball.rel_accuracy_bits() > flint.ctx.prec - 22 for ball in self.box):
            return False
        pairs = zip(old, self.box, strict=True)
        return any(
            4 * new.rad() < 3 * ball.rad() and new.rad() > arb(2) ** (-4 * flint.ctx.prec)
            for ball, new in pairs
        )

    def terms(self) -> list[Term]:
        """Its coordinates: fractions if simple ones solve the equations exactly."""
        box = self.refined()
        point = [simple_fraction(ball, 10**6) for ball in box]
        if all(
            ball.overlaps(arb(value)) and first.contains(arb(value))
            for ball, first, value in zip(box, self._first, point, strict=True)
        ) and all(each.vanishes_at(point) for each in self.equations):
            return list(map(Num, point))
        return [
            enclosed_constant(f"{ball.mid().str(10, radius=False)}…", partial(self._coordinate, place))
            for place, ball in enumerate(box)
        ]

    def _coordinate(self, place: int) -> arb:
        return self.refined()[place]


def verified(equations: Sequence[Objective], guess: Sequence[arb], spans: Sequence[Span]) -> Root | None:
    """A simple root near the guess, inside the spans."""
    box = list(guess)
    for _ in range(12):
        found = _newton(equations, [ball.mid() for ball in box])
        if found is None:
            return None
        box = [
            arb(new.mid(), 4 * abs(new - old.mid()).upper() + abs(new.mid()) * 2.0**-50 + 2.0**-300)
            for old, new in zip(box, found, strict=True)
        ]
        if not all(span.surrounds(ball) for span, ball in zip(spans, box, strict=True)):
            return None
        found = _newton(equations, box)
        if found and all(ball.contains_interior(new) for ball, new in zip(box, found, strict=True)):
            return Root(equations, box)
    return None


def roots_between(
    function: Objective, low: fmpq, high: fmpq, skips: Callable[[arb], bool] = lambda _: False
) -> list[Root]:
    """All of them in order, but for those in cells that it `skips`. Stuck if one is multiple or an end."""
    found: list[Root] = []
    pending = [(low, high)]
    for _ in range(MOST_CELLS):
        if not pending:
            return found
        left, right = pending.pop()
        ball = arb(left).union(arb(right))
        with roughly():
            if skips(ball):
                continue
            value, steepness = _over(function, ball)
        if abs(value) > 0:
            continue
        if abs(steepness) > 0:
            ends = function(left) * function(right)
            if ends < 0:
                found.append(_bracketed(function, left, right))
            if abs(ends) > 0:
                continue
        if ball.rel_accuracy_bits() > 50 or ball.rad() < 2.0**-120:
            break
        cut = left + (right - left) * _CUT
        pending += [(cut, right), (left, cut)]
    raise Crowded(ball)


def _over(function: Objective, ball: arb) -> tuple[arb, arb]:
    """Its values and slopes on the ball. Where large terms cancel, a longer Taylor polynomial gives less."""
    value, steepness = function(ball), arb.nan()
    step, derivative, at_centre = arb(0, ball.rad()), function, list[arb]()

    def taylor(start: int, last: arb, old: arb) -> arb:
        pairs = enumerate([*at_centre[start:], last])
        new = sum((each * whole_power(step, k) / factorial(k) if k else each for k, each in pairs), arb(0))
        return new.intersection(old) if old.is_finite() else new

    while value.is_finite() and not (abs(value) > 0 or abs(steepness) > 0) and len(at_centre) < MOST_TAYLOR:
        at_centre.append(derivative(ball.mid()))
        derivative = derivative.slopes[0]
        last = derivative(ball)
        if not (last.is_finite() and at_centre[-1].is_finite()):
            break
        before = value.rad()
        value, steepness = taylor(0, last, value), taylor(1, last, steepness)
        if len(at_centre) > 1 and not 2 * value.rad() < before:
            break
    return value, steepness


def _bracketed(function: Objective, low: fmpq, high: fmpq) -> Root:
    """A monotone function has opposite signs at these. They are drawn in until Newton's method can start."""
    at_low = function(low)
    while not abs(function.slopes[0](ball := arb(low).union(arb(high)))) > 0:
        cut = low + (high - low) * _CUT
        product = at_low * function(cut)
        if not abs(product) > 0:
            raise Crowded(ball)
        low, high = (cut, high) if product > 0 else (low, cut)
    return Root([function], [ball])


@roughly()
def climbed(objective: Objective, space: Space) -> list[arb] | None:
    """A guess at a local maximiser. Nothing rests on it."""
    import numpy

    spans = space.spans

    def height(point: Sequence[arb]) -> arb | None:
        inside = all(span.surrounds(x) for span, x in zip(spans, point, strict=True))
        values = dict(zip(space.variables, point, strict=True))
        inside = inside and all(evaluate(wall, values) > 0 for wall in space.walls)
        return value.mid() if inside and (value := objective(*point)).is_finite() else None

    def better(new: arb | None, old: arb | None) -> bool:
        return new is not None and (old is None or new > old)

    choices = [_starts(objective, span) for span in spans]
    point = [each[0] for each in choices]
    for _ in range(10 * bool(space.walls)):
        if height(point) is None:
            point = [
                ((x + span.low) / 2 if span.low is not None else x).mid()
                for x, span in zip(point, spans, strict=True)
            ]
    best = height(point)
    for place in [*range(len(spans))] * min(2, len(spans)):
        for start in choices[place]:
            trial = [*point[:place], start, *point[place + 1 :]]
            if better(value := height(trial), best):
                point, best = trial, value
    for _ in range(MOST_NEWTON_STEPS if best is not None else 0):
        spend(100)
        curves = [[-each(*point) for each in slope.slopes] for slope in objective.slopes]
        scales = [(abs(row[place].mid()) + 2.0**-900).rsqrt() for place, row in enumerate(curves)]
        scaled = [
            [float(x * a * b) for x, b in zip(row, scales, strict=True)]
            for row, a in zip(curves, scales, strict=True)
        ]
        rises = [slope(*point) * a for slope, a in zip(objective.slopes, scales, strict=True)]
        norm = sum((abs(each.mid()) for each in rises), arb(0))
        if not (norm.is_finite() and numpy.isfinite(scaled).all()):
            return None
        if norm < 1e-5:
            break
        sizes, axes = numpy.linalg.eigh(scaled)
        way = axes @ (axes.T @ [float(each / norm) for each in rises] / (abs(sizes) + 1e-15))
        step = [a * norm * float(each) for a, each in zip(scales, way, strict=True)]
        origin, length = point, 1.0
        while 2.0**-60 < length < 2.0**60:
            trial = [(x + length * each).mid() for x, each in zip(origin, step, strict=True)]
            if better(value := height(trial), best):
                point, best, length = trial, value, 2 * length
                if length < 2 or norm < 0.1:
                    break
            elif point is origin and norm > 1e-4:
                length /= 4
            else:
                break
        if point is origin:
            break
    return None if best is None else point


def _starts(objective: Objective, span: Span) -> list[arb]:
    if span.low is not None and span.high is not None:
        return [arb((span.low + span.high) / 2).mid()]
    sizes = [fmpq(0), fmpq(1)]
    for least, greatest in (ends for table in objective.tables for ends in table.ends[:1]):
        sizes += [(least + greatest) / 2, greatest - least, 1 / (greatest - least or fmpq(1))]
    end, way = (span.high, -1) if span.high is not None else (span.low or 0, 1)
    return [arb(end + way * size).mid() for size in sizes if span.surrounds(end + way * size)]
