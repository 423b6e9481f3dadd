"""Order statistics of symmetric laws, and of the normal law in particular."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import PI, cos, gamma, sin
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Ranked,
    Sym,
    Term,
    add,
    as_term,
    fresh,
    is_infinite,
    mul,
    powers_of,
    rational,
    small_integer,
    sqrt,
)
from thetahat.laws import Finite, Normal
from thetahat.laws.family import Family
from thetahat.laws.location_scale import LocationScale
from thetahat.laws.model import Model, declare
from thetahat.theory.moments.types import Expect
from thetahat.theory.order.growth import degree_of, is_dominated
from thetahat.theory.order.marginals import require_finite
from thetahat.theory.order.ranks import by_parity, named_ranks, replaced
from thetahat.theory.pieces import without_lines
from thetahat.theory.written_laws import as_named

STANDARD = theorem(
    "order_statistics_of_location_scale",
    "standardising the draws",
    "If each draw is μ + σ Z with σ > 0, each order statistic is μ + σ times that of the Z.",
)
REFLECTION = theorem(
    "order_statistics_of_symmetric_law",
    "the symmetry of the law",
    """If a law is symmetric about c, the order statistics of n independent draws have the same joint law as
    their reflections in c, taken in the opposite order.""",
)
STEIN = theorem(
    "stein_for_total_of_normal_sample",
    "Stein's identity",
    """For n independent standard normal draws with total S, and a polynomial g in S and the order statistics,
    E[S g] is the mean of the derivative of g as all draws are moved by the same amount.""",
)
SMALL_NORMAL = theorem(
    "order_statistics_of_two_or_three_normals",
    "the residuals of a normal sample in polar coordinates",
    """The mean of n standard normal draws, the length R of their residuals and the direction of these are
    independent. R² is chi-squared with n − 1 degrees of freedom, and the direction is uniform.""",
)


def mean_by_symmetry(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    """For polynomials, where standardising, reflecting or the normal law makes the question simpler."""
    if not degree_of(term) or len(model.shape) != 1:
        return None
    moved = _standard_form(model.law, context)
    if moved:
        law, location, spread = moved
        array = declare(law, context, model.shape)
        context.cite(STANDARD)
        with without_lines(context):
            return recurse(
                replaced(term, model.array, lambda each: location + spread * type(each)(array, each.indices)),
                context,
            )
    if (
        isinstance(model.law, Normal)
        and (found := _of_standard_normal(term, model, context, recurse)) is not None
    ):
        return found
    return _by_reflection(term, model, context, recurse)


def _standard_form(law: Family, context: Context) -> tuple[Family, Term, Term] | None:
    """The standard law, the location and the scale, unless the law is standard already."""
    named = as_named(law, context)
    if named is None or not context.knows(named.scale > 0):
        return None
    standard: Family
    if isinstance(named.law, Normal):
        standard, location, spread = Normal(ZERO, sd=ONE), named.law["mean"], named.law.sd
    elif isinstance(named.law, LocationScale):
        standard, location, spread = type(named.law)(ZERO, ONE), named.law["location"], named.law["scale"]
    else:
        return None
    if named.law is law and (location, spread) == (ZERO, ONE):
        return None
    return standard, named.shift + named.scale * location, named.scale * spread


def _centre(law: Family, context: Context) -> Term | None:
    (low, high), x = law.support(), fresh(integer=law.discrete)
    if isinstance(law, Finite) or is_infinite(low) != is_infinite(high):
        return None
    centre = ZERO if is_infinite(low) else (low + high) / 2
    density, facts = law.density(x), context.facts.over(x, low, high)
    return (
        centre if density is not None and facts.is_zero(density - density.subs({x: 2 * centre - x})) else None
    )


def _is_polynomial(term: Term, atoms: Sequence[Term], context: Context) -> bool:
    symbols = [atom for atom in atoms if type(atom) is Sym]
    parts = context.facts.collect(term, lambda part: part.random or part.has(*symbols))
    factors = [pair for monomial in parts for pair in powers_of(monomial)[1]]
    return all(base in atoms and (small_integer(count) or 0) > 0 for base, count in factors)


def _by_reflection(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    """Each product of order statistics in the lower half is traded for its mirror image."""
    centre = _centre(model.law, context) if named_ranks(term, model.array) else None
    if centre is None:
        return None
    facts = context.facts
    term = facts.prepared(by_parity(term, context))
    members = named_ranks(term, model.array) or []
    # Below, each order statistic stands for its distance from the centre, of which the facts are not true.
    if not _is_polynomial(term, members, context):
        return None
    mirrors: dict[Term, Term] = {
        m: facts.prepared(model.array.ranked(model.size + 1 - m.rank)) for m in members
    }
    centred = facts.collect(
        facts.expand(term).subs({each: each + centre for each in members}), lambda part: part.random
    )
    total, traded = [], []
    for monomial, weight in centred.items():
        factors = [(base, small_integer(count) or 0) for base, count in powers_of(monomial)[1]]
        image, degree = monomial.subs(mirrors), sum(count for _, count in factors)
        lean = add(*(count * (2 * base.children[0] - model.size - 1) for base, count in factors))
        if image == monomial:
            total.append(ZERO if degree % 2 else weight * monomial)
            traded += [monomial] * (degree % 2)
        elif facts.knows(lean < 0) or (
            image in centred and not facts.knows(lean > 0) and image.hash < monomial.hash
        ):
            total.append(weight * (-1) ** degree * image)
            traded.append(monomial)
        else:
            total.append(weight * monomial)
    rest = add(*total)
    rest = facts.expand(rest.subs({each: each - centre for each in named_ranks(rest, model.array) or []}))
    # Moved back from the centre, a trade may bring in what it took out.
    if not traded or (centre != ZERO and rest.random):
        return None
    for monomial in traded:
        own = named_ranks(monomial, model.array) or []
        if len(own) > 1:
            is_dominated(monomial, context)
        elif len(centred.keys() - {ONE}) == 1 and facts.knows(centred[monomial] ** 2 > 0):
            require_finite(monomial, own[0], model, context)
        else:
            with sufficient("a term of the statistic"):
                require_finite(monomial, own[0], model, context)
    context.cite(REFLECTION)
    return recurse(rest, context)


def _of_standard_normal(term: Term, model: Model, context: Context, recurse: Expect) -> Term | None:
    entry, total, shift = model.any_entry(), fresh("s"), fresh("h")
    term = term.subs({context.facts.prepared(model.sum(entry, entry)): total})
    members = named_ranks(term, model.array)
    if members is None or not _is_polynomial(term, [total, *members], context):
        return None
    if not term.has(total):
        small = small_integer(model.size, 3) and all(small_integer(each.rank) for each in members)
        return (
            _in_polar_coordinates(term, members, small_integer(model.size) or 0, context) if small else None
        )
    while (powers := context.facts.coefficients(term, total)) and len(powers) > 1:
        rest = add(*(weight * total**k for k, weight in enumerate(powers[1:])))
        moved = rest.subs({total: total + model.size * shift, **{each: each + shift for each in members}})
        term = powers[0] + diff(moved, shift).subs({shift: 0})
    context.cite(STEIN)
    return recurse(powers[0] if powers else ZERO, context)


def _in_polar_coordinates(term: Term, members: list[Ranked], size: int, context: Context) -> Term:
    middle, x, y = fresh("m"), fresh("x"), fresh("y")
    # For three draws the order is settled by an angle within 30 degrees of the x axis.
    residuals = [-x / sqrt(2), x / sqrt(2)]
    if size == 3:
        residuals = [-x / sqrt(2) - y / sqrt(6), 2 * y / sqrt(6), x / sqrt(2) - y / sqrt(6)]
    body = term.subs({each: middle + residuals[(small_integer(each.rank) or 0) - 1] for each in members})
    total = []
    for monomial, weight in context.facts.collect(body, lambda part: part in (middle, x, y)).items():
        m, a, b = (
            small_integer(dict(powers_of(monomial)[1]).get(each, ZERO)) or 0 for each in (middle, x, y)
        )
        if m % 2 == 0 and b % 2 == 0:
            half = rational(size - 1, 2)
            radius = 2 ** rational(a + b, 2) * gamma(half + rational(a + b, 2)) / gamma(half)
            angle = add(*((-1) ** k * comb(b // 2, k) * _mean_cosine(a + 2 * k) for k in range(b // 2 + 1)))
            own = Normal(ZERO, var=ONE / size).central_moment(m, context)
            total.append(mul(weight, own, radius, angle if size == 3 else ONE))
    context.cite(SMALL_NORMAL)
    return add(*total)


def _mean_cosine(count: int) -> Term:
    """Of cos**count, from 0 to 30 degrees."""
    if count == 0:
        return ONE
    edge = PI / 6
    lower = as_term(count - 1) * _mean_cosine(count - 2) if count > 1 else ZERO
    return (cos(edge) ** (count - 1) * sin(edge) / edge + lower) / count
