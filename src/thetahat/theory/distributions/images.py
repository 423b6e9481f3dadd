"""The law of a function of one variable."""

from __future__ import annotations

from thetahat import laws
from thetahat.algebra.calculus.branches import Branch, branches
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.logic import all_of, choice, indicator
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    ONE,
    ZERO,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
)
from thetahat.laws.affine import Affine
from thetahat.laws.family import Family
from thetahat.theory.distributions.families import named, tabulated
from thetahat.theory.one_variable import mean_under

MOST_VALUES = 60
CHANGE_OF_VARIABLE = theorem(
    "density_of_function",
    "the change of variable",
    """If X has the density f, and g is smooth and strictly monotone on each of finitely many intervals that
    cover the support, then g(X) has the density Σ f(h(y)) |h′(y)|, over the inverses h that are defined at
    y.""",
)
COUNTING = theorem(
    "law_of_indicator",
    "an indicator is a Bernoulli variable",
    "A statistic that takes only the values 0 and 1 is a Bernoulli variable, whose p is its mean.",
)


def image(law: Family, x: Sym, body: Term, context: Context) -> Affine | None:
    """The law of `body` where x follows `law`."""
    facts = context.facts.over(x, *law.support()) if _is_spread(law) else context.facts
    body = facts.simplify(body)
    parts = facts.collect(body, lambda part: part.has(x))
    moving = [monomial for monomial in parts if monomial.has(x)]
    if not moving:
        return Affine.constant(body)
    if moving == [x]:
        return named(Affine(law, parts.get(ONE, ZERO), parts[x]), context)
    rows = finite_table(law, context)
    if rows is not None:
        return tabulated([(body.subs({x: value}), chance) for value, chance in rows], context)
    if len(moving) == 1 and is_event(moving[0], context):
        return counting(mean_under(law, x, moving[0], context), context).moved(
            parts.get(ONE, ZERO), parts[moving[0]]
        )
    if is_event(body, context):
        return counting(mean_under(law, x, body, context), context)
    if not _is_spread(law):
        return None
    # Constants come off first, so that the family is recognised in its plain form.
    if len(moving) == 1:
        shift, scale, core = parts.get(ONE, ZERO), parts[moving[0]], moving[0]
    else:
        core = mul(*(power(*pair) for pair in powers_of(body)[1] if power(*pair).has(x)))
        shift, scale = ZERO, body / core
    found = _known_image(law, x, core, context) or _by_density(law, x, core, context)
    return found.moved(shift, scale)


def _is_spread(law: Family) -> bool:
    return not (law.discrete or isinstance(law, laws.AnyLaw))


def finite_table(law: Family, context: Context, most: int = MOST_VALUES) -> list[tuple[Term, Term]] | None:
    """Each value with its probability, if there are few."""
    if isinstance(law, laws.Finite):
        return law.table
    low, high = law.support()
    if not law.discrete or is_infinite(low) or is_infinite(high):
        return None
    steps = small_integer(context.simplify(high - low), most - 1)
    if steps is None:
        return None
    return [(low + step, density(law, low + step)) for step in range(steps + 1)]


def density(law: Family, x: Term) -> Term:
    found = law.density(x)
    assert found is not None
    return found


def is_event(term: Term, context: Context) -> bool:
    """Whether the term is a polynomial in indicators that takes only the values 0 and 1."""
    return any(is_call(part, indicator) for part in term.walk()) and context.facts.is_zero(term**2 - term)


def counting(chance: Term, context: Context) -> Affine:
    """The law of an indicator with this mean."""
    context.cite(COUNTING)
    chance = context.simplify(chance)
    if not context.case(chance > 0):
        return Affine.constant(ZERO)
    return Affine(laws.Bernoulli(chance)) if context.case(chance < 1) else Affine.constant(ONE)


def _known_image(law: Family, x: Sym, body: Term, context: Context) -> Affine | None:
    """Changes of variable between families that are defined by them."""
    found: Affine | None = None
    if isinstance(law, laws.Normal) and not (unit := context.simplify(body / (x - law["mean"]) ** 2)).has(x):
        found = Affine(laws.Gamma(shape=HALF, rate=HALF), ZERO, unit * law.var)
    elif (
        isinstance(law, laws.Beta)
        and law["a"] == law["b"]
        and not (unit := context.simplify(body / (2 * x - 1) ** 2)).has(x)
    ):
        found = Affine(laws.Beta(HALF, law["a"]), ZERO, unit)
    elif isinstance(law, laws.StudentT) and body == x**2:
        found = Affine(laws.FisherF(ONE, law["df"]))
    elif isinstance(law, laws.FisherF) and body == 1 / x:
        found = Affine(laws.FisherF(law["df2"], law["df1"]))
    elif isinstance(law, laws.Gamma) and body == 1 / x:
        found = Affine(laws.InverseGamma(shape=law.shape, scale=law.rate))
    if found:
        context.cite(CHANGE_OF_VARIABLE)
    return found


def branch_density(law: Family, branch: Branch, y: Sym, context: Context) -> Term:
    """What one branch adds to the density at y, between its ends."""
    facts = context.facts.over(y, branch.low, branch.high)
    x = facts.simplify(branch.inverse(y))
    return facts.simplify(density(law, x) * diff(x, y) * (1 if branch.rising else -1))


def density_of_image(law: Family, x: Sym, body: Term, y: Sym, weight: Term, context: Context) -> Term:
    """At almost every real y, with each x counted `weight` times."""
    context.cite(CHANGE_OF_VARIABLE)
    return add(
        *(
            choice(
                all_of(y > branch.low, y < branch.high),
                branch_density(law, branch, y, context) * weight.subs({x: branch.inverse(y)}),
                ZERO,
            )
            for branch in branches(body, x, *law.support(), context)
        )
    )


def _by_density(law: Family, x: Sym, body: Term, context: Context) -> Affine:
    y = fresh("y")
    found = branches(body, x, *law.support(), context)
    low, high = found[0].low, found[0].high
    for branch in found[1:]:
        low = low if branch.low == low or context.case(low <= branch.low) else branch.low
        high = high if branch.high == high or context.case(high >= branch.high) else branch.high
    pieces = [
        choice(
            all_of(*([y > branch.low] * (branch.low != low)), *([y < branch.high] * (branch.high != high))),
            branch_density(law, branch, y, context),
            ZERO,
        )
        for branch in found
    ]
    context.cite(CHANGE_OF_VARIABLE)
    formula = context.facts.over(y, low, high).simplify(add(*pieces))
    return named(Affine(laws.Density(formula, (y, low, high))), context)
