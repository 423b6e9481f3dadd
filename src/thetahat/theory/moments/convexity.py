"""Jensen's inequality, for a statistic that is a convex or concave function of another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.facts import Facts
from thetahat.algebra.forms import plus, times
from thetahat.algebra.functions import absolute, log, maximum, minimum
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ANY_SIGN,
    E_BASE,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    Add,
    App,
    Mul,
    Num,
    Sym,
    Term,
    flipped,
    fresh,
    has_sign,
    is_call,
)
from thetahat.laws.model import model_of
from thetahat.theory.moments.draws import draws_in
from thetahat.theory.moments.types import Bound, Certain
from thetahat.theory.order.growth import degree_of
from thetahat.theory.order.ranks import replaced

JENSEN = theorem(
    "jensen",
    "Jensen's inequality",
    """If g is convex on an interval that holds U, and U has a mean, then E[g(U)] ≥ g(E[U]), strictly if g is
    strictly convex and U is not constant. A concave g reverses it. A continuous function of iid draws that is
    constant almost surely takes that value where all the draws are equal.""",
)
MOST_TRIED = 6


@dataclass(frozen=True)
class Curve:
    """A statistic is `function` at z = `inner`. `bend` holds the signs of its curvature."""

    inner: Term
    mean: Term
    z: Sym
    function: Term
    facts: Facts  # inside the range of z
    bend: int


def curves(statistic: Term, mean_of: Certain, context: Context) -> Iterator[Curve]:
    """Each way to see the statistic as convex or concave in a part of it that has a mean."""
    parts = [
        part
        for part in statistic.walk()
        if part.random and part != statistic and part.leaves <= statistic.leaves
    ]
    z = fresh("z")
    whole = [(part, function) for part in parts if not (function := statistic.subs({part: z})).random]
    for inner, function in whole[:MOST_TRIED]:
        if not _is_continuous(function, z, context) or (mean := mean_of(inner)) is None:
            continue
        signs = context.facts.sign(inner) & NONZERO
        inside = [] if signs == NONZERO else [has_sign(z, signs)]
        facts = context.facts.plus(*inside, varying=[z])
        bend = _bend(function, z, facts)
        if bend & NONZERO != NONZERO and all(context.knows(each.subs({z: mean})) for each in inside):
            yield Curve(inner, mean, z, function, facts, bend)


def jensen(curve: Curve, mean_of: Certain, context: Context) -> Bound:
    context.cite(JENSEN)
    strict = not curve.bend & NULL and _varies(curve, mean_of, context)
    return curve.function.subs({curve.z: curve.mean}), curve.bend | (0 if strict else NULL)


def is_between_lines(curve: Curve) -> bool:
    """Whether a constant bounds it on the side where its tangents do not, so that it has a mean."""
    z, facts = curve.z, curve.facts
    way = -1 if curve.bend & NEGATIVE else 1
    if not facts.knows(z > 0) or facts.parent is None:
        return False
    closed = facts.parent.plus(z >= 0, varying=[z])
    return (
        _exists(curve.function, z, closed)
        and facts.knows(smoothness(curve.function, z))
        and facts.knows(way * diff(curve.function, z) <= 0)
    )


def _exists(term: Term, z: Sym, facts: Facts) -> bool:
    for part in reversed(list(term.walk())):
        needs = [part.children[0] > 0] if is_call(part, log) and part.has(z) else []
        if isinstance(part, Mul):
            needs = [
                base > 0
                for base, count in part.factors
                if base.has(z) and not (type(count) is Num and count.value > 0)
            ]
            needs += [base >= 0 for base, count in part.factors if base.has(z) and not count.integer]
        if not facts.knows(all_of(*needs)):
            return False
    return True


def _is_continuous(term: Term, z: Sym, context: Context) -> bool:
    """Wherever it exists, so that what holds inside the range holds at its end too."""
    for part in term.walk():
        if not part.has(z) or part == z or type(part) is Add:
            continue
        if isinstance(part, Mul):
            if not all(
                base is E_BASE or (not base.has(z) and context.knows(base > 0))
                for base, count in part.factors
                if count.has(z)
            ):
                return False
            if not all(
                type(count) is Num or context.knows(ne(count, 0))
                for base, count in part.factors
                if base.has(z)
            ):
                return False
        elif not (isinstance(part, App) and part.function in (log, absolute, maximum, minimum)):
            return False
    return True


def _bend(term: Term, z: Sym, facts: Facts) -> int:
    """The signs of the curvature. A kink counts as curvature that is sometimes 0."""
    if not term.has(z):
        return NULL
    if _exists(term, z, facts) and facts.knows(smoothness(term, z)):
        return facts.sign(facts.simplify(diff(diff(facts.simplify(term), z), z)))
    if isinstance(term, Add):
        found = NULL
        for piece, weight in term.terms:
            own = _bend(piece, z, facts)
            found = plus(found, own if weight > 0 else flipped(own))
        return found
    if isinstance(term, Mul):
        moving = [pair for pair in term.factors if pair[0].has(z) or pair[1].has(z)]
        if len(moving) != 1 or moving[0][1].has(z):
            return ANY_SIGN
        base, count = moving[0]
        own = _bend(base, z, facts)
        if count != 1 and not (facts.knows(all_of(count >= 1, base >= 0)) and not own & NEGATIVE):
            return ANY_SIGN
        return times(facts.sign(term / base**count), own | NULL if count == 1 else NONNEGATIVE)
    bends = [_bend(part, z, facts) for part in term.children]
    if is_call(term, absolute):
        return NONNEGATIVE if bends == [NULL] else ANY_SIGN
    signs = NONNEGATIVE if is_call(term, maximum) else NONPOSITIVE if is_call(term, minimum) else 0
    return signs if signs and not any(bend & ~signs for bend in bends) else ANY_SIGN


def _varies(curve: Curve, mean_of: Certain, context: Context) -> bool:
    """Whether the inner statistic is not constant."""
    inner, draws = curve.inner, draws_in(curve.inner)
    square = mean_of(inner**2)
    if square is not None and context.knows(square > curve.mean**2):
        return True
    arrays = {draw.array for draw in draws}
    if (
        len(arrays) != 1
        or not model_of(draws[0].array, context).is_iid
        or not _is_polynomial(context.simplify(inner))
    ):
        return False
    level = context.simplify(replaced(inner, draws[0].array, lambda _: curve.z))
    return not level.has(curve.z) and context.knows(ne(level, curve.mean))


def _is_polynomial(term: Term) -> bool:
    return degree_of(term) is not None and not any(
        isinstance(part, App) and part.random for part in term.walk()
    )
