"""The global maximum in one variable: the methods in order."""

from __future__ import annotations

from collections.abc import Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck, TooLarge
from thetahat.algebra.functions import binomial, gamma
from thetahat.algebra.logic import eq, ne
from thetahat.algebra.optimisation.cells import Piece, by_cells, few_integers
from thetahat.algebra.optimisation.integers import by_differences
from thetahat.algebra.optimisation.intervals import Interval, interval_of
from thetahat.algebra.optimisation.kinks import by_quantile
from thetahat.algebra.optimisation.optimum import Goal, Optimum
from thetahat.algebra.optimisation.peaks import Problem, by_shape, by_slope
from thetahat.algebra.questions import holds
from thetahat.algebra.solving import NoClosedForm
from thetahat.algebra.terms import NONNEGATIVE, POSITIVE, Sign, Sym, Term, is_call


def posed(
    function: Term,
    x: Sym,
    conditions: Sequence[Term],
    goal: Goal,
    context: Context,
    lemmas: Sequence[Term] = (),
) -> Piece:
    """The problem on an interval, and the conditions that cut more out of it. x must be fresh."""
    interval, rest = interval_of(conditions, x, context)
    known = tuple(each for each in (*conditions, *lemmas) if each.has(x) and each not in rest)
    return Problem(function, x, interval, goal, known), rest


def maximise(piece: Piece, context: Context, lemmas: Sequence[Term] = ()) -> Optimum:
    """The piece's interval must hold a point. `Missing` means that there is no maximiser.

    The lemmas are free of the variable. Taking them in as facts is dear, so that waits until they are needed.
    """
    problem, rest = piece
    if not rest and (found := by_shape(problem, context, lemmas)) is not None:
        return found
    context.learn(*lemmas)
    if not rest:
        _learn_flatness(problem, context)
    few = few_integers(problem.interval, context) if problem.x.integer else None
    if rest or (few is not None and few <= 4 and not context.random):
        return by_cells([piece], context)
    if problem.x.integer and few is None and _has_factorial_in_sum(problem):
        raise NoClosedForm(
            "no rule finds the whole number {} at which {} is greatest", problem.x, problem.function
        )
    methods = [by_differences, _by_cells] if problem.x.integer else [by_slope, by_quantile, _by_cells]
    trouble = None
    for method in methods:
        try:
            with context.tentatively() as undo:
                if (found := method(problem, context)) is not None:
                    return found
                undo()
        except Stuck as error:
            # The later methods would need the roots of the same slope.
            if isinstance(error, TooLarge) or (isinstance(error, NoClosedForm) and method is by_slope):
                raise
            trouble = trouble or error
    assert trouble is not None
    raise trouble


def _learn_flatness(problem: Problem, context: Context) -> None:
    """A sum of squares that is linear along the whole line is constant, as it is where a design is all 0."""
    for lemma in problem.lemmas if problem.interval == Interval() else ():
        if isinstance(lemma, Sign) and lemma.signs in (POSITIVE, NONNEGATIVE):
            parts = context.facts.coefficients(lemma.term, problem.x) or []
            if len(parts) == 2 or (len(parts) == 3 and not holds(ne(parts[2], 0), context)):
                context.learn(eq(parts[1], 0))


def _has_factorial_in_sum(problem: Problem) -> bool:
    """Its steps are then polynomials whose degree is the size of the sample."""
    return problem.function.height > 0 and any(
        (is_call(part, binomial) or is_call(part, gamma))
        and part.has(problem.x)
        and not part.leaves <= problem.function.leaves
        for part in problem.function.walk()
    )


def _by_cells(problem: Problem, context: Context) -> Optimum | None:
    return by_cells([(problem, ())], context)
