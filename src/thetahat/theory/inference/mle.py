"""Maximum likelihood: the problem that some samples pose, and its solution."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from thetahat.algebra.budget import capped
from thetahat.algebra.context import Context
from thetahat.algebra.derivative import smoothness
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Missing, Stuck, TooLarge
from thetahat.algebra.functions import absolute, log
from thetahat.algebra.logic import all_of, eq, indicator
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.pooling import by_pooling, is_tied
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
from thetahat.algebra.solving import NoClosedForm
from thetahat.algebra.terms import (
    TRUE,
    ZERO,
    Add,
    Array,
    Sym,
    Term,
    add,
    is_call,
    mul,
    power,
    powers_of,
    summands,
)
from thetahat.laws.written import ByFormula, Finite, Mass
from thetahat.syntax import queries
from thetahat.theory.inference.frequencies import by_frequencies
from thetahat.theory.inference.incidental import Rows, without_rows
from thetahat.theory.inference.least_squares import LEAST_SQUARES, LeastSquares, least_squares
from thetahat.theory.inference.likelihood import LIKELIHOOD, LogLikelihood, cells, log_likelihood, reason_for
from thetahat.theory.inference.parameters import Experiment, Unknown, experiment_of
from thetahat.theory.inference.solutions import Solution
from thetahat.theory.inference.summaries import Summaries
from thetahat.theory.inference.targets import BY_INDEX, Target
from thetahat.theory.reader import Reader, reads

MOST_STEPS_FOR_A_FIT = 150_000

_DENSITY = Goal(True, False, "the likelihood")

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

    goal: Goal
    parts: list[LogLikelihood]
    found: Maximiser
    rows: Rows | None = None

    def estimate(self, candidate: Unknown) -> Term:
        """It may hold the symbols of `found.choices`. An array's is a `BY_INDEX` term."""
        if candidate in self.found.values:
            return self.found.values[candidate]
        assert self.rows is not None and isinstance(candidate, Array)
        if self.rows.found.choices:
            raise Stuck("the likelihood may have several maxima in a row's own parameter")
        value = self.rows.found.values[self.rows.scalars[candidate]].subs(self.found.values)
        return BY_INDEX(self.rows.index, self.rows.size, value)


# A fit holds wherever the facts that it ended with do, so one serves all the targets in a claim.
_SOLVED: WeakKeyDictionary[Facts, dict[Hashable, tuple[Experiment, Fit]]] = WeakKeyDictionary()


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
        elif isinstance(part.model.law, ByFormula) and any(each.has(*unknowns) for each in part.support):
            # The data are where the true density is positive, which may be less than the range written.
            context.learn(
                *(each for each in part.support if not (each.has(*unknowns) or context.knows(each)))
            )
    goal = replace(_DENSITY, bounded=all(model.law.discrete for model in experiment.models))
    return Task(add(*(part.total for part in parts)), tuple(experiment.symbols), conditions, goal), parts


def _check_cells(part: LogLikelihood, unknowns: list[Sym | Array], inside: Context) -> None:
    law = part.model.law_of(part.entry)
    assert isinstance(law, Finite)
    if any(value.has(*unknowns) for value, _ in law.table):
        raise Stuck("no rule for the likelihood of a Finite law whose values move with the parameter")
    inside = part.model.inside(part.entry, inside)
    inside.require(all_of(*(chance > 0 for _, chance in cells(law, inside.facts))), "a probability may be 0")


def _counts(part: LogLikelihood, summaries: Summaries, context: Context) -> dict[Term, Term]:
    """Where iid draws take a few values, a symbol for how often each was seen."""
    model, entry = part.model, part.entry
    values = context.facts.arrays[entry.array].values if model.is_iid else ()
    if not values:
        return {}
    counts = [summaries.name(model.sum(entry, indicator(eq(entry, value)))) for value in values[1:]]
    counts.insert(0, summaries.name(model.size - add(*counts)))
    summaries.known += [*(count >= 0 for count in counts), add(*counts) > 0]
    return dict(zip(values, counts, strict=True))


