"""Posterior means, as a ratio of two integrals of the likelihood against the prior."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import permutations, product
from math import prod
from typing import Any

from sympy import Basic

from thetahat.algebra.axioms import each_bound
from thetahat.algebra.calculus import Conditional, integrate, summate
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import ceiling, floor, maximum, minimum
from thetahat.algebra.logic import all_of, indicator
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.questions import holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    E_BASE,
    ONE,
    TRUE,
    ZERO,
    Binder,
    Sym,
    Term,
    add,
    exp,
    fresh,
    has_sign,
    integral_over,
    is_infinite,
    mul,
    power,
    powers_of,
    sum_over,
)
from thetahat.laws.family import Family
from thetahat.laws.model import Model
from thetahat.laws.written import Finite
from thetahat.syntax import queries
from thetahat.theory.inference.likelihood import log_likelihood
from thetahat.theory.inference.parameters import experiment, parameter_of
from thetahat.theory.inference.summaries import Summaries
from thetahat.theory.optimality.lines import Naming, quietly
from thetahat.theory.reader import Reader, reads
from thetahat.theory.written_laws import conditions_of

BAYES = theorem(
    "posterior_mean_by_bayes",
    "Bayes' theorem",
    """The posterior mean of g is the integral of g L against the prior, over that of L. Factors of the
    likelihood L that are free of the parameters cancel. It exists exactly if both converge absolutely and
    the second is not 0.""",
)
MOST_ATOMS = 200


@dataclass(frozen=True)
class Range:
    x: Sym
    low: Term
    high: Term

    def total(self, body: Term, context: Context) -> Term:
        if self.x.integer:
            return summate(body, self.x, self.low, self.high, context, Conditional.DIVERGES)
        if not (self.low.random and self.high.random):
            return integrate(body, self.x, self.low, self.high, context)
        # Ends that are extremes of the data make each question about the range dear, so they get names.
        summaries = Summaries()
        low, high = summaries.name(self.low), summaries.name(self.high)
        summaries.known += [
            low < high,
            *(low >= end for end in each_bound(self.low, maximum) if not end.random),
        ]
        summaries.known += [has_sign(low, context.facts.evident(self.low))]
        summaries.known += [high <= end for end in each_bound(self.high, minimum) if not end.random]
        with summaries.standing_in(context) as named:
            return integrate(body, self.x, low, high, named).subs(summaries.meanings)


@dataclass(frozen=True)
class Kernel:
    """The posterior is proportional to `weight` on the ranges. `sure` if its total is positive."""

    target: Term
    weight: Term
    ranges: tuple[Range, ...]
    sure: bool


@reads(queries.PosteriorMean)
def _posterior_mean(node: queries.PosteriorMean, read: Reader, context: Context) -> Term:
    if read.stand_ins or any(each in read.bound for each in node.prior.laws):
        raise Stuck("subs does not reach inside PosteriorMean: use it on the closed form instead")
    with quietly(context):
        laws = node.prior.laws
        others = {name: law for name, law in laws.items() if not isinstance(law, Finite)}
        if any(law.free_symbols & set(laws) for name, law in laws.items() if name not in others):
            raise Stuck("no rule for a Finite prior that depends on another parameter with a prior")
        tables = {name: _table(law, read, context) for name, law in laws.items() if name not in others}
        if prod(map(len, tables.values())) > MOST_ATOMS:
            raise Stuck(f"the priors have more than {MOST_ATOMS} atoms in all")
        kernels = []
        for atoms in product(*tables.values()):
            chance = mul(*(chance for _, chance in atoms))
            if context.case(chance > 0):
                fixed = {name: value for name, (value, _) in zip(tables, atoms, strict=True)}
                kernel = _kernel(node, fixed, others, read, context)
                kernels += [replace(kernel, weight=chance * kernel.weight)] if kernel else []
        if not kernels:
            raise Missing("the data are impossible under the prior")
        if not tables:
            kernels = [_without_constants(kernels[0], context)]
        bottom = context.simplify(add(*(_total(each.weight, each, context) for each in kernels)))
        if not any(each.sure for each in kernels):
            context.need(bottom > 0, "the data are impossible under the prior")
        top = context.simplify(add(*(_weighted(each, context) for each in kernels)))
    value = context.simplify(top / bottom)
    if not tables and len(others) == 1 and not read.bound:
        _explain(kernels[0], top, bottom, read, context)
    context.cite(BAYES, *(() if read.bound else (node, value)))
    return value


def _table(law: Family, read: Reader, context: Context) -> Sequence[tuple[Term, Term]]:
    found = read.need_law(law, context)
    assert isinstance(found, Finite)
    return found.table


def _priors(
    laws: dict[Basic, Family], values: dict[Basic, Term], read: Reader, context: Context
) -> dict[Sym, Family]:
    """By the symbol that stands for each parameter. One may depend on those before it, but not its range."""
    found: dict[Sym, Family] = {}
    pending, inside = dict(laws), context
    while pending:
        name = next((name for name, law in pending.items() if not law.free_symbols & set(pending)), None)
        if name is None:
            raise Stuck("the priors depend on each other in a circle")
        x, law = values[name], pending.pop(name)
        assert isinstance(x, Sym)
        if law.free_symbols & set(values):
            with sufficient("a prior, at some value of its own parameters"):
                found[x] = read.binding(values).need_law(law, inside)
        else:
            found[x] = read.need_law(law, context)
        if any(end.has(*found) for end in found[x].support()):
            raise Stuck("no rule for a prior whose range depends on another parameter with a prior")
        inside = inside.over(x, *found[x].support())
    return found


def _kernel(
    node: queries.PosteriorMean,
    fixed: dict[Basic, Term],
    laws: dict[Basic, Family],
    read: Reader,
    context: Context,
) -> Kernel | None:
    """Where those whose priors are tables have the `fixed` values. None if the data are impossible."""
    names = {name: fresh(str(name), integer=law.discrete) for name, law in laws.items()}
    read.names.originals.update({x: name for name, x in names.items()})
    values: dict[Basic, Term] = {**fixed, **names}
    priors = _priors(laws, values, read, context)
    true = {name: parameter_of(name, node.data, read, context) for name in values}
    found = experiment(node.data, true.values(), read, context)
    point: dict[Any, Term] = {found.candidates[true[name]]: x for name, x in values.items()}
    ranges = [Range(x, *law.support()) for x, law in priors.items()]
    inside = _inside(ranges, context)
    models = [model.subs(point) for model in found.models]
    for model in models:
        _require_law(model, inside)
    with sufficient("the target, at some parameter that the prior allows"):
        target = inside.simplify(read.binding(values)(node.target, inside))
    parts = [log_likelihood(model, inside.facts) for model in models]
    support = [each for part in parts for each in part.support]
    support = [each for each in support if each.has(*names.values()) or (fixed and not context.knows(each))]
    for place, span in enumerate(ranges):
        own = [each for each in support if each.has(span.x) and sum(map(each.has, names.values())) == 1]
        if own:
            support = [each for each in support if each not in own]
            cut = _cut(span, own, context)
            if cut is None:
                return None
            ranges[place] = cut[0]
            context.learn(cut[0].low >= span.low if not is_infinite(span.low) else TRUE)
            support += cut[1]
    inside = _inside(ranges, context)
    inside.learn(*(x >= law.support()[0] for x, law in priors.items()))
    densities = [density for x, law in priors.items() if (density := law.density(x)) is not None]
    if len(densities) < len(priors):
        raise Stuck("only the moments of this prior are known")
    prior = mul(*densities)
    level = add(*(part.total for part in parts))
    if not fixed:
        pieces = inside.facts.collect(level, lambda part: part.has(*names.values()))
        level = add(*(weight * monomial for monomial, weight in pieces.items() if monomial != ONE))
    weight = inside.simplify(exp(level) * prior) * indicator(all_of(*support))
    return Kernel(
        target,
        weight,
        tuple(ranges),
        not support and (not any(p.support for p in parts) or inside.knows(prior > 0)),
    )


def _inside(ranges: Sequence[Range], context: Context) -> Context:
    for span in ranges:
        context = context.over(span.x, span.low, span.high)
    return context


def _require_law(model: Model, inside: Context) -> None:
    reason = "the prior gives weight to parameters at which the data have no law"
    for condition in model.space():
        inside.require(condition, reason)
    entry = model.any_entry()
    law, inner = model.law_of(entry), model.inside(entry, inside)
    with sufficient(reason):
        for condition in conditions_of(law, inner):
            inner.require(condition, reason)
    if isinstance(law, Finite):
        inner.require(all_of(*(chance > 0 for _, chance in law.table)), "a probability may be 0")
        if any(value.leaves for value, _ in law.table):
            raise Stuck("no rule for the likelihood of a Finite law whose values are not numbers")


def _cut(span: Range, conditions: list[Term], context: Context) -> tuple[Range, list[Term]] | None:
    """The part of the prior's range that the data allow, and the conditions that it does not express."""
    ends = [span.x >= span.low, span.x <= span.high]
    interval, rest = interval_of([*(each for each in ends if each.has(span.x)), *conditions], span.x, context)
    if span.x.integer and not all(end.closed for end in (*interval.lows, *interval.highs)):
        return span, conditions
    low, high = interval.low, interval.high
    if span.x.integer:
        low, high = (
            end if is_infinite(end) else whole(end) for end, whole in ((low, ceiling), (high, floor))
        )
    if not holds(low <= high if span.x.integer else low < high, context):
        return None
    return Range(span.x, *(end if is_infinite(end) else context.simplify(end) for end in (low, high))), rest


