"""The global maximiser of a sum over the data, by the first theorem that singles it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from thetahat.algebra.context import sufficient
from thetahat.algebra.enclosures import evaluate, precision
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Singular, Stuck
from thetahat.algebra.logic import all_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import POSITIVE, Sym, Term, add, mul, power, powers_of, summands
from thetahat.theory.observed.concavity import concave_chart
from thetahat.theory.observed.lines import Found, along_line, around_hole, over_integers
from thetahat.theory.observed.objectives import Objective, require_analytic
from thetahat.theory.observed.roots import Root, climbed, verified
from thetahat.theory.observed.spaces import Space

EXPONENTIAL_FAMILY = theorem(
    "stationary_point_of_exponential_family",
    "in a full exponential family the log-likelihood is concave in the natural parameters, "
    "so the root of the score is the global maximum",
    """If the natural parameters are a one-to-one function of the parameters with a regular Jacobian, a simple
    root of the score inside the space is the only maximiser. Newton's method on balls finds it.""",
)
CONCAVE = theorem(
    "stationary_point_of_concave_function",
    "by concavity, the stationary point is the global optimum",
    """If a smooth function is concave on a convex set, in coordinates that are smooth both ways, or along
    every geodesic of the hyperbolic half-plane, a stationary point with a regular Hessian is its only
    maximiser. Newton's method on balls shows that the point exists.""",
)


def maximiser(objective: Objective, space: Space, goal: Goal, *, exponential: bool = False) -> Found:
    """`exponential` says that the objective is a full family's log-likelihood."""
    if any(x.integer for x in space.variables):
        return _with_integer(objective, space, goal)
    if space.hole is not None:
        return around_hole(objective, space.spans[0], space.hole, goal)
    require_analytic(objective, space.inside)
    exponential = exponential and not space.walls
    chart = None if exponential else concave_chart(objective, space)
    root = _stationary(objective, space) if exponential or chart else None
    if root and exponential:
        return Found((root.terms(),), EXPONENTIAL_FAMILY)
    if root:
        shape = "convex" if goal.best == "minimum" else "concave"
        what = "the log-likelihood" if goal.closure else goal.name
        reason = f"{what} is {shape} {chart}, so its stationary point is the global {goal.best}"
        return Found((root.terms(),), CONCAVE, reason)
    if len(space.spans) == 1:
        return along_line(objective, space.spans[0], goal, one_peak=bool(exponential or chart))
    found = _by_profile(objective, space, space.inside, partial(maximiser, goal=goal))
    found = found or _by_separation(objective, space, goal)
    if found is None:
        raise Stuck(
            f"there is no closed form, and no stationary point was found: {goal.name} may have no {goal.best}"
            if exponential or chart
            else f"there is no closed form, and no rule shows that a local {goal.best} is the global one"
        )
    return found


def _stationary(objective: Objective, space: Space) -> Root | None:
    guess = climbed(objective, space)
    if guess is None:
        return None
    root = verified(objective.slopes, guess, space.spans)
    if root is None:
        with precision(240):
            root = verified(objective.slopes, guess, space.spans)
    point = dict(zip(space.variables, root.box, strict=True)) if root else {}
    return root if root and all(evaluate(wall, point) > 0 for wall in space.walls) else None


def _with_integer(objective: Objective, space: Space, goal: Goal) -> Found:
    """The integer is searched as a real number, from its least value to its greatest."""
    (x, *others) = [each for each in space.variables if each.integer]
    found = None
    if not others:
        real, place = Sym(f"{x.name}#real"), space.variables.index(x)
        relaxed = replace(
            space,
            variables=tuple(real if each is x else each for each in space.variables),
            spans=(*space.spans[:place], space.spans[place].whole(), *space.spans[place + 1 :]),
        )
        found = _with_relaxed(objective.at({x: real}, relaxed.variables), relaxed, goal, real)
    if found is None:
        raise Stuck("there is no closed form, and no search covers an integer with these other unknowns")
    return found


def _with_relaxed(objective: Objective, space: Space, goal: Goal, whole: Sym) -> Found | None:
    pairs = zip(space.variables, space.spans, strict=True)
    where = [each for x, span in pairs for each in (span.holding(x) if x is whole else span.inside(x))]
    require_analytic(objective, where)
    if len(space.spans) == 1:
        return over_integers(objective, space.spans[0], goal)
    return _by_profile(objective, space, where, partial(_with_relaxed, goal=goal, whole=whole), whole)


def _by_profile(
    objective: Objective,
    space: Space,
    where: Sequence[Term],
    search: Callable[[Objective, Space], Found | None],
    whole: Sym | None = None,
) -> Found | None:
    """If one variable's best value has a closed form in the others, the search is over those alone."""
    for place, y in enumerate(() if space.walls else space.variables):
        span, outer = space.spans[place], Facts().plus(*(each for each in where if not each.has(y)))
        best = None if y is whole else _peak(objective.slopes[place], y, Facts().plus(*where))
        if best is None or not outer.knows(all_of(*span.inside(best))):
            continue
        rest = space.without(place)
        found = search(objective.at({y: best}, rest.variables).expanded(outer), rest)
        if found is None:
            return None
        try:
            values = [best.subs(dict(zip(rest.variables, each, strict=True))) for each in found.points]
        except Singular:
            return None
        if not all(Facts().knows(all_of(*span.inside(value))) for value in values):
            return None
        pairs = zip(found.points, values, strict=True)
        return replace(
            found,
            points=tuple([*point[:place], value, *point[place:]] for point, value in pairs),
            reason=f"with {y.name.split('#')[0]} profiled out, {found.reason or found.rule.reason}",
        )
    return None


def _by_separation(objective: Objective, space: Space, goal: Goal) -> Found | None:
    """In A(y) + B(y) S with B positive, the best S is the same for every y, as in least squares."""
    facts = Facts().plus(*space.inside)
    for place, y in enumerate(() if space.walls else space.variables):
        rest = space.without(place)
        pieces = [(summands(body), table) for body, table in objective.expanded(facts).pieces]
        factors = {
            mul(*(power(*pair) for pair in powers_of(each)[1] if power(*pair).has(y)))
            for terms, _ in pieces
            for each in terms
            if each.has(*rest.variables)
        }
        if len(factors) != 1 or (factor := factors.pop()).leaves - {y} or facts.sign(factor) != POSITIVE:
            continue
        inner = [
            (add(*(t / factor for t in terms if t.has(*rest.variables))), table) for terms, table in pieces
        ]
        with sufficient("with one unknown held fixed"):
            first = maximiser(Objective(rest.variables, tuple(inner)), rest, goal)
            point = first.points[0]
            at_best = objective.at(dict(zip(rest.variables, point, strict=True)), [y]).expanded(facts)
            second = maximiser(at_best, Space((y,), (space.spans[place],)), goal)
        if len(first.points) == len(second.points) == 1 and second.stationary:
            reason = f"whatever {y.name.split('#')[0]} is, {first.reason or first.rule.reason}"
            return replace(
                first, points=([*point[:place], *second.points[0], *point[place:]],), reason=reason
            )
    return None


def _peak(slope: Objective, y: Sym, facts: Facts) -> Term | None:
    """The value of y below which the slope is positive, and above which it is negative."""
    total = slope.as_term()
    if total is None:
        return None
    total = facts.simplify(total)
    for base, exponent in powers_of(total)[1]:
        line = (facts.coefficients(base, y) if exponent == 1 else None) or []
        if len(line) == 2 and facts.sign(facts.simplify(-total * line[1] / base)) == POSITIVE:
            return facts.simplify(-line[0] / line[1])
    return None
