"""The unbiased estimator of least variance."""

from __future__ import annotations

from functools import partial
from typing import Any

from thetahat.algebra.context import Context, Run, sufficient
from thetahat.algebra.failures import Missing, Stuck
from thetahat.algebra.logic import all_of, eq
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import ONE, ZERO, Term
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.inference.parameters import experiment_of
from thetahat.theory.inference.targets import Target
from thetahat.theory.optimality.completeness import establish_completeness
from thetahat.theory.optimality.factorisation import Copy, by_ends, copy_of, factorise, likelihoods
from thetahat.theory.optimality.lines import Naming, cite_likelihood, presented, quietly
from thetahat.theory.optimality.unbiased import Proposal, Stages, by_polynomial, mean_of
from thetahat.theory.reader import Reader, reads

LEHMANN_SCHEFFE = theorem(
    "umvue_of_complete_sufficient",
    "the Lehmann–Scheffé theorem",
    """A function of a complete sufficient statistic that is unbiased at every parameter point has the least
    variance of all unbiased estimators, and is the only one that has if its variance is finite. If its
    variance is infinite at every point, so is that of every unbiased estimator, and none is best.""",
)


@reads(queries.UMVUE)
def _umvue(node: queries.UMVUE, read: Reader, context: Context) -> Term:
    experiment = experiment_of(node, read, context)
    with quietly(context):
        goal = context.simplify(Target(node.target, experiment, read).in_candidates(context))
    if goal.random:
        raise Stuck("the target of UMVUE must be a function of the parameters, not of the data")
    if not goal.has(*experiment.candidates.values()):
        return goal
    experiment, moved = by_ends(experiment, context)
    copy, asked, goal = copy_of(experiment, read, context), goal, goal.subs(moved)
    parts = likelihoods(copy)
    found = factorise(parts, copy)
    if not moved:
        cite_likelihood(node.data, copy.at_truth(parts), read, context)
    rule = establish_completeness(found, copy)
    context.cite(rule, reason=Naming(rule.reason, found.statistics, read))  # type: ignore[arg-type]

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
        raise Stuck("no unbiased function of the complete statistic was found for {}", asked)

    proposal = copy.context.first(
        lambda: certified(partial(Stages(goal, found, copy).solve)),
        lambda: certified(partial(by_polynomial, goal, found, copy)),
        refuse,
    )
    with quietly(context):
        _need_variance(proposal, copy.context)
    value = context.simplify(copy.original(proposal.estimator))
    context.cite(
        LEHMANN_SCHEFFE, *(() if read.bound or read.stand_ins else (node, presented(value, read, context)))
    )
    return value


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
        mean = mean_of(estimator, context)
    return context.proves(eq(mean, goal))


def _need_variance(proposal: Proposal, context: Context) -> None:
    if context.case(all_of(*proposal.finite)):
        return
    try:
        mean_of(proposal.estimator**2, context)
    except Missing:
        raise Missing("every unbiased estimator has an infinite variance") from None
