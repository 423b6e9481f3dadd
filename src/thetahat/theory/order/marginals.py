"""The law of one order statistic, and the mean of a function of it."""

from __future__ import annotations

from thetahat.algebra.budget import capped
from thetahat.algebra.calculus import summate
from thetahat.algebra.context import Context
from thetahat.algebra.functions import beta_cdf
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Ranked,
    Sym,
    Term,
    add,
    fresh,
    integral_over,
    is_infinite,
    mul,
    small_integer,
)
from thetahat.laws import (
    Bernoulli,
    Beta,
    Cauchy,
    Density,
    Exponential,
    Finite,
    Gamma,
    Geometric,
    Mass,
    Normal,
    Pareto,
    StudentT,
    Weibull,
)
from thetahat.laws.affine import Affine
from thetahat.laws.family import Family
from thetahat.laws.model import Model
from thetahat.theory.one_variable import cdf_of, mean_under
from thetahat.theory.order.growth import degree_of, require_moment
from thetahat.theory.order.ranks import is_greatest, is_least, listed_values
from thetahat.theory.order.shapes import shape_of
from thetahat.theory.order.steps import (
    BY_ITS_LAW,
    RANK_CDF,
    RANK_DENSITY,
    RANK_MASS,
    rank_cdf,
    rank_density,
    serial_mass,
    serial_range,
)
from thetahat.theory.written_laws import as_named

# Beyond this size, expanding the integrand only turns one integral with no closed form into many.
MOST_EXPANDED_NORMAL = 5
MOST_STEPS = 150_000  # for one moment, which is otherwise left as an integral
EXTREME = theorem(
    "law_of_extreme",
    "the tail of an extreme is a power of one draw's",
    """The minimum of independent draws exceeds t with the product of their chances of doing so. So
    exponential, geometric, Weibull and Pareto laws are closed under minima, and power laws under maxima.""",
)
HEAVY_TAILS = theorem(
    "moments_of_order_statistic_of_student",
    "the tails of the order statistic",
    """The r-th least of n draws from Student's law with ν degrees of freedom (Cauchy's, if ν = 1) has a
    moment of order d exactly if ν r > d and ν (n − r + 1) > d.""",
)
BY_PARTS = theorem(
    "mean_from_tails_on_integers",
    "summing the tail probabilities",
    """If T is an integer that is at least a, and g(T) has a mean for a polynomial g, that mean is g(a) plus
    the sum over j >= a of (g(j + 1) − g(j)) P(T > j). If T is at most b, it is g(b) less the sum over j < b
    of (g(j + 1) − g(j)) P(T <= j).""",
)


def law_of_rank(rank: Term, model: Model, context: Context) -> Affine | None:
    law, size = model.law, model.size
    if model.indices:
        return _least_of_exponentials(model, context) if is_least(rank, context) else None
    if not model.replace:
        j = fresh("j", integer=True)
        context.cite(RANK_MASS)
        return Affine(Mass(serial_mass(rank, model, j), (j, *serial_range(rank, model))))
    named = _named_law(rank, model, context)
    if named:
        return named
    if isinstance(law, Finite | Bernoulli):
        values = listed_values(law, context)
        if values is None:
            return None
        below = [
            ZERO,
            *(rank_cdf(rank, model, context.simplify(cdf_of(law, v, context)), context) for v in values),
        ]
        context.cite(RANK_CDF)
        if isinstance(law, Bernoulli):
            return Affine(Bernoulli(1 - below[1]))
        return Affine(Finite({value: below[k + 1] - below[k] for k, value in enumerate(values)}))
    x, (low, high) = fresh("t", integer=law.discrete), law.support()
    density = law.density(x)
    if density is None:
        return None
    inner = context.over(x, low, high)
    level = inner.simplify(cdf_of(law, x, inner))
    if law.discrete:
        context.cite(RANK_CDF)
        before = inner.simplify(level - density)
        mass = rank_cdf(rank, model, level, context) - rank_cdf(rank, model, before, context)
        return Affine(Mass(mass, (x, low, high)))
    context.cite(RANK_DENSITY)
    return Affine(Density(rank_density(rank, size, level, density), (x, low, high)))


def _least_of_exponentials(model: Model, context: Context) -> Affine | None:
    entry = model.any_entry()
    law = model.law_of(entry)
    if not isinstance(law, Gamma) or law.shape != ONE:
        return None
    context.cite(EXTREME)
    return Affine(Exponential(rate=context.simplify(model.sum(entry, law.rate))))


