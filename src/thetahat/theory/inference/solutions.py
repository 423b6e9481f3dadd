"""The lines of a worked solution for a maximum likelihood estimate. Each is built only if it is read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from sympy import Derivative, Subs

from thetahat.algebra.context import Context
from thetahat.algebra.optimisation.profiling import PROFILE, Maximiser, Stage
from thetahat.algebra.terms import ZERO, Term, add, mul, power, powers_of, summands
from thetahat.syntax import queries
from thetahat.theory.inference.incidental import ROW_BY_ROW, Rows
from thetahat.theory.inference.likelihood import LIKELIHOOD, LogLikelihood
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.presentation import present
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer


class Solution:
    def __init__(
        self,
        node: queries.MLE,
        experiment: Experiment,
        parts: Sequence[LogLikelihood],
        read: Reader,
        context: Context,
    ) -> None:
        self.node, self.experiment, self.parts = node, experiment, parts
        self.names, self.context, self.facts = read.names, context, context.facts

    def cite(self, found: Maximiser, rows: Rows | None) -> None:
        """The log-likelihood and then, for each parameter, the score, its root, and why that is best."""
        cite = self.context.cite
        unknowns = list(self.experiment.candidates.values())
        support = [
            each for part in self.parts for each in part.support if each.random and each.has(*unknowns)
        ]
        cite(
            LIKELIHOOD,
            partial(self._profile, ()),
            partial(self._written_out, ()),
            reason=""
            if all(part.model.replace for part in self.parts)
            else "all ordered draws are equally likely",
            where=map(self.experiment.at_truth, support),
        )
        if rows is not None and not (found.choices or rows.found.choices):
            for array, scalar in rows.scalars.items():
                first = rows.found.values[scalar].subs({rows.index: 1, **found.values})
                cite(ROW_BY_ROW, partial(self._estimate, array[1]), partial(self._neat, first))
        for place, stage in enumerate(found.stages):
            # Earlier stages count only if this one's function is what they left.
            before = [each for each in found.stages[:place] if each.function.has(stage.x)]
            if rows is None and not any(each.optimum.on_edge or each.optimum.tie for each in before):
                self._cite_score(stage, before)
            if not found.choices:
                value = partial(self._neat, found.values[stage.x])
                cite(stage.optimum.rule, partial(self._estimate, stage.x), value)

    def _cite_score(self, stage: Stage, before: list[Stage]) -> None:
        optimum, cite = stage.optimum, self.context.cite
        if before:
            cite(PROFILE, partial(self._profile, before), partial(self._written_out, before))
        if optimum.slope is not None:
            score = partial(self._score, stage, before)
            cite(optimum.rule, score, partial(self._neat, optimum.slope), reason="the score")
            if optimum.root is not None and not optimum.on_edge and not before:
                cite(optimum.rule, partial(self._at_root, stage), ZERO, reason="the root of the score")

    def _neat(self, term: Term) -> Any:
        return present(self.facts.simplify(self.experiment.at_truth(term)), self.facts, Writer(self.names))

    def _written_out(self, stages: Sequence[Stage]) -> Any:
        """As a book has it: each part of the log-density is summed, with its constant factor in front."""
        pieces = []
        for part in self.parts:
            model, entry = part.model, part.entry
            pieces.append(part.joint)
            for piece in summands(part.body):
                inside = mul(
                    *(power(*pair) for pair in powers_of(piece)[1] if power(*pair).has(*entry.leaves))
                )
                pieces.append(piece / inside * (model.sum(entry, inside) if inside.leaves else model.size))
        total = add(*pieces)
        for stage in stages:
            total = total.subs({stage.x: stage.optimum.point})
        return Writer(self.names)(self.experiment.at_truth(total))

    def _profile(self, stages: Sequence[Stage]) -> Any:
        found = queries.LogLikelihood(list(self.node.data))
        for stage in stages:
            found = Subs(found, self.names.originals[stage.x], self._neat(stage.optimum.point))
        return found

    def _score(self, stage: Stage, before: Sequence[Stage]) -> Any:
        return Derivative(self._profile(before), self.names.originals[stage.x], evaluate=False)

    def _at_root(self, stage: Stage) -> Any:
        return Subs(self._score(stage, ()), self.names.originals[stage.x], self._neat(stage.optimum.point))

    def _estimate(self, parameter: Term) -> Any:
        return queries.MLE(Writer(self.names)(parameter), list(self.node.data), known=list(self.node.known))
