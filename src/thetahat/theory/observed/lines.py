"""The global maximiser of a function of one variable, or its only root, over the whole of its range."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeAlias

from flint import arb, fmpq

from thetahat.algebra.enclosures import precision
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.optimisation.optimum import Goal, not_attained, unbounded
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import NEGATIVE, POSITIVE, Num, Term
from thetahat.theory.observed.objectives import MOST_ROWS_AS_TERMS, Objective, require_analytic
from thetahat.theory.observed.roots import Crowded, Root, climbed, exact, roots_between, simple_fraction
from thetahat.theory.observed.spaces import Space, Span
from thetahat.theory.observed.tails import Tail, tail

ALL_ROOTS = theorem(
    "best_of_all_stationary_points",
    "every root of the derivative is enclosed, and this is the best of these and the ends",
    """A smooth function of one variable is greatest at a root of its derivative or towards an end. Near each
    end the derivative keeps one sign, by a sign certificate or by the leading term of a Taylor or Stirling
    series with a bounded remainder. In between, bisection with balls finds every root. If a reflection leaves
    the function and its range unchanged, the image of a maximiser is a maximiser. Another variable may first
    be put at its best value, or set aside if that does not move the maximiser.""",
)
BESIDE_A_ROOT = theorem(
    "best_integer_beside_stationary_point",
    "every root of the derivative is enclosed, and this is the best of the integers beside them and the ends",
    """A smooth function is strictly monotone between the roots of its derivative, so over the integers it is
    greatest beside a root or towards an end.""",
)
ONLY_ROOT = theorem(
    "only_root_of_moment_equation",
    "the moment equation has just one root in the parameter space",
    """A strictly monotone function has at most one root, and the mean in an exponential family whose
    statistic is the draw is strictly monotone. Otherwise the function keeps one sign near each end, and
    bisection with balls finds every root in between.""",
)


@dataclass(frozen=True)
class Found:
    """`points` are all the maximisers. Unless `stationary`, the derivative need not vanish there."""

    points: tuple[Sequence[Term], ...]
    rule: Rule
    reason: str = ""
    stationary: bool = True


@dataclass(frozen=True)
class _Limit:
    """An end towards which the objective improves, and where its formula has no value."""

    end: fmpq | None
    tail: Tail


_Rival: TypeAlias = Root | fmpq | _Limit


def along_line(objective: Objective, span: Span, goal: Goal, *, one_peak: bool = False) -> Found:
    """The objective is analytic inside the span. With `one_peak`, a local maximum is the global one."""
    for way in (-1, 1) if one_peak else ():
        end = span.end(way)
        if end is not None and objective(end).is_finite() and way * objective.slopes[0](end) > 0:
            return _at_end(end, span, goal)
    roots, ends = _landmarks(objective, span, goal, _low_ground(objective, span))
    return _the_best(objective, roots, ends, span, goal)


def around_hole(objective: Objective, span: Span, hole: fmpq, goal: Goal) -> Found:
    """The span lacks one point, and the objective is analytic on each side of it."""
    roots, ends = list[Root | fmpq](), list[fmpq | _Limit]()
    for way in (-1, 1):
        side = span.cut(way, hole, closed=False)
        require_analytic(objective, side.inside(objective.variables[0]))
        own = _landmarks(objective, side, goal, lambda _: False)
        roots, ends = roots + own[0], ends + own[1]
    return _the_best(objective, roots, ends, span, goal)


def _the_best(
    objective: Objective, roots: list[Root | fmpq], ends: list[fmpq | _Limit], span: Span, goal: Goal
) -> Found:
    rivals = _best([*roots, *ends], objective, goal)
    best = rivals[0]
    if len(rivals) == 1 and best in ends:
        assert not isinstance(best, Root)
        return _at_end(best, span, goal)
    peaks = [each for each in rivals if isinstance(each, Root)]
    if len(rivals) > 1 and not (len(rivals) == len(peaks) == 2 and _are_mirrored(objective, span, peaks)):
        raise Stuck(f"{goal.name} has several peaks whose heights are too close to tell apart")
    return Found(
        tuple(each.terms() if isinstance(each, Root) else [Num(each)] for each in rivals),
        ALL_ROOTS,
    )


def over_integers(objective: Objective, span: Span, goal: Goal) -> Found:
    """The objective is analytic in a real variable, up to and at the span's ends, which are integers."""
    if span.low is not None and span.high is not None and span.low >= span.high:
        raise Stuck("there is no range of integers to search")
    roots, ends = _landmarks(objective, span, goal, lambda _: False)
    near = set(span.closed)
    for root in roots:
        ball = root.refined()[0] if isinstance(root, Root) else arb(root)
        if not ball.rad() < 1:
            raise Stuck(f"the {goal.best} is too far out to single out an integer")
        first, last = exact(ball.lower()).floor(), exact(ball.upper()).ceil()
        near.update(k for k in map(fmpq, range(first, last + 1)) if k in span.closed or span.surrounds(k))
    limits = [end for end in ends if isinstance(end, _Limit) and end.end is None]
    rivals = _best([*sorted(near), *limits], objective, goal)
    if len(rivals) == 1 and limits == rivals:
        raise not_attained(goal)
    points = [Num(each) for each in rivals if isinstance(each, fmpq)]
    if len(points) < len(rivals) or not all(_are_level(objective, a, b) for a, b in pairwise(points)):
        raise Stuck(f"two values of {goal.name} are too close to tell apart")
    return Found(tuple([each] for each in points), BESIDE_A_ROOT, stationary=False)


