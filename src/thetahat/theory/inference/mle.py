"""Maximum likelihood: the problem that some samples pose, and its solution."""

from __future__ import annotations

from thetahat.algebra.context import Context
from thetahat.algebra.failures import Stuck
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.profiling import (
    Task,
    maximise_jointly,
    unique_value,
)
from thetahat.algebra.terms import Term, add
from thetahat.syntax import queries
from thetahat.theory.inference.likelihood import log_likelihood
from thetahat.theory.inference.parameters import experiment_of
from thetahat.theory.inference.targets import Target
from thetahat.theory.reader import Reader, reads


@reads(queries.MLE)
def _mle(node: queries.MLE, read: Reader, context: Context) -> Term:
    experiment = experiment_of(node, read, context)
    target = Target(node.target, experiment, read)
    if experiment.arrays:
        raise Stuck("no rule yet for arrays of parameters")
    inside = experiment.inside(context)
    parts = [log_likelihood(model, inside.facts) for model in experiment.models]
    support = [each for part in parts for each in part.support if each.has(*experiment.symbols)]
    goal = Goal(True, all(model.law.discrete for model in experiment.models), "the likelihood")
    task = Task(
        add(*(part.total for part in parts)), tuple(experiment.symbols), (*experiment.space, *support), goal
    )
    found = maximise_jointly(task, context)
    values = {true: found.values[experiment.candidates[true]] for true in target.unknowns}
    return unique_value(
        values,
        found.choices,
        lambda point: target.at(point, context),
        lambda point, symbol: target.is_free_of(point, symbol, context),
        goal,
        context,
    )
