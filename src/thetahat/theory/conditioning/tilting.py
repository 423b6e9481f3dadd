"""The mean given a total of Poisson, binomial, negative binomial or gamma variables.

The conditional law does not depend on the family's own parameter, and the total is complete for it. So the
conditional mean is the one function of the total that has the right mean for every value of that parameter.
"""

from __future__ import annotations

from collections.abc import Callable

from thetahat import laws
from thetahat.algebra.calculus.branches import branches
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import binomial, factorial, gamma
from thetahat.algebra.logic import all_of, choice, eq, indicator, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    MINUS_ONE,
    ONE,
    ZERO,
    Entry,
    Member,
    Num,
    Sym,
    Term,
    add,
    fresh,
    power,
    powers_of,
)
from thetahat.laws.family import Family
from thetahat.laws.model import model_of
from thetahat.theory.distributions.blocks import separated, summand_of, totals
from thetahat.theory.distributions.draws import (
    StandIns,
    is_plainly_drawn,
    law_at,
    random_parts,
    renamed,
    samples_in,
    standing_in,
    variables,
    with_members,
)
from thetahat.theory.distributions.families import Additive, additive
from thetahat.theory.distributions.images import image
from thetahat.theory.expectation import expect

GIVEN_TOTAL = theorem(
    "mean_given_complete_total",
    "the total is sufficient and complete",
    """Let T be a sum of independent Poisson variables, of binomial or of negative binomial variables with
    one p, or of gamma variables with one rate. Vary the common multiple of the means, the p or the rate.
    The law of the variables, and of the draws that they count, given T does not change, and E[S | T] is the
    only h(T) that has the mean of S at every value.""",
)


_SHARES = {
    laws.Poisson: "given their total, Poisson counts are multinomial",
    laws.Binomial: "given their number, the successes are equally likely to be any of the trials",
    laws.NegativeBinomial: "given their total, every arrangement of the failures is equally likely",
    laws.Gamma: "given their total, the shares of gamma variables are Dirichlet",
}


def given_total(term: Term, fixed: list[tuple[Term, Term]], context: Context) -> Term | None:
    """For one total, or several over different samples."""
    statistics = [statistic for statistic, _ in fixed]
    if not all(
        is_plainly_drawn(statistic, array, context)
        for statistic in statistics
        for array in samples_in(statistic)
    ):
        return None
    thetas = [fresh("theta") for _ in fixed]
    inner = Context(
        context.facts.plus(*(all_of(theta > 0, theta < 1) for theta in thetas)),
        context.run,
        context,
        frozenset(thetas),
    )
    with standing_in(inner) as stand:
        term, *statistics = _over_whole_samples([term, *statistics], stand)
        arrays = [array for statistic in statistics for array in samples_in(statistic)]
        if len(set(arrays)) < len(arrays):
            return None
        kinds = []
        for statistic, theta in zip(statistics, thetas, strict=True):
            term, kind = _tilted(term, statistic, theta, stand)
            kinds.append(kind)
        with sufficient("the mean for other values of the parameter"):
            mean = expect(term, inner)
    for kind, theta, (_, value) in zip(kinds, thetas, fixed, strict=True):
        count = context.simplify((value - kind.shift) / kind.scale)
        if kind.family is not laws.Gamma and not context.facts.is_integer(count):
            return None
        inner.learn(count > 0 if kind.family is laws.Gamma else count >= 0)
        inner.learn(*[count <= kind.amount] * (kind.family is laws.Binomial))
        mean = _inverted(mean, theta, kind, count, inner)
    context.cite(GIVEN_TOTAL, reason=_SHARES[kinds[0].family])
    context.cite(GIVEN_TOTAL)
    return inner.simplify(mean)


def _is_whole(part: Term, context: Context) -> bool:
    """Whether it is a variable, or a sum of one function of a draw over a whole sample."""
    arrays = samples_in(part)
    return len(arrays) == 1 and summand_of(part, arrays[0], context) is not None


def _over_whole_samples(terms: list[Term], stand: StandIns) -> list[Term]:
    context = stand.context
    for array in samples_in(*terms[1:]):
        parts = [part for part in random_parts(*terms[1:]) if part.has(array)]
        if all(_is_whole(part, context) for part in parts):
            continue
        if not is_plainly_drawn(terms[0], array, context) or (
            totals(terms, array) and len(model_of(array, context).shape) > 1
        ):
            raise Stuck("no rule for a total of only some of these draws")
        terms = separated(terms, array, stand, named_apart=True)
        apart = {
            entry: stand.variable(law_at(entry, context), entry)
            for entry in variables(*terms)
            if entry.array == array
        }
        terms = [term.subs(apart) for term in terms]
    return terms