def fit(experiment: Experiment, wanted: Iterable[Unknown], context: Context, *, unnamed: bool = False) -> Fit:
    """The global maximiser, in the `wanted` candidates at least. `Missing` where there is none.

    With `unnamed`, a parameter whose estimate has no closed form may be left as a choice with no points.
    """
    whole, complete = likelihood_task(experiment, context)
    unknowns, rows, needed = list(experiment.candidates.values()), None, set(wanted)
    parts = [
        replace(part, body=add(*(each for each in summands(part.body) if each.has(*unknowns))))
        for part in complete
    ]
    task = replace(whole, function=add(*(part.factored + part.joint for part in parts)))
    if len(experiment.candidates) > 1 or any(model.indices for model in experiment.models):
        spreads = [each for part in parts for each in _spreads(part, experiment, task, context)]
        task = replace(task, lemmas=tuple(spreads))
    if weights := [each for part in parts for each in _weights(part, unknowns, context)]:
        task = replace(task, lemmas=(*task.lemmas, *weights))
    summaries, counts = Summaries(), {}
    if experiment.arrays:
        task, rows = without_rows(task, parts, experiment.arrays, context)
        needed.update(task.variables if needed.intersection(experiment.arrays) else ())
    else:
        totals = []
        for part in parts:
            counts = _counts(part, summaries, context)
            by_value = [count * part.body.subs({part.entry: value}) for value, count in counts.items()]
            totals.append(add(*by_value) if counts else _total(part, task.variables))
        task = replace(task, function=add(*totals))
    task, fixed = without_equations(task, context)
    needed.update(*(fixed[each].leaves for each in fixed if each in needed))
    shorter = summaries.in_task(task, context)
    if shorter is None:
        context.learn(*(each for each in task.lemmas if not each.has(*task.variables)))
    task = replace(shorter or task, unnamed=unnamed)
    with summaries.standing_in(context) as summarised:
        found = _by_frequencies(task, parts, counts, fixed, summarised) or _maximum(task, needed, summarised)
    if rows is not None and found.on_edge and any(s.function.has(*found.on_edge) for s in rows.found.stages):
        raise Stuck("a shared parameter may be on the edge of its space")
    found |= Maximiser({name: value.subs(found.values) for name, value in fixed.items()})
    return Fit(whole.goal, complete, found.subs(summaries.meanings) if summaries.meanings else found, rows)


def _maximum(task: Task, needed: set[Unknown], context: Context) -> Maximiser:
    def in_parts() -> Maximiser:
        found = Maximiser()
        for each in separated(task, context):
            if needed.intersection(each.variables) or not _is_compact(each, context):
                found |= maximise_jointly(each, context)
        return found

    with capped(MOST_STEPS_FOR_A_FIT):
        return context.first(lambda: by_pooling(task, context), in_parts) if is_tied(task) else in_parts()


def _total(part: LogLikelihood, variables: tuple[Sym, ...]) -> Term:
    """Two draws are written out if the parameter is tangled with them, since the score may then factor."""
    tangled = any(is_call(each, log) and each.has(*variables) and each.random for each in part.body.walk())
    if (
        tangled
        and len(variables) == 1
        and part.model.shape == (2,)
        and smoothness(part.body, variables[0]) is TRUE
    ):
        return add(part.joint, *(part.body.subs({part.entry.indices[0]: place}) for place in (1, 2)))
    return part.factored + part.joint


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
        if not spread.has(*unknowns) or any(_is_tangled(base, unknowns) for base, _ in factors):
            continue
        inside = model.inside(entry, ranging(unknowns, task.conditions, context))
        way = next((way for way in (1, -1) if inside.knows(way * spread >= 0)), None)
        if way is None:
            continue
        total = model.sum(entry, way * spread)
        zeros = [base for base, _ in factors if base.has(*unknowns) or not inside.knows(base > 0)]
        apart = _draws_apart(zeros[0], part) if len(zeros) == 1 else None
        if apart is not None and _are_distinct(apart, part, context):
            context.cite(SPREAD)
            yield total > 0
        else:
            yield total >= 0


def _weights(part: LogLikelihood, unknowns: list[Sym | Array], context: Context) -> Iterator[Term]:
    """Where a mass has branches, how often a factor occurs is a sum whose normal form hides its sign."""
    model, entry = part.model, part.entry
    if not (isinstance(model.law, Mass) and model.shape) or context.facts.arrays[entry.array].values:
        return
    if any(is_call(each, indicator) for each in part.body.walk()):
        inside = model.inside(entry, context)
        weights = inside.facts.collect(part.body, lambda each: each.has(*unknowns)).values()
        yield from (
            model.sum(entry, each) >= 0 for each in weights if each.random and inside.proves(each >= 0)
        )
        if inside.proves(add(*weights) > 0):
            yield model.sum(entry, add(*weights)) > 0


def _is_tangled(term: Term, unknowns: list[Sym | Array]) -> bool:
    """Whether a logarithm holds a sum of a draw and an unknown. Such a term is dear, and no help."""
    sums = (part for each in term.walk() if is_call(each, log) for part in each.walk() if type(part) is Add)
    return any(each.random and each.has(*unknowns) for each in sums)


def _are_distinct(count: Term, part: LogLikelihood, context: Context) -> bool:
    """Whether two of so many draws differ. Observed ones may coincide, so they are asked."""
    model = part.model
    if context.facts.arrays[model.array].continuous:
        return context.case(count >= 2)
    whole = not model.law.discrete and model.shape == (count,)
    return whole and context.case(model.array.ranked(count) > model.array.ranked(1))