def _are_level(objective: Objective, a: Term, b: Term) -> bool:
    (x,) = objective.variables
    return objective.map(lambda body: body.subs({x: a}) - body.subs({x: b})).is_zero()


def _low_ground(objective: Objective, span: Span) -> Callable[[arb], bool]:
    """A test for cells that are lower than some point of the span. It pays only with many rows."""
    many = not all(table.has_at_most(MOST_ROWS_AS_TERMS) for table in objective.tables)
    guess = climbed(objective, Space(objective.variables, (span,))) if many else None
    if guess is None or not span.surrounds(guess[0]):
        return lambda _: False
    reached = objective(*guess)
    return lambda ball: bool(objective(ball) < reached)


def _landmarks(
    objective: Objective, span: Span, goal: Goal, skips: Callable[[arb], bool]
) -> tuple[list[Root | fmpq], list[fmpq | _Limit]]:
    """Every stationary point that is not skipped, and each end towards which the objective improves."""
    slope, ends, cuts = objective.slopes[0], list[fmpq | _Limit](), []
    for way in (-1, 1):
        outer, end = tail(slope, span, way), span.end(way)
        cuts.append(outer.cut)
        if outer.sign == way:
            if outer.area is not None and outer.area == arb.pos_inf():
                raise unbounded(goal)
            ends.append(end if end is not None and objective(end).is_finite() else _Limit(end, outer))
    return _all_roots(slope, cuts[0], cuts[1], skips), ends


def _all_roots(function: Objective, low: fmpq, high: fmpq, skips: Callable[[arb], bool]) -> list[Root | fmpq]:
    """A multiple root is found too, if it is a simple fraction."""
    try:
        return list(roots_between(function, low, high, skips)) if low < high else []
    except Crowded as error:
        point = simple_fraction(error.near, 200)
        if not (low < point < high and function.vanishes_at([point])):
            raise
    below, above = tail(function, Span(low, point), 1), tail(function, Span(point, high), -1)
    return [
        *_all_roots(function, low, below.cut, skips),
        point,
        *_all_roots(function, above.cut, high, skips),
    ]


