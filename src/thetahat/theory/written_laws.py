"""Where a Density or a Mass is a law, and which named law it is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from thetahat.algebra.budget import capped
from thetahat.algebra.calculus import Conditional, integrate, summate
from thetahat.algebra.calculus.cuts import where
from thetahat.algebra.calculus.hypergeometric import as_hypergeometric
from thetahat.algebra.calculus.spans import Span, attempt, sign_in
from thetahat.algebra.context import Context, Run
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.functions import absolute, log
from thetahat.algebra.indexed import Range, unrolled
from thetahat.algebra.logic import all_of, any_of, conjuncts, eq, ne
from thetahat.algebra.prover import is_impossible
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    FALSE,
    MINUS_ONE,
    ONE,
    POSITIVE,
    TRUE,
    ZERO,
    Num,
    Term,
    fresh,
    is_call,
    is_infinite,
    mul,
    power,
    powers_of,
    small_integer,
    sqrt,
)
from thetahat.laws.discrete import Bernoulli, Binomial, DiscreteUniform, Geometric, NegativeBinomial, Poisson
from thetahat.laws.family import Family
from thetahat.laws.location_scale import Cauchy, Laplace, Normal, StudentT, Uniform
from thetahat.laws.positive import Beta, Exponential, FisherF, Gamma, InverseGamma, LogNormal, Pareto, Weibull
from thetahat.laws.written import ByFormula, Finite

SAME_KERNEL = theorem(
    "law_by_kernel",
    "recognising the law",
    "Two laws on one range whose densities or masses are positive and proportional there are the same law.",
)
MOST_CASES = 32
MOST_SEARCH = 60_000  # steps, for where a formula is negative


def conditions_of(law: Family, context: Context) -> list[Term]:
    """Beyond `law.space()`, exactly where the law is one: nowhere negative, and with a total of 1."""
    if not isinstance(law, ByFormula):
        return []
    pending: list[tuple[Term, ...]] = [()]
    regions, fails = [], False
    for _ in range(MOST_CASES):
        path = pending.pop()
        run = Run(context.run.given, list(path), models=context.run.models)
        case = Context(context.facts.plus(*law.space(), *path), run)
        try:
            found = [FALSE] if case.facts.contradictory else _in_one_case(law, case)
        except Missing:
            found = [FALSE]
        except Stuck as error:
            if isinstance(error, TooLarge) or not is_impossible(case.facts):
                raise
            found = [FALSE]
        if FALSE in found or case.facts.plus(*found).contradictory:
            fails = fails or not context.facts.plus(*run.path).contradictory
        else:
            regions.append((run.path, found))
        pending += run.later
        if not pending:
            break
    else:
        raise Stuck("too many cases to tell where this formula is a law")
    if not fails and all(not found for _, found in regions) and regions:
        return []
    if len(regions) == 1:
        return [*regions[0][0], *regions[0][1]]
    return [any_of(*(all_of(*path, *found) for path, found in regions))]


def _in_one_case(law: ByFormula, context: Context) -> list[Term]:
    x, (low, high) = fresh(integer=law.discrete), map(context.facts.substituted, law.support())
    span, formula = Span(x, low, high, context), context.facts.substituted(law.density(x))
    found = [part for part in conjuncts(_never_negative(formula, span)) if not context.knows(part)]
    if FALSE in found:
        return found
    context.learn(*found)
    if law.discrete:
        total = summate(formula, x, low, high, context, Conditional.DIVERGES)
    else:
        total = integrate(formula, x, low, high, context)
    total = context.simplify(total)
    if context.facts.is_zero(total - 1) or context.proves(eq(total, 1)):
        return found
    if context.proves(ne(total, 1)):
        return [FALSE]
    if not total.leaves:
        raise Stuck("cannot tell whether the formula's total, {}, is 1", total)
    return [*found, eq(total, 1)]


def _never_negative(formula: Term, span: Span) -> Term:
    """Exactly so for a formula that is not 0 throughout, which a total of 1 rules out."""
    x, facts = span.x, span.facts
    if facts.knows(formula >= 0):
        return TRUE
    if x.integer and span.is_finite and (values := unrolled(Range(x, span.low, span.high), formula, 40)):
        return all_of(*(value >= 0 for value in values))
    if x.integer and _alternates(formula, span):
        return FALSE
    facts = span.facts
    if facts.knows(formula >= 0):
        return TRUE
    coefficient, factors = powers_of(facts.simplify(formula))
    unsure = mul(
        Num(coefficient), *(power(*pair) for pair in factors if facts.sign(power(*pair)) != POSITIVE)
    )
    if not unsure.has(x):
        return unsure > 0
    line = facts.coefficients(unsure, x)
    if line is not None and len(line) == 2:
        ends = (
            inward * line[1] <= 0 if is_infinite(end) else line[0] + line[1] * end >= 0
            for end, inward in span.ends
        )
        return all_of(*ends, line[0] >= 0 if is_infinite(span.low) and is_infinite(span.high) else TRUE)
    with capped(MOST_SEARCH):
        found = attempt(
            span.context, lambda: where(formula < 0, span, lambda _, below: ONE if below else ZERO)
        )
    if found is None:
        raise Stuck("cannot tell where the formula {} is negative", formula)
    return eq(found, 0)


def _alternates(formula: Term, span: Span) -> bool:
    """Whether successive values have opposite signs, in the case that settles the sign of each base."""
    k, context = span.x, span.context
    for base, count in powers_of(span.facts.simplify(formula))[1]:
        if count.has(k) and not base.has(k):
            sign_in(base, context)
    moving = span.apart(span.facts.simplify(formula))[1]
    for base, count in powers_of(moving)[1]:
        slope = small_integer(context.simplify(count.subs({k: k + 1}) - count)) or 0
        if base == MINUS_ONE and slope % 2 and span.facts.knows(moving / base**count > 0):
            return context.case(span.low < span.high)
    return False


@dataclass(frozen=True)
class NamedLaw:
    """The law of `shift + scale * Z`, where Z follows `law`. A discrete law's scale is 1."""

    law: Family
    shift: Term = ZERO
    scale: Term = ONE


