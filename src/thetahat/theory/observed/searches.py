"""The global maximiser, or the only root, with the whole range accounted for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flint import arb, fmpq

from thetahat.algebra.enclosures import precision
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.optimisation.optimum import Goal, not_attained
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import NEGATIVE, NONPOSITIVE, POSITIVE, Num, Sym, Term, as_term
from thetahat.theory.observed.concavity import concave_charts
from thetahat.theory.observed.objectives import Objective, Span, require_analytic
from thetahat.theory.observed.roots import Root, climbed, exact, roots_between, verified

EXPONENTIAL_FAMILY = theorem(
    "stationary_point_of_exponential_family",
    "in a full exponential family the log-likelihood is concave in the natural parameters, "
    "so the root of the score is the global maximum",
    """If the natural parameters are a one-to-one function of the parameters with a regular Jacobian, a simple root
    of the score inside the space is the only maximiser. Newton's method on balls shows that the root exists.""",
)
CONCAVE = theorem(
    "stationary_point_of_concave_function",
    "by concavity, the stationary point is the global optimum",
    """If a smooth function is concave on a convex set, in coordinates that are smooth both ways, a stationary
    point with a regular Hessian is its only maximiser. Newton's method on balls shows that the point exists.""",
)
ALL_ROOTS = theorem(
    "best_of_all_stationary_points",
    "every root of the derivative is enclosed, and this is the best of these and the ends",
    """A smooth function of one variable that improves away from each end at which it cannot be evaluated is
    greatest at a root of its derivative or at another end. Bisection with balls finds every root. If a reflection
    leaves the function and its range unchanged, the image of a maximiser is a maximiser.""",
)
LAST_RISE = theorem(
    "last_rise_of_concave_sequence",
    "the successive differences decrease, so the optimum is where they change sign",
    """If f(k + 1) - f(k) never increases, and is positive at m - 1 and negative at m, then m is the only maximiser
    over the integers. If it is 0 anywhere, there is a tie.""",
)
ONLY_ROOT = theorem(
    "only_root_of_moment_equation",
    "the moment equation has just one root in the parameter space",
    """A strictly monotone function has at most one root, and the mean in an exponential family whose statistic is the
    draw is strictly monotone. Otherwise the function keeps one sign near each end, and bisection with balls finds
    every root in between.""",
)


@dataclass(frozen=True)
class Found:
    """`points` are all the maximisers. Unless `stationary`, the derivative need not vanish there."""

    points: tuple[Sequence[Term], ...]
    rule: Rule
    reason: str = ""
    stationary: bool = True


def _names(variables: Sequence[Sym]) -> list[str]:
    return [f"the estimate of {x.name.split('#')[0]}" for x in variables]


def maximiser(objective: Objective, spans: Sequence[Span], goal: Goal, *, exponential: bool) -> Found:
    """The objective is analytic inside the spans. `exponential` says that it is a full family's log-likelihood."""
    chart = None if exponential else next(concave_charts(objective, spans), None)
    if exponential or chart:
        guess = climbed(objective, spans)
        root = verified(objective.slopes, guess, spans) if guess else None
        if root:
            point = root.terms(_names(objective.variables))
            if exponential:
                return Found((point,), EXPONENTIAL_FAMILY)
            shape = "convex" if goal.best == "minimum" else "concave"
            what = "the log-likelihood" if goal.closure else goal.name
            return Found(
                (point,),
                CONCAVE,
                f"{what} is {shape} in {chart}, so its stationary point is the global {goal.best}",
            )
    if len(spans) > 1:
        raise Stuck(
            "there is no closed form, and no stationary point was found"
            if exponential or chart
            else f"there is no closed form, and no rule shows that a local {goal.best} is the global one"
        )
    return _along_line(objective, spans[0], goal, one_peak=bool(exponential or chart))


def _cuts(function: Objective, span: Span, way: int) -> Iterator[fmpq]:
    """Points ever nearer to the upper end if `way` is 1, or to the lower."""
    end, other = (span.high, span.low) if way > 0 else (span.low, span.high)
    if end is not None:
        width = fmpq(1) if other is None else abs(end - other)
        yield from (end - way * width / 2**bits for bits in (7, 40))
        return
    values = [value for table in function.tables for ends in table.ends for value in ends] or [
        fmpq(0),
        fmpq(8),
    ]
    values += [other] * (other is not None)
    reach = max(values) - min(values) or fmpq(1)
    yield max(values) + reach / 7 if way > 0 else min(values) - reach / 7
    yield way * (1 + max(map(abs, values))) * 2**12


def _tail(function: Objective, span: Span, way: int) -> tuple[fmpq, int]:
    """A point beyond which the function keeps one sign, and that sign. It is the end if all is smooth there."""
    (x,), end = function.variables, span.high if way > 0 else span.low
    if end is not None and abs(function(end)) > 0 and function.slopes[0](end).is_finite():
        return end, 1 if function(end) > 0 else -1
    for thorough in (False, True):
        for cut in _cuts(function, span, way):
            value, where = function(cut), [*span.inside(x), way * (x - Num(cut)) >= 0]
            if abs(value) > 0 and function.has_sign(
                POSITIVE if value > 0 else NEGATIVE, where, thorough=thorough
            ):
                return cut, 1 if value > 0 else -1
    raise Stuck(
        f"there is no closed form, and no rule bounds the search from {'above' if way > 0 else 'below'}"
    )


