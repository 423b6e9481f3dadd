"""Functions that are concave in some coordinates, so that one stationary point settles the maximum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations

from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.terms import (
    NEGATIVE,
    POSITIVE,
    ZERO,
    Num,
    Sym,
    Term,
    exp,
    leading_weight,
    mul,
    power,
    powers_of,
    summands,
)
from thetahat.theory.inference.likelihood import LogLikelihood
from thetahat.theory.observed.objectives import Objective, Span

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
    # One to one, with a regular Jacobian, if each parameter in turn is strictly monotone in one more variable.
    left = list(variables)
    while pending:
        for parameter in pending:
            own = [x for x in left if parameter.has(x)]
            if len(own) == 1 and facts.sign(facts.simplify(diff(parameter, own[0]))) in (POSITIVE, NEGATIVE):
                pending.remove(parameter)
                left.remove(own[0])
                break
        else:
            return None
    return found


def _weight(term: Term) -> Term:
    return Num(leading_weight(term))


def concave_charts(objective: Objective, spans: Sequence[Span]) -> Iterator[str]:
    """Each of the usual coordinates in which the objective is concave, on a convex set that covers the spans."""
    for name, change, domain in _charts(objective.variables, spans):
        where = [each for x, span in zip(objective.variables, domain, strict=True) for each in span.inside(x)]
        if all(
            _is_concave(facts.expand(body.subs(change)) if change else body, objective.variables, facts)
            for body, facts in objective.by_rows(where)
        ):
            yield name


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


def _is_concave(body: Term, variables: Sequence[Sym], facts: Facts) -> bool:
    if len(variables) == 1 and _curves_down(body, variables, facts):
        return True
    return all(_curves_down(piece, variables, facts) for piece in summands(body)) or (
        len(variables) > 1 and _curves_down(facts.expand(body), variables, facts)
    )


def _curves_down(term: Term, variables: Sequence[Sym], facts: Facts) -> bool:
    """The Hessian has no positive diagonal entry, and has rank 1 at most or is 2 by 2 with determinant ≥ 0."""
    slopes = {x: diff(term, x) for x in variables if term.has(x)}
    diagonal = {}
    for x, slope in slopes.items():
        diagonal[x] = facts.simplify(diff(slope, x))
        if not facts.knows(diagonal[x] <= 0):
            return False
    mixed = {(x, y): facts.simplify(diff(slopes[x], y)) for x, y in combinations(slopes, 2)}
    minors = [facts.simplify(diagonal[x] * diagonal[y] - each**2) for (x, y), each in mixed.items()]
    if len(slopes) == 2:
        return facts.knows(minors[0] >= 0)
    # With these minors all 0, the rank is 1 only if the signs of the mixed entries agree as well.
    return all(each == ZERO for each in minors) and all(
        facts.is_zero(mixed[x, y] * mixed[x, z] - diagonal[x] * mixed[y, z])
        for x, y, z in combinations(slopes, 3)
    )
