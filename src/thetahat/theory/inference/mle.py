"""Maximum likelihood: the problem that some samples pose, and its solution."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import absolute, log
from thetahat.algebra.logic import all_of, eq, indicator
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.profiling import (
    Maximiser,
    Task,
    interior,
    maximise_jointly,
    separated,
    unique_value,
    without_equations,
)
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import Array, Sym, Term, add, is_call, mul, power, powers_of, summands
from thetahat.laws.written import Finite
from thetahat.syntax import queries
from thetahat.theory.inference.incidental import Rows, without_rows
from thetahat.theory.inference.likelihood import LogLikelihood, cells, log_likelihood
from thetahat.theory.inference.parameters import Experiment, Unknown, experiment_of
from thetahat.theory.inference.solutions import explain
from thetahat.theory.inference.targets import BY_INDEX, Target
from thetahat.theory.reader import Reader, reads

FREQUENCIES = theorem(
    "maximum_of_multinomial",
    "the probabilities are free, so the likelihood is greatest at the observed frequencies",
    """Gibbs' inequality: over all probabilities q, the sum of n_k log q_k is greatest at q_k = n_k/n and
    nowhere else, with 0 log 0 = 0.""",
)
INVARIANCE = theorem(
    "mle_of_function",
    "the invariance of maximum likelihood",
    """The estimate of g is its value at the maximiser of the likelihood over the closure of the parameter
    space. It exists exactly if there is a maximiser, and g has one value at them all.""",
)
SPREAD = theorem(
    "distinct_draws_have_spread",
    "two distinct draws are not both at one point",
    """If g ≥ 0 is zero at one point at most, the sum of g over two or more draws with a joint density is
    almost surely positive, wherever that point is.""",
)


@dataclass(frozen=True)
class Fit:
    """The maximiser in the candidates, and what each array's entries are there."""

    task: Task
    found: Maximiser
    rows: Rows | None = None

    def estimate(self, candidate: Unknown) -> Term:
        """It may hold the symbols of `found.choices`. An array's is a `BY_INDEX` term."""
        if isinstance(candidate, Sym):
            return self.found.values[candidate]
        assert self.rows is not None and isinstance(candidate, Array)
        if self.rows.found.choices:
            raise Stuck("the likelihood may have several maxima in a row's own parameter")
        value = self.rows.found.values[self.rows.scalars[candidate]].subs(self.found.values)
        return BY_INDEX(self.rows.index, self.rows.size, value)


def likelihood_task(experiment: Experiment, context: Context) -> tuple[Task, list[LogLikelihood]]:
    """The log-likelihood in the candidates, on the part of the space where the data are in the support."""
    unknowns = list(experiment.candidates.values())
    # A written law's space may be closed, with masses that vanish on its edge. They are reached as limits.
    inside = ranging(unknowns, interior(experiment.space), context)
    if inside.facts.contradictory:
        inside = experiment.inside(context)
    parts = [log_likelihood(model, inside.facts) for model in experiment.models]
    support = [each for part in parts for each in part.support if each.has(*unknowns)]
    conditions = tuple(dict.fromkeys([*experiment.space, *support]))
    for part in parts:
        if isinstance(part.model.law, Finite):
            _check_cells(part, unknowns, inside)
        if not part.model.indices:
            context.learn(*_counts(part, unknowns, context))
    goal = Goal(True, all(model.law.discrete for model in experiment.models), "the likelihood")
    return Task(add(*(part.total for part in parts)), tuple(experiment.symbols), conditions, goal), parts


def _check_cells(part: LogLikelihood, unknowns: list[Sym | Array], inside: Context) -> None:
    law = part.model.law_of(part.entry)
    assert isinstance(law, Finite)
    if any(value.has(*unknowns) for value, _ in law.table):
        raise Stuck("no rule for the likelihood of a Finite law whose values move with the parameter")
    inside = part.model.inside(part.entry, inside)
    inside.require(all_of(*(chance > 0 for _, chance in cells(law, inside.facts))), "a probability may be 0")


def _counts(part: LogLikelihood, unknowns: list[Sym | Array], context: Context) -> Iterator[Term]:
    """Where a draw takes a few values, the weight of each logarithm is a sum whose sign they show."""
    model, entry = part.model, part.entry
    values = context.facts.arrays[entry.array].values
    if values:
        inside = model.inside(entry, ranging(unknowns, (), context)).facts
        logs = dict.fromkeys(each for each in part.body.walk() if is_call(each, log) and each.has(*unknowns))
        for each in logs:
            weight = part.body.subs({other: int(other == each) for other in logs}) - part.body.subs(
                dict.fromkeys(logs, 0)
            )
            if weight.random and all(inside.knows(weight.subs({entry: value}) >= 0) for value in values):
                yield from [model.sum(entry, weight) >= 0] * (not weight.has(*unknowns))


