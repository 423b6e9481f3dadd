"""Which families are closed under sums, and which under shifts and scaling."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import comb

from thetahat import laws
from thetahat.algebra.context import Context
from thetahat.algebra.functions import absolute, log
from thetahat.algebra.logic import eq, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    HALF,
    MINUS_ONE,
    ONE,
    ZERO,
    Num,
    Sym,
    Term,
    add,
    as_term,
    is_infinite,
    powers_of,
    sum_over,
)
from thetahat.laws.affine import Affine
from thetahat.laws.family import Family
from thetahat.laws.location_scale import LocationScale
from thetahat.theory.written_laws import as_named

CLOSURE = theorem(
    "law_of_independent_sum",
    "a sum of independent variables of this family",
    """In a sum of independent variables these add: the means and variances of normal laws, the locations and
    scales of Cauchy laws, the shapes of gamma laws with one rate, the means of Poisson laws, the trials of
    binomial laws with one p, and the r of negative binomial laws with one p.""",
)


@dataclass(frozen=True)
class Additive:
    """shift + scale * Z. Independent ones that agree in family, scale and `p` add their `amount`s.

    Z is centred if it is normal or Cauchy, has rate 1 if it is gamma, and otherwise counts from 0.
    """

    family: type[Family]
    amount: Term
    shift: Term
    scale: Term = ONE
    p: Term = ZERO

    def matches(self, other: Additive, context: Context) -> bool:
        is_zero = context.facts.is_zero
        return self.family is other.family and is_zero(self.scale - other.scale) and is_zero(self.p - other.p)

    def plus(self, other: Additive, context: Context) -> Additive | None:
        if other.family is laws.Binomial and not self.matches(other, context):
            # Count the failures instead.
            other = Additive(
                other.family,
                other.amount,
                other.shift + other.scale * other.amount,
                -other.scale,
                1 - other.p,
            )
        if not self.matches(other, context):
            return None
        return replace(self, amount=self.amount + other.amount, shift=self.shift + other.shift)

    def summed(self, index: Sym, low: Term, high: Term, context: Context) -> Additive | None:
        inner = context.facts.over(index, low, high)
        scale, p = inner.simplify(self.scale), inner.simplify(self.p)
        if scale.has(index) or p.has(index):
            return None
        amount, shift = (
            context.simplify(sum_over(index, each, low, high)) for each in (self.amount, self.shift)
        )
        return Additive(self.family, amount, shift, scale, p)

    def law(self, context: Context) -> Affine:
        amount, shift = context.simplify(self.amount), context.simplify(self.shift)
        if self.family in (laws.Normal, laws.Cauchy):
            if not context.case(amount > 0):
                return Affine.constant(shift)
            return Affine(
                laws.Normal(shift, var=amount) if self.family is laws.Normal else laws.Cauchy(shift, amount)
            )
        law: Family
        if self.family is laws.Gamma:
            law = laws.Gamma(shape=amount, rate=ONE)
        elif self.family is laws.Poisson:
            law = laws.Poisson(amount)
        elif self.family is laws.Binomial:
            law = laws.Binomial(amount, self.p)
        else:
            law = laws.NegativeBinomial(amount, self.p, counts="failures")
        return tidy(Affine(law, shift, self.scale), context)


def named(law: Affine, context: Context) -> Affine:
    """By a named family, if a written law or a table belongs to one."""
    inner = law.law
    if isinstance(inner, laws.Finite):
        found_table = _as_binomial(inner.table, context)
        return law if found_table is None else found_table.moved(law.shift, law.scale)
    if isinstance(inner, laws.Mass):
        # A formula such as p (1 - p)**k is a law at p = 1 too, where it belongs to no family.
        for base, count in powers_of(inner["formula"])[1]:
            if count.has(*inner["variable"].leaves) and not base.has(*inner["variable"].leaves):
                context.case(base > 0)
        least = inner["low"]
        if not is_infinite(least) and context.knows(eq(inner.density(least), 1)):
            return Affine.constant(law.at(least))
    if isinstance(inner, laws.DiscreteUniform) and context.facts.is_zero(inner.count - 2):
        return Affine(laws.Bernoulli(HALF), law.at(inner["a"]), law.scale)
    found = as_named(inner, context)
    return law if found is None else Affine(found.law, law.at(found.shift), law.scale * found.scale)


def _as_binomial(table: list[tuple[Term, Term]], context: Context) -> Affine | None:
    if all(type(value) is Num for value, _ in table):
        table = sorted(table, key=lambda row: row[0].parts[0])
    trials, start = len(table) - 1, table[0][0]
    if not trials:
        return None
    step = table[1][0] - start
    p = context.simplify(add(*(k * chance for k, (_, chance) in enumerate(table))) / trials)
    for k, (value, chance) in enumerate(table[1:], 1):
        mass = comb(trials, k) * p**k * (1 - p) ** (trials - k)
        if not (context.facts.is_zero(value - start - k * step) and context.facts.is_zero(chance - mass)):
            return None
    if not context.case(p > 0):
        return Affine.constant(start)
    if not context.case(p < 1):
        return Affine.constant(table[-1][0])
    return Affine(laws.Bernoulli(p) if trials == 1 else laws.Binomial(as_term(trials), p), start, step)


def additive(affine: Affine, context: Context) -> Additive | None:
    affine = named(affine, context)
    law, shift, scale = affine.law, affine.shift, affine.scale
    if isinstance(law, laws.Normal):
        return Additive(laws.Normal, scale**2 * law.var, affine.at(law["mean"]))
    if isinstance(law, laws.StudentT) and law["df"] == ONE:
        return Additive(laws.Cauchy, absolute(scale), shift)
    if isinstance(law, laws.Cauchy):
        return Additive(laws.Cauchy, absolute(scale) * law["scale"], affine.at(law["location"]))
    if isinstance(law, laws.Gamma):
        return Additive(laws.Gamma, law.shape, shift, scale / law.rate)
    if isinstance(law, laws.Weibull) and law.shape == ONE:
        return Additive(laws.Gamma, ONE, shift, scale * law.scale)
    if isinstance(law, laws.Poisson):
        return Additive(laws.Poisson, law["mean"], shift, scale)
    if isinstance(law, laws.Bernoulli | laws.Binomial):
        return Additive(laws.Binomial, law.arguments.get("trials", ONE), shift, scale, law["p"])
    if isinstance(law, laws.NegativeBinomial):
        return Additive(laws.NegativeBinomial, law.r, affine.at(law.least), scale, law["p"])
    return None


def tidy(affine: Affine, context: Context) -> Affine:
    """With the shift and the scale moved into the law's own arguments, as far as its family allows."""
    simplify = context.simplify
    affine = Affine(
        affine.law.map(simplify) if "variable" not in affine.law.arguments else affine.law,
        simplify(affine.shift),
        simplify(affine.scale),
    )
    if isinstance(affine.law, laws.AnyLaw):
        return affine
    if not context.case(ne(affine.scale, 0)):
        return Affine.constant(affine.shift)
    found = _counting(affine, context) if affine.law.discrete else _continuous(affine, context)
    if found is None:
        return affine
    return Affine(found.law.map(simplify), simplify(found.shift), found.scale)


