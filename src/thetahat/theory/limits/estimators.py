"""An estimate in a large sample, where it has no closed form."""

from __future__ import annotations

from dataclasses import fields

from sympy import Basic

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff
from thetahat.algebra.elimination import determinant, solve_linear
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import gamma
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.optimum import Goal
from thetahat.algebra.optimisation.profiling import Task, interior
from thetahat.algebra.optimisation.regions import ranging
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import (
    NULL,
    ZERO,
    Sign,
    Sym,
    Term,
    add,
    fresh,
    is_call,
    powers_of,
)
from thetahat.laws.positive import Weibull
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.inference.method_of_moments import moment_equations
from thetahat.theory.inference.parameters import Experiment, experiment_of
from thetahat.theory.inference.targets import Target
from thetahat.theory.limits.consistency import has_one_peak, is_one_to_one
from thetahat.theory.limits.sums import is_steady
from thetahat.theory.one_variable import moment_of
from thetahat.theory.optimality.factorisation import without_identities
from thetahat.theory.optimality.information import Information, positive
from thetahat.theory.optimality.lines import quietly
from thetahat.theory.reader import Reader

EFFICIENCY = theorem(
    "mle_is_asymptotically_efficient",
    "the estimate is asymptotically normal, and its variance is the inverse of the information",
    """Take iid draws from a regular model with an invertible information matrix I, at an interior point θ
    of a box. Suppose that the log-density is concave in some smooth one-to-one coordinates, as in an
    exponential family of full rank, the Weibull family, and the shifts and rescalings of a log-concave
    density; or that θ shifts or rescales a positive density on the line whose logarithm has a rational
    derivative, as Cauchy's has. Then the maximum likelihood estimate exists with probability tending to 1,
    and is θ + I⁻¹ score + o(1/√n) in probability.""",
)
IMPLICIT_MOMENTS = theorem(
    "moment_estimate_is_asymptotically_linear",
    "the delta method, for the inverse of the moment equations",
    """Let the moments μ be a smooth one-to-one function of the parameters on a box, with an invertible
    Jacobian J, and let the sample's moments m have finite variances. At an interior point θ, the equations
    have one solution in the box with probability tending to 1, and it is θ + J⁻¹(m − μ) + o(1/√n) in
    probability.""",
)


class LargeSampleReader(Reader):
    """Reads an estimate by its linear part if need be. That says nothing of its moments."""

    @classmethod
    def of(cls, read: Reader) -> Reader:
        return cls(*(getattr(read, each.name) for each in fields(Reader)))

    def __call__(self, node: Basic, context: Context) -> Term:
        if not isinstance(node, queries.Query):
            return super().__call__(node, context)
        plain = Reader(*(getattr(self, each.name) for each in fields(Reader)))
        if not isinstance(node, queries.MLE | queries.MoM) or self.changes(node, context) or self.stand_ins:
            return plain(node, context)
        found = without_identities(experiment_of(node, plain, context), context)
        methods = [lambda: plain(node, context), lambda: _by_linear_part(node, found, plain, context)]
        return context.first(
            *(methods[::-1] if isinstance(node, queries.MLE) and _is_transcendental(found) else methods)
        )


def _is_transcendental(found: Experiment) -> bool:
    """Whether a search for a closed form is likely to be long and vain."""
    for model in found.models:
        law, x = model.law, fresh(integer=model.law.discrete)
        if isinstance(law, Weibull) and law.shape.has(*found.symbols):
            return True
        density = law.density(x)
        for base, _ in () if density is None else powers_of(density)[1]:
            if base.has(*found.symbols) and (base.has(x) or is_call(base, gamma)):
                return True
    return False


def _by_linear_part(
    node: queries.MLE | queries.MoM, found: Experiment, read: Reader, context: Context
) -> Term | None:
    size = found.models[0].size
    if found.arrays or any(x.integer for x in found.symbols) or not size.leaves:
        return None
    for model in found.models:
        if not (all(is_steady(model, n) for n in size.symbols) and not (model.size / size).leaves):
            return None
    _require_inside_box(found, context)
    rows = (
        _of_scores(node, found, read, context)
        if isinstance(node, queries.MLE)
        else _of_moments(found, context)
    )
    errors = solve_linear(rows, context)
    if errors is None:
        raise Stuck("the estimating equations may be singular")
    estimates = {
        true: shown.ESTIMATE(true + error, size, _name(node, x, read))
        for (true, x), error in zip(found.scalars, errors, strict=True)
    }
    return Target(node.target, found, read).at(estimates, context)


def _of_moments(found: Experiment, context: Context) -> list[list[Term]]:
    """Linear equations for the errors of the estimates."""
    names, inside = found.symbols, ranging(found.symbols, interior(found.space), context)
    with quietly(context), sufficient("the sample's moments need a finite variance"):
        equations = moment_equations(Task(ZERO, tuple(names), found.space, Goal()), found.models, context)
        for each in equations:
            moment_of(each.model.law.map(found.at_truth), 2 * each.order, context)
    moments = [each.population for each in equations]
    if any(each.conditions for each in equations) or not is_one_to_one(moments, names, inside):
        raise Stuck("no rule shows that the moment equations have just one solution")
    context.cite(IMPLICIT_MOMENTS)
    rows = [
        [*(diff(each.population, x) for x in names), each.observed - each.population] for each in equations
    ]
    return [[found.at_truth(cell) for cell in row] for row in rows]


def _of_scores(node: queries.MLE, found: Experiment, read: Reader, context: Context) -> list[list[Term]]:
    size, names = found.models[0].size, found.symbols
    with quietly(context), sufficient("the model is not regular"):
        if not has_one_peak(found, read, context):
            raise Stuck("no theorem shows that this maximum likelihood estimate is consistent")
        information = Information(found, context, {})
    with sufficient("the model is not regular"):
        matrix = information.matrix()
    if context.parent and context.parent.parent is None and not read.bound:
        # These hold of the true parameters, whatever the size is.
        minors = (context.simplify(each / size**k) for k, each in enumerate(information.minors, 1))
        context.parent.learn(
            *(fact for each in minors if not each.has(*size.leaves) for fact in positive(each))
        )
    information.explain(node.data, matrix, read)
    context.require(ne(context.simplify(determinant(matrix)), 0), "the information matrix is singular")
    level = add(*(part.total for part in information.parts))
    context.cite(EFFICIENCY)
    return [[*row, information.at_truth(diff(level, x))] for row, x in zip(matrix, names, strict=True)]


def _name(node: queries.MLE | queries.MoM, x: Sym, read: Reader) -> Sym:
    """A symbol that is written as the estimate of this parameter."""
    name = fresh("estimate")
    read.names.originals[name] = type(node)(read.names.originals[x], list(node.data), known=list(node.known))
    return name


def _require_inside_box(found: Experiment, context: Context) -> None:
    reason = "the parameter may be on the edge of its space"
    for condition in found.space:
        names = [x for x in found.symbols if condition.has(x)]
        if not isinstance(condition, Sign) or condition.signs == NULL or len(names) > 1:
            raise Stuck("no rule for an estimate in a large sample under {}", condition)
    for x in found.symbols:
        if interval_of([each for each in found.space if each.has(x)], x, context)[1]:
            raise Stuck("the space of {} may not be an interval", x)
    context.require(found.at_truth(all_of(*interior(found.space))), reason)