def fit(experiment: Experiment, wanted: Iterable[Unknown], context: Context) -> Fit:
    """The global maximiser, in the `wanted` candidates at least. `Missing` where there is none."""
    whole, parts = likelihood_task(experiment, context)
    task, rows, needed = whole, None, set(wanted)
    if len(experiment.candidates) > 1:
        task = replace(
            task, lemmas=tuple(each for part in parts for each in _spreads(part, experiment, task, context))
        )
    if experiment.arrays:
        task, rows = without_rows(task, parts, experiment.arrays, context)
        needed.update(task.variables if needed.intersection(experiment.arrays) else ())
    task, fixed = without_equations(task, context)
    needed.update(*(fixed[each].leaves for each in fixed if each in needed))
    found = _by_frequencies(task, parts, fixed, context)
    if found is None:
        found = Maximiser()
        for each in separated(task, context):
            if needed.intersection(each.variables) or not _is_compact(each, context):
                found |= maximise_jointly(each, context)
    if rows is not None and found.on_edge and any(s.function.has(*found.on_edge) for s in rows.found.stages):
        raise Stuck("a shared parameter may be on the edge of its space")
    values = {name: value.subs(found.values) for name, value in fixed.items()}
    return Fit(whole, found | Maximiser(values), rows)


def _is_compact(task: Task, context: Context) -> bool:
    """Whether a maximum is sure to exist: masses have limits all over a closed and bounded space."""
    if not task.goal.bounded:
        return False
    for x in task.variables:
        alone = [each for each in task.conditions if each.has(x) and not each.has(*set(task.variables) - {x})]
        interval = interval_of(alone, x, context)[0]
        if not (interval.lows and interval.highs):
            return False
    return True


def _spreads(part: LogLikelihood, experiment: Experiment, task: Task, context: Context) -> Iterator[Term]:
    """Sums such as that of (X[i] - mu)**2 have a sign that their normal form hides."""
    model, entry, unknowns = part.model, part.entry, list(experiment.candidates.values())
    for piece in summands(part.body) if model.shape else ():
        factors = [pair for pair in powers_of(piece)[1] if pair[0].has(entry.array)]
        spread = mul(*(power(*pair) for pair in factors))
        if not spread.has(*unknowns):
            continue
        inside = model.inside(entry, ranging(unknowns, task.conditions, context))
        way = next((way for way in (1, -1) if inside.knows(way * spread >= 0)), None)
        if way is None:
            continue
        total = model.sum(entry, way * spread)
        zeros = [base for base, _ in factors if base.has(*unknowns) or not inside.knows(base > 0)]
        continuous = context.facts.arrays[entry.array].continuous
        if (
            continuous
            and len(zeros) == 1
            and _has_one_zero(zeros[0], entry)
            and context.case(model.size >= 2)
        ):
            context.cite(SPREAD)
            yield total > 0
        else:
            yield total >= 0


def _has_one_zero(base: Term, draw: Term) -> bool:
    """Whether it is a draw, or its logarithm, less something that is the same for every draw."""
    base = base.children[0] if is_call(base, absolute) else base
    return any(not (base + way * own).has(*draw.leaves) for way in (1, -1) for own in (draw, log(draw)))


def _by_frequencies(
    task: Task, parts: list[LogLikelihood], fixed: Mapping[Sym, Term], context: Context
) -> Maximiser | None:
    model, entry = parts[0].model, parts[0].entry
    if len(parts) > 1 or len(task.variables) < 2 or not (isinstance(model.law, Finite) and model.is_iid):
        return None
    table = [(value, chance.subs(fixed)) for value, chance in model.law.table]
    free = ranging(task.variables, [chance > 0 for _, chance in table], context)
    if len(table) != len(task.variables) + 1 or not free.knows(all_of(*task.conditions)):
        return None
    equations = tuple(
        eq(chance, model.sum(entry, indicator(eq(entry, value))) / model.size) for value, chance in table[1:]
    )
    rest, values = without_equations(replace(task, function=add(), conditions=equations), context)
    if rest.variables or not context.facts.is_zero(add(*(chance for _, chance in table)) - 1):
        return None
    context.cite(FREQUENCIES)
    return Maximiser(values)


@reads(queries.MLE)
def _mle(node: queries.MLE, read: Reader, context: Context) -> Term:
    experiment = experiment_of(node, read, context)
    target = Target(node.target, experiment, read)
    solved = fit(experiment, [experiment.candidates[true] for true in target.unknowns], context)
    values: dict[Any, Term] = {true: solved.estimate(experiment.candidates[true]) for true in target.unknowns}
    explain(node, experiment, solved.task, solved.found, solved.rows is None, read, context)
    value = unique_value(
        values,
        solved.found.choices,
        lambda point: target.at(point, context),
        lambda point, symbol: target.is_free_of(point, symbol, context),
        solved.task.goal,
        context,
    )
    lines = () if read.bound or read.stand_ins else (node, value)
    context.cite(INVARIANCE, *lines)
    return value
