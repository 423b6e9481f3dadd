"""The method of moments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import eq
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.profiling import Task, without_equations
from thetahat.algebra.optimisation.regions import regions
from thetahat.algebra.questions import continuity, holds, with_sign
from thetahat.algebra.rules import theorem
from thetahat.algebra.systems import Solution, solve_system
from thetahat.algebra.terms import (
    FALSE,
    NONNEGATIVE,
    NULL,
    ONE,
    POSITIVE,
    ZERO,
    Array,
    Sym,
    Term,
    fresh,
    has_sign,
)
from thetahat.laws.family import shifted_moment
from thetahat.laws.model import Model
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.inference.parameters import Experiment, experiment_of
from thetahat.theory.inference.summaries import Summaries
from thetahat.theory.inference.targets import Target
from thetahat.theory.one_variable import moment_of
from thetahat.theory.presentation import present
from thetahat.theory.reader import Reader, reads
from thetahat.theory.writer import Writer

MOST_ORDER = 8
MOMENT_EQUATIONS = theorem(
    "method_of_moments",
    "equating the moments with the sample's, and solving",
    """The first raw moments that depend on the unknowns, one for each, are equated with the sample's. A
    single real solution is the estimate. Of several, it is the only one in the parameter space.""",
)


@dataclass(frozen=True)
class MomentEquation:
    """`population`, in the candidates, is the mean of `observed` where `conditions` hold."""

    model: Model
    order: int
    population: Term
    observed: Term
    conditions: tuple[Term, ...]


def cite_equations(equations: Sequence[MomentEquation], experiment: Experiment, context: Context) -> None:
    for each in equations:
        draw = each.model.array[(ONE,) * len(each.model.shape)]
        context.cite(
            MOMENT_EQUATIONS,
            shown.E(each.observed if each.model.indices else draw**each.order),
            partial(experiment.at_truth, each.population),
            reason=f"the moment of order {each.order}",
            where=map(experiment.at_truth, each.conditions),
        )


def moment_equations(task: Task, models: Sequence[Model], context: Context) -> list[MomentEquation]:
    """One for each of the task's variables. With several samples, each gives its lowest moments first."""
    found: list[MomentEquation] = []
    needs = {place: {x for x in task.variables if _mentions(m, x)} for place, m in enumerate(models)}
    active = [(place, model) for place, model in enumerate(models) if needs[place]]
    given = dict.fromkeys(needs, 0)
    for order in range(1, MOST_ORDER + 1):
        for place, model in active:
            if given[place] < len(needs[place]) and (equation := _equation(model, order, task, context)):
                found.append(equation)
                given[place] += 1
        if len(found) > len(task.variables):
            raise Stuck("the samples give more moment equations than there are unknowns, and no rule picks")
        if len(found) == len(task.variables):
            return found
    raise Stuck(f"too few of the first {MOST_ORDER} moments depend on the unknowns")


def _mentions(model: Model, x: Sym) -> bool:
    return any(term.has(x) for term in model.law.terms())


def _equation(model: Model, order: int, task: Task, context: Context) -> MomentEquation | None:
    entry = model.any_entry()

    def moment(inside: Context) -> Term:
        if not model.indices:
            return inside.simplify(moment_of(model.law, order, inside))
        each = moment_of(model.law_of(entry), order, model.inside(entry, inside))
        return inside.simplify(model.sum(entry, each) / model.size)

    found, *others = regions(moment, task.variables, task.conditions, context)
    if others:
        raise Stuck("a moment takes different forms in different parts of the parameter space")
    if not found.value.has(*task.variables):
        return None
    observed = model.sum(entry, entry**order) / model.size
    return MomentEquation(model, order, found.value, observed, found.conditions)


