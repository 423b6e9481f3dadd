"""The global maximum in several variables, one at a time with the others held fixed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Singular, Stuck
from thetahat.algebra.functions import log
from thetahat.algebra.indexed import is_total
from thetahat.algebra.logic import conjuncts, eq, negate
from thetahat.algebra.optimisation.optimum import Goal, Optimum, Tie, Unbounded
from thetahat.algebra.optimisation.peaks import by_falling_ends
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.optimisation.single import maximise, posed
from thetahat.algebra.questions import continuity, holds, with_sign
from thetahat.algebra.rules import Rule, theorem
from thetahat.algebra.terms import (
    NULL,
    TRUE,
    Array,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    powers_of,
    summands,
)

PROFILE = theorem(
    "maximum_by_profiling",
    "the profile, with that parameter at its best",
    """If g(s) is the maximum of f(s, t) over the t allowed with s, then (s, t) maximises f exactly if s
    maximises g and t maximises f(s, ·).""",
)


@dataclass(frozen=True)
class Task:
    """To maximise `function` over the `variables` that meet `conditions`. The `lemmas` hold for them all."""

    function: Term
    variables: tuple[Sym, ...]
    conditions: tuple[Term, ...]
    goal: Goal
    lemmas: tuple[Term, ...] = ()
    # Whether the last variable's maximiser may go unnamed, for a target that does not depend on it.
    unnamed: bool = False


@dataclass(frozen=True)
class Stage:
    """One variable's maximum, with those of earlier stages at theirs and those of later stages held fixed."""

    x: Sym
    function: Term  # as it was maximised, perhaps with symbols for the statistics
    optimum: Optimum


@dataclass(frozen=True)
class Choice:
    """A symbol that stands for any one of several maximisers. `point` is the one if the tie is not on."""

    symbol: Sym
    point: Term
    tie: Tie

    def subs(self, mapping: Mapping[Any, Term]) -> Choice:
        return Choice(self.symbol, self.point.subs(mapping), self.tie.subs(mapping))


@dataclass(frozen=True)
class Maximiser:
    """`values` may hold the symbols of `choices`, and a choice may hold those of the choices before it."""

    values: Mapping[Any, Term] = field(default_factory=dict)
    choices: tuple[Choice, ...] = ()
    stages: tuple[Stage, ...] = ()
    on_edge: frozenset[Sym] = frozenset()
    rule: Rule | None = None  # the theorem that gave the values which no stage did

    def subs(self, mapping: Mapping[Any, Term]) -> Maximiser:
        return Maximiser(
            {x: value.subs(mapping) for x, value in self.values.items()},
            tuple(each.subs(mapping) for each in self.choices),
            tuple(replace(each, optimum=each.optimum.subs(mapping)) for each in self.stages),
            self.on_edge,
            self.rule,
        )

    def __or__(self, other: Maximiser) -> Maximiser:
        return Maximiser(
            {**self.values, **other.values},
            self.choices + other.choices,
            self.stages + other.stages,
            self.on_edge | other.on_edge,
            self.rule or other.rule,
        )


def maximise_jointly(task: Task, context: Context) -> Maximiser:
    """The conditions must allow a point, and the context's facts must not mention the variables."""
    if not task.variables:
        return Maximiser()
    if len(task.variables) == 1:
        return _first_over(task.variables[0], task, context)
    # One that the data bound is most often best at that bound, whatever the others are.
    order = sorted(
        task.variables, key=lambda x: not any(each.random and each.has(x) for each in task.conditions)
    )
    if _is_threshold(order[0], task):
        return _first_over(order[0], task, context)
    return context.first(*(partial(_first_over, x, task, context) for x in order))


def _is_threshold(x: Sym, task: Task) -> bool:
    """Whether the data bound it, and it is inside the logarithm of each draw. No profile takes it out."""
    logs = (each for each in task.function.walk() if is_call(each, log) and each.random and each.has(x))
    return any(each.random and each.has(x) for each in task.conditions) and any(
        not each.leaves <= task.function.leaves for each in logs
    )


def interior(conditions: Iterable[Term]) -> list[Term]:
    """Inequalities in real variables become strict."""
    return [
        each if each.children and each.children[0].integer else with_sign(each, strict=True)
        for each in conditions
    ]


def terms_in(function: Term, variables: Sequence[Sym | Array], facts: Facts) -> list[Term]:
    """The summands of the normal form that hold any of the variables."""
    parts = [part for part in summands(facts.prepared(function)) if part.has(*variables)]
    return [each for part in parts for each in summands(facts.expand(part)) if each.has(*variables)]


