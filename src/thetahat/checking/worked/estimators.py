"""Likelihoods, and the estimators and bounds that come from them."""

from __future__ import annotations

from dataclasses import replace

from sympy import Basic, Derivative, Eq, Integral, Sum, Symbol, count_ops

from thetahat.algebra.budget import metered
from thetahat.checking.results import Step
from thetahat.checking.worked.outline import Part
from thetahat.checking.worked.solver import Line, NotShown, Solver, Tactics, filled_in
from thetahat.syntax import queries
from thetahat.syntax.links import Relation
from thetahat.syntax.queries import E, LogLikelihood, Query
from thetahat.theory.inference.likelihood import LIKELIHOOD, log_likelihood, reason_for
from thetahat.theory.inference.method_of_moments import MOMENT_EQUATIONS
from thetahat.theory.inference.solutions import written_out
from thetahat.theory.operators import DERIVATIVE
from thetahat.theory.optimality.information import CRAMER_RAO, INFORMATION
from thetahat.theory.optimality.posterior import BAYES
from thetahat.theory.optimality.umvue import LEHMANN_SCHEFFE
from thetahat.theory.setting import Setting
from thetahat.theory.writer import Writer

TACTICS = Tactics()


def _term_by_term(node: LogLikelihood | Derivative, solver: Solver) -> Basic:
    """A log-likelihood or a derivative of one, with the log-density's terms summed one by one."""
    whole = node.expr if isinstance(node, Derivative) else node
    variables = node.variables if isinstance(node, Derivative) else ()
    if not isinstance(whole, LogLikelihood) or not all(isinstance(each, Symbol) for each in variables):
        raise NotShown
    with metered():
        setting = Setting([node], solver.hypotheses)
        context, read = setting.context(), setting.read
        parts = [log_likelihood(read.model(sample, context), context.facts) for sample in whole.data]
        return Writer(setting.names)(written_out(parts, context.facts, *map(read.symbol, variables)))


def _line(node: LogLikelihood | Derivative, solver: Solver, reason: str = "") -> Part:
    if isinstance(node, LogLikelihood):
        return solver.stated(node, _term_by_term(node, solver), LIKELIHOOD, reason_for(node.data))
    return solver.stated(node, _term_by_term(node, solver), DERIVATIVE, reason)


def _tidied(part: Part, solver: Solver) -> Part:
    """One of the engine's lines, with a likelihood or a score in a book's form."""
    if isinstance(part.subject, LogLikelihood | Derivative) and len(part.steps) == 1:
        try:
            return _line(part.subject, solver, part.steps[0].reason)
        except NotShown:
            pass
    return part


@TACTICS.tells(LogLikelihood, Derivative)
def _log_likelihood(node: LogLikelihood | Derivative, solver: Solver) -> Part:
    if isinstance(node, LogLikelihood):
        (first,) = _line(node, solver).steps
        return solver.chain(node, [], (first.right, LIKELIHOOD, first.reason))
    line = _term_by_term(node, solver), DERIVATIVE
    return solver.chain(node, [_line(node.expr, solver)], line)


@TACTICS.tells(queries.Likelihood)
def _likelihood(query: queries.Likelihood, solver: Solver) -> Part:
    reason = reason_for(query.data).replace("log-densities add", "densities multiply")
    return solver.fact(query, LIKELIHOOD, reason)


@TACTICS.tells(queries.MLE)
def _maximum(query: queries.MLE, solver: Solver) -> Part:
    return replace(solver.cited(query), gist="the maximum of the likelihood")


@TACTICS.tells(queries.MoM)
def _by_moments(query: queries.MoM, solver: Solver) -> Part:
    found = replace(solver.cited(query), gist="the method of moments")
    if len(found.premises) != 1 or len(query.data) != 1 or not isinstance(found.premises[0].subject, E):
        return found
    (moment,), sample = found.premises, query.data[0]
    (draw,) = (each for each in moment.subject.atoms(queries.Draw))
    observed = sample.mean(lambda x: moment.subject.statistic.xreplace({draw: x}))
    # At the estimate the equation is an identity, which can be checked.
    matched = Eq(moment.value, observed, evaluate=False)
    step = Step(MOMENT_EQUATIONS.name, "matching it with the sample's", matched, Relation.IFF)
    step = replace(step, right=Eq(query.target, found.value, evaluate=False))
    if matched == step.right or not solver.holds(matched, step):
        return found
    last = replace(found.steps[0], reason="the solution of the moment equation")
    return replace(found, steps=(last, *found.steps[1:]), premises=(moment, Part((step,))))


