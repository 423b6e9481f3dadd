"""The range of a variable, from the conditions on it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.functions import ceiling, floor, maximum, minimum
from thetahat.algebra.logic import is_inequality
from thetahat.algebra.solving import Chart, Line, NoClosedForm, chart
from thetahat.algebra.terms import (
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    ONE,
    POSITIVE,
    ZERO,
    Sym,
    Term,
    is_infinite,
)


@dataclass(frozen=True)
class End:
    value: Term
    closed: bool


@dataclass(frozen=True)
class Interval:
    """The points above each of `lows` and below each of `highs`. Which of several binds may vary."""

    lows: tuple[End, ...] = ()
    highs: tuple[End, ...] = ()

    @property
    def low(self) -> Term:
        return maximum(*(end.value for end in self.lows)) if self.lows else -INFINITY

    @property
    def high(self) -> Term:
        return minimum(*(end.value for end in self.highs)) if self.highs else INFINITY

    def ends(self, side: int) -> tuple[End, ...]:
        return self.highs if side > 0 else self.lows

    def conditions(self, x: Term, *, interior: bool = False) -> list[Term]:
        return [
            side * (end.value - x) >= 0 if end.closed and not interior else side * (end.value - x) > 0
            for side in (-1, 1)
            for end in self.ends(side)
        ]

    def line(self, x: Sym, context: Context, lemmas: Sequence[Term] = ()) -> Line:
        """The interior, or for an integer the whole."""
        conditions = self.conditions(x, interior=not x.integer)
        said = self.conditions(x) if lemmas else []
        return Line(
            x, context, [*conditions, *(each for each in lemmas if each not in said)], self.low, self.high
        )

    def has_points(self) -> list[Term]:
        return [
            high.value >= low.value if low.closed and high.closed else high.value > low.value
            for low in self.lows
            for high in self.highs
        ]

    def cut(self, side: int, end: End, context: Context) -> Interval:
        def covers(inner: End, outer: End) -> bool:
            gap = side * (outer.value - inner.value)
            return context.knows(gap > 0 if inner.closed and not outer.closed else gap >= 0)

        ends = self.ends(side)
        if any(covers(other, end) for other in ends):
            return self
        ends = (*(other for other in ends if not covers(end, other)), end)
        return Interval(self.lows, ends) if side > 0 else Interval(ends, self.highs)

    def clipped(self, point: Term, context: Context) -> Term:
        """The nearest point of the closure."""
        lows = [end.value for end in self.lows if not context.knows(point >= end.value)]
        highs = [end.value for end in self.highs if not context.knows(point <= end.value)]
        return context.simplify(minimum(maximum(point, *lows), *highs)) if lows or highs else point

    def crossings(self, found: Chart, context: Context) -> tuple[int, list[Term]]:
        """The chart's `way` and `crossings` on the interior, less the points known to be outside it."""
        way, inside = found.way, list(found.crossings)
        for is_beyond in (lambda gap: gap == ZERO, lambda gap: context.knows(gap >= 0)):
            for point in list(inside):
                sides = (
                    side
                    for side in (-1, 1)
                    for end in self.ends(side)
                    if is_beyond(side * (point - end.value))
                )
                if (side := next(sides, None)) is not None:
                    way *= -side
                    inside.remove(point)
            if len(inside) == 1 and way < 0:
                break  # one peak is clipped to the interval wherever it is
        return way, inside


def two_points(low: Term, high: Term) -> tuple[Term, Term]:
    """Inside the range, and different unless its ends are equal."""
    if is_infinite(low):
        top = ONE if is_infinite(high) else high
        return top - 2, top - 1
    return (low + 1, low + 2) if is_infinite(high) else ((2 * low + high) / 3, (low + 2 * high) / 3)


def interval_of(conditions: Sequence[Term], x: Sym, context: Context) -> tuple[Interval, list[Term]]:
    """An interval, and those conditions that cut something further out of it."""
    found, pending = Interval(), []
    for condition in conditions:
        cuts = _linear(condition, x, context)
        pending += [condition] * (cuts is None)
        for side, end in cuts or ():
            found = found.cut(side, _whole(end, side, context) if x.integer else end, context)
    rest: list[Term] = []
    for condition in pending:
        line = Line(x, context, found.conditions(x), found.low, found.high)
        cuts = [] if line.facts.knows(condition) else None if rest else _curved(condition, line)
        rest += [condition] * (cuts is None)
        for side, end in cuts or ():
            found = found.cut(side, _whole(end, side, context) if x.integer else end, context)
    return found, rest


def _whole(end: End, side: int, context: Context) -> End:
    inward, outward = (floor, ceiling) if side > 0 else (ceiling, floor)
    return End(context.simplify(inward(end.value) if end.closed else outward(end.value) - side), True)


def _linear(condition: Term, x: Sym, context: Context) -> list[tuple[int, End]] | None:
    if not is_inequality(condition):
        return None
    closed = condition.signs == NONNEGATIVE
    for side in (-1, 1):
        if not (edge := x + side * condition.term).has(x):
            return [(side, End(edge, closed))]
    parts = context.facts.coefficients(condition.term, x)
    if (
        parts is None
        or len(parts) != 2
        or (signs := context.facts.sign(parts[1])) not in (POSITIVE, NEGATIVE)
    ):
        return None
    return [(-1 if signs == POSITIVE else 1, End(context.simplify(-parts[0] / parts[1]), closed))]


def _curved(condition: Term, line: Line) -> list[tuple[int, End]] | None:
    """The ends of an inequality that holds on one side of a root, or between two."""
    if not is_inequality(condition):
        return None
    try:
        found = chart(condition.term, line)
    except NoClosedForm:
        return None
    way, roots, x = found.way, [], line.x
    for root in found.crossings:
        if line.facts.knows(x < root):
            way = -way
        elif not line.facts.knows(x > root):
            roots.append(root)
    others = [each for each in (*found.zeros, *found.poles) if each not in found.crossings]
    if not way or any(each in found.poles for each in roots) or others:
        return None
    ends = [End(root, condition.signs == NONNEGATIVE) for root in roots]
    if len(roots) == 2 and way < 0:
        for first, second in (ends, ends[::-1]):
            if line.context.knows(first.value <= second.value):
                return [(-1, first), (1, second)]
    return [(-way, ends[0])] if len(roots) == 1 else [] if not roots and way > 0 else None
