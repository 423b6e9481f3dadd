"""The best unbiased estimator and the Cramér–Rao bound in a normal linear model."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.functions import gamma
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import any_of, eq, ne
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Add,
    Array,
    Entry,
    Mul,
    Sym,
    Term,
    add,
    fresh,
    small_integer,
    sum_over,
)
from thetahat.theory.inference.least_squares import LeastSquares
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.inference.targets import BY_INDEX, with_values
from thetahat.theory.optimality.factorisation import Copy
from thetahat.theory.optimality.unbiased import mean_of

NORMAL_THEORY = theorem(
    "complete_of_linear_model",
    "the least squares fit and the residual sum of squares are independent, and complete and sufficient",
    """In a normal linear model of rank r with N draws, the fitted means are unbiased, RSS/v is chi-squared
    on N − r degrees of freedom and independent of them, and the two are complete and sufficient. A function
    that takes two values at parameters with one law has no unbiased estimator, and vˢ has none with a
    finite variance unless N − r exceeds both 0 and −4s. The information is block diagonal: its inverse is
    the covariance of the fit for the means' parameters, and 2v²/N for v.""",
)
MOST_DEGREE = 4


def degree_in_means(goal: Term, fit: LeastSquares, context: Context) -> int | None:
    """If the goal is a polynomial in the means' parameters, with powers of the spread as coefficients."""
    names = tuple(fit.values)

    def degree(term: Term) -> int:
        if not term.has(*names):
            return 0
        if type(term) in (Sym, Entry):
            return 1
        if type(term) is Add:
            return max(map(degree, term.children))
        if type(term) is Mul:
            counts = [
                (base, small_integer(count) or 0) for base, count in term.factors if (base**count).has(*names)
            ]
            if all(count > 0 for _, count in counts):
                return sum(degree(base) * count for base, count in counts)
        return degree(term.children[0]) if is_finite_sum(term) else MOST_DEGREE + 1

    return (
        found
        if (found := degree(goal)) <= MOST_DEGREE and _by_spread(goal, fit, context) is not None
        else None
    )


def _by_spread(goal: Term, fit: LeastSquares, context: Context) -> list[tuple[Term, Term]] | None:
    """The goal as a sum of coefficient * variance**order."""
    spread, found = fit.model.spread, []
    if spread is None:
        return [(goal, ZERO)]
    facts = context.facts.plus(spread > 0)
    for monomial, weight in facts.collect(goal, lambda part: part.has(spread)).items():
        order = facts.simplify(diff(monomial, spread) * spread / monomial) if monomial.height == 0 else spread
        if order.leaves or monomial != spread**order:
            return None
        found.append((weight, order / fit.model.degree))
    return found


def _need_identified(goal: Term, fit: LeastSquares, context: Context) -> None:
    """The goal must not change along a direction in which the law does not."""
    size, spread = fresh(), fit.model.spread
    unknowns = (size, *fit.values, *(() if spread is None else (spread,)))
    for symbol in fit.free:
        steps = {}
        for x, value in fit.values.items():
            *level, own = value.children if isinstance(x, Array) else (value,)
            step = size * context.simplify(diff(own, symbol))
            steps[x] = BY_INDEX(*level, step) if level else step
        change = context.simplify(fit.model.shifted(goal, steps) - goal)
        for monomial, rate in context.facts.collect(change, lambda part: part.has(*unknowns)).items():
            tied = fit.model.constraints or fit.model.fixed
            if not monomial.plain or (tied and monomial.has(*fit.values)):
                raise Stuck("the target may not be identified")
            if not context.case(eq(rate, 0)):
                raise Missing("the target takes two values at parameters that give the data one law")


def best_unbiased(
    goal: Term, degree: int, fit: LeastSquares, copy_of: Callable[[], Copy], context: Context
) -> Term:
    """The goal at the fit, less the estimator of its bias, which has a lower degree."""
    _need_identified(goal, fit, context)
    values = {x: each.subs(dict.fromkeys(fit.free, ZERO)) for x, each in fit.values.items()}
    weights: dict[Term, Term] = {}
    for level in range(degree, -1, -2):
        parts, goal = _by_spread(goal, fit, context), ZERO
        if parts is None:
            raise Stuck("no unbiased estimator of the bias of the fit was found")
        for weight, order in parts:
            weights[order] = context.simplify(weights.get(order, ZERO) + weight)
            if level > 1 and weight.has(*values):
                copy, spread = copy_of(), fit.model.spread
                with sufficient("the mean of the target at the fit"), context.quietly():
                    mean = mean_of(copy.of(with_values(weight, values)), copy.context)
                goal -= copy.context.simplify(mean - weight) * (
                    ONE if spread is None else spread ** (order * fit.model.degree)
                )
    context.cite(NORMAL_THEORY)
    live = {order: weight for order, weight in weights.items() if order != ZERO and weight != ZERO}
    total = with_values(weights.get(ZERO, ZERO), values)
    for order, weight in live.items():
        half = context.simplify(fit.df / 2)
        if fit.has_residual() and context.case(half + 2 * order > 0):
            context.learn(fit.residual > 0)
            share = 1 / half if order == ONE else gamma(half) / gamma(half + order)
            total += with_values(weight, values) * share * (fit.residual / 2) ** order
            continue
        is_small = context.knows(any_of(half <= 0, half + 2 * order <= 0))
        varies = weight.has(*values)
        if (
            len(live) > 1
            or not is_small
            or (varies and not context.knows(ne(with_values(weight, values), 0)))
        ):
            raise Stuck("the sample is too small for this power of the variance")
        if varies or not context.case(eq(weight, 0)):
            raise Missing("the residuals are too few for an unbiased estimator with a finite variance")
    return context.simplify(total)


def bound(goal: Term, fit: LeastSquares, experiment: Experiment, context: Context) -> Term:
    """The variance of the goal's linear part at the fit, and the share of the spread."""
    model, pieces = fit.model, []
    _need_identified(goal, fit, context)

    def slope(x: Sym | Entry, inside: Context) -> Term:
        inside.require(experiment.at_truth(smoothness(goal, x)), "the target may not be differentiable")
        return experiment.at_truth(diff(goal, x))

    for x, value in fit.values.items():
        if isinstance(x, Sym):
            pieces.append(slope(x, context) * value)
        else:
            index, size = fresh("i", integer=True), value.children[1]
            each = slope(x[index], context.over(index, ONE, size)) * with_values(x[index], fit.values)
            pieces.append(sum_over(index, each, ONE, size))
    linear = context.simplify(closed(add(*pieces), context).subs(dict.fromkeys(fit.free, ZERO)))
    with sufficient("the variance of the fit"), context.quietly():
        value = mean_of(linear**2, context) - mean_of(linear, context) ** 2
    if (spread := model.spread) is not None:
        value += 2 * (slope(spread, context) * experiment.at_truth(spread) / model.degree) ** 2 / model.size
    context.cite(NORMAL_THEORY)
    return context.simplify(value)