def _counting(affine: Affine, context: Context) -> Affine | None:
    law, shift, scale = affine.law, affine.shift, affine.scale
    if isinstance(law, laws.Finite):
        return Affine(_table([(affine.at(value), chance) for value, chance in law.table], context))
    if isinstance(law, laws.Bernoulli | laws.Binomial):
        trials, p = law.arguments.get("trials", ONE), law["p"]
        if context.knows(scale < 0):
            shift, scale, p = affine.at(trials), -scale, 1 - p
        return Affine(laws.Bernoulli(p) if trials == ONE else laws.Binomial(trials, p), shift, scale)
    if isinstance(law, laws.NegativeBinomial):
        start = affine.at(law.least)
        trials = context.facts.is_zero(start - scale * law.r) and context.facts.is_integer(law.r)
        counts = "trials" if trials else "failures"
        law = (
            laws.Geometric(law["p"], counts=counts)
            if law.r == ONE
            else laws.NegativeBinomial(law.r, law["p"], counts=counts)
        )
        return Affine(law, ZERO if trials else start, scale)
    if isinstance(law, laws.DiscreteUniform) and scale in (ONE, MINUS_ONE) and shift.integer:
        ends = [affine.at(end) for end in law.support()]
        return Affine(laws.DiscreteUniform(*(ends if scale == ONE else ends[::-1])))
    return None


def _table(rows: list[tuple[Term, Term]], context: Context) -> laws.Finite:
    table: dict[Term, Term] = {}
    for value, chance in rows:
        value = context.simplify(value)
        table[value] = table.get(value, ZERO) + chance
    return laws.Finite(table)


def tabulated(rows: list[tuple[Term, Term]], context: Context) -> Affine:
    """The law with these values and probabilities."""
    return tidy(named(Affine(_table(rows, context)), context), context)


def _continuous(affine: Affine, context: Context) -> Affine | None:
    law, shift, scale = affine.law, affine.shift, affine.scale
    if isinstance(law, laws.Normal):
        return Affine(laws.Normal(affine.at(law["mean"]), var=scale**2 * law.var))
    if isinstance(law, LocationScale):
        return Affine(type(law)(affine.at(law["location"]), absolute(scale) * law["scale"]))
    rising = context.knows(scale > 0)
    if not (rising or context.knows(scale < 0)):
        return None
    way, size = (ONE, scale) if rising else (MINUS_ONE, -scale)
    if isinstance(law, laws.Uniform) or (isinstance(law, laws.Beta) and law["a"] == law["b"] == ONE):
        ends = [affine.at(end) for end in law.support()]
        return Affine(laws.Uniform(*(ends if rising else ends[::-1])))
    if isinstance(law, laws.Beta) and not rising:
        return Affine(laws.Beta(law["b"], law["a"]), shift + scale, size)
    if isinstance(law, laws.StudentT):
        return Affine(laws.Cauchy(shift, size)) if law["df"] == ONE else Affine(law, shift, size)
    if isinstance(law, laws.Gamma) or (isinstance(law, laws.Weibull) and law.shape == ONE):
        rate = context.simplify((law.rate if isinstance(law, laws.Gamma) else 1 / law.scale) / size)
        if law.shape == ONE:
            law = laws.Exponential(rate=rate)
        else:
            law = laws.ChiSquared(2 * law.shape) if rate == HALF else laws.Gamma(shape=law.shape, rate=rate)
    elif isinstance(law, laws.Weibull):
        law = laws.Weibull(shape=law.shape, scale=law.scale * size)
    elif isinstance(law, laws.InverseGamma):
        law = laws.InverseGamma(shape=law["shape"], scale=law["scale"] * size)
    elif isinstance(law, laws.Pareto):
        law = laws.Pareto(shape=law["shape"], minimum=law["minimum"] * size)
    elif isinstance(law, laws.LogNormal):
        law = laws.LogNormal(law["mu"] + log(size), var=law.var)
    else:
        return None
    return Affine(law, shift, way)


def shown(affine: Affine, statistic: Term) -> tuple[Term, Family]:
    """The two sides of the line that says that the statistic has this law."""
    return affine.standardised(statistic), affine.law