def _named_law(rank: Term, model: Model, context: Context) -> Affine | None:
    size, least = model.size, is_least(rank, context)
    shape = shape_of(model.law, context)
    if shape and shape.exponent == ONE:
        context.cite(RANK_DENSITY)
        counts = (size - rank + 1, rank) if shape.falling else (rank, size - rank + 1)
        return Affine(Beta(*counts), shape.origin, shape.scale)
    if shape and (least if shape.falling else is_greatest(rank, model, context)):
        context.cite(EXTREME)
        if shape.exponent is None:
            return Affine(Exponential(rate=size), shape.origin, shape.scale)
        if context.case(shape.exponent > 0):
            return Affine(Beta(size / shape.exponent, ONE), shape.origin, shape.scale)
        return Affine(Pareto(shape=-size / shape.exponent, minimum=ONE), shape.origin, shape.scale)
    named = as_named(model.law, context) if least and not shape else None
    if named is None or not context.knows(named.scale > 0):
        return None
    law: Family = named.law
    if isinstance(law, Weibull):
        law = Weibull(shape=law.shape, scale=law.scale * size ** (-1 / law.shape))
    elif isinstance(law, Geometric):
        law = Geometric(1 - (1 - law["p"]) ** size, counts=law.options["counts"])
    else:
        return None
    context.cite(EXTREME)
    return Affine(law, named.shift, named.scale)


def require_finite(term: Term, member: Ranked, model: Model, context: Context) -> bool:
    """Whether the function of an order statistic is known to have a mean. It may find that it has none."""
    law, rank, degree = model.law, member.rank, degree_of(term)
    if degree is None:
        return False
    if degree and isinstance(law, Cauchy | StudentT):
        tail = law["df"] if isinstance(law, StudentT) else ONE
        finite = all_of(tail * rank > degree, tail * (model.size - rank + 1) > degree)
        parts = context.facts.coefficients(term, member)
        context.cite(HEAVY_TAILS)
        if parts and len(parts) == degree + 1 and context.knows(ne(parts[-1], 0)):
            context.need(finite, "the order statistic is too near an end to have this moment", diverges=True)
        context.require(finite, "the order statistic may be too near an end to have this moment")
    else:
        require_moment(law, degree, context)
    return True


def mean_of_one(term: Term, member: Ranked, model: Model, context: Context) -> Term | None:
    found = law_of_rank(member.rank, model, context)
    if found is None:
        return None
    law = found.law
    x = fresh("j" if law.discrete else "t", integer=law.discrete and not isinstance(law, Finite))
    body = term.subs({member: found.at(x)})
    parts = context.facts.coefficients(term, member)
    context.cite(BY_ITS_LAW)

    def by_parts() -> Term | None:
        if type(law) is Mass and model.replace and parts and require_finite(term, member, model, context):
            return _by_parts(body, x, member.rank, model, context)
        return None

    def by_moments() -> Term | None:
        """So that a moment with no closed form is the same integral wherever it occurs."""
        if type(law) is not Density or not parts or not require_finite(term, member, model, context):
            return None
        moments = (moment(degree) if degree and part != ZERO else ONE for degree, part in enumerate(parts))
        return add(*map(mul, parts, moments))

    def moment(degree: int) -> Term:
        if isinstance(model.law, Normal) and (small_integer(model.size) or 0) > MOST_EXPANDED_NORMAL:
            return context.first(lambda: as_integral(x**degree))
        return context.first(lambda: in_closed_form(x**degree), lambda: as_integral(x**degree))

    def in_closed_form(function: Term) -> Term:
        with capped(MOST_STEPS):
            return mean_under(law, x, function, context)

    def as_integral(function: Term) -> Term | None:
        density = law.density(x)
        return None if density is None else integral_over(x, function * density, *law.support())

    return context.first(
        by_parts,
        by_moments,
        lambda: mean_under(law, x, body, context),
        lambda: (
            as_integral(body)
            if type(law) is Density and require_finite(term, member, model, context)
            else None
        ),
    )


def _by_parts(body: Term, x: Sym, rank: Term, model: Model, context: Context) -> Term | None:
    low, high = model.law.support()
    if is_infinite(low):
        return None
    last = high if is_infinite(high) else high - 1
    inner = context.over(x, low, last)
    level, step = inner.simplify(cdf_of(model.law, x, inner)), body.subs({x: x + 1}) - body
    context.cite(BY_PARTS)
    if not is_infinite(high) and is_greatest(rank, model, context):
        return body.subs({x: high}) - summate(step * level**model.size, x, low, last, context)
    above = beta_cdf(model.size - rank + 1, rank, 1 - level)
    return body.subs({x: low}) + summate(step * above, x, low, last, context)
