"""Functions that are concave in some coordinates, so that one stationary point settles the maximum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import erf, log
from thetahat.algebra.terms import (
    NEGATIVE,
    POSITIVE,
    ZERO,
    Num,
    Sym,
    Term,
    exp,
    is_call,
    leading_weight,
    linear_parts,
    mul,
    power,
    powers_of,
    summands,
)
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.observed.objectives import Objective, is_shown
from thetahat.theory.observed.spaces import Space, Span

_LINE, _HALF_LINE = Span(), Span(ZERO.parts[0])


def natural_parameters(
    parts: Sequence[LogLikelihood], variables: Sequence[Sym], facts: Facts
) -> dict[Term, Term] | None:
    """If the draws are a full exponential family that the variables identify: each statistic's parameter."""
    found: dict[Term, Term] = {}
    for part in parts:
        if not part.model.replace or any(each.has(*variables) for each in part.support):
            return None
        draws = part.entry.array
        inside = facts.plus(*part.support)
        for index, size in zip(part.entry.indices, part.model.shape, strict=True):
            inside = inside.plus(index >= 1, index <= size)
        for piece in summands(inside.expand(part.body)):
            if piece.has(draws) and piece.has(*variables):
                factors = [power(*pair) for pair in powers_of(piece)[1]]
                statistic = mul(*(each for each in factors if not each.has(*variables)))
                parameter = piece / statistic
                if parameter.has(draws) or parameter.has(*part.entry.leaves):
                    return None
                found[statistic] = found.get(statistic, ZERO) + parameter
    pending = list(dict.fromkeys(each / _weight(each) for each in found.values() if each != ZERO))
    if len(pending) != len(variables):
        return None
    # An invertible linear map of the parameters serves as well as they do.
    mixes = [
        [facts.simplify(each + way * other) if each is own else each for each in pending]
        for own, other in permutations(pending, 2)
        for way in (1, -1)
    ]
    return found if any(_is_triangular(each, variables, facts) for each in (pending, *mixes)) else None


def _is_triangular(parameters: Sequence[Term], variables: Sequence[Sym], facts: Facts) -> bool:
    """Whether each in turn is strictly monotone in one more variable, so that the map is one to one."""
    for place, parameter in enumerate(parameters):
        own = [x for x in variables if parameter.has(x)]
        if len(own) == 1 and facts.sign(facts.simplify(diff(parameter, own[0]))) in (POSITIVE, NEGATIVE):
            others = [*parameters[:place], *parameters[place + 1 :]]
            return _is_triangular(others, [x for x in variables if x != own[0]], facts)
    return not parameters


def _weight(term: Term) -> Term:
    return Num(leading_weight(term))


def concave_chart(objective: Objective, space: Space) -> str | None:
    """In words, a usual sense in which it is concave, on a convex set that covers the space."""
    variables = objective.variables
    for name, change, domain in _charts(variables, space.spans):
        where = Space(variables, tuple(domain), space.walls).inside
        if not (change and space.walls) and all(
            _is_concave(facts.expand(body.subs(change)) if change else body, variables, facts)
            for body, facts in objective.by_rows(where)
        ):
            return f"in {name}"
        pairs = permutations(variables) if not change and len(variables) == 2 else ()
        if any(_is_hyperbolic(objective, location, scale, where) for location, scale in pairs):
            return "along the geodesics of the half-plane of location and scale"
    return None


def _is_hyperbolic(objective: Objective, location: Sym, scale: Sym, where: Sequence[Term]) -> bool:
    """Whether it adds up Busemann functions with weights of one sign, as Cauchy's and Student's laws do.

    With y = k * scale, these are log y and each log y - log((location - x)**2 + y**2), which are concave
    along geodesics. The scale may also be given by its square.
    """
    shapes = set()
    for body, facts in objective.by_rows(where):
        if not facts.knows(scale > 0):
            return False
        spare = ZERO
        for piece, weight in linear_parts(facts.expand(body))[1]:
            if piece == log(scale):
                spare += Num(weight)
            elif piece.has(location, scale):
                parts = facts.coefficients(piece.children[0], location) if is_call(piece, log) else None
                if weight > 0 or not parts or len(parts) != 3 or parts[1].has(scale):
                    return False
                if type(parts[2]) is not Num or parts[2].value < 0:
                    return False
                height = facts.simplify(parts[0] / parts[2] - (parts[1] / parts[2]) ** 2 / 4)
                factor, powers = powers_of(height)
                if factor < 0 or powers not in (((scale, 1),), ((scale, 2),)):
                    return False
                shapes.add(height)
                spare += Num(weight) * powers[0][1] / 2
        if not facts.knows(spare >= 0):
            return False
    return len(shapes) == 1