def _first_over(x: Sym, task: Task, context: Context) -> Maximiser:
    others = tuple(each for each in task.variables if each != x)
    if not others:
        optimum = _last(x, task, context)
        return joined(x, optimum, Maximiser(stages=(Stage(x, task.function, optimum),)), {})
    outside = [each for each in task.conditions if not each.has(x)]
    held = ranging(others, [*interior(outside), *(each for each in task.lemmas if not each.has(x))], context)
    try:
        optimum, feasible = _one(x, task.function, task, held)
    except Missing as error:
        # On an edge of the others' range, the limit of the function may yet have a maximum.
        if isinstance(error, Unbounded) or not (
            outside or any(each.has(*others) for each in task.conditions)
        ):
            raise
        raise Stuck(str(error)) from None
    if optimum.singular is not None:
        held.require(negate(optimum.singular), f"{task.goal.name} may have its {task.goal.best} on an edge")
    point = {x: optimum.point}
    lemmas = [part for each in task.lemmas for part in conjuncts(each.subs(point))]
    rest = Task(
        task.function.subs(point),
        others,
        (*outside, *(each for each in feasible if each.has(*others))),
        task.goal,
        tuple(lemmas),
        task.unnamed,
    )
    found = maximise_jointly(rest, context)
    context.learn(*(each for each in lemmas if not each.has(*others)))
    found = replace(found, stages=(Stage(x, task.function, optimum), *found.stages))
    if found.on_edge and not (optimum.tie is None and _is_steady(x, task, found, held, context)):
        return joined(x, _again(x, task, found, held, context), found, {})
    return joined(x, optimum, found, found.values)


def _last(x: Sym, task: Task, context: Context) -> Optimum:
    def somewhere() -> Optimum | None:
        context.learn(*(each for each in task.lemmas if not each.has(x)))
        problem, rest = posed(task.function, x, task.conditions, task.goal, context, task.lemmas)
        return None if rest else by_falling_ends(problem, context)

    methods = [lambda: _one(x, task.function, task, context)[0], *[somewhere] * task.unnamed]
    return context.first(*methods)


def _one(x: Sym, function: Term, task: Task, context: Context) -> tuple[Optimum, list[Term]]:
    """The maximum in x alone, and the conditions for x to have a value at all."""
    own = [each for each in task.conditions if each.has(x)]
    problem, rest = posed(function, x, own, task.goal, context, task.lemmas)
    if len(task.variables) > 1 and any(each.has(*context.local) for each in rest):
        raise Stuck("no rule gives the range of {} for fixed values of the others", x)
    feasible = problem.interval.has_points()
    if len(task.variables) > 1:
        context.learn(*interior(each for each in feasible if each.has(*context.local)))
        return maximise((problem, rest), context), feasible
    return maximise((problem, rest), context, [each for each in task.lemmas if not each.has(x)]), feasible


def _is_steady(x: Sym, task: Task, found: Maximiser, held: Context, context: Context) -> bool:
    """Whether x counts only as c(x) log q, with q < 1 in the others. Its best is then the same at q = 0."""
    own, others = [each for each in task.conditions if each.has(x)], found.values
    if not x.integer or found.choices or any(each.has(*others) for each in own):
        return False
    function = add(*terms_in(task.function, [x], held.facts.plus(*own)))
    for call in (each for each in function.walk() if is_call(each, log) and not each.has(x)):
        q = call.children[0]
        if q.plain and q.leaves <= function.leaves and not held.simplify(function / call).has(*others):
            return held.knows(q < 1) and is_total(q) and context.proves(q.subs(others) < 1)
    return False


def _again(x: Sym, task: Task, found: Maximiser, held: Context, context: Context) -> Optimum:
    """What was shown for the others' interior may fail on an edge, so the maximum is found afresh there."""
    if found.choices:
        raise Stuck(f"{task.goal.name} has a tie that may be on an edge")
    own = [each for each in task.conditions if each.has(x)]
    function = add(*terms_in(task.function, [x], held.facts.plus(*interior(own))))
    try:
        conditions = [each.subs(found.values) for each in own]
        needed = continuity(function, *found.values).subs(found.values)
        if not context.facts.plus(*interior(conditions), varying=[x] * (not x.integer)).knows(needed):
            raise Stuck(f"{task.goal.name} may have no limit where {{}} varies on an edge", x)
        lemmas = tuple(each.subs(found.values) for each in task.lemmas)
        alone = Task(function.subs(found.values), (x,), tuple(conditions), task.goal, lemmas)
    except Singular:
        raise Stuck(f"{task.goal.name} has no value on an edge of its range") from None
    # A strict condition may fail on the edge, though its closure holds.
    with sufficient("on an edge of the range"):
        return _one(x, alone.function, alone, context)[0]


def joined(x: Sym, optimum: Optimum, found: Maximiser, values: Mapping[Sym, Term]) -> Maximiser:
    point, choices = optimum.point.subs(values), found.choices
    if optimum.tie is not None:
        symbol = fresh(x.name.split("#")[0], integer=x.integer)
        point, choices = symbol, (*choices, Choice(symbol, point, optimum.tie.subs(values)))
    edges = found.on_edge | {x} if optimum.on_edge else found.on_edge
    return Maximiser({**found.values, x: point}, choices, found.stages, edges)


