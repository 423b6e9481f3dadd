"""A maximum likelihood estimate in a large sample, where it has no closed form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields

from sympy import Basic

from thetahat.algebra.context import Context, sufficient
from thetahat.algebra.derivative import diff, smoothness
from thetahat.algebra.failures import Stuck
from thetahat.algebra.functions import gamma
from thetahat.algebra.logic import all_of, ne
from thetahat.algebra.optimisation.intervals import interval_of
from thetahat.algebra.optimisation.profiling import interior
from thetahat.algebra.rules import theorem
from thetahat.algebra.terms import FALSE, NULL, POSITIVE, Sign, Sym, Term, add, fresh, is_call
from thetahat.laws.location_scale import Cauchy
from thetahat.laws.positive import Weibull
from thetahat.syntax import queries
from thetahat.theory import shown
from thetahat.theory.inference.parameters import Experiment, experiment_of
from thetahat.theory.inference.targets import Target
from thetahat.theory.optimality.factorisation import copy_of, factorise, likelihoods, without_identities
from thetahat.theory.optimality.information import Information
from thetahat.theory.optimality.linear import determinant, solve_linear
from thetahat.theory.optimality.lines import quietly
from thetahat.theory.reader import Reader

EFFICIENCY = theorem(
    "mle_is_asymptotically_efficient",
    "the estimate is asymptotically normal, and its variance is the inverse of the information",
    """Take iid draws from a regular model with an invertible information matrix I, at an interior point θ
    of a box. Suppose that the log-density is concave in some smooth one-to-one coordinates, as in an
    exponential family of full rank and the Weibull family, or that the law is Cauchy. Then the maximum
    likelihood estimate exists with probability tending to 1, and is θ + I⁻¹ score + o(1/√n) in
    probability.""",
)


class LargeSampleReader(Reader):
    """Reads an MLE by its linear part if need be. That says nothing of its moments, so queries get none."""

    @classmethod
    def of(cls, read: Reader) -> Reader:
        return cls(*(getattr(read, each.name) for each in fields(Reader)))

    def __call__(self, node: Basic, context: Context) -> Term:
        if not isinstance(node, queries.Query):
            return super().__call__(node, context)
        plain = Reader(*(getattr(self, each.name) for each in fields(Reader)))
        if not isinstance(node, queries.MLE) or self.changes(node, context) or self.stand_ins:
            return plain(node, context)
        found = without_identities(experiment_of(node, plain, context), context)
        methods = [lambda: plain(node, context), lambda: _by_linear_part(node, found, plain, context)]
        return context.first(*(methods[::-1] if _is_transcendental(found) else methods))


def _is_transcendental(found: Experiment) -> bool:
    """Whether a search for a closed form is likely to be long and vain."""
    for model in found.models:
        law, density = model.law, model.law.density(fresh(integer=model.law.discrete))
        if isinstance(law, Cauchy) or (isinstance(law, Weibull) and law.shape.has(*found.symbols)):
            return True
        if density is not None and any(is_call(p, gamma) and p.has(*found.symbols) for p in density.walk()):
            return True
    return False


def _by_linear_part(node: queries.MLE, found: Experiment, read: Reader, context: Context) -> Term | None:
    size, names = found.models[0].size, found.symbols
    if found.arrays or any(x.integer for x in names) or not size.leaves:
        return None
    for model in found.models:
        if (
            not model.is_iid
            or model.size != size
            or any(each.has(*size.leaves) for each in model.law.terms())
        ):
            return None
    _require_inside_box(found, context)
    with quietly(context), sufficient("the model is not regular"):
        if not _has_one_peak(found, read, context):
            raise Stuck("no theorem shows that this maximum likelihood estimate is consistent")
        information = Information(found, context, {})
    with sufficient("the model is not regular"):
        matrix = information.matrix()
    if context.parent and context.parent.parent is None and not read.bound:
        # These hold of the true parameters, whatever the size is.
        minors = (context.simplify(each / size**k) for k, each in enumerate(information.minors, 1))
        context.parent.learn(*(each > 0 for each in minors if not each.has(*size.leaves)))
    information.explain(node.data, matrix, read)
    context.require(ne(context.simplify(determinant(matrix)), 0), "the information matrix is singular")
    level = add(*(part.total for part in information.parts))
    rows = [[*row, information.at_truth(diff(level, x))] for row, x in zip(matrix, names, strict=True)]
    errors = solve_linear(rows, context)
    assert errors is not None
    context.cite(EFFICIENCY)
    estimates = {
        true: shown.ESTIMATE(information.at_truth(x) + error, size, _name(node, x, read))
        for (true, x), error in zip(found.candidates.items(), errors, strict=True)
    }
    return Target(node.target, found, read).at(estimates, context)


def _name(node: queries.MLE, x: Sym, read: Reader) -> Sym:
    """A symbol that is written as the estimate of this parameter."""
    name = fresh("estimate")
    read.names.originals[name] = queries.MLE(read.names.originals[x], list(node.data), known=list(node.known))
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


def _has_one_peak(found: Experiment, read: Reader, context: Context) -> bool:
    """Whether the theorem's hypothesis on the shape of the log-density holds."""
    copy, names = copy_of(found, read, context), found.symbols
    copy.context.learn(*interior(found.space))
    law = found.models[0].law
    if len(found.models) == 1 and isinstance(law, Cauchy | Weibull):
        return _is_one_to_one([each for each in law.terms() if copy.is_unknown(each)], names, copy.context)
    parts = likelihoods(copy)
    shape = factorise(parts, copy)
    if shape.edges or shape.conditions:
        return False
    if not shape.tangled and _is_one_to_one([each for each, _ in shape.naturals], names, copy.context):
        return True
    if len(names) > 1:
        return False
    (x,) = names
    return all(
        part.model.inside(part.entry, copy.context).knows(
            all_of(_smooth_everywhere(part.body, x), diff(diff(part.body, x), x) <= 0)
        )
        for part in parts
    )


def _smooth_everywhere(body: Term, x: Sym) -> Term:
    """A kink may be convex, though it is on a null set of the data."""
    condition = smoothness(body, x)
    kinks = any(
        isinstance(each, Sign) and each.random and each.has(x) and each.signs != POSITIVE
        for each in condition.walk()
    )
    return FALSE if kinks else condition


def _is_one_to_one(coordinates: Sequence[Term], names: Sequence[Sym], context: Context) -> bool:
    """Each coordinate in turn is strictly monotone in one new parameter, and holds none that comes later."""
    if len(coordinates) != len(names):
        return False
    for each in coordinates:
        own = [x for x in names if each.has(x)]
        if len(own) == 1 and context.knows(all_of(smoothness(each, own[0]), ne(diff(each, own[0]), 0))):
            rest = [other for other in coordinates if other is not each]
            return _is_one_to_one(rest, [x for x in names if x != own[0]], context)
    return not names