def _charts(
    variables: Sequence[Sym], spans: Sequence[Span]
) -> Iterator[tuple[str, dict[Sym, Term], list[Span]]]:
    """Each maps its domain one to one, and smoothly both ways, onto the open box."""
    yield "the parameters", {}, list(spans)
    kinds = {x: Span(span.low, span.high) for x, span in zip(variables, spans, strict=True)}
    positive = [x for x in variables if kinds[x] == _HALF_LINE]
    free = [x for x in variables if kinds[x] == _LINE]

    def domain(*lines: Sym) -> list[Span]:
        return [_LINE if x in lines else kinds[x] for x in variables]

    for scale in positive:
        name = "the reciprocal of the scale" + " and the location over the scale" * bool(free)
        yield name, {scale: 1 / scale} | {x: x / scale for x in free}, domain()
    for shape, scale in permutations(positive, 2):
        yield (
            "the shape and the shape times the logarithm of the scale",
            {scale: exp(scale / shape)},
            domain(scale),
        )
    for x in positive:
        yield "the logarithm of a parameter", {x: exp(x)}, domain(x)


def _without_normal_tails(body: Term, variables: Sequence[Sym], facts: Facts) -> Term:
    """Less positive multiples of log(1 ± erf) of a linear function, since the normal law is log-concave."""
    if not any(is_call(part, erf) for part in body.walk()):
        return body
    body = facts.expand(body)
    for part in [each for each in body.walk() if is_call(each, log)]:
        constant, pairs = linear_parts(part.children[0])
        if len(pairs) == 1 and is_call(pairs[0][0], erf) and abs(pairs[0][1]) == constant:
            z, line = pairs[0][0].children[0], facts.coefficients(body, part) or []
            straight = not any(facts.simplify(diff(z, x)).has(*variables) for x in variables)
            if straight and len(line) == 2 and not line[1].has(*variables) and facts.knows(line[1] >= 0):
                body = line[0]
    return body


def _is_concave(body: Term, variables: Sequence[Sym], facts: Facts) -> bool:
    body = _without_normal_tails(body, variables, facts)
    if len(variables) == 1 and _curves_down(body, variables, facts):
        return True
    return all(_curves_down(piece, variables, facts) for piece in summands(body)) or (
        len(variables) > 1 and _curves_down(facts.expand(body), variables, facts)
    )


def _curves_down(term: Term, variables: Sequence[Sym], facts: Facts) -> bool:
    """The Hessian has no positive diagonal entry, and has rank 1 or is 2 by 2 with determinant ≥ 0."""
    slopes = {x: diff(term, x) for x in variables if term.has(x)}
    diagonal = {}
    for x, slope in slopes.items():
        diagonal[x] = facts.simplify(diff(slope, x))
        if not is_shown(diagonal[x] <= 0, facts):
            return False
    mixed = {(x, y): facts.simplify(diff(slopes[x], y)) for x, y in combinations(slopes, 2)}
    minors = [facts.simplify(diagonal[x] * diagonal[y] - each**2) for (x, y), each in mixed.items()]
    if len(slopes) == 2:
        return is_shown(minors[0] >= 0, facts)
    # With these minors all 0, the rank is 1 only if the signs of the mixed entries agree as well.
    return all(each == ZERO for each in minors) and all(
        facts.is_zero(mixed[x, y] * mixed[x, z] - diagonal[x] * mixed[y, z])
        for x, y, z in combinations(slopes, 3)
    )