def _without_constants(kernel: Kernel, context: Context) -> Kernel:
    """Positive factors that are free of the parameters cancel."""
    names, facts = [span.x for span in kernel.ranges], _inside(kernel.ranges, context).facts
    coefficient, factors = powers_of(kernel.weight)
    kept = [ONE if coefficient > 0 else -ONE]
    for base, count in factors:
        if base is E_BASE:
            pieces = facts.collect(count, lambda part: part.has(*names))
            count = add(*(weight * monomial for monomial, weight in pieces.items() if monomial != ONE))
        if base.has(*names) or count.has(*names) or not context.knows(base > 0):
            kept.append(power(base, count))
    return replace(kernel, weight=mul(*kept))


def _total(body: Term, kernel: Kernel, context: Context) -> Term:
    """For a body of one sign, or one that converges absolutely, so that any order of integration will do."""

    def in_order(ranges: Sequence[Range]) -> Term:
        found = body
        for count in range(len(ranges), 0, -1):
            inside = _inside(ranges[: count - 1], context)
            found = inside.simplify(ranges[count - 1].total(found, inside))
            if count > 1 and any(isinstance(part, Binder) and part.has(ranges[0].x) for part in found.walk()):
                raise Stuck("no closed form was found for the integral over {}", ranges[count - 1].x)
        return found

    return context.first(*(partial(in_order, each) for each in permutations(kernel.ranges)))


def _weighted(kernel: Kernel, context: Context) -> Term:
    if len(kernel.ranges) > 1:
        inside = _inside(kernel.ranges, context)
        if not (inside.knows(kernel.target >= 0) or inside.knows(kernel.target <= 0)):
            with sufficient("the order of integration may matter"):
                _total(kernel.target**2 * kernel.weight, kernel, context)
    return _total(kernel.target * kernel.weight, kernel, context)


def _explain(kernel: Kernel, top: Term, bottom: Term, read: Reader, context: Context) -> None:
    (span,) = kernel.ranges
    over = sum_over if span.x.integer else integral_over
    first: Any = Naming(
        "the posterior is proportional to {}, the likelihood times the prior", [kernel.weight], read
    )
    for body, value, reason in (
        (kernel.weight, bottom, first),
        (kernel.target * kernel.weight, top, "the same, weighted by the target"),
    ):
        if body != ZERO:
            context.cite(BAYES, partial(over, span.x, body, span.low, span.high), value, reason=reason)
