"""The global maximum in one variable: the methods in order."""

from __future__ import annotations

from collections.abc import Sequence

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.optimisation.integers import by_differences
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.optimum import Goal, Optimum
from thetahat.algebra.optimisation.peaks import Problem, by_slope
from thetahat.algebra.terms import Sym, Term


def maximise(
    function: Term,
    x: Sym,
    conditions: Sequence[Term],
    goal: Goal,
    context: Context,
    lemmas: Sequence[Term] = (),
) -> Optimum:
    """Over every x that meets the conditions, of which there must be one. The facts must not mention x.

    `Missing` means that there is no maximiser. Where there are several, the result has a tie.
    """
    interval, rest = interval_of(conditions, x, context)
    return maximise_on(
        Problem(function, x, interval, goal, (*(each for each in conditions if each not in rest), *lemmas)),
        rest,
        context,
    )


def maximise_on(problem: Problem, rest: Sequence[Term], context: Context) -> Optimum:
    """Over the part of the problem's interval where the conditions in `rest` hold."""
    found = None if rest else (by_differences if problem.x.integer else by_slope)(problem, context)
    if found is None:
        raise Stuck(f"no rule finds the {problem.goal.best} of {{}}", problem.function)
    return found
