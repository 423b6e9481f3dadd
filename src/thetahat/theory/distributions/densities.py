"""The density, or the mass, of a statistic at a point."""

from __future__ import annotations

from functools import partial

from thetahat import laws
from thetahat.algebra.calculus.branches import branches
from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import absolute, erfinv, floor, gamma, log, maximum, minimum, polygamma
from thetahat.algebra.logic import all_of, choice, eq, indicator, ne, negate
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    App,
    Mul,
    Num,
    Ranked,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    power,
    powers_of,
    scale,
)
from thetahat.laws.affine import Affine
from thetahat.laws.family import is_whole
from thetahat.laws.model import model_of
from thetahat.theory import order
from thetahat.theory.distributions.draws import (
    law_at,
    random_parts,
    samples_in,
    standing_in,
    told_apart,
    variables,
)
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.distributions.images import density, density_of_image, finite_table
from thetahat.theory.distributions.iterated import FEW_VALUES, MOST_VARIABLES
from thetahat.theory.distributions.merging import free_variables
from thetahat.theory.distributions.statistics import in_few_variables, law_of
from thetahat.theory.moments.types import Expect
from thetahat.theory.order.growth import is_dominated, keeps_sign
from thetahat.theory.pieces import along, resolved

DENSITY = theorem(
    "density_of_law",
    "the density of this law",
    """A density is 0 off the support. Where it is continuous it is that value, and at a finite end of the
    support it is the limit from inside. At a jump inside the support nothing is concluded.""",
)
CONVOLUTION = theorem(
    "density_by_conditioning",
    "averaging the conditional density (a convolution)",
    """If g(X, y) has a density for each y, and Y is independent of X, the mean of that density over Y is
    one of g(X, Y).""",
)


def is_discrete(term: Term, context: Context) -> bool:
    return term.integer or all(model_of(array, context).law.discrete for array in samples_in(term))


def density_at(term: Term, point: Term, context: Context, recurse: Expect) -> Term:
    """For a point that is not random."""
    entries = variables(term)
    if entries == [term] and isinstance(own := law_at(entries[0], context), laws.Density):
        # The author's own formula settles the value at a jump.
        low, high = own.support()
        if context.case(all_of(point > low, point < high)):
            return _limit(
                resolved(density(own, y := fresh()), y, lambda c: context.case(c.subs({y: point}))),
                y,
                point,
                1,
                context,
            )
    law = law_of(term, context, recurse)
    if law is not None and law.law.discrete:
        return mass_at(law, point, context)
    if is_discrete(term, context):
        return recurse(indicator(eq(term, point)), context)
    context.cite(DENSITY)
    if (
        law
        and isinstance(law.law, laws.LogNormal | laws.InverseGamma)
        and not context.case(law.standardised(point) > 0)
    ):
        return ZERO
    y = fresh("y")
    formula = density_function(term, law, y, context, recurse)
    left, right = (_beside(formula, y, point, way, context) for way in (-1, 1))
    values = [_limit(side, y, point, way, context) for side, way in ((left, -1), (right, 1)) if side != ZERO]
    if len(values) == 2 and not context.facts.is_zero(values[0] - values[1]):
        context.require(eq(*values), "the density jumps at this point, so it has no one value there")
    return values[0] if values else ZERO


def mass_at(law: Affine, point: Term, context: Context) -> Term:
    if isinstance(law.law, laws.Finite):
        return add(*(chance * indicator(eq(law.at(value), point)) for value, chance in law.law.table))
    z = context.simplify(law.standardised(point))
    low, high = law.law.support()
    inside = context.case(all_of(z >= low, z <= high)) and (
        context.facts.is_integer(z) or context.case(is_whole(z))
    )
    return density(law.law, z) if inside else ZERO


def density_function(term: Term, law: Affine | None, y: Sym, context: Context, recurse: Expect) -> Term:
    """A density at almost every value of the fresh symbol y. `law` is the statistic's, if that is known."""
    if law is not None:
        if isinstance(law.law, laws.AnyLaw):
            raise Stuck("only the moments of this law are known")
        z, (low, high) = law.standardised(y), law.law.support()
        return choice(all_of(z > low, z < high), density(law.law, z) / absolute(law.scale), ZERO)

    def of_order_statistics(inner: Context) -> Term:
        return inner.first(lambda: order.density(term, y, inner))

    def by_convolution() -> Term:
        with standing_in(context) as stand:
            simple = in_few_variables(term, stand, recurse)
            return along(
                lambda inner: inner.simplify(weighted_density(simple, ONE, y, inner, recurse)), y, context
            )

    if any(type(part) is Ranked for part in term.walk()):
        return context.first(lambda: along(of_order_statistics, y, context), by_convolution)
    return by_convolution()