def as_named(law: Family, context: Context) -> NamedLaw | None:
    """The named family that a law belongs to. A named law, or any other table, comes back as it is."""
    if isinstance(law, Finite):
        table = dict(law.table)
        coin = (
            len(law.table) == 2
            and set(table) == {ZERO, ONE}
            and context.knows(all_of(table[ZERO] > 0, table[ONE] > 0))
        )
        return NamedLaw(Bernoulli(table[ONE]) if coin else law)
    if not isinstance(law, ByFormula):
        return NamedLaw(law)
    return attempt(context, lambda: _recognised(law, context))


def _recognised(law: ByFormula, context: Context) -> NamedLaw | None:
    span = Span(fresh(integer=law.discrete), *law.support(), context)
    formula = span.facts.simplify(law.density(span.x))
    found = _by_ratio(formula, span) if law.discrete else _by_proposal(span.apart(formula)[1], span)
    if found is None or not all(map(context.case, found.law.space())):
        return None
    context.cite(SAME_KERNEL)
    return found


def _by_ratio(formula: Term, span: Span) -> NamedLaw | None:
    """In j = k - low, each named mass function has its own ratio of successive terms."""
    low, high, simplify = span.low, span.high, span.context.simplify
    if is_infinite(low):
        return None
    if not formula.has(span.x):
        return NamedLaw(DiscreteUniform(low, high))
    if simplify(high - low) == ONE:
        return NamedLaw(Bernoulli(simplify(formula.subs({span.x: high}))), low)
    found = as_hypergeometric(formula, span, absorb=True) if span.facts.knows(formula > 0) else None
    if found is None:
        return None
    z, ups, downs = (
        found.ratio,
        [simplify(up + low) for up in found.ups],
        [simplify(d + low) for d in found.downs],
    )
    if span.is_finite:
        is_binomial = downs == [ONE] and len(ups) == 1 and simplify(ups[0] + high - low) == ZERO
        return NamedLaw(Binomial(simplify(high - low), simplify(z / (z - 1))), low) if is_binomial else None
    if not ups and downs == [ONE]:
        return NamedLaw(Poisson(z), low)
    if (ups or downs) and (len(ups) != 1 or downs != [ONE]):
        return None
    p, trials = simplify(1 - z), simplify(low) == (ups[0] if ups else ONE)
    counts = "trials" if trials else "failures"
    named = NegativeBinomial(ups[0], p, counts=counts) if ups else Geometric(p, counts=counts)
    return NamedLaw(named, ZERO if trials else low)