def _tilted(term: Term, statistic: Term, theta: Sym, stand: StandIns) -> tuple[Term, Additive]:
    """The term in draws whose law has the parameter theta, and the statistic's law before that change."""
    context = stand.context
    total: Additive | None = None
    parts = context.facts.collect(statistic, lambda part: part.random)
    for array in samples_in(statistic):
        found = [
            (weight, summand_of(part, array, context)) for part, weight in parts.items() if part.has(array)
        ]
        model, x = model_of(array, context), fresh(integer=array.integer)
        draw = model.any_entry()
        inside = model.inside(draw, context)
        body: Term = ZERO
        for weight, summand in found:
            if summand is None:
                raise Stuck("{} is no sum of independent terms", statistic)
            own, part = summand
            body += weight * part.subs({own: x}).subs(dict(zip(own.indices, draw.indices, strict=True)))
        law = None if body.random else image(model.law_of(draw), x, body, inside)
        kind = law and additive(law, inside)
        if not kind or kind.family in (laws.Normal, laws.Cauchy):
            raise Stuck("no rule gives a conditional law given {}", statistic)
        term = _redrawn(term, draw, x, body, kind, theta, stand)
        whole: Additive | None = kind
        for index, size in model.ranges(draw):
            whole = whole and whole.summed(index, ONE, size, context)
        if whole is None or (total and not total.matches(whole, context)):
            raise Stuck("the terms of {} are not of one family", statistic)
        total = total.plus(whole, context) if total else whole
    assert total
    context.require(all_of(ne(total.scale, 0), total.amount > 0), "the total may be constant")
    return term, Additive(
        total.family, total.amount, total.shift + parts.get(ONE, ZERO), total.scale, total.p
    )


def _redrawn(
    term: Term, draw: Entry, x: Sym, body: Term, kind: Additive, theta: Sym, stand: StandIns
) -> Term:
    context = stand.context
    model = model_of(draw.array, context)
    inside = model.inside(draw, context)
    line = inside.facts.coefficients(body, x)
    inverse: Callable[[Term], Term]
    if line and len(line) == 2 and inside.knows(ne(line[1], 0)):
        inverse, rising = (lambda y: (y - line[0]) / line[1]), inside.knows(line[1] * kind.scale > 0)
    elif (
        kind.family is laws.Gamma
        and len(found := branches(body, x, *model.law_of(draw).support(), inside)) == 1
    ):
        inverse, rising = (
            found[0].inverse,
            inside.knows(kind.scale > 0 if found[0].rising else kind.scale < 0),
        )
    elif kind.family is laws.Binomial and (kind.amount == ONE or isinstance(model.law, laws.Finite)):
        counted, more, fewer = (body - kind.shift) / kind.scale, theta / kind.p, (1 - theta) / (1 - kind.p)
        odds = (
            counted * more + (1 - counted) * fewer
            if kind.amount == ONE
            else more**counted * fewer ** (kind.amount - counted)
        )
        new = stand.sample(_reweighted(model.law_of(draw), x, odds), model.shape, draw.indices)
        return renamed(term, draw.array, new)
    else:
        raise Stuck("a term of the total does not determine its draw")
    new = stand.sample(_with_parameter(kind, theta), model.shape, draw.indices)
    z = fresh()
    value = inverse(kind.shift + kind.scale * z)

    def redrawn(member: Member) -> Term:
        if type(member) is not Entry and (not rising or value.has(*draw.symbols)):
            raise Stuck("no rule for order statistics given this total")
        return value.subs(
            {z: type(member)(new, member.indices), **dict(zip(draw.indices, member.indices, strict=False))}
        )

    return context.facts.prepared(with_members(term, draw.array, redrawn))


def _reweighted(law: Family, x: Sym, weight: Term) -> Family:
    if isinstance(law, laws.Finite):
        table = dict.fromkeys((value for value, _ in law.table), 0 * x)
        for value, chance in law.table:
            table[value] += chance * weight.subs({x: value})
        return laws.Finite(table)
    formula = law.density(x)
    if formula is None:
        raise Stuck("only the moments of this law are known")
    return (laws.Mass if law.discrete else laws.Density)(formula * weight, (x, *law.support()))