@TACTICS.tells(queries.Fisher)
def _information(query: queries.Fisher, solver: Solver) -> Part:
    whole, x = LogLikelihood(list(query.data)), query.parameter
    score, bend = (Derivative(whole, (x, order), evaluate=False) for order in (1, 2))
    premises = [
        _line(whole, solver),
        _line(score, solver, "the score"),
        _line(bend, solver, "differentiating again"),
    ]
    line = -E(bend), INFORMATION, "the information of a regular model"
    return solver.chain(
        query, premises, line, last="taking the mean", gist="the mean curvature of the log-likelihood"
    )


@TACTICS.tells(queries.CRLB)
def _bound(query: queries.CRLB, solver: Solver) -> Part | None:
    unknown = {x for sample in query.data for x in sample.law.free_symbols} - set(query.known)
    if len(unknown) != 1 or not isinstance(x := unknown.pop(), Symbol):
        return None
    information = queries.Fisher(x, list(query.data))
    slope = solver.value(Derivative(query.target, x))
    reason = "the square of the target's derivative, over the information"
    line = slope**2 / information, CRAMER_RAO, "the inverse of the information" if slope == 1 else reason
    return solver.chain(query, [solver.part(information)], line)


@TACTICS.tells(queries.UMVUE)
def _best_unbiased(query: queries.UMVUE, solver: Solver) -> Part:
    def keep(step: Step) -> bool:
        return step.rule in (LIKELIHOOD.name, LEHMANN_SCHEFFE.name) or "complete" in step.reason

    found = solver.cited(query, keep)
    return replace(found, premises=tuple(_tidied(each, solver) for each in found.premises))


@TACTICS.tells(queries.CRLB, queries.AsymptoticVar)
def _with_information_matrix(query: Query, solver: Solver) -> Part | None:
    if isinstance(query, queries.AsymptoticVar) and not query.has(queries.MLE):
        return None
    found = solver.cited(query, lambda step: not isinstance(step.left, queries.Plim))
    return replace(found, premises=tuple(_tidied(each, solver) for each in found.premises))


@TACTICS.tells(queries.PosteriorMean)
def _posterior_mean(query: queries.PosteriorMean, solver: Solver) -> Part | None:
    totals = [each for each in solver.chains(query) if isinstance(each.subject, Integral | Sum)]
    if len(totals) != 2 or len(query.prior.laws) != 1:
        return None
    (parameter,), (below, above) = query.prior.laws, totals
    ((variable, low, high),) = below.subject.limits
    kernel = below.subject.function.xreplace({variable: parameter})
    top, bottom = (
        below.subject.func(each, (parameter, low, high)) for each in (query.target * kernel, kernel)
    )
    reason = "the posterior is proportional to the likelihood times the prior"
    last = "integrating" if isinstance(top, Integral) else "summing"
    lines: list[Line] = [(top / bottom, BAYES, reason)]
    if count_ops(solver.value(query)) < count_ops(quotient := above.value / below.value) <= 30:
        lines, last = [*lines, (quotient, BAYES, last)], ""
    return solver.chain(query, [], *lines, last=last, gist=BAYES.reason)


@TACTICS.tells(queries.ArgMin, queries.ArgMax)
def _optimiser(query: queries.ArgMin, solver: Solver) -> Part | None:
    if not query.objective.has(Query):
        return None
    objective = solver.part(query.objective)
    slope = Derivative(query.objective, query.variable, evaluate=False)
    found = solver.cited(query, lambda step: step.left in (query, slope))
    if len(objective.steps) > 1 and found.premises:
        # The objective is easier to differentiate before it is multiplied out.
        *earlier, last = objective.steps
        form = filled_in(earlier[-1].right, objective.premises)
        if (
            form != earlier[-1].right
            and not form.has(Query)
            and solver.holds(query.objective, replace(last, right=form))
        ):
            steps = (*earlier, replace(last, right=form, reason="substituting"))
            objective = replace(objective, steps=steps, filled=None)
            found = replace(found, premises=(solver.stated(slope, form.diff(query.variable), DERIVATIVE),))
    return replace(found, premises=(objective, *found.premises))
