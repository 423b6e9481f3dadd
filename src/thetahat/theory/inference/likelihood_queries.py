"""Likelihood and LogLikelihood, at the true parameters or at others."""

from __future__ import annotations

from dataclasses import replace

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import log
from thetahat.algebra.logic import all_of, choice, conjuncts, eq, indicator, is_condition
from thetahat.algebra.questions import holds, with_sign
from thetahat.algebra.terms import ONE, ZERO, Term, add, exp, mul, power
from thetahat.laws.discrete import Bernoulli, Binomial, NegativeBinomial, Poisson
from thetahat.laws.model import Model
from thetahat.laws.written import Finite, Mass
from thetahat.syntax import queries
from thetahat.syntax.samples import Sample
from thetahat.theory.inference.likelihood import LIKELIHOOD, cells, log_likelihood, reason_for
from thetahat.theory.reader import Reader, reads
from thetahat.theory.written_laws import conditions_of

_ZERO_LIKELIHOOD = "the likelihood is 0, so it has no logarithm"


@reads(queries.Likelihood, queries.LogLikelihood, own_changes=True)
def _likelihood(node: queries.Likelihood, read: Reader, context: Context) -> Term:
    changes, logarithm = read.changes(node, context), isinstance(node, queries.LogLikelihood)
    parts = [_of_sample(sample, changes.get(sample), logarithm, read, context) for sample in node.data]
    context.cite(LIKELIHOOD, reason=reason_for(node.data))
    return add(*parts) if logarithm else mul(*parts)


def _of_sample(
    sample: Sample, moved: dict[Term, Term] | None, logarithm: bool, read: Reader, context: Context
) -> Term:
    true = model = read.model(sample, context)
    if moved is not None:
        model = context.run.models[read.names.samples[sample]].subs(moved).subs(context.facts.digest.values)
        model = replace(model, array=true.array)
        if model.shape != true.shape:
            raise Stuck("a likelihood is a statistic, so the size of its sample cannot be changed by subs")
        if not _is_in_space(model, sample, context):
            return _on_the_edge(model, logarithm, context)
    if isinstance(model.law, Finite):
        return _of_table(model, true, logarithm, context)
    found = log_likelihood(model, context.facts)
    support = all_of(*found.support) if moved is not None else all_of()
    if logarithm:
        context.need(support, _ZERO_LIKELIHOOD)
        return found.total
    density = model.law_of(found.entry).density(found.entry)
    plain = model.replace and density is not None and not any(map(is_condition, density.walk()))
    value = model.product(found.entry, density) if plain and density is not None else exp(found.total)
    return choice(support, value, ZERO)


def _is_in_space(model: Model, sample: Sample, context: Context) -> bool:
    """False on the edge of a discrete law's space, where an estimate may be and the masses have limits."""
    reason = f"the law of {sample} is outside its parameter space"
    space = [part for each in model.space() for part in conjuncts(each)]
    if isinstance(model.law, Bernoulli | Binomial | Poisson | NegativeBinomial):
        closure = all_of(*(with_sign(each, strict=False) for each in space))
        context.need(closure, reason)
        if not context.knows(all_of(*space)) and (context.random or not holds(all_of(*space), context)):
            return False
    for condition in space:
        if condition.random and not context.random and not holds(condition, context):
            raise Missing(reason)
        context.need(condition, reason)
    try:
        for condition in conditions_of(model.law, context):
            context.need(condition, reason)
    except Missing:
        if isinstance(model.law, Mass):
            raise Stuck(
                f"no rule for the likelihood of {sample} at the edge of its parameter space"
            ) from None
        raise
    return True


def _on_the_edge(model: Model, logarithm: bool, context: Context) -> Term:
    """The product of the masses, with 0**0 = 1."""
    entry = model.any_entry()
    law, inner = model.law_of(entry), model.inside(entry, context)
    low, high = law.support()
    inner.require(
        all_of(entry >= low, entry <= high), "both the support and the edge of the space are in play"
    )
    if isinstance(law, NegativeBinomial):
        inner.require(law.r > 0, "no rule for a negative binomial law with r = 0")
    mass = law.density(entry)
    assert mass is not None
    value = model.product(entry, mass)
    if logarithm:
        context.need(value > 0, _ZERO_LIKELIHOOD)
    return log(value) if logarithm else value


def _of_table(model: Model, true: Model, logarithm: bool, context: Context) -> Term:
    entry = model.any_entry()
    law, inner = model.law_of(entry), model.inside(entry, context)
    assert isinstance(law, Finite)
    if law.arguments["values"] != true.law_of(entry).arguments["values"]:
        raise Stuck("no rule for the likelihood of a Finite law whose values move with the parameter")
    table = cells(law, inner.facts)
    if not logarithm:
        return model.product(
            entry, mul(*(power(chance, indicator(eq(entry, value))) for value, chance in table))
        )
    pieces = []
    for value, chance in table:
        if inner.case(chance > 0):
            pieces.append(indicator(eq(entry, value)) * log(chance))
        elif model is not true:
            context.need(model.sum(entry, indicator(eq(entry, value))) < ONE, _ZERO_LIKELIHOOD)
    return model.sum(entry, add(*pieces))