def _along_line(objective: Objective, span: Span, goal: Goal, *, one_peak: bool) -> Found:
    slope, names = objective.slopes[0], _names(objective.variables)
    for way, end in ((-1, span.low), (1, span.high)) if one_peak else ():
        if end is not None and objective(end).is_finite() and way * slope(end) > 0:
            return _at_end(end, span, goal)
    ends, cuts = [], []
    for way, end in ((-1, span.low), (1, span.high)):
        cut, sign = _tail(slope, span, way)
        cuts.append(cut)
        if sign == way:
            if end is None:
                return _towards_infinity(slope, span, way, goal)
            if cut != end or not objective(end).is_finite():
                raise Stuck(f"{goal.name} improves towards an end of the range, where no rule evaluates it")
            ends.append(end)
    roots = roots_between(slope, *cuts)
    rivals: list[Root | fmpq] = [*roots, *ends]
    for bits in (80, 300):
        with precision(bits):
            heights = [
                objective(*each.refined()) if isinstance(each, Root) else objective(each) for each in rivals
            ]
        rivals = [
            each for each, own in zip(rivals, heights, strict=True) if not any(own < h for h in heights)
        ]
        if len(rivals) == 1:
            best = rivals[0]
            return (
                Found((best.terms(names),), ALL_ROOTS)
                if isinstance(best, Root)
                else _at_end(best, span, goal)
            )
        if len(rivals) == 2 and not set(ends) & set(rivals) and _are_mirrored(objective, span, rivals):  # type: ignore[arg-type]
            return Found(tuple(each.terms(names) for each in rivals), ALL_ROOTS)  # type: ignore[union-attr]
    raise Stuck(f"{goal.name} has several peaks whose heights are too close to tell apart")


def _at_end(end: fmpq, span: Span, goal: Goal) -> Found:
    if not (goal.closure or end in span.closed):
        raise not_attained(goal)
    return Found(([Num(end)],), ALL_ROOTS, f"the {goal.best} is at an end of the range", stationary=False)


def _towards_infinity(slope: Objective, span: Span, way: int, goal: Goal) -> Found:
    if slope.has_sign(POSITIVE if way > 0 else NEGATIVE, span.inside(slope.variables[0])):
        raise not_attained(goal)
    raise Stuck(f"{goal.name} improves towards infinity, and no rule compares its limit with its peaks")


def _are_mirrored(objective: Objective, span: Span, pair: list[Root]) -> bool:
    """Whether a reflection keeps the objective and moves each of the last two rivals, so that both are best."""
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


def whole_maximiser(objective: Objective, span: Span, goal: Goal) -> Found:
    """Over the integers of a span with a least one."""
    (x,) = objective.variables
    if span.low is None:
        raise Stuck("no search covers all the integers")
    low = int(span.low.floor()) + (span.low.q != 1 or span.low not in span.closed)
    top = (
        None
        if span.high is None
        else int(span.high.ceil()) - (span.high.q != 1 or span.high not in span.closed)
    )
    if top is not None and top <= low:
        raise Stuck("{} has no range to search", x)
    y = Sym("#real")
    where = [y >= low] + ([] if top is None else [y <= top - 1])
    real = objective.map(lambda body: body.subs({x: y}), [y])
    require_analytic(real, [y >= low])
    rises = real.map(lambda body: body.subs({y: y + 1}) - body)
    if not rises.slopes[0].has_sign(NONPOSITIVE, where):
        raise Stuck("there is no closed form, and no rule shows that there is just one peak")

    def rises_at(k: int) -> bool:
        if k == top:
            return False
        with precision(200):
            rise = rises(fmpq(k))
        if rise > 0 or rise < 0:
            return bool(rise > 0)
        if rises.vanishes_at([fmpq(k)]):
            return False
        raise Stuck(f"two values of {goal.name} are too close to tell apart")

    below, above = low - 1, low
    while rises_at(above):
        below, above = above, 2 * above - low + 1 if top is None else min(top, 2 * above - low + 1)
        if above - low > 2**60:
            raise Stuck(f"{goal.name} still improves at {above}")
    while above - below > 1:
        middle = (below + above) // 2
        below, above = (middle, above) if rises_at(middle) else (below, middle)
    points = [above]
    with precision(200):
        while points[-1] != top and not rises(fmpq(points[-1])) < 0:
            if len(points) > 1:
                raise Stuck(f"{goal.name} may be flat")
            points.append(above + 1)
    return Found(tuple([as_term(each)] for each in points), LAST_RISE, stationary=False)


def only_root(function: Objective, span: Span, *, monotone: bool) -> Term:
    """The root inside the span, if it is shown to be the only one there."""
    where, slope = span.inside(function.variables[0]), function.slopes[0]
    if monotone or any(slope.has_sign(signs, where) for signs in (POSITIVE, NEGATIVE)):
        roots = roots_between(function, *_bracket(function, span))
    else:
        (low, _), (high, _) = (_tail(function, span, way) for way in (-1, 1))
        roots = roots_between(function, low, high)
    if len(roots) > 1:
        raise Missing("the moment equations have several solutions in the parameter space")
    if not roots:
        raise Stuck("the moment equations have no solution inside the parameter space")
    return roots[0].terms(_names(function.variables))[0]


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
