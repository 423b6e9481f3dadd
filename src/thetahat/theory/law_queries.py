"""PDF and CDF."""

from __future__ import annotations

from collections.abc import Callable

from thetahat.algebra.context import Context
from thetahat.algebra.logic import indicator
from thetahat.algebra.terms import Term
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.distributions.densities import CONVOLUTION, DENSITY, density_at
from thetahat.theory.distributions.holding import held_symbols, holding
from thetahat.theory.distributions.images import CHANGE_OF_VARIABLE
from thetahat.theory.expectation import averaging, expect
from thetahat.theory.moment_queries import mean
from thetahat.theory.reader import Reader, reads


def _at(point: Term, value: Callable[[Term, Context], Term], context: Context) -> Term:
    """A function of a statistic's law, at a point that may itself be random."""
    if not point.random:
        return value(point, averaging(context))
    held = held_symbols([point])
    return holding(lambda fixed: value(held[point], averaging(fixed)), held, context)


@reads(queries.PDF)
def _density(node: queries.PDF, read: Reader, context: Context) -> Term:
    statistic, point = read(node.statistic, averaging(context)), read(node.point, context)
    start = len(context.run.notes)
    found = _at(point, lambda at, inner: inner.simplify(density_at(statistic, at, inner, expect)), context)
    used = [note.rule for note in context.run.notes[start:]]
    rule = next((each for each in (CONVOLUTION, CHANGE_OF_VARIABLE) if each in used), DENSITY)
    context.cite(rule, shown.PDF(statistic, point), found)
    return found


@reads(queries.CDF)
def _distribution_function(node: queries.CDF, read: Reader, context: Context) -> Term:
    statistic, point = read(node.statistic, averaging(context)), read(node.point, context)
    return _at(point, lambda at, inner: mean(indicator(statistic <= at), [], inner), context)
