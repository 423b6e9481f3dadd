"""The unbiased estimator of least variance."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import replace
from functools import cache, partial
from itertools import combinations
from typing import Any

from thetahat.algebra.budget import MOST_EXPANDED
from thetahat.algebra.context import Context, Run, sufficient
from thetahat.algebra.facts import occurs
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.indexed import is_finite_sum
from thetahat.algebra.logic import all_of, eq, indicator, is_condition, ne
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, Binder, Entry, Num, Sym, Term, add, fresh, mul, power, powers_of
from thetahat.laws.written import Finite, Mass
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.conditioning import mean_given
from thetahat.theory.expectation import averaging
from thetahat.theory.inference.least_squares import least_squares
from thetahat.theory.inference.parameters import Experiment, experiment_of
from thetahat.theory.inference.targets import Target
from thetahat.theory.optimality.completeness import (
    BY_ROWS,
    DEFECTIVES,
    complete_by_rows,
    complete_count,
    cut_off,
    establish_completeness,
)
from thetahat.theory.optimality.determination import Determined
from thetahat.theory.optimality.factorisation import (
    Copy,
    Factorisation,
    by_ends,
    copy_of,
    factorise,
    likelihoods,
)
from thetahat.theory.optimality.linear_models import best_unbiased, degree_in_means
from thetahat.theory.optimality.lines import Naming, cite_likelihood, presented, quietly
from thetahat.theory.optimality.rows import Row, row_of, with_advice
from thetahat.theory.optimality.unbiased import (
    Proposal,
    Stages,
    by_distribution_function,
    by_polynomial,
    mean_of,
)
from thetahat.theory.reader import Reader, reads

LEHMANN_SCHEFFE = theorem(
    "umvue_of_complete_sufficient",
    "the Lehmann–Scheffé theorem",
    """A function of a complete sufficient statistic that is unbiased at every parameter point has the least
    variance of all unbiased estimators, and is the only one that has if its variance is finite. If its
    variance is infinite at every point, so is that of every unbiased estimator, and none is best.""",
)
RAO_BLACKWELL = theorem(
    "mean_given_sufficient_is_unbiased",
    "the mean of a simple unbiased estimator given the complete statistic, by Rao–Blackwell",
    """The mean of an unbiased estimator given a sufficient statistic is unbiased, and has no greater
    variance.""",
)


@reads(queries.UMVUE)
def _umvue(node: queries.UMVUE, read: Reader, context: Context) -> Term:
    experiment = experiment_of(node, read, context)
    methods = [partial(each, node, experiment, read, context) for each in (_in_general, _in_linear_model)]
    # Samples of iid draws have lines of their own to show.
    value = context.first(*(methods if all(each.is_iid for each in experiment.models) else methods[::-1]))
    lines = () if read.bound or read.stand_ins else (node, presented(value, read, context))
    context.cite(LEHMANN_SCHEFFE, *lines)
    return value


def _in_linear_model(
    node: queries.UMVUE, experiment: Experiment, read: Reader, context: Context
) -> Term | None:
    fit = least_squares(experiment, context)
    if fit is None:
        return None
    with quietly(context):
        goal = context.simplify(
            Target(node.target, experiment, read).in_candidates(context, fit.model.entries)
        )
    if goal.random or (degree := degree_in_means(goal, fit, context)) is None:
        return None
    return best_unbiased(goal, degree, fit, cache(partial(copy_of, experiment, read, context)), context)


def _in_general(node: queries.UMVUE, experiment: Experiment, read: Reader, context: Context) -> Term:
    with with_advice(experiment) if experiment.arrays else nullcontext():
        row = row_of(experiment, read, context) if experiment.arrays else None
        with quietly(context):
            goal = Target(node.target, experiment, read).in_candidates(context, row.entries if row else None)
        goal = context.simplify(goal)
        if goal.random:
            raise Stuck("the target of UMVUE must be a function of the parameters, not of the data")
        if not goal.has(*experiment.candidates.values()):
            return goal
        if row is not None:
            return _by_rows(node, goal, row, read, context)
        return _at_any_size(node, goal, experiment, read, context)


def _at_any_size(
    node: queries.UMVUE, goal: Term, experiment: Experiment, read: Reader, context: Context
) -> Term:
    """With a symbol for each large size, so that no power of that degree is multiplied out."""
    sizes: dict[Term, Term] = {
        size: fresh("n", integer=True)
        for model in experiment.models
        for size in model.shape
        if isinstance(size, Num) and size.value > MOST_EXPANDED
    }
    if not (sizes and all(model.is_iid for model in experiment.models)):
        return _best(node, goal, experiment, read, context)
    numbers = {name: size for size, name in sizes.items()}
    names = [name for name in numbers if isinstance(name, Sym)]
    bounds = [name > MOST_EXPANDED for name in names]
    models = [
        replace(each, shape=tuple(sizes.get(size, size) for size in each.shape)) for each in experiment.models
    ]
    inner = ranging(names, bounds, context, lambda condition: context.case(condition.subs(numbers)))
    with context.quietly():
        value = _best(node, goal, replace(experiment, models=tuple(models)), read, inner)
    return value.subs(numbers)


def _by_rows(node: queries.UMVUE, goal: Term, row: Row, read: Reader, context: Context) -> Term:
    """From the best estimators of single rows, where they add up to a function of the complete statistic."""
    inner, array, pieces = row.context, row.entry.array, []
    with context.quietly(), sufficient("one row alone"):
        copy = copy_of(row.experiment, read, inner)
        own, shared = complete_by_rows(factorise(likelihoods(copy), copy), row, copy)

        def of_row(part: Term, *, pooled: bool) -> Term:
            part = part.subs({row.entry: row.own})
            if part.has(array, row.index):
                raise _not_found(goal)
            found = _best(node, part, row.experiment, read, inner) if copy.is_unknown(part) else part
            terms = copy.context.facts.collect(copy.of(found), lambda each: each.random)
            known = Determined([own], copy.context)
            if not all(each in known or (pooled and each in shared) for each in terms):
                raise _not_found(goal)
            return row.in_whole(found)

        def of_rows(monomial: Term, weight: Term, entries: set[Entry]) -> Term:
            """Different rows are independent, so their estimators multiply."""
            if not all(context.knows(ne(a.indices[0], b.indices[0])) for a, b in combinations(entries, 2)):
                raise _not_found(goal)
            factors = [power(*pair) for pair in powers_of(monomial)[1]]
            found: list[Term] = []
            if any(sum(occurs(entry, each) for entry in entries) != 1 for each in factors):
                raise _not_found(goal)
            for entry in sorted(entries, key=repr):
                part = mul(*(each for each in factors if occurs(entry, each))) * (ONE if found else weight)
                found.append(
                    of_row(part.subs({entry: row.entry}), pooled=False).subs({row.index: entry.indices[0]})
                )
            return mul(*found)

        for monomial, weight in context.facts.collect(goal, lambda part: part.has(array)).items():
            entries = {p for p in monomial.walk() if isinstance(p, Entry) and p.array == array}
            if not entries:
                pieces.append(row.total(of_row(weight, pooled=True)) / row.size)
            elif is_finite_sum(monomial) and monomial.children[1:] == (ONE, row.size):
                assert isinstance(monomial, Binder)
                pieces.append(row.total(of_row(weight * monomial.at(row.index), pooled=True)))
            elif monomial.height:
                raise _not_found(goal)
            else:
                pieces.append(of_rows(monomial, weight, entries))
    context.cite(BY_ROWS)
    return context.simplify(add(*pieces))


def _best(node: queries.UMVUE, goal: Term, experiment: Experiment, read: Reader, context: Context) -> Term:
    experiment, moved = by_ends(experiment, context)
    copy, asked, goal = copy_of(experiment, read, context), goal, goal.subs(moved)
    if (count := complete_count(copy)) is not None:
        found, rule = Factorisation(ZERO, ((ONE, count),), (), (), ()), DEFECTIVES
    else:
        parts = likelihoods(copy)
        written = any(isinstance(model.law, Finite | Mass) for model in experiment.models)
        if written and any(is_condition(each) and copy.is_unknown(each) for each in goal.walk()):
            raise Stuck("the target may jump on the edge of the parameter space")
        found = cut_off(factorise(parts, copy), copy)
        if not moved:
            cite_likelihood(node.data, copy.at_truth(parts), read, context)
        rule = establish_completeness(found, copy)
    named: Any = Naming(rule.reason, found.statistics, read)
    context.cite(rule, reason=named)

    def certified(propose: partial[Proposal | None]) -> Proposal | None:
        with quietly(context):
            proposal = propose()
        if proposal is None or not _is_unbiased(proposal, goal, copy):
            return None
        for statistic, law in proposal.laws:
            if (law.shift, law.scale) == (ZERO, ONE):
                context.cite(LEHMANN_SCHEFFE, statistic, law.law, relation="~", reason="its law")
        for statistic in found.statistics if not (proposal.laws or moved) else ():
            _cite_mean(statistic, copy, read)
        form = presented(copy.original(proposal.estimator), read, context)
        reason = "so this function of the complete statistic is unbiased"
        context.cite(LEHMANN_SCHEFFE, lambda: queries.E(form()), asked, reason=reason)
        return proposal

    def refuse() -> Proposal:
        raise _not_found(asked)

    proposal = copy.context.first(
        lambda: certified(partial(Stages(goal, found, copy).solve)),
        lambda: _by_conditioning(_in_target(node, copy, read), found, copy),
        lambda: _by_conditioning(by_distribution_function(goal, copy), found, copy),
        lambda: certified(partial(by_polynomial, goal, found, copy)),
        refuse,
    )
    with quietly(context):
        _need_variance(proposal, copy.context)
    return context.simplify(copy.original(proposal.estimator))


def _in_target(node: queries.UMVUE, copy: Copy, read: Reader) -> Term | None:
    """A target that is written as a mean or a probability names an unbiased estimator of itself."""
    target, context = queries.unnamed(node.target), copy.context
    if not isinstance(target, queries.E | queries.P) or target.given or target.carried.changes():
        return None
    assert context.parent is not None
    with sufficient("the statistic in the target"), quietly(context):
        simple = read(target.args[0], averaging(context.parent))
    simple = copy.of(indicator(simple) if isinstance(target, queries.P) else simple)
    true = [each.array if isinstance(each, Entry) else each for each in copy.experiment.candidates]
    # It must be one statistic of these samples at every parameter point.
    special = any(each.has(*true) for each in (simple, *context.run.path, *context.facts.digest.values))
    foreign = any(each.random and each not in copy.arrays.values() for each in simple.arrays)
    return None if special or foreign or read.stand_ins else simple


def _by_conditioning(simple: Term | None, found: Factorisation, copy: Copy) -> Proposal | None:
    """From an unbiased estimator that need not be a function of the complete statistic."""
    context = copy.context
    if simple is None:
        return None
    with sufficient("a simple unbiased estimator"), quietly(context):
        mean_of(simple**2, context)
        estimator = context.simplify(mean_given(simple, found.statistics, averaging(context)))
    if copy.is_unknown(estimator):
        return None
    context.cite(RAO_BLACKWELL)
    return Proposal(estimator, finite=[])


def _not_found(goal: Term) -> Stuck:
    return Stuck("no unbiased function of the complete statistic was found for {}", goal)


def _cite_mean(statistic: Term, copy: Copy, read: Reader) -> None:
    """Worked out only if the steps are read."""
    context = copy.context
    facts, models = context.facts, dict(context.run.models)

    def mean() -> Any:
        inner = Context(facts, Run(models=models))
        value = mean_of(statistic, inner)
        return None if inner.run.path else presented(value, read, inner)()

    context.cite(LEHMANN_SCHEFFE, shown.E(statistic), mean, reason="from its law")


def _is_unbiased(proposal: Proposal, goal: Term, copy: Copy) -> bool:
    context, estimator = copy.context, proposal.estimator
    if copy.is_unknown(estimator):
        return False
    with sufficient("the mean of the proposed estimator"), quietly(context):
        mean = mean_of(estimator if proposal.alike is None else proposal.alike, context)
    return context.proves(eq(mean, goal))


def _need_variance(proposal: Proposal, context: Context) -> None:
    if context.case(all_of(*proposal.finite)):
        return
    try:
        mean_of(proposal.estimator**2, context)
    except Missing:
        raise Missing("every unbiased estimator has an infinite variance") from None