def _with_parameter(kind: Additive, theta: Sym) -> Family:
    single = kind.amount == ONE
    if kind.family is laws.Poisson:
        return laws.Poisson(kind.amount * theta)
    if kind.family is laws.Binomial:
        return laws.Bernoulli(theta) if single else laws.Binomial(kind.amount, theta)
    if kind.family is laws.NegativeBinomial:
        return (
            laws.Geometric(1 - theta, counts="failures")
            if single
            else laws.NegativeBinomial(kind.amount, 1 - theta, counts="failures")
        )
    return laws.Exponential(mean=theta) if single else laws.Gamma(shape=kind.amount, scale=theta)


def _inverted(mean: Term, theta: Sym, kind: Additive, count: Term, context: Context) -> Term:
    """The function of the total that has this mean."""
    mean = context.simplify(mean)
    parts = [mean]
    if _exponents(mean, theta, context) is None:
        parts = [
            monomial * weight
            for monomial, weight in context.facts.collect(mean, lambda part: part.has(theta)).items()
        ]
    values = []
    for part in parts:
        found = _exponents(part, theta, context)
        value = found and _UNBIASED[kind.family](kind.amount, count, theta, *found[1:], context)
        if found is None or value is None:
            raise Stuck("no rule finds the function of the total that has the right mean")
        values.append(found[0] * value)
    return add(*values)


def _exponents(term: Term, theta: Sym, context: Context) -> tuple[Term, Term, Term, Term] | None:
    """c, a, b and g, if the term is c theta**a (1 - theta)**b exp(g)."""
    coefficient, factors = powers_of(term)
    c: Term = Num(coefficient)
    a = b = g = ZERO
    for base, count in factors:
        if not (base.has(theta) or count.has(theta)):
            c *= power(base, count)
        elif base is E_BASE:
            g += count
        elif count.has(theta):
            return None
        elif base == theta:
            a += count
        elif base in (1 - theta, theta - 1):
            b += count
            c *= power(MINUS_ONE, count) if base == theta - 1 else ONE
        else:
            return None
    constant = context.facts.collect(g, lambda part: part.has(theta)).get(ONE, ZERO)
    return c * power(E_BASE, constant), a, b, context.simplify(g - constant)


def _poisson(total: Term, t: Term, theta: Sym, a: Term, b: Term, g: Term, context: Context) -> Term | None:
    rest = context.simplify(1 + g / (theta * total))
    if b != ZERO or rest.has(theta) or not context.facts.is_integer(a):
        return None
    if not context.case(ne(rest, 0)):
        return indicator(eq(t, a)) * factorial(t) / total**a
    ways = binomial(t, a) * factorial(a) if context.case(a >= 0) else factorial(t) / factorial(t - a)
    return ways * rest ** (t - a) / total**a


def _binomial(trials: Term, t: Term, _: Sym, a: Term, b: Term, g: Term, context: Context) -> Term | None:
    if g != ZERO or not context.facts.is_integer(a):
        return None
    if context.facts.is_integer(b) and context.case(all_of(a >= 0, b >= 0, trials >= a + b)):
        return binomial(t, a) * binomial(trials - t, b) / (binomial(trials, a + b) * binomial(a + b, a))
    return binomial(trials - a - b, t - a) / binomial(trials, t)


def _negative_binomial(r: Term, t: Term, _: Sym, a: Term, b: Term, g: Term, context: Context) -> Term | None:
    if g != ZERO or not context.facts.is_integer(a):
        return None
    if context.case(all_of(a >= 0, r > b, r > a + b)):
        return binomial(t, a) * factorial(a) * gamma(r) * gamma(r + t - a - b) / (gamma(r - b) * gamma(r + t))
    return binomial(r + t - a - b - 1, t - a) / binomial(r + t - 1, t)


def _gamma(shape: Term, t: Term, theta: Sym, a: Term, b: Term, g: Term, context: Context) -> Term | None:
    cut = context.simplify(-g * theta)
    if b != ZERO or cut.has(theta) or not context.case(all_of(cut >= 0, shape + a > 0)):
        return None
    return choice(t > cut, (1 - cut / t) ** (shape + a - 1) * t**a * gamma(shape) / gamma(shape + a), ZERO)


_UNBIASED = {
    laws.Poisson: _poisson,
    laws.Binomial: _binomial,
    laws.NegativeBinomial: _negative_binomial,
    laws.Gamma: _gamma,
}