def weighted_density(term: Term, weight: Term, y: Sym, context: Context, recurse: Expect) -> Term:
    """The density of the term at y, times the mean of the weight given that."""
    term, weight = told_apart([term, weight], context)
    found = order.weighted_density(term, weight, y, context, recurse)
    if found is not None:
        return found
    both = term * fresh() + weight
    free = [entry for entry in free_variables(both, context) if entry in variables(term)]
    for entry in free:
        rows = finite_table(law_at(entry, context), context, FEW_VALUES)
        if rows is not None:
            parts = [(p, {entry: value}) for value, p in rows if context.case(p > 0)]
            return add(
                *(
                    p * weighted_density(term.subs(at), weight.subs(at), y, context, recurse)
                    for p, at in parts
                )
            )
    free = [entry for entry in free if context.facts.arrays[entry.array].continuous]
    if not free or len(random_parts(both)) > MOST_VARIABLES:
        raise Stuck("no rule gives the density of {}", term)

    def given_the_rest(place: int) -> Term:
        entry, x = free[place], fresh()
        law, held = law_at(entry, context), held_symbols(part for part in random_parts(both) if part != entry)
        body, counted = (each.subs({entry: x, **held}) for each in (term, weight))
        density_with = partial(density_of_image, law, x, body, y)

        def folds(fixed: Context) -> Term:
            return ONE if len(branches(body, x, *law.support(), fixed)) > 1 else ZERO

        # Two branches may cancel, though the weight has no mean on either.
        signed = held and weight.random and not keeps_sign(weight, context)
        if (
            signed
            and holding(folds, held, context) != ZERO
            and not attempt(context, lambda: is_dominated(weight, context))
        ):
            recurse(holding(partial(density_with, absolute(counted)), held, context), context)
        inner = holding(partial(density_with, counted), held, context)
        context.cite(CONVOLUTION)
        return recurse(inner, context)

    def on_each_side() -> Term | None:
        """Of a comparison between several draws, such as decides which is the greatest."""
        for part in term.walk():
            if len(random_parts(part)) > 1 and part.leaves <= term.leaves and (found := _alternatives(part)):
                holds, *values = found
                sides = zip((holds, negate(holds)), values, strict=True)
                return add(
                    *(
                        weighted_density(
                            term.subs({part: value}), weight * indicator(side), y, context, recurse
                        )
                        for side, value in sides
                    )
                )
        return None

    return context.first(
        *(partial(given_the_rest, place) for place in range(min(len(free), 2))), on_each_side
    )


def _alternatives(part: Term) -> tuple[Term, Term, Term] | None:
    """A condition, the value where it holds, and the value where it fails. Both values exist everywhere."""
    if not isinstance(part, App) or part.function not in (maximum, minimum):
        return None
    first, rest = part.arguments[0], part.function(*part.arguments[1:])
    return first > rest if part.function is maximum else first < rest, first, rest


def _beside(formula: Term, y: Sym, point: Term, way: int, context: Context) -> Term:
    """The piece of the formula that holds just beside the point, on one side."""

    def holds(condition: Term) -> bool:
        if not isinstance(condition, Sign):
            return condition is TRUE
        gap = condition.term
        context.require(_regular(gap, y).subs({y: point}), "the density's pieces meet at a singular point")
        sign = _sign(gap.subs({y: point}), context)
        if sign == NULL:
            context.require(smoothness(gap, y).subs({y: point}), "the density's pieces meet at a kink")
            sign = _sign(way * diff(gap, y).subs({y: point}), context)
            if sign == NULL:
                raise Stuck("cannot tell which piece of the density holds at this point")
        return bool(sign & condition.signs)

    return resolved(formula, y, holds)


def _sign(term: Term, context: Context) -> int:
    return POSITIVE if context.case(term > 0) else NEGATIVE if context.case(term < 0) else NULL


def _singular_where_zero(term: Term, y: Sym) -> list[Term]:
    """Inner ones first. Away from their zeros, a term that exists on one side is continuous."""
    if not term.has(y):
        return []
    if term.height or is_call(term, floor):
        raise Stuck("cannot tell whether {} is continuous", term)
    found = [part for child in term.children for part in _singular_where_zero(child, y)]
    if type(term) is Mul:
        found += [
            base
            for base, count in term.factors
            if base.has(y) and not (type(count) is Num and count.value > 0)
        ]
    if is_call(term, erfinv):
        return [*found, 1 - term.children[0] ** 2]
    if any(is_call(term, function) for function in (log, gamma, polygamma)):
        return [*found, term.children[-1]]
    return found


def _regular(term: Term, y: Sym) -> Term:
    return all_of(*(ne(part, 0) for part in _singular_where_zero(term, y)))


def _limit(formula: Term, y: Sym, point: Term, way: int, context: Context) -> Term:
    """From one side. The formula is continuous there, but for powers of factors with a simple zero."""

    def is_regular(term: Term) -> bool:
        return all(context.case(ne(part.subs({y: point}), 0)) for part in _singular_where_zero(term, y))

    if is_regular(formula):
        return formula.subs({y: point})
    coefficient, factors = powers_of(context.facts.plus(way * (y - point) > 0, varying=[y]).simplify(formula))
    degree, rest = ZERO, scale(ONE, coefficient)
    for base, count in factors:
        if (
            base.has(y)
            and not count.has(y)
            and is_regular(base)
            and not context.case(ne(base.subs({y: point}), 0))
        ):
            if is_call(base, absolute):
                raise Stuck("no rule gives the limit of the density at this point")
            slope = diff(base, y)
            if not (is_regular(slope) and context.case(ne(slope.subs({y: point}), 0))):
                raise Stuck("no rule gives the limit of the density at this point")
            degree, rest = degree + count, rest * power(way * slope.subs({y: point}), count)
        elif is_regular(power(base, count)):
            rest *= power(base, count).subs({y: point})
        else:
            raise Stuck("no rule gives the limit of the density at this point")
    sign = _sign(degree, context)
    if sign == NEGATIVE:
        context.require(ne(rest, 0), "no rule gives the limit of the density at this point")
        raise Missing("the density is infinite at this point")
    return rest if sign == NULL else ZERO
