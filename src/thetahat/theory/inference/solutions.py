"""The lines of a worked solution for a maximum likelihood estimate."""

from __future__ import annotations

from functools import partial
from typing import Any

from sympy import Derivative, Subs, latex

from thetahat.algebra.context import Context
from thetahat.algebra.optimisation.profiling import PROFILE, Maximiser, Stage, Task
from thetahat.algebra.terms import ZERO, Term
from thetahat.syntax import queries
from thetahat.theory.inference.likelihood import LIKELIHOOD
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.presentation import present
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer


def explain(
    node: queries.MLE,
    experiment: Experiment,
    task: Task,
    found: Maximiser,
    scalar: bool,
    read: Reader,
    context: Context,
) -> None:
    """The log-likelihood and then, for each parameter, the score, its root, and why that is the maximum."""
    if read.bound or read.stand_ins:
        for rule in (LIKELIHOOD, *(stage.optimum.rule for stage in found.stages)):
            context.cite(rule)
        return
    lines = _Lines(node, experiment, read, context)
    context.cite(LIKELIHOOD, partial(lines.profile, ()), partial(lines.form, task.function))
    for place, stage in enumerate(found.stages):
        optimum = stage.optimum
        # Earlier stages count only if this one's function is what they left.
        before = [each for each in found.stages[:place] if each.function.has(stage.x)]
        if scalar and all(each.optimum.singular is None and each.optimum.tie is None for each in before):
            _stage(stage, before, lines, context)
        if not found.choices:
            reason = f"in ${_letter(stage, read)}$, {optimum.rule.reason}" if len(found.stages) > 1 else ""
            context.cite(optimum.rule, partial(lines.estimate, stage), found.values[stage.x], reason=reason)
        else:
            context.cite(optimum.rule)
    if len(found.stages) > 1:
        context.cite(PROFILE)


def _letter(stage: Stage, read: Reader) -> str:
    return str(latex(read.names.originals[stage.x]))


def _stage(stage: Stage, before: list[Stage], lines: _Lines, context: Context) -> None:
    optimum = stage.optimum
    if before:
        reason = "the profile log-likelihood"
        context.cite(
            PROFILE, partial(lines.profile, before), partial(lines.form, stage.function), reason=reason
        )
    if optimum.slope is None or any(each.optimum.on_edge for each in before):
        return
    score = partial(lines.score, stage, before)
    context.cite(optimum.rule, score, partial(lines.form, optimum.slope, factored=True), reason="the score")
    if optimum.root is not None and not optimum.on_edge and not before:
        context.cite(
            optimum.rule, partial(lines.at_root, stage), ZERO, reason="solving the likelihood equation"
        )


class _Lines:
    """Builds each side only when the steps are read."""

    def __init__(self, node: queries.MLE, experiment: Experiment, read: Reader, context: Context) -> None:
        self.node, self.experiment, self.names, self.facts = node, experiment, read.names, context.facts

    def form(self, term: Term, factored: bool = False) -> Any:
        term = self.experiment.at_truth(term)
        if factored:
            return present(self.facts.simplify(term), self.facts, Writer(self.names))
        return Writer(self.names)(term if term.height > 1 else self.facts.prepared(term))

    def profile(self, stages: list[Stage]) -> Any:
        found = queries.LogLikelihood(list(self.node.data))
        for stage in stages:
            found = Subs(found, self.names.originals[stage.x], self.form(stage.optimum.point, factored=True))
        return found

    def score(self, stage: Stage, before: list[Stage]) -> Any:
        return Derivative(self.profile(before), self.names.originals[stage.x], evaluate=False)

    def at_root(self, stage: Stage) -> Any:
        point = self.form(stage.optimum.point, factored=True)
        return Subs(self.score(stage, []), self.names.originals[stage.x], point)

    def estimate(self, stage: Stage) -> Any:
        return queries.MLE(self.names.originals[stage.x], list(self.node.data), known=list(self.node.known))
