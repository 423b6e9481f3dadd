"""Roots that are shown to exist, and enclosed to any precision, by Newton's method on balls."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

import flint
from flint import arb, arb_mat, fmpq

from thetahat.algebra.budget import allowance, spend
from thetahat.algebra.failures import Stuck
from thetahat.algebra.terms import Num, Term
from thetahat.theory.observed.data_set import enclosed_constant, steps_for
from thetahat.theory.observed.objectives import Objective, Span

MOST_CELLS, MOST_NEWTON_STEPS = 3000, 120
# Cells are cut off centre, so that a root at a round number is not an end of one.
_CUT = fmpq(509, 1024)


def exact(ball: arb) -> fmpq:
    """The midpoint."""
    mantissa, exponent = ball.mid().man_exp()
    return fmpq(mantissa) * fmpq(2) ** int(exponent)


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

    def terms(self, names: Sequence[str]) -> list[Term]:
        """Its coordinates: fractions if simple ones solve the equations exactly."""
        box = self.refined()
        near = [Fraction(str(exact(ball))).limit_denominator(10**6) for ball in box]
        point = [fmpq(each.numerator, each.denominator) for each in near]
        if all(
            ball.overlaps(arb(value)) and first.contains(arb(value))
            for ball, first, value in zip(box, self._first, point, strict=True)
        ) and all(each.vanishes_at(point) for each in self.equations):
            return list(map(Num, point))
        return [
            enclosed_constant(name, lambda place=place: self.refined()[place])
            for place, name in enumerate(names)
        ]


def verified(equations: Sequence[Objective], guess: Sequence[arb], spans: Sequence[Span]) -> Root | None:
    """A simple root near the guess, inside the spans."""
    box = list(guess)
    for _ in range(8):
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


def roots_between(function: Objective, low: fmpq, high: fmpq) -> list[Root]:
    """All of them, in order. Stuck if one is not simple, or is at an end."""
    slope, found, pending = function.slopes[0], [], [(low, high)]
    for _ in range(MOST_CELLS):
        if not pending:
            return found
        left, right = pending.pop()
        ball = arb(left).union(arb(right))
        value = function(ball)
        if value > 0 or value < 0:
            continue
        if value.is_finite():
            steepness = slope(ball)
            if steepness > 0 or steepness < 0:
                ends = function(left) * function(right)
                if ends < 0:
                    found.append(Root([function], [ball]))
                if ends < 0 or ends > 0:
                    continue
            elif abs(function(ball.mid())) > abs(steepness) * ball.rad():
                continue
        if ball.rel_accuracy_bits() > 50 or ball.rad() < 2.0**-120:
            break
        cut = left + (right - left) * _CUT
        pending += [(cut, right), (left, cut)]
    raise Stuck("there is no closed form, and the search could not separate the roots")


def climbed(objective: Objective, spans: Sequence[Span]) -> list[arb] | None:
    """A guess at a local maximiser. Nothing rests on it."""
    import numpy

    def height(point: Sequence[arb]) -> arb | None:
        inside = all(span.surrounds(x) for span, x in zip(spans, point, strict=True))
        return value.mid() if inside and (value := objective(*point)).is_finite() else None

    def better(new: arb | None, old: arb | None) -> bool:
        return new is not None and (old is None or new > old)

    choices = [_starts(objective, span) for span in spans]
    point = [each[0] for each in choices]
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
        norm = sum(abs(each.mid()) for each in rises)
        if not (norm.is_finite() and numpy.isfinite(scaled).all()):
            return None
        if norm < 1e-9:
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
            elif point is origin and norm > 1e-6:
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
