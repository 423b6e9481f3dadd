"""E[T]: the methods in order, and those that only take a statistic apart."""

from __future__ import annotations

from thetahat.algebra.calculus.spans import attempt
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import floor
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import choice, indicator, ne, negate
from thetahat.algebra.prover import proves
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    TRUE,
    Binder,
    Entry,
    Term,
    add,
    fresh,
    is_call,
    mul,
    power,
    powers_of,
    scale,
    sum_over,
)
from thetahat.laws import Normal
from thetahat.laws.model import model_of
from thetahat.theory import distributions, order
from thetahat.theory.moments import independent, kernels, products
from thetahat.theory.moments.draws import are_independent, draws_in, only_draw
from thetahat.theory.moments.linearity import LINEARITY
from thetahat.theory.one_variable import mean_under
from thetahat.theory.order.growth import degree_of, keeps_sign

FEW_STEPS = range(-2, 4)
INDEPENDENCE = theorem(
    "mean_of_independent_product",
    "independence",
    """A product of independent factors that are almost never zero has a mean exactly if each factor has one.
    Whenever each has one, the mean is the product of their means.""",
)


def averaging(context: Context) -> Context:
    """Where a statistic is read and averaged. What it needs of the draws, it needs almost surely."""

    def almost_surely(condition: Term) -> Term:
        for array in condition.arrays:
            for size in model_of(array, inner).shape if array.random else ():
                least = next((k for k in (2, 3) if inner.facts.plus(size >= k).knows(condition)), None)
                if least and inner.case(size >= least):
                    return TRUE
        if proves(condition, inner.facts):
            return TRUE
        with sufficient("the chance that the statistic does not exist"):
            return expect(indicator(negate(condition)), inner) <= 0

    inner = context.averaging(almost_surely)
    return inner


def expect(term: Term, context: Context) -> Term:
    """The mean, in a context from `averaging`. `Missing` means that this very term has none."""
    if type(term) is not Entry and term.random:
        # These read a statistic best as it was written, and its normal form costs more than they do.
        found = attempt(
            context,
            lambda: distributions.of_normal_spread(term, context, expect),
            lambda: order.chance_of_bound(term, context, expect),
        )
        if found is not None:
            return found
    return _of_prepared(context.facts.prepared(term), context)


def _of_prepared(term: Term, context: Context) -> Term:
    if not term.random:
        return term
    return context.first(
        lambda: _of_one_draw(term, context),
        lambda: _in_one_case(term, context),
        lambda: order.mean_of_comparisons(term, context),
        lambda: distributions.of_normal_spread(term, context, expect),
        lambda: independent.expect(term, context, expect),
        lambda: kernels.expect(term, context, expect, with_totals=False),
        lambda: distributions.of_folded_extreme(term, context, expect),
        lambda: _by_exchanging(term, context),
        lambda: order.expect(term, context, expect),
        lambda: _by_independence(term, context),
        lambda: distributions.by_scale(term, context, expect),
        lambda: distributions.expect(term, context, expect),
        lambda: products.of_vanishing_sum(term, context, expect),
        lambda: distributions.by_counts(term, context),
        lambda: distributions.mean_given_design(term, context, expect),
        lambda: _without_floor(term, context),
        lambda: _by_linearity(term, context),
        lambda: order.enumerated(term, context),
        lambda: kernels.expect(term, context, expect, with_totals=True),
        lambda: distributions.integrate_out(term, context, expect),
        lambda: _refuse(term),
    )


def _refuse(term: Term) -> Term:
    raise Stuck("no rule gives the mean of {}", term)


def _of_one_draw(term: Term, context: Context) -> Term | None:
    entry = only_draw(term)
    if entry is None:
        return None
    x = fresh(integer=entry.integer)
    return mean_under(model_of(entry.array, context).law_of(entry), x, term.subs({entry: x}), context, entry)