def _by_proposal(kernel: Term, span: Span) -> NamedLaw | None:
    """Read a candidate off the logarithm of the kernel, and confirm that the two are proportional."""
    x, facts = span.x, span.facts
    kernel = -kernel if facts.knows(kernel < 0) else kernel
    if not facts.knows(kernel > 0):
        return None
    logarithm = facts.simplify(log(kernel))
    for named in _proposals(logarithm, span):
        law = named.law.map(span.context.simplify)
        density = law.density((x - named.shift) / named.scale)
        assert density is not None
        inner = facts.plus(*law.space())
        if not inner.contradictory and not inner.simplify(log(density) - logarithm).has(x):
            return NamedLaw(law, span.context.simplify(named.shift), span.context.simplify(named.scale))
    return None


def _proposals(logarithm: Term, span: Span) -> Iterator[NamedLaw]:
    """Laws whose support is the range."""
    x, low, high, facts = span.x, span.low, span.high, span.facts
    parts = facts.collect(logarithm, lambda part: part.has(x))
    parts.pop(ONE, None)
    # The weight of each log |x - root|, and of each logarithm of a quadratic.
    roots: dict[Term, Term] = {}
    bells = []
    for monomial, weight in parts.items():
        weights = facts.coefficients(monomial.children[0], x) if is_call(monomial, log) else None
        if weights is not None and len(weights) == 2 and span.context.knows(ne(weights[1], 0)):
            roots[span.context.simplify(-weights[0] / weights[1])] = weight
        elif weights is not None and len(weights) == 3 and span.context.knows(ne(weights[2], 0)):
            centre = -weights[1] / (2 * weights[2])
            bells.append((centre, weights[0] / weights[2] - centre**2, weight))
    if span.is_finite:
        a, b = (roots.get(span.context.simplify(end), ZERO) + 1 for end in (low, high))
        yield NamedLaw(Beta(a, b), low, high - low) if parts else NamedLaw(Uniform(low, high))
    elif is_infinite(low) and is_infinite(high):
        yield from _on_line(parts, bells, span)
    else:
        end, way = (high, MINUS_ONE) if is_infinite(low) else (low, ONE)
        yield from _on_half_line(logarithm, roots, span.context.simplify(end), way, span)


def _on_line(parts: dict[Term, Term], bells: list[tuple[Term, Term, Term]], span: Span) -> Iterator[NamedLaw]:
    x = span.x
    if x**2 in parts:
        yield NamedLaw(Normal(-parts.get(x, ZERO) / (2 * parts[x**2]), var=-1 / (2 * parts[x**2])))
    for monomial, weight in parts.items():
        line = span.facts.coefficients(monomial.children[0], x) if is_call(monomial, absolute) else None
        if line is not None and len(line) == 2:
            yield NamedLaw(Laplace(-line[0] / line[1], -1 / (weight * absolute(line[1]))))
    for centre, square, weight in bells:
        df = -2 * weight - 1
        if span.context.knows(square > 0):
            yield (
                NamedLaw(Cauchy(centre, sqrt(square)))
                if df == ONE
                else NamedLaw(StudentT(df), centre, sqrt(square / df))
            )


def _on_half_line(
    logarithm: Term, roots: dict[Term, Term], end: Term, way: Term, span: Span
) -> Iterator[NamedLaw]:
    y = fresh("y")
    facts = span.context.facts.plus(y > 0)
    parts = facts.collect(logarithm.subs({span.x: end + way * y}), lambda part: part.has(y))
    parts.pop(ONE, None)
    shape = parts.pop(log(y), ZERO) + 1
    if len(parts) != 1:
        return
    ((monomial, weight),) = parts.items()
    named: Family
    if monomial == y:
        named = Exponential(rate=-weight) if shape == ONE else Gamma(shape=shape, rate=-weight)
    elif monomial == 1 / y:
        named = InverseGamma(shape=-shape, scale=-weight)
    elif monomial == log(y) ** 2:
        named = LogNormal(-shape / (2 * weight), var=-1 / (2 * weight))
    elif is_call(monomial, log):
        for root in (root for root in roots if root != end):
            gap, tail = way * (end - root), -weight - shape
            if shape == ONE:
                yield NamedLaw(Pareto(shape=tail, minimum=gap), root, way)
            else:
                yield NamedLaw(FisherF(2 * shape, 2 * tail), end, way * gap * shape / tail)
        return
    elif span.context.knows(all_of(weight < 0, shape > 0)):
        named = Weibull(shape=shape, scale=(-weight) ** (-1 / shape))
    else:
        return
    yield NamedLaw(named, end, way)
