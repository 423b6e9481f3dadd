"""The lines of a worked solution for a maximum likelihood estimate. Each is built only if it is read."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

from sympy import Derivative, Subs

from thetahat.algebra.context import Context
from thetahat.algebra.derivative import diff
from thetahat.algebra.facts import Facts
from thetahat.algebra.functions import gamma, log
from thetahat.algebra.optimisation.profiling import PROFILE, Maximiser, Stage
from thetahat.algebra.terms import (
    ONE,
    ZERO,
    Sym,
    Term,
    add,
    as_term,
    is_call,
    linear_parts,
    power,
    powers_of,
    small_integer,
    summands,
)
from thetahat.syntax import queries
from thetahat.theory.inference.incidental import ROW_BY_ROW, Rows
from thetahat.theory.inference.likelihood import LIKELIHOOD, LogLikelihood, reason_for
from thetahat.theory.inference.parameters import Experiment
from thetahat.theory.presentation import present
from thetahat.theory.presentation.polynomials import ink
from thetahat.theory.reader import Reader
from thetahat.theory.writer import Writer


def written_out(parts: Sequence[LogLikelihood], facts: Facts, *variables: Sym) -> Term:
    """The log-likelihood, or its derivative, with each term summed and its constant in front."""
    pieces = []
    for part in parts:
        model, entry = part.model, part.entry
        pieces.append(reduce(diff, variables, part.joint))
        for piece in summands(reduce(diff, variables, _with_plain_logs(_with_plain_constant(part, facts)))):
            weight, pairs = powers_of(piece)
            inside, outside = ONE, as_term(weight)
            for base, count in pairs:
                if not power(base, count).has(*entry.leaves):
                    outside *= power(base, count)
                    continue
                # The chain rule leaves factors such as 2μ - 2x, which a book writes as -2 (x - μ).
                own = [each for term, each in linear_parts(base)[1] if term.random] if variables else []
                content = as_term(own[0]) if len(own) == 1 and count == ONE and abs(own[0]) != 1 else ONE
                inside, outside = inside * power(base / content, count), outside * content
            pieces.append(outside * (model.sum(entry, inside) if inside.leaves else model.size))
    return add(*pieces)


def _why_best(stage: Stage) -> str:
    optimum, x = stage.optimum, stage.x
    if optimum.slope is None or not optimum.on_edge:
        return optimum.rule.reason
    vanishes = any(base.has(x) and powers_of(count)[0] > 0 for base, count in powers_of(optimum.slope)[1])
    if optimum.root is None or not vanishes:
        return "the score keeps one sign, so the maximum is at the end of the allowed range"
    if optimum.point == optimum.root:
        return optimum.rule.reason
    return "the score falls through zero once, so the maximum is the allowed point nearest to its root"


def _with_plain_constant(part: LogLikelihood, facts: Facts) -> Term:
    """The log-density, with log θ for log Γ(θ + 1) - log Γ(θ)."""
    constant = add(*(piece for piece in summands(part.body) if not piece.has(*part.entry.leaves)))
    if sum(is_call(each, gamma) for each in constant.walk()) < 2:
        return part.body
    return part.body - constant + min(constant, facts.simplify(constant), key=ink)


def _with_plain_logs(body: Term) -> Term:
    """-log x for log(1/x), which a law with a scale brings."""
    calls = [(each, powers_of(each.children[0])) for each in body.walk() if is_call(each, log)]
    return body.subs(
        {
            call: factors[0][1] * log(factors[0][0])
            for call, (weight, factors) in calls
            if weight == 1 and len(factors) == 1 and (small_integer(factors[0][1]) or 0) % 2
        }
    )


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
            reason=reason_for(self.node.data),
            where=map(self.experiment.at_truth, support),
        )
        if rows is not None and not (found.choices or rows.found.choices):
            for array, scalar in rows.scalars.items():
                first = rows.found.values[scalar].subs({rows.index: 1, **found.values})
                cite(ROW_BY_ROW, partial(self._estimate, array[1]), partial(self._neat, first))
        waiting: list[Stage] = []  # those whose best value depends on a later one
        for place, stage in enumerate(found.stages):
            # Earlier stages count only if this one's function is what they left.
            before = [each for each in found.stages[:place] if each.function.has(stage.x)]
            waits = stage.optimum.point.has(*(each.x for each in found.stages))
            if rows is None and not any(each.optimum.on_edge or each.optimum.tie for each in before):
                self._cite_score(stage, before, waits)
            if waits:
                waiting.insert(0, stage)
            elif not found.choices:
                self._cite_estimate(stage, found, _why_best(stage))
        for stage in () if found.choices else waiting:
            self._cite_estimate(stage, found, "its best value, with the other estimates put in")

    def _cite_estimate(self, stage: Stage, found: Maximiser, reason: str) -> None:
        value = partial(self._neat, found.values[stage.x])
        self.context.cite(stage.optimum.rule, partial(self._estimate, stage.x), value, reason=reason)

    def _cite_score(self, stage: Stage, before: list[Stage], waits: bool) -> None:
        optimum, cite = stage.optimum, self.context.cite
        if before:
            cite(PROFILE, partial(self._profile, before), partial(self._written_out, before))
        if optimum.slope is not None:
            score = partial(self._score, stage, before)
            if before:
                cite(optimum.rule, score, partial(self._neat, optimum.slope), reason="its slope")
            else:
                cite(optimum.rule, score, partial(self._written_out, (), stage.x), reason="the score")
            if optimum.root is not None and not optimum.on_edge and not before:
                reason = _why_best(stage) if waits else "the root of the score"
                cite(optimum.rule, partial(self._at_root, stage), ZERO, reason=reason)

    def _neat(self, term: Term) -> Any:
        return present(self.facts.simplify(self.experiment.at_truth(term)), self.facts, Writer(self.names))

    def _written_out(self, stages: Sequence[Stage], *variables: Sym) -> Any:
        total = written_out(self.parts, self.facts, *variables)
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