def solve_moments(experiment: Experiment, context: Context) -> tuple[Solution, list[MomentEquation]]:
    """The estimate of each candidate, and the equations that it solves. `Missing` where there is none."""
    if experiment.arrays:
        raise Stuck("the method of moments needs finitely many unknowns: list known arrays in known=")
    task, fixed = without_equations(Task(ZERO, tuple(experiment.symbols), experiment.space, Goal()), context)
    if not task.variables:
        return fixed, []
    equations = moment_equations(
        task, [model.subs(dict(fixed.items())) for model in experiment.models], context
    )
    # A solution need not be a whole number.
    real = {x: fresh(x.name.split("#")[0]) if x.integer else x for x in task.variables}
    summaries = Summaries()
    moments = _summarised(equations, summaries, context)
    terms = [each.population.subs(real) - moment for each, moment in zip(equations, moments, strict=True)]
    unknowns = list(real.values())
    domain = [continuity(term, *unknowns) for term in terms]
    space = [*task.conditions, *(part for each in equations for part in each.conditions)]
    with summaries.standing_in(context) as summarised:
        if FALSE in domain:
            raise Stuck("no rule solves the moment equation {} = 0", terms[0])
        found = solve_system(terms, unknowns, domain, summarised)
        chosen = _the_one(found, [each.subs(real) for each in space], summarised)
    values = {x: chosen[real[x]].subs(summaries.meanings) for x in task.variables}
    return values | {x: value.subs(values) for x, value in fixed.items()}, equations


def _summarised(equations: list[MomentEquation], summaries: Summaries, context: Context) -> list[Term]:
    """The sample moments, in symbols for the mean and the central moments."""
    moments: list[Term] = []
    central: dict[Array, list[Term]] = {}
    for each in equations:
        model, entry, before = each.model, each.model.any_entry(), central.setdefault(each.model.array, [])
        if len(before) != each.order - 1 or not before:
            moments.append(name := summaries.name(each.observed))
            summaries.known.append(has_sign(name, context.facts.sign(each.observed)))
        else:
            # In raw moments, which are in normal form already.
            raw = [
                ONE,
                before[0],
                *(model.sum(entry, entry**k) / model.size for k in range(2, each.order + 1)),
            ]
            name = summaries.name(shifted_moment(each.order, -before[0], raw.__getitem__))
            moments.append(shifted_moment(each.order, before[0], [ONE, ZERO, *before[1:], name].__getitem__))
            if each.order % 2 == 0:
                smooth = context.facts.arrays[model.array].continuous
                signs = NONNEGATIVE if not smooth else POSITIVE if context.case(model.size >= 2) else NULL
                summaries.known.append(has_sign(name, signs))
        before += [name] * (len(before) == each.order - 1)
    return moments


def _the_one(found: list[Solution], space: list[Term], context: Context) -> Solution:
    if not found:
        raise Missing("the moment equations have no solution")
    for strict in (False, True):
        if len(found) > 1:
            inside = [
                each
                for each in found
                if all(
                    holds((c if strict else with_sign(c, strict=False)).subs(each), context) for c in space
                )
            ]
            first = (inside or found)[0]
            if all(holds(eq(each[x], first[x]), context) for each in (inside or found)[1:] for x in each):
                return first
            if not inside:
                break
            found = inside
    if len(found) > 1:
        raise Missing("the moment equations have several solutions, and not just one in the parameter space")
    return found[0]


@reads(queries.MoM)
def _by_moments(node: queries.MoM, read: Reader, context: Context) -> Term:
    experiment = experiment_of(node, read, context)
    target = Target(node.target, experiment, read)
    values, equations = solve_moments(experiment, context)
    value = target.at({true: values[x] for true, x in experiment.scalars}, context)
    if read.bound or read.stand_ins:
        context.cite(MOMENT_EQUATIONS)
        return value
    facts = context.facts

    def neat(term: Term) -> Callable[[], Any]:
        return lambda: present(facts.simplify(term), facts, Writer(read.names))

    cite_equations(equations, experiment, context)
    for x, estimate in (
        values.items() if len(values) > 1 or node.target not in target.written.values() else ()
    ):
        if read.names.originals[x] != node.target:
            left = partial(queries.MoM, read.names.originals[x], list(node.data), known=list(node.known))
            context.cite(MOMENT_EQUATIONS, left, neat(estimate))
    direct = node.target in target.written.values()
    context.cite(MOMENT_EQUATIONS, node, neat(value), reason="" if direct else "substituting the estimates")
    return value