def _draws_apart(base: Term, part: LogLikelihood) -> Term | None:
    """For a draw, or the logarithm of a shifted one, less some centre: how many draws share one centre."""
    base, draw = base.children[0] if is_call(base, absolute) else base, part.entry
    logs = [
        each for each in base.walk() if is_call(each, log) and not (each.children[0] - draw).has(*draw.leaves)
    ]
    for centre in (base + way * own for way in (1, -1) for own in (draw, *logs)):
        if not centre.has(draw.array):
            axes = zip(draw.indices, part.model.shape, strict=True)
            return mul(*(size for index, size in axes if not centre.has(*index.leaves)))
    return None


def _by_frequencies(
    task: Task,
    parts: list[LogLikelihood],
    counts: Mapping[Term, Term],
    fixed: Mapping[Sym, Term],
    context: Context,
) -> Maximiser | None:
    model = parts[0].model
    if len(parts) > 1 or not (isinstance(model.law, Finite) and counts):
        return None
    table = [(chance.subs(fixed), counts[value]) for value, chance in model.law.table]
    return by_frequencies(task, [cell for cell in table if cell[0] != ZERO], context)


@reads(queries.MLE)
def _mle(node: queries.MLE, read: Reader, context: Context) -> Term:
    experiment, solved = _SOLVED.get(context.facts, {}).get(_key(node, read), (None, None))
    if experiment is not None and solved is not None:
        target = Target(node.target, experiment, read)
        wanted = [experiment.candidates[true] for true in target.unknowns]
        if all(each in solved.found.values for each in wanted):
            return _at_maximum(node, target, solved, read, context)
    experiment = experiment_of(node, read, context)
    target = Target(node.target, experiment, read)
    if (linear := least_squares(experiment, context, within=True)) is not None:
        return _by_least_squares(node, target, linear, read, context)
    try:
        with context.tentatively():
            return _estimate(node, experiment, target, False, read, context)
    except NoClosedForm as error:
        # Each point that the target depends on may yet have a closed form, as the mean of a gamma law has.
        if len(experiment.symbols) < 2:
            raise
        try:
            return context.first(lambda: _estimate(node, experiment, target, True, read, context))
        except TooLarge:
            raise
        except Stuck:
            raise error from None


def _by_least_squares(
    node: queries.MLE, target: Target, linear: LeastSquares, read: Reader, context: Context
) -> Term:
    found = linear.maximiser(_DENSITY, [target.experiment.candidates[true] for true in target.unknowns])
    if linear.model.spread in found.values and not (node.target.is_Symbol and linear.model.is_of_means):
        context.learn(linear.residual > 0)
    value = _value(target, Fit(_DENSITY, [], found), context)
    linear.need_maximum(_DENSITY)

    def tell(later: Context) -> None:
        """A book differentiates, so the lines do where they can."""
        with suppress(Stuck, Missing), later.tentatively() as undo:
            _estimate(node, target.experiment, target, False, read, later)
            if not later.run.later:
                return
            undo()
        later.cite(LEAST_SQUARES, node, value)

    context.retell(LEAST_SQUARES, (lambda _: None) if read.bound or read.stand_ins else tell)
    return value


def _value(target: Target, solved: Fit, context: Context) -> Term:
    return unique_value(
        {true: solved.estimate(target.experiment.candidates[true]) for true in target.unknowns},
        solved.found.choices,
        lambda point: target.at(point, context),
        lambda point, symbols: target.is_free_of(point, symbols, context),
        solved.goal,
        context,
    )


def _estimate(
    node: queries.MLE, experiment: Experiment, target: Target, unnamed: bool, read: Reader, context: Context
) -> Term:
    wanted = [experiment.candidates[true] for true in target.unknowns]
    solved = fit(experiment, wanted, context, unnamed=unnamed)
    if not (unnamed or experiment.arrays):
        _SOLVED.setdefault(context.facts, {})[_key(node, read)] = experiment, solved
    return _at_maximum(node, target, solved, read, context)


def _key(node: queries.MLE, read: Reader) -> Hashable:
    return node.data, node.known, node.carried, tuple(map(read.array, node.data))


def _at_maximum(node: queries.MLE, target: Target, solved: Fit, read: Reader, context: Context) -> Term:
    experiment = target.experiment
    # Where parameters have been replaced, the lines would be about another model.
    shown = not (read.bound or read.stand_ins)
    context.cite(LIKELIHOOD, reason=reason_for(node.data))
    for rule in filter(None, (solved.found.rule, *(stage.optimum.rule for stage in solved.found.stages))):
        context.cite(rule)
    if shown:
        Solution(node, experiment, solved.parts, read, context).cite(solved.found, solved.rows)
    value = _value(target, solved, context)
    direct = node.target in target.written.values()
    stages = [stage for stage in solved.found.stages if read.names.originals[stage.x] == node.target]
    if shown and not (stages and not solved.found.choices):
        rule = stages[0].optimum.rule if stages else (solved.found.rule if direct else None) or INVARIANCE
        context.cite(rule if solved.rows is None else INVARIANCE, node, value)
    return value
