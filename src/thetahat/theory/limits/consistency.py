"""Shapes of log-density under which the maximum likelihood estimate is consistent."""

from __future__ import annotations

from collections.abc import Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.optimisation.profiling import interior
from thetahat.algebra.terms import FALSE, ONE, POSITIVE, Sign, Sym, Term, fresh, is_infinite
from thetahat.laws.location_scale import Cauchy
from thetahat.laws.positive import Weibull
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.optimality.factorisation import copy_of, factorise, likelihoods
from thetahat.theory.reader import Reader


def has_one_peak(found: Experiment, read: Reader, context: Context) -> bool:
    """Whether the hypothesis of `estimators.EFFICIENCY` on the shape of the log-density holds."""
    copy, names = copy_of(found, read, context), found.symbols
    copy.context.learn(*interior(found.space))
    law = found.models[0].law
    if len(found.models) == 1 and isinstance(law, Cauchy | Weibull):
        return is_one_to_one([each for each in law.terms() if copy.is_unknown(each)], names, copy.context)
    parts = likelihoods(copy)
    shape = factorise(parts, copy)
    if shape.edges or shape.conditions:
        return False
    if not shape.tangled and is_one_to_one([each for each, _ in shape.naturals], names, copy.context):
        return True
    if len(parts) == 1 and _is_shifted_and_scaled(parts[0], names, copy.context):
        return True
    if len(names) > 1:
        return False
    # In the parameter itself, its logarithm or its reciprocal.
    (x,) = names
    return any(
        all(_is_concave(part, x, stretch, copy.context) for part in parts)
        for stretch in ((ONE, x, x**2) if copy.context.knows(x > 0) else (ONE,))
    )


def _is_concave(part: LogLikelihood, x: Sym, stretch: Term, context: Context) -> bool:
    """In a coordinate whose derivative is 1/stretch."""
    inside = part.model.inside(part.entry, context)
    if not inside.knows(_smooth_everywhere(part.body, x)):
        return False
    return inside.knows(inside.simplify(diff(stretch * diff(part.body, x), x)) <= 0)


def _is_shifted_and_scaled(part: LogLikelihood, names: Sequence[Sym], context: Context) -> bool:
    """Whether they shift or rescale a density that is log-concave or has a rational score."""
    law, y = part.model.law, fresh()
    if law.discrete or len(names) > 2 or part.support or not all(map(is_infinite, law.support())):
        return False
    body, facts = part.body.subs({part.entry: y}), context.facts.plus(varying=[y])
    if not facts.knows(all_of(*(smoothness(body, x) for x in (y, *names)))):
        return False
    slope = facts.simplify(diff(body, y))
    shifts = [x for x in names if facts.is_zero(diff(body, x) + slope)]
    scales = [x for x in names if x not in shifts]
    if len(shifts) > 1 or len(scales) > 1 or facts.is_zero(slope):
        return False
    for x in scales:
        centre = facts.simplify(y + (1 + x * diff(body, x)) / slope)
        if not facts.knows(x > 0) or facts.simplify(centre - sum(shifts)).has(y, *names):
            return False
    return slope.plain or facts.knows(facts.simplify(diff(slope, y)) <= 0)


def _smooth_everywhere(body: Term, x: Sym) -> Term:
    """A kink may be convex, though it is on a null set of the data."""
    condition = smoothness(body, x)
    kinks = any(
        isinstance(each, Sign) and each.random and each.has(x) and each.signs != POSITIVE
        for each in condition.walk()
    )
    return FALSE if kinks else condition


def is_one_to_one(coordinates: Sequence[Term], names: Sequence[Sym], context: Context) -> bool:
    """Each coordinate in turn is strictly monotone in one new parameter, and holds none that comes later."""
    if len(coordinates) != len(names):
        return False
    for place, each in enumerate(coordinates):
        own = [x for x in names if each.has(x)]
        if len(own) == 1 and context.knows(all_of(smoothness(each, own[0]), ne(diff(each, own[0]), 0))):
            rest = [*coordinates[:place], *coordinates[place + 1 :]]
            return is_one_to_one(rest, [x for x in names if x != own[0]], context)
    return not names
