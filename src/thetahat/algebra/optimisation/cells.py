"""The maximum of a function that turns or breaks several times: cut its range up, and compare the summits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from thetahat.algebra.budget import spend
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import absolute, ceiling, floor, maximum, minimum
from thetahat.algebra.logic import all_of, eq, negate
from thetahat.algebra.optimisation.intervals import Interval, two_points
from thetahat.algebra.optimisation.optimum import Goal, Optimum, Tie, not_attained, unbounded
from thetahat.algebra.optimisation.peaks import Problem, limit_along
from thetahat.algebra.questions import continuity, holds, is_continuous_at, sign_in_case
from thetahat.algebra.rules import theorem
from thetahat.algebra.solving import Line, chart
from thetahat.algebra.terms import (
    INFINITY,
    TRUE,
    ZERO,
    App,
    Sign,
    Term,
    fresh,
    is_call,
    is_infinite,
    small_integer,
)

COMPARISON = theorem(
    "maximum_by_comparison",
    "it is monotone between its critical points and ends, and comparing the values there gives the best",
    """If a range is cut at finitely many points into intervals on which f is monotone, the supremum of f is
    the greatest of its values at those points and its limits at the ends of those intervals.""",
)
MOST_LISTED = 100
Piece = tuple[Problem, Sequence[Term]]  # the problem on the part of its interval where the conditions hold


@dataclass(frozen=True)
class _Cell:
    """An open interval on which the function is smooth, and rises (1), falls (-1) or is constant (0)."""

    line: Line
    function: Term
    way: int


@dataclass(frozen=True)
class _Summit:
    """The function has `value` at each of `points`. With no point, it only approaches it."""

    value: Term
    points: tuple[Term, ...]
    flat: bool = False
    limit: bool = False


def by_cells(pieces: Sequence[Piece], context: Context) -> Optimum:
    """The pieces share a goal and do not overlap. Their conditions are read in order."""
    survey = _Survey(pieces[0][0].x.integer, pieces[0][0].goal, context)
    for problem, conditions in pieces:
        survey.add(problem, conditions)
    return _best(list(survey.summits()), survey.goal, context)


class _Survey:
    def __init__(self, whole: bool, goal: Goal, context: Context) -> None:
        self.whole, self.goal, self.context = whole, goal, context
        self.cells: list[_Cell] = []
        self.values: dict[Term, Term] = {}
        self.smooth: set[Term] = set()  # points with the same smooth formula on both sides

    def add(self, problem: Problem, conditions: Sequence[Term]) -> None:
        interval, context = problem.interval, self.context
        if self.whole and (count := few_integers(interval, context)) is not None:
            for at in ({problem.x: interval.low + step} for step in range(count)):
                if all(holds(each.subs(at), context) for each in conditions):
                    self.values[context.simplify(at[problem.x])] = context.simplify(problem.function.subs(at))
            return
        if self.whole:
            # The formula is followed between the integers too, and lemmas need not hold there.
            real = {problem.x: fresh(problem.x.name.split("#")[0])}
            conditions = [each.subs(real) for each in conditions]
            problem = Problem(problem.function.subs(real), real[problem.x], interval, problem.goal)
        low, high = (self._resolved(end) for end in (interval.low, interval.high))
        for end in dict.fromkeys([low, high]):
            if not is_infinite(end) and holds(all_of(*interval.conditions(end)), context):
                self._visit(end, problem, conditions, is_end=True)
        if holds(low < high, context):
            self._explore(problem, conditions, low, high, ())

    def _resolved(self, end: Term) -> Term:
        if not (is_call(end, maximum) or is_call(end, minimum)):
            return end
        found, *others = end.children
        for other in others:
            found = other if holds(other > found, self.context) == is_call(end, maximum) else found
        return found

    def _visit(
        self,
        point: Term,
        problem: Problem,
        conditions: Sequence[Term],
        *,
        is_end: bool = False,
        smooth: bool = False,
    ) -> None:
        at = {problem.x: point}
        if self.whole and not holds(eq(floor(point), point), self.context):
            return
        if not all(holds(each.subs(at), self.context) for each in conditions):
            return
        if (
            self.goal.closure
            and not smooth
            and not is_continuous_at(problem.function, at, self.context.facts)
        ):
            # A likelihood's formula may have only a limit there, which the cell next to it supplies.
            lone = (
                conditions
                or not is_end
                or not holds(problem.interval.low < problem.interval.high, self.context)
            )
            if self.whole or lone:
                raise Stuck(f"no rule gives {self.goal.name} at {{}}", point)
            return
        self.smooth.update([self.context.simplify(point)] * smooth)
        self.values[self.context.simplify(point)] = self.context.simplify(problem.function.subs(at))

    def _explore(
        self, problem: Problem, conditions: Sequence[Term], low: Term, high: Term, signs: tuple[Term, ...]
    ) -> None:
        spend(500)
        x = problem.x
        line = Line(x, self.context, (x > low, x < high, *problem.lemmas, *signs), low, high)
        question = None
        for condition in conditions:
            if line.facts.knows(negate(condition)):
                return
            if not line.facts.knows(condition):
                question = first_break(condition, line)
                if question is None:
                    raise Stuck("no rule finds where {}", condition)
                break
        function = problem.function
        if question is None:
            function = line.facts.prepared(function)
            question = first_break(function, line)
        if question is not None:
            if any(isinstance(each, Sign) and each.term in (question, -question) for each in signs):
                raise Stuck("cannot tell the sign of {}", question)
            for start, stop, way in self._cut(question, line, problem, conditions):
                known = eq(question, 0) if not way else way * question > 0
                self._explore(problem, conditions, start, stop, (*signs, known))
            return
        if not line.facts.knows(all_of(continuity(function, x), smoothness(function, x))):
            raise Stuck("{} may not be smooth", function)
        slope = line.facts.simplify(diff(function, x))
        for start, stop, way in self._cut(slope, line, problem, conditions, smooth=not signs):
            part = Line(x, self.context, (*line.conditions, x > start, x < stop), start, stop)
            self.cells.append(_Cell(part, function, way))

    def _cut(
        self, term: Term, line: Line, problem: Problem, conditions: Sequence[Term], *, smooth: bool = False
    ) -> list[tuple[Term, Term, int]]:
        """The parts of the line between the term's zeros, each with the term's sign. It visits the zeros."""
        found, context = chart(term, line, exact=True), self.context
        cuts: list[Term] = []
        # Each root is at or above the cuts before its place, and below the rest.
        anchors: dict[Term, Term] = {}
        for root in dict.fromkeys((*found.crossings, *found.zeros, *found.poles)):
            if not holds(root > line.low, context):
                anchors[root] = line.low
            elif not holds(root < line.high, context):
                anchors[root] = line.high
            else:
                place, order = 0, 1
                while place < len(cuts) and (order := sign_in_case(root - cuts[place], context)) > 0:
                    place += 1
                if order:
                    cuts.insert(place, root)
                anchors[root] = cuts[place]
        for point in cuts:
            self._visit(point, problem, conditions, smooth=smooth)
        ends = [line.low, *cuts, line.high]
        places = [ends.index(anchors[root]) for root in found.crossings]
        return [
            (start, stop, found.way * (-1) ** sum(place > number for place in places))
            for number, (start, stop) in enumerate(pairwise(ends))
        ]

    def summits(self) -> Iterator[_Summit]:
        beaten = set()
        for cell in self.cells:
            ends = (cell.line.low, cell.line.high)
            bottom, top = ends if cell.way >= 0 else ends[::-1]
            if self.whole:
                yield from self._whole_summit(cell, top)
            elif not cell.way:
                points = two_points(*ends)
                yield _Summit(cell.function.subs({cell.line.x: points[0]}), points, flat=True)
            else:
                if self._runs_into(cell, bottom):
                    beaten.add(self.context.simplify(bottom))
                if not self._runs_into(cell, top):
                    yield self._limit(cell, top)
        yield from (_Summit(value, (point,)) for point, value in self.values.items() if point not in beaten)

    def _runs_into(self, cell: _Cell, end: Term) -> bool:
        """Whether the function is continuous from the cell into an allowed point at its end."""
        facts, at = self.context.facts, {cell.line.x: end}
        value = None if is_infinite(end) else self.values.get(facts.simplify(end))
        if value is not None and facts.simplify(end) in self.smooth:
            return True
        return (
            value is not None
            and is_continuous_at(cell.function, at, facts)
            and facts.is_zero(cell.function.subs(at) - value)
        )

    def _limit(self, cell: _Cell, top: Term) -> _Summit:
        value = limit_along(cell.function, cell.line, top, cell.way)
        if value is INFINITY:
            raise unbounded(self.goal)
        if is_infinite(value):
            raise Stuck("a rising function seems to fall without bound, so this case may be empty")
        if self.goal.closure and not is_infinite(top):
            if self.context.simplify(top) in self.values:
                raise Stuck(f"{self.goal.name} jumps at {{}}", top)
            return _Summit(value, (top,), limit=True)
        return _Summit(value, ())

    def _whole_summit(self, cell: _Cell, top: Term) -> Iterator[_Summit]:
        low, high, context = cell.line.low, cell.line.high, self.context
        if cell.way and is_infinite(top):
            yield self._limit(cell, top)
            return
        upward = cell.way > 0 or (not cell.way and is_infinite(low))
        start = high if upward else low
        first = ZERO if is_infinite(start) else ceiling(start) - 1 if upward else floor(start) + 1
        points = [first] if cell.way else [first, first + (-1 if upward else 1)]
        inside = tuple(context.simplify(p) for p in points if holds(all_of(p > low, p < high), context))
        if inside:
            yield _Summit(cell.function.subs({cell.line.x: inside[0]}), inside, flat=len(inside) > 1)


def few_integers(interval: Interval, context: Context) -> int | None:
    if not (interval.lows and interval.highs):
        return None
    return small_integer(context.simplify(interval.high - interval.low + 1), MOST_LISTED)


def first_break(term: Term, line: Line) -> Term | None:
    """The innermost quantity whose sign the term turns on, and that the line's facts leave open."""
    for part in reversed(list(term.walk())):
        if part.has(line.x) and part.leaves <= term.leaves:
            if isinstance(part, Sign):
                if not (line.facts.knows(part) or line.facts.knows(negate(part))):
                    return _inner(part.term, line)
            elif isinstance(part, App) and part.function in (absolute, maximum, minimum):
                first, *others = part.arguments
                asked = first - others[0] if others else first
                if not (line.facts.knows(asked >= 0) or line.facts.knows(asked <= 0)):
                    return _inner(asked, line)
    return None


def _inner(term: Term, line: Line) -> Term:
    deeper = first_break(term, line)
    return term if deeper is None else deeper


def _best(summits: list[_Summit], goal: Goal, context: Context) -> Optimum:
    if not summits:
        raise Missing(f"{goal.name} exists at no allowed value of the variable")
    best = summits[:1]
    for summit in summits[1:]:
        order = sign_in_case(context.simplify(summit.value - best[0].value), context)
        best = [summit] if order > 0 else best if order else [*best, summit]
    points = tuple(dict.fromkeys(context.simplify(point) for summit in best for point in summit.points))
    if not points:
        raise not_attained(goal)
    found = Optimum(
        points[0], COMPARISON, on_edge=True, singular=TRUE if any(s.limit for s in best) else None
    )
    if len(points) == 1:
        return found
    return replace(found, tie=Tie(TRUE, points, complete=not any(summit.flat for summit in best)))