def without_equations(task: Task, context: Context) -> tuple[Task, dict[Sym, Term]]:
    """Each linear equation among the conditions fixes one variable in terms of the others."""
    fixed: dict[Sym, Term] = {}
    for condition in task.conditions:
        condition = condition.subs(fixed)
        if not (isinstance(condition, Sign) and condition.signs == NULL):
            continue
        for x in reversed([each for each in task.variables if condition.has(each)]):
            parts = context.facts.coefficients(condition.term, x) or ()
            if len(parts) == 2 and not context.facts.sign(parts[1]) & NULL:
                value = context.facts.expand(-parts[0] / parts[1])
                if value.integer or not x.integer:
                    fixed = {name: old.subs({x: value}) for name, old in fixed.items()} | {x: value}
                    break
    if not fixed:
        return task, fixed
    variables = tuple(each for each in task.variables if each not in fixed)

    def reduced(conditions: Iterable[Term]) -> tuple[Term, ...]:
        kept = (each.subs(fixed) for each in conditions)
        return tuple(each for each in kept if each.has(*variables) and not context.knows(each))

    conditions, lemmas = reduced(task.conditions), reduced(task.lemmas)
    return Task(task.function.subs(fixed), variables, conditions, task.goal, lemmas, task.unnamed), fixed


def separated(task: Task, context: Context) -> list[Task]:
    """Problems in disjoint sets of the variables, whose functions add up to this one's but for a constant."""
    if len(task.variables) < 2:
        return [task]
    alone = [each for each in task.conditions if len(each.leaves.intersection(task.variables)) == 1]
    known = ranging(task.variables, alone, context).facts
    rewritten = (each if each in alone or each.random else known.rewrite(each) for each in task.conditions)
    task = replace(task, conditions=tuple(part for each in rewritten for part in conjuncts(each)))
    if _is_one_product(task):
        return [task]
    facts = ranging(task.variables, interior(task.conditions), context).facts
    terms = terms_in(task.function, task.variables, facts)
    groups = [{x} for x in task.variables]
    for link in (*terms, *task.conditions):
        linked = [group for group in groups if link.has(*group)]
        groups = [group for group in groups if group not in linked] + [set().union(*linked)] * bool(linked)
    if len(groups) == 1:
        return [task]
    return [
        Task(
            add(*(term for term in terms if term.has(*group))),
            tuple(x for x in task.variables if x in group),
            tuple(each for each in task.conditions if each.has(*group)),
            task.goal,
            tuple(each for each in task.lemmas if each.leaves.intersection(task.variables) <= group),
            task.unnamed,
        )
        for group in groups
    ]


def _is_one_product(task: Task) -> bool:
    """Whether a summand has a factor in one variable alone, and holds all the others in another."""
    for part in summands(task.function):
        held = [base.leaves.intersection(task.variables) for base, _ in powers_of(part)[1]]
        if any(len(a) == 1 and not a & b and len(a | b) == len(task.variables) for a in held for b in held):
            return True
    return False


def unique_value(
    values: Mapping[Any, Term],
    choices: Sequence[Choice],
    evaluate: Callable[[Mapping[Any, Term]], Term],
    is_constant: Callable[[Mapping[Any, Term], Sequence[Sym]], bool],
    goal: Goal,
    context: Context,
) -> Term:
    """The one value that a function has at every maximiser. `Missing` where it has several."""
    needed = set().union(*(value.leaves for value in values.values()))
    live: list[Choice] = []
    for each in reversed(choices):
        if each.symbol in needed:
            live.insert(0, each)
            needed.update(*(part.leaves for part in (each.point, each.tie.when, *each.tie.points)))
    if not live:
        return evaluate(values)
    first, *rest = live

    def at(point: Term) -> Term:
        put = {first.symbol: point}
        later = [each.subs(put) for each in rest]
        fixed = {name: value.subs(put) for name, value in values.items()}
        return unique_value(fixed, later, evaluate, is_constant, goal, context)

    if first.tie.when is not TRUE and context.knows(negate(first.tie.when)):
        return at(first.point)
    if is_constant(values, [each.symbol for each in live]) or not holds(first.tie.when, context):
        return at(first.point)
    if not first.tie.points:
        raise Stuck("the target depends on a maximiser that has no closed form")
    answer, *others = map(at, first.tie.points)
    if not all(holds(eq(answer, other), context) for other in others):
        raise first.tie.missing(goal)
    if not first.tie.complete and not all(context.knows(eq(first.point, each)) for each in first.tie.points):
        raise Stuck(
            f"{goal.name} is flat at its {goal.best}, and no rule shows whether the target is constant there"
        )
    return answer