def _in_one_case(term: Term, context: Context) -> Term | None:
    """A choice between statistics that the parameters settle."""
    for part in term.walk():
        if is_call(part, choice) and part.random:
            holds, then, otherwise = part.children
            if not holds.random and holds.leaves <= term.leaves:
                return expect(term.subs({part: then if context.case(holds) else otherwise}), context)
    return None


def _without_floor(term: Term, context: Context) -> Term | None:
    """A floor of several draws that takes only a few values, as in a sum modulo 1, through indicators."""
    for part in term.walk():
        if is_call(part, floor) and part.leaves <= term.leaves and len(draws_in(part)) > 1:
            inner = part.children[0]
            low = next((edge for edge in FEW_STEPS[::-1] if context.knows(inner >= edge)), None)
            high = next((edge for edge in FEW_STEPS if context.knows(inner < edge + 1)), None)
            if low is not None and high is not None:
                steps = (indicator(inner >= edge) for edge in range(low + 1, high + 1))
                return expect(term.subs({part: low + add(*steps)}), context)
    return None


def _by_exchanging(term: Term, context: Context) -> Term | None:
    """As for X[1]/X.sum(), whose average over the draws is constant, or X[1]*X.max() in a normal sample."""
    averaged = kernels.averaged_over_draws(term, context)
    if averaged is None:
        return None
    if not averaged.random:
        return averaged if keeps_sign(term, context) else None
    normal = all(isinstance(model_of(array, context).law, Normal) for array in term.arrays if array.random)
    return order.expect(averaged, context, expect) if normal and degree_of(term) is not None else None


def _by_independence(term: Term, context: Context) -> Term | None:
    coefficient, factors = powers_of(context.simplify(term))
    groups: list[Term] = []
    constant: Term = scale(ONE, coefficient)
    for factor in (power(*pair) for pair in factors):
        if not factor.random:
            constant *= factor
            continue
        linked = [group for group in groups if not are_independent(group, factor, context)]
        groups = [*(group for group in groups if group not in linked), mul(factor, *linked)]
    if len(groups) < 2:
        return None
    means = []
    for group in groups:
        try:
            means.append(expect(group, context))
        except Missing:
            others = mul(constant, *(other for other in groups if other != group))
            context.require(ne(constant, 0), "the statistic may vanish")
            if not context.knows(ne(others, 0)):
                raise Stuck("a factor has no mean, but the others may vanish") from None
            raise
    context.cite(INDEPENDENCE)
    return mul(constant, *means)


def _by_linearity(term: Term, context: Context) -> Term | None:
    parts = context.facts.collect(term, lambda part: part.random)
    random = [monomial for monomial in parts if monomial.random]
    if random == [term]:
        return _term_by_term(term, context) if isinstance(term, Binder) else None
    means, missing = {}, {}
    for monomial in parts:
        if monomial == term or context.facts.prepared(monomial) == term:
            return None
        try:
            means[monomial] = expect(monomial, context)
        except Missing as error:
            missing[monomial] = error
    if len(missing) > 1:
        raise Stuck("several terms of the statistic have no mean, and they might cancel")
    for monomial, absence in missing.items():
        context.require(ne(parts[monomial], 0), "a term that has no mean may vanish")
        raise absence
    context.cite(LINEARITY)
    return add(*(parts[monomial] * mean for monomial, mean in means.items()))


def _term_by_term(total: Binder, context: Context) -> Term | None:
    if not is_finite_sum(total) or total.low.random or total.high.random:
        return None
    index, body = total.opened()
    try:
        mean = expect(body, context.over(index, total.low, total.high))
    except Missing as error:
        # A sum of independent terms has a mean only if each term has.
        entry = only_draw(body)
        apart = entry is not None and index in entry.indices and model_of(entry.array, context).replace
        if apart and context.case(total.high >= total.low):
            raise
        raise Stuck(f"a term of the sum has no mean: {error}") from None
    context.cite(LINEARITY)
    return sum_over(index, mean, total.low, total.high)
