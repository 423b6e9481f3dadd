"""MLE, MoM, ArgMin and ArgMax at data: by a closed form if one comes quickly, or else by an enclosure."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, TypeVar

from sympy import Derivative, Expr, Float, Symbol

from thetahat.algebra.budget import allowance, capped, remembered
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.enclosures import PRECISIONS, Imprecise, enclose, precision, sign_at
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import OutOfSteps, Stuck
from thetahat.algebra.logic import all_of
from thetahat.algebra.optimisation.optimum import Goal, Tie
from thetahat.algebra.optimisation.profiling import Task
from thetahat.algebra.optimisation.regions import regions
from thetahat.algebra.rules import Rule
from thetahat.algebra.terms import NEGATIVE, POSITIVE, TRUE, ZERO, Sym, Term
from thetahat.syntax import queries
from thetahat.syntax.observed import Observed
from thetahat.theory.inference.likelihood import LIKELIHOOD
from thetahat.theory.inference.method_of_moments import cite_equations, moment_equations
from thetahat.theory.inference.mle import INVARIANCE, likelihood_task
from thetahat.theory.inference.parameters import (
    Experiment,
    candidate_for,
    experiment_of,
    hypotheses_on,
    renamed,
)
from thetahat.theory.inference.targets import Target
from thetahat.theory.observed.concavity import natural_parameters
from thetahat.theory.observed.data_set import DataSet, is_enclosed, steps_for
from thetahat.theory.observed.lines import ONLY_ROOT, Found, only_root
from thetahat.theory.observed.objectives import Objective, objective_of, require_analytic
from thetahat.theory.observed.observations import require_a_likelihood
from thetahat.theory.observed.searches import maximiser
from thetahat.theory.observed.spaces import Space, space_of
from thetahat.theory.reader import Reader

ESTIMATORS = (queries.MLE, queries.MoM, queries.ArgMin, queries.ArgMax)
# A closed form gets a few steps before the search, and more if the search fails.
QUICK_STEPS, PATIENT_STEPS = 40_000, 200_000
T = TypeVar("T")


@remembered
def _searched(_: Any) -> dict[Any, Any]:
    """One search serves every target in a claim, so an estimate is the same number wherever it occurs."""
    return {}


@dataclass
class Estimator:
    node: Any
    observed: Observed
    data: DataSet
    read: Reader
    context: Context
    posed: bool = False  # whether the data fix all but the unknowns

    def value(self) -> Term:
        read, context = self.read, self.context
        if read.bound or read.stand_ins or read.changes(self.node, context):
            return read(self.node, context)

        for sample in self.node.data if isinstance(self.node, queries.MLE) else ():
            require_a_likelihood(read.model(sample, context), self.data, context)
        known = _searched(self.observed.data)
        if self.node in known:
            raise known[self.node]
        try:
            return self._closed_form(QUICK_STEPS)
        except OutOfSteps:
            raise
        except Stuck as error:
            unfinished = isinstance(error.__context__, OutOfSteps)
        search = {queries.MLE: self._by_likelihood, queries.MoM: self._by_moments}.get(
            type(self.node), self._optimum
        )
        try:
            with context.tentatively(), allowance(steps_for(self.data.size)), precision(PRECISIONS[0]):
                return search()
        except Stuck as error:
            trouble = Stuck(*error.args)
        with suppress(Stuck):
            if unfinished:
                return self._closed_form(PATIENT_STEPS)
        # Numbers for the true parameters would change nothing, so no counterexample need try again.
        if self.posed:
            known[self.node] = trouble
        raise trouble

    def _closed_form(self, steps: int) -> Term:
        with self.context.tentatively(), capped(steps):
            return self.read(self.node, self.context)

    def _at_data(self, term: Term) -> Term:
        return self.context.facts.substituted(self.data.put_into(term, self.context.facts))

    def _once(self, objective: Objective, space: Space, kind: Any, search: Callable[[], T]) -> T:
        names = {x: Sym(f"#unknown{place}", x.integer) for place, x in enumerate(objective.variables)}
        key = (
            kind,
            space.spans,
            space.hole,
            tuple(wall.subs(names) for wall in space.walls),
            tuple((body.subs(names), table and table.source) for body, table in objective.pieces),
        )
        known = _searched(self.observed.data)
        if key not in known:
            known[key] = search()
        found: T = known[key]
        return found

    def _maximised(self, task: Task, is_exponential: Callable[[Facts], bool] = lambda _: False) -> Found:
        facts = self.context.facts
        objective = objective_of(task.function, task.variables, self.data, facts)
        if not objective.pieces:
            raise Stuck(f"{task.goal.name} does not depend on the unknowns")
        conditions = list(map(self._at_data, task.conditions))
        self.posed = all(each.leaves <= set(task.variables) for each in conditions)
        space = space_of(conditions, task.variables, facts)
        objective = objective.unkinked(space.holding)

        def search() -> Found:
            whole = any(x.integer for x in task.variables)
            exponential = not whole and is_exponential(facts.plus(*space.inside))
            return maximiser(objective, space, task.goal, exponential=exponential)

        return self._once(objective, space, task.goal, search)

    def _experiment(self) -> tuple[Experiment, Target]:
        experiment = experiment_of(self.node, self.read, self.context)
        if experiment.arrays or not experiment.symbols:
            raise Stuck("there is no closed form, and a search needs finitely many unknowns")
        return experiment, Target(self.node.target, experiment, self.read)

    def _target_at(self, target: Target, values: dict[Any, Term]) -> Term:
        candidates = target.experiment.candidates
        return target.at({true: values[candidates[true]] for true in target.unknowns}, self.context)

    def _by_likelihood(self) -> Term:
        experiment, target = self._experiment()
        task, parts = likelihood_task(experiment, self.context)
        found = self._maximised(
            task, lambda facts: natural_parameters(parts, task.variables, facts) is not None
        )
        values = [
            self._target_at(target, dict(zip(task.variables, each, strict=True))) for each in found.points
        ]
        value = _the_one(values, task.goal, self.context)
        likelihood = queries.LogLikelihood(list(self.node.data))
        self.context.cite(LIKELIHOOD, likelihood, partial(experiment.at_truth, task.function))
        self._explain(found, likelihood, task, experiment.at_truth, "the score")
        if self.node.target not in target.written.values():
            self.context.cite(INVARIANCE)
        return value

    def _optimum(self) -> Term:
        node, read, context = self.node, self.read, self.context
        if not isinstance(node.variable, Symbol):
            raise Stuck("there is no closed form, and no search varies one entry of an array")
        way, own = 1 if isinstance(node, queries.ArgMax) else -1, read.names.symbol(node.variable)
        x = candidate_for(own, read, context)
        assert isinstance(x, Sym)
        allowed = [renamed(each, {own: x}) for each in hypotheses_on([own], context)]
        inner = read.binding({node.variable: x})
        part, *others = regions(lambda inside: inner(node.objective, inside), [x], allowed, context)
        if others:
            raise Stuck("there is no closed form, and the objective takes several forms")
        goal = Goal(best="maximum" if way > 0 else "minimum")
        task = Task(way * part.value, (x,), (*allowed, *part.conditions), goal)
        found = self._maximised(task)
        value = _the_one([each[0] for each in found.points], goal, context)
        self._explain(
            found,
            node.objective,
            replace(task, function=part.value),
            lambda t: t.subs({x: own}),
            "differentiating",
        )
        return value

    def _explain(
        self, found: Found, function: Expr, task: Task, true: Callable[[Term], Term], why: str
    ) -> None:
        for x in task.variables if found.stationary else ():
            slope = partial(Derivative, function, self.read.names.originals[x], evaluate=False)
            self.context.cite(found.rule, slope, lambda x=x: true(diff(task.function, x)), reason=why)
        self._cite_values(found, task.variables)

    def _cite_values(self, found: Found, variables: Sequence[Sym]) -> None:
        self.context.cite(found.rule, reason=found.reason)
        for x, value in zip(variables, found.points[0], strict=True) if len(found.points) == 1 else ():
            node = self.node
            if isinstance(node, queries.MLE | queries.MoM):
                node = type(node)(self.read.names.originals[x], list(node.data), known=list(node.known))
            left = self.observed.func(node, self.observed.data)
            cite_value(found.rule, left, value, self.context, found.reason)

    def _by_moments(self) -> Term:
        experiment, target = self._experiment()
        variables, context = tuple(experiment.symbols), self.context
        if any(x.integer for x in variables):
            raise Stuck("the moment equations have no closed form")
        equations = moment_equations(
            Task(ZERO, variables, experiment.space, Goal()), experiment.models, context
        )
        conditions = [*experiment.space, *(part for each in equations for part in each.conditions)]
        space = space_of(map(self._at_data, conditions), variables, context.facts)
        if space.walls or space.hole is not None:
            raise Stuck("no search for a root of the moment equations covers this parameter space")
        spans, facts = dict(zip(variables, space.spans, strict=True)), context.facts.plus(*space.inside)
        terms = [self._at_data(each.population) - self._at_data(each.observed) for each in equations]
        (x,), (term,), solved = _eliminated(list(variables), terms, facts)
        if term.leaves != {x}:
            raise Stuck("the moment equations have no closed form, and the data do not fix {}", term)
        function, self.posed = Objective((x,), ((term, None),)).unkinked(space.holding), True

        def search() -> Term:
            require_analytic(function, spans[x].inside(x))
            monotone = False
            if (
                len(variables) == len(experiment.models) == equations[0].order == 1
                and experiment.models[0].is_iid
            ):
                parts = likelihood_task(experiment, context)[1]
                monotone = list(natural_parameters(parts, variables, facts) or ()) == [parts[0].entry]
            return only_root(function, spans[x], monotone=monotone)

        values = {x: self._once(function, Space((x,), (spans[x],)), "root", search)}
        for name, value in reversed(solved.items()):
            values[name] = value.subs(values)
            if not context.knows(all_of(*spans[name].inside(values[name]))):
                raise Stuck("the solution of the moment equations may be outside the parameter space")
        cite_equations(equations, experiment, context)
        self._cite_values(Found(([values[name] for name in variables],), ONLY_ROOT), variables)
        return self._target_at(target, values)


def cite_value(rule: Rule, left: Expr, value: Term, context: Context, reason: str = "") -> None:
    """A number that is only enclosed is shown to six digits."""
    if value.leaves or not any(is_enclosed(part) for part in value.walk()):
        context.cite(rule, left, value, reason=reason)
    else:
        context.cite(rule, left, partial(decimal_of, value, 6), relation="≈", reason=reason)


def decimal_of(value: Term, digits: int) -> Float:
    """Stuck unless an enclosure fixes so many digits."""
    bits = 10 * digits // 3 + 2
    for extra in (20, 120, 600):
        with suppress(Imprecise):
            ball = enclose(value, bits=max(PRECISIONS[0], bits + extra))
            if ball.rel_accuracy_bits() >= bits:
                return Float(ball.mid().str(digits, radius=False), digits)
            if extra == 600 and abs(ball) < 2.0**-400:
                return Float(0)
    raise Stuck("no enclosure was narrow enough for its digits")


def _the_one(values: list[Term], goal: Goal, context: Context) -> Term:
    for other in values[1:]:
        gap = context.simplify(other - values[0])
        if not gap.leaves and sign_at(gap) in (POSITIVE, NEGATIVE):
            raise Tie(TRUE, (), True).missing(goal)
        if gap != ZERO:
            raise Stuck(f"{goal.name} has a tie, and the target may differ between its points")
    return values[0]


def _eliminated(
    variables: list[Sym], terms: list[Term], facts: Facts
) -> tuple[list[Sym], list[Term], dict[Sym, Term]]:
    """Down to one equation, by solving those that are linear in some variable."""
    solved: dict[Sym, Term] = {}
    while len(variables) > 1:
        for term, x in product(terms, variables):
            line = facts.coefficients(term, x)
            if line and len(line) == 2 and facts.sign(line[1]) in (POSITIVE, NEGATIVE):
                solved[x] = -line[0] / line[1]
                terms = [each.subs({x: solved[x]}) for each in terms if each is not term]
                variables.remove(x)
                break
        else:
            raise Stuck("the moment equations have no closed form, and do not reduce to one equation")
    return variables, terms, solved
