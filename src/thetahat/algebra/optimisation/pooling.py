"""Two variables that only an inequality ties together, such as two means that are known to be in order."""

from __future__ import annotations

from dataclasses import replace

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.functions import log
from thetahat.algebra.linear import is_linear
from thetahat.algebra.logic import eq
from thetahat.algebra.optimisation.peaks import MONOTONE, ONE_SIGN_CHANGE
from thetahat.algebra.optimisation.profiling import (
    Maximiser,
    Task,
    interior,
    maximise_jointly,
    separated,
    without_equations,
)
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.questions import continuity, holds
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import NONNEGATIVE, POSITIVE, Sign, Term, fresh, is_call

POOLING = theorem(
    "maximum_by_pooling",
    "the separate maxima if they meet the constraint, and otherwise the maximum on its boundary",
    """Let f and g each rise to a peak and then fall. Under one linear inequality, f(s) + g(t) is greatest
    at the two peaks if they meet it, and otherwise only where it holds with equality.""",
)


def is_tied(task: Task) -> bool:
    """Whether it is the kind of task that `by_pooling` takes."""
    if len(task.variables) != 2 or not task.goal.closure or any(x.integer for x in task.variables):
        return False
    return any(all(map(each.has, task.variables)) and not each.random for each in task.conditions)


def by_pooling(task: Task, context: Context) -> Maximiser | None:
    own, back = _in_arguments(task, context)
    links = [each for each in own.conditions if all(map(each.has, own.variables))]
    if len(links) != 1 or not isinstance(link := links[0], Sign) or not is_linear(link.term):
        return None
    # A lemma about either variable may rest on the link.
    lemmas = tuple(each for each in own.lemmas if not each.has(*own.variables))
    free = replace(own, conditions=tuple(each for each in own.conditions if each != link), lemmas=lemmas)
    apart = separated(free, context)
    if len(apart) != 2 or link.signs not in (POSITIVE, NONNEGATIVE):
        return None
    box = ranging(own.variables, interior(free.conditions), context)
    if not box.knows(continuity(own.function, *own.variables)):
        return None
    with sufficient("one of the two variables alone"):
        found = maximise_jointly(apart[0], context) | maximise_jointly(apart[1], context)
        if found.choices or any(
            each.optimum.rule not in (ONE_SIGN_CHANGE, MONOTONE) for each in found.stages
        ):
            return None
        if not holds(link.term.subs(found.values) >= 0, context):
            function = apart[0].function + apart[1].function
            tied = replace(free, function=function, conditions=(*free.conditions, eq(link.term, 0)))
            rest, fixed = without_equations(tied, context)
            found = maximise_jointly(rest, context)
            found |= Maximiser({x: value.subs(found.values) for x, value in fixed.items()})
    if found.choices:
        return None
    values = {x: back.get(x, x).subs(found.values) for x in task.variables}
    return Maximiser(values, on_edge=frozenset(task.variables), rule=POOLING)


def _in_arguments(task: Task, context: Context) -> tuple[Task, dict[Term, Term]]:
    """If a logarithm holds a linear form in both variables, with that as a variable, and the way back."""
    arguments = {p.children[0] for p in task.function.walk() if is_call(p, log) and p.has(*task.variables)}
    forms = [each for each in arguments if all(map(each.has, task.variables))]
    unused = [x for x in task.variables if not any(each.has(x) for each in arguments if each not in forms)]
    if len(forms) != 1 or not unused or not is_linear(forms[0]):
        return task, {}
    old, new = unused[0], fresh("sum")
    offset, slope = forms[0].subs({old: 0}), diff(forms[0], old)
    back: dict[Term, Term] = {old: (new - offset) / slope}
    variables = tuple(new if x == old else x for x in task.variables)
    conditions, lemmas = (tuple(each.subs(back) for each in own) for own in (task.conditions, task.lemmas))
    return Task(task.function.subs(back), variables, conditions, task.goal, lemmas), back
