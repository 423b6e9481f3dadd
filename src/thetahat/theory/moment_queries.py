"""E, Var, Cov, Bias and MSE."""

from __future__ import annotations

import sympy

from thetahat.algebra.calculus import closed
from thetahat.algebra.context import Context
from thetahat.algebra.logic import all_of, indicator, is_condition
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import Term
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.bounds import unknown_mean
from thetahat.theory.conditioning import mean_given, mean_in_stages
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.moments.linearity import LINEARITY
from thetahat.theory.reader import Reader, reads

VARIANCE = theorem(
    "variance_from_moments",
    "the variance from the first two moments",
    "Var(T) exists exactly if E[T²] does, and is E[T²] − E[T]².",
)
COVARIANCE = theorem(
    "covariance_from_moments",
    "the covariance from the moments",
    "Cov(S, T) is E[ST] − E[S] E[T], and exists exactly if those three do.",
)
BIAS = theorem("bias_is_mean_less_target", "the definition of the bias", "Bias(T, g) is E[T] − g.")
DECOMPOSITION = theorem(
    "mse_is_variance_plus_squared_bias",
    "the variance plus the squared bias",
    "MSE(T, g) is E[(T − g)²], which for a constant g is Var(T) + (E[T] − g)².",
)


def mean(term: Term, given: list[Term], context: Context) -> Term:
    """E[term | given], in closed form as far as there is one. The context is from `averaging`."""
    if given:
        found = mean_given(term, given, context)
    else:
        found = context.first(
            lambda: expect(term, context),
            lambda: mean_in_stages(term, context),
            lambda: unknown_mean(term, context),
        )
    return context.simplify(closed(found, context) if found.height else found)


def variance(term: Term, given: list[Term], context: Context) -> Term:
    with context.quietly():
        second, first = mean(term**2, given, context), mean(term, given, context)
    value = context.simplify(second - first**2)
    context.cite(VARIANCE, *(() if given else (shown.VAR(term), value)))
    return value


def _statistic(node: sympy.Expr, read: Reader, context: Context) -> Term:
    term = read(node, context)
    if term.random and not (read.bound or read.stand_ins or node.has(queries.Query)):
        read.names.spellings.append((term, node))
    return term


def read_given(node: queries.Query, read: Reader, context: Context) -> list[Term]:
    return [term for part in node.given for term in read.statistics(part, context)]


@reads(queries.E)
def _mean(node: queries.E, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    given = read_given(node, read, inner)
    return mean(_statistic(node.statistic, read, under(given, inner)), given, inner)


@reads(queries.Var)
def _variance(node: queries.Var, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    given = read_given(node, read, inner)
    return variance(_statistic(node.statistic, read, under(given, inner)), given, inner)


@reads(queries.Cov)
def _covariance(node: queries.Cov, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    given = read_given(node, read, inner)
    first, second = (_statistic(part, read, under(given, inner)) for part in (node.first, node.second))
    with context.quietly():
        joint, left, right = (mean(term, given, inner) for term in (first * second, first, second))
    inner.cite(COVARIANCE)
    return inner.simplify(joint - left * right)


@reads(queries.P)
def _probability(node: queries.P, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    given = read_given(node, read, inner)
    return mean(indicator(read(node.event, under(given, inner))), given, inner)


@reads(queries.Bias)
def _bias(node: queries.Bias, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    term = _statistic(node.statistic, read, inner)
    centre, target = mean(term, [], inner), read(node.target, context)
    context.cite(LINEARITY, shown.E(term), centre, reason="simplifying")
    context.cite(BIAS, shown.BIAS(term, target), shown.E(term) - target)
    return centre - target


@reads(queries.MSE)
def _mean_squared_error(node: queries.MSE, read: Reader, context: Context) -> Term:
    inner = averaging(context)
    term, target = _statistic(node.statistic, read, inner), read(node.target, inner)
    with context.quietly():
        value = mean((term - target) ** 2, [], inner)
    inner.cite(DECOMPOSITION)
    return value


def under(given: list[Term], context: Context) -> Context:
    """A statistic need exist only on the event that is conditioned on."""
    events = [term for term in given if is_condition(term)]
    return context.given(all_of(*events)) if events else context