def _best(rivals: list[_Rival], objective: Objective, goal: Goal) -> list[_Rival]:
    """Those that are not shown to be lower than another."""

    def height(rival: _Rival) -> arb:
        if not isinstance(rival, _Limit):
            return objective(*rival.refined()) if isinstance(rival, Root) else objective(rival)
        if rival.tail.far is None or rival.tail.area is None:
            raise Stuck(f"{goal.name} improves towards an end, and no rule compares its limit with its peaks")
        return objective(rival.tail.far) + arb(0).union(rival.tail.area)

    for bits in (80, 400):
        if len(rivals) > 1:
            with precision(bits):
                heights = list(map(height, rivals))
            pairs = zip(rivals, heights, strict=True)
            rivals = [each for each, own in pairs if not any(own < other for other in heights)]
    return rivals


def _at_end(best: fmpq | _Limit, span: Span, goal: Goal) -> Found:
    end = best.end if isinstance(best, _Limit) else best
    if end is None or not (goal.closure or end in span.closed):
        raise not_attained(goal)
    if isinstance(best, _Limit) and not (goal.closure and (goal.bounded or best.tail.area is not None)):
        raise Stuck(f"{goal.name} improves towards an end of the range, where no rule evaluates it")
    return Found(([Num(end)],), ALL_ROOTS, f"the {goal.best} is at an end of the range", stationary=False)


def _are_mirrored(objective: Objective, span: Span, pair: list[Root]) -> bool:
    """Whether a reflection keeps the objective and moves each of the last two rivals, so both are best."""
    (x,), tables = objective.variables, objective.tables
    if span.low is not None and span.high is not None:
        twice = span.low + span.high
    elif span == Span():
        twice = sum(tables[0].ends[0]) if tables else fmpq(0)
    else:
        return False
    if not all(abs(2 * each.box[0] - twice) > 0 for each in pair):
        return False
    facts = Facts().plus(*span.inside(x))
    for body, table in objective.pieces:
        changes = [{x: Num(twice) - x}]
        if table is not None and len(table.names) == 1:
            values, cell = table.ordered, table.names[0]
            if len({a + b for a, b in zip(values, reversed(values), strict=True)}) == 1:
                changes.append({**changes[0], cell: Num(sum(table.ends[0])) - cell})
        if not any(facts.is_zero(body.subs(change) - body) for change in changes):
            return False
    return True


def only_root(function: Objective, span: Span, *, monotone: bool) -> Term:
    """The root inside the span, if it is shown to be the only one there."""
    where, slope = span.inside(function.variables[0]), function.slopes[0]
    if monotone or any(slope.has_sign(signs, where, thorough=True) for signs in (POSITIVE, NEGATIVE)):
        roots = roots_between(function, *_bracket(function, span))
    else:
        roots = roots_between(function, tail(function, span, -1).cut, tail(function, span, 1).cut)
    if len(roots) > 1:
        raise Missing("the moment equations have several solutions in the parameter space")
    if not roots:
        raise Stuck("the moment equations have no solution inside the parameter space")
    return roots[0].terms()[0]


def _bracket(function: Objective, span: Span) -> tuple[fmpq, fmpq]:
    """Two points close together at which a monotone function has opposite signs."""

    def point(t: fmpq) -> fmpq:
        size = exact(arb(t).exp())
        if span.low is None:
            return size - 1 / size if span.high is None else span.high - 1 / size
        return span.low + (size if span.high is None else (span.high - span.low) * size / (1 + size))

    for step in range(60):
        for way in (1, -1):
            low, high = sorted((fmpq(1, 7) + way * step, fmpq(1, 7) + way * (step + 1)))
            if function(point(low)) * function(point(high)) < 0:
                for _ in range(10):
                    middle = (low + high) / 2
                    if function(point(low)) * function(point(middle)) < 0:
                        high = middle
                    elif function(point(high)) * function(point(middle)) < 0:
                        low = middle
                return point(low), point(high)
    raise Stuck("no solution of the moment equations was found inside the parameter space")
